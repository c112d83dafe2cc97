"""Runs the kernel's series steps, and sets the switches between them."""

import math
from collections.abc import Callable

import numpy as np

from linkwright.algebra.expr import SWITCH, Expr, nodes_of, piece_index
from linkwright.algebra.piecewise import Breaks
from linkwright.errors import AnalysisError
from linkwright.forces.ratings import rotor_speeds
from linkwright.kernel import layout as k
from linkwright.kernel.layout import Flags, Floats, Flow
from linkwright.kernel.stepping import advance
from linkwright.kernel.tape import run
from linkwright.precision import CLOCK_ROUNDING, LONG_ROUNDING
from linkwright.results.motion import Event
from linkwright.solver.singular.bridged_steps import Bridging
from linkwright.solver.steps import Steps
from linkwright.solver.workspace import Workspace
from linkwright.system.compile.flows import FlowProgram
from linkwright.system.compile.sparse import generic_vector, with_more_room
from linkwright.system.switching import Guard, Switch
from linkwright.system.system import System

PATH_TOLERANCE = 1e-14  # a path is cheap, so it is always traced to near rounding
PATH_ORDER = 23  # the order of series that suits that tolerance
CHATTER = -1  # a status beside the kernel's: a switch that turns back at once, whichever way it is set
_AT_ONCE = 1e-11  # in periods: jumps of mod or atan2 that are nearer than this are one jump
JUST_PAST = 1e-11  # in sizes of the mechanism, or of the clock: kinks that are nearer than this are one kink
_TROUBLES = (k.NEAR_SINGULAR, k.DEFICIENT, k.INCONSISTENT, k.STALLED)  # which a change point may be the cause of
_NO_STEPS = np.empty((0, 1, 1)), np.empty((0, 3))
JUMP = 1e-7  # in sizes of the mechanism: a switch that moves the pose further has torn a constraint apart
KICK = 1e-8  # of the speed: a smaller change at a switch is only what projecting does
_KICK_AT_REST = 1e-12  # the same where there is no speed to compare with


def order_for(tolerance: float) -> int:
    """The order of series that costs least for each unit of progress."""
    return min(20, max(10, round(6.2 - 1.15 * math.log10(tolerance))))


class Stepper:
    """A flow at a state. For a path, the clock is the last coordinate."""

    def __init__(
        self,
        workspace: Workspace,
        program: FlowProgram,
        settings: dict[Expr, float],
        state: Floats,
        clock: float,
        active: Flags,
        tolerance: float,
        redundant: bool = False,
        order: int | None = None,
    ) -> None:
        system, (unknowns, coordinates, carried) = workspace.system, program.counts
        self.workspace = workspace
        self.program = program
        self.values = workspace.values | settings
        if program.switches:
            found = program.switch_values.at(program.switch_values.bind(self.values), state)
            for switch, value in zip(program.switches, found.tolist()):
                self.values[switch.setting] = (value or 1.0) if switch.node.op == "sign" else value
        order = order or (order_for(tolerance) if program.depth == k.IN_TIME else PATH_ORDER)
        self.W = W = np.zeros((program.size, order + 1))
        self.clock_slot = slot = coordinates if program.depth == k.ON_PATH else unknowns + 1
        W[0, 0], W[slot, 0], W[slot, 1] = 1.0, clock, 1.0
        self.angle_slots = program.angle_slots
        self.load(state)
        rows = len(program.rows)
        vectors = np.zeros((k.FORETOLD + 1, max(rows, unknowns)))
        vectors[k.GENERIC] = generic_vector(vectors.shape[1])
        options = np.zeros(k.MODE + 1, np.int64)
        options[k.UNKNOWNS], options[k.COORDINATES], options[k.CARRIED] = program.counts
        options[k.DEPTH] = program.depth
        options[k.CLOCK] = options[k.LEAD] = slot
        options[k.REDUNDANT], options[k.NONLINEAR] = redundant, program.nonlinear
        options[k.FRESH] = True
        numbers = np.zeros(k.WARY + 1)
        numbers[k.END], numbers[k.TOLERANCE] = clock, tolerance
        numbers[k.DIRECTION] = numbers[k.HEADING] = numbers[k.LONGEST] = 1.0
        numbers[k.ROUNDING], numbers[k.WARY] = system.reach, k.WARY_FROM
        self._arrays = (
            W,
            program.rows,
            program.guard_rows,
            program.exp_arguments,
            program.powers,
            options,
            numbers,
            vectors,
            np.zeros_like(W[: carried + 1]),
        )
        self.active, self.A = active.astype(np.float64), program.pattern.matrix()
        self.out = np.empty(len(program.pose.results))
        self.bridging = Bridging(self, state)
        self.failed: Guard | None = None
        self.kinks: list[tuple[float, Floats]] = []  # where the velocities jumped, and what they were
        self.refusal: AnalysisError | None = None  # why a guard could not be answered
        self.on_guard: Callable[[Guard, int], None] | None = None  # without it, a guard of no switch ends the run
        if program.depth == k.IN_TIME and len(program.kinks) > 1:  # a run may start on them
            self._kink_together()
        self.bind()

    def bind(self) -> None:
        program = self.program
        self.flow = Flow(
            program.predict,
            program.predict_later,
            program.cleared,
            program.correct,
            program.terms,
            program.constants.bind(self.values).copy(),  # a run that halts writes its next time there
            *self._arrays,
        )
        self.pose = program.pose.bind(self.values)

    def load(self, state: Floats) -> None:
        system, n = self.workspace.system, self.workspace.n
        self.W[1 : n + 1, 0], self.W[1 : n + 1, 1] = state[system.Q], state[system.V]
        self.W[self.angle_slots, 0] = state[self.program.angle_rows]

    def store(self, state: Floats) -> None:
        system, n = self.workspace.system, self.workspace.n
        state[system.Q], state[self.program.angle_rows] = self.W[1 : n + 1, 0], self.W[self.angle_slots, 0]
        if self.program.depth == k.IN_TIME:
            state[system.V], state[system.T] = self.W[1 : n + 1, 1], self.clock

    @property
    def clock(self) -> float:
        return float(self.W[self.clock_slot, 0])

    @property
    def accelerations(self) -> Floats:
        """In a run, as they were last found."""
        return 2 * self.W[1 : self.workspace.n + 1, 2]

    def head(self, direction: float) -> None:
        """Set out along a path, toward a growing clock (1) or a falling one (-1)."""
        self.flow.state[k.DIRECTION] = self.flow.state[k.HEADING] = direction

    def room_for(self, count: int) -> Steps:
        return Steps(np.empty((count, self.program.counts.coordinates + 1, self.W.shape[1])), np.empty((count, 3)))

    def run(self, end: float, room: int, longest: float, earlier: Steps | None = None) -> tuple[Steps, int]:
        """Up to `room` steps toward `end`. The last may pass it: cutting it short would change nothing before it.

        They begin with `earlier`, if those are the last that it took.
        """
        steps, options = self.room_for(room), self.flow.options
        options[k.STEPS], self.flow.state[k.LONGEST] = 0, longest
        if earlier is not None:
            options[k.STEPS] = count = len(earlier.table)
            steps.polynomials[:count], steps.table[:count] = earlier
        status = self.fill(steps, end)
        return self.taken(steps), status

    def taken(self, steps: Steps) -> Steps:
        """As much of some room as it has filled."""
        count = self.flow.options[k.STEPS]
        return Steps(steps.polynomials[:count], steps.table[:count])

    def fill(self, steps: Steps, end: float) -> int:
        """Add steps toward `end` to those that are in some room already."""
        options, numbers, room = self.flow.options, self.flow.state, len(steps.table)
        numbers[k.END] = end
        idle = 0  # how many calls in a row have not moved the clock
        while True:
            before = self.clock
            status = self._advance(steps)
            idle = idle + 1 if abs(self.clock - before) <= CLOCK_ROUNDING * abs(before) else 0
            count = int(options[k.STEPS])
            if status == k.GUARDED and not self.refusal:
                guard = self.failed = self.program.guards[options[k.GUARD]]
                if self.on_guard or guard.change or isinstance(guard.part, Switch):
                    if numbers[k.DIRECTION] * (self.clock - end) >= -CLOCK_ROUNDING * abs(end) and count:
                        status = k.DONE
                    elif idle > 20 + 30 * len(self.program.guards):
                        status = CHATTER
                    else:
                        try:
                            self._answer(guard, count)
                        except AnalysisError as error:  # the steps until now are good
                            self.refusal = error
                        else:
                            if count < room:
                                continue
                            status = k.FULL
            return status

    def call_kernel(self, mode: int, polynomials: Floats = _NO_STEPS[0], table: Floats = _NO_STEPS[1]) -> int:
        """Advance in one of the kernel's modes, with more room for the factors if they need it."""
        self.flow.options[k.MODE] = mode
        while (status := advance(self.flow, self.pose, self.out, self.A, self.active, polynomials, table)) == k.NO_ROOM:
            self.A = with_more_room(self.A)
        return status

    def _advance(self, steps: Steps) -> int:
        """Steps until the kernel's next status, under a bridge wherever they come close to a change point."""
        if self.program.depth == k.ON_PATH:
            return self.call_kernel(k.ORDINARY, *steps)
        options, bridging = self.flow.options, self.bridging
        while True:
            try:
                status = bridging.step(steps) if bridging.bridge else None
            except AnalysisError as error:
                self.refusal = error
                return k.STALLED
            if status is not None:
                if status != k.FULL or options[k.STEPS] == len(steps.table):
                    return status
                continue
            count, before = options[k.STEPS], self.W[:, :2].copy()
            status = self.call_kernel(k.ORDINARY, *steps)
            if status in _TROUBLES:
                if options[k.STEPS] == count:
                    self.W[:, :2] = before
                if bridging.enter() or status == k.NEAR_SINGULAR:
                    continue
            elif status == k.GUARDED and options[k.STEPS] > count and steps.table[options[k.STEPS] - 1, k.SINGULAR] > 0:
                bridging.enter()  # the guard cut short a step that was to cross
            return status

    def preview(self, end: float) -> tuple[Steps, Floats]:
        """The next step, or none if a guard fails at once; and its multipliers' series. The state stays as it is."""
        options = self.flow.options
        kept = (
            self.W.copy(),
            options.copy(),
            self.flow.state.copy(),
            self.flow.kept.copy(),
            self.bridging.bridge,
            self.refusal,
        )
        steps = self.room_for(1)
        options[k.STEPS], options[k.FRESH], self.flow.state[k.END] = 0, 0, end
        self._advance(steps)
        count = options[k.STEPS]
        multipliers = self.flow.kept[self.workspace.n + 1 : self.clock_slot, :-2].copy()
        self.W[:], options[:], self.flow.state[:], self.flow.kept[:], self.bridging.bridge, self.refusal = kept
        return Steps(steps.polynomials[:count], steps.table[:count]), multipliers

    def project(self) -> bool:
        """Put the state on the constraints, and find its accelerations and multipliers. False if there are none."""
        solved = self.bridging.project() if self.bridging.bridge else None
        return self.call_kernel(k.ORDINARY) == k.FULL if solved is None else solved

    def _answer(self, guard: Guard, step: int) -> None:
        if isinstance(guard.part, Switch):
            node, setting, binds = guard.part
            self.values[setting] = self.values[setting] + guard.change if guard.change else -self.values[setting]
            if guard.part.is_bounded and not 0 <= self.values[setting] < len(node.data) - 2:
                raise beyond_table(self.workspace, node.data)
            wrapped = self._wrap_together(guard.part) if guard.part in self.program.followers else []
            if binds and not wrapped:
                self._kink_together(guard.part)
            self.bind()
            if binds or any(switch.binds for switch in wrapped):
                self._pass_kink(bool(wrapped))
        if self.on_guard:
            self.on_guard(guard, step)

    def _wrap_together(self, first: Switch) -> list[Switch]:
        """After a jump of mod or atan2: make the others that are due now, and set every switch that reads them."""
        program, wrapped = self.program, [first]
        for guard, (factor, slot, *_) in zip(program.guards, program.guard_rows):
            if isinstance(guard.part, Switch) and guard.part in program.followers and guard.part not in wrapped:
                value, slope = self.flow.constants[factor] * self.W[slot, :2]
                if value < _AT_ONCE and slope < 0:
                    self.values[guard.part.setting] += guard.change
                    wrapped.append(guard.part)
        self._reset_switches(sorted({i for switch in wrapped for i in program.followers[switch]}))
        return wrapped

    def _kink_together(self, first: Switch | None = None) -> None:
        """Pass every kink of the constraints that is here. With only some passed, they would be another mechanism's."""
        program = self.program
        rates = self.W[1 : program.counts.coordinates + 1, 1]
        speed = max(abs(rates).max(), 1 / max(abs(self.clock), 1.0))
        ahead = max(JUST_PAST / speed, CLOCK_ROUNDING * abs(self.clock))
        self._reset_switches([i for i in program.kinks if program.switches[i] is not first], ahead)

    def _reset_switches(self, numbers: list[int], ahead: float = 0.0) -> None:
        """Set some switches by their arguments, a little way `ahead` along the motion. Inner ones must come first."""
        program, (_, coordinates, carried) = self.program, self.program.counts
        values, rates = self.W[1 : carried + 1, :2].T
        inputs = np.concatenate([values + ahead * rates, rates[:coordinates]])
        arguments = np.empty(len(program.switches))
        stale = True
        for i in numbers:
            if stale:
                tape = program.arguments.bind(self.values)
                tape.slots[1 : len(inputs) + 1] = inputs
                run(tape, arguments)
            node, setting, _ = program.switches[i]
            if node.op == "sign":
                now = math.copysign(1.0, arguments[i] or self.values[setting])
            else:
                now = piece_index(arguments[i], node.data)
                if ahead and isinstance(node.data, Breaks):  # on a break and at rest, its own guard knows the way
                    near = LONG_ROUNDING * (node.data[-1] - node.data[1])
                    if self.values[setting] in (piece_index(arguments[i] + way * near, node.data) for way in (-1, 1)):
                        now = self.values[setting]
            stale = now != self.values[setting]
            self.values[setting] = now

    def _pass_kink(self, wrapped: bool = False) -> None:
        """After a switch in a constraint: refuse a jump in position, and note one in velocity."""
        n, options, clock = self.workspace.n, self.flow.options, self.clock
        before = self.W[1 : n + 1, :2].copy()
        places = self.workspace.system.cached(place_coordinates)
        if self.program.depth == k.ON_PATH:
            before[:, 1] /= abs(self.W[options[k.LEAD], 1])
        solved = self.project()
        if self.program.depth == k.ON_PATH and options[k.LEAD] - 1 in places:  # the rates are for a unit of its own
            was, now = (np.linalg.norm(np.delete(rates, places)) for rates in (before[:, 1], self.W[1 : n + 1, 1]))
            before[:, 1] *= now / was if was else 1.0
        changes = abs(self.W[1 : n + 1, :2] - before)
        changes[places, 1] = 0.0  # it has no mass, and its rate jumps with the curvature
        jump, kick = changes.max(axis=0)
        if wrapped and not (solved and jump <= JUMP):
            raise AnalysisError(
                "A constraint or a drive's motion jumps where mod(x, period) starts again, or where atan2 passes "
                "180 deg. Let the law end where it began, or write unwrap(atan2(y, x)) for an angle that counts turns."
            )
        if solved and jump > JUMP:
            raise AnalysisError(
                f"A constraint or a drive's motion makes {self.workspace.movers(self.W[1 : n + 1, 0] - before[:, 0])} "
                "jump from one place to another. Join its pieces, as ramp(x, x0, x1) does."
            )
        if (
            solved
            and kick > KICK * abs(before[:, 1]).max() + _KICK_AT_REST
            and (self.program.depth == k.ON_PATH or clock > 0)
        ):
            self.kinks.append((clock, before[:, 1]))


def place_coordinates(system: System) -> list[int]:
    return [j for j, q in enumerate(system.q) if q.data[0] == "place"]


def kink_event(at: float) -> Event:
    message = "impact: a constraint or a drive's motion has a corner, so speeds jump and the forces have no bound"
    return Event(kind="impact", at=at, message=message)


def _limited_by(workspace: Workspace, breaks: Breaks) -> list[str]:
    """The motors whose limits read a table at their own speed."""
    found = []
    for name, motor in workspace.mechanism.actuators.items():
        ends = [end for rating in motor.ratings for end in (rating.low, rating.high)]
        if any(node.data is breaks and rotor_speeds(node.args, name) for node in nodes_of(ends, SWITCH)):
            found.append(name)
    return found


def beyond_table(workspace: Workspace, breaks: Breaks) -> AnalysisError:
    name, dimension = breaks.label
    if dimension is None:
        advice = "Extend the curve, close it, or ask for less of the motion."
        return AnalysisError.at(f"curves.{name}", "the motion runs off its end.", advice=advice)
    low, high = (workspace.model.units.show(x, dimension) for x in (breaks[1], breaks[-1]))
    if motors := _limited_by(workspace, breaks):
        return AnalysisError(
            f"The rotor speed of {' or '.join(motors)} goes beyond tables.{name}, which covers {low} to {high}. "
            "Move more slowly, choose a lower ratio, or extend the table if the motor can turn that fast.",
            key=f"tables.{name}",
        )
    return AnalysisError(
        f"tables.{name} covers {low} to {high}, and the motion goes beyond that. "
        "Extend the table, set periodic = true if it repeats, or ask for less of the motion.",
        key=f"tables.{name}",
    )
