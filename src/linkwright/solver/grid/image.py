"""Where a point is at each node of a lattice, with the nodes just out of reach drawn back to where the lines end."""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from linkwright.errors import AnalysisError
from linkwright.kernel.layout import Flags, Floats
from linkwright.solver.grid.lattice import Home, Lattice
from linkwright.solver.output.sampling import Sample

_LONG_SIDE = 0.9  # a quantile: the few longest are beside singular poses, where cells are slivers


class Image(NamedTuple):
    points: Floats  # (*lattice, coordinates), in sizes of the mechanism; NaN far from what is reached
    reached: Flags
    stopped: Flags  # the nodes on each side of a stop, where lines end without a singular pose
    travels: dict[str, tuple[float, float]]  # the least and greatest value that each drive gets to
    values: Mapping[str, Floats]  # of each drive, at the nodes
    walled: int = 0  # how many nodes were reached, though a stop or a limit lies between them and a neighbour


def image_of(home: Home, values: Mapping[str, Floats], coordinates: Sequence[str], every_edge: bool = False) -> Image:
    """`values` rise along each axis. `every_edge` is as for a `Lattice`."""
    lattice = Lattice(home, values, every_edge)
    numbers = lattice.numbers(values)
    reached = lattice.reached[np.ix_(*numbers)]
    found = np.full((reached.size, len(coordinates) + 1), np.nan)  # the last says whether it is stopped
    for trajectory, step, s, rows in lattice.places(numbers):
        found[rows, :-1] = Sample(trajectory, step, s, generic=True).values(coordinates).T
    found = found.reshape(*reached.shape, -1)
    if not reached.all():
        _draw_back(lattice, numbers, coordinates, found)
        _fill_corners(found, reached)
    travels = {name: _travel(lattice, axis) for axis, name in enumerate(values)}
    walled = int(np.count_nonzero(lattice.ended_short_of() & lattice.reached))
    return Image(found[..., :-1] / home.workspace.system.size, reached, found[..., -1] == 1, travels, values, walled)


def _travel(lattice: Lattice, axis: int) -> tuple[float, float]:
    knots, name = lattice.knots[axis], lattice.drives[axis]
    reached = knots[np.moveaxis(lattice.reached, axis, 0).reshape(len(knots), -1).any(axis=1)]
    ends = [end.clock for line in lattice.lines if line.axis == axis for end in line.ends]
    values = lattice.home.scale(name) * np.array([lattice.home.held[lattice.rows[axis]], *reached, *ends])
    return float(values.min()), float(values.max())


def _draw_back(lattice: Lattice, numbers: Sequence[np.ndarray], coordinates: Sequence[str], found: Floats) -> None:
    """Give the node beyond each line's end the place of that end. Of several, it takes the nearest."""
    gaps = np.where(np.isnan(found[..., 0]), np.inf, -np.inf)
    for trajectory, axis, ends in lattice.lines:
        for beyond, clock, why in ends:
            if why == "infinity":
                name = lattice.drives[axis]
                raise AnalysisError.at(
                    f"drives.{name}",
                    "the mechanism runs off to infinity as this moves, so the workspace has no bound.",
                    advice="Give the drive a range = [low, high] short of that.",
                )
            knots = lattice.knots[axis][numbers[axis]]
            way = 1 if lattice.knots[axis][beyond[axis]] > clock else -1
            node = [min(int(own.searchsorted(i)), len(own) - 1) for own, i in zip(numbers, beyond)]
            node[axis] = int(numbers[axis].searchsorted(beyond[axis] + (way < 0))) - (way < 0)
            on_lattice = all(own[j] == i for k, (own, j, i) in enumerate(zip(numbers, node, beyond)) if k != axis)
            if not on_lattice or not 0 <= node[axis] - way < len(knots) or not 0 <= node[axis] < len(knots):
                continue
            # A node on a face of the lattice should stay on that face.
            gap = abs((knots[node[axis]] - clock) / (knots[1] - knots[0])) + (node[axis] in (0, len(knots) - 1))
            if is_stop := why in ("stop", "table's end"):  # which the last node that is reached may be on
                found[(*node[:axis], node[axis] - way, *node[axis + 1 :], -1)] = 1
            if gap < gaps[tuple(node)]:
                place = Sample(trajectory, *trajectory.places(np.array([clock])), generic=True).values(coordinates)
                gaps[tuple(node)], found[tuple(node)] = gap, [*place[:, 0], is_stop]


def _fill_corners(found: Floats, reached: Flags) -> None:
    """A cell's corner with no reached neighbour shares the place of one that was drawn back."""
    for _ in range(reached.ndim - 1):
        before = np.where(reached[..., None], np.nan, found)
        for inward, axis in itertools.product((False, True), range(reached.ndim)):
            here, known = np.moveaxis(found, axis, 0), np.moveaxis(before, axis, 0)
            pairs = [(here[1:-1], known[:-2]), (here[1:-1], known[2:])]
            for target, source in [(here[0], known[1]), (here[-1], known[-2])] if inward else pairs:
                np.copyto(target, source, where=np.isnan(target[..., :1]))


def used_cells(image: Image) -> Flags:
    """Those with a corner that is reached, and a place for every corner."""
    points, reached = image.points, image.reached
    corners = list(itertools.product((slice(-1), slice(1, None)), repeat=reached.ndim))
    known = ~np.isnan(points[..., 0])
    used: Flags = np.any([reached[at] for at in corners], axis=0) & np.all([known[at] for at in corners], axis=0)
    return used


def thin_nodes(image: Image) -> int:
    """How many are reached, but have such a neighbour along one axis at most. Lines cannot spread from those."""
    blocked = np.zeros(image.reached.shape, np.intp)
    for axis in range(blocked.ndim):
        reached = np.moveaxis(image.reached, axis, 0)
        np.moveaxis(blocked, axis, 0)[1:-1] += reached[1:-1] & ~reached[:-2] & ~reached[2:]
    return int(np.count_nonzero(blocked >= blocked.ndim - 1))


def cell_size(image: Image) -> float:
    """The area or the volume of one of the larger cells."""
    sides = []
    for axis in range(image.reached.ndim):
        chords = np.linalg.norm(np.diff(image.points, axis=axis), axis=-1)
        sides.append(np.quantile(chords[chords > 0], _LONG_SIDE) if (chords > 0).any() else 0.0)
    return float(np.prod(sorted(sides)[-image.points.shape[-1] :]))
