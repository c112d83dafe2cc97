"""Where a column passes zero, to full precision, and the events that a file names that way."""

import numpy as np

from linkwright.algebra.expr import Scalar
from linkwright.analyses.instance import Instance
from linkwright.analyses.panels import GRID, Panels, fit_one
from linkwright.analyses.sampling import Key, Sample
from linkwright.analyses.trajectory import Trajectory
from linkwright.kernel.layout import Floats
from linkwright.results.motion import Event
from linkwright.system.system import System


class Crossings:
    """Finds where a column passes zero, one stretch after another."""

    def __init__(self, key: Key) -> None:
        self.key = key
        self.side = 0  # the sign that it last had
        self.first_side = 0

    def add(self, trajectory: Trajectory, low: float, high: float, last: bool = False) -> list[tuple[float, int]]:
        """Each crossing's clock and direction. At the very end of a motion, reaching zero counts."""
        if low == high:
            return []
        fitted = fit_one(trajectory, low, high, self.key)
        grid = np.nan_to_num(fitted.profile[1]).ravel()
        signs = np.sign(grid) * (abs(grid) > fitted.noise[0])
        clear, found = np.flatnonzero(signs), []
        if len(clear):
            sides = np.append(self.side or signs[clear[0]], signs[clear])
            self.first_side, self.side = self.first_side or int(sides[0]), int(sides[-1])
            for i in np.flatnonzero(np.diff(sides)):
                before = clear[i - 1] if i else 0
                after = before + np.flatnonzero(grid[before : clear[i] + 1] * sides[i] <= 0)[0]
                if not fitted.poles[0, before // len(GRID) : clear[i] // len(GRID) + 1].any():
                    found.append((self._root(fitted, int(after)), int(sides[i + 1])))
        if last and self.side and not signs[-1] and signs[-len(GRID) :].any():
            found.append((high, -self.side))
        return found

    def _root(self, fitted: Panels, after: int) -> float:
        panel, mark = np.divmod([after], len(GRID))
        with np.errstate(all="ignore"):
            x, ends = fitted.root(panel, mark, 0.0), fitted.ends[panel[0]]
            if fitted.smooth[0, panel[0]]:
                # A last Newton step on the column itself, which has less rounding than its fit.
                s = ends.mean() + np.diff(ends) / 2 * (x + np.array([0.0, -1e-9, 1e-9]))
                here, behind, ahead = Sample(fitted.trajectory, fitted.step[panel].repeat(3), s).values([self.key])[0]
                x -= np.clip(np.nan_to_num(2e-9 * here / (ahead - behind)), -1e-9, 1e-9)
            return float(fitted.clock(panel, x)[0, 0])


def _differences(system: System) -> dict[str, Scalar]:
    return {
        name: system.quantities.resolve(event.on.value) - event.value for name, event in system.mechanism.events.items()
    }


class NamedEvents:
    """The events of the file's [events]."""

    def __init__(self, instance: Instance) -> None:
        self.instance = instance
        self.crossings = {name: Crossings(key) for name, key in instance.system.cached(_differences).items()}

    def add(self, trajectory: Trajectory, low: float, high: float, last: bool) -> list[Event]:
        """In the order of the clock."""
        found = []
        backward = trajectory.pace is not None and trajectory.pace.speed < 0  # rising and falling are in time
        for name, crossings in self.crossings.items():
            event = self.instance.mechanism.events[name]
            value = self.instance.model.units.show(self.instance.constants([event.value])[0], event.on.dimension)
            for clock, direction in crossings.add(trajectory, low, high, last):
                direction = -direction if backward else direction
                if event.direction in (0, direction):
                    text = f"{name}: {event.on.text} {'rises' if direction > 0 else 'falls'} to {value}"
                    found.append(Event(kind="event", at=clock * trajectory.scale, name=name, message=text))
        return sorted(found, key=lambda event: event["at"])


def zero_between(s: Floats, values: Floats) -> float | None:
    """Where four values, two on each side of a zero, put it. None if they do not run through it steadily."""
    steady = abs(np.sign(np.diff(values)).sum()) == 3 and np.isfinite(values).all()
    if not steady or values[1] * values[2] > 0:
        return None
    return float(s.mean() + np.polynomial.polynomial.polyfit(values / abs(values).max(), s - s.mean(), 3)[0])
