"""The fixed joint."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from linkwright.algebra import vectors as vec
from linkwright.algebra.rank import rank_of
from linkwright.algebra.vectors import IDENTITY
from linkwright.deferred import frozen_dataclass
from linkwright.errors import ModelError
from linkwright.joints import keys
from linkwright.joints.base import Joint
from linkwright.joints.chains import Chain, StartPose
from linkwright.joints.equations import Frame, JointContext, JointEquations
from linkwright.joints.glyphs import Glyph
from linkwright.joints.keys import CommonFields, JointReader, Shaped
from linkwright.joints.motions import Unturned
from linkwright.precision import ROUGH
from linkwright.readings import RELEASES, Edit, Reading


@frozen_dataclass(kw_only=True)
class Fixed(Joint):
    type = "fixed"
    may_have = (keys.AT,)
    is_symbolic = True

    @classmethod
    def read(cls, reader: JointReader) -> Self:
        common = reader.common()
        if not reader.has("at") and not common["shared"]:
            _refuse_open_place(reader, common)
        return cls(**common)

    def equations(self, first: Frame, second: Frame, context: JointContext) -> JointEquations:
        R_WF, R_WS = (tuple(frame.vector(axis) for axis in IDENTITY) for frame in (first, second))

        def held(v_W: vec.Vector) -> vec.Vector:
            return tuple(map(context.assembled, vec.unrotate(R_WF, v_W)))

        y, z = first.vector(held(R_WS[1])), first.vector(held(R_WS[2]))
        angles = [vec.inner(y, R_WS[0]), vec.inner(z, R_WS[0]), vec.inner(z, R_WS[1])]
        if self.shared:  # the pin holds them together already
            return JointEquations(angles=angles)
        p_WA = self.point_at(second)
        return JointEquations(vec.sub(p_WA, first.point(held(vec.sub(p_WA, first.point(vec.ZERO))))), angles)

    @property
    def pins(self) -> tuple[str, ...]:
        return self.shared

    @property
    def rotation(self) -> Unturned:
        return Unturned()

    def glyphs(self) -> Sequence[Glyph]:
        return []  # the two bodies are seen to move as one

    def export(self, start: StartPose) -> Chain:
        return Chain([], start.at)


def _refuse_open_place(reader: JointReader, common: CommonFields) -> None:
    """The motion is the same wherever the weld is. But a bar's inner forces are not, nor is a turn that gives."""
    points = list(reader.bodies[common["second"]].points)
    bars = [name for name in (common["second"], common["first"]) if name != "ground" and _is_bar(reader.bodies[name])]
    if len(points) > 1 and (bars or reader.has(keys.TURN_STIFFNESS.name)):
        what = f"the forces along {bars[0]}" if bars else "the deflections"
        key = ("joints", common["name"], "at")
        raise ModelError.at(
            f"joints.{common['name']}",
            f"{what} depend on where the weld is.",
            advice=f'Name a point of {common["second"]}, as in at = "{points[0]}".',
            readings=[Reading(f"at {each}", (Edit(each, key),), RELEASES * (each == points[0])) for each in points],
        )


def _is_bar(body: Shaped) -> bool:
    places = np.array([vec.values(place) for place in body.points.values()])
    return rank_of(places - places[:1], ROUGH, relative=True) == 1


TYPES = (Fixed,)
