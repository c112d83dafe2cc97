"""Four-bars in closed form, many at a time, for searching. Each design that is found is then checked by a sweep.

The crank turns about O2 and carries A; the coupler runs from A to B; the rocker turns about O4. The crank's angle is
measured from the line O2-O4, whose length is 1 here.
"""

import math
from typing import Any

import numpy as np

from linkwright.kernel.layout import Floats

Points = np.ndarray[Any, np.dtype[np.complex128]]
SLENDER = 5  # times the ratio that is allowed: the longest link over the shortest, so that none shrinks to nothing


def coupler_direction(A: Points, b: Floats, c: Floats, branch: Floats) -> Points:
    """The unit vector from A to B, which is to the left of A-O4 on branch 1. NaN where the loop cannot close."""
    span = 1 - A
    square = span.real**2 + span.imag**2
    along = (square + b * b - c * c) / (2 * b)
    return span * (along + 1j * branch * np.sqrt(square - along * along)) / square


def branch_of(A: Points, B: Points, O4: Points) -> Floats:
    return np.sign(((B - A) * np.conj(O4 - A)).imag)


def swing(a: Floats, angles: Floats, link: Points) -> Floats:
    """The direction of the coupler or rocker, with no jump of a turn however far apart the crank's angles are.

    On one branch neither link comes in line with the diagonal from A to O4, whose own turns have a closed form.
    """
    A = a * np.exp(1j * angles)
    diagonal = np.where(a < 1, np.angle(1 - A), angles + math.pi + np.angle(1 - 1 / A))
    return diagonal + np.angle(link / (1 - A))


def slips_a_turn(angles: Floats, wanted: Floats) -> np.ndarray:
    """Whether angles, along the last axis, get from one that is wanted to the next by the other way round."""
    return np.asarray((abs(np.diff(angles - wanted)) > math.pi).any(axis=-1))


def worst_cosine(
    a: Floats, b: Floats, c: Floats, first: Floats | float = 0.0, last: Floats | float = math.tau
) -> Floats:
    """The largest size of the transmission angle's cosine between two crank angles. From 1 up, the linkage locks."""
    low, high = np.minimum(first, last), np.maximum(first, last)

    def passes(angle: float) -> Any:
        return np.floor((high - angle) / math.tau) >= np.ceil((low - angle) / math.tau)

    nearest = np.where(passes(0.0), 1.0, np.maximum(np.cos(low), np.cos(high)))
    farthest = np.where(passes(math.pi), -1.0, np.minimum(np.cos(low), np.cos(high)))
    sizes = [abs(b * b + c * c - (1 + a * a - 2 * a * cosine)) for cosine in (nearest, farthest)]
    return np.maximum(*sizes) / (2 * b * c)


def rising(angles: Floats) -> Floats:
    """Angles along the last axis, with whole turns added so that each is the next after the one before."""
    steps = np.diff(angles, prepend=angles[..., :1]) % math.tau
    return angles[..., :1] + np.cumsum(steps, axis=-1)


def distinct(order: np.ndarray, features: np.ndarray, count: int, apart: float = 0.2) -> list[int]:
    """The first designs in an order that differ from each other in some feature by more than `apart`."""
    chosen: list[int] = []
    while len(order) and len(chosen) < count:
        chosen.append(int(order[0]))
        order = order[abs(features[order] - features[order[0]]).max(axis=1) > apart]
    return chosen


def ranking(errors: Floats, cosines: Floats, bulk: Floats, negligible: float) -> np.ndarray:
    """By error. Among designs whose errors are negligible, a good transmission angle counts, and then compactness."""
    merit = np.minimum(np.arccos(np.minimum(cosines, 1.0)), math.radians(50)) - 0.1 * np.log(np.maximum(bulk, 1.0))
    return np.lexsort((-merit, np.maximum(errors, negligible)))
