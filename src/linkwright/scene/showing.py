"""The motion to show when none is asked for: a sweep if the drives decide it, else a run in time, else none."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from linkwright.algebra import expr as ex
from linkwright.analyses.assembly import assemble
from linkwright.analyses.mobility import mobility_of
from linkwright.analyses.simulate import RunStopped, simulate
from linkwright.analyses.sweep import sweep
from linkwright.errors import AnalysisError, LinkwrightError
from linkwright.model.model import Model
from linkwright.results.motion import Motion
from linkwright.scene.build import of_model

PATIENCE = 0.5  # seconds that a run of no stated duration may take, before it is cut short


class Showing(NamedTuple):
    motion: Motion | None
    notes: list[str]  # why there is none, or why it ends early


def default_motion(model: Model, steps: int = 360, patience: float = PATIENCE) -> Showing:
    """Never fails for a valid model. With no motion, `of_model` still has something to draw."""
    try:
        assemble(model)
        mobility = mobility_of(model)
    except AnalysisError as error:
        return Showing(None, [str(error)])
    notes = []
    masses = [*model.mechanism.masses.values(), *(body.mass for body in model.mechanism.bodies.values())]
    if model.mechanism.drives or mobility.speeds == np.count_nonzero(mobility.idle):
        try:
            return Showing(sweep(model, steps=steps), [])
        except LinkwrightError as error:
            notes.append(f"There is no sweep. {error}")
    try:
        duration = default_duration(model)
    except LinkwrightError as error:
        reason = str(error) if any(model.evaluate(*masses)) else "It has no drive to move it, and no mass to fall."
        return Showing(None, notes or [f"It is shown in its start pose. {reason}"])
    if duration is None:
        return Showing(simulate(model, at=0.0), notes * bool(model.mechanism.drives))
    undriven = mobility.speeds - np.count_nonzero(mobility.idle) > len(model.mechanism.drives)
    shown = run(model, duration, steps, patience)
    return Showing(shown.motion, notes * (not undriven) + shown.notes)


def run(model: Model, duration: float | str, steps: int, patience: float = math.inf) -> Showing:
    """A simulation. If it stops early, its rows are spread over as much as it did."""
    try:
        return Showing(simulate(model, duration=duration, steps=steps, progress=_timer(patience)), [])
    except RunStopped as stopped:
        if stopped.motion is None or not (reached := float(stopped.motion["t"][-1])):
            return Showing(None, [f"There is no motion to show. {stopped}"])
        return Showing(simulate(model, duration=reached, steps=steps), [f"The run ends early. {stopped}"])


def _timer(patience: float) -> Callable[[float], None]:
    ends: list[float] = []

    def progress(share: float) -> None:
        ends.append(time.process_time() + patience)  # the first call starts it, so that compiling does not count
        if time.process_time() > ends[0] and share < 1:
            raise AnalysisError("It is slow to compute. Give a duration to see more of it.")

    return progress


def default_duration(model: Model) -> float | None:
    """A round time in which the mechanism makes a few swings, judged by how it starts. None if it stays at rest."""
    start, size = simulate(model, at=0.0), of_model(model).size
    scales = {"v": (size, 1), "a": (size, 2), "w": (4.0, 1), "omega": (4.0, 1), "alpha": (2.0, 2)}
    kinds = {name: name.partition(".")[2].rstrip("xyz") for name in start}
    names = [name for name, kind in kinds.items() if kind in scales]
    pace = 0.0
    for name, values, noise in zip(names, start.arrays(names), start.source.noise(names)):
        extent, order = scales[kinds[name]]
        if abs(values[0]) > max(1e3 * noise, 1e-10 * extent):
            pace = max(pace, (abs(values[0]) / extent) ** (1 / order))
    if not pace:
        return 10.0 if _depends_on_time(model) else None
    decade = 10.0 ** math.floor(math.log10(12 / pace))
    return float(decade * max(digit for digit in (1, 2, 3, 5) if digit * decade <= 12.001 / pace))


def _depends_on_time(model: Model) -> bool:
    system = assemble(model).instance.system
    parts = [*(x for seed in system.forces.seeds for x in seed), *(row.value for row in system.rows)]
    return any(ex.kinds_of(x) & ex.TIME for x in (*parts, *(d.motion or 0.0 for d in model.mechanism.drives.values())))
