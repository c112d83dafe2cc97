"""Equations arranged for the kernel to expand in series."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from linkwright.algebra import expr as ex
from linkwright.algebra.calculus import dot, rebuild, substitute, transform
from linkwright.algebra.expr import Expr, Scalar
from linkwright.algebra.features import flat_arguments, tailed_arguments
from linkwright.algebra.periodic import is_wrap, wraps
from linkwright.algebra.piecewise import Breaks, piece_ends
from linkwright.kernel import layout as k
from linkwright.kernel.layout import Integers
from linkwright.system.compile.function import Constants
from linkwright.system.compile.lowering import Atom, Instruction, Lowering, indices
from linkwright.system.compile.programs import jacobian
from linkwright.system.compile.sparse import Pattern
from linkwright.system.settings import (
    ALONG,
    FORWARD,
    PAST_STOPS,
    PER_FORCE,
    PER_SPEED,
    TIME_AT_ZERO,
    TIME_RATE,
    UNLOADED,
)
from linkwright.system.switching import CUT, HALT, Guard, Switch, gaps, guards_in_time
from linkwright.system.system import CONSTRAINTS, System

_TABLE_OVERLAP = 1e-12  # of its length: a table of mod(x, period) may end where that jumps, which must come first


class Counts(NamedTuple):
    unknowns: int  # the coordinates and the multipliers
    coordinates: int
    carried: int  # the unknowns, the clock and the angles


class Lowered(NamedTuple):
    """A flow's rows as instructions."""

    lowering: Lowering
    atoms: list[Atom]  # of the rows first
    levels: Sequence[int]  # of the rows
    shown: list[Atom]
    predict: list[int]  # the slots, in running order
    level_of: dict[int, int]
    read_later: set[int]  # the slots whose coefficients a later stage reads


class FlowProgram:
    """Rows to expand in series. The coordinates have `depth` derivatives; `levels` are those that each row lacks.

    With `shown`, the steps keep the series of those in place of the coordinates'. The angles `wound` are carried along
    though no row reads them.
    """

    def __init__(
        self,
        system: System,
        coordinates: Sequence[Expr],
        multipliers: Sequence[Expr],
        rows: Sequence[Scalar],
        levels: Sequence[int],
        depth: int,
        guards: Sequence[Guard] = (),
        shown: Sequence[Scalar] = (),
        state_rows: Mapping[Scalar, int] | None = None,
        wound: Sequence[Expr] = (),
    ) -> None:
        self.switches: list[Switch] = []
        self._arguments: dict[Switch, Scalar] = {}  # of each, with the switches inside it held
        self.depth = depth
        self.guards: list[Guard] = []  # those of switches come first, since the others hold only once they are right
        self._binding = set(ex.nodes_of([row for row, level in zip(rows, levels) if level or depth == 1], ex.SWITCH))
        held: dict[Expr, Scalar] = {}  # each node that reads a switch, with that switch held
        latched = transform([*rows, *(guard.value for guard in guards), *wound], ex.SWITCH, self._latch, held)
        unheld = {x: node for node, x in held.items() if node.op == "angle"}
        rows = latched[: len(rows)]
        self.guards += [guard._replace(value=x) for guard, x in zip(guards, latched[len(rows) :])]
        self.switch_values = system.function([switch.node for switch in self.switches])
        watched = [guard.value for guard in self.guards]
        read = [*rows, *watched, *latched[len(latched) - len(wound) :]]
        self.angles = [node for node in ex.nodes_of(read, ex.WINDING) if node.op == "angle"]
        places = system.state_rows if state_rows is None else state_rows
        self.angle_rows = np.array([places[unheld.get(node, node)] for node in self.angles], dtype=np.intp)
        unknowns = [*coordinates, *multipliers]
        carried = [*unknowns, *[ex.t] * (depth == 2), *self.angles]
        self.angle_slots = slice(len(carried) + 1 - len(self.angles), len(carried) + 1)
        carried += [ex.leaf(ex.COORDINATE, "shown") for _ in shown]
        self.equations, self.carried = rows, carried  # with the switches held

        lowering = Lowering(carried, series=True)
        bumps = flat_arguments(rows) + (tailed_arguments(rows) if system.cached(_has_typed_bump) else [])
        flat = [ex.call("tanh", x) for x in bumps]  # steps keep pace with the argument of a tanh
        atoms = lowering.lower([*rows, *watched, *self.angles, *flat, *shown])
        level_of = dict.fromkeys(range(len(carried) + 1), depth)
        level_of.update(dict.fromkeys(range(len(coordinates) + 1, len(unknowns) + 1), 0))
        predict = lowering.needed_by(slot for _, slot in atoms)
        kept = {slot for _, slot in atoms[len(rows) :]}
        corrected = _plan(lowering, predict, level_of, len(unknowns), kept, zip(atoms, levels))
        lowered = Lowered(lowering, atoms, levels, atoms[len(atoms) - len(shown) :], predict, level_of, kept)

        top = [row if ex.order_of(row) + level == depth else 0.0 for row, level in zip(rows, levels)]
        self.pattern, entries = self._linearise(system, lowered, top, unknowns)
        self.nonlinear = any(ex.order_of(entry) == 2 for entry in entries)
        closures = [row if level == depth else 0.0 for row, level in zip(rows, levels)]
        velocities = [system.rates.of(q) for q in coordinates]
        self.pose = system.function(
            [*closures, *(entries[i] for i in self.pattern.by_column)],
            [*carried, *velocities, *(map(system.rates.of, velocities) if self.nonlinear else ())],
        )

        self.followers = {switch: self._followers_of(switch) for switch in self.switches if is_wrap(switch.node)}
        self.kinks = [i for i, switch in enumerate(self.switches) if switch.binds and not is_wrap(switch.node)]
        if self.followers or len(self.kinks) > 1:
            arguments = [x if ex.order_of(x) < depth else 0.0 for x in self._arguments.values()]
            self.arguments = system.function(arguments, [*carried, *velocities])

        later, cleared = _without_zeros(lowering, predict, level_of, len(unknowns), corrected)
        if not shown:  # links add to a prediction, so they need every one
            later = _without_unread(later, level_of, corrected, {slot for _, slot in atoms[: len(rows)]})
        code, self.terms = lowering.assemble(
            [*((slot, lowering.instructions[slot]) for slot in predict), *later], level_of
        )
        self.predict, self.predict_later, self.cleared = (
            code[: len(predict)],
            code[len(predict) :],
            np.array(cleared, np.uint32),
        )
        self.correct = self.predict[[slot in corrected for slot in predict]]
        self.rows = indices([(lowering.constant(c), slot, level) for (c, slot), level in zip(atoms, levels)], 3)
        guard_rows = [
            (lowering.constant(c), slot, level_of[slot], g.unit)
            for (c, slot), g in zip(atoms[len(rows) :], self.guards)
        ]
        # The series of a square root would run on through zero, and turn negative.
        roots = [slot for slot in predict if lowering.instructions[slot].code == k.SQRT]
        self.guards += [Guard(0.0, None, 1)] * len(roots)
        self.guard_rows = indices(
            guard_rows + [(lowering.constant(1.0), slot, level_of[slot], CUT) for slot in roots], 4
        )
        exponentials = np.isin(self.predict[:, k.CODE], (k.EXP, k.TANH, k.COSH, k.SINH, k.SECH, k.LOGISTIC))
        self.exp_arguments = np.ascontiguousarray(self.predict[exponentials, k.A])
        self.powers = np.ascontiguousarray(self.predict[self.predict[:, k.CODE] == k.POW][:, [k.OUT, k.A]])
        self.constants = Constants(lowering.listed_constants)
        self.size = lowering.size
        self.counts = Counts(len(unknowns), len(coordinates), len(carried))

    def _linearise(
        self, system: System, lowered: Lowered, tops: Sequence[Scalar], unknowns: Sequence[Expr]
    ) -> tuple[Pattern, list[Scalar]]:
        """The matrix that each order is solved with."""
        return jacobian(tops, unknowns, ex.COORDINATE | ex.MULTIPLIER)

    def _followers_of(self, wrap: Switch) -> list[int]:
        """The numbers of the switches whose arguments jump when a wrap does."""
        return [
            i
            for i, (switch, x) in enumerate(self._arguments.items())
            if ex.order_of(x) < self.depth and wrap.node in ex.nodes_of(switch.node.args, ex.SWITCH)
        ]

    def _latch(self, node: Expr, args: list[Scalar]) -> Scalar:
        if node.op == "atan2":
            angle = rebuild(node, args)
            self.guards += [Guard(math.pi + way * angle, None, 1, CUT) for way in (1.0, -1.0)]
            return angle
        if node.op not in ("sign", "piece"):
            return rebuild(node, args)
        switch, x = Switch(node, ex.leaf(ex.SETTING, node.op), node in self._binding), args[0]
        self.switches.append(switch)
        self._arguments[switch] = x
        if node.op == "sign":
            per = (
                PER_FORCE
                if ex.kinds_of(x) & ex.MULTIPLIER
                else PER_SPEED
                if ex.order_of(x) == 1 and self.depth == 2
                else 1.0
            )
            self.guards.append(Guard(switch.setting * per * x, switch, unit=isinstance(per, Expr)))
        else:
            low, high = piece_ends(switch.setting, node.data)
            # In shares of a table, a curve or a law, so that what stands on a break does not cross it by rounding.
            span = node.data[-1] - node.data[1] if (is_table := isinstance(node.data, Breaks)) else 1.0
            overlap = _TABLE_OVERLAP if is_table and wraps(node.args[0]) else 0.0
            ends = (-1, x - low), (1, high - x)
            self.guards += [Guard(room / span + overlap, switch, way, not is_wrap(node)) for way, room in ends]
        return switch.setting


def _plan(
    lowering: Lowering,
    predict: Sequence[int],
    level_of: dict[int, int],
    unknowns: int,
    kept: set[int],
    results: "zip[tuple[tuple[Scalar, int], int]]",
) -> set[int]:
    """Give each instruction its level, and find those to repeat once a stage's unknowns are solved.

    They are the ones that the unknowns change, and whose coefficient a later stage will read.
    """
    changed = set(range(1, unknowns + 1))
    for slot in predict:
        instruction = lowering.instructions[slot]
        if instruction.code == k.DOT:
            level_of[slot], sources = level_of[instruction.a] - 1 - instruction.b, [instruction.a]
        else:
            reads = instruction.reads() if instruction.code == k.SUM else [instruction.a, instruction.b]
            level_of[slot] = min((level_of[x] for x in reads), default=level_of[0])
            sources = [x for x in reads if level_of[x] == level_of[slot]]
            if instruction.code == k.SUM:
                kept.update(z for _, x, y in instruction.terms for z in (x, y) if y or level_of[x] > level_of[slot])
            else:
                kept.update((slot, *instruction.reads()))
        if changed.intersection(sources):
            changed.add(slot)
    kept.update(slot for (_, slot), level in results if level_of[slot] > level)
    return changed.intersection(lowering.needed_by(kept))


def _without_zeros(
    lowering: Lowering, predict: Sequence[int], level_of: dict[int, int], unknowns: int, corrected: set[int]
) -> tuple[list[tuple[int, Instruction]], list[int]]:
    """The predicting instructions for stages from 1 on, and the slots left out that must start a step at zero.

    While a stage's unknowns are zero, so is all that is linear in them: differences, accelerations, inertia forces.
    """
    zero, later = set(range(unknowns + 1)), []
    for slot in predict:
        instruction = lowering.instructions[slot]
        if instruction.code == k.SUM:
            terms = [
                (c, x, y) for c, x, y in instruction.terms if y or x not in zero or (x and level_of[x] > level_of[slot])
            ]
            instruction = instruction._replace(terms=terms)
        if (instruction.code == k.SUM and not instruction.terms) or (
            instruction.code == k.DOT and instruction.a in zero
        ):
            zero.add(slot)
        else:
            later.append((slot, instruction))
    return later, sorted(corrected & zero)


def _without_unread(
    later: list[tuple[int, Instruction]], level_of: dict[int, int], corrected: set[int], rows: set[int]
) -> list[tuple[int, Instruction]]:
    """Leave out the predictions that nothing reads before they are corrected, such as those of a function's slope."""
    read, kept = set(rows), []
    for slot, instruction in reversed(later):
        if slot in read or slot not in corrected:
            kept.append((slot, instruction))
            if instruction.code == k.SUM or not instruction.terms:
                read.update(instruction.reads())
            else:  # the chain rule reads each slope one order behind
                read.update(x for _, x, _ in instruction.terms)
    return kept[::-1]


def _has_typed_bump(system: System) -> bool:
    """The geometry has many quotients such as 1/(1 + u^2) too, but flattens the tail of none."""
    mechanism = system.mechanism
    formulas = [x for element in mechanism.elements for x in element.formulas]
    return bool(tailed_arguments([*formulas, *(state.rate for state in mechanism.states.values())]))


class Targets(NamedTuple):
    """The settings of one drive or start row: it is to equal value + rate * x + curve * x^2, in the clock x."""

    value: Expr
    rate: Expr
    curve: Expr


def targets(system: System) -> Mapping[int, Targets]:
    rows = [i for i, row in enumerate(system.rows) if row.kind in ("drive", "start")]
    return {i: Targets(*(ex.leaf(ex.SETTING, name) for name in Targets._fields)) for i in rows}


def _target_in_time(system: System, i: int, moving: tuple[str, ...]) -> Scalar:
    """Of a drive's row. It follows its motion law if it is among `moving`."""
    row, aim = system.rows[i], system.cached(targets)[i]
    law = system.mechanism.drives[row.name].motion if row.kind == "drive" and row.name in moving else None
    return aim.value + ex.t * (aim.rate + aim.curve * ex.t) if law is None else law / row.scale


class PathProgram(FlowProgram):
    """The constraints, with something moving in proportion to one more coordinate, the clock u.

    `moved` is "drive", "start", or "coordinate", which adds a row for each coordinate, with settings in `steering`.
    If some drives are `in_time`, the targets are those of a run, and the clock only counts its time.
    """

    def __init__(self, system: System, moved: str, in_time: tuple[str, ...] = ()) -> None:
        u, aims = ex.leaf(ex.COORDINATE, ("clock", "u")), system.cached(targets)
        kinds = {"drive": ("drive", "spin", "state"), "start": ("drive", "start"), "coordinate": ()}[moved]
        on = system.mask(*CONSTRAINTS, *kinds, order=0 if moved == "start" else None)
        self.indices = np.flatnonzero(on)
        rows = []
        for i in self.indices.tolist():
            row = system.rows[i]
            x = row.value
            if i in aims:
                x -= _target_in_time(system, i, in_time) if in_time else aims[i].value + aims[i].rate * u
            if row.kind == "constraint" and row.order:  # its part without velocities goes with the passing of time
                x = system.rates.expand([x])[0] + system.quantities.partial_rate(x) * (TIME_RATE * dot(u) - 1.0)
            rows.append(x)
        rows = substitute(rows, {ex.t: TIME_AT_ZERO + TIME_RATE * u})
        levels = [1 - system.rows[i].order for i in self.indices]
        self.steering = [
            (ex.leaf(ex.SETTING, "value"), ex.leaf(ex.SETTING, "rate")) for _ in system.q if moved == "coordinate"
        ]
        rows += [q - (value + rate * u) for q, (value, rate) in zip(system.q, self.steering)]
        levels += [1] * len(self.steering)
        guards = [Guard(FORWARD * dot(u), unit=True)]
        for gap in system.cached(gaps) if moved == "drive" else ():
            if gap.is_stop:
                (value,) = substitute([system.rows[gap.row].value], {ex.t: TIME_AT_ZERO + TIME_RATE * u})
                guards.append(Guard((1.0 - PAST_STOPS) * value, gap, unit=True))
        super().__init__(system, [*system.q, u], [], rows, levels, 1, guards)


def motion_rows(
    system: System, moving: tuple[str, ...], held_spins: tuple[int, ...]
) -> tuple[Integers, list[Scalar], dict[Expr, Scalar]]:
    """The rows that may bind a run, by number and with a drive's target taken off; and what a run holds constant.

    Drives with a motion law follow it if they are among `moving`. Of the rows of spins, only some are needed.
    """
    aims = system.cached(targets)
    free_spins = system.mask("spin").copy()
    free_spins[list(held_spins)] = False
    numbers = np.flatnonzero(system.mask(*CONSTRAINTS, "drive", "spin", "stop", "stick", "sign") & ~free_spins)
    values = {i: system.rows[i].value for i in numbers.tolist()}
    rows = [x - _target_in_time(system, i, moving) if i in aims else x for i, x in values.items()]
    constants: dict[Expr, Scalar] = {system.rows[i].multiplier: 0.0 for i in np.flatnonzero(free_spins)}
    if system.forces.frictions:
        constants[ALONG] = 0.0
    if system.mechanism.greatest_load:  # it cannot change a motion that the drives decide
        constants[UNLOADED] = 1.0
    return numbers, rows, constants


class MotionProgram(FlowProgram):
    """The equations of motion, the constraints and the drives, in time. With `wound`, it halts at the time DUE."""

    def __init__(
        self, system: System, moving: tuple[str, ...], held_spins: tuple[int, ...], wound: tuple[Expr, ...] | None
    ) -> None:
        self.indices, self.constraints, constants = motion_rows(system, moving, held_spins)
        n, chosen, variables = len(system.q), [system.rows[i] for i in self.indices], system.forces.variables
        equations = substitute(system.equations, constants)
        rows = [*equations[:n], *self.constraints, *equations[n:]]
        levels = [*[0] * n, *(2 - row.order for row in chosen), *[0] * len(variables)]
        multipliers = [*(row.multiplier for row in chosen), *variables]
        guards = guards_in_time(system) + [HALT] * (wound is not None)
        super().__init__(system, system.q, multipliers, rows, levels, 2, guards, wound=wound or ())
