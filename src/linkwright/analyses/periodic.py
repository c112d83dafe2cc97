"""Steady running: the cycle that a start leads to, found by shooting.

A short run shows roughly when the motion comes back. Newton's method then changes the state at the start of that cycle
until it comes back exactly. If time imposes the period, a cycle ends after a whole number of those. Otherwise it ends
where the pose passes a plane through its start again. A cycle counts only if it attracts the run that it was found
from. If it does not, the run goes on for twice as long, and the search is made again.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from linkwright import dimensions as dim
from linkwright.algebra.rank import least_squares
from linkwright.errors import AnalysisError
from linkwright.kernel.layout import Floats
from linkwright.solver.dynamics.cycles import Runner, Stretch, TooLong
from linkwright.solver.dynamics.initial_state import InitialState
from linkwright.solver.dynamics.periods import has_laws_to_come, imposed_period
from linkwright.solver.equilibrium.moves import Bounds, along
from linkwright.solver.output.accuracy import Audit
from linkwright.solver.output.sampling import Sample

_CELLS = 20_000_000  # of all the steps' polynomials: some seconds of work
_MOST_ROUNDS = 24  # each doubles the run
_FIRST_RUN = 16.0  # in the time that the start's speed or acceleration takes to move the mechanism by its size
_LOOSEST = 1e-12  # the tolerance of the search: its slopes are differences, so they need these digits
_MOST_ITERATIONS = 20
_LONGEST_MOVE = 0.3  # of the pose in one iteration, in sizes of the mechanism
_SLOWEST_DECAY = 1e-5  # in one cycle: what dies away more slowly cannot be told from what is conserved
_BALANCED = 1e-4  # of the terms of the work in a cycle: how much of it may be left over
_GROWING = 1e-4  # in one cycle: a change that grows by more is no error of the differences
_STILL = 1e-9  # in sizes of the mechanism: a smaller motion is rest
_PATIENCE = 0.05  # of all the work: after this much, a steady drift ends the search
_FAR = 10.0  # in sizes of the mechanism
_SAME_DRIFT = 0.1  # of a mean velocity: a stride changes it by less, over a way that is far
_MOST_RETURNS = 200  # that are looked at in one run

# These are shares of the motion's extent.
_FIRST_RETURN, _CLOSEST_RETURN = 0.3, 1e-3  # how near it must come back; the first halves at each round
_NUDGE = 1e-6  # for slopes by differences
_CLOSED = 1e-8  # a cycle is accepted at this misfit, though it is refined for as long as that pays
_AGAIN = 3e-8  # the same for two cycles
_EXACT = 1e-12  # there is nothing to gain below it
_REPEATS = 1e-6  # a state that is this near to the first is the same one
_COLLAPSED = 1e-2  # Newton's method is heading for an equilibrium


class Cycle(NamedTuple):
    started: InitialState
    first: float  # the time at which it begins
    period: float


class _Shot(NamedTuple):
    """One cycle from a state, in the units of `Runner.phase`."""

    state: Floats
    period: float
    begins: Floats
    ends: Floats
    extent: float

    @property
    def misfit(self) -> float:
        return float(np.linalg.norm(self.ends - self.begins))


def find_cycle(started: InitialState, tolerance: float) -> Cycle:
    runner = Runner(started, min(tolerance, _LOOSEST), _CELLS)
    system, model = runner.system, runner.workspace.model
    imposed = imposed_period(runner.workspace, started.state)
    state, duration = started.state, 2 * imposed if imposed else _first_duration(runner)
    drift = np.zeros(runner.workspace.n)
    try:
        for number in range(_MOST_ROUNDS):
            stretch = runner.run(state, duration)
            is_early = has_laws_to_come(runner.workspace, state)
            state, duration = stretch.state_at(stretch.last), 2 * duration
            if is_early:
                continue
            before, drift = drift, _drift(runner, stretch)
            if runner.cells < (1 - _PATIENCE) * _CELLS and abs(drift - before).max() < _SAME_DRIFT * abs(drift).max():
                raise AnalysisError(
                    f"The run settles to no cycle: {runner.workspace.movers(drift, 0.5)} travels on, and has not come "
                    f"back by t = {model.units.show(stretch.last, dim.TIME, 3)}. To see its gait, simulate it for a "
                    "duration, with --from."
                )
            search = _Search(runner, stretch, imposed)
            if search.is_at_rest and number > 1:
                raise AnalysisError(
                    f"The run settles to no cycle: the mechanism is at rest by t = "
                    f"{model.units.show(stretch.last, dim.TIME, 3)}. 'linkwright modes' gives the pose of rest. "
                    "If it should keep going, give it a speed under [start]."
                )
            if shot := search.cycle(max(_FIRST_RETURN / 2**number, _CLOSEST_RETURN)):
                return search.from_the_start(shot)
    except TooLong:
        pass
    raise AnalysisError(
        f"The run settles to no cycle: by t = {model.units.show(float(state[system.T][0]), dim.TIME, 3)} it has not "
        "begun to repeat. It may drift, keep gaining speed, be chaotic, or have a vibration that nothing damps. "
        "Or it may only settle very slowly, as a heavy flywheel does: then start it nearer to its steady speed. "
        "Simulate it for a duration to see which."
    )


def _drift(runner: Runner, stretch: Stretch) -> Floats:
    """The mean velocities of the coordinates that have gone far. Others only swing or go round."""
    way = np.zeros(runner.workspace.n)
    way[runner.poses] = (stretch.motion_at(stretch.last) - stretch.motion_at(stretch.first))[runner.poses]
    return np.where(abs(way) > _FAR * runner.system.reach, way, 0.0) / (stretch.last - stretch.first)


def _first_duration(runner: Runner) -> float:
    start = runner.run(runner.started.state, 0.0).motion_at(0.0)
    speed, acceleration = (abs(start[part][runner.poses]).max() for part in (runner.system.V, runner.system.A))
    rate = float(max(speed, acceleration**0.5))
    return _FIRST_RUN / rate if rate > _STILL**0.5 else 1.0


class _Search:
    """For a cycle near the later part of one run."""

    def __init__(self, runner: Runner, stretch: Stretch, imposed: float | None) -> None:
        self.runner, self.stretch, self.imposed, self.system = runner, stretch, imposed, runner.system
        self.times, self.states = stretch.samples()
        self.speeds = np.linalg.norm(self.states[self.system.V][runner.poses], axis=0)
        reach = float(np.ptp(self.states[runner.poses], axis=1).max())
        self.rate = float(self.speeds.max() / reach) if reach > _STILL else 1 / (stretch.last - stretch.first)
        self.extent = self._extent(self.states)
        self.is_at_rest = self._extent(self.states[:, self.times >= 0.5 * (stretch.first + stretch.last)]) < _STILL
        self.normal: Floats | None = None  # of the plane that ends a cycle, if time does not
        self.pose = np.zeros(0)  # a point of that plane

    def _extent(self, states: Floats) -> float:
        return float(np.linalg.norm(np.ptp(self.runner.phase(states, self.rate), axis=1)))

    def cycle(self, nearness: float) -> _Shot | None:
        if self.is_at_rest or (begins := self._beginning()) is None:
            return None
        state = self.stretch.state_at(begins)
        periods = [next(self._returns(self.stretch, state, nearness), None), self.imposed]
        for period in sorted(set(filter(None, periods))):
            try:
                shot = self._shoot(state, period)
            except AnalysisError:  # a guess may start where no run can, as beyond a stop
                continue
            if shot and self._goes_on(shot):
                self._refuse_creep(shot)
                return shot
        return None

    def _goes_on(self, shot: _Shot) -> bool:
        """Whether the next cycle is the same. A load that is still dying away can let a run come back just once."""
        stretch = self.runner.run(shot.state, 2 * shot.period)
        later = self.runner.phase(stretch.motion_at(stretch.last), self.rate)
        return bool(np.linalg.norm(later - shot.begins) < _AGAIN * shot.extent)

    def _refuse_creep(self, shot: _Shot) -> None:
        """A heavy flywheel comes back almost exactly at any speed. But only at one does the work add up to nothing."""
        stretch = self.runner.run(shot.state, shot.period)
        audit, terms = Audit(self.runner.workspace), 0.0
        for trajectory in stretch.trajectories:
            clocks = np.minimum(trajectory.clocks, stretch.last)
            audit.add(trajectory, float(clocks[0]), float(clocks[-1]))
            sample = Sample(trajectory, *trajectory.places(0.5 * (clocks[:-1] + clocks[1:])))
            terms += float(sample.scales([audit.keys.power])[0] @ np.diff(clocks))
        rounding = _EXACT * audit.kinetic * any(each.losses for each in stretch.trajectories)  # of impacts
        if abs(gain := audit.work + audit.stored) > _BALANCED * (terms + audit.lost) + rounding:
            raise AnalysisError(
                f"The run settles too slowly to follow: in each cycle it still {'gains' if gain > 0 else 'loses'} "
                f"{abs(gain):.3g} J, of {audit.kinetic:.3g} J. Make it lighter, or start it at its steady speed."
            )

    def _beginning(self) -> float | None:
        """A time in the first half of the run. If time sets no period, the mechanism is moving fast then."""
        first, length = self.stretch.first, self.stretch.last - self.stretch.first
        if self.imposed:
            return first + self.imposed
        early = np.flatnonzero((self.times >= first + 0.25 * length) & (self.times <= first + 0.5 * length))
        if not len(early) or not self.speeds[early].any():
            return None
        # Between two samples, since each step's first may be on a switch.
        i = early[abs(self.speeds[early] - 0.8 * self.speeds[early].max()).argmin()]
        time = float(0.5 * (self.times[i] + self.times[i + 1]))
        self._set_plane(self.stretch.motion_at(time))
        return time

    def _set_plane(self, state: Floats) -> None:
        velocities = np.zeros(self.runner.workspace.n)
        velocities[self.runner.poses] = state[self.system.V][self.runner.poses]
        self.pose, self.normal = state[self.system.Q].copy(), velocities / (np.linalg.norm(velocities) or 1.0)

    def _returns(self, stretch: Stretch, state: Floats, nearness: float) -> Iterator[float]:
        """How long after a state a run comes near to it again."""
        begins, home = float(state[self.system.T][0]), self.runner.phase(state, self.rate)
        if self.imposed:
            count = min(round((stretch.last - begins) / self.imposed), _MOST_RETURNS)
            times: Iterator[float] = (begins + self.imposed * (i + 1) for i in range(count))
        else:
            assert self.normal is not None
            normal, brackets = self.normal, stretch.crossings(self.pose, self.normal)
            later = brackets[brackets[:, 0] > begins][:_MOST_RETURNS]
            times = (stretch.crossing(self.pose, normal, *bracket) for bracket in later)
        for time in times:
            if np.linalg.norm(self.runner.phase(stretch.motion_at(time), self.rate) - home) < nearness * self.extent:
                yield time - begins

    def _shot(self, state: Floats, period: float) -> _Shot | None:
        """The cycle from a state that takes about this long."""
        stretch = self.runner.run(state, period if self.normal is None else 1.5 * period)
        ends = stretch.first + period
        if self.normal is not None:
            brackets = stretch.crossings(self.pose, self.normal)
            if not len(brackets := brackets[brackets[:, 0] > stretch.first + 0.25 * period]):
                return None
            ends = stretch.crossing(self.pose, self.normal, *brackets[abs(brackets[:, 0] - ends).argmin()])
        first, last = (self.runner.phase(stretch.motion_at(time), self.rate) for time in (stretch.first, ends))
        return _Shot(state, ends - stretch.first, first, last, self._extent(stretch.samples()[1]))

    def _moved(self, shot: _Shot, move: Floats, kick: Floats) -> _Shot | None:
        """From a pose that is changed by `move`, with velocities that are changed by `kick`."""
        workspace, state = self.runner.workspace, shot.state.copy()
        rows = self.runner.rows_at(state, with_stops=True)
        bounds = Bounds(rows, workspace.linearise(state).values, np.zeros(workspace.m))
        state[self.system.V] += self.rate * kick
        there = along(workspace, state, bounds, move)[0] if move.any() else state
        if there is None or (workspace.linearise(there).values[self.system.mask("stop") & ~rows] < 0).any():
            return None
        return self._shot(there, shot.period)

    def _slopes(self, shot: _Shot) -> tuple[Floats, Floats, Floats] | None:
        """For each free change of the state, as columns: that change, and how the cycle's start and its end change."""
        n = self.runner.workspace.n
        poses, speeds = self.runner.freedoms(shot.state, self.runner.rows_at(shot.state, with_stops=True), self.normal)
        changes = np.block([[poses, 0 * speeds], [0 * poses, speeds]])
        nudge = _NUDGE * min(shot.extent, 1.0)
        begins, ends = np.empty((2, len(shot.begins), changes.shape[1]))
        for j, change in enumerate(nudge * changes.T):
            if (other := self._moved(shot, change[:n], change[n:])) is None:
                return None
            begins[:, j], ends[:, j] = (other.begins - shot.begins) / nudge, (other.ends - shot.ends) / nudge
        return changes, begins, ends

    def _shoot(self, state: Floats, period: float) -> _Shot | None:
        if (first := self._shot(state, period)) is None:
            return None
        shot, n, slopes = first, self.runner.workspace.n, None
        for _ in range(_MOST_ITERATIONS):
            is_closed = shot.misfit < _CLOSED * shot.extent
            if shot.misfit < _EXACT * shot.extent or (is_closed and slopes is None):
                break
            if not (slopes := slopes if is_closed else self._slopes(shot)):
                return None
            changes, begins, ends = slopes
            change = changes @ least_squares(ends - begins, shot.begins - shot.ends, _SLOWEST_DECAY)
            change *= _LONGEST_MOVE / max(abs(change[:n]).max(), _LONGEST_MOVE)
            better = self._moved(shot, change[:n], change[n:])
            if better is None or better.misfit > 0.9 * shot.misfit or better.extent < _COLLAPSED * first.extent:
                break
            shot = better
        if shot.misfit >= _CLOSED * shot.extent:
            return None
        # A run that repeats already needs no proof that it leads to its cycle.
        return shot if slopes is None or _attracts(shot, first, *slopes[1:]) else None

    def from_the_start(self, shot: _Shot) -> Cycle:
        """The shortest cycle, begun where it is most like the model's start, at t = 0 and on the start's turn."""
        runner, system = self.runner, self.system
        stretch = runner.run(shot.state, 2.25 * shot.period)
        period = next(
            (time for time in self._returns(stretch, shot.state, _REPEATS) if time > _REPEATS * shot.period),
            shot.period,
        )
        begins = stretch.first if self.imposed else self._nearest_to_start(stretch, period)
        state, home = stretch.state_at(begins), runner.started.state
        state[system.V][runner.meters] = home[system.V][runner.meters]
        counted = np.r_[runner.turning, system.ANGLES]
        turns = np.round((stretch.state_at(begins + period) - state)[counted] / (2 * np.pi))
        early = state.copy()
        early[system.T] = 0.0
        early[counted] -= 2 * np.pi * np.round((state - home)[counted] / (2 * np.pi)) * (turns != 0)
        if self._same_cycle(early, stretch, begins, period):
            return Cycle(runner.start_at(early), 0.0, period)
        return Cycle(runner.start_at(state), begins, period)  # a soft start, say, makes the early times unlike these

    def _nearest_to_start(self, stretch: Stretch, period: float) -> float:
        """When a part that goes round passes its start pose. If none does, the start of the stretch."""
        home, (times, states) = self.runner.started.state[self.system.Q], stretch.samples()
        distances = np.linalg.norm((states[self.system.Q] - home[:, None])[self.runner.poses], axis=0)
        within = (times >= stretch.first + 0.1 * period) & (times <= stretch.first + 1.1 * period)
        nearest = int(np.where(within, distances, np.inf).argmin())
        self._set_plane(states[:, nearest])
        assert self.normal is not None
        brackets = stretch.crossings(home, self.normal)
        if not len(brackets := brackets[(abs(brackets - times[nearest]) < 0.1 * period).any(axis=1)]):
            return float(0.5 * (times[nearest] + times[nearest + 1]))
        return stretch.crossing(home, self.normal, *brackets[0])

    def _same_cycle(self, state: Floats, stretch: Stretch, begins: float, period: float) -> bool:
        try:
            other = self.runner.run(state, period)
        except AnalysisError:
            return False
        differences = [
            other.motion_at(time) - stretch.motion_at(begins + time) for time in period * np.array([0.382, 1])
        ]
        return all(np.linalg.norm(self.runner.phase(x, self.rate)) < _REPEATS * self.extent for x in differences)


def _attracts(cycle: _Shot, first: _Shot, begins: Floats, ends: Floats) -> bool:
    """Whether the run that `first` is a part of would end up on the cycle.

    It does if changes die away from one cycle to the next, and it is so near that they do so as the slopes say.
    """
    to_changes = np.linalg.pinv(begins)
    multipliers = np.linalg.eigvals(to_changes @ ends)
    kept = abs(multipliers - 1) < _SLOWEST_DECAY  # such as a second shaft's phase, which Newton's method leaves alone
    slowest = float(abs(multipliers[~kept]).max(initial=0.0))
    offset = to_changes @ (first.begins - cycle.begins)
    unexplained = np.linalg.norm(to_changes @ (first.ends - cycle.ends - ends @ offset))
    distance = np.linalg.norm(offset)
    if distance < _REPEATS * cycle.extent:
        return slowest < 1 + _GROWING
    return bool(slowest < 1 - _SLOWEST_DECAY and unexplained < 0.5 * (1 - slowest) * distance)
