"""The jump in velocities at an impact: Newton's law at every gap that touches, with Coulomb's bound on friction."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from linkwright.errors import AnalysisError
from linkwright.kernel.layout import Flags, Floats
from linkwright.solver.contact.complementarity import Problem, Solution, slipping, solve
from linkwright.solver.contact.contact_problem import Contacts, Responses, growth, no_consistent_contact
from linkwright.solver.contact.load_sharing import no_matter, open_share, spread
from linkwright.solver.velocities import massless_motion
from linkwright.solver.workspace import Workspace
from linkwright.system.compile.sparse import generic_vector
from linkwright.system.switching import Gap

_HALVINGS = 30  # in the search for the share of the rebound that gives no energy
_ROUNDING = 1e-12  # of impulse times speed: a blow that gains less energy gains none
_UNCLOSED = 1e-8  # of its speed: a gap that still closes at this keeps the way of the slips that stop with it
_MOST_PASSES = 200  # for impulses that follow other impulses: each gains a digit or two, unless it nearly jams
_SETTLED = 1e-11  # of a jump: a pass that changes it less is the last, as the contact problem may be no more exact


class _Impulses(NamedTuple):
    problem: Problem
    solution: Solution
    jump: Floats


def collide(
    workspace: Workspace, state: Floats, rows: Flags, contacts: Contacts, slow: float, least: Floats, speed: float
) -> tuple[Floats, float]:
    """An impact's jump (see `Blow`), and the energy lost.

    `rows` hold. Each gap of `contacts` bounces, unless more slowly than its `least`. A speed far below `slow` is
    none, and `speed` is the run's typical one.
    """
    system, gaps = workspace.system, contacts.gaps
    if free := massless_motion(workspace, state, rows):
        raise AnalysisError(f"an impact may move {free}, which has no mass. Give it a mass or an inertia")
    responses = Responses(workspace, state, rows, contacts, {})
    before = responses.velocities.copy()
    places = responses.places([gap.row for gap in gaps])
    before[responses.rigid & (abs(before) <= 0.1 * slow)] = 0.0
    rebound = np.zeros(len(before))
    rebound[places] = -workspace.constants([gap.restitution for gap in gaps]) * np.minimum(before[places], 0.0)
    rebound[places] *= rebound[places] > least

    # A slip may turn round as the gap does, so friction acts first as it closes, and then as it opens again.
    closing, middle = [], before
    if responses.frictions:
        unclosed = np.zeros(len(before))
        unclosed[places] = _UNCLOSED * np.minimum(before[places], 0.0)
        if first := _strike(responses, state, before - unclosed):
            closing, middle = [first], before + np.where(responses.rigid, 0.0, responses.J @ first.jump[system.A])

    def loss(blow: list[_Impulses]) -> float:
        forces = np.sum([each.solution.forces for each in blow], axis=0)
        return -system.forces.unit * float(forces @ (before + 0.5 * responses.J @ _jump(blow)[system.A]))

    def bounce(share: float) -> list[_Impulses] | None:
        """The impulses for a share of the rebound, if there are any that give no energy."""
        if (opening := _strike(responses, state, middle - share * rebound)) is None:
            return None
        blow = [*closing, opening]
        rounding = _ROUNDING * system.forces.unit * abs(before).max()
        return blow if loss(blow) >= -rounding * max(abs(each.solution.forces).max() for each in blow) else None

    if (blow := bounce(1.0)) is None:  # with friction or several gaps, Newton's law can give energy
        share, too_much = 0.0, 1.0
        if (blow := bounce(share)) is None:
            raise AnalysisError(
                f"the mechanism is driven or jammed into {gaps[int(before[places].argmin())].name}, "
                "and cannot give way. Keep the drive short of it"
            )
        for _ in range(_HALVINGS):
            tried = 0.5 * (share + too_much)
            if lesser := bounce(tried):
                share, blow = tried, lesser
            else:
                too_much = tried
    slight = no_matter(workspace.model) * speed
    for problem, solution, _ in blow:
        if gap := next(compress(gaps, slipping(problem, solution)), None):
            raise AnalysisError(no_consistent_contact(system, gap))
        if problem.cones and spread(problem, solution, responses.changes[system.A]) > slight:
            raise AnalysisError(open_share([gap.name for gap in gaps]))
    return _jump(blow), loss(blow)


def _jump(blow: list[_Impulses]) -> Floats:
    return np.asarray(np.sum([each.jump for each in blow], axis=0), np.float64)


def _strike(responses: Responses, state: Floats, free: Floats) -> _Impulses | None:
    """Forces that follow a load, as a gear's radial one does, have impulses too. Each pass takes those of the last."""
    workspace, system, n = responses.workspace, responses.workspace.system, responses.workspace.n
    (jump, last, following), forces = np.zeros((3, len(state))), np.zeros(len(free))
    for _ in range(_MOST_PASSES):
        added = np.where(responses.rigid, 0.0, responses.J @ following[system.A])
        problem = responses.problem(free + added, responses.cones(state, forces, jump=jump))
        if (solution := solve(problem, forces if forces.any() else None)) is None:
            return None
        forces = solution.forces
        jump = following + responses.changes @ forces
        if not system.forces_follow_loads or abs(jump - last).max() <= _SETTLED * abs(jump).max():
            return _Impulses(problem, solution, jump)
        unbalanced = growth(workspace.compiled(system.equations[:n]), workspace.values, state, jump[:, None])[1][:, 0]
        correction = responses.factors.solve(np.append(unbalanced, np.zeros(workspace.m)))
        following[system.A] -= correction[:n]
        following[system.MULTIPLIERS][: workspace.m] -= correction[n:]
        last, jump = jump, following + responses.changes @ forces
    return None


def open_shares(workspace: Workspace, entries: Floats, rows: Flags, gaps: Sequence[Gap]) -> Floats:
    """A self-stress among the rows that hold and the gaps that touch, over the multipliers; or zeros."""
    bearing, stress = rows.copy(), np.zeros(len(workspace.system.multipliers))
    bearing[[gap.row for gap in gaps]] = True
    if workspace.redundant_constraints(entries, bearing).any():
        stress[: workspace.m] = workspace.JT.null_vector(generic_vector(workspace.m))
    return stress
