"""The events that any model may have: singular poses, contacts that pull, and values with no bound."""

from collections.abc import Iterator

import numpy as np

from linkwright.kernel.layout import Floats
from linkwright.results.motion import Event
from linkwright.solver.output.blows import events_with_impulses
from linkwright.solver.output.crossings import Crossings, zero_between
from linkwright.solver.output.locking import locking_events
from linkwright.solver.output.motor_events import control_events, limiting_events, overload_events
from linkwright.solver.output.panels import Panels, fit_each
from linkwright.solver.output.sampling import Sample, columns_of
from linkwright.solver.singular.change_points import Folds
from linkwright.solver.trajectory import SingularPose, Trajectory
from linkwright.solver.workspace import Workspace
from linkwright.system.settings import ALONG, PRESSED

_AROUND = np.array([-2.0, -1.0, 1.0, 2.0])
_IN_GROOVE = {"pull": "crosses to the groove's other wall", "push": "crosses back to the profile"}
_SAID = {
    "limit": "limit: the drive can go no further",
    "change point": "change point: branches cross; the smooth one is followed",
    "pull": "turns to a pull, so a real contact would open",
    "push": "pushes again",
}
_AT_END = 1e-9  # of a sweep's clock: an event this far beyond its range is at the end, as a limit is
_PULL_ROUNDING = 1e-12  # of what a normal force is made from: a smaller pull is rounding
_ADJACENT = 1e-6  # of a mean step: panels with poles that are nearer than this hold the same pole
_POLE_WIDTH = 1e-4  # of a step: how far around a pole its reciprocal is sampled, and rounding may scatter it


class FoundEvents:
    """Gathers them from one stretch of a motion after another."""

    def __init__(self, workspace: Workspace, is_sweep: bool = False) -> None:
        mechanism, self.is_sweep = workspace.mechanism, is_sweep
        pushing = [name for name, joint in mechanism.joints.items() if "normal" in joint.constraint_forces]
        self.contacts = {name: Crossings(f"{name}.normal") for name in pushing}
        unknown = [name for name, load in mechanism.loads.items() if load.is_unknown]
        self.unbounded = {f"{name}.magnitude": (name, ": its point stands still along the load") for name in unknown}
        self.unbounded |= {name: (name, "") for name in mechanism.outputs if columns_of(workspace, [name]).divides}
        self.collisions = None
        if any(body.layers for body in mechanism.bodies.values()):
            from linkwright.solver.output.clearance.collisions import Collisions

            self.collisions = Collisions(workspace)
        self.events: list[Event] = []

    def add(self, trajectory: Trajectory, low: float, high: float) -> None:
        margin = _AT_END if trajectory.drive_rates else 0.0
        known = [*_singular(trajectory), *events_with_impulses(trajectory)]
        self.events += [event for event in known if low - margin <= event["at"] / trajectory.scale <= high + margin]
        for event in locking_events(trajectory, low, high, self.is_sweep):
            self._add_span(event)
        for event in (*limiting_events(trajectory, low, high), *overload_events(trajectory, low, high)):
            self._add_span(event)
        self.events += control_events(trajectory, low, high)
        self.events += self._pulls(trajectory, low, high)
        if trajectory.workspace.mechanism.plays:
            from linkwright.solver.output.play.knocks import knock_events

            self.events += knock_events(trajectory, low, high)
        if self.collisions:
            self.events += self.collisions.add(trajectory, low, high)
        keys = list(self.unbounded) if low < high else []
        for (key, (name, reason)), fitted in zip(self.unbounded.items(), fit_each(trajectory, low, high, keys)):
            for clock in _poles(fitted, key):
                text = f"{key} has no bound{reason}"
                self.events.append(Event(kind="unbounded", at=clock * trajectory.scale, name=name, message=text))

    def _add_span(self, event: Event) -> None:
        """One that goes on from the stretch before is one event."""
        for earlier in reversed(self.events):
            if (earlier["kind"], earlier.get("name")) == (event["kind"], event.get("name")):
                if earlier["until"] == event["at"]:
                    earlier["until"], earlier["message"] = event["until"], event["message"]
                    return
                break
        self.events.append(event)

    def _pulls(self, trajectory: Trajectory, low: float, high: float) -> Iterator[Event]:
        for name, crossings in self.contacts.items():
            if trajectory.stages[0].values.get(PRESSED) and trajectory.workspace.mechanism.joints[name].lift_off:
                continue  # it lifts off instead
            unseen, found = not crossings.first_side, crossings.add(trajectory, low, high)
            if low == high:
                pose = Sample(trajectory, *trajectory.places(np.array([low])))
                pulls = pose.values([crossings.key])[0, 0] < -_PULL_ROUNDING * pose.scales([crossings.key])[0, 0]
            else:
                pulls = crossings.first_side < 0
            start = low
            if self.is_sweep and trajectory.stages[0].values[ALONG] < 0:  # it meets them in the other order
                start, found = high, [(clock, -direction) for clock, direction in reversed(found)]
                pulls = pulls if low == high else crossings.side < 0
            if unseen and pulls:
                is_rounding = found and abs(found[0][0] - start) < _AT_END  # it starts from no force
                found = found[1:] if is_rounding else [(start, -1), *found]
            for clock, direction in found:
                kind = "pull" if direction < 0 else "push"
                joint = trajectory.workspace.mechanism.joints[name]
                said = _IN_GROOVE[kind] if joint.follower and not joint.lift_off else _SAID[kind]
                yield Event(kind=kind, at=clock * trajectory.scale, name=name, message=f"the force at {name} {said}")


def _clock(trajectory: Trajectory, step: int, s: float) -> float:
    return float(trajectory.clock(np.array([step]), np.array([s]))[0, 0])


def _singular(trajectory: Trajectory) -> Iterator[Event]:
    for singular in trajectory.singular_poses:
        for s in [singular.s] if singular.kind == "limit" else _change_points(trajectory, singular):
            at = _clock(trajectory, singular.step, s) * trajectory.scale
            yield Event(kind=singular.kind, at=at, message=_SAID[singular.kind])


def _poles(fitted: Panels, key: str) -> Iterator[float]:
    trajectory = fitted.trajectory
    poles = np.flatnonzero(fitted.poles[0])
    apart = (
        np.diff(fitted.clock(poles, np.zeros(len(poles)))[0], prepend=-np.inf)
        > _ADJACENT * np.diff(trajectory.clocks).mean()
    )
    last = -np.inf
    for panel in poles[apart]:  # the column's reciprocal passes smoothly through zero there
        step, middle = int(fitted.step[panel]), float(fitted.ends[panel].mean())
        s = middle + _POLE_WIDTH * np.diff(trajectory.ends[step]) * _AROUND
        inverse = 1 / Sample(trajectory, np.full(len(s), step), s).values([key])[0]
        if (root := zero_between(s, inverse)) is None:  # it may only touch zero, as a square does
            root = zero_between(s, np.sign(_AROUND) * np.sqrt(abs(inverse)))
        clock = _clock(trajectory, step, middle if root is None else root)
        if (
            clock - last > _POLE_WIDTH * np.diff(trajectory.clocks)[step]
        ):  # rounding can scatter one pole over several panels
            yield (last := clock)


def _change_points(trajectory: Trajectory, singular: SingularPose) -> list[float]:
    """A step across one loop's may cross those of others too."""
    workspace, function = trajectory.workspace, trajectory.workspace.closure.function
    stage = trajectory.stages[0 if trajectory.stage_of is None else trajectory.stage_of[singular.step]]
    tape, (low, high) = function.bind(stage.values), trajectory.ends[singular.step]

    def gradients(s: float) -> Floats:
        state = Sample(trajectory, np.array([singular.step]), np.array([s])).wound()
        return function.over(tape, state)[2 * workspace.m :, 0]

    span = min(low, singular.s - singular.radius), max(high, singular.s + singular.radius)
    found = Folds(workspace, stage.active[: workspace.m], gradients, span).around(singular.s)
    own = min(found, key=lambda s: abs(s - singular.s), default=None)
    is_start = singular.s == low  # a run begins on it, and rounding must not put it earlier
    return [low if s == own and is_start else s for s in found if s == own or low < s < high]
