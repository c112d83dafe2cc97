"""Small motions about an equilibrium or a steady motion: x' = A x, whose solutions are shape * exp(eigenvalue * t)."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from linkwright import dimensions as dim
from linkwright.algebra import expr as ex
from linkwright.algebra.calculus import dot
from linkwright.algebra.rank import NEARLY_SINGULAR
from linkwright.analyses.modes.held_time import check_forces, check_held, roots_at_rest
from linkwright.analyses.modes.linearisation import Linearisation, timed_rows
from linkwright.analyses.modes.mode_shapes import shapes, swing
from linkwright.analyses.modes.named_states import NamedStates
from linkwright.analyses.modes.operating_point import along_a_run, operating_point
from linkwright.analyses.modes.spectrum import Complexes, spectrum
from linkwright.analyses.modes.steadiness import StateSpace, Symmetry
from linkwright.analyses.modes.steady import accelerating, steady_motion
from linkwright.analyses.modes.stiffness import balance_of, slowest_rate
from linkwright.analyses.modes.trim import trimmed
from linkwright.errors import AnalysisError, listing
from linkwright.forces.motors import RunningMotor
from linkwright.kernel.layout import Flags, Floats
from linkwright.model.model import Model, expect_model, locating_errors
from linkwright.precision import LONG_ROUNDING, SHORT_ROUNDING, TINY, TOUCHING
from linkwright.results.modes import Mode, Modes
from linkwright.results.motion import Motion
from linkwright.solver.dynamics.initial_state import InitialState, initial_state
from linkwright.solver.equilibrium.moves import Bounds
from linkwright.solver.equilibrium.search import distance, nearest
from linkwright.solver.kinematics.assembly import assemble
from linkwright.solver.kinematics.idle_spins import cannot_hold, faint_torque
from linkwright.solver.kinematics.integrability import reach_of
from linkwright.solver.kinematics.mobility import mobility_of
from linkwright.solver.output.record import Record, Samples
from linkwright.solver.trajectory import Origin, Stage, Trajectory
from linkwright.solver.velocities import massless_motion
from linkwright.solver.workspace import Workspace, system_of
from linkwright.system.compile.flows import targets
from linkwright.system.states import refuse_sampled
from linkwright.system.system import CONSTRAINTS, System

MOST_COORDINATES = 1000  # the matrices are dense
_ROUNDING_AT_REST = 1e-12  # in the matrix of the linear equations, whose largest entries are about 1
_ROUNDING_IN_MOTION = 1e-11  # the same about a steady motion, whose symmetry is itself computed
_UNSTEADY = 1e-8  # a start that is further from a steady motion gets a note; a nearer one differs by rounding
_TURNING = 1e-7  # of the speed: a slower turn of the axes is rounding in the symmetry
_MASSLESS = 1e-11  # beside the largest mass, at a pose that is only as exact as the search
_INSTANT = 1e-9  # of the typical time: the length of the one step that stands for a steady motion
_FAINT_ACCELERATION = 1e-19  # of a typical one: it gives a direction, and is below the rounding of every force
_PULL_ROUNDING = 1e-9  # of a typical force: a contact that pulls by less does not lift off
_AT_KINK = 1e-12  # a switch whose argument is smaller is at its corner, but for rounding


@locating_errors
def modes(model: Model) -> Modes:
    """Frequencies, damping, stability and mode shapes.

    They are about the start state if that is a steady motion, and otherwise about the nearest equilibrium.
    Contacts count as closed, a stop holds if the mechanism rests on it, and dry friction counts only where it slides.
    """
    expect_model(model)
    return modes_about(model)[0]


def modes_about(model: Model, trims: Sequence[str] | None = None) -> tuple[Modes, Linearisation]:
    """The modes, and the linearisation at their pose. With `trims`, that is the start, which those are to hold."""
    refuse_sampled(
        model.mechanism, "so it has no continuous linear form. Make it a parameter, to linearize what it acts on."
    )
    if (count := len(system_of(model).q)) > MOST_COORDINATES:
        raise AnalysisError(f"modes takes up to {MOST_COORDINATES} coordinates, and this model has {count}.")
    started = initial_state(model, tight=True)
    with np.errstate(all="ignore"):
        try:
            start = _start(started)
            if model.mechanism.states or trims is not None:
                return _in_named_states(started, start.linear, trims)
            space, symmetry, notes = _with_friction(started, start)
        except np.linalg.LinAlgError:
            raise AnalysisError(
                "At the start, a force or its slope has no value. Look for a division by zero, a distance of zero or "
                "the root of zero, and start the mechanism a little off that pose."
            ) from None
    linear, workspace = space.linear, started.workspace
    _check_regular(start.linear, linear)
    _check_spins(linear)

    with np.errstate(all="ignore"):
        check_held(linear, _held_laws(linear))
        check_forces(linear, roots_at_rest)
        A = balance_of(space, symmetry.twists if symmetry else space.at_rest, start.linear.typical_rate).A
        neutral, rounding = (
            (symmetry.neutral(space), _ROUNDING_IN_MOTION) if symmetry else (A[:, :0], _ROUNDING_AT_REST)
        )
        found = spectrum(A, linear.positions, neutral, slowest_rate(linear, start.linear.typical_rate), rounding)
    # A gear's phase, a wheel's distance or a held spin looks like a position that can change, though it cannot.
    zeros = found.zeros
    if linear.positions > linear.speeds:
        slips = mobility_of(model).positions - reach_of(model).positions
        slips += int(np.count_nonzero(workspace.system.mask("spin") & linear.bounds.rows))
        zeros -= min(slips, linear.positions - linear.speeds, zeros)
    moves = linear.changes[: workspace.n, :-1] @ found.vectors
    if (
        not symmetry
        and (found.roots.real > 0).any()
        and distance(workspace, start.linear.state, space.linear.state) > TOUCHING
    ):
        notes.append("This is the equilibrium nearest to the start. To find a stable one, start nearer to it.")
    return _result(start.linear, linear, symmetry is not None, found.roots, moves, zeros, notes), linear


def _in_named_states(
    started: InitialState, start: Linearisation, trims: Sequence[str] | None
) -> tuple[Modes, Linearisation]:
    workspace, notes = start.workspace, list[str]()
    timed = workspace.system.cached(timed_rows) & (not start.bounds.clock)
    if prescribed := [*_unsteady_drives(workspace), *workspace.parts(timed)]:
        raise AnalysisError(
            f"There are no modes: the motion that is prescribed in time by {listing(prescribed)} is not steady. "
            "Leave that motion out, or use 'linkwright simulate'.",
            key=workspace.model.key_of(prescribed),
        )
    named, steady = operating_point(started, start, notes) if trims is None else trimmed(start, trims, notes)
    linear, A = named.linear, named.scaled
    _check_regular(start, linear)
    _check_spins(linear)
    check_forces(linear, lambda at: np.linalg.eigvals(NamedStates(at, steady, named.names).scaled).astype(complex))
    found = spectrum(A, len(named.positions), A[:, :0], slowest_rate(linear, linear.typical_rate), _ROUNDING_IN_MOTION)
    moves = (named.basis[workspace.system.Q] * named.scales) @ found.vectors
    moves[abs(moves) < LONG_ROUNDING] = 0.0  # in some modes only the states change
    return _result(start, linear, steady, found.roots, moves, found.zeros, notes), linear


def _result(
    start: Linearisation,
    linear: Linearisation,
    steady: bool,
    roots: Complexes,
    moves: Complexes,
    zeros: int,
    notes: list[str],
) -> Modes:
    workspace, motion = linear.workspace, _one_row(start, linear, steady)
    return Modes(
        workspace.model,
        "steady motion" if steady else "equilibrium",
        [Mode(complex(root) * linear.typical_rate, shape) for root, shape in zip(roots, shapes(linear, moves))],
        zeros,
        [*notes, *_caveats(linear, motion)],
        motion,
        workspace,
        partial(swing, linear, moves),
    )


def _start(started: InitialState) -> StateSpace:
    """With every contact closed, and with time running and the drives at their rates if all of those are constant."""
    workspace, system = started.workspace, started.workspace.system
    rows = system.mask(*CONSTRAINTS, "drive") | (system.mask("spin") & started.rows)
    state = (assemble(workspace.model).touching if (rows & ~started.rows).any() else started.state).copy()
    rates = np.zeros(workspace.m)
    aims = np.where(system.mask("drive"), workspace.linearise(state).values, 0.0)
    clock = 0.0
    if _unsteady_drives(workspace):
        state[system.V] = 0.0
    else:
        clock = float(system.cached(timed_rows).any())
        for i, target in system.cached(targets).items():
            rates[i] = started.settings[target.rate] * rows[i]
    return StateSpace(Linearisation(workspace, state, Bounds(rows, aims, rates, clock=clock, bridge=started.bridge)))


def _with_friction(started: InitialState, start: StateSpace) -> tuple[StateSpace, Symmetry | None, list[str]]:
    """The steady motion or equilibrium, with the frictions that slide in it. Without them, if they would end it."""
    linear, notes = start.linear, list[str]()
    try:
        plain, kind = _steady(started, start, notes) or (_equilibrium(start), None)
    except AnalysisError:
        if not (running := _run_up(started, linear)):
            raise
        return *running, ["There is no equilibrium. This is the steady motion that the motors run up to."]
    if sliding := plain.linear.slipping():
        # From the state just found, at which each slip has a direction.
        with suppress(AnalysisError, np.linalg.LinAlgError):
            rubbing = StateSpace(
                Linearisation(linear.workspace, plain.linear.state, plain.linear.bounds._replace(sliding=sliding))
            )
            space, symmetry = (kind and _steady(started, rubbing, [])) or (_equilibrium(rubbing), None)
            if space.linear.slipping() == sliding:
                return space, symmetry, notes
    return plain, kind, notes


def _run_up(started: InitialState, start: Linearisation) -> tuple[StateSpace, Symmetry] | None:
    """A motor with a law of its own finds its speed by itself, so [start] need not give that."""
    workspace = start.workspace
    if not workspace.mechanism.of_kind(RunningMotor) or _unsteady_drives(workspace):
        return None
    for later in along_a_run(started, start):
        rubbing = Linearisation(workspace, later.state, later.bounds._replace(sliding=later.slipping()))
        if later.state[workspace.system.V].any() and (found := steady_motion(StateSpace(rubbing))):
            return found
    return None


def _unsteady_drives(workspace: Workspace) -> list[str]:
    drives = workspace.mechanism.drives.values()
    curves = {drive.name: drive.acceleration if drive.motion is None else dot(dot(drive.motion)) for drive in drives}
    return [name for name, x in curves.items() if ex.kinds_of(x) & ex.TIME or workspace.constants([x])[0]]


def _held_laws(linear: Linearisation) -> Flags:
    """The rows of the drives that are held still, though their `motion` moves them."""
    workspace = linear.workspace
    laws = np.zeros(workspace.m, np.bool_)
    for name, drive in workspace.mechanism.drives.items():
        if drive.motion is not None and ex.kinds_of(drive.motion) & ex.TIME:
            laws[workspace.system.rows_of("drive", name)] = True
    moving = linear.bounds.clock or linear.bounds.rates.any()
    return laws & (not moving)


def _steady(started: InitialState, start: StateSpace, notes: list[str]) -> tuple[StateSpace, Symmetry] | None:
    linear, workspace, system = start.linear, started.workspace, started.workspace.system
    if unsteady := _unsteady_drives(workspace):
        notes.append(f"The drives are held at their start values, since {listing(unsteady)} has no constant speed.")
    if not (speed := abs(linear.state[system.V]).max()):
        return None
    driving = workspace.parts(linear.bounds.rates != 0)
    if found := steady_motion(start):
        space, symmetry = found
        off = abs(space.linear.state - linear.state)[system.V].max() / speed
        if max(off, distance(workspace, linear.state, space.linear.state)) > _UNSTEADY:
            notes.append("The start is not quite steady. This is the steady motion that it leads to.")
        if space.linear.speeds and (turning := _turning(workspace, symmetry, speed)):
            notes.append(f"The modes are as seen from axes that turn with the motion, at {turning}.")
        return found
    held = f"the drives ({listing(driving)}) are held still" if driving else "its velocities are left out"
    notes.append(f"The start leads to no steady motion, so {held}.")
    return None


def _turning(workspace: Workspace, symmetry: Symmetry, speed: float) -> str:
    rates = np.linalg.norm(symmetry.twists[:, :3], axis=1)
    return listing(workspace.model.units.show(rate, dim.ANGLE.rate()) for rate in rates if rate > _TURNING * speed)


def _equilibrium(start: StateSpace) -> StateSpace:
    workspace = start.linear.workspace
    state = start.linear.state.copy()
    bounds = start.linear.bounds
    system = workspace.system
    state[system.V] = 0.0
    still = StateSpace(Linearisation(workspace, state, bounds._replace(rates=0 * bounds.rates, clock=0.0)))
    velocities, accelerations = still.linear.state[system.V], still.linear.state[system.A]
    if velocities.any():
        raise AnalysisError(
            f"There is no equilibrium and no steady motion: a constraint keeps {workspace.movers(velocities)} moving. "
            "Write it as a drive, which can be held still.",
            key=workspace.model.key_of(workspace.movers(velocities)),
        )
    if (found := nearest(accelerating(still, still.at_rest))) is None:
        moving = workspace.movers(accelerations + TINY, 0.1)
        raise AnalysisError(
            f"No equilibrium was found: the forces keep moving {moving}. "
            "Add a spring, a stop or a drive that holds it, or sketch it nearer to where it rests. "
            "A spring's distance must not be zero there. "
            "For a steady motion with no drive, [start] needs its velocities and its pose, to 0.2%."
            + " Dry friction is left out, so it holds nothing." * bool(system.forces.frictions)
            + " For a motor whose speed varies in each turn, use 'linkwright simulate --periodic'."
            * bool(workspace.mechanism.of_kind(RunningMotor)),
            key=workspace.model.key_of(moving),
        )
    return found.space


def _check_regular(start: Linearisation, linear: Linearisation) -> None:
    workspace, rows = linear.workspace, start.bounds.rows
    entries = workspace.linearise(linear.regular).entries
    if workspace.rank(entries, rows, NEARLY_SINGULAR) < workspace.rank(
        workspace.linearise(start.regular).entries, rows, NEARLY_SINGULAR
    ):
        parts = listing(workspace.parts(workspace.redundant_constraints(entries, rows, NEARLY_SINGULAR)))
        raise AnalysisError(
            f"The equilibrium is at a singular pose of {parts}, "
            "from which no one smooth motion leads. Change a length or a load a little.",
            key=workspace.model.key_of(parts),
        )
    if free := massless_motion(workspace, linear.regular, linear.bounds.rows, _MASSLESS):
        raise AnalysisError(
            f"At the equilibrium, {free} can move without moving any mass, so it has no frequency. "
            "Give it a mass or an inertia.",
            key=workspace.model.key_of(free),
        )
    for name, square in workspace.system.cached(_distances):
        if workspace.evaluate([square], linear.state)[0] < (TOUCHING * workspace.system.size) ** 2:
            raise AnalysisError(
                f"At the equilibrium the two ends of {name} meet, so its force has no direction, and no frequency. "
                "Move one of its ends a little.",
                key=workspace.model.key_of([name]),
            )


def _distances(system: System) -> list[tuple[str, ex.Scalar]]:
    """The square of each distance that a force acts along. A spring of no length needs none."""
    ends = [
        (each.name, system.quantities.resolve(on.value)) for each in system.mechanism.applied for on in each.positions
    ]
    roots = {node for node in ex.nodes_of(system.equations, ex.COORDINATE) if node.op == "sqrt"}
    return [(name, x.args[0]) for name, x in ends if isinstance(x, ex.Expr) and x in roots]


def _check_spins(linear: Linearisation) -> None:
    workspace, system = linear.workspace, linear.workspace.system
    forces = abs(linear.state[system.MULTIPLIERS][: workspace.m])
    load = np.maximum(forces.max(initial=0.0), linear.load_rate**2)
    rounding = faint_torque(workspace, load, abs(linear.state[system.A]).max()) + LONG_ROUNDING * linear.typical_rate**2
    if (twisted := system.mask("spin") & (forces > rounding)).any():
        raise cannot_hold(workspace, twisted)


def _one_row(start: Linearisation, linear: Linearisation, steady: bool) -> Motion:
    workspace, system = linear.workspace, linear.workspace.system

    def standing(linear: Linearisation, accelerations: Floats) -> Trajectory:
        state, series = linear.state, np.zeros((1, workspace.n + 1, 5))
        series[0, :-1, :3], series[0, -1, 1] = np.column_stack([state[system.Q], state[system.V], accelerations / 2]), 1
        stage = Stage(linear.values, np.append(linear.bounds.rows, np.ones(len(system.forces.variables), np.bool_)))
        ends = np.array([0.0, (_INSTANT if steady else 1.0) / linear.typical_rate])
        origin = Origin(0, 0.0, state[system.ANGLES])
        redundant = len(linear.kept) < int(linear.bounds.rows.sum())
        bridges = {0.0: linear.bridge} if linear.bridge else {}
        return Trajectory(
            workspace, series, ends[None], ends, [], origin, [stage], SHORT_ROUNDING, redundant, bridges=bridges
        )

    # At rest, rate(a, b) is read along the acceleration: so a single freedom gets one that is too small to matter.
    faint = _FAINT_ACCELERATION * linear.typical_rate**2 * linear.changes[system.Q, 0] * (linear.speeds == 1)
    trajectory = standing(linear, linear.state[system.A] if steady else faint)
    trajectory.start = standing(start, start.state[system.A]), 0.0
    rows = Samples(trajectory, np.zeros(1, np.int64), np.zeros(1), slice(None))
    record = Record(workspace, [rows], lambda: [(trajectory, 0.0, 0.0)], list)
    record.check_tables()
    return Motion("modes", workspace.model, record, None)


def _caveats(linear: Linearisation, motion: Motion) -> Iterator[str]:
    workspace, system, mechanism = linear.workspace, linear.workspace.system, linear.workspace.mechanism
    rows, values = linear.bounds.rows, workspace.linearise(linear.state).values
    if linear.bridge:
        yield "This pose is a change point, where branches cross. The modes are those of the branch of the start."
    for spin in mobility_of(workspace.model).spins:
        if spin.has_inertia and spin.is_balanced and spin.offset > TOUCHING:
            yield (
                f"The spin of {listing(spin.bodies)} is out of balance by "
                f"{workspace.model.units.show(spin.offset * system.size, dim.LENGTH, 2)}, which may be only rounding. "
                "That can give it a very slow mode, stable or not. Give the points and centres more digits."
            )
    if plays := system.geometry.coordinates.plays:
        yield f"The play in {listing(plays)} is left out. These modes hold while a load keeps it taken up."
    if resting := workspace.parts(system.mask("stop") & rows):
        yield f"The mechanism rests on {listing(resting)}, which holds it in these modes."
    if touching := workspace.parts(system.mask("stop") & ~rows & (values < TOUCHING)):
        yield f"The mechanism just touches {listing(touching)}, which is left out of these modes."
    contacts = [
        name for name, joint in mechanism.joints.items() if f"{name}.normal" in motion.source.names and joint.lift_off
    ]
    rounding = _PULL_ROUNDING * linear.typical_rate**2 * system.forces.unit / system.size
    if pulling := [name for name in contacts if motion[f"{name}.normal"][0] < -rounding]:
        yield f"Contacts count as closed, but {listing(pulling)} would have to pull, so it would lift off."
    frictions = [each for each in system.forces.frictions if each.is_sign or workspace.constants([each.coefficient])[0]]
    counted, slipping = dict(linear.bounds.sliding), dict(linear.slipping())
    if still := [each.name for each in frictions if each not in slipping]:
        yield f"Dry friction in {listing(still)} is left out. At rest it has no linear form, and may hold the parts."
    if braking := [each.name for each in frictions if each in slipping and each not in counted]:
        yield f"Dry friction in {listing(braking)} is left out, since with it no motion near this one is steady."
    rubbing = {each.name for each in frictions}
    parts = {each.name: [*each.formulas, *(on.value for on in each.positions)] for each in mechanism.applied}
    parts |= {name: [equation.value] for name, equation in mechanism.constraints.items()}
    parts |= {name: [state.rate] for name, state in mechanism.states.items()}
    resolved = {name: list(map(system.quantities.resolve, xs)) for name, xs in parts.items()}
    timed = [name for name, xs in resolved.items() if any(ex.kinds_of(x) & ex.TIME for x in xs)]
    if timed and not linear.bounds.clock:
        yield f"Time is held at zero in {listing(timed)}."
    if kinked := [name for name, xs in resolved.items() if name not in rubbing and _has_kink(linear, xs)]:
        yield f"The force of {listing(kinked)} has a corner or a jump at this pose, so the modes may not hold."


def _has_kink(linear: Linearisation, expressions: list[ex.Scalar]) -> bool:
    switches = [node.args[0] for node in ex.nodes_of(expressions, ex.SWITCH) if node.op == "sign"]
    return bool(switches) and bool((abs(linear.workspace.evaluate(switches, linear.state)) < _AT_KINK).any())
