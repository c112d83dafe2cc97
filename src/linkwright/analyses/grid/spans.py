"""Which drives make a point's workspace, and how far each goes."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from linkwright import limits
from linkwright.errors import AnalysisError
from linkwright.kernel.layout import Flags, Floats
from linkwright.solver.grid.lattice import Home, Lattice
from linkwright.solver.output.sampling import Sample
from linkwright.solver.trajectory import Trajectory

INSET = 1e-8  # of a span: how far short of a limit a lattice ends, so that lines can set out from there
_SAME_LIMIT = 1e-10  # in sizes of the mechanism: limits that differ by less differ by a path's rounding
_AGREEING = 3  # lines: fewer may meet one limit by chance or by symmetry, across a thin region
_OVERLAP = 1.01  # of a cycle: with its ends apart, rounding could leave a crack between them
_MARGIN = 0.1  # of a span: how far it goes beyond the limits, so that they are found wherever they lie
_SURVEY = 12  # steps of each drive, in a look at whether the spans hold all that can be reached
WIDENINGS = 6  # each adds half of a span
_NUDGE = 0.2  # in radians, or sizes of the mechanism: how far drives are moved to see whether a point follows
_UNMOVED = 1e-9  # in sizes of the mechanism: a point that moves less has moved only by rounding


class Span(NamedTuple):
    low: float
    high: float
    kind: str  # "range", "cycle", "cycles" for two of them, or "limits" if the mechanism locks within it
    locks: tuple[bool, bool] = (False, False)  # whether each end is itself a limit

    def values(self, steps: int) -> Floats:
        """Near a limit the pose changes as the root of the distance, so the values crowd there as its square."""
        if not any(self.locks):
            return np.linspace(self.low, self.high, steps + 1)
        shares = 0.5 - 0.5 * np.cos(np.linspace(0.0, math.pi, steps + 1))
        return self.low + (self.high - self.low) * shares.clip(INSET * self.locks[0], 1 - INSET * self.locks[1])


def moving_drives(home: Home, drives: Sequence[str], coordinates: Sequence[str]) -> list[str]:
    """Those that move the point, at the start or at some pose near it. Those of a wrist do not move its centre."""
    moving = []
    for name in drives:
        others = [other for other in drives if other != name][: limits.GRID_DRIVES - 1]
        values = {each: np.array([home.value(each) + _NUDGE * home.scale(each)]) for each in (*others, name)}
        lines = [line.trajectory for line in Lattice(home, values).lines if line.axis == len(others)]
        if any(_travel(line, coordinates) > _UNMOVED * home.workspace.system.size for line in lines):
            moving.append(name)
    return moving


def _travel(line: Trajectory, coordinates: Sequence[str]) -> float:
    places = line.places(np.linspace(line.clocks[0], line.clocks[-1], _SURVEY))
    return float(np.ptp(Sample(line, *places, generic=True).values(coordinates), axis=1).max())


def spans_of(home: Home, drives: Sequence[str]) -> dict[str, Span]:
    """Each is widened until a coarse lattice shows that it holds all that can be reached."""
    spans = {name: _own_span(home, name) for name in drives}
    for _ in range(WIDENINGS):
        lattice = Lattice(home, {name: span.values(_SURVEY) for name, span in spans.items()})
        wider = {
            name: _widened(home, name, span, np.moveaxis(lattice.reached, axis, 0))
            for axis, (name, span) in enumerate(spans.items())
        }
        if not (growing := [name for name in spans if wider[name] != spans[name]]):
            return {name: _trimmed(lattice, axis, span) for axis, (name, span) in enumerate(spans.items())}
        spans = wider
    raise endless(growing[0])


def outgrown(home: Home, spans: Mapping[str, Span], reached: Flags) -> dict[str, Span]:
    """The wider spans that a finer lattice calls for, where it has followed a thin part to the end of one."""
    wider = {
        name: _widened(home, name, span, np.moveaxis(reached, axis, 0))
        for axis, (name, span) in enumerate(spans.items())
        if span.kind == "limits"
    }
    return {name: span for name, span in wider.items() if span != spans[name]}


def _trimmed(lattice: Lattice, axis: int, span: Span) -> Span:
    """To the limits that the drive has whatever the others do, as a cylinder has when it comes in line."""
    scale, knots = lattice.home.scale(lattice.drives[axis]), lattice.knots[axis]
    reached = knots[np.moveaxis(lattice.reached, axis, 0).reshape(len(knots), -1).any(axis=1)]
    found = [end for line in lattice.lines if line.axis == axis for end in line.ends]
    ends, locks = [span.low, span.high], [False, False]
    for side, way in enumerate((-1, 1)):
        met = [end for end in found if way * (knots[end.beyond[axis]] - end.clock) > 0]
        clocks = np.array([end.clock for end in met])
        if len(met) < _AGREEING or np.ptp(clocks) > _SAME_LIMIT or any(end.why != "limit" for end in met):
            continue
        is_farthest = (way * (reached - clocks[0]) < _SAME_LIMIT).all()
        if is_farthest and span.low < clocks[0] * scale < span.high:
            ends[side], locks[side] = float(clocks[0] * scale), True
    return Span(ends[0], ends[1], span.kind, (locks[0], locks[1]))


def _own_span(home: Home, name: str) -> Span:
    """The drive's range, or else what it can do with the other drives at their start."""
    if (stated := home.workspace.mechanism.drives[name].range) is not None:
        low, high = sorted(home.workspace.constants(stated).tolist())
        return Span(low, high, "range")
    line, scale = home.line(name), home.scale(name)
    if (cycle := line.cycle()) is not None:
        half = 0.5 * _OVERLAP * cycle * scale
        return Span(home.value(name) - half, home.value(name) + half, "cycle")
    first, last = line.limit(-1), line.limit(1)
    if first is None or last is None:
        raise endless(name)
    margin = _MARGIN * (last - first)
    return Span((first - margin) * scale, (last + margin) * scale, "limits")


def _widened(home: Home, name: str, span: Span, reached: np.ndarray) -> Span:
    """Beyond each end that the mechanism reaches. An angle that can go a whole turn each way has shown all it does."""
    if span.kind == "cycle" and (reached != reached[0]).any():
        # It locks somewhere, so the way to some poses may lead out of this one cycle.
        return Span(1.5 * span.low - 0.5 * span.high, 1.5 * span.high - 0.5 * span.low, "cycles")
    if span.kind != "limits":
        return span
    more = 0.5 * (span.high - span.low)
    below, above = (reached[end].any() and not locks for end, locks in zip((0, -1), span.locks))
    low, high = span.low - more * below, span.high + more * above
    if home.workspace.mechanism.drives[name].on.dimension.is_angular:
        low = max(low, min(span.low, home.value(name) - math.tau))
        high = min(high, max(span.high, home.value(name) + math.tau))
    return span._replace(low=low, high=high)


def endless(name: str) -> AnalysisError:
    return AnalysisError.at(
        f"drives.{name}",
        "this comes to no cycle and not to a limit at both ends, so the workspace has no bound.",
        advice="Give the drive a range = [low, high].",
    )
