"""Lagrangian mechanics as small functions of the local tuple (t, q, v).

They ask only for arithmetic and `diff`, so they serve SymPy expressions and this package's polynomials alike.
q and v are each one value or a sequence of them, and a result has the same shape.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import sympy


class Local(NamedTuple):
    """Time, coordinates and velocities."""

    t: Any
    q: Any
    v: Any


OfLocal = Callable[[Local], Any]
_SEQUENCES = (tuple, list, sympy.MatrixBase)


def flat(x: Any) -> list[Any]:
    """The values in a structure of sequences, in order."""
    return [leaf for part in x for leaf in flat(part)] if isinstance(x, _SEQUENCES) else [x]


def each(function: Callable[..., Any], x: Any, *others: Any) -> Any:
    """A function applied throughout structures of one shape."""
    if not isinstance(x, _SEQUENCES):
        return function(x, *others)
    parts = [each(function, *row) for row in zip(x, *others, strict=True)]
    return Local(*parts) if isinstance(x, Local) else tuple(parts)


def compose(*functions: Callable[..., Any]) -> Callable[..., Any]:
    """compose(f, g)(x) is f(g(x))."""
    return functools.reduce(lambda f, g: lambda *args: f(g(*args)), functions)


def square(x: Any) -> Any:
    """A number times itself, or a vector's inner product with itself."""
    return sum(part * part for part in flat(x))


def slope(f: Any, variable: Any) -> Any:
    return sympy.S.Zero if isinstance(f, int | float) else f.diff(variable)


def time_derivative(f: Any, local: Local, a: Any = ()) -> Any:
    """The rate of f, an expression in the variables of `local`. It needs the accelerations a if it holds velocities."""
    rates = [*zip(flat(local.q), flat(local.v)), *zip(flat(local.v), flat(a))]
    return each(lambda x: sum((slope(x, variable) * rate for variable, rate in rates), slope(x, local.t)), f)


def _on_variables(function: Callable[..., Any]) -> Callable[..., Any]:
    """Lets a function that differentiates by its arguments take any values for them."""

    def anywhere(local: Sequence[Any], *more: Any) -> Any:
        local = Local(*local)
        values = flat([local, more])
        if all(getattr(x, "is_symbol", False) for x in values) and len(set(values)) == len(values):
            return function(local, *more)
        variables = each(lambda _: sympy.Dummy(real=True), (local, *more))
        pairs = {variable: sympy.sympify(x, strict=True) for variable, x in zip(flat(variables), values)}
        return each(lambda x: sympy.sympify(x, strict=True).subs(pairs, simultaneous=True), function(*variables))

    return anywhere


def partial(slot: int) -> Callable[[OfLocal], OfLocal]:
    """The derivative of a function by time (0), the coordinates (1) or the velocities (2)."""

    def operator(f: OfLocal) -> OfLocal:
        def derivative(local: Local) -> Any:
            value = f(local)
            return each(lambda variable: each(lambda x: slope(x, variable), value), local[slot])

        return _on_variables(derivative)

    return operator


def F_to_C(F: OfLocal) -> OfLocal:
    """Lift a change of coordinates, x = F(local), to a change of local tuples. F may depend on time."""

    def C(local: Local) -> Local:
        x = F(local)
        return Local(local.t, x, time_derivative(x, local))

    return _on_variables(C)


def momentum(L: OfLocal) -> OfLocal:
    """The generalised momenta, dL/dv."""
    return partial(2)(L)


def energy(L: OfLocal) -> OfLocal:
    """The energy function, v dL/dv - L."""

    def h(local: Local) -> Any:
        value = L(local)
        return sum(v * slope(value, v) for v in flat(local.v)) - value

    return _on_variables(h)


def euler_lagrange(L: OfLocal) -> Callable[[Local, Any], Any]:
    """d/dt dL/dv - dL/dq, as a function of a local tuple and the accelerations."""

    def residuals(local: Local, a: Any) -> Any:
        value = L(local)
        return each(lambda q, v: time_derivative(slope(value, v), local, a) - slope(value, q), local.q, local.v)

    return _on_variables(residuals)
