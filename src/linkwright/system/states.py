"""The user's first-order states. Each is carried as the velocity of one more coordinate, which has unit mass.

So series steps and implicit steps treat a state as they treat any speed. Nothing reads the coordinate itself, no joint
or impact pushes it, and its mass is no part of the energy. A row of the kind "state" holds it still along a path.
"""

import math

import numpy as np

from linkwright.algebra import expr as ex
from linkwright.algebra.calculus import derivatives, evaluate
from linkwright.algebra.expr import Expr, Scalar
from linkwright.errors import AnalysisError, ModelError
from linkwright.kernel.layout import Flags, Integers
from linkwright.model.parts import Mechanism
from linkwright.system.coordinates import power_of_two
from linkwright.system.settings import DYNAMIC
from linkwright.system.system import System

_USUAL_RATE = 16.0  # in 1/s. It is only a guess, but a state's scale may be out by a hundredfold and cost nothing
_HIGHEST_POWER = 3  # of a unit, in a dimension that tells a size. Higher ones come of bare numbers, as in 1/(1 + t^8)


def carriers(system: System) -> Integers:
    """The numbers of the coordinates that carry the states, in the order of the file."""
    return np.flatnonzero([q.data[0] == "state" for q in system.q])


def is_felt(system: System) -> Flags:
    """For each state, whether the motion depends on it. One that only adds something up, as a meter does, is not."""
    numbers = carriers(system).tolist()
    equations = system.equations
    reached = {i for i in range(len(equations)) if i not in numbers}
    for _ in numbers:
        read = set(ex.nodes_of([equations[i] for i in reached], ex.COORDINATE))
        reached |= {i for i in numbers if system.q[i] in read}
    return np.array([i in reached for i in numbers], np.bool_)


def scales_of(system: System) -> dict[str, float]:
    """For a system whose states have a scale of 1: the size of each that makes it comparable to the speeds.

    That follows from how strongly it acts, directly or through other states. Failing that, its dimension must do.
    """
    numbers = carriers(system)
    equations = system.rates.expand(system.equations[: len(system.q)])
    slopes = np.array([_slopes(system, equations, system.rates.of(system.q[i])) for i in numbers])
    gains = np.delete(slopes, numbers, axis=1).max(axis=1, initial=0.0)
    through = slopes[:, numbers] / np.maximum(np.diag(slopes[:, numbers]), _USUAL_RATE)
    for _ in numbers:
        gains = np.where(gains > 0, gains, (through * gains).max(axis=1))
    mass, scales = system.forces.unit / system.size**2, {}
    for (name, state), gain in zip(system.mechanism.states.items(), gains.tolist()):
        dimension = state.on.dimension
        powers = dimension.length, dimension.mass, -dimension.time
        units = system.size, mass, _USUAL_RATE
        usual = math.prod(map(pow, units, powers)) if max(map(abs, powers)) <= _HIGHEST_POWER else 1.0
        scales[name] = power_of_two(_USUAL_RATE / gain if gain else max(usual, abs(ex.value_of(state.start))))
    return scales


def _slopes(system: System, equations: list[Scalar], speed: Expr) -> list[float]:
    """The size of each equation's slope by a speed, at rest in the sketch. Zero where it has none."""
    slopes = derivatives(equations, ex.COORDINATE, lambda node: float(node is speed))
    inputs = [node for node in ex.nodes_of(slopes) if node.op in ("leaf", "dot") and node.kinds != ex.PARAMETER]
    values = dict.fromkeys(inputs, 0.0) | dict(zip(system.q, map(ex.value_of, system.sketch))) | {DYNAMIC: 1.0}
    return [abs(x) if math.isfinite(x) else 0.0 for x in evaluate(slopes, values)]


def refuse_sampled(mechanism: Mechanism, reason: str) -> None:
    for name in mechanism.sampled:
        raise AnalysisError.at(f"states.{name}", f"{name} is sampled, {reason}")


def refuse_blows(system: System) -> None:
    """An impact takes no time, so a state that adds up a reaction or an acceleration would miss it."""
    mechanism = system.mechanism
    if not system.mask("stop").any() and not any(joint.lift_off for joint in mechanism.joints.values()):
        return
    for name, state in mechanism.states.items():
        if ex.order_of(system.quantities.resolve(state.rate)) > 1:
            raise ModelError.at(
                f"states.{name}.rate",
                "this reads an acceleration or a reaction, which has no bound when a stop or a contact is struck. "
                "Write it in positions, velocities and the efforts of loads, or use a spring in place of the stop.",
            )
