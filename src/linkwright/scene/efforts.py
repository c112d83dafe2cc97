"""The shapes and arrows of force elements, from their glyphs."""

from collections.abc import Iterator

import numpy as np

from linkwright.algebra import expr as ex
from linkwright.forces import glyphs
from linkwright.forces.base import ForceElement
from linkwright.forces.cylinders import Cylinder
from linkwright.forces.glyphs import Actuator, Cord, Strut, Walls
from linkwright.joints.glyphs import GenevaPair, Glyph
from linkwright.model.parts import GROUND, Measure, Quantity
from linkwright.scene.posed import PosedMechanism, quantity_of
from linkwright.scene.poses import Z, across, between, unit
from linkwright.scene.shapes import Arrow, Floats, Plane, Poses, Shape, Span, Turn

_LEAST_STRETCH = 1e-3  # of its mean length: a spring drawn with no length at all would have no frame
_BARREL, _SLEEVE = 1.1, 0.35  # in pin radii: a barrel's radius, and what each further stage adds to it
_ROD, _BORE = 0.32, 0.7  # of a barrel's outer diameter
_JAMB = 5  # in pin radii: half of the wall that stops a swing


def _quantity(posed: PosedMechanism, on: Measure | None) -> Quantity:
    quantity = quantity_of(on)
    while quantity.kind == "coordinate":
        quantity = quantity_of(posed.mechanism.coordinates[quantity.owner[0]])
    return quantity


def _pivot(posed: PosedMechanism, quantity: Quantity) -> tuple[str, Floats, Floats] | None:
    """For an angle: the body that turns, with the place and the axis in its frame."""
    if quantity.attribute != "angle" or quantity.kind not in ("body", "joint"):
        return None
    if quantity.kind == "joint":
        joint = posed.mechanism.joints[quantity.owner[0]]
        if joint.alignment is None:
            return None
        return joint.second, posed.local[joint.second][joint.at or ""], posed.vector(joint.alignment.axis2)
    body = quantity.owner[0]
    fixed = [place for point, place in posed.local[body].items() if GROUND in posed.owners[point]]
    return body, fixed[0] if fixed else posed.middle(body), Z @ posed.frames[body].axes[0]


def _glyphs(posed: PosedMechanism) -> Iterator[tuple[ForceElement, Glyph]]:
    return ((element, glyph) for element in posed.mechanism.elements for glyph in element.glyphs())


def effort_shapes(posed: PosedMechanism, anchors: dict[str, list[Floats]]) -> Iterator[Shape]:
    """Adds the frames of cords, springs and actuators to `posed`, and the points that hold them to `anchors`."""
    for element, glyph in _glyphs(posed):
        if not isinstance(glyph, Cord | Strut | Actuator):
            continue
        quantity = _quantity(posed, glyph.on)
        if pivot := _pivot(posed, quantity):
            is_held = quantity.kind == "joint" or any(GROUND in posed.owners[point] for point in posed.local[pivot[0]])
            if is_held and (isinstance(glyph, Actuator) or (isinstance(glyph, Strut) and glyph.coil)):
                yield Turn(pivot[0], element.name, *pivot[1:], "spring" if isinstance(glyph, Strut) else "motor")
        elif pair := _pair(quantity, None if isinstance(glyph, Actuator) else glyph.on):
            a, b = (posed.points[point] for point in pair)
            for point, far in zip(pair, (b, a)):
                anchors.setdefault(point, []).append(far)
            yield from _span(posed, element, glyph, a, b)
        elif isinstance(glyph, Strut) and (line := _line(posed, quantity)):
            if posed.spatial and quantity.kind == "joint" and not glyph.coil:
                continue  # a slide's own damping, as in a robot's finger, is no part that could be seen
            frame, zero, way, point = line
            travel = (posed.frames[frame].own(posed.points[point]) - zero) @ way
            if travel.max() > -10 * posed.unit:  # its fixed end is drawn clear of the stroke
                clear = travel.min() - 14 * posed.unit
                zero = zero + (min(0.0, clear) if quantity.kind == "joint" else clear) * way
            side = 1 if travel.max() > -10 * posed.unit else -1
            if frame == GROUND:
                size = 3.5 * posed.unit
                yield Plane(GROUND, element.name, zero, side * way, across(way), size, size, wall=True)
            yield from _span(posed, element, glyph, posed.frames[frame].place(zero), posed.points[point])


def _pair(quantity: Quantity, on: Measure | None) -> tuple[str, ...]:
    """The two points of a distance, or of an expression such as "B.y - W.y"."""
    if quantity.kind == "distance":
        return quantity.owner
    leaves = [node.data for node in ex.nodes_of([on.value] if on else [], ex.QUANTITY) if node.op == "leaf"]
    points = tuple(dict.fromkeys(leaf.owner[0] for leaf in leaves if leaf.kind == "point"))
    return points if len(points) == 2 and all(leaf.kind == "point" for leaf in leaves) else ()


def _line(posed: PosedMechanism, quantity: Quantity) -> tuple[str, Floats, Floats, str] | None:
    """For a travel or a point's coordinate: the frame, the zero and the direction in it, and the point that moves."""
    if quantity.attribute == "travel":
        joint = posed.mechanism.joints[quantity.owner[0]]
        if joint.line is None:
            return None
        return joint.first, posed.vector(joint.line.through), posed.vector(joint.line.axis), joint.at or ""
    if quantity.kind == "point" and quantity.attribute in "xyz":
        way, middle = np.eye(3)["xyz".index(quantity.attribute)], posed.points[quantity.owner[0]].mean(axis=0)
        return GROUND, middle - (middle @ way) * way, way, quantity.owner[0]
    return None


def stop_shapes(posed: PosedMechanism) -> Iterator[Shape]:
    """A wall at each end of a travel, of a point's coordinate or of a swing, where the body would meet it."""
    for stop, walls in _glyphs(posed):
        if not isinstance(walls, Walls):
            continue
        quantity = _quantity(posed, walls.on)
        if not (line := _line(posed, quantity)):
            yield from _jambs(posed, stop.name, walls, quantity)
            continue
        (frame, zero, way, _), face = line, posed.unit * (2.4 if posed.spatial else 3.2)
        for end, side in ((walls.low, -1), (walls.high, 1)):
            if end is not None:
                at = zero + (posed.number(end) + side * face) * way
                yield Plane(frame, stop.name, at, -side * way, across(way), 4 * posed.unit, 4 * posed.unit, wall=True)


def _jambs(posed: PosedMechanism, name: str, walls: Walls, quantity: Quantity) -> Iterator[Shape]:
    """For a body that swings on the ground: a wall where its furthest point ends up, at each limit of the angle."""
    if not (pivot := _pivot(posed, quantity)):
        return
    body, at, axis = pivot
    places, poses = posed.local[body], posed.frames[body]
    if quantity.kind == "joint":
        is_seen = not posed.spatial and posed.mechanism.joints[quantity.owner[0]].first == GROUND
    else:
        is_seen = any(GROUND in posed.owners[point] for point in places)
    if not is_seen:
        return  # in space, a joint's limits are inside it, as a robot's are
    if walls.low is not None and walls.high is not None and posed.number(walls.high - walls.low) > 2 * np.pi:
        return  # in more than a turn, it would pass through both walls
    tip = max(places.values(), key=lambda place: float(np.linalg.norm(np.cross(axis, place - at))))
    axis_W, foot = poses.axes[0] @ axis, at + ((tip - at) @ axis) * axis
    arm = poses.axes[0] @ (tip - foot)
    if np.linalg.norm(arm) < _JAMB * posed.unit:
        return
    now = posed.read([posed.workspace.system.quantities.resolve(walls.on.value)])[0, 0]
    for end, side in ((walls.low, -1), (walls.high, 1)):
        if end is not None:
            turn = posed.number(end) - now
            reach = arm * np.cos(turn) + np.cross(axis_W, arm) * np.sin(turn)
            onward = side * unit(np.cross(axis_W, reach))
            face = poses.place(foot)[0] + reach + 1.2 * posed.unit * onward
            yield Plane(GROUND, name, face, -onward, unit(reach), _JAMB * posed.unit, _JAMB * posed.unit, wall=True)


def _span(posed: PosedMechanism, element: ForceElement, glyph: Glyph, a: Floats, b: Floats) -> Iterator[Shape]:
    lengths = np.linalg.norm(b - a, axis=1)
    if not lengths.max() > 0:
        return
    if isinstance(glyph, Actuator) or (isinstance(glyph, Strut) and glyph.damper):
        yield from _ram(posed, element, glyph.cylinder if isinstance(glyph, Actuator) else None, a, b)
    if isinstance(glyph, Cord) or (isinstance(glyph, Strut) and glyph.coil):
        posed.frames[element.key] = _stretched(between(a, b, posed.spatial), lengths)
        yield Span(element.key, element.name, float(lengths.mean()), "rod" if isinstance(glyph, Cord) else "spring")


def _stretched(poses: Poses, lengths: Floats) -> Poses:
    """In which a shape of the mean length has each row's length."""
    axes = poses.axes.copy()
    axes[:, :, 0] *= np.maximum(lengths / lengths.mean(), _LEAST_STRETCH)[:, None]
    return Poses(poses.origin, axes)


def _ram(posed: PosedMechanism, part: ForceElement, cylinder: Cylinder | None, a: Floats, b: Floats) -> Iterator[Shape]:
    """A barrel at a, a rod at b, and a sleeve for each further stage, or where those two could not reach each other."""
    key, lengths, poses = part.key, np.linalg.norm(b - a, axis=1), between(a, b, posed.spatial)
    ends = [posed.number(end) for end in cylinder.ends] if cylinder else []
    ends = ends if ends and ends[0] > 0 else [lengths.min()]
    shortest, longest = min(lengths.min(), ends[0]), max(lengths.max(), ends[-1])
    barrel = float(min(0.55 * longest, 0.85 * shortest))
    rod = float(min(longest - 0.8 * barrel, shortest))
    mouths = [barrel + np.clip(lengths, ends[0], end) - ends[0] for end in ends[1:-1]]
    if mouths or barrel + rod < lengths.max():
        mouths[-1:] = [np.maximum(mouths[-1] if mouths else barrel, lengths - 0.9 * rod)]
    radii = _BARREL + _SLEEVE * np.arange(len(mouths) + 1)
    posed.frames[f"{key}.barrel"], posed.frames[f"{key}.rod"] = poses, between(b, a, posed.spatial)
    yield Span(f"{key}.rod", part.name, rod, "rod", _BARREL * _rod_share(posed, cylinder))
    inside = Poses(poses.place(np.array([barrel / 2, 0, 0])), poses.axes)
    for i, mouth in enumerate(reversed(mouths)):
        frame, reach = f"{key}.sleeve{i}", mouth - barrel / 2
        posed.frames[frame] = _stretched(inside, reach)
        yield Span(frame, part.name, float(reach.mean()), "sleeve", radii[i])
    yield Span(f"{key}.barrel", part.name, barrel, "barrel", radii[-1])


def _rod_share(posed: PosedMechanism, cylinder: Cylinder | None) -> float:
    """Its diameter, over that of the tube that it slides in. A plunger fills its bore."""
    if cylinder is None:
        return _ROD
    ring = posed.number(cylinder.rings[-1] / cylinder.bores[-1]) if cylinder.rings else 0.0
    return _BORE * float(np.sqrt(1.0 - ring))


def load_arrows(posed: PosedMechanism, solved: bool) -> Iterator[Arrow]:
    """Without `solved` forces, an unknown load shows only its direction."""
    resolve = posed.workspace.system.quantities.resolve
    for element, arrow in _glyphs(posed):
        if isinstance(arrow, glyphs.Arrow):
            size = arrow.size if solved or not element.is_unknown else 1.0
            values = posed.read([resolve(x) for x in (size, *arrow.vector)])
            vector = unit(values[1:].T) if element.is_unknown and arrow.on is None else values[1:].T
            for at, way, torque in _lines_of_action(posed, arrow, vector):
                yield Arrow(element.name, at, values[0][:, None] * way, torque)
    pushing = (joint.name for joint, glyph in posed.glyphs if joint.follower or isinstance(glyph, GenevaPair))
    for name in dict.fromkeys(pushing) if solved else ():
        force = posed.read([resolve(posed.workspace.model.measure(f"{name}.f{x}").value) for x in "xy"])
        yield Arrow(name, posed.touches[name], np.pad(force.T, ((0, 0), (0, 1))), False)


def _lines_of_action(
    posed: PosedMechanism, load: glyphs.Arrow, vector: Floats
) -> Iterator[tuple[Floats, Floats, bool]]:
    quantity = _quantity(posed, load.on)
    if load.on is None:
        vector = np.einsum("rij,rj->ri", posed.frames[load.frame or GROUND].axes, vector)
        if load.at is not None:
            yield posed.points[load.at], vector, False
        elif load.body not in (None, GROUND):
            yield posed.frames[load.body].place(posed.middle(load.body)), vector, True
    elif pivot := _pivot(posed, quantity):
        poses = posed.frames[pivot[0]]
        yield poses.place(pivot[1]), poses.axes @ pivot[2], True
    elif line := _line(posed, quantity):
        yield posed.points[line[3]], posed.frames[line[0]].axes @ line[2], False
    elif quantity.kind == "distance":
        a, b = (posed.points[point] for point in quantity.owner)
        yield from ((b, unit(b - a), False), (a, unit(a - b), False))
