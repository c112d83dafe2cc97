"""Dry friction: a force that opposes a slip, or else the constraint that there is none.

In time, each element has a setting for the way that it slides, which is 0 while its stick rows hold. Where the drives
decide the motion, friction opposes the motion's tangent instead, which holds at zero speed too.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from linkwright.algebra import expr as ex
from linkwright.algebra import piecewise
from linkwright.algebra.calculus import adjoints
from linkwright.algebra.expr import Expr, Scalar
from linkwright.joints.base import Push, Rubbing
from linkwright.model.parts import Quantity
from linkwright.system.settings import ALONG, FAINT

if TYPE_CHECKING:
    from linkwright.system.forces import Forces
    from linkwright.system.system import System

_STILL = 1e-11  # a rate along the tangent that is less than this is rounding


@dataclass(frozen=True, eq=False)
class Friction:
    """A joint's friction, or else a `sign` of a velocity in a load, which can stick in the same way."""

    name: str
    rows: tuple[int, ...]  # that hold while it sticks: one, or two on a plane in space
    sliding: Expr  # a setting: +1 or -1 along one row, 1 for two, 0 when stuck
    held: tuple[Scalar, ...]  # the forces of those rows
    capacity: Scalar  # the most that they can be
    coefficient: Scalar = 0.0  # capacity for each unit of normal force
    normal: tuple[Scalar, ...] = ()  # that force's components, with quantities still to resolve

    @property
    def is_sign(self) -> bool:
        return not self.normal


def direction(rates: Sequence[Scalar]) -> list[Scalar]:
    """A unit vector along rates of about 1, or zero if they are only the rounding of a part that stands still."""
    square = ex.total(x * x for x in rates)
    size = ex.sqrt(square + _STILL**2)
    return [ex.divide(x * square, size * size * size) for x in rates]


def rub(forces: Forces, name: str, rubbing: Rubbing, row_forces: Sequence[Scalar]) -> tuple[Friction, list[Push]]:
    """A joint's friction, and the forces that it applies while it slides."""
    system, joint = forces.system, forces.system.mechanism.joints[name]
    slips, first = [slip for slip in rubbing.slips if not ex.is_zero(slip)], len(system.rows)
    for slip in slips:
        system.add_row("stick", name, slip, True)
    if rubbing.across:  # a pin's force comes from a body's whole balance, friction included
        axes = "xyz" if system.spatial else "xy"
        force = [Expr("leaf", (), ex.QUANTITY, 2, data=Quantity("joint", (name,), f"f{x}")) for x in axes]
        normal = tuple(ex.total(f * x for f, x in zip(force, across)) for across in rubbing.across)
        components = [forces.reading(component) for component in normal]
    else:
        components = list(normal := tuple(row_forces[rubbing.rows]))
    if len(components) == 1:
        size = piecewise.magnitude(components[0])
    else:
        square, faint = ex.total(x * x for x in components), FAINT + 1e-100
        size = ex.divide(square, ex.sqrt(square + faint * faint))  # which has a slope at zero too
    coefficient, sliding = joint.friction * rubbing.gain, ex.leaf(ex.SETTING, "sliding")
    capacity = coefficient * size
    senses: list[Scalar] = [sliding]
    if len(slips) == 2:
        speed = ex.sqrt(ex.total(slip * slip for slip in slips) + (1.0 - sliding))
        senses = [sliding * ex.divide(slip, speed) for slip in slips]
        ways = [ALONG * x for x in direction([system.quantities.along_tangent(slip) / system.size for slip in slips])]
    else:
        ways = [_sense(ALONG * system.quantities.along_tangent(slip) / system.size, _STILL) for slip in slips]
    pushes = [(slip, -capacity * (sense + way)) for slip, sense, way in zip(slips, senses, ways)]
    rows = tuple(range(first, len(system.rows)))
    held = tuple(forces.force_of(system.rows[i]) for i in rows)
    return Friction(name, rows, sliding, held, capacity, coefficient, normal), pushes


def sticking_sign(system: System, name: str, node: Expr, x: Scalar, keep: Callable[[Friction], None]) -> Scalar | None:
    """What to use for a typed sign(x) in a force, if x is linear in velocities: at x = 0 it takes any value up to 1."""
    if node.op != "sign" or node.data or ex.order_of(x) != 1:
        return None
    slopes = [slope for leaf, slope in adjoints([(x, 1.0)]).items() if leaf.op == "leaf"]
    if not slopes or any(map(ex.order_of, slopes)):
        return None
    system.add_row("sign", name, x, False, system.gradient_scale(slopes, 1.0))
    sliding, value = ex.leaf(ex.SETTING, "sliding"), system.rows[-1].multiplier
    keep(Friction(name, (len(system.rows) - 1,), sliding, (-value,), 1.0))
    slip = system.rows[-1].value
    tangent, drift = ALONG * system.quantities.along_tangent(slip), system.quantities.partial_rate(slip)
    if ex.is_zero(drift):
        return sliding + value + _sense(tangent, _STILL)
    # Against a moving belt the real speed decides, and the tangent only where both stand still.
    return sliding + value + ALONG * ALONG * _sense(slip + 1e-30 * tangent, 1e-12 * drift)


def _sense(slip: Scalar, rounding: Scalar) -> Scalar:
    """The sign of a slip, or zero if it is only the rounding of a part that stands still."""
    square, least = slip * slip, rounding * rounding + 1e-100
    return ex.divide(square * square, square * square + least * least) * ex.sign(slip)
