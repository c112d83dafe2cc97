"""The fixed joint."""

from linkwright.algebra import vectors as vec
from linkwright.algebra.vectors import IDENTITY
from linkwright.joints.base import Binding, Frame, Joint, JointType, Site, point_at


def fixed(joint: Joint, first: Frame, second: Frame, site: Site) -> Binding:
    R_WF, R_WS = (tuple(frame.vector(axis) for axis in IDENTITY) for frame in (first, second))

    def held(v_W: vec.Vector) -> vec.Vector:
        return tuple(map(site.assembled, vec.unrotate(R_WF, v_W)))

    y, z = first.vector(held(R_WS[1])), first.vector(held(R_WS[2]))
    angles = [vec.inner(y, R_WS[0]), vec.inner(z, R_WS[0]), vec.inner(z, R_WS[1])]
    if joint.shared:  # the pin holds them together already
        return Binding(angles=angles)
    p_WA = point_at(joint, second)
    return Binding(vec.sub(p_WA, first.point(held(vec.sub(p_WA, first.point(vec.ZERO))))), angles)


TYPES = {"fixed": JointType(fixed, (), ("at",))}
