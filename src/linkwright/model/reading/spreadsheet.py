"""Columns of numbers from CSV, as spreadsheets save it."""

import csv
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from linkwright.errors import ModelError, Source, listing
from linkwright.files import read_text
from linkwright.limits import LARGEST_NUMBER
from linkwright.model.values.units import is_unit, parse_unit

_HEADING = re.compile(r"(.*?)\s*(?:[\[(]([^\[\]()]*)[\])])?", re.DOTALL)
_SUFFIX = re.compile(r"(?:\s+in\s+|\s*[_/]\s*|\s+)(.+)")  # as in x_mm, x/mm, x mm and x in mm
_NUMBER = re.compile(r"[-+]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_ERROR = re.compile(r"#[¡¿]?[^\W\d][\w/.]*([!?]?)")  # in any language: #N/A, #WERT!, #¡DIV/0!, #HIÁNYZIK
ONE_HEIGHT = 1e-6  # of the points' spread: heights that differ by less are a CAD program's rounding


class Column(NamedTuple):
    name: str
    unit: str | None  # from a heading such as "angle (deg)" or "angle [deg]"
    values: list[float]

    def unit_or(self, stated: str | None) -> str | None:
        """The column's unit, given one that is stated elsewhere. The two must agree."""
        if self.unit and stated:
            (size, dimension), (other_size, other) = parse_unit(self.unit), parse_unit(stated)
            if not math.isclose(size, other_size) or not dimension.fits(other):  # N*m is also N*m/rad
                raise ModelError(f"the column '{self.name}' is in {self.unit} by its heading, not in {stated}")
        return stated or self.unit


class _Heading(NamedTuple):
    place: int
    name: str
    unit: str | None


class PointsInDoubt(ModelError):
    """Every point in the file, as in 1.250, may mark decimals or thousands."""


def read_columns(path: Path, names: Sequence[str], optional: Sequence[str] = (), points: bool = False) -> list[Column]:
    """The named columns, and then those of `optional` that are there and not blank.

    The header is the first row that has all the names, with commas, semicolons or tabs. A plain list of x and y needs
    none. With `points`, the user has stated that a point marks decimals.
    """
    text = read_text(path)
    lines, tables = text.split("\n"), []
    for delimiter in ",;\t":
        try:
            rows = _rows(lines, delimiter)
        except csv.Error:
            continue
        tables.append(rows[:100])
        for number, row in enumerate(rows[:100]):
            found = [_headings(row, name) for name in names]
            if all(found):
                if any(len(each) > 1 for each in found):
                    with Source(text, path):
                        raise _mistake(path, number + 1, "two columns have the same name. Rename one")
                extra = [each for name in optional for each in _headings(row, name)]
                filled = [x for x in extra if any(any(below[x.place : x.place + 1]) for below in rows[number + 1 :])]
                with Source(text, path):
                    return _columns(path, rows, number, [each[0] for each in found] + filled, delimiter, points)
    if [name.casefold() for name in names] == ["x", "y"]:
        with Source(text, path):
            if listed := _plain_list(path, lines, points):
                return listed
    missing = f"{path.name} has no header row with the columns {listing(names)}."
    if seen := _likely_header(tables):
        raise ModelError(
            f"{missing} Its headings are {listing(f'{cell[:40]!r}' for cell in seen)}. "
            "A heading is the name, and then any unit in brackets, as in 'x (mm)'"
        )
    raise ModelError(f"{missing} Add one above the numbers, with any unit in brackets, as in 'x (mm)'")


def _rows(lines: list[str], delimiter: str) -> list[list[str]]:
    """One for each line, so that an error can name it. A quoted cell with line breaks is followed by empty rows."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows: list[list[str]] = []
    for row in reader:
        rows.append([cell.strip() for cell in row])
        rows += [[] for _ in range(reader.line_num - len(rows))]
    return rows


def _plain_list(path: Path, lines: list[str], points: bool) -> list[Column] | None:
    """x and y, if the very first row is two or three numbers. CAD programs part them by spaces too."""
    for delimiter in ",;\t ":
        with suppress(csv.Error):
            rows = _rows(lines, delimiter)
            first = list(takewhile(bool, next(filter(any, rows), [])))
            if len(first) in (2, 3) and all(_NUMBER.fullmatch(cell.replace("−", "-")) for cell in first):
                break
    else:
        return None
    headings = [_Heading(place, "xyz"[place], None) for place in range(len(first))]
    columns = _columns(path, rows, -1, headings, delimiter, points)
    x, y, *z = (max(column.values) - min(column.values) for column in columns)
    if z and z[0] > ONE_HEIGHT * max(x, y):
        raise ModelError(
            f"{path.name} has no header, and its third column is not one height z. "
            "Add a header that says which columns are x and y, as in 'x (mm)'"
        )
    return columns[:2]


def _mistake(path: Path, line: int, problem: str) -> ModelError:
    return ModelError(f"{path.name}, line {line}: {problem}", line=line)


def _split(heading: str) -> tuple[str, str | None]:
    match = _HEADING.fullmatch(heading[:200])
    return (match[1], match[2]) if match else (heading, None)


def _headings(row: list[str], name: str) -> list[_Heading]:
    """Those that are the name, with any unit in brackets. If there are none, those that add a unit without brackets."""
    key, size = name.casefold(), len(name)
    plain = [
        _Heading(i, *_split(cell)) for i, cell in enumerate(row) if key in (cell.casefold(), _split(cell)[0].casefold())
    ]
    return plain or [
        _Heading(i, cell[:size], suffix[1])
        for i, cell in enumerate(row)
        if cell[:size].casefold() == key and (suffix := _SUFFIX.fullmatch(cell[size:200])) and is_unit(suffix[1])
    ]


def _likely_header(tables: list[list[list[str]]]) -> list[str]:
    """The fullest row above the numbers, as split by the delimiter that garbles the fewest of them."""

    def garbled(rows: list[list[str]]) -> int:
        return sum(bool(_NUMBER.match(cell)) and not _NUMBER.fullmatch(cell) for row in rows for cell in row)

    above = takewhile(lambda row: not any(map(_NUMBER.match, row)), min(tables, key=garbled, default=[]))
    return max(reversed([[cell for cell in row if cell] for row in above]), key=len, default=[])


def _is_remark(row: list[str]) -> bool:
    """Whether a row starts with # because its writer meant to hide it, and not with a spreadsheet's error."""
    first, has_more = row[0], any(row[1:])
    if set(first) == {"#"}:  # a number too wide for its column, or a ruled line
        return not has_more
    if error := _ERROR.fullmatch(first):
        is_marked = bool(error[1]) or "/" in first or first.upper() == "#NV"
        return not any(map(_NUMBER.match, row[1:])) and not (first.isupper() and (is_marked or has_more))
    return first.startswith("#")


def _columns(
    path: Path, rows: list[list[str]], header: int, headings: list[_Heading], delimiter: str, points: bool
) -> list[Column]:
    """Those below the row `header`, which is -1 if there is none."""
    cells: list[tuple[int, str]] = []
    width = len(rows[header]) if header >= 0 else len(headings)
    for number, row in enumerate(rows[header + 1 :], header + 2):
        if not any(row) or _is_remark(row):
            continue
        if any(row[width:]):
            raise _mistake(path, number, "more cells than headings. Are there decimal commas?")
        cells += [(number, row[i].replace("−", "-") if i < len(row) else "") for i, _, _ in headings]
    units = [cell.removeprefix("in ").strip("()[] -") for _, cell in cells[: len(headings)]]
    if any(units) and all(not unit or (not _NUMBER.fullmatch(unit) and is_unit(unit)) for unit in units):
        headings = [
            x._replace(unit=Column(x.name, x.unit, []).unit_or(unit or None)) for x, unit in zip(headings, units)
        ]
        del cells[: len(headings)]
    for number, cell in cells:
        if not cell:
            raise _mistake(path, number, "a cell is empty. Fill it in, or remove the row")
        if cell.startswith(("#", "Err:")):
            raise _mistake(path, number, f"{cell!r:.40} is a spreadsheet's error. Mend the cell, or remove the row")
        if not _NUMBER.fullmatch(cell) or not abs(float(cell.replace(",", "."))) < LARGEST_NUMBER:
            raise _mistake(
                path,
                number,
                f"{cell!r:.40} is not a number such as -1250.5. "
                "Leave out separators for thousands, and put units in the heading, as in 'angle (deg)'",
            )
    _check_commas(path, cells)
    if delimiter != "," and not points:
        _check_points(path, [cells[k :: len(headings)] for k in range(len(headings))], delimiter)
    values = [float(cell.replace(",", ".")) for _, cell in cells]
    return [Column(name, unit, values[k :: len(headings)]) for k, (_, name, unit) in enumerate(headings)]


def _check_commas(path: Path, cells: list[tuple[int, str]]) -> None:
    commas = [(number, cell) for number, cell in cells if "," in cell]
    points = [(number, cell) for number, cell in cells if "." in cell]
    if commas and points and all(_THOUSANDS.fullmatch(cell) for _, cell in points):
        raise _ambiguous(path, *points[0])
    if commas and (points or all(_THOUSANDS.fullmatch(cell) for _, cell in commas)):
        raise _ambiguous(path, *commas[0])


def _check_points(path: Path, columns: list[list[tuple[int, str]]], delimiter: str) -> None:
    """Semicolons come from lands where 1.250 is 1250. Tabs come from anywhere, so whole numbers must suggest it."""
    points = sorted((number, cell) for column in columns for number, cell in column if "." in cell)
    among_whole = any(len({"." in cell for _, cell in column}) == 2 for column in columns)
    if points and all(_THOUSANDS.fullmatch(cell) for _, cell in points) and (delimiter == ";" or among_whole):
        raise PointsInDoubt.like(_ambiguous(path, *points[0]))


def _ambiguous(path: Path, line: int, cell: str) -> ModelError:
    mark = "comma" if "," in cell else "point"
    return _mistake(
        path,
        line,
        f"the {mark} in {cell} could mark decimals or thousands. "
        f"Save the file with no separator for thousands, and one kind of decimal mark. If these are decimals, "
        f"write {cell}0",
    )
