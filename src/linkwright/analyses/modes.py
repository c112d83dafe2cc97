"""Small motions about an equilibrium or a steady motion: x' = A x, whose solutions are shape * exp(eigenvalue * t)."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from linkwright import dimensions as dim
from linkwright.algebra import expr as ex
from linkwright.algebra.calculus import dot
from linkwright.analyses.assembly import assemble
from linkwright.analyses.equilibrium import FARTHEST, search
from linkwright.analyses.instance import Instance, system_of
from linkwright.analyses.integrability import reach_of
from linkwright.analyses.launch import Launch, launch
from linkwright.analyses.linearisation import Bounds, Differential, Linearisation
from linkwright.analyses.mobility import mobility_of
from linkwright.analyses.record import Record, Rows
from linkwright.analyses.sampling import expression
from linkwright.analyses.settling import is_closed, settle
from linkwright.analyses.spectrum import Complexes, spectrum
from linkwright.analyses.steadiness import Flow, Symmetry, symmetry_near
from linkwright.analyses.trajectory import Origin, Stage, Trajectory
from linkwright.analyses.velocities import massless_motion
from linkwright.errors import AnalysisError, listing
from linkwright.kernel.layout import Floats
from linkwright.model.model import Model
from linkwright.results.modes import Mode, Modes
from linkwright.results.motion import Motion
from linkwright.system.programs import targets
from linkwright.system.system import CONSTRAINTS

MOST_COORDINATES = 1000  # the matrices are dense
_NEARLY = 2e-3  # a start that is this near to a steady motion was meant to be one


def modes(model: Model) -> Modes:
    """Frequencies, damping, stability and mode shapes.

    They are about the start state if that is a steady motion, and otherwise about the nearest equilibrium.
    Contacts count as closed, a stop holds if the mechanism rests on it, and dry friction is left out.
    """
    if (count := len(system_of(model).q)) > MOST_COORDINATES:
        raise AnalysisError(f"modes takes up to {MOST_COORDINATES} coordinates, and this model has {count}.")
    started, notes = launch(model), list[str]()
    with np.errstate(all="ignore"):
        try:
            start = _start(started)
        except np.linalg.LinAlgError:
            raise AnalysisError(
                "At the start, a force or its slope has no value. Look for a division by zero, a distance of zero or "
                "the root of zero, and start the mechanism a little off that pose."
            ) from None
        flow, symmetry = _steady(started, start, notes) or (_equilibrium(start), None)
    linear, instance = flow.linear, started.instance
    _check_regular(start.linear, linear)

    A = flow.relative(symmetry.twists if symmetry else flow.at_rest)[1]
    found = spectrum(A, symmetry.neutral(flow), 1e-11) if symmetry else spectrum(A, A[:, :0], 1e-12)
    # A gear's phase or a wheel's distance looks like a position that can change, though it cannot.
    zeros = found.zeros
    if linear.positions > linear.speeds:
        slips = mobility_of(model).positions - reach_of(model).positions
        zeros -= min(slips, linear.positions - linear.speeds, zeros)
    moves = linear.changes[: instance.n, :-1] @ found.vectors
    if not symmetry and (found.roots.real > 0).any() and _distance(start, flow) > 1e-9:
        notes.append("This is the equilibrium nearest to the start. To find a stable one, start nearer to it.")
    motion = _one_row(start.linear, linear, steady=symmetry is not None)
    return Modes(
        instance.model,
        "steady motion" if symmetry else "equilibrium",
        [Mode(complex(root) * linear.pace, shape) for root, shape in zip(found.roots, _shapes(linear, moves))],
        zeros,
        [*notes, *_caveats(linear, motion)],
        motion,
        instance,
        partial(_swing, linear, moves),
    )


def _start(started: Launch) -> Flow:
    """With every contact closed, and the drives at their rates if all of those are constant."""
    instance, system = started.instance, started.instance.system
    rows = system.mask(*CONSTRAINTS, "drive") | (system.mask("spin") & started.rows)
    state = (assemble(instance.model).touching if (rows & ~started.rows).any() else started.state).copy()
    rates, aims = np.zeros(instance.m), np.where(system.mask("drive"), instance.linearise(state)[0], 0.0)
    if _unsteady_drives(instance):
        state[system.V] = 0.0
    else:
        for i, target in system.cached(targets).items():
            rates[i] = started.settings[target.rate] * rows[i]
    return Flow(Linearisation(instance, state, Bounds(rows, aims, rates)))


def _unsteady_drives(instance: Instance) -> list[str]:
    drives = instance.mechanism.drives.values()
    curves = {drive.name: drive.acceleration if drive.motion is None else dot(dot(drive.motion)) for drive in drives}
    return [name for name, x in curves.items() if ex.kinds_of(x) & ex.TIME or instance.constants([x])[0]]


def _still(start: Linearisation) -> Linearisation:
    state = start.state.copy()
    state[start.instance.system.V] = 0.0
    return Linearisation(start.instance, state, start.bounds._replace(rates=0 * start.bounds.rates))


def _steady(started: Launch, start: Flow, notes: list[str]) -> tuple[Flow, Symmetry] | None:
    linear, instance, system = start.linear, started.instance, started.instance.system
    if unsteady := _unsteady_drives(instance):
        notes.append(f"The drives are held at their start values, since {listing(unsteady)} has no constant speed.")
    if not (speed := abs(linear.state[system.V]).max()):
        return None
    driving = instance.parts(linear.bounds.rates != 0)
    try:
        symmetry = symmetry_near(start)
        driven = bool(driving) or _still(linear).state[system.V].any()
    except np.linalg.LinAlgError:
        symmetry = None
    if symmetry:
        flow = search(start, symmetry.twists, False, _NEARLY)
        off = np.inf if flow is None else abs(flow.linear.state - linear.state)[system.V].max() / speed
        if off > _NEARLY:
            flow = _nearest(start, symmetry.twists) if driven else None
        if flow is not None:
            if max(off, _distance(start, flow)) > 1e-8:
                notes.append("The start is not quite steady, so this is the nearest steady motion.")
            if flow.linear.speeds and (turning := _turning(instance, symmetry, speed)):
                notes.append(f"The modes are as seen from axes that turn with the motion, at {turning}.")
            return flow, symmetry
    held = f"the drives ({listing(driving)}) are held still" if driving else "its velocities are left out"
    notes.append(f"The start leads to no steady motion, so {held}.")
    return None


def _turning(instance: Instance, symmetry: Symmetry, speed: float) -> str:
    rates = np.linalg.norm(symmetry.twists[:, :3], axis=1)
    return listing(instance.model.units.show(rate, dim.ANGLE.rate()) for rate in rates if rate > 1e-7 * speed)


def _equilibrium(start: Flow) -> Flow:
    still = Flow(_still(start.linear))
    instance, state = still.linear.instance, still.linear.state
    if state[instance.system.V].any():
        raise AnalysisError(
            f"There is no equilibrium and no steady motion: a constraint keeps {instance.movers(state[instance.system.V])} "
            "moving. Write it as a drive, which can be held still."
        )
    if (flow := _nearest(still, still.at_rest)) is None:
        raise AnalysisError(
            f"No equilibrium was found: the forces keep moving {instance.movers(state[instance.system.A] + 1e-300, 0.1)}. "
            "Add a spring, a stop or a drive that holds it, or sketch it nearer to where it rests. "
            "For a steady motion, give its velocities under [start]."
            + " Dry friction is left out, so it holds nothing." * bool(instance.system.forces.frictions)
        )
    return flow


def _nearest(start: Flow, twists: Floats) -> Flow | None:
    """The nearer of what Newton's method finds and where the mechanism would settle."""
    direct = search(start, twists, False)
    if direct is not None and _distance(start, direct) < 1e-9:
        return direct
    reach = FARTHEST if direct is None else 1.001 * _distance(start, direct)
    settled = search(start, twists, True, reach)
    if settled is not None and _distance(start, settled) <= reach:
        return settled
    return direct


def _distance(a: Flow, b: Flow) -> float:
    system, change = a.linear.instance.system, a.linear.state - b.linear.state
    return float(np.linalg.norm(np.append(change[system.Q], change[system.ANGLES])))


def _check_regular(start: Linearisation, linear: Linearisation) -> None:
    instance, rows = linear.instance, start.bounds.rows
    entries = instance.linearise(linear.state)[2]
    if instance.rank(entries, rows, 1e-4) < instance.rank(instance.linearise(start.state)[2], rows, 1e-4):
        raise AnalysisError(
            f"The equilibrium is at a singular pose of {listing(instance.parts(instance.stressed(entries, rows, 1e-4)))}, "
            "where the mechanism can move in more than one way. Change a length or a load a little."
        )
    if free := massless_motion(instance, linear.state, linear.bounds.rows, 1e-11):
        raise AnalysisError(
            f"At the equilibrium, {free} can move without moving any mass, so it has no frequency. "
            "Give it a mass or an inertia."
        )


def _one_row(start: Linearisation, linear: Linearisation, steady: bool) -> Motion:
    instance, system = linear.instance, linear.instance.system

    def standing(linear: Linearisation, accelerations: Floats) -> Trajectory:
        state, series = linear.state, np.zeros((1, instance.n + 1, 5))
        series[0, :-1, :3], series[0, -1, 1] = np.column_stack([state[system.Q], state[system.V], accelerations / 2]), 1
        stage = Stage(instance.values, np.append(linear.bounds.rows, np.ones(len(system.forces.readings), np.bool_)))
        ends, origin = np.array([0.0, 1e-9 / linear.pace]), Origin(0, 0.0, state[system.ANGLES])
        redundant = len(linear.kept) < np.count_nonzero(linear.bounds.rows)
        return Trajectory(instance, series, ends[None], ends, [], origin, [stage], 1e-15, redundant)

    # At rest, rate(a, b) is read along the acceleration: so a single freedom gets one that is too small to matter.
    faint = 1e-80 * linear.changes[system.Q, 0] * (linear.speeds == 1)
    trajectory = standing(linear, linear.state[system.A] if steady else faint)
    trajectory.start = standing(start, start.state[system.A]), 0.0
    rows = Rows(trajectory, np.zeros(1, np.int64), np.zeros(1), slice(None))
    record = Record(instance, [rows], lambda: [(trajectory, 0.0, 0.0)], list)
    record.check_tables()
    return Motion("modes", instance.model, record, None)


def _shapes(linear: Linearisation, moves: Complexes) -> Iterator[dict[str, complex]]:
    """The change of each position quantity, with the largest coordinate, else angle, else length as 1."""
    instance, system = linear.instance, linear.instance.system
    columns = {name: expression(instance, name) for name in system.quantities.columns if _is_position(instance, name)}
    slopes = Differential(system, list(columns.values())).along(instance, linear.state, np.arange(instance.n))
    dimensions = [instance.model.measure(name).dimension for name in columns]
    sizes = np.array([system.size**dimension.length for dimension in dimensions])
    named = np.array([name in instance.mechanism.coordinates for name in columns])
    angles, lengths = (np.array([each == kind for each in dimensions]) for kind in (dim.ANGLE, dim.LENGTH))
    for move in moves.T:
        shape = np.nan_to_num(slopes, posinf=0.0, neginf=0.0) @ move
        shares = abs(shape) / sizes / (abs(move).max() or 1.0)
        shape[shares < 1e-9] = 0
        if groups := [group for group in (named, angles, lengths) if (shares * group).max() > 1e-6]:
            shape /= shape[(shares * groups[0]).astype(np.float32).argmax()]
        yield dict(zip(columns, shape.tolist()))


def _is_position(instance: Instance, name: str) -> bool:
    x = instance.model.measure(name).value
    return name != "t" and not ex.order_of(x) and not ex.kinds_of(x) & ex.SUPPLIED


def _swing(linear: Linearisation, moves: Complexes, index: int, frames: int, amplitude: float) -> Floats:
    """Closed poses over one period of a mode, as (frames, state size). It is made smaller if it does not fit."""
    instance, system, bounds = linear.instance, linear.instance.system, linear.bounds
    closed = bounds.rows & np.array([row.order == 0 for row in system.rows], dtype=np.bool_)
    move = moves[:, index]
    if (largest := move[abs(move).argmax()]) != 0:
        turns = Differential(system, system.angles).along(instance, linear.state, np.arange(instance.n)) @ move
        move = move / largest / max(1.0, 0.5 * np.nan_to_num(abs(turns / largest)).max(initial=0.0))
    phases = np.exp(2j * np.pi * np.arange(frames) / frames)
    for size in amplitude * 0.5 ** np.arange(30):
        states = np.tile(linear.state, (frames, 1))
        states[:, system.Q] += size * np.outer(phases, move).imag
        if all(is_closed(instance, settle(instance, state, closed, bounds.aims)) for state in states):
            break
    return states


def _caveats(linear: Linearisation, motion: Motion) -> Iterator[str]:
    instance, system, mechanism = linear.instance, linear.instance.system, linear.instance.mechanism
    rows, values = linear.bounds.rows, instance.linearise(linear.state)[0]
    if resting := instance.parts(system.mask("stop") & rows):
        yield f"The mechanism rests on {listing(resting)}, which holds it in these modes."
    if touching := instance.parts(system.mask("stop") & ~rows & (values < 1e-9)):
        yield f"The mechanism just touches {listing(touching)}, which is left out of these modes."
    contacts = [
        name for name, joint in mechanism.joints.items() if f"{name}.normal" in motion.source.names and not joint.holds
    ]
    rounding = 1e-9 * linear.pace**2 * system.forces.unit / system.size
    if pulling := [name for name in contacts if motion[f"{name}.normal"][0] < -rounding]:
        yield f"Contacts count as closed, but {listing(pulling)} would have to pull, so it would lift off."
    if rubbing := [
        each.name for each in system.forces.frictions if instance.constants([each.coefficient])[0] or each.is_sign
    ]:
        yield f"Dry friction in {listing(rubbing)} is left out: it has no linear form, and can hold small motions still."
    parts = {
        name: [load.size or 0.0, *load.vector, load.on.value if load.on else 0.0]
        for name, load in mechanism.loads.items()
    }
    parts |= {name: [spring.on.value, spring.effort] for name, spring in mechanism.springs.items()}
    parts |= {name: [equation.value] for name, equation in mechanism.constraints.items()}
    resolved = {name: list(map(system.quantities.resolve, xs)) for name, xs in parts.items()}
    if timed := [name for name, xs in resolved.items() if any(ex.kinds_of(x) & ex.TIME for x in xs)]:
        yield f"Time is held at zero in {listing(timed)}."
    if kinked := [name for name, xs in resolved.items() if name not in rubbing and _has_kink(linear, xs)]:
        yield f"The force of {listing(kinked)} has a corner or a jump at this pose. The mean of its two slopes is used."


def _has_kink(linear: Linearisation, expressions: list[ex.Scalar]) -> bool:
    switches = [node.args[0] for node in ex.nodes_of(expressions, ex.SWITCH) if node.op == "sign"]
    return bool(switches) and bool((abs(linear.instance.evaluate(switches, linear.state)) < 1e-12).any())
