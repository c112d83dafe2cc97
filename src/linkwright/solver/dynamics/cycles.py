"""Runs from any state, and compares states: what the search for a periodic motion is built on."""

from dataclasses import replace

import numpy as np

from linkwright.algebra.rank import null_space
from linkwright.algebra.search import root_between
from linkwright.kernel.layout import Flags, Floats
from linkwright.precision import TINY, TOUCHING
from linkwright.solver.contact.contact_problem import gradients
from linkwright.solver.dynamics.initial_state import InitialState
from linkwright.solver.dynamics.integrate import integrate
from linkwright.solver.kinematics.continuation import turning_coordinates
from linkwright.solver.output.sampling import Sample
from linkwright.solver.trajectory import Trajectory
from linkwright.system.states import carriers, is_felt
from linkwright.system.switching import gaps

_SAMPLES = np.arange(8) / 8  # in each step, which turns nothing by more than a few radians
_RESTING = 1e-8  # of the speed: a gap that opens more slowly is closed
_SWITCH_CELLS = 4000  # what a change of what sticks or touches counts as, since it takes far longer than a step


class TooLong(Exception):
    """The search has taken all the steps that it may."""


class Runner:
    """Runs one mechanism from state after state. `cells` bounds all their steps together, and so time and memory."""

    def __init__(self, started: InitialState, tolerance: float, cells: int) -> None:
        self.started, self.tolerance, self.cells = started, tolerance, cells
        self.workspace, self.system = started.workspace, started.workspace.system
        self.carriers = carriers(self.system)
        self.meters = self.carriers[~self.system.cached(is_felt)]  # the states that the motion does not depend on
        every = np.arange(self.workspace.n)
        # A place on a closed curve, or a sequence's turn, grows with each lap. The other coordinates show where it is.
        self.turning = np.flatnonzero(self.system.cached(turning_coordinates))
        self.poses = np.setdiff1d(every, [*self.carriers, *self.turning])
        self.speeds = np.setdiff1d(every, self.meters)

    def rows_at(self, state: Floats, with_stops: bool) -> Flags:
        """The rows that hold at a state."""
        values, drifts, entries = self.workspace.linearise(state)
        rows, velocities = self.started.rows.copy(), state[self.system.V]
        for gap in self.system.cached(gaps):
            opening = gradients(self.workspace, entries, [gap.row])[0] @ velocities + drifts[gap.row]
            closed = values[gap.row] < TOUCHING and abs(opening) <= _RESTING * abs(velocities).max() + TINY
            rows[[gap.row, *gap.others]] = closed and (with_stops or not gap.is_stop)
        return rows

    def start_at(self, state: Floats) -> InitialState:
        if state is self.started.state:
            return self.started
        rows = self.rows_at(state, with_stops=False)
        redundant = self.workspace.rank(self.workspace.linearise(state).entries, rows) < np.count_nonzero(rows)
        return replace(self.started, state=state, rows=rows, redundant=bool(redundant), bridge=None, beside=None)

    def run(self, state: Floats, duration: float) -> "Stretch":
        first, trajectories = float(state[self.system.T][0]), []
        for trajectory in integrate(self.start_at(state), first + duration, self.tolerance):
            trajectories.append(trajectory)
            switches = 0 if trajectory.stage_of is None else int(np.count_nonzero(np.diff(trajectory.stage_of)))
            self.cells -= trajectory.polynomials.size + _SWITCH_CELLS * max(switches, len(trajectory.losses))
            if self.cells < 0:
                raise TooLong
        return Stretch(self, trajectories, first, first + duration)

    def phase(self, states: Floats, rate: float) -> Floats:
        """What must come back in a cycle: the pose, and the speeds and states in units of a typical `rate`."""
        return np.concatenate([states[self.poses], states[self.system.V][self.speeds] / rate])

    def freedoms(self, state: Floats, rows: Flags, across: Floats | None) -> tuple[Floats, Floats]:
        """As columns: the ways in which the pose can change, at right angles to `across`, and those of the speeds."""
        n = self.workspace.n
        J = gradients(self.workspace, self.workspace.linearise(state).entries, np.flatnonzero(rows).tolist())
        fixed = [J, np.eye(n)[self.carriers], *([] if across is None else [across[None]])]
        return null_space(np.vstack(fixed)), null_space(np.vstack([J, np.eye(n)[self.meters]]))


class Stretch:
    """A run from the time `first` to the time `last`."""

    def __init__(self, runner: Runner, trajectories: list[Trajectory], first: float, last: float) -> None:
        self.runner, self.trajectories, self.first, self.last = runner, trajectories, first, last

    def _holding(self, time: float) -> Trajectory:
        return next((each for each in self.trajectories if time <= each.clocks[-1]), self.trajectories[-1])

    def motion_at(self, time: float) -> Floats:
        """A state that has only its pose, velocities and accelerations."""
        trajectory = self._holding(time)
        return trajectory.states(*trajectory.places(np.array([time])))[:, 0]

    def state_at(self, time: float) -> Floats:
        """One to start another run from."""
        system, trajectory = self.runner.system, self._holding(time)
        state = Sample(trajectory, *trajectory.places(np.array([time]))).wound()[:, 0].copy()
        state[system.MULTIPLIERS] = state[system.TANGENT] = state[self.runner.carriers] = 0.0
        self.runner.workspace.wind(state)
        return state

    def samples(self) -> tuple[Floats, Floats]:
        """Times that are close enough to follow the motion, and the pose and velocities at each, as columns."""
        times, states = [], []
        for trajectory in self.trajectories:
            clocks = np.minimum(trajectory.clocks, self.last)
            times.append(np.unique(np.append(clocks[:-1, None] + np.diff(clocks)[:, None] * _SAMPLES, clocks[-1])))
            states.append(trajectory.states(*trajectory.places(times[-1]))[: self.runner.system.V.stop].copy())
        return np.concatenate(times), np.hstack(states)

    def crossings(self, pose: Floats, normal: Floats) -> Floats:
        """The times between which the pose passes a plane, in the direction of its normal, as rows."""
        times, states = self.samples()
        height = normal @ (states[self.runner.system.Q] - pose[:, None])
        before = np.flatnonzero((height[:-1] < 0) & (height[1:] >= 0))
        return np.column_stack([times[before], times[before + 1]])

    def crossing(self, pose: Floats, normal: Floats, low: float, high: float) -> float:
        """The time of one of those, in full."""

        def heights(times: Floats) -> Floats:
            return np.array([normal @ (self.motion_at(time)[self.runner.system.Q] - pose) for time in times])

        return root_between(heights, low, high)
