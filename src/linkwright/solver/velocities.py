"""Velocities that fit the constraints or keep their slips, and motions that carry no mass."""

import numpy as np

from linkwright.algebra.expr import Scalar
from linkwright.algebra.rank import least_squares
from linkwright.kernel.layout import Flags, Floats
from linkwright.solver.workspace import Workspace
from linkwright.system.compile.function import Function, Values
from linkwright.system.compile.programs import MassMatrix, jacobian
from linkwright.system.compile.sparse import Factors, Pattern, generic_vector
from linkwright.system.system import System

MASSLESS = 1e-13  # beside the largest mass
_CLEARLY = 1e3  # times what counts as massless: no rounding brings a pivot down so far
_RATES_AGREE = 1e-9  # of the largest speed: a smaller misfit is the solve's rounding, and no contradiction


def bordered_mass(
    workspace: Workspace, state: Floats, rows: Flags, tiny: float = MASSLESS, entries: Floats | None = None
) -> tuple[Factors, Floats]:
    """The factors of [M J^T; J 0] for the independent ones of some rows, and the entries of M.

    `entries` are those of J at the state, if the caller has them.
    """
    mass = workspace.system.cached(MassMatrix)
    entries = workspace.linearise(state).entries if entries is None else entries
    is_independent = workspace.rank(entries, rows) == np.count_nonzero(rows)
    on = np.ones(workspace.n + workspace.m, np.bool_)
    on[workspace.n :] = rows if is_independent else workspace.JT.pivots().columns
    factors = Factors(mass.bordered)
    M = mass.function.at(mass.function.bind(workspace.values), state)
    factors.factorise(np.concatenate([M, entries, entries]), tiny, rows=on, columns=on)
    return factors, M


def _least_inertia(workspace: Workspace) -> float:
    """Of any body in space, along or about any line, beside the largest mass. It is 0 if more than bodies can move.

    Most robots have some in every motion, and so need no expression for their mass matrix.
    """
    system = workspace.system
    if not system.spatial or any(q.data[0] not in ("point", "body") for q in system.q):
        return 0.0
    found = workspace.constants(system.cached(_inertias)).reshape(len(system.moving), -1)
    moments = np.linalg.eigvalsh(found[:, 1:].reshape(-1, 3, 3))
    return float(min(found[:, 0].min() * system.size**2, moments.min()) / system.forces.unit)


def _inertias(system: System) -> list[Scalar]:
    return [x for frame in system.moving.values() for row in ([frame.body.mass], *frame.body.inertia) for x in row]


def massless_motion(workspace: Workspace, state: Floats, rows: Flags, tiny: float = MASSLESS) -> str:
    """The bodies of a motion that the rows allow and that has no kinetic energy, if there is one."""
    if _least_inertia(workspace) > _CLEARLY * tiny:
        return ""
    factors, _ = bordered_mass(workspace, state, rows, tiny)
    if factors.rank == np.count_nonzero(factors.A.column_on):
        return ""
    return workspace.movers(factors.null_vector(generic_vector(workspace.n + workspace.m))[: workspace.n])


def nearest_velocities(workspace: Workspace, state: Floats, rows: Flags, rates: Floats) -> tuple[Floats, Floats]:
    """The velocities with J v = rates that differ from the state's by the least kinetic energy, and any misfit."""
    J = workspace.closure.J
    entries = workspace.linearise(state).entries
    v = state[workspace.system.V].copy()

    def misfit(v: Floats) -> Floats:
        return np.where(rows, J.times(entries, v) - rates, 0.0)

    if misfit(v).any():
        factors, _ = bordered_mass(workspace, state, rows, entries=entries)
        v = v - factors.solve(np.append(np.zeros(workspace.n), misfit(v)))[: workspace.n]
    left, size = misfit(v), max(abs(v).max(), abs(rates[rows]).max(initial=0.0))
    return v, np.where(abs(left) > _RATES_AGREE * size, left, 0.0)


def _slip_gradients(system: System) -> tuple[Pattern, Function]:
    pattern, entries = jacobian(system.geometry.slips, [system.tangent[q] for q in system.q], highest=False)
    return pattern, system.function(entries)


def with_same_slips(system: System, values: Values, tangents: Floats, old: Floats, new: Floats) -> Floats:
    """The nearest tangents that give every part the same slip at the `new` states as they give it at the `old`."""
    pattern, function = system.cached(_slip_gradients)
    used, columns = np.unique(pattern.columns, return_inverse=True)
    gradients, found = np.zeros((2, pattern.shape[0], len(used))), tangents.copy()
    entries = np.array([function.over(function.bind(values), states) for states in (old, new)])
    for place in range(tangents.shape[1]):
        gradients[:, pattern.rows, columns] = entries[:, :, place]
        misfit = (gradients[0] - gradients[1]) @ tangents[used, place]
        if misfit.any() and np.isfinite(misfit).all():
            found[used, place] += least_squares(gradients[1], misfit, relative=True)
    return found
