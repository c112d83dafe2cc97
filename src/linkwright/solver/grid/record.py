"""The rows of a grid, from which its result works out columns when asked."""

from collections.abc import Sequence

import numpy as np

from linkwright.kernel.layout import Flags, Floats
from linkwright.solver.output.balances import Balances, Stretch
from linkwright.solver.output.record import TABLE_MARGIN, Record, Samples, bounded_tables
from linkwright.solver.output.sampling import Key
from linkwright.solver.stepper import beyond_table
from linkwright.solver.workspace import Workspace
from linkwright.system.compile.columns import Columns

_CHECKED_LINES = 4  # to check a line costs about as much as to trace it


def _stretch(rows: Samples) -> Stretch:
    clocks = rows.trajectory.clock(rows.step, rows.s)[0]
    return rows.trajectory, float(clocks.min()), float(clocks.max())


class GridRecord(Record):
    """It has rows alone, and no motion between them. A row that is not reached is NaN."""

    def __init__(self, workspace: Workspace, rows: Sequence[Samples], reached: Flags) -> None:
        balances = Balances(map(_stretch, rows[:: -(-len(rows) // _CHECKED_LINES) or 1]))
        balances.judge_poses()
        super().__init__(workspace, rows, list, list, balances)
        self.count, self.reached = len(reached), reached

    def _values(self, columns: Columns) -> Floats:
        values = super()._values(columns)
        values[:, ~self.reached] = np.nan
        return values

    def noise(self, keys: Sequence[Key]) -> Floats:
        return super().noise(keys) if self.rows else np.zeros(len(keys))

    def check_tables(self) -> None:
        for piece in self.workspace.system.cached(bounded_tables):
            (read,), low, high = self.values([piece.args[0]]), piece.data[1], piece.data[-1]
            if (abs(read - 0.5 * (low + high)) > (0.5 + TABLE_MARGIN) * (high - low)).any():
                raise beyond_table(self.workspace, piece.data)
