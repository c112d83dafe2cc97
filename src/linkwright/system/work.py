"""Who gives work and who takes it along a motion, whatever its speed, and how much friction takes on the way."""

from collections.abc import Iterable
from functools import cached_property

from linkwright.algebra import expr as ex
from linkwright.algebra import extremes, piecewise
from linkwright.algebra.calculus import dot
from linkwright.algebra.expr import Scalar
from linkwright.forces.base import ForceElement
from linkwright.joints.equations import GeneralisedForce
from linkwright.precision import LONG_ROUNDING
from linkwright.system.forces import Forces
from linkwright.system.settings import ALONG


class Work:
    def __init__(self, forces: Forces) -> None:
        self.forces, self.geometry, self.mechanism = forces, forces.geometry, forces.geometry.mechanism
        solved = [element for element in self.mechanism.applied if element.is_unknown]
        self.unknown_loads = [each for each in solved if each is not self.mechanism.greatest_load]  # of stated efforts
        self.rubs = [*(push for pushes in forces.rubs.values() for push in pushes), *forces.typed_rubs]

    @property
    def may_lock(self) -> bool:
        return bool(self.rubs)

    def _forces_of(self, elements: Iterable[ForceElement]) -> list[GeneralisedForce]:
        return [force for element in elements for force in self.forces.of_elements[element.key]]

    def _of(self, pushes: Iterable[GeneralisedForce]) -> Scalar:
        """For a unit of the motion's tangent, in the way that it goes."""
        along = ex.total(force * self.geometry.along_tangent(x) for x, force in pushes)
        return (1.0 + ALONG - ALONG * ALONG) * along

    @cached_property
    def of_drives(self) -> Scalar:
        return self._of(self._forces_of(self.mechanism.actuators.values()))

    @cached_property
    def of_unknown_loads(self) -> Scalar:
        return self._of(self._forces_of(self.unknown_loads))

    @cached_property
    def _given_and_lost(self) -> tuple[Scalar, Scalar]:
        """The parties are the drives, the loads that are solved for, and all other loads, springs and masses."""
        lost = -self._of(self.rubs)
        parties = [self.of_drives, *([self.of_unknown_loads] if self.unknown_loads else ())]
        return ex.total(piecewise.larger(work, 0.0) for work in (*parties, lost - ex.total(parties))), lost

    @cached_property
    def given_and_taken(self) -> tuple[Scalar, Scalar]:
        given, lost = self._given_and_lost
        per_clock = ex.divide(1.0, piecewise.magnitude(self.geometry.tangent[None]))  # so that a mean is over the sweep
        return given * per_clock, (given - lost) * per_clock

    @cached_property
    def efficiency(self) -> Scalar:
        """It is NaN where the work that is given is only the rounding of the forces, as if nothing is loaded."""
        (given, lost), coordinates = self._given_and_lost, self.geometry.coordinates
        whirl = self.forces.has_mass * ex.total(ex.power(dot(q), 2.0) for q in coordinates.q)
        loads = ex.sqrt(1.0 + whirl * whirl + ex.total(ex.power(row.multiplier, 2.0) for row in coordinates.rows))
        return ex.divide(given - lost, given) * ex.sqrt(extremes.side(given - LONG_ROUNDING * self.forces.unit * loads))
