"""Design results as JSON and CSV. A number that has no value is null, or an empty cell."""

import csv
import math
import os
from collections.abc import Mapping
from typing import Any

from linkwright import files
from linkwright.results.motion import as_text_cell


def plain(value: Any) -> Any:
    """Python's own containers, with None for what is not finite."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_csv(path: str | os.PathLike[str], columns: Mapping[str, Any]) -> None:
    with files.replacing(path) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
        rows = zip(*([name, *plain(column)] for name, column in columns.items()))
        csv.writer(file).writerows([as_text_cell(x) if isinstance(x, str) else x for x in row] for row in rows)
