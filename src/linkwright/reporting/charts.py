"""A motion's columns, packed for the page's charts."""

from typing import Any

import numpy as np

from linkwright.model.main_quantities import select
from linkwright.presentation.selection import main_plots
from linkwright.presentation.series import Series, has_band, series_of
from linkwright.presentation.text import unit_of
from linkwright.reporting.markup import amount, unit_text
from linkwright.reporting.packing import pack
from linkwright.results.motion import Motion

MOST_EVENTS = 200


def charts(motion: Motion, most: int) -> dict[str, Any]:
    """Up to `most` columns, the main ones first."""
    assert motion.abscissa is not None
    x = motion.abscissa
    own, efforts, moves, forces = select(motion.model, motion.source.names)
    ranked = list(dict.fromkeys([x.name, *motion.model.mechanism.outputs, *efforts, *own, *moves, *forces, *motion]))
    kept = set(ranked[:most])
    names = [name for name in dict.fromkeys([x.name, *motion]) if name in kept]
    size = motion.model.units.unit_for(x.dimension)[1]
    plots = main_plots(motion, x.name, kept) or [names[-1:]]
    return {
        "columns": [_column(each) for each in series_of(motion, names, np.arange(len(motion)))],
        "extremes": extremes(motion, [name for plot in plots for name in plot]),
        "bands": [name for name in names if has_band(motion, name)],
        "omitted": len(ranked) - len(names),
        "plots": plots,
        "events": [
            {"at": event["at"] / size, "text": event["name"] if event["kind"] == "event" else event["kind"]}
            for event in motion.events[:MOST_EVENTS]
        ],
    }


def chosen_charts(motion: Motion, wanted: list[str]) -> dict[str, Any]:
    """Just these columns, to redraw plots that are there already."""
    assert motion.abscissa is not None
    known = set(motion)
    names = list(dict.fromkeys([motion.abscissa.name, *(name for name in wanted if name in known)]))
    columns = [_column(each) for each in series_of(motion, names, np.arange(len(motion)))]
    return {"columns": columns, "events": [], "extremes": {}}


def extremes(motion: Motion, wanted: list[str]) -> dict[str, list[str]]:
    """The least, the greatest and the range of some columns, over the whole motion and not only its rows."""
    names = [name for name in wanted if name in motion.columns]
    found = {}
    for name, whole in zip(names, motion.statistics(names)):
        unit = unit_of(motion.model, motion.dimension(name), name)
        ends = ["at an impact" if whole.is_struck and np.isinf(x) else amount(x, *unit, 4) for x in whole[:2]]
        found[name] = ends if whole.is_struck else [*ends, amount(whole.max - whole.min, *unit, 4)]
    return found


def _column(series: Series) -> dict[str, Any]:
    breaks = {"breaks": np.flatnonzero(series.breaks).tolist()} if series.unbounded else {}
    return {"name": series.name, "unit": unit_text(series.unit), "values": pack(series.values)} | breaks
