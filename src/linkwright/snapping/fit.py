"""The least change of the rounded numbers, each in units of its last digit, that meets a set of conditions."""

from collections.abc import Sequence

import numpy as np

from linkwright.algebra.arrays import largest
from linkwright.algebra.rank import least_squares, split
from linkwright.kernel.layout import Floats
from linkwright.precision import EPSILON, LONG_ROUNDING
from linkwright.snapping.conditions import Condition, Eliminated
from linkwright.snapping.loops import Loops
from linkwright.snapping.numbers import Number

_PASSES = 40  # most fits take four, but one toward a double root gains only a factor of four in each
_FRESH = 3  # passes that make the whole change least. Later ones only polish, and would undo what they cannot see
_NOISE = 3.0  # conditions that follow from the others seem not to, by about the misfit. Fitting that is ruinous
_FAINTEST = 1e-8  # and by this much, through the error of differences
_WEAK = 1e-3  # a condition so faint would turn the floats' own rounding into a large change
_HOPELESS = 20.0  # a change of so many last digits will not shrink to one
ONE_DIGIT = 1.001  # a change of exactly one last digit is allowed, and is not found exactly


def allowances(numbers: Sequence[Number]) -> list[Floats]:
    """To try in turn. A round number is more likely meant than rounded, so it moves only if the others cannot do."""
    everywhere = np.array([number.allowance for number in numbers])
    is_round = np.array([number.is_round for number in numbers])
    return [everywhere * ~is_round, everywhere] if is_round.any() else [everywhere]


class Fit:
    """The conditions accepted so far, and the changes that meet them all, as shares of each number's size."""

    def __init__(self, loops: Loops, numbers: Sequence[Number]) -> None:
        self.loops = loops
        self.conditions: list[Condition] = []
        self.changes = np.zeros(len(numbers))
        self._held = np.empty((0, len(numbers)))  # the directions in which those conditions hold the numbers
        self._allowances = allowances(numbers)

    def accepts(self, conditions: Sequence[Condition]) -> bool:
        """Meet these too, if that can be done within the rounding."""
        for i, allowance in enumerate(self._allowances):
            if found := self._solve([*self.conditions, *conditions], allowance):
                self.conditions, self.changes = found
                self._allowances = self._allowances[i:]
                break
        self.loops.set(self.changes)
        if found:
            slopes = np.vstack([self._slopes(condition) for condition in self.conditions])
            self._held = split(slopes, _WEAK).rows
        return found is not None

    def implies(self, condition: Condition) -> bool:
        """Whether a condition that is met now will stay met as long as the accepted ones do."""
        slopes = self._slopes(condition)
        return largest(slopes - slopes @ self._held.T @ self._held) < _WEAK**2

    def _slopes(self, condition: Condition) -> Floats:
        return Eliminated(condition.linearise(self.loops)).by_numbers

    def _solve(self, conditions: list[Condition], allowance: Floats) -> tuple[list[Condition], Floats] | None:
        """Gauss and Newton's method, until the misfit is rounding and falls no further."""
        loops, changes = self.loops, self.changes
        best = (conditions, changes)
        least = np.inf
        stalls = 0
        for count in range(_PASSES):
            loops.set(changes)
            linears = [condition.linearise(loops) for condition in conditions]
            misfits = np.concatenate([linear.misfit for linear in linears])
            misfit = largest(misfits)
            if not misfit < 1:
                break
            stalls = 0 if misfit < 0.7 * least else stalls + 1
            if misfit < least:
                best, least = (conditions, changes), misfit
            if stalls > (0 if least <= loops.exact else 3) or misfit == 0:
                break
            parts = [Eliminated(linear) for linear in linears]
            noise = max(_NOISE * float(np.linalg.norm(misfits)), _FAINTEST)
            change = _least_change(parts, changes * (count < _FRESH), allowance, noise)
            changes = changes + change
            if (abs(changes) > _HOPELESS * allowance).any():
                break
            conditions = [condition.moved(loops, part.step(change)) for condition, part in zip(conditions, parts)]
        is_within = (abs(best[1]) <= ONE_DIGIT * allowance).all()
        return best if least <= 4 * loops.exact and is_within else None


def _least_change(parts: Sequence[Eliminated], so_far: Floats, allowance: Floats, noise: float) -> Floats:
    """The step that cancels the misfits, and leaves the whole change least."""
    slopes = np.vstack([part.by_numbers for part in parts]) * (allowance > 0)
    U, sizes, directions, _ = split(slopes, noise)
    if not len(sizes):
        return np.zeros_like(so_far)
    misfits = U.T @ np.concatenate([part.misfit for part in parts])
    misfits[(abs(misfits) < 4 * EPSILON) & (sizes < _WEAK)] = 0.0
    wanted = -misfits / sizes
    digits = least_squares(directions * allowance, wanted + directions @ so_far, LONG_ROUNDING, relative=True)
    step: Floats = allowance * digits - so_far
    return step
