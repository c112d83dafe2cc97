"""Which velocity constraints integrate (Frobenius's question), by measuring what the mechanism can reach.

The mechanism is steered through random waypoints with series steps. The changes of its last pose, as the waypoints
change, span the velocities and all their Lie brackets. A constraint integrates if it still holds for all of those.
"""

from typing import NamedTuple

import numpy as np

from linkwright.algebra import expr as ex
from linkwright.analyses.assembly import PATH_TOLERANCE, assemble
from linkwright.analyses.instance import DEPENDENT, SAFE, Instance
from linkwright.analyses.mobility import mobility_of, wander
from linkwright.analyses.stepper import Stepper
from linkwright.errors import AnalysisError
from linkwright.kernel import layout as k
from linkwright.kernel.layout import Flags, Floats
from linkwright.model.model import Model
from linkwright.system.programs import PathProgram
from linkwright.system.settings import FORWARD, TIME_AT_ZERO, TIME_RATE
from linkwright.system.system import CONSTRAINTS

_NUDGE = 3e-6
_NOISE = 2e-8


class Reach(NamedTuple):
    positions: int  # independent ones, after every velocity constraint that integrates
    nonholonomic: Flags  # for each row


def reach_of(model: Model) -> Reach:
    instance, mobility = assemble(model).instance, mobility_of(model)
    system, rows = instance.system, instance.system.mask(*CONSTRAINTS)
    rolling = system.mask(*CONSTRAINTS, order=1)
    if not rolling.any() or mobility.speeds in (0, mobility.positions):
        return Reach(mobility.speeds, np.zeros(instance.m, np.bool_))
    state = wander(instance, mobility.generic, system.mask(*CONSTRAINTS, order=0), 1)
    _, drifts, entries = instance.linearise(state)
    instance.J.factorise(entries, DEPENDENT, SAFE, rows=rows)
    free = ~instance.J.pivots()[1]
    timed = bool(drifts[rows].any()) or any(
        ex.kinds_of(row.value) & ex.TIME for row, on in zip(system.rows, rows) if on
    )
    random = np.random.default_rng(0)
    shape = (min(mobility.positions + 3, 16), instance.n + 1)  # waypoints of the free coordinates and of time
    route, steered = random.uniform(-1, 1, shape), np.append(free, timed)
    nudges = _NUDGE * random.normal(size=(mobility.positions + 4, *shape))
    for size in (0.3, 0.1, 0.03):
        ends = [
            _steer(instance, state, free, (size * route + nudge) * steered) for nudge in (0 * route, *nudges, *-nudges)
        ]
        if all(end is not None for end in ends):
            break
    else:
        raise AnalysisError(
            "The mechanism is too near a singular pose to test its velocity constraints. Sketch another pose."
        )
    moved = np.array(ends[1:])[:, np.r_[system.Q, system.T]].reshape(2, len(nudges), -1)
    _, sizes, directions = np.linalg.svd((moved[0] - moved[1]) / (2 * _NUDGE), full_matrices=False)
    reached, J = directions[sizes > _NOISE * sizes[0]], instance.closure.J
    _, drifts, entries = instance.linearise(ends[0])  # type: ignore[arg-type]
    # Weighted by how well each direction is known, so that noise in a faint one does not count.
    rates = [
        size * (np.bincount(J.rows, entries * v[J.columns], instance.m) + drifts * v[-1])
        for size, v in zip(sizes, reached)
    ]
    return Reach(len(reached) - timed, rolling & (np.abs(rates).max(axis=0) > 0.1 * _NOISE * sizes[0]))


def _steer(instance: Instance, start: Floats, free: Flags, route: Floats) -> Floats | None:
    """The state after the free coordinates, and time, have gone straight from each waypoint to the next."""
    system, state = instance.system, start.copy()
    program = system.cached(PathProgram, "coordinate")
    active, here = np.append(np.ones(len(program.indices), np.bool_), free), np.append(start[system.Q], 0.0)
    for waypoint in here + route:
        change = waypoint - here
        settings = {FORWARD: 1.0, TIME_AT_ZERO: here[-1], TIME_RATE: change[-1]}
        for j in np.flatnonzero(free):
            settings |= dict(zip(program.steering[j], (here[j], change[j])))
        stepper = Stepper(instance, program, settings, state, 0.0, active, PATH_TOLERANCE)
        steps, status = stepper.run(1.0, 200, 1.0)
        if status != k.DONE:
            return None
        stepper.store(state)
        state[system.Q], state[system.T], here = steps.pose_at(1.0)[: instance.n], waypoint[-1], waypoint
    return state
