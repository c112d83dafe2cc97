"""The symbols that a force element can be drawn with. `scene/efforts.py` finds their places from what they act on."""

from linkwright.algebra.expr import Scalar
from linkwright.algebra.vectors import ZERO, Vector
from linkwright.deferred import frozen_dataclass
from linkwright.forces.cylinders import Cylinder
from linkwright.forces.measures import Measure
from linkwright.joints.glyphs import Glyph


@frozen_dataclass()
class Cord(Glyph):
    """A thin line between the two points of a distance."""

    on: Measure


@frozen_dataclass()
class Strut(Glyph):
    """A coil, a damper or both. On an angle the coil is a spiral, and the damper is not drawn."""

    on: Measure
    coil: bool
    damper: bool


@frozen_dataclass()
class Actuator(Glyph):
    """A motor on an angle, or a ram on a distance."""

    on: Measure
    cylinder: Cylinder | None = None


@frozen_dataclass()
class Walls(Glyph):
    """A wall at each end of a travel, or of a point's coordinate."""

    on: Measure
    low: Scalar | None
    high: Scalar | None


@frozen_dataclass(kw_only=True)
class Arrow(Glyph):
    """`size` along `on`, or else `size` times `vector`: a force `at` a point, or a torque on `body`.

    Both are expressions in the model's quantities, which include the element's own.
    """

    size: Scalar = 1.0
    on: Measure | None = None
    vector: Vector = ZERO
    at: str | None = None
    body: str | None = None
    frame: str | None = None  # the body in whose axes the vector is
