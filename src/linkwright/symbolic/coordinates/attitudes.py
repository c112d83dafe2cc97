"""Each body's orientation, from a tree of joints with as few angles as it can have."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from linkwright.algebra import vectors as vec
from linkwright.algebra.expr import Scalar, value_of
from linkwright.algebra.vectors import IDENTITY, Choices, Rotation, Vector, X, Y, Z
from linkwright.joints.base import Joint
from linkwright.joints.motions import Aligned, Perpendicular, Unturned
from linkwright.model.parts import GROUND, Body
from linkwright.model.reading.bodies import span
from linkwright.symbolic.coordinates.frames import Attitude, Standing, Turn, Unknown, angle_about, clean
from linkwright.symbolic.coordinates.reference import Reference

_UPRIGHT = 0.999  # the cosine of 2.6 degrees. Nearer the vertical than that, precession and spin are too much alike


class RelativeAttitude(NamedTuple):
    """From the first body's orientation to the second's. `turns` makes its unknowns, so is called only if used."""

    first: str
    second: str
    angles: int
    turns: Callable[[], list[Turn]]
    joint: str = ""


class Attitudes:
    def __init__(self, reference: Reference, unknowns: list[Unknown], moves: dict[str, list[Scalar]]) -> None:
        self.reference, self.unknowns, self.moves = reference, unknowns, moves
        self.mechanism, self.choices = reference.mechanism, Choices()
        self.of = {GROUND: Attitude()}
        self.followed: set[str] = set()  # the joints whose turns are in the tree
        self.angles: dict[str, Scalar] = {}  # and the unknown that is each one's angle, if it has one
        self.hinged: dict[frozenset[str], list[str]] = {}  # bodies that the tree turns on a line of shared points
        self.sequences = {
            name: [
                Turn.about(IDENTITY[move.axis], x)
                for move, x in zip(reference.joints[name].moves, amounts)
                if move.turns
            ]
            for name, amounts in moves.items()
        }
        bodies = reference.bodies
        self.of |= {
            name: Attitude().after([Turn(body.sketched)]) for name, body in bodies.items() if not reference.turns(name)
        }
        links = [
            link for link in self._links() if reference.is_oriented(link.first) and reference.is_oriented(link.second)
        ]
        degree = Counter(name for link in links for name in link[:2])
        waiting = [name for name in bodies if name not in self.of and reference.is_oriented(name)]
        waiting.sort(
            key=lambda name: (
                (not reference.is_grounded(name), -degree[name])
                if not self.mechanism.spatial
                else (False, -degree[name])
            )
        )
        depth = dict.fromkeys(self.of, 0)
        while waiting:
            reference.budget.spend(len(links) + len(waiting))
            ways = [link for link in links if (link.first in self.of) != (link.second in self.of)]
            if ways:
                link = min(ways, key=lambda link: (link.angles, depth.get(link.first, 0) + depth.get(link.second, 0)))
                parent, name, turns = link.first, link.second, link.turns()
                self.followed.add(link.joint)
                if name in self.of:
                    parent, name, turns = name, parent, [turn.reversed() for turn in reversed(turns)]
                self.of[name], depth[name] = self.of[parent].after(turns), depth[parent] + 1
            else:
                name = waiting[0]
                self.of[name], depth[name] = self.free(bodies[name]), 1
            waiting.remove(name)

    def _angle(self, name: str, meaning: str, reading: Scalar, standing: Standing) -> Scalar:
        self.unknowns.append(Unknown(name, meaning, reading, True, standing))
        return self.unknowns[-1].leaf

    def _standing(self, body: Body) -> Standing:
        return Standing.JOINT if self.reference.is_grounded(body.name) else Standing.LINK

    def _links(self) -> Iterator[RelativeAttitude]:
        for joint in self.reference.joints.values():
            rotation, link = joint.rotation, partial(RelativeAttitude, joint.first, joint.second, joint=joint.name)
            if joint.name in self.moves:
                yield link(-1, self.sequences[joint.name].copy)
            elif isinstance(rotation, Aligned):
                yield link(int(rotation.turns), partial(self._aligned, joint, rotation))
            elif isinstance(rotation, Unturned):
                yield link(0, partial(self._welded, joint))
            elif isinstance(rotation, Perpendicular):
                yield link(2, partial(self._perpendicular, joint, rotation))
        if self.mechanism.spatial:
            bodies = self.reference.bodies
            yield from (
                RelativeAttitude(GROUND, name, 1, partial(self._flat, body))
                for name, body in bodies.items()
                if body.planar
            )
            shared: dict[tuple[str, ...], list[str]] = {}
            for point, owners in self.reference.system.owners.items():
                for pair in itertools.combinations(owners, 2):
                    shared.setdefault(pair, []).append(point)
            for (first, second), points in shared.items():
                if len(ends := span({p: bodies[first].points[p] for p in points}, self.choices)) > 1:
                    turns = partial(self._two_pins, bodies[first], bodies[second], ends, points)
                    yield RelativeAttitude(first, second, 1, turns)

    def _alignment(self, own: Vector, onto: Vector) -> Turn:
        return Turn(tuple(map(clean, vec.shortest_rotation(own, onto, self.choices))))

    def _aligned(self, joint: Joint, aligned: Aligned) -> list[Turn]:
        alignment = Turn(tuple(map(clean, aligned.seat(self.choices)))).reversed()
        if not aligned.turns:
            return [alignment]
        reading = self.reference.system.joint_equations[joint.name].measures["angle"]
        self.angles[joint.name] = self._angle(f"theta_{joint.name}", f"{joint.name}.angle", reading, Standing.JOINT)
        return [Turn.about(aligned.axis, self.angles[joint.name]), alignment]

    def _welded(self, joint: Joint) -> list[Turn]:
        drawn, built = (
            vec.compose(vec.transpose(frames(joint.first).attitude.R), frames(joint.second).attitude.R)
            for frames in (self.reference.sketched, self.reference.assembled)
        )
        return [Turn(tuple(clean(tuple(map(self.reference.either, *pair))) for pair in zip(drawn, built)))]

    def _relative(self, first: str, second: str) -> Rotation:
        return vec.compose(vec.transpose(self.reference.axes(first)), self.reference.axes(second))

    def _perpendicular(self, joint: Joint, axes: Perpendicular) -> list[Turn]:
        u, v, R = axes.axis, axes.axis2, self._relative(joint.first, joint.second)
        across = v if self.choices.is_negligible(vec.inner(u, v)) else vec.perpendiculars(u, self.choices)[0]
        alignment = self._alignment(v, across)
        readings = (
            angle_about(u, across, vec.rotate(R, v)),
            -angle_about(v, vec.unrotate(alignment.matrix, u), vec.unrotate(R, u)),
        )
        first, second = (
            self._angle(f"{letter}_{joint.name}", f"the turn of {joint.name} about its {key}", reading, Standing.JOINT)
            for letter, key, reading in zip(("theta", "phi"), ("axis", "axis2"), readings)
        )
        return [Turn.about(u, first), alignment, Turn.about(v, second)]

    def _two_pins(self, first: Body, second: Body, ends: Sequence[str], shared: list[str]) -> list[Turn]:
        a, b, *off_line = ends
        self.hinged[frozenset((first.name, second.name))] = [] if off_line else shared
        axis, axis2 = (clean(vec.unit(vec.sub(body.points[b], body.points[a]))) for body in (first, second))
        alignment, mark = self._alignment(axis2, axis), vec.perpendiculars(axis, self.choices)[0]
        moved = vec.rotate(self._relative(first.name, second.name), vec.unrotate(alignment.matrix, mark))
        meaning = f"the turn of {second.name} on {first.name}, about the line from {a} to {b}"
        angle = self._angle(f"theta_{second.name}", meaning, angle_about(axis, mark, moved), Standing.JOINT)
        return [Turn.about(axis, angle), alignment]

    def _flat(self, body: Body) -> list[Turn]:
        """A turn about z by the body's `angle`."""
        upright = self._alignment(clean(vec.unrotate(body.sketched, Z)), Z) if body.planar else Turn(IDENTITY)
        x, y, _ = vec.rotate(upright.matrix, self.reference.heading(body.name))
        reading = self.reference.system.moving[body.name].angle
        angle = self._angle(f"theta_{body.name}", f"{body.name}.angle", reading, self._standing(body))
        return [Turn.about(Z, angle), self._alignment(clean(vec.unit((x, y, 0.0))), X), upright]

    def free(self, body: Body) -> Attitude:
        """For a body that no joint orients. A rod whose spin is idle is taken to have none, as it is in numbers."""
        if not self.mechanism.spatial:
            return Attitude().after(self._flat(body))
        attitude = Attitude().after(self._euler(body))
        if self.reference.has_spin(body.name):
            return attitude
        line = vec.rotate(attitude.R, self._own_axis(body)[0])
        return attitude._replace(omega_W=vec.cross(line, vec.rate(line)), follows_turns=False)

    def _euler(self, body: Body) -> list[Turn]:
        """Euler's angles from the vertical to the body's own axis, in an order that is regular at the start."""
        reference, spins = self.reference, self.reference.has_spin(body.name)
        own, is_wheel = self._own_axis(body)
        frame = reference.system.frame(body.name)
        now, k = reference.at_start(frame.vector(own)), self._vertical()
        up, a, b = IDENTITY[k], IDENTITY[(k + 1) % 3], IDENTITY[(k + 2) % 3]
        if abs(now[k]) > _UPRIGHT:
            first, second, third = a, b, vec.scale(round(now[k]), up)
        elif is_wheel:
            third = max((a, b), key=lambda e: abs(value_of(vec.inner(e, now))))
            first, second = up, a if third is b else b
        else:
            first = third = vec.scale(-1.0, up) if now[k] < 0 and not spins else up
            second = a if spins else vec.cross(first, a)
        alignment, turns = self._alignment(own, third), []
        seen = [frame.vector(own), frame.vector(vec.unrotate(alignment.matrix, second)) if spins else vec.ZERO]
        starts = vec.cross(second, third) if first is third else third, third, second
        for i, (letter, axis, start) in enumerate(zip(("psi", "theta", "phi"), (first, second, third), starts)):
            if i < 2 or spins:
                reading = angle_about(axis, start, seen[i // 2])
                seen = [vec.unrotate(Turn.about(axis, reading).matrix, v) for v in seen]
                ordinal, line = ("first", "second", "third")[i], "the new " * (i > 0) + _name(axis)
                meaning = f"the {ordinal} turn of {body.name}, about {line}"
                turns.append(
                    Turn.about(axis, self._angle(f"{letter}_{body.name}", meaning, reading, self._standing(body)))
                )
        return [*turns, alignment]

    def _vertical(self) -> int:
        planes = [j.floor.normal for j in self.reference.joints.values() if j.first == GROUND and j.floor]
        sizes = [abs(x) for x in vec.values([*planes, self.mechanism.gravity][0])]
        return max((2, 1, 0), key=sizes.__getitem__)

    def _own_axis(self, body: Body) -> tuple[Vector, bool]:
        """The axis that a body is turned about last, and whether that is an axle."""
        frame, joints = self.reference.system.moving[body.name], self.reference.joints.values()
        if not self.reference.has_spin(body.name):
            return clean(frame.basis[0]), False
        wheels = {joint.second: joint.wheel.axis2 for joint in joints if joint.wheel and not joint.wheel.is_ball}
        if body.name in wheels:
            return wheels[body.name], True
        for joint in joints:
            if joint.shares_point and joint.alignment and joint.first == body.name and joint.second in wheels:
                return joint.alignment.axis, True
        if frame.in_line:
            return clean(frame.basis[0]), False
        Ix, Iy, Iz = (value_of(body.inertia[i][i]) for i in range(3))
        return (Z if Ix == Iy else X if Iy == Iz else Y if Iz == Ix else Z), False


def _name(axis: Vector) -> str:
    return next("-" * (x < 0) + letter for letter, x in zip("xyz", vec.values(axis)) if x)
