"""Loops of four pinned bodies, whose change points follow from their sides with no search."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from linkwright.algebra import vectors as vec
from linkwright.algebra.vectors import Vector
from linkwright.errors import listing
from linkwright.model.parts import GROUND, Body, Mechanism

_PARTNERS = 3  # of many links between two bodies, each is paired with so many others. The other loops follow


class FourBar(NamedTuple):
    bodies: tuple[Body, ...]
    pins: tuple[str, ...]  # each body runs from the pin of its own number to the next

    @property
    def sides(self) -> list[Vector]:
        """Each in its own body's frame."""
        ends = self.pins[1:] + self.pins[:1]
        return [vec.sub(body.points[end], body.points[start]) for body, start, end in zip(self.bodies, self.pins, ends)]

    @property
    def margin(self) -> float:
        """The least change of a side that lets all four lie in one line."""
        a, b, c, d = (math.hypot(*vec.values(side)) for side in self.sides)
        return min(abs(a + x + y + z) for x, y, z in product((b, -b), (c, -c), (d, -d)))

    @property
    def skew(self) -> Vector:
        """By how much two opposite sides differ, if all the bodies are shaped as sketched."""
        first, _, opposite, _ = self.sides
        return vec.add(first, opposite)

    @property
    def misfit(self) -> float:
        """As a parallelogram."""
        return max(map(abs, vec.values(self.skew)))

    @property
    def links(self) -> str:
        return listing([body.name for body in self.bodies if body.name != GROUND])

    @property
    def clause(self) -> str:
        return f"{listing(self.pins)} form a parallelogram"


def four_bars(mechanism: Mechanism) -> Iterator[FourBar]:
    bodies = mechanism.bodies
    holders: dict[str, list[str]] = defaultdict(list)
    for name, body in bodies.items():
        for point in body.points:
            holders[point].append(name)
    # Each body is taken out once its loops are found. The busiest go first, so the ground is crossed only once.
    for name in sorted(bodies, key=lambda name: -len(bodies[name].points)):
        for point in bodies[name].points:
            holders[point].remove(name)
        ways: dict[str, list[tuple[str, str, str]]] = defaultdict(list)  # to each body that is two pins away
        for near in bodies[name].points:
            for link in holders[near]:
                for far in bodies[link].points:
                    for opposite in holders[far]:
                        if far != near and opposite != link:
                            ways[opposite].append((near, link, far))
        for opposite, found in ways.items():
            for i, (near, link, far) in enumerate(found):
                for other_near, other, other_far in found[i + 1 : i + 1 + _PARTNERS]:
                    pins = (near, other_near, other_far, far)
                    if link != other and len(set(pins)) == len(pins):
                        yield FourBar(tuple(bodies[each] for each in (name, other, opposite, link)), pins)


def parallelograms(mechanism: Mechanism, slack: float) -> list[FourBar]:
    """Those that the sketch shows, to within a length."""
    drawn = (loop for loop in four_bars(mechanism) if all(body.drawn for body in loop.bodies))
    return [loop for loop in drawn if loop.misfit <= slack]


def are_all_loops(loops: Iterable[FourBar], mechanism: Mechanism) -> bool:
    """Whether a planar mechanism has no loops but these, each with two links of its own so that none is redundant."""
    used = set[str]()
    count = 0
    for loop in loops:
        names = {body.name for body in loop.bodies}
        if len(names - used) < 2:
            return False
        used, count = used | names, count + 1
    return not mechanism.spatial and count == loop_count(mechanism)


def loop_count(mechanism: Mechanism, with_contacts: bool = True) -> int:
    """How many loops are closed by pins, joints or constraints. In a tree, any dimensions fit."""
    leaders: dict[object, object] = {}

    def leader(part: object) -> object:
        while leaders.setdefault(part, part) != part:
            leaders[part] = leaders[leaders[part]]
            part = leaders[part]
        return part

    links: list[tuple[object, object]] = [
        (name, ("point", point)) for name, body in mechanism.bodies.items() for point in body.points
    ]
    joints = [joint for joint in mechanism.joints.values() if with_contacts or not joint.lift_off]
    links += [(joint.first, joint.second) for joint in joints if not joint.shares_point]
    count = len(mechanism.constraints) + sum(body.planar for body in mechanism.bodies.values())
    for one, other in links:
        count += leader(one) == leader(other)
        leaders[leader(one)] = leader(other)
    return count
