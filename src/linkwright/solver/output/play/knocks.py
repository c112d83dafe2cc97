"""Where the load on a joint with play reverses, so that the joint must cross over.

A pin's force seldom passes exactly through zero. It counts as reversing if it falls to a small share of what it is on
either side, and comes back from the other side.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from linkwright.algebra import expr as ex
from linkwright.algebra.expr import Scalar
from linkwright.algebra.search import root_between
from linkwright.kernel.layout import Floats
from linkwright.precision import LONG_ROUNDING, TOUCHING
from linkwright.results.motion import Event
from linkwright.solver.output.panels import fit_one
from linkwright.solver.output.sampling import Sample
from linkwright.solver.trajectory import Trajectory
from linkwright.system.system import System

_DIP = 0.1  # the small share. The force then swings round within about a tenth of a radian of a crank
_UNLOADED = 1e-7  # of the joint's greatest force: a smaller one has no direction to trust


def _forces(system: System, name: str) -> tuple[list[Scalar], Scalar]:
    parts: list[Scalar] = [system.rows[i].multiplier for i in system.rows_of("centre", name)]
    return parts, ex.total(x * x for x in parts)


def knock_events(trajectory: Trajectory, low: float, high: float) -> Iterator[Event]:
    system = trajectory.workspace.system
    for name in system.geometry.coordinates.plays:
        if low < high and trajectory.stages[0].active[system.rows_of("centre", name)[0]]:
            message = f"knock: the load on {name} reverses, so it crosses its {system.mechanism.plays[name].key}"
            for clock in _knocks(trajectory, low, high, *system.cached(_forces, name)):
                yield Event(kind="knock", at=clock * trajectory.scale, name=name, message=message)


def _knocks(trajectory: Trajectory, low: float, high: float, parts: list[Scalar], square: Scalar) -> list[float]:
    fitted = fit_one(trajectory, low, high, square)
    x = fitted.profile[0]
    clocks = fitted.clock(np.arange(len(x)).repeat(x.shape[1]), x.ravel())[0].clip(low, high)
    sample = Sample(trajectory, *trajectory.places(clocks))
    forces = np.nan_to_num(sample.values(parts))
    sizes = np.linalg.norm(forces, axis=0)
    least = _UNLOADED * np.quantile(sizes, 0.9)  # and not of the very greatest, which may be beside a pole
    is_loaded = sizes > least + LONG_ROUNDING * sample.load
    clocks, forces = clocks[is_loaded], forces[:, is_loaded]
    span, is_cycle = high - low, abs(np.diff(sample.states[sample.system.Q][:, [0, -1]])).max() < TOUCHING
    if is_cycle and trajectory.drive_rates is not None:  # it is gone round three times, and the middle one is kept
        clocks, forces = np.concatenate([clocks - span, clocks, clocks + span]), np.tile(forces, 3)

    def within(clocks: Floats) -> Floats:
        return np.where((clocks < low) | (clocks > high), low + (clocks - low) % span, clocks)

    def along(way: Floats, clocks: Floats) -> Floats:
        return way @ Sample(trajectory, *trajectory.places(within(clocks))).values(parts)

    found = []
    for a, b in _reversals(forces):
        if not low < clocks[b] <= high:
            continue
        before, after = (forces[:, i] / np.linalg.norm(forces[:, i]) for i in (a, b))
        clock = root_between(partial(along, after - before), clocks[a], clocks[b])
        found.append(low if abs(clock - low) < TOUCHING * span else float(within(np.array(clock))))
    return sorted(found)


def _reversals(forces: Floats) -> Iterator[tuple[int, int]]:
    """Pairs of places, in order, between which a force reverses once."""
    sizes = np.linalg.norm(forces, axis=0)
    pairs = [(i, i + 1) for i in np.flatnonzero((forces[:, :-1] * forces[:, 1:]).sum(axis=0) < 0).tolist()]
    for dip in (1 + np.flatnonzero((sizes[1:-1] <= sizes[:-2]) & (sizes[1:-1] < sizes[2:]))).tolist():
        beyond = np.flatnonzero((_DIP * sizes > sizes[dip]) | (sizes < sizes[dip]))
        if 0 < (i := int(beyond.searchsorted(dip))) < len(beyond):
            a, b = beyond[i - 1 : i + 1].tolist()
            if min(sizes[a], sizes[b]) > sizes[dip] and forces[:, a] @ forces[:, b] < 0:
                pairs.append((a, b))
    end = 0
    for a, b in sorted(pairs, key=lambda pair: pair[::-1]):
        if a >= end:
            yield a, (end := b)
