"""What the stops cut off from a workspace or a grid, and any passage to it that is narrower than a step.

A lattice that goes through the stops shows the poses that they allow. If some of those were not reached, its lines are
searched for short stretches that are free. A passage through a wall makes one on each line that crosses it.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from linkwright.algebra.expr import Scalar
from linkwright.algebra.search import Function, cuts, search
from linkwright.analyses.grid.necks import assembled
from linkwright.kernel.layout import Flags, Floats
from linkwright.readings import Assumption
from linkwright.solver.grid.image import Image, cell_size
from linkwright.solver.grid.lattice import Home, Lattice
from linkwright.solver.output.sampling import Key, Sample
from linkwright.solver.trajectory import Trajectory

_SURVEY = {2: 32, 3: 8, 4: 4}  # steps of each drive through the stops, by how many drives there are
_MOST_ADDED = {2: 640, 3: 24, 4: 4}  # values of each
_ELSEWHERE = 2  # cells: a place that is nearer to one that was reached may be within the workspace
_NARROW = 3  # steps: a wider passage has enough nodes of its own to lead through it

CUT_OFF = Assumption("cut off", "stops", "The stops allow further poses, which are left out since no way leads there.")


class Survey:
    """A lattice through the stops, at some of the rising `values` of another."""

    def __init__(self, home: Home, values: Mapping[str, Floats]) -> None:
        self._home, self._fine = home, values
        count = _SURVEY[len(values)] + 1
        self._chosen = [np.unique(np.linspace(0, len(own) - 1, count).round().astype(int)) for own in values.values()]
        self._values = {name: own[which] for (name, own), which in zip(values.items(), self._chosen)}
        self._lattice = Lattice(home.through_stops(), self._values)

    def cut_off(self, reached: Flags, coordinates: Sequence[str]) -> Image:
        """The image of the poses that no stop forbids, and that the other lattice has not `reached`."""
        points = allowed_values(self._lattice, self._values, coordinates) / self._home.workspace.system.size
        points[reached[np.ix_(*self._chosen)]] = np.nan
        is_known = ~np.isnan(points[..., 0])
        return Image(points, is_known, np.zeros_like(is_known), {}, self._values)

    def share_past_necks(self, image: Image, coordinates: Sequence[str]) -> float:
        """Beside the nodes that an image has: those that no line reaches, and that would put the point elsewhere."""
        from scipy.spatial import KDTree

        reached, missed = image.reached[np.ix_(*self._chosen)], np.zeros(self._lattice.shape, np.bool_)
        missed[np.ix_(*self._lattice.numbers(self._values))] = ~reached
        found = [pose.values(coordinates) for pose in assembled(self._lattice, missed & ~self._lattice.reached)]
        points = np.reshape(found, (-1, len(coordinates))) / self._home.workspace.system.size
        gaps = KDTree(image.points[~np.isnan(image.points[..., 0])]).query(points)[0]
        is_new = gaps > _ELSEWHERE * cell_size(image) ** (1 / len(coordinates))
        return int(is_new.sum()) / max(1, int(reached.sum()))

    @cached_property
    def passages(self) -> dict[str, Floats]:
        """For some drives: the two ends of each narrow stretch that is free, as rows."""
        found, lattice = {}, self._lattice
        for axis, (name, own) in enumerate(self._fine.items()):
            scale, knots = self._home.scale(name), lattice.knots[axis]
            free = [ends for line in _lines(lattice, axis) for ends in _free_stretches(line, self._home.gaps, knots)]
            if narrow := [ends for ends in free if scale * (ends[1] - ends[0]) < _NARROW * np.diff(own).max()]:
                found[name] = scale * np.array(narrow)
        return found

    def finer_values(self) -> dict[str, Floats]:
        """Those that would lead through the passages, and on to the survey's next lines."""
        found = {}
        for name, ends in self.passages.items():
            margin, width = np.diff(self._values[name]).max(), np.median(np.diff(ends))
            count = round(_NARROW * (np.ptp(ends) + 2 * margin) / width)
            if count <= _MOST_ADDED[len(self._values)]:
                found[name] = np.linspace(ends.min() - margin, ends.max() + margin, count)
            else:  # enough for a passage that runs along the other drives
                found[name] = np.array([np.median(ends.mean(axis=1))])
        return found


def allowed_values(lattice: Lattice, values: Mapping[str, Floats], keys: Sequence[Key]) -> Floats:
    """(*values, keys), on a lattice through the stops. They are NaN at a pose that a stop forbids."""
    found = np.full((*map(len, values.values()), len(keys)), np.nan)
    for trajectory, step, s, rows in lattice.places(lattice.numbers(values)):
        sample = Sample(trajectory, step, s, generic=True)
        is_allowed = (sample.values(lattice.home.gaps) > 0).all(axis=0)
        found.reshape(-1, len(keys))[rows] = np.where(is_allowed, sample.values(keys), np.nan).T
    return found


def _lines(lattice: Lattice, axis: int) -> Iterator[Trajectory]:
    """One along each row of nodes."""
    shape, knots, regular = lattice.shape, lattice.knots[axis], lattice.regular
    for others in np.ndindex(*shape[:axis], *shape[axis + 1 :]):
        nodes = ((*others[:axis], i, *others[axis:]) for i in range(shape[axis]))
        if node := next(filter(regular.__getitem__, nodes), None):
            line = lattice.line_through(node, lattice.rows[axis])
            for clock in knots[[0, -1]]:
                line.extend(clock)
            if line.moves():
                yield lattice.trajectory_of(line)


def _free_stretches(line: Trajectory, gaps: list[Scalar], knots: Floats) -> list[tuple[float, float]]:
    """Those with a stop at each end."""

    def function_of(*xs: Scalar) -> Function:
        return lambda clocks: Sample(line, *line.places(clocks), generic=True).values(xs).min(axis=0)

    edges = cuts(gaps, function_of, line.clocks.clip(knots[0], knots[-1]))
    crossings = search(function_of(*gaps), edges, "A stop", level=0.0).crossings()
    return [(first, last) for (first, way), (last, _) in pairwise(crossings) if way > 0]
