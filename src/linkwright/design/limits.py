"""Bounds on the size of design work. The manual states each of them."""

from linkwright.errors import ModelError

DESIGNS = 1_000_000  # in a study, or as Monte Carlo samples
VALUES = 50_000_000  # designs times the numbers kept of each
WORKERS = 256
STARTS = 1_000
SEED = 2**32 - 1
POINTS = 500  # rows that a synthesis is to meet
OFFERS = 50


def whole(name: str, count: object, least: int, most: int) -> int:
    if isinstance(count, bool) or not hasattr(count, "__index__") or not least <= count.__index__() <= most:
        raise ModelError(f"{name} must be a whole number from {least} to {most:,}, not {count!r}.")
    return int(count.__index__())
