"""The accelerations of drives beyond those of a sweep's path.

Along the path, each drive's value is in proportion to the lead's, and so is its acceleration. A drive whose keys give
it another has a surplus, which adds J^-1 surplus to q''.
"""

from collections.abc import Sequence

import numpy as np

from linkwright.algebra import expr as ex
from linkwright.algebra.rank import SOLVED
from linkwright.kernel.layout import Floats
from linkwright.precision import SAFE_PIVOT
from linkwright.solver.trajectory import Trajectory
from linkwright.system.compile.programs import balanced, jacobian
from linkwright.system.system import System


class RowSolver:
    """J x = aims - given, in the form that the kernel solves the balance of forces in."""

    def __init__(self, system: System, given: Sequence[ex.Scalar] | None = None) -> None:
        """`given` has an expression of the state for each row, and is zero by default."""
        self.aims = [ex.leaf(ex.SETTING, "aim") for _ in system.rows]
        unknowns = [ex.leaf(ex.MULTIPLIER, "added") for _ in system.q]
        self.pattern, entries = jacobian([row.value for row in system.rows], system.q)
        # The misfits with the unknowns at zero, from where one solve is exact
        misfits = [x - aim for x, aim in zip(given or [0.0] * len(self.aims), self.aims)]
        self.function = system.function([*misfits, *(entries[i] for i in self.pattern.by_column)], unknowns)

    def solve(self, trajectory: Trajectory, aims: dict[int, float], states: Floats) -> Floats:
        """(coordinates, places), for states whose angles are filled in. `aims` is by row."""
        workspace, stage = trajectory.workspace, trajectory.stages[0]
        tape = self.function.bind(stage.values | {self.aims[i]: x for i, x in aims.items()})
        A = self.pattern.matrix()
        A.row_on[:], A.column_on[:] = stage.active[: workspace.m], True
        tolerances = np.array([SOLVED, SAFE_PIVOT * trajectory.redundant, 1])
        found = balanced(tape, self.function.reads, A, states, tolerances)[0]
        solution: Floats = found[0]
        return solution


def added_accelerations(trajectory: Trajectory, surplus: dict[int, float], states: Floats) -> Floats:
    return trajectory.workspace.system.cached(RowSolver).solve(trajectory, surplus, states)
