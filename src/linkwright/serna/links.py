"""A link in basic coordinates: two points carry it, and all its other points are linear in those."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from linkwright.serna.masses import EquivalentMasses, equivalent_masses


@dataclass(frozen=True)
class Link:
    name: str
    points: dict[str, complex]  # in its own frame
    basic: list[str]  # the points that have coordinates. The first two carry it; a particle has only one
    turns: bool
    mass: float
    center: complex
    inertia: float

    @cached_property
    def line(self) -> complex:
        """From its first basic point to its second, in its own frame."""
        return self.points[self.basic[1]] - self.points[self.basic[0]]

    def weights(self, place: complex) -> NDArray[np.complex128]:
        """A place in its own frame as a sum of its basic points: A + z (B - A), where z turns and stretches."""
        weights = np.zeros(len(self.basic), complex)
        weights[0] = 1
        if self.turns:
            z = (place - self.points[self.basic[0]]) / self.line
            weights[:2] = 1 - z, z
        return weights

    @cached_property
    def masses(self) -> EquivalentMasses:
        if not self.turns:
            return EquivalentMasses({self.basic[0]: self.center}, {self.basic[0]: self.mass}, {})
        return equivalent_masses(
            {name: self.points[name] for name in self.basic[:2]}, self.mass, self.center, self.inertia
        )

    @cached_property
    def carriers(self) -> NDArray[np.complex128]:
        """The points of the equivalent masses, as sums of the basic points."""
        return np.array([self.weights(place) for place in self.masses.points.values()])

    @cached_property
    def spread(self) -> float:
        """The mass that acts as if spread along its line. With the centre on that line, it is the line's own."""
        return float(6 * (self.carriers[:, 0].conjugate() @ self.masses.matrix @ self.carriers[:, 1]).real)
