"""The cam joint. An unknown of its own finds the place on the profile, so the force acts where the two really touch.

It has two rows. The first is the gap along the profile's normal. The second keeps the roller's centre on that
normal, or a flat face at right angles to it. The gap does not change with the place there, so the second row carries
no force, and stays on while the follower is in flight.
"""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Self

from linkwright import dimensions as dim
from linkwright.algebra import expr as ex
from linkwright.algebra import vectors as vec
from linkwright.algebra.arrays import tabulate
from linkwright.algebra.curves import PLACE, fix
from linkwright.algebra.expr import Scalar
from linkwright.algebra.piecewise import larger, magnitude
from linkwright.algebra.vectors import Choices, Sampled, Vector, Z
from linkwright.deferred import frozen_dataclass
from linkwright.dimensions import Dimension
from linkwright.errors import suggest
from linkwright.joints import keys
from linkwright.joints.base import Joint
from linkwright.joints.cams import stress
from linkwright.joints.cams.fitting import SIDES, given_profile, refuse_undercut
from linkwright.joints.cams.law import LAW
from linkwright.joints.cams.mounting import Mounting, Slides, mounting_of, way_at
from linkwright.joints.equations import Breakdown, Frame, FrictionLaw, JointContext, JointEquations
from linkwright.joints.glyphs import Contour, Face, Glyph, Roller, Tip
from linkwright.joints.keys import JointReader, Key
from linkwright.joints.motions import LiftOff, Wheel
from linkwright.joints.profiles import SENSES, Follower, LawRun, Profile, Touch

_SHAPES = ("roller", "flat")
_RIM = 1.8  # in radii of the roller: from the middle of a groove to the edge of its disc, as it is drawn
_NEAR_FOCUS = 1e-4  # of a hollow's radius: a follower that is so near its centre is as near to all of it


@frozen_dataclass(kw_only=True)
class Cam(Joint):
    profile: Profile
    start: float  # the place that the sketched follower touches
    radius: Scalar
    face: Vector | None  # the normal of a flat follower, away from the cam, in its own frame
    on: str
    law: LawRun | None  # if it is designed from one
    mounting: Mounting | None
    holds: bool
    restitution: Scalar
    coefficient: Scalar  # of friction
    hardness: Scalar | None

    type = "cam"
    needs = (keys.AT,)
    may_have = (
        keys.CURVE,
        LAW,
        Key("on", keys.POINT, "The position that a cam's `law` is for, such as `lever.angle`."),
        Key("sense", keys.one_of(*SENSES), "The way that the cam turns as its `law` runs."),
        Key("cut_for", keys.PARAMETERS, "The values of parameters that its `law` was cut for, if they now differ."),
        Key("shape", keys.one_of(*_SHAPES), "A `roller` (the default), or a `flat` face through `at`, along `axis2`."),
        Key("radius", keys.VALUE, "The roller's radius. With 0, the default, it is a knife edge."),
        keys.AXIS2,
        Key("side", keys.one_of(*SIDES), "The side of the profile that the follower is on. By default, outside."),
        Key("holds", keys.FLAG, "`true` is a groove, which can pull the follower as well as push it."),
        keys.RESTITUTION,
        keys.FRICTION,
        *stress.KEYS,
    )
    in_space = False
    is_read_last = True
    measures: ClassVar = {
        "x": dim.LENGTH,
        "y": dim.LENGTH,
        "pressure_angle": dim.ANGLE,
        "curvature_radius": dim.LENGTH,
        "curvature": dim.NUMBER.per(dim.LENGTH),
    }
    constraint_forces = ("normal",)

    @classmethod
    def read(cls, reader: JointReader) -> Self:
        common = reader.common()
        reader.refuse_pin("at", reader.raw("at"))
        if reader.has("curve") == reader.has("law") or reader.has("law") != reader.has("on"):
            raise reader.error("give the profile as a 'curve', or else a 'law' and the position that it is 'on'.")
        radius, along = _read_follower(reader)
        mounting, side = mounting_of(reader, common["first"], common["second"]), _word(reader, "side", SIDES)
        if reader.has("curve"):
            if misplaced := [key for key in ("sense", "cut_for") if reader.has(key)]:
                raise reader.error("this is for a cam with a law. A curve is the cam as it was cut.", misplaced[0])
            (profile, start), law = given_profile(reader, radius, along, side), None
            on = f"{mounting.guide.name}.travel" if isinstance(mounting, Slides) else f"{common['second']}.angle"
        else:
            if side in ("left", "right") or (side == "inside" and along is not None):
                raise reader.error("a law's follower is outside its cam. Only a roller can be inside.", "side")
            from linkwright.joints.cams import design

            law = design.law_run(reader, mounting, _word(reader, "sense", SENSES))
            if reader.has("cut_for"):
                profile = design.cut_profile(reader, law)
            else:
                profile = design.designed_profile(reader, law, mounting, radius, along, -1 if side == "inside" else 1)
            start, on = 0.0, reader.raw("on").strip()
        is_designed = law is not None and not reader.has("cut_for")
        checked = profile if is_designed or law is None else Profile(profile.surface, profile.normal, 0.0)
        refuse_undercut(reader, checked, ex.value_of(radius), along is not None, reader.flag("holds"), is_designed)
        fix([profile.base.x, profile.base.y, radius, *profile.normal], fixed := Choices() if law else reader.choices)
        if law:
            pivot = reader.bodies[common["first"]].points[law.pivot]
            margins = design.margins(checked, pivot, radius, along is not None, reader.flag("holds"))
            reader.choices.sampled.append(Sampled(fixed, margins, profile.base.samples.tolist()))
        return cls(
            **common,
            profile=profile,
            start=start,
            radius=radius,
            face=None if along is None else _outward(reader, profile, start, along),
            on=on,
            law=law,
            mounting=mounting,
            holds=reader.flag("holds"),
            restitution=reader.share("restitution") if reader.has("restitution") else 0.0,
            coefficient=keys.read_friction(reader),
            hardness=stress.read_hardness(reader, along is None and not reader.choices.is_positive(radius)),
        )

    def equations(self, first: Frame, second: Frame, context: JointContext) -> JointEquations:
        touch = self.profile.at(context.place_on_curve(self.name, self.start))
        at, base, outward = self.point_at(second), first.point(touch.base), first.vector(touch.normal)
        reach = vec.sub(at, base)
        normal = outward if self.face is None else second.vector(self.face)
        gap = vec.inner(normal, reach) + self.profile.inset - self.radius
        contact = vec.sub(base, vec.scale(self.profile.inset, outward))
        measures = {
            "x": contact[0],
            "y": contact[1],
            "curvature_radius": ex.divide(touch.pace, touch.turn),
            "curvature": ex.divide(touch.turn, touch.pace),
        }
        if self.mounting is not None:
            way = way_at(self.mounting, at, second, context)
            measures["pressure_angle"] = _acute(normal, way)

        def friction_law() -> FrictionLaw:
            slip = vec.sub(second.velocity_at(contact) if self.face else vec.rate(at), first.velocity_at(contact))
            return FrictionLaw([vec.inner(vec.cross(Z, normal), slip)], slice(1))

        equations = JointEquations(measures=measures, friction_law=friction_law)
        equations.of_forces = lambda forces: {"stress": self._stress(forces[0], touch)}
        if self.face is not None:
            equations.lengths, equations.angles = [gap], [vec.cross(outward, normal)[2]]
        else:
            equations.lengths = [gap, vec.cross(outward, reach)[2]]
            margin = 1.0 + (gap + self.radius) * measures["curvature"] - _NEAR_FOCUS
            clause = f"{self.second} is as near to two places in a hollow of {self.first}"
            equations.breakdown = Breakdown(margin, clause)
        return equations

    def _stress(self, force: Scalar, touch: Touch) -> Scalar:
        """A groove pulls with its other wall, which bends the other way."""
        assert self.hardness is not None
        near = ex.divide(touch.turn, touch.pace)
        own = 0.0 if self.face else ex.divide(1.0, self.radius)
        far = near if self.face else -ex.divide(touch.turn, touch.pace + 2.0 * self.radius * touch.turn)
        pulled = larger(-force, 0.0) * (own + far) if self.holds else 0.0
        return ex.sqrt(self.hardness * (larger(force, 0.0) * (own + near) + pulled))

    @property
    def offered_measures(self) -> Mapping[str, Dimension]:
        return {name: kind for name, kind in self.measures.items() if self.mounting or name != "pressure_angle"}

    @property
    def force_measures(self) -> Mapping[str, Dimension]:
        return {} if self.hardness is None else {"stress": dim.PRESSURE}

    @property
    def size(self) -> Scalar:
        return self.profile.base.size

    @property
    def force_point(self) -> str | None:
        return None  # it is drawn where the two touch

    @property
    def friction(self) -> Scalar:
        return self.coefficient

    @property
    def lift_off(self) -> LiftOff | None:
        return None if self.holds else LiftOff(self.restitution, tracking=1)

    @property
    def follower(self) -> Follower:
        return Follower(self.profile, self.radius, self.on, self.face is not None, self.law)

    def glyphs(self) -> Sequence[Glyph]:
        surface, is_roller = self.profile.surface, ex.value_of(self.radius) > 0
        rider: Glyph = (
            Face(self.face) if self.face else Roller(Wheel(self.radius, Z, False, False)) if is_roller else Tip()
        )
        if self.holds and self.face is None:
            groove = Contour(self.profile.offset(self.radius), "groove", self.radius)
            if not is_roller:
                return [groove]
            rims = (self.profile.offset(self.radius * (1.0 + way * _RIM)) for way in (1, -1))
            disc = [Contour(max(rims, key=lambda rim: rim.size), "plate")] if surface.closed else []
            return [*disc, groove, rider]
        is_solid = surface.closed and _faces_out(self.profile)
        return [Contour(surface, "plate" if is_solid else "edge"), rider]


def _word(reader: JointReader, key: str, words: tuple[str, ...]) -> str | None:
    word: str | None = reader.raw(key).strip().lower() if reader.has(key) else None
    if word is not None and word not in words:
        raise reader.error(f"unknown {key} '{word}'. {suggest(word, words)}", key)
    return word


def _read_follower(reader: JointReader) -> tuple[Scalar, Vector | None]:
    """The roller's radius, and the direction of a flat face."""
    if _word(reader, "shape", _SHAPES) == "flat":
        if reader.has("radius") or not reader.has("axis2"):
            raise reader.error("a flat follower needs 'axis2', the direction of its face, and has no radius.")
        return 0.0, reader.second_direction("axis2")
    if reader.has("axis2"):
        raise reader.error('this is the direction of a face. Add shape = "flat", or leave it out.', "axis2")
    radius = reader.positive("radius", dim.LENGTH, zero=True) if reader.has("radius") else 0.0
    if reader.has("friction") and reader.choices.is_positive(radius):
        raise reader.error("a roller rolls, so friction acts only on a flat face or a knife edge.", "friction")
    return radius, None


def _outward(reader: JointReader, profile: Profile, start: float, along: Vector) -> Vector:
    """The normal of a face that is the profile's where they touch."""
    common, across = reader.common(), vec.cross(Z, along)
    cam, follower = reader.bodies[common["first"]], reader.bodies[common["second"]]
    sketched = vec.values(vec.unrotate(cam.sketched, vec.rotate(follower.sketched, across)))
    return across if tabulate(profile.normal, PLACE, start)[:, 0] @ sketched > 0 else vec.scale(-1.0, across)


def _faces_out(profile: Profile) -> bool:
    (nx, ny), (dx, dy) = tabulate(profile.normal[:2], PLACE, 0.0)[:, 0], profile.base.points(0.0, 1)[0]
    return bool((nx * dy - ny * dx) * profile.base.area > 0)


def _acute(a: Vector, b: Vector) -> Scalar:
    """The angle between two lines."""
    return ex.call("atan2", magnitude(vec.cross(a, b)[2]), magnitude(vec.inner(a, b)))
