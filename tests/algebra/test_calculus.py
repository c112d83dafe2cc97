"""Values and derivatives of expression graphs, against SymPy's."""

import math
import operator

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from linkwright.algebra import expr as ex
from linkwright.algebra.calculus import Rates, adjoints, derivatives, dot, evaluate, substitute

x, y = ex.leaf(ex.COORDINATE, "x"), ex.leaf(ex.COORDINATE, "y")
sx, sy = sympy.symbols("x y")
HERE, SYMPY_HERE = {x: 0.3, y: 0.7}, {sx: 0.3, sy: 0.7}


def combined(operation, a, b):
    return tuple(map(operation, a, b))


def applied(name, a):
    ours, theirs = a
    return ex.call(name, ours), getattr(sympy, name)(theirs)


def grown(pairs):
    """One more operation, of those that any argument suits."""
    operations = st.sampled_from([operator.add, operator.sub, operator.mul, lambda a, b: a / (2 + b * b)])
    functions = st.sampled_from(["sin", "cos", "atan", "tanh"])
    return st.builds(combined, operations, pairs, pairs) | st.builds(applied, functions, pairs)


def assert_agree(ours, theirs):
    gradient = [float(theirs.diff(symbol).evalf(subs=SYMPY_HERE)) for symbol in (sx, sy)]
    forward = [derivatives([ours], ex.COORDINATE, lambda leaf, by=by: float(leaf is by))[0] for by in (x, y)]
    reverse = adjoints([(ours, 1.0)])
    assert evaluate([ours], HERE) == pytest.approx([float(theirs.evalf(subs=SYMPY_HERE))], abs=1e-12)
    assert evaluate(forward, HERE) == pytest.approx(gradient, abs=1e-12)
    assert evaluate([reverse.get(leaf, 0.0) for leaf in (x, y)], HERE) == pytest.approx(gradient, abs=1e-12)


@settings(derandomize=True, database=None, deadline=None, max_examples=25)
@given(st.recursive(st.sampled_from([(x, sx), (y, sy), (1.5, sympy.Rational(3, 2))]), grown, max_leaves=8))
def test_any_expression_has_sympys_value_and_gradient_both_ways(pair):
    assert_agree(*pair)


@pytest.mark.parametrize("name", ["tan", "asin", "acos", "sinh", "cosh", "exp", "log", "sqrt"])
def test_the_slope_of_each_other_function(name):
    assert_agree(*applied(name, (x * y, sx * sy)))


@pytest.mark.parametrize("exponent", [0, 1, 2, 7, -3, 0.5, 1.7])
def test_powers(exponent):
    assert_agree(ex.power(x + y * y, exponent), (sx + sy * sy) ** exponent)


def test_functions_of_two_arguments():
    assert_agree(ex.call("atan2", y, -x), sympy.atan2(sy, -sx))
    assert_agree(ex.power(x, y), sx**sy)


def test_a_second_time_derivative_is_carried_down_to_the_coordinates():
    rates = Rates()
    q, v, a, t = 0.3, 2.0, -5.0, 1.5
    state = {x: q, rates.of(x): v, rates.of(rates.of(x)): a, ex.t: t}
    expected = 2 * math.cos(q) * v + t * (math.cos(q) * a - math.sin(q) * v * v)
    assert evaluate(rates.expand([dot(dot(ex.t * ex.sin(x)))]), state) == pytest.approx([expected])


def test_a_velocity_constraint_is_differentiated_by_its_velocities():
    gradient = adjoints([(ex.sin(y) * dot(x) + y * y, 1.0)])
    assert list(gradient) == [x]
    assert evaluate([gradient[x]], HERE) == pytest.approx([math.sin(0.7)])


def test_substituting_numbers_leaves_a_float():
    assert substitute([x * y + ex.cos(x)], {x: 0.0}) == [1.0]


def test_a_value_outside_a_domain_is_nan():
    assert all(map(math.isnan, [ex.sqrt(-1.0), ex.call("log", 0.0), ex.divide(x, 0.0)]))
