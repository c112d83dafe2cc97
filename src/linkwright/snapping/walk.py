"""A coarse walk along the motions that a mechanism has, or would have but for its rounding."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from linkwright.algebra.arrays import largest
from linkwright.algebra.rank import null_space, split
from linkwright.kernel.layout import Floats
from linkwright.snapping.loops import Loops
from linkwright.system.compile.sparse import generic_vector

_LONGEST, _SHORTEST = 0.4, 2e-3  # steps, in sizes of the mechanism
_BEND = 0.35  # how far a step may end from where it was aimed, as a share of its length
_FIRST_BEND = 0.9  # from a singular pose, the first step has to find a branch
_STEPS = 150  # tried each way: several turns of a crank
_FAR = 8.0  # in sizes of the mechanism: what has slid this far is not coming back
_ROUTES = 3  # for a mechanism with several freedoms
_NEAR_ENOUGH = 3e-4  # a misfit from which the walk can go on
_NEWTON_STEPS = 10
_DAMPING = 0.1  # times the misfit. It keeps a step from sliding back along a motion that is only nearly free
_FLOOR = 0.01  # smaller singular values count as this in the volume, so that those of redundant rows do not vary it
_DIP = np.log(0.5)  # a singular pose within a step's length takes at least this off the logarithm of the volume
_SAMPLES = 8  # on each route. Loops that close at so many poses close at all
_LEAST_SIZE = 1e-9  # a singular value is taken to be at least this, so that a step may start on a singular pose
_LEAST_DAMPING = 1e-10  # keeps the normal equations regular, since the loops leave some freedom


class Stop(NamedTuple):
    state: Floats
    volume: float  # the logarithm of the product of J's singular values, which falls toward any singular pose


class Walk:
    """Routes from a pose. Steps close the loops only to within their slack, and so go straight over a small gap."""

    def __init__(self, loops: Loops, home: Floats) -> None:
        self._loops, self._identity = loops, np.eye(loops.n)
        J = loops.linearise(home).J
        free = null_space(J, max(loops.slack, _NEAR_ENOUGH)).T
        start = Stop(home, self._volume(J))
        self.is_redundant = len(free) > loops.n - len(J)  # at home, and so perhaps everywhere
        count = min(2 * len(free) - 1, _ROUTES)
        routes = [self._route(start, free.T @ (free @ generic_vector(loops.n, seed))) for seed in range(count)]
        self.routes = routes or [[start]]
        self.firmest = max((stop for route in self.routes for stop in route), key=lambda stop: stop.volume).state
        self.moves = any(len(route) > 1 for route in routes)

    @cached_property
    def samples(self) -> list[Floats]:
        """Poses from all along each route, away from singular ones, and closed as well as they can be."""
        chosen = []
        for route in self.routes:
            parts = np.array_split(np.arange(len(route)), min(_SAMPLES, len(route)))
            chosen += [max((route[i] for i in part), key=lambda stop: stop.volume) for part in parts]
        return [(self._closed(stop.state, self._loops.exact) or stop).state for stop in chosen]

    @cached_property
    def dips(self) -> list[Floats]:
        """The stops that may be beside a singular pose."""
        found = []
        for route in self.routes:
            volumes = np.array([np.inf, *(stop.volume for stop in route), np.inf])
            before, here, after = volumes[:-2], volumes[1:-1], volumes[2:]
            low = (here <= before) & (here < after) & (here < here.max() + _DIP)
            found += [route[i].state for i in np.flatnonzero(low)]
        return found

    def crossings(self, rank: int) -> Iterator[Floats]:
        """Every singular pose that a step went over, roughly. One dip can hide several.

        Between two stops J is about (1 - t) J0 + t J1, which loses rank where J0^+ J1 has the eigenvalue 1 - 1/t.
        """
        for route in self.routes:
            for here, there in pairwise(stop.state for stop in route):
                U, sizes, Vt, _ = split(self._loops.linearise(here).J, -np.inf, most=rank)
                change = U.T @ self._loops.linearise(there).J @ Vt.T
                growths = np.linalg.eigvals(change / np.maximum(sizes[:, None], _LEAST_SIZE)).real
                for t in np.unique(np.round(1 / (1 - growths[growths < 0]), 3)):
                    yield here + t * (there - here)

    def _route(self, start: Stop, direction: Floats) -> list[Stop]:
        ahead, is_cycle = self._half_route(start, direction)
        if is_cycle:  # the last stop may be short of the start
            is_short = (start.state - ahead[-1].state)[: len(direction)] @ direction > 0
            return [start, *ahead, start] if is_short else [start, *ahead]
        return [*reversed(self._half_route(start, -direction)[0]), start, *ahead]

    def _half_route(self, start: Stop, direction: Floats) -> tuple[list[Stop], bool]:
        """The stops one way, and whether they came round to the start."""
        n, stops = self._loops.n, list[Stop]()
        here = start.state
        length = 0.25 * _LONGEST
        farthest = 0.0
        for _ in range(_STEPS):
            step = length / largest(direction) * direction
            aim = self._loops.moved(here, step)
            stop = self._closed(aim, _NEAR_ENOUGH)
            bend = np.inf if stop is None else float(np.linalg.norm(stop.state[:n] - aim[:n]) / np.linalg.norm(step))
            if stop is None or bend > (_BEND if stops else _FIRST_BEND):
                length *= 0.5
                if length < _SHORTEST:
                    break
                continue
            stops.append(stop)
            direction, here = stop.state[:n] - here[:n], stop.state
            away = largest(here[:n] - start.state[:n])
            farthest = max(farthest, away)
            if away < min(length, 0.5 * farthest) and _is_along(direction, (stops[0].state - start.state)[:n]):
                return stops, True
            if away > _FAR:
                break
            length = min(_LONGEST, length * min(2.0, 0.8 * _BEND / max(bend, 0.01)))
        return stops, False

    def _closed(self, state: Floats, goal: float) -> Stop | None:
        """Damped Newton steps, until the misfit is below the goal or stops falling. None if it stays too large."""
        loops, before = self._loops, np.inf
        for attempt in range(_NEWTON_STEPS + 1):
            g, J = loops.linearise(state)
            misfit = largest(g)
            if not np.isfinite(misfit + J.sum()):
                return None
            if misfit <= goal or misfit > 0.8 * before or attempt == _NEWTON_STEPS:
                break
            before, damping = misfit, max(_DAMPING * misfit, _LEAST_DAMPING)
            step = np.linalg.solve(J.T @ J + damping * self._identity, -J.T @ g)
            state = loops.moved(state, np.asarray(step, np.float64))
        return Stop(state, self._volume(J)) if misfit <= max(loops.slack, _NEAR_ENOUGH) else None

    def _volume(self, J: Floats) -> float:
        return 0.5 * float(np.linalg.slogdet(J.T @ J + _FLOOR**2 * self._identity)[1])


def _is_along(one: Floats, other: Floats) -> bool:
    return bool(one @ other > 0.5 * np.linalg.norm(one) * np.linalg.norm(other))
