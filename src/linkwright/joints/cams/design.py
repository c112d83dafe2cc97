"""Designs a profile from a law: the follower is moved as the law says, and seen from the turning cam.

Seen so, a roller's centre traces the pitch curve, and a flat face has an envelope. The curve holds numbers that were
found from its parameters, so a change in those reads the model again, and derivatives by them are differences.
"""

import math
from typing import NamedTuple

import numpy as np

from linkwright import dimensions as dim
from linkwright.algebra import expr as ex
from linkwright.algebra import vectors as vec
from linkwright.algebra.arrays import tabulate
from linkwright.algebra.calculus import substitute
from linkwright.algebra.curves import PLACE, Curve, fix, slope
from linkwright.algebra.expr import Scalar
from linkwright.algebra.vectors import Rotation, Vector, Z
from linkwright.joints.cams.law import read_law
from linkwright.joints.cams.mounting import GROUND, Mounting, Slides, Swings, carriers, pins_between
from linkwright.joints.keys import JointReader
from linkwright.joints.profiles import LawRun, Profile, beside

_CLEARLY_ROUND = 1e-3  # how fast the normal under a flat face turns with the cam, at least
_ACROSS = 1e-6  # a coordinate that changes by less than this share of a slide's travel is at right angles to it


class _Pose(NamedTuple):
    """The follower's, in the frame of the body that carries the cam."""

    at: Vector
    axes: Rotation


def law_run(reader: JointReader, mounting: Mounting | None, sense: str | None) -> LawRun:
    common = reader.common()
    cam, follower = common["first"], common["second"]
    holders = [mounting.carrier] if mounting else carriers(reader, cam, follower)
    pivots = pins_between(reader, holders[0], cam) if holders else []
    if len(pivots) != 1:
        raise reader.error(
            f"a law is for a cam that turns, so {cam} must share one point with the body that carries {follower}. "
            "Otherwise give the profile as a curve.",
            "law",
        )
    return LawRun(holders[0], pivots[0], sense)


def designed_profile(
    reader: JointReader, law: LawRun, mounting: Mounting | None, radius: Scalar, face: Vector | None, side: float
) -> Profile:
    """Its place is how far the law has run. `side` is 1 for a follower outside the cam, and -1 inside."""
    common = reader.common()
    carrier, own = reader.bodies[law.carrier], reader.bodies[common["first"]]
    pose = _follower_pose(reader, mounting, law.carrier, common["second"], turns=face is not None)
    sketched = vec.compose(vec.transpose(own.sketched), carrier.sketched)
    to_cam = vec.compose(vec.turn_about(2, -law.way * PLACE), sketched)
    arm = vec.rotate(to_cam, vec.sub(pose.at, carrier.points[law.pivot]))
    if face is None:
        x, y, _ = vec.add(own.points[law.pivot], arm)
        return beside(Curve(common["name"], x, y, closed=True), law.way * side, radius)  # it runs against the cam
    normal = vec.rotate(to_cam, vec.rotate(pose.axes, vec.cross(Z, face)))
    return _envelope(common["name"], own.points[law.pivot], arm, normal)


def cut_profile(reader: JointReader, law: LawRun) -> Profile:
    """The profile that was designed for other values of some parameters, on today's pivot."""
    common = reader.common()
    joint, bodies = reader.with_parameters("cut_for")
    assert joint.follower is not None
    cut = joint.follower.profile
    arm = vec.sub((cut.base.x, cut.base.y, 0.0), bodies[common["first"]].points[law.pivot])
    scalars = [*arm[:2], *cut.normal[:2], cut.inset]
    numbers = {node: node.value for node in ex.nodes_of(scalars, ex.PARAMETER) if node.op == "leaf"}
    x, y, nx, ny, inset = substitute(scalars, numbers)
    x, y, _ = vec.add(reader.bodies[common["first"]].points[law.pivot], (x, y, 0.0))
    return Profile(Curve(common["name"], x, y, closed=True), (nx, ny, 0.0), inset)


def margins(profile: Profile, pivot: Vector, radius: Scalar, is_flat: bool, holds: bool) -> tuple[Scalar, ...]:
    """What is positive all round a profile that is surely not undercut, though one may be sound without that.

    It runs forward, and bends less than the roller's paths allow. And it is seen whole from its pivot, so that it has
    no neck for the roller to cut across.
    """
    pace, turn = profile.bending
    support = vec.inner(profile.normal, vec.sub((profile.base.x, profile.base.y, 0.0), pivot))
    forward, outward = np.sign(tabulate([pace, support], PLACE, 0.0)[:, 0]).tolist()
    if is_flat:
        return forward * pace, forward * turn - _CLEARLY_ROUND, outward * support
    offsets = (0.0, radius, 2.0 * radius) if holds else (0.0, radius)  # the surface, the centre's path, the far wall
    ahead = (forward * (pace + offset * turn) for offset in offsets)
    return *ahead, *(outward * (support - profile.inset + offset) for offset in offsets)


def _envelope(name: str, pivot: Vector, arm: Vector, normal: Vector) -> Profile:
    """The curve that touches each position of a face, which passes through pivot + arm."""
    height = vec.inner(normal, arm)
    outward = math.copysign(1.0, Curve(name, height, height, True).points([0.0])[0, 0])
    tangent = vec.cross(Z, normal)
    rise, *swing = slope([height, *normal[:2]])
    along = ex.divide(rise, vec.inner(tangent, (*swing, 0.0)))
    x, y, _ = vec.add(pivot, vec.scale(height, normal), vec.scale(along, tangent))
    return Profile(Curve(name, x, y, closed=True), vec.scale(outward, normal), 0.0)


def _follower_pose(reader: JointReader, mounting: Mounting | None, carrier: str, follower: str, turns: bool) -> _Pose:
    owner, _, attribute = reader.raw("on").strip().rpartition(".")
    if isinstance(mounting, Swings) and (owner, attribute) == (follower, "angle") and carrier == GROUND:
        return _swung(reader, mounting, follower, read_law(reader, dim.ANGLE).lift)
    if isinstance(mounting, Swings) and attribute == "angle":
        for hinge in (joint for joint in reader.earlier if joint.name == owner and joint.at == mounting.pivot):
            if {hinge.first, hinge.second} == {carrier, follower}:
                sense = 1.0 if hinge.second == follower else -1.0
                return _swung(reader, mounting, follower, sense * read_law(reader, dim.ANGLE).lift)
    if isinstance(mounting, Slides) and mounting.guide.second == follower:
        if (owner, attribute) == (mounting.guide.name, "travel"):
            return _slid(reader, mounting, follower, read_law(reader, dim.LENGTH).lift)
        if carrier == GROUND and owner in reader.bodies[follower].points and attribute in ("x", "y"):
            share = (mounting.guide.main_axis or vec.ZERO)["xy".index(attribute)]
            if not abs(ex.value_of(share)) > _ACROSS:
                raise reader.error(
                    f"this does not change as {follower} slides. Use {mounting.guide.name}.travel.", "on"
                )
            return _slid(reader, mounting, follower, ex.divide(read_law(reader, dim.LENGTH).lift, share))
    if carrier != GROUND:
        raise reader.error(
            f"on the moving body {carrier}, a law is for the travel of {follower}'s slide or the angle of its hinge.",
            "on",
        )
    linkage = reader.linkage("on")  # any other follower, or a law for a position further along its linkage
    lift, heights = read_law(reader, linkage.dimension)
    fix(heights, reader.choices)
    x, y, turn = linkage.pose(lift, min(map(ex.value_of, heights)), max(map(ex.value_of, heights)), turns)
    return _Pose((x, y, 0.0), vec.turn_about(2, turn))


def _swung(reader: JointReader, mounting: Swings, follower: str, turn: Scalar) -> _Pose:
    carrier, body = reader.bodies[mounting.carrier], reader.bodies[follower]
    axes = vec.compose(vec.turn_about(2, turn), vec.compose(vec.transpose(carrier.sketched), body.sketched))
    arm = vec.sub(body.points[reader.raw("at")], body.points[mounting.pivot])
    return _Pose(vec.add(carrier.points[mounting.pivot], vec.rotate(axes, arm)), axes)


def _slid(reader: JointReader, mounting: Slides, follower: str, travel: Scalar) -> _Pose:
    """It starts from the point of its guide that is nearest to the sketch."""
    guide, points = mounting.guide, reader.bodies[follower].points
    assert guide.line is not None and guide.at is not None
    through, _, axis = guide.line
    axes = vec.shortest_rotation(mounting.axis, axis, reader.choices)
    start = vec.inner(axis, vec.sub(reader.sketched_on(mounting.carrier, guide.at), through))
    arm = vec.rotate(axes, vec.sub(points[reader.raw("at")], points[guide.at]))
    return _Pose(vec.add(through, vec.scale(start + travel, axis), arm), axes)
