"""The model's own joints and quantities, on the frames of a placement."""

import math
from collections.abc import Iterator
from dataclasses import replace

from linkwright.algebra import expr as ex
from linkwright.algebra import vectors as vec
from linkwright.algebra.calculus import dot, rebuild, substitute, transform
from linkwright.algebra.expr import Expr, Scalar
from linkwright.algebra.vectors import Choices, Vector
from linkwright.joints.base import Joint
from linkwright.joints.equations import JointEquations
from linkwright.model.attributes import ORIENTATION, SLIDE, SPINS, TURN
from linkwright.model.parts import GROUND, Quantity
from linkwright.symbolic.coordinates.frames import Placed
from linkwright.symbolic.coordinates.placement import Placement
from linkwright.symbolic.coordinates.reference import Reference
from linkwright.symbolic.polynomials.functions import PRINCIPAL
from linkwright.system.geometry import is_force
from linkwright.system.orientation import Axes, of_axes

_NUDGE = 1e-9  # rad, well above rounding: it makes half a turn count as the numerical model counts it


class _Recorder:
    """A joint context for frames that stand still. It lists the constants that a joint asks for."""

    def __init__(self) -> None:
        self.choices, self.asked = Choices(), list[Scalar]()

    def sketched(self, x: Scalar) -> Scalar:
        self.asked.append(x)
        return x

    assembled = sketched

    def coordinate(self, name: str, sketched: Scalar, is_angle: bool) -> Scalar:
        return sketched

    def pin(self, point: str) -> Vector:
        raise NotImplementedError  # only joints that are not symbolic ask for this or the next

    def place_on_curve(self, joint: str, sketched: float) -> Scalar:
        raise NotImplementedError


class _Player(_Recorder):
    """A joint context that answers with what the same joint asked for as sketched and as assembled."""

    def __init__(self, reference: Reference, joint: Joint) -> None:
        super().__init__()
        self.reference, self.joint = reference, joint

    def _recorded(self, first: Placed, second: Placed) -> Scalar:
        self.joint.equations(first, second, recorder := _Recorder())
        return recorder.asked[len(self.asked)]

    def sketched(self, x: Scalar) -> Scalar:
        return super().sketched(self._recorded(*map(self.reference.sketched, (self.joint.first, self.joint.second))))

    def assembled(self, x: Scalar) -> Scalar:
        bodies = self.joint.first, self.joint.second
        drawn, built = (
            self._recorded(*map(pose, bodies)) for pose in (self.reference.sketched, self.reference.assembled)
        )
        return super().sketched(self.reference.either(drawn, built))


class Closure:
    def __init__(self, reference: Reference) -> None:
        self.reference, self.mechanism = reference, reference.mechanism
        self.placement = Placement(reference)
        self.frames = self.placement.frames
        self.joint_equations = {name: self._equations_of(joint) for name, joint in reference.joints.items()}
        self.forces: dict[Quantity, Expr] = {}  # those that an expression reads, each left as a symbol
        self._angles = {name: self._angle(name) for name in self.frames if self._is_flat(name)}
        readings = {angle: reference.system.moving[name].angle for name, angle in self._angles.items()}
        for name, equations in self.joint_equations.items():
            if "angle" in reference.joints[name].measures:
                readings[equations.measures["angle"]] = reference.system.joint_equations[name].measures["angle"]
        starts = zip(readings, reference.at_start(list(readings.values())))
        self.anchors = {x: start + math.copysign(_NUDGE, start) for x, start in starts if isinstance(x, Expr)}

    def _equations_of(self, joint: Joint) -> JointEquations:
        amounts = self.placement.moves.get(joint.name, [])
        given = joint.with_moves(tuple(m._replace(amount=x, name=None) for m, x in zip(joint.moves, amounts)))
        equations = given.equations(*self._pair(joint), _Player(self.reference, given))
        # A joint that the tree follows holds exactly. Its rows would be only the rounding of its fixed turns.
        unknowns = self.placement.named.get(joint.name, {})
        if joint.name in self.placement.turned_by:
            equations.angles = ()
        if joint.name in self.placement.placed_by:
            equations.lengths = equations.lengths[-1:] if joint.is_threaded else ()
        if joint.is_threaded:
            measured = {x: unknowns[name] for name in unknowns if isinstance(x := equations.measures[name], Expr)}
            equations.lengths = substitute(equations.lengths, measured)
        equations.measures |= unknowns
        return equations

    def _pair(self, joint: Joint) -> tuple[Placed, Placed]:
        """A joint's two frames. Wheels on one carrier are placed by it, so that their distance is plainly constant."""
        first, second = self.frames[joint.first], self.frames[joint.second]
        for carrier in self.frames.values() if joint.carried_points else ():
            if all(point in carrier.body.points for point in joint.carried_points):
                first, second = (
                    replace(frame, p_BO=frame.body.points[point], p_WO=carrier.named(point))
                    for frame, point in zip((first, second), joint.carried_points)
                )
        return first, second

    def _is_flat(self, name: str) -> bool:
        return self.reference.turns(name) and (self.mechanism.bodies[name].planar or not self.mechanism.spatial)

    def _angle(self, name: str) -> Scalar:
        x, y, _ = self.frames[name].vector(self.reference.heading(name))
        return ex.call("angle", y, x)

    def angle(self, body: str) -> Scalar:
        return self._angles.get(body, 0.0)

    def rows(self) -> Iterator[tuple[str, Scalar]]:
        """Everything that must be zero, each with the part that it comes from. Rows that the tree keeps are zero."""
        pins = self.placement.pins
        for name, equations in self.joint_equations.items():
            yield from ((name, row) for row in (*equations.lengths, *equations.angles))
        yield from self.placement.struts.items()
        for name, frame in self.frames.items():
            for point in frame.body.points:
                if point not in self.placement.on_hinge.get(name, ()):
                    yield from ((point, gap) for gap in vec.sub(frame.named(point), pins[point]))
            if frame.body.planar:
                point = self.reference.system.moving[name].base[0]
                up = frame.vector(vec.unrotate(frame.body.sketched, vec.Z))
                yield from ((name, row) for row in (pins[point][2] - self.mechanism.sketch[point][2], up[0], up[1]))
        yield from ((name, self.resolve(measure.value)) for name, measure in self.mechanism.constraints.items())

    def resolve(self, x: Scalar, defining: bool = False) -> Scalar:
        """A model's expression with its quantities filled in. In one `defining` a coordinate, turns do not matter."""

        def change(node: Expr, args: list[Scalar]) -> Scalar:
            if node.op == "atan2" and not defining and any(ex.kinds_of(arg) & ex.VARYING for arg in args):
                return ex.call("atan2", *args, data=PRINCIPAL)
            return self._quantity(node.data) if node.op == "leaf" else rebuild(node, args)

        return transform([x], ex.QUANTITY, change)[0]

    def _quantity(self, quantity: Quantity) -> Scalar:
        if is_force(quantity) or quantity.kind == "state":
            return self.forces.setdefault(quantity, ex.leaf(ex.SETTING, quantity))
        (kind, (name, *others), attribute), pins = quantity, self.placement.pins
        if kind == "point":
            return _rate(pins[name]["xyz".index(attribute[-1])], " va".index(attribute[:-1] or " "))
        if kind == "distance":
            return vec.norm(vec.sub(pins[others[0]], pins[name]))
        if kind in ("axis", "frame") or (kind == "body" and attribute in (*ORIENTATION, *SPINS)):
            return of_axes(Axes.named(name, self.mechanism, self.frames), quantity, self._quantity, is_printed=True)
        if kind == "move":
            return self.joint_equations[name].measures[attribute]
        if kind == "coordinate":
            return _rate(self.resolve(self.mechanism.coordinates[name].value, defining=True), attribute.count("d"))
        if kind == "speed":
            return self.resolve(self.mechanism.speed(name, attribute))
        if attribute in SLIDE:
            return _rate(self.joint_equations[name].measures["travel"], SLIDE.index(attribute))
        if attribute in TURN:
            angle = self.joint_equations[name].measures["angle"] if kind == "joint" else self.angle(name)
            return _rate(angle, TURN.index(attribute))
        return 0.0 if name == GROUND else self.frames[name].omega()["xyz".index(attribute[1])]


def _rate(x: Scalar, order: int) -> Scalar:
    return _rate(dot(x), order - 1) if order else x
