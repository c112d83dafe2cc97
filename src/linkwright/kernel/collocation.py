"""The stages of an implicit step: collocation at Radau's seven points, with the constraints on the accelerations.

A stiff direction turns with the mechanism, so each stage needs its own Jacobian, and one matrix for all would be seven
times as wide. Instead the method's matrix is replaced by its lower triangular factor, and the stages are corrected one
after another, each with a sparse LU of its own, until that changes nothing (Weiser, BIT 55, 2015).
"""

import math

import numpy as np
from numpy.polynomial import legendre

from linkwright.kernel import layout as k
from linkwright.kernel.jit import entry, inlined
from linkwright.kernel.layout import STAGES, Floats, Flow, Matrix, Stages
from linkwright.kernel.lu import factorise, solve
from linkwright.kernel.series import recur
from linkwright.precision import LONG_ROUNDING, TINY


def _lower_factor(matrix: Floats) -> Floats:
    """Crout's L, whose U has ones on its diagonal. With it, an infinitely stiff error is gone after STAGES sweeps."""
    reduced = matrix.copy()
    for i in range(len(matrix)):
        reduced[:, i + 1 :] -= np.outer(reduced[:, i], reduced[i, i + 1 :] / reduced[i, i])
    return np.tril(reduced)


NODES = np.append((np.sort(legendre.legroots([0] * (STAGES - 1) + [-1, 1]))[:-1] + 1) / 2, 1.0)  # shares of the step
_POWERS = np.vander(NODES, STAGES + 1, increasing=True)
_FIT = np.linalg.inv(_POWERS[:, :-1])  # from values at the stages to a polynomial's coefficients
INTEGRAL = _POWERS[:, 1:] / np.arange(1, STAGES + 1) @ _FIT  # from rates at the stages to values there
_LOWER = _lower_factor(INTEGRAL)

_LOOSEST = 1e-9  # a looser tolerance is slower, since its long steps start from guesses that sweeps cannot mend
_SMALL_MOVE = 1e-2  # in sizes of the mechanism: a step that moves less is held to the tolerance of one that moves this
_SETTLED = 0.1  # of the error allowed: a sweep that changes less is the last
_FOR_GUARDS = 1e-12  # the tolerance of sweeps where there are guards, since a stiff force magnifies what they leave
_GUARD_ERROR = 1e-7  # of its size: how well a guard must be fitted for no failure to hide between the stages
_GUARD_ERROR_AT_ZERO = 1e-9  # the same for a guard that stays near zero
_MOST_SWEEPS = 80  # a dozen is usual, and an undamped vibration a few times faster than the step takes 60
_PATIENCE = STAGES + 3  # sweeps without progress; the change may grow for STAGES of them before it collapses
_STALE_MOVE = 1e-5  # in sizes of the mechanism: a stage that has moved further gets a new matrix
_SAFE_GROWTH = 1e-2  # the last step is extrapolated only while that magnifies the tolerance to less than this
_HUGE_GUARD = 1e50  # guards are clipped to it, so that an open end does not overflow their fit


@inlined
def _tolerance(flow: Flow) -> float:
    return min(max(flow.state[k.TOLERANCE], LONG_ROUNDING), _LOOSEST)


@entry
def allowed_error(flow: Flow, stages: Stages, h: float) -> float:
    """In the velocities of a step of length h."""
    speed = _SMALL_MOVE / h
    for i in range(STAGES):
        for j in range(flow.options[k.COORDINATES]):
            speed = max(speed, abs(stages.velocities[i, j]))
    return max(_tolerance(flow) * speed, stages.state[k.NOISE] / h)


@inlined
def allowed_in_guard(size: float) -> float:
    return _GUARD_ERROR * size + _GUARD_ERROR_AT_ZERO


@entry
def note_watched(flow: Flow, stages: Stages, node: int) -> float:
    """Keep the present values of the guards and of the arguments of exp. Node 0 is the step's start.

    Returns the most that a guard has changed at that node, over the error that it is allowed.
    """
    W, guards = flow.series, flow.guards
    change = 0.0
    for i in range(len(guards)):
        value = flow.constants[guards[i, k.FACTOR]] * W[guards[i, k.SLOT], 0]
        value = math.copysign(_HUGE_GUARD, value) if abs(value) > _HUGE_GUARD else value
        change = max(change, abs(value - stages.watched[node, i]) / allowed_in_guard(abs(value)))
        stages.watched[node, i] = value
    for i in range(len(flow.exp_arguments)):
        stages.watched[node, len(guards) + i] = W[flow.exp_arguments[i], 0]
    return change


@inlined
def _guess(flow: Flow, stages: Stages, h: float) -> None:
    """The last stages' accelerations, continued or else held; the start's multipliers; and the velocities to match."""
    n, start, unknowns = flow.options[k.COORDINATES], stages.start, stages.unknowns
    span, coefficients = stages.state[k.SOLVED_LENGTH], stages.fit[0]
    since = start[flow.options[k.CLOCK], 0] - stages.state[k.SOLVED_FROM]
    growth = (4 * (since + h) / span - 2) ** STAGES  # of a Chebyshev polynomial, beyond its interval
    for j in range(n):
        if span > 0 and growth * _tolerance(flow) < _SAFE_GROWTH:
            for m in range(STAGES):
                coefficients[m] = 0.0
                for i in range(STAGES):
                    coefficients[m] += _FIT[m, i] * unknowns[i, j]
            for i in range(STAGES):
                share, value = (since + h * NODES[i]) / span, 0.0
                for m in range(STAGES - 1, -1, -1):
                    value = value * share + coefficients[m]
                unknowns[i, j] = value
        else:
            for i in range(STAGES):
                unknowns[i, j] = unknowns[STAGES - 1, j] if span > 0 else 0.0
    for i in range(STAGES):
        for j in range(n, flow.options[k.UNKNOWNS]):
            unknowns[i, j] = start[j + 1, 0]
        for j in range(n):
            gain = 0.0
            for m in range(STAGES):
                gain += INTEGRAL[i, m] * unknowns[m, j]
            stages.velocities[i, j] = start[j + 1, 1] + h * gain


@inlined
def _stage_matrix(stages: Stages, i: int) -> Matrix:
    """The stages share one matrix, and each keeps only what solving needs."""
    A = stages.matrix
    return Matrix(
        A.start, A.row, A.value, A.order, A.weight, A.row_on, A.column_on,
        stages.pivots[i], stages.inverse[i], A.fill_row, A.fill, stages.updates[i], stages.factors[i], A.marks, A.dense,
    )  # fmt: skip


@inlined
def _load_stage(flow: Flow, stages: Stages, i: int, h: float) -> float:
    """Put a stage's state in the series, with this sweep's changes so far. Gives its move since it was linearised."""
    W, n = flow.series, flow.options[k.COORDINATES]
    unknowns, velocities = stages.unknowns, stages.velocities
    moved = 0.0
    for j in range(n):
        gain = travel = 0.0
        for m in range(STAGES):
            gain += INTEGRAL[i, m] * stages.swept[0, m, j]
            travel += INTEGRAL[i, m] * stages.swept[1, m, j]
        for m in range(i):
            gain += _LOWER[i, m] * (unknowns[m, j] - stages.swept[0, m, j])
            travel += _LOWER[i, m] * (velocities[m, j] - stages.swept[1, m, j])
        velocity = stages.start[j + 1, 1] + h * gain
        W[j + 1, 0] = stages.start[j + 1, 0] + h * (travel + _LOWER[i, i] * (velocity - velocities[i, j]))
        W[j + 1, 1], W[j + 1, 2] = velocity, 0.5 * unknowns[i, j]
        moved = max(moved, abs(W[j + 1, 0] - stages.linearised[i, j]))
    for j in range(n, flow.options[k.UNKNOWNS]):
        W[j + 1, 0] = unknowns[i, j]
    W[flow.options[k.CLOCK], 0] = stages.start[flow.options[k.CLOCK], 0] + h * NODES[i]
    return moved


@inlined
def _linearise_stage(flow: Flow, stages: Stages, A: Matrix, i: int, weight: float) -> int:
    """Factorise M + weight C + weight^2 K, bordered by the constraints, at the loaded stage. Returns the rank."""
    W, n, carried = flow.series, flow.options[k.COORDINATES], flow.options[k.CARRIED]
    code, terms, constants, slots, results = stages.slopes
    for j in range(1, carried + 1):
        slots[j, 0] = W[j, 0]
    for j in range(1, n + 1):
        slots[carried + j, 0], slots[carried + n + j, 0] = W[j, 1], 2 * W[j, 2]
        stages.linearised[i, j - 1] = W[j, 0]
    recur(code, terms, constants, slots, 0)  # as a series, in which 0/0 is 0: the slope of a contact spring that is off
    for p in range(len(A.value)):
        A.value[p] = 0.0
    weights = (1.0, weight, weight * weight)
    for p in range(len(results)):
        slope = constants[results[p, k.FACTOR]] * slots[results[p, k.SLOT], 0]
        if abs(slope) < math.inf:  # a root has none at zero; leaving it out can only slow the sweeps
            A.value[results[p, k.PLACE]] += weights[results[p, k.INTEGRATIONS]] * slope
    return factorise(A, 0.0, 0.0)


@inlined
def _correct_stage(flow: Flow, stages: Stages, A: Matrix, rank: int, i: int, weight: float) -> float:
    """One Newton step on the loaded stage's equations. Returns the change of its velocities, or NaN."""
    W, rows = flow.series, flow.rows
    b, x = flow.vectors[k.RIGHT_SIDE], flow.vectors[k.SOLUTION]
    for row in range(len(rows)):
        level = rows[row, k.ROW_LEVEL]
        b[row] = flow.constants[rows[row, k.FACTOR]] * W[rows[row, k.SLOT], level] * max(level, 1)
    solve(A, rank, b, x)
    change = check = 0.0
    for j in range(flow.options[k.UNKNOWNS]):
        stages.unknowns[i, j] -= x[j]
        check += x[j]
    for j in range(flow.options[k.COORDINATES]):
        velocity = W[j + 1, 1] - weight * x[j]
        change = max(change, abs(velocity - stages.velocities[i, j]), weight * abs(x[j]))
        stages.velocities[i, j] = velocity
    return change if abs(check) < math.inf else math.nan


@inlined
def collocate(flow: Flow, stages: Stages, rank: int, h: float) -> float:
    """Solve for the stages of a step. Returns the last sweep's change of their velocities.

    That is infinite if they have no solution, and negative if the factors need more room.
    """
    W, options = flow.series, flow.options
    _guess(flow, stages, h)
    strictness = min(1.0, _FOR_GUARDS / _tolerance(flow)) if len(flow.guards) else 1.0
    change = least = math.inf
    waited = 0
    for sweep in range(_MOST_SWEEPS):
        for i in range(STAGES):
            for j in range(options[k.COORDINATES]):
                stages.swept[0, i, j], stages.swept[1, i, j] = stages.unknowns[i, j], stages.velocities[i, j]
        for angle in range(options[k.CLOCK] + 1, options[k.CARRIED] + 1):
            W[angle, 0] = stages.start[angle, 0]
        change, of_guards = TINY, 0.0  # a guard on a tiny slip needs more digits than the velocities do
        for i in range(STAGES):
            A, weight = _stage_matrix(stages, i), h * _LOWER[i, i]
            moved = _load_stage(flow, stages, i, h)
            for stage in range(-k.IN_TIME, 1):
                recur(flow.predict, flow.terms, flow.constants, W, stage)
            of_guards = max(of_guards, note_watched(flow, stages, i + 1))
            if sweep % (2 * _PATIENCE) == 0 or moved > _STALE_MOVE:
                found = _linearise_stage(flow, stages, A, i, weight)
                if found != rank:
                    return -1.0 if found < 0 else math.inf
            own = _correct_stage(flow, stages, A, rank, i, weight)
            if math.isnan(own):
                return math.inf
            change = max(change, own)
        waited = 0 if change < least else waited + 1
        least = min(least, change)
        settled = sweep > 0 and change < _SETTLED * strictness * allowed_error(flow, stages, h)
        if (settled and of_guards < 1) or waited > _PATIENCE:
            break
    return change
