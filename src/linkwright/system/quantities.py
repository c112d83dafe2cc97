"""The quantities that a model names, forces among them, as expressions in the system's state."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from linkwright.algebra import expr as ex
from linkwright.algebra import vectors as vec
from linkwright.algebra.calculus import rebuild, transform
from linkwright.algebra.expr import Expr, Scalar
from linkwright.algebra.vectors import Vector
from linkwright.errors import ModelError
from linkwright.model import attributes
from linkwright.model.parts import Drive, Quantity
from linkwright.system.compliance import Compliance
from linkwright.system.coordinates import CONSTRAINTS
from linkwright.system.forces import Forces
from linkwright.system.settings import ALONG
from linkwright.system.work import Work

if TYPE_CHECKING:
    from linkwright.system.strength import Strength

_FIRST = ("effort", "magnitude", "power")  # an element's columns of these names come before any element's others


class Quantities:
    def __init__(self, forces: Forces, work: Work) -> None:
        self._forces, self._geometry, self._work = forces, forces.geometry, work
        self.compliance = Compliance(forces)
        self._known: dict[Quantity, Scalar] = {}
        self._reactions: dict[str, tuple[Vector, Vector]] = {}
        self._refuse_open_tensions()

    def _refuse_open_tensions(self) -> None:
        read = [node.data for node in ex.nodes_of(self._forces.variables.values(), ex.QUANTITY) if node.op == "leaf"]
        for bar in (each.owner[0] for each in read if (each.kind, each.attribute) == ("body", "tension")):
            if not self._geometry.coordinates.choices.is_positive(self.strength.has_known_mass(bar)):
                raise ModelError.at(
                    f"bodies.{bar}",
                    f"a force depends on {bar}.tension, but this center and inertia do not say how the mass lies "
                    "along the bar. Use the force at one of its pins, or give it a width or a diameter in their place.",
                )

    @cached_property
    def strength(self) -> "Strength":
        from linkwright.system.strength import Strength

        return Strength(self._forces)

    def resolve(self, x: Scalar, body: str | None = None) -> Scalar:
        """A model's expression with its quantities filled in. `body` claims the shared points that it has."""
        resolved = self._geometry.resolve(x, body, self._force)
        return transform([resolved], ex.SUPPLIED, self._lose)[0] if ex.kinds_of(resolved) & ex.SUPPLIED else resolved

    def _lose(self, node: Expr, args: list[Scalar]) -> Scalar:
        return self.compliance.lost_motion(args[0]) if node.op == "lost_motion" else rebuild(node, args)

    def position(self, point: str, body: str | None = None) -> Vector:
        return self._geometry.position(point, body)

    def partial_rate(self, x: Scalar) -> Scalar:
        return self._geometry.partial_rate(x)

    def _force(self, leaf: Expr) -> Scalar:
        if leaf.data not in self._known:
            self._known.setdefault(leaf.data, self._build(leaf.data))  # of two threads, the first wins
        return self._known[leaf.data]

    def _build(self, quantity: Quantity) -> Scalar:
        forces, (kind, owner, attribute) = self._forces, quantity
        if kind == "body":
            return self.strength.tension(*owner)
        if kind == "joint":
            return self._of_joint(owner[0], attribute)
        if kind == "pin":
            return _component(forces.pin_force(*owner), attribute[1:])
        if kind == "deflection":
            return self.compliance.deflection(owner[0], attribute[1:])
        if kind == "play":
            return self.compliance.within_play(owner[0], attribute)
        if kind == "beam":
            return self.strength.of_beam(owner[0], attribute)
        if kind == "hole":
            return self.strength.of_pin(owner[0], owner[1], attribute)
        if kind == "whole":
            return forces.energy if attribute == "energy" else self._work.efficiency
        if kind == "shaking":
            return _component(forces.shaking[attribute[0] == "m"], attribute[1:])
        if kind == "equivalent":
            return self._inertia_at(owner[0])
        if kind == "friction":
            return -ex.total(slip * force for slip, force in forces.rubs.get(owner[0], ()))
        return forces.named[quantity]

    def _may_have_one_freedom(self) -> bool:
        coordinates = self._geometry.coordinates
        return len(coordinates.q) - sum(row.kind in (*CONSTRAINTS, "spin") for row in coordinates.rows) <= 1

    def _inertia_at(self, drive: str) -> Scalar:
        """Twice the kinetic energy, for a unit speed of the drive. It has no value unless that decides the motion."""
        if not self._may_have_one_freedom():
            raise ModelError(
                f"{drive}.inertia is for a mechanism with one freedom, no states, and no parameter changed in a run"
            )
        along = self._geometry.along_tangent
        (row,) = self._geometry.coordinates.constraints_of("drive", drive)
        speed = ALONG * along(row.scale * row.value)
        pairs = [pair for place, momentum in self._forces.momenta(1) for pair in zip(place, momentum)]
        return ex.divide(ex.total(along(x) * along(momentum) for x, momentum in pairs), speed * speed)

    def _lists_inertia(self, drive: Drive) -> bool:
        mechanism = self._geometry.mechanism
        may_part = mechanism.plays or any(joint.lift_off for joint in mechanism.joints.values())
        is_alone = len(mechanism.drives) == 1 and not may_part
        return is_alone and drive.speed is not None and self._forces.has_mass and self._may_have_one_freedom()

    def _of_joint(self, name: str, attribute: str) -> Scalar:
        of_rows = self._geometry.mechanism.joints[name].constraint_forces
        if attribute in of_rows:
            rows = self._geometry.coordinates.constraints_of("joint", name)
            return self._forces.force_of(rows[of_rows.index(attribute)])
        if attribute in self._geometry.mechanism.joints[name].force_measures:
            of_forces = self._geometry.joint_equations[name].of_forces
            assert of_forces is not None
            rows = self._geometry.coordinates.constraints_of("joint", name)
            return of_forces([self._forces.force_of(row) for row in rows])[attribute]
        if name not in self._reactions:
            self._reactions.setdefault(name, self._forces.reaction(name))
        force, moment = self._reactions[name]
        if attribute in attributes.ABOUT_AXIS:
            joint = self._geometry.mechanism.joints[name]
            assert joint.main_axis is not None
            axis = self._geometry.frames[joint.first].vector(joint.main_axis)
            return vec.inner(axis, force) if attribute == "axial" else vec.norm(vec.cross(axis, force))
        return _component(moment if attribute[0] == "m" else force, attribute[1:])

    @cached_property
    def columns(self) -> list[str]:
        """The name of every column of a result."""
        return list(dict.fromkeys(self._columns()))

    def _columns(self) -> Iterator[str]:
        geometry, mechanism = self._geometry, self._geometry.mechanism
        spatial = mechanism.spatial
        yield "t"
        yield from (drive.on.text for drive in mechanism.drives.values())
        yield from (spring.on.text for spring in mechanism.springs.values())
        yield from (name + suffix for name in mechanism.coordinates for suffix in ("", "_dot", "_ddot"))
        yield from mechanism.outputs
        yield from mechanism.states
        yield from (f"{point}.{each}" for point in mechanism.sketch for each in attributes.of_point(spatial))
        if mechanism.stiffnesses or mechanism.plays:
            yield from (f"{point}.{each}" for point in mechanism.sketch for each in attributes.of_deflection(spatial))
        for name, frame in geometry.moving.items():
            if frame.turns:
                bar = frame.in_line and len(frame.body.points) == 2
                own = attributes.of_body(spatial, frame.body.planar, bar)
                yield from (f"{name}.{each}" for each in own if frame.spins or each not in attributes.ORIENTATION)
        for name, named in mechanism.frames.items():
            if (carrier := geometry.moving.get(named.body)) and (carrier.spins if spatial else carrier.turns):
                yield from (f"{name}.{each}" for each in (attributes.ORIENTATION if spatial else ("angle",)))
        for name, joint in mechanism.joints.items():
            yield from (f"{name}.{each}" for each in attributes.own_measures(spatial, joint))
            yield from (f"{name}.{each}" for each in attributes.of_joint(spatial, joint))
            yield from (f"{name}.{each}" for each in attributes.of_play(joint))
        for point, owners in geometry.coordinates.owners.items():
            yield from (
                f"{body}.{point}.{each}" for body in owners if len(owners) > 1 for each in attributes.of_pin(spatial)
            )
        if any(body.shape for body in mechanism.bodies.values()):
            yield from self.strength.columns()
        elements = [*mechanism.applied, *mechanism.drives.values(), *mechanism.motors.values()]
        yield from (f"{each.name}.{name}" for each in elements for name in each.quantities if name in _FIRST)
        yield from (
            f"{name}.{each}" for name in (*mechanism.constraints, *mechanism.stops) for each in ("effort", "power")
        )
        yield from (f"{each.name}.{name}" for each in mechanism.elements for name in each.quantities)
        yield from (f"{name}.inertia" for name, drive in mechanism.drives.items() if self._lists_inertia(drive))
        yield from (f"{name}.loss" for name in self._forces.rubs)
        yield from ["efficiency"] * bool(mechanism.drives and self._work.rubs)
        yield from (f"shaking.{each}" for each in attributes.of_wrench(spatial))
        yield "energy"


def _component(v: Vector, axis: str) -> Scalar:
    return v["xyz".index(axis)] if axis else vec.norm(v)
