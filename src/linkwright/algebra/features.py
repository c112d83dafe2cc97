"""Where a formula can change within less than a panel's nodes are apart: its switches, narrow bumps and fast waves.

Each is a level that a smoother expression inside the formula passes, so it can be found however narrow it is.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from linkwright.algebra import expr as ex
from linkwright.algebra.expr import Expr, Scalar
from linkwright.algebra.periodic import shapes_of_rises

_SATURATED = 36.0  # the exponential of minus this is rounding beside 1
_TAILS = (-1024.0, -64.0, -4.0, 4.0, 64.0, 1024.0)  # a bump such as 1/(1 + u^8) is within some of these values of u
_FAST = 3  # levels; splitting finds what passes fewer
_HIGH_POWER = 16  # a lower one makes a bump that is a third as wide as that of its base, or wider
_FLAT_TAIL = 4  # the tail of 1/(1 + u^n) shows in a series from afar if n is less
_ROUNDED_OFF = 1e-10  # a steep bump that is narrower only hides the rounding beside a sign, as friction's does
_LEVELS = {
    "sign": (0.0,),
    "atan2": (0.0,),  # of its first argument, where it jumps
    **dict.fromkeys(("exp", "cosh", "sinh", "sech", "logistic"), (-_SATURATED, _SATURATED)),
    "tanh": (-0.5 * _SATURATED, 0.5 * _SATURATED),
}


class Feature(NamedTuple):
    inner: Scalar
    levels: tuple[float, ...]  # rising
    period: float = 0.0  # with which the levels repeat, if they do; the last is then the first's repeat
    fewest: int = 1  # levels that must be passed within one panel for them to matter


def of_switch(node: Expr) -> Feature:
    if node.op == "piece":
        return Feature(node.args[0], tuple(node.data[1:]), node.data[0])
    return Feature(node.args[0], _LEVELS[node.op])


def of(roots: Sequence[Scalar]) -> list[Feature]:
    """All of them, with each after those that are inside it."""
    switches = [of_switch(node) for node in ex.nodes_of(roots, ex.SWITCH) if node.op in ("sign", "piece")]
    found = [each for each in dict.fromkeys([*switches, *of_formulas(roots)]) if isinstance(each.inner, Expr)]
    return sorted(found, key=lambda feature: len(ex.nodes_of([feature.inner], ex.VARYING)))


def of_formulas(roots: Sequence[Scalar]) -> Iterator[Feature]:
    """All but their signs and pieces."""
    nodes = ex.nodes_of(roots, ex.VARYING)
    shapes = shapes_of_rises(nodes)
    for node in ex.nodes_of(roots, ex.FUNCTION):
        if node.op in ("sin", "cos") and node not in shapes:
            yield Feature(node.args[0], (0.0, math.pi), math.pi, _FAST)
        elif node.op in _LEVELS and node.op != "sign":
            yield of_switch(node)
    powers = _powers(nodes)
    yield from (Feature(x, _LEVELS["exp"]) for x in _exponents(powers))
    yield from (Feature(x, _TAILS, fewest=_FAST) for x in _in_divisors(nodes, powers, 2))


def flat_arguments(roots: Sequence[Scalar]) -> list[Scalar]:
    """Beside the arguments of exp: what nears zero as a bump comes, of which the formula's series gives no warning."""
    nodes = ex.nodes_of(roots, ex.VARYING)
    powers = _powers(nodes)
    return [*_exponents(powers), *_in_divisors(nodes, powers, _FLAT_TAIL)]


def tailed_arguments(roots: Sequence[Scalar]) -> list[Scalar]:
    """The u of each bump such as 1/(1 + u^2). Its tail warns a series, unless a power or a function flattens that."""
    nodes = ex.nodes_of(roots, ex.VARYING)
    return list(_in_divisors(nodes, _powers(nodes), 2, _FLAT_TAIL))


class _Power(NamedTuple):
    base: Scalar
    exponent: Scalar
    factor: Scalar = 1.0


def _powers(nodes: Sequence[Expr]) -> dict[Scalar, _Power]:
    """The nodes that are a constant times a power of one base, be it typed as a power or as products."""
    powers: dict[Scalar, _Power] = {}
    for node in nodes:
        if node.op == "mul":
            a, b = node.args
            if a is b or a in powers or b in powers:
                first, second = (powers.get(x) or _Power(x, 1.0) for x in (a, b))
                if first.base is second.base:
                    powers[node] = _Power(first.base, first.exponent + second.exponent, first.factor * second.factor)
                for power, other in ((first, b), (second, a)):
                    if not ex.kinds_of(other) & ex.VARYING:
                        powers[node] = power._replace(factor=power.factor * other)
        elif node.op == "pow":
            powers[node] = _Power(*node.args)
    return powers


def _exponents(powers: dict[Scalar, _Power]) -> list[Scalar]:
    """A high power of b is negligible unless b is near 1 or -1, and there it is the exponential of these."""
    highest: dict[Scalar, Scalar] = {}
    for base, exponent, _ in powers.values():
        if abs(ex.value_of(exponent)) >= max(_HIGH_POWER, abs(ex.value_of(highest.get(base, 0.0)))):
            highest[base] = exponent
    return [0.5 * exponent * (base * base - 1.0) for base, exponent in highest.items()]


def _in_divisors(
    nodes: Sequence[Expr], powers: dict[Scalar, _Power], least: int, below: float = math.inf
) -> Iterator[Scalar]:
    """The u of each bump such as 1/(1 + u^n), for an n from `least` to just `below` another."""
    divisors = [node.args[1] for node in nodes if node.op == "div"]
    for node in ex.nodes_of(divisors, ex.VARYING) if powers else ():
        if node.op == "add" and (constants := [x for x in node.args if not ex.kinds_of(x) & ex.VARYING]):
            for base, exponent, factor in (powers[x] for x in node.args if x in powers):
                if least <= ex.value_of(exponent) < below:
                    ratio = ex.divide(factor, ex.total(constants))
                    if ex.value_of(exponent) > 2 and ex.value_of(ratio) * _ROUNDED_OFF ** ex.value_of(exponent) > 1:
                        continue
                    yield base * ex.power(ratio, ex.divide(1.0, exponent)) if ex.value_of(ratio) > 0 else base


def _base(x: Scalar) -> Scalar | None:
    """What x is the square of, if it is one."""
    return x.args[0] if isinstance(x, Expr) and x.op == "mul" and x.args[0] is x.args[1] else None


def centres(roots: Sequence[Scalar]) -> list[Scalar]:
    """What passes zero in the middle of each smooth step or bump: u in tanh(u), in 1/cosh(u) and in exp(-u^2)."""
    nodes = ex.nodes_of(roots, ex.VARYING)
    steps = [node.args[0] for node in nodes if node.op in ("tanh", "sech", "logistic")]
    exponents = ex.nodes_of([node.args[0] for node in nodes if node.op == "exp"], ex.VARYING)
    return steps + [base for node in exponents if (base := _base(node)) is not None]
