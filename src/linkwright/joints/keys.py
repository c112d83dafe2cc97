"""How a joint type declares its keys, and what it may ask while it reads them."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple, Protocol, TypedDict

from pydantic import Field

from linkwright.algebra.curves import Curve
from linkwright.algebra.expr import Scalar, value_of
from linkwright.algebra.vectors import Choices, Rotation, Vector, norm, sub
from linkwright.dimensions import LENGTH, NUMBER, Dimension
from linkwright.errors import ModelError
from linkwright.joints.motions import Move

_LOOSEST = 0.2  # of a body's length: a wider clearance is no fit, but a slip of the unit


class Form(NamedTuple):
    """What a key's value looks like. A number is checked where it is read, since only there is its dimension known."""

    schema: Mapping[str, Any]  # for editors, as JSON Schema
    checked_as: Any = Any


_TEXT = {"type": "string"}
_VALUE = {"type": ["number", "string"]}
_VECTOR = {"type": "array", "items": _VALUE, "minItems": 2, "maxItems": 3}

VALUE = Form(_VALUE)
TWO_VALUES = Form(_VECTOR | {"maxItems": 2})
BY_AXIS = Form({"anyOf": [_VALUE, _VECTOR]})  # one value for all axes, or one for each
FLAG = Form({"type": "boolean"}, bool)
POINT = Form(_TEXT, str)
TWO_POINTS = Form(_VECTOR | {"items": _TEXT, "maxItems": 2}, Annotated[list[str], Field(min_length=2, max_length=2)])
PLACE = Form({"anyOf": [_TEXT, _VECTOR]})  # on the first body; rounded coordinates may be made exact
DIRECTION = Form(_VECTOR)  # which may be made exact too
TURN = Form(
    {"type": "object", "properties": dict.fromkeys(("yaw", "pitch", "roll"), _VALUE), "additionalProperties": False}
)
PARAMETERS = Form({"type": "object", "additionalProperties": _VALUE})  # a value for each of some
POSITIONS = Form({"type": "array", "items": _TEXT}, list[str])  # expressions; a table in one is smoothed


def one_of(*words: str) -> Form:
    return Form({"enum": list(words)}, str)


class Key(NamedTuple):
    """One key of a joint's table. The schema and the manual's reference are written from these."""

    name: str
    form: Form
    description: str


AT = Key("at", POINT, "A point of the second body.")
THROUGH = Key("through", PLACE, "A point of the first body: its name, or own-frame coordinates.")
AXIS = Key("axis", DIRECTION, "A direction of the first body: a vector in its frame, or two of its points.")
NORMAL = Key("normal", DIRECTION, "The normal of a plane of the first body, given as `axis` is.")
AXIS2 = Key("axis2", DIRECTION, "A direction of the second body. By default it is `axis`, or `normal`.")
ZERO = Key(
    "zero",
    TURN,
    "In space, the `yaw`, `pitch` and `roll` that lead from the first body's axes to the second's at no turn.",
)
CURVE = Key("curve", Form(_TEXT, str), "The name of one of `[curves]`, which lies in the first body's frame.")
RESTITUTION = Key(
    "restitution", VALUE, "The share of its speed with which it bounces back in a run, from 0 (the default) to 1."
)
CLEARANCE = Key("clearance", VALUE, "The hole's diameter, or the slot's width, less the pin's diameter.")
BACKLASH = Key("backlash", VALUE, "The whole free travel of the teeth at the pitch line, as a length.")
FRICTION = Key("friction", VALUE, "Coulomb's coefficient. The joint sticks as well as slides.")
STIFFNESS = Key(
    "stiffness",
    BY_AXIS,
    "The force for each unit of shift, in any direction that the joint holds. A bushing may have one for each axis of "
    "its first body.",
)
TURN_STIFFNESS = Key("turn_stiffness", BY_AXIS, "The same for a moment, and any turn that the joint holds.")
OF_ANY_JOINT = STIFFNESS, TURN_STIFFNESS


class Play(NamedTuple):
    """A joint's free travel. It is all round a pin that both bodies share, or else along its first constraint."""

    key: str
    width: Scalar  # from one side to the other
    restitution: Scalar
    is_open: bool  # the width is more than zero


class CommonFields(TypedDict):
    """The fields that every joint has."""

    name: str
    first: str
    second: str
    at: str | None
    shared: tuple[str, ...]
    zero: Rotation | None


class TableKeys(Protocol):
    """A part's table in the file. Values come back in SI, and each error names its key."""

    @property
    def spatial(self) -> bool: ...

    @property
    def choices(self) -> Choices:
        """Decide on a value through this, so that the decision is taken again if a parameter changes."""

    def has(self, key: str) -> bool: ...

    def raw(self, key: str) -> Any:
        """As it is typed, or None."""

    def error(self, message: str, key: str | None = None) -> ModelError: ...

    def flag(self, key: str, default: bool = False) -> bool: ...

    def dimension_of(self, key: str) -> Dimension: ...

    def share(self, key: str, zero: bool = True) -> Scalar:
        """A number from 0 to 1."""


class KeyReader(TableKeys, Protocol):
    """A joint's table."""

    def value(self, key: str, dimension: Dimension, raw: Any = None) -> Scalar:
        """A constant. `raw` is a part of the key's value, to read in place of the whole."""

    def positive(self, key: str, dimension: Dimension, zero: bool = False, raw: Any = None) -> Scalar: ...

    def move(self, key: str, text: str, turns: bool, axis: int) -> Move:
        """A move by a constant, by an expression that is linear in a new coordinate, or by one in time."""


class Shaped(Protocol):
    """A body, as it has been read."""

    @property
    def points(self) -> Mapping[str, Vector]:
        """In its own frame."""

    @property
    def sketched(self) -> Rotation:
        """Its own axes in the sketch."""


class Linkage(Protocol):
    """The second body and all that it is linked to, but for the first, as one position moves them."""

    @property
    def dimension(self) -> Dimension:
        """Of that position."""

    def pose(self, change: Scalar, low: float, high: float, turns: bool) -> tuple[Scalar, Scalar, Scalar]:
        """x and y of `at` for a change between two bounds, and, if it `turns`, the angle of the body's own x axis."""


class JointReader(KeyReader, Protocol):
    """The same, once the bodies have their frames. Points and directions come back in their body's own frame."""

    @property
    def moves(self) -> tuple[Move, ...] | None:
        """What the type's `read_moves` gave."""

    @property
    def keeps_to_plane(self) -> bool:
        """Whether both bodies stay parallel to the xy plane."""

    @property
    def bodies(self) -> Mapping[str, Shaped]: ...

    @property
    def earlier(self) -> Sequence[Any]:
        """For a type that `is_read_last`: the joints that are not."""

    def linkage(self, key: str) -> Linkage:
        """As the position that the key names moves it."""

    def with_parameters(self, key: str) -> tuple[Any, Mapping[str, Shaped]]:
        """This joint and the bodies, as they are read with the values of parameters that the key gives."""

    def common(self, at: str | None = None) -> CommonFields:
        """By default `at` is that key, or else a point that both bodies have, or else the second's first point."""

    def refuse_pin(self, key: str, point: str) -> None:
        """Refuse a point that both bodies name, since that alone would pin them together."""

    def point_pair(self, key: str) -> tuple[str, str]:
        """A point of the first body, and one of the second."""

    def sketched(self, point: str) -> Vector:
        """Where the sketch has a point, in the world."""

    def sketched_on_first(self, point: str) -> Vector:
        """The same place, in the first body's own frame."""

    def sketched_on(self, body: str, point: str) -> Vector:
        """The same place, in any body's own frame."""

    def curve(self, key: str, follower: str | None = None) -> Curve:
        """The one of [curves] that the key names. It may have holes if the point `follower` is sketched on its edge."""

    def show(self, value: float, dimension: Dimension) -> str:
        """A value in the file's units, for a message."""

    def place(self, key: str) -> tuple[Vector, str | None]:
        """A point of the first body, and its name if it has one."""

    def direction(self, key: str, toward_at: bool = False) -> Vector:
        """A unit vector of the first body. With `toward_at` it may run to `at`, as a strut's does."""

    def second_direction(self, key: str) -> Vector: ...

    def aligned_direction(self, key: str, axis: Vector) -> Vector:
        """The direction of the second body that lies along `axis`: the key, or by `zero`, or else as sketched."""


def read_friction(reader: KeyReader) -> Scalar:
    return reader.positive("friction", NUMBER, zero=True) if reader.has("friction") else 0.0


def read_play(reader: JointReader, key: Key, most: Scalar, of: str) -> Play | None:
    """`most` is what no such part could have, or zero if nothing tells. `of` says what that is."""
    if not reader.has(key.name):
        if reader.has("restitution"):
            raise reader.error(f"with no {key.name} nothing strikes here, so it has no use for this.", "restitution")
        return None
    width = reader.positive(key.name, LENGTH, zero=True)
    if reader.choices.is_positive(most) and not reader.choices.is_positive(most - width):
        shown = (reader.show(value_of(x), LENGTH) for x in (width, most))
        raise reader.error(
            'this is {}, and must be below {}, {}. Give its unit, as in "0.1 mm".'.format(*shown, of), key.name
        )
    restitution = reader.share("restitution") if reader.has("restitution") else 0.0
    return Play(key.name, width, restitution, reader.choices.is_positive(width))


def read_clearance(reader: JointReader) -> Play | None:
    if not reader.has("clearance"):
        return read_play(reader, CLEARANCE, 0.0, "")
    if reader.spatial:
        raise reader.error(
            "a clearance needs a planar model, since in space the pin could tilt too. Use a bushing.", "clearance"
        )
    common = reader.common()
    bodies = [list(reader.bodies[name].points.values()) for name in (common["first"], common["second"])]
    longest = max((norm(sub(point, own[0])) for own in bodies for point in own), key=value_of)
    return read_play(reader, CLEARANCE, _LOOSEST * longest, "a fifth of the length of its longer body")


def read_friction_radius(reader: KeyReader, part: str) -> Scalar:
    """The radius of a pin or a thread, which matters only to its friction."""
    if reader.has("friction") and not reader.has("radius"):
        raise reader.error(f"friction needs the 'radius' of the {part}, at which it acts.")
    return reader.positive("radius", LENGTH) if reader.has("radius") else 0.0
