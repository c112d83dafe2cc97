"""Implicit steps, for stiff stretches. Each is again a polynomial, so nothing after it knows which method made it.

`try_step` takes one. Under a bridge, Python solves for the stages and calls the other entries itself.
"""

import math

import numpy as np

from linkwright.kernel import layout as k
from linkwright.kernel.collocation import NODES, allowed_error, allowed_in_guard, collocate, note_watched
from linkwright.kernel.guards import first_crossing
from linkwright.kernel.jit import entry, inlined, inner
from linkwright.kernel.layout import STAGES, Floats, Floats2D, Floats3D, Flow, Matrix, Stages, Tape
from linkwright.kernel.singular import limit_step
from linkwright.kernel.stepping import keep_step, move_along

_THROUGH = np.linalg.inv(np.vander(np.append(0.0, NODES), increasing=True))  # from the start and stages to coefficients
_RIPPLE = 2.0 / 4.0**STAGES  # the size of a polynomial's highest Chebyshev term, for each unit of its highest power
_UNSETTLED = 10  # times the error allowed: what sweeps that have stalled at rounding may still change
_GUARD_ROUNDING = 1e-11  # of its size: a guard that dips less below zero has not failed
_LEAST_ERROR = 1e-30  # keeps an exact step from dividing by zero
_COST = 8  # of trying a step, in series steps
_MOST_DEBT = 20 * _COST  # steps may be short for a while, as in what is left of a transient


@inner
def _fit(values: Floats2D, column: int, first: float, fit: Floats2D) -> float:
    """Put in `fit` the polynomial, in shares of the step, through `first` and a column of values at the stages.

    Returns its ripple, which estimates its error.
    """
    fit[0, 0] = first
    for m in range(1, STAGES + 1):
        fit[0, m] = 0.0
        for i in range(STAGES):
            fit[0, m] += _THROUGH[m, i + 1] * (values[i, column] - first)
    return _RIPPLE * abs(fit[0, STAGES])


@inlined
def _extent(values: Floats2D, column: int) -> tuple[float, float]:
    low = high = values[0, column]
    for i in range(1, len(values)):
        low, high = min(low, values[i, column]), max(high, values[i, column])
    return low, high


@inlined
def _error(flow: Flow, stages: Stages, h: float, change: float) -> float:
    """The step's error over what is allowed. Each part grows about as h^STAGES."""
    watched, allowed = stages.watched, allowed_error(flow, stages, h)
    error = change / (_UNSETTLED * allowed)
    has_turns = flow.options[k.UNKNOWNS] > flow.options[k.COORDINATES]
    for j in range(flow.options[k.COORDINATES]):
        error = max(error, _fit(stages.velocities, j, stages.start[j + 1, 1], stages.fit) / allowed)
        if has_turns:  # they must stay countable
            low, high = _extent(stages.velocities, j)
            error = max(error, (h * max(-low, high)) ** STAGES)
    for i in range(watched.shape[1]):  # no guard may fail unseen between the stages, and no exp or tanh rise there
        low, high = _extent(watched, i)
        if i < len(flow.guards):
            ripple = _fit(watched[1:], i, watched[0, i], stages.fit)
            error = max(error, ripple / allowed_in_guard(max(-low, high)))
        else:
            error = max(error, ((high - low) / (3 + 0.5 * abs(watched[0, i]))) ** STAGES)
    return error if change < math.inf else math.inf


@inlined
def _write_series(flow: Flow, stages: Stages, h: float) -> None:
    """Give the carried slots the step's polynomials. The angles, now at its end, only need their turns counted."""
    W, options, start = flow.series, flow.options, stages.start
    for j in range(1, options[k.CARRIED] + 1):
        slope = (W[j, 0] - start[j, 0]) / h if j > options[k.CLOCK] else 0.0
        W[j, 0], W[j, 1] = start[j, 0], slope
        for m in range(2, W.shape[1]):
            W[j, m] = 0.0
    W[options[k.CLOCK], 1] = 1.0
    for j in range(options[k.COORDINATES]):
        _fit(stages.velocities, j, start[j + 1, 1], stages.fit)
        scale = 1.0
        for m in range(STAGES + 1):
            W[j + 1, m + 1] = stages.fit[0, m] * scale / (m + 1)
            scale /= h


@inlined
def _first_failure(flow: Flow, stages: Stages) -> float:
    """The share of the step at which a guard first turns negative, or infinity."""
    share = math.inf
    for i in range(len(flow.guards)):
        low, high = _extent(stages.watched, i)
        least_size = 0.0 if flow.guards[i, k.GUARD_KIND] == k.ANY_SIZE else 1.0
        _fit(stages.watched[1:], i, stages.watched[0, i], stages.fit)
        share = min(share, first_crossing(stages.fit, 0, 1.0, 1.0, _GUARD_ROUNDING * max(-low, high, least_size)))
    return share


@inner
def _return_to_start(flow: Flow, stages: Stages) -> None:
    for j in range(1, flow.options[k.CARRIED] + 1):
        flow.series[j, 0], flow.series[j, 1] = stages.start[j, 0], stages.start[j, 1]


@entry
def begin_step(flow: Flow, stages: Stages) -> float:
    """Note the projected state, and give the length to try from it: zero once series steps would do as well."""
    state, clock = stages.state, flow.series[flow.options[k.CLOCK], 0]
    for j in range(1, flow.options[k.CARRIED] + 1):
        stages.start[j, 0], stages.start[j, 1] = flow.series[j, 0], flow.series[j, 1]
    note_watched(flow, stages, 0)
    if state[k.DEBT] > _MOST_DEBT or not state[k.NEXT_LENGTH] > 0.5 * state[k.SERIES_LENGTH]:
        return 0.0
    h = min(state[k.NEXT_LENGTH], 2 * (flow.state[k.END] - clock) + state[k.SERIES_LENGTH])
    return (clock + h) - clock  # a step that the clock can take exactly


@entry
def judge_step(flow: Flow, stages: Stages, h: float, change: float) -> float:
    """Choose the next length from the solved stages. Returns how much of this step holds, which is then in the series.

    It is zero if the step is refused, and ends where a guard fails, since the series make the switch.
    """
    state, error = stages.state, _error(flow, stages, h, change)
    state[k.NEXT_LENGTH] = h * min(8.0, max(0.1, 0.8 / max(error, _LEAST_ERROR) ** (1 / STAGES)))
    state[k.SOLVED_FROM] = stages.start[flow.options[k.CLOCK], 0]
    state[k.SOLVED_LENGTH] = h if change < _UNSETTLED * allowed_error(flow, stages, h) else 0.0
    if not error <= 1:
        return 0.0
    _write_series(flow, stages, h)
    share = _first_failure(flow, stages)
    if share <= 1:
        state[k.NEXT_LENGTH] = 0.0
    return h * min(share, 1.0)


@entry
def end_step(flow: Flow, stages: Stages, polynomials: Floats3D, table: Floats2D, length: float, h: float) -> None:
    """Keep a step of length h as far as `length`, and move there."""
    clock = stages.start[flow.options[k.CLOCK], 0]
    length = (clock + length) - clock
    stages.state[k.DEBT] = max(0.0, stages.state[k.DEBT] + _COST - length / stages.state[k.SERIES_LENGTH])
    if length > 0:
        keep_step(flow, polynomials, table, length, h, math.nan)
        move_along(flow, length)
    else:
        _return_to_start(flow, stages)


@entry
def try_step(
    flow: Flow, pose: Tape, out: Floats, A: Matrix, stages: Stages, polynomials: Floats3D, table: Floats2D
) -> int:
    """Try a step from a state that has just been projected, with A as that left it.

    Returns FULL, whether it is kept or not; STALLED if series steps are to take over; or NO_ROOM.
    """
    h = begin_step(flow, stages)
    if h == 0:
        return k.STALLED
    rank = 0
    for j in range(flow.options[k.UNKNOWNS]):  # the stages keep the constraints that the projection chose
        stages.matrix.row_on[j], stages.matrix.column_on[j] = A.row_on[j], A.column_on[j]
        rank += A.column_on[j]
    change = collocate(flow, stages, rank, h)
    if change < 0:
        _return_to_start(flow, stages)
        stages.state[k.SOLVED_LENGTH] = 0.0
        return k.NO_ROOM
    length = judge_step(flow, stages, h, change)

    # Stay short of a singular pose: only a bridge takes an implicit step across one.
    for share in (0.5, 1.0):
        probed = share * length
        clear = limit_step(flow, pose, out, A, rank, probed, 0.0)[0] if length > 0 else 0.0
        if clear < probed:
            length = stages.state[k.NEXT_LENGTH] = clear
            break
    end_step(flow, stages, polynomials, table, length, h)
    return k.FULL
