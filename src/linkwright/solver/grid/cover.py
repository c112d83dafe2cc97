"""The region that a lattice of points covers, in the plane or in space, however often it folds over itself.

Each cell is cut into simplices (Kuhn's triangulation). Between two that lie the same way round, the shared facet
cancels. The facets that are left, at the lattice's edges and at its folds, form closed surfaces, and their winding
number about a place is the number of simplices that cover it. The region is where that number is above zero.
"""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from linkwright.kernel.layout import Flags, Floats, Integers

FINEST = 1e-9  # in sizes of the mechanism: corners that are nearer than this are one corner
_FLAT = 1e-15  # in those sizes squared or cubed: a smaller simplex is rounding, and has no way round
_ASKEW = np.linalg.qr(np.array([[0.83, -0.31, 0.47], [0.19, 0.91, -0.37], [-0.53, 0.29, 0.79]]))[0]
FINE_STRIPS = 4000  # across a region: their area is then right to about five digits
_MOST_SEGMENTS = 2500  # more than these zigzag along folds, and finding all their crossings could take minutes


class Facets(NamedTuple):
    """Segments with the region on their left, or triangles that run anticlockwise as seen from outside."""

    nodes: Integers  # (facets, corners): places in the flattened lattice
    is_outer: Flags  # whether it lies on a face of the lattice


def facets_of(points: Floats, used: Flags) -> Facets:
    """`points` is (*lattice, d), on a lattice of d axes. `used` says which of its cells count."""
    d, shape = points.shape[-1], points.shape[:-1]
    strides = np.array([math.prod(shape[axis + 1 :]) for axis in range(d)])
    orders = list(itertools.permutations(range(d)))
    # A simplex runs from a cell's first corner to its last, along the axes in some order.
    corners = {order: np.cumsum([[0] * d, *np.eye(d, dtype=np.int64)[list(order)]], axis=0) for order in orders}
    ways = {order: _ways_round(points, corners[order]) * used for order in orders}
    parity = {order: round(np.linalg.det(np.eye(d)[list(order)])) for order in orders}
    padded = {order: np.pad(parity[order] * ways[order], 1, constant_values=2) for order in orders}
    nodes, is_outer = [], []
    for order, left_out in itertools.product(orders, range(d + 1)):
        other, shift = _neighbour(order, left_out)
        beside = padded[other][tuple(slice(1 + by, size + by) for by, size in zip(shift, shape))]
        exposed = (ways[order] != 0) & (beside != parity[order] * ways[order])
        found = (np.argwhere(exposed) @ strides)[:, None] + np.delete(corners[order], left_out, axis=0) @ strides
        backward = ways[order][exposed] * (-1) ** left_out < 0
        found[backward] = found[backward, ::-1]
        nodes.append(found)
        is_outer.append(beside[exposed] == 2)
    return Facets(np.concatenate(nodes), np.concatenate(is_outer))


def _ways_round(points: Floats, corners: Integers) -> Integers:
    """For one simplex of every cell: the sign of its area or volume."""
    first, *rest = (points[tuple(slice(by, size - 1 + by) for by, size in zip(at, points.shape))] for at in corners)
    a, b, *third = (corner - first for corner in rest)
    size = (np.cross(a, b) * third[0]).sum(axis=-1) if third else _cross(a, b)
    ways: Integers = (size > _FLAT).astype(np.int64) - (size < -_FLAT)
    return ways


def _neighbour(order: tuple[int, ...], left_out: int) -> tuple[tuple[int, ...], list[int]]:
    """The simplex beyond the facet that leaves out one corner: its order, and where its cell lies."""
    other, shift = list(order), [0] * len(order)
    if left_out == 0:
        other, shift[order[0]] = [*order[1:], order[0]], 1
    elif left_out == len(order):
        other, shift[order[-1]] = [order[-1], *order[:-1]], -1
    else:
        other[left_out - 1], other[left_out] = order[left_out], order[left_out - 1]
    return tuple(other), shift


def _cross(a: Floats, b: Floats) -> Floats:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def enclosed(segments: Floats) -> Any:
    """What segments, (count, 2, 2), wind around: a Shapely geometry."""
    import shapely

    if len(segments) > _MOST_SEGMENTS:
        return in_strips(segments, FINE_STRIPS)
    lines = shapely.union_all(shapely.linestrings(segments), grid_size=FINEST)
    faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(lines)))
    if not len(faces):
        return shapely.Polygon()
    inside = shapely.get_coordinates(shapely.point_on_surface(faces))
    return shapely.coverage_union_all(faces[_winding_numbers(segments, inside) > 0])  # they meet edge to edge


def _winding_numbers(segments: Floats, places: Floats) -> Integers:
    """Of each place: the segments that rise on its right, less those that fall there."""
    order = places[:, 1].argsort()
    crossing, rank = _pairs(places[order, 1].searchsorted(segments[..., 1]))
    place = order[rank]
    a, b = segments[crossing, 0] - places[place], segments[crossing, 1] - places[place]
    rising = np.sign(b[:, 1] - a[:, 1])
    return np.bincount(place, rising * (rising * _cross(a, b) > 0), len(places)).astype(np.int64)


def _pairs(ends: Integers) -> tuple[Integers, Integers]:
    """Each row's number, paired with each whole number from the lower of its two ends to just short of the higher."""
    first, last = np.sort(ends, axis=1).T
    counts = last - first
    which = np.repeat(np.arange(len(ends)), counts)
    return which, np.arange(len(which)) + (last - np.cumsum(counts))[which]


def volume_within(triangles: Floats, rays: int) -> float:
    """The volume that triangles, (count, 3, 3), wind around. It is summed along a square of rays, along no wall."""
    if not len(triangles):
        return 0.0
    turned = triangles @ (_ASKEW * np.linalg.det(_ASKEW))
    low = turned[..., :2].min(axis=(0, 1))
    spacing = (turned[..., :2].max(axis=(0, 1)) - low) / rays
    turned[..., :2] = (turned[..., :2] - low) / spacing - 0.5  # so that the rays are at whole numbers
    first, last = turned[..., 0].min(axis=1), turned[..., 0].max(axis=1)
    chords = (_chords(cut(turned[(first <= x) & (x < last)], 0, x)) for x in range(rays))
    return float(sum((high - low).sum() for _, low, high in chords) * spacing.prod())


def _chords(segments: Floats) -> tuple[Integers, Floats, Floats]:
    """Where the upright lines at whole numbers lie within what segments wind around: each stretch's line and ends."""
    which, ray = _pairs(np.ceil(segments[..., 0]).astype(np.int64))
    start, step = segments[which, 0], (segments[:, 1] - segments[:, 0])[which]
    depth = start[:, 1] + (ray - start[:, 0]) * step[:, 1] / step[:, 0]
    order = np.lexsort((depth, ray))
    inside = np.cumsum(np.sign(step[order, 0])) > 0  # the count is back at zero after each ray
    changes = order[np.diff(inside, prepend=False)]
    return ray[changes[::2]], depth[changes[::2]], depth[changes[1::2]]


def in_strips(segments: Floats, count: int) -> Any:
    """As `enclosed`, to the width of a strip. It stays quick where a great many segments cross each other."""
    import shapely

    if not len(segments) or not (width := np.ptp(segments, axis=(0, 1)).max() / count):
        return shapely.Polygon()
    ray, low, high = _chords(segments / [width, 1.0])
    strips = shapely.box((ray - 0.5) * width, low, (ray + 0.5) * width, high)
    return shapely.union_all(strips[high - low > FINEST])


def without_stairs(shape: Any, count: int) -> Any:
    """A shape that was made of so many strips, with straight edges in place of their stairs. Another stays as it is."""
    import shapely

    if shapely.get_num_coordinates(shape) < count:
        return shape
    return shape.simplify(np.ptp(np.reshape(shape.bounds, (2, 2)), axis=0).max() / count)


def cut(triangles: Floats, axis: int, level: float) -> Floats:
    """The segments in which a plane across an axis meets triangles, in the two axes that follow that one."""
    above = triangles[..., axis] > level
    crossed = above.any(axis=1) & ~above.all(axis=1)
    here, above = triangles[crossed], above[crossed]
    after, after_above = np.roll(here, -1, axis=1), np.roll(above, -1, axis=1)
    falling, rising = above & ~after_above, ~above & after_above
    ends = []
    for low, high in ((after[falling], here[falling]), (here[rising], after[rising])):
        share = (level - low[:, axis]) / (high[:, axis] - low[:, axis])
        ends.append(low + share[:, None] * (high - low))
    return np.stack(ends, axis=1)[..., [(axis + 1) % 3, (axis + 2) % 3]]
