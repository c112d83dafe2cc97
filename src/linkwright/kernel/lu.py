"""Sparse LU of a matrix of any shape and rank, a column at a time with partial pivoting."""

from linkwright.kernel.jit import entry
from linkwright.kernel.layout import Floats, Matrix


@entry
def factorise(A: Matrix, tiny: float, safe: float) -> int:
    """Factorise the rows and columns that are switched on. Returns the rank, or -1 if the factors need more room.

    A column whose best pivot is at most `tiny` depends on the others, and is left out. One whose pivot is below
    `safe` waits for the rest, so that rounding is not magnified into a false pivot.
    """
    marks, x, pivots, fill, fill_row = A.marks, A.dense, A.pivots, A.fill, A.fill_row
    number, seen, pending, free, queue = marks[0], marks[1], marks[2], marks[3], marks[4]
    for r in range(len(A.row_on)):
        number[r] = -1
        seen[r] = -1
    waiting = 0
    for column in A.order:
        if A.column_on[column]:
            queue[waiting] = column
            waiting += 1
    rank = used = stamp = 0
    pivots[0, 2] = 0
    while waiting:
        count, waiting = waiting, 0
        for place in range(count):
            column = queue[place]
            if used + len(A.row_on) > len(fill):
                return -1
            stamp += 1
            top, n_pending, n_free = used, 0, 0
            # Scatter the column, then subtract earlier columns of L in pivot order.
            rows, values, low, high, factor = A.row, A.value, A.start[column], A.start[column + 1], 1.0
            while True:
                for p in range(low, high):
                    i = rows[p]
                    if seen[i] == stamp:
                        x[i] += factor * values[p]
                    elif A.row_on[i]:
                        seen[i] = stamp
                        x[i] = factor * values[p]
                        if number[i] < 0:
                            free[n_free] = i
                            n_free += 1
                        else:
                            pending[n_pending] = number[i]
                            n_pending += 1
                if n_pending == 0:
                    break
                first = 0
                for j in range(1, n_pending):
                    if pending[j] < pending[first]:
                        first = j
                earlier = pending[first]
                n_pending -= 1
                pending[first] = pending[n_pending]
                factor = -x[pivots[earlier, 0]]
                rows, values, low, high = fill_row, fill, pivots[earlier, 3], pivots[earlier + 1, 2]
                if factor == 0.0:
                    high = low
                else:
                    fill_row[top], fill[top] = pivots[earlier, 0], -factor
                    top += 1
            best, score, largest = 0, 0.0, 0.0
            for j in range(n_free):
                size = abs(x[free[j]])
                largest = max(largest, size)
                if size * A.weight[free[j]] > score:
                    best, score = free[j], size * A.weight[free[j]]
            if not largest > tiny:
                continue
            if largest < safe:
                queue[waiting] = column
                waiting += 1
                continue
            inverse = 1.0 / x[best]
            pivots[rank, 0], pivots[rank, 1], pivots[rank, 3] = best, column, top
            A.inverse[rank] = inverse
            for j in range(n_free):
                if free[j] != best and abs(x[free[j]] * inverse) > 1e-18:
                    fill_row[top], fill[top] = free[j], x[free[j]] * inverse
                    top += 1
            number[best] = rank
            rank += 1
            used = top
            pivots[rank, 2] = used
        safe *= 0.1
    # Both triangular solves, as one list with no loops within it.
    count = 0
    for i in range(rank):
        for p in range(pivots[i, 3], pivots[i + 1, 2]):
            A.updates[count, 0], A.updates[count, 1], A.factors[count] = fill_row[p], pivots[i, 0], fill[p]
            count += 1
    for i in range(rank - 1, -1, -1):
        for p in range(pivots[i, 2], pivots[i, 3]):
            A.updates[count, 0], A.updates[count, 1], A.factors[count] = (
                fill_row[p],
                pivots[i, 0],
                fill[p] * A.inverse[i],
            )
            count += 1
    return rank


@entry
def solve(A: Matrix, rank: int, b: Floats, x: Floats) -> None:
    """Solve A x = b, with zero for the columns left out. The rows left out keep their misfit in b."""
    pivots, updates, factors = A.pivots, A.updates, A.factors
    if rank < len(A.column_on):
        for j in range(len(A.column_on)):
            x[j] = 0.0
    for p in range(pivots[rank, 2]):
        b[updates[p, 0]] -= factors[p] * b[updates[p, 1]]
    for i in range(rank):
        x[pivots[i, 1]] = b[pivots[i, 0]] * A.inverse[i]
        b[pivots[i, 0]] = 0.0
