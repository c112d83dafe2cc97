"""The events `collision`: where two bodies of one layer overlap."""

from collections.abc import Iterator

import numpy as np

from linkwright import dimensions as dim
from linkwright.algebra.expr import Expr, Scalar
from linkwright.kernel.layout import Floats
from linkwright.model.parts import Body
from linkwright.model.shapes.figures import region_of
from linkwright.model.shapes.pairs import between_bodies, pose_of
from linkwright.results.motion import Event
from linkwright.solver.output.along import Along
from linkwright.solver.output.clearance.gauges import gauge_of
from linkwright.solver.output.crossings import Crossings
from linkwright.solver.output.sampling import Sample
from linkwright.solver.trajectory import Trajectory
from linkwright.solver.workspace import Workspace
from linkwright.system.settings import ALONG
from linkwright.system.system import System

_ROUGHLY = 1e-4  # of the mechanism's size: how well the bodies are followed, to see which come near each other


class Collisions:
    """Finds them in one stretch of a motion after another."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.bodies = [body for body in workspace.mechanism.bodies.values() if body.layers]
        self._crossings: dict[tuple[str, str], Crossings] = {}
        self._lasting: dict[tuple[str, str], Event] = {}

    def add(self, trajectory: Trajectory, low: float, high: float) -> Iterator[Event]:
        """Each event's `until` is set for as long as its overlap is seen to last."""
        for pair in self._near_pairs(trajectory, low, high):
            node = self.workspace.system.cached(_gap, pair)
            if not (gauge := gauge_of(node, self.workspace.model)).has_value:
                continue
            changes = self._crossings.setdefault(pair, Crossings(node, gauge.touching)).add(trajectory, low, high)
            overlaps = changes[0][1] > 0 if changes else self._crossings[pair].side < 0
            if low == high:
                pose = Sample(trajectory, *trajectory.places(np.array([low])))
                overlaps = pose.values([node])[0, 0] < -gauge.touching
            if overlaps:
                changes.insert(0, (low, -1))
            end = high
            if trajectory.drive_rates and trajectory.stages[0].values[ALONG] < 0:  # it meets them in the other order
                changes += [(high, 1)] if changes and changes[-1][1] < 0 else []
                changes, end = [(clock, -direction) for clock, direction in reversed(changes)], low
            for clock, direction in changes:
                at = clock * trajectory.scale
                if direction < 0 and pair not in self._lasting:
                    self._lasting[pair] = Event(kind="collision", at=at, name=", ".join(pair), message="")
                    yield self._lasting[pair]
                elif direction > 0 and pair in self._lasting:
                    self._extend(pair, at, trajectory)
                    del self._lasting[pair]
            if pair in self._lasting:
                self._extend(pair, end * trajectory.scale, trajectory)

    def _extend(self, pair: tuple[str, str], until: float, trajectory: Trajectory) -> None:
        event, text = self._lasting[pair], f"collision: {pair[0]} and {pair[1]} overlap"
        if until != event["at"]:
            lead = (
                self.workspace.mechanism.drives.get(trajectory.drive_rates.drive or "")
                if trajectory.drive_rates
                else None
            )
            text += f", until {self.workspace.model.units.show(until, lead.on.dimension if lead else dim.TIME)}"
        event["until"], event["message"] = until, text

    def _near_pairs(self, trajectory: Trajectory, low: float, high: float) -> Iterator[tuple[str, str]]:
        """The bodies of one layer whose bounding circles, or spheres, may meet."""
        if len(self.bodies) < 2:
            return
        along, noise = Along(trajectory, low, high), _ROUGHLY * self.workspace.system.size

        def places(sample: Sample) -> Floats:
            return np.vstack([self._bounding(body, sample)[0] for body in self.bodies])

        found = along.search(places, "The place of a body", noise=noise).values
        centers, first = found.reshape(len(self.bodies), -1, found.shape[1]), along.sample(along.edges[:1])
        reaches = np.array([self._bounding(body, first)[1] for body in self.bodies]) + noise
        reaches += np.linalg.norm(np.diff(centers), axis=1).max(axis=1, initial=0.0)  # none turns between two places
        for i, body in enumerate(self.bodies):
            gaps = np.linalg.norm(centers[i + 1 :] - centers[i], axis=1).min(axis=1) - reaches[i + 1 :] - reaches[i]
            near = (self.bodies[i + 1 + j] for j in np.flatnonzero(~(gaps > 0)))
            yield from ((body.name, other.name) for other in near if body.layers & other.layers)

    def _bounding(self, body: Body, sample: Sample) -> tuple[Floats, float]:
        """A centre, as (axes, places), and how far the body reaches from it."""
        assert body.shape is not None
        system, evaluate = self.workspace.system, self.workspace.model.evaluate
        pose = sample.values(system.cached(_pose, body.name))
        if system.spatial:
            half = float(np.linalg.norm(pose[3:, 0] - pose[:3, 0])) / 2
            return (pose[:3] + pose[3:]) / 2, half + evaluate(body.shape.radius)[0]
        region, (origin, axis) = region_of(body.shape, evaluate), pose[::2] + 1j * pose[1::2]
        middle = region.corners.mean()
        center = origin + axis * middle
        return np.array([center.real, center.imag]), abs(region.corners - middle).max() + region.radius + region.sag


def _gap(system: System, pair: tuple[str, str]) -> Expr:
    bodies = [system.mechanism.bodies[name] for name in pair]
    return between_bodies(system.geometry.frames, bodies, system.spatial, with_depth=False)


def _pose(system: System, name: str) -> tuple[Scalar, ...]:
    shape = system.mechanism.bodies[name].shape
    assert shape is not None
    return pose_of(system.geometry.frames[name], shape, system.spatial)
