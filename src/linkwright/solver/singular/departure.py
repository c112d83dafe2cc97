"""Which of the branches that cross at a singular start is meant.

The start velocities decide. Else the way there from the sketch does; else that a flat parallelogram stays one; else the
side to which the sketch leans.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from linkwright.algebra.rank import EXACT, least_squares, rank_of
from linkwright.errors import AnalysisError, listing
from linkwright.kernel.layout import Flags, Floats
from linkwright.model.parts import GROUND
from linkwright.precision import DEPENDENT, TINY
from linkwright.solver.projection import is_closed, project
from linkwright.solver.singular.bridge import (
    INNER,
    MOST_COORDINATES,
    Bridge,
    aims_of,
    allowed_motions,
    bridge_at,
    linearise_at,
    within,
)
from linkwright.solver.workspace import Workspace
from linkwright.system.system import System

FLAT = 1e-3  # a pose this near to a singular one may be off it only by the rounding of a sketch
_OFF = 0.03  # how far from the start a branch is looked for, in sizes of the mechanism
_TRIES = 40  # directions in which branches are looked for
_SAME = 0.03  # a chord that is within this angle of a known branch is on it
_ROUNDED = 1e-2  # start velocities that fit a branch this well mean it
_SAME_TANGENTS = 1e-4  # two bridges whose tangents are this near stand on one branch


class Departure:
    """The branches of some position rows that lead through a state. `rates` are those that the `given` rows have."""

    def __init__(self, workspace: Workspace, state: Floats, rows: Flags, given: Flags, rates: Floats) -> None:
        self.workspace = workspace
        self.state = state
        self.rows = rows
        self.aims = aims_of(workspace, state)
        self.motions = allowed_motions(workspace, state, rows, 10 * FLAT)
        self._given = self._gradients(state, given & ~rows)
        self._rates = rates[given & ~rows]

    def _gradients(self, state: Floats, rows: Flags) -> Floats:
        gradients: Floats = linearise_at(self.workspace, state, rows, state[None, : self.workspace.n])[1][0]
        return gradients

    def choose(self, near: Floats | None = None) -> list[Bridge]:
        """The branch that is meant, or all those that nothing decides between. `near` is on the way from the sketch."""
        if not self.motions.shape[1]:
            return []
        chosen = self._choose(near)
        if not chosen and self._rates.any():  # they fit no branch, which is for a run to say
            self._rates = 0 * self._rates
            chosen = self._choose(near)
        return chosen

    def _choose(self, near: Floats | None) -> list[Bridge]:
        if near is not None and (came_by := self._toward(near)) and self._fits(came_by):
            return [came_by]
        kept = np.zeros((0, self.workspace.n))
        for loop in _parallelograms(self.workspace, self.state, self.motions):
            if abs(loop @ self.motions).max() > 0.1 and next(self._branches(more := np.vstack([kept, loop])), None):
                kept = more
        branches = list(self._branches(kept))
        return self._nearest_to(branches, self.state) or self._nearest_to(branches, self._sketch) or branches

    @property
    def _sketch(self) -> Floats:
        return self.workspace.constants(self.workspace.system.sketch)

    def _nearest_to(self, branches: list[Bridge], pose: Floats) -> list[Bridge]:
        """The branch that passes clearly nearest to a pose, if one does."""
        n = self.workspace.n
        gaps = np.array([_distance(bridge, pose[:n] - bridge.state[:n]) for bridge in branches])
        if len(gaps) < 2 or not gaps.min() + DEPENDENT < 0.5 * np.sort(gaps)[1]:
            return []
        return [branches[gaps.argmin()]]

    def _toward(self, near: Floats) -> Bridge | None:
        """The branch of a pose some way off, which is followed in by halves."""
        n, near = self.workspace.n, near.copy()
        if abs(near[:n] - self.state[:n]).max() < FLAT:
            return None
        for _ in range(40):
            if abs(chord := near[:n] - self.state[:n]).max() < _OFF:
                break
            near[:n] -= 0.5 * chord
            project(self.workspace, near, self.rows, self.aims)
        return bridge_at(self.workspace, self.state, self.rows, chord)

    def _branches(self, kept: Floats) -> Iterator[Bridge]:
        """Those that fit the velocities, and keep some linear conditions on the coordinates."""
        n, motions = self.workspace.n, within(self.motions, kept, 10 * FLAT)
        asked = motions @ least_squares(self._given @ motions, self._rates)
        asked /= max(abs(asked).max(), TINY)
        unasked, seen = within(motions, self._given), list[Bridge]()
        for seed in range(_TRIES if motions.shape[1] else 0):
            wish = _any_of(motions, seed)
            if asked.any() and seed % 2 == 0:
                wish = asked + unasked @ (unasked.T @ wish)
            if (pose := pose_off(self.workspace, self.state, self.rows, wish)) is None:
                continue
            if any(_distance(other, pose[:n] - self.state[:n]) < _SAME * _OFF for other in seen):
                continue
            bridge = bridge_at(self.workspace, self.state, self.rows, pose[:n] - self.state[:n])
            if bridge is None or any(_distance(other, bridge.tangents) < _SAME_TANGENTS for other in seen):
                continue
            seen.append(bridge)
            if self._fits(bridge) and abs(kept @ bridge.pier_tangents).max(initial=0.0) < DEPENDENT:
                yield bridge
            if bridge.tangents.shape[1] == self.motions.shape[1]:  # there is no room for another
                return

    def _fits(self, bridge: Bridge) -> bool:
        """Whether the start velocities lie on a branch, and every drive can move on it."""
        along, drives = self._given @ bridge.tangents, self.workspace.system.mask("drive", order=0) & ~self.rows
        misfit = along @ least_squares(along, self._rates) - self._rates
        if abs(misfit).max(initial=0.0) > _ROUNDED * abs(self._rates).max(initial=0.0):
            return False
        driven = self._gradients(bridge.beside(bridge.state), drives) @ bridge.pier_tangents[INNER]
        return rank_of(driven) == len(driven)


def side_meant(
    bridge: Bridge, way: Floats, near: Floats | None, rates: Floats, otherwise: Floats | None = None
) -> Floats | None:
    """A way along a branch, or its opposite: away from a stop; else `otherwise`; else as velocities or sketch say.

    The two sides of a dead centre are two assemblies, so there it is None if nothing says which.
    """
    workspace = bridge.workspace
    system = bridge.workspace.system
    way = way / abs(way).max()
    slopes = bridge.gradients(np.ones(workspace.m, np.bool_)) @ way
    asked = system.mask("start", order=1)
    touching = system.mask("stop") & (workspace.linearise(bridge.state).values < DEPENDENT)
    sketch = workspace.constants(system.sketch) if near is None else near[system.Q]
    hints = (
        slopes[touching].sum(),
        0.0 if otherwise is None else way @ otherwise,
        slopes[asked] @ rates[asked],
        way @ (sketch - bridge.state[system.Q]),
    )
    return next((np.sign(hint) * way for hint in hints if abs(hint) > DEPENDENT), None)


def pose_off(workspace: Workspace, state: Floats, rows: Flags, wish: Floats) -> Floats | None:
    """A closed pose a little way off, on the branch nearest to a direction. None if no motion leads that way."""
    n, aims = workspace.n, aims_of(workspace, state)
    for _ in range(2):  # from far off any branch, the first try may overshoot
        pose = state.copy()
        pose[:n] += _OFF * wish / abs(wish).max()
        # With every coordinate free, Newton's method would slide back to the singular pose itself.
        if not is_closed(workspace, project(workspace, pose, rows, aims, np.arange(n) != abs(wish).argmax())):
            break
        if abs(wish := pose[:n] - state[:n]).max() < 2 * _OFF:
            return pose
    return None


def is_singular(workspace: Workspace, state: Floats, rows: Flags) -> bool:
    """Whether some position rows have less rank at a pose, or within a sketch's rounding of it, than further off."""
    rank = workspace.rank(workspace.linearise(state).entries, rows, FLAT)
    if rank in (np.count_nonzero(rows), workspace.n) or workspace.n > MOST_COORDINATES:
        return False
    motions = allowed_motions(workspace, state, rows, 10 * FLAT)
    for seed in range(_TRIES if motions.shape[1] else 0):
        if (pose := pose_off(workspace, state, rows, _any_of(motions, seed))) is not None:
            return workspace.rank(workspace.linearise(pose).entries, rows, FLAT) > rank
    return False


def _any_of(motions: Floats, seed: int) -> Floats:
    """A mix of some motions, in shares so uneven that different seeds point every way."""
    shares = np.clip(np.random.default_rng(seed).standard_cauchy(motions.shape[1]) / 5, -1, 1)
    return np.asarray(motions @ shares)


def undecided(
    workspace: Workspace, state: Floats, rows: Flags, what: str, more: str = ", or give velocities under [start]"
) -> AnalysisError:
    parts = listing(workspace.parts(workspace.redundant_constraints(workspace.linearise(state).entries, rows, FLAT)))
    return AnalysisError(
        f"{what} at a singular pose of {parts} (a change point or a dead centre), and nothing says which of the "
        f"motions that lead from it is meant. Sketch it a little off that pose, on the branch that you mean{more}.",
        key=workspace.model.key_of(parts),
    )


def _distance(bridge: Bridge, moves: Floats) -> float:
    """How far some moves are from being along a branch."""
    return float(abs(bridge.tangents @ least_squares(bridge.tangents, moves, EXACT) - moves).max())


def _four_bar_loops(system: System, still: list[str]) -> list[tuple[str, str, str, str]]:
    """The pins of each loop of four bodies, in the order round it. Those that are `still` count as the ground's."""
    links: dict[str, dict[str, str]] = {}  # from each pin to each other on one body with it: that body
    pins = {name: list(filter(system.is_shared, body.points)) for name, body in system.mechanism.bodies.items()}
    for name, own in [*pins.items(), (GROUND, still)]:
        for a, b in combinations(own, 2):
            links.setdefault(a, {})[b] = links.setdefault(b, {})[a] = name
    return [
        (a, b, c, d)
        for a in links
        for b, d in combinations((pin for pin in links[a] if pin > a), 2)
        for c in links[b]
        if c > a and c in links[d] and len({links[a][b], links[b][c], links[c][d], links[d][a]}) == 4
    ]


def _parallelograms(workspace: Workspace, state: Floats, motions: Floats) -> Iterator[Floats]:
    """For each loop that is a parallelogram at a pose, the linear conditions on the coordinates that keep it one."""
    system, columns = workspace.system, dict[str, list[int]]()
    for j, q in enumerate(system.q):
        if q.data[0] == "point":
            columns.setdefault(q.data[1], []).append(j)
    pins = filter(system.is_shared, system.owners)
    still = [pin for pin in pins if abs(motions[columns.get(pin, [])]).max(initial=0.0) < DEPENDENT]
    for loop in _four_bar_loops(system, still):
        corners = workspace.evaluate([x for pin in loop for x in system.pin(pin)], state).reshape(4, 3) / system.size
        sides = corners - np.roll(corners, 1, axis=0)
        # In space the pins may stand at any heights along their axes, so only the motion can tell.
        if not system.spatial and abs(sides[0] + sides[2]).max() > 10 * FLAT:
            continue
        conditions = np.zeros((3, workspace.n))
        for pin, sign in zip(loop, (1.0, -1.0, 1.0, -1.0)):
            conditions[range(len(columns.get(pin, []))), columns.get(pin, [])] = sign
        yield conditions
