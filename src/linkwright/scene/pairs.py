"""The shapes of joints. Rails and planes reach as far as the motion uses them."""

import math
from collections.abc import Iterator

import numpy as np

from linkwright.joints.base import Joint
from linkwright.model.parts import GROUND
from linkwright.scene.poses import Z, across, unit
from linkwright.scene.shapes import Bar, Floats, Gap, Hinge, Plane, Rail, Round, Shape, Slider
from linkwright.scene.stage import Stage

_LINES = ("prismatic", "cylindrical", "screw", "slot")
_PLANES = ("contact", "rolling", "planar")


def joint_shapes(stage: Stage) -> Iterator[Shape]:
    planes: dict[tuple[object, ...], list[Joint]] = {}
    for joint in stage.mechanism.joints.values():
        if joint.at is None:
            continue
        at, axis2 = stage.local[joint.second][joint.at], stage.vector(joint.axis2)
        if joint.type in _LINES:
            yield from _slide(stage, joint)
        elif joint.type in _PLANES:
            normal = stage.vector(joint.axis)
            height = normal @ stage.vector(joint.through) / stage.size
            planes.setdefault((joint.first, *np.round([*normal, height], 9)), []).append(joint)
            if joint.shape != "point":
                kind = joint.shape if stage.spatial else "disk"
                axis = axis2 if stage.spatial else Z
                yield Round(joint.second, joint.name, at, axis, stage.number(joint.radius), kind)  # type: ignore[arg-type]
        elif joint.type in ("revolute", "universal") and stage.spatial:
            yield Hinge(joint.first, joint.name, stage.local[joint.first][joint.at], stage.vector(joint.axis))
            if joint.type == "universal":
                yield Hinge(joint.second, joint.name, at, axis2)
        elif joint.type == "skate":
            blade = 4 * stage.unit * (unit(np.cross(axis2, stage.up)) if stage.spatial else across(axis2))
            yield Rail(joint.second, joint.name, at - blade, at + blade, "blade")
        elif joint.type == "crossing":
            yield from _crossing(stage, joint)
    yield from (_plane(stage, joints) for joints in planes.values())


def offsets(stage: Stage, joint: Joint) -> Floats:
    """From `through` to `at` by row, in the first body's frame."""
    assert joint.at is not None
    return stage.frames[joint.first].own(stage.on(joint.second, joint.at)) - stage.vector(joint.through)


def _slide(stage: Stage, joint: Joint) -> Iterator[Shape]:
    assert joint.at is not None
    through, axis = stage.vector(joint.through), stage.vector(joint.axis)
    travel, margin = offsets(stage, joint) @ axis, stage.unit * (1 if joint.type == "slot" else 5)
    margin += 6 * stage.unit * (np.ptp(travel) < stage.unit)
    a, b = through + (travel.min() - margin) * axis, through + (travel.max() + margin) * axis
    if stage.spatial and joint.through_name and joint.first == GROUND:  # in space no hatching shows what holds it
        a, b = (through if travel.min() > margin else a), (through if travel.max() < -margin else b)
    kind = "slot" if joint.type == "slot" else "screw" if joint.type == "screw" else "guide"
    yield Rail(joint.first, joint.name, a, b, kind)  # type: ignore[arg-type]
    if joint.first != GROUND:
        yield from tie(stage, joint.first, a, b)
    if joint.type != "slot":
        at = stage.local[joint.second][joint.at]
        yield Slider(joint.second, joint.name, at, stage.vector(joint.axis2), joint.type != "prismatic")


def tie(stage: Stage, body: str, a: Floats, b: Floats) -> Iterator[Shape]:
    """A strut to a rail from the nearest point of its body."""
    places, line = np.array(list(stage.local[body].values())), b - a
    feet = a + np.clip((places - a) @ line / (line @ line), 0, 1)[:, None] * line
    nearest = np.linalg.norm(feet - places, axis=1).argmin()
    if np.linalg.norm(feet[nearest] - places[nearest]) > stage.unit:
        yield Bar(body, body, places[nearest], feet[nearest], thin=True)


def _crossing(stage: Stage, joint: Joint) -> Iterator[Shape]:
    assert joint.at is not None
    first, second = stage.frames[joint.first], stage.frames[joint.second]
    through, axis = stage.vector(joint.through), stage.vector(joint.axis)
    at, axis2 = stage.local[joint.second][joint.at], stage.vector(joint.axis2)
    lines = np.stack([first.axes @ axis, -(second.axes @ axis2)], axis=-1)
    meeting = (np.linalg.pinv(lines) @ (second.place(at) - first.place(through))[..., None])[..., 0]
    for body, start, way, along in zip((joint.first, joint.second), (through, at), (axis, axis2), meeting.T):
        along = np.clip([0.0, *along], -3 * stage.size, 3 * stage.size)
        low, high = along.min() - 0.15 * stage.size, along.max() + 0.15 * stage.size
        yield Rail(body, joint.name, start + low * way, start + high * way, "line")


def _plane(stage: Stage, joints: list[Joint]) -> Plane:
    """One patch for all the contacts on one plane."""
    normal, through = stage.vector(joints[0].axis), stage.vector(joints[0].through)
    along = across(normal)
    basis = np.array([along, np.cross(normal, along)])
    used = np.vstack([(offsets(stage, joint) + stage.vector(joint.through) - through) @ basis.T for joint in joints])
    margin = max(0.25 * stage.size, 1.7 * max(stage.number(joint.radius) for joint in joints))
    length, width = np.ptp(used, axis=0) / 2 + margin
    middle = through + (used.min(axis=0) + used.max(axis=0)) / 2 @ basis
    return Plane(joints[0].first, joints[0].name, middle, normal, along, length, width * stage.spatial)


def gaps(stage: Stage, parts: list[str]) -> Iterator[Gap]:
    """Where rigid bodies, laid over the nearest pose, miss their pins and joints."""
    for point, owners in stage.owners.items():
        places = np.array([stage.on(body, point)[0] for body in owners])
        far = np.linalg.norm(places - places[0], axis=1)
        if far.max() > 1e-6 * stage.size:
            yield Gap(point, places[0], places[far.argmax()])
    for name, joint in stage.mechanism.joints.items():
        if name in parts and joint.at is not None:
            at, axis, miss = stage.on(joint.second, joint.at)[0], stage.vector(joint.axis), np.zeros(3)
            if joint.type in _LINES:
                offset = offsets(stage, joint)[0]
                miss = offset - (offset @ axis) * axis
            elif joint.type in _PLANES and (joint.shape != "disk" or not stage.spatial):
                miss = (offsets(stage, joint)[0] @ axis - stage.number(joint.radius)) * axis
            if math.isfinite(miss.sum()):
                yield Gap(name, at, at - stage.frames[joint.first].axes[0] @ miss)
