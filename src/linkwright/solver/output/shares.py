"""The shares of a load that stiffness settles, the deflections that go with them, and advice where it does not."""

from typing import NamedTuple

import numpy as np

from linkwright.algebra.expr import Scalar
from linkwright.algebra.rank import null_space
from linkwright.errors import listing
from linkwright.kernel.layout import Flags, Floats
from linkwright.kernel.rows import MULTIPLIERS, SELF_STRESS, UNBALANCED
from linkwright.model.parts import Give
from linkwright.precision import DEPENDENT, SAFE_PIVOT, TINY
from linkwright.solver.trajectory import Stage, Trajectory
from linkwright.solver.workspace import Workspace
from linkwright.system.compile.elastic import ElasticBalance, carried
from linkwright.system.compile.programs import balanced
from linkwright.system.switching import gaps
from linkwright.system.system import System

_NEWTON_STEPS = 30  # as for the rigid balance, if friction makes it nonlinear
_OPEN = 1e-7  # of the largest part of a null vector: a smaller part is rounding
_PULL = 1e-8  # of the largest force: a contact that pulls by less only touches


class Shares(NamedTuple):
    """Each has a column for each place."""

    multipliers: Floats
    stress: Floats  # a self-stress in rigid parts alone, with a largest part of 1, or else zeros
    deflections: Floats
    play: Floats  # a further deflection that strains nothing, with a largest part of 1, or else zeros
    failed: Flags


def elastic_shares(trajectory: Trajectory, stage: Stage, states: Floats, least_pivot: float) -> Shares:
    """For states of one stage, with their angles and tangents filled in, and the multipliers to start from."""
    system = trajectory.workspace.system
    program, count = system.cached(ElasticBalance), len(system.multipliers)
    A, tape = program.pattern.matrix(), program.function.bind(stage.values)
    A.row_on[:], A.column_on[:] = True, True
    A.row_on[len(system.equations) :], A.column_on[:count] = stage.active[: len(system.rows)], stage.active
    tolerances = np.array([least_pivot, SAFE_PIVOT, _NEWTON_STEPS if program.nonlinear else 1])
    start = np.vstack([states[system.MULTIPLIERS], np.zeros((len(A.column_on) - count, states.shape[1]))])
    found, misfit = balanced(tape, program.reads, A, states, tolerances, start=start)

    multipliers, deflections = found[MULTIPLIERS, :count], found[MULTIPLIERS, count:]
    null = found[SELF_STRESS]
    is_open = abs(null) > _OPEN * abs(null).max(axis=0)
    stress, play = (
        null[part] * is_open[part].any(axis=0) / np.maximum(abs(null[part]).max(axis=0), TINY)
        for part in (slice(count), slice(count, None))
    )
    failed = ~np.isfinite(misfit[UNBALANCED]) | (bool(stage.unknowable) & stress.any(axis=0))
    if trajectory.is_free:  # a contact that this share would have pull has really let go
        pulls = multipliers[[gap.row for gap in system.cached(gaps)]].max(axis=0, initial=0.0)
        failed |= pulls > _PULL * abs(multipliers).max(axis=0)
    return Shares(multipliers, stress, deflections, play, failed)


def _possible_gives(system: System) -> list[tuple[Give, Scalar]]:
    """Each stiffness that the model might have, with each force that it would feel."""
    bars = [name for name, frame in system.moving.items() if frame.in_line and len(frame.body.points) == 2]
    gives = [Give("bodies", name, "stiffness") for name in bars]
    gives += [Give("joints", name, key) for name in system.mechanism.joints for key in ("stiffness", "turn_stiffness")]
    return [
        (give, force / system.size if give.key == "turn_stiffness" else force)
        for give in gives
        for _, force in (*carried(system, give), *system.quantities.compliance.pin_forces(give))
    ]


def _strains(workspace: Workspace, state: Floats, stress: Floats) -> list[tuple[Give, float]]:
    """The forces that a self-stress would put on each possible stiffness, in the unit of the multipliers."""
    system = workspace.system
    possible = system.cached(_possible_gives)
    forces = []
    for way in (1.0, -1.0):  # the difference leaves out the loads, and what goes with the size of a force
        state = state.copy()
        state[system.MULTIPLIERS][: len(stress)] = way * stress
        forces.append(workspace.evaluate([force for _, force in possible], state))
    sizes = (forces[0] - forces[1]) * (0.5 * system.size / system.forces.unit)
    return [(give, size) for (give, _), size in zip(possible, sizes.tolist())]


def among_rigid_parts(workspace: Workspace, state: Floats, stresses: Floats) -> Floats:
    """The mixes of some self-stresses, one to a row, that no stiffness settles."""
    stated = workspace.mechanism.stiffnesses
    felt = [[size for give, size in _strains(workspace, state, stress) if give in stated] for stress in stresses]
    return null_space(np.array(felt).T).T @ stresses


def what_would_settle(workspace: Workspace, state: Floats, stress: Floats) -> str:
    """A sentence that names the stiffnesses which a self-stress would strain."""
    system = workspace.system
    gives = dict.fromkeys(give for give, size in _strains(workspace, state, stress) if abs(size) > DEPENDENT)
    advice = [
        f"a {key} to {listing(names, 8)}"
        for key in ("stiffness", "turn_stiffness")
        if (names := [give.name for give in gives if give.key == key and give not in system.mechanism.stiffnesses])
    ]
    if not advice:
        return "To settle it, name their pins under [joints], and give each a stiffness."
    return f"To settle it, give {', and '.join(advice)}."
