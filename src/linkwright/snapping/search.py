"""From rounded numbers to exact geometry: rods, loops that should move, parallelograms, and then change points."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from linkwright import dimensions as dim
from linkwright import limits
from linkwright.algebra import expr as ex
from linkwright.algebra import vectors as vec
from linkwright.algebra.arrays import largest
from linkwright.kernel.layout import Floats
from linkwright.model.model import Model
from linkwright.model.snap import Change, Snap
from linkwright.precision import EPSILON
from linkwright.snapping import candidates, lines
from linkwright.snapping.candidates import Choices
from linkwright.snapping.conditions import Closed, Shaped, parallel
from linkwright.snapping.fit import Fit
from linkwright.snapping.four_bars import FourBar, are_all_loops, four_bars, loop_count, parallelograms
from linkwright.snapping.loops import Loops
from linkwright.snapping.numbers import LARGEST_SHARE, Number
from linkwright.snapping.walk import Walk
from linkwright.system.compile.sparse import generic_vector

_ROUNDS = 6  # each change point that is made exact can open the way to more
_NOTICED = 4  # a misfit of fewer times the floats' own rounding is left as it is
_CORNERS = 4  # last digits by which a four-bar may be off through rounding: one at each corner

Parts = set[str]
Pins = tuple[str, ...]


def snap_geometry(model: Model, numbers: Sequence[Number]) -> Snap:
    """`model` is as typed. Most need nothing, which is found with the very system that their analyses will use."""
    rounding = max(number.allowance for number in numbers)
    size = max((number.size for number in numbers if number.dimension == dim.LENGTH), default=0.0)
    typed = Loops(model, rounding, size)
    skew = _CORNERS * rounding * size
    if typed.n > limits.SNAP_COORDINATES:
        return _snap_large(typed, numbers, skew)
    sketched = parallelograms(model.mechanism, skew)
    if not _is_suspect(typed, sketched):
        return Snap()
    # The structure is chosen at values with no pattern, so that it drops no term that is zero only as typed.
    shifts = 0.3 * generic_vector(len(numbers))
    unknowns = [ex.leaf(ex.PARAMETER, n.key, shift * n.allowance) for n, shift in zip(numbers, shifts.tolist())]
    variable = model.with_numbers(Change(n.key, n.value + n.size * x, n.dimension) for n, x in zip(numbers, unknowns))
    search = Search(Loops(variable, rounding, size, unknowns), numbers, {loop.pins for loop in sketched})
    snap = _snap(numbers, search.fit.changes, search.became)
    is_small = snap.move[0] <= LARGEST_SHARE * size and snap.turn[0] <= LARGEST_SHARE
    return snap if snap.became and is_small else Snap()


def _is_skewed(loops: Loops, loop: FourBar) -> bool:
    return loop.misfit > _NOTICED * loops.exact * loops.system.size


def _misses_fold(loops: Loops, loop: FourBar) -> bool:
    return loop.margin > _NOTICED * loops.exact * loops.system.size


def _snap_large(loops: Loops, numbers: Sequence[Number], skew: float) -> Snap:
    """Parallelograms alone. Other loops that a search might have changed are named."""
    mechanism = loops.workspace.mechanism
    snap = Snap()
    straight = set()
    sketched = parallelograms(mechanism, skew)
    if skewed := [loop for loop in sketched if _is_skewed(loops, loop)]:
        from linkwright.snapping.large import straightened

        lengths = [number for number in numbers if number.dimension == dim.LENGTH]
        if (shares := straightened(sketched, lengths, lengths[0].size, loops.exact)) is not None:
            snap = _snap(lengths, shares, _clauses(skewed))
            straight = {loop.pins for loop in sketched}
    known = list(four_bars(mechanism))
    near = (loop for loop in known if loop.pins not in straight and loop.margin <= skew)
    others = "a loop that is no four-bar" * (len(known) < loop_count(mechanism, with_contacts=False))
    return replace(snap, left=next((loop.links for loop in near if _misses_fold(loops, loop)), others))


def _clauses(straightened: Sequence[FourBar]) -> list[str]:
    if len(straightened) > 2:
        return [f"{len(straightened)} loops are parallelograms"]
    return [loop.clause for loop in straightened]


def _is_suspect(loops: Loops, sketched: Sequence[FourBar]) -> bool:
    """Whether something misses being exact by no more than the rounding might explain."""
    noticed = _NOTICED * loops.exact
    if any(_is_skewed(loops, loop) for loop in sketched):
        return True
    if are_all_loops(sketched, loops.workspace.mechanism):
        return any(each.misfit > loops.exact for each in candidates.singular_sketch(loops, len(loops.rows)))
    if any(line.misfit > noticed for line in lines.rods(loops.workspace.mechanism, loops.slack)):
        return True
    if not len(loops.rows) or not largest(loops.linearise(home := loops.home()).misfit) <= loops.slack:
        return False
    walk = Walk(loops, home)
    ranks = candidates.ranks(loops, walk)
    if any(each.misfit > noticed for rank in ranks for each in candidates.closures(loops, walk, rank)):
        return True
    found = chain([candidates.singular_sketch(loops, ranks[0])], candidates.singular_poses(loops, walk, ranks[-1]))
    return any(each.misfit > loops.exact for choices in found for each in choices)


class Search:
    """Adds one condition after another to a fit. Those that hold already are added too, so that they go on holding."""

    def __init__(self, loops: Loops, numbers: Sequence[Number], corners: set[Pins]) -> None:
        """`corners` are those of each loop that is sketched as a parallelogram."""
        self.loops, self.fit = loops, Fit(loops, numbers)
        self._parallelograms = [
            (loop, Shaped(loops, vec.scale(1 / loops.system.size, loop.skew), loop.clause))
            for loop in four_bars(loops.workspace.mechanism)
            if loop.pins in corners
        ]
        self.became: list[str] = []
        self._straighten_rods()
        if largest(loops.linearise(loops.home()).misfit) <= loops.slack:
            rank = self._free_loops()
            if rank < loops.n:
                self._straighten_parallelograms()
                self._meet_change_points(rank)

    def _is_bent(self, line: Shaped) -> bool:
        return largest(line.linearise(self.loops).misfit) > _NOTICED * self.loops.exact

    def _straighten_rods(self) -> None:
        for line in lines.rods(self.loops.workspace.mechanism, self.loops.slack):
            rod = parallel(self.loops, *line)
            was_bent = self._is_bent(rod)
            if self.fit.accepts([rod]) and was_bent:
                self.became.append(line.clause)

    def _straighten_parallelograms(self) -> None:
        """A walk can miss their change points, if the mechanism has several freedoms."""
        skewed = [loop for loop, shape in self._parallelograms if self._is_bent(shape)]
        shapes = [shape for _, shape in self._parallelograms if shape not in self.fit.conditions]
        if shapes and not self.fit.accepts(shapes):
            for shape in shapes:
                self.fit.accepts([shape])
        left = {loop.pins for loop, shape in self._parallelograms if self._is_bent(shape)}
        self.became += _clauses([loop for loop in skewed if loop.pins not in left])

    def _free_loops(self) -> int:
        """Make redundant constraints agree at every pose. Returns the rank that J then has."""
        loops = self.loops
        walk = Walk(loops, loops.home())
        # Hinges that are nearly parallel would move if they met far away, but nobody means that.
        axes = [parallel(loops, *line) for line in lines.parallel_axes(loops.workspace.mechanism, loops.slack)]
        bent = list(filter(self._is_bent, axes))
        # Likewise, cranks in one line would move with lengths that are not quite equal, but lock where they lie flat.
        shapes = [shape for _, shape in self._parallelograms]
        for rank in candidates.ranks(loops, walk):
            if not (found := candidates.closures(loops, walk, rank)):
                break
            poses = [each.pose for each in found]
            with_shapes = bool(shapes) and self.fit.accepts([*axes, *shapes, *poses])
            with_axes = with_shapes or (bool(axes) and self.fit.accepts([*axes, *poses]))
            if with_axes or self.fit.accepts(poses):
                if any(each.misfit > _NOTICED * loops.exact for each in found):
                    self.became += [line.clause(loops) for line in bent if with_axes]
                    self.became.append(self.fit.conditions[-1].clause(loops))
                break
        return rank

    def _meet_change_points(self, rank: int) -> None:
        """A loop that has one real misfit is left alone, though another of its change points might be met."""
        exact = (loop for loop, shape in self._parallelograms if shape in self.fit.conditions)
        if are_all_loops(exact, self.loops.workspace.mechanism):  # their change points are met already
            self._meet_first(candidates.singular_sketch(self.loops, rank))
            return
        fit, became = copy.copy(self.fit), self.became.copy()
        met, missed = self._try_change_points(rank, [])
        if any(_is_one_loop(parts, other) for parts in met for other in missed):
            self.fit, self.became = fit, became
            self.loops.set(fit.changes)
            self._try_change_points(rank, missed)

    def _try_change_points(self, rank: int, barred: list[Parts]) -> tuple[list[Parts], list[Parts]]:
        """Returns the parts of each change point that was met, and of each that could not be."""
        loops, kept = self.loops, list[Closed]()
        met, missed = list[Parts](), list[Parts]()
        self._meet_first(candidates.singular_sketch(loops, rank))
        for _ in range(_ROUNDS):
            # A neighbouring loop's misfit may have stood in the way of those that were missed, so try them again.
            before = self.fit.changes
            tried = kept.copy()
            missed = []
            found = candidates.singular_poses(loops, Walk(loops, loops.home()), rank)
            for choices in sorted(found, key=lambda choices: choices[0].misfit):
                parts = set(choices[-1].pose.parts(loops))
                is_new = not any(candidates.is_same(loops, choices[-1].pose, pose) for pose in tried)
                if is_new and not any(_is_one_loop(parts, other) for other in barred):
                    tried.append(choices[-1].pose)
                    if self._meet_first(choices):
                        kept.append(choices[-1].pose)
                        met.append(parts)
                    else:
                        missed.append(parts)
            if largest(self.fit.changes - before) <= _NOTICED * loops.exact:
                break
        return met, missed

    def _meet_first(self, choices: Choices) -> bool:
        for choice in choices:
            pose, misfit = choice.pose.settled(self.loops)  # the numbers may have changed since it was found
            is_met = misfit <= self.loops.exact
            if is_met and self.fit.implies(pose):
                return True
            if self.fit.accepts([pose]):
                if not is_met:
                    self.became.append(self.fit.conditions[-1].clause(self.loops))
                return True
        return False


def _is_one_loop(parts: Parts, others: Parts) -> bool:
    return parts <= others or others <= parts


def _snap(numbers: Sequence[Number], shares: Floats, became: list[str]) -> Snap:
    shares = np.where(abs(shares) > 0.1 * EPSILON, shares, 0.0)
    changes = [Change(n.key, n.value + n.size * x, n.dimension) for n, x in zip(numbers, shares.tolist()) if x]
    vectors: dict[object, list[int]] = {}
    for i, number in enumerate(numbers):
        vectors.setdefault(number.key[:-1], []).append(i)
    moves, turns = [(0.0, "")], [(0.0, "")]
    for parts in vectors.values():
        first, shift = numbers[parts[0]], shares[parts]
        if first.dimension == dim.LENGTH:
            moves.append((first.size * float(np.linalg.norm(shift)), first.owner))
        else:
            along = np.array([numbers[i].value for i in parts]) / first.size
            turns.append((float(np.linalg.norm(shift - (shift @ along) * along)), first.owner))
    return Snap(tuple(changes), tuple(dict.fromkeys(became)), max(moves), max(turns))
