"""The ways in which spare contacts and frictions, such as four feet, can share a load, and whether that matters."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from linkwright.algebra.rank import SOLVED, null_space
from linkwright.errors import listing
from linkwright.kernel.layout import Floats
from linkwright.model.model import Model
from linkwright.solver.contact.complementarity import Problem, Solution, solve

_NO_MATTER = 1e-6  # of a run's typical speed: a share that changes velocities by less does not change the motion
_DIGITS = 3.0  # nor does one that changes them by so many last digits of a rounded sketch, as on a stool's five feet
_COARSEST = 3e-4  # but no more than this is put down to rounding
_SINKING = 1e-9  # of the largest free rate: a gap with no force that closes faster than this needs one
_TAKES_PART = 1e-8  # of the largest shift: a gap whose load falls by less is moved only by rounding


def no_matter(model: Model) -> float:
    """The relative change of a motion that is too small to refuse a run for."""
    return min(max(_NO_MATTER, _DIGITS * model.snap.rounding), _COARSEST)


def _self_stresses(problem: Problem, gaps: list[int]) -> Floats:
    """As columns: forces at some gaps that change no rate."""
    response = problem.response[np.ix_(gaps, gaps)]
    root = np.sqrt(np.where(np.diag(response) > 0, np.diag(response), 1.0))
    stresses: Floats = null_space(response / np.outer(root, root), SOLVED) / root[:, None]
    return stresses


def _spare_gaps(problem: Problem, forces: Floats, closed: list[int], first: int) -> frozenset[int]:
    """Shift the load off one gap as far as it goes, and so on until those that are left are independent."""
    forces, left = forces.copy(), list(closed)
    while left and (stresses := _self_stresses(problem, left)).size:
        shift = -stresses @ stresses[left.index(first)] if first in left else np.zeros(len(left))
        if abs(shift).max() <= SOLVED * abs(stresses).max() ** 2:
            shift = stresses[:, 0] * -np.sign(stresses[abs(stresses[:, 0]).argmax(), 0])
        falling = np.flatnonzero(shift < -_TAKES_PART * abs(shift).max())
        room = forces[left][falling] / -shift[falling]
        forces[left] += room.min() * shift
        del left[falling[room.argmin()]]
    return frozenset(closed) - frozenset(left)


def extreme_shares(problem: Problem, solution: Solution) -> list[tuple[frozenset[int], Solution]]:
    """The solutions in which only independent gaps push, each with the gaps that it leaves spare.

    Each gap in turn is unloaded as far as the others allow. For four feet, these are the two ways that a table rocks.
    """
    closed = [gap for gap in problem.gaps if not solution.rates[gap] > 0]
    if not closed or not _self_stresses(problem, closed).size:
        return []
    found = []
    for spare in dict.fromkeys(_spare_gaps(problem, solution.forces, closed, gap) for gap in closed):
        other = solve(problem.without(list(spare)))
        if other and other.rates[list(spare)].min() >= -_SINKING * abs(problem.free).max():
            found.append((spare, other))
    return found


def _extreme_holds(problem: Problem, solution: Solution) -> list[Solution]:
    """The solutions in which one friction that holds gives its full force, either way, and still does not slip."""
    found = []
    for number, cone in enumerate(problem.cones):
        if cone.slip is not None or len(cone.places) > 1 or solution.rates[cone.places].any():
            continue
        for way in (1.0, -1.0):
            cones = list(problem.cones)
            cones[number] = cone._replace(slip=np.array([way]))
            other = solve(replace(problem, cones=cones), solution.forces)
            if other and not other.rates[cone.places].any():
                found.append(other)
    return found


def spread(problem: Problem, solution: Solution, effects: Floats) -> float:
    """How much the share can change the motion. `effects` is the change of motion for a unit of each force."""
    others = [other for _, other in extreme_shares(problem, solution)]
    if any(cone.slip is not None for cone in problem.cones):  # only sliding friction feels how a hold is shared
        others += _extreme_holds(problem, solution)
    differences = [effects @ (other.forces - solution.forces) for other in others]
    return float(abs(np.array(differences)).max(initial=0.0))


def open_share(names: Sequence[str]) -> str:
    sharing = [*names, "the joints beside it"] if len(names) == 1 else names
    return (
        f"the motion depends on how {listing(sharing)} share the load, since friction goes with each one's share. "
        "Rigid-body statics leaves that open. Take away a contact or a friction, or put the contacts on springs"
    )
