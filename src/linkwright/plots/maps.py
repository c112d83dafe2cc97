"""A grid as maps over two drives, or as families of curves."""

import itertools
import math
import os
from collections.abc import Sequence
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from linkwright.errors import AnalysisError, ModelError, listing
from linkwright.plots.curves import LEVEL
from linkwright.plots.figure import PANELS, Picture, plot, still
from linkwright.plots.style import COLOURS, FAINT, GREY, INK, labelled, short
from linkwright.plots.ticks import with_roomy_ticks
from linkwright.presentation.grid import main_columns
from linkwright.presentation.selection import picked
from linkwright.presentation.series import quiet
from linkwright.presentation.text import number, unit_of, with_held
from linkwright.results.grid import Grid
from linkwright.results.motion import Floats

FAMILY = 24  # curves in one panel
_FEW = 12  # values of a drive: up to this many make a family of curves, and more make a map
_MAIN = 4  # panels, if no column is named
_BULK = 0.02, 0.98  # the quantiles that set a map's colours, if the rows beside a singular pose would take them all
_SPIKE = 3  # times the bulk's span: a column that spans more has such rows


class Shown(NamedTuple):
    """A column or a drive's values, in the file's unit."""

    name: str
    unit: str
    values: Floats

    @property
    def label(self) -> str:
        return labelled(self.name, self.unit)


def plot_grid(
    grid: Grid,
    /,
    *columns: str,
    x: str | None = None,
    maps: bool | None = None,
    output: str | os.PathLike[str] | None = None,
    title: str | None = None,
    size: Sequence[float] | None = None,
    dpi: float | None = None,
    show: bool = False,
) -> Picture:
    """A panel for each column: a map if two drives each have over 12 values, and else a family of curves.

    `maps` chooses for itself. `x` is the drive, or any column, that goes across; by default the drive with most values.
    A grid of one pose is drawn as the mechanism in that pose.
    """
    model = grid.model
    if not grid.reached.any():
        raise AnalysisError("Every row of this grid is out of reach, so there is nothing to plot.")
    drives = [_drive(grid, name) for name, values in grid.axes.items() if len(values) > 1]
    if not drives:
        if columns or x or maps is not None:
            raise ModelError("This grid has one pose, so it has no curves. Give a drive more values.")
        return plot(grid.rows, curves=False, output=output, title=title, size=size, dpi=dpi, show=show)
    names = picked(grid.rows, columns) or main_columns(grid)[:_MAIN]
    if not 1 <= len(names) <= PANELS:
        raise ModelError(f"Name 1 to {PANELS} columns to plot: each has a panel of its own.")
    chosen = [i for i, each in enumerate(drives) if x in (each.name, model.mechanism.drives[each.name].on.text)]
    against = None if x is None or chosen else _column(grid, model.measure(x).text, drives)
    if maps is None:
        maps = len(drives) == 2 and against is None and all(len(each.values) > _FEW for each in drives)
    if maps and (len(drives) != 2 or against is not None):
        raise ModelError("A map goes over two drives. Give two drives several values each, and x as one of those.")
    longest = max(reversed(range(len(drives))), key=lambda i: len(drives[i].values))
    across = chosen[0] if chosen else 0 if maps else longest
    ways = ["out", "back"] if grid.both_ways else [""]

    count = len(names) * (len(ways) if maps else 1)
    wide = min(count, 2)
    tall = math.ceil(count / wide)
    usual = [5.0 * wide + (1.8 if wide == 1 else 1.0), 3.4 * tall + (1.2 if tall == 1 else 0.6)]
    heading = model.name + with_held(grid.held) if title is None else title
    with still(heading, usual if size is None else size, dpi, output, show) as figure:
        figure.columns = names
        panels = (with_roomy_ticks(figure.add_subplot(tall, wide, i + 1)) for i in range(count))
        for column in (_column(grid, name, drives) for name in names):
            if maps:
                for way, values in zip(ways, column.values):
                    table = column._replace(values=values.T if across == 0 else values)
                    _draw_map(next(panels), drives[across], drives[1 - across], table, way)
            else:
                _draw_family(next(panels), drives, across, against, column)
        if not maps and len(drives) > 1:
            others = ", ".join(each.label for i, each in enumerate(drives) if i != across)
            figure.legend(*figure.axes[0].get_legend_handles_labels(), title=others, loc="outside right center")
        if not maps and grid.both_ways:
            figure.axes[0].set_title("solid: out; dashed: back", loc="left", size=9, color=GREY)
    return figure


def _drive(grid: Grid, name: str) -> Shown:
    unit, size = unit_of(grid.model, grid.model.mechanism.drives[name].on.dimension)
    return Shown(name, unit, np.sort(grid.axes[name]) / size)


def _column(grid: Grid, name: str, drives: Sequence[Shown]) -> Shown:
    """Its axes are the way, and then each drive that varies, in rising order."""
    unit, size = unit_of(grid.model, grid.rows.dimension(name), name)
    values = grid.shaped(np.where(grid.reached, quiet(grid.rows, [name])[0], np.nan))
    values = values.reshape(-1, *(len(each.values) for each in drives))
    for axis, drive in enumerate(drives):
        values = values.take(grid.axes[drive.name].argsort(), axis + 1)
    return Shown(name, unit, values / size)


def _draw_map(axes: Axes, across: Shown, up: Shown, column: Shown, way: str) -> None:
    """Grey is out of reach. A column of both signs has white at zero."""
    axes.set(xlabel=across.label, ylabel=up.label, facecolor=FAINT)
    axes.set_title(column.label + f", on the way {way}" * bool(way), loc="left", size=10)
    if not len(known := column.values[np.isfinite(column.values)]):
        axes.text(0.5, 0.5, "undetermined", transform=axes.transAxes, ha="center", color=GREY)
        return
    low, high = np.quantile(known, _BULK)
    if is_whole := np.ptp(known) <= _SPIKE * (high - low) or low == high:
        low, high = known.min(), known.max()
    if high - low <= LEVEL * abs(high):
        low, high = low - 0.1 * (abs(low) or 1), high + 0.1 * (abs(high) or 1)
    levels = np.asarray(MaxNLocator(12).tick_values(low, high))
    most = abs(levels).max()
    colours: dict = {"cmap": "RdBu_r", "vmin": -most, "vmax": most} if low < 0 < high else {"cmap": "viridis"}
    places = across.values, up.values, np.ma.masked_invalid(column.values)
    filled = axes.contourf(*places, levels=levels, extend="neither" if is_whole else "both", **colours)
    axes.contour(*places, levels=levels, colors=INK, linewidths=0.3, linestyles="solid", alpha=0.5)
    axes.figure.colorbar(filled, ax=axes).outline.set_visible(False)


def _draw_family(axes: Axes, drives: Sequence[Shown], across: int, against: Shown | None, column: Shown) -> None:
    others = [each for i, each in enumerate(drives) if i != across]
    count = math.prod(len(each.values) for each in others)
    if count > FAMILY:
        raise ModelError(
            f"That is {count:,} curves, one for each value of {listing(each.name for each in others)}, and a panel "
            f"holds {FAMILY}. Give fewer values, or draw a map over two drives."
        )

    def curves(values: Floats) -> Floats:
        return np.moveaxis(values, across + 1, -1).reshape(len(values), count, -1)

    ys = curves(column.values)
    xs = np.broadcast_to(drives[across].values, ys.shape) if against is None else curves(against.values)
    colours = matplotlib.colormaps["viridis"](np.linspace(0, 0.88, count)) if count > 1 else COLOURS
    marker = "." if ys.shape[-1] <= _FEW else ""
    for i, values in enumerate(itertools.product(*(each.values for each in others))):
        labels = short(", ".join(number(x, digits=5) for x in values)), None
        for way, style in enumerate(["-", "--"][: len(ys)]):
            axes.plot(xs[way, i], ys[way, i], style, marker=marker, color=colours[i], lw=1.5, label=labels[way])
    axes.set(xlabel=(against or drives[across]).label, ylabel=column.label)
    axes.grid(True)
