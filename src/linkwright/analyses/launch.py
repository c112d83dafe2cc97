"""The state that a run starts from: the assembled pose, and the velocities of least kinetic energy that fit."""

from dataclasses import dataclass

import numpy as np

from linkwright.algebra import expr as ex
from linkwright.algebra.calculus import dot, substitute
from linkwright.algebra.expr import Expr, Scalar
from linkwright.analyses.assembly import assemble
from linkwright.analyses.instance import DEPENDENT, SAFE, Instance
from linkwright.analyses.mobility import check_drives, mobility_of
from linkwright.errors import AnalysisError, listing
from linkwright.kernel.layout import Flags, Floats
from linkwright.model.model import Model
from linkwright.system.programs import Mass, targets
from linkwright.system.sparse import Factors, scattered
from linkwright.system.system import CONSTRAINTS, System

MASSLESS = 1e-13  # beside the largest mass


@dataclass(frozen=True)
class Launch:
    instance: Instance
    state: Floats
    rows: Flags  # those that bind the motion
    redundant: bool
    settings: dict[Expr, float]
    moving: tuple[str, ...]  # the drives that do not hold still
    driven: bool  # they leave no freedom


def launch(model: Model, only: str | None = None) -> Launch:
    """With `only`, the other drives hold still and [start] gives no velocities, as in a sweep."""
    return model.derived(_launch_all) if only is None else _launch(model, only)


def _launch_all(model: Model) -> Launch:
    return _launch(model, None)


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


def _launch(model: Model, only: str | None) -> Launch:
    assembly, mobility = assemble(model), mobility_of(model)
    instance, system, state = assembly.instance, assembly.instance.system, assembly.state.copy()
    check_drives(model, every_freedom=False)
    moving = tuple(name for name in instance.mechanism.drives if only in (None, name))
    values, drifts, entries = instance.linearise(state)
    rows = system.mask(*CONSTRAINTS, "drive")
    for i in np.flatnonzero(mobility.idle):  # an idle spin that carries no inertia is held, since nothing decides it
        inertia = system.inertias[system.rows[i].name]
        off_line = inertia.frame.components(inertia.arm, inertia.frame.length)[1:]
        if only or (
            inertia.moments.keys() <= {(0, 0)} and (ex.is_zero(inertia.mass) or all(map(ex.is_zero, off_line)))
        ):
            rows = rows | (np.arange(instance.m) == i)
    rank = instance.rank(entries, rows)
    if mobility.singular or rank < np.count_nonzero(rows) - mobility.redundant:
        raise AnalysisError(
            f"At t = 0 the mechanism is at a singular pose of {listing(instance.parts(instance.stressed(entries, rows)))} "
            "(a change point or a dead centre), from which no one motion leads. Sketch or start it a little off that pose."
        )
    rates, curves = instance.constants(system.cached(_rates, moving)).reshape(2, -1)
    if free := massless_motion(instance, state, rows):
        raise AnalysisError(
            f"At t = 0, {free} can move without moving any mass, so no force decides how. "
            "Give it a mass or an inertia, or a drive."
        )
    given = rows if only else rows | system.mask("start", order=1)
    state[system.V] = nearest_velocities(instance, state, given, rates - drifts)
    settings = {}
    for i, aim in system.cached(targets).items():
        settings |= {aim.value: float(values[i]), aim.rate: float(rates[i]), aim.curve: float(curves[i])}
    return Launch(instance, state, rows, rank < np.count_nonzero(rows), settings, moving, rank == instance.n)


def bordered_mass(instance: Instance, state: Floats, rows: Flags, tiny: float = MASSLESS) -> tuple[Factors, Floats]:
    """The factors of [M J^T; J 0] for the independent ones of some rows, and the entries of M."""
    mass, entries = instance.system.cached(Mass), instance.linearise(state)[2]
    instance.rank(entries, rows)
    on = np.append(np.ones(instance.n, np.bool_), instance.JT.pivots()[1])
    factors, M = Factors(mass.bordered), mass.function.at(mass.function.bind(instance.values), state)
    factors.factorise(np.concatenate([M, entries, entries]), tiny, rows=on, columns=on)
    return factors, M


def massless_motion(instance: Instance, state: Floats, rows: Flags, tiny: float = MASSLESS) -> str:
    """The bodies of a motion that the rows allow and that has no kinetic energy, if there is one."""
    factors = bordered_mass(instance, state, rows, tiny)[0]
    if factors.rank == np.count_nonzero(factors.A.column_on):
        return ""
    return instance.movers(factors.null_vector(scattered(instance.n + instance.m))[: instance.n])


def nearest_velocities(instance: Instance, state: Floats, rows: Flags, rates: Floats) -> Floats:
    """The velocities with J v = rates that differ from the state's by the least kinetic energy."""
    J, entries, v = instance.closure.J, instance.linearise(state)[2], state[instance.system.V]
    factors = bordered_mass(instance, state, rows)[0]
    v = (
        v
        + factors.solve(
            np.append(np.zeros(instance.n), rates - np.bincount(J.rows, entries * v[J.columns], instance.m))
        )[: instance.n]
    )
    misfit = np.where(rows, np.bincount(J.rows, entries * v[J.columns], instance.m) - rates, 0.0)
    if abs(misfit).max(initial=0.0) > 1e-9 * max(abs(v).max(), abs(rates[rows]).max(initial=0.0)):
        instance.JT.factorise(entries, DEPENDENT, SAFE, columns=rows)
        stress = abs(instance.JT.null_vector(misfit + (abs(misfit) > 0) * 1e-3 * abs(misfit).max()))
        blamed = stress > DEPENDENT * stress.max()
        asked = instance.parts(blamed & instance.system.mask("start", "drive"))
        held = instance.parts(blamed & instance.system.mask(*CONSTRAINTS))
        raise AnalysisError(
            f"The start velocities contradict the constraints: {listing(asked)} cannot hold"
            f"{' together' * (len(asked) > 1)}{', given ' + listing(held) if held else ''}. "
            "Change or remove an entry; velocities that are left out are found."
        )
    return v
