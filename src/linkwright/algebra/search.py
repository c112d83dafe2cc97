"""The search for the roots and the extremes of a function of one variable.

Its range is cut into panels, and each is split until a polynomial fits the function there. The polynomials show where
it turns. Between two turns it has one root at most, which is then found on the function itself.

No set of samples can show a bump that lies wholly between two of them. So the caller gives the first cuts: the ends of
a motion's steps, or the `cuts` of a formula, which its own structure tells.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike, NDArray

from linkwright.algebra import features
from linkwright.algebra.arrays import Floats
from linkwright.algebra.expr import Scalar
from linkwright.errors import AnalysisError
from linkwright.precision import EPSILON, LONG_ROUNDING

Function = Callable[[Floats], Floats]  # values at some places, or a row of values for each of several functions

_NODES, FEW_NODES = 17, 7  # of a panel; the second for a costly function, of which only a level matters
_PRECISION = 1e-10  # of a function's size: how well it is fitted, unless the caller asks for less
_MOST_ROUNDING = 1e-5  # of its size: a smaller misfit that splitting does not lessen is the function's own rounding
_INSET = 1e-9  # of a panel: its outer nodes are inside it by this, since a cut may lie on a jump
_PARTS = np.linspace(0, 1, 5)  # the ends of those that a panel is split into
_NARROWEST = 1e-13  # of the range: a panel this narrow holds a jump, a kink or a pole, and has placed it
_MOST_ROUGH = 4096  # panels to be split at once, beyond the first ones. More show noise, or waves without end
_MOST_CUTS = 200_000  # at the levels of one feature
_MANY_REPEATS = 100
_CLEAR = 10.0  # times a fit's last terms: a function that is further from a level does not reach it between the nodes
_SLOPE_MARKS = -np.cos(np.linspace(0, np.pi, 65))  # a polynomial that fits has far fewer turns than these
_POLISHES = 4  # Newton steps from between two of those marks, which reach rounding
_MOST_ITERATIONS = 200  # every third is a halving, and 64 of those reach neighbouring floats


class Unresolved(AnalysisError):
    """The search cannot tell what the function does between `low` and `high`."""

    def __init__(self, what: str, low: float, high: float) -> None:
        super().__init__(f"{what} changes too fast to be followed, between {low:.9g} and {high:.9g} in SI units.")
        self.low, self.high = low, high


class Profile(NamedTuple):
    """A function at rising places, among which is each one where it turns. Between two it only rises or only falls."""

    function: Function
    places: Floats
    values: Floats  # (functions, places)
    errors: Floats  # for each function: a smaller change is none

    @property
    def turns(self) -> Floats:
        """The places at which any of the functions has a peak or a dip. That of a level one is within it."""
        found = []
        for values, error in zip(np.nan_to_num(self.values), self.errors):
            changes = np.diff(values)
            moves = np.flatnonzero(abs(changes) > error)
            for i in np.flatnonzero(np.diff(changes[moves] > 0)).tolist():
                first = moves[i] + 1
                heights = np.sign(changes[moves[i]]) * values[first : moves[i + 1] + 1]
                highest = first + np.flatnonzero(heights == heights.max())
                found.append(highest[len(highest) // 2])
        return self.places[np.unique(np.array(found, np.intp))]

    def least(self, row: int = 0) -> tuple[float, float]:
        """The place and the value."""
        i = int(np.where(np.isnan(self.values[row]), np.inf, self.values[row]).argmin())
        return float(self.places[i]), float(self.values[row, i])

    def greatest(self, row: int = 0) -> tuple[float, float]:
        place, value = self._replace(values=-self.values).least(row)
        return place, -value

    def crossings(self, level: float = 0.0, row: int = 0) -> list[tuple[float, int]]:
        """Where it passes above a level (1) or ceases to be above it (-1). Having no value counts as not above."""
        above = self.values[row] > level
        before = np.flatnonzero(np.diff(above))
        roots = self._roots(before, np.full(len(before), level), row)
        return list(zip(roots.tolist(), np.where(above[before], -1, 1).tolist()))

    def passes(self, levels: Floats, row: int = 0) -> Floats:
        """The places at which it passes any of some rising levels."""
        passed = levels.searchsorted(np.nan_to_num(self.values[row], nan=-np.inf))
        counts, least = abs(np.diff(passed)), np.minimum(passed[:-1], passed[1:])
        which = np.repeat(least - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        return np.sort(self._roots(np.arange(len(counts)).repeat(counts), levels[which], row))

    def _roots(self, before: NDArray[np.intp], levels: Floats, row: int) -> Floats:
        """One after each of some places, by the Illinois rule. It is the first place that is on the far side."""
        ends = np.array([self.places[before], self.places[before + 1]])
        gaps = np.array([self.values[row, before], self.values[row, before + 1]]) - levels
        moved_last = np.full(len(levels), -1)
        rounding = EPSILON * np.maximum(abs(ends).max(axis=0, initial=0.0), ends[1] - ends[0])
        for iteration in range(_MOST_ITERATIONS):
            if not len(open_ := np.flatnonzero(ends[1] - ends[0] > 2 * rounding)):
                break
            (low, high), (first, last) = ends[:, open_], gaps[:, open_]
            with np.errstate(all="ignore"):
                share = np.nan_to_num(first / (first - last), nan=0.5) if iteration % 3 < 2 else 0.5
            x = np.clip(low + share * (high - low), low + rounding[open_], high - rounding[open_])
            gap = _rows(self.function, x)[row] - levels[open_]
            end = ((gap > 0) != (first > 0)).astype(int)
            gaps[1 - end, open_] *= np.where(moved_last[open_] == end, 0.5, 1.0)
            ends[end, open_], gaps[end, open_], moved_last[open_] = x, gap, end
        roots: Floats = ends[1]
        return roots


def search(
    function: Function,
    edges: ArrayLike,
    what: str = "A formula",
    *,
    level: float | None = None,
    precision: float = _PRECISION,
    noise: ArrayLike = 0.0,
    nodes: int = _NODES,
    narrowest: float = _NARROWEST,
) -> Profile:
    """Follow a function from the least of some edges to the greatest, or raise `Unresolved`, which names it as `what`.

    It is fitted to within `noise` and a share `precision` of its size. If only its passes of a `level` matter, it is
    fitted no better than shows those. That, fewer `nodes` and a larger share for the `narrowest` panel suit a
    function that is costly.
    """
    edges = np.unique(np.asarray(edges, np.float64))
    shares, fit = _rule(nodes)
    places, values, turns = [edges[[0, -1]]], [_rows(function, edges[[0, -1]])], [np.empty(0)]
    narrowest = max(narrowest * (edges[-1] - edges[0]), LONG_ROUNDING * abs(edges).max())
    low, high, allowed, coarser = edges[:-1], edges[1:], None, np.array(np.inf)
    while len(low):
        at = low[:, None] + (high - low)[:, None] * shares
        found = _rows(function, at.ravel()).reshape(-1, *at.shape)
        known = np.isfinite(found)
        finite = np.where(known, found, 0.0)
        sizes, fits = abs(finite).max(axis=2), finite @ fit
        if allowed is None:  # the first panels give the size, so that a pole which is found later does not
            allowed = np.reshape(noise, (-1, 1)) + precision * np.median(abs(finite), axis=2).max(axis=1, keepdims=True)
        tails = abs(fits[..., -2:]).sum(axis=2)
        fitted = (tails <= allowed + precision * sizes) | ((tails <= _MOST_ROUNDING * sizes) & (2 * tails > coarser))
        if level is not None:
            fitted |= abs(fits[..., 0] - level) > abs(fits[..., 1:]).sum(axis=2) + _CLEAR * tails
        fitted &= known.all(axis=2)
        done = (fitted | ~known.any(axis=2)).all(axis=0) | (high - low <= narrowest)
        places.append(at[done].ravel())
        values.append(found[:, done].reshape(len(found), -1))
        row, panel = np.nonzero(fitted & done & (np.ptp(finite, axis=2) > allowed))
        which, x = _turns(fits[row, panel])
        turns.append(low[panel[which]] + 0.5 * (x + 1) * (high - low)[panel[which]])
        if np.count_nonzero(~done) > _MOST_ROUGH + len(edges):
            raise Unresolved(what, float(low[~done].min()), float(high[~done].max()))
        ends = low[~done, None] + (high - low)[~done, None] * _PARTS
        low, high, coarser = ends[:, :-1].ravel(), ends[:, 1:].ravel(), tails[:, ~done].repeat(len(_PARTS) - 1, axis=1)
    if len(turning := np.unique(np.concatenate(turns))):
        places.append(turning)
        values.append(_rows(function, turning))
    ordered, order = np.unique(np.concatenate(places), return_index=True)
    errors = np.zeros(len(values[0])) if allowed is None else allowed[:, 0]
    return Profile(function, ordered, np.concatenate(values, axis=1)[:, order], errors)


def cuts(formulas: Sequence[Scalar], function_of: Callable[[Scalar], Function], edges: ArrayLike) -> Floats:
    """Some edges, and between them each place where a formula switches, or has a narrow bump or half a wave.

    `function_of` gives the values of any expression inside them.
    """
    found = np.unique(np.asarray(edges, np.float64))
    for feature in features.of(formulas):  # the inner ones come first, and so cut for the outer ones
        found = np.union1d(found, _passes(feature, function_of, found))
    return found


def _passes(feature: features.Feature, function_of: Callable[[Scalar], Function], edges: Floats) -> Floats:
    inner, levels = search(function_of(feature.inner), edges), np.array(feature.levels)
    if period := feature.period:
        first, last = (np.array([inner.least()[1], inner.greatest()[1]]) - levels[0]) // period
        if not (last - first) * len(levels) < _MOST_CUTS:
            raise Unresolved("A formula", edges[0], edges[-1])
        levels = (levels[:-1] + period * np.arange(first, last + 2)[:, None]).ravel()
    return inner.passes(levels)


def telling_places(formulas: Sequence[Scalar], function_of: Callable[[Scalar], Function], edges: Floats) -> Floats:
    """For a range too long to search: a place within each bump, piece and half wave of some formulas.

    The range is taken from one edge to the next. A feature that repeats is left once it has done so many times.
    """
    places = [edges[[0, -1]]]
    for feature in features.of(formulas):
        passes = [edges[[0, -1]]]
        for part in pairwise(edges):
            try:
                within = cuts([feature.inner], function_of, part)
                passes.append(_passes(feature, function_of, within))
            except Unresolved:
                break
            if len(within) + len(passes[-1]) > _MANY_REPEATS + len(feature.levels):
                break
        ends = np.unique(np.concatenate(passes))
        places += [0.5 * (ends[:-1] + ends[1:]), np.minimum(2 * ends[-2:-1], edges[-1])]
    return np.unique(np.concatenate(places))


def search_formula(x: Scalar, function_of: Callable[[Scalar], Function], edges: ArrayLike, what: str) -> Profile:
    """Follow a formula, however brief its features are."""
    try:
        return search(function_of(x), cuts([x], function_of, edges))
    except Unresolved as error:
        raise Unresolved(what, error.low, error.high) from None


def root_between(function: Function, low: float, high: float) -> float:
    """Of a function that passes zero there once. If rounding hides that, it is the end that is nearer to zero."""
    ends = np.array([low, high])
    values = _rows(function, ends)
    found = Profile(function, ends, values, np.zeros(1)).crossings()
    return found[0][0] if found else float(ends[abs(values[0]).argmin()])


def first_failure(holds: Callable[[float], bool], start: float, places: ArrayLike, within: float) -> Floats | None:
    """For a costly test that holds at `start`: the two sides of its first change, `within` of each other.

    It is tried at rising `places`, which should include the `turns` of whatever it depends on.
    """
    low = start
    for high in np.asarray(places).tolist():
        if high > low and not holds(high):
            while high - low > within + 2 * EPSILON * abs(high):
                middle = 0.5 * (low + high)
                low, high = (middle, high) if holds(middle) else (low, middle)
            return np.array([low, high])
        low = max(low, high)
    return None


def _rows(function: Function, places: Floats) -> Floats:
    return np.atleast_2d(np.asarray(function(places), np.float64))


@cache
def _rule(nodes: int) -> tuple[Floats, Floats]:
    """Chebyshev's points as shares of a panel, and the matrix from the values there to a series."""
    x = -np.cos(np.linspace(0, np.pi, nodes)) * (1 - _INSET)
    return 0.5 * (x + 1), np.asarray(np.linalg.inv(chebyshev.chebvander(x, nodes - 1)).T, np.float64)


def _turns(fits: Floats) -> tuple[NDArray[np.intp], Floats]:
    """Each zero of the slope of some series: which series it is of, and its place from -1 to 1."""
    slopes = chebyshev.chebder(fits.T)
    which, mark = np.nonzero(np.diff(chebyshev.chebval(_SLOPE_MARKS, slopes) > 0))
    low, high, slopes = _SLOPE_MARKS[mark], _SLOPE_MARKS[mark + 1], slopes[:, which]
    x, curves = 0.5 * (low + high), chebyshev.chebder(slopes)
    for _ in range(_POLISHES if len(x) else 0):
        with np.errstate(all="ignore"):
            step = chebyshev.chebval(x, slopes, tensor=False) / chebyshev.chebval(x, curves, tensor=False)
        x = np.clip(x - np.nan_to_num(step), low, high)
    return which, x
