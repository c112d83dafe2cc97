"""Reads tables of measured data, and makes functions of them."""

import itertools
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from linkwright import dimensions as dim
from linkwright.algebra import expr as ex
from linkwright.algebra.piecewise import interpolate
from linkwright.errors import ModelError
from linkwright.model import parser, terms
from linkwright.model.schema import TableSpec
from linkwright.model.scope import under
from linkwright.model.spreadsheet import read_columns
from linkwright.model.terms import Term
from linkwright.model.units import Units


def read_table(name: str, spec: TableSpec, folder: Path, units: Units) -> Callable[[Term], Term]:
    with under(f"tables.{name}"):
        if not re.fullmatch(parser.NAME, name) or name in (*terms.ARITY, "distance", "initial", "rate"):
            raise ModelError("a table's name has letters, digits and _, and is not that of a function")
        xs, ys, x_unit, y_unit = _data(spec, folder)
        if xs[0] > xs[-1]:
            xs, ys = xs[::-1], ys[::-1]
        for a, b in itertools.pairwise(xs):
            if not a < b:
                raise ModelError(f"x must rise or fall all the way, but {a:g} is next to {b:g}")
        if spec.periodic and not math.isclose(ys[0], ys[-1], abs_tol=1e-9 * max(map(abs, ys))):
            raise ModelError(
                f"a periodic table ends where it starts, but y goes from {ys[0]:g} to {ys[-1]:g}. Add a last row"
            )
        x_one, y_one = (
            parser.with_unit(1, unit, units) if unit else Term(1.0, plain=True) for unit in (x_unit, y_unit)
        )

    def function(x: Term) -> Term:
        with under(f"tables.{name}.x_unit"):
            if x_one.typed and x.is_bare:
                x = Term(terms.convert(x, x_one.dimension, units), x_one.dimension)
            size = ex.value_of(terms.convert(x_one, x.dimension, units))
        if (
            not spec.periodic
            and not xs[0] <= ex.value_of(x.value) / size <= xs[-1]
            and not ex.kinds_of(x.value) & ex.VARYING
        ):
            raise ModelError(f"the table {name} covers only {xs[0]:g} to {xs[-1]:g} {x_unit or ''}".strip())
        y = interpolate(x.value, [each * size for each in xs], ys, spec.periodic, name, x.dimension)
        return Term(y * y_one.value, y_one.dimension, y_one.typed and y_one.dimension != dim.NUMBER)

    return function


def table_path(folder: Path, name: str) -> Path:
    return (folder / name.replace("\\", "/")).resolve()


def _data(spec: TableSpec, folder: Path) -> tuple[list[float], list[float], str | None, str | None]:
    if spec.file is None:
        xs, ys, x_unit, y_unit = _numbers("x", spec.x), _numbers("y", spec.y), spec.x_unit, spec.y_unit
    else:
        path = table_path(folder, spec.file)
        if not path.is_relative_to(folder.resolve()):
            raise ModelError(f"'{spec.file}' is outside the model's folder. Copy it there")
        if not (isinstance(spec.x, str) and isinstance(spec.y, str)):
            raise ModelError("with a file, x and y name its columns")
        x, y = read_columns(path, [spec.x, spec.y])
        xs, ys, x_unit, y_unit = x.values, y.values, x.unit_or(spec.x_unit), y.unit_or(spec.y_unit)
    if len(xs) != len(ys) or len(xs) < 2:
        raise ModelError(f"x and y need the same number of values, at least two. They have {len(xs)} and {len(ys)}")
    return xs, ys, x_unit, y_unit


def _numbers(key: str, raw: Any) -> list[float]:
    if not isinstance(raw, list | tuple) or not all(type(x) in (int, float) and abs(x) < 1e100 for x in raw):
        raise ModelError(f"{key} must be a list of plain numbers, whose unit is {key}_unit, or a column of a 'file'")
    return [float(x) for x in raw]
