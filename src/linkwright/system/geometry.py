"""A mechanism's frames and joints in basic coordinates, and the quantities that follow from its motion alone."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from linkwright.algebra import expr as ex
from linkwright.algebra import periodic
from linkwright.algebra import vectors as vec
from linkwright.algebra.calculus import Rates, derivatives, dot, rebuild, substitute, transform
from linkwright.algebra.expr import Expr, Scalar
from linkwright.algebra.vectors import Vector
from linkwright.errors import ModelError
from linkwright.joints.equations import JointEquations, turning
from linkwright.model.attributes import ORIENTATION, SLIDE, SPINS, TURN
from linkwright.model.parts import GROUND, Quantity
from linkwright.system.coordinates import BasicCoordinates
from linkwright.system.frames import BodyFrame, GroundFrame
from linkwright.system.orientation import Axes, of_axes, wrapped

_OF_MOTION = (
    "point",
    "distance",
    "clearance",
    "coordinate",
    "move",
    "speed",
    "axis",
    "frame",
    "state",
)  # kinds that are never forces
_RATES = {*TURN, *SLIDE, *ORIENTATION, *SPINS, "wx", "wy", "wz"}  # what a body or a joint has besides its forces


def _rate(x: Scalar, order: int) -> Scalar:
    for _ in range(order):
        x = dot(x)
    return x


def is_force(quantity: Quantity) -> bool:
    if quantity.kind in ("body", "joint"):
        return quantity.attribute not in _RATES
    return quantity.kind not in _OF_MOTION


class Geometry:
    def __init__(
        self,
        coordinates: BasicCoordinates,
        frames: Mapping[str, BodyFrame | GroundFrame],
        joint_equations: Mapping[str, JointEquations],
    ) -> None:
        self.coordinates, self.mechanism = coordinates, coordinates.mechanism
        self.frames, self.joint_equations = frames, joint_equations
        self.moving = {name: frame for name, frame in frames.items() if isinstance(frame, BodyFrame)}
        self.rates = Rates()
        # The tangent of each of q, of t, and of the clock, whose key is None.
        self.tangent: Mapping[Expr | None, Expr] = defaultdict(lambda: ex.leaf(ex.COORDINATE, "tangent"))
        self.slips: list[Scalar] = []  # rates along the tangent whose signs decide a force
        self.wound: list[Scalar] = []  # the angles that count the turns of typed ones
        self.steered: dict[str, list[Scalar]] = {}  # yaw, pitch and roll as unknowns, where a drive moves the pitch
        self._known: dict[tuple[Quantity, str | None], Scalar] = {}
        self._angles: dict[tuple[Expr, str | None], Scalar] = {}
        self._wrapped: dict[Expr, Scalar] = {}

    def resolve(self, x: Scalar, body: str | None = None, force: Callable[[Expr], Scalar] | None = None) -> Scalar:
        """A model's expression with its quantities filled in.

        `body` claims the shared points that it has. `force` gives what to use for a force, which is otherwise left.
        """

        def change(node: Expr, args: list[Scalar]) -> Scalar:
            if node.op == "angle":
                return self._winding(node, body, args)
            if node.op != "leaf":
                return rebuild(node, args)
            if is_force(node.data):
                return force(node) if force else node
            return self._of_motion(node.data, body)

        if isinstance(x, Expr) and x.kinds == ex.QUANTITY and not x.args:  # a name alone, as most columns are
            return change(x, [])
        return transform([x], ex.QUANTITY, change)[0]

    def _winding(self, typed: Expr, body: str | None, args: Sequence[Scalar]) -> Scalar:
        """The angle that counts the turns of a typed one. Each has its place in the state."""
        if (typed, body) not in self._angles:
            if self.coordinates.sealed:
                raise ModelError("unwrap counts turns from the start, so define this under [coordinates] or [outputs]")
            self.wound.append(ex.call("angle", *args))
            self._angles[typed, body] = self.wound[-1]
        return self._angles[typed, body]

    def with_exact_jumps(self, x: Scalar) -> Scalar:
        """A resolved position for a row. Each atan2 keeps its value, but its jump becomes a switch."""

        def change(node: Expr, args: list[Scalar]) -> Scalar:
            if node.op != "atan2" or ex.order_of(node):
                return rebuild(node, args)
            return periodic.principal(self._winding(node, None, args))

        return transform([x], ex.SWITCH, change, self._wrapped)[0]

    def continuous(self, x: Scalar) -> Scalar:
        """A resolved position that is moved or stopped. If it is an atan2, or a sum of them, it passes their jumps."""
        if not isinstance(x, Expr) or not x.kinds & ex.SWITCH:
            return x
        if x.op == "atan2" and not x.order:
            return self._winding(x, None, [self.with_exact_jumps(arg) for arg in x.args])
        varying = [bool(ex.kinds_of(arg) & ex.VARYING) for arg in x.args]
        if x.op == "add" or (x.op == "mul" and not all(varying)) or (x.op == "div" and not varying[1]):
            return rebuild(x, [self.continuous(arg) for arg in x.args])
        return self.with_exact_jumps(x)

    def position(self, point: str, body: str | None = None) -> Vector:
        owners = self.coordinates.owners[point]
        if body is not None and body in owners:
            return self.frames[body].named(point)
        return self.coordinates.pin(point) if len(owners) > 1 else self.frames[owners[0]].named(point)

    def axes(self, name: str) -> Axes:
        """Of a body or a named frame."""
        return Axes.named(name, self.mechanism, self.frames)

    def partial_rate(self, x: Scalar) -> Scalar:
        """What a position's rate, or a velocity, would be with the whole mechanism standing still."""
        if not ex.order_of(x):
            return derivatives([x], ex.TIME, lambda _: 1.0)[0]
        x = self.rates.expand([x])[0]
        return substitute([x], {node: 0.0 for node in ex.nodes_of([x], ex.COORDINATE) if node.op == "dot"})[0]

    def along_tangent(self, x: Scalar) -> Scalar:
        """The rate of a position, or a velocity, with the motion's tangent for the velocities."""
        x = self.rates.expand([x if ex.order_of(x) else dot(x)])[0]
        rates = [node for node in ex.nodes_of([x], ex.COORDINATE) if node.op == "dot"]
        return substitute([x], {node: self.tangent[node.args[0]] for node in rates})[0]  # type: ignore[index]

    def slip(self, x: Scalar) -> Scalar:
        """The same, for a force that follows its sign. It must be zero for a part that stands still."""
        self.slips.append(self.along_tangent(x))
        return self.slips[-1]

    def _of_motion(self, quantity: Quantity, body: str | None) -> Scalar:
        if (quantity, body) not in self._known:
            self._known.setdefault((quantity, body), self._build(quantity, body))  # of two threads, the first wins
        return self._known[quantity, body]

    def _build(self, quantity: Quantity, body: str | None) -> Scalar:
        kind, (name, *others), attribute = quantity
        if kind == "point":
            return _rate(self.position(name, body)["xyz".index(attribute[-1])], " va".index(attribute[:-1] or " "))
        if kind == "distance":
            return vec.norm(vec.sub(self.position(others[0], body), self.position(name, body)))
        if kind == "clearance":
            from linkwright.model.shapes.pairs import between_bodies

            return between_bodies(
                self.frames, [self.frames[each].body for each in quantity.owner], self.mechanism.spatial
            )
        if name in self.steered and kind in ("body", "frame") and attribute in ORIENTATION:
            angle = self.steered[name][ORIENTATION.index(attribute)]
            return angle if attribute == "pitch" else wrapped(ex.sin(angle), ex.cos(angle))
        if name in self.steered and kind == "axis":  # only `unwrap` asks for these, as a sine and a cosine
            angle = self.steered[name][0 if attribute[0] == "x" else 2]
            return ex.cos(angle) if attribute[0] == attribute[1] else ex.sin(angle)
        if kind in ("axis", "frame") or (kind == "body" and attribute in (*ORIENTATION, *SPINS)):
            return of_axes(self.axes(name), quantity, lambda each: self._of_motion(each, body))
        if kind == "move":
            return self.joint_equations[name].measures[attribute]
        if kind == "coordinate" and attribute:
            return _rate(self._of_motion(quantity._replace(attribute=""), body), attribute.count("d"))
        if kind == "coordinate":
            return self.resolve(self.mechanism.coordinates[name].value, body)
        if kind == "state":
            carrier, scale = self.coordinates.states[name]
            return scale * dot(carrier)
        if kind == "speed":
            return self.resolve(self.mechanism.speed(name, attribute))
        return self._of_body(name, attribute) if kind == "body" else self._of_joint(name, attribute)

    def _of_body(self, name: str, attribute: str) -> Scalar:
        if name == GROUND:
            return 0.0
        frame = self.moving[name]
        if attribute == "angle":
            return frame.angle
        if attribute in TURN:
            return _rate(frame.omega()[2], TURN.index(attribute) - 1)
        idle = self.coordinates.sealed and frame.in_line and not frame.spins
        return (frame.swing if idle else frame.omega())["xyz".index(attribute[1])]

    def _of_joint(self, name: str, attribute: str) -> Scalar:
        joint, measures = self.mechanism.joints[name], self.joint_equations[name].measures
        if attribute in SLIDE:
            return _rate(measures["travel"], SLIDE.index(attribute))
        if attribute == "angle" or joint.alignment is None:
            return _rate(measures["angle"], TURN.index(attribute))
        omega = turning(joint.alignment.axis, self.frames[joint.first], self.frames[joint.second])
        return _rate(omega, TURN.index(attribute) - 1)
