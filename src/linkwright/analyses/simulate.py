"""The direct problem: the motion that the forces give.

M q'' + J^T lambda = Q(q, q', t),    g(q, t) = 0,    A(q) q' + b(q, t) = 0
"""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np

from linkwright import dimensions as dim
from linkwright.analyses.cam_sense import refuse_unstated_sense
from linkwright.errors import AnalysisError, ModelError
from linkwright.kernel.layout import Floats
from linkwright.limits import TOLERANCE
from linkwright.model.model import Model, expect_model, locating_errors
from linkwright.precision import CLOCK_ROUNDING
from linkwright.results.motion import Abscissa, Event, Motion
from linkwright.solver.dynamics.initial_state import InitialState, initial_state
from linkwright.solver.dynamics.integrate import integrate
from linkwright.solver.output.accuracy import Audit
from linkwright.solver.output.balances import TIGHTEST, Balances, Care, Stretch
from linkwright.solver.output.crossings import NamedEvents
from linkwright.solver.output.events import FoundEvents
from linkwright.solver.output.record import Record, Samples, evenly, listed, row_count
from linkwright.solver.output.summary import Summary
from linkwright.solver.trajectory import Trajectory
from linkwright.solver.workspace import Workspace
from linkwright.system.states import refuse_sampled

Value = float | str
Method = Callable[..., Iterator[Trajectory]]  # with the arguments of `integrate`
_KEPT_CELLS = 500_000
_LOOSEST = 1e-3  # a looser tolerance can miss events
_AT_END = 1 - 2 * CLOCK_ROUNDING  # of the duration: the stepper stops within the clock's rounding of it


class RunStopped(AnalysisError):
    """A run could not go on. `motion` holds its rows until then, if there were any."""

    motion: Motion | None = None


@locating_errors
def simulate(
    model: Model,
    *,
    duration: Value | None = None,
    start: Value | None = None,
    periodic: bool = False,
    steps: int = 500,
    at: Value | Sequence[Value] | Floats | None = None,
    tolerance: float = TOLERANCE,
    formulation: str | None = None,
    progress: Callable[[float], None] | None = None,
    summarise: Sequence[str] | None = None,
) -> Motion:
    """Motion and forces in time, with the drives obeyed. Times are seconds, or text with a unit.

    There are `steps` + 1 rows over `duration`, or one for each of `at`. `progress` is called with the share done.
    With `start`, the rows and the summary begin then. `periodic` gives one cycle of steady running, with its `period`.
    A long run is not kept, so its summary runs it again, unless `summarise` names the columns beforehand.
    `formulation` runs one of the textbook forms of `linkwright.serna` in place of the kernel.
    Ctrl-C ends the run, and the result has the rows so far.
    """
    expect_model(model)
    check_tolerance(tolerance)
    if periodic:
        if any(option is not None for option in (duration, start, formulation)):
            raise ModelError(
                "--periodic finds its own start and duration, and takes no --duration, --from or --formulation."
            )
        return _one_cycle(model, at, steps, tolerance, summarise)
    if start is not None and at is not None:
        raise ModelError("Give either the times to be at, or the time to start from, but not both.")
    if duration is None and at is None:
        raise ModelError('Say how long to simulate: --duration "10 s", or the times to be at with --at.')
    times = None if at is None else np.array([model.value("at", raw, dim.TIME) for raw in listed(at)])
    end = float(times.max()) if duration is None and times is not None else model.value("duration", duration, dim.TIME)
    if times is None:
        if not end > 0:
            raise ModelError(f"duration must be more than zero, not {duration!r}.")
        first = 0.0 if start is None else model.value("from", start, dim.TIME)
        if first >= end:
            raise ModelError(f"from: {first:g} s is not before the duration of {end:g} s, which counts from t = 0.")
        times = evenly(first, end, row_count(steps))
    elif times.max() > end:
        raise ModelError(
            f"at: {times.max():g} s is after the duration of {end:g} s. Leave out the duration, or lengthen it."
        )
    method: Method = integrate
    if formulation is not None:
        from linkwright.serna.integration import integrate as textbook

        method = partial(textbook, formulation=formulation)
    return run_in_time(model, times, end, tolerance, method, progress=progress, summarise=summarise)


def check_tolerance(tolerance: object) -> None:
    if isinstance(tolerance, bool) or not isinstance(tolerance, int | float) or not TIGHTEST <= tolerance <= _LOOSEST:
        raise ModelError(f"tolerance must be between 1e-16 and 1e-3, not {tolerance!r}.")


def _one_cycle(model: Model, at: object, steps: int, tolerance: float, summarise: Sequence[str] | None) -> Motion:
    """`at` counts from the start of the cycle."""
    from linkwright.analyses.periodic import find_cycle

    refuse_sampled(
        model.mechanism, "so no cycle can be solved for. Run it until it settles, with --duration and --from."
    )
    count = row_count(steps)
    asked = None if at is None else np.array([model.value("at", raw, dim.TIME) for raw in listed(at)])
    started, first, period = find_cycle(initial_state(model, from_dead_centre=True), tolerance)
    times = first + (evenly(0.0, period, count) if asked is None else asked)
    end = max(first + period, float(times.max()))
    if times.min() < first:
        raise ModelError("at: in a cycle, times count from its start, so they are zero or more.")
    motion = run_in_time(model, times, end, tolerance, integrate, since=first, summarise=summarise, started=started)
    motion.period = period
    return motion


def run_in_time(
    model: Model,
    times: Floats,
    end: float,
    tolerance: float,
    method: Method,
    only: tuple[str, ...] | None = None,
    static: bool = False,
    since: float = 0.0,
    progress: Callable[[float], None] | None = None,
    summarise: Sequence[str] | None = None,
    started: InitialState | None = None,
) -> Motion:
    if times.min() < 0:
        raise ModelError(f"A run starts at t = 0, so it has no row at {times.min():g} s.")
    started = started or initial_state(model, only, from_dead_centre=not model.mechanism.sampled)
    care = Care(tolerance)
    while True:
        trajectories = partial(method, started, end, care.tolerance, longest=care.longest)
        run = _Run(started.workspace, times, since, end, trajectories, summarise, swept=only)
        try:
            run.go(progress)
            break
        except AnalysisError as error:
            if (more := care.after(run.check.failure, end)) is None:
                stopped = RunStopped.like(error)
                stopped.motion = run.motion(static) if run.rows else None
                raise stopped from None
            care = more
    motion = run.motion(static)
    run.record.check_tables()
    motion.assumptions += started.assumed
    refuse_unstated_sense(motion)
    return motion


def motion_of(trajectories: Sequence[Trajectory], times: Floats) -> Motion:
    """The judged result of steps that have been taken already. No event ends it."""
    run = _Run(trajectories[0].workspace, times, 0.0, float(times[-1]), partial(iter, trajectories))
    run.stops = False
    run.go(None)
    motion = run.motion(static=False)
    run.record.check_tables()
    return motion


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C until the end, so that nothing is left half added. A second one is not put off."""
    usual, pressed = signal.default_int_handler, []
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGINT) is not usual:
        yield
        return
    signal.signal(signal.SIGINT, lambda *_: pressed.append(signal.signal(signal.SIGINT, usual)))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if pressed:
        raise KeyboardInterrupt


class _Run:
    """Gathers rows and events from one trajectory after another, and keeps only the steps that hold a row."""

    def __init__(
        self,
        workspace: Workspace,
        times: Floats,
        since: float,
        end: float,
        trajectories: Callable[[], Iterator[Trajectory]],
        summarise: Sequence[str] | None = None,
        swept: tuple[str, ...] | None = None,
    ) -> None:
        """A sweep names the drives that are `swept`."""
        self.model, self.times, self.since, self.end = workspace.model, times, since, end
        self.trajectories, self.summarise, self.stops = trajectories, summarise, not swept
        self.check = Balances(moving=swept) if swept else Audit(workspace)
        self.lead_in: Audit | None = None  # of the time before `since`, which must hold too, but adds to no figure
        self.order = times.argsort(kind="stable")
        self.sorted = times[self.order]
        self.taken = 0
        self.reached = 0.0
        self.rows: list[Samples] = []
        self.events: list[Event] = []
        self.kept: list[Trajectory] | None = []  # the whole run, while that is short
        self.named: NamedEvents | None = None
        self.followers: tuple[Summary, FoundEvents] | None = None

    def go(self, progress: Callable[[float], None] | None) -> None:
        latest = None
        try:
            for trajectory in (trajectories := self.trajectories()):
                with _uninterrupted():
                    latest = None  # until it is wholly added
                    goes_on, latest = self.add(trajectory), trajectory
                if failure := self.check.failure:
                    if failure.start >= trajectory.clocks[-2]:
                        next(trajectories, None)  # if the run itself ends there, its own reason says more
                    raise failure.error
                if not goes_on:
                    break
                if progress is not None:
                    progress(min(1.0, float(trajectory.clocks[-1]) / self.end) if self.end else 1.0)
        except KeyboardInterrupt:
            if latest is None or not self.rows:
                raise
            if self.sorted[self.taken - 1] < self.reached < self.sorted[-1]:  # the summary has come this far
                self._add_last_row(latest, self.reached)
            text = "interrupted: the rows so far are kept"
            self.events.append(Event(kind="interrupted", at=self.reached, message=text))

    def _add_last_row(self, trajectory: Trajectory, clock: float) -> None:
        step, s = trajectory.places(np.array([clock]))
        self.rows.append(Samples(*trajectory.thinned(step), s, np.array([len(self.times)])))
        self.times = np.append(self.times, clock)

    def add(self, trajectory: Trajectory) -> bool:
        """False once the run is over."""
        workspace = trajectory.workspace
        low = float(trajectory.clocks[0])
        high = min(float(trajectory.clocks[-1]), self.end)
        last = high >= self.end * _AT_END
        stop = None
        high = self.end if last else high
        events: list[Event] = []
        if workspace.mechanism.events and high >= self.since:
            self.named = self.named or NamedEvents(workspace)
            events = self.named.add(trajectory, max(low, self.since), high, last)
            stop = next(
                (event["at"] for event in events if self.stops and workspace.mechanism.events[event["name"]].stop), None
            )
        if stop is not None:
            high = stop
            last = True
            events = [event for event in events if event["at"] <= stop]
        if low < self.since and isinstance(self.check, Audit):
            self.lead_in = self.lead_in or Audit(workspace)
            self.lead_in.add(trajectory, low, min(high, self.since))
            self.check.failure = self.lead_in.failure
        if high >= self.since:
            self.check.add(trajectory, max(low, self.since), high)
        if self.check.failure:  # what comes before it holds
            high, last, stop = self.check.failure.start, False, None
            events = [event for event in events if event["at"] <= high]
        if self.summarise is not None and high >= self.since:
            self.followers = self.followers or (Summary(workspace, self.summarise), FoundEvents(workspace))
            summary, found = self.followers
            first, final = float(self.sorted[0]), float(self.sorted[-1])
            if low <= final and high >= first:
                summary.add(trajectory, max(low, first), min(high, final))
            found.add(trajectory, max(low, self.since), high)
        count = int(self.sorted.searchsorted(high, "right" if last and stop is None else "left"))
        clocks, numbers = self.sorted[self.taken : count], self.order[self.taken : count]
        if stop is not None:  # the moment that ends the run is its last row
            clocks = np.append(clocks, stop)
            numbers = np.append(numbers, len(self.times))
            self.times = np.append(self.times, stop)
        if self.kept is not None:
            self.kept.append(trajectory)
            self.kept = self.kept if last or sum(each.polynomials.size for each in self.kept) < _KEPT_CELLS else None
        if self.kept is None and isinstance(self.check, Balances):
            self.check.find_forces()
        if self.kept is None or self.followers:
            trajectory.cache.clear()  # it refers back to the trajectory, which would otherwise linger
        if len(clocks):
            step, s = trajectory.places(clocks)
            self.rows.append(
                Samples(*((trajectory, step) if last and low == 0 else trajectory.thinned(step)), s, numbers)
            )
        self.events += events
        self.taken, self.reached = count, high
        return not last

    def _stretches(self) -> Iterator[Stretch]:
        for trajectory in self.kept or self.trajectories():
            low = max(float(trajectory.clocks[0]), self.since)
            high = float(trajectory.clocks[-1])
            if last := high >= self.reached * _AT_END:
                high = self.reached
            if high >= low:
                yield trajectory, low, high
                if self.kept is None:
                    trajectory.cache.clear()
            if last:
                return

    def motion(self, static: bool) -> Motion:
        numbers = [np.asarray(part.numbers) for part in self.rows]
        kept = np.sort(np.concatenate(numbers))
        if len(numbers) == 1 and (kept == numbers[0]).all():
            rows = [self.rows[0]._replace(numbers=slice(None))]
        else:
            rows = [part._replace(numbers=kept.searchsorted(own)) for part, own in zip(self.rows, numbers)]
        window = float(self.times[kept].min()), float(self.times[kept].max())
        balances = self.check if isinstance(self.check, Balances) else None
        self.record = Record(rows[0].trajectory.workspace, rows, self._stretches, lambda: self.events, balances, window)
        motion = Motion(
            "simulate",
            self.model,
            self.record,
            Abscissa("t", dim.TIME, self.times[kept]),
            static=static,
            audit=None if balances else self.check.accuracy,
        )
        if self.followers and self.summarise is not None:
            self.record.found = self.followers[1]
            if window == (self.sorted[0], min(self.sorted[-1], self.reached)):  # else the run ended between its rows
                motion.known_statistics.update(zip(self.summarise, self.record.with_rows(self.followers[0])))
        return motion
