"""How far the peak of a curve's second derivative may be from that of the law behind its points.

The second difference of any three points is a mean of the law's second derivative. Less what their errors can add, it
is a bound that the law's peak must reach, whatever the fit has made of them.

The gap from the highest such bound to the curve's peak is how far that may be too high. That it may be as much too
low is only an estimate.
"""

import numpy as np

from linkwright.algebra.splines.rounding import FINEST, MEASURED_MISS, greatest_errors
from linkwright.algebra.splines.stretch import Floats, Stretch, peak_bend

_ERRORS = 3.0  # standard deviations by which a second difference may err
_HIDDEN = 2.0  # times what the points leave open below the peak: as much may hide between them, above it
_MARGIN = 1.3  # the points' errors are only known by their scatter, so the bound itself may be a little high
_ALONE = 4.0  # a bound that falls so many times without one point rests on that point, which may be a slip
_NO_BOUND = 0.01  # of the curve's peak: stands in for zero, for points that may lie on a straight line


def uncertainty(nodes: Floats, table: Stretch) -> float:
    """As a share of the law's peak."""
    peak, size = peak_bend(nodes), abs(table.y).max()
    if peak * np.diff(table.x).min() ** 2 < FINEST * size and peak * np.ptp(table.x) ** 2 < FINEST**0.5 * size:
        return 0.0
    table = table._replace(deviation=greatest_errors(table))
    bound, mean, rows = _best_bound(table)
    if bound > 0 and not table.periodic:
        without = min(_best_bound(table.part(np.arange(len(table.x)) != row))[0] for row in rows)
        bound = without if _ALONE * without < bound else bound
    bound = bound if bound > 0 else _NO_BOUND * peak
    highest = bound + _HIDDEN * (max(peak, mean) - bound)
    if rows and rows[1] - rows[0] == 1 and len(table.x) > 4:  # closer points might gain as much again as these have
        highest = max(highest, 2 * mean - _best_bound(table, 2)[1])
    return _MARGIN * max(peak / bound - 1, highest / peak - 1)


def _best_bound(table: Stretch, least_stride: int = 1) -> tuple[float, float, list[int]]:
    """The highest bound, the second difference that gives it, and the three rows of that."""
    x, y, deviation = (table.unrolled(1) if table.periodic else table)[:3]
    surest, best = -np.inf, (0.0, 0.0, list[int]())
    for stride in np.unique(
        np.geomspace(least_stride, max(least_stride, (len(table.x) - 1) // 2), 24).round(9).astype(int)
    ):
        rows = np.arange(len(x) - 2 * stride) + stride * np.arange(3)[:, None]
        a, b, c = x[rows]
        weights = 2 / np.array([(a - b) * (a - c), (b - a) * (b - c), (c - a) * (c - b)])
        means = abs((weights * y[rows]).sum(axis=0))
        errors = np.linalg.norm(weights * deviation[rows], axis=0)
        sure = means - MEASURED_MISS * errors  # or among thousands, one would win by its error alone
        if len(sure) and sure[i := sure.argmax()] > surest:
            surest, best = sure[i], (float(means[i] - _ERRORS * errors[i]), float(means[i]), rows[:, i].tolist())
    return best
