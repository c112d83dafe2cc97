"""A bridge over a change point: poses on one branch to both sides of it, and interpolation between them.

Where branches cross, the gradients allow the motions of them all, so whatever is solved with them loses its digits.
Yet it is smooth along each branch. So it is solved at the bridge's piers, which stand clear, and read off in between.

The piers keep their coordinates in one fixed tangent plane, so they vary smoothly however many freedoms there are.
The span is halved until a polynomial fits them. If the pose in the middle then fails to close, there is no bridge.
"""

from collections.abc import Iterator

import numpy as np
from numpy.polynomial import chebyshev

from linkwright.algebra.rank import (
    EXACT,
    clearances,
    least_squares,
    null_space,
    null_spaces,
    rank_from,
    rank_of,
    singular_values,
    split,
)
from linkwright.deferred import frozen_dataclass
from linkwright.kernel.layout import Flags, Floats
from linkwright.precision import DEPENDENT, EPSILON
from linkwright.solver.projection import is_closed, project
from linkwright.solver.workspace import Workspace
from linkwright.system.compile.sparse import generic_vector
from linkwright.system.switching import liftable_rows

PIERS = np.array([-6, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 6]) / 6  # their places, as shares of the half span
INNER = 6  # the first pier past the middle
_FIT = np.linalg.inv(chebyshev.chebvander(PIERS, len(PIERS) - 1))
_WEIGHTS = chebyshev.chebvander(0.0, len(PIERS) - 1)[0] @ _FIT

LONGEST = 0.16  # half spans, in sizes of the mechanism: a longer one magnifies rounding less
_SHORTEST = 1e-3
_SMOOTH = 1e-11  # the last terms of the fit through the piers' poses; the error is some hundred times less
_EXACT = 32 * EPSILON  # a larger misfit is a real one, and then the branches do not meet
_UNDER = 0.5  # a pose is under a bridge if its clearance is below this share of the piers'
CLOSE = 0.05  # a pose whose pivots are all larger needs no bridge
MOST_COORDINATES = 600  # the matrices are dense
_NEARLY_SMOOTH = 1e-4  # piers that are rougher than this may be on several branches, which a shorter span can cure
_CONVERGED = 1e-12  # a Newton step after which a pier is exact, since the next would be its square
_CLOSED = 1e-10  # a pier whose misfit is larger has settled where the loops do not close
_SHOWS_BRANCH = 3e-3  # a least singular value from which J tells one branch's motions from another's


def across(values: Floats) -> Floats:
    """What values at the piers, along the first axis, come to at the middle. One that all share stays exact."""
    middle: Floats = values[INNER] + np.tensordot(_WEIGHTS, values - values[INNER], 1)
    return middle


def roughness(values: Floats) -> Floats:
    """How far values at the piers are from lying on a smooth curve."""
    tail: Floats = abs(np.tensordot(_FIT[-2:], values, 1)).sum(axis=0)
    return tail


def linearise_at(workspace: Workspace, state: Floats, rows: Flags, poses: Floats) -> tuple[Floats, Floats]:
    """The values and dense gradients of some rows at each of several poses, with the state's time and turns."""
    states = np.repeat(state[:, None], len(poses), axis=1)
    states[: workspace.n] = poses.T
    out = workspace.closure.function.over(workspace.tape, states)
    return out[: workspace.m][rows].T, workspace.closure.J.dense(out[2 * workspace.m :].T)[:, rows]


def _gradients_at(workspace: Workspace, state: Floats, rows: Flags, poses: Floats) -> Floats:
    """A pose at which they have no value counts as singular."""
    return np.nan_to_num(linearise_at(workspace, state, rows, poses)[1])


def allowed_motions(workspace: Workspace, state: Floats, rows: Flags, tiny: float = DEPENDENT) -> Floats:
    """An orthonormal basis, as columns, of the motions that some rows allow to first order."""
    return null_space(linearise_at(workspace, state, rows, state[None, : workspace.n])[1][0], tiny)


def aims_of(workspace: Workspace, state: Floats) -> Floats:
    """The value that each row keeps: a drive's present one, and zero for the rest."""
    return np.where(workspace.system.mask("drive", "start"), workspace.linearise(state).values, 0.0)


@frozen_dataclass()
class Bridge:
    workspace: Workspace
    rows: Flags  # the position rows whose branches cross
    state: Floats  # the one in the middle, with its pose put exactly on the branch
    tangents: Floats  # (coordinates, freedoms): the branch's motions there
    direction: Floats  # of the bridge, which tells its branch
    half_span: float
    poses: Floats  # (piers, coordinates)
    pier_tangents: Floats  # (piers, coordinates, freedoms): those that continue `tangents`
    clearance: float  # in the middle
    pier_clearance: float

    @property
    def is_needed(self) -> bool:
        return self.clearance < _UNDER * self.pier_clearance

    def piers(self, state: Floats) -> Floats:
        """A state at each pier, as rows, moving along the branch as a state in the middle does."""
        system, states = self.workspace.system, np.tile(state, (len(PIERS), 1))
        speeds = least_squares(self.tangents, state[system.V], EXACT)
        states[:, system.Q] = self.poses
        states[:, system.V] += (self.pier_tangents - self.tangents) @ speeds
        return states

    def beside(self, state: Floats) -> Floats:
        """The state at one pier, where ranks are those of the branch."""
        pier: Floats = self.piers(state)[INNER]
        return pier

    def moved_to(self, state: Floats, half_span: float = LONGEST) -> "Bridge | None":
        """The bridge about another state close by, on the same branch. None if that is well clear."""
        workspace, (n, count) = self.workspace, self.tangents.shape
        if clearances(_gradients_at(workspace, state, self.rows, state[None, :n]), n - count)[0] > self.pier_clearance:
            return None
        motions = np.linalg.qr(self.tangents)[0]
        return bridge_at(workspace, state, self.rows, self.direction, motions, min(half_span, self.half_span))

    def gradients(self, rows: Flags) -> Floats:
        """Of some rows, in the middle."""
        J: Floats = linearise_at(self.workspace, self.state, rows, self.state[None, : self.workspace.n])[1][0]
        return J

    def frees(self, rows: Flags) -> bool:
        """Whether the branch lets further rows move independently. It does not at a drive's dead centre."""
        along = self.gradients(rows) @ self.tangents
        return rank_of(along) == len(along)

    def holding(self, rows: Flags, aims: Floats) -> "Bridge":
        """The bridge about the pose close by on this branch at which further rows have their aims."""
        bridge = self
        for _ in range(3 if rows.any() else 0):
            state = bridge.state.copy()
            move = bridge.slide(rows, (self.workspace.linearise(state).values - aims)[rows])
            if abs(move).max() < _EXACT:
                break
            state[: self.workspace.n] += move
            bridge = bridge.moved_to(state) or bridge
        return bridge

    def slide(self, rows: Flags, misfits: Floats) -> Floats:
        """The small move along the branch that takes up the misfits of further rows, such as a drive's or a stop's."""
        move: Floats = self.tangents @ least_squares(self.gradients(rows) @ self.tangents, -misfits)
        return move


def within(motions: Floats, conditions: Floats, tiny: float = DEPENDENT) -> Floats:
    """A basis of those of some motions that change none of the conditions."""
    if not len(conditions) or not motions.shape[1]:
        return motions
    return motions @ null_space(conditions @ motions, tiny)


def bridge_at(
    workspace: Workspace,
    state: Floats,
    rows: Flags,
    direction: Floats,
    motions: Floats | None = None,
    half_span: float = LONGEST,
) -> Bridge | None:
    """The bridge about a state, on the branch that leaves it in about this direction. None if that is not smooth.

    `motions` are about those of the branch. Without them the state has to be on its singular pose, or well clear.
    """
    n, aims = workspace.n, aims_of(workspace, state)
    if n > MOST_COORDINATES or not rows.any():
        return None
    last_roughness, direction = np.inf, direction / abs(direction).max()
    with np.errstate(all="ignore"):
        while half_span >= _SHORTEST:
            gap = PIERS[INNER] * half_span
            chart = _motions_off(workspace, state, rows, aims, gap * direction) if motions is None else motions
            if 0 < chart.shape[1] < n:
                way = steepest_way(workspace, state, rows, chart, direction, gap)
                poses, tangents = _stand(workspace, state, rows, aims, chart, half_span * way)
                if (rough := roughness(poses).max()) < _SMOOTH * workspace.system.reach:
                    return _span(workspace, state, rows, aims, way, half_span, poses, tangents)
                if last_roughness < rough < _NEARLY_SMOOTH:  # nearer is rougher, as at the sharp turn of a misfit
                    return None
                last_roughness = rough
            half_span /= 2
    return None


def _motions_off(workspace: Workspace, state: Floats, rows: Flags, aims: Floats, move: Floats) -> Floats:
    """Those of the closed pose that is nearest to where a move leads; none if there is no such pose."""
    pose = state.copy()
    pose[: workspace.n] += move
    closed = is_closed(workspace, project(workspace, pose, rows, aims))
    return allowed_motions(workspace, pose, rows) if closed else np.zeros((workspace.n, 0))


def steepest_way(
    workspace: Workspace, state: Floats, rows: Flags, motions: Floats, guess: Floats, distance: float
) -> Floats:
    """Of some motions, one that soon leads clear of all singular poses both ways. Its largest part is 1."""
    n, count = motions.shape
    ways = [motions @ (motions.T @ guess)]
    if count > 1:
        ways += [*motions.T[:4], *(motions @ generic_vector(count, seed) for seed in range(8))]
    scaled = np.array([way / size for way in ways if (size := abs(way).max()) > 0] or [motions[:, 0]])
    if len(scaled) == 1:
        return np.asarray(scaled[0])
    poses = state[:n] + distance * np.concatenate([scaled, -scaled])
    clear = clearances(_gradients_at(workspace, state, rows, poses), n - count).reshape(2, -1).min(axis=0)
    clear[0] *= 1.2  # the guess stays unless another is clearly better
    return np.asarray(scaled[clear.argmax()])


def _stand(
    workspace: Workspace, state: Floats, rows: Flags, aims: Floats, chart: Floats, reach: Floats
) -> tuple[Floats, Floats]:
    """The piers' poses and tangents, or NaN. Newton's steps keep their parts along `chart`, so they vary smoothly."""
    guesses = state[: workspace.n] + PIERS[:, None] * reach
    poses, along = guesses.copy(), chart @ chart.T
    for _ in range(12):
        values, J = linearise_at(workspace, state, rows, poses)
        JT = J.transpose(0, 2, 1)
        normal, misfit = JT @ J + along, JT @ (values - aims[rows])[..., None] + along @ (poses - guesses)[..., None]
        try:
            change = np.linalg.solve(normal, misfit)[..., 0]
        except np.linalg.LinAlgError:
            break
        poses -= change
        if abs(change).max() < _CONVERGED * workspace.system.reach:
            if abs(values - aims[rows]).max() > _CLOSED * workspace.system.reach:
                break
            tangents = np.linalg.solve(normal, np.broadcast_to(chart, (len(PIERS), *chart.shape)))
            # The normal equations square the condition number, so refine once.
            tangents += np.linalg.solve(normal, chart - along @ tangents - JT @ (J @ tangents))
            return poses, np.asarray(tangents, np.float64)
    return np.full(poses.shape, np.nan), chart


def _span(
    workspace: Workspace,
    state: Floats,
    rows: Flags,
    aims: Floats,
    direction: Floats,
    half_span: float,
    poses: Floats,
    tangents: Floats,
) -> Bridge | None:
    """The bridge on these piers, if the pose between them closes the loops exactly."""
    n, middle = workspace.n, state.copy()
    middle[:n], rank = across(poses), n - tangents.shape[2]
    values, J = linearise_at(workspace, state, rows, np.vstack([middle[:n], poses]))
    clearance, *at_piers = clearances(np.nan_to_num(J), rank).tolist()
    pier_clearance, misfit = min(at_piers), values[0] - aims[rows]
    firm = split(J[0], _UNDER * pier_clearance)
    left_over = misfit @ null_spaces(J[0], firm.rank)[0]
    if abs(left_over).max(initial=0.0) > _EXACT * max(workspace.system.reach, abs(middle[:n]).max()):
        return None
    middle[:n] -= firm.solve(misfit)
    workspace.wind(middle)
    return Bridge(
        workspace, rows, middle, across(tangents), direction, half_span, poses, tangents, clearance, pier_clearance
    )


def crossing_rows(workspace: Workspace, rows: Flags) -> Iterator[Flags]:
    """Of some position rows, those whose branches may cross: the joints; with the contacts; with drives and stops."""
    own = rows & workspace.binding(order=0)
    before = 0
    for chosen in (own & ~workspace.system.cached(liftable_rows), own, rows):
        if (count := int(np.count_nonzero(chosen))) > before:
            yield chosen
        before = count


def bridge_from(workspace: Workspace, state: Floats, rows: Flags, behind: Floats) -> Bridge | None:
    """The bridge that a state needs, on the branch of the poses `behind` it, which come nearest first."""
    if workspace.n > MOST_COORDINATES or not np.isfinite(state[: workspace.n]).all():
        return None
    for chosen in crossing_rows(workspace, rows):
        if (motions := _motions_behind(workspace, state, chosen, behind)) is not None:
            bridge = bridge_at(workspace, state, chosen, motions[:, 0], motions)
            if bridge and bridge.is_needed:
                return bridge
    return None


def _motions_behind(workspace: Workspace, state: Floats, rows: Flags, behind: Floats) -> Floats | None:
    """The motions of a branch, at the nearest pose that is clear enough to show them. None if all are well clear."""
    sizes = singular_values(_gradients_at(workspace, state, rows, behind))
    rank = rank_from(sizes)
    if not 0 < rank < workspace.n or sizes[0, rank - 1] > LONGEST:
        return None
    clear, known = sizes[:, rank - 1], state.copy()
    known[: workspace.n] = behind[(clear >= min(_SHOWS_BRANCH, clear.max())).argmax()]
    return null_spaces(_gradients_at(workspace, known, rows, known[None, : workspace.n])[0], rank)[1]
