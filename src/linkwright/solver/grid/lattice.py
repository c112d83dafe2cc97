"""The poses at every combination of some drives' values, on the sketched branch.

Each pose lies on a line: a path along which one drive moves and the others hold still. Lines spread from the start
like a flood, each from a pose on an earlier one. So a pose counts as reached only if the mechanism can move there.
"""

import copy
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from linkwright.algebra.expr import Scalar
from linkwright.errors import AnalysisError
from linkwright.kernel.layout import Flags, Floats, Integers
from linkwright.model.model import Model
from linkwright.solver.kinematics.continuation import Path
from linkwright.solver.output.leverage import NO_CONTROL, Leverage
from linkwright.solver.output.sampling import Sample
from linkwright.solver.trajectory import DriveRates, Trajectory
from linkwright.system.compile.flows import targets
from linkwright.system.settings import ALONG, DYNAMIC, PAST_STOPS

Node = tuple[int, ...]  # for each drive, the number of one of its values
NONE = -1  # in place of a line's number
_SHORT_OF_END = 1e-4  # of the last step to a line's end: the motors' rates have no bound at a limit itself
_PLACED = 1e-4  # of a step: how well the place is found at which the motors lose control
_ON_SINGULAR = 1e-5  # along a step: from a pose this near to a singular one, a new line might take either branch


class Line(Path):
    """The path of one drive through a regular pose, at rest. `held` has every drive's value there, by its row."""

    def __init__(self, base: Path, row: int, state: Floats, held: Mapping[int, float]) -> None:
        vars(self).update(vars(base))
        vars(self).pop("_is_angular", None)
        system = self.workspace.system
        self.row, self.scale, self.state, self._halves = row, system.rows[row].scale, state, {}
        self.start = self.home = held[row]
        self.drive_rates = DriveRates(0.0, 0.0, self.start, system.rows[row].name)
        self.settings = {DYNAMIC: base.settings[DYNAMIC], ALONG: 1.0, PAST_STOPS: base.settings.get(PAST_STOPS, 0.0)}
        for i, aim in system.cached(targets).items():
            self.settings |= {aim.rate: 1.0} if i == row else {aim.value: held[i]}

    def extend(self, clock: float) -> bool:
        """As `reach`, but the end of a table is one more place where the line ends."""
        try:
            return self.reach(clock)
        except AnalysisError:
            if self.half(1 if clock >= self.home else -1).end != "table's end":
                raise
            return False

    def moves(self) -> bool:
        return any(half.count for half in self._halves.values())


class Home:
    """A regular pose at or beside the start, from which all lines descend."""

    def __init__(self, model: Model, static: bool = False) -> None:
        self.path = path = Path(model, next(iter(model.mechanism.drives)), static)
        self.workspace = workspace = path.workspace
        self.row_of = {name: workspace.system.rows_of("drive", name)[0] for name in workspace.mechanism.drives}
        values = workspace.linearise(path.state).values
        self.held = {i: float(values[i]) for i in workspace.system.cached(targets)}
        first = self.line(next(iter(self.row_of)))
        first.reach(path.start)
        self.start = first.trajectory(), path.start  # where initial() is read
        self.side = 0.0  # if lines are to end where the motors lose control: their `sidedness` here, as a sign

    def under_control(self) -> "Home":
        """The same, with lines that end where the motors lose control."""
        if not self.workspace.mechanism.motors:
            return self
        trajectory, clock = self.start
        leverage, sample = Leverage(trajectory), Sample(trajectory, *trajectory.places(np.array([clock])))
        if leverage.control(sample)[0] < NO_CONTROL:
            raise AnalysisError(
                "At the start, the mechanism can move while every motor stands still. Start it where they hold it.",
                key="motors",
            )
        home = copy.copy(self)
        home.side = float(np.sign(leverage.sidedness(sample)[0]))
        return home

    def through_stops(self) -> "Home":
        """The same, with lines that no stop ends."""
        home = copy.copy(self)
        home.path = copy.copy(self.path)
        home.path.settings = self.path.settings | {PAST_STOPS: 1.0}
        return home

    @property
    def gaps(self) -> list[Scalar]:
        """Those of the stops."""
        return [row.value for row in self.workspace.system.rows if row.kind == "stop"]

    def scale(self, drive: str) -> float:
        """A drive's value for a unit of its clock."""
        return self.workspace.system.rows[self.row_of[drive]].scale

    def value(self, drive: str) -> float:
        return self.held[self.row_of[drive]] * self.scale(drive)

    def line(self, drive: str) -> Line:
        return Line(self.path, self.row_of[drive], self.path.state, self.held)


class End(NamedTuple):
    """Where a line ends short of the next node."""

    beyond: Node
    clock: float
    why: str  # as `HalfPath.end`, or "no control"


class Traced(NamedTuple):
    trajectory: Trajectory
    axis: int
    ends: list[End]


class Lattice:
    """`values` are each drive's, in SI. The lattice has those, and the drive's value at home, in rising order.

    The last axis has a line through every node. With `every_edge` all have, so that each edge of each cell is tried.
    """

    def __init__(self, home: Home, values: Mapping[str, Floats], every_edge: bool = False) -> None:
        self.home, self.drives, self._every_edge = home, list(values), every_edge
        self.rows = [home.row_of[name] for name in values]
        self.knots = [
            np.unique(np.append(each / home.scale(name), home.held[row]))
            for (name, each), row in zip(values.items(), self.rows)
        ]
        self.shape = tuple(map(len, self.knots))
        self.lines: list[Traced] = []
        self.owner = np.full(self.shape, NONE, np.int32)  # the line that gives each node's pose
        self._parent = np.full(self.shape, NONE, np.int32)  # the first line on which it is a regular pose
        self._tried = np.zeros((len(self.shape), *self.shape), np.bool_)  # along each axis
        self._first = tuple(int(knots.searchsorted(home.held[row])) for knots, row in zip(self.knots, self.rows))
        self._parent[self._first] = 0
        while sum(self._spread(axis) for axis in range(len(self.shape))):
            pass

    @property
    def reached(self) -> Flags:
        return self.owner != NONE

    def ended_short_of(self, *reasons: str) -> Flags:
        """The nodes that a line would have come to next, had it not ended for one of some reasons, or for any."""
        flags = np.zeros(np.add(self.shape, 1), np.bool_)  # with room for a node beyond either end
        for end in (end for line in self.lines for end in line.ends if end.why in reasons or not reasons):
            flags[end.beyond] = True
        return flags[tuple(map(slice, self.shape))]

    def numbers(self, values: Mapping[str, Floats]) -> list[Integers]:
        """Along each axis, the places of some of its values."""
        return [
            knots.searchsorted(values[name] / self.home.scale(name)) for name, knots in zip(self.drives, self.knots)
        ]

    def places(self, numbers: Sequence[Integers]) -> Iterator[tuple[Trajectory, Integers, Floats, Integers]]:
        """For each line: its places among the combinations of these nodes, and which combinations those are."""
        owners = self.owner[np.ix_(*numbers)].ravel()
        order = owners.argsort(kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1):
            if owners[rows[0]] != NONE:
                trajectory, axis, _ = self.lines[owners[rows[0]]]
                along = np.unravel_index(rows, tuple(map(len, numbers)))[axis]
                step, s = trajectory.places(self.knots[axis][numbers[axis][along]])
                yield trajectory, step, s, rows

    @property
    def regular(self) -> Flags:
        """The nodes from which a line can set out."""
        return self._parent != NONE

    def held_at(self, node: Node) -> dict[int, float]:
        """Every drive's value, by its row."""
        return self.home.held | {i: float(knots[j]) for i, knots, j in zip(self.rows, self.knots, node)}

    def state_at(self, node: Node) -> Floats:
        """At a regular node."""
        home = self.home
        state = home.path.state.copy()
        if node != self._first:
            trajectory, axis, _ = self.lines[self._parent[node]]
            found = Sample(trajectory, *trajectory.places(self.knots[axis][node[axis] :][:1])).wound()[:, 0]
            for part in (home.workspace.system.Q, home.workspace.system.ANGLES):
                state[part] = found[part]
            home.workspace.wind(state)
        return state

    def line_through(self, node: Node, row: int) -> Line:
        """The line of any drive, by its row, through a regular node."""
        return Line(self.home.path, row, self.state_at(node), self.held_at(node))

    def trajectory_of(self, line: Line) -> Trajectory:
        trajectory = line.trajectory()
        trajectory.polynomials = trajectory.polynomials.copy()  # which lets go of the stepper's spare room
        trajectory.start = self.home.start
        return trajectory

    def _spread(self, axis: int) -> int:
        """Trace the lines that are due along an axis, and count them."""
        due = np.moveaxis(self.regular & ~self._tried[axis], axis, -1)
        if axis != len(self.shape) - 1 and not self._every_edge:
            missing = np.moveaxis(~self.reached, axis, -1)
            beside = np.zeros_like(missing)
            beside[..., 1:] |= missing[..., :-1]
            beside[..., :-1] |= missing[..., 1:]
            due = due & beside
        eldest = np.where(due, np.moveaxis(self._parent, axis, -1), len(self.lines) + 1).argmin(axis=-1)
        across = np.argwhere(due.any(axis=-1)).tolist()
        for others in across:
            self._trace((*others[:axis], int(eldest[tuple(others)]), *others[axis:]), axis)
        return len(across)

    def _trace(self, node: Node, axis: int) -> None:
        line, knots = self.line_through(node, self.rows[axis]), self.knots[axis]
        self._tried[axis][node] = True
        span, ends = [node[axis], node[axis]], dict[int, tuple[float, str]]()
        for side, way in enumerate((-1, 1)):
            ahead = knots[node[axis] :: way][1:]
            if not len(ahead):
                continue
            if line.extend(ahead[-1]):
                span[side] += way * len(ahead)
                continue
            half = line.half(way)
            passed = int(np.count_nonzero(way * ahead < way * half.stepper.clock))
            span[side] += way * (passed + line.extend(ahead[passed]))  # that one may be at the very end
            ends[side] = half.stepper.clock, str(half.end)
        if not line.moves():
            line.extend(line.home)
        if not line.moves():
            return
        trajectory = self.trajectory_of(line)
        for side, way in enumerate((-1, 1)) if self.home.side else ():
            clocks = knots[np.arange(node[axis], span[side] + way, way)]
            if side in ends:
                last = ends[side][0] - way * _SHORT_OF_END * (knots[1] - knots[0])
                clocks = np.append(clocks[way * clocks < way * last], last)
            if (lost := _control_lost(trajectory, clocks, self.home.side)) is not None:
                span[side] = node[axis] + way * int(np.count_nonzero(way * clocks[1:] < way * lost))
                ends[side] = lost, "no control"
        beyond = [(*node[:axis], last + way, *node[axis + 1 :]) for last, way in zip(span, (-1, 1))]
        self.lines.append(Traced(trajectory, axis, [End(beyond[side], *end) for side, end in ends.items()]))
        self._claim(node, axis, slice(span[0], span[1] + 1))

    def _claim(self, node: Node, axis: int, span: slice) -> None:
        """Enter the newest line at the nodes that it passes."""
        number, trajectory = len(self.lines) - 1, self.lines[-1].trajectory
        nodes: tuple[int | slice, ...] = (*node[:axis], span, *node[axis + 1 :])
        owner, parent, tried = self.owner[nodes], self._parent[nodes], self._tried[axis][nodes]
        fresh = ~tried
        fresh[node[axis] - span.start] = True
        owner[fresh if axis == len(self.shape) - 1 else owner == NONE] = number
        tried[:] = True
        parent[(parent == NONE) & _is_regular(trajectory, self.knots[axis][span])] = number


def _is_regular(trajectory: Trajectory, clocks: Floats) -> Flags:
    regular = np.ones(len(clocks), np.bool_)
    if trajectory.singular_poses:
        step, s = trajectory.places(clocks)
        for pose in trajectory.singular_poses:
            regular &= (step != pose.step) | (abs(s - pose.s) > _ON_SINGULAR)
    return regular


def _control_lost(trajectory: Trajectory, clocks: Floats, side: float) -> float | None:
    """The first place along some clocks at which the motors' sidedness changes."""
    from scipy.optimize import brentq

    def control(at: Floats) -> Floats:
        return side * Leverage(trajectory).sidedness(Sample(trajectory, *trajectory.places(at), generic=True))

    clocks = clocks[_is_regular(trajectory, clocks)]
    if len(clocks) < 2 or (held := control(clocks) > 0).all():
        return None
    if not (first := int(held.argmin())):
        return float(clocks[0])
    low, high = clocks[first - 1 : first + 1]
    return float(brentq(lambda clock: control(np.array([clock]))[0], low, high, xtol=_PLACED * abs(high - low)))
