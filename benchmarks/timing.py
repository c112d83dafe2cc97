"""CPU time, as the best of several calls: other work on the machine can only add to it."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def timed(call: Callable[[], T]) -> tuple[float, T]:
    began = time.process_time()
    result = call()
    return time.process_time() - began, result


def best(call: Callable[[], object], budget: float = 0.3, spent: float | None = None) -> float:
    """The least time of a call, repeated until `budget` seconds are used. `spent` is a call that was timed already."""
    times = [timed(call)[0] if spent is None else spent]
    while sum(times) < budget:
        times.append(timed(call)[0])
    return min(times)
