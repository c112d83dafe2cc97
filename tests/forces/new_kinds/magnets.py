"""An example for the manual: a force whose energy is not a spring's."""

from dataclasses import dataclass

from linkwright import dimensions as dim
from linkwright.algebra.expr import Scalar
from linkwright.forces import keys
from linkwright.forces.base import ForceElement
from linkwright.forces.keys import Key
from linkwright.forces.laws import ForceLaw, Potential
from linkwright.forces.measures import Measure


@dataclass(frozen=True, kw_only=True)
class Magnet(ForceElement):
    """A pull that falls with the fourth power of the distance."""

    on: Measure
    strength: Scalar

    kind = "magnet"
    section = "magnets"
    summary = "Pairs of magnets."
    needs = (
        Key("on", keys.POSITION, "The distance between the two."),
        Key("strength", keys.VALUE, "The pull, times the fourth power of the distance."),
    )

    @classmethod
    def read(cls, reader):
        strength = reader.positive("strength", dim.FORCE.times(dim.LENGTH, 4))
        return cls(**reader.common(), on=reader.position("on"), strength=strength)

    def law(self, context):
        gap = context.along(self.on)
        return ForceLaw(potential=Potential(-self.strength / (3 * gap**3), [(gap, -self.strength / gap**4)]))


KINDS = (Magnet,)
