"""The shapes of bodies, pins and supports."""

from collections.abc import Iterator, Sequence

import numpy as np

from linkwright.joints.glyphs import Axle, Tip
from linkwright.joints.motions import Unturned
from linkwright.model.parts import GROUND
from linkwright.scene.posed import PosedMechanism
from linkwright.scene.poses import X, Y, Z, across, unit
from linkwright.scene.shapes import (
    Bar,
    Contour,
    Dot,
    Floats,
    Gear,
    Hull,
    Plate,
    Rack,
    Round,
    Shape,
    Slider,
    Support,
    Triad,
)

_PRINCIPAL = 1e-6  # products of inertia below this share of the moment are the rounding of a typed tensor
_FEW_BODIES = 4  # with more, as in a robot, a disk is drawn only if it is small and ends a chain
_SMALL_DISK = 0.1  # of the mechanism's size
_EXTENTS = np.array([1e-6, 0.05, 0.5])  # in pin radii: the least length, width and depth of a body that can be seen
_SAME_PLACE = 1e-3  # in pin radii: an arm shorter than this has no direction to speak of


def hull(points: Floats) -> list[int]:
    """The corners of the convex hull of points in a plane, anticlockwise."""
    order = sorted(range(len(points)), key=lambda i: tuple(points[i]))

    def half(indices: Sequence[int]) -> list[int]:
        chain: list[int] = []
        for i in indices:
            while len(chain) > 1:
                (ux, uy), (vx, vy) = points[chain[-1]] - points[chain[-2]], points[i] - points[chain[-2]]
                if ux * vy > uy * vx:
                    break
                chain.pop()
            chain.append(i)
        return chain[:-1]

    return half(order) + half(order[::-1])


def body_shapes(posed: PosedMechanism, others: Sequence[Shape], arms: Sequence[Shape]) -> Iterator[Shape]:
    """`others` are the shapes of joints: a body of one point needs none of its own if it is a slider or a wheel.

    Nor does it need a block, if it is drawn by the `arms` of its moves.
    """
    shaped = {shape.frame for shape in others if isinstance(shape, Slider | Round | Gear | Rack | Contour | Hull)}
    shaped |= {shape.frame for shape in arms if isinstance(shape, Slider)}
    armed = {shape.frame for shape in arms}
    yield from posed.parts.values()
    for name, frame in posed.workspace.system.moving.items():
        places, body = np.array(list(posed.local[name].values())), frame.body
        if body.shape:
            center = posed.vector(body.center)
            if posed.number(body.mass) and not posed.spatial and abs(places - center).max(axis=1).min() > posed.unit:
                yield Dot(name, name, center, "center")
            continue
        outline = list(_outline(name, _behind_tips(posed, name, places), posed))
        yield from outline
        if not outline and name not in shaped:
            yield Dot(name, name, places[0], "block" if frame.turns and name not in armed else "particle")
        if posed.number(body.mass) and not body.slender:
            center = posed.vector(body.center)
            if frame.in_line and frame.spins and posed.spatial and name not in shaped:
                yield from _flywheel(posed, name, center)
            distances = np.linalg.norm(places - center, axis=1)
            if distances.min() > posed.unit:
                yield Dot(name, name, center, "center")
                if not any(isinstance(shape, Plate) for shape in outline) and _off_line(places, center) > posed.unit:
                    yield from (Bar(name, name, places[i], center, thin=True) for i in distances.argsort()[:2])


def hull_shapes(posed: PosedMechanism) -> Iterator[Shape]:
    for name, body in posed.mechanism.bodies.items():
        for places, radius in body.primitives:
            yield Hull(name, name, np.array([posed.vector(place) for place in places]), posed.number(radius))


def _behind_tips(posed: PosedMechanism, body: str, places: Floats) -> Floats:
    """A link ends short of its knife edge, which it would otherwise hide."""
    tips = {joint.at for joint, glyph in posed.glyphs if isinstance(glyph, Tip) and joint.second == body}
    backs = places.mean(axis=0) - places
    lengths = np.linalg.norm(backs, axis=1, keepdims=True)
    is_tip = np.array([[point in tips] for point in posed.local[body]])
    return places + is_tip * backs * (5 * posed.unit / np.maximum(lengths, 5 * posed.unit))


def _flywheel(posed: PosedMechanism, name: str, center: Floats) -> Iterator[Shape]:
    """For a rotor such as a top: the uniform disk of the same mass, and the same inertia about the body's line."""
    frame = posed.workspace.system.moving[name]
    axis, inertia = posed.vector(frame.basis[0]), np.array([posed.vector(row) for row in frame.body.inertia])
    spin = float(axis @ inertia @ axis)
    if np.allclose(inertia @ axis, spin * axis, 0, _PRINCIPAL * spin) and spin > 0.1 * np.trace(inertia):
        radius = (2 * spin / posed.number(frame.body.mass)) ** 0.5
        carries = any(joint.first == name for joint in posed.mechanism.joints.values())
        if len(posed.workspace.system.moving) <= _FEW_BODIES or (radius < _SMALL_DISK * posed.size and not carries):
            yield Round(name, name, center, axis, radius, "disk")


def _off_line(places: Floats, point: Floats) -> float:
    a, b = places[0], places[np.linalg.norm(places - places[0], axis=1).argmax()]
    share = np.clip((point - a) @ (b - a) / max((b - a) @ (b - a), np.finfo(float).tiny), 0, 1)
    return float(np.linalg.norm(point - a - share * (b - a)))


def _outline(name: str, places: Floats, posed: PosedMechanism) -> Iterator[Shape]:
    middle = places.mean(axis=0)
    directions = np.linalg.svd(places - middle)[2]
    flat = (places - middle) @ directions.T
    rank = np.count_nonzero(np.ptp(flat, axis=0) > _EXTENTS * posed.unit)
    if rank == 1:
        yield Bar(name, name, *places[sorted((flat[:, 0].argmin(), flat[:, 0].argmax()))])
    elif rank == 2:
        normal = directions[2] if posed.spatial else Z
        plane = np.array([directions[0], np.cross(normal, directions[0])])
        yield Plate(name, name, places[hull(places @ plane.T)], normal)
    elif rank == 3:
        yield from (Bar(name, name, middle, place) for place in places)


def point_shapes(posed: PosedMechanism, anchors: dict[str, list[Floats]]) -> Iterator[Shape]:
    """`anchors` gives the points that springs, actuators and slots hold, each with the places that those reach."""
    hinged = {joint.at for joint, glyph in posed.glyphs if isinstance(glyph, Axle)}
    posts = {joint.first_point for joint in posed.joints if posed.spatial}
    loose = {joint.at for joint in posed.joints if joint.play and joint.play.is_open and joint.play.key == "clearance"}
    rated = {joint.at for joint in posed.joints if joint.bearing}
    welds = [point for joint in posed.joints if isinstance(joint.rotation, Unturned) for point in joint.pins]
    for point, owners in posed.holders.items():
        body = GROUND if GROUND in owners else owners[-1]
        at, joins = posed.local[body][point], len(owners) > 1 or point in anchors
        if body == GROUND and (joins or point in posts):
            yield Support(GROUND, point, at, _down(posed, point, anchors.get(point, [])))
        if point in posed.mechanism.masses:
            yield Dot(body, point, at, "particle")
        if not (posed.spatial and point in hinged):
            turns = len(owners) > 1 + welds.count(point) or point in anchors
            yield Dot(body, point, at, "pin" if turns else "mark", point in loose, point in rated)
    for name, frame in posed.mechanism.frames.items():
        yield Triad(frame.body, name, posed.vector(frame.origin), np.array(list(map(posed.vector, frame.axes))))


def _down(posed: PosedMechanism, point: str, reached: list[Floats]) -> Floats:
    """Downward, unless what the support carries lies mostly that way."""
    here = posed.points[point]
    ends = [posed.on(body, other) for body in posed.owners[point] if body != GROUND for other in posed.local[body]]
    arms = [
        unit(end - here).mean(axis=0) for end in (*ends, *reached) if abs(end - here).max() > _SAME_PLACE * posed.unit
    ]
    side = across(posed.up) if posed.spatial else X
    choices = [-posed.up, posed.up, -side, side] if posed.spatial else [-Y, Y, -X, X]
    crowding = [max((float(arm @ way) for arm in arms), default=0.0) for way in choices]
    if not posed.spatial and not len(ends) and len(arms) == 1 and abs(arms[0][0]) > 0.9:
        return choices[int(np.argmin(crowding))]  # a wall, behind a level spring
    return next((way for way, crowd in zip(choices, crowding) if crowd < 0.6), choices[int(np.argmin(crowding))])


def traced_points(posed: PosedMechanism) -> list[str]:
    """The points that join nothing, such as a coupler point; or else all that move, if those are few."""
    moving = [point for point in posed.holders if np.ptp(posed.points[point], axis=0).max() > 0.5 * posed.unit]
    guided = {joint.at for joint in posed.mechanism.joints.values() if joint.plain_slide and joint.first == GROUND}
    moving = [point for point in moving if point not in guided]
    free = [point for point in moving if len(posed.owners[point]) == 1]
    return (moving if len(moving) <= 8 else free or moving)[-8:]
