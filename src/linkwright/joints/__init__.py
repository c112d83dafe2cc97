"""The joint types. A file holds one family: its keys, its equations and its quantities."""

from linkwright.joints import contacts, gears, hinges, sequence, sliders, weld
from linkwright.joints.base import JointType

JOINT_TYPES: dict[str, JointType] = (
    hinges.TYPES | sliders.TYPES | weld.TYPES | contacts.TYPES | gears.TYPES | sequence.TYPES
)
