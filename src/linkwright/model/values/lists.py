"""Several values of one thing, as a study or a grid takes them: FIRST:LAST:COUNT, text with commas, or a list."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linkwright.errors import ModelError
from linkwright.model.values.parser import number_in, split_list, unit_in
from linkwright.precision import SHORT_ROUNDING

Read = Callable[[Any], float]  # of one value, into SI


def read_values(where: str, given: Any, read: Read, size: float, most: int) -> NDArray[np.float64]:
    """`size` is that of the unit in which the values are likely to be round, and `most` the largest COUNT."""
    if isinstance(given, str) and ":" in given:
        *ends, count = given.split(":")
        if len(ends) != 2 or not (count.strip().isdecimal() and len(count) < 20):
            raise ModelError(f"{where}={given}: write FIRST:LAST:COUNT, as in 30mm:50mm:21.")
        first, last = _read_all(where, ends, read)
        if not 2 <= int(count) <= most:
            raise ModelError(f"{where}: the count must be a whole number from 2 to {most:,}, not {int(count)}.")
        values = np.linspace(first, last, int(count))
        # So that the middle of -1:1:21 is zero, and 30mm:50mm:21 meets 40 mm to the last digit.
        largest = max(abs(first), abs(last))
        rounded = np.round(values / size, 13 - math.ceil(math.log10(largest / size or 1.0))) * size + 0.0
        values[1:-1] = np.where(abs(rounded - values) <= SHORT_ROUNDING * largest, rounded, values)[1:-1]
        return values
    raws = split_list(given) if isinstance(given, str) else list(given) if isinstance(given, Iterable) else [given]
    if not raws:
        raise ModelError.at(where, "the list of values is empty.")
    if isinstance(given, str):
        return np.array(_read_all(where, raws, read), dtype=float)
    return np.array([read(raw) for raw in raws], dtype=float)  # each item stands alone


def _read_all(where: str, raws: Sequence[str], read: Read) -> list[float]:
    """In "3, 4 cm" the last unit may be meant for all, which matters unless a bare number has that unit too."""
    values = [read(raw) for raw in raws]
    *others, unit = map(unit_in, raws)
    for raw, value in zip(raws[:-1], values) if unit and not any(others) else ():
        number = number_in(raw)
        if number and not math.isclose(value, read(f"{number[0]} {unit}")):
            raise ModelError.at(where, f"only the last value has a unit. Give each its own, as in {number[0]} {unit}.")
    return values
