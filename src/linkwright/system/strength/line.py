"""The line of a straight body, and what acts on it."""

from typing import NamedTuple

from linkwright.algebra import expr as ex
from linkwright.algebra import extremes
from linkwright.algebra import vectors as vec
from linkwright.algebra.expr import Expr, Scalar
from linkwright.algebra.vectors import ZERO, Vector
from linkwright.precision import ROUGH
from linkwright.system.frames import BodyFrame


class Action(NamedTuple):
    """What acts on a body at one station, in world axes."""

    station: Scalar
    force: Vector = ZERO
    moment: Vector = ZERO  # about the line's point at the station
    load: Vector = ZERO  # a force for each length, from the station onward
    rise: Vector = ZERO  # how that grows with the distance from the station


def _chord(frame: BodyFrame) -> tuple[Vector, Vector]:
    """Own-frame places of the two points that are furthest apart, in a body that is nearly straight."""

    def furthest_from(place: Vector) -> Vector:
        return max(frame.body.points.values(), key=lambda p_B: ex.value_of(vec.norm(vec.sub(p_B, place))))

    end = furthest_from(frame.origin_B)
    return furthest_from(end), end


def is_straight(frame: BodyFrame) -> bool:
    if frame.in_line or len(frame.base) < 2:
        return frame.in_line
    start, end = _chord(frame)
    chord = vec.sub(end, start)
    offsets = [vec.norm(vec.cross(vec.unit(chord), vec.sub(p_B, start))) for p_B in frame.body.points.values()]
    return not any(isinstance(x, Expr) or x > ROUGH * ex.value_of(vec.norm(chord)) for x in offsets)


class Line:
    """A station is a distance along it from one end. It runs the way from the body's first point to its last."""

    def __init__(self, frame: BodyFrame) -> None:
        self.frame, points = frame, frame.body.points
        through, axis_B = frame.origin_B, frame.basis[0]
        origin, axis = frame.origin, frame.axis(0)
        if not frame.in_line:
            through, end = _chord(frame)
            axis_B = vec.unit(vec.sub(end, through))
            origin, axis = frame.point(through), frame.vector(axis_B)
        along = {name: vec.inner(axis_B, vec.sub(p_B, through)) for name, p_B in points.items()}
        first, *_, last = map(ex.value_of, along.values())
        sense = -1.0 if last < first else 1.0
        start = extremes.least(sense * x for x in along.values())
        self.stations = {name: sense * x - start for name, x in along.items()}
        self.length = extremes.greatest(self.stations.values())
        self.axis, self._axis_B = vec.scale(sense, axis), vec.scale(sense, axis_B)
        self.start = vec.add(origin, vec.scale(start, self.axis))
        self._start_B = vec.add(through, vec.scale(start, self._axis_B))

    def place(self, station: Scalar) -> Vector:
        return vec.add(self.start, vec.scale(station, self.axis))

    def station_of(self, p_W: Vector) -> Scalar:
        return vec.inner(self.axis, vec.sub(p_W, self.start))

    def station_of_own(self, p_B: Vector) -> Scalar:
        return vec.inner(self._axis_B, vec.sub(p_B, self._start_B))

    def at_point(self, point: str, force: Vector) -> Action:
        station = self.stations[point]
        offset = ZERO if self.frame.in_line else vec.sub(self.frame.named(point), self.place(station))
        return Action(station, force, vec.cross(offset, force))
