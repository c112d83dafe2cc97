"""What every joint answers, and what it may ask of its two bodies.

A joint is written once, in three components over any scalar. In a planar model the rows that leave the plane
come out as the float 0, and are dropped.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from linkwright.algebra import expr as ex
from linkwright.algebra import vectors as vec
from linkwright.algebra.expr import Scalar
from linkwright.algebra.vectors import ZERO, Choices, Vector, Z


class Move(NamedTuple):
    """One move of a sequence: along or about axis 0, 1 or 2. For a coordinate, `amount` is its sketched value."""

    turns: bool
    axis: int
    amount: Scalar
    name: str | None
    bound: bool = False  # a drive, constraint or force acts on it


@dataclass(frozen=True)
class Joint:
    """A joint as the model holds it. `through` and `axis` are in the first body's frame, `axis2` in the second's."""

    name: str
    type: str
    first: str
    second: str
    at: str | None
    shared: tuple[str, ...]  # points that both bodies have
    through: Vector = ZERO
    through_name: str | None = None
    axis: Vector = Z  # a unit vector; a plane's normal too
    axis2: Vector = Z
    lead: Scalar = 0.0
    shape: str = "point"
    radius: Scalar = 0.0
    pivot: bool = True
    moves: tuple[Move, ...] = ()
    friction: Scalar = 0.0
    restitution: Scalar = 0.0
    holds: bool = False  # a contact that never lifts off
    centers: tuple[str, ...] = ()  # of two gears or pulleys
    sizes: tuple[Scalar, ...] = ()  # the gears' teeth, or the pulleys' radii
    internal: bool = False  # a ring gear, or an open belt: both wheels turn the same way
    pressure_angle: Scalar = 0.0
    pretension: Scalar = 0.0


class Frame(Protocol):
    """A body's pose, in whatever coordinates the caller works with. Arguments are in its own frame."""

    def named(self, point: str) -> Vector: ...

    def point(self, p_B: Vector) -> Vector: ...

    def vector(self, v_B: Vector) -> Vector: ...

    def omega(self) -> Vector: ...

    def velocity_at(self, p_W: Vector) -> Vector:
        """The velocity of the body's material point that is at p_W now."""


class Site(Protocol):
    """What a joint may ask of the system around it."""

    choices: Choices

    def sketched(self, x: Scalar) -> Scalar:
        """A constant: the value of x in the sketch."""

    def assembled(self, x: Scalar) -> Scalar:
        """A constant: the value of x once the rest is assembled."""

    def coordinate(self, move: Move) -> Scalar:
        """A new unknown."""


Push = tuple[Scalar, Scalar]  # a position or a velocity, and the force that acts along it


class Rubbing(NamedTuple):
    """Where a joint's friction acts: the speeds of its slip, and the force that presses it."""

    slips: Sequence[Scalar]
    rows: slice = slice(0)  # the joint's rows whose forces are the components of the normal force
    across: Sequence[Vector] = ()  # or else, the directions in which its pin's force is
    gain: Scalar = 1.0  # the true normal force for each unit of that


@dataclass
class Binding:
    """A joint's equations. Each row equals zero; one that holds a rate binds velocities."""

    lengths: Sequence[Scalar] = ()  # rows in metres, or metres per second
    angles: Sequence[Scalar] = ()  # rows in radians, or radians per second
    measures: dict[str, Scalar] = field(default_factory=dict)  # "angle", "travel", and a sequence's coordinates
    guides: Sequence[Scalar] = ()  # zero on the intended solution but not on its mirror images; for assembly alone
    rubbing: Callable[[], Rubbing] | None = None  # called only if the joint has friction
    pushes: Callable[[Sequence[Scalar]], list[Push]] | None = None  # forces that go with those of its rows


@dataclass(frozen=True)
class JointType:
    bind: Callable[[Joint, Frame, Frame, Site], Binding]
    needs: tuple[str, ...]
    may: tuple[str, ...] = ()
    needs_in_space: tuple[str, ...] = ()
    measures: tuple[str, ...] = ()  # "angle", "travel"; "normal" if the first row is a gap that can only push
    aligns: bool = False  # axis2 lies along axis
    shares_point: bool = False
    in_plane: bool = True
    in_space: bool = True
    flat: bool = False  # in space, it needs bodies that keep to the xy plane

    @property
    def keys(self) -> tuple[str, ...]:
        return *self.needs, *self.needs_in_space, *self.may


def point_at(joint: Joint, second: Frame) -> Vector:
    return second.named(joint.at) if joint.at is not None else second.point(ZERO)


def offset(joint: Joint, first: Frame, second: Frame) -> Vector:
    """From `through` to `at`, in world axes."""
    through = first.named(joint.through_name) if joint.through_name else first.point(joint.through)
    return vec.sub(point_at(joint, second), through)


def across(joint: Joint, first: Frame, site: Site) -> tuple[Vector, Vector]:
    """Two directions of the first body at right angles to its axis, in world axes."""
    m, n = vec.perpendiculars(joint.axis, site.choices)
    return first.vector(m), first.vector(n)


def turning(joint: Joint, first: Frame, second: Frame) -> Scalar:
    """The second body's angular speed about the axis, relative to the first."""
    return vec.inner(first.vector(joint.axis), vec.sub(second.omega(), first.omega()))


def gliding(joint: Joint, first: Frame, second: Frame) -> Vector:
    """The velocity of `at` over the first body."""
    p_WA = point_at(joint, second)
    return vec.sub(vec.rate(p_WA), first.velocity_at(p_WA))


class Hinge:
    """The part of a joint that keeps axis2 along axis, and measures the turn about them."""

    def __init__(self, joint: Joint, first: Frame, second: Frame, site: Site) -> None:
        m, n = across(joint, first, site)
        alignment = vec.shortest_rotation(joint.axis, joint.axis2, site.choices)
        mark = second.vector(vec.rotate(alignment, vec.perpendiculars(joint.axis, site.choices)[0]))
        axis2 = second.vector(joint.axis2)
        self.tilts = [vec.inner(m, axis2), vec.inner(n, axis2)]
        self.sine = vec.inner(n, mark)
        self.angle = ex.call("angle", self.sine, vec.inner(m, mark))
        self.guides = vec.sub(axis2, first.vector(joint.axis))
        self.guides_unturned = vec.sub(mark, m)
