"""Each body's place, from a tree of pins and joints that grows outward from the ground."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from linkwright.algebra import vectors as vec
from linkwright.algebra.expr import Scalar, is_zero
from linkwright.algebra.vectors import IDENTITY, ZERO, Choices, Vector
from linkwright.joints.base import Joint
from linkwright.joints.equations import place
from linkwright.joints.motions import OnLine, OnPlane
from linkwright.model.parts import GROUND
from linkwright.symbolic.coordinates.attitudes import Attitudes
from linkwright.symbolic.coordinates.frames import Attitude, Leg, Placed, Standing, Unknown
from linkwright.symbolic.coordinates.reference import Reference

_SEQUENCE, _TRAVEL, _PIN, _PLANE = range(4)


class Reach(NamedTuple):
    """From a point of the first body to one of the second. `step` makes its unknowns, so is called only if used."""

    first: str
    second: str
    p_first: Vector
    p_second: Vector
    kind: int
    step: Callable[[], list[Leg]]


class Placement:
    """Frames for all bodies, in terms of `unknowns`. The joints that the tree uses hold whatever those are."""

    def __init__(self, reference: Reference) -> None:
        self.reference, self.unknowns = reference, list[Unknown]()
        self.named = {name: self._coordinates(joint) for name, joint in reference.joints.items() if joint.moves}
        self.moves = {
            name: [m.amount_at(named[m.name]) if m.name else m.amount for m in reference.joints[name].moves]
            for name, named in self.named.items()
        }
        self._attitudes = Attitudes(reference, self.unknowns, self.moves)
        self.turned_by = self._attitudes.followed  # the joints whose turns are in the tree
        self.placed_by: set[str] = set()  # and those whose travels are
        self.on_hinge: dict[str, list[str]] = {}  # each body's points that the tree keeps on those of the body before
        self.named |= {name: {"angle": angle} for name, angle in self._attitudes.angles.items()}
        self.frames = {GROUND: Placed(reference.bodies[GROUND], Attitude())}
        self.pins = dict(reference.bodies[GROUND].points)  # each point, where the tree first puts it
        self.legs: dict[str, tuple[Leg, ...]] = dict.fromkeys(self.pins, ())  # and the way there, from a fixed point
        self.struts: dict[str, Scalar] = {}  # rods that only keep two points apart, with the row that says so
        self._depth, self._holder = {GROUND: 0}, dict.fromkeys(self.pins, GROUND)
        self._reaches = list(self._joint_reaches())
        while waiting := [name for name in reference.bodies if name not in self.frames]:
            reference.budget.spend(len(waiting) + len(self._reaches))
            if not any(self._place_strut(name) for name in waiting if name not in self._attitudes.of):
                self._grow(waiting)

    def _coordinates(self, joint: Joint) -> dict[str, Scalar]:
        """What stands for each named move: a new unknown, or its law in time."""
        measures, found = self.reference.system.joint_equations[joint.name].measures, {}
        for move in joint.moves:
            if move.name is not None and move.law is not None:
                found[move.name] = move.law
            elif move.name is not None:
                meaning = f"the {'turn about' if move.turns else 'travel along'} {'xyz'[move.axis]} in {joint.name}"
                if move.slope != 1 or not is_zero(move.offset):
                    meaning = f"the variable of {meaning}"
                self.unknowns.append(Unknown(move.name, meaning, measures[move.name], move.is_angle, Standing.NAMED))
                found[move.name] = self.unknowns[-1].leaf
        return found

    def _length(self, name: str, meaning: str, reading: Scalar, standing: Standing) -> Scalar:
        self.unknowns.append(Unknown(name, meaning, reading, False, standing))
        return self.unknowns[-1].leaf

    def _joint_reaches(self) -> Iterator[Reach]:
        for joint in self.reference.joints.values():
            path, reach = joint.translation, partial(Reach, joint.first, joint.second)
            at = self.reference.bodies[joint.second].points.get(joint.at or "", ZERO)
            if joint.name in self.moves:
                yield reach(ZERO, ZERO, _SEQUENCE, partial(self._sequence, joint))
            elif isinstance(path, OnLine):
                yield reach(path.through, at, _TRAVEL, partial(self._travel, joint, path))
            elif isinstance(path, OnPlane) and joint.first == GROUND and sum(map(is_zero, path.normal)) == 2:
                yield reach(ZERO, at, _PLANE, partial(self._cartesian, joint.at or ""))
            elif isinstance(path, OnPlane):
                yield reach(path.through, at, _PLANE, partial(self._on_plane, joint, path))

    def _attitude(self, name: str) -> Attitude:
        known = self._attitudes.of
        if name not in known:
            known[name] = self._attitudes.free(self.reference.bodies[name])
        return known[name]

    def _sequence(self, joint: Joint) -> list[Leg]:
        self.placed_by.add(joint.name)
        attitude, turns, legs = self._attitude(joint.first), iter(self._attitudes.sequences[joint.name]), []
        for move, amount in zip(joint.moves, self.moves[joint.name]):
            if move.turns:
                attitude = attitude.after([next(turns)])
            else:
                legs.append(Leg(attitude, vec.scale(amount, IDENTITY[move.axis])))
        return legs

    def _travel(self, joint: Joint, line: OnLine) -> list[Leg]:
        reading = self.reference.system.joint_equations[joint.name].measures["travel"]
        travel = self._length(f"s_{joint.name}", f"{joint.name}.travel", reading, Standing.JOINT)
        self.placed_by.add(joint.name)
        self.named.setdefault(joint.name, {})["travel"] = travel
        return [Leg(self._attitude(joint.first), vec.scale(travel, line.axis))]

    def _cartesian(self, point: str) -> list[Leg]:
        readings = zip(
            "xyz" if self.reference.mechanism.spatial else "xy", self.reference.system.quantities.position(point)
        )
        lengths = [self._length(f"{x}_{point}", f"{point}.{x}", at, Standing.OFFSET) for x, at in readings]
        return [Leg(Attitude(), (*lengths, 0.0)[:3])]

    def _on_plane(self, joint: Joint, plane: OnPlane) -> list[Leg]:
        system, (m, n) = self.reference.system, vec.perpendiculars(plane.normal, Choices())
        first, steps = system.frame(joint.first), []
        offset = vec.sub(joint.point_at(system.frame(joint.second)), place(first, plane.through, plane.through_name))
        ways = [("s", "along", vec.scale(-1.0, m)), ("h", "above", plane.normal), ("w", "across", n)]
        for letter, word, way in ways[: 3 if system.spatial else 2]:
            reading = vec.inner(first.vector(way), offset)
            meaning = f"how far {joint.at} is {word} the plane of {joint.name}, from its 'through'"
            steps.append(vec.scale(self._length(f"{letter}_{joint.name}", meaning, reading, Standing.OFFSET), way))
        return [Leg(self._attitude(joint.first), vec.add(*steps))]

    def _grow(self, waiting: list[str]) -> None:
        """Place one more body: by the shortest way from the ground, and rods last, since they may yet be struts."""
        bodies, frames = self.reference.bodies, self.frames
        ways = [reach for reach in self._reaches if (reach.first in frames) != (reach.second in frames)]
        for name in waiting:
            for point, p_B in bodies[name].points.items():
                if holder := self._holder.get(point):
                    ways.append(Reach(holder, name, bodies[holder].points[point], p_B, _PIN, list))
        if not ways:
            name, point = self._root(waiting)
            ways.append(Reach(GROUND, name, ZERO, bodies[name].points[point], _PLANE, partial(self._cartesian, point)))

        def preference(reach: Reach) -> tuple[bool, bool, bool, bool, int, int]:
            old, new = (reach.first, reach.second) if reach.first in frames else (reach.second, reach.first)
            is_rod = new not in self._attitudes.of
            # A bar that slides through a point is aimed at that from its pin, as an oar is at its lock.
            is_aimed = reach.kind == _TRAVEL and new == reach.first and not self.reference.has_spin(new)
            return reach.kind != _SEQUENCE, reach.kind == _PLANE, is_aimed, is_rod, self._depth[old], reach.kind

        first, second, p_first, p_second, kind, make = min(ways, key=preference)
        step = make()
        if second in frames:
            first, second, p_first, p_second = second, first, p_second, p_first
            step = [leg.reversed() for leg in reversed(step)]
        if kind == _PIN:
            self.on_hinge[second] = self._attitudes.hinged.get(frozenset((first, second)), [])
        p_W = vec.add(frames[first].point(p_first), *(vec.rotate(leg.attitude.R, leg.vector) for leg in step))
        legs = (*frames[first].legs_to(p_first), *step)
        self._add(Placed(bodies[second], self._attitude(second), p_second, p_W, legs), self._depth[first] + 1)

    def _root(self, waiting: list[str]) -> tuple[str, str]:
        """The point to locate a floating part by: a blade, or a pin, or a centre of mass."""
        reference = self.reference
        blades = {joint.blade_point for joint in reference.joints.values()}

        def merit(place: tuple[str, str]) -> tuple[bool, int, bool]:
            body, point = reference.bodies[place[0]], place[1]
            is_center = vec.values(body.points[point]) == vec.values(body.center)
            return point in blades, len(reference.system.owners[point]), is_center

        return max(((name, point) for name in waiting for point in reference.bodies[name].points), key=merit)

    def _place_strut(self, name: str) -> bool:
        """Lay a plain rod between two points that are placed already, which takes no angles."""
        body = self.reference.bodies[name]
        held = [point for point in body.points if point in self.pins]
        apart = [point for point in held if vec.values(body.points[point]) != vec.values(body.points[held[0]])]
        if not apart:
            return False
        own, d = vec.sub(body.points[apart[0]], body.points[held[0]]), vec.sub(self.pins[apart[0]], self.pins[held[0]])
        square = vec.inner(own, own)
        omega = vec.scale(1.0 / square, vec.cross(d, vec.rate(d)))
        self.struts[name] = vec.inner(d, d) - square
        R = tuple(vec.scale(vec.inner(own, e) / square, d) for e in IDENTITY)
        attitude = Attitude(R, omega, turns=None, follows_turns=False)
        self._add(
            Placed(body, attitude, body.points[held[0]], self.pins[held[0]], self.legs[held[0]]), len(self.frames)
        )
        return True

    def _add(self, frame: Placed, depth: int) -> None:
        name = frame.body.name
        self.frames[name], self._depth[name] = frame, depth
        for point in frame.body.points:
            if point not in self.pins:
                self.pins[point], self._holder[point] = frame.named(point), name
                self.legs[point] = frame.legs_to(frame.body.points[point])
