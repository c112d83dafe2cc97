"""All real roots of a few quadrics, by interval branch and prune.

Each equation is a symmetric matrix M, with [1, x] M [1, x] = 0. There may be more equations than unknowns. A part of
a box is thrown away only where some combination of the equations is further from zero than rounding could make it, so
no root is lost.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from linkwright import limits
from linkwright.algebra.rank import NEARLY_SINGULAR, clearances, null_space, split
from linkwright.kernel.layout import Floats
from linkwright.precision import LONG_ROUNDING, TINY

_SLACK = (
    1e-11  # in sizes of the mechanism: more than rounding leaves in an equation, and less than any gap that is meant
)
_CLOSES = 1e-9  # the misfit that a root may have, when it stands for boxes in which the slack was all used
_SMALLEST = 1e-6  # the half-width of a box that is split no more: the slack blurs a double root by about so much
_FIRM = 1e-4  # the least pivot that is divided by, which magnifies rounding to well under the slack
_APART = 1e-3  # singular roots that are further apart than this are not one blurred root
_NEWTON_STEPS = 40  # at a double root each only halves the error
_DAMPING = 1e-10  # of the largest pivot: Newton's step leaves out the directions with a smaller one
_BATCH = 2000  # boxes that are narrowed together
_CROWD = 400  # with more small boxes than this, it is worth asking whether they lie along a curve of roots
_SMALL = 0.02  # the half-width of such a box
_SAMPLES = 24  # of those, half must lead to different singular roots
_SHRUNK = 0.5  # a box that narrowing has cut to this share is narrowed again before it is split


class TooLarge(Exception):
    """The search would pass one of its limits."""


class NotIsolated(Exception):
    """The roots form a curve or a surface."""


@dataclass
class Effort:
    """What one search has spent, and whether it has met a root that it could not place to full precision."""

    boxes: int = 0
    blurred: bool = False


def substituted(M: Floats, origin: Floats, axes: Floats) -> Floats:
    """The same equations in z, where x = origin + axes z."""
    T = np.zeros((len(origin) + 1, axes.shape[1] + 1))
    T[0, 0], T[1:, 0], T[1:, 1:] = 1.0, origin, axes
    result: Floats = T.T @ M @ T
    return result


def real_roots(M: Floats, effort: Effort) -> list[Floats]:
    origin, axes = _solve_linear(M)
    reduced = substituted(M, origin, axes)
    if not axes.shape[1]:
        return [origin] if abs(reduced).max() <= _CLOSES else []
    if axes.shape[1] > limits.BRANCH_UNKNOWNS:
        raise TooLarge
    centre, turn, radius = _enclosure(reduced)
    origin, axes = origin + axes @ centre, axes @ turn
    reduced = substituted(M, origin, axes)
    roots = (_root_of(reduced, cluster, effort) for cluster in _clusters(_prune(reduced, radius, effort)))
    return [origin + axes @ z for z in roots if z is not None]


def _solve_linear(M: Floats) -> tuple[Floats, Floats]:
    """The flat that the linear combinations of the equations leave. Two circles, for one, meet on a line."""
    n = M.shape[1] - 1
    origin, axes = np.zeros(n), np.eye(n)
    while axes.shape[1]:
        now = substituted(M, origin, axes)
        linear = null_space(now[:, 1:, 1:].reshape(len(M), -1).T, LONG_ROUNDING).T @ now[:, 0]
        firm = split(2 * linear[:, 1:], _FIRM)
        if not firm.rank:
            break
        origin, axes = origin - axes @ firm.solve(linear[:, 0]), axes @ firm.null
    return origin, axes


def _enclosure(M: Floats) -> tuple[Floats, Floats, Floats]:
    """A box around every root: its centre, axes and half-widths.

    The equations of bars are convex, so their sum is an ellipsoid. Only sliders can leave a direction open.
    """
    curvatures = np.linalg.eigvalsh(M[:, 1:, 1:])
    signs = (curvatures[:, 0] > -LONG_ROUNDING).astype(float) - (curvatures[:, -1] < LONG_ROUNDING)
    total = np.tensordot(signs, M, 1)
    sizes, axes = np.linalg.eigh(total[1:, 1:])
    slopes, closed = axes.T @ total[0, 1:], sizes > _FIRM**2
    centre = -slopes * closed / np.where(closed, sizes, 1.0)
    level = -total[0, 0] - slopes @ centre + 2 * limits.BRANCH_REACH * abs(slopes[~closed]).sum()
    level = max(level, 0.0) + _FIRM
    return axes @ centre, axes, np.where(closed, np.sqrt(level / np.where(closed, sizes, 1.0)), limits.BRANCH_REACH)


def _linearised(M: Floats, points: Floats) -> tuple[Floats, Floats]:
    """The values and the gradients of the equations, at each of some points."""
    lifted = np.column_stack([np.ones(len(points)), points])
    half = np.tensordot(lifted, M, (1, 2))
    return np.einsum("bmi,bi->bm", half, lifted), 2 * half[:, :, 1:]


def _prune(M: Floats, radius: Floats, effort: Effort) -> Floats:
    """The centres of the smallest boxes that may hold a root."""
    centres, radii = np.zeros((1, len(radius))), radius[None]
    found = [centres[:0]]
    while len(centres):
        effort.boxes += len(centres)
        if effort.boxes > limits.BRANCH_BOXES:
            raise TooLarge
        batches = [_narrow(M, centres[i : i + _BATCH], radii[i : i + _BATCH]) for i in range(0, len(centres), _BATCH)]
        centres, radii, split = map(np.concatenate, zip(*batches))
        widest = radii.max(axis=1)
        if np.count_nonzero(widest < _SMALL) > _CROWD and _lie_on_a_curve(M, centres[widest < _SMALL]):
            raise NotIsolated
        going = widest > _SMALLEST
        found.append(centres[~going])
        centres, radii, split = centres[going], radii[going], split[going]
        halved = split.any(axis=1)
        shift = radii * split / 2
        centres = np.concatenate([centres - shift, (centres + shift)[halved]])
        radii = np.concatenate([radii - shift, (radii - shift)[halved]])
    return np.concatenate(found)


def _narrow(M: Floats, centres: Floats, radii: Floats) -> tuple[Floats, Floats, Floats]:
    """The parts of some boxes that may hold a root, and for each a 1 at the side, if any, to halve next.

    About its centre an equation is exactly f + J d + d Q d. That bounds each part of d by the ranges of the others.
    Newton's combinations of the equations do so best near a simple root, and J's singular ones near a double root.
    """
    count, n = centres.shape
    f, J = _linearised(M, centres)
    U, pivots, V = np.linalg.svd(J)
    singular, rank = U.transpose(0, 2, 1), pivots.shape[1]
    newton = V[:, :rank].transpose(0, 2, 1) @ (singular[:, :rank] / (pivots[:, :, None] + _DAMPING))
    mixes = np.concatenate([np.broadcast_to(np.eye(len(M)), U.shape), singular, newton], axis=1)
    values, slopes = (mixes @ f[:, :, None])[:, :, 0], mixes @ J
    bends = (mixes @ M[:, 1:, 1:].reshape(len(M), -1)) * (radii[:, :, None] * radii[:, None]).reshape(count, 1, -1)
    squares = bends[:, :, :: n + 1]
    reach = abs(slopes) * radii[:, None]
    # A square has one sign, so it shifts the middle of the range by half its size, and spreads it by only the rest.
    middle = values + squares.sum(axis=2) / 2
    spread = reach.sum(axis=2) + abs(bends).sum(axis=2) - abs(squares).sum(axis=2) / 2
    spread += abs(mixes).sum(axis=2) * (_SLACK + LONG_ROUNDING * (centres**2).sum(axis=1))[:, None]
    spread *= 1 + LONG_ROUNDING
    with np.errstate(over="ignore", invalid="ignore"):
        slopes = np.where(slopes == 0, TINY, slopes)
        ends = [(sign * (spread[:, :, None] - reach) - middle[:, :, None]) / slopes for sign in (-1, 1)]
    low = np.maximum(np.minimum(*ends).max(axis=1), -radii)
    high = np.minimum(np.maximum(*ends).min(axis=1), radii)
    kept = (low <= high).all(axis=1) & (abs(middle) <= spread).all(axis=1)
    low, high = low[kept], high[kept]
    narrowed = (high - low) / 2
    # The side that most widens the equations is halved. A slider's may be far longer than the rest, and matter less.
    influence = abs(J[kept]).sum(axis=1) + narrowed @ abs(M[:, 1:, 1:]).sum(axis=0) + _FIRM
    split = np.eye(n)[(influence * narrowed * (narrowed > _SMALLEST)).argmax(axis=1)]
    split[narrowed.max(axis=1) < _SHRUNK * radii[kept].max(axis=1)] = 0.0
    return centres[kept] + (low + high) / 2, narrowed, split


def _newton(M: Floats, points: Floats) -> tuple[Floats, Floats, Floats]:
    """Where Newton's steps lead from each point, with the misfit and the least pivot there."""
    for _ in range(_NEWTON_STEPS):
        f, J = _linearised(M, points)
        steps = (np.linalg.pinv(J, _DAMPING) @ f[:, :, None])[:, :, 0]
        points = points - steps
        if abs(steps).max() < LONG_ROUNDING:
            break
    f, J = _linearised(M, points)
    return points, abs(f).max(axis=1), clearances(J)


def _lie_on_a_curve(M: Floats, centres: Floats) -> bool:
    points, misfits, pivots = _newton(M, centres[:: len(centres) // _SAMPLES])
    points = points[(misfits < _SLACK) & (pivots < NEARLY_SINGULAR)]
    return len(np.unique(np.round(points / _APART), axis=0)) > _SAMPLES // 2


def _clusters(centres: Floats) -> list[Floats]:
    """Boxes that touch, or nearly, hold one root."""
    if len(centres) < 2:
        return list(centres[:, None])
    pairs = KDTree(centres).query_pairs(4 * _SMALLEST, p=np.inf, output_type="ndarray")
    links = coo_array((np.ones(len(pairs)), pairs.T), shape=(len(centres), len(centres)))
    count, labels = connected_components(links, directed=False)
    return [centres[labels == label] for label in range(count)]


def _root_of(M: Floats, cluster: Floats, effort: Effort) -> Floats | None:
    middle = cluster.mean(axis=0)
    _, pivots, V = np.linalg.svd(_linearised(M, middle[None])[1][0])
    if pivots[-1] < NEARLY_SINGULAR:
        (double,), (misfit,), (pivot,) = _newton(_deflated(M, V[-1]), np.append(middle, V[-1])[None])
        if misfit < _CLOSES and abs(double[: len(middle)] - middle).max() <= np.ptp(cluster, axis=0).max() + _SMALLEST:
            effort.blurred |= bool(pivot < NEARLY_SINGULAR)
            return np.array(double[: len(middle)])
    (root,), (misfit,), (pivot,) = _newton(M, middle[None])
    if misfit < _CLOSES and abs(root - middle).max() < _APART:
        effort.blurred |= bool(pivot < _SMALLEST)
        return np.array(root)
    effort.blurred = True
    return None


def _deflated(M: Floats, null: Floats) -> Floats:
    """Equations in x and v of which a double root is a simple one: the same ones, J v = 0, and null . v = 1."""
    m, n = len(M), len(null)
    D = np.zeros((2 * m + 1, 2 * n + 1, 2 * n + 1))
    D[:m, : n + 1, : n + 1] = M
    D[m:-1, : n + 1, n + 1 :] = 2 * M[:, :, 1:]
    D[-1, 0, 0], D[-1, 0, n + 1 :] = -1.0, null
    return (D + D.transpose(0, 2, 1)) / 2
