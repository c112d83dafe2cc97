"""Sparse matrices for the kernel's LU: their patterns, an order with little fill, and a handle for Python."""

import functools
import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from linkwright.kernel import layout as k
from linkwright.kernel import lu
from linkwright.kernel.layout import Flags, Floats, Integers, Matrix

_CROWDED = 60  # a row with more entries, such as a hub's, is left out of the ordering and avoided as a pivot
_CROWDED_WEIGHT = 0.01  # such a row is the pivot only if its entry is a hundred times the others'


class Pattern:
    """Where a matrix has entries. `by_column` puts values that follow (rows, columns) in the kernel's order."""

    def __init__(
        self, rows: Sequence[int] | Integers, columns: Sequence[int] | Integers, shape: tuple[int, int]
    ) -> None:
        self.rows, self.columns = np.asarray(rows, dtype=np.int64), np.asarray(columns, dtype=np.int64)
        self.shape = shape
        self.by_column = np.lexsort((self.rows, self.columns))

    @functools.cached_property
    def _arrays(self) -> tuple[np.ndarray, ...]:
        start = np.concatenate([[0], np.cumsum(np.bincount(self.columns, minlength=self.shape[1]))])
        weight = np.where(np.bincount(self.rows, minlength=self.shape[0]) > _CROWDED, _CROWDED_WEIGHT, 1.0)
        order = _least_fill_order(self.rows.tolist(), self.columns.tolist(), self.shape)
        return start.astype(np.uint32), self.rows[self.by_column].astype(np.uint32), np.array(order, np.uint32), weight

    def dense(self, entries: Floats) -> Floats:
        """The matrix in full, or one for each row of `entries`."""
        matrix = np.zeros((*entries.shape[:-1], *self.shape))
        matrix[..., self.rows, self.columns] = entries
        return matrix

    def times(self, entries: Floats, x: Floats) -> Floats:
        return np.bincount(self.rows, entries * x[self.columns], self.shape[0]).astype(np.float64)

    def matrix(self) -> Matrix:
        """Room for a matrix and its factors. The caller sets its values, and which rows and columns are on."""
        (m, n), (start, row, order, weight) = self.shape, self._arrays
        size = max(m, n)
        room = 4 * len(row) + 2 * size + 8
        return Matrix(
            *(start, row, np.empty(len(row)), order, weight, np.empty(m, np.bool_), np.empty(n, np.bool_)),
            *(np.empty((n + 1, 4), np.uint32), np.empty(n), np.empty(room, np.uint32), np.empty(room)),
            *(np.empty((room, 2), np.uint32), np.empty(room)),
            *(np.empty((5, size), np.int64), np.empty(size)),
        )


def with_more_room(A: Matrix) -> Matrix:
    room = 3 * len(A.fill)
    fill_row, updates = np.empty(room, np.uint32), np.empty((room, 2), np.uint32)
    return A._replace(fill_row=fill_row, fill=np.empty(room), updates=updates, factors=np.empty(room))


def _least_fill_order(rows: list[int], columns: list[int], shape: tuple[int, int]) -> list[int]:
    """Minimum degree: eliminating a column merges its rows, so take next the one whose merged row is shortest."""
    members: list[set[int]] = [set() for _ in range(shape[0])]
    for i, j in zip(rows, columns):
        members[i].add(j)
    groups: list[list[int]] = [[] for _ in range(shape[1])]
    for i, j in zip(rows, columns):
        if len(members[i]) <= _CROWDED:
            groups[j].append(i)
    last = [j for j in range(shape[1]) if len(groups[j]) > _CROWDED]
    done = set(last)
    reach = [set().union(*map(members.__getitem__, group)) - done for group in groups]  # each column's merged row
    heap, order = sorted(zip(map(len, reach), range(shape[1]))), []
    while heap:
        degree, j = heapq.heappop(heap)
        if j in done or degree != len(reach[j]):
            continue
        done.add(j)
        order.append(j)
        merged = reach[j] - {j}
        for other in merged:
            reach[other] |= merged
            reach[other].discard(j)
            heapq.heappush(heap, (len(reach[other]), other))
    return order + last


class Independent(NamedTuple):
    rows: Flags
    columns: Flags


class Factors:
    """The LU factors of one matrix after another, all of one pattern."""

    def __init__(self, pattern: Pattern) -> None:
        self.pattern, self.A, self.rank = pattern, pattern.matrix(), 0
        self.label: object = None  # for a caller to know these factors again

    def factorise(
        self, values: Floats, tiny: float, safe: float = 0.0, rows: Flags | bool = True, columns: Flags | bool = True
    ) -> int:
        self.values, self.label = values, None
        values.take(self.pattern.by_column, out=self.A.value)
        self.A.row_on[:], self.A.column_on[:] = rows, columns
        while (rank := lu.factorise(self.A, tiny, safe)) < 0:
            self.A = with_more_room(self.A)
        self.rank = rank
        return rank

    def solve(self, b: Floats) -> Floats:
        """A solution, with zero for dependent columns. `b` is left holding the misfit of the dependent rows."""
        x = np.empty(self.pattern.shape[1])
        lu.solve(self.A, self.rank, b, x)
        return x

    def times(self, x: Floats) -> Floats:
        return self.pattern.times(self.values, x)

    def pivots(self) -> Independent:
        """Which rows and which columns are independent."""
        rows, columns = (np.zeros(size, np.bool_) for size in self.pattern.shape)
        rows[self.A.pivots[: self.rank, k.PIVOT_ROW]] = columns[self.A.pivots[: self.rank, k.PIVOT_COLUMN]] = True
        return Independent(rows, columns)

    def null_vector(self, free: Floats) -> Floats:
        """The solution of A x = 0 that equals `free` in the dependent columns."""
        x = free * (self.A.column_on & ~self.pivots().columns)
        return x - self.solve(self.times(x))


@functools.lru_cache(maxsize=32)
def generic_vector(size: int, seed: int = 0) -> Floats:
    """Fixed numbers with no pattern, between 0.5 and 1 in size: a generic vector that is the same on every run."""
    x = np.modf(np.abs(np.sin(np.arange(1, size + 1) * 12.9898 + seed * 78.233)) * 43758.5453)[0]
    return np.where(x < 0.5, x - 1, x)
