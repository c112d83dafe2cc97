"""Watching for singular poses along a step. docs/inside/methods.md says why simpler rules fail.

mu(s) is the dominant eigenvalue of (J(s) - J(0)) J(0)^+, found by power iteration with the step's own factors. J is
singular where mu = -1, so a step is shortened until |mu| is well below 1. If mu is real and negative, the place
where it reaches -1 is found. That is a change point if the series holds beyond it and the loops close there to
rounding. The step then goes right across it, and overrules the error test.
"""

import math

from linkwright.kernel import layout as k
from linkwright.kernel.jit import inlined, inner
from linkwright.kernel.layout import Floats, Flow, Matrix, Tape
from linkwright.kernel.lu import solve
from linkwright.kernel.series import largest, slope_at, value_at, variation
from linkwright.kernel.tape import run
from linkwright.precision import EPSILON, TINY

LARGEST_CHANGE = 0.4  # of |mu| in a step: J then stays well clear of singular all along it
LEAST_SPEED = 0.2  # the share of its speed that a motion keeps across a change point; with less it may only graze it
LARGEST_RETREAT = 0.9  # for a real, positive mu; below 1, so that it cannot hide another loop's mu = -1
LARGEST_NOISE = 1e-3  # a tangent that turns by more is not passed off as rounding
STIRRING = 0.1  # how much of a generic vector is added to the last eigenvector, so that no direction is lost
POWER_ITERATIONS = 4  # each starts from the last step's eigenvector, so a few are enough
_SETTLED = 1e-3  # an estimate of mu that changes by a smaller share needs no more iterations
_CLEAR_AGAIN = 30  # once the nearness has fallen by this factor from where a bridge was refused, it counts again
_NEAR, _VERY_NEAR = 2, 20  # nearnesses from which a step that turns back is probed, and from which any step is
_APPROACHING = -0.1  # a real mu below this is worth following to -1
_MOST_SECANTS = 6  # mu is nearly linear in s, so the secant method needs few steps
_AT_POSE = 3e-3  # mu is this near to -1 at what is taken for the singular pose
_TIGHT_TOLERANCE = 1e-10  # below it, a step goes less far beyond the pose, since going further magnifies rounding
_CLOSED = 8 * EPSILON  # of the largest coordinate: a larger misfit at the pose is real, and it is no change point
_MOST_SHORTENINGS = 60


@inlined
def is_unconstrained(flow: Flow) -> bool:
    """Whether a run has no rows but its equations of motion, and so no singular pose."""
    return bool(flow.options[k.DEPTH] == k.IN_TIME and len(flow.rows) == flow.options[k.COORDINATES])


@inner
def probe(flow: Flow, pose: Tape, out: Floats, A: Matrix, rank: int, s: float) -> tuple[float, float]:
    """The size of mu(s), and its value if it is real (else 0). Leaves the pose's results at s in `out`."""
    W, n, m = flow.series, flow.options[k.COORDINATES], len(flow.rows)
    b, x = flow.vectors[k.RIGHT_SIDE], flow.vectors[k.SOLUTION]
    r, previous = flow.vectors[k.EIGENVECTOR], flow.vectors[k.LAST_EIGENVECTOR]
    for j in range(1, flow.options[k.CARRIED] + 1):
        if j <= n or j > flow.options[k.UNKNOWNS]:
            pose.slots[j] = value_at(W, j, s)
    run(pose, out)
    first = n if flow.options[k.DEPTH] == k.IN_TIME else 0  # equations of motion come before the constraints
    if first == m:
        return 0.0, 0.0
    for i in range(first, m):
        if not first or flow.rows[i, k.ROW_LEVEL] > 0:  # a row that reads a force would move light parts very far
            r[i] += STIRRING * flow.vectors[k.GENERIC, i]
    size = real = last = 0.0
    for iteration in range(POWER_ITERATIONS):
        for i in range(m):
            b[i] = previous[i] = r[i]
            r[i] = 0.0
        solve(A, rank, b, x)
        for j in range(n):
            for p in range(A.start[j], A.start[j + 1]):
                r[A.row[p]] += (out[m + p] - A.value[p]) * x[j]
        growth, top = TINY, first
        for i in range(m):
            if A.marks[k.PIVOT_NUMBER, i] < 0 or (first and flow.rows[i, k.ROW_LEVEL] == 0):
                r[i] = 0.0
            elif abs(r[i]) > growth:
                growth, top = abs(r[i]), i
        ratio = r[top] / previous[top]
        misfit = 0.0  # mu is real if the vector has kept its direction
        for i in range(first, m):
            misfit = max(misfit, abs(r[i] - ratio * previous[i]))
            r[i] /= growth
        real = ratio if misfit < 0.5 * growth else 0.0
        if iteration:
            # For a complex pair the growth swings from one pass to the next, and only its mean over two tells.
            size = max(size, math.sqrt(growth * last), growth if real else 0.0)
            if size < 0.25 * LARGEST_CHANGE or abs(abs(real) - last) < _SETTLED * last:  # far from any, or settled
                break
        last = growth
    return size, real


@inlined
def is_near_singular(flow: Flow, A: Matrix, rank: int) -> bool:
    """Note how far a unit misfit in the constraints would move the pose, and say if that is too far for a series."""
    b, x, state = flow.vectors[k.RIGHT_SIDE], flow.vectors[k.SOLUTION], flow.state
    for i in range(len(flow.rows)):  # the last probe's eigenvector points the worst way, if there was one
        b[i] = (
            flow.vectors[k.EIGENVECTOR, i] + 0.5 * flow.vectors[k.GENERIC, i]
            if flow.rows[i, k.ROW_LEVEL] == k.IN_TIME
            else 0.0
        )
    solve(A, rank, b, x)
    nearness = 0.0
    for j in range(flow.options[k.COORDINATES]):
        nearness = max(nearness, abs(x[j]))
    state[k.NEARNESS] = nearness
    state[k.WARY] = max(k.WARY_FROM, min(state[k.WARY], _CLEAR_AGAIN * nearness))
    return nearness > state[k.WARY]


@inlined
def slope_noise(flow: Flow, A: Matrix, rank: int) -> float:
    """How far rounding may turn a path's tangent. J's inverse magnifies it twice: in the pose, and in the tangent."""
    b, x = flow.vectors[k.RIGHT_SIDE], flow.vectors[k.SOLUTION]
    for i in range(len(flow.rows)):
        b[i] = flow.vectors[k.GENERIC, i]
    solve(A, rank, b, x)
    gain = 0.0
    for j in range(flow.options[k.COORDINATES]):
        gain = max(gain, abs(x[j]))
    return min(4 * EPSILON * flow.state[k.ROUNDING] * gain * gain, LARGEST_NOISE)


@inlined
def limit_move(flow: Flow, h: float) -> float:
    """Shorten a step until no coordinate moves further than it may."""
    for j in range(1, flow.options[k.COORDINATES] + 1):
        while variation(flow.series, j, h) > flow.state[k.FARTHEST]:
            h *= 0.8
    return h


@inner
def speed_kept(flow: Flow, s: float) -> float:
    """The share of the step's first velocity that is left at s: negative if it has turned back, 1 from rest."""
    W = flow.series
    before = after = TINY
    for j in range(1, flow.options[k.COORDINATES] + 1):
        before += W[j, 1] * W[j, 1]
        after += W[j, 1] * slope_at(W, j, s)
    return after / before


@inlined
def turning_point(flow: Flow, h: float) -> float:
    """Where a step in time might touch a singular pose and be clear again by its end. Zero if it cannot."""
    nearness = flow.state[k.NEARNESS]
    if nearness < _NEAR:  # no singular pose is within reach of a swing's last step
        return 0.0
    kept = speed_kept(flow, h)
    if kept < 0:
        return h / (1 - kept)
    return 0.5 * h if nearness > _VERY_NEAR else 0.0  # one loop may turn back while the rest goes on


@inlined
def _trusted_length(W: Floats, n: int, tolerance: float) -> float:
    """How far a series holds, by its middle terms. Near a singular pose, rounding spoils the last ones."""
    N = W.shape[1] - 1
    middle = N // 2
    bound = math.sqrt(tolerance / (2 * N))
    return min(
        (bound / largest(W, n, middle)) ** (1 / middle), (bound / largest(W, n, middle + 1)) ** (1 / (middle + 1))
    )


@inlined
def _loops_close(flow: Flow, out: Floats, A: Matrix) -> bool:
    """Whether the independent rows hold to rounding at the pose that was last probed."""
    misfit = 0.0
    for i in range(len(flow.rows)):
        if A.marks[k.PIVOT_NUMBER, i] >= 0:
            misfit = max(misfit, abs(out[i]))
    return misfit <= _CLOSED * max(flow.state[k.ROUNDING], largest(flow.series, flow.options[k.COORDINATES], 0))


@inlined
def limit_step(
    flow: Flow, pose: Tape, out: Floats, A: Matrix, rank: int, h: float, reach: float
) -> tuple[float, float]:
    """Shorten a step that nears a singular pose, or carry it across one. Also gives the distance to that (or NaN).

    A step that crosses may be up to `reach` times as long.
    """
    if is_unconstrained(flow):
        return h, math.nan
    turn = turning_point(flow, h)
    if turn > 0:
        _size, mu = probe(flow, pose, out, A, rank, turn)
        if mu < -LARGEST_CHANGE:
            h = turn
    size, mu = probe(flow, pose, out, A, rank, h)
    is_retreating = mu > 0.8 * size
    allowed = LARGEST_RETREAT if is_retreating else LARGEST_CHANGE
    if size <= allowed:
        return h, math.nan

    # Look for the distance d at which mu is -1, and step beyond it if that is a change point.
    trusted = _trusted_length(flow.series, flow.options[k.COORDINATES], flow.state[k.TOLERANCE])
    overshoot = 1.25 if flow.state[k.TOLERANCE] < _TIGHT_TOLERANCE else 1.5
    d = h
    last_d = last_mu = 0.0
    for _ in range(_MOST_SECANTS):
        if not mu < _APPROACHING:
            break
        next_d = d + (-1 - mu) * (d - last_d) / (mu - last_mu)
        last_d, last_mu = d, mu
        d = next_d
        if not 0 < overshoot * d < min(trusted, reach * h):
            break
        _size, mu = probe(flow, pose, out, A, rank, d)
        if abs(mu + 1) < _AT_POSE:
            may_graze = flow.options[k.DEPTH] == k.IN_TIME and speed_kept(flow, overshoot * d) < LEAST_SPEED
            if not may_graze and _loops_close(flow, out, A):
                return overshoot * d, d
            break

    # Otherwise stay short of it. mu is about in proportion to the step, so a small cut needs no new probe.
    for _ in range(_MOST_SHORTENINGS):
        h *= max(0.1, allowed / size) if size < math.inf else 0.1
        if size < 2 * allowed:
            break
        size, mu = probe(flow, pose, out, A, rank, h)
        if size <= allowed:
            break
    return h, math.nan
