"""Reads bodies: their shapes, their places in the sketch, and their masses."""

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from linkwright import dimensions as dim
from linkwright.algebra import expr as ex
from linkwright.algebra import vectors as vec
from linkwright.algebra.expr import Scalar
from linkwright.algebra.vectors import IDENTITY, ZERO, Choices, Rotation, Vector
from linkwright.errors import ModelError, suggest
from linkwright.model.frames import place_on, read_turn
from linkwright.model.parts import GROUND, Body
from linkwright.model.schema import BodySpec
from linkwright.model.shapes.kinds import Plate
from linkwright.model.shapes.moments import uniform
from linkwright.model.shapes.primitives import read_primitives
from linkwright.model.shapes.reading import SHAPE_KEYS, with_shape
from linkwright.model.values.scope import Scope, under
from linkwright.precision import SHORT_ROUNDING, TINY, TOUCHING
from linkwright.readings import RELEASES, Assumption, Edit, Reading

Pose = tuple[Vector, Rotation]
Placer = tuple[str, Callable[[Pose], Pose]]  # another body, and how this one's frame follows from that one's
_SHORTEST_LINE = 1e-4  # squared, in the body's reach: a line under a hundredth of that would magnify rounding
_ASYMMETRY = 1e4  # times what is negligible beside a tensor's trace, so that products in other units still agree
_SINGULAR_TENSOR = 1e-12  # of the trace: lets a rod's zero moment pass, though rounding makes it negative
_THIN_PLATE = 0.502  # of the trace: no moment is over half of it, but for a thin plate's rounded figures
_ON_BODY = 0.1  # of its length: a rough sketch, or a bar's unstated width, puts a centre this far from its points
_CLEARLY = 4  # times as far off in one frame as in the other, so that the two do not just happen to lie close
_SAME_PLACE = 0.01  # of its length: two readings of a centre that are nearer than this are one
_NEEDS_INERTIA = "with a center, give its inertia about that centre too (0 for a point mass)."


def point_names(name: str, spec: BodySpec) -> list[str]:
    names: list[Any] = list(spec.points) if isinstance(spec.points, list | tuple | dict) else [None]
    if not all(isinstance(point, str) for point in names) or not (names or name == GROUND):
        raise ModelError.at(
            f"bodies.{name}.points", 'give a list of names, as in ["A", "B"], or a table of coordinates.'
        )
    if len(set(names)) < len(names):
        raise ModelError.at(f"bodies.{name}.points", "a point is listed twice.")
    return names


def read_bodies(
    specs: Mapping[str, BodySpec], sketch: dict[str, Vector], placers: Mapping[str, Placer], scope: Scope
) -> dict[str, Body]:
    """The bodies, the ground first. Points that they place are added to `sketch`."""
    rounding = TOUCHING * max((max(along) - min(along) for along in zip(*map(vec.values, sketch.values()))), default=0)
    shapes = {
        name: _gathered(_shape(name, spec, sketch, scope) or {}, rounding) or None for name, spec in specs.items()
    }
    poses = _place(specs, shapes, sketch, placers, scope)
    bodies = {GROUND: Body(GROUND, {}, IDENTITY, drawn=True)}
    for name, spec in specs.items():
        local = shapes[name] or _gathered({point: sketch[point] for point in spec.points}, rounding)
        body = Body(name, local, poses[name][1], shapes[name] is None, spec.planar and scope.spatial)
        if name == GROUND and (extra := spec.given - {"points", "solids", "mesh", *SHAPE_KEYS}):
            raise ModelError.at("bodies.ground", f"the ground is fixed where it is drawn, so remove '{max(extra)}'.")
        body = replace(with_shape(body, spec, scope), primitives=read_primitives(name, spec, scope), hidden=spec.hidden)
        bodies[name] = (
            body if name == GROUND else _with_mass(body, spec, _center(body, spec, poses[name], scope), scope)
        )
    scope.shapes = {name: body.shape for name, body in bodies.items()}
    return bodies


def _gathered(points: dict[str, Vector], rounding: float) -> dict[str, Vector]:
    """Points that differ only by rounding are at one place. The line between them would give the body a false turn."""
    first = next(iter(points.values()), ZERO)
    offsets = (x for place in points.values() for x in vec.sub(place, first))
    is_one = all(not isinstance(x, ex.Expr) and abs(x) <= rounding for x in offsets)
    return dict.fromkeys(points, first) if is_one else points


def _shape(name: str, spec: BodySpec, sketch: Mapping[str, Vector], scope: Scope) -> dict[str, Vector] | None:
    """Own-frame coordinates, or None for a body that is shaped as sketched."""
    where, names, choices = f"bodies.{name}", list(spec.points), scope.choices
    for key, count in (("length", 2), ("lengths", 3)):
        if key in spec.given and (isinstance(spec.points, dict) or len(names) != count):
            raise ModelError.at(
                where, f"'{key}' needs a list of {count} points. Other shapes take a table of coordinates."
            )
    if spec.turned is not None and not isinstance(spec.points, dict):
        raise ModelError.at(f"{where}.turned", "this needs the body's points as a table of own-frame coordinates.")
    if isinstance(spec.points, dict):
        return {p: scope.vector(f"{where}.points.{p}", raw, dim.LENGTH) for p, raw in spec.points.items()} or None
    if spec.length is not None:
        return {names[0]: ZERO, names[1]: (scope.positive(f"{where}.length", spec.length, dim.LENGTH), 0.0, 0.0)}
    if spec.lengths is None:
        return None
    if not isinstance(spec.lengths, list | tuple) or len(spec.lengths) != 3:
        raise ModelError.at(f"{where}.lengths", "give the three sides, [AB, BC, CA].")
    ab, bc, ca = (scope.positive(f"{where}.lengths", raw, dim.LENGTH) for raw in spec.lengths)
    x = (ab * ab + ca * ca - bc * bc) / (2.0 * ab)
    height_squared, rounding = ca * ca - x * x, SHORT_ROUNDING * (ab * ab + bc * bc + ca * ca)
    if choices.is_positive(-height_squared - rounding):
        sides = ", ".join(scope.units.show(ex.value_of(side), dim.LENGTH) for side in (ab, bc, ca))
        raise ModelError.at(
            f"{where}.lengths", f"no triangle has the sides {sides}. One is longer than the other two together."
        )
    y: Scalar = 0.0
    if choices.is_positive(height_squared - rounding):
        if missing := [point for point in names if point not in sketch]:
            raise ModelError.at(
                where, f"sketch '{missing[0]}' under [points], to show which way the triangle is handed."
            )
        a, b, c = (sketch[point] for point in names)
        normal = vec.cross(vec.sub(b, a), vec.sub(c, a))
        if choices.is_negligible(vec.norm(normal), ab * ca):
            raise ModelError.at(where, "its points are sketched in line. Move one, to show which way it is handed.")
        y = ex.sqrt(height_squared) * (1.0 if scope.spatial or choices.is_positive(normal[2]) else -1.0)
    return {names[0]: ZERO, names[1]: (ab, 0.0, 0.0), names[2]: (x, y, 0.0)}


def _place(
    specs: Mapping[str, BodySpec],
    shapes: Mapping[str, dict[str, Vector] | None],
    sketch: dict[str, Vector],
    placers: Mapping[str, Placer],
    scope: Scope,
) -> dict[str, Pose]:
    """Each body's frame in the sketch. A body that is placed puts its other points there, which may place more."""
    poses: dict[str, Pose] = {GROUND: (ZERO, IDENTITY)}
    sketch.update(shapes.get(GROUND) or {})
    followers: dict[str, list[str]] = {}
    for name, (leader, _) in placers.items():
        followers.setdefault(leader, []).append(name)
    queue = deque(specs)
    while queue:
        name = queue.popleft()
        shape, placer = shapes[name], placers.get(name)
        if name in poses:
            continue
        if shape is None:
            pose = (ZERO, IDENTITY) if all(point in sketch for point in specs[name].points) else None
        else:
            turned = read_turn(f"bodies.{name}.turned", specs[name].turned, scope)
            pose = _fit(name, shape, sketch, turned, placer is not None, scope)
            if pose is None and placer and placer[0] in poses:
                pose = placer[1](poses[placer[0]])
        if pose is not None:
            poses[name] = pose
            queue.extend(followers.get(name, []))
            for point, local in (shape or {}).items():
                if point not in sketch:
                    sketch[point] = vec.add(pose[0], vec.rotate(pose[1], local))
                    queue.extend(scope.points[point])
    for name, spec in specs.items():
        if missing := [point for point in spec.points if point not in sketch]:
            hint = f"Sketch it under [points], or check its name. {suggest(missing[0], sketch) if sketch else ''}"
            raise ModelError.at(f"bodies.{name}", f"nothing places its point '{missing[0]}'. {hint}".strip())
    if unplaced := [name for name in specs if name not in poses]:
        raise ModelError.at(f"bodies.{unplaced[0]}", "its sequence joint starts from a body that nothing places.")
    return poses


def span(points: Mapping[str, Vector], choices: Choices) -> list[str]:
    """Up to three points that are well apart and well off one line, the earlier ones preferred."""
    names = list(points)
    if len(names) < 2:
        return names
    origin = vec.values(points[names[0]])
    arms = {name: vec.sub(vec.values(points[name]), origin) for name in names[1:]}
    reach = {name: ex.value_of(vec.norm(arm)) for name, arm in arms.items()}
    longest = max(reach.values())
    second = next(name for name in reach if reach[name] >= 0.3 * longest)
    line = vec.sub(points[second], points[names[0]])
    if not choices.is_positive(vec.inner(line, line) - _SHORTEST_LINE * longest**2):
        return names[:1]
    areas = {name: ex.value_of(vec.norm(vec.cross(arms[second], arm))) for name, arm in arms.items()}
    third = max(areas, key=areas.__getitem__)
    area = vec.norm(vec.cross(line, vec.sub(points[third], points[names[0]])))
    is_flat = third == second or not choices.is_positive(area - TOUCHING * longest**2)
    return [names[0], second] if is_flat else [names[0], second, third]


def triad(a: Vector, b: Vector, c: Vector) -> Rotation:
    """Axes with x from a to b, and y toward c."""
    x = vec.unit(vec.sub(b, a))
    z = vec.unit(vec.cross(x, vec.sub(c, a)))
    return x, vec.cross(z, x), z


def _fit(
    name: str, shape: dict[str, Vector], sketch: Mapping[str, Vector], R: Rotation, led: bool, scope: Scope
) -> Pose | None:
    """The frame that lays a shape over its sketched points, if they decide it.

    It is turned as little from R as can be. `led`: a joint could place it.
    """
    choices, full = scope.choices, 3 if scope.spatial else 2
    known = span({point: local for point, local in shape.items() if point in sketch}, choices)[:full]
    if len(known) < full and (led or len(known) < len(span(shape, choices))):
        return None
    if len(known) > 1:
        drawn, own = ([table[point] for point in known] for table in (sketch, shape))
        line, own_line = vec.sub(drawn[1], drawn[0]), vec.sub(own[1], own[0])
        if choices.is_negligible(vec.norm(line), vec.norm(own_line)):
            raise ModelError.at(
                f"bodies.{name}", f"{known[0]} and {known[1]} are sketched at one place. Draw them apart."
            )
        if len(known) == 2:
            R = vec.compose(vec.shortest_rotation(vec.unit(vec.rotate(R, own_line)), vec.unit(line), choices), R)
        elif choices.is_negligible(vec.norm(vec.cross(line, vec.sub(drawn[2], drawn[0]))), vec.inner(line, line)):
            raise ModelError.at(
                f"bodies.{name}", f"{', '.join(known)} are sketched in line. Draw them nearer their shape."
            )
        else:
            R = vec.compose(triad(*drawn), vec.transpose(triad(*own)))
    return vec.sub(sketch[known[0]], vec.rotate(R, shape[known[0]])), R


def _center(body: Body, spec: BodySpec, pose: Pose, scope: Scope) -> Vector | None:
    """The stated centre of mass, in the own frame. A `length` moves that frame away from the sketch's."""
    where = f"bodies.{body.name}.center"
    if spec.center_in is not None and (spec.center_in not in ("own", "sketch") or not isinstance(spec.center, list)):
        raise ModelError.at(f"{where}_in", 'write "own" or "sketch", beside a center that is given by its coordinates.')
    if spec.center is None:
        return None
    own = place_on(body, where, spec.center, scope)
    sketched = vec.unrotate(pose[1], vec.sub(own, pose[0]))
    if spec.center_in is None and isinstance(spec.center, list):
        _check_frame(body, own, sketched, scope)
    return sketched if spec.center_in == "sketch" else own


def _check_frame(body: Body, own: Vector, sketched: Vector, scope: Scope) -> None:
    """Refuse a centre that only another frame puts on its body. If two frames do, say which was taken."""
    where, frame = f"bodies.{body.name}.center", partial(Edit, key=("bodies", body.name, "center_in"))
    held = [vec.values(point) for point in body.points.values()]
    length, first = math.dist(held[0], held[-1]), next(iter(body.points))
    is_drawn_bar = body.drawn and len(held) == 2
    if isinstance(plate := body.shape, Plate):
        held += [vec.values(vec.add(plate.origin, vec.rotate(plate.axes, corner))) for corner in plate.corners]
    off_own, off_other = (
        _off(held, own),
        _off([ZERO, (length, 0.0, 0.0)], own) if is_drawn_bar else _off(held, sketched),
    )
    if off_other > _ON_BODY:
        return
    if off_own <= max(_ON_BODY, _CLEARLY * off_other):
        if not body.drawn and math.dist(vec.values(own), vec.values(sketched)) > _SAME_PLACE * length:
            said = f"The center of {body.name} is in its own frame, and not in the sketch's."
            scope.assumed.append(Assumption("center", where, said))
    elif is_drawn_bar:
        typed = Edit(float(f"{length / scope.units.length:.12g}"), ("bodies", body.name, "length"))
        raise ModelError.at(
            where,
            f"this is off {body.name} in the sketch's frame, but on it if it is measured from {first} along the bar.",
            advice=f'Add length = {typed.value:g} to measure it from {first}, or else center_in = "sketch".',
            readings=[
                Reading("along the bar", (typed,)),
                Reading("in the sketch's frame", (frame("sketch"),), RELEASES),
            ],
        )
    else:
        raise ModelError.at(
            where,
            f"this is off {body.name} in the body's own frame, but on it in the sketch's. Say which is meant.",
            advice='Add center_in = "sketch" if it was read from the drawing, or center_in = "own".',
            readings=[
                Reading("in the sketch's frame", (frame("sketch"),)),
                Reading("in the body's own frame", (frame("own"),), RELEASES),
            ],
        )


def _off(held: Sequence[Sequence[Any]], place: Vector) -> float:
    """How far outside the box that holds some places, as a share of that box's length."""
    sides = [(min(along), max(along)) for along in zip(*held)]
    beyond = max(max(low - x, x - high) for (low, high), x in zip(sides, vec.values(place)))
    return max(beyond, 0.0) / (max(high - low for low, high in sides) + TINY)


def _with_mass(body: Body, spec: BodySpec, center: Vector | None, scope: Scope) -> Body:
    where, places = f"bodies.{body.name}", list(body.points.values())
    if body.shape and (spec.mass is not None or body.density is not None):
        return _filled(body, spec, center, scope)
    if spec.mass is None and spec.inertia is None:
        if spec.center is not None:
            raise ModelError.at(where, "it has a center but no mass. Give its mass and inertia too.")
        return body
    mass = 0.0 if spec.mass is None else scope.positive(f"{where}.mass", spec.mass, dim.MASS, zero=True)
    if center is None and len(places) > 2 and spec.mass is not None:
        raise ModelError.at(where, f"a body of {len(places)} points needs its center and inertia as well as its mass.")
    center = center or vec.scale(1 / len(places), vec.add(*places))
    if spec.inertia is not None:
        return replace(body, mass=mass, center=center, inertia=_inertia(f"{where}.inertia", spec, scope))
    if spec.center is not None and len(places) > 1:
        raise ModelError.at(where, _NEEDS_INERTIA)
    d = vec.sub(places[-1], places[0])
    rod = tuple(
        vec.scale(mass / 12.0, vec.sub(vec.scale(vec.inner(d, d), e), vec.scale(x, d))) for e, x in zip(IDENTITY, d)
    )
    return replace(body, mass=mass, center=center, inertia=rod, slender=spec.center is None)


def _filled(body: Body, spec: BodySpec, stated: Vector | None, scope: Scope) -> Body:
    """Its shape, filled evenly, gives whatever the file does not."""
    assert body.shape is not None
    where, (volume, center, inertia) = f"bodies.{body.name}", uniform(body.shape)
    if spec.mass is None:
        assert volume is not None
        assert body.density is not None
        mass = body.density * volume
    else:
        mass = scope.positive(f"{where}.mass", spec.mass, dim.MASS, zero=True)
    center = stated or center
    if spec.inertia is not None:
        return replace(body, mass=mass, center=center, inertia=_inertia(f"{where}.inertia", spec, scope))
    if spec.center is not None:
        raise ModelError.at(where, _NEEDS_INERTIA)
    if not scope.spatial:
        inertia = ZERO, ZERO, (0.0, 0.0, inertia[2][2])
    return replace(body, mass=mass, center=center, inertia=tuple(vec.scale(mass, row) for row in inertia))


def _inertia(where: str, spec: BodySpec, scope: Scope) -> tuple[Vector, ...]:
    raw = spec.inertia
    if not scope.spatial:
        return ZERO, ZERO, (0.0, 0.0, scope.positive(where, raw, dim.INERTIA, zero=True))
    if raw == 0:
        return ZERO, ZERO, ZERO
    if isinstance(raw, list | tuple) and len(raw) == 3 and all(isinstance(row, list | tuple) for row in raw):
        I = tuple(scope.vector(where, row, dim.INERTIA) for row in raw)
    else:
        I = tuple(vec.scale(moment, e) for moment, e in zip(scope.vector(where, raw, dim.INERTIA), IDENTITY))
    trace, choices = I[0][0] + I[1][1] + I[2][2], scope.choices
    with under(where, raw):
        if not all(choices.is_negligible(I[i][j] - I[j][i], _ASYMMETRY * trace) for i, j in ((0, 1), (0, 2), (1, 2))):
            raise ModelError("an inertia tensor is symmetric, and this one is not")
        if spec.unphysical:
            return I
        # The second moments of mass cannot be negative.
        for shift, M in ((_SINGULAR_TENSOR, I), (_THIN_PLATE, tuple(vec.scale(-1.0, row) for row in I))):
            a, b, c = (vec.add(row, vec.scale(shift * trace, e)) for row, e in zip(M, IDENTITY))
            if any(
                choices.is_positive(-minor)
                for minor in (trace, a[0], vec.cross(a, b)[2], vec.inner(vec.cross(a, b), c))
            ):
                raise ModelError(
                    "no body has this inertia: each principal moment lies between 0 and the sum of the other two"
                )
    return I
