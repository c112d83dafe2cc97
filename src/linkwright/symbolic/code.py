"""The equations as source code that stands alone. The user's names appear only in comments and strings."""

from __future__ import annotations

import re
import textwrap
from typing import TYPE_CHECKING, Any

import sympy
from sympy.printing.c import C99CodePrinter
from sympy.printing.numpy import NumPyPrinter

from linkwright.errors import AnalysisError

if TYPE_CHECKING:
    from linkwright.symbolic.result import Equations

_MEANING = """\
M(q) a = f(t, q, v) + A(q)^T lambda and A(q) a = c(t, q, v), where a is the rate of v, and v that of q.
Everything is in SI units and radians."""


def _comment(eq: Equations) -> list[str]:
    lines = [f"The equations of motion of: {eq.model.name or 'a mechanism'}", "", *_MEANING.split("\n"), ""]
    lines += [f"q[{i}] is {name}: {meaning}" for i, (name, meaning) in enumerate(eq.definitions.items())]
    lines += [f"p[{i}] is {name}" for i, name in enumerate(_parameters(eq))]
    for note in eq.notes:
        lines += ["", *textwrap.wrap(note, 100)]
    # Nothing is left that could end a comment, join two lines, or declare an encoding.
    return [re.sub(r"[^ -~]|[\\?]|(?<=coding)[:=]", "_", line) for line in lines]


def _parameters(eq: Equations) -> dict[str, float]:
    return eq.parameters | dict.fromkeys(eq.unknown_forces, 0.0)


def _program(eq: Equations) -> tuple[list[tuple[Any, Any]], dict[str, Any]]:
    """Common parts in running order, and the arrays M, f, A and c in terms of them."""
    if not eq.coordinates:
        raise AnalysisError("Nothing moves in this model, so there are no equations of motion to write.")
    inputs = {"q": eq.q, "v": eq.q_dot, "p": list(map(sympy.Symbol, _parameters(eq)))}
    slots = {x: sympy.Symbol(f"{array}[{i}]") for array, symbols in inputs.items() for i, x in enumerate(symbols)}
    slots[sympy.pi] = sympy.pi.evalf(17)
    arrays = {"M": eq.mass_matrix, "f": eq.forcing, "A": eq.jacobian, "c": eq.bias}
    if not eq.mass_matrix.free_symbols.isdisjoint(eq.q_ddot):
        raise AnalysisError("A load is not linear in the accelerations, so the equations have no mass matrix to write.")
    entries = [x.xreplace(slots) for array in arrays.values() for x in array]
    common, entries = sympy.cse(entries, sympy.numbered_symbols("w"), order="none")
    values = iter(entries)
    return common, {name: [next(values) for _ in array] for name, array in arrays.items()}


def python_source(eq: Equations) -> str:
    (common, arrays), n, m = _program(eq), len(eq.coordinates), len(eq.multipliers)
    show = NumPyPrinter({"order": "none"}).doprint
    shapes = {"M": f".reshape({n}, {n})", "A": f".reshape({m}, {n})"}
    body = [f"    {name} = {show(value)}" for name, value in common]
    for name, values in arrays.items():
        body += [
            f"    {name} = numpy.array([",
            *(f"        {show(x)}," for x in values),
            f"    ], float){shapes.get(name, '')}",
        ]
    head, lines = "\n".join(f"# {line}".rstrip() for line in _comment(eq)), "\n".join(body)
    return f'''{head}

import numpy

PARAMETERS = {list(_parameters(eq).values())!r}
START = {list(eq.start.values())!r}


def equations(t, q, v, p=PARAMETERS):
    """M, f, A and c."""
{lines}
    return M, f, A, c


def accelerations(t, q, v, p=PARAMETERS):
    M, f, A, c = equations(t, q, v, p)
    matrix = numpy.block([[M, A.T], [A, numpy.zeros(({m}, {m}))]])
    return numpy.linalg.solve(matrix, numpy.concatenate([f, c]))[:{n}]
'''


def c_source(eq: Equations) -> str:
    (common, arrays), parameters = _program(eq), _parameters(eq)
    show = C99CodePrinter({"order": "none", "math_macros": {}}).doprint  # strict C99 has no M_SQRT2
    body = [f"const double {name} = {show(value)};" for name, value in common]
    body += [f"{name}[{i}] = {show(x)};" for name, values in arrays.items() for i, x in enumerate(values)]
    head = "\n".join(f"// {line}".rstrip() for line in _comment(eq))
    lines = textwrap.indent("\n".join(body), "    ")
    return f"""{head}

#include <math.h>

enum {{ COORDINATES = {len(eq.coordinates)}, CONSTRAINTS = {len(eq.multipliers)}, PARAMETERS = {len(parameters)} }};
const double parameters[] = {{{", ".join(map(repr, parameters.values())) or "0"}}};
const double start[] = {{{", ".join(map(repr, eq.start.values()))}}};

// Fills M and A, row by row, and f and c. With no constraints, A and c are not touched.
void equations(double t, const double *q, const double *v, const double *p, double *M, double *f, double *A, double *c)
{{
    (void)t, (void)q, (void)v, (void)p, (void)A, (void)c;
{lines}
}}
"""
