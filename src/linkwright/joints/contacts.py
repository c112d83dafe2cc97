"""A point, sphere, disk or cylinder of the second body on a plane of the first."""

from linkwright.algebra import expr as ex
from linkwright.algebra import vectors as vec
from linkwright.algebra.expr import Scalar
from linkwright.algebra.vectors import Vector
from linkwright.joints.base import Binding, Frame, Joint, JointType, Rubbing, Site, across, offset, point_at, turning


def contact(joint: Joint, first: Frame, second: Frame, site: Site) -> Binding:
    normal = first.vector(joint.axis)
    height = vec.inner(normal, offset(joint, first, second))
    binding = Binding([height - joint.radius], rubbing=lambda: Rubbing(_slips(joint, first, second, site), slice(1)))
    if joint.shape in ("cylinder", "disk"):
        lean = vec.inner(normal, second.vector(joint.axis2))
        if joint.shape == "cylinder":
            binding.angles = [lean]
        else:
            binding.lengths = [height - joint.radius * ex.sqrt(1.0 - lean * lean)]
    return binding


def touching_point(joint: Joint, first: Frame, second: Frame) -> Vector:
    up = first.vector(joint.axis)
    if joint.shape == "disk":  # the lowest point of its rim
        axis = second.vector(joint.axis2)
        lean = vec.inner(up, axis)
        up = vec.scale(1.0 / ex.sqrt(1.0 - lean * lean), vec.sub(up, vec.scale(lean, axis)))
    return vec.sub(point_at(joint, second), vec.scale(joint.radius, up))


def _slips(joint: Joint, first: Frame, second: Frame, site: Site) -> list[Scalar]:
    p_WP = touching_point(joint, first, second)
    slip = vec.sub(vec.rate(p_WP) if joint.shape == "point" else second.velocity_at(p_WP), first.velocity_at(p_WP))
    return [vec.inner(along, slip) for along in across(joint, first, site)]


def rolling(joint: Joint, first: Frame, second: Frame, site: Site) -> Binding:
    touch = contact(joint, first, second, site)
    # A whole line that does not slip cannot pivot.
    pivoting = [turning(joint, first, second)] if joint.shape == "cylinder" or not joint.pivot else []
    return Binding([*touch.lengths, *_slips(joint, first, second, site)], [*touch.angles, *pivoting])


_PLANE = ("through", "normal", "at")
_SHAPE = ("shape", "radius", "axis2", "restitution", "holds")
TYPES = {
    "contact": JointType(contact, _PLANE, (*_SHAPE, "friction"), measures=("normal",)),
    "rolling": JointType(rolling, _PLANE, (*_SHAPE, "pivot"), measures=("normal",)),
}
