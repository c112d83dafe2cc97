"""A sweep's check on itself: its constraints, its forces and its power must balance.

Each figure is the largest misfit of a balance over its largest term. The poses are read late in every step, where its
polynomial errs most, and put into the equations afresh. Power goes by another route than the forces do: the rate of
the energy against what the drives, loads and friction supply.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from linkwright.algebra import expr as ex
from linkwright.algebra import features
from linkwright.algebra.calculus import dot
from linkwright.errors import AnalysisError, listing
from linkwright.kernel.layout import Floats, Integers
from linkwright.precision import TINY
from linkwright.results.motion import Accuracy
from linkwright.solver.output import panels
from linkwright.solver.output.sampling import Sample
from linkwright.solver.trajectory import Trajectory
from linkwright.system.compile.function import Function
from linkwright.system.compile.programs import Balance, Closure
from linkwright.system.compile.sparse import generic_vector
from linkwright.system.system import CONSTRAINTS, System

Stretch = tuple[Trajectory, float, float]  # between two values of its clock
MOST_MISFIT = 1e-5  # of a balance: beside a singular pose, a right result keeps about eight digits
TIGHTEST = 1e-16  # a tighter tolerance is below rounding
_LATE = np.array([0.13, 0.87])  # from a step's ends to a place late in it
_STIR = 1e-6  # of a state: forces that so small a change would give are no scale for the misfit, which is then rounding
_REPAIRS = 2  # how often a result that fails its check is made again, with more care
_TIGHTER, _SHORTER = 1e-2, 1 / 32  # then: its tolerance, and its longest step beside the one that failed
_MOST_SHORT_STEPS = 20_000  # a repair cuts the motion into no more than these


class Failure(NamedTuple):
    """A step that fails the check."""

    start: float
    length: float
    error: AnalysisError


class Care(NamedTuple):
    """How the steps of a sweep or a run are taken."""

    tolerance: float
    longest: float = math.inf
    repairs: int = 0

    def after(self, failure: Failure | None, span: float, most_steps: int = _MOST_SHORT_STEPS) -> "Care | None":
        """That with which to take them again, unless none failed, or that has been tried enough."""
        if failure is None or self.repairs == _REPAIRS:
            return None
        longest = max(_SHORTER * failure.length, span / most_steps)
        return Care(max(_TIGHTER * self.tolerance, TIGHTEST), longest, self.repairs + 1)


class Misfit(NamedTuple):
    """The worst of one balance."""

    share: float = 0.0
    failure: Failure | None = None


class Balances:
    """The poses are judged at once. They do not rest on the forces, which are judged only when they are read."""

    def __init__(self, stretches: Iterable[Stretch] = (), moving: tuple[str, ...] = ()) -> None:
        """The `moving` drives follow their laws in time."""
        self._moving = moving
        self._constraints = self._forces = self._power = Misfit()
        self._waiting: list[Sample] = []  # for their forces
        for stretch in stretches:
            self.add(*stretch)

    @property
    def failure(self) -> Failure | None:
        return self._constraints.failure

    def add(self, trajectory: Trajectory, low: float, high: float) -> None:
        step, ends = panels.first_panels(trajectory, low, high, ())
        self._waiting.append(sample := Sample(trajectory, step, ends @ _LATE))
        of_formulas = misfit_of_formulas(trajectory, low, high, self._moving, MOST_MISFIT)
        self._constraints = max(self._constraints, _constraints(sample), of_formulas, key=_share)

    @np.errstate(all="ignore")
    def find_forces(self) -> None:
        """Of what has been added, which can then be forgotten."""
        while self._waiting:
            forces, power = _forces_and_power(self._waiting[-1])
            self._forces, self._power = max(self._forces, forces, key=_share), max(self._power, power, key=_share)
            self._waiting.pop()

    def judge_poses(self) -> None:
        if self.failure:
            raise self.failure.error

    def judge_forces(self) -> None:
        self.find_forces()
        if failure := self._forces.failure or self._power.failure:
            raise AnalysisError.like(failure.error)

    def accuracy(self) -> Accuracy:
        self.judge_forces()
        return Accuracy(power=self._power.share, forces=self._forces.share, constraints=self._constraints.share)


def _share(misfit: Misfit) -> float:
    return misfit.share


def failed_check(trajectory: Trajectory, clock: float, problem: str) -> AnalysisError:
    return AnalysisError(
        f"The result fails its own check, and is not given: {trajectory.describe(clock)}, {problem}.",
        advice="Look there for a formula that jumps or has no value, or for links that nearly lie in line.",
    )


def _misfit(share: float, sample: Sample, place: int, problem: str, most: float = MOST_MISFIT) -> Misfit:
    if share <= most:
        return Misfit(share)
    trajectory, step = sample.trajectory, sample.step[[place]]
    clock = float(trajectory.clock(step, sample.s[[place]])[0, 0])
    start, end = trajectory.clocks[step[0] : step[0] + 2].tolist()
    error = failed_check(trajectory, clock, f"{problem}, by {share:.1g} of the most")
    return Misfit(share, Failure(start, end - start, error))


def _widest(gaps: Floats, rows: Integers, sample: Sample, most: float = MOST_MISFIT) -> Misfit:
    """Of some rows, by places. Rows are in sizes of the mechanism, so their largest term is about 1."""
    if (widest := float(np.fmax.reduce(gaps, axis=None, initial=0.0))) <= most:
        return Misfit(widest)
    place, i = np.argwhere((gaps > most).T)[0]  # the earliest, since all before it holds
    name = listing([sample.system.rows[rows[i]].name])
    return _misfit(widest, sample, place, f"the constraints of {name} do not hold", most)


def _gaps(system: System) -> tuple[Integers, Function]:
    rows = np.flatnonzero(system.mask(*CONSTRAINTS, "stop"))
    return rows, system.cached(Closure).function.part(rows)


def _constraints(sample: Sample) -> Misfit:
    rows, function = sample.system.cached(_gaps)
    gaps = abs(sample.run(function, sample.prepared(function)))
    for stage, part in sample.by_stage():
        gaps[:, part] *= stage.active[rows, None]
    return _widest(gaps, rows, sample)


def _formulas(
    system: System, moving: tuple[str, ...]
) -> tuple[Integers, Function, tuple[features.Feature, ...]] | None:
    """The rows that the file types, what is left over of each, and where that may hold a narrow bump."""
    left = {}
    for i, row in enumerate(system.rows):
        if row.kind == "constraint" and not row.order:
            left[i] = row.value
        elif (
            row.kind == "drive" and row.name in moving and (law := system.mechanism.drives[row.name].motion) is not None
        ):
            left[i] = row.value - law / row.scale
    if not left:
        return None
    roots = list(left.values())
    narrow = [feature for feature in dict.fromkeys(features.of_formulas(roots)) if not feature.period]
    return np.array(list(left)), system.function(roots), tuple(narrow)


def misfit_of_formulas(trajectory: Trajectory, low: float, high: float, moving: tuple[str, ...], most: float) -> Misfit:
    """A typed constraint or law may hold a bump that a step has passed over, so it is checked on panels."""
    if low >= high or (formulas := trajectory.workspace.system.cached(_formulas, moving)) is None:
        return Misfit()
    rows, function, narrow = formulas
    sample = panels.first_nodes(trajectory, low, high, narrow)[2]
    return _widest(abs(sample.run(function, sample.prepared(function))), rows, sample, most)


def _power(system: System) -> Function:
    return system.function([dot(system.forces.energy), ex.total(system.forces.supplied)])


def _forces_and_power(sample: Sample) -> tuple[Misfit, Misfit]:
    system, count = sample.system, len(sample.s)
    states = sample.with_forces()
    solved = ~sample.unbalanced & ~sample.beside_singular_poses()  # the others have no forces, or are patched
    speeds, stirred = abs(states[system.V]).max(axis=0), states.copy()
    stir = _STIR * generic_vector(len(system.q))[:, None]
    stirred[system.Q] += stir
    stirred[system.A] += stir * (speeds * speeds + abs(states[system.A]).max(axis=0))
    both = sample.run(system.cached(Balance).function, np.hstack([states, stirred]), np.tile(sample.step, 2))
    left, moved = both[: len(system.q), :count], both[: len(system.q), count:]
    terms = np.fmax(np.fmax(sample.load, sample.applied), np.fmax.reduce(abs(moved - left), axis=0))
    share, place = _worst(np.fmax.reduce(abs(left), axis=0) * solved, terms * solved)
    bodies = sample.workspace.movers(left[:, place], 0.5) if share > MOST_MISFIT else ""
    forces = _misfit(share, sample, place, f"the forces on {bodies} do not balance")

    function = system.cached(_power)
    powers = sample.run(function, sample.prepared(function))
    if (rates := sample.trajectory.drive_rates) is not None and not speeds.any() and not rates.surplus:
        virtual = Sample(sample.trajectory, sample.step, sample.s)  # it has no speed, so give it the path's own
        virtual.states[system.V] = virtual.with_tangent()[system.TANGENT][: len(system.q)]
        speeds = abs(virtual.with_forces()[system.V]).max(axis=0)
        terms = np.fmax(terms, _STIR * system.forces.has_mass * speeds * speeds)  # as above, for its inertia
        terms = np.fmax(terms, _STIR * virtual.load)  # and for its dampers
        powers, solved = sample.run(function, virtual.prepared(function)) - powers, solved & ~virtual.unbalanced
    terms = np.fmax(abs(powers).max(axis=0), system.forces.unit * terms * speeds)
    share, place = _worst(abs(powers[0] - powers[1]) * solved, terms * solved)
    return forces, _misfit(share, sample, place, "the power that is supplied is not what the energy gains")


def _worst(misfits: Floats, terms: Floats) -> tuple[float, int]:
    """What has no value is reported as such, and is not judged."""
    known = np.isfinite(misfits + terms)
    place = int(np.where(known, misfits, 0.0).argmax())
    return (float(misfits[place] / (terms[known].max() + TINY)) if known[place] else 0.0), place
