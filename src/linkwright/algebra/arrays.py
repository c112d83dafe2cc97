"""Expressions in one variable, worked out at many values of it with NumPy."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from linkwright.algebra.expr import VARYING, Expr, Scalar, nodes_of, value_of

Floats = NDArray[np.float64]

_UFUNCS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in "sin cos tan sinh cosh tanh exp log sqrt floor sign".split()},  # noqa: SIM905
    **{name: getattr(np, "arc" + name[1:]) for name in ("asin", "acos", "atan", "atan2")},
    "sech": lambda x: 1 / np.cosh(x),
    "logistic": lambda x: 1 / (1 + np.exp(-x)),
    "add": lambda *terms: functools.reduce(np.add, terms),
    "mul": np.multiply,
    "div": np.divide,
    "pow": np.power,
    "angle": lambda y, x: np.unwrap(np.arctan2(y, x)),
}


def _pieces(x: Floats, table: Sequence[float]) -> Floats:
    period, first, pieces = table[0], table[1], len(table) - 2
    turns = np.floor((x - first) / period) if period else 0.0
    return np.asarray(turns * pieces + np.searchsorted(table[2:-1], x - turns * period, side="right"), np.float64)


def tabulate(roots: Sequence[Scalar], variable: Expr, values: ArrayLike) -> Floats:
    """A row for each root. Parameters have the values that they were read with. Outside a domain the value is NaN."""
    at = np.atleast_1d(np.asarray(values, np.float64))
    known: dict[Any, Any] = {variable: at}
    with np.errstate(all="ignore"):
        for node in nodes_of(roots, VARYING, known):
            args: list[Any] = [known[arg] if arg in known else value_of(arg) for arg in node.args]
            if node.op == "piece":
                known[node] = _pieces(args[0], node.data)
            elif node.op == "pick":
                known[node] = np.take(node.data, np.nan_to_num(args[0]).astype(int) % len(node.data))
            else:
                known[node] = _UFUNCS[node.op](*args)
    return np.array([np.broadcast_to(known[x] if x in known else value_of(x), at.shape) for x in roots])


def largest(values: Floats) -> float:
    """In size, or zero of none."""
    return float(abs(values).max(initial=0.0))
