"""What a synthesis is to meet: rows of lengths and angles, from a CSV file or an array."""

import math
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from linkwright import dimensions as dim
from linkwright.design import limits
from linkwright.dimensions import Dimension
from linkwright.errors import ModelError
from linkwright.kernel.layout import Floats
from linkwright.limits import LARGEST_NUMBER
from linkwright.model.model import Model
from linkwright.model.reading.spreadsheet import ONE_HEIGHT, Column, read_columns
from linkwright.model.values.scope import under
from linkwright.model.values.units import parse_unit
from linkwright.precision import TOUCHING

Samples = str | os.PathLike[str] | Any  # a CSV file, or an array with a row for each point

_ORIGIN = 1e-20  # metres: stands in for the points' distance from the origin, if they are all on it


class Target(NamedTuple):
    columns: Floats  # in SI
    length_unit: str


def read_target(rows: Samples, wanted: dict[str, Dimension], unit: str | None, angle_unit: str | None) -> Target:
    """Lengths are in metres unless a unit is given. An array's angles are radians, and a file must say what its are."""
    stated = {dim.LENGTH: unit, dim.ANGLE: angle_unit}
    if isinstance(rows, str | os.PathLike):
        try:
            found = read_columns(Path(rows), list(wanted), optional=["z"] if "x" in wanted else [])
            _check_flat(found[:2], found[len(wanted) :])
            units = [column.unit_or(stated[dimension]) for column, dimension in zip(found, wanted.values())]
        except ModelError as error:
            error.reword()
            raise
        columns = np.array([column.values for column in found[: len(wanted)]])
    else:
        columns, units = _array(rows, list(wanted)), [stated[d] or d.unit for d in wanted.values()]
    if columns.shape[1] > limits.POINTS:
        raise ModelError(f"There are {columns.shape[1]} rows, and the limit is {limits.POINTS}. Keep fewer of them.")
    sizes, lengths = [], [each for each, dimension in zip(units, wanted.values()) if dimension == dim.LENGTH]
    for (name, dimension), each in zip(wanted.items(), units):
        with under(f"column {name}"):
            if not each and dimension == dim.ANGLE:
                raise ModelError(f"an angle needs its unit. Write the heading as '{name} (deg)', or give --angle-unit")
            if not each and any(lengths):
                raise ModelError("this has no unit, though the other length has one. Give it one in its heading")
            size, found_dimension = parse_unit(each or "m")
            if found_dimension != dimension:
                raise ModelError(f"{each} is the unit of {found_dimension.noun}, but {dimension.noun} is needed")
        sizes.append(size)
    return Target(columns * np.array(sizes)[:, None], (next(iter(lengths), None) or unit or "m").strip())


def _check_flat(across: list[Column], heights: list[Column]) -> None:
    for z in heights:
        if np.ptp(z.values) > ONE_HEIGHT * max(np.ptp(column.values) for column in across):
            raise ModelError(
                f"The column '{z.name}' goes from {min(z.values):g} to {max(z.values):g}, but a four-bar moves in one "
                "plane. Give x and y in that plane, or remove the column to fit the view from above"
            )


def continuous(angles: Floats) -> Floats:
    """Without a protractor's jumps, as from 352 deg to 3. Long steps stand if all the steps go one way."""
    steps = np.diff(angles)
    meant = ((steps >= 0).all() or (steps <= 0).all()) and (abs(steps) < 1.5 * math.pi).all()
    return angles if meant else np.unwrap(angles)


def turn_notes(name: str, typed: Floats, read: Floats) -> list[str]:
    """Says so, if whole turns were added to some rows."""
    return [
        f"The model's angles do not wrap, so the {name} of row {i + 1}, {math.degrees(typed[i]):g} deg, "
        f"is {math.degrees(read[i]):g} deg there."
        for i in np.flatnonzero(abs(read - typed) > math.pi)[:1]
    ]


def _array(rows: Any, names: list[str]) -> Floats:
    try:
        array = np.array(rows, dtype=np.float64)
    except (TypeError, ValueError):
        array = np.empty(0)
    if array.ndim != 2 or array.shape[1] != len(names) or not (abs(array) < LARGEST_NUMBER).all():
        raise ModelError(f"Give a CSV file, or rows of {len(names)} finite numbers: {', '.join(names)}.")
    return array.T


def read_value(where: str, raw: float | str, dimension: Dimension, length_unit: str = "m") -> float:
    """An option in SI. Text is read as in a model file."""
    blank = Model(length_unit=length_unit, points={"P": [0, 0]}, bodies={"point": {"points": ["P"]}})
    return blank.value(where, raw, dimension)


def read_transmission(raw: float | str) -> float:
    if not 0 <= (angle := read_value("min-transmission", raw, dim.ANGLE)) < math.radians(89.9):
        raise ModelError(f"min-transmission must be at least 0 deg and less than 90 deg, not {raw!r}.")
    return angle


def spread_of(points: np.ndarray) -> float:
    """The size of some points: the greatest distance between two."""
    return float(abs(points[:, None] - points).max(initial=0.0))


def check_ratio(ratio: float) -> None:
    if isinstance(ratio, bool) or not isinstance(ratio, int | float) or not 1 <= ratio <= 1000:
        raise ModelError(f"max-ratio must be a number from 1 to 1000, not {ratio!r}.")


def is_one_point(points: np.ndarray, spread: float) -> bool:
    """Whether their spread is only the rounding of their coordinates."""
    return bool(spread <= TOUCHING * max(abs(points).max(), _ORIGIN))
