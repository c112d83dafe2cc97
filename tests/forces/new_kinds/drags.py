"""An example for the manual: a force that stores no energy, and is drawn as an arrow."""

from dataclasses import dataclass

from linkwright import dimensions as dim
from linkwright.algebra import vectors as vec
from linkwright.algebra.expr import Scalar, sqrt
from linkwright.forces import keys
from linkwright.forces.base import ForceElement
from linkwright.forces.glyphs import Arrow
from linkwright.forces.keys import Key
from linkwright.forces.laws import ForceLaw

_STILL = 1e-6  # m/s. A speed has a corner at rest, and this rounds it off


@dataclass(frozen=True, kw_only=True)
class Drag(ForceElement):
    """A force against a point's velocity, which goes with the square of its speed."""

    at: str
    coefficient: Scalar

    kind = "drag"
    section = "drags"
    summary = "The drag of still air."
    needs = (
        Key("at", keys.POINT, "The point that it acts at."),
        Key("coefficient", keys.VALUE, "The force over the square of the speed."),
    )

    @classmethod
    def declare(cls, reader):
        return dict.fromkeys(["fx", "fy", "fz"], dim.FORCE)

    @classmethod
    def read(cls, reader):
        coefficient = reader.positive("coefficient", dim.MASS.per(dim.LENGTH))
        return cls(**reader.common(), at=reader.point("at"), coefficient=coefficient)

    def law(self, context):
        place = context.position(self.at)
        velocity = vec.rate(place)
        speed = sqrt(vec.inner(velocity, velocity) + (0.0 if context.is_symbolic else _STILL**2))
        force = vec.scale(-context.dynamic * self.coefficient * speed, velocity)
        return ForceLaw(list(zip(place, force)), quantities=dict(zip(["fx", "fy", "fz"], force)))

    def glyphs(self):
        return [Arrow(at=self.at, vector=tuple(map(self.quantity, ["fx", "fy", "fz"])))]


KINDS = (Drag,)
