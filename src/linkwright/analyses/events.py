"""Events on a trajectory: singular poses, crossings that the file names, contacts that pull, and unbounded loads."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from linkwright.algebra.expr import Scalar
from linkwright.analyses import panels
from linkwright.analyses.instance import Instance
from linkwright.analyses.panels import GRID, Panels
from linkwright.analyses.sampling import Key, Sample, columns_of
from linkwright.analyses.trajectory import Special, Trajectory
from linkwright.errors import listing
from linkwright.joints import JOINT_TYPES
from linkwright.kernel.layout import Floats
from linkwright.results.motion import Event
from linkwright.system.settings import ALONG, DYNAMIC
from linkwright.system.sparse import scattered
from linkwright.system.system import System


class Crossings:
    """Finds where a column passes zero, one stretch after another."""

    def __init__(self, key: Key) -> None:
        self.key = key
        self.side = 0  # the sign that it last had
        self.first_side = 0

    def add(self, trajectory: Trajectory, low: float, high: float, last: bool = False) -> list[tuple[float, int]]:
        """Each crossing's clock and direction. At the very end of a motion, reaching zero counts."""
        if low == high:
            return []
        with np.errstate(all="ignore"):
            ((_, fitted),) = panels.fit(trajectory, low, high, [self.key])
        grid = np.nan_to_num(fitted.profile[1]).ravel()
        signs = np.sign(grid) * (abs(grid) > fitted.noise[0])
        clear, found = np.flatnonzero(signs), []
        if len(clear):
            sides = np.append(self.side or signs[clear[0]], signs[clear])
            self.first_side, self.side = self.first_side or int(sides[0]), int(sides[-1])
            for i in np.flatnonzero(np.diff(sides)):
                before = clear[i - 1] if i else 0
                after = before + np.flatnonzero(grid[before : clear[i] + 1] * sides[i] <= 0)[0]
                if not fitted.poles[0, before // len(GRID) : clear[i] // len(GRID) + 1].any():
                    found.append((self._root(fitted, int(after)), int(sides[i + 1])))
        if last and self.side and not signs[-1] and signs[-len(GRID) :].any():
            found.append((high, -self.side))
        return found

    def _root(self, fitted: Panels, after: int) -> float:
        panel, mark = np.divmod([after], len(GRID))
        with np.errstate(all="ignore"):
            x, ends = fitted.root(panel, mark, 0.0), fitted.ends[panel[0]]
            if fitted.smooth[
                0, panel[0]
            ]:  # a last Newton step on the column itself, which has less rounding than its fit
                places = x + np.array([0.0, -1e-9, 1e-9])
                sample = Sample(
                    fitted.trajectory, fitted.step[panel].repeat(3), ends.mean() + np.diff(ends) / 2 * places
                )
                here, behind, ahead = sample.values([self.key])[0]
                x -= np.clip(np.nan_to_num(2e-9 * here / (ahead - behind)), -1e-9, 1e-9)
            return float(fitted.clock(panel, x)[0, 0])


def _differences(system: System) -> dict[str, Scalar]:
    return {
        name: system.quantities.resolve(event.on.value) - event.value for name, event in system.mechanism.events.items()
    }


class NamedEvents:
    """The events of the file's [events]."""

    def __init__(self, instance: Instance) -> None:
        self.instance = instance
        self.crossings = {name: Crossings(key) for name, key in instance.system.cached(_differences).items()}

    def add(self, trajectory: Trajectory, low: float, high: float, last: bool) -> list[Event]:
        """In the order of the clock."""
        found = []
        backward = trajectory.pace is not None and trajectory.pace.speed < 0  # rising and falling are in time
        for name, crossings in self.crossings.items():
            event = self.instance.mechanism.events[name]
            value = self.instance.model.units.show(self.instance.constants([event.value])[0], event.on.dimension)
            for clock, direction in crossings.add(trajectory, low, high, last):
                direction = -direction if backward else direction
                if event.direction in (0, direction):
                    text = f"{name}: {event.on.text} {'rises' if direction > 0 else 'falls'} to {value}"
                    found.append(Event(kind="event", at=clock * trajectory.scale, name=name, message=text))
        return sorted(found, key=lambda event: event["at"])


class FoundEvents:
    """The events that any model may have."""

    def __init__(self, instance: Instance) -> None:
        self.instance, mechanism = instance, instance.mechanism
        pushing = [name for name, joint in mechanism.joints.items() if "normal" in JOINT_TYPES[joint.type].measures]
        self.contacts = {name: Crossings(f"{name}.normal") for name in pushing}
        self.unbounded = {
            f"{name}.magnitude": (name, ": its point stands still along the load")
            for name, load in mechanism.loads.items()
            if load.size is None
        } | {name: (name, "") for name in mechanism.outputs if columns_of(instance, [name]).divides}
        self.events: list[Event] = []

    def add(self, trajectory: Trajectory, low: float, high: float) -> None:
        self.events += self._singular(trajectory, low, high)
        margin = 1e-12 * max(abs(low), abs(high)) if trajectory.pace else 0.0
        self.events += [
            event for event in trajectory.events if low - margin <= event["at"] / trajectory.scale <= high + margin
        ]
        self.events += self._locking(trajectory, low, high)
        self.events += self._pulls(trajectory, low, high)
        self.events += self._unbounded(trajectory, low, high)

    def _singular(self, trajectory: Trajectory, low: float, high: float) -> Iterator[Event]:
        for special in trajectory.specials:
            s = special.s if special.kind == "limit" else _change_point(trajectory, special)
            if s is not None:
                clock = float(trajectory.clock(np.array([special.step]), np.array([s]))[0, 0])
                if low - 1e-9 <= clock <= high + 1e-9:
                    said = (
                        "the drive can go no further"
                        if special.kind == "limit"
                        else "branches cross; the smooth one is followed"
                    )
                    yield Event(kind=special.kind, at=clock * trajectory.scale, message=f"{special.kind}: {said}")

    def _locking(self, trajectory: Trajectory, low: float, high: float) -> Iterator[Event]:
        """Where friction jams a sweep, and where it self-locks: the drive has to push to move it either way."""
        instance, stage = self.instance, trajectory.stages[0]
        if (
            not instance.system.forces.rubs
            or trajectory.pace is None
            or trajectory.pace.drive is None
            or stage.unknowable
        ):
            return
        key, marks, pushing = f"{trajectory.pace.drive}.effort", [low, high], []
        for way in (1.0, -1.0):
            values = stage.values | {ALONG: way, DYNAMIC: 0.0}
            pushing.append(replace(trajectory, stages=[stage._replace(values=values)], cache={}))
            marks += [clock for clock, _ in Crossings(key).add(pushing[-1], low, high)]
        for each in (trajectory, *pushing) if low < high else ():
            with np.errstate(all="ignore"):
                ((_, fitted),) = panels.fit(each, low, high, [key])
            edges = np.flatnonzero(np.diff(np.isnan(fitted.values[0]).all(axis=1)))
            marks += fitted.clock(edges, np.ones(len(edges)))[0].tolist()
        ends = np.unique(marks)
        ends = ends[np.append(True, np.diff(ends) > 1e-6 * (high - low))]
        middles = trajectory.places(0.5 * (ends[1:] + ends[:-1]) if low < high else ends)
        actual, forward, backward = (Sample(each, *middles).values([key])[0] for each in (trajectory, *pushing))
        kinds = np.where(np.isnan(actual), "jam", np.where(~(forward <= 0) & ~(backward >= 0), "self-locking", ""))
        said = {
            "jam": "friction jams it: no effort of the drive moves it",
            "self-locking": "self-locking: the loads cannot move the drive",
        }
        firsts = [i for i in range(len(kinds)) if i == 0 or kinds[i] != kinds[i - 1]]
        for i, until in zip(firsts, [*ends[firsts[1:]], high]):
            if kind := str(kinds[i]):
                shown = instance.model.units.show(
                    until * trajectory.scale, instance.mechanism.drives[trajectory.pace.drive].on.dimension
                )
                yield Event(
                    kind=kind,
                    at=float(ends[i] * trajectory.scale),
                    until=float(until * trajectory.scale),
                    message=f"{said[kind]}, until {shown}",
                )

    def _pulls(self, trajectory: Trajectory, low: float, high: float) -> Iterator[Event]:
        for name, crossings in self.contacts.items():
            unseen, found = not crossings.first_side, crossings.add(trajectory, low, high)
            if low == high:
                crossings.first_side = (
                    int(Sample(trajectory, *trajectory.places(np.array([low]))).values([crossings.key])[0, 0] < -1e-12)
                    * -1
                )
            for clock, direction in [(low, -1)] * (unseen and crossings.first_side < 0) + found:
                kind, said = (
                    ("pull", "turns to a pull, so a real contact would open")
                    if direction < 0
                    else ("push", "pushes again")
                )
                yield Event(kind=kind, at=clock * trajectory.scale, name=name, message=f"the force at {name} {said}")

    def _unbounded(self, trajectory: Trajectory, low: float, high: float) -> Iterator[Event]:
        for key, (name, reason) in self.unbounded.items() if low < high else ():
            with np.errstate(all="ignore"):
                ((_, fitted),) = panels.fit(trajectory, low, high, [key])
            poles = np.flatnonzero(fitted.poles[0])
            places = fitted.clock(poles, np.zeros(len(poles)))[0]
            for panel in poles[np.diff(places, prepend=-np.inf) > 1e-6 * np.diff(trajectory.clocks).mean()]:
                # The load's reciprocal passes smoothly through zero there.
                s = fitted.ends[panel].mean() + 1e-4 * np.diff(trajectory.ends[fitted.step[panel]]) * np.array(
                    [-2.0, -1, 1, 2]
                )
                step = np.full(4, fitted.step[panel])
                root = _zero_between(s, 1 / Sample(trajectory, step, s).values([key])[0])
                clock = float(trajectory.clock(step[:1], np.array([s.mean() if root is None else root]))[0, 0])
                text = f"{key} has no bound{reason}"
                yield Event(kind="unbounded", at=clock * trajectory.scale, name=name, message=text)


def _zero_between(s: Floats, values: Floats) -> float | None:
    """Where four values, two on each side of a zero, put it."""
    if (
        not (np.isfinite(values).all() and (np.all(np.diff(values) > 0) or np.all(np.diff(values) < 0)))
        or values[1] * values[2] > 0
    ):
        return None
    return float(s.mean() + np.polynomial.polynomial.polyfit(values / abs(values).max(), s - s.mean(), 3)[0])


def _change_point(trajectory: Trajectory, special: Special) -> float | None:
    """Refine a change point, where J's least singular value has a V-shaped zero. None if J is regular there after all."""
    instance, function = trajectory.instance, trajectory.instance.closure.function
    stage = trajectory.stages[0 if trajectory.stage_of is None else trajectory.stage_of[special.step]]
    rows, tape = stage.active[: instance.m], function.bind(stage.values)

    def least_singular_values(places: Floats) -> Floats:
        states, sizes = Sample(trajectory, np.full(len(places), special.step), places).wound(), []
        for entries in function.over(tape, states)[2 * instance.m :].T:
            instance.least_change(
                entries, rows, max(1e-7, trajectory.tolerance**0.5) if trajectory.redundant else 1e-10
            )
            sizes.append(1 / np.linalg.norm(instance.change(scattered(instance.m) * rows)))
        return np.array(sizes)

    s = special.s
    for share in (0.4, 0.1, 0.01):
        places = s + share * special.radius * np.array([-2.0, -1, 1, 2])
        a, b, c, d = sizes = least_singular_values(places)
        if not (b < a and c < d and b + c < 0.8 * (a + d)):
            return None if share > 0.2 else s
        meeting = s + share * special.radius * (2 * (b - c) - (a - d)) / ((a - b) + (d - c))  # of the V's two sides
        s = meeting if share > 0.05 else _zero_between(places, sizes * [-1, -1, 1, 1]) or meeting
    return s


def why_undetermined(trajectory: Trajectory) -> str:
    instance, middle = trajectory.instance, np.array([0.37 * trajectory.clocks[0] + 0.63 * trajectory.clocks[1]])
    if trajectory.stages[0].unknowable:
        return trajectory.stages[0].unknowable
    sample = Sample(trajectory, *trajectory.places(middle))
    entries = instance.linearise(sample.wound()[:, 0])[2]
    if parts := instance.parts(instance.stressed(entries, trajectory.stages[0].active[: instance.m])):
        return (
            f"{listing(parts)} constrain the same motion more than once. How they share the load depends on stiffness "
            "and fit, which rigid-body statics does not know."
        )
    if len(trajectory.stages) > 1:
        return "while several parts stick or rest at once, rigid-body statics does not know how they share the load."
    if rubbing := list(instance.system.forces.rubs):
        return (
            f"along part of the motion the friction at {listing(rubbing)} has no consistent solution, or nothing moves."
        )
    if held := instance.parts(trajectory.stages[0].active[: instance.m] & instance.system.mask("spin")):
        return f"the spin of {listing(held)} about its own line is free, and it would take a torque to hold it."
    return "the equations have no single solution there."
