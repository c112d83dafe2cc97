"""Extremes, mean and RMS over a whole motion, gathered a stretch at a time."""

from collections.abc import Sequence

import numpy as np

from linkwright.algebra import expr as ex
from linkwright.analyses import panels
from linkwright.analyses.instance import Instance
from linkwright.analyses.panels import GRID, NODES, WEIGHTS, Panels
from linkwright.analyses.sampling import Key, Sample, expression
from linkwright.analyses.trajectory import Trajectory
from linkwright.kernel.layout import Flags, Floats
from linkwright.results.motion import Statistics


class Summary:
    def __init__(self, instance: Instance, keys: Sequence[Key]) -> None:
        expressions = [expression(instance, key) for key in keys]
        # The size of a force has a kink where it passes zero, but its square has none.
        self.rooted = np.array([isinstance(x, ex.Expr) and x.op == "sqrt" for x in expressions], dtype=np.bool_)
        self.keys = [x.args[0] if rooted else x for x, rooted in zip(expressions, self.rooted)]  # type: ignore[union-attr]
        count = len(keys)
        self.peaks = np.full((2, count), -np.inf)  # of -value, and of value
        self.peaks_at, self.integrals = np.full((2, count), np.nan), np.zeros((2, count))
        self.noise, self.length = np.zeros(count), 0.0

    def add(self, trajectory: Trajectory, low: float, high: float) -> None:
        if not self.keys:
            return
        with np.errstate(all="ignore"):
            if low == high:
                self._add_pose(trajectory, low)
                return
            self.length += high - low
            for columns, fitted in panels.fit(trajectory, low, high, self.keys):
                self.noise[columns] = np.maximum(self.noise[columns], fitted.noise)
                self.integrals[:, columns] += _integrals(fitted, self.rooted[columns])
                for side, sense in enumerate((-1.0, 1.0)):
                    peak, at = _extreme(fitted, sense)
                    old = self.peaks[side, columns]
                    new = (peak > old + fitted.noise + 1e-13 * abs(peak)) | np.isnan(peak) | np.isposinf(peak)
                    self.peaks_at[side, columns[new]] = at[new] * trajectory.scale
                    self.peaks[side, columns] = np.maximum(old, peak)

    def _add_pose(self, trajectory: Trajectory, clock: float) -> None:
        if not self.length:
            sample = Sample(trajectory, *trajectory.places(np.array([clock])))
            value, self.noise = sample.values(self.keys)[:, 0], 1e-12 * np.nan_to_num(sample.scales(self.keys)[:, 0])
            self.peaks, self.peaks_at[:] = np.array([-value, value]), clock * trajectory.scale

    def statistics(self) -> list[Statistics]:
        with np.errstate(all="ignore"):
            low, high = -self.peaks[0], self.peaks[1].copy()
            noise = np.where(self.rooted, 1e-13 * np.where(np.isfinite(high), high, 0.0) + self.noise, self.noise)
            for value in (low, high):
                value[abs(value) <= noise] = 0.0
                value[self.rooted] = np.sqrt(value[self.rooted])
            mean, square = self.integrals / self.length if self.length else (high, high * high)
            mean = np.where((abs(mean) <= self.noise) & ~self.rooted | (low == 0) & (high == 0), 0.0, mean)
            rms = np.where((low == 0) & (high == 0), 0.0, np.sqrt(square))
        bounded = np.isfinite(low) & np.isfinite(high)
        at_low, at_high = (np.where(np.isfinite(value), at, np.nan) for value, at in zip((low, high), self.peaks_at))
        table = np.array([low, high, at_low, at_high, np.where(bounded, mean, np.nan), np.where(bounded, rms, np.nan)])
        return [Statistics(*row) for row in (table.T + 0.0).tolist()]


def _extreme(fitted: Panels, sense: float) -> tuple[Floats, Floats]:
    """For each column, the largest of sense * value and the clock where it is first reached."""
    grid = np.nan_to_num(sense * fitted.grid, nan=-np.inf)
    nearest, peaks = grid.argmax(axis=2), grid.max(axis=2)
    x, best = GRID[nearest], peaks.max(axis=1, keepdims=True)
    near = fitted.smooth & (peaks >= best - 0.02 * (peaks - grid.min(axis=2)))
    x[near], polished = panels.polish(fitted.fits[near], x[near], sense)
    peaks[near] = sense * polished
    best = peaks.max(axis=1)
    first = (peaks >= (best - 0.1 * fitted.noise - 1e-14 * abs(best))[:, None]).argmax(axis=1)
    x = np.where(best - grid.min(axis=(1, 2)) <= fitted.noise, -1.0, x[np.arange(len(first)), first])
    best[fitted.poles.any(axis=1) & (best > fitted.bound)] = np.inf
    best[fitted.blank] = np.nan
    return best, fitted.clock(first, x)[0]


def _integrals(fitted: Panels, rooted: Flags) -> Floats:
    """Of each column and of its square, by the clock."""
    values, weights = np.nan_to_num(fitted.values), fitted.rates * WEIGHTS
    squares = np.where(rooted[:, None, None], values, values * values)
    parts = (np.where(rooted[:, None, None], np.sqrt(abs(values)), values) * weights).sum(axis=2)
    # Where a square dips toward zero its root is sharp, so integrate outward from the dip, with nodes crowded there.
    dips = rooted[:, None] & fitted.smooth & (fitted.grid.min(axis=2) < 0.5 * fitted.grid.max(axis=2))
    if dips.any():
        fits, panel = fitted.fits[dips], np.nonzero(dips)[1]
        dip, u = panels.polish(fits, GRID[fitted.grid[dips].argmin(axis=1)], -1.0)[0][:, None], (NODES + 1) / 2
        parts[dips] = 0.0
        for end in (-1.0, 1.0):
            x = dip + (end - dip) * u**3
            rates = fitted.clock(np.repeat(panel, len(u)), x.ravel())[1].reshape(x.shape)
            sizes = np.sqrt(abs((panels.basis(x) * fits[:, None]).sum(axis=2)))
            parts[dips] += (sizes * rates * abs(end - dip) * 1.5 * u * u) @ WEIGHTS
    return np.array([parts.sum(axis=1), (squares * weights).sum(axis=(1, 2))])
