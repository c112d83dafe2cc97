"""Columns of numbers from CSV, as spreadsheets save it."""

import csv
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from linkwright.errors import ModelError, listing
from linkwright.files import read_text
from linkwright.model.units import parse_unit

_HEADING = re.compile(r"(.*?)\s*(?:[\[(]([^\[\]()]*)[\])])?", re.DOTALL)
_NUMBER = re.compile(r"[-+]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
_REMARK = re.compile(r"#(?![A-Z/0]+[!?]$|N/A$|#+$)")  # but not a spreadsheet error, such as #N/A


class Column(NamedTuple):
    name: str
    unit: str | None  # from a heading such as "angle (deg)" or "angle [deg]"
    values: list[float]

    def unit_or(self, stated: str | None) -> str | None:
        """The column's unit, given one that is stated elsewhere. The two must agree."""
        if self.unit and stated and not math.isclose(parse_unit(self.unit)[0], parse_unit(stated)[0]):
            raise ModelError(f"the column '{self.name}' is in {self.unit} by its heading, not in {stated}")
        return stated or self.unit


def read_columns(path: Path, names: Sequence[str]) -> list[Column]:
    """The named columns. The header is the first row that has them all, with commas, semicolons or tabs."""
    lines = read_text(path).split("\n")
    for delimiter in ",;\t":
        try:
            rows = [
                [cell.strip() for cell in row] for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
            ]
        except csv.Error:
            continue
        for number, row in enumerate(rows[:100]):
            places = [[i for i, cell in enumerate(row) if name.casefold() in _spellings(cell)] for name in names]
            if all(places):
                if any(len(found) > 1 for found in places):
                    raise ModelError(f"{path.name}, line {number + 1}: two columns have the same name. Rename one")
                return _columns(path, rows, number, [found[0] for found in places])
    raise ModelError(f"{path.name} has no header row with the columns {listing(names)}. Add one above the numbers")


def _split(heading: str) -> tuple[str, str | None]:
    match = _HEADING.fullmatch(heading[:200])
    return (match[1], match[2]) if match else (heading, None)


def _spellings(heading: str) -> tuple[str, str]:
    return heading.casefold(), _split(heading)[0].casefold()


def _columns(path: Path, rows: list[list[str]], header: int, places: list[int]) -> list[Column]:
    cells: list[tuple[int, str]] = []
    for number, row in enumerate(rows[header + 1 :], header + 2):
        if not any(row) or _REMARK.match(row[0]):
            continue
        if any(row[len(rows[header]) :]):
            raise ModelError(f"{path.name}, line {number}: more cells than headings. Are there decimal commas?")
        cells += [(number, row[i].replace("−", "-") if i < len(row) else "") for i in places]
    for number, cell in cells:
        if not cell:
            raise ModelError(f"{path.name}, line {number}: a cell is empty. Fill it in, or remove the row")
        if not _NUMBER.fullmatch(cell) or not abs(float(cell.replace(",", "."))) < 1e100:
            raise ModelError(
                f"{path.name}, line {number}: {cell!r:.40} is not a number such as -1250.5. "
                "Leave out separators for thousands, and put units in the heading, as in 'angle (deg)'"
            )
    commas = [(number, cell) for number, cell in cells if "," in cell]
    if commas and (all(_THOUSANDS.fullmatch(cell) for _, cell in commas) or any("." in cell for _, cell in cells)):
        raise ModelError(
            f"{path.name}, line {commas[0][0]}: the comma in {commas[0][1]} could mark decimals or thousands. "
            "Save the file with decimal points and no separator for thousands"
        )
    values = [float(cell.replace(",", ".")) for _, cell in cells]
    return [Column(*_split(rows[header][i]), values[k :: len(places)]) for k, i in enumerate(places)]
