"""Columns against the drive, time or another column: a panel for each unit."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from linkwright import dimensions as dim
from linkwright.analyses.duty import envelopes
from linkwright.analyses.simulation import is_held
from linkwright.plots.style import ALARM, COLOURS, GREY, INK, labelled, short
from linkwright.presentation.series import Series, has_band, row_order
from linkwright.results.motion import Floats, Motion

_FEW_ROWS = 25  # so few are marked one by one, since the line between them is a guess
LEVEL = 1e-9  # of a curve's size: a thousand times a run's tolerance. What changes by less is drawn level


def grouped(series: Sequence[Series]) -> list[list[Series]]:
    groups: dict[str, list[Series]] = {}
    for each in series:
        groups.setdefault(each.unit, []).append(each)
    return list(groups.values())


class Curves:
    def __init__(self, motion: Motion, x: Series, groups: Sequence[Sequence[Series]], panels: Sequence[Axes]) -> None:
        assert motion.abscissa is not None
        self.motion, self.out = motion, slice(len(motion) // 2 if motion.both_ways else None)
        self.x, self.along = x, motion.abscissa.values[row_order(motion)][self.out]
        self._line_keys: dict[str, Artist] = {}
        self.rank = row_order(motion).argsort()
        self.direct = x.name == motion.abscissa.name
        self.pairs = list(zip(panels, groups))
        self._dots: list[tuple[Line2D, Series]] = []
        for axes, group in self.pairs:
            self._draw(axes, group)
            if x.name.endswith(".rotor_speed"):
                self._draw_limit(axes, group)
        panels[-1].set_xlabel(labelled(x.name, x.unit))
        self.event_keys = self._line_keys | self._mark_events(motion)

    def _draw(self, axes: Axes, group: Sequence[Series]) -> None:
        x, lines = self.x, []
        for i, each in enumerate(group):
            xs, ys = _broken(x, each, self.out)
            known = np.pad(np.isfinite(xs + ys), 1)
            marked = known[1:-1] & (~(known[:-2] | known[2:]) | (len(x.values) <= _FEW_ROWS))
            dashes = ("-", "--", ":", "-.")[i // len(COLOURS) % 4]
            style = {"marker": "o", "markersize": 3.5, "markevery": marked.tolist()} if marked.any() else {}
            lines += axes.plot(xs, ys, color=COLOURS[i % len(COLOURS)], linestyle=dashes, linewidth=1.6, **style)
            lines[-1].set_label(each.name)
            if self.direct and is_held(self.motion, each.name):
                lines[-1].set_drawstyle("steps-post")
            if self.motion.both_ways:
                self._draw_way_back(axes, each, COLOURS[i % len(COLOURS)])
        names = [short(each.name, 40) + _remark(each) for each in group]
        axes.set_ylabel(labelled(group[0].name if len(group) == 1 else "", group[0].unit))
        if len(group) > 1 or _remark(group[0]):
            columns = max(1, min(5, 70 // (6 + max(map(len, names)))))
            axes.legend(lines, names, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, borderaxespad=0.2)
        axes.grid(True)
        axes.set_axisbelow(True)
        if not self.direct and x.dimension == group[0].dimension == dim.LENGTH and _is_path(x, group):
            axes.set_aspect("equal", adjustable="datalim")
            return
        if span := _limits(group):
            axes.set_ylim(span)
        else:
            axes.set_yticks([])
            axes.text(0.5, 0.5, "undetermined", color=GREY, ha="center", va="center", transform=axes.transAxes)
        if self.direct and np.ptp(x.values):
            axes.set_xlim(x.values.min(), x.values.max())
        elif span := _limits([x]):
            axes.set_xlim(span)
        for axis, each in ((axes.xaxis, x), (axes.yaxis, group[0])):
            if each.dimension == dim.ANGLE and 120 < np.ptp(axis.get_view_interval()) < 800:
                axis.set_major_locator(MaxNLocator(9 if each is x else 6, steps=[1, 3, 4.5, 6, 9, 10]))

    def _draw_way_back(self, axes: Axes, series: Series, colour: str) -> None:
        back = slice(self.out.stop, None)
        axes.plot(*_broken(self.x, series, back), color=colour, linestyle="--", linewidth=1.3)
        self._line_keys |= {"out": Line2D([], [], color=GREY), "back": Line2D([], [], color=GREY, linestyle="--")}
        if self.direct and has_band(self.motion, series.name) and not series.unbounded:
            out, returning = series.values[self.out], series.values[back][::-1]
            axes.fill_between(self.x.values[self.out], out, returning, color=colour, alpha=0.15, linewidth=0)
            band = "hysteresis" if self.motion.settled else "friction band"
            self._line_keys[band] = Patch(color=GREY, alpha=0.3, linewidth=0)

    def _draw_limit(self, axes: Axes, group: Sequence[Series]) -> None:
        """Around a rotor's torque, if that is drawn against its speed."""
        unit_for, names = self.motion.model.units.unit_for, [each.name for each in group]
        for envelope in envelopes(self.motion):
            if envelope.speed_name == self.x.name and envelope.column in names and envelope.limit.size:
                speeds, ends = envelope.limit[0] / unit_for(self.x.dimension)[1], envelope.limit[1:].T
                lines = axes.plot(speeds, ends / unit_for(group[0].dimension)[1], "--", color=ALARM, linewidth=1.2)
                self._line_keys["limit"] = lines[0]
                axes.autoscale()

    def _mark_events(self, motion: Motion) -> dict[str, Artist]:
        """Returns a key to the marks."""
        kinds: dict[str, list[float]] = {}
        for event in motion.events:
            name = event.get("name", "")
            label = name if event["kind"] == "event" else f"{event['kind']}: {name}" if name else event["kind"]
            kinds.setdefault(short(label, 40), []).append(event["at"])
        keys: dict[str, Artist] = {}
        for (label, places), shape in zip(kinds.items(), cycle("vDso^PX*")):
            xs = np.interp(places, self.along, self.x.values[self.out])
            look = {"marker": shape, "markersize": 5, "color": INK, "markerfacecolor": "white", "linestyle": ""}
            height = 1 - 0.07 * (len(keys) % 4)  # events often coincide
            for axes, group in self.pairs:
                if self.direct:
                    tall = axes.get_xaxis_transform()
                    axes.vlines(xs, 0, 1, transform=tall, colors=GREY, linewidths=0.8, linestyles="dashed", zorder=1.5)
                    marks = Line2D(xs, np.full(len(xs), height), transform=tall, clip_on=False, **look)  # type: ignore[arg-type]
                else:
                    ys = np.ravel([np.interp(places, self.along, each.values[self.out]) for each in group])
                    marks = Line2D(np.tile(xs, len(group)), ys, **look)  # type: ignore[arg-type]
                marks.set(label=label, zorder=3, in_layout=False)
                keys[label] = axes.add_artist(marks)
        return keys

    def show(self, row: int) -> list[Artist]:
        """Put a dot on each curve at a row of the motion."""
        if not self._dots:
            for axes, group in self.pairs:
                for i, each in enumerate(group):
                    dot = Line2D([], [], marker="o", color=COLOURS[i % len(COLOURS)], markeredgecolor="white", zorder=4)
                    axes.add_artist(dot)
                    self._dots.append((dot, each))
        for dot, each in self._dots:
            dot.set_data([self.x.values[self.rank[row]]], [each.values[self.rank[row]]])
        return [dot for dot, _ in self._dots]


def _remark(series: Series) -> str:
    return " (undetermined)" if np.isnan(series.values).all() else " (unbounded)" if series.unbounded else ""


def _is_path(x: Series, group: Sequence[Series]) -> bool:
    """Whether these are two coordinates of a point, whose path should keep its shape."""
    return all(each.name[-2:] in (".x", ".y", ".z") and each.name[:-2] == x.name[:-2] for each in (x, *group))


def draw_bars(groups: Sequence[Sequence[Series]], panels: Sequence[Axes]) -> None:
    """A motion of one row has values, and no curves."""
    for axes, group in zip(panels, groups):
        values = [float(each.values[0]) for each in group]
        bars = axes.barh(range(len(group)), np.nan_to_num(values), height=0.6, color=COLOURS[0])
        axes.bar_label(
            bars, [_remark(s).strip(" ()") if x != x else f"{x:.6g}" for s, x in zip(group, values)], padding=3
        )
        axes.set_yticks(range(len(group)), [short(each.name, 40) for each in group], color=INK)
        axes.axvline(0, color=GREY, linewidth=0.8)
        axes.use_sticky_edges = False
        axes.margins(x=0.2)
        axes.set(xlabel=group[0].unit, ylim=(len(group) - 0.3, -0.7))


def _broken(x: Series, y: Series, rows: slice) -> tuple[Floats, Floats]:
    """Some rows of the two, as a line that crosses no pole, and reaches its peaks."""
    every = np.arange(len(x.values))
    added = [*y.peaks, *((row + 0.5, np.nan) for row in np.flatnonzero(np.logical_or(x.breaks, y.breaks)))]
    places, values = np.reshape([each for each in added if every[rows][0] <= each[0] <= every[rows][-1]], (-1, 2)).T
    before = np.maximum(np.ceil(places).astype(int) - every[rows][0], 1)
    xs = np.where(np.isnan(values), np.nan, np.interp(places, every, x.values))
    return np.insert(x.values[rows], before, xs), np.insert(y.values[rows], before, values)


def _limits(group: Sequence[Series]) -> tuple[float, float] | None:
    """For an axis. The rows next to a pole would flatten all the rest, so they run off it."""
    ends: list[float] = []
    for each in group:
        if len(known := each.values[np.isfinite(each.values)]):
            known = np.append(known, [value for _, value in each.peaks])
            low, high = np.quantile(known, [0.06, 0.94]) if each.unbounded else (known.min(), known.max())
            ends += [max(known.min(), low - 0.5 * (high - low)), min(known.max(), high + 0.5 * (high - low))]
    if not ends:
        return None
    low, high = min(ends), max(ends)
    flat = high - low <= LEVEL * max(abs(low), abs(high))
    margin = (0.1 * abs(high) or 1.0) if flat else 0.06 * (high - low)
    return low - margin, high + margin
