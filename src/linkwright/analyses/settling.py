"""Moving a pose onto its constraints by the least change, with damped Newton steps."""

import math

import numpy as np

from linkwright.analyses.instance import EPSILON, Instance
from linkwright.kernel.layout import Flags, Floats

CLOSED = 1e-12  # a misfit that counts as none, in sizes of the mechanism


def settle(
    instance: Instance, state: Floats, rows: Flags, aims: Floats | float = 0.0, columns: Flags | None = None
) -> Floats:
    """Change `state` until the position rows equal their aims, or come as near as they can. Returns the misfit.

    Short steps keep it on the branch that it starts nearest to.
    """
    n, system = instance.n, instance.system
    values, _, entries = instance.linearise(state)
    misfit = np.where(rows, values - aims, 0.0)
    size = math.sqrt(misfit @ misfit)
    rounding = 2 * EPSILON * max(system.reach, abs(state[:n]).max()) * math.sqrt(instance.m)
    damping, longest, slow = 0.02, 0.25, 0
    for _ in range(400):
        if not size > rounding or slow > 4:
            break
        instance.least_change(entries, rows, max(damping * min(abs(misfit).max(), 1.0), 1e-10), columns)
        step = instance.change(misfit)
        length = abs(step).max()
        share = min(1.0, longest / length) if length > 0 else 1.0
        trial = state.copy()
        trial[:n] += share * step
        values, _, trial_entries = instance.linearise(trial)
        trial_misfit = np.where(rows, values - aims, 0.0)
        trial_size = math.sqrt(trial_misfit @ trial_misfit)
        if trial_size < size:
            straight = share < 1 and abs(trial_misfit - (1 - share) * misfit).max() < 0.01
            longest = 2 * longest if straight else 0.25
            slow = slow + 1 if trial_size > size * (1 - 1e-7) else 0
            state[:n], misfit, size, entries = trial[:n], trial_misfit, trial_size, trial_entries
            damping = max(damping / 3, 0.02)
            if length > 0.02:
                instance.wind(state)
        elif size < 50 * rounding or damping * size > 1e6:
            break
        else:
            damping, longest = 5 * damping, 0.25
    instance.wind(state)
    return misfit


def is_closed(instance: Instance, misfit: Floats) -> bool:
    return not len(misfit) or bool(abs(misfit).max() <= CLOSED * instance.system.reach)


def pull_toward(instance: Instance, state: Floats, wish: Floats, rows: Flags, aims: Floats) -> None:
    """Slide a settled pose along its freedoms, to where its coordinates are nearest `wish`."""
    n, gain, before = instance.n, 1.0, None
    for _ in range(100):
        instance.least_change(instance.linearise(state)[2], rows, 1e-8)
        pull = instance.change(wish=wish - state[:n])
        if abs(pull).max() < 1e-13 * instance.system.reach:
            return
        if before is not None:  # the secant's estimate of the curvature (Barzilai and Borwein)
            moved, eased = state[:n] - before[0], before[1] - pull
            gain = min((moved @ moved) / (moved @ eased), 10.0) if moved @ eased > 0 else 1.0
        before, trial = (state[:n].copy(), pull), state.copy()
        trial[:n] += min(gain, 0.2 / abs(pull).max()) * pull
        if not is_closed(instance, settle(instance, trial, rows, aims)):
            return
        state[:] = trial
