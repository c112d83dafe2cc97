"""Where the start values leave freedoms: which pose is meant. It is the one that moves the fewest points.

A free base keeps its sketched place and heading. Then each point, from the base or the ground outward, goes back to
its sketched place if it can. What is left is as near to the sketch as it can be.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from linkwright.algebra import expr as ex
from linkwright.algebra.rank import least_squares, null_space
from linkwright.kernel.layout import Flags, Floats
from linkwright.model.parts import GROUND
from linkwright.precision import TOUCHING
from linkwright.solver.projection import is_closed, project, pull_toward
from linkwright.solver.workspace import Workspace
from linkwright.system.system import System


class Group(NamedTuple):
    """Bodies that are joined to each other, other than through the ground. Each array is over the coordinates."""

    slides: Floats  # (coordinates, axes): how they change as the whole group moves along each axis
    base: Flags  # those of the body that has the most joints, or else the most mass
    anchor: Flags  # those of that body's first point
    points: list[Flags]  # outward


def groups_of(system: System) -> list[Group]:
    bodies = system.mechanism.bodies
    joined = {
        name: {other for p in body.points for other in system.owners[p]} - {name} for name, body in bodies.items()
    }
    for joint in system.mechanism.joints.values():
        joined[joint.first].add(joint.second)
        joined[joint.second].add(joint.first)

    def outward(first: list[str]) -> list[str]:
        order = list(first)
        for body in order:  # it grows as it is read
            order += [name for name in bodies if name in joined[body] and name != GROUND and name not in order]
        return order

    places: dict[tuple[str, str], Flags] = {}
    for j, q in enumerate(system.q):
        places.setdefault(q.data, np.zeros(len(system.q), np.bool_))[j] = True

    def points_of(names: list[str]) -> list[Flags]:
        named = dict.fromkeys(("point", point) for name in names for point in bodies[name].points)
        return [places[point] for point in named if point in places]

    groups, left = [], [name for name in bodies if name != GROUND]
    while left:
        base = max(left, key=lambda name: (len(joined[name]), ex.value_of(bodies[name].mass)))
        members = outward([base])
        left = [name for name in left if name not in members]
        pinned = [name for name in members if bodies[GROUND].points.keys() & bodies[name].points.keys()]
        if points := points_of(outward(pinned) if pinned else members):
            slides = np.zeros((len(system.q), 3 if system.spatial else 2))
            for point in () if pinned else points:
                slides[point] = np.eye(slides.shape[1])
            own = [*points_of([base]), places.get(("body", base), points[0] & False)]
            groups.append(Group(slides, np.any(own, axis=0), own[0], points))
    return groups


def carry_bases(workspace: Workspace, state: Floats, rows: Flags, asked: Flags, aims: Floats) -> Floats:
    """Slide each free group as a whole toward the values that are asked of its base. Returns the change."""
    J, before = workspace.closure.J, state[: workspace.n].copy()
    for group in _free_groups(workspace, state, rows):
        values, _, entries = workspace.linearise(state)
        of_base = asked & (np.bincount(J.rows, ~group.base[J.columns], workspace.m) == 0)
        ways = _free_slides(workspace, entries, rows, group)
        changes = _changes(workspace, entries, ways)[of_base]
        along = least_squares(changes, (aims - values)[of_base])
        _slide(workspace, state, ways @ along, rows, values)
    return state[: workspace.n] - before


def move_fewest(workspace: Workspace, state: Floats, home: Floats, rows: Flags, closed: Flags, aims: Floats) -> Flags:
    """Take back toward `home` what need not have moved. Returns the coordinates that are still free to change."""
    n, free = workspace.n, np.ones(workspace.n, np.bool_)
    for group in list(_free_groups(workspace, state, closed)):
        pull_toward(workspace, state, home, rows, aims, free, group.base)
        ways = _free_slides(workspace, workspace.linearise(state).entries, rows, group)
        _slide(workspace, state, ways @ (ways[group.anchor].T @ (home - state[:n])[group.anchor]), rows, aims)
        free &= ~group.base
    for point in (point for group in workspace.system.cached(groups_of) for point in group.points):
        trial = state.copy()
        if abs(state[:n] - home)[point & free].max(initial=0.0) > TOUCHING:
            pull_toward(workspace, trial, home, rows, aims, free, point)
        if abs(trial[:n] - home)[point].max() <= TOUCHING:
            state[:] = trial
            free &= ~point
    return free


def _free_groups(workspace: Workspace, state: Floats, rows: Flags) -> Iterator[Group]:
    """Those that can slide as a whole. A bob that hangs from a rod only seems to, for a very short way."""
    for group in workspace.system.cached(groups_of):
        values, _, entries = workspace.linearise(state)
        ways = _free_slides(workspace, entries, rows, group)
        if ways.any() and _slide(workspace, state.copy(), ways.sum(axis=1), rows, values):
            yield group


def _changes(workspace: Workspace, entries: Floats, directions: Floats) -> Floats:
    """J times each column of `directions`."""
    J, changes = workspace.closure.J, np.zeros((workspace.m, directions.shape[1]))
    np.add.at(changes, J.rows, entries[:, None] * directions[J.columns])
    return changes


def _free_slides(workspace: Workspace, entries: Floats, rows: Flags, group: Group) -> Floats:
    """Slides of the group that some rows do not feel. A row on a joint's own coordinate takes up any slide."""
    J = workspace.closure.J
    felt = rows & (np.bincount(J.rows, _joint_coordinates(workspace)[J.columns], workspace.m) == 0)
    return group.slides @ null_space(_changes(workspace, entries, group.slides)[felt])


def _joint_coordinates(workspace: Workspace) -> Flags:
    return np.array([q.data[0] == "coordinate" for q in workspace.system.q], np.bool_)


def _slide(workspace: Workspace, state: Floats, change: Floats, rows: Flags, aims: Floats) -> bool:
    """Make the change, if the rows allow it."""
    trial = state.copy()
    trial[: workspace.n] += change
    if allowed := is_closed(workspace, project(workspace, trial, rows, aims, _joint_coordinates(workspace))):
        state[:] = trial
    return allowed
