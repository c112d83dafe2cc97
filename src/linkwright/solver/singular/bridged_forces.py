"""Forces on a change point, where the joints' own have no bound or no one value.

The efforts of drives and stops still follow from virtual work along the branch.
"""

import numpy as np

from linkwright.algebra.rank import NEARLY_SINGULAR, clearances, split
from linkwright.kernel.layout import Flags, Floats, Integers
from linkwright.precision import DEPENDENT
from linkwright.solver.singular.bridge import Bridge, linearise_at
from linkwright.solver.trajectory import Stage, Trajectory
from linkwright.system.compile.programs import Balance

_SAME_POSE = 1e-11  # in sizes of the mechanism: within a bridge's own error, so it need not be moved


def correct_forces(trajectory: Trajectory, step: Integers, states: Floats) -> Flags:
    """Put right the multipliers of those states that are on a change point, and say which they are."""
    workspace, on_it = trajectory.workspace, np.zeros(len(step), np.bool_)
    for number in np.unique(step).tolist():
        if (bridge := trajectory.bridges.get(float(trajectory.polynomials[number, -1, 0]))) is None:
            continue
        places = np.flatnonzero(step == number)
        rank = workspace.n - bridge.tangents.shape[1]
        J = linearise_at(workspace, bridge.state, bridge.rows, states[: workspace.n, places].T)[1]
        stage = trajectory.stages[0 if trajectory.stage_of is None else trajectory.stage_of[number]]
        for place in places[clearances(np.nan_to_num(J), rank) < NEARLY_SINGULAR]:  # there the forces have six digits
            on_it[place] = True
            states[workspace.system.MULTIPLIERS, place] = _by_virtual_work(bridge, stage, states[:, place].copy())
    return on_it


def _by_virtual_work(bridge: Bridge, stage: Stage, state: Floats) -> Floats:
    """The multipliers of the rows that are not the bridge's. The rest are NaN."""
    workspace, system = bridge.workspace, bridge.workspace.system
    program = system.cached(Balance)
    n = workspace.n
    others = stage.active.copy()
    others[: workspace.m] &= ~bridge.rows
    multipliers = np.where(stage.active, np.nan, 0.0)
    if program.nonlinear or system.forces.variables or not others.any():
        return multipliers
    here = bridge if abs(state[:n] - bridge.state[:n]).max() < _SAME_POSE else bridge.moved_to(state)
    if here is None:
        return multipliers
    state[system.MULTIPLIERS] = 0.0
    out = program.function.at(program.function.bind(stage.values), state)
    pattern = program.pattern
    A = np.zeros(pattern.shape)
    A[pattern.rows[pattern.by_column], pattern.columns[pattern.by_column]] = out[n:]
    work = here.tangents.T @ A
    if abs(work[:, stage.active & ~others]).max() > DEPENDENT:  # friction: the joints' forces do work
        return multipliers
    carried = split(work[:, others])
    found = carried.solve(here.tangents.T @ -out[:n])
    multipliers[others] = np.where(abs(carried.null).max(axis=1, initial=0.0) > DEPENDENT, np.nan, found)
    return multipliers
