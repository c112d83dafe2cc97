"""The path of poses that one drive leads through, traced both ways from the start as far as is needed."""

import math
from functools import cached_property

import numpy as np

from linkwright import limits
from linkwright.algebra.expr import VARYING, Expr, Scalar, kinds_of
from linkwright.errors import AnalysisError, listing
from linkwright.kernel import layout as k
from linkwright.kernel.layout import Flags, Floats
from linkwright.model.attributes import ORIENTATION
from linkwright.model.model import Model
from linkwright.model.parts import Quantity
from linkwright.model.way import way_of
from linkwright.precision import CLOCK_ROUNDING
from linkwright.results.motion import Event
from linkwright.solver.kinematics.assembly import assemble, check_clearances
from linkwright.solver.kinematics.mobility import check_drives, mobility_of
from linkwright.solver.output.undetermined import undetermined_forces
from linkwright.solver.singular.departure import FLAT, is_singular, undecided
from linkwright.solver.stepper import PATH_TOLERANCE, Stepper, kink_event
from linkwright.solver.steps import Steps
from linkwright.solver.trajectory import DriveRates, Origin, SingularPose, Stage, Trajectory
from linkwright.system.compile.flows import PathProgram, targets
from linkwright.system.settings import ALONG, DYNAMIC, FORWARD, TIME_AT_ZERO, TIME_RATE
from linkwright.system.switching import Gap
from linkwright.system.system import CONSTRAINTS, System

_KEPT_CELLS = 200_000_000
_CRAWL = 1e-3  # a step's length. One away from singular poses is over a hundred times longer
_DWELLS = 1e-12  # of the motion along a step: a drive that moves less is at rest, but for rounding
_FAR = 3000  # in sizes of the mechanism
RECURS = 1e-8  # in sizes of the mechanism: a pose this near to the start is the start, after a path's drift


class HalfPath:
    """The path in one direction. It ends at a limit, at a pose that the series cannot pass, or at infinity."""

    def __init__(self, stepper: Stepper, direction: int, longest: float = math.inf) -> None:
        self.stepper, self.direction, self.start = stepper, direction, stepper.clock
        self.longest = longest  # of its steps
        self.chunks: list[Steps] = []
        self.count = 0
        self.end: str | None = None
        self.asymptote, self.runaway = math.nan, ""  # at the end "infinity": the clock there, and what runs off
        stepper.head(direction)

    def reach(self, clock: float, searching: bool = False) -> bool:
        """Trace on until the clock is passed. False if the path ends first, or a search gives up."""
        stepper = self.stepper
        margin = CLOCK_ROUNDING * max(1.0, abs(clock))
        most = min(limits.PATH_STEPS, _KEPT_CELLS // (stepper.W.shape[1] * stepper.workspace.n))
        while self.end is None and (self.direction * (stepper.clock - clock) < 0 or not self.count):
            if searching and self.count > min(most, limits.SEARCH_STEPS):
                break
            if self.count > most:
                raise AnalysisError(
                    f"That is too far to sweep: it takes over {most:,} series steps. Ask for a nearer value."
                )
            longest = min(self.longest, max(4.0, abs(clock - self.start) / 50))
            steps, status = stepper.run(clock, min(96 + self.count, 4096), longest)
            self._refuse_dwell(steps)
            self.chunks.append(steps)
            self.count += len(steps.table)
            if status not in (k.DONE, k.FULL):
                stopped = stepper.failed is not None and isinstance(stepper.failed.part, Gap)
                self.end = "singular pose" if status != k.GUARDED else "stop" if stopped else "limit"
                self.end = "table's end" if stepper.refusal else self.end
            if self.end in (None, "singular pose") and len(steps.table):
                self._watch_for_escape(steps.polynomials[-1], 30 if self.end else _FAR)
        if stepper.refusal and self.direction * (stepper.clock - clock) < -margin:
            raise stepper.refusal
        return self.direction * (stepper.clock - clock) >= -margin

    def _refuse_dwell(self, steps: Steps) -> None:
        """A drive that stands still while the parts move, as on a locked Geneva wheel, cannot be what moves them."""
        dwells = (abs(steps.polynomials[:, -1, 1:]).max(axis=1) < _DWELLS) & (steps.table[:, k.LENGTH] > _CRAWL)
        if dwells.any():
            movers = self.stepper.workspace.movers(steps.polynomials[dwells.argmax(), :-1, 1])
            raise AnalysisError(
                f"The drive comes to a dwell, in which it stands still and cannot move {movers}. "
                "Drive the crank or the cam instead, or give the drive a range that ends before the dwell."
            )

    def _watch_for_escape(self, series: Floats, far: float) -> None:
        """A coordinate that grows as 1/(u_end - u) has u_end = u + q du/dq."""
        j = int(abs(series[:-1, 0]).argmax())
        if abs(series[j, 0]) > far * self.stepper.workspace.system.reach and series[j, 0] * series[j, 1] > 0:
            left = series[j, 0] * series[-1, 1] / series[j, 1]
            if abs(left) < 30 / far:
                self.end = "infinity"
                self.asymptote = round(float(series[-1, 0] + left), 9) + 0.0
                self.runaway = self.stepper.workspace.movers(series[:-1, 0], 0.1)

    @property
    def crawls(self) -> bool:
        """Whether a search gave up because the steps had become tiny, so that it says nothing of what lies beyond."""
        gave_up = self.end is None and self.count > limits.SEARCH_STEPS
        return gave_up and float(np.median(self.chunks[-1].table[-1000:, k.LENGTH])) < _CRAWL

    def steps(self) -> Steps:
        if len(self.chunks) > 1:
            self.chunks = [Steps(*map(np.concatenate, zip(*self.chunks)))]
        return self.chunks[0]


def turning_coordinates(system: System) -> Flags:
    moves = {move.name for joint in system.mechanism.joints.values() for move in joint.moves if move.turns}
    moves |= {f"{name}.{angle}" for name in system.geometry.steered for angle in ORIENTATION}
    turning = [kind == "place" or (kind == "coordinate" and name in moves) for kind, name in (q.data for q in system.q)]
    return np.array(turning, dtype=np.bool_)


def whole_turns(system: System, change: Floats) -> Floats:
    """The part of a change in the coordinates that leads back to the same pose."""
    turns: Floats = system.cached(turning_coordinates) * math.tau * np.round(change / math.tau)
    return turns


def _driven_start(model: Model) -> tuple[Floats, int]:
    """The rows' values at the start, and the rank there of the constraints and the drives together."""
    assembly = assemble(model)
    workspace = assembly.workspace
    values, _, entries = workspace.linearise(assembly.state)
    values.flags.writeable = False  # the model keeps them
    return values, workspace.rank(entries, workspace.system.mask(*CONSTRAINTS, "drive"), FLAT)


def _rank_with_spins_held(model: Model) -> int:
    """The same rank with the idle spins held too. It refuses drives that leave any other freedom."""
    check_drives(model, every_freedom=True)
    assembly = assemble(model)
    workspace = assembly.workspace
    _, _, entries = workspace.linearise(assembly.state)
    return workspace.rank(entries, workspace.system.mask(*CONSTRAINTS, "drive") | mobility_of(model).idle, FLAT)


class Path:
    """Its clock is the drive's value divided by `scale`. `others` advance with it, and the rest hold still."""

    def __init__(
        self,
        model: Model,
        drive: str | None,
        static: bool = False,
        others: tuple[str, ...] = (),
        longest: float = math.inf,
    ) -> None:
        self._longest = longest
        assembly = assemble(model)
        check_clearances(assembly, contacts_open=False)
        self.workspace = workspace = assembly.workspace
        system, self.state = workspace.system, assembly.state
        self.row = None if drive is None else system.rows_of("drive", drive)[0]
        self.scale = 1.0 if self.row is None else system.rows[self.row].scale
        self.rows = system.mask(*CONSTRAINTS, "drive")
        values, rank = model.derived(_driven_start)
        self.redundant = not np.count_nonzero(self.rows) == workspace.n == rank
        self.start = self.home = 0.0 if self.row is None else float(values[self.row])
        self._spinning: set[str] = set()  # bodies whose idle spin need not recur with the pose
        if self.redundant:
            rank = self._hold_freedoms(model)
            workspace.off_line = mobility_of(model).off_line
            self._spinning = {body for spin in mobility_of(model).spins for body in spin.bodies}
            self.redundant = bool(np.count_nonzero(self.rows) > workspace.n) or self.row is None

        speed = acceleration = 0.0
        if drive is not None and (part := workspace.mechanism.drives[drive]).speed is not None:
            speed, acceleration = (workspace.constants([part.speed, part.acceleration]) / self.scale).tolist()
        self.drive_rates = DriveRates(speed, acceleration, self.start, drive)
        way = 1 if drive is None else way_of(workspace.mechanism.drives[drive], self.at_start)
        self.settings = {DYNAMIC: float(not static), ALONG: float(way)}
        if speed:
            self.settings |= {TIME_AT_ZERO: -self.start / speed, TIME_RATE: 1 / speed}
        for i, aim in system.cached(targets).items():
            self.settings |= {aim.rate: 1.0} if i == self.row else {aim.value: float(values[i])}
        self.advancing: dict[int, tuple[float, float]] = {}  # by row: its start, and its gain for a unit of the clock
        if others:
            self._advance_with_lead(others, values)
        self._halves: dict[int, HalfPath] = {}
        if self.row is not None and rank < workspace.n:
            self._move_home(model, self.row)

    def at_start(self, x: Scalar) -> float:
        """The value of one of the model's expressions."""
        workspace = self.workspace
        if kinds_of(x) & VARYING:
            return float(workspace.evaluate([workspace.system.quantities.resolve(x)], self.state)[0])
        return workspace.model.evaluate(x)[0]

    def _hold_freedoms(self, model: Model) -> int:
        """Add rows for what the drives leave free. Gives the number of coordinates that are then decided."""
        rank = model.derived(_rank_with_spins_held)
        self.rows = self.rows | mobility_of(model).idle
        return rank

    def _advance_with_lead(self, others: tuple[str, ...], values: Floats) -> None:
        """Have other drives advance from their starts in proportion to the speeds, each with its own acceleration."""
        workspace = self.workspace
        system = self.workspace.system
        surplus = {}
        for name in others:
            drive, i = workspace.mechanism.drives[name], system.rows_of("drive", name)[0]
            speed, acceleration = workspace.constants([drive.speed or 0.0, drive.acceleration]) / system.rows[i].scale
            rate = float(speed / self.drive_rates.speed) if self.drive_rates.speed else 0.0
            if rate:
                aim = system.cached(targets)[i]
                self.advancing[i] = float(values[i]), rate
                self.settings |= {aim.value: float(values[i]) - rate * self.start, aim.rate: rate}
            if excess := float(acceleration - rate * self.drive_rates.acceleration):
                surplus[i] = excess
        self.drive_rates = self.drive_rates._replace(others=others, surplus=surplus)

    def _move_home(self, model: Model, drive: int) -> None:
        """The start is singular or nearly so, so trace from a pose beside it."""
        workspace, entries = self.workspace, self.workspace.linearise(self.state).entries
        if mobility_of(model).shaky:
            parts = listing(workspace.parts(workspace.redundant_constraints(entries, self.rows)))
            raise AnalysisError(
                f"{parts} can wobble at every pose, "
                "as bars stretched in one line can. Give them a little slack, or an angle.",
                key=workspace.model.key_of(parts),
            )
        regular = workspace.rank(entries, self.rows) == workspace.n
        if regular and not is_singular(workspace, self.state, workspace.binding(order=0)):
            return
        from linkwright.solver.kinematics.path_start import home_beside

        if home := home_beside(assemble(model), self.rows, drive, self.settings):
            self.state, self.home = home
        elif not regular:
            raise undecided(workspace, self.state, self.rows, "The mechanism starts")

    def half(self, direction: int) -> HalfPath:
        if direction not in self._halves:
            program = self.workspace.system.cached(PathProgram, "drive")
            settings = self.settings | {FORWARD: float(direction)}
            active = self.rows[program.indices]
            stepper = Stepper(self.workspace, program, settings, self.state, self.home, active, PATH_TOLERANCE)
            self._halves[direction] = HalfPath(stepper, direction, self._longest)
        return self._halves[direction]

    def reach(self, clock: float) -> bool:
        return self.half(1 if clock >= self.home else -1).reach(clock)

    def moved_to(self, clock: float) -> "Path":
        """The path that the mechanism follows once it has gone to a clock. Without a history, that is this one."""
        return self

    @cached_property
    def _is_angular(self) -> bool:
        assert self.row is not None
        return self.workspace.mechanism.drives[self.workspace.system.rows[self.row].name].on.dimension.is_angular

    @cached_property
    def _lap(self) -> float:
        """What the drive gains in going once round: a turn, or the length of a closed slot. 0 for any other."""
        assert self.row is not None
        mechanism = self.workspace.mechanism
        on = mechanism.drives[self.workspace.system.rows[self.row].name].on.value
        if isinstance(on, Expr) and isinstance(on.data, Quantity) and on.data.attribute == "travel":
            return mechanism.joints[on.data.owner[0]].lap
        return math.tau if self._is_angular else 0.0

    def cycle(self, direction: int = 1) -> float | None:
        """How far the clock goes before the whole pose recurs, if it does within the bound."""
        if not self._lap:
            return None
        half = self.half(direction)
        system = self.workspace.system
        turn = self._lap / self.scale
        margins = np.array([self._recurs_within(*q.data) for q in system.q])
        for turns in range(1, limits.TURNS + 1):
            if not half.reach(self.home + direction * turns * turn, searching=True):
                return None
            change = half.steps().pose_at(self.home + direction * turns * turn)[system.Q] - self.state[system.Q]
            if (abs(change - whole_turns(system, change)) < margins).all():
                return turns * turn
        return None

    def _recurs_within(self, kind: str, name: str) -> float:
        """An idle spin need not recur, and takes along the points that rounding has left off its line."""
        if kind == "body" and name in self._spinning:
            return math.inf
        spun = kind == "point" and self._spinning.issuperset(self.workspace.system.owners[name])
        return RECURS + 4 * self.workspace.off_line * spun

    def limit(self, direction: int) -> float | None:
        """The clock at which the mechanism locks that way, if it does within the bound."""
        half = self.half(direction)
        half.reach(
            self.home
            + direction * limits.TURNS * (math.tau / self.scale if self._is_angular else self.workspace.system.reach),
            searching=True,
        )
        return None if half.end is None else half.asymptote if half.runaway else half.stepper.clock

    def trajectory(self) -> Trajectory:
        workspace, system = self.workspace, self.workspace.system
        parts: list[tuple[Floats, Floats, list[SingularPose]]] = []
        if self.row is not None:
            self.reach(self.start)
            parts = [_ascending(half) for _, half in sorted(self._halves.items()) if half.count]
        if not parts:  # a structure: one step in which nothing moves
            if self.row is not None:
                raise AnalysisError(
                    "The drive cannot move the mechanism from its start pose.",
                    key=f"drives.{workspace.system.rows[self.row].name}",
                    advice="Sketch it a little off that pose.",
                )
            still = np.zeros((1, workspace.n + 1, 4))
            still[0, :-1, 0], still[0, -1, 1] = self.state[system.Q], 1.0
            parts = [(still, np.array([[0.0, 1.0]]), [])]
        behind = len(parts[0][1]) if -1 in self._halves and self._halves[-1].count else 0
        polynomials, ends = parts[0][:2]
        if len(parts) > 1:
            polynomials, ends = np.concatenate([polynomials, parts[1][0]]), np.concatenate([ends, parts[1][1]])
        singular_poses = parts[0][2] + [
            each._replace(step=each.step + behind) for part in parts[1:] for each in part[2]
        ]
        clocks = np.concatenate([polynomials[:, -1, 0], [0.0]])
        clocks[-1] = polynomials[-1, -1] @ ends[-1, 1] ** np.arange(polynomials.shape[2])
        for step in ends[:, 0].nonzero()[0]:
            clocks[step] = polynomials[step, -1] @ ends[step, 0] ** np.arange(polynomials.shape[2])
        active = (
            np.concatenate([self.rows, [True] * len(system.forces.variables)]) if system.forces.variables else self.rows
        )
        origin = Origin(min(behind, len(ends) - 1), 0.0, self.state[system.ANGLES])
        stages = [
            Stage(workspace.values | self.settings, active, undetermined_forces(workspace, self.state, self.rows))
        ]
        trajectory = Trajectory(
            workspace,
            polynomials,
            ends,
            clocks,
            singular_poses,
            origin,
            stages,
            PATH_TOLERANCE,
            self.redundant,
            self.drive_rates,
            self.scale,
        )
        for half in self._halves.values():
            trajectory.events += [
                kink_event(clock * self.scale) for clock, _ in half.stepper.kinks if clock != self.home
            ]
            if half.end == "stop" and half.stepper.failed and isinstance(gap := half.stepper.failed.part, Gap):
                at = half.stepper.clock * self.scale
                trajectory.events.append(
                    Event(kind="stop", at=at, name=gap.name, message=f"it reaches the stop {gap.name}")
                )
        return trajectory


def _ascending(half: HalfPath) -> tuple[Floats, Floats, list[SingularPose]]:
    """A half path's polynomials, the range of s in each, and its singular poses, in the order of a rising clock."""
    polynomials, table = half.steps()
    ends, last = np.zeros((len(table), 2)), len(table) - 1
    ends[:, 1] = table[:, k.LENGTH]
    singular_poses = crossed(table)
    if half.end == "limit":
        radius = 0.25 * float(table[last, k.SPAN])
        singular_poses = [each for each in singular_poses if each.step != last or each.s < ends[last, 1] - 0.5 * radius]
        singular_poses.append(SingularPose("limit", last, float(ends[last, 1]), radius))
        if last and ends[last, 1] < 0.5 * radius < 0.5 * ends[last - 1, 1]:
            # Let the last step hold all that is close to the limit.
            ends[last, 0] = ends[last, 1] - 0.5 * radius
            clock = float(np.polynomial.polynomial.polyval(ends[last, 0], polynomials[last, -1]))
            ends[last - 1, 1] = half.steps().place(last - 1, clock)
    if half.direction > 0:
        return polynomials, ends, singular_poses
    mirrored = polynomials[::-1] * (-1.0) ** np.arange(polynomials.shape[2])
    return (
        mirrored,
        -ends[::-1, ::-1],
        [each._replace(step=last - each.step, s=-each.s) for each in reversed(singular_poses)],
    )


def crossed(table: Floats) -> list[SingularPose]:
    """The singular poses that some steps were carried across."""
    steps = (table[:, k.SINGULAR] <= 1.01 * table[:, k.LENGTH]).nonzero()[0]
    return [
        SingularPose("change point", step, d, max(0.25 * d, span / 6))
        for step, (span, d) in zip(steps.tolist(), table[steps][:, [k.SPAN, k.SINGULAR]].tolist())
    ]
