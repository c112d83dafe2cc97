"""Joints in which a point of the second body stays on a line or a plane of the first."""

import math
from dataclasses import replace

from linkwright.algebra import expr as ex
from linkwright.algebra import vectors as vec
from linkwright.joints.base import (
    Binding,
    Frame,
    Hinge,
    Joint,
    JointType,
    Rubbing,
    Site,
    across,
    gliding,
    offset,
    turning,
)


def slot(joint: Joint, first: Frame, second: Frame, site: Site) -> Binding:
    p_TA = offset(joint, first, second)
    # With a unit axis, an effort on the travel pushes between `through` and `at`, and stretches nothing else.
    travel = vec.inner(vec.unit(first.vector(joint.axis)), p_TA)
    offsets = [x for normal in across(joint, first, site) if not ex.is_zero(x := vec.inner(normal, p_TA))]

    def rubbing() -> Rubbing:
        return Rubbing([vec.inner(first.vector(joint.axis), gliding(joint, first, second))], slice(len(offsets)))

    return Binding(offsets, measures={"travel": travel}, rubbing=rubbing)


def prismatic(joint: Joint, first: Frame, second: Frame, site: Site) -> Binding:
    line, hinge = slot(joint, first, second, site), Hinge(joint, first, second, site)
    return replace(line, angles=[*hinge.tilts, hinge.sine], guides=[*hinge.guides, *hinge.guides_unturned])


def cylindrical(joint: Joint, first: Frame, second: Frame, site: Site) -> Binding:
    line, hinge = slot(joint, first, second, site), Hinge(joint, first, second, site)
    return Binding(line.lengths, hinge.tilts, line.measures | {"angle": hinge.angle}, hinge.guides)


def screw(joint: Joint, first: Frame, second: Frame, site: Site) -> Binding:
    binding = cylindrical(joint, first, second, site)
    thread = binding.measures["travel"] - joint.lead / math.tau * binding.measures["angle"]

    def rubbing() -> Rubbing:
        """A square thread slips along its helix. The thread's row gives the axial part of the force on its face."""
        r, rise = joint.radius, joint.lead / math.tau
        helix, speed = ex.sqrt(r * r + rise * rise), vec.inner(first.vector(joint.axis), gliding(joint, first, second))
        return Rubbing([(r * r * turning(joint, first, second) + rise * speed) / helix], slice(2, 3), gain=helix / r)

    return replace(binding, lengths=[*binding.lengths, thread - site.sketched(thread)], rubbing=rubbing)


def planar(joint: Joint, first: Frame, second: Frame, site: Site) -> Binding:
    hinge = Hinge(joint, first, second, site)
    gap = vec.inner(first.vector(joint.axis), offset(joint, first, second))
    return Binding([gap], hinge.tilts, {"angle": hinge.angle}, hinge.guides)


def crossing(joint: Joint, first: Frame, second: Frame, site: Site) -> Binding:
    common_normal = vec.cross(first.vector(joint.axis), second.vector(joint.axis2))
    return Binding([vec.inner(common_normal, offset(joint, first, second))])


def skate(joint: Joint, first: Frame, second: Frame, site: Site) -> Binding:
    return Binding([vec.inner(second.vector(joint.axis2), gliding(joint, first, second))])


_LINE = ("through", "axis", "at")
_BOTH = ("angle", "travel")
TYPES = {
    "prismatic": JointType(prismatic, _LINE, ("axis2", "friction"), measures=("travel",), aligns=True),
    "slot": JointType(slot, _LINE, ("friction",), measures=("travel",)),
    "cylindrical": JointType(cylindrical, _LINE, ("axis2",), measures=_BOTH, aligns=True, in_plane=False),
    "screw": JointType(
        screw, (*_LINE, "lead"), ("axis2", "friction", "radius"), measures=_BOTH, aligns=True, in_plane=False
    ),
    "planar": JointType(
        planar, ("through", "normal", "at"), ("axis2",), measures=("angle",), aligns=True, in_plane=False
    ),
    "crossing": JointType(crossing, (*_LINE, "axis2"), in_plane=False),
    "skate": JointType(skate, ("at", "axis2")),
}
