"""A mechanism too large to search. Its parallelograms are still made exact, since they are linear in the sketch."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from linkwright.algebra import vectors as vec
from linkwright.algebra.arrays import largest
from linkwright.kernel.layout import Floats
from linkwright.snapping.fit import ONE_DIGIT, allowances
from linkwright.snapping.four_bars import FourBar
from linkwright.snapping.numbers import Number

_SIGNS = (-1.0, 1.0, -1.0, 1.0)  # of a parallelogram's corners, whose sum is then zero
_DAMPING = 1e-12  # of the largest weight: loops that follow from others would make the equations singular
_PASSES = 4  # each takes out what the damping and the floats' rounding left


def straightened(loops: Sequence[FourBar], numbers: Sequence[Number], size: float, exact: float) -> Floats | None:
    """The least changes that make these parallelograms exact, as shares of `size`. None if they exceed the rounding."""
    columns = {number.key: i for i, number in enumerate(numbers)}
    slopes = sparse.lil_array((3 * len(loops), len(numbers)))
    for row, (loop, axis) in enumerate((loop, axis) for loop in loops for axis in range(3)):
        for pin, sign in zip(loop.pins, _SIGNS):
            if (column := columns.get(("points", pin, axis))) is not None:
                slopes[row, column] = sign
    slopes = slopes.tocsr()
    misfits = np.ravel([vec.values(loop.skew) for loop in loops]) / size
    for allowance in allowances(numbers):
        spread = sparse.diags_array((allowance / allowance.max()) ** 2) @ slopes.T
        factors = splu((slopes @ spread + _DAMPING * sparse.eye_array(len(misfits))).tocsc())
        changes = np.zeros(len(numbers))
        for _ in range(_PASSES):
            changes -= spread @ factors.solve(misfits + slopes @ changes)
        if largest(misfits + slopes @ changes) <= exact and (abs(changes) <= ONE_DIGIT * allowance).all():
            return changes
    return None
