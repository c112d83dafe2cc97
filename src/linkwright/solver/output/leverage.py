"""How the motors move the mechanism at each pose: whether they control it, and what inertia each one feels.

With X the motions that move one drive each, and R the motors' rates in those motions, the motors have control while R
is regular. The columns of X R^-1 then move one motor each.

The steps use the drives' own forces, which stay finite where the motors lose control.
"""

import numpy as np

from linkwright.algebra import expr as ex
from linkwright.algebra import vectors as vec
from linkwright.algebra.rank import clearances
from linkwright.kernel.layout import Flags, Floats
from linkwright.solver.output.sampling import Sample
from linkwright.solver.trajectory import Trajectory
from linkwright.system.compile.function import Function
from linkwright.system.system import CONSTRAINTS, System

NO_CONTROL = 1e-8  # a motor's rate for a unit of a drive's, in sizes and radians: less is the error of the pose
_DAMPING = 1e-7  # keeps the solve regular where rows are redundant, and changes it by only its square


def _rates(system: System) -> Function:
    geometry, motors = system.geometry, system.mechanism.actuators.values()
    positions = [geometry.resolve(each.on.value, each.body) / system.size**each.on.dimension.length for each in motors]
    return system.function([geometry.along_tangent(x) for x in positions])


def _pushed_rows(system: System) -> Flags:
    """Those of the drives. But yaw and roll can be one turn, so a tool with all three is turned about its own axes."""
    rows = system.mask("drive").copy()
    for name in system.forces.unloaded:
        angles = set(system.geometry.steered[name])
        turning = [i for i in np.flatnonzero(rows) if angles.intersection(ex.nodes_of([system.rows[i].value]))]
        if len(turning) == len(angles):
            rows[turning], rows[system.rows_of("constraint", f"{name}.pitch")] = False, True
    return rows


def _twice_kinetic(system: System) -> Function:
    momenta = system.forces.momenta(1)
    return system.function([ex.total(vec.inner(vec.rate(position), momentum) for position, momentum in momenta)])


class Leverage:
    """Of a motion that the drives decide."""

    def __init__(self, trajectory: Trajectory) -> None:
        self.trajectory, self.workspace = trajectory, trajectory.workspace
        self.system = system = self.workspace.system
        self._rows = trajectory.stages[0].active[: self.workspace.m] & system.mask(*CONSTRAINTS, "drive", "spin")
        self._pushes = -np.eye(self.workspace.m)[system.cached(_pushed_rows)]

    def _in_motions(self, function: Function, states: Floats, part: slice, motions: Floats) -> Floats:
        """Results by places by motions. `motions`, places by coordinates by motions, go in a part of the state."""
        places, n, count = motions.shape
        states = np.repeat(states, count, axis=1)
        states[part] = 0.0
        tape = function.bind(self.trajectory.stages[0].values)
        at_rest = function.over(tape, states).copy()  # what time alone moves
        states[part][:n] = motions.transpose(1, 0, 2).reshape(n, -1)
        return np.reshape(function.over(tape, states) - at_rest, (-1, places, count))

    def _at(self, sample: Sample) -> tuple[Floats, Floats, Floats]:
        """The states, and X and R for each."""
        workspace, function = self.workspace, self.workspace.closure.function
        states = sample.wound()
        motions = []
        for entries in function.over(function.bind(self.trajectory.stages[0].values), states)[2 * workspace.m :].T:
            workspace.least_change(entries, self._rows, _DAMPING)
            motions.append([workspace.change(push).copy() for push in self._pushes])
        X = np.array(motions).transpose(0, 2, 1)
        R = self._in_motions(self.system.cached(_rates), states, self.system.TANGENT, X).transpose(1, 0, 2)
        return states, X, np.nan_to_num(R, nan=1.0)

    def control(self, sample: Sample) -> Floats:
        """The least that the motors move for a unit of any motion. At zero they cannot hold the mechanism."""
        return clearances(self._at(sample)[2])

    def sidedness(self, sample: Sample) -> Floats:
        """The determinant of R, scaled to 1 at most. It changes sign where the motors lose control."""
        R = self._at(sample)[2]
        return np.asarray(np.linalg.det(R) / np.sqrt(1.0 + (R * R).sum(axis=2)).prod(axis=1))

    def inertias(self, sample: Sample) -> Floats:
        """Motors by places: the inertia at each, in SI, with the others held. With no control it is infinite."""
        states, X, R = self._at(sample)
        lost = clearances(R) < NO_CONTROL
        motions = X @ np.linalg.pinv(R)
        found = self._in_motions(self.system.cached(_twice_kinetic), states, self.system.V, motions)[0]
        units = [self.system.size**each.on.dimension.length for each in self.system.mechanism.actuators.values()]
        return np.where(lost, np.inf, (found / np.square(units)).T)
