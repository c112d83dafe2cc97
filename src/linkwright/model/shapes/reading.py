"""Reads a body's shape, its material and its layers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from linkwright import dimensions as dim
from linkwright import materials
from linkwright.algebra import expr as ex
from linkwright.algebra import vectors as vec
from linkwright.algebra.expr import Scalar
from linkwright.algebra.vectors import IDENTITY, ZERO, Choices, Rotation, Vector
from linkwright.errors import ModelError, suggest
from linkwright.model.parts import GROUND, Body
from linkwright.model.schema import BodySpec
from linkwright.model.shapes import outlines
from linkwright.model.shapes.kinds import Hole, Plate, RoundBar, Shape
from linkwright.model.values.scope import Scope, under
from linkwright.precision import ROUGH
from linkwright.readings import Assumption

_OF_ANY = ("material", "density", "modulus", "yield_strength", "layer")
_OF_PLATE = ("thickness", "hole", "normal", *_OF_ANY)
_KEYS = {"outline": _OF_PLATE, "width": _OF_PLATE, "diameter": ("wall", *_OF_ANY)}  # that go with each kind of shape
SHAPE_KEYS = {*_KEYS, *_OF_PLATE, "wall"}
_LEAST_YIELD_STRAIN = 1e-3  # about that of annealed steel, and below those of the other materials


def with_shape(body: Body, spec: BodySpec, scope: Scope) -> Body:
    where, given = f"bodies.{body.name}", spec.given & SHAPE_KEYS
    if not given:
        return body
    kinds = [key for key in _KEYS if key in given]
    if not kinds:
        wanted = "a diameter" if "wall" in given else "a width, an outline or a diameter"
        raise ModelError.at(f"{where}.{min(given)}", f"this needs a shape. Give the body {wanted}.")
    if extra := given - {kinds[0], *_KEYS[kinds[0]]}:
        raise ModelError.at(f"{where}.{min(extra)}", f"a body with '{kinds[0]}' has no use for this. Leave one out.")
    if not body.points and kinds != ["outline"]:
        raise ModelError.at(f"{where}.{kinds[0]}", "this needs points to go around. Give an outline instead.")
    shape = _round_bar(body, spec, scope) if kinds == ["diameter"] else _plate(body, spec, scope)
    density, modulus, strength = _material(where, spec, scope)
    is_weighed = density is not None and spec.mass is None and body.name != GROUND
    if is_weighed and isinstance(shape, Plate) and shape.thickness is None:
        raise ModelError.at(where, "its mass needs its thickness as well as its material. Give the thickness.")
    layers = _layers(where, spec.layer, shape, scope)
    return replace(body, shape=shape, density=density, modulus=modulus, yield_strength=strength, layers=layers)


def _size(where: str, key: str, spec: BodySpec, scope: Scope, dimension: dim.Dimension = dim.LENGTH) -> Scalar | None:
    raw = getattr(spec, key)
    return None if raw is None else scope.positive(f"{where}.{key}", raw, dimension)


def _material(where: str, spec: BodySpec, scope: Scope) -> tuple[Scalar | None, ...]:
    """The density, Young's modulus and the yield strength."""
    density = _size(where, "density", spec, scope, dim.DENSITY)
    modulus = _size(where, "modulus", spec, scope, dim.PRESSURE)
    strength = _size(where, "yield_strength", spec, scope, dim.PRESSURE)
    if spec.material is None:
        if modulus is not None and strength is None:
            strength = _LEAST_YIELD_STRAIN * modulus
            said = "Its yield strength is taken to be a thousandth of its modulus, as for a soft metal."
            scope.assumed.append(Assumption("yield strength", f"{where}.modulus", said))
        return density, modulus, strength
    if (material := materials.material_named(spec.material)) is None:
        hint = suggest(spec.material.lower(), materials.MATERIALS)
        other = 'For any other, give its density, as in density = "7850 kg/m^3".'
        raise ModelError.at(f"{where}.material", f"unknown material {spec.material!r:.60}. {hint} {other}")
    return density or material.density, modulus or material.modulus, strength or material.yield_strength


def _layers(where: str, raw: Any, shape: Shape, scope: Scope) -> frozenset[int]:
    layers = [] if raw is None else raw if isinstance(raw, list | tuple) else [raw]
    if not all(type(layer) is int for layer in layers):
        raise ModelError.at(f"{where}.layer", "give a whole number, as in layer = 1, or a list of them.")
    if layers and scope.spatial and isinstance(shape, Plate):
        raise ModelError.at(f"{where}.layer", "in space, collisions are found between round bars, and this is a plate.")
    return frozenset(layers)


def _round_bar(body: Body, spec: BodySpec, scope: Scope) -> RoundBar:
    where, places, choices = f"bodies.{body.name}", list(body.points.values()), scope.choices
    axes = _directions(places, choices)
    if len(axes) != 1:
        raise ModelError.at(f"{where}.diameter", "a round bar needs two points or more, in line. A plate has a width.")
    first = last = places[0]
    for place in places[1:]:
        if choices.is_positive(vec.inner(vec.sub(place, last), axes[0])):
            last = place
        elif choices.is_positive(vec.inner(vec.sub(first, place), axes[0])):
            first = place
    diameter = scope.positive(f"{where}.diameter", spec.diameter, dim.LENGTH)
    bar = RoundBar((first, last), diameter, _size(where, "wall", spec, scope))
    if choices.is_positive(-bar.bore):
        raise ModelError.at(f"{where}.wall", "a tube's wall is at most half of its diameter.")
    return bar


def _directions(places: Sequence[Vector], choices: Choices) -> list[Vector]:
    """Unit vectors, square to each other, for the line, the plane or the space that some places fill."""
    size, found = outlines.extent(places), list[Vector]()
    arms = [vec.sub(place, places[0]) for place in places[1:]]
    while len(found) < 3 and (clear := [x for x in arms if choices.is_positive(vec.inner(x, x) - (ROUGH * size) ** 2)]):
        found.append(axis := vec.unit(max(clear, key=lambda arm: ex.value_of(vec.norm(arm)))))
        arms = [vec.sub(arm, vec.scale(vec.inner(arm, axis), axis)) for arm in arms]
    return found


def _plate(body: Body, spec: BodySpec, scope: Scope) -> Plate:
    where, places = f"bodies.{body.name}", list(body.points.values())
    curve, typed, origin, axes = None, list[Vector](), ZERO, IDENTITY
    if isinstance(spec.outline, str):
        with under(f"{where}.outline"):
            if not (curve := scope.curve(spec.outline, as_outline=True)).closed:
                raise ModelError(f"the curve '{spec.outline}' is open, and a plate needs a closed one")
    elif spec.outline is not None:
        typed = _typed_corners(f"{where}.outline", spec.outline, scope)
    if spec.normal is not None and (not scope.spatial or spec.outline is not None):
        raise ModelError.at(f"{where}.normal", "only a plate with a width, in space, needs this. Leave it out.")
    if scope.spatial and not curve:
        origin, axes = (typed or places)[0], _plane(body, typed or places, spec, scope)
    elif scope.spatial and places:
        origin = (0.0, 0.0, places[0][2])

    def flat(place: Vector) -> Vector:
        return (*vec.unrotate(axes, vec.sub(place, origin))[:2], 0.0)

    corners: tuple[Vector, ...] = ()
    if typed:
        with under(f"{where}.outline"):
            corners = outlines.polygon(list(map(flat, typed)), scope.choices)
    elif not curve:
        corners = outlines.convex_corners(list(map(flat, places)), scope.choices)
    points = {name: flat(place) for name, place in body.points.items()}
    drawn, cutouts = outlines.pin_holes(scope.cutouts[curve.name] if curve else [], points, scope.choices)
    holes = drawn | _holes(f"{where}.hole", spec.hole, points, scope)
    width, thickness = (_size(where, key, spec, scope) for key in ("width", "thickness"))
    plate = Plate(origin, axes, corners, curve, width, thickness, holes, cutouts)
    if width is None:
        outlines.check_outline(plate, where, scope)
    outlines.check_holes(plate, where, scope)
    return plate


def _typed_corners(where: str, raw: Any, scope: Scope) -> list[Vector]:
    if not isinstance(raw, list | tuple) or len(raw) < 3 or not all(isinstance(each, list | tuple) for each in raw):
        example = "[[0, 0], [40, 0], [0, 30]]"
        raise ModelError.at(where, f"give three corners or more, as in {example}, or the name of a closed curve.")
    return [scope.vector(where, corner, dim.LENGTH) for corner in raw]


def _plane(body: Body, places: Sequence[Vector], spec: BodySpec, scope: Scope) -> Rotation:
    """In space: the axes of a plate through some places."""
    where, choices = f"bodies.{body.name}", scope.choices
    axes = _directions(places, choices)
    if spec.outline is not None and len(axes) != 2:
        raise ModelError.at(f"{where}.outline", "its corners must lie in one plane, and not in one line.")
    if len(axes) == 3:
        raise ModelError.at(f"{where}.width", "a plate is flat, but this body's points do not lie in one plane.")
    if spec.normal is None and len(axes) == 2:
        return axes[0], axes[1], vec.cross(*axes)
    if spec.normal is None and not body.planar:
        example = "as in normal = [0, 0, 1]. For a round bar, give a diameter and no width"
        raise ModelError.at(where, f"its points do not show which way the plate faces. Give that, {example}.")
    sketched = vec.Z if spec.normal is None else scope.vector(f"{where}.normal", spec.normal, dim.NUMBER)
    normal = typed = vec.unrotate(body.sketched, sketched)
    for axis in axes:  # the sketch may be rough
        normal = vec.sub(normal, vec.scale(vec.inner(normal, axis), axis))
    if not choices.is_positive(2.0 * vec.inner(normal, normal) - vec.inner(typed, typed)):
        raise ModelError.at(
            f"{where}.normal", "this must point across the plate, square to the lines between its points."
        )
    normal = vec.unit(normal)
    x = axes[0] if axes else vec.perpendiculars(normal, choices)[0]
    return x, vec.cross(normal, x), normal


def _holes(where: str, raw: Any, points: dict[str, Vector], scope: Scope) -> dict[str, Hole]:
    if raw is None:
        return {}
    holes: dict[str, Hole] = {}
    for name, typed in (raw if isinstance(raw, dict) else dict.fromkeys(points, raw)).items():
        if name not in points:
            raise ModelError.at(where, f"'{name}' is not a point of this body. {suggest(name, points)}")
        hole, size = Hole(points[name], scope.positive(where, typed, dim.LENGTH)), outlines.extent([*points.values()])
        same = (
            other
            for other in holes.values()
            if outlines.coincide(other.at, hole.at, size, scope.choices)
            and scope.choices.is_negligible(other.diameter - hole.diameter, hole.diameter)
        )
        holes[name] = next(same, hole)
    return holes
