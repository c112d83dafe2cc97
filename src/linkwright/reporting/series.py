"""A motion's columns as the page plots them, in the file's units."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from linkwright.reporting.markup import unit_text
from linkwright.reporting.packing import pack
from linkwright.results.motion import Floats, Motion
from linkwright.results.text import chosen_columns

MOST_EVENTS = 200


def quiet(motion: Motion, keys: Sequence[str]) -> Floats:
    """Columns by rows, with zero for what is only rounding: a plot would magnify it."""
    if not keys:
        return np.empty((0, len(motion)))
    values = np.array(motion.arrays(keys))
    return np.where(abs(values) <= 10 * motion.source.noise(keys)[:, None], 0.0, values)


def series(motion: Motion, most: int) -> dict[str, Any]:
    """Up to `most` columns, the main ones first."""
    assert motion.abscissa is not None
    x, units = motion.abscissa, motion.model.units
    main, forces = chosen_columns(motion.model, motion.source.names)
    kept = set(list(dict.fromkeys([x.name, *main, *forces, *motion]))[:most])
    names = [name for name in dict.fromkeys([x.name, *motion]) if name in kept]
    values = dict(zip(names, quiet(motion, names))) | {x.name: x.values}
    poles = _poles(motion, names)
    columns = []
    for name in names:
        unit, size = units.unit_for(motion.dimension(name))
        columns.append({"name": name, "unit": unit_text(unit), "values": pack(values[name] / size)})
        if name in poles:
            columns[-1]["breaks"] = poles[name]
    size = units.unit_for(x.dimension)[1]
    return {
        "columns": columns,
        "omitted": len({x.name, *motion}) - len(names),
        "plots": _first_plots(
            motion, [name for name in main if name in kept], [f for f in forces if f in kept], values
        ),
        "events": [{"at": e["at"] / size, "text": e.get("name") or e["kind"]} for e in motion.events[:MOST_EVENTS]],
    }


def _poles(motion: Motion, names: list[str]) -> dict[str, list[int]]:
    """For each column that has no bound, the rows after which its curve is broken."""
    assert motion.abscissa is not None
    x, found = motion.abscissa.values, {}
    places = [event["at"] for event in motion.events if event["kind"] in ("unbounded", "limit", "change point")]
    doubtful = names if places else [name for name in names if name in motion.model.mechanism.outputs]
    for name, whole in zip(doubtful, motion.statistics(doubtful)):
        if math.isinf(whole.min) or math.isinf(whole.max):
            size = np.pad(np.nan_to_num(abs(motion[name]), nan=np.inf), 1)
            peaks = (size[1:-1] >= size[:-2]) & (size[1:-1] >= size[2:]) & (size[1:-1] > 10 * np.median(size))
            # A pole lies between a peak and its larger neighbour.
            rows = {int(row - (size[row] > size[row + 2])) for row in np.flatnonzero(peaks)}
            found[name] = sorted(row for row in rows if 0 <= row < len(x) - 1)
    return found


def _first_plots(motion: Motion, main: list[str], forces: list[str], values: dict[str, Floats]) -> list[list[str]]:
    """Three plots, each of up to three curves in one unit: outputs, efforts, motion, and then the largest forces."""
    assert motion.abscissa is not None
    x = motion.abscissa.values

    def tells(name: str) -> bool:
        known = values[name][np.isfinite(values[name])]
        flat = not len(known) or np.ptp(known) <= 1e-7 * abs(known).max()
        return not flat and not (len(known) == len(x) and np.allclose(known, x))

    plots: dict[object, list[str]] = {}
    for name in filter(tells, main):
        if not name.endswith(".power"):
            own = name in motion.model.mechanism.outputs or name.endswith((".effort", ".magnitude"))
            plots.setdefault(name if own else motion.dimension(name), []).append(name)
    ranked = sorted(filter(tells, forces), key=lambda name: -np.nanmedian(values[name]))
    chosen = [curves[:3] for curves in plots.values()][: 2 if ranked else 3] + [ranked[:3]] * bool(ranked)
    rates = [
        name for name in values if name.endswith((".omega", ".speed", "_dot", ".vx", ".vy", ".vz")) and tells(name)
    ]
    rates.sort(key=lambda name: ".v" in name)
    if rates and len(chosen) < 3:
        chosen.append([name for name in rates if motion.dimension(name) == motion.dimension(rates[0])][:3])
    return chosen or [list(values)[-1:]]
