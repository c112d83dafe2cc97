"""The parts whose rows switch on and off in time, and the guards that tell when."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from linkwright.algebra import expr as ex
from linkwright.algebra.expr import Expr, Scalar
from linkwright.joints import JOINT_TYPES
from linkwright.kernel.layout import Flags
from linkwright.system.friction import Friction
from linkwright.system.settings import PER_FORCE, PER_SPEED
from linkwright.system.system import System

CUT = 2
LEAST_SLIP = 1e-8  # of a run's typical speed: a slip on a plane has no direction below it


@dataclass(frozen=True, eq=False)
class Gap:
    """One side of a stop, or a contact that may lift off. It can only push."""

    name: str
    row: int
    others: tuple[int, ...]  # rows that hold only while it is closed, such as those of rolling
    restitution: Scalar
    is_stop: bool
    open: Expr  # settings: 1 while the guard on its gap is watched, and while that on its force is
    pushing: Expr


class Switch(NamedTuple):
    """A `sign` or `piece` node, which holds still at `setting` during a step."""

    node: Expr
    setting: Expr
    binds: bool  # it is in a constraint or a drive's motion


class Guard(NamedTuple):
    """Stays positive during a step. When it fails, `part` changes, in the direction `change` if it has one.

    `unit` says that its size is about 1, so that a far smaller one is rounding. With CUT there, it only ends the step.
    """

    value: Scalar
    part: Switch | Gap | Friction | None = None
    change: int = 0
    unit: int = False


def gaps(system: System) -> list[Gap]:
    mechanism = system.mechanism

    def gap(name: str, row: int, others: list[int], restitution: Scalar, is_stop: bool) -> Gap:
        settings = ex.leaf(ex.SETTING, "open"), ex.leaf(ex.SETTING, "pushing")
        return Gap(name, row, tuple(others), restitution, is_stop, *settings)

    found = [
        gap(name, i, [], stop.restitution, True)
        for name, stop in mechanism.stops.items()
        for i in system.rows_of("stop", name)
    ]
    for name, joint in mechanism.joints.items():
        if "normal" in JOINT_TYPES[joint.type].measures and not joint.holds:
            row, *others = system.rows_of("joint", name)
            found.append(gap(name, row, others, joint.restitution, False))
    return found


def liftable_rows(system: System) -> Flags:
    """The rows of contacts that may lift off."""
    rows = np.zeros(len(system.rows), np.bool_)
    rows[[i for gap in system.cached(gaps) if not gap.is_stop for i in (gap.row, *gap.others)]] = True
    return rows


def stuck_settings(system: System) -> dict[Friction, Expr]:
    """For each friction, a setting that is 1 while the guards on its holding force are watched."""
    return {friction: ex.leaf(ex.SETTING, "stuck") for friction in system.forces.frictions}


def guards_in_time(system: System) -> list[Guard]:
    guards = []
    for friction, stuck in system.cached(stuck_settings).items():
        slips, per_force = [system.rows[i].value for i in friction.rows], 1.0 if friction.is_sign else PER_FORCE
        if len(slips) == 1:
            guards.append(Guard(friction.sliding * PER_SPEED * slips[0], friction, 0, True))
            spare = [(friction.capacity + way * friction.held[0], way) for way in (1, -1)]
            guards += [Guard(stuck * per_force * x, friction, way, True) for x, way in spare]
        else:
            speed = ex.sqrt(ex.total(slip * slip for slip in slips) + (1.0 - friction.sliding))
            guards.append(Guard(friction.sliding * (PER_SPEED * speed - LEAST_SLIP), friction, 0, True))
            square = friction.capacity * friction.capacity - ex.total(x * x for x in friction.held)
            guards.append(Guard(stuck * per_force * per_force * square, friction, 1, True))
    # Of guards that fail at once the first is answered, and a friction that cannot hold may be why a contact pulls.
    for gap in system.cached(gaps):
        row = system.rows[gap.row]
        force = system.forces.force_of(row) * (row.scale / system.size)
        guards += [Guard(gap.open * row.value, gap, -1, True), Guard(gap.pushing * PER_FORCE * force, gap, 1, True)]
    return guards
