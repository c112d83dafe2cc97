"""Whether a follower fits its profile: on which side it is, where it starts, and whether it can touch everywhere.

Undercut is looked for wherever the profile bends most, and on both sides of each break. A neck is found with a
slightly larger roller, and then measured on the curve itself.
"""

import math

import numpy as np

from linkwright import dimensions as dim
from linkwright.algebra import expr as ex
from linkwright.algebra import vectors as vec
from linkwright.algebra.arrays import Floats, tabulate
from linkwright.algebra.curves import PLACE, Curve, fix
from linkwright.algebra.expr import Scalar
from linkwright.algebra.vectors import Vector, Z
from linkwright.joints.keys import JointReader
from linkwright.joints.profiles import Profile, beside

SIDES = ("outside", "inside", "left", "right")
_AS_SKETCHED = 0.1  # of a roller's radius: a centre that is this near to a place is meant to be there
_STRAIGHT = 1e-9  # radians of the normal's turn for each unit of the place: any less is rounding


def given_profile(reader: JointReader, radius: Scalar, face: Vector | None, side: str | None) -> tuple[Profile, float]:
    """The profile of the key `curve`, and the place at which the sketched follower touches it."""
    common = reader.common()
    curve = reader.curve("curve", follower=reader.raw("at"))
    if len(curve.corners):
        raise reader.error(
            f"{curve.name} has a corner at {shown_point(reader, curve, curve.corners[0])}, where a follower's speed "
            "would jump. Round the corner.",
            "curve",
        )
    at = reader.sketched_on(common["first"], reader.raw("at"))
    fix([*at, radius], reader.choices)
    start = curve.nearest(vec.values(at))
    if side is not None:
        profile = beside(curve, _stated_side(reader, curve, side))
    elif face is not None and not curve.closed:  # the side that bulges
        profile = beside(curve, -math.copysign(1.0, tabulate(beside(curve, 1.0).bending[1:], PLACE, start)[0, 0]))
    else:
        profile = beside(curve, _sketched_side(reader, curve, start, at, ex.value_of(radius)))
    if face is None:
        return profile, start
    cam, follower = reader.bodies[common["first"]], reader.bodies[common["second"]]
    across = vec.unrotate(cam.sketched, vec.rotate(follower.sketched, vec.cross(Z, face)))
    fix(across, reader.choices)
    way = np.array(vec.values(across)[:2])
    if curve.closed:  # of the two places that are parallel to the face, the one that is nearer to it
        heights = (curve.outline - vec.values(at)[:2]) @ way
        sample = heights.argmax() if heights.max() < -heights.min() else heights.argmin()
    else:
        sample = abs(way @ tabulate(profile.normal[:2], PLACE, curve.samples)).argmax()
    return profile, curve.zero_near(vec.cross(profile.normal, across)[2], float(curve.samples[sample]))


def _stated_side(reader: JointReader, curve: Curve, side: str) -> float:
    if side in ("left", "right"):
        return 1.0 if side == "left" else -1.0
    if not curve.closed:
        raise reader.error(f'{curve.name} is not closed. Write "left" or "right", as seen along it.', "side")
    return math.copysign(1.0, curve.area) * (1.0 if side == "inside" else -1.0)


def _sketched_side(reader: JointReader, curve: Curve, start: float, at: Vector, radius: float) -> float:
    """A follower is outside a closed curve, however rough the sketch. One plainly drawn otherwise is refused."""
    offset = complex(*vec.values(at)[:2]) - complex(*curve.points(start)[0])
    tangent = complex(*curve.points(start, 1)[0])
    to_left = (offset * abs(tangent) / tangent).imag
    if abs(to_left) < _AS_SKETCHED * radius:
        raise reader.error(
            f"the roller's centre is sketched on {curve.name}, but that is the surface on which it rolls. Sketch it a "
            "radius away, or give its 'side'. If the curve is the path of the centre, leave out the radius.",
            "curve",
        )
    if not curve.closed:
        if not radius and not reader.flag("holds"):
            raise reader.error(f'say which side of {curve.name} it is on, as seen along it: side = "left" or "right".')
        return math.copysign(1.0, to_left) if radius else 1.0
    inward = math.copysign(1.0, curve.area)
    if abs(inward * to_left - radius) < _AS_SKETCHED * radius:
        raise reader.error(f'the roller is sketched within {curve.name}. Give side = "inside" or "outside".', "curve")
    return -inward


def refuse_undercut(
    reader: JointReader, profile: Profile, radius: float, is_flat: bool, holds: bool, is_designed: bool
) -> None:
    """The surface, and the path of the roller's centre, must both run forward all the way."""
    of_base = profile.bending[0] + profile.inset * profile.bending[1]
    places = profile.base.critical(
        [*profile.bending, *(of_base + r * profile.bending[1] for r in (-radius, 0.0, radius))]
    )
    pace, turn = tabulate(profile.bending, PLACE, places)
    key = "law" if reader.has("law") else "curve"
    base_pace = pace + ex.value_of(profile.inset) * turn
    forward = np.sign(np.median(turn if is_flat else base_pace))
    pace, turn, base_pace = forward * pace, forward * turn, forward * base_pace

    def where(shortfall: Floats) -> tuple[str, int]:
        worst = int(np.nan_to_num(shortfall, nan=np.inf).argmax())
        if is_designed:
            return f"where the cam has turned by {math.degrees(places[worst]):.4g} deg", worst
        x, y = profile.base.points(places[worst])[0]
        return (
            f"at {shown_point(reader, profile.base, places[worst])}, at {math.degrees(math.atan2(y, x)) % 360:.4g} deg",
            worst,
        )

    def length(value: float) -> str:
        return reader.show(float(f"{value:.4g}"), dim.LENGTH)

    larger = "Sketch the follower further from the cam's centre, or give that rise a longer angle"
    if is_flat and is_designed and not ((turn > _STRAIGHT) & (pace > 0)).all():
        place, i = where(np.where(turn > _STRAIGHT, -pace / np.maximum(turn, _STRAIGHT), np.inf))
        needed = f"would need a radius of {length(pace[i] / turn[i])}" if turn[i] > _STRAIGHT else "cannot keep up"
        raise reader.error(f"the profile is undercut {place}: it {needed}. {larger}.", key)
    if is_flat and not ((turn > _STRAIGHT) & (pace > 0)).all():
        raise reader.error(f"a flat face cannot follow the profile {where(-turn)[0]}: it is hollow or straight.", key)
    if is_flat:
        return
    if not (base_pace > 0).all():
        raise reader.error(f"the profile stops or turns back {where(-base_pace)[0]}.", key)
    bend = turn / base_pace  # of the base curve
    tight = (abs(bend) if holds else bend) if is_designed else np.maximum(-bend, 0.0)
    if radius * tight.max() < 1:
        is_convex = profile.base.closed and (bend >= 0).all()  # so that no other part is in the roller's way
        if radius and not is_convex:
            _refuse_two_places(reader, profile, radius)
        if radius and holds and not is_convex:
            _refuse_thin_wall(reader, profile, radius)
        return
    place, i = where(tight)
    sizes = f"a radius of {length(1 / tight[i])}, and the roller's is {length(radius)}"
    if is_designed:
        raise reader.error(f"the profile is undercut {place}: the roller's path bends with {sizes}. {larger}.", key)
    raise reader.error(f"the roller cannot reach into the profile {place}: the hollow has {sizes}.", key)


def _refuse_two_places(reader: JointReader, profile: Profile, radius: float) -> None:
    """A roller that fits each hollow may still be too wide for a neck that leads to one."""
    if not (found := profile.overreach(radius)):
        return
    one, other = found
    if reader.has("law"):
        raise reader.error(
            f"the profile is undercut: where the cam has turned by {math.degrees(one):.4g} deg, the roller cuts away "
            f"what it needs at {math.degrees(other):.4g} deg. Choose a smaller roller, or a larger cam.",
            "law",
        )
    raise reader.error(
        f"the roller would touch two places at once: to reach {shown_point(reader, profile.base, one)}, it would cut "
        f"into the profile at {shown_point(reader, profile.base, other)}. Choose a smaller roller.",
        "curve",
    )


def _refuse_thin_wall(reader: JointReader, profile: Profile, radius: float) -> None:
    """The other wall of a groove is lost where the groove bends too tightly, or runs into itself."""
    if found := profile.overreach(radius, wall=2 * radius):
        lost = shown_point(reader, profile.offset(2 * radius), found[1])
        raise reader.error(
            f"the groove's other wall is undercut at {lost}, so it cannot hold the roller. Choose a smaller roller.",
            "holds",
        )


def shown_point(reader: JointReader, curve: Curve, place: float) -> str:
    x, y = (
        reader.show(round(value / curve.size, 5) * curve.size + 0.0, dim.LENGTH) for value in curve.points(place)[0]
    )
    return f"({x}, {y})"
