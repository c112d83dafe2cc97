"""The state that a run starts from: the assembled pose, and the velocities of least kinetic energy that fit."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from linkwright.algebra import expr as ex
from linkwright.algebra.calculus import dot, substitute
from linkwright.algebra.expr import Expr, Scalar
from linkwright.errors import AnalysisError, listing
from linkwright.kernel.layout import Flags, Floats
from linkwright.model.model import Model
from linkwright.precision import DEPENDENT, SAFE_PIVOT
from linkwright.readings import Assumption
from linkwright.solver.kinematics.assembly import assemble, check_clearances
from linkwright.solver.kinematics.mobility import check_drives, mobility_of, shared_with_contacts
from linkwright.solver.output.undetermined import undetermined_forces
from linkwright.solver.singular.bridge import Bridge
from linkwright.solver.singular.bridged_velocities import velocities_on
from linkwright.solver.singular.departure import FLAT, undecided
from linkwright.solver.singular.run_start import off_dead_centre, start_bridge
from linkwright.solver.velocities import massless_motion, nearest_velocities
from linkwright.solver.workspace import Shelved, Workspace
from linkwright.system.compile.flows import targets
from linkwright.system.compile.sparse import generic_vector
from linkwright.system.switching import Gap, gaps
from linkwright.system.system import CONSTRAINTS, System


@dataclass(frozen=True)
class InitialState:
    workspace: Workspace
    state: Floats
    rows: Flags  # those that bind the motion
    redundant: bool
    settings: dict[Expr, float]
    moving: tuple[str, ...]  # the drives that do not hold still
    moving_rows: Flags  # those that move by themselves
    driven: bool  # the drives leave no freedom, now or later
    lifts: bool  # contacts may lift off
    bridge: Bridge | None = None  # if it starts on a change point
    beside: Floats | None = None  # if its drives start at a dead centre: a state on the side that they leave it by
    assumed: tuple[Assumption, ...] = ()
    uses_play: tuple[str, ...] = ()  # the joints that its velocities move within their play

    @property
    def regular(self) -> Floats:
        """The state, or one beside it at which ranks are those of its branch."""
        return _regular(self.state, self.bridge, self.beside)


def _regular(state: Floats, bridge: Bridge | None, beside: Floats | None) -> Floats:
    return bridge.beside(state) if bridge else state if beside is None else beside


def initial_state(
    model: Model, only: tuple[str, ...] | None = None, from_dead_centre: bool = False, tight: bool = False
) -> InitialState:
    """With `only`, just those drives move and [start] gives no velocities, as in a sweep.

    Only series steps can go on `from_dead_centre`, since its velocities follow from how the drives accelerate.
    Joints start in the middle of their play. With `only`, or if they are `tight`, they stay there.
    """
    started = model.derived(_with_all_drives).take() if only is None else _initial_state(model, only)
    loosens = only is None and not tight and bool(started.workspace.system.mask("centre").any())
    if started.beside is not None and (loosens or not from_dead_centre):
        raise AnalysisError(
            "The drives start at a singular pose, a dead centre. Start them a little off it.", key="drives"
        )
    if started.uses_play and not loosens:
        raise AnalysisError(
            f"The start velocities move {listing(started.uses_play)} within the play, but here joints are tight.",
            advice="Change or remove an entry under [start], or use 'linkwright simulate'.",
            key="start",
        )
    return _loosened(started) if loosens else started


def _loosened(started: InitialState) -> InitialState:
    workspace, state = started.workspace, started.state
    rows = started.rows & ~workspace.system.mask("centre")
    if free := massless_motion(workspace, state, rows):
        raise AnalysisError(
            f"Within the play, {free} can move without moving any mass, so no force decides how.",
            advice="Give each of these bodies a mass and an inertia, or use 'linkwright sweep', which needs none.",
            key=workspace.model.key_of(free),
        )
    _check_all_forces_given(workspace)
    if reason := undetermined_forces(workspace, state, rows, lifts=True):
        raise AnalysisError(f"The motion is undetermined: {reason}")
    redundant = workspace.rank(workspace.linearise(state).entries, rows) < np.count_nonzero(rows)
    return replace(started, rows=rows, redundant=bool(redundant), driven=False, bridge=None)


def _with_all_drives(model: Model) -> Shelved[InitialState]:
    return Shelved(_initial_state(model, None))


def _rates(system: System, moving: tuple[str, ...]) -> list[Scalar]:
    """What each row's rate is at the start, and then half of each one's acceleration."""
    rates: list[Scalar] = [0.0] * (2 * len(system.rows))
    for i, row in enumerate(system.rows):
        if row.kind == "start" and row.order:
            rates[i] = system.mechanism.start[row.name].value / row.scale
        elif row.kind == "drive" and row.name in moving:
            drive = system.mechanism.drives[row.name]
            speed = substitute([dot(drive.motion)], {ex.t: 0.0})[0] if drive.motion is not None else drive.speed or 0.0
            rates[i], rates[len(system.rows) + i] = speed / row.scale, 0.5 * drive.acceleration / row.scale
    return rates


def start_rates(workspace: Workspace, moving: tuple[str, ...]) -> Floats:
    """What each row's rate is at the start, and half of each one's acceleration, as two rows."""
    return workspace.constants(workspace.system.cached(_rates, moving)).reshape(2, -1)


def _initial_state(model: Model, only: tuple[str, ...] | None) -> InitialState:
    assembly, mobility = assemble(model), mobility_of(model)
    workspace = assembly.workspace
    system = assembly.workspace.system
    state = assembly.state.copy()
    workspace.off_line = mobility.off_line
    if not (shared := shared_with_contacts(model) if only is None else 0):
        check_drives(model, every_freedom=False)
    check_clearances(assembly, contacts_open=only is None)
    moving = tuple(name for name in workspace.mechanism.drives if only is None or name in only)
    values, drifts, entries = workspace.linearise(state)
    rows = system.mask(*CONSTRAINTS, "drive") | (mobility.weightless if only is None else mobility.idle)
    contacts = [gap for gap in system.cached(gaps) if not gap.is_stop and only is None]
    for gap in contacts:
        rows[[gap.row, *gap.others]] = not assembly.clear[gap.row]
    rates, curves = start_rates(workspace, moving)
    closed = rows & ~workspace.apart
    bridge = None
    beside = None
    full_rank = int(np.count_nonzero(closed)) - mobility.redundant - shared
    singular = mobility.singular and not (assembly.clear.any() or shared)  # it has contacts closed, and joints free
    if singular or workspace.rank(entries, closed, FLAT) < full_rank:
        if bridge := start_bridge(assembly, closed, rates - drifts):
            state[:] = bridge.state
        elif singular or workspace.rank(entries, closed) < full_rank:
            beside = None if contacts or mobility.shaky else off_dead_centre(assembly, closed, rates)
            if beside is None:
                raise undecided(workspace, state, rows, "At t = 0 the mechanism is")
        entries = workspace.linearise(_regular(state, bridge, beside)).entries
    asked = system.mask("start", order=1) & (only is None)
    loose = np.zeros_like(rows)
    if beside is None:
        state[system.V], kept = _start_velocities(workspace, state, rows, asked, rates - drifts, contacts, bridge)
        loose = rows & ~kept & system.mask("centre")
        rows = kept | loose  # a run lets go of all play together
    regular = _regular(state, bridge, beside)
    if free := massless_motion(workspace, regular, rows):
        raise AnalysisError(
            f"At t = 0, {free} can move without moving any mass, so no force decides how. "
            "Give it a mass or an inertia, or a drive.",
            key=workspace.model.key_of(free),
        )
    rank = workspace.rank(entries, rows)
    driven = rank == workspace.n and not contacts
    if not driven:
        _check_all_forces_given(workspace)
    if not driven and (reason := undetermined_forces(workspace, regular, rows, lifts=only is None)):
        raise AnalysisError(f"The motion is undetermined: {reason}")
    settings: dict[Expr, float] = {}
    for i, aim in system.cached(targets).items():
        settings |= {aim.value: float(values[i]), aim.rate: float(rates[i]), aim.curve: float(curves[i])}
    still = {name for name, drive in workspace.mechanism.drives.items() if drive.speed is None and drive.motion is None}
    moving_rows = np.array(
        [
            (row.kind == "drive" and row.name in moving and row.name not in still)
            or bool(drifts[i])
            or bool(ex.kinds_of(row.value) & ex.TIME)
            for i, row in enumerate(system.rows)
        ],
        dtype=np.bool_,
    )
    redundant = rank < int(np.count_nonzero(rows))
    assumed = () if rank == workspace.n else _set_moving(workspace, entries, state[system.V], rows | asked)
    started = InitialState(
        workspace, state, rows, redundant, settings, moving, moving_rows, driven, only is None, bridge, beside, assumed
    )
    return replace(started, uses_play=tuple(workspace.parts(loose)))


def _set_moving(workspace: Workspace, entries: Floats, velocities: Floats, rows: Flags) -> tuple[Assumption, ...]:
    """Names what starts to move, though the stated speeds would let it move otherwise."""
    if not velocities.any():
        return ()
    workspace.least_change(entries, rows, DEPENDENT**2)
    is_open = abs(workspace.change(wish=generic_vector(workspace.n))) > DEPENDENT
    if not (chosen := velocities * is_open * (abs(velocities) > DEPENDENT * abs(velocities).max())).any():
        return ()
    message = f"Speeds that are not stated have the least kinetic energy, which moves {workspace.movers(chosen)}."
    return (Assumption("start", "start", message),)


def _check_all_forces_given(workspace: Workspace) -> None:
    """Motors and a greatest load are solved for from a known motion, so they cannot help to decide one."""
    mechanism = workspace.mechanism
    for element in filter(None, (*mechanism.motors.values(), mechanism.greatest_load)):
        if states := listing(mechanism.states):
            raise AnalysisError.at(
                element.key,
                f"this is solved for once the motion is known, so it cannot go with states ({states}).",
                advice="State this force under [loads], or leave out the states.",
            )
        raise AnalysisError.at(
            element.key,
            "this is solved for from a motion that the drives decide, but here a freedom has no drive, "
            "a joint has play, or a contact may open.",
            advice="Give each freedom a drive and use 'linkwright sweep', or state this force under [loads].",
        )


def _start_velocities(
    workspace: Workspace,
    state: Floats,
    rows: Flags,
    asked: Flags,
    rates: Floats,
    contacts: list[Gap],
    bridge: Bridge | None,
) -> tuple[Floats, Flags]:
    """The velocities, and the rows without the contacts that they open and the centres of play that they leave."""
    nearest = partial(velocities_on, bridge) if bridge else partial(nearest_velocities, workspace)
    velocities, misfit = nearest(state, rows | asked, rates)
    if not misfit.any():
        return velocities, rows
    centres = rows & workspace.system.mask("centre") & (asked.any() and not bridge)
    opened = rows & ~centres
    opened[[i for gap in contacts for i in (gap.row, *gap.others)]] = False
    for gap in contacts:
        opened[gap.row] = rows[gap.row]
        opened[gap.row] &= not nearest(state, opened | asked, rates)[1].any()
        opened[list(gap.others)] = opened[gap.row]
    for row in np.flatnonzero(centres):
        opened[row] = True
        opened[row] = not nearest(state, opened | asked, rates)[1].any()
    velocities, misfit = nearest(state, opened | asked, rates)
    if not misfit.any():
        return velocities, opened
    workspace.JT.factorise(workspace.linearise(state).entries, DEPENDENT, SAFE_PIVOT, columns=opened | asked)
    stress = abs(workspace.JT.null_vector(misfit))
    blamed = misfit != 0 if bridge else stress > DEPENDENT * stress.max()
    entries = workspace.parts(blamed & workspace.system.mask("start", "drive"))
    held = workspace.parts(blamed & workspace.system.mask(*CONSTRAINTS))
    raise AnalysisError(
        f"The start velocities contradict the constraints: {listing(entries)} cannot hold"
        f"{' together' * (len(entries) > 1)}{', given ' + listing(held) if held else ''}. "
        "Change or remove an entry; velocities that are left out are found.",
        key=workspace.model.key_of(workspace.parts(blamed & workspace.system.mask("start", "drive"))),
    )
