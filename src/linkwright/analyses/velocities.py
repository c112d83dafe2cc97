"""Velocities that fit the constraints, and motions that carry no mass."""

import numpy as np

from linkwright.analyses.instance import Instance
from linkwright.kernel.layout import Flags, Floats
from linkwright.system.programs import Mass
from linkwright.system.sparse import Factors, scattered

MASSLESS = 1e-13  # beside the largest mass


def bordered_mass(instance: Instance, state: Floats, rows: Flags, tiny: float = MASSLESS) -> tuple[Factors, Floats]:
    """The factors of [M J^T; J 0] for the independent ones of some rows, and the entries of M."""
    mass, entries = instance.system.cached(Mass), instance.linearise(state)[2]
    instance.rank(entries, rows)
    on = np.append(np.ones(instance.n, np.bool_), instance.JT.pivots()[1])
    factors, M = Factors(mass.bordered), mass.function.at(mass.function.bind(instance.values), state)
    factors.factorise(np.concatenate([M, entries, entries]), tiny, rows=on, columns=on)
    return factors, M


def massless_motion(instance: Instance, state: Floats, rows: Flags, tiny: float = MASSLESS) -> str:
    """The bodies of a motion that the rows allow and that has no kinetic energy, if there is one."""
    factors = bordered_mass(instance, state, rows, tiny)[0]
    if factors.rank == np.count_nonzero(factors.A.column_on):
        return ""
    return instance.movers(factors.null_vector(scattered(instance.n + instance.m))[: instance.n])


def nearest_velocities(instance: Instance, state: Floats, rows: Flags, rates: Floats) -> tuple[Floats, Floats]:
    """The velocities with J v = rates that differ from the state's by the least kinetic energy, and any misfit."""
    J, entries, v = instance.closure.J, instance.linearise(state)[2], state[instance.system.V]

    def misfit(v: Floats) -> Floats:
        return np.where(rows, np.bincount(J.rows, entries * v[J.columns], instance.m) - rates, 0.0)

    v = v - bordered_mass(instance, state, rows)[0].solve(np.append(np.zeros(instance.n), misfit(v)))[: instance.n]
    left, size = misfit(v), max(abs(v).max(), abs(rates[rows]).max(initial=0.0))
    return v, np.where(abs(left) > 1e-9 * size, left, 0.0)
