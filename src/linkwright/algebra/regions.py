"""The distance between flat regions, or between line segments in space, at many poses at once.

Points in the plane are complex numbers, x + iy.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from linkwright.algebra.arrays import Floats
from linkwright.algebra.curves import END, Curve
from linkwright.precision import TINY

Points = NDArray[np.complex128]
Flags = NDArray[np.bool_]

_SAG = 4e-4  # of a curve's size: chords this near to it are searched first, and then the curve itself
_WITHIN_PIECE = 3e-11  # of the place: a chord's own piece of the curve is surely the one so far inside its ends
_NEWTON_STEPS = 3  # from a chord to the curve. The distance errs by the square of what they leave
_LEAST_BEND = 0.1  # of the speed squared: keeps Newton's step short at a centre of curvature
_SQUARE_ON = 0.999  # a cosine: a line from a curve that is nearer to its normal does not start at a corner
_GOLDEN = (math.sqrt(5) - 1) / 2
_GOLDEN_STEPS = 24  # leave 1e-5 of a chord, and the distance errs by the square of that
_FEW = 24  # probes are all measured; of more, only those that their neighbours do not rule out
_CELLS = 200_000  # points times sides, at a time
_BOSS = 2.0  # times a pin's distance from the edge: this takes in the corners of a square end


def chord_places(curve: Curve, error: float) -> Floats:
    """Few places on a closed curve, from 0 to END, whose chords stay within `error` of its samples."""
    import shapely  # slow to load

    ends = np.unique([0.0, *curve.corners, END])
    kept = [ends]
    for low, high in pairwise(ends):
        places = curve.samples[(curve.samples > low) & (curve.samples < high)]
        line = shapely.LineString(np.column_stack([curve.points(places), places]))
        kept.append(shapely.get_coordinates(line.simplify(error), include_z=True)[1:-1, 2])
    return np.unique(np.concatenate(kept))


def _on(curve: Curve, places: Floats, order: int = 0) -> Points:
    return np.asarray(curve.points(places.ravel(), order) @ (1, 1j)).reshape(places.shape)


def _dips(values: Floats) -> Flags:
    """In each row, which goes round an edge: the least value, and any other that is below its neighbours."""
    dips: Flags = (values <= np.roll(values, 1, axis=1)) & (values < np.roll(values, -1, axis=1))
    dips[np.arange(len(values)), values.argmin(axis=1)] = True
    return dips


@dataclass(frozen=True, eq=False)
class Region:
    """All that is within `radius` of a polygon, a segment or a point. Or else the inside of a curve."""

    corners: Points
    radius: float = 0.0
    curve: Curve | None = None
    places: Floats | None = None  # of the corners on the curve, and then END

    @classmethod
    def inside(cls, curve: Curve) -> "Region":
        places = chord_places(curve, _SAG * curve.size)
        return cls(_on(curve, places[:-1]), 0.0, curve, places)

    @cached_property
    def sides(self) -> Points:
        return np.roll(self.corners, -1) - self.corners

    @property
    def sag(self) -> float:
        return 2 * _SAG * self.curve.size if self.curve else 0.0

    @cached_property
    def probe_places(self) -> Floats:
        assert self.places is not None
        return np.column_stack([self.places[:-1], (self.places[:-1] + self.places[1:]) / 2]).ravel()

    @cached_property
    def probes(self) -> Points:
        """Each corner, and then the middle of the side after it."""
        if self.curve:
            return _on(self.curve, self.probe_places)
        return np.column_stack([self.corners, self.corners + self.sides / 2]).ravel()

    @cached_property
    def inner(self) -> complex:
        """A point within it."""
        import shapely

        if len(self.corners) < 3:
            return complex(self.corners[0])
        return complex(*shapely.Polygon(np.c_[self.corners.real, self.corners.imag]).point_on_surface().coords[0])

    def feet(self, points: Points) -> tuple[Floats, Floats]:
        """(points, sides): how far along each side its nearest place is, and the distance to that."""
        arms = points[:, None] - self.corners
        shares = np.clip((arms * self.sides.conj()).real / (abs(self.sides) ** 2 + TINY), 0.0, 1.0)
        return shares, abs(arms - shares * self.sides)

    def _holds(self, points: Points) -> Flags:
        """By the count of sides that a ray along x crosses."""
        if len(self.corners) < 3:
            return np.zeros(len(points), np.bool_)
        arms = points[:, None] - self.corners
        is_above = arms.imag >= 0
        is_left = (self.sides.conj() * arms).imag > 0
        crossed = (is_above != np.roll(is_above, -1, axis=1)) & (is_left == is_above)
        return np.asarray(crossed.sum(axis=1) % 2 == 1)

    def distance(self, points: Points, exactly: bool = True) -> Floats:
        """From its polygon or its curve, and negative inside. Unless `exactly`, a curve counts as its chords."""
        flat, found = points.ravel(), np.empty(points.size)
        count = max(1, _CELLS // len(self.corners))
        for part in (slice(start, start + count) for start in range(0, len(flat), count)):
            shares, gaps = self.feet(flat[part])
            signs, least = np.where(self._holds(flat[part]), -1.0, 1.0), gaps.min(axis=1)
            found[part] = signs * least
            if self.curve and exactly:  # chords could put the wrong one of two places first
                rows, side = np.nonzero(_dips(gaps) & (gaps <= least[:, None] + self.sag))
                each = self._from_curve(flat[part][rows], side, shares[rows, side], signs[rows])
                least[rows] = np.inf
                np.minimum.at(least, rows, abs(each))
                is_least = abs(each) == least[rows]
                found[part][rows[is_least]] = each[is_least]
        return found.reshape(points.shape)

    def _from_curve(self, points: Points, side: NDArray[np.intp], share: Floats, signs: Floats) -> Floats:
        """The nearest place is over the nearest chord, or over the neighbour on its nearer side."""
        assert self.curve is not None
        assert self.places is not None
        is_late = share > 0.5
        chords = np.array([side, (side + np.where(is_late, 1, -1)) % len(self.corners)])
        low, high = self.places[chords] + _WITHIN_PIECE, self.places[chords + 1] - _WITHIN_PIECE
        places = low + np.array([share, ~is_late]) * (high - low)
        for _ in range(_NEWTON_STEPS):
            arm, speed, bend = _on(self.curve, places) - points, *(_on(self.curve, places, n) for n in (1, 2))
            square = abs(speed) ** 2
            slope = np.maximum(square + (arm * bend.conj()).real, _LEAST_BEND * square + TINY)
            places = np.clip(places - (arm * speed.conj()).real / slope, low, high)
        arms = _on(self.curve, places) - points
        best = abs(arms).argmin(axis=0), np.arange(len(points))
        arm, speed = arms[best], _on(self.curve, places[best], 1)
        outside = (speed.conj() * arm).imag * np.sign(self.curve.area)
        is_square_on = abs(outside) > _SQUARE_ON * abs(arm * speed)  # between chord and curve, the chords mislead
        return np.asarray(abs(arm) * np.where(is_square_on, np.sign(outside), signs))


class Counted(NamedTuple):
    """A region, and which of its probes and sides are clear of the pins at which it may overlap."""

    region: Region
    probes: Flags
    sides: Flags


def counted(region: Region, pins: Sequence[complex]) -> Counted:
    corners, sides = np.ones(len(region.corners), np.bool_), np.ones(len(region.corners), np.bool_)
    for pin in np.array(pins, np.complex128)[:, None]:
        reach = _BOSS * (region.radius - region.distance(pin)[0])
        corners &= abs(region.corners - pin) > reach
        sides &= region.feet(pin)[1][0] > reach
    return Counted(region, np.column_stack([corners, sides]).ravel(), sides)


def clearance(first: Counted, second: Counted, shift: Points, turn: Points) -> Floats:
    """At each pose, which takes a point z of the first's frame to shift + turn * z in the second's.

    Of an overlap, it gives how deep one edge lies in the other region. The move that parts them may be longer.
    """
    found = np.empty(len(shift))
    count = max(1, 4 * _CELLS // max(len(first.probes), len(second.probes)))
    for part in (slice(start, start + count) for start in range(0, len(shift), count)):
        here, back = (shift[part], turn[part]), (-shift[part] / turn[part], 1 / turn[part])
        bounds = _bounds(first, second.region, *here)
        found[part] = np.minimum.reduce(
            [
                _least(first, second.region, bounds, *here),
                _least(second, first.region, _bounds(second, first.region, *back), *back),
                _crossing(first, second, bounds, *here),
            ]
        )
    return found - first.region.radius - second.region.radius


def _bounds(own: Counted, other: Region, shift: Points, turn: Points) -> Floats:
    """(poses, probes): each probe's distance from the other region, or less if it is surely not the nearest."""
    probes = own.region.probes
    placed = shift[:, None] + turn[:, None] * probes
    if len(probes) <= _FEW or not own.probes.any():
        return other.distance(placed, exactly=False)
    stride = math.isqrt(len(probes)) // 2
    leaders = np.minimum(np.arange(len(probes)) // stride * stride + stride // 2, len(probes) - 1)
    measured, number = np.unique(leaders, return_inverse=True)
    known = other.distance(placed[:, measured], exactly=False)
    bounds = known[:, number] - abs(probes - probes[leaders])  # a distance changes no faster than its point moves
    least = known[:, own.probes[measured]].min(axis=1, keepdims=True, initial=np.inf)
    may_be_least = bounds <= least + own.region.sag + other.sag
    bounds[may_be_least] = other.distance(placed[may_be_least], exactly=False)
    return bounds


def _least(own: Counted, other: Region, bounds: Floats, shift: Points, turn: Points) -> Floats:
    """The least distance from the other region to a point of this one's edge."""
    if not own.probes.any():
        return np.full(len(shift), np.inf)
    region, curve = own.region, own.region.curve
    bounds = np.where(own.probes, bounds, np.inf)
    is_near = (
        bounds <= bounds.min(axis=1, keepdims=True) + region.sag + other.sag
    )  # chords could put any of these first
    pose, best = np.nonzero(is_near & _dips(bounds) if curve else is_near)
    found, shift, turn = np.where(np.isnan(shift), np.nan, np.inf), shift[pose], turn[pose]
    least = other.distance(shift + turn * region.probes[best])
    if curve:
        places = np.r_[region.probe_places[-2:] - END, region.probe_places, region.probe_places[:2] + END]
        is_counted = np.pad(own.probes, 2, mode="wrap")
        low, high = (places[best + 2 + way * is_counted[best + 2 + way]] for way in (-2, 2))
        least = np.minimum(least, _golden(lambda at: other.distance(shift + turn * _on(curve, at)), low, high))
    np.minimum.at(found, pose, least)
    return found


def _golden(function: Callable[[Floats], Floats], low: Floats, high: Floats) -> Floats:
    """The least value between each two places, by golden sections.

    The ends swap as needed, so that the best place so far is always the golden one that is nearer to `high`.
    """
    least = function(low + _GOLDEN * (high - low))
    for _ in range(_GOLDEN_STEPS):
        best, trial = low + _GOLDEN * (high - low), high - _GOLDEN * (high - low)
        value = function(trial)
        is_less = value < least
        low, high = np.where(is_less, low, high), np.where(is_less, best, trial)
        least = np.minimum(value, least)
    return least


def _crossing(first: Counted, second: Counted, bounds: Floats, shift: Points, turn: Points) -> Floats:
    """Minus the move that would undo the worst crossing of two sides. Bars can cross with no corner inside."""
    a, b = first.region, second.region
    depths = np.zeros(len(shift))
    poses, near = np.nonzero(bounds[:, ::2] < abs(a.sides))
    count = max(1, _CELLS // len(b.corners))
    for part in (slice(start, start + count) for start in range(0, len(poses), count)):
        pose, side = poses[part], near[part]
        start, line = (shift[pose] + turn[pose] * a.corners[side])[:, None], (turn[pose] * a.sides[side])[:, None]
        depth = np.minimum(_straddle(start - b.corners, line, b.sides), _straddle(b.corners - start, b.sides, line))
        depth[~(first.sides[side, None] | second.sides)] = 0.0
        np.fmax.at(depths, pose, depth.max(axis=1) - a.sag - b.sag)
    return np.where(depths > 0, -depths, np.inf)


def _straddle(start: Points, side: Points, line: Points) -> Floats:
    """How far a side reaches to both sides of a line through the origin. It is negative if it lies to one."""
    across = line.conj() / (abs(line) + TINY)
    first, last = (start * across).imag, ((start + side) * across).imag
    return np.minimum(np.maximum(first, last), -np.minimum(first, last))


def from_segment(point: Floats, start: Floats, end: Floats) -> Floats:
    """In space. Each is (3, poses)."""
    line, arm = end - start, point - start
    share = np.clip((arm * line).sum(axis=0) / (line * line).sum(axis=0), 0.0, 1.0)
    return np.asarray(np.linalg.norm(arm - share * line, axis=0))


def between_segments(a: Floats, b: Floats, c: Floats, d: Floats) -> Floats:
    """The distance from the segment ab to the segment cd."""
    normal = np.cross(b - a, d - c, axis=0)
    share = (np.cross(c - a, d - c, axis=0) * normal).sum(axis=0) / ((normal * normal).sum(axis=0) + TINY)
    nearest = a + np.clip(share, 0.0, 1.0) * (b - a)  # to the other's line
    gaps = [from_segment(point, c, d) for point in (a, b, nearest)] + [from_segment(point, a, b) for point in (c, d)]
    return np.asarray(np.minimum.reduce(gaps))
