"""A run's check on itself: how well it held its energy and its constraints."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from linkwright import dimensions as dim
from linkwright.algebra import expr as ex
from linkwright.algebra.calculus import dot
from linkwright.algebra.expr import Scalar
from linkwright.kernel.layout import Floats, Integers
from linkwright.precision import TOUCHING
from linkwright.results.motion import Accuracy
from linkwright.solver.output import panels
from linkwright.solver.output.balances import MOST_MISFIT, Failure, failed_check, misfit_of_formulas
from linkwright.solver.output.sampling import Sample
from linkwright.solver.trajectory import Trajectory
from linkwright.solver.workspace import Workspace
from linkwright.system.compile.cuts import features_in
from linkwright.system.switching import liftable_rows
from linkwright.system.system import CONSTRAINTS, System

_IN_TOLERANCES = 1e3  # what a step may miss its energy by, of what that is made from: speeds err more than positions
_SETTLING = 100 * TOUCHING  # and at least this, since a last swing or a gap that small is simply closed
# Radau's rule of eight nodes, which is one pass of the kernel's lanes. Its last node is the step's end.
_NODES = np.append(legendre.legroots([0] * 7 + [-1, 1]).real[:-1], 1.0)
_WEIGHTS = (1 + _NODES) / (8 * legendre.legval(_NODES, [0] * 7 + [1])) ** 2 / 2  # for a step of unit length
_BEFORE_END = (1 - _NODES) / 2  # in steps


class _Keys(NamedTuple):
    at_ends: list[Scalar]  # the energy, its kinetic part, the part with switches, and the gaps
    power: Scalar
    is_plain: bool  # the power is a smooth formula of the motion alone, as that of dampers and steady loads is


class _Work(NamedTuple):
    """In each step."""

    net: Floats
    gross: Floats
    doubt: Floats | float = 0.0  # in the net work


def _keys(system: System) -> _Keys:
    forces = system.forces
    closed = system.mask(*CONSTRAINTS, order=0) & ~system.cached(liftable_rows) & ~system.mask("centre")
    gaps = [row.value * system.size for row, on in zip(system.rows, closed) if on]
    # A spring on a mod or an atan2 has an energy that jumps. So what has a switch is counted by its power.
    switched = ex.total(x for x in forces.potential if ex.kinds_of(x) & ex.SWITCH)
    kinetic = forces.energy - ex.total(forces.potential)
    energy = kinetic + ex.total(x for x in forces.potential if not ex.kinds_of(x) & ex.SWITCH)
    power = ex.total(forces.supplied) - dot(switched)
    is_plain = not ex.kinds_of(power) & (ex.TIME | ex.MULTIPLIER) and not features_in(system, [power])
    return _Keys([energy, kinetic, switched, *gaps], power, is_plain)


def _ends_of_steps(trajectory: Trajectory, clocks: Floats) -> tuple[Integers, Floats]:
    """The places of its steps' clocks, which may have been clipped. Each is in the step that it ends."""
    step, s = np.arange(-1, len(clocks) - 1), np.concatenate([[0.0], trajectory.ends[:, 1]])
    outer = np.flatnonzero((clocks == clocks[0]) | (clocks == clocks[-1]))
    step[outer], s[outer] = trajectory.places(clocks[outer])
    return step, s


def _work_on_panels(trajectory: Trajectory, low: float, high: float, power: Scalar) -> _Work:
    """Panels see a pulse that a step has passed over."""
    fitted = panels.fit_one(trajectory, low, high, power)
    parts = fitted.values[0] * fitted.rates * panels.WEIGHTS
    net, gross = parts.sum(axis=1), np.nansum(abs(parts), axis=1)
    rough = np.where(fitted.smooth[0], 0.0, gross)
    doubts = np.where(fitted.poles[0], np.inf, rough) + _IN_TOLERANCES * fitted.noise[0] * fitted.widths
    net = np.where(fitted.slivers & np.isnan(net), 0.0, net)
    by_step = np.array([np.bincount(fitted.step, each, len(trajectory.ends)) for each in (net, gross, doubts)], float)
    return _Work(*by_step)


class Audit:
    """Looks at the end of every step, where the error is largest. Each step is judged by what it adds to that."""

    def __init__(self, workspace: Workspace) -> None:
        self.keys, self.drives = workspace.system.cached(_keys), tuple(workspace.mechanism.drives)
        self.first: float | None = None
        self.work = self.lost = self.drift = self.kinetic = self.gap = 0.0
        self.latest = self.exchanged = 0.0  # the energy that the next chunk should start with; the most that has moved
        self.first_switched = self.stored = 0.0  # the energy that is counted by its power, and what it has gained
        self.failure: Failure | None = None

    def add(self, trajectory: Trajectory, low: float, high: float) -> None:
        clocks = trajectory.clocks.clip(low, high)
        sample, work = self._at_ends(trajectory, *_ends_of_steps(trajectory, clocks))
        values = sample.values(self.keys.at_ends)
        (energy, kinetic, switched), gaps = values[:3], abs(values[3:]).max(axis=0, initial=0.0)
        if self.first is None:
            self.first = self.latest = float(energy[0])
            self.first_switched = float(switched[0])
        self.stored = float(switched[-1]) - self.first_switched
        self.kinetic, self.gap = max(self.kinetic, float(kinetic.max())), max(self.gap, float(gaps.max()))

        drops = np.zeros(len(clocks) + 1)  # before each clock, and after the last
        for when, drop, loss in trajectory.losses:
            if 0 < when <= high:  # after the end of the step that it closes
                drops[clocks.searchsorted(when, "right") if when > low else 0] += drop
                self.lost += loss
        changes = energy - np.concatenate([[self.latest], energy[:-1]]) + drops[:-1]  # that work must account for
        gained, error = energy - self.first, _IN_TOLERANCES * trajectory.tolerance
        self.exchanged = float(np.fmax.reduce(abs(gained), initial=self.exchanged))
        net, doubt = np.zeros((2, len(clocks)))  # of the work in the step before each clock
        if low < high and not ex.is_zero(self.keys.power):
            if work is None or not abs(changes[1:] - work.net).max() <= error * max(self.kinetic, self.exchanged):
                work = _work_on_panels(trajectory, low, high, self.keys.power)
            net[1:], doubt[1:] = work.net, work.doubt
            self.exchanged = float(np.fmax.reduce(work.gross, initial=self.exchanged))
        done = self.work + (net - drops[:-1]).cumsum()
        self.work, self.latest = float(done[-1] - drops[-1]), float(energy[-1] - drops[-1])
        self.drift = float(np.maximum(self.drift, abs(gained - done).max()))

        missed = abs(changes - net) - doubt  # a step with no value spoils no later one
        of_formulas = misfit_of_formulas(trajectory, low, high, self.drives, max(MOST_MISFIT, error)).failure
        failures = filter(None, (self.failure, self._first_failure(sample, clocks, missed, gaps), of_formulas))
        self.failure = min(failures, key=lambda failure: failure.start, default=None)

    def _at_ends(self, trajectory: Trajectory, step: Integers, s: Floats) -> tuple[Sample, _Work | None]:
        """The sample at the steps' ends. A plain power is summed in the same pass, and seldom needs panels."""
        if ex.is_zero(self.keys.power) or not self.keys.is_plain:
            return Sample(trajectory, step, s), None
        widths = s[1:] - np.where(step[1:] == step[:-1], s[:-1], trajectory.ends[step[1:], 0])
        places = np.concatenate([s[:1], (s[1:, None] - widths[:, None] * _BEFORE_END).ravel()])
        count = len(_NODES)
        nodes = Sample(trajectory, step.repeat(count)[count - 1 :], places, generic=True)
        power = nodes.values([self.keys.power])[0, 1:].reshape(-1, count)
        work = _Work(widths * (power @ _WEIGHTS), widths * (abs(power) @ _WEIGHTS))
        return Sample(trajectory, step, s, states=nodes.states[:, ::count].copy()), work

    def _first_failure(self, sample: Sample, clocks: Floats, added: Floats, gaps: Floats) -> Failure | None:
        trajectory, error = sample.trajectory, _IN_TOLERANCES * sample.trajectory.tolerance
        share, units = max(MOST_MISFIT, error), trajectory.workspace.model.units
        allowed = share * max(self.kinetic, self.exchanged)
        if (added > allowed).any():  # what hardly moves has no energy to compare with
            allowed += max(error, _SETTLING) * self._made_from(sample)
        is_open = gaps > share * trajectory.workspace.system.size
        if not (failed := (added > allowed) | is_open).any():
            return None
        i = int(failed.argmax())
        problem = f"the energy changes by {added[i]:.3g} J that no work accounts for"
        if is_open[i]:
            problem = f"a joint is open by {units.show(gaps[i], dim.LENGTH, 3)}"
        start = float(clocks[max(i - 1, 0)])
        return Failure(start, float(clocks[i]) - start, failed_check(trajectory, float(clocks[i]), problem))

    @np.errstate(all="ignore")
    def _made_from(self, sample: Sample) -> float:
        """The energy's terms, or the work of the largest force along the size of the mechanism."""
        sample.with_forces()
        inertial = sample.system.forces.has_mass * sample.inertial_load()  # on a free body, it cancels what is applied
        forces = sample.system.forces.unit * np.fmax.reduce([sample.load, sample.applied, inertial])
        sizes = np.append(np.median(sample.scales(self.keys.at_ends[:1])), forces)
        return float(sizes[np.isfinite(sizes)].max(initial=0.0))

    def accuracy(self) -> Accuracy:
        return Accuracy(
            energy=self.drift,
            peak_kinetic_energy=self.kinetic,
            work=self.work + self.lost + self.stored,
            impact_losses=self.lost,
            constraints=self.gap,
        )
