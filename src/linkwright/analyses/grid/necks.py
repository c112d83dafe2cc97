"""Poses beyond a neck: a place where the mechanism locks on both sides, with less than a step between.

No line of a lattice may lead through one. But what lies beyond can be assembled from the nearest pose that was reached.
"""

from collections.abc import Iterator

import numpy as np

from linkwright.kernel.layout import Flags
from linkwright.readings import Assumption
from linkwright.solver.grid.lattice import Lattice, Line
from linkwright.solver.output.leverage import Leverage
from linkwright.solver.output.sampling import Sample
from linkwright.solver.projection import is_closed, project

_MOST_TRIED = 1000  # nodes, spread evenly over those that were missed

NECK = Assumption(
    "neck",
    "drives",
    "It can also be assembled beyond a place where it locks. A way there may lead through a neck that is narrower "
    "than a step.",
)


def assembled(lattice: Lattice, missed: Flags) -> Iterator[Sample]:
    """The poses at those of some nodes where the loops close, no stop forbids it, and the motors have control."""
    from scipy.ndimage import distance_transform_edt

    home, workspace = lattice.home, lattice.home.workspace
    if not missed.any() or not lattice.reached.any() or len(lattice.drives) < 2:  # one drive has only one way to go
        return
    nearest = distance_transform_edt(~lattice.regular, return_distances=False, return_indices=True)
    rows, aims, nodes = workspace.binding("drive", "spin", order=0), np.zeros(workspace.m), np.argwhere(missed)
    for node in map(tuple, nodes[:: 1 + len(nodes) // _MOST_TRIED].tolist()):
        state, held = lattice.state_at(tuple(nearest[:, *node].tolist())), lattice.held_at(node)
        aims[list(held)] = list(held.values())
        if not is_closed(workspace, project(workspace, state, rows, aims)):
            continue
        if home.gaps and not (workspace.evaluate(home.gaps, state) > 0).all():
            continue
        line = Line(home.path, lattice.rows[0], state, held)
        line.extend(line.home)
        if line.moves():
            trajectory = lattice.trajectory_of(line)
            sample = Sample(trajectory, *trajectory.places(np.array([line.home])), generic=True)
            if not home.side or home.side * Leverage(trajectory).sidedness(sample)[0] > 0:
                yield sample
