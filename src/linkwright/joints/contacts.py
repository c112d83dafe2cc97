"""A point, sphere, disk or cylinder of the second body on a plane of the first."""

from linkwright.algebra import expr as ex
from linkwright.algebra import vectors as vec
from linkwright.algebra.vectors import Vector
from linkwright.joints.base import Binding, Frame, Joint, JointType, Site, across, offset, point_at


def contact(joint: Joint, first: Frame, second: Frame, site: Site) -> Binding:
    normal = first.vector(joint.axis)
    height = vec.inner(normal, offset(joint, first, second))
    if joint.shape in ("point", "sphere"):
        return Binding([height - joint.radius])
    lean = vec.inner(normal, second.vector(joint.axis2))
    if joint.shape == "cylinder":
        return Binding([height - joint.radius], [lean])
    return Binding([height - joint.radius * ex.sqrt(1.0 - lean * lean)])


def touching_point(joint: Joint, first: Frame, second: Frame) -> Vector:
    up = first.vector(joint.axis)
    if joint.shape == "disk":  # the lowest point of its rim
        axis = second.vector(joint.axis2)
        lean = vec.inner(up, axis)
        up = vec.scale(1.0 / ex.sqrt(1.0 - lean * lean), vec.sub(up, vec.scale(lean, axis)))
    return vec.sub(point_at(joint, second), vec.scale(joint.radius, up))


def rolling(joint: Joint, first: Frame, second: Frame, site: Site) -> Binding:
    touch, p_WP = contact(joint, first, second, site), touching_point(joint, first, second)
    slip = vec.sub(vec.rate(p_WP) if joint.shape == "point" else second.velocity_at(p_WP), first.velocity_at(p_WP))
    angles = list(touch.angles)
    if joint.shape == "cylinder" or not joint.pivot:  # a whole line that does not slip cannot pivot
        angles.append(vec.inner(first.vector(joint.axis), vec.sub(second.omega(), first.omega())))
    return Binding([*touch.lengths, *(vec.inner(along, slip) for along in across(joint, first, site))], angles)


_PLANE = ("through", "normal", "at")
_SHAPE = ("shape", "radius", "axis2")
TYPES = {
    "contact": JointType(contact, _PLANE, _SHAPE, measures=("normal",)),
    "rolling": JointType(rolling, _PLANE, (*_SHAPE, "pivot"), measures=("normal",)),
}
