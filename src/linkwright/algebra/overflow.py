"""Quotients by exponentials, such as the pulse 1/cosh(u)^2 and the step 1/(1 + exp(u)), as products that stay finite.

Far from the pulse or the step, the divisor is beyond the largest float, and its derivatives get there sooner.
"""

import math
from collections import Counter

from linkwright.algebra import expr as ex
from linkwright.algebra.expr import Expr, Scalar


def without_overflow(x: Scalar) -> Scalar:
    """The same value. Anything but such a quotient is returned as it is."""
    if not isinstance(x, Expr) or x.op != "div":
        return x
    above, below = map(_factors, x.args)
    if not any(map(_inverse, below)):
        return x
    found: Scalar = 1.0
    for divisor in below:
        for factor in above:
            if (ratio := _ratio(factor, divisor)) is not None:
                count = min(above[factor], below[divisor])
                above[factor] -= count
                below[divisor] -= count
                found *= ex.power(ratio, count)
        found *= ex.power(_inverse(divisor) or ex.divide(1.0, divisor), below[divisor])
    return math.prod((ex.power(factor, count) for factor, count in above.items()), start=found)


def _factors(x: Scalar) -> Counter[Scalar]:
    """Each with its power."""
    powers = Counter([x])
    for node in reversed(ex.nodes_of([x], ex.FUNCTION)):
        if node.op == "mul" and (count := powers.pop(node, 0)):
            for factor in node.args:
                powers[factor] += count
    return powers


def _inverse(x: Scalar) -> Scalar | None:
    """Of cosh(u), of exp(u), or of c + k exp(u)."""
    match x:
        case Expr(op="cosh", args=(u,)):
            return ex.call("sech", u)
        case Expr(op="exp", args=(u,)):
            return ex.call("exp", -u)
    if step := _step(x):
        c, k, u = step
        return ex.call("logistic", math.log(c / k) - u) / c
    return None


def _ratio(factor: Scalar, divisor: Scalar) -> Scalar | None:
    """Of two that grow equally fast: sinh(u) to cosh(u), or exp(u) to c + k exp(u)."""
    match factor, divisor:
        case Expr(op="sinh", args=(u,)), Expr(op="cosh", args=(v,)) if _is_same(u, v):
            return ex.call("tanh", u)
        case Expr(op="exp", args=(u,)), _ if (step := _step(divisor)) and _is_same(u, step[2]):
            return ex.call("logistic", u - math.log(step[0] / step[1])) / step[1]
    return None


def _step(x: Scalar) -> tuple[float, float, Scalar] | None:
    """The c, k and u of c + k exp(u), with numbers c and k of one sign."""
    match x:
        case Expr(op="add", args=(Expr(op="exp", args=(u,)), float(c))):
            k = 1.0
        case Expr(op="add", args=(Expr(op="mul", args=(Expr(op="exp", args=(u,)), float(k))), float(c))):
            pass
        case _:
            return None
    return (c, k, u) if c / k > 0 else None


def _is_same(a: Scalar, b: Scalar) -> bool:
    """Whether they were typed alike."""
    pairs = [(a, b)]
    for x, y in pairs:
        if x == y:
            continue
        if not (isinstance(x, Expr) and isinstance(y, Expr)) or (x.op, x.data, len(x.args)) != (
            y.op,
            y.data,
            len(y.args),
        ):
            return False
        pairs += set(zip(x.args, y.args)).difference(pairs)
    return True
