"""The values of a clearance, from the poses of its two bodies."""

from abc import ABC, abstractmethod

import numpy as np

from linkwright.algebra import regions
from linkwright.algebra.expr import Expr
from linkwright.algebra.parting import parting, shortfall
from linkwright.errors import ModelError
from linkwright.kernel.layout import Floats
from linkwright.model.model import Model
from linkwright.model.shapes.figures import covers, flat_points, region_of
from linkwright.model.shapes.kinds import RoundBar
from linkwright.model.shapes.pairs import Carried
from linkwright.precision import TOUCHING


class Gauge(ABC):
    """Measures one pair of shapes."""

    shortfall = 0.0  # of the depth of an overlap
    touching: float  # a shallower overlap is none

    def __init__(self, pair: tuple[Carried, Carried], has_value: bool) -> None:
        self.names = pair[0].body.name, pair[1].body.name
        self.has_value = has_value  # not if all of both lies at the pins that they share

    def at(self, poses: Floats) -> Floats:
        """`poses` has the values of the node's arguments, by places."""
        if not self.has_value:
            first, second = self.names
            raise ModelError(
                f"{first} and {second} have no clearance, since all of both lies at a pin that they share."
            )
        return self._measure(poses)

    @abstractmethod
    def _measure(self, poses: Floats) -> Floats: ...


class _Flat(Gauge):
    def __init__(self, pair: tuple[Carried, Carried], model: Model, with_depth: bool) -> None:
        shapes = [region_of(each.shape, model.evaluate) for each in pair]
        pins = np.array([flat_points(each.pins, model.evaluate) for each in pair])
        # A pivot of the ground may be far from its outline, and then excuses nothing.
        pins = pins[:, np.array([all(map(covers, shapes, pin)) for pin in pins.T], np.bool_)]
        self.first, self.second = map(regions.counted, shapes, pins.tolist())
        self.is_pinned, self.with_depth = bool(pins.size), with_depth and not pins.size  # no move parts pinned shapes
        self.touching = TOUCHING * max(abs(each.corners - each.corners[0]).max() + 2 * each.radius for each in shapes)
        self.shortfall = self.with_depth * shortfall(shapes[0], shapes[1], self.touching)
        super().__init__(pair, bool(self.first.probes.any() or self.second.probes.any()))

    def _measure(self, poses: Floats) -> Floats:
        origin, axis, other_origin, other_axis = poses[::2] + 1j * poses[1::2]
        shift, turn = (origin - other_origin) / other_axis, axis / other_axis
        gaps = regions.clearance(self.first, self.second, shift, turn)
        first, second = self.first.region, self.second.region
        if not self.is_pinned and (near := gaps < self.touching).any():  # like plates may lie edge on edge all round
            gaps[near] = np.minimum(gaps[near], second.distance(shift[near] + turn[near] * first.inner))
        if self.with_depth and (within := gaps < -self.touching).any():
            gaps[within] = np.minimum(gaps[within], -parting(first, second, shift[within], turn[within], self.touching))
        return gaps


class _Bars(Gauge):
    def __init__(self, pair: tuple[Carried, Carried], model: Model) -> None:
        self.is_pinned = bool(pair[0].pins)
        self.radii = sum(model.evaluate(*(each.shape.radius for each in pair)))
        self.touching = TOUCHING * 2 * self.radii
        self.free_ends = []
        for number, (_, bar, pins) in enumerate(pair):
            assert isinstance(bar, RoundBar)
            for side, end in enumerate(bar.ends):
                gaps = [np.linalg.norm(np.subtract(model.evaluate(*end), model.evaluate(*pin))) for pin in pins]
                if min(gaps, default=np.inf) > model.evaluate(bar.diameter)[0]:
                    self.free_ends.append((number, side))
        super().__init__(pair, bool(self.free_ends) or not self.is_pinned)

    def _measure(self, poses: Floats) -> Floats:
        ends = poses.reshape(2, 2, 3, -1)
        if not self.is_pinned:
            return np.asarray(regions.between_segments(*ends[0], *ends[1]) - self.radii)
        gaps = [regions.from_segment(ends[number, side], *ends[1 - number]) for number, side in self.free_ends]
        return np.asarray(np.min(gaps, axis=0) - self.radii)


def _gauges(model: Model) -> dict[Expr, Gauge]:
    return {}


def gauge_of(node: Expr, model: Model) -> Gauge:
    known = model.derived(_gauges)
    if node not in known:
        pair, with_depth = node.data
        known.setdefault(node, _Bars(pair, model) if model.mechanism.spatial else _Flat(pair, model, with_depth))
    return known[node]
