"""Velocities and their jumps at a change point, where the gradients alone would allow those of every branch."""

from collections.abc import Callable

import numpy as np

from linkwright.algebra.rank import least_squares
from linkwright.kernel.layout import Flags, Floats
from linkwright.solver.singular.bridge import INNER, Bridge, across, roughness, within
from linkwright.solver.velocities import MASSLESS
from linkwright.system.compile.programs import MassMatrix
from linkwright.system.switching import liftable_rows

_SMOOTH = 1e-6  # the roughness of a blow over the piers, beside its size
_RATES_AGREE = 1e-8  # of the largest rate: a smaller misfit is the bridge's own error, and no contradiction


def velocities_on(bridge: Bridge, state: Floats, rows: Flags, rates: Floats) -> tuple[Floats, Floats]:
    """The velocities along a branch that give some rows their rates with the least kinetic energy, and any misfit."""
    workspace, mass = bridge.workspace, bridge.workspace.system.cached(MassMatrix)
    M, further = mass.M.dense(mass.function.at(mass.function.bind(workspace.values), state)), rows & ~bridge.rows
    J = bridge.gradients(further)
    v = bridge.tangents @ least_squares(J @ bridge.tangents, rates[further])
    free = within(bridge.tangents, J)
    v -= free @ least_squares(free.T @ M @ free, free.T @ M @ v, MASSLESS, relative=True)
    misfit = np.zeros(workspace.m)
    misfit[further] = J @ v - rates[further]
    return v, np.where(abs(misfit) > _RATES_AGREE * abs(rates[rows]).max(initial=0.0), misfit, 0.0)


def regular_entries(bridge: Bridge, entries: Floats) -> Floats:
    """Entries of J that have the ranks of the branch, and still give the true rates of stops, contacts and slips."""
    workspace = bridge.workspace
    replaced = (bridge.rows & ~workspace.system.cached(liftable_rows))[workspace.closure.J.rows]
    return np.where(replaced, workspace.linearise(bridge.beside(bridge.state)).entries, entries)


def blow_on(
    bridge: Bridge | None, state: Floats, collide: Callable[[Floats], tuple[Floats, float]]
) -> tuple[Floats, float]:
    """An impact's jump and loss, from `collide` at a state, or at the piers if that is under a bridge.

    Impulses in the joints that have no bound there are NaN.
    """
    if bridge is None:
        return collide(state)
    system = bridge.workspace.system
    jumps, losses = map(np.array, zip(*map(collide, bridge.piers(state))))
    rough = roughness(jumps) > _SMOOTH * abs(jumps[:, system.A]).max()
    if rough[system.A].any():  # it is on the verge of a bounce or a slip, so that the piers differ in kind
        jump, lost = jumps[INNER - 1 : INNER + 1].mean(axis=0), losses[INNER - 1 : INNER + 1].mean()
    else:
        jump, lost = across(jumps), across(losses)
    jump[system.MULTIPLIERS][rough[system.MULTIPLIERS]] = np.nan
    return jump, float(lost)
