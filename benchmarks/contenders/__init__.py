"""Linkwright and its peers. Each module has `load(problem)`, which builds its model and returns an `Entry`.

What is tuned for each problem: for Pinocchio and SymPy, DOP853 or LSODA, the tolerance, the Baumgarte gain and the
proximal term; for MuJoCo, RK4's step and the constraints' time constant; for Exudyn, absolute coordinates or its
tree, the integrator and the linear solver. pylinkage has nothing to tune.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

OURS = "Linkwright"


class Entry(NamedTuple):
    runs: dict[str, Callable[[], Any]]  # by setting; only these are timed
    arrange: Callable[[Any], np.ndarray] = np.asarray  # from what a run returns to the problem's layout


class NotEntered(Exception):
    """The contender does not do this problem. The message says why."""


class Contender(NamedTuple):
    module: str
    package: str
    compiles: bool = False  # so that a process's first call is no measure of a model's


CONTENDERS = {
    OURS: Contender("with_linkwright", "linkwright", compiles=True),
    "Pinocchio": Contender("with_pinocchio", "pin"),
    "MuJoCo": Contender("with_mujoco", "mujoco"),
    "Exudyn": Contender("with_exudyn", "exudyn"),
    "SymPy": Contender("with_sympy", "sympy"),
    "pylinkage": Contender("with_pylinkage", "pylinkage", compiles=True),
}
