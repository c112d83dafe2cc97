"""Rows: states read from the steps' polynomials, and the forces at each."""

import math

from linkwright.kernel.jit import entry
from linkwright.kernel.layout import Floats, Indices, Integers, Matrix, Tape
from linkwright.kernel.lu import factorise, solve
from linkwright.kernel.tape import run


@entry
def locate(polynomials: Floats, ends: Floats, step: Integers, clock: Floats, s: Floats) -> None:
    """Fill s with the place in each given step at which the rising clock has the given value. ends: (steps, 2)."""
    last, N = polynomials.shape[1] - 1, polynomials.shape[2] - 1
    for r in range(len(step)):
        c = polynomials[step[r], last]
        if c[1] == 1.0 and c[2] == 0.0 and c[3] == 0.0 and c[N] == 0.0 and c[N - 1] == 0.0:
            s[r] = clock[r] - c[0]
            continue
        low, high = ends[step[r], 0], ends[step[r], 1]
        x = 0.5 * (low + high)
        for _ in range(80):
            value = slope = 0.0
            for m in range(N, 0, -1):
                slope = slope * x + m * c[m]
                value = (value + c[m]) * x
            value += c[0] - clock[r]
            low, high = (x, high) if value < 0 else (low, x)
            change = value / slope
            if abs(change) <= 2e-16 * abs(x):
                break
            x = x - change if low < x - change < high else 0.5 * (low + high)
        s[r] = x


@entry
def sample(polynomials: Floats, step: Integers, s: Floats, pace: Floats, first: int, out: Floats) -> None:
    """Values and two time derivatives of the series from `first` on. out: (3, series, rows).

    pace: (2, rows), the first and second time derivatives of s.
    """
    N, rows, count = polynomials.shape[2] - 1, len(step), out.shape[1]
    r = 0
    while r < rows:
        # Four rows of one step at a time keep the processor's pipelines full.
        r1 = r + 1 if r + 1 < rows and step[r + 1] == step[r] else r
        r2 = r1 + 1 if r1 + 1 < rows and step[r1 + 1] == step[r] else r1
        r3 = r2 + 1 if r2 + 1 < rows and step[r2 + 1] == step[r] else r2
        s0, s1, s2, s3 = s[r], s[r1], s[r2], s[r3]
        for j in range(count):
            c = polynomials[step[r], first + j]
            p0 = p1 = p2 = p3 = v0 = v1 = v2 = v3 = a0 = a1 = a2 = a3 = 0.0
            for m in range(N, -1, -1):
                a0, a1, a2, a3 = a0 * s0 + v0, a1 * s1 + v1, a2 * s2 + v2, a3 * s3 + v3
                v0, v1, v2, v3 = v0 * s0 + p0, v1 * s1 + p1, v2 * s2 + p2, v3 * s3 + p3
                p0, p1, p2, p3 = p0 * s0 + c[m], p1 * s1 + c[m], p2 * s2 + c[m], p3 * s3 + c[m]
            for row, p, v, a in ((r, p0, v0, a0), (r1, p1, v1, a1), (r2, p2, v2, a2), (r3, p3, v3, a3)):
                out[0, j, row] = p
                out[1, j, row] = v * pace[0, row]
                out[2, j, row] = 2 * a * pace[0, row] * pace[0, row] + v * pace[1, row]
        r = r3 + 1


@entry
def balance(
    tape: Tape,
    reads: Indices,
    A: Matrix,
    states: Floats,
    tolerances: Floats,
    work: Floats,
    forces: Floats,
    misfit: Floats,
) -> bool:
    """Solve the equations of motion for the multipliers, at each column of `states`. False if A needs more room.

    The tape's first slots are the multipliers, and its results are the equations, then the matrix.
    tolerances: the least pivot, the safe pivot, and the number of Newton steps allowed (1 if linear).
    forces: (2, multipliers, rows) gets a solution and a self-stress, which is zero if the solution is unique.
    misfit: (rows,) gets the relative size of what stays unbalanced. work: (4, size), whose last row is random.
    """
    n, m = len(A.row_on), len(A.column_on)
    out, b, x, mix = work[0], work[1], work[2], work[3]
    slots = tape.slots
    for r in range(states.shape[1]):
        for i in range(len(reads)):
            slots[reads[i, 0]] = states[reads[i, 1], r]
        for j in range(m):
            slots[j + 1] = 0.0
        rank, load, left, change = 0, 1e-300, 0.0, 0.0
        for _ in range(int(tolerances[2])):
            run(tape, out)
            for i in range(n):
                b[i] = out[i]
                load = max(load, abs(out[i]))
            for p in range(len(A.value)):
                A.value[p] = out[n + p]
            rank = factorise(A, tolerances[0], tolerances[1])
            if rank < 0:
                return False
            solve(A, rank, b, x)
            left = change = size = 0.0
            for i in range(n):
                left += abs(b[i])
            for j in range(m):
                slots[j + 1] -= x[j]
                change += abs(x[j])
                size += abs(slots[j + 1])
            change = change / size if size > 0 and tolerances[2] > 1 else 0.0
            if change < 1e-13:
                break
        misfit[r] = left / load if change < 1e-9 else math.inf
        wanted = 0
        for j in range(m):
            forces[0, j, r], forces[1, j, r] = slots[j + 1], 0.0
            wanted += A.column_on[j]
        if rank < wanted:  # any multipliers, less those that give the same forces, are a self-stress
            for i in range(n):
                b[i] = 0.0
            for j in range(m):
                for p in range(A.start[j], A.start[j + 1]):
                    b[A.row[p]] += A.value[p] * mix[j] * A.column_on[j]
            solve(A, rank, b, x)
            for j in range(m):
                forces[1, j, r] = mix[j] * A.column_on[j] - x[j]
    return True
