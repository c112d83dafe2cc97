"""Where a column passes zero, to full precision, and the events that a file names that way."""

import math
from collections.abc import Iterable

import numpy as np

from linkwright.algebra.expr import Expr, Scalar
from linkwright.kernel.layout import Floats
from linkwright.model.parts import Mechanism, Quantity
from linkwright.results.motion import Event
from linkwright.solver.output.panels import GRID, fit_one
from linkwright.solver.output.passages import Passages, root
from linkwright.solver.output.sampling import Key
from linkwright.solver.trajectory import Trajectory
from linkwright.solver.workspace import Workspace
from linkwright.system.system import System


class Crossings:
    """Finds where a column passes zero, one stretch after another."""

    def __init__(self, key: Key, touching: float = 0.0) -> None:
        self.key = key
        self.touching = touching  # if given, a column that is zero to within this counts as positive
        self.side = 0  # the sign that it last had
        self.first_side = 0

    def add(self, trajectory: Trajectory, low: float, high: float) -> list[tuple[float, int]]:
        """Each crossing's clock and direction."""
        if low == high:
            return []
        fitted = fit_one(trajectory, low, high, self.key)
        grid, noise = np.nan_to_num(fitted.profile[1]).ravel(), fitted.noise[0]
        if self.touching:
            grid, noise = grid + max(noise, self.touching), 0.0
        signs = np.sign(grid) * (abs(grid) > noise)
        clear = np.flatnonzero(signs)
        found = []
        if len(clear):
            sides = np.append(self.side or signs[clear[0]], signs[clear])
            self.first_side, self.side = self.first_side or int(sides[0]), int(sides[-1])
            for i in np.flatnonzero(np.diff(sides)):
                before = clear[i - 1] if i else 0
                after = before + np.flatnonzero(grid[before : clear[i] + 1] * sides[i] <= 0)[0]
                if not fitted.poles[0, before // len(GRID) : clear[i] // len(GRID) + 1].any():
                    found.append((root(fitted, self.key, int(after)), int(sides[i + 1])))
        return found


def _difference(system: System, name: str, turns: int) -> Scalar:
    event = system.mechanism.events[name]
    return system.quantities.resolve(event.on.value) - (event.value + turns * math.tau)


class NamedEvents:
    """The events of the file's [events], or some of them with whole turns added to their values."""

    def __init__(self, workspace: Workspace, names: Iterable[str] | None = None, turns: int = 0) -> None:
        self.workspace, self.turns = workspace, turns
        names = workspace.mechanism.events if names is None else names
        self.passages = {name: Passages(workspace.system.cached(_difference, name, turns)) for name in names}

    def add(self, trajectory: Trajectory, low: float, high: float, last: bool) -> list[Event]:
        """In the order of the clock."""
        found = []
        for name, passages in self.passages.items():
            event = self.workspace.mechanism.events[name]
            reached = self.workspace.constants([event.value])[0] + self.turns * math.tau
            value = self.workspace.model.units.show(reached, event.on.dimension)
            for clock, direction in passages.add(trajectory, low, high, last):
                if event.direction in (0, direction):
                    text = f"{name}: {event.on.text} {'rises' if direction > 0 else 'falls'} to {value}"
                    found.append(Event(kind="event", at=clock * trajectory.scale, name=name, message=text))
        return sorted(found, key=lambda event: event["at"])


def swept_events(trajectory: Trajectory, low: float, high: float) -> list[Event]:
    """An angle within one turn names a direction, so a sweep that misses -90 degrees is searched for 270."""
    workspace, mechanism = trajectory.workspace, trajectory.workspace.mechanism
    found = NamedEvents(workspace).add(trajectory, low, high, last=True)
    directions = [
        name
        for name, event in mechanism.events.items()
        if _is_direction(event.on.value, mechanism) and abs(workspace.constants([event.value])[0]) < math.tau
    ]
    for turns in (1, -1):
        fired = {event["name"] for event in found}
        missed = [name for name in directions if name not in fired]
        found += NamedEvents(workspace, missed, turns).add(trajectory, low, high, last=True)
    return sorted(found, key=lambda event: event["at"])


def _is_direction(x: Scalar, mechanism: Mechanism) -> bool:
    """Whether x is the angle of a body or a hinge, which is back in its place after a turn."""
    if not isinstance(x, Expr) or not isinstance(x.data, Quantity):
        return False
    kind, owner, attribute = x.data
    if kind == "coordinate" and not attribute:
        return _is_direction(mechanism.coordinates[owner[0]].value, mechanism)
    return attribute == "angle" and (kind == "body" or (kind == "joint" and mechanism.joints[owner[0]].shares_point))


def zero_between(s: Floats, values: Floats) -> float | None:
    """Where four values, two on each side of a zero, put it. None if they do not run through it steadily."""
    steady = abs(np.sign(np.diff(values)).sum()) == 3 and np.isfinite(values).all()
    if not steady or values[1] * values[2] > 0:
        return None
    return float(s.mean() + np.polynomial.polynomial.polyfit(values / abs(values).max(), s - s.mean(), 3)[0])
