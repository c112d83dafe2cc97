"""A point's workspace: all the places that it can reach, within the drives' ranges and on the sketched branch.

The point is placed at each node of a lattice of the drives' values, and the region is what the cells cover. Chords cut
inside curves, by an amount that goes as the square of the step. So the size is found with two steps, and extrapolated.
Where a part or a wall is thinner than a step that does not hold, so those cells count in the error whole.
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from linkwright import limits
from linkwright.analyses.grid.necks import NECK
from linkwright.analyses.grid.passages import CUT_OFF, Survey
from linkwright.analyses.grid.poses import drive_named, held_besides, home_of
from linkwright.analyses.grid.refinement import refined_image
from linkwright.analyses.grid.spans import INSET, WIDENINGS, Span, endless, moving_drives, outgrown, spans_of
from linkwright.errors import AnalysisError, ModelError, listing, plural, suggest
from linkwright.kernel.layout import Flags, Floats
from linkwright.model.main_quantities import tracers
from linkwright.model.model import Model, expect_model, locating_errors
from linkwright.readings import Assumption
from linkwright.results.region import Region, Section
from linkwright.solver.grid import cover
from linkwright.solver.grid.image import Image, cell_size, thin_nodes, used_cells
from linkwright.solver.grid.lattice import Home
from linkwright.solver.kinematics.assembly import assemble

_STEPS = {2: 256, 3: 48}  # of each drive, by how many there are
_FEWEST_STEPS = 8
_LARGE = 24  # coordinates: in a larger model, each of the thousands of lines that run into a limit takes milliseconds
_RAYS = 5  # across a volume, for each step of a drive: their error is then well below the lattice's
_STRIPS = 600  # across a section: about one for each pixel of its picture
_LAYERS = 15  # the cuts that draw a volume
_SLIVER = 0.1  # of a step's length: a hole that is thinner than this lies between chords, and is not real
_NO_SIZE = 1e-7  # in sizes of the mechanism squared or cubed: a smaller region is a curve or a surface
_CORNERS = 4  # thin nodes: sharp corners have a few, and more show a thin part
_ROUGH_COUNT = 2  # a survey's few nodes may find only half of what lies past a neck
_STRIP = 2  # cells for each step, in a strip that is one step wide and runs aslant
_THIN = Assumption("thin part", "drives", "A part is thinner than a step. More steps may find more beyond it.")


class _CutOff(NamedTuple):
    image: Image  # of the poses that no stop forbids, and that were not reached
    survey: Survey


@locating_errors
def workspace(
    model: Model, point: str | None = None, *, drives: Sequence[str] | None = None, steps: int | None = None
) -> Region:
    """Where a point can go: its outline and area in the plane, or its volume in space. By default it is the tip.

    Each drive goes over its range, or else as far as it can. With `drives`, only those move. Each is divided into
    `steps`: by default 256 for two drives, and 48 for three, or 24 if three move a large model to its limits.
    """
    expect_model(model)
    point = _point(model, point)
    coordinates = [f"{point}.{x}" for x in ("xyz" if model.mechanism.spatial else "xy")]
    home = home_of(model)
    asked = list(home.row_of) if drives is None else [drives] if isinstance(drives, str) else list(drives)
    moved = moving_drives(home, [drive_named(model, name).name for name in dict.fromkeys(asked)], coordinates)
    level = _level(home, moved, coordinates)
    coordinates = [each for each in coordinates if level is None or each[-1] != level[0]]
    _check_count(point, moved, len(coordinates))
    steps = None if steps is None else _checked_steps(steps, len(moved))
    spans = spans_of(home, moved)
    steps = steps or _usual_steps(home, spans)
    controlled = home.under_control()
    for _ in range(WIDENINGS):
        fine, coarse, beyond = _images(controlled, spans, coordinates, steps)
        if not (wider := outgrown(home, spans, fine.reached)):
            break
        spans |= wider
    else:
        raise endless(next(iter(wider)))
    if not fine.reached.any():
        raise AnalysisError(
            f"From its start, the mechanism cannot move to within the ranges of {listing(moved)}, or moves by less "
            "than a step of them."
        )
    size, known = home.workspace.system.size, fine.points[~np.isnan(fine.points[..., 0])]
    known = known if level is None else np.insert(known, "xyz".index(level[0]), level[1] / size, axis=1)
    left_out = 4 * math.sqrt(INSET) * sum(any(span.locks) for span in spans.values())  # as a share, beside limits
    past_necks = 0.0 if fine.reached.all() else Survey(controlled, fine.values).share_past_necks(fine, coordinates)
    left_out += _ROUGH_COUNT * past_necks
    in_doubt = _in_doubt(fine, coarse, beyond, steps)
    region = partial(
        Region,
        model=home.workspace.model,
        point=point,
        spans={name: fine.travels[name] if span.kind == "limits" else span[:2] for name, span in spans.items()},
        held=held_besides(model, moved),
        assumptions=[CUT_OFF] * bool(beyond) + [NECK] * bool(past_necks) + [_THIN] * _is_thin(fine, steps),
        bounds=size * np.array([known.min(axis=0), known.max(axis=0)]),
    )
    if len(coordinates) == 3:
        skin = _skin(fine)
        volume, error = _extrapolated(point, "volume", cover.volume_within(skin, _RAYS * steps), _size(coarse, steps))
        middle, up = 0.5 * (known.min(axis=0) + known.max(axis=0)), _upward(home)
        levels = np.linspace(known[:, up].min(), known[:, up].max(), 2 * _LAYERS + 1)[1::2]
        return region(
            volume=volume * size**3,
            error=(error + left_out * volume + in_doubt) * size**3,
            sections=[_section(skin, axis, middle[axis], size, steps) for axis in range(3)],
            layers=[_section(skin, up, level, size, steps) for level in levels],
        )
    shape = _shape(fine)
    area, error = _extrapolated(point, "area", shape.area, _size(coarse, steps))
    outline, holes = _loops(cover.without_stairs(shape, cover.FINE_STRIPS), size, steps)
    ends = list(spans.values())
    singular = _folds(fine, ends) if len(moved) == 2 else _singular_edges(fine, ends, outline + holes, size)
    return region(
        level=level,
        area=area * size**2,
        error=(error + left_out * area + in_doubt) * size**2,
        outline=outline,
        holes=holes,
        singular=_joined(singular * size),
    )


def _point(model: Model, point: str | None) -> str:
    if point is None:
        if not (tips := tracers(model.mechanism)):
            raise ModelError("No point of this mechanism moves, so there is no workspace.")
        return tips[-1]
    if not isinstance(point, str) or point not in model.mechanism.sketch:
        raise ModelError(f"There is no point '{point}'. {suggest(str(point), model.mechanism.sketch)}")
    return point


def _level(home: Home, moved: Sequence[str], coordinates: Sequence[str]) -> tuple[str, float] | None:
    """In space: the one coordinate that the point keeps, if there is such, and its value."""
    kept = [each for each in coordinates if len(coordinates) == 3 and not moving_drives(home, moved, [each])]
    if len(kept) != 1:
        return None
    start = assemble(model := home.workspace.model)
    value = start.workspace.system.geometry.resolve(model.formula_of(kept[0]))
    return kept[0][-1], float(start.workspace.evaluate([value], start.state)[0])


def _check_count(point: str, moved: Sequence[str], dimensions: int) -> None:
    if len(moved) < dimensions:
        raise AnalysisError(
            f"{point} is moved by {plural(len(moved), 'drive')}, and it takes {dimensions} to cover "
            f"{'an area' if dimensions == 2 else 'a volume'}. To see where it goes, use plot --trace, or sweep --grid."
        )
    if len(moved) not in _STEPS:
        raise AnalysisError(
            f"{point} is moved by {listing(moved)}, and a workspace is of three drives at most. "
            "Choose them with --drive, and the rest are held; or take a point that fewer move, as a wrist's centre."
        )


def _usual_steps(home: Home, spans: Mapping[str, Span]) -> int:
    """Half as many for three drives of a large model, if they go to limits that depend on each other."""
    meets_limits = any(span.kind == "limits" and not all(span.locks) for span in spans.values())
    is_slow = len(spans) == 3 and meets_limits and home.workspace.n > _LARGE
    return _STEPS[len(spans)] // (2 if is_slow else 1)


def _checked_steps(steps: object, drives: int) -> int:
    most = limits.WORKSPACE_STEPS[drives]
    if not isinstance(steps, int | np.integer) or not _FEWEST_STEPS <= steps <= most:
        raise ModelError(f"With {drives} drives, steps must be a whole number from {_FEWEST_STEPS} to {most}.")
    return int(steps + steps % 2)


def _images(
    home: Home, spans: Mapping[str, Span], coordinates: Sequence[str], steps: int
) -> tuple[Image, Image, _CutOff | None]:
    """With all the steps and with half of them, each through any narrow passages; and what the stops still cut off."""

    def image(count: int, added: Mapping[str, Floats]) -> Image:
        values = {name: span.values(count) for name, span in spans.items()}
        for name, more in added.items():
            values[name] = np.union1d(values[name], more[(more > values[name][0]) & (more < values[name][-1])])
        return refined_image(home, values, coordinates, every_edge=count < steps)

    coarse = image(steps // 2, {})
    beyond = _cut_off(home, coarse, coordinates)
    if added := beyond.survey.finer_values() if beyond else {}:
        coarse = image(steps // 2, added)
        beyond = _cut_off(home, coarse, coordinates)
    return image(steps, added), coarse, beyond


def _cut_off(home: Home, image: Image, coordinates: Sequence[str]) -> _CutOff | None:
    if not image.stopped.any():
        return None
    survey = Survey(home, image.values)
    beyond = survey.cut_off(image.reached, coordinates)
    return _CutOff(beyond, survey) if used_cells(beyond).any() else None


def _is_thin(image: Image, steps: int) -> bool:
    """Whether a part is thinner than a step, or all that was reached would hardly make a strip across the lattice."""
    return thin_nodes(image) > _CORNERS or int(image.reached.sum()) < _STRIP * steps


def _in_doubt(fine: Image, coarse: Image, beyond: _CutOff | None, steps: int) -> float:
    """The size of what the steps are too long to show."""
    # A thin part may go on across the lattice. A wall has a node on each side, and one more cell may hide a hole.
    doubt = max(thin_nodes(fine), _STRIP * steps * _is_thin(fine, steps)) * cell_size(fine)
    doubt += (0.5 * coarse.walled + 1) * cell_size(coarse)
    if beyond and beyond.survey.passages:
        doubt += _size(beyond.image, steps)
    return doubt


def _size(image: Image, steps: int) -> float:
    """The area or the volume, in sizes of the mechanism."""
    is_spatial = image.points.shape[-1] == 3
    return cover.volume_within(_skin(image), _RAYS * steps) if is_spatial else float(_shape(image).area)


def _extrapolated(point: str, what: str, fine: float, coarse: float) -> tuple[float, float]:
    if fine < _NO_SIZE:
        raise AnalysisError(
            f"Within the drives' ranges, {point} covers no {what}. To see where it goes, use sweep --grid."
        )
    return fine + (fine - coarse) / 3, abs(fine - coarse)


def _upward(home: Home) -> int:
    """The axis that is nearest to gravity's, or else z."""
    gravity = abs(home.workspace.constants(home.workspace.mechanism.gravity))
    return int(gravity.argmax()) if gravity.any() else 2


def _facets(points: Floats, used: Flags) -> tuple[Floats, cover.Facets]:
    facets = cover.facets_of(points, used)
    return points.reshape(-1, points.shape[-1])[facets.nodes], facets


def _skin(image: Image) -> Floats:
    return _facets(image.points, used_cells(image))[0]


def _sheets(image: Image) -> Iterator[tuple[Floats, Flags]]:
    """The planes of the lattice, in each of which two drives move, with the cells of each that count."""
    used = used_cells(image)
    if image.reached.ndim == 2:
        yield image.points, used
        return
    for axis in range(3):
        cells = np.pad(np.moveaxis(used, axis, 0), [(1, 1), (0, 0), (0, 0)])
        yield from zip(np.moveaxis(image.points, axis, 0), cells[:-1] | cells[1:])


def _shape(image: Image) -> Any:
    import shapely

    parts = [cover.enclosed(_facets(points, used)[0]) for points, used in _sheets(image) if used.any()]
    return shapely.union_all(parts, grid_size=cover.FINEST)


def _loops(shape: Any, size: float, steps: int) -> tuple[list[Floats], list[Floats]]:
    """The outline of each piece, the largest first, and the holes."""
    import shapely

    def is_real(ring: Any) -> bool:
        return bool(2 * shapely.Polygon(ring).area > _SLIVER / steps * ring.length)

    pieces = [each for each in shapely.get_parts(shape) if isinstance(each, shapely.Polygon) and not each.is_empty]
    pieces = [shapely.geometry.polygon.orient(each) for each in sorted(pieces, key=lambda each: -each.area)]
    outline = [each.exterior for each in pieces if each is pieces[0] or is_real(each.exterior)]
    holes = [ring for each in pieces for ring in each.interiors if is_real(ring)]
    return [size * np.array(ring.coords) for ring in outline], [size * np.array(ring.coords) for ring in holes]


def _section(skin: Floats, axis: int, level: float, size: float, steps: int) -> Section:
    shape = cover.without_stairs(cover.in_strips(cover.cut(skin, axis, level), _STRIPS), _STRIPS)
    return Section("xyz"[axis], float(level * size), *_loops(shape, size, steps))


def _folds(image: Image, spans: Sequence[Span]) -> Floats:
    """With two drives: the segments along which the lattice folds over, or ends where the mechanism locks."""
    segments, facets = _facets(image.points, used_cells(image))
    regular = image.reached.copy()
    for axis, span in enumerate(spans):
        np.moveaxis(regular, axis, 0)[np.array([0, -1])[list(span.locks)]] = False
    reached, stopped = (flags.ravel()[facets.nodes] for flags in (regular, image.stopped))
    folded, locked = reached.all(axis=1) & ~facets.is_outer, ~reached.any(axis=1)
    return segments[(folded | locked) & ~stopped.all(axis=1)]


def _singular_edges(image: Image, spans: Sequence[Span], loops: Sequence[Floats], size: float) -> Floats:
    """With three drives: the segments of the boundary, but for those with two drives at the ends of their travel."""
    import shapely

    at_end = np.zeros((3, *image.reached.shape), np.bool_)
    for axis, span in enumerate(spans):
        for end, locks in zip((0, -1), span.locks):
            np.moveaxis(at_end[axis], axis, 0)[end] = span.kind == "range" and not locks
    held = at_end.sum(axis=0) + image.stopped >= 2
    edges = []
    for axis in range(3):
        points, flags = np.moveaxis(image.points, axis, 0), np.moveaxis(held, axis, 0)
        edges.append(np.stack([points[:-1], points[1:]], axis=-2)[flags[:-1] & flags[1:]])
    known = np.concatenate(edges)
    tree = shapely.STRtree(shapely.linestrings(known[np.isfinite(known).all(axis=(1, 2))]))
    segments = np.array([pair for loop in loops for pair in itertools.pairwise(loop / size)])
    near = tree.query(shapely.points(segments.mean(axis=1)), "dwithin", distance=100 * cover.FINEST)[0]
    return np.delete(segments, near, axis=0)


def _joined(segments: Floats) -> list[Floats]:
    import shapely

    distinct = {tuple(sorted(map(tuple, pair))) for pair in segments.tolist() if pair[0] != pair[1]}
    curves = shapely.line_merge(shapely.MultiLineString(sorted(distinct)))
    return [np.array(curve.coords) for curve in shapely.get_parts(curves) if not curve.is_empty]
