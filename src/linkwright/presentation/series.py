"""Columns made ready to draw: in the file's units, and broken wherever a value is undetermined or unbounded."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from linkwright import dimensions as dim
from linkwright.dimensions import Dimension
from linkwright.presentation.text import unit_of
from linkwright.results.motion import Floats, Motion, Statistics

NOISE_MARGIN = 10  # a column's rounding is only estimated, so up to this many times it is still taken for zero
_ZERO_PLACE = 1e-12  # of the largest value of the drive or the time: the error of an end that was found as a root
_SHOWS_PEAK = 1e-3  # of a curve's range, which is under a pixel: a row that is nearer to a peak shows it
_SPIKE = 4  # times the median size: a built-in column that never reaches this is not searched for a pole
_ON_POLE = 1e6  # times both neighbours: such a row is on the pole but for rounding, and has no value
_STEEPENING = 1.5  # toward a pole, each step between rows is at least this many times the one before


class Series(NamedTuple):
    name: str
    dimension: Dimension
    unit: str
    values: Floats
    breaks: np.ndarray  # whether a pole lies between each row and the next
    unbounded: bool
    peaks: tuple[tuple[float, float], ...] = ()  # those between rows: where among the rows, and the value


def quiet(motion: Motion, keys: Sequence[str]) -> Floats:
    """Columns by rows, with zero for what is only rounding: a plot would magnify it."""
    if not keys:
        return np.empty((0, len(motion)))
    values = np.array(motion.arrays(keys))
    return np.where(abs(values) <= NOISE_MARGIN * motion.source.noise(keys)[:, None], 0.0, values)


def along(motion: Motion) -> Floats:
    """The drive's values or the times, with an end that is nearly zero made so."""
    assert motion.abscissa is not None
    x = motion.abscissa.values
    return np.where(abs(x) < _ZERO_PLACE * abs(x).max(), 0.0, x)


def row_order(motion: Motion) -> np.ndarray:
    """By rising abscissa. The way back, if there is one, follows by falling abscissa."""
    if motion.abscissa is None:
        return np.zeros(1, int)
    if not motion.both_ways:
        return motion.abscissa.values.argsort(kind="stable")
    out = motion.abscissa.values[: len(motion) // 2].argsort(kind="stable")
    return np.append(out, len(motion) - 1 - out[::-1])


def has_band(motion: Motion, name: str) -> bool:
    """Whether a column is an effort with one value on the way out, and another on the way back."""
    return motion.both_ways and motion.dimension(name) in (dim.FORCE, dim.TORQUE)


def series_of(motion: Motion, names: Sequence[str], order: np.ndarray) -> list[Series]:
    """`order` lists the rows in the order in which they are joined."""
    columns = dict(zip(names, quiet(motion, names)[:, order]))
    if motion.abscissa is not None and motion.abscissa.name in columns:
        columns[motion.abscissa.name] = along(motion)[order]
    suspects = [name for name, values in columns.items() if _may_have_pole(motion, name, values)]
    with_poles = {name: whole for name, whole in zip(suspects, motion.statistics(suspects)) if whole.has_pole}
    found = []
    for name, values in columns.items():
        values = np.where(np.isfinite(values), values, np.nan)
        breaks = np.zeros(len(values) - 1, bool)
        if name in with_poles and motion.abscissa is not None:
            beside = np.pad(abs(values), 1, constant_values=np.nan)
            values[abs(values) > _ON_POLE * np.fmax(beside[:-2], beside[2:])] = np.nan
            breaks = _across_poles(motion.abscissa.values[order], with_poles[name]) | _steep_on_both_sides(values)
        dimension = motion.dimension(name)
        unit, size = unit_of(motion.model, dimension, name)
        found.append(Series(name, dimension, unit, values / size, breaks, name in with_poles))
    return found


def with_peaks(motion: Motion, series: Sequence[Series], order: np.ndarray) -> list[Series]:
    """With each extreme of the summary that the rows fall short of."""
    names, places, found = [each.name for each in series], along(motion)[order], []
    for each, whole, noise in zip(series, motion.statistics(names), motion.source.noise(names)):
        size, peaks = unit_of(motion.model, each.dimension, each.name)[1], []
        rows, margin = each.values * size, max(NOISE_MARGIN * noise, _SHOWS_PEAK * (whole.max - whole.min))
        margin = margin if np.isfinite(margin) else NOISE_MARGIN * noise
        for sign, peak, at in ((-1, whole.min, whole.min_at), (1, whole.max, whole.max_at)):
            around = np.flatnonzero(((places[:-1] - at) * (places[1:] - at) <= 0) & (np.diff(places) != 0))
            if len(around) and margin < sign * peak - np.fmax.reduce(sign * rows) < np.inf:
                row = around[np.argmax(sign * (rows[around] + rows[around + 1]))]  # of the way out and the way back
                peaks.append((row + (at - places[row]) / (places[row + 1] - places[row]), peak / size))
        found.append(each._replace(peaks=tuple(sorted(peaks))))
    return found


def _may_have_pole(motion: Motion, name: str, values: Floats) -> bool:
    """A summary of each of a report's hundreds of columns would take too long, so the rows are asked first."""
    if name in motion.model.mechanism.outputs or name not in motion.columns:
        return True
    sizes = np.where(np.isfinite(values), abs(values), np.inf)
    return bool(sizes.max() > _SPIKE * np.median(sizes))


def _across_poles(places: Floats, whole: Statistics) -> np.ndarray:
    low, high = np.minimum(places[:-1], places[1:]), np.maximum(places[:-1], places[1:])
    poles = np.array([at for end, at in ((whole.min, whole.min_at), (whole.max, whole.max_at)) if np.isinf(end)])
    return np.asarray(((low < poles[:, None]) & (poles[:, None] < high)).any(axis=0))


def _steep_on_both_sides(values: Floats) -> np.ndarray:
    """The summary places one pole of each sign. The others show as steps that grow from both sides."""
    steps = np.pad(np.diff(values), 2, constant_values=np.nan)
    (before, earlier), (after, later) = (steps[1:-3], steps[:-4]), (steps[3:-1], steps[4:])
    return np.asarray((before * earlier > _STEEPENING * earlier**2) & (after * later > _STEEPENING * later**2))
