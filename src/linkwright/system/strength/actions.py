"""Where each pin, joint, load, drive and point mass acts on a straight body, and with what force and moment."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from linkwright.algebra import expr as ex
from linkwright.algebra import vectors as vec
from linkwright.algebra.calculus import adjoints
from linkwright.algebra.expr import Expr, Scalar
from linkwright.algebra.vectors import Vector
from linkwright.joints.base import Joint
from linkwright.joints.equations import GeneralisedForce
from linkwright.model.parts import GROUND
from linkwright.model.pins import bodies_at_pins
from linkwright.system.forces import Forces
from linkwright.system.strength.line import Action, Line
from linkwright.system.strength.own_mass import felt_gravity, own_actions

_ROWS_OF_NO_JOINT = ("constraint", "stop", "planar", "spin")


class _Push(NamedTuple):
    """The forces of one load, spring, drive or constraint, on the points, axes and joints that it names."""

    gradient: dict[Expr, Scalar]
    bodies: set[str]
    joints: dict[tuple[str, str], GeneralisedForce]  # by the joint and its measure

    def on(self, vector: Vector) -> Vector:
        return tuple(self.gradient.get(x, 0.0) if isinstance(x, Expr) else 0.0 for x in vector)


class Actions:
    def __init__(self, forces: Forces) -> None:
        self._forces, self._geometry, self._mechanism = forces, forces.geometry, forces.geometry.mechanism
        self._at_pins = bodies_at_pins(self._mechanism)
        self.joints: dict[str, list[Joint]] = {name: [] for name in self._mechanism.bodies}
        for joint in self._mechanism.joints.values():
            self.joints[joint.first].append(joint)
            self.joints[joint.second].append(joint)

    def on(self, line: Line) -> Iterator[Action]:
        """They balance each other."""
        yield from self.from_outside(line)
        yield from own_actions(line, self._forces.masses.inertias[line.frame.body.name], self._mechanism.gravity)

    def from_outside(self, line: Line) -> Iterator[Action]:
        """All but the body's own weight and inertia."""
        forces, mechanism, body = self._forces, self._mechanism, line.frame.body
        for point in body.points:
            if is_shared := self._geometry.coordinates.is_shared(point):
                yield line.at_point(point, forces.pin_force(body.name, point))
            # Any other mass at a pin is a part of the pin's force.
            if point in mechanism.masses and (not is_shared or mechanism.mass_bodies.get(point) == body.name):
                felt = felt_gravity(mechanism.gravity, line.frame.named(point))
                yield line.at_point(point, vec.scale(mechanism.masses[point], felt))
        for joint in self.joints[body.name]:
            yield from _wrench(line, self._station(line, joint), forces.of_joint(joint.name))
        for push in self._pushes.get(body.name, ()):
            yield from self._of_push(line, push)

    def through_pin(self, body: str, point: str) -> list[Vector]:
        """A pin's forces on its bodies, or else the sum of the rollers, rams, springs, loads and mass at a point."""
        if self._geometry.coordinates.is_shared(point):
            return [self._forces.pin_force(each, point) for each in self._at_pins[point]]
        frame, pushes = self._geometry.moving[body], self._pushes.get(body, ())
        place = frame.named(point)
        joints = [joint.name for joint in self.joints[body] if point in (joint.at, _mount(joint))]
        seeds = [force for name in joints for force in self._forces.of_joint(name)]
        seeds += [force for push in pushes for (name, _), force in push.joints.items() if name in joints]
        joined, _ = frame.wrench(adjoints(seeds, ex.COORDINATE | ex.ALIAS), place)
        carried = vec.scale(self._mechanism.masses.get(point, 0.0), felt_gravity(self._mechanism.gravity, place))
        return [vec.add(joined, carried, *(push.on(place) for push in pushes))]

    @cached_property
    def _pushes(self) -> dict[str, list[_Push]]:
        """By body. Each is traced once for all bodies, so that the cost grows only as the mechanism does."""
        owners: dict[Scalar, str] = {}
        for name, frame in self._geometry.moving.items():
            for vector in (*map(frame.named, frame.body.points), *frame.arms[:1], *frame.units):
                owners |= dict.fromkeys(vector, name)
        measures = {
            x: (joint, measure)
            for joint, equations in self._geometry.joint_equations.items()
            for measure, x in equations.measures.items()
            if x not in owners
        }
        for tie in self._mechanism.constraints.values():  # a joint's rate of turning is not built from its angle
            for node in ex.nodes_of([tie.value], ex.QUANTITY):
                if node.op == "leaf" and node.data.kind == "joint" and node.data.attribute == "omega":
                    measures[_unscaled(self._geometry.resolve(node))] = node.data.owner[0], "angle"
        sources = [*self._forces.of_elements.values(), *self._other_rows()]
        pushes: dict[str, list[_Push]] = {}
        named = owners.keys() | measures.keys()
        for source in sources:
            gradient = adjoints(source, ex.COORDINATE | ex.ALIAS, stop=named)
            joints: dict[tuple[str, str], GeneralisedForce]
            joints = {measures[x]: (x, force) for x, force in gradient.items() if x in measures}
            bodies = {owners[x] for x in gradient if x in owners}
            for name, _ in joints:
                bodies |= {self._mechanism.joints[name].first, self._mechanism.joints[name].second}
            for name in bodies:
                pushes.setdefault(name, []).append(_Push(gradient, bodies, joints))
        return pushes

    def _other_rows(self) -> list[list[GeneralisedForce]]:
        found: dict[tuple[str, str], list[GeneralisedForce]] = {}
        for row in self._geometry.coordinates.rows:
            if row.kind in _ROWS_OF_NO_JOINT:
                found.setdefault((row.kind, row.name), []).append((row.value, -self._forces.unit * row.multiplier))
        return list(found.values())

    def _of_push(self, line: Line, push: _Push) -> Iterator[Action]:
        frame = line.frame
        for place, point in {frame.named(point): point for point in frame.body.points}.items():
            yield line.at_point(point, push.on(place))
        couple = vec.add(*(vec.cross(axis, push.on(axis)) for axis in (frame.arms[0], *frame.units)))
        if not all(map(ex.is_zero, couple)):
            yield Action(self._pivot(line, push.bodies), moment=couple)
        for (name, measure), force in push.joints.items():
            joint = self._mechanism.joints[name]
            if frame.body.name == joint.first and measure == "travel" and joint.line:
                yield from _wrench(line, line.station_of_own(joint.line.through), [force])
            elif frame.body.name in (joint.first, joint.second):
                yield from _wrench(line, self._station(line, joint), [force])

    def _pivot(self, line: Line, bodies: set[str]) -> Scalar:
        """Where a torque acts: where the body meets another that the torque acts on, or the ground, or any other."""
        name, owners = line.frame.body.name, self._geometry.coordinates.owners
        meetings = [(other, station) for point, station in line.stations.items() for other in owners[point]]
        for joint in self.joints[name]:
            meetings.append((joint.second if joint.first == name else joint.first, self._station(line, joint)))
        ranked = [(other not in bodies, other != GROUND, station) for other, station in meetings if other != name]
        return min(ranked, key=lambda each: each[:2])[2] if ranked else next(iter(line.stations.values()))

    def _station(self, line: Line, joint: Joint) -> Scalar:
        """Where a joint acts. On the body that has the slot or the face, that place moves."""
        frames, measures = self._geometry.frames, self._geometry.joint_equations[joint.name].measures
        if (meeting := joint.meeting_point(frames[joint.second], measures)) is not None:
            return line.station_of(meeting)
        if line.frame.body.name == joint.first and "x" in joint.measures:
            return line.station_of(tuple(measures.get(axis, 0.0) for axis in "xyz"))
        for point in (*joint.pins, *joint.carried_points, joint.at, _mount(joint)):
            if point in line.stations:
                return line.stations[point]
        if joint.at is not None:
            return line.station_of(joint.point_at(frames[joint.second]))
        return line.stations[self._nearest_point(line, joint)]

    def _nearest_point(self, line: Line, joint: Joint) -> str:
        """For a joint that names no place: this body's point that is sketched nearest to one of the other's."""
        sketch, other = self._mechanism.sketch, joint.second if joint.first == line.frame.body.name else joint.first

        def distance(point: str) -> float:
            gaps = (vec.sub(sketch[point], sketch[each]) for each in self._mechanism.bodies[other].points)
            return min((ex.value_of(vec.norm(gap)) for gap in gaps), default=0.0)

        return min(line.stations, key=distance)


def _unscaled(x: Scalar) -> Scalar:
    """Without its constant factor, which a formula would merge with its own."""
    return x.args[0] if isinstance(x, Expr) and x.op == "mul" and not isinstance(x.args[1], Expr) else x


def _mount(joint: Joint) -> str | None:
    """The point of the first body that a joint pulls on. One that only places a line or a plane bears nothing."""
    return joint.first_point if joint.translation is None else None


def _wrench(line: Line, station: Scalar, forces: Sequence[GeneralisedForce]) -> Iterator[Action]:
    if forces:
        yield Action(station, *line.frame.wrench(adjoints(forces, ex.COORDINATE | ex.ALIAS), line.place(station)))
