"""What moves a block of designs, and from where to where: along a drive, or in time. All values here are clocks."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from linkwright.algebra import expr as ex
from linkwright.analyses.sweep.law_sweep import span_in_time
from linkwright.analyses.sweep.stroke import BETWEEN, law_arguments
from linkwright.design.bulk.designs import Designs
from linkwright.design.bulk.paths import Paths
from linkwright.design.bulk.sampling import Sampler
from linkwright.design.parameters import changed
from linkwright.design.trial import Answer, Trial
from linkwright.errors import LinkwrightError
from linkwright.forces.drives import Drive
from linkwright.kernel.layout import Floats
from linkwright.precision import TOUCHING
from linkwright.solver.kinematics.continuation import RECURS, Path, whole_turns
from linkwright.solver.output.sampling import Sample
from linkwright.system.compile.columns import Columns
from linkwright.system.compile.flows import PathProgram, targets
from linkwright.system.settings import ALONG, TIME_AT_ZERO, TIME_RATE


class Stroke(NamedTuple):
    drive: Floats  # as in the kernel's `Paths`
    first: Floats  # the clock of the first row
    last: Floats
    needed: Floats  # one more that the paths must reach, for `check`


class Strokes(ABC):
    """The sample design shows how the strokes are decided. One whose stroke is decided otherwise is struck off."""

    program: PathProgram
    scale: float  # what the rows go along, for a unit of the clock
    is_possible = True

    def __init__(self, trial: Trial, sample: Answer) -> None:
        self.trial, self.run, self.sample = trial, trial.run, sample
        self.workspace = sample.record.workspace
        self.system, self.drives = self.workspace.system, trial.run.drives(self.workspace.model)
        self.readers: list[Columns] = []  # what `check` reads along the paths

    @abstractmethod
    def set_out(self, designs: Designs, states: Floats, values: Floats) -> Stroke:
        """Make the settings of a sweep. `values` are those of the rows, at the designs' states."""

    def check(self, paths: Paths, states: Floats, stroke: Stroke) -> None:  # noqa: B027
        """Strike off the designs whose paths show that they need another stroke."""

    def _row(self, drive: Drive) -> int:
        return self.system.rows_of("drive", drive.name)[0]

    def _rates(self, designs: Designs, drive: Drive) -> Floats:
        """Its speed and acceleration, as rows. Their signs choose the lead and way, and must be the sample's."""
        rates = [0.0, 0.0] if drive.speed is None else [drive.speed, drive.acceleration]
        found, usual = (
            designs.constants(rates).T / self.system.rows[self._row(drive)].scale,
            self.workspace.constants(rates),
        )
        designs.require(np.sign(found[0]) == np.sign(usual[0]))
        designs.require((found[0] != 0) | (np.sign(found[1]) == np.sign(usual[1])))
        return found


class InTime(Strokes):
    """Where a drive has a motion law. The clock is the time, in durations of the sample's sweep."""

    def __init__(self, trial: Trial, sample: Answer) -> None:
        super().__init__(trial, sample)
        self.moving = [drive for drive in self.drives.moving if drive.name not in self.drives.held]
        self.program = self.system.cached(PathProgram, "drive", tuple(drive.name for drive in self.moving))
        self.scale = float(sample.motion["t"].max())
        self.is_possible = self.scale > 0

    def set_out(self, designs: Designs, states: Floats, values: Floats) -> Stroke:
        aims, ends = self.system.cached(targets), np.full((2, designs.count), np.nan)
        designs.set({ALONG: 1.0, TIME_RATE: self.scale} | {aim.value: values[:, i] for i, aim in aims.items()})
        for drive in self.drives.moving:
            speed, acceleration = self._rates(designs, drive)
            designs.set({aims[self._row(drive)].rate: speed, aims[self._row(drive)].curve: 0.5 * acceleration})
        given = np.array(list(designs.parameters.values())).T.tolist()
        for i in np.flatnonzero(designs.regular).tolist():
            try:
                model = changed(self.trial.base, self.trial.parameters, given[i])
                ends[:, i] = span_in_time(model, self.run.drives(model), self.run.start, self.run.stop)[:2]
            except LinkwrightError:
                continue
        designs.require(ends.min(axis=0) >= 0)
        ticking = np.tile([1 / self.scale, 0.0, 0.0], (designs.count, 1))
        return Stroke(ticking, ends[0] / self.scale, ends[1] / self.scale, np.zeros(designs.count))


class AlongDrive(Strokes):
    """Over a range, or for whole cycles. The clock is the lead's value, as on a `Path`."""

    def __init__(self, trial: Trial, sample: Answer) -> None:
        super().__init__(trial, sample)
        assert self.drives.lead is not None and sample.motion.abscissa is not None
        self.lead, self.program = self.drives.lead, self.system.cached(PathProgram, "drive")
        self.scale = self.system.rows[self._row(self.lead)].scale
        self._ends = sample.motion.abscissa.values[[0, -1]] / self.scale
        self._path = Path(self.workspace.model, self.lead.name, others=tuple(each.name for each in self.drives.others))
        self._cycle = 0.0  # the clock's gain until the poses recur, if the stroke depends on that
        self.is_possible = all(drive.range is None for drive in self.drives.others)
        if self.is_possible and self.run.is_open(self.workspace.model):
            way = -1 if self._path.drive_rates.speed < 0 else 1
            self._cycle = way * (self._path.cycle(way) or 0.0)
            self.is_possible = bool(self._cycle) and self.lead.on.dimension.is_angular
            if self.is_possible and any(arguments := law_arguments(self.system)):
                self._note_laws(*arguments)

    def _note_laws(self, periodic: list[ex.Scalar], others: list[ex.Scalar]) -> None:
        """How the arguments of the sample's laws go on, which is all that the length of its stroke depends on."""
        path, span = self._path, self._ends[1] - self._ends[0]
        self._offsets = np.array([0.0, self._cycle, span, BETWEEN * self._cycle, BETWEEN * span])
        self.is_possible = self.run.stop is None and path.reach(path.start + span)
        if self.is_possible:
            self.readers = [self.system.cached(Columns, (*periodic, *others))]
            self._is_periodic = np.arange(len(periodic) + len(others)) < len(periodic)
            trajectory = path.trajectory()
            self._progress = Sample(trajectory, *trajectory.places(path.start + self._offsets)).values(self.readers[0])

    def set_out(self, designs: Designs, states: Floats, values: Floats) -> Stroke:
        aims, row = self.system.cached(targets), self._row(self.lead)
        (speed, acceleration), start = self._rates(designs, self.lead), values[:, row]
        designs.set({ALONG: float(self.sample.motion.way)})
        if self._path.drive_rates.speed:
            designs.set({TIME_AT_ZERO: -start / speed, TIME_RATE: 1 / speed})
        for i, aim in aims.items():
            designs.set({aim.value: 0.0 if i == row else values[:, i], aim.rate: float(i == row)})
        for drive in self.drives.others:
            i, (own_speed, own_acceleration) = self._row(drive), self._rates(designs, drive)
            rate = np.where(speed != 0, own_speed / speed, 0.0)
            designs.require(own_acceleration == rate * acceleration)
            designs.set({aims[i].value: values[:, i] - rate * start, aims[i].rate: rate})
        first, last, needed = self._stroke(designs, start)
        if not (self._path.drive_rates.speed or self._path.drive_rates.acceleration):
            self._check_way(designs, states, last - first)
        return Stroke(np.column_stack([speed, acceleration, start]), first, last, needed)

    def _stroke(self, designs: Designs, start: Floats) -> tuple[Floats, Floats, Floats]:
        run, model = self.run, self.workspace.model

        def clock(key: str, raw: float | str | None, otherwise: Floats) -> Floats:
            if raw is None:
                return otherwise
            dimension = self.lead.on.dimension
            value = model.scope.value(key, raw, dimension) if isinstance(raw, str) else model.value(key, raw, dimension)
            return designs.constants([value])[:, 0] / self.scale

        span, lag = (
            (self._ends[1] - self._ends[0], self._ends[0] - self._path.start) if self.readers else (self._cycle, 0)
        )
        if self.lead.range is None:
            first = clock("from", run.start, start + lag)
            last = clock("to", run.stop, first + span)
        else:
            ends = designs.constants(self.lead.range).T / self.scale
            first, last = clock("from", run.start, ends[0]), clock("to", run.stop, ends[1])
        if self.readers:
            designs.require(abs(first - start - lag) < TOUCHING)
        if self.trial.turns:
            designs.require(abs(abs(last - first) - abs(span)) * self.scale < TOUCHING)
        return first, last, start + span

    def _check_way(self, designs: Designs, states: Floats, travel: Floats) -> None:
        """Without a speed, the way is that of the ends, or of a stated effort."""
        designs.require(np.sign(travel) == np.sign(self._ends[1] - self._ends[0]))
        if (effort := self.lead.effort) is not None:
            found = designs.evaluate(designs.workspace.compiled([self.system.quantities.resolve(effort)]), states)
            designs.require((found < 0) == (self._path.at_start(effort) < 0))

    def check(self, paths: Paths, states: Floats, stroke: Stroke) -> None:
        if self._cycle:
            self._check_cycle(paths, states)
        if self.readers:
            self._check_laws(paths)

    def _check_cycle(self, paths: Paths, states: Floats) -> None:
        """The pose must first recur after as many turns as the sample's does."""
        system, design = self.system, np.flatnonzero(paths.designs.regular)
        turns = round(abs(self._cycle) * self.scale / math.tau)
        clocks = paths.starts[design, None] + self._cycle * np.arange(1, turns + 1) / turns
        change = paths.states(design, clocks)[:, system.Q] - states[design, system.Q, None]
        change = change.swapaxes(1, 2)
        recurs = abs(change - whole_turns(system, change)).max(axis=2) < RECURS
        paths.designs.regular[design] = recurs[:, -1] & ~recurs[:, :-1].any(axis=1)

    def _check_laws(self, paths: Paths) -> None:
        """Each argument must go on as the sample's does. For a wave, or one that only swings, its gain is enough."""
        design, usual = np.flatnonzero(paths.designs.regular), self._progress
        found = Sampler(paths, self.readers[0]).values(design, paths.starts[design, None] + self._offsets)
        gains, usual_gains = found[:, :, 1:3] - found[:, :, :1], usual[:, 1:3] - usual[:, :1]
        only_gains = self._is_periodic | (abs(usual_gains) < TOUCHING).all(axis=1)
        alike = np.where(only_gains, abs(gains - usual_gains).max(axis=2), abs(found - usual).max(axis=2))
        paths.designs.regular[design] = (alike < TOUCHING).all(axis=1)
