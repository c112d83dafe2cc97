"""pylinkage's Numba path: each dyad in closed form, pose after pose."""

import numpy as np
from pylinkage.actuators import Crank
from pylinkage.components import Ground
from pylinkage.dyads import RRRDyad
from pylinkage.simulation import Linkage

from benchmarks.contenders import Entry, NotEntered
from benchmarks.jets import Jet
from benchmarks.problems import POSES, Dynamics, Kinematics


def load(problem: Dynamics | Kinematics) -> Entry:
    if not isinstance(problem, Kinematics):
        raise NotEntered("it has no dynamics")
    sketch = {name: point.value for name, point in problem.pose(Jet(0.0)).items()}
    parts = {name: Ground(place.real, place.imag) for name, place in problem.fixed.items()}
    crank = parts["A"] = Crank(next(iter(parts.values())), problem.crank, angular_velocity=2 * np.pi / POSES)
    for name, (p, from_p, q, from_q) in problem.dyads.items():
        anchors = [crank.output if end == "A" else parts[end] for end in (p, q)]
        parts[name] = RRRDyad(*anchors, from_p, from_q, sketch[name].real, sketch[name].imag)
    linkage = Linkage(parts.values())
    linkage.set_input_velocity(crank, problem.speed)
    linkage.compile()
    return Entry(
        {"Numba": lambda: linkage.step_fast_with_kinematics(POSES)},
        lambda rates: np.array([rate / problem.speed**order for order, rate in enumerate(rates)]),
    )
