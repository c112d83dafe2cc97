"""A sweep of a drive that has a motion law. Such a law may dwell and turn back, so the sweep runs in time."""

import math
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from linkwright import dimensions as dim
from linkwright.algebra import expr as ex
from linkwright.algebra.calculus import dot
from linkwright.analyses.assembly import assemble
from linkwright.analyses.instance import Instance
from linkwright.analyses.integration import integrate
from linkwright.analyses.mobility import check_drives
from linkwright.analyses.path import Path
from linkwright.analyses.record import listed, row_count
from linkwright.analyses.simulate import run_in_time
from linkwright.errors import AnalysisError
from linkwright.kernel.layout import Floats
from linkwright.model.model import Model
from linkwright.model.parts import Drive
from linkwright.results.motion import Motion


def sweep_in_time(model: Model, drive: Drive, at: Any, start: Any, stop: Any, steps: int, static: bool) -> Motion:
    """Values are times if their unit says so, and otherwise the drive's, at the first time that the law gives them."""
    check_drives(model, every_freedom=True)
    instance = assemble(model).instance
    law = _Law(instance, instance.mechanism.drives[drive.name])

    def time_of(key: str, raw: Any) -> float:
        if isinstance(raw, str) and model.dimension_of(key, raw) == dim.TIME:
            return model.value(key, raw, dim.TIME)
        return law.first_time(model.value(key, raw, drive.on.dimension))

    if at is not None:
        times = np.array([time_of("at", raw) for raw in listed(at)])
    else:
        first = 0.0 if start is None else time_of("from", start)
        times = np.linspace(first, law.duration(model) if stop is None else time_of("to", stop), row_count(steps))
    motion = run_in_time(
        model,
        times,
        float(times.max()),
        1e-14,
        partial(integrate, static=static),
        only=drive.name,
        static=static,
        since=float(times.min()),
    )
    motion.kind, motion.drive = "sweep", drive.name
    return motion


class _Law:
    def __init__(self, instance: Instance, drive: Drive) -> None:
        assert drive.motion is not None
        self.instance, self.drive, self.law = instance, drive, drive.motion

    def _values(self, x: ex.Scalar, times: Floats) -> Floats:
        system, function = self.instance.system, self.instance.system.function([x])
        states = np.empty((system.T.stop, len(times)))
        states[system.T] = times
        values: Floats = function.over(function.bind(self.instance.values), states)[0]
        return values

    def _own_duration(self) -> float | None:
        """When its last rise ends or, if it has none, the period that its waves share."""
        periods, ends = [], []
        for node in ex.nodes_of([self.law], ex.TIME):
            if node.op in ("sin", "cos", "piece") and not ex.kinds_of(rate := dot(node.args[0])) & ex.VARYING:
                origin, rate = self._values(node.args[0], np.zeros(1))[0], self.instance.constants([rate])[0]
                if rate and (node.op != "piece" or node.data[0]):
                    periods.append((node.data[0] if node.op == "piece" else math.tau) / abs(rate))
                elif rate:
                    ends += [(end - origin) / rate for end in node.data[1:] if abs(end) < 1e99]
        if max(ends, default=0) > 0:
            return float(max(ends))
        ratios = [Fraction(period / periods[0]).limit_denominator(24) for period in periods]
        if periods and all(math.isclose(ratio, period / periods[0]) for ratio, period in zip(ratios, periods)):
            period = float(periods[0] * math.lcm(*(ratio.numerator for ratio in ratios)))
            if math.isclose(*self._values(self.law, np.array([0.3, 1.3]) * period).tolist(), abs_tol=1e-12):
                return period
        return None

    def duration(self, model: Model) -> float:
        if (own := self._own_duration()) is not None:
            return own
        if self.drive.range is not None:
            return max(map(self.first_time, self.instance.constants(self.drive.range)))
        start, later = self._values(self.law, np.array([0.0, 1e-3]))
        path = Path(model, self.drive.name)
        if (cycle := path.cycle()) is None:
            raise AnalysisError(
                f'drives.{self.drive.name}: its motion has no period or end. Say how long to sweep, as in --to "2 s".'
            )
        return self.first_time(start + math.copysign(cycle * path.scale, later - start))

    def first_time(self, value: float) -> float:
        own = self._own_duration()
        times = np.linspace(0, own, 20001) if own else np.append(0.0, np.geomspace(1e-9, 1e6, 20000))
        gaps = self._values(self.law, times) - value
        reached = (gaps * gaps[0] <= 0) | (abs(gaps) <= 1e-15 * abs(value))
        if not reached.any():
            shown = self.instance.model.units.show(value, self.drive.on.dimension)
            raise AnalysisError(
                f"drives.{self.drive.name}: its motion never gives {shown}. Choose another value, "
                'or a time such as "0.5 s".'
            )
        for _ in range(8):
            if not (i := int(reached.argmax())):
                return float(times[0])
            times = np.linspace(times[i - 1], times[i], 129)
            reached = (self._values(self.law, times) - value) * gaps[0] <= 0
            reached[-1] = True
        return float(times[-1])
