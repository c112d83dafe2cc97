"""Closed forms with their first two derivatives, exact to rounding. A planar point is a complex number."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(slots=True)
class Jet:
    """f(s), f'(s) and f''(s), each a number or an array."""

    value: Any
    slope: Any = 0.0
    bend: Any = 0.0

    def __add__(self, other: Any) -> Jet:
        other = _jet(other)
        return Jet(self.value + other.value, self.slope + other.slope, self.bend + other.bend)

    def __sub__(self, other: Any) -> Jet:
        other = _jet(other)
        return Jet(self.value - other.value, self.slope - other.slope, self.bend - other.bend)

    def __mul__(self, other: Any) -> Jet:
        other = _jet(other)
        return Jet(
            self.value * other.value,
            self.slope * other.value + self.value * other.slope,
            self.bend * other.value + 2 * self.slope * other.slope + self.value * other.bend,
        )

    def __pow__(self, n: float) -> Jet:
        x = self.value
        return self._through(x**n, n * x ** (n - 1), n * (n - 1) * x ** (n - 2))

    def sin(self) -> Jet:
        return self._through(np.sin(self.value), np.cos(self.value), -np.sin(self.value))

    def cos(self) -> Jet:
        return self._through(np.cos(self.value), -np.sin(self.value), -np.cos(self.value))

    def norm_squared(self) -> Jet:
        square = self * Jet(self.value.conjugate(), self.slope.conjugate(), self.bend.conjugate())
        return Jet(square.value.real, square.slope.real, square.bend.real)

    def _through(self, f: Any, df: Any, ddf: Any) -> Jet:
        return Jet(f, df * self.slope, ddf * self.slope**2 + df * self.bend)


def _jet(x: Any) -> Jet:
    return x if isinstance(x, Jet) else Jet(x)


def polar(length: float, angle: Jet) -> Jet:
    return (angle.cos() + angle.sin() * 1j) * length


def dyad(p: Jet, from_p: float, q: Jet, from_q: float) -> Jet:
    """The point at these distances from p and q, on the left of the line from p to q."""
    inverse = (q - p).norm_squared() ** -1
    along = inverse * ((from_p**2 - from_q**2) / 2) + 0.5
    across = (inverse * from_p**2 - along * along) ** 0.5
    return p + (q - p) * (along + across * 1j)
