"""The first step of a run whose drives start at a dead centre, as a piston's stroke does.

No series can be found there. One is expanded at a time just after, and read backward.
"""

from math import comb

import numpy as np

from linkwright.errors import AnalysisError, listing
from linkwright.kernel import layout as k
from linkwright.kernel.layout import Floats
from linkwright.solver.dynamics.initial_state import InitialState, start_rates
from linkwright.solver.stepper import Stepper
from linkwright.solver.steps import Steps
from linkwright.system.compile.sparse import generic_vector

_TIMES = np.geomspace(1e-9, 1e6, 400)  # at which the drives are tried, in seconds
_RETURNS = 1e-6  # read backward, a smooth motion comes this near to the start pose


def first_step(started: InitialState, stepper: Stepper) -> Steps:
    """From t = 0 to where a stepper stands, which is `just_after` the start."""
    n, time = started.workspace.n, stepper.clock
    if not stepper.project() or stepper.call_kernel(k.AS_GIVEN) != k.FULL:
        raise _not_smooth(started)
    orders = range(stepper.W.shape[1])
    shift = np.array([[comb(m, j) * (-time) ** max(m - j, 0) for j in orders] for m in orders])
    polynomial = stepper.W[[*range(1, n + 1), stepper.clock_slot]] @ shift
    if not abs(polynomial[:n, 0] - started.state[:n]).max() < _RETURNS:
        raise _not_smooth(started)
    _check_velocities(started, polynomial[:n, 1])
    return Steps(polynomial[None], np.array([[time, time, 0.0]]))


def just_after(started: InitialState) -> Floats:
    """The start's regular state, at about the time when the drives first come that far from the dead centre."""
    workspace, system, drives = started.workspace, started.workspace.system, started.workspace.mechanism.drives
    values, _, entries = workspace.linearise(started.state)
    workspace.rank(entries, started.rows)
    stress = workspace.JT.null_vector(generic_vector(workspace.m)) * system.mask("drive")
    rates, curves = start_rates(workspace, started.moving)
    moves = np.outer(rates, _TIMES) + np.outer(curves, _TIMES**2)
    states = np.repeat(started.state[:, None], len(_TIMES), axis=1)
    states[system.T] = _TIMES
    for name in started.moving:
        if (motion := drives[name].motion) is not None:
            i, law = system.rows_of("drive", name)[0], workspace.compiled([motion])
            moves[i] = law.over(law.bind(workspace.values), states)[0] / system.rows[i].scale - values[i]
    shares = stress @ moves / (stress @ (workspace.linearise(started.regular).values - values))
    if not (far := abs(shares) >= 1).any() or shares[far.argmax()] < 0:
        raise _not_smooth(started)
    state = started.regular.copy()
    state[system.T] = _TIMES[far.argmax()]
    return state


def _check_velocities(started: InitialState, velocities: Floats) -> None:
    workspace = started.workspace
    asked = started.workspace.system.mask("start", order=1)
    found = workspace.closure.J.times(workspace.linearise(started.state).entries, velocities)
    wrong = asked & (abs(found - start_rates(workspace, started.moving)[0]) > _RETURNS * abs(velocities).max())
    if started.lifts and wrong.any():
        raise AnalysisError(
            f"The start velocities contradict the drives: {listing(workspace.parts(wrong))} cannot hold. "
            "Remove that, and sketch the mechanism a little to the side that it is to move to.",
            key=workspace.model.key_of(workspace.parts(wrong)),
        )


def _not_smooth(started: InitialState) -> AnalysisError:
    workspace = started.workspace
    bound = workspace.redundant_constraints(workspace.linearise(started.state).entries, started.rows)
    drives = workspace.system.mask("drive")
    return AnalysisError(
        f"At t = 0 the drive {listing(workspace.parts(bound & drives))} is at a dead centre of "
        f"{listing(workspace.parts(bound & ~drives))}. It can leave one only by a motion that sets off at once, "
        "inward, with an acceleration and no speed, as a cosine does. Otherwise start it a little off that pose.",
        key=workspace.model.key_of(workspace.parts(bound & drives)),
    )
