"""A sweep, followed by the same rows backward with the speeds reversed."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from linkwright.results.motion import Event, Statistics
from linkwright.solver.output.balances import Balances
from linkwright.solver.output.record import Record
from linkwright.solver.output.sampling import Key
from linkwright.solver.trajectory import Trajectory
from linkwright.system.settings import ALONG

_SAME_PLACE = 1e-9  # of the stroke: events of the two ways that are nearer than this are one


def way_back(trajectory: Trajectory, turn: float) -> Trajectory:
    """The same poses, passed the other way. Time goes on from the clock `turn`."""
    rates = trajectory.drive_rates
    assert rates is not None
    back = replace(
        trajectory,
        drive_rates=rates._replace(speed=-rates.speed, start=2 * turn - rates.start),
        stages=[stage._replace(values=stage.values | {ALONG: -stage.values[ALONG]}) for stage in trajectory.stages],
        start=trajectory.start or (trajectory, rates.start),
        cache={},
    )
    back.windings = trajectory.windings
    return back


class OutAndBack(Record):
    def __init__(self, out: Record, back: Record, balances: Balances) -> None:
        self.ways = out, back
        rows = [way.rows[0]._replace(numbers=i * out.count + np.arange(out.count)) for i, way in enumerate(self.ways)]
        super().__init__(out.workspace, rows, out.stretches, list, balances)
        out.lock = back.lock = self.lock  # they share one workspace

    def statistics(self, keys: Sequence[Key]) -> list[Statistics]:
        return list(map(_of_both, *(way.statistics(keys) for way in self.ways)))

    def events(self, is_sweep: bool) -> list[Event]:
        """What happens on only one way says which."""
        out, back = (way.events(is_sweep) for way in self.ways)
        ((trajectory, low, high),) = self.stretches()
        near = _SAME_PLACE * (high - low) * trajectory.scale

        def is_among(event: Event, others: list[Event]) -> bool:
            return any(each["message"] == event["message"] and abs(each["at"] - event["at"]) <= near for each in others)

        found = [event if is_among(event, back) else _on_way("out", event) for event in out]
        found += [_on_way("back", event) for event in back if not is_among(event, out)]
        return sorted(found, key=lambda event: event["at"])


def _on_way(way: str, event: Event) -> Event:
    return {**event, "way": way, "message": f"on the way {way}, {event['message']}"}


def _of_both(out: Statistics, back: Statistics) -> Statistics:
    """The two ways are equally long, but for their jams. What is undetermined on one is so on the whole."""
    shares = out.share + back.share
    least = back if math.isnan(back.min) or back.min < out.min else out
    greatest = back if math.isnan(back.max) or back.max > out.max else out
    struck = max(out, back, key=lambda way: (way.is_struck, abs(way.impulse)))
    between = max(out.between_impacts, back.between_impacts, key=abs) if back.is_struck else out.between_impacts
    return struck._replace(
        min=least.min,
        min_at=least.min_at,
        max=greatest.max,
        max_at=greatest.max_at,
        mean=(out.share * out.mean + back.share * back.mean) / shares,
        rms=math.sqrt((out.share * out.rms**2 + back.share * back.rms**2) / shares),
        share=0.5 * shares,
        between_impacts=between,
    )
