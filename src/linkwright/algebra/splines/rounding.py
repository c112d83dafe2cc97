"""How finely the columns of a table were typed or saved, and how far its points scatter.

Rounding to a step q adds an error whose variance is q^2/12. A rounded x is made evenly spaced, or else its error
times the slope is added to that of y.
"""

import math
from decimal import Decimal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from linkwright.algebra.splines.stretch import Floats, Stretch

MEASURED_MISS = 5.0  # standard deviations
_UNIFORM = math.sqrt(12)  # a step of rounding, in standard deviations of its error
FINEST = 1e-10  # of y's size: a smaller error is that of arithmetic
_ROUNDED_MISS = 0.7  # of the last digit: half of it is the rounding, and the rest is the fit's own error
_CHOSEN = 0.003  # of the range: a coarser last digit is that of values which someone chose
_TRUSTED = 12  # significant digits: 0.30000000000000004 is 0.3
_COINCIDENCE = 3  # values that may all end in a zero by chance
_WIDEST_RATIO = 1e3  # between the errors of one column, to keep a fit to them well conditioned
_ALIKE = 1.5  # the ratio within which two estimates of one scatter agree
_BY_CHANCE = 2.5  # standard deviations, of a count of changes of sign
_MOST_SCATTER = 0.01  # of the range: larger steps to and fro are the shape itself
_MEDIAN_SIZE = 0.6745  # of a normal variable, in standard deviations


def with_errors(x: Floats, y: Floats, size: float) -> Stretch:
    """The points, each with the error that its digits or a plain scatter give it. `size` is the range of y."""
    of_x, of_y = last_digits(x), last_digits(y)
    is_exact = np.median(of_y) > _CHOSEN * size
    deviation = np.maximum(0.0 if is_exact else of_y, np.full(len(y), FINEST * abs(y).max())) / _UNIFORM
    if np.median(of_x) <= _CHOSEN * np.ptp(x):
        # Whole degrees may be rounded or exact. They are rounded if that explains how rough the points are.
        even = np.linspace(x[0], x[-1], len(x))
        both = np.hypot(deviation, np.gradient(y, x) * of_x / _UNIFORM)
        typed, evened = (abs(_differences(each, y, deviation, _order(x))).sum() for each in (x, even))
        if (abs(x - even) <= of_x.max()).all() and _ALIKE * evened < typed:
            x = even
        elif 1 / _ALIKE**2 < _roughness(x, y, both) < _ALIKE < _roughness(x, y, deviation):
            return Stretch(x, y, np.maximum(both, both.max() / _WIDEST_RATIO), _ROUNDED_MISS * _UNIFORM)
    if is_exact:
        return Stretch(x, y, np.zeros(len(y)), 0.0)
    if measured := _scatter(x, y, deviation.max()):
        return Stretch(x, y, np.full(len(y), measured), MEASURED_MISS)
    return Stretch(x, y, deviation, _ROUNDED_MISS * _UNIFORM)


def last_digits(values: Floats) -> Floats:
    """The step to which each was rounded: a gauge's division, so many significant digits, or single precision."""
    typed = [Decimal(f"{value:.{_TRUSTED}g}").normalize() for value in values]
    places = np.array([int(number.as_tuple().exponent) for number in typed])
    finest = int(places.min())
    step = math.gcd(*(int((number - typed[0]).scaleb(-finest)) for number in typed)) * Decimal(10) ** finest
    steps = np.full(len(values), float(step))
    digits = max(len(number.as_tuple().digits) for number in typed)
    by_digits = np.array([10.0 ** (number.adjusted() + 1 - digits) if number else 0.0 for number in typed])
    if len(set(values[by_digits > _ALIKE * steps])) > _COINCIDENCE:
        steps = np.maximum(steps, by_digits)
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)
    if (abs(single - values) <= 10.0**places).all():
        steps = np.maximum(steps, np.spacing(abs(single)))
    return np.asarray(np.maximum(steps, steps.max() / _WIDEST_RATIO))


def greatest_errors(table: Stretch) -> Floats:
    """Deviations that allow for the rounding of values that are taken as exact, and for a scatter that is not plain."""
    x, y = table.x, table.y
    errors = np.maximum(table.deviation, last_digits(y) / _UNIFORM)
    most = np.inf if _alternates(x, y) else _MOST_SCATTER * np.ptp(y)
    return np.maximum(errors, np.minimum(errors * _roughness(x, y, errors), most))


def _roughness(x: Floats, y: Floats, deviation: Floats) -> float:
    """How many times `deviation` the points err at most, to judge by differences in which a smooth law is small."""
    return _typical(_differences(x, y, deviation, _order(x)))


def _order(x: Floats) -> int:
    return min(8, 2 * len(x) // 3)


def _scatter(x: Floats, y: Floats, rounding: float) -> float | None:
    """The standard deviation of measured values, if it is plainly more than that of their rounding.

    The differences of a smooth law shrink as their order grows. Those of random errors keep one size.
    """
    if not _alternates(x, y):
        return None
    low, high = (_differences(x, y, np.ones(len(y)), order) for order in (4, 8))
    coarse, fine = _typical(low), _typical(high)
    doubt = 1 + 4 / math.sqrt(len(high))  # too low an estimate would have the fit chase the errors
    is_random = fine / _ALIKE < coarse < _ALIKE * fine
    if is_random and max(_UNIFORM / 2, doubt**2) * rounding < fine < _MOST_SCATTER * np.ptp(y):
        return doubt * fine
    return None


def _alternates(x: Floats, y: Floats) -> bool:
    """Whether differences change their sign more often than chance would have it, as those of random errors do."""
    signs = np.sign(_differences(x, y, np.ones(len(y)), 4))
    return bool(-signs[1:] @ signs[:-1] > _BY_CHANCE * math.sqrt(len(signs)))


def _typical(errors: Floats) -> float:
    return float(np.median(abs(errors))) / _MEDIAN_SIZE if len(errors) else 0.0


def _differences(x: Floats, y: Floats, deviation: Floats, order: int) -> Floats:
    """Divided differences outside dwells, each over the size that the deviations would give it."""
    if order >= len(x):
        return np.empty(0)
    xs, ys, errors = (sliding_window_view(each, order + 1) for each in (x, y, deviation))
    own = (xs - xs[:, :1]) / np.ptp(xs, axis=1, keepdims=True)
    weights = np.column_stack([1 / np.delete(own - own[:, [i]], i, axis=1).prod(axis=1) for i in range(order + 1)])
    differences = (weights * (ys - ys[:, :1])).sum(axis=1) / np.linalg.norm(weights * errors, axis=1)
    return np.asarray(differences[np.ptp(ys, axis=1) > 0])
