"""Keeping a changed design on the branch of the one in the file.

J, the gradient of the constraints and drives, splits into groups that can be solved one after another (Assur's groups).
The sign of a group's determinant is its handedness, which no motion changes short of a singular pose. With
redundant constraints, or freedoms that no drive holds, there is no determinant. So the file's pose is followed as the
parameters change.
"""

from functools import cached_property

import numpy as np
from scipy.sparse import csgraph, csr_matrix

from linkwright.algebra import expr as ex
from linkwright.algebra.vectors import IDENTITY
from linkwright.errors import AnalysisError
from linkwright.kernel.layout import Flags, Floats
from linkwright.model import writer
from linkwright.model.model import Model
from linkwright.model.parts import GROUND, Body
from linkwright.precision import DEPENDENT
from linkwright.snapping.four_bars import loop_count
from linkwright.solver.kinematics.assembly import Assembly, assemble
from linkwright.solver.kinematics.continuation import whole_turns
from linkwright.solver.projection import is_closed, project, pull_toward
from linkwright.solver.workspace import Workspace, constants_of
from linkwright.system.compile.programs import Closure
from linkwright.system.compile.sparse import generic_vector
from linkwright.system.system import CONSTRAINTS, System

_LARGEST_GROUP = 200
LONGEST_MOVE = 0.1  # in sizes of the mechanism: a pose that is followed by such moves keeps to its branch
_SHORTEST_STRIDE = 1e-3  # of the way from the file's parameters
SAME_POSE = 1e-4  # in sizes of the mechanism: far above the error of a pose, even beside a singular one
_OTHER_BRANCH = "With these values the sketch leads to a loop of the other handedness, another assembly branch."


class _Groups:
    """For each size of group: where its matrices' entries are among J's, with -1 for a zero."""

    def __init__(self, system: System) -> None:
        self.rows = system.mask(*CONSTRAINTS, "drive", order=0)
        self.places: list[np.ndarray] = []
        self.columns: list[np.ndarray] = []  # of each group, in the order of `signs`
        J, n = system.cached(Closure).J, len(system.q)
        if np.count_nonzero(self.rows) != n:
            return
        numbers = csr_matrix((np.arange(1, len(J.rows) + 1), (J.rows, J.columns)), J.shape)[np.flatnonzero(self.rows)]
        if (matched := csgraph.maximum_bipartite_matching(numbers, perm_type="row")).min() < 0:
            return
        numbers = numbers[matched]
        count, labels = csgraph.connected_components(numbers, connection="strong")
        groups = [np.flatnonzero(labels == label) for label in range(count)]
        for size in sorted({len(group) for group in groups if len(group) <= _LARGEST_GROUP}):
            self.columns += (alike := [group for group in groups if len(group) == size])
            self.places.append(np.array([numbers[group][:, group].toarray() - 1 for group in alike]))

    def signs(self, entries: Floats) -> Floats:
        """For one J's entries, or for a row of them for each design."""
        padded = np.concatenate([entries, np.zeros((*entries.shape[:-1], 1))], axis=-1)
        signs = [np.sign(np.linalg.det(padded[..., places])) for places in self.places]
        return np.concatenate(signs or [padded[..., :0]], axis=-1)

    def are_sound(self, entries: Floats) -> Flags:
        """Which groups are far enough from singular to have a handedness."""
        padded = np.append(entries, 0.0)
        sizes = [np.linalg.svd(padded[places], compute_uv=False)[:, -1] for places in self.places]
        return np.concatenate(sizes or [np.empty(0)]) > DEPENDENT


class Branch:
    def __init__(self, model: Model) -> None:
        self._home = assemble(model)
        self._wanted: tuple[System | None, Floats] = None, np.empty(0)

    def keep(self, design: Model) -> Model:
        """The design, sketched afresh if its sketch now leads to another branch."""
        if self._flipped(assembly := assemble(design)).any():
            state = self._other_pose(assembly)
            if state is None or self._flipped(assemble(design := _sketched_at(assembly.workspace, state))).any():
                raise AnalysisError(_OTHER_BRANCH)
        elif (state := self._followed_elsewhere(assembly)) is not None:
            design = _sketched_at(assembly.workspace, state)
            if self._followed_elsewhere(assemble(design)) is not None:
                raise AnalysisError(_OTHER_BRANCH)
        return design

    @cached_property
    def _is_redundant(self) -> bool:
        """Whether more rows than are needed decide the pose."""
        home = self._home.workspace
        rows = home.binding("drive", order=0)
        return rows.sum() > home.n and home.rank(home.linearise(self._home.state).entries, rows) == home.n

    @cached_property
    def _has_free_loops(self) -> bool:
        """Whether it has loops, and its joints and drives leave it free to move or to roll."""
        home = self._home.workspace
        rank = home.rank(home.linearise(self._home.state).entries, home.binding("drive", order=0))
        return rank < home.n and loop_count(home.mechanism, with_contacts=False) > 0

    def to_follow(self, workspace: Workspace) -> tuple[dict[ex.Expr, float], Floats] | None:
        """The file's own parameters and pose in a design's system, if only following them can tell the branch."""
        return self._at_home(workspace) if self._is_redundant else None

    def _followed_elsewhere(self, assembly: Assembly) -> Floats | None:
        """The pose that the file's own comes to as the parameters change to a design's, if it is not that design's."""
        is_free = self._has_free_loops
        if (at_home := (self._at_home if is_free else self.to_follow)(assembly.workspace)) is None:
            return None
        workspace, (values, state) = assembly.workspace.fresh(), at_home
        system = workspace.system
        led = system.mask("drive", "start", order=0) if is_free else system.mask("drive")
        rows = (workspace.binding(order=0) & ~assembly.clear & ~self._home.clear) | led
        last = {leaf: workspace.values[leaf] for leaf in values}
        aims = [workspace.linearise(assembly.state).values]
        workspace.set(values.items())
        state[system.ANGLES] = assembly.state[system.ANGLES]
        workspace.wind(state)
        aims.append(workspace.linearise(state).values)
        share, stride = 0.0, 1.0
        while share < 1:
            trial, further = state.copy(), min(share + stride, 1.0)
            workspace.set((leaf, first + further * (last[leaf] - first)) for leaf, first in values.items())
            misfit = project(workspace, trial, rows, led * (aims[1] + further * (aims[0] - aims[1])))
            if is_closed(workspace, misfit) and abs(trial - state)[system.Q].max() <= LONGEST_MOVE:
                state, share, stride = trial, further, 2 * stride
            elif (stride := 0.5 * stride) < _SHORTEST_STRIDE:
                raise AnalysisError(
                    "Its assembly branch cannot be told, since it cannot be put together all the way from the file's "
                    "values to these. Give the file values that are nearer."
                )
        pose = assembly.state[system.Q] + whole_turns(system, (state - assembly.state)[system.Q])
        if is_free:  # on one branch, a move along its freedoms leads from the one pose to the other
            pull_toward(workspace, state, pose, rows, led * aims[0])
        return state if abs(state[system.Q] - pose).max() > SAME_POSE else None

    def _at_home(self, workspace: Workspace) -> tuple[dict[ex.Expr, float], Floats] | None:
        """The parameters and the pose of the file's own design in this one's system, if that has the same unknowns."""
        system, home = workspace.system, self._home.workspace
        if [q.data for q in system.q] != [q.data for q in home.system.q] or workspace.m != home.m:
            return None
        state = np.zeros(system.state_size)
        state[system.Q] = _rescaled(self._home.state[home.system.Q], home.system, system)
        values = {leaf: home.model.parameters[name] for name, leaf in workspace.mechanism.leaves.items()}
        for name, frame in system.moving.items() if system.spatial and system is not home.system else ():
            if len(frame.base) == 2 and frame.units:  # another structure may have chosen another axis across its line
                across = system.cached(constants_of, frame.basis[1]).bind(values)
                axes = home.evaluate(home.system.cached(_own_axes, name), self._home.state).reshape(3, 3)
                state[[j for j, q in enumerate(system.q) if q.data == ("body", name)]] = across @ axes
        return values, state

    def holds(self, workspace: Workspace, entries: Floats) -> Flags:
        """For designs of one system, each given by a row of J's entries: whether every group has its handedness."""
        return np.asarray((workspace.system.cached(_Groups).signs(entries) * self._signs_wanted(workspace) >= 0).all(1))

    def _signs_wanted(self, workspace: Workspace) -> Floats:
        """Those of the file's own design in this one's system, with 0 for any that cannot be told."""
        system = workspace.system
        if self._wanted[0] is not system:
            groups = system.cached(_Groups)
            signs = np.zeros(len(groups.columns))
            if at_home := self._at_home(workspace):
                values, state = at_home
                closure = workspace.closure.function
                entries = closure.at(closure.bind(workspace.values | values), state)[2 * workspace.m :]
                if np.isfinite(entries).all():
                    signs = groups.signs(entries) * groups.are_sound(entries)
            self._wanted = system, signs
        return self._wanted[1]

    def _flipped(self, assembly: Assembly, state: Floats | None = None) -> Flags:
        workspace = assembly.workspace
        groups, entries = (
            workspace.system.cached(_Groups),
            workspace.linearise(assembly.state if state is None else state).entries,
        )
        flipped = groups.signs(entries) * self._signs_wanted(workspace) < 0
        return flipped & groups.are_sound(entries) if flipped.any() else flipped

    def _other_pose(self, assembly: Assembly) -> Floats | None:
        """Throw the flipped groups' coordinates about until the loops close with the right handedness."""
        workspace, best = assembly.workspace, assembly.state
        groups, aims = workspace.system.cached(_Groups), workspace.linearise(best).values
        flipped = self._flipped(assembly)
        for seed in range(40):
            columns = np.concatenate([groups.columns[i] for i in np.flatnonzero(flipped)])
            state = best.copy()
            state[columns] += 2.0 ** (seed % 4) * abs(best[: workspace.n]).max() * generic_vector(len(columns), seed)
            if is_closed(workspace, project(workspace, state, groups.rows, aims)):
                if not (now := self._flipped(assembly, state)).any():
                    return state
                if now.sum() <= flipped.sum():
                    best, flipped = state, now
        return None


def _own_axes(system: System, body: str) -> list[ex.Scalar]:
    return [x for axis in IDENTITY for x in system.moving[body].vector(axis)]


def _rescaled(q: Floats, old: System, new: System) -> Floats:
    """The same pose in a system that has another size and origin."""
    points, q = [i for i, each in enumerate(old.q) if each.data[0] == "point"], q.copy()
    shift = np.resize(np.subtract(old.origin, new.origin)[: 3 if old.spatial else 2], len(points))
    q[points] = (q[points] * old.size + shift) / new.size
    return q


def _sketched_at(workspace: Workspace, state: Floats) -> Model:
    """The model with its points sketched at a pose. Those that give a body its shape stay as they are."""
    model, system = workspace.model, workspace.system
    guiding = {GROUND, *(joint.first for joint in workspace.mechanism.joints.values())}

    def is_shaped(name: str, body: Body) -> bool:
        off_centre = not ex.is_zero(body.mass) and body.center not in body.points.values()
        return name == GROUND or (body.drawn and (len(body.points) > 1 or name in guiding or off_centre))

    shaping = {p for name, body in workspace.mechanism.bodies.items() if is_shaped(name, body) for p in body.points}
    points = {
        point: [
            float(f"{round(x / system.size, 12) * system.size / model.units.length + 0.0:.12g}")
            for x in workspace.evaluate(system.quantities.position(point)[: 3 if system.spatial else 2], state)
        ]
        for point in model.spec.points
        if point in system.owners and point not in shaping
    }
    section = next((key for key in model.to_dict() if key.lower() == "points"), "points")
    return model.rewritten(writer.changed(model.to_toml(), section, points))
