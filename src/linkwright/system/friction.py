"""Dry friction: a force that opposes a slip, or else the constraint that there is none.

In time, each element has a setting for the way that it slides, which is 0 while it has no slip. Where the drives
decide the motion, friction opposes the motion's tangent instead, which holds at zero speed too.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field, replace

from linkwright.algebra import expr as ex
from linkwright.algebra import piecewise
from linkwright.algebra.calculus import adjoints, substitute
from linkwright.algebra.expr import Expr, Scalar
from linkwright.algebra.extremes import NOT_ZERO
from linkwright.deferred import frozen_dataclass
from linkwright.joints.base import Joint
from linkwright.joints.equations import FrictionLaw, GeneralisedForce
from linkwright.model.parts import Quantity
from linkwright.system.geometry import Geometry
from linkwright.system.masses import Masses
from linkwright.system.settings import ALONG, FAINT, PRESSED, STICKING

_STILL = 1e-11  # a rate along the tangent that is less than this is rounding
_TIE_BREAK = 1e-30  # the tangent's weight beside a real slip, so that it decides only where there is none
_WITH_BELT = 1e-12  # of a belt's speed: a smaller slip is the rounding of a part that rides on it
_MOST_BENT = 4  # signs in one force that are straightened: each makes three copies of it


def _setting() -> Expr:
    return ex.leaf(ex.SETTING, "friction")


@frozen_dataclass(eq=False)
class Friction:
    """The friction of a joint or a gearbox, or else a `sign` in a load, which can stick in the same way.

    A joint's rows are of the kind "stick", and push by themselves. Those of the kind "sign" act in an element's force.
    The sign of a velocity is a friction of fixed size. That of a position is a preload, which holds only at zero.
    """

    name: str
    rows: tuple[int, ...]  # that hold while it sticks: one, or two on a plane in space
    sliding: Expr  # a setting: +1 or -1 along one row, 1 for two, 0 with no slip
    shares: tuple[Expr, ...]  # settings: with no slip, its force against each row that is off, over its capacity
    held: tuple[Scalar, ...]  # the forces of its rows
    capacity: Scalar  # the most that its force can be
    coefficient: Scalar = 0.0  # capacity for each unit of normal force
    normal: tuple[Scalar, ...] = ()  # that force's components, with quantities still to resolve
    side: Expr | None = None  # for a preload: the sign that it follows,
    caught: Expr | None = None  # and a setting that is 1 while it is at zero and does not
    # Settings for its guards:
    stuck: Expr = field(default_factory=_setting)  # 1 while any row is on
    idle: Expr = field(default_factory=_setting)  # 1 while it has no slip and a row is off
    slack: Expr = field(default_factory=_setting)  # added to the guards on its force, to set them aside

    @property
    def is_sign(self) -> bool:
        return not self.normal


def _direction(rates: Sequence[Scalar]) -> list[Scalar]:
    """A unit vector along rates of about 1, or zero if they are only the rounding of a part that stands still."""
    square = ex.total(x * x for x in rates)
    size = ex.sqrt(square + _STILL**2)
    return [ex.divide(x * square, size * size * size) for x in rates]


def rub(
    geometry: Geometry,
    masses: Masses,
    joint: Joint,
    law: FrictionLaw,
    row_forces: Sequence[Scalar],
    variable: Callable[[Scalar], Scalar],
) -> tuple[Friction, list[GeneralisedForce]]:
    """A joint's friction, and the forces that it applies while it slides. `variable` gives an unknown for a force."""
    coordinates, name = geometry.coordinates, joint.name
    slips, first = [slip for slip in law.slips if not ex.is_zero(slip)], len(coordinates.rows)
    for slip in slips:
        coordinates.add_row("stick", name, slip, True)
    if law.across:  # a pin's force comes from a body's whole balance, friction included
        axes = "xyz" if coordinates.spatial else "xy"
        force = [Expr("leaf", (), ex.QUANTITY, 2, data=Quantity("joint", (name,), f"f{x}")) for x in axes]
        normal = tuple(ex.total(f * x for f, x in zip(force, across)) for across in law.across)
        components = [variable(component) for component in normal]
    else:
        components = list(normal := tuple(row_forces[law.rows]))
    if len(components) == 1:
        size = piecewise.magnitude(components[0])
        if joint.lift_off:
            size = PRESSED * components[0] + (1.0 - PRESSED) * size
    else:
        square, faint = ex.total(x * x for x in components), FAINT + NOT_ZERO
        size = ex.divide(square, ex.sqrt(square + faint * faint))  # which has a slope at zero too
    return _opposing(geometry, masses, name, slips, first, joint.friction * law.gain, size, normal)


def rub_along(
    geometry: Geometry, masses: Masses, name: str, slip: Scalar, capacity: Callable[[Scalar], Scalar], sliding: Scalar
) -> tuple[Friction, Scalar]:
    """A force element's friction along a slip, and the force that the unknown `sliding` must equal.

    `capacity` gives its size from its own force, which is that unknown plus what it holds.
    """
    rows = geometry.coordinates.rows
    geometry.coordinates.add_row("sign", name, slip, True)
    normal = capacity(sliding + masses.force_of(rows[-1]))
    size = piecewise.magnitude(normal)
    friction, ((_, push),) = _opposing(geometry, masses, name, [slip], len(rows) - 1, 1.0, size, (normal,))
    return friction, push


def _opposing(
    geometry: Geometry,
    masses: Masses,
    name: str,
    slips: Sequence[Scalar],
    first: int,
    coefficient: Scalar,
    size: Scalar,
    normal: tuple[Scalar, ...],
) -> tuple[Friction, list[GeneralisedForce]]:
    """The friction whose rows are the latest, from number `first`. `size` is that of its `normal` force."""
    coordinates, capacity, sliding = geometry.coordinates, coefficient * size, ex.leaf(ex.SETTING, "sliding")
    senses: list[Scalar] = [sliding]
    if len(slips) == 2:
        speed = ex.sqrt(ex.total(slip * slip for slip in slips) + (1.0 - sliding))
        senses = [sliding * ex.divide(slip, speed) for slip in slips]
        ways = [ALONG * x for x in _direction([geometry.slip(slip) / coordinates.size for slip in slips])]
    else:
        ways = [sense(ALONG * geometry.slip(slip) / coordinates.size) for slip in slips]
    shares = tuple(_setting() for _ in slips)
    pushes = [(slip, -capacity * ex.total(parts)) for slip, *parts in zip(slips, senses, shares, ways)]
    rows = tuple(range(first, len(coordinates.rows)))
    held = tuple(masses.force_of(coordinates.rows[i]) for i in rows)
    return Friction(name, rows, sliding, shares, held, capacity, coefficient, normal), pushes


def sticking_sign(geometry: Geometry, name: str, node: Expr, x: Scalar) -> tuple[Friction, Scalar] | None:
    """The friction of a typed sign(x) in a force, and what to use in its place.

    At x = 0 that takes any value up to 1 that keeps x there. None unless x is a position, or linear in velocities.
    """
    coordinates = geometry.coordinates
    if node.op != "sign" or node.data or ex.order_of(x) > 1:
        return None
    gradient = {leaf: slope for leaf, slope in adjoints([(x, 1.0)]).items() if leaf.op == "leaf"}
    slopes = list(gradient.values())
    if all(leaf.data[0] == "state" for leaf in gradient) or any(map(ex.order_of, slopes)):  # no force holds a state
        return None
    coordinates.add_row("sign", name, x, False, coordinates.gradient_scale(slopes, 1.0))
    sliding, share, multiplier = _setting(), _setting(), coordinates.rows[-1].multiplier
    friction = Friction(name, (len(coordinates.rows) - 1,), sliding, (share,), (-multiplier,), 1.0)
    value = share + multiplier
    if not ex.order_of(x):
        caught = _setting()
        side = ex.sign(
            x + caught * coordinates.rows[-1].scale
        )  # moved off zero while caught, so that it does not switch
        assert isinstance(side, Expr)
        return replace(friction, side=side, caught=caught), (1.0 - caught) * side + value
    slip = coordinates.rows[-1].value
    tangent, drift = ALONG * geometry.slip(slip), geometry.partial_rate(slip)
    if ex.is_zero(drift):
        return friction, sliding + value + sense(tangent)
    # Against a moving belt the real speed decides, and the tangent only where both stand still.
    return friction, sliding + value + ALONG * ALONG * sense(slip + _TIE_BREAK * tangent, _WITH_BELT * drift)


def with_signs(force: Scalar, signs: Mapping[Expr, Scalar]) -> Scalar:
    """A force with the value of each sticking sign in place of the leaf that stands for it.

    In F*max(0, sign(v)), half of the sign's values all give the same force, so a force that holds cannot tell the sign.
    A force with such a switch goes straight from its value at -1 to that at +1 instead. That holds the same loads.
    """
    switches = [node for node in ex.nodes_of([force], ex.SWITCH) if node.op in ("sign", "piece")]
    bent = [node for node in ex.nodes_of(switches, ex.MULTIPLIER) if node in signs]
    for sign in bent[:_MOST_BENT]:
        low, still, high = (substitute([force], {sign: value})[0] for value in (-1.0, 0.0, 1.0))
        straight = 0.5 * (1.0 - sign) * low + 0.5 * (1.0 + sign) * high
        force = straight + (1.0 - STICKING) * (1.0 - sign * sign) * (still - 0.5 * (low + high))
    return substitute([force], signs)[0]


def sense(slip: Scalar, rounding: Scalar = _STILL) -> Scalar:
    """The sign of a slip, or zero if it is only the rounding of a part that stands still."""
    square, least = slip * slip, rounding * rounding + NOT_ZERO
    share = ex.divide(square * square, square * square + least * least)
    steeper = ex.divide(share * share, share * share + (1.0 - share) * (1.0 - share))  # rounding grows toward a rest
    return steeper * ex.sign(slip)
