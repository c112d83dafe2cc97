"""The system's equations and their gradients at a state. Each is built on first use, and then kept."""

from collections.abc import Sequence

import numpy as np

from linkwright.algebra import expr as ex
from linkwright.algebra.calculus import adjoints, dot
from linkwright.algebra.expr import Expr, Scalar
from linkwright.kernel.lanes import LANES, lanes_for
from linkwright.kernel.lanes.samples import SLOTS, balance_rows
from linkwright.kernel.layout import Flags, Floats, Indices2D, Integers, Matrix, Tape
from linkwright.kernel.rows import GENERIC, MULTIPLIERS, SELF_STRESS, UNITS, balance
from linkwright.precision import DEPENDENT
from linkwright.system.compile.elimination import EliminationPlan
from linkwright.system.compile.sparse import Pattern, generic_vector, with_more_room
from linkwright.system.system import System

LEAST_PIVOT = 1e-10  # in the solve for forces: a smaller one is a dependence, even on a pose that is exact
_CLEARLY_INDEPENDENT = 0.01 * DEPENDENT  # lanes take pivots above DEPENDENT, which then must be far above the least
_NEWTON_STEPS = 30  # for forces that depend on each other
_LEFT_OVER = 1e-6  # of the largest force: equations that miss by more may do so by more than a step's own error
_FITTING_STEPS = 8  # of Gauss and Newton: most laws are linear in pieces, and take two
_FAR_BETTER = 1e-2  # of a misfit: forces that leave less are another root, and do not just spread that error


def jacobian(
    rows: Sequence[Scalar], unknowns: Sequence[Expr], kinds: int = ex.COORDINATE, highest: bool = True
) -> tuple[Pattern, list[Scalar]]:
    """The pattern and entries of the rows' gradients."""
    column = {unknown: j for j, unknown in enumerate(unknowns)}
    found = [
        (i, column[node], entry)
        for i, row in enumerate(rows)
        for node, entry in adjoints([(row, 1.0)], kinds, highest).items()
        if node in column
    ]
    return Pattern([f[0] for f in found], [f[1] for f in found], (len(rows), len(unknowns))), [f[2] for f in found]


class Closure:
    """Every row and its gradient at a state, with the sparse patterns that assembly and mobility solve in."""

    def __init__(self, system: System) -> None:
        values = [row.value for row in system.rows]
        self.J, entries = jacobian(values, system.q)
        # A position row's gradient says nothing of time, so its rate with q held comes too.
        drifts = [
            system.quantities.partial_rate(x)
            if ex.kinds_of(x) & ex.TIME or row.kind in ("constraint", "start", "sign")
            else 0.0
            for x, row in zip(values, system.rows)
        ]
        self.function = system.function([*(0.0 if ex.order_of(x) else x for x in values), *drifts, *entries], system.q)
        slots, rows = self.function.read_slots, self.function.read_rows
        wound = (rows >= system.ANGLES.start) & (rows < system.ANGLES.stop)
        self.angle_slots, self.angle_rows = slots[wound], rows[wound]
        (m, n), i, j = self.J.shape, self.J.rows, self.J.columns
        self.JT = Pattern(j, i, (n, m))
        diagonal = np.arange(n + m)
        self.augmented = Pattern(
            np.concatenate([diagonal, n + i, j]), np.concatenate([diagonal, j, n + i]), (n + m, n + m)
        )
        results = 2 * m + np.arange(len(entries))
        self.sources = np.concatenate([np.full(n, -1), np.full(m, -2), results, results])[self.augmented.by_column]


class MassMatrix:
    """The mass matrix, bordered by the rows' gradients."""

    def __init__(self, system: System) -> None:
        pairs = [seed for position, force in system.forces.momenta(2) for seed in zip(position, force)]
        pairs += [(q, system.forces.unit * dot(dot(q))) for q, _ in system.geometry.coordinates.states.values()]
        gradient = adjoints(pairs)
        self.M, entries = jacobian([gradient.get(q, 0.0) / system.forces.unit for q in system.q], system.q)
        self.function = system.function(entries)
        J, n = system.cached(Closure).J, len(system.q)
        rows = np.concatenate([self.M.rows, n + J.rows, J.columns])
        columns = np.concatenate([self.M.columns, J.columns, n + J.rows])
        self.bordered = Pattern(rows, columns, (n + J.shape[0],) * 2)


class Balance:
    """The equations of motion as equations in the multipliers, for a known motion."""

    def __init__(self, system: System) -> None:
        equations, unknowns = system.equations, system.multipliers
        self.pattern, entries = jacobian(equations, unknowns, ex.MULTIPLIER, highest=False)
        self.function = system.function([*equations, *(entries[i] for i in self.pattern.by_column)], unknowns)
        self.reads = self.function.reads[self.function.reads[:, 0] > len(unknowns)]
        self.reads_angles, self.reads_tangent = map(self.function.reads_any, (system.ANGLES, system.TANGENT))
        self.nonlinear = any(ex.kinds_of(entry) & ex.MULTIPLIER for entry in entries)
        self.newton_steps = _NEWTON_STEPS if self.nonlinear else 1
        self._multipliers, self._accelerations = system.MULTIPLIERS, system.A
        self._signs = np.append(system.mask("sign"), np.zeros(len(unknowns) - len(system.rows), np.bool_))
        self._plans: dict[bytes, EliminationPlan] = {}

    def plan(self, active: Flags) -> EliminationPlan | None:
        """For solving in lanes, unless there are more `active` multipliers than equations."""
        if not 0 < np.count_nonzero(active) <= (equations := self.pattern.shape[0]):
            return None
        if (label := active.tobytes()) not in self._plans:
            self._plans[label] = EliminationPlan(self.pattern, np.ones(equations, np.bool_), active)
        return self._plans[label] if self._plans[label].is_possible else None

    def room(self) -> Floats:
        """The `work` of the kernel's `balance_rows`."""
        return lanes_for(SLOTS + 1, max(self.function.size, len(self.function.results)))

    def units(self, tape: Tape, active: Flags, states: Floats) -> Floats:
        """How much of each multiplier makes a unit force. That of a sign is a share of its friction, of any size."""
        largest = np.zeros(len(active))
        if (active & self._signs).any():
            some = states[:, :: 1 + states.shape[1] // LANES].copy()
            some[self._multipliers] = 0.0
            slopes = np.nan_to_num(abs(self.function.over(tape, some)[self.pattern.shape[0] :]), posinf=0.0)
            np.maximum.at(largest, self.pattern.columns[self.pattern.by_column], slopes.max(axis=1, initial=0.0))
        return 1 / np.where(active & self._signs & (largest > LEAST_PIVOT), largest, 1.0)

    def self_stress(
        self, tape: Tape, active: Flags, states: Floats, pivots: Floats, units: Floats, multipliers: Floats
    ) -> Floats:
        """That of the equations' slopes at some multipliers. `pivots` are the least one and the safe one."""
        A = self.pattern.matrix()
        A.row_on[:], A.column_on[:] = True, active
        found = balanced(tape, self.reads, A, states, np.append(pivots, 1), units, np.nan_to_num(multipliers))[0]
        stress: Floats = found[SELF_STRESS]
        return stress

    @np.errstate(all="ignore")
    def mend_false_roots(self, tape: Tape, active: Flags, states: Floats, multipliers: Floats) -> None:
        """In a run there are more equations than forces, and only some are solved.

        Friction goes with the size of a force, so those alone may have a second root. Where the others show that, the
        `multipliers` are replaced by ones that fit them all.
        """
        n, states = self.pattern.shape[0], states.copy()
        states[self._multipliers] = multipliers
        misfits = abs(self.function.over(tape, states)[:n]).max(axis=0)
        sizes = abs(multipliers).max(axis=0) + abs(states[self._accelerations]).max(axis=0)
        if not len(doubtful := np.flatnonzero(misfits > _LEFT_OVER * sizes)):
            return
        states, slopes = np.ascontiguousarray(states[:, doubtful]), np.zeros((len(doubtful), *self.pattern.shape))
        rows, columns = (each[self.pattern.by_column] for each in (self.pattern.rows, self.pattern.columns))
        fitted = states[self._multipliers]
        fitted[:] = 0.0
        for _ in range(_FITTING_STEPS):
            found = np.nan_to_num(self.function.over(tape, states), posinf=0.0, neginf=0.0)
            slopes[:, rows, columns] = found[n:].T
            step = np.linalg.pinv(slopes[..., active], LEAST_PIVOT) @ found[:n].T[..., None]
            fitted[active] -= step[..., 0].T
            if (abs(step).max(axis=(1, 2)) <= _LEFT_OVER**2 * sizes[doubtful]).all():
                break
        better = abs(self.function.over(tape, states)[:n]).max(axis=0) < _FAR_BETTER * misfits[doubtful]
        multipliers[:, doubtful[better]] = fitted[:, better]


def solve_forces(
    program: Balance, tape: Tape, active: Flags, states: Floats, tolerances: Floats, units: Floats | float = 1.0
) -> tuple[Floats, Floats]:
    """The `forces` and `misfit` of the kernel's `balance`. They are found in lanes wherever that leaves no doubt."""
    forces, misfit = np.zeros((2, len(active), states.shape[1])), np.zeros((2, states.shape[1]))
    rest: slice | Integers = slice(None)
    if tolerances[0] < _CLEARLY_INDEPENDENT and np.min(units, initial=1) > DEPENDENT and (plan := program.plan(active)):
        balance_rows(
            tape, program.reads, plan.with_room(), states, program.newton_steps, program.room(), forces[MULTIPLIERS]
        )
        if not len(rest := np.flatnonzero(np.isnan(forces[MULTIPLIERS, 0]))):
            return forces, misfit
    A = program.pattern.matrix()
    A.row_on[:], A.column_on[:] = True, active
    own = np.ascontiguousarray(states[:, rest])
    forces[..., rest], misfit[:, rest] = balanced(tape, program.reads, A, own, tolerances, units)
    return forces, misfit


def balanced(
    tape: Tape,
    reads: Indices2D,
    A: Matrix,
    states: Floats,
    tolerances: Floats,
    units: Floats | float = 1.0,
    start: Floats | float = 0.0,
) -> tuple[Floats, Floats]:
    """The `forces` and `misfit` of the kernel's `balance`, for the rows and columns of A that are on."""
    unknowns, places = len(A.column_on), states.shape[1]
    work = np.empty((UNITS + 1, max(len(tape.results), unknowns)))
    work[GENERIC], work[UNITS, :unknowns] = generic_vector(work.shape[1]), units
    forces, misfit = np.empty((2, unknowns, places)), np.empty((2, places))
    forces[MULTIPLIERS] = start
    while not balance(tape, reads, A, states, tolerances, work, forces, misfit):
        A = with_more_room(A)
    return forces, misfit
