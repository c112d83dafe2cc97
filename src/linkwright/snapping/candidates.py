"""What a mechanism misses by so little that its rounding could be the cause.

Where J has redundant rows, the loops must close at several poses of each route. There may be a change point where
the product of J's singular values dips, or where a step reverses one of them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from linkwright.algebra.arrays import largest
from linkwright.algebra.rank import EXACT, rank_from, singular_values
from linkwright.kernel.layout import Floats
from linkwright.snapping.conditions import Closed, Singular
from linkwright.snapping.loops import Loops
from linkwright.snapping.walk import Walk

_NEAR_ANOTHER = 0.2  # at one loop's singular pose, a singular value that shows another's to be near
_CROWDED = 0.05  # with a second singular value this small, a search might go to either loop's pose
_SHIFTS = (-2.0, -0.7, 0.7, 2.0)  # so it is begun again on each side, at these multiples of that value
_CLEAR = 3.0  # singular values that vanish together stand this far below the rest. A long chain's small ones do not
_SAME_POSE = 1e-6


class Candidate(NamedTuple):
    pose: Closed
    misfit: float


Choices = list[Candidate]  # one singular pose, at which several loops may fold together: the lowest rank first


def ranks(loops: Loops, walk: Walk) -> range:
    """The ranks that J may have at most poses: the first if all that nearly moves does, the last as it is typed."""
    if not walk.is_redundant:
        return range(len(loops.rows), len(loops.rows) + 1)
    sizes = singular_values(np.array([loops.linearise(state).J for state in walk.samples]))
    return range(rank_from(sizes, max(loops.slack, EXACT)), rank_from(sizes, EXACT) + 1)


def closures(loops: Loops, walk: Walk, rank: int) -> list[Candidate]:
    """Poses along the walk at which redundant constraints must agree, if J has this rank."""
    if rank == len(loops.rows) or (rank == loops.n and walk.moves):
        return []
    states = walk.samples if rank < loops.n else [loops.home()]
    found = [Candidate(*Closed(state, rank).settled(loops)) for state in states]
    return [each for each in found if each.misfit <= loops.slack]


def singular_sketch(loops: Loops, rank: int) -> Choices:
    """The sketch itself, if it is nearly singular."""
    if not loops.is_drawn():
        return []
    sizes = _sizes(loops, loops.sketch)
    lowest = rank_from(sizes, loops.slack)
    return [Candidate(Singular(loops.sketch, r, is_sketch=True), largest(sizes[r:])) for r in range(lowest, rank)]


def singular_poses(loops: Loops, walk: Walk, rank: int) -> Iterator[Choices]:
    """The nearly singular poses along a walk. Some come more than once."""
    beside_dips = list(filter(None, (_from(loops, state, rank) for state in walk.dips)))
    yield from beside_dips
    is_crowded = rank > 1 and any(_sizes(loops, state)[rank - 2] < _NEAR_ANOTHER for state in walk.dips)
    if not beside_dips and not is_crowded:
        return
    for state, step in walk.crossings(rank):
        if choices := _from(loops, state, rank):
            yield choices
            yield from filter(None, _close_by(loops, choices[0].pose, step / largest(step), rank))


def _close_by(loops: Loops, pose: Closed, along: Floats, rank: int) -> Iterator[Choices]:
    """Another loop may fold just before or after, about as far off as the next singular value is from zero."""
    if pose.rank and (gap := _sizes(loops, pose.state)[pose.rank - 1]) < _CROWDED:
        yield from (_from(loops, pose.state + shift * gap * along, rank) for shift in _SHIFTS)


def is_same(loops: Loops, pose: Closed, known: Closed) -> bool:
    return pose.rank >= known.rank and largest((pose.state - known.state)[: loops.n]) < _SAME_POSE + loops.slack


def _from(loops: Loops, state: Floats, rank: int) -> Choices:
    """Look for a pose at which one loop folds, then two, and so on; or else for one at which many fold at once."""
    found: Choices = []
    lower = rank - 1
    while lower >= 0:
        candidate = Candidate(*Singular(state, lower).settled(loops))
        if is_near := candidate.misfit <= loops.slack:
            found.insert(0, candidate)
            state = candidate.pose.state
        sizes = _sizes(loops, state)[:lower]
        firm = rank_from(sizes, _NEAR_ANOTHER)
        if firm < lower and (is_near or lower == rank - 1):
            lower -= 1
        elif 0 < firm < lower and sizes[firm - 1] > _CLEAR * sizes[firm]:
            lower = firm
        else:
            break
    return found


def _sizes(loops: Loops, state: Floats) -> Floats:
    return singular_values(loops.linearise(state).J)
