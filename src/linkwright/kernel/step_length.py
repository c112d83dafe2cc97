"""How far a series can be trusted. Each rule here can only shorten the step."""

import math

from linkwright.kernel import layout as k
from linkwright.kernel.jit import inlined
from linkwright.kernel.layout import Floats, Flow, Indices
from linkwright.kernel.series import largest, variation

_FINEST = 1e-18  # of a coordinate: a term so far below its rounding gains nothing
_SMALL_MOTION = 0.1  # a step that moves less is held to a tolerance in proportion
_DEEPEST_CUT = 1e-3  # of the step: the least that growing terms may leave, since the earlier ones may be zero
_GUARD_ROUNDING = 1e-14  # of a guard whose size is about 1: terms below this are rounding
_GUARD_SLACK = 100  # times the tolerance for velocities: a guard needs fewer digits than the motion
_GUARD_RANGE = 1e3  # a unit guard may move this far in a step, plus this many times its value
_GUARD_RANGE_IN_ROUNDINGS = 1e17  # the first of those, over _GUARD_ROUNDING
_MOST_SHORTENINGS = 200  # for one guard, by a fifth each: 19 powers of ten
_CLEAR_OF_POLES = 0.5  # those of tanh are pi/2 away, and a very short step moves too little for its terms to tell
_CLEAR_OF_ZERO = 1e-10  # how far the base of a power may move in a step that starts with the power at zero


@inlined
def _for_coordinates(W: Floats, n: int, tolerance: float, longest: float) -> float:
    """The step at which the coordinates' last two terms reach the tolerance. NaN if they are not finite."""
    N = W.shape[1] - 1
    last, before = largest(W, n, N), largest(W, n, N - 1)
    if not last + before < math.inf:
        return math.nan
    h = min(longest, (tolerance / last) ** (1 / N), (tolerance / before) ** (1 / (N - 1)))
    if last + before > 0:
        amplitude = h * (largest(W, n, 1) + h * largest(W, n, 2))
        if amplitude < _SMALL_MOTION:  # it gets as many digits as a large one, down to rounding
            h *= min(1.0, max(amplitude, _FINEST / tolerance)) ** (1 / N)
        # Terms that are small but still growing say nothing of those to come. So stay within the radius of
        # convergence, as judged from the terms four orders earlier.
        earlier = largest(W, n, N - 4) + largest(W, n, N - 5) / h
        radius = math.sqrt(math.sqrt(earlier / (last + before / h)))
        h = min(h, max(_DEEPEST_CUT * h, radius))
    return h


@inlined
def _for_guard(W: Floats, slot: int, top: int, floor: float, tolerance: float, h: float) -> float:
    """Shorten h until a guard's series, whose highest order is `top`, converges. `floor` is its rounding, or 0."""
    for _ in range(_MOST_SHORTENINGS):
        size = abs(W[slot, 0]) + h * (abs(W[slot, 1]) + h * (abs(W[slot, 2]) + h * abs(W[slot, 3])))
        # A series may have gaps, so two more terms count, each a tenth as much as the next.
        tail = abs(W[slot, top - 3]) * 0.01 + h * abs(W[slot, top - 2]) * 0.1
        tail = (tail + h * h * (abs(W[slot, top - 1]) + h * abs(W[slot, top]))) * h ** float(top - 3)
        converges = tail <= tolerance * size + floor
        # A guard's noise goes with how far it moves in the step, and must not hide a dip near its start.
        is_quiet = floor == 0 or size <= _GUARD_RANGE_IN_ROUNDINGS * floor + _GUARD_RANGE * abs(W[slot, 0])
        if (converges and is_quiet) or size == 0:
            break
        h *= 0.8
    return h


@inlined
def _for_flat_functions(W: Floats, exp_arguments: Indices, powers: Indices, h: float) -> float:
    """Shorten h for the functions whose series can be flat, and give no warning of a rise ahead."""
    for slot in exp_arguments:  # so the argument of exp or tanh may move only so far, and 30% of its distance from 0
        while variation(W, slot, h) > _CLEAR_OF_POLES + 0.3 * abs(W[slot, 0]):
            h *= 0.7
    for i in range(len(powers)):  # and the base of a power that is zero, as in a contact spring, may grow tenfold
        result, base = powers[i, k.POWER_RESULT], powers[i, k.POWER_BASE]
        while W[result, 0] == 0 and variation(W, base, h) > _CLEAR_OF_ZERO + 9 * abs(W[base, 0]):
            h *= 0.5
    return h


@inlined
def step_length(flow: Flow) -> float:
    """The step at which the last terms of every series that matters reach the tolerance. Zero if there is no series."""
    W, guards = flow.series, flow.guards
    n, N = flow.options[k.COORDINATES], W.shape[1] - 1
    # Velocities err N times more than positions, and nothing is gained below rounding.
    tolerance = max(flow.state[k.TOLERANCE] / (2 * N), _FINEST * largest(W, n, 0))
    h = _for_coordinates(W, n, tolerance, flow.state[k.LONGEST])
    shown = len(flow.tree.shown)
    if shown and h > 0:  # a steady turn is exact in its angle, but not in the basic coordinates that it moves
        h = _for_coordinates(W[flow.options[k.CARRIED] - shown :], shown, tolerance, h)
    if math.isnan(h):
        return 0.0
    for i in range(len(guards)):
        kind = guards[i, k.GUARD_KIND]
        if kind != k.BRANCH_CUT:
            top = N - flow.options[k.DEPTH] + guards[i, k.ROW_LEVEL]
            floor = _GUARD_ROUNDING / abs(flow.constants[guards[i, k.FACTOR]]) if kind == k.UNIT_SIZE else 0.0
            h = _for_guard(W, guards[i, k.SLOT], top, floor, _GUARD_SLACK * N * tolerance, h)
    return _for_flat_functions(W, flow.exp_arguments, flow.powers, h)
