"""Moves of a pose that keep to its constraints: wheels roll, gears keep their phase, and a stop ends the move."""

from typing import NamedTuple

import numpy as np

from linkwright.algebra.arrays import largest
from linkwright.algebra.rank import least_squares
from linkwright.kernel.layout import Flags, Floats
from linkwright.precision import LONG_ROUNDING, TOUCHING
from linkwright.solver.projection import CLOSED, is_closed, project
from linkwright.solver.singular.bridge import CLOSE, Bridge, bridge_from
from linkwright.solver.workspace import Workspace
from linkwright.system.friction import Friction

_WARY_STEP = 0.02  # the longest that may end close to a singular pose: a longer one could land on another branch


class Bounds(NamedTuple):
    """The rows that hold: the value of each position row, and the rate of each. Also the frictions that slide."""

    rows: Flags
    aims: Floats
    rates: Floats
    sliding: frozenset[tuple[Friction, float]] = frozenset()  # each with its way
    clock: float = 0.0  # the rate at which time runs
    bridge: Bridge | None = None  # close to a change point: one on the branch that is meant
    held_at: float = 0.0  # the time, where no constraint holds it


def gradients(workspace: Workspace, state: Floats) -> Floats:
    """J, as a dense matrix."""
    return workspace.closure.J.dense(workspace.linearise(state).entries)


def advance(workspace: Workspace, state: Floats, bounds: Bounds, step: Floats) -> tuple[Floats, Bounds] | None:
    """Take as much of a step as stays nearly straight, and ends at the first stop in its way."""
    system = workspace.system
    clear = system.mask("stop") & ~bounds.rows
    for _ in range(12):
        trial, there = along(workspace, state, bounds, step)
        if (
            trial is not None
            and largest((trial - state)[system.Q] - step) <= 0.15 * largest(step) + TOUCHING
            and largest((trial - state)[system.ANGLES]) < 0.6
        ):
            break
        step = 0.5 * step
    else:
        return None
    before, after = (workspace.linearise(each).values for each in (state, trial))
    if not (passed := clear & (after < -CLOSED)).any():
        return trial, there
    shares = np.where(passed, before / np.where(passed, before - after, 1.0), np.inf)
    stop = int(shares.argmin())
    if before[stop] > TOUCHING:  # come up to it first, so that closing on it is too small a change to slip a wheel
        return advance(workspace, state, bounds, shares[stop] * step)
    bounds = bounds._replace(rows=bounds.rows | (np.arange(workspace.m) == stop))
    resting, bounds = along(workspace, state, bounds, 0 * step)
    return None if resting is None else (resting, bounds)


def along(workspace: Workspace, state: Floats, bounds: Bounds, step: Floats) -> tuple[Floats | None, Bounds]:
    """The closed pose that a step leads to, and the bounds there."""
    system, trial = workspace.system, state.copy()
    rolling = bounds.rows & np.array([row.order > 0 for row in system.rows], dtype=np.bool_)

    def allowed(_: float, q: Floats) -> Floats:
        trial[system.Q] = q
        J = gradients(workspace, trial)[bounds.rows]
        return step - least_squares(J, J @ step) if np.isfinite(J).all() else 0 * step

    if rolling.any():
        from scipy.integrate import DOP853

        path = DOP853(allowed, 0.0, state[system.Q], 1.0, rtol=LONG_ROUNDING, atol=LONG_ROUNDING, first_step=1.0)
        for _ in range(6):  # a path that needs more steps bends too much
            if path.status == "running":
                path.step()
        if path.status != "finished":
            return None, bounds
        trial[system.Q] = path.y
    else:
        trial[system.Q] += step
    return _closed(workspace, state, trial, bounds, bounds.rows & ~rolling)


def _closed(
    workspace: Workspace, state: Floats, guess: Floats, bounds: Bounds, rows: Flags
) -> tuple[Floats | None, Bounds]:
    """Close a guess on the branch of the state that it was made from, by a bridge if it is near a change point."""
    n = workspace.n
    trial = guess.copy()
    plain = bounds._replace(bridge=None)
    closed = is_closed(workspace, project(workspace, trial, rows, bounds.aims))
    regular = bounds.bridge.beside(state) if bounds.bridge else state
    loops = rows & ~workspace.system.mask("stop")
    rank = workspace.rank(workspace.linearise(regular).entries, loops)
    if workspace.rank(workspace.linearise(trial).entries, loops, CLOSE) >= rank:
        return trial if closed else None, plain
    if largest((guess - state)[:n]) > _WARY_STEP:
        return None, bounds
    if not (bridge := bridge_from(workspace, guess, loops, regular[None, :n])):
        return trial if closed else None, plain
    bridge = bridge.holding(rows & ~bridge.rows, bounds.aims)
    return bridge.state.copy(), bounds._replace(bridge=bridge)
