"""Columns over a whole motion, as polynomials on panels that are split until they fit.

Extremes, means and crossings are read from these, so that none of them depends on the rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial import chebyshev, legendre

from linkwright.analyses.sampling import Key, Sample
from linkwright.analyses.trajectory import Trajectory
from linkwright.kernel.layout import Flags, Floats, Integers

NODES, WEIGHTS = legendre.leggauss(16)
GRID = -np.cos(np.pi * np.arange(33) / 32)  # where a fit is searched; it includes the ends
_FIT = np.linalg.inv(chebyshev.chebvander(NODES, len(NODES) - 1)).T
_ON_GRID = chebyshev.chebvander(GRID, len(NODES) - 1).T
_NEAREST_NODE = abs(GRID[:, None] - NODES).argmin(axis=1)
_SLOPE = np.pad(chebyshev.chebder(np.eye(len(NODES))), ((0, 1), (0, 0))).T
LEVELS = 12  # of splitting in four; a jump, kink or pole is then within 6e-8 of a step
_GROUP = 16  # columns that are refined together
_CELLS = 4_000_000


def basis(x: Floats) -> Floats:
    terms: Floats = np.cos(np.arccos(np.clip(x, -1.0, 1.0))[..., None] * np.arange(len(NODES)))
    return terms


def polish(fits: Floats, x: Floats, sense: float) -> tuple[Floats, Floats]:
    """Newton's method from x to each fit's nearby maximum of sense * value. Gives the places and values."""
    slopes = fits @ _SLOPE
    curves, best = slopes @ _SLOPE, (basis(x) * fits).sum(axis=-1)
    for _ in range(4):
        terms = basis(x)
        slope, curve = (terms * slopes).sum(axis=-1), (terms * curves).sum(axis=-1)
        trial = np.clip(x - np.clip(slope / np.where(sense * curve < 0, curve, np.inf), -0.1, 0.1), -1.0, 1.0)
        value = (basis(trial) * fits).sum(axis=-1)
        better = sense * (value - best) >= -4e-16 * abs(best)
        x, best = np.where(better, trial, x), np.where(better, value, best)
    return x, best


@dataclass
class Panels:
    trajectory: Trajectory
    step: Integers  # (panels,), in the order of the clock
    ends: Floats  # (panels, 2): the range of s
    level: Integers
    values: Floats  # (columns, panels, nodes)
    smooth: Flags  # (columns, panels): the polynomial through the nodes holds
    noise: Floats  # (columns,)

    @cached_property
    def fits(self) -> Floats:
        return self.values @ _FIT

    @cached_property
    def grid(self) -> Floats:
        """Values on GRID. Where the fit does not hold, they are the nearest node's."""
        grid = self.fits @ _ON_GRID
        grid[~self.smooth] = self.values[~self.smooth][:, _NEAREST_NODE]
        return grid

    def clock(self, panel: Integers, x: Floats) -> Floats:
        """The clock and its rate by x, as two rows, for x from -1 to 1 across a panel."""
        middle, half = self.ends[panel].mean(axis=1), np.diff(self.ends[panel])[:, 0] / 2
        clock, slope, _ = self.trajectory.clock(self.step[panel], middle + half * x)
        return np.array([clock, slope * half])

    @cached_property
    def rates(self) -> Floats:
        """Of the clock by x, at each panel's nodes."""
        count = len(self.step)
        return self.clock(np.repeat(np.arange(count), len(NODES)), np.tile(NODES, count))[1].reshape(count, -1)  # type: ignore[no-any-return]

    @cached_property
    def blank(self) -> Flags:
        """For each column: whether it has no value along some stretch."""
        return (np.isnan(self.values).all(axis=2) & (self.level < LEVELS - 2)).any(axis=1)  # type: ignore[no-any-return]

    @cached_property
    def bound(self) -> Floats:
        """For each column: a size that only a pole exceeds. It is far above the values away from the finest panels."""
        coarse = np.where(self.smooth & (self.level <= LEVELS // 2), np.nan_to_num(abs(self.values).max(axis=2)), 0.0)
        bound: Floats = np.where(self.smooth.all(axis=1), np.inf, 30 * coarse.max(axis=1) + 1e6 * self.noise)
        return bound

    @cached_property
    def poles(self) -> Flags:
        """(columns, panels): where a column grows without bound."""
        peaks = np.fmax.reduce(abs(self.values), axis=2)
        return ~self.smooth & (self.level == LEVELS) & ~(peaks <= self.bound[:, None])  # type: ignore[no-any-return]


def fit(
    trajectory: Trajectory, low: float, high: float, keys: Sequence[Key], together: bool = False
) -> Iterator[tuple[Integers, Panels]]:
    """Panels between two clock values, for one group of the columns after another. Gives each group's numbers."""
    if (low, high) not in trajectory.cache:
        (first, last), (start, end) = trajectory.places(np.array([low, high]))
        step, ends = np.arange(first, last + 1), trajectory.ends[first : last + 1].copy()
        ends[0, 0], ends[-1, 1] = start, end
        if len(step) > 1:  # a sliver at either end may lie wholly on a singular pose
            wide = np.diff(ends)[:, 0] > 1e-12 * np.diff(ends).max()
            step, ends = step[wide], ends[wide]
        trajectory.cache[low, high] = step, ends, _at_nodes(trajectory, step, ends)
    step, ends, sample = trajectory.cache[low, high]  # type: ignore[misc]
    assert isinstance(sample, Sample)
    width = len(keys) if together else max(_GROUP, _CELLS // len(sample.s))
    for offset in range(0, len(keys), width):
        batch = keys[offset : offset + width]
        values = sample.values(batch).reshape(len(batch), len(step), -1)
        scales = np.nan_to_num(np.median(sample.scales(batch), axis=1), posinf=0.0)
        noise = max(1e-12, 10 * trajectory.tolerance) * scales
        smooth = _smooth(trajectory, step, values, noise, 0)
        easy = smooth.all(axis=1) & (not together or smooth.all())
        if easy.any():
            yield (
                offset + np.flatnonzero(easy),
                Panels(trajectory, step, ends, 0 * step, values[easy], smooth[easy], noise[easy]),
            )
        hard = np.flatnonzero(~easy)
        for start in range(0, len(hard), max(_GROUP, together * width)):
            group = hard[start : start + max(_GROUP, together * width)]
            coarse = Panels(trajectory, step, ends, 0 * step, values[group], smooth[group], noise[group])
            yield offset + group, _refine(coarse, [batch[i] for i in group])


def _at_nodes(trajectory: Trajectory, step: Integers, ends: Floats) -> Sample:
    return Sample(
        trajectory, np.repeat(step, len(NODES)), (ends.mean(axis=1)[:, None] + np.diff(ends) / 2 * NODES).ravel()
    )


def _smooth(trajectory: Trajectory, step: Integers, values: Floats, noise: Floats, level: int) -> Flags:
    # Toward a pole, rounding grows as the panels shrink. Beside a limit, accelerations are good to fewer digits.
    relative = np.full(len(step), 1e-10 + 3e-14 * 4.0**level)
    for special in trajectory.specials:
        relative[step == special.step] += 1e-7 if special.kind == "limit" else 1e-9
    tail = abs(values @ _FIT[:, -2:]).sum(axis=2)
    return (tail <= noise[:, None] + relative * abs(values).max(axis=2)) | np.isnan(values).all(axis=2)  # type: ignore[no-any-return]


def _refine(coarse: Panels, keys: Sequence[Key]) -> Panels:
    trajectory, step, ends, values, smooth = coarse.trajectory, coarse.step, coarse.ends, coarse.values, coarse.smooth
    finished = []
    for level in range(LEVELS + 1):
        rough = ~smooth.all(axis=0)
        if level == LEVELS or np.count_nonzero(rough) > 200 + 4 * len(keys) * len(coarse.step):  # noise, not shape
            rough[:] = False
        finished.append(
            (step[~rough], ends[~rough], np.full(np.count_nonzero(~rough), level), values[:, ~rough], smooth[:, ~rough])
        )
        if not rough.any():
            break
        cuts = ends[rough, :1] + np.diff(ends[rough]) * np.linspace(0, 1, 5)
        step, ends = np.repeat(step[rough], 4), np.stack([cuts[:, :-1].ravel(), cuts[:, 1:].ravel()], axis=1)
        values = _at_nodes(trajectory, step, ends).values(keys).reshape(len(keys), len(step), -1)
        smooth = _smooth(trajectory, step, values, coarse.noise, level + 1)
    step, ends, levels = (np.concatenate([part[i] for part in finished]) for i in range(3))
    values, smooth = (np.concatenate([part[i] for part in finished], axis=1) for i in (3, 4))
    order = np.lexsort((ends[:, 0], step))
    return Panels(trajectory, step[order], ends[order], levels[order], values[:, order], smooth[:, order], coarse.noise)
