"""A motion as the polynomials of its steps. A place on it is a step and a local parameter s."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from linkwright import dimensions as dim
from linkwright.algebra.expr import SWITCH, Expr, nodes_of
from linkwright.kernel import rows as kernel
from linkwright.kernel.layout import Flags, Floats, Integers
from linkwright.precision import SHORT_ROUNDING
from linkwright.results.motion import Event
from linkwright.solver.singular.bridge import Bridge
from linkwright.solver.velocities import with_same_slips
from linkwright.solver.workspace import Workspace
from linkwright.system.compile.function import Function
from linkwright.system.system import System

T = TypeVar("T")
_INSIDE = 1 - 2.0**-20  # keeps a step's last mark apart from the next step's first
_FIRST_MARKS = np.linspace(0, _INSIDE, 4)  # of each step
_OFF_BREAK = 1e-11  # of the clock: more than the error with which a break is found, and too little to show
_BESIDE = 0.01  # of a step: how far from a place the motion is looked at, in case it is at rest there
_AT_REST = 1e-6  # of the speed beside it: a smaller one is too near rounding to give a direction
_SPEED_ERROR = 100  # in tolerances, of the greatest speed: what the steps leave of a speed that should be zero
_ACCELERATING = 1e-4  # at rest, an acceleration that explains this share of the speed beside it gives the direction
_NO_TRAVEL = 1e-22  # in sizes of the mechanism: a step that moves less has no direction at all
_WITHIN = np.array(
    [[0.62, 0.29], [0.38, 0.71]]
)  # from a step's ends to two places at which a law is not level by chance
_LEAST_TANGENT = 1e-100  # keeps a tangent of zeros from being divided by zero
_NEAR_REST = 1e-7  # in sizes of the mechanism: this near to a pose of rest, a slider's speed may be all rounding
WIDEST_TURN = 1.5  # rad between two marks: under a quarter turn, so that no whole turn is miscounted
_CLOSEST_MARKS = 1e-9  # of a step: an angle that still jumps between such marks is at gimbal lock


def _rates_of_laws(system: System, moving: tuple[str, ...]) -> Function:
    """Of all that moves a mechanism in time."""
    laws = [system.mechanism.drives[name].constraint.motion for name in moving]
    rows = [row.value for row in system.rows if row.kind in ("constraint", "drive")]
    return system.function([system.geometry.partial_rate(x) for x in (*laws, *rows)])


class SingularPose(NamedTuple):
    """A singular pose, about which its step's polynomial holds for `radius` on both sides."""

    kind: str  # "limit" or "change point"
    step: int
    s: float
    radius: float


class DriveRates(NamedTuple):
    """How a sweep's clock moves at every pose, and where its time is zero."""

    speed: float
    acceleration: float
    start: float
    drive: str | None
    others: tuple[str, ...] = ()  # the drives that move on its clock
    surplus: dict[int, float] | None = None  # by row: the acceleration that such a drive has beyond the path's


class Stage(NamedTuple):
    """What holds during some steps: the settings, and which multipliers are unknowns."""

    values: dict[Expr, float]
    active: Flags
    unknowable: str = ""  # if no force can be known: why
    spare: tuple[int, ...] = ()  # rows that may share a load beside sliding friction, but are off in the stepper


class Origin(NamedTuple):
    """A place whose angles are known in full, turns included."""

    step: int
    s: float
    angles: Floats


class Blow(NamedTuple):
    """An impact at stops or contacts."""

    at: float
    jump: Floats  # a state, with the jump in velocities for its accelerations and the impulses for its multipliers
    stress: Floats  # over the multipliers: a self-stress that leaves some impulses open, or else zeros


@dataclass(eq=False)
class Trajectory:
    """Steps in the order of a rising clock, which is time, or else a drive's value divided by `scale`."""

    workspace: Workspace
    polynomials: Floats  # (steps, series, order + 1); the first n series are q, and the last is the clock
    ends: Floats  # (steps, 2): the range of s
    clocks: Floats  # (steps + 1,): the clock where each step begins, and where the last ends
    singular_poses: list[SingularPose]
    origin: Origin
    stages: list[Stage]
    tolerance: float
    redundant: bool
    drive_rates: DriveRates | None = None  # None in time
    scale: float = 1.0
    stage_of: Integers | None = None  # for each step, if there are several stages
    start: tuple[Trajectory, float] | None = None  # where initial() is read, if not at this one's own start
    driven_by: tuple[str, ...] | None = None  # in time, if the drives decide the motion: those that are not held
    events: list[Event] = field(default_factory=list)  # impacts, and where parts stick or let go
    # For each impact: its time, the drop in energy, and the loss; they differ by the work of a drive in the blow.
    losses: list[tuple[float, float, float]] = field(default_factory=list)
    blows: list[Blow] = field(default_factory=list)
    bridges: dict[float, Bridge] = field(default_factory=dict)  # of steps close to a change point, by their first time
    cache: dict[object, Any] = field(default_factory=dict)

    def remember(self, label: object, make: Callable[[], T]) -> T:
        """`make()`, worked out once for this trajectory."""
        if label not in self.cache:
            self.cache[label] = make()
        found: T = self.cache[label]
        return found

    @property
    def is_free(self) -> bool:
        """Whether the forces decide the motion, and not the drives alone."""
        return self.drive_rates is None and self.driven_by is None

    def describe(self, clock: float) -> str:
        """A place in the file's own terms, as "at t = 2 s"."""
        units = self.workspace.model.units
        if self.drive_rates is None:
            return f"at t = {units.show(clock, dim.TIME, 9)}"
        if self.drive_rates.drive is None:
            return "at rest"
        on = self.workspace.mechanism.drives[self.drive_rates.drive].on
        return f"at {on.text} = {units.show(clock * self.scale, on.dimension)}"

    def places(self, clocks: Floats) -> tuple[Integers, Floats]:
        """A clock that is on a break in a constraint is taken just after it, or at the very end just before.

        On the break itself, rounding could give the accelerations of one side and the constraint of the other.
        """
        if not (breaks := self.workspace.system.cached(breaks_of)):
            return self._located(clocks)
        first, last = self.clocks[[0, -1]]
        hair = _OFF_BREAK * np.maximum(abs(clocks), min(last - first, 1.0))
        rows = np.flatnonzero(self.clocks.searchsorted(clocks - hair) < self.clocks.searchsorted(clocks + hair))
        if len(rows):
            before, after = (np.clip(clocks[rows] + way * hair[rows], first, last) for way in (-1, 1))
            step, s = self._located(np.concatenate([before, after]))
            states, function = self._wound(step, s), self.workspace.compiled(breaks)
            sides = np.hsplit(function.over(function.bind(self.stages[0].values), states), 2)
            is_sliver = np.diff(step.reshape(2, -1), axis=0)[0] > ((first < before) & (after < last))
            on_break = (sides[0] != sides[1]).any(axis=0) | is_sliver
            clocks = clocks.astype(np.float64)
            clocks[rows[on_break]] = np.where(after < last, after, before)[on_break]
        return self._located(clocks)

    def _located(self, clocks: Floats) -> tuple[Integers, Floats]:
        step = self.clocks[1:-1].searchsorted(clocks, "right")
        s = np.empty(len(clocks))
        kernel.locate(self.polynomials, self.ends, step, clocks, s)
        for singular in self.singular_poses:
            if singular.kind == "limit":  # the clock stands still there, so its root is not sharp
                edge = self.clocks[0 if singular.s == self.ends[0, 0] and singular.step == 0 else -1]
                s[(step == singular.step) & (abs(clocks - edge) <= SHORT_ROUNDING * max(1.0, abs(edge)))] = singular.s
        return step, s

    def clock(self, step: Integers, s: Floats) -> Floats:
        """The clock and its first two derivatives by s, as three rows."""
        out = np.empty((3, 1, len(s)))
        kernel.sample(self.polynomials, step, s, _steady(len(s)), self.polynomials.shape[1] - 1, out)
        return out[:, 0]

    @cached_property
    def _clock_leads(self) -> bool:
        """Whether s is the clock's own gain in every step."""
        clock = self.polynomials[:, -1]
        return bool((clock[:, 1] == 1).all()) and not clock[:, 2:].any()

    def states(self, step: Integers, s: Floats) -> Floats:
        """A state for each place, as columns, with its motion and time filled in."""
        states, n = self._sampled(step, s), self.workspace.n
        if self.driven_by:
            states[n : 3 * n, self._dwells[step]] = 0.0
        return states

    def _sampled(self, step: Integers, s: Floats) -> Floats:
        system, n = self.workspace.system, self.workspace.n
        states = np.empty((system.state_size, len(s)))
        s_rates = _steady(len(s))
        if self.drive_rates is None:
            states[system.T] = self.polynomials[:, -1, 0][step] + s
        elif self._clock_leads:
            speed = self.drive_rates.speed
            clock = self.polynomials[:, -1, 0][step] + s
            states[system.T] = (clock - self.drive_rates.start) / speed if speed else 0.0
            s_rates[0], s_rates[1] = speed, self.drive_rates.acceleration
        else:
            clock, slope, curve = self.clock(step, s)
            speed, acceleration = self.drive_rates.speed, self.drive_rates.acceleration
            states[system.T] = (clock - self.drive_rates.start) / speed if speed else 0.0
            with np.errstate(all="ignore"):
                s_rates[0] = speed / slope if speed else 0.0
                s_rates[1] = (acceleration - curve * s_rates[0] ** 2) / slope if speed or acceleration else 0.0
        kernel.sample(self.polynomials, step, s, s_rates, 0, states[: 3 * n].reshape(3, n, -1))
        return states

    def fill_tangent(self, states: Floats, step: Integers, s: Floats) -> None:
        system, n = self.workspace.system, self.workspace.n
        out, tangent = np.empty((3, n, len(s))), states[system.TANGENT]
        kernel.sample(self.polynomials, step, s, _steady(len(s)), 0, out)
        if self.drive_rates is not None:
            tangent[:n], tangent[n + 1] = out[1], self.clock(step, s)[1]
            tangent[n] = tangent[n + 1] / (self.drive_rates.speed or math.inf)
            return
        # At rest, the direction is that of the motion which this step holds next to the place.
        low, high = self.ends[step].T
        inward = np.where(s - low <= high - s, 1.0, -1.0)
        beside = np.empty_like(out)
        kernel.sample(self.polynomials, step, s + _BESIDE * inward * (high - low), _steady(len(s)), 0, beside)
        (_, velocity, acceleration), (_, velocity_beside, _) = out, beside
        speed, speed_beside = abs(velocity).max(axis=0), abs(velocity_beside).max(axis=0)
        gained = _BESIDE * (high - low) * abs(acceleration).max(axis=0)
        moving = speed > np.maximum(_AT_REST * speed_beside, self._speed_error)
        from_rest = np.where(gained > _ACCELERATING * speed_beside, inward * acceleration, velocity_beside)
        tangent[:n] = np.where(moving, velocity, from_rest)
        travels = (np.maximum(speed, speed_beside) * (high - low) > _NO_TRAVEL) & ~self._dwells[step]
        if system.forces.frictions or self.driven_by:
            faster = np.sign((velocity * acceleration).sum(axis=0)) * _is_near_rest(out)
            self._step_off_rests(tangent[:n], step, s, np.where(moving, faster, inward) * travels)
        tangent[:n] *= travels
        tangent[n], tangent[n + 1] = moving & ~self._dwells[step], 1.0
        tangent /= np.maximum(abs(tangent[:n]).max(axis=0), _LEAST_TANGENT)

    @cached_property
    def _speed_error(self) -> float:
        """Where a law comes to rest, a smaller speed may have either sign. A run's own rests are exact."""
        fastest = abs(self.polynomials[:, :-1, 1]).max(initial=0.0) if self.driven_by else 0.0
        return float(_SPEED_ERROR * self.tolerance * fastest)

    @cached_property
    def _dwells(self) -> Flags:
        """For each step: whether every law is in a piece that is level. The speeds there are only rounding."""
        count = len(self.ends)
        if self.driven_by is None:
            return np.zeros(count, np.bool_)
        step, s = np.arange(count).repeat(2), (self.ends @ _WITHIN).ravel()
        states, rates = self._wound(step, s), self.workspace.system.cached(_rates_of_laws, self.driven_by)
        found = rates.over(rates.bind(self.stages[0].values), states)
        return np.asarray(~found.reshape(-1, count, 2).any(axis=(0, 2)))

    def _step_off_rests(self, tangent: Floats, step: Integers, s: Floats, ways: Floats) -> None:
        """Very near a pose of rest, take the direction from a little further off.

        If that pose is a dead centre, the slider's share of so small a speed is rounding, and has either sign.
        `ways` is the side to go to, and zero where the direction is good as it is.
        """
        lengths, system = np.pad(np.diff(self.clocks), 1), self.workspace.system
        reach = ways * np.max([lengths[step + i] for i in range(3)], axis=0)  # a law's last step may be a sliver
        rows, clocks = np.flatnonzero(ways), self.polynomials[step, -1, 0] + s
        other_step, other_s = step.copy(), s.copy()
        for share in 0.25 ** np.arange(10, 0, -1.0):
            if not len(rows):
                break
            places = self._located(np.clip(clocks[rows] + share * reach[rows], *self.clocks[[0, -1]]))
            there = np.empty((3, len(tangent), len(rows)))
            kernel.sample(self.polynomials, *places, _steady(len(rows)), 0, there)
            clear = ~_is_near_rest(there) & (abs(there[1]).max(axis=0) * share * abs(reach[rows]) > _NEAR_REST)
            other_step[rows[clear]], other_s[rows[clear]] = (each[clear] for each in places)
            tangent[:, rows[clear]], rows = there[1][:, clear], rows[~clear]
        if system.geometry.slips and len(rows := np.flatnonzero((other_step != step) | (other_s != s))):
            # At another pose than its own, a direction would give a slip to a part that stands still.
            old, new = self._wound(other_step[rows], other_s[rows]), self._wound(step[rows], s[rows])
            tangent[:, rows] = with_same_slips(system, self.stages[0].values, tangent[:, rows], old, new)

    def _wound(self, step: Integers, s: Floats) -> Floats:
        states = self._sampled(step, s)
        self.fill_angles(states, step, s)
        return states

    def fill_angles(self, states: Floats, step: Integers, s: Floats) -> None:
        """Give each angle a value within half a turn of the true one; evaluating it then gives the true one."""
        marks, angles = self.windings
        place = step + (s - self.ends[step, 0]) / (self.ends[step, 1] - self.ends[step, 0]) * _INSIDE
        states[self.workspace.system.ANGLES] = angles[:, (0.5 * (marks[1:] + marks[:-1])).searchsorted(place)]

    @cached_property
    def windings(self) -> tuple[Floats, Floats]:
        """Marks (step number plus fraction) so close that no angle turns far between two, and the angles there."""
        workspace, system, origin = self.workspace, self.workspace.system, self.origin
        (function, tape), (low, high) = workspace.winding, self.ends[origin.step]
        home = origin.step + (origin.s - low) / (high - low) * _INSIDE
        marks = (np.arange(len(self.ends))[:, None] + _FIRST_MARKS).ravel()
        marks = np.concatenate([marks[marks < home], [home], marks[marks > home]])
        chained = any(angle.data is not None for angle in system.angles)  # a sequence's angles depend on its first
        for _ in range(40):
            step = marks.astype(np.int64)
            states = self._sampled(step, self.ends[step, 0] + (marks - step) / _INSIDE * np.diff(self.ends[step])[:, 0])
            states[system.ANGLES] = origin.angles[:, None]
            for _ in range(1 + chained):
                angles = function.over(tape, states)
                angles[:, 1:] -= math.tau * np.cumsum(np.round(np.diff(angles) / math.tau), axis=1)
                angles += math.tau * np.round((origin.angles - angles[:, marks.searchsorted(home)]) / math.tau)[:, None]
                states[system.ANGLES] = angles
            divisible = (step[1:] == step[:-1]) & (np.diff(marks) > _CLOSEST_MARKS)
            wide = (abs(np.diff(angles)) > WIDEST_TURN).any(axis=0) & divisible
            if not wide.any():
                break
            marks = np.sort(np.append(marks, 0.5 * (marks[1:] + marks[:-1])[wide]))
        return marks, angles

    def thinned(self, step: Integers) -> tuple[Trajectory, Integers]:
        """A copy with only these steps, to keep for rows, and their numbers in it."""
        kept, renumbered = np.unique(step, return_inverse=True)
        marks, angles = self.windings
        on = np.isin(marks.astype(np.int64), kept)
        singular_poses = [
            each._replace(step=int(kept.searchsorted(each.step))) for each in self.singular_poses if each.step in kept
        ]
        thin = replace(
            self,
            polynomials=self.polynomials[kept],
            ends=self.ends[kept],
            clocks=self.clocks[np.append(kept, kept[-1] + 1)],
            singular_poses=singular_poses,
            stage_of=None if self.stage_of is None else self.stage_of[kept],
            events=[],
            losses=[],
            blows=[],
            bridges={at: self.bridges[at] for at in self.bridges.keys() & self.clocks[kept].tolist()},
            cache={},
        )
        thin.windings = kept.searchsorted(marks[on].astype(np.int64)) + marks[on] % 1, angles[:, on]
        return thin, renumbered


def breaks_of(system: System) -> tuple[Expr, ...]:
    """The switches in the joints' constraints, which positions decide."""
    rows = [row.value for row in system.rows if row.kind == "joint"]
    return tuple(node for node in nodes_of(rows, SWITCH) if node.op in ("sign", "piece") and not node.order)


def _is_near_rest(motion: Floats) -> Flags:
    """Whether positions, velocities and accelerations would come to rest within a tiny move."""
    return np.asarray(abs(motion[1]).max(axis=0) ** 2 < _NEAR_REST * abs(motion[2]).max(axis=0))


def _steady(rows: int) -> Floats:
    """Rates of s for `kernel.sample` that make it differentiate by s itself."""
    s_rates = np.zeros((2, rows))
    s_rates[0] = 1.0
    return s_rates
