"""How far the coordinates move, to first order and with the drives held, as joints move within their play."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from linkwright.kernel.layout import Flags, Floats
from linkwright.kernel.rows import MULTIPLIERS, SELF_STRESS, UNBALANCED
from linkwright.precision import SAFE_PIVOT
from linkwright.solver.trajectory import Stage
from linkwright.solver.workspace import Workspace
from linkwright.system.compile.elastic import PlayFit
from linkwright.system.compile.programs import balanced
from linkwright.system.system import CONSTRAINTS

_ROUNDING = 1e-7  # of a unit shift: a coordinate that moves less stands still, and a row that misses by less holds
_STRAIGHT = 0.1  # of a shift: how much its rate may change along it. It is then right to 5%, and lost motion to 0.5%
_UNLOADED = 1e-10  # of the largest force: a smaller one is rounding, and presses a joint to no side


class Influences(NamedTuple):
    moves: dict[int, Floats]  # by each row that centres a joint: (coordinates, places), for a unit shift along it
    bound: Flags  # (places,): some joint cannot move by itself, since other parts hold the same motion


def influences(workspace: Workspace, stage: Stage, states: Floats, least_pivot: float) -> Influences:
    """For states of one stage. A coordinate has NaN if it is free in any case, or moves too far for first order."""
    moves, bound = _first_order(workspace, stage, states, least_pivot)
    known = {row: np.nan_to_num(move) for row, move in moves.items()}
    # Each joint goes to the side that adds to the largest move. Near a dead centre, all moves lie along that one.
    reaches = {row: reach for rows, reach in _reaches(workspace) for row in rows}
    scaled = np.array([reaches[row] * move for row, move in known.items()])
    largest = scaled[np.linalg.norm(scaled, axis=1).argmax(axis=0), :, np.arange(states.shape[1])].T
    sides = np.zeros((workspace.m, states.shape[1]))
    sides[list(known)] = (scaled * largest).sum(axis=1)
    shift = _shifts(workspace, known, sides, 0.0)
    shifted = states.copy()
    shifted[workspace.system.Q] += shift
    change = abs(_shifts(workspace, _first_order(workspace, stage, shifted, least_pivot).moves, sides, 0.0) - shift)
    is_bent = np.fmax.reduce(change, axis=0) > _STRAIGHT * abs(shift).max(axis=0)
    too_far = is_bent & (change > _STRAIGHT * abs(shift) + _ROUNDING * abs(shift).max(axis=0))
    return Influences({row: np.where(too_far, np.nan, move) for row, move in moves.items()}, bound)


def _first_order(workspace: Workspace, stage: Stage, states: Floats, least_pivot: float) -> Influences:
    system, places = workspace.system, states.shape[1]
    program = system.cached(PlayFit)
    A = program.pattern.matrix()
    stops = [row.kind == "stop" and row.name in system.mechanism.stops for row in system.rows]
    holding = stage.active[: workspace.m] & (system.mask(*CONSTRAINTS, "drive", "spin", "state") | stops)
    tolerances = np.array([least_pivot, SAFE_PIVOT, 1])
    moves, bound = {}, np.zeros(places, np.bool_)
    A.row_on[:], A.column_on[:] = holding | system.mask("centre"), True
    for row, given in program.given.items():
        tape = program.function.bind(stage.values | {given: 1.0})
        found, misfit = balanced(tape, program.reads, A, states, tolerances)
        is_free = abs(found[SELF_STRESS]) > _ROUNDING * abs(found[SELF_STRESS]).max(axis=0)
        misses = ~(misfit[UNBALANCED] < _ROUNDING)
        moves[row] = np.where(is_free | misses, np.nan, found[MULTIPLIERS])
        bound |= misses
    return Influences(moves, bound)


def pressed(workspace: Workspace, moves: dict[int, Floats], multipliers: Floats) -> Floats:
    """The shifts of the coordinates, with each joint on the side that bears its load. NaN where none decides them."""
    return _shifts(workspace, moves, multipliers, np.nan)


def _shifts(workspace: Workspace, moves: dict[int, Floats], forces: Floats, if_unloaded: float) -> Floats:
    shifts = np.zeros((workspace.n, forces.shape[1]))
    least = _UNLOADED * np.fmax.reduce(abs(forces), axis=0)
    for rows, reach in _reaches(workspace):
        load = np.linalg.norm(forces[rows], axis=0)
        for row in rows:
            way = np.divide(forces[row], load, out=np.full(len(load), if_unloaded), where=load > least)
            shifts += np.where(np.isnan(way) & (abs(moves[row]) < _ROUNDING), 0.0, reach * way * moves[row])
    return shifts


def _reaches(workspace: Workspace) -> Iterator[tuple[list[int], float]]:
    """For each joint with play: the rows that centre it, and half of that play in sizes of the mechanism."""
    system = workspace.system
    for name in system.geometry.coordinates.plays:
        width = workspace.constants([system.mechanism.plays[name].width])[0]
        yield system.rows_of("centre", name), 0.5 * width / system.size
