"""A sweep over every combination of several drives' values."""

import math
from collections.abc import Iterable, Mapping
from functools import partial

import numpy as np

from linkwright import limits
from linkwright.analyses.grid.necks import NECK
from linkwright.analyses.grid.passages import CUT_OFF
from linkwright.analyses.grid.poses import drive_named, has_neck, held_besides, home_of, is_cut_off, poses_at
from linkwright.analyses.sweep import expect_senses
from linkwright.errors import ModelError, listing
from linkwright.kernel.layout import Floats
from linkwright.model.model import Model, expect_model, locating_errors, plain_data
from linkwright.model.values.lists import read_values
from linkwright.model.way import way_assumed, way_of
from linkwright.results.grid import Grid
from linkwright.results.motion import Motion
from linkwright.solver.grid.pace import pace_of, paced
from linkwright.solver.grid.record import GridRecord
from linkwright.solver.kinematics.pacing import refuse_states
from linkwright.solver.output.record import Samples

Values = str | float | Iterable[float | str]


@locating_errors
def sweep_grid(model: Model, grid: Mapping[str, Values], *, static: bool = False, both_ways: bool = False) -> Grid:
    """A row for each combination of the drives' values, the first drive varying slowest. Other drives are held.

    A drive's values are text, as "0deg:90deg:10" or "10mm, 25mm", or else a list of values, in which a number is in SI
    and radians. Each of these drives has its speed and acceleration at every row. A row is NaN if the mechanism cannot
    move there from its start. `both_ways` adds the same rows backward, with the speeds reversed.
    """
    expect_model(model)
    refuse_states(model)
    axes = _axes(model, grid)
    count, ways = math.prod(map(len, axes.values())), 2 if both_ways else 1
    _check_size(axes, count * ways)
    expect_senses(model)
    home = home_of(model, static)
    lattice, pace = poses_at(home, axes), pace_of(home, axes)
    evaluate, drives = home.path.at_start, model.mechanism.drives
    own_ways = {name: way_of(drives[name], evaluate, _ends(values)) for name, values in axes.items()}
    reached, samples = np.zeros(count * ways, np.bool_), []
    for line, step, s, rows in lattice.places(lattice.numbers(axes)):
        assert line.drive_rates is not None and line.drive_rates.drive is not None
        out = 1.0 if pace else float(own_ways[line.drive_rates.drive])
        for way, numbers in [(out, rows), (-out, 2 * count - 1 - rows)][:ways]:
            samples.append(Samples(paced(line, pace, way), step, s, numbers))
            reached[numbers] = True
    record = GridRecord(home.workspace, samples, reached)
    record.check_tables()
    motion = Motion("grid", home.workspace.model, record, None, static=static)
    motion.held = held_besides(model, axes)
    motion.assumptions += [CUT_OFF] if is_cut_off(lattice, axes) else [NECK] * has_neck(lattice, axes)
    if not pace and not both_ways:
        last = list(axes)[-1]
        motion.assumptions += way_assumed(model.mechanism, drives[last], own_ways[last], evaluate)
    return Grid(motion, axes, reached, ways)


def _ends(values: Floats) -> list[float] | None:
    return values[[0, -1]].tolist() if len(values) > 1 else None


def _axes(model: Model, grid: Mapping[str, Values]) -> dict[str, Floats]:
    if not isinstance(grid, Mapping) or not 1 <= len(grid) <= limits.GRID_DRIVES:
        raise ModelError(f'A grid takes 1 to {limits.GRID_DRIVES} drives, each with its values, as in "0deg:90deg:10".')
    axes = {}
    for name, given in grid.items():
        where, dimension = f"grid {name}", drive_named(model, name).on.dimension
        read = partial(model.value, where, dimension=dimension)
        axes[name] = read_values(where, plain_data(given), read, model.units.unit_for(dimension)[1], limits.ROWS)
    return axes


def _check_size(axes: Mapping[str, Floats], rows: int) -> None:
    if rows > limits.ROWS:
        raise ModelError(f"That grid has {rows:,} rows, and the limit is {limits.ROWS:,}. Ask for fewer values.")
    *slow, _ = axes
    if (lines := math.prod(len(axes[name]) for name in slow)) > limits.GRID_LINES:
        raise ModelError(
            f"That grid has {lines:,} combinations before its last drive, of {listing(slow)}, and the limit is "
            f"{limits.GRID_LINES:,}. Ask for fewer values, or put the drive with the most values last."
        )
