"""The shortest move that parts two flat regions which overlap, at many poses.

The moves after which they still overlap make a region too: that of all differences of their points.
"""

import math

import numpy as np

from linkwright.algebra.arrays import Floats
from linkwright.algebra.regions import Points, Region

_ROUND = 24  # chords in a quarter of a round corner, which are then within 0.06% of its radius
_GRID = 0.01  # of what counts as touching: lines are snapped to this, or those of parallel sides may just fail to meet


def parting(first: Region, second: Region, shift: Points, turn: Points, touching: float) -> Floats:
    """With poses as for `clearance`. Curves count as their chords, so it may fall a little short.

    Both are shrunk, by `touching` in all, so that one which exactly fits a hollow of the other has room in it.
    """
    if _is_convex(first) and _is_convex(second):
        return _of_convex(first, second, shift, turn) + first.radius + second.radius
    own, other = _outline(first, touching / 2), _outline(second, touching / 2)
    depths = np.array([_of_any(here + turned * own, other, _GRID * touching) for here, turned in zip(shift, turn)])
    return depths + touching * (depths > 0)


def shortfall(first: Region, second: Region, touching: float) -> float:
    """How much the chords and the shrinking may take from the move."""
    rounds = (first.radius + second.radius) * (1 - math.cos(math.pi / 4 / _ROUND))
    return first.sag + second.sag + (0.0 if _is_convex(first) and _is_convex(second) else rounds + touching)


def _is_convex(region: Region) -> bool:
    turns = (region.sides.conj() * np.roll(region.sides, -1)).imag
    return bool((turns >= 0).all() or (turns <= 0).all())


def _of_convex(first: Region, second: Region, shift: Points, turn: Points) -> Floats:
    """The move is square to a side of one of them. Where only their radii overlap, it is minus infinity."""
    corners, depths = shift[:, None] + turn[:, None] * first.corners, []
    for side in (*(turn * each for each in first.sides if each), *(each for each in second.sides if each)):
        across = np.reshape(side.conj() / abs(side), (-1, 1))
        own, other = (corners * across).imag, (second.corners * across).imag
        depths.append(np.minimum(own.max(axis=1) - other.min(axis=1), other.max(axis=1) - own.min(axis=1)))
    least = np.min(depths, axis=0) if depths else np.zeros(len(shift))
    return np.where(least > 0, least, -np.inf)


def _outline(region: Region, margin: float) -> Points:
    """Anticlockwise, and so far inside the region, unless that would cut it in pieces."""
    import shapely  # slow to load

    if region.radius:
        whole = shapely.multipoints(_pairs(region.corners)).convex_hull.buffer(region.radius, quad_segs=_ROUND)
    else:
        whole = shapely.polygons(_pairs(region.corners))
    margin += 0.0 if _is_convex(region) else region.sag  # a hollow's chords lie outside
    shrunk = whole.buffer(-margin, join_style="mitre")
    corners: Points = shapely.get_coordinates(shrunk if shrunk.boundary.is_ring else whole)[:-1] @ (1, 1j)
    return corners if (corners.conj() * np.roll(corners, -1)).imag.sum() > 0 else corners[::-1]


def _of_any(own: Points, other: Points, grid: float) -> float:
    """A side of one that slides along a corner of the other gives a line of moves. The lines cut the plane into
    faces, in each of which the two overlap everywhere or nowhere."""
    import shapely

    moves = other - own[:, None]
    turns = ((own - np.roll(own, -1)).conj()[:, None] * (np.roll(other, -1) - other)).imag
    touches = (np.roll(turns, 1, axis=1) <= 0) & (turns >= 0), (np.roll(turns, 1, axis=0) >= 0) & (turns <= 0)
    ends = [np.stack([moves[each], np.roll(moves, -1, axis)[each]], axis=1) for axis, each in enumerate(touches)]
    far = 2 * abs(moves).max()
    frame = shapely.box(-far, -far, far, far).exterior
    lines = shapely.union(shapely.multilinestrings(_pairs(np.concatenate(ends))), frame, grid_size=grid)
    faces = shapely.get_parts(shapely.polygonize([lines]))
    within = shapely.get_coordinates(shapely.point_on_surface(faces)) @ (1, 1j)
    is_free = shapely.disjoint(shapely.polygons(_pairs(within[:, None] + own)), shapely.polygons(_pairs(other)))
    return float(shapely.distance(faces[is_free], shapely.Point(0, 0)).min())


def _pairs(points: Points) -> Floats:
    return np.stack([points.real, points.imag], axis=-1)
