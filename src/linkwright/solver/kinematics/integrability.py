"""Which velocity constraints integrate (Frobenius's question), by measuring what the mechanism can reach.

The mechanism is steered along a random route with series steps. The changes of its last pose, as the route
changes, span the velocities and all their Lie brackets. A constraint integrates if it still holds for all of those.
"""

from typing import NamedTuple

import numpy as np

from linkwright.algebra import expr as ex
from linkwright.algebra.rank import split
from linkwright.errors import AnalysisError
from linkwright.kernel import layout as k
from linkwright.kernel.layout import Flags, Floats
from linkwright.model.model import Model
from linkwright.precision import DEPENDENT
from linkwright.solver.kinematics.assembly import assemble
from linkwright.solver.kinematics.mobility import mobility_of, perturb, tangent
from linkwright.solver.stepper import PATH_TOLERANCE, Stepper
from linkwright.solver.workspace import Workspace
from linkwright.system.compile.flows import PathProgram
from linkwright.system.settings import FORWARD, TIME_AT_ZERO, TIME_RATE

_NUDGE = 1e-6  # of a route: its central difference errs by the square of this, and by rounding over it
_NOISE = 3e-8  # of the largest response: what those errors come to along a route, with a margin
_CLEAR_OF_NOISE = 1e3 * _NOISE  # a response this large is surely real
_LARGEST_RESPONSE = 1e4 * _NUDGE  # beyond it the route is too sensitive for a difference to be a derivative
_MOVES_PER_HEADING = 4
Move = tuple[Flags, Floats]  # which coordinates are steered, and how far each of them, and time, goes


class Reachable(NamedTuple):
    positions: int  # independent ones, after every velocity constraint that integrates
    nonholonomic: Flags  # for each row
    sure: bool = True  # no direction was so faint that it might be rounding


def reach_of(model: Model) -> Reachable:
    return model.derived(_reach)


def _reach(model: Model) -> Reachable:
    workspace, mobility = assemble(model).workspace, mobility_of(model)
    if not workspace.binding(order=1).any() or mobility.speeds in (0, mobility.positions):
        return Reachable(mobility.speeds, np.zeros(workspace.m, np.bool_))
    state = perturb(workspace, mobility.generic, workspace.binding(order=0), 1)
    found = None
    moves = _MOVES_PER_HEADING * min(mobility.positions + 2, 12)
    stride = 0.3
    for seed in range(6):
        if (trial := _measure(workspace, state, mobility.positions, moves, stride, seed)) is None:
            stride /= 3  # small changes of the route grew too large
        elif (found := trial).sure:
            break
        else:
            moves += _MOVES_PER_HEADING * 12  # a longer route shows deeper brackets
    if found is None:
        raise AnalysisError(
            "The mechanism is too near a singular pose to test its velocity constraints. Sketch another pose."
        )
    return found


def _measure(
    workspace: Workspace, start: Floats, positions: int, moves: int, stride: float, seed: int
) -> Reachable | None:
    system, random = workspace.system, np.random.default_rng(seed)
    rows = workspace.binding()
    timed = bool(workspace.linearise(start).drifts[rows].any()) or any(
        ex.kinds_of(row.value) & ex.TIME for row, on in zip(system.rows, rows) if on
    )
    route, end = _plan(workspace, start, timed, moves, stride, random)
    moved = []
    for _ in range(positions + 3):
        nudges = _NUDGE * random.normal(size=(len(route), workspace.n + 1)) * np.append(np.ones(workspace.n), timed)
        ends = []
        for sense in (1, -1):
            ends.append(start.copy())
            if not all(
                _steer(workspace, ends[-1], (free, change + sense * nudge))
                for (free, change), nudge in zip(route, nudges)
            ):
                return None
        moved.append((ends[0] - ends[1])[np.r_[system.Q, system.T]])
    _, sizes, reached, _ = split(np.array(moved), _NOISE, relative=True)
    if len(route) < 2 * positions or not 0 < sizes.max(initial=0.0) < _LARGEST_RESPONSE:
        return None
    sizes = sizes / sizes[0]
    J = workspace.closure.J
    _, drifts, entries = workspace.linearise(end)
    # Weighted by how well each direction is known, so that noise in a faint one does not count.
    rates = [size * (J.times(entries, v) + drifts * v[-1]) for size, v in zip(sizes, reached)]
    broken = workspace.binding(order=1) & (np.abs(rates).max(axis=0) > 0.3 * _NOISE)
    count = min(len(reached) - timed, positions)
    return Reachable(count, broken, count == positions or sizes[-1] > _CLEAR_OF_NOISE)


def _plan(
    workspace: Workspace, start: Floats, timed: bool, moves: int, stride: float, random: np.random.Generator
) -> tuple[list[Move], Floats]:
    """A route in short moves, each steered by the coordinates that are best there, and the state at its end."""
    rows = workspace.binding()
    state = start.copy()
    route = []
    heading = np.zeros(workspace.n + 1)
    for attempt in range(3 * moves):
        if attempt % _MOVES_PER_HEADING == 0 or not heading.any():
            heading = np.append(random.normal(size=workspace.n), timed * random.uniform(-0.1, 0.1))
        workspace.J.factorise(workspace.linearise(state).entries, DEPENDENT, 0.5, rows=rows)
        free = ~workspace.J.pivots().columns
        direction = tangent(workspace, state, rows, heading[:-1])
        heading[:-1] = direction / abs(direction).max()
        for length in (stride, stride / 4):
            trial = state.copy()
            move = (free, heading * np.append(np.full(workspace.n, length), 1.0))
            if _steer(workspace, trial, move) and abs(trial - state)[: workspace.n].max() < 3 * length + timed:
                state = trial
                route.append(move)
                break
        else:
            heading[:] = 0.0
        if len(route) == moves:
            break
    return route, state


def _steer(workspace: Workspace, state: Floats, move: Move) -> bool:
    """Move the free coordinates, and time, straight on by their changes. False if the mechanism cannot follow."""
    system, (free, change) = workspace.system, move
    program = system.cached(PathProgram, "coordinate")
    settings = {FORWARD: 1.0, TIME_AT_ZERO: state[system.T][0], TIME_RATE: change[-1]}
    for j in np.flatnonzero(free):
        settings |= dict(zip(program.steering[j], (state[j], change[j])))
    active = np.append(~workspace.apart[program.indices], free)
    stepper = Stepper(workspace, program, settings, state, 0.0, active, PATH_TOLERANCE)
    steps, status = stepper.run(1.0, 30, 1.0)
    if status == k.DONE:
        stepper.store(state)
        state[system.Q], state[system.T] = steps.pose_at(1.0)[: workspace.n], state[system.T] + change[-1]
    return status == k.DONE
