"""Columns over a whole motion, as polynomials on panels that are split until they fit.

Extremes, means and crossings are read from these, so that none of them depends on the rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial import chebyshev, legendre

from linkwright.algebra import expr as ex
from linkwright.algebra.expr import Expr, Scalar
from linkwright.algebra.features import Feature
from linkwright.kernel import fits as kernel
from linkwright.kernel.layout import Flags, Floats, Integers
from linkwright.precision import LONG_ROUNDING
from linkwright.solver.output.sampling import Key, Sample, columns_of, expression
from linkwright.solver.trajectory import Trajectory
from linkwright.system.compile.columns import Columns
from linkwright.system.compile.cuts import features_in, switches_of
from linkwright.system.system import System

NODES, WEIGHTS = legendre.leggauss(16)
GRID = -np.cos(np.pi * np.arange(33) / 32)  # where a fit is searched; it includes the ends
FIT = np.linalg.inv(chebyshev.chebvander(NODES, len(NODES) - 1)).T
_TO_NODES = np.array([1 - NODES, 1 + NODES]) / 2
_LAST_TERMS = np.ascontiguousarray(FIT[:, -2:].T, np.float64)
ON_GRID = np.ascontiguousarray(chebyshev.chebvander(GRID, len(NODES) - 1).T, np.float64)
_NEAREST_NODE = abs(GRID[:, None] - NODES).argmin(axis=1)
_QUARTERS = (NODES + np.array([[-3], [-1], [1], [3]])).ravel() / 4  # the nodes of a panel's four parts
_TO_QUARTERS = FIT @ chebyshev.chebvander(_QUARTERS, len(NODES) - 1).T
_NEAREST_TO_QUARTERS = abs(_QUARTERS[:, None] - NODES).argmin(axis=1)
_CUTS = np.linspace(0, 1, 5)  # the ends of those parts
SLOPE = np.pad(chebyshev.chebder(np.eye(len(NODES))), ((0, 1), (0, 0))).T
LEVELS = 12  # of splitting in four; a jump, kink or pole is then within 6e-8 of a step
_GROUP = 16  # columns that are always refined together
_CELLS = 4_000_000
_REPEATS = 100_000  # of a periodic feature, likewise
_BRIEF = 1e-8  # of all the panels' width: one this narrow adds nothing to an integral
_SLIVER = 1e-11  # of its step: a narrower panel lies between two cuts that are the same but for rounding
LEAST_NOISE = 1e-12  # of what a column is made from: its noise at the tightest tolerance
_FAR_ABOVE_NOISE = 1e6  # in noises: a column that is all rounding never reaches this, and so shows no pole
# A fit is smooth if its last terms are below a share of its values, which is the sum of some of these.
FIT_ERROR = 1e-10
_ROUNDING_AT_POLE = 3e-14  # on a whole step; it grows fourfold with each splitting
_ERROR_AT_LIMIT = 1e-7  # beside a limit, accelerations are good to fewer digits
_ERROR_AT_CHANGE_POINT = 1e-9
_ROUNDING_MARGIN = 4.0  # how far a fit's last terms may exceed the rounding that is seen at its nodes
_DROWNED = 1e-4  # a fit that errs by this share has passed only because its rounding is large


def basis(x: Floats) -> Floats:
    terms: Floats = np.cos(np.arccos(np.clip(x, -1.0, 1.0))[..., None] * np.arange(len(NODES)))
    return terms


def polish(fits: Floats, x: Floats, sense: float) -> tuple[Floats, Floats]:
    """Newton's method from x to each fit's nearby maximum of sense * value. Gives the places and values."""
    places, values = x.copy(), np.empty(len(x))
    kernel.polish(fits, sense, places, values)
    return places, values


@dataclass
class Panels:
    trajectory: Trajectory
    step: Integers  # (panels,), in the order of the clock
    ends: Floats  # (panels, 2): the range of s
    level: Integers  # (columns, panels): how often the column itself needed the panel split
    values: Floats  # (columns, panels, nodes)
    smooth: Flags  # (columns, panels): the polynomial through the nodes holds
    unresolved: Flags  # (columns, panels): it does not, and splitting can show no more
    noise: Floats  # (columns,)
    columns: Columns
    first: int = 0  # the number among `columns` of the first that is here

    def of_column(self, column: int) -> "Panels":
        own = slice(column, column + 1)
        arrays = self.level[own], self.values[own], self.smooth[own], self.unresolved[own], self.noise[own]
        return Panels(self.trajectory, self.step, self.ends, *arrays, self.columns, self.first + column)

    def stays_clear_of(self, levels: Sequence[float]) -> bool:
        """True if the first column surely meets none of some rising levels."""
        middle, spread = self.fits[0, :, 0], abs(self.fits[0, :, 1:]).sum(axis=1)
        below, above = np.searchsorted(levels, middle - spread), np.searchsorted(levels, middle + spread, "right")
        return bool(((below == above) & self.smooth[0]).all())

    @cached_property
    def fits(self) -> Floats:
        return (self.values.reshape(-1, len(NODES)) @ FIT).reshape(self.values.shape)

    @cached_property
    def grid(self) -> Floats:
        """Values on GRID. Where the fit does not hold, they are the nearest node's."""
        grid = self.fits @ ON_GRID
        grid[~self.smooth] = self.values[~self.smooth][:, _NEAREST_NODE]
        return grid

    @cached_property
    def profile(self) -> tuple[Floats, Floats]:
        """For the first column: x and the value at marks in each panel, which include its every peak and dip."""
        values = self.grid[0].copy()
        x = np.empty_like(values)
        kernel.mark_peaks(self.fits[0], self.smooth[0], self.noise[0], GRID, x, values)
        return x, values

    def root(self, panel: Integers, mark: Integers, level: Floats | float) -> Floats:
        """The x at which the first column passes a level, between the marks of `profile` before and at `mark`."""
        x, values = self.profile
        before = np.maximum(mark - 1, 0)
        low, high, rising = x[panel, before], x[panel, mark], values[panel, mark] > values[panel, before]
        found = np.empty(len(panel))
        kernel.find_roots(self.fits[0, panel], np.full(len(panel), level, float), low, high, rising, found)
        return np.where(self.smooth[0, panel], found, high)

    def clock(self, panel: Integers, x: Floats) -> Floats:
        """The clock and its rate by x, as two rows, for x from -1 to 1 across a panel."""
        low, high = self.ends[panel].T
        found = self.trajectory.clock(self.step[panel], 0.5 * (low + high + (high - low) * x))[:2]
        found[1] *= 0.5 * (high - low)
        return found

    @cached_property
    def rates(self) -> Floats:
        """Of the clock by x, at each panel's nodes."""
        panel, node = np.divmod(np.arange(len(self.step) * len(NODES)), len(NODES))
        return self.clock(panel, NODES[node])[1].reshape(len(self.step), -1)

    @cached_property
    def widths(self) -> Floats:
        """Of each panel, in the clock."""
        return np.asarray(self.rates @ WEIGHTS)

    @cached_property
    def slivers(self) -> Flags:
        """Panels too brief to matter if they have no value, such as the hop that follows a switch."""
        return np.asarray(self.widths <= _BRIEF * self.widths.sum())

    @cached_property
    def blank(self) -> Flags:
        """For each column: whether it has no value along some stretch."""
        lasting = (self.level < LEVELS - 2) & ~self.slivers
        return np.asarray((np.isnan(self.values).all(axis=2) & lasting).any(axis=1))

    @cached_property
    def bound(self) -> Floats:
        """(columns, panels): a size that only a pole exceeds. It is far above the values on the coarse panels near."""
        finest = np.where(self.unresolved, self.level, LEVELS).min(axis=1, keepdims=True)
        sizes = np.nan_to_num(abs(self.values).max(axis=2))
        bound = np.full(sizes.shape, np.inf)
        for column in np.flatnonzero(self.unresolved.any(axis=1)):
            rough, level = self.unresolved[column].nonzero()[0], finest[column]
            far, near = (
                _beside(sizes[column], self.smooth[column] & (self.level[column] <= coarse), rough)
                for coarse in (level // 2, level - 3)
            )
            # A logarithm grows slowly, but by as much again with each splitting.
            growing = (level == LEVELS) & (near > 1.05 * far)
            least = np.where(growing, np.minimum(30 * far, near + 0.8 * (near - far)), 30 * far)
            usual = sizes[column, self.smooth[column] & (self.level[column] == 0)].max(initial=0.0)
            bound[column, rough] = np.maximum(least, usual) + _FAR_ABOVE_NOISE * self.noise[column]
        return bound

    @cached_property
    def poles(self) -> Flags:
        """(columns, panels): where a column grows without bound."""
        if not self.unresolved.any():
            return self.unresolved
        return self.unresolved & ~(np.fmax.reduce(abs(self.values), axis=2) <= self.bound)


def _beside(sizes: Floats, known: Flags, places: Integers) -> Floats:
    """The largest size among the two known panels on each side of each place."""
    numbers = known.nonzero()[0]
    largest: Floats = np.pad(sizes[numbers], 2)[numbers.searchsorted(places)[:, None] + np.arange(4)].max(axis=1)
    return largest


def fit(trajectory: Trajectory, low: float, high: float, keys: Sequence[Key]) -> Iterator[tuple[Integers, Panels]]:
    """Panels between two clock values, for one group of the columns after another. Gives each group's numbers."""
    roots = tuple([expression(trajectory.workspace, key) for key in keys])
    columns = columns_of(trajectory.workspace, roots)
    for numbers, cuts in trajectory.workspace.system.cached(_by_features, roots):
        yield from _fit_with_cuts(trajectory, low, high, columns, numbers, cuts)


def _by_features(system: System, roots: Sequence[Scalar]) -> list[tuple[Integers, tuple[Feature, ...]]]:
    """The columns' numbers in one or two sets, each with the features to cut at.

    The switches of such as a body's yaw are kept from the others. They would add solves for forces, and their
    short panels would blur flat extremes.
    """
    apart = np.array([ex.kinds_of(x) & (ex.SWITCH | ex.MULTIPLIER) == ex.SWITCH for x in roots])
    sets = [np.flatnonzero(each) for each in (~apart, apart) if each.any()]
    found = [(numbers, features_in(system, [roots[i] for i in numbers.tolist()])) for numbers in sets]
    if len(found) == 2 and set(found[0][1]).issuperset(found[1][1]):
        return [(np.arange(len(roots)), found[0][1])]
    return found


def first_nodes(
    trajectory: Trajectory, low: float, high: float, cuts: tuple[Feature, ...]
) -> tuple[Integers, Floats, Sample]:
    """The first panels, and the sample at their nodes, which all columns with the same cuts share."""

    def make() -> tuple[Integers, Floats, Sample]:
        step, ends = first_panels(trajectory, low, high, cuts)
        return step, ends, _at_nodes(trajectory, step, ends)

    return trajectory.remember((low, high, cuts), make)


def _fit_with_cuts(
    trajectory: Trajectory, low: float, high: float, columns: Columns, numbers: Integers, cuts: tuple[Feature, ...]
) -> Iterator[tuple[Integers, Panels]]:
    step, ends, sample = first_nodes(trajectory, low, high, cuts)
    width = max(_GROUP, min(3000, _CELLS // len(sample.s)))
    for offset in range(0, len(numbers), width):
        batch = columns.part(numbers[offset : offset + width].tolist())
        values = sample.values(batch).reshape(len(batch), len(step), -1)
        scales = np.sort(sample.scales(batch, slice(None, None, max(7, len(sample.s) // 40) | 1)), axis=1)
        typical = scales[:, scales.shape[1] // 2]
        noise = max(LEAST_NOISE, 10 * trajectory.tolerance) * _finite(typical)
        smooth = _smooth(trajectory, step, *measured(values), noise[:, None], 0)
        easy = np.asarray(smooth.all(axis=1))
        groups = [group for group in (easy.nonzero()[0], (~easy).nonzero()[0]) if len(group)]
        while groups:
            group = groups.pop()
            fitting, level = smooth[group], np.zeros((len(group), len(step)), np.int64)
            chosen = batch.part(group.tolist())
            own = values if len(group) == len(batch) else values[group]
            coarse = Panels(trajectory, step, ends, level, own, fitting, level > 0, noise[group], chosen)
            if (fitted := coarse if easy[group[0]] else _refine(coarse)) is None:
                groups += np.array_split(group, 4)
            else:
                yield numbers[offset + group], fitted


def fit_each(trajectory: Trajectory, low: float, high: float, keys: Sequence[Key]) -> list[Panels]:
    """Panels for each column by itself. Fitting them together shares the work."""
    found = {}
    with np.errstate(all="ignore"):
        for numbers, fitted in fit(trajectory, low, high, keys) if keys else ():
            found.update({number: fitted.of_column(i) for i, number in enumerate(numbers.tolist())})
    return [found[number] for number in range(len(keys))]


def fit_one(trajectory: Trajectory, low: float, high: float, key: Key) -> Panels:
    return trajectory.remember((fit_one, low, high, key), lambda: fit_each(trajectory, low, high, [key])[0])


def switches_in(trajectory: Trajectory, keys: Sequence[Key]) -> tuple[Expr, ...]:
    return switches_of(trajectory.workspace.system, [expression(trajectory.workspace, key) for key in keys])


def first_panels(trajectory: Trajectory, low: float, high: float, narrow: Sequence[Feature]) -> tuple[Integers, Floats]:
    """The steps, cut at each feature, which could lie between the nodes."""
    # Each end is moved off a break, so those of a sliver may pass each other.
    (first, start), (last, end) = sorted(zip(*trajectory.places(np.array([low, high]))))
    step, ends = np.arange(first, last + 1), trajectory.ends[first : last + 1].copy()
    ends[0, 0], ends[-1, 1] = start, end
    if narrow:
        cuts = _cuts(trajectory, low, high, narrow)
        step, s = (
            np.concatenate([step, step, *(cut[0] for cut in cuts)]),
            np.concatenate([*ends.T, *(cut[1] for cut in cuts)]),
        )
        order = np.lexsort((s, step))
        step, s = step[order], s[order]
        step, ends = step[1:][same := step[1:] == step[:-1]], np.stack([s[:-1], s[1:]], axis=1)[same]
    if len(step) > 1:  # a sliver may lie wholly on a singular pose, or on the wrong side of a switch
        widths, whole = ends[:, 1] - ends[:, 0], trajectory.ends[step, 1] - trajectory.ends[step, 0]
        wide = widths > _SLIVER * np.minimum(whole, widths.max())
        step, ends = step[wide], ends[wide]
    return step, ends


def _cuts(trajectory: Trajectory, low: float, high: float, narrow: Sequence[Feature]) -> list[tuple[Integers, Floats]]:
    """For each feature, the places of its turns."""
    known: dict[Feature, tuple[Integers, Floats]] = trajectory.remember((_cuts, low, high), dict)
    if missing := [each for each in narrow if each not in known]:
        for feature, fitted in zip(missing, fit_each(trajectory, low, high, [each.inner for each in missing])):
            known[feature] = _turns(fitted, feature)
    return [known[each] for each in narrow]


def _turns(fitted: Panels, feature: Feature) -> tuple[Integers, Floats]:
    """The places at which a feature's inner expression passes its levels."""
    if not feature.period and fitted.stays_clear_of(feature.levels):
        return np.empty(0, np.int64), np.empty(0)
    values, levels = np.nan_to_num(fitted.profile[1]), np.array(feature.levels)
    if period := feature.period:
        first, last = (values.min() - levels[0]) // period, (values.max() - levels[0]) // period + 2
        levels = (levels[:-1] + period * np.arange(first, min(last, first + _REPEATS))[:, None]).ravel()
    below: Integers = levels.searchsorted(values)
    passed = abs(np.diff(below))
    matters = (np.ptp(values, axis=1) > 10 * fitted.noise[0]) & (passed.sum(axis=1) >= feature.fewest)
    matters &= ~np.isnan(fitted.values[0]).any(axis=1)  # beside a pole values come and go, which passes no level
    panel, mark = np.nonzero((passed > 0) & matters[:, None])
    if not len(panel):
        return panel, np.empty(0)
    before, after = below[panel, mark], below[panel, mark + 1]
    counts, least = abs(after - before), np.minimum(before, after)
    which = np.repeat(least - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())  # each level that is passed
    panel, mark = np.repeat(panel, counts), np.repeat(mark + 1, counts)
    ends, x = fitted.ends[panel], fitted.root(panel, mark, levels[which])
    for i in np.flatnonzero(~fitted.smooth[0, panel]).tolist():
        x[i] = _at_kink(fitted.values[0, panel[i]] - levels[which[i]], int(_NEAREST_NODE[mark[i]]), x[i])
    return fitted.step[panel], ends.mean(axis=1) + np.diff(ends)[:, 0] / 2 * x


def _at_kink(values: Floats, after: int, otherwise: float) -> float:
    """The root just before a node, in a panel too rough to fit. Each side of a kink is straight there."""
    a, b = (after - 1, after - 2) if after > 1 else (after, after + 1)
    with np.errstate(all="ignore"):
        x = NODES[a] - values[a] * (NODES[b] - NODES[a]) / (values[b] - values[a])
    return float(x) if after and NODES[after - 1] <= x <= NODES[after] else otherwise


def _at_nodes(trajectory: Trajectory, step: Integers, ends: Floats) -> Sample:
    return Sample(trajectory, np.repeat(step, len(NODES)), (ends @ _TO_NODES).ravel(), generic=True)


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, 0.0)


def measured(values: Floats) -> tuple[Floats, Floats]:
    """(columns, panels): the size of each fit's last terms, and of its values, which is negative if it has none."""
    out = np.empty((2, *values.shape[:2]))
    kernel.measure(values, _LAST_TERMS, out)
    return out[kernel.TAIL], out[kernel.SIZE]


def _smooth(trajectory: Trajectory, step: Integers, tail: Floats, size: Floats, noise: Floats, level: int) -> Flags:
    relative = np.full(len(step), FIT_ERROR + _ROUNDING_AT_POLE * 4.0**level)
    for singular in trajectory.singular_poses:
        relative[step == singular.step] += _ERROR_AT_LIMIT if singular.kind == "limit" else _ERROR_AT_CHANGE_POINT
    return (tail <= noise + relative * size) | (size < 0)


def _local_noise(sample: Sample, columns: Columns, panels: Integers, only_rounding: Integers) -> Floats:
    """(columns, panels, nodes). Beside a pole, a bounded force is a small difference of large ones."""
    places, shape = (panels[:, None] * len(NODES) + np.arange(len(NODES))).ravel(), (-1, len(panels), len(NODES))
    noise = LONG_ROUNDING * _finite(sample.scales(columns, places)).reshape(shape)
    if len(only_rounding):
        seen = _finite(sample.rounding(columns.part(only_rounding.tolist()), places)).reshape(shape)
        noise[only_rounding] += _ROUNDING_MARGIN * seen.max(axis=2, keepdims=True)
    return noise


def _of_chords(sample: Sample, columns: Columns) -> Floats | float:
    """(columns, panels): the noise within an overlap, whose depth has a small kink at each chord of a curve."""
    if not columns.clearance_rows:
        return 0.0
    from linkwright.solver.output.clearance.gauges import gauge_of

    shares = np.zeros(len(sample.s))
    for node in columns.clearance_rows:
        gauge = gauge_of(node, sample.workspace.model)
        shares += (sample.values([node])[0] < -gauge.touching) * gauge.shortfall / sample.system.size
    noise: Floats = _finite(sample.scales(columns) * shares).reshape(len(columns), -1, len(NODES)).min(axis=2)
    return noise


def _refine(coarse: Panels) -> Panels | None:
    """Columns share their splits, and so their solves, as they mostly share their poles. None if that is too large.

    A column that is done with a panel keeps what it has there, so that it comes out the same in any company.
    """
    trajectory, step, ends, noise = coarse.trajectory, coarse.step, coarse.ends, coarse.noise[:, None]
    levels, values, smooth, unresolved = coarse.level, coarse.values, coarse.smooth, coarse.unresolved
    columns = coarse.columns
    # A column whose terms cancel at any state, such as the moment in a slot, has rounding and yet no scale.
    only_rounding = np.flatnonzero(measured(values)[1].max(axis=1) < _FAR_ABOVE_NOISE * coarse.noise)
    finished, wanted = [], np.ones((len(columns), 1), np.bool_)
    for level in range(1, LEVELS + 2):
        # A column that is rough in very many places shows noise, not shape, and must not use up the others' splits.
        wanted &= np.count_nonzero(~(smooth | unresolved), axis=1, keepdims=True) < 300 + len(coarse.step)
        open_ = wanted & ~(smooth | unresolved)
        rough = open_.any(axis=0)
        finished.append((step[~rough], ends[~rough], *(x[:, ~rough] for x in (levels, values, smooth, unresolved))))
        if not rough.any():
            break
        count = sum(len(part[0]) for part in finished) + 4 * np.count_nonzero(rough)
        if len(columns) > _GROUP and count * len(columns) * len(NODES) > 5 * _CELLS:
            return None
        cuts = ends[rough, :1] + np.diff(ends[rough]) * _CUTS
        step, ends = np.repeat(step[rough], 4), np.stack([cuts[:, :-1].ravel(), cuts[:, 1:].ravel()], axis=1)
        whole = values[:, rough]
        values = np.where(smooth[:, rough, None], whole @ _TO_QUARTERS, whole[..., _NEAREST_TO_QUARTERS])
        values = values.reshape(len(columns), len(step), -1)
        parent = np.flatnonzero(rough).repeat(4)
        open_, levels, smooth, unresolved = (
            open_[:, parent],
            levels[:, parent],
            smooth[:, parent],
            unresolved[:, parent],
        )
        sample = _at_nodes(trajectory, step, ends)
        values[open_], levels[open_] = sample.values(columns).reshape(values.shape)[open_], level
        tail, size = measured(values)
        fits = _smooth(trajectory, step, tail, size, noise + _of_chords(sample, columns), level)
        if len(doubtful := np.flatnonzero((open_ & ~fits).any(axis=0))):
            local = _local_noise(sample, columns, doubtful, only_rounding)
            tail, size, allowed = tail[:, doubtful], size[:, doubtful], noise + local.max(axis=2)
            passes = _smooth(trajectory, step[doubtful], tail, size, allowed, level)
            # Rounding can outgrow a weak pole, as where only massless links race to a limit. That is no smoothness.
            drowned = passes & (tail > _DROWNED * size + noise) & (abs(values[:, doubtful]) > 10 * local).any(axis=2)
            fits[:, doubtful] = passes & ~drowned
            unresolved[:, doubtful] |= open_[:, doubtful] & drowned
        smooth |= open_ & fits
        if level == LEVELS:
            unresolved |= open_ & ~smooth
    steps, spans, *by_column = zip(*finished)
    step, ends = np.concatenate(steps), np.concatenate(spans)
    order = np.lexsort((ends[:, 0], step))
    levels, values, smooth, unresolved = (np.concatenate(each, axis=1).take(order, axis=1) for each in by_column)
    return Panels(trajectory, step[order], ends[order], levels, values, smooth, unresolved, coarse.noise, columns)
