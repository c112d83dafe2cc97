"""What a mechanism misses by so little that its rounding could be the cause.

Where J has redundant rows, the loops must close at several poses of each route. There may be a change point where
the product of J's singular values dips, or where a step reverses one of them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from linkwright.algebra import expr as ex
from linkwright.algebra.arrays import largest
from linkwright.algebra.rank import EXACT, rank_from, singular_values, split
from linkwright.kernel.layout import Floats
from linkwright.snapping.conditions import Closed, Singular
from linkwright.snapping.loops import Loops
from linkwright.snapping.walk import Walk

_NEAR_ANOTHER = 0.2  # at one loop's singular pose, a singular value that shows another's to be near
_BELOW_USUAL = 0.7  # and it is this far below the least one elsewhere, which in a long chain is small too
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
    if not walk.dips or not rank:
        return
    small = min(_NEAR_ANOTHER, _BELOW_USUAL * _sizes(loops, walk.firmest)[rank - 1])
    beside_dips = [each for state in walk.dips for each in _near(loops, walk, state, rank, small)]
    yield from beside_dips
    if beside_dips or any(_is_crowded(loops, state, rank - 1, _NEAR_ANOTHER) for state in walk.dips):
        for state in walk.crossings(rank):
            yield from _near(loops, walk, state, rank, small)


def _is_crowded(loops: Loops, state: Floats, lower: int, small: float) -> bool:
    """Whether J nearly has less than some lower rank."""
    return lower > 0 and bool(_sizes(loops, state)[lower - 1] < small)


def _near(loops: Loops, walk: Walk, state: Floats, rank: int, small: float) -> list[Choices]:
    """Loops that fold nearly together blur each other's singular poses, so each is then looked at alone."""
    if choices := _from(loops, state, rank):
        state = choices[0].pose.state
        if choices[0].misfit <= loops.exact and not _is_crowded(loops, state, choices[0].pose.rank, small):
            return [choices]
    elif _is_crowded(loops, state, rank - 1, _CLEAR * _NEAR_ANOTHER):  # a stop of the walk may be far from them
        state = Singular(state, rank - 2).settled(loops)[0].state
    alone = list(_each_alone(loops, walk, state, rank, small)) if _is_crowded(loops, state, rank - 1, small) else []
    together = [each for each in choices if each.pose.rank <= rank - max(2, len(alone))]
    return [[*together, each] for each in alone] or [choices] * bool(choices)


def _each_alone(loops: Loops, walk: Walk, state: Floats, rank: int, small: float) -> Iterator[Candidate]:
    """For each part that is stressed, take out all the others that it can stay so without."""

    def stressed(without: frozenset[str]) -> tuple[list[str], int]:
        rest = loops.without(without)
        usual = ranks(rest, walk)[-1] if without else rank
        stresses, sizes, *_ = split(rest.linearise(state).J, -np.inf, most=usual)
        return rest.parts(stresses[:, sizes < small]) if (sizes < small).any() else [], usual

    parts = stressed(frozenset())[0]
    done = {kept := _driven_first(loops, parts)}
    for part in (part for part in parts if part not in done):
        without, own, usual = frozenset[str](), parts, rank
        for other in parts:
            if other in own and other not in (part, kept) and part in (trial := stressed(without | {other}))[0]:
                without, (own, usual) = without | {other}, trial
        done.update(own)
        if (found := Candidate(*Singular(state, usual - 1, without).settled(loops))).misfit <= loops.slack:
            yield found


def _driven_first(loops: Loops, parts: list[str]) -> str:
    """Without the crank that two loops share, they would make a third loop, which need not fold."""
    read = ex.nodes_of([drive.on.value for drive in loops.workspace.mechanism.drives.values()], ex.QUANTITY)
    driven = {name for node in read if node.op == "leaf" for name in node.data.owner}
    return min(parts, key=lambda part: part not in driven)


def is_same(loops: Loops, pose: Closed, known: Closed) -> bool:
    is_alike = pose.without == known.without and pose.rank >= known.rank
    return is_alike and largest((pose.state - known.state)[: loops.n]) < _SAME_POSE + loops.slack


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
