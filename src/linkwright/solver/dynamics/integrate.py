"""A run in time, as a stream of trajectories of bounded size."""

import math
from collections.abc import Iterator
from itertools import chain

import numpy as np

from linkwright import dimensions as dim
from linkwright.algebra.expr import Expr
from linkwright.errors import AnalysisError, listing
from linkwright.kernel import layout as k
from linkwright.kernel.layout import Flags, Floats
from linkwright.precision import DEPENDENT, TINY
from linkwright.solver.contact.contact_problem import no_consistent_contact
from linkwright.solver.dynamics.active_set import ActiveSet
from linkwright.solver.dynamics.held import NEVER, Held
from linkwright.solver.dynamics.initial_state import InitialState
from linkwright.solver.dynamics.joint_steps import JointSteps
from linkwright.solver.dynamics.radau import Implicit, looks_stiff
from linkwright.solver.dynamics.sampler import Sampler, sampled_angles
from linkwright.solver.dynamics.share_audit import determined
from linkwright.solver.dynamics.transitions import Transitions, no_consistent_friction
from linkwright.solver.kinematics.continuation import crossed
from linkwright.solver.kinematics.idle_spins import cannot_hold, faint_torque
from linkwright.solver.output.undetermined import failing_formula, undetermined_forces
from linkwright.solver.singular.bridge import Bridge
from linkwright.solver.singular.dead_centre import first_step, just_after
from linkwright.solver.singular.departure import FLAT
from linkwright.solver.stepper import CHATTER, Stepper, order_for
from linkwright.solver.steps import Steps
from linkwright.solver.trajectory import Origin, Stage, Trajectory
from linkwright.solver.velocities import massless_motion
from linkwright.solver.workspace import Workspace
from linkwright.system.compile.flows import MotionProgram
from linkwright.system.settings import ALONG, DYNAMIC, SOLVING
from linkwright.system.switching import DUE, Gap

_CHUNK_CELLS = 400_000
_FIRST_TRIAL = 200  # steps: most runs end within it, and a stiff one wastes no more
_AFTER_OTHERS = 64  # steps after implicit or joint ones: enough to make a switch, and for its transient to die away
_TOO_SLOW = -2  # a status beside the stepper's
_HOPELESS = 1e9  # steps still to take
_LEAST_LONGEST_STEP = 1e-3  # in seconds: hops are shares of the longest step, so even a run of no length needs one
_JUST_AHEAD = 1e-6  # of the time so far
_NEAR_OVERFLOW = 1e100  # the terms of its series, or of a power of it, may then be beyond any float
_RUN_AWAY = 1e6  # in sizes of the mechanism: a pose further off says nothing of why the run failed


def integrate(
    started: InitialState, duration: float, tolerance: float, static: bool = False, longest: float = math.inf
) -> Iterator[Trajectory]:
    """The motion from t = 0 until it covers `duration`. The same arguments always give the same steps.

    No series step is longer than `longest`.
    """
    run, mechanism = Run(started, tolerance, static), started.workspace.mechanism
    longest = min(longest, max(2 * duration, _LEAST_LONGEST_STEP))
    joints = JointSteps(started, run.spins, duration, tolerance, run.room, longest)
    for steps, status in joints.from_start(run.settings):
        yield run.trajectories.add(steps, joints.clock, {})
        if status == k.DONE:
            return

    run.begin(joints.state if started.beside is None else just_after(started), duration, sampled_angles(run.system))
    if mechanism.sampled:
        Sampler(run.held(), duration).lead()
    for steps, status in chain(run.first, _chunks(run.stepper, joints, run.parts, duration, run.room, longest)):
        yield from run.checked(steps, status)
        if status == k.DONE:
            return


class Run:
    """A stepper in basic coordinates with the parts that switch, and what becomes of each chunk of its steps."""

    stepper: Stepper

    def __init__(self, started: InitialState, tolerance: float, static: bool = False) -> None:
        self.started, self.tolerance = started, tolerance
        self.workspace, self.system = workspace, system = started.workspace, started.workspace.system
        self.spins = tuple((started.rows & system.mask("spin")).nonzero()[0].tolist())
        unknown = np.concatenate([started.rows, np.ones(len(system.forces.variables), np.bool_)])
        shown = workspace.values | {DYNAMIC: float(not static), ALONG: float(started.driven)}
        self.stage = Stage(shown, unknown, undetermined_forces(workspace, started.regular, started.rows, started.lifts))
        self.trajectories = _Trajectories(started, self.stage, tolerance)
        self.room = max(4, min(1024, _CHUNK_CELLS // ((order_for(tolerance) + 1) * workspace.n)))
        # Where the drives decide the motion, their own efforts keep the matrix regular at an unknown load's poles.
        self.settings = started.settings | {SOLVING: float(not started.driven)}
        self.parts: Transitions | None = None

    def begin(self, state: Floats, duration: float, wound: tuple[Expr, ...] | None, order: int | None = None) -> None:
        """With `wound`, it can halt at any time, and knows the turns of those angles there."""
        started, workspace, unknown = self.started, self.workspace, self.stage.active
        self.program = program = self.system.cached(MotionProgram, started.moving, self.spins, wound)
        active = np.concatenate([np.ones(workspace.n, np.bool_), started.rows[program.indices], unknown[workspace.m :]])
        clock, settings = float(state[self.system.T][0]), self.settings | {DUE: NEVER}
        self.stepper = stepper = Stepper(
            workspace, program, settings, state, clock, active, self.tolerance, started.redundant, order
        )
        stepper.bridging.bridge = started.bridge
        self.first = [] if started.beside is None else [(first_step(started, stepper), k.FULL)]
        if any(guard.part for guard in program.guards):
            self.parts = Transitions(ActiveSet(started, stepper, self.stage, duration))
            stepper.on_guard = self.parts.answer
            self.parts.start()

    def held(self) -> Held:
        return Held(self.started, self.stepper, self.parts, self.stage)

    def checked(self, steps: Steps, status: int) -> Iterator[Trajectory]:
        """The trajectory of a chunk, as far as it holds. Then, if the run cannot go on, the error that says why."""
        stepper, parts, trajectory = self.stepper, self.parts, None
        if len(steps.table):
            if self.spins and not self.started.driven:
                self._check_spins()
            trajectory = self.trajectories.add(steps, stepper.clock, stepper.bridging.hand_over())
            if parts:
                parts.active.log.hand_over(trajectory)
                trajectory.redundant |= bool(parts.active.gaps or parts.active.frictions)
        if parts and (kept := determined(parts, trajectory)) is not trajectory:
            trajectory, status = kept, k.GUARDED
        if trajectory:
            yield trajectory
        if status not in (k.DONE, k.FULL):
            rows = parts.active.rows if parts else self.started.rows
            raise stepper.refusal or _failure(self.started, stepper, status, rows)

    def _check_spins(self) -> None:
        workspace, stepper = self.workspace, self.stepper
        terms = np.nan_to_num(abs(stepper.W[1 : stepper.clock_slot, :3]))
        inertial = terms[: workspace.n, 1:].max() ** np.array([1, 1.5, 2])
        load = np.maximum(terms[workspace.n :].max(axis=0), inertial)
        held = terms[workspace.n + self.program.indices.searchsorted(self.spins)]
        if (torques := (held > faint_torque(workspace, load, inertial)).any(axis=1)).any():
            raise cannot_hold(workspace, np.isin(np.arange(workspace.m), np.array(self.spins)[torques]))


class _Trajectories:
    """Makes a trajectory of each chunk of steps, which goes on from the one before."""

    def __init__(self, started: InitialState, stage: Stage, tolerance: float) -> None:
        self.started, self.stage, self.tolerance = started, stage, tolerance
        self.last: Trajectory | None = None

    def add(self, steps: Steps, end: float, bridges: dict[float, Bridge]) -> Trajectory:
        started, last = self.started, self.last
        angles = last.windings[1][:, -1] if last else started.state[started.workspace.system.ANGLES]
        ends = np.zeros((len(steps.table), 2))
        ends[:, 1] = steps.table[:, k.LENGTH]
        self.last = Trajectory(
            started.workspace,
            steps.polynomials,
            ends,
            np.append(steps.polynomials[:, -1, 0], end),
            crossed(steps.table),
            Origin(0, 0.0, angles),
            [self.stage],
            self.tolerance,
            started.redundant,
            start=(last.start or (last.thinned(np.zeros(1, np.int64))[0], 0.0)) if last else None,
            driven_by=started.moving if started.driven else None,
            bridges=bridges,
        )
        return self.last


def recovers(parts: Transitions | None, status: int, step: int) -> bool:
    """Whether a stepper that is stuck can go on, once the parts that switch have been chosen afresh."""
    is_stuck = status in (CHATTER, k.DEFICIENT, k.STALLED)
    return bool(parts and is_stuck and not parts.stepper.refusal and parts.recover(step))


def _chunks(
    stepper: Stepper, joints: JointSteps, parts: Transitions | None, duration: float, room: int, longest: float
) -> Iterator[tuple[Steps, int]]:
    """Series steps, in joint coordinates where those serve; or, while stiffness holds them back, implicit ones."""
    patience = 0
    waited = 0
    trial = min(room, _FIRST_TRIAL)  # the series steps before stiffness is next looked for
    while True:
        steps, status = stepper.run(duration, trial, longest)
        if status == k.FULL and trial < room and not looks_stiff(steps) and not joints.would_pay(steps):
            steps, status = stepper.run(duration, room, longest, earlier=steps)
        if recovers(parts, status, len(steps.table)):
            yield steps, k.FULL
            continue
        yield steps, status
        if parts:
            parts.active.rescale()
        usual, waited = float(np.mean(steps.table[-64:, k.LENGTH])), waited + 1
        trial = room
        if duration - stepper.clock > 3 * room * usual and waited > patience and looks_stiff(steps):
            implicit, begun = Implicit(stepper, usual), stepper.clock
            while implicit.paying:
                yield implicit.run(duration, room)
            paid = stepper.clock - begun > room * usual
            patience = 0 if paid else 2 * patience + 1
            trial = min(room, _AFTER_OTHERS) if paid else room
            waited = 0
        elif duration - stepper.clock > _HOPELESS * usual and (
            patience > 6 or (not looks_stiff(steps) and waited > 20)
        ):
            yield Steps(steps.polynomials[:0], steps.table[:0]), _TOO_SLOW
        elif joints.would_pay(steps):
            begun = stepper.clock
            for chunk in joints.from_stepper(stepper):
                yield chunk
                if parts:
                    parts.active.rescale()
            trial = min(room, _AFTER_OTHERS) if stepper.clock - begun > _AFTER_OTHERS * usual else room


def _place_of_drives(workspace: Workspace, state: Floats) -> str:
    system, values, places = workspace.system, workspace.linearise(state).values, []
    for name, drive in workspace.mechanism.drives.items():
        (row,) = system.rows_of("drive", name)
        value = workspace.model.units.show(values[row] * system.rows[row].scale, drive.on.dimension)
        places.append(f"{drive.on.text} = {value}")
    return listing(places, len(places))


def _failure(started: InitialState, stepper: Stepper, status: int, rows: Flags) -> AnalysisError:
    """Why the run cannot go on, in the mechanism's terms."""
    workspace = started.workspace
    system = started.workspace.system
    state = started.state.copy()
    stepper.store(state)
    key_of = workspace.model.key_of
    when = f"At t = {workspace.model.units.show(stepper.clock, dim.TIME, 9)}"
    fastest = workspace.movers(np.nan_to_num(state[system.V]) + TINY, 0.3)
    if status == CHATTER and stepper.failed and isinstance(stepper.failed.part, Gap):
        return AnalysisError(
            f"{when}, {no_consistent_contact(system, stepper.failed.part)}.", key=key_of([stepper.failed.part.name])
        )
    ahead = state.copy()  # a step falls just short of where a formula has no value
    ahead[system.Q] += _JUST_AHEAD * stepper.clock * state[system.V]
    ahead[system.T] *= 1 + _JUST_AHEAD
    failing = failing_formula(system, lambda formulas: workspace.evaluate(formulas, ahead), _NEAR_OVERFLOW)
    if failing and abs(state[system.Q]).max() < _RUN_AWAY:
        return AnalysisError(f"{when}, {failing[1]}", key=key_of(failing[:1]))
    rubbing = [each.name for each in system.forces.frictions if not each.is_sign and not started.driven]
    if status == CHATTER and not rubbing:
        return AnalysisError(
            f"{when}, a sign, abs, min or max in a force on {fastest} switches back as soon as it has switched. "
            "Round it off with tanh, or use a joint's friction, which can stick.",
            key=key_of(fastest),
        )
    if status != CHATTER and np.isfinite(state).all() and abs(state[system.Q]).max() < _RUN_AWAY:
        entries, held = workspace.linearise(state).entries, rows & ~system.mask("stick", "sign")
        if workspace.rank(entries, held, FLAT) < workspace.rank(workspace.linearise(started.regular).entries, held):
            bound = workspace.redundant_constraints(entries, held, FLAT)
            parts = listing(workspace.parts(bound & ~system.mask("drive")))
            drives = workspace.parts(bound & system.mask("drive"))
            if drives and (workspace.mechanism.motors or len(drives) > 1):
                return AnalysisError(
                    f"{when}, the path leaves the workspace at {_place_of_drives(workspace, state)}: {parts} come to "
                    "a limit position. Keep the path within reach, or end it earlier.",
                    key=key_of(drives),
                )
            if drives:
                return AnalysisError(
                    f"{when}, the drive {listing(drives)} pushes {parts} into a limit position, "
                    "where the mechanism locks. "
                    "End the run earlier, or keep the drive within the range that 'linkwright check' gives.",
                    key=key_of(drives),
                )
            return AnalysisError(
                f"{when}, {parts} come to a singular pose with no one smooth way on. "
                "Change a length or the start a little.",
                key=key_of(parts),
            )
        for name, equations in system.joint_equations.items():
            if equations.breakdown and workspace.evaluate([equations.breakdown.margin], state)[0] < 0:
                return AnalysisError(
                    f"{when}, {equations.breakdown.clause}. End the run before that.", key=key_of([name])
                )
        has_light_part = massless_motion(workspace, started.regular, rows, FLAT)  # so only less is a sign of anything
        if free := massless_motion(workspace, state, rows, DEPENDENT if has_light_part else FLAT):
            return AnalysisError(
                f"{when}, {free} can move without moving any mass, so its speed has no bound. That is a singular pose, "
                "as where links with no mass come into line. Give it a mass or an inertia.",
                key=key_of(free),
            )
    elif abs(state[system.V]).max() * stepper.clock > _RUN_AWAY * abs(state[system.Q]).max():  # it gets there at once
        return AnalysisError(f"{when}, {fastest} would run off to infinity. End the run earlier.", key=key_of(fastest))
    if rubbing and status in (CHATTER, k.DEFICIENT, k.STALLED):
        return AnalysisError(f"{when}, {no_consistent_friction(workspace, rubbing)}.", key=key_of(rubbing))
    if status == _TOO_SLOW:
        return AnalysisError(
            f"{when}, {fastest} changes so fast that the rest of the run would take over {_HOPELESS:.0e} steps. "
            "Look for a force that feeds the motion, or ask for a shorter duration.",
            key=key_of(fastest),
        )
    return AnalysisError(
        f"{when}, the force on {fastest} grows without bound, or has no value. Look for a division by zero, a distance "
        "that reaches zero, a root of a negative number, or a disk that falls flat.",
        key=key_of(fastest),
    )
