"""What an analysis leaves behind, from which a result works out its columns, summary and events when asked."""

import math
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import Concatenate, NamedTuple, ParamSpec, TypeVar

import numpy as np

from linkwright import limits
from linkwright.algebra import expr as ex
from linkwright.algebra.piecewise import Breaks
from linkwright.errors import ModelError, listing
from linkwright.kernel.layout import Floats, Integers
from linkwright.precision import LONG_ROUNDING
from linkwright.results.motion import Accuracy, Event, Statistics
from linkwright.solver.output.balances import Balances, Stretch
from linkwright.solver.output.events import FoundEvents
from linkwright.solver.output.locking import locking_events
from linkwright.solver.output.sampling import Key, Sample, columns_of
from linkwright.solver.output.summary import Summary
from linkwright.solver.output.undetermined import why_undetermined
from linkwright.solver.stepper import beyond_table
from linkwright.solver.trajectory import Trajectory
from linkwright.solver.workspace import Workspace
from linkwright.system.compile.columns import Columns
from linkwright.system.system import System

_KEPT_CELLS = 20_000_000  # states for more rows than this are worked out in blocks, and not kept

_ALL = -math.inf, math.inf
TABLE_MARGIN = 1e-9  # of its length: a motion that only touches a table's end, to rounding, has not left it


P = ParamSpec("P")
T = TypeVar("T")


class Samples(NamedTuple):
    trajectory: Trajectory
    step: Integers
    s: Floats
    numbers: Integers | slice  # of these rows in the result


def _in_turn(method: Callable[Concatenate["Record", P], T]) -> Callable[Concatenate["Record", P], T]:
    @wraps(method)
    def locked(record: "Record", /, *args: P.args, **kwargs: P.kwargs) -> T:
        with record.lock:
            return method(record, *args, **kwargs)

    return locked


class Record:
    """It owns the workspace of the call that made it, and fills in its samples late, so its readers take turns."""

    def __init__(
        self,
        workspace: Workspace,
        rows: Sequence[Samples],
        stretches: Callable[[], Iterable[Stretch]],
        events: Callable[[], list[Event]],
        balances: Balances | None = None,
        window: tuple[float, float] = _ALL,
    ) -> None:
        """`stretches` gives the whole motion, by running it again if it was too long to keep.

        A sweep has `balances`. `window` is the clocks of the outermost rows, if the motion reaches beyond them.
        """
        self.balances, self.window = balances, window
        self.lock = threading.RLock()
        self.workspace, self.rows, self.stretches, self._named_events = workspace, rows, stretches, events
        self.count = sum(len(part.s) for part in rows)
        self.found: FoundEvents | None = None
        self._samples: dict[int, Sample] = {}
        self._last: tuple[Columns, Floats] | None = None  # a summary reads the rows that were just asked for

    @property
    def names(self) -> list[str]:
        return self.workspace.system.quantities.columns

    @_in_turn
    def judge_forces(self) -> None:
        if self.balances:
            self.balances.judge_forces()

    @_in_turn
    def accuracy(self) -> Accuracy | None:
        return self.balances.accuracy() if self.balances else None

    @_in_turn
    def values(self, keys: Sequence[Key]) -> Floats:
        if len(keys) * self.count > limits.CELLS:
            raise ModelError(
                f"{self.count} rows of {len(keys)} columns pass the limit of {limits.CELLS:,} values. "
                "Ask for fewer steps."
            )
        columns = columns_of(self.workspace, keys)
        if columns.reads_forces:
            self.judge_forces()
        if self._last is None or self._last[0] is not columns:
            self._last = columns, self._values(columns)
            self._last[1].flags.writeable = False
        return self._last[1]

    def _values(self, columns: Columns) -> Floats:
        block = max(1, _KEPT_CELLS // self.workspace.system.state_size)
        if self.count <= block and not self._samples:
            self._samples = {i: Sample(*part[:3]) for i, part in enumerate(self.rows)}
        if len(self._samples) == 1 and isinstance(self.rows[0].numbers, slice):
            return self._samples[0].values(columns)
        out = np.empty((len(columns), self.count))
        for i, (trajectory, step, s, numbers) in enumerate(self.rows):
            numbers = np.arange(self.count)[numbers] if isinstance(numbers, slice) else numbers
            for part in (slice(start, start + block) for start in range(0, len(s), block)):
                out[:, numbers[part]] = (self._samples.get(i) or Sample(trajectory, step[part], s[part])).values(
                    columns
                )
        return out

    @_in_turn
    def noise(self, keys: Sequence[Key]) -> Floats:
        """For each column, a size below which its values are only rounding."""
        trajectory, step, s, _ = self.rows[0]
        some = slice(None, None, max(1, len(s) // 16))
        scales = Sample(trajectory, step[some].copy(), s[some].copy()).scales(keys)
        return LONG_ROUNDING * np.nan_to_num(np.quantile(scales, 0.5, axis=1, method="lower"), posinf=0.0)

    @_in_turn
    def statistics(self, keys: Sequence[Key]) -> list[Statistics]:
        """Over the motion between the outermost rows."""
        return self.with_rows(self._summary(keys, *self.window))

    def _summary(self, keys: Sequence[Key], first: float, last: float) -> Summary:
        summary = Summary(self.workspace, keys)
        for trajectory, low, high in self.stretches():
            if low <= last and high >= first:
                summary.add(trajectory, max(low, first), min(high, last))
            if high >= last:
                break
        return summary

    def with_rows(self, summary: Summary) -> list[Statistics]:
        at = np.empty(self.count)
        for trajectory, step, s, numbers in self.rows:
            at[numbers] = trajectory.clock(step, s)[0] * trajectory.scale
        width = max(1, min(_KEPT_CELLS, limits.CELLS) // self.count)
        for columns in (slice(start, start + width) for start in range(0, len(summary.keys), width)):
            summary.add_rows(columns, self.values(summary.expressions[columns]), at)
        return summary.statistics(self._jammed() if summary.blank.any() else 0.0)

    def _jammed(self) -> float:
        """The length of the clock, between the outermost rows, along which friction jams it."""
        first, last = self.window
        jams = [
            (event["at"] / trajectory.scale, event["until"] / trajectory.scale)
            for trajectory, low, high in (self.stretches() if self.workspace.system.work.may_lock else ())
            for event in locking_events(trajectory, low, high, is_sweep=False)
        ]
        return sum(max(0.0, min(until, last) - max(at, first)) for at, until in jams)

    @_in_turn
    def events(self, is_sweep: bool) -> list[Event]:
        if self.found is None:
            self.judge_forces()
            self.found = FoundEvents(self.workspace, is_sweep)
            for stretch in self.stretches():
                self.found.add(*stretch)
        return sorted([*self.found.events, *self._named_events()], key=lambda event: event["at"])

    @_in_turn
    def efficiency(self) -> float | None:
        work = self.workspace.system.work
        efforts = [f"{name}.effort" for name in self.workspace.mechanism.actuators]
        if not work.rubs or any(math.isnan(each.mean) for each in self.statistics(efforts)):
            return None
        given, taken = self.statistics(work.given_and_taken)
        return max(taken.mean, 0.0) / given.mean if given.mean > 0 else None

    @_in_turn
    def reason(self, keys: Sequence[str]) -> str:
        """Why some columns are undetermined."""
        bars = [self._bars_of_unknown_mass(key) for key in keys]
        reasons = [] if bars and all(bars) else [why_undetermined(self.rows[0].trajectory)]
        if names := list(dict.fromkeys(name for own in bars for name in own)):
            reasons.append(
                f"the tension of {listing(names)} depends on how the mass lies along the bar, which a center and an "
                "inertia do not say. Read the forces at its pins, or give it a width or a diameter in their place."
            )
        return " Also, ".join(reasons)

    def _bars_of_unknown_mass(self, key: str) -> list[str]:
        """Of those whose tension a column reads."""
        leaves = ex.nodes_of([self.workspace.model.formula_of(key)], ex.QUANTITY)
        read = [node.data for node in leaves if node.op == "leaf"]
        bars = [each.owner[0] for each in read if (each.kind, each.attribute) == ("body", "tension")]
        quantities = self.workspace.system.quantities
        return [name for name in bars if not self.workspace.constants([quantities.strength.has_known_mass(name)])[0]]

    def check_tables(self) -> None:
        """Refuse a motion that reads a table beyond its ends."""
        if pieces := self.workspace.system.cached(bounded_tables):
            for piece, found in zip(pieces, self._summary([piece.args[0] for piece in pieces], *_ALL).statistics()):
                margin = TABLE_MARGIN * (piece.data[-1] - piece.data[1])
                if found.min < piece.data[1] - margin or found.max > piece.data[-1] + margin:
                    raise beyond_table(self.workspace, piece.data)


def bounded_tables(system: System) -> list[ex.Expr]:
    return [node for node in table_pieces(system) if not node.data[0]]


def table_pieces(system: System) -> list[ex.Expr]:
    """A `piece` node for each use of a table in a force, a limit, an output or an event."""
    measures = [*system.mechanism.outputs.values(), *(event.on for event in system.mechanism.events.values())]
    roots = [system.quantities.resolve(measure.value) for measure in measures if ex.kinds_of(measure.value) & ex.SWITCH]
    roots += [x for seed in system.forces.seeds for x in seed if ex.kinds_of(x) & ex.SWITCH]
    roots += [x for own in system.forces.allowances.values() for each in own for x in (each.low, each.high)]
    return [node for node in ex.nodes_of(roots, ex.SWITCH) if isinstance(node.data, Breaks)]


def row_count(steps: object) -> int:
    if isinstance(steps, bool) or not isinstance(steps, int | np.integer) or not 1 <= steps < limits.ROWS + 1:
        raise ModelError(f"steps must be a whole number from 1 to {limits.ROWS:,}, not {steps!r}.")
    return int(steps) + 1


def listed(at: object) -> list[object]:
    """One value or several, as a list."""
    values = [at] if isinstance(at, str) or getattr(at, "ndim", int(isinstance(at, Iterable))) == 0 else list(at)  # type: ignore[call-overload]
    if not 1 <= len(values) <= limits.ROWS:
        raise ModelError(f"at: give between 1 and {limits.ROWS:,} values.")
    return values


def evenly(first: float, last: float, count: int) -> Floats:
    """As NumPy's linspace, whose overhead would be a twentieth of a small sweep."""
    values = np.arange(count) * ((last - first) / (count - 1)) + first
    values[-1] = last
    return values
