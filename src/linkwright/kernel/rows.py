"""Samples: states read from the steps' polynomials, and the forces at each."""

import math

from linkwright.kernel import layout as k
from linkwright.kernel.jit import entry, inlined
from linkwright.kernel.lanes import LANES
from linkwright.kernel.lanes.places import gather, load, motion_at, store
from linkwright.kernel.layout import Floats, Floats2D, Floats3D, Indices2D, Integers, Matrix, Tape
from linkwright.kernel.lu import factorise, solve
from linkwright.kernel.tape import run
from linkwright.precision import LONG_ROUNDING, TINY

_MOST_ITERATIONS = 80  # in finding a clock: enough for bisection alone to reach neighbouring floats
_LAST_DIGIT = 2e-16  # a relative change that moves a float by one place at most
_BLOCK = 256  # samples evaluated together: few enough to stay in the processor's cache
STATE_ROUNDING = 1e-14  # of the largest number in a state: a smaller change of the multipliers is rounding
UNSETTLED = 1e-9  # multipliers that still change by this share after the last Newton step are no solution
# The fields of `balance`'s arrays
LEAST_PIVOT, SAFE_PIVOT, NEWTON_STEPS = range(3)  # tolerances
RESULTS, RIGHT_SIDE, SOLUTION, GENERIC, UNITS = range(5)  # work
MULTIPLIERS, SELF_STRESS = range(2)  # forces
UNBALANCED, LOAD = range(2)  # misfit


@entry
def locate(polynomials: Floats3D, ends: Floats2D, step: Integers, clock: Floats, s: Floats) -> None:
    """Fill s with the place in each given step at which the rising clock has the given value. ends: (steps, 2)."""
    last, N = polynomials.shape[1] - 1, polynomials.shape[2] - 1
    for r in range(len(step)):
        c = polynomials[step[r], last]
        if c[1] == 1.0 and c[2] == 0.0 and c[3] == 0.0 and c[N] == 0.0 and c[N - 1] == 0.0:  # the clock leads
            s[r] = clock[r] - c[0]
            continue
        low, high = ends[step[r], 0], ends[step[r], 1]
        x = 0.5 * (low + high)
        for _ in range(_MOST_ITERATIONS):  # Newton's method, with bisection where it would leave the bracket
            value = slope = 0.0
            for m in range(N, 0, -1):
                slope = slope * x + m * c[m]
                value = (value + c[m]) * x
            value += c[0] - clock[r]
            low, high = (x, high) if value < 0 else (low, x)
            change = value / slope
            if abs(change) <= _LAST_DIGIT * abs(x):
                break
            x = x - change if low < x - change < high else 0.5 * (low + high)
        s[r] = x


@entry
def sample(polynomials: Floats3D, step: Integers, s: Floats, s_rates: Floats2D, first: int, out: Floats3D) -> None:
    """Values and two time derivatives of the series from `first` on. out: (3, series, rows).

    s_rates: (2, rows), the first and second time derivatives of s.
    """
    start = 0
    while start < len(step):
        stop = start + 1
        while stop < len(step) and step[stop] == step[start] and stop - start < _BLOCK:
            stop += 1
        for j in range(out.shape[1]):
            for r in range(start, stop, LANES):  # lanes that lie beyond the step are written again for the next
                value, slope, curve = motion_at(polynomials[step[start], first + j], gather(s, r))
                rate = load(s_rates, 0, r)
                store(out[0], j, r, value)
                store(out[1], j, r, slope * rate)
                store(out[2], j, r, curve * rate * rate + slope * load(s_rates, 1, r))
        start = stop


@inlined
def _newton_step(
    A: Matrix, rank: int, slots: Floats, b: Floats, x: Floats, units: Floats
) -> tuple[float, float, float]:
    """Correct the multipliers for the misfit b. Returns the sizes of what is left of b, the change, and the result."""
    solve(A, rank, b, x)
    left = change = size = 0.0
    for i in range(len(A.row_on)):
        left += abs(b[i])
    for j in range(len(A.column_on)):
        slots[j + 1] -= x[j] * units[j]
        change += abs(x[j])
        size += abs(slots[j + 1]) / units[j]
    return left, change, size


@inlined
def _self_stress(A: Matrix, rank: int, generic: Floats, b: Floats, x: Floats) -> None:
    """Fill x with multipliers that give no force: generic ones, less the solution that gives the same forces."""
    for i in range(len(A.row_on)):
        b[i] = 0.0
    for j in range(len(A.column_on)):
        for p in range(A.start[j], A.start[j + 1]):
            b[A.row[p]] += A.value[p] * generic[j] * A.column_on[j]
    solve(A, rank, b, x)
    for j in range(len(A.column_on)):
        x[j] = generic[j] * A.column_on[j] - x[j]


@entry
def balance(
    tape: Tape,
    reads: Indices2D,
    A: Matrix,
    states: Floats2D,
    tolerances: Floats,
    work: Floats2D,
    forces: Floats3D,
    misfit: Floats2D,
) -> bool:
    """Solve the equations of motion for the multipliers, at each column of `states`. False if A needs more room.

    The tape's first slots are the multipliers, and its results are the equations, then the matrix.
    tolerances: the least pivot, the safe pivot, and the number of Newton steps allowed (1 if linear).
    forces: (2, multipliers, rows) gets a solution and a self-stress, which is zero if the solution is unique.
    Newton's method starts from the multipliers that it holds.
    misfit: (2, rows) gets the size of what stays unbalanced, and of the loads that the start leaves.
    work: (5, size), scratch but for two rows. GENERIC holds numbers with no pattern, and UNITS those in which the
    multipliers are solved for and the self-stress is given.
    """
    n, m = len(A.row_on), len(A.column_on)
    out, b, x, units = work[RESULTS], work[RIGHT_SIDE], work[SOLUTION], work[UNITS]
    slots = tape.slots
    newton_steps = int(tolerances[NEWTON_STEPS])
    for r in range(states.shape[1]):
        # Load the state, and the forces to start from.
        rounding = 0.0
        for i in range(len(reads)):
            value = states[reads[i, k.INPUT_ROW], r]
            slots[reads[i, k.INPUT_SLOT]] = value
            rounding = max(rounding, STATE_ROUNDING * abs(value))
        for j in range(m):
            slots[j + 1] = forces[MULTIPLIERS, j, r]

        # Solve for the multipliers.
        rank = 0
        loads = TINY
        left = change = 0.0
        for _ in range(newton_steps):
            run(tape, out)
            for i in range(n):
                b[i] = out[i]
                loads = max(loads, abs(out[i]))
            for j in range(m):
                for p in range(A.start[j], A.start[j + 1]):
                    A.value[p] = out[n + p] * units[j]
            rank = factorise(A, tolerances[LEAST_PIVOT], tolerances[SAFE_PIVOT])
            if rank < 0:
                return False
            left, change, size = _newton_step(A, rank, slots, b, x, units)
            change = change / size if change > rounding and newton_steps > 1 else 0.0
            if change < LONG_ROUNDING:
                break
        misfit[UNBALANCED, r] = left if change < UNSETTLED else math.inf
        misfit[LOAD, r] = loads

        # Hand them over, with a self-stress if they are not the only solution.
        wanted = 0
        for j in range(m):
            forces[MULTIPLIERS, j, r] = slots[j + 1]
            forces[SELF_STRESS, j, r] = 0.0
            wanted += A.column_on[j]
        if rank < wanted:
            _self_stress(A, rank, work[GENERIC], b, x)
            for j in range(m):
                forces[SELF_STRESS, j, r] = x[j]
    return True
