"""Gathers the forces of masses, joints, force elements and constraints."""

from collections.abc import Callable, Iterable, Sequence

from linkwright.algebra import expr as ex
from linkwright.algebra import vectors as vec
from linkwright.algebra.calculus import dot, substitute, transform
from linkwright.algebra.expr import Expr, Scalar
from linkwright.algebra.roots import with_bounded_slope, with_smooth_roots
from linkwright.algebra.vectors import Vector
from linkwright.dimensions import Dimension
from linkwright.forces.base import ForceElement
from linkwright.forces.laws import Allowance, ForceLaw, Prescribed
from linkwright.joints.equations import Frame, GeneralisedForce
from linkwright.model.parts import GROUND, Measure, Quantity
from linkwright.model.values.scope import under
from linkwright.precision import TINY
from linkwright.system import greatest_load
from linkwright.system.coordinates import Constraint
from linkwright.system.forces import Forces
from linkwright.system.friction import Friction, rub, rub_along, sense, sticking_sign, with_signs
from linkwright.system.geometry import Geometry
from linkwright.system.masses import Masses
from linkwright.system.settings import ALONG, DYNAMIC, SOLVING, given_size

_PUSHING_ROWS = ("body", "planar", "joint", "constraint", "centre", "spin", "stop", "stick")


def _power(forces: Iterable[GeneralisedForce]) -> Scalar:
    return ex.total(force * (x if ex.order_of(x) else dot(x)) for x, force in forces)


class VirtualWork:
    """Making it adds the applied forces, which may add rows. `finish` adds the forces of all the rows."""

    def __init__(self, geometry: Geometry, masses: Masses) -> None:
        self.geometry, self.coordinates, self.masses = geometry, geometry.coordinates, masses
        self._of_masses: list[GeneralisedForce] = []
        self._seeds: list[GeneralisedForce] = []
        self._variables: dict[Expr, Scalar] = {}
        self._two_valued: set[Expr] = set()
        self._typed: list[tuple[str, Scalar]] = []
        self._named: dict[Quantity, Scalar] = {}
        self._rotors: list[tuple[Scalar, Scalar]] = []
        self._potential: list[Scalar] = []
        self._supplied: list[Scalar] = []
        self._of_elements: dict[str, list[GeneralisedForce]] = {}
        self._allowances: dict[str, Sequence[Allowance]] = {}
        self._greatest: Expr | None = None  # the unknown of the greatest load
        self._of_joints: dict[str, list[GeneralisedForce]] = {}
        self._rubs: dict[str, list[GeneralisedForce]] = {}
        self._frictions: list[Friction] = []
        self._preloads: list[Friction] = []
        self._signs: dict[str, list[Scalar]] = {}  # by element: what stands for each sign of a velocity in its forces
        self._typed_rubs: list[GeneralisedForce] = []

        mechanism = geometry.mechanism
        self._add_masses()
        for name in mechanism.joints:
            self._add_joint(name)
        for element in (*mechanism.applied, *mechanism.motors.values(), *mechanism.constraining):
            with under(element.key):
                self._add_element(element, element.law(_Context(self, element)))
        for name, (carrier, scale) in self.coordinates.states.items():
            with under(f"states.{name}.rate"):
                rate = geometry.resolve(mechanism.states[name].rate, force=self.variable)
            rate = with_smooth_roots(self.coordinates.gradient_scale, rate)
            self._seeds.append((carrier, masses.unit * (dot(dot(carrier)) - rate / scale)))
        if self._greatest is not None:
            self._settle_greatest(self._greatest)

    def variable(self, force: Scalar) -> Scalar:
        """An unknown that stands for a force, whose own expression is complete only when all the seeds are in."""
        unknown = ex.leaf(ex.MULTIPLIER, "force variable")
        self._variables[unknown] = force
        return unknown * (self.masses.unit / self.coordinates.size)

    def greatest(self) -> Scalar:
        """The greatest load, in newtons. Its equation is added once the limits are known."""
        self._greatest = ex.leaf(ex.MULTIPLIER, "force variable")
        return self._greatest * (self.masses.unit / self.coordinates.size)

    def _settle_greatest(self, unknown: Expr) -> None:
        newtons = self.masses.unit / self.coordinates.size
        allowances = [each for own in self._allowances.values() for each in own]
        load = unknown * newtons
        self._variables[unknown] = load - greatest_load.misfit(load, self.variable(newtons), allowances)

    def formula(self, x: Scalar, owner: str) -> Scalar:
        """A force's expression, in which other forces are variables, and a sign can stick."""
        signs: dict[Expr, Scalar] = {}

        def change(node: Expr, args: list[Scalar]) -> Scalar:
            sticking = sticking_sign(self.geometry, owner, node, args[0])
            if sticking is None:
                return with_bounded_slope(self.coordinates.gradient_scale, node, args)
            friction, value = sticking
            if ex.order_of(args[0]):
                self._frictions.append(friction)
                self._signs.setdefault(owner, []).append(value)
            else:
                self._preloads.append(friction)
            stand_in = ex.leaf(ex.MULTIPLIER, "sign")
            signs[stand_in] = value
            return stand_in

        self._typed.append((owner, x))
        (force,) = transform([self.geometry.resolve(x, force=self.variable)], ex.SWITCH, change)
        return with_signs(force, signs) if signs else force

    def inertia(self, x: Scalar, size: Scalar) -> Scalar:
        """The force of an inertia along x, for an element to apply. Its work is not supplied, but stored."""
        force = -DYNAMIC * size * dot(dot(x))
        if not ex.is_zero(size):
            self._rotors.append((x, size))
            self._supplied.append(-force * dot(x))
        return force

    def friction(self, owner: str, slip: Scalar, capacity: Callable[[Scalar], Scalar]) -> Scalar:
        """In newtons, against a slip in m/s."""
        unknown = ex.leaf(ex.MULTIPLIER, "force variable")
        sliding = unknown * (self.masses.unit / self.coordinates.size)
        friction, self._variables[unknown] = rub_along(self.geometry, self.masses, owner, slip, capacity, sliding)
        self._frictions.append(friction)
        self._two_valued.add(unknown)
        return sliding + friction.held[0]

    def _add_masses(self) -> None:
        for position, force in self.masses.momenta(2):
            self._of_masses += zip(position, vec.scale(DYNAMIC, force))
        for position, mass in self.masses.centers:
            weight = vec.scale(-mass, self.geometry.mechanism.gravity)
            self._of_masses += zip(position, weight)
            self._potential.append(vec.inner(weight, position))

    def _add_joint(self, name: str) -> None:
        joint, equations = self.geometry.mechanism.joints[name], self.geometry.joint_equations[name]
        of_rows = [self.masses.force_of(row) for row in self.coordinates.constraints_of("joint", name)]
        forces = equations.forces(of_rows) if equations.forces else []
        if equations.friction_law and not ex.is_zero(joint.friction):
            law = equations.friction_law()
            friction, self._rubs[name] = rub(self.geometry, self.masses, joint, law, of_rows, self.variable)
            self._frictions.append(friction)
            forces += self._rubs[name]
        forces += [(speed, -DYNAMIC * damping * speed) for speed, damping in equations.dampers]
        stored = [(x, -stiffness * x) for x, stiffness in equations.springs]
        if forces or stored:
            self._of_joints[name] = [*forces, *stored]
            self._seeds += [(x, -force) for x, force in self._of_joints[name]]
            self._supplied.append(_power(forces))
            self._potential += [-0.5 * force * x for x, force in stored]

    def _add_element(self, element: ForceElement, law: ForceLaw) -> None:
        stored = law.potential.forces if law.potential else ()
        summed: dict[Scalar, Scalar] = {}  # so that each position is differentiated once
        for x, force in (*stored, *law.forces):
            summed[x] = summed.get(x, 0.0) + force
        self._of_elements[element.key] = forces = list(summed.items())
        self._seeds += [(x, -force) for x, force in forces]
        if law.allowances:
            self._allowances[element.name] = law.allowances
        power = _power(forces)
        loss = {"loss": -_power(self._add_rubs(element.name, forces))} if element.rubs else {}
        for name, value in {**law.quantities, **loss, "power": power}.items():
            self._named[Quantity(element.kind, (element.name,), name)] = value
        self._potential += [law.potential.energy] if law.potential else []
        self._supplied.append(_power(law.forces) if law.potential else power)
        for x, force in forces:
            if ex.kinds_of(x) & ex.TIME:  # its other end is moved for it
                self._supplied.append(-force * self.geometry.partial_rate(x))

    def _add_rubs(self, name: str, forces: Sequence[GeneralisedForce]) -> list[GeneralisedForce]:
        """An element's friction is what its forces lose at rest."""
        at_rest = {sign: 0.0 for sign in self._signs.get(name, ()) if isinstance(sign, Expr)}
        rubs = [(x, force - substitute([force], at_rest)[0]) for x, force in forces]
        self._typed_rubs += rubs
        return rubs

    def _agreeing(self, name: str) -> list[Constraint]:
        return self.coordinates.constraints_of("constraint", f"{name}.pitch")

    def _is_unloaded(self, name: str) -> bool:
        """Whether no force acts along a steered yaw, pitch and roll, as when motors give their drives' efforts."""
        own = {row.multiplier for row in self._agreeing(name)}
        along = [row.value for row in self.coordinates.rows if row.kind in _PUSHING_ROWS and row.multiplier not in own]
        forces = substitute([force for _, force in self._seeds], {SOLVING: 1.0})
        along += [x for (x, _), force in zip(self._seeds, forces) if not ex.is_zero(force)]
        return set(self.geometry.steered[name]).isdisjoint(ex.nodes_of(along, ex.COORDINATE))

    def finish(self) -> Forces:
        """Call it once, when every row is there."""
        stops = self.geometry.mechanism.stops
        unloaded = [name for name in self.geometry.steered if self._is_unloaded(name)]
        # Their rows carry nothing. Balanced on the angles alone, that is so even where yaw and roll are one turn.
        pushed = {
            row.multiplier: SOLVING * angle + (1.0 - SOLVING) * row.value
            for name in unloaded
            for row, angle in zip(self._agreeing(name), self.geometry.steered[name])
        }
        for row in self.coordinates.rows:
            if row.kind in _PUSHING_ROWS:
                self._seeds.append((pushed.get(row.multiplier, row.value), self.masses.unit * row.multiplier))
            if row.kind == "constraint" or (row.kind == "stop" and row.name in stops):
                force = self.masses.force_of(row)
                power = -(force * self.geometry.partial_rate(row.scale * row.value))
                self._supplied.append(power)
                kind = stops[row.name].kind if row.kind == "stop" else row.kind
                for name, share in (("effort", row.sense * force), ("power", power)):
                    quantity = Quantity(kind, (row.name,), name)
                    self._named[quantity] = self._named.get(quantity, 0.0) + share
        return Forces(
            geometry=self.geometry,
            masses=self.masses,
            of_masses=tuple(self._of_masses),
            of_parts=tuple(self._seeds),
            variables=self._variables,
            two_valued=frozenset(self._two_valued),
            typed=tuple(self._typed),
            named=self._named,
            rotors=tuple(self._rotors),
            potential=tuple(self._potential),
            supplied=tuple(self._supplied),
            of_elements=self._of_elements,
            allowances=self._allowances,
            of_joints=self._of_joints,
            rubs=self._rubs,
            frictions=tuple(self._frictions),
            preloads=tuple(self._preloads),
            typed_rubs=tuple(self._typed_rubs),
            unloaded=tuple(unloaded),
        )


class _Context:
    """A `forces.laws.ForceContext` in basic coordinates, for one element."""

    is_symbolic = False
    dynamic = DYNAMIC

    def __init__(self, work: VirtualWork, element: ForceElement) -> None:
        self._work, self._geometry, self._element = work, work.geometry, element
        self.choices, self.size = work.coordinates.choices, work.coordinates.size

    def along(self, on: Measure, body: str | None = None) -> Scalar:
        return self._geometry.resolve(on.value, body)

    def position(self, point: str, body: str | None = None) -> Vector:
        return self._geometry.position(point, body)

    def frame(self, body: str | None) -> Frame:
        return self._geometry.frames[body or GROUND]

    def formula(self, x: Scalar) -> Scalar:
        return self._work.formula(x, self._element.name)

    def reading(self, x: Scalar) -> Scalar:
        return self._geometry.resolve(x)

    def unknown_effort(self, quantity: str, along: Dimension) -> Scalar:
        """A drive whose effort is stated, or left to motors, has no use for its multiplier. So that is the unknown."""
        mechanism = self._geometry.mechanism
        if self._element is mechanism.greatest_load:
            return self._work.greatest() * self.size ** (1 - along.length)
        if mechanism.motors:
            unknown, stated = [motor.key for motor in mechanism.motors.values()], list(mechanism.drives)
        else:
            unknown = [each.key for each in mechanism.applied if each.is_unknown]
            stated = [name for name, drive in mechanism.drives.items() if drive.constraint.effort is not None]
        (row,) = self._work.coordinates.constraints_of("drive", stated[unknown.index(self._element.key)])
        solved = SOLVING * row.multiplier * (self._work.masses.unit / self.size**along.length)
        return solved if mechanism.motors else solved + given_size(self._element.key)

    def held(self, prescribed: Prescribed) -> GeneralisedForce:
        (row,) = self._work.coordinates.constraints_of("drive", self._element.name)
        effort = self._work.masses.force_of(row)
        if self._geometry.mechanism.motors:
            effort = (1.0 - SOLVING) * effort
        elif prescribed.effort is not None:
            effort = SOLVING * self.formula(prescribed.effort) + (1.0 - SOLVING) * effort
        return row.scale * row.value, effort

    def inertia(self, x: Scalar, size: Scalar) -> Scalar:
        return self._work.inertia(x, size)

    def friction(self, x: Scalar, dimension: Dimension, capacity: Callable[[Scalar], Scalar]) -> Scalar:
        lever = self.size ** (1 - dimension.length)  # which makes a length of x, and a force of its effort
        return lever * self._work.friction(self._element.name, lever * dot(x), lambda f: capacity(lever * f) / lever)

    def way(self, x: Scalar, dimension: Dimension) -> Scalar:
        # In a run with freedoms of its own, ALONG is unset, and only a drive's law can tell its rest from rounding.
        held = self._element.constraint
        moves: Scalar = 1.0
        if isinstance(held, Prescribed):
            speed = self._geometry.partial_rate(held.motion)
            square = speed * speed + ex.power(self._geometry.partial_rate(speed), 2.0)
            moves = ex.divide(square, square + TINY)
        forward = ALONG + (1.0 - ALONG * ALONG) * moves
        return forward * sense(self._geometry.slip(x) / self.size**dimension.length)
