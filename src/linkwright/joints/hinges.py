"""Joints at a shared point, which already holds the two bodies together there."""

from linkwright.algebra import vectors as vec
from linkwright.joints.base import Binding, Frame, Hinge, Joint, JointType, Rubbing, Site, across, turning


def revolute(joint: Joint, first: Frame, second: Frame, site: Site) -> Binding:
    hinge = Hinge(joint, first, second, site)

    def rubbing() -> Rubbing:
        return Rubbing([joint.radius * turning(joint, first, second)], across=across(joint, first, site))

    return Binding(angles=hinge.tilts, measures={"angle": hinge.angle}, guides=hinge.guides, rubbing=rubbing)


def universal(joint: Joint, first: Frame, second: Frame, site: Site) -> Binding:
    return Binding(angles=[vec.inner(first.vector(joint.axis), second.vector(joint.axis2))])


TYPES = {
    "revolute": JointType(
        revolute,
        ("at",),
        ("axis2", "friction", "radius"),
        needs_in_space=("axis",),
        measures=("angle",),
        aligns=True,
        shares_point=True,
    ),
    "universal": JointType(universal, ("at", "axis", "axis2"), shares_point=True, in_plane=False),
}
