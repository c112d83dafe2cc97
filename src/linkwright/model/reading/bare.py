"""Finds the dimension of each parameter that is typed without a unit, from the places where it is used.

Each use gives an equation for the dimensions. A parameter stays a pure number if they leave it open, as in length =
"s*b", or if they disagree, as in length = "z" with teeth = ["z", 40].
"""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import NamedTuple

from linkwright import dimensions as dim
from linkwright.dimensions import Dimension

# In "a/2" or "2*pi*r" the parameter is the length. In "40*s" or "a/1000" the number may hold the unit.
LARGE_FACTOR = 10


class Unknown(NamedTuple):
    """What bare parameters add to a term's dimension: `known`, times each one's dimension to a power."""

    powers: tuple[tuple[str, float], ...] = ()
    known: Dimension = dim.NUMBER
    figure: float = 1.0  # the size of the bare numbers among the term's factors, which may hold units too

    def times(self, other: "Unknown", power: float = 1) -> "Unknown":
        powers = dict(self.powers)
        for name, each in other.powers:
            powers[name] = powers.get(name, 0) + power * each
        try:
            figure = self.figure * math.pow(other.figure, power)
        except (ValueError, OverflowError):
            figure = math.inf
        left = tuple((name, each) for name, each in powers.items() if each)
        return Unknown(left, self.known.times(other.known, power), figure)


class Weight(IntEnum):
    """How far a use can be believed. It gives way to those of a lower number."""

    CERTAIN = 0  # length = "a"
    LIKELY = 1  # length = "2*a"
    HINT = 2
    LAST = 3


class Use(NamedTuple):
    """The product of the parameters' dimensions, each to its power, is `dimension`."""

    powers: tuple[tuple[str, float], ...]
    dimension: Dimension
    weight: Weight
    needs_unit: bool = False  # the parameter stands alone where a bare number other than zero is refused


def use_of(unknown: Unknown, dimension: Dimension, is_checked: bool) -> Use | None:
    """What follows if a term's bare factors together have `dimension`. In a checked term, figures hold no units."""
    if not unknown.powers:
        return None
    if is_checked or unknown.figure == 1:
        return Use(unknown.powers, dimension.per(unknown.known), Weight.CERTAIN)
    if 1 / LARGE_FACTOR < unknown.figure < LARGE_FACTOR:
        return Use(unknown.powers, dimension.per(unknown.known), Weight.LIKELY)
    return Use(unknown.powers, dim.NUMBER, Weight.HINT) if len(unknown.powers) == 1 else None


class Found(NamedTuple):
    """What the uses of a bare parameter say."""

    dimension: Dimension = dim.NUMBER
    is_known: bool = False
    needs_unit: bool = False
    clash: tuple[Dimension, ...] = ()  # two that it is used with. It then stays a pure number

    def size(self, length: float) -> float:
        """The SI value of a bare 1, in a file whose length unit is `length`."""
        return 1.0 if self.needs_unit or self.dimension.mass else float(length**self.dimension.length)


def infer(uses: Iterable[Use]) -> dict[str, Found]:
    """Solve each use that has one unknown left, the more certain first."""
    # Angles are never enforced, so a use that shows one says more than a use that does not.
    uses = sorted(dict.fromkeys(uses), key=lambda use: not use.dimension.angle)
    found: dict[str, Found] = {}
    for weight in Weight:
        _solve([use for use in uses if use.weight <= weight], found)
    for use in uses:
        for name, _ in use.powers if use.needs_unit else ():
            if use.weight < Weight.LAST or (name in found and found[name].dimension == use.dimension):
                found[name] = found.get(name, Found())._replace(needs_unit=True)
    return {
        name: each._replace(needs_unit=each.needs_unit or each.dimension == dim.ANGLE) for name, each in found.items()
    }


def _solve(uses: list[Use], found: dict[str, Found]) -> None:
    of_name = defaultdict(list)
    for use in uses:
        for name, _ in use.powers:
            of_name[name].append(use)
    waiting = deque(name for name in of_name if name not in found)
    while waiting:
        if (name := waiting.popleft()) in found:
            continue
        said = [each for use in of_name[name] if (each := _dimension_by(use, name, found)) is not None]
        if not said:
            continue
        other = next((each for each in said if not each.fits(said[0])), None)
        found[name] = Found(said[0], is_known=True) if other is None else Found(clash=(said[0], other))
        waiting.extend(each for use in of_name[name] for each, _ in use.powers if each not in found)


def _dimension_by(use: Use, name: str, found: Mapping[str, Found]) -> Dimension | None:
    powers = dict(use.powers)
    own = powers.pop(name)
    others = hidden(Unknown(tuple(powers.items())), found)
    if others is None:
        return None
    dimension = dim.NUMBER.times(use.dimension.per(others), 1 / own)
    if dimension.length > 0 and not dimension.mass:  # a radius, as in r*crank.angle
        dimension = dimension._replace(angle=0)
    return None if any(power % 1 for power in dimension) else Dimension(*map(int, dimension)).simplest


def hidden(unknown: Unknown, found: Mapping[str, Found]) -> Dimension | None:
    """The dimension that bare parameters add to a term, if each of theirs is known."""
    dimension = unknown.known
    for name, power in unknown.powers:
        if name not in found or not found[name].is_known:
            return None
        dimension = dimension.times(found[name].dimension, power)
    return dimension
