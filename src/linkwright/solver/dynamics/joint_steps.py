"""Which stretches of a run are stepped in joint coordinates: those of a spatial mechanism in which nothing happens.

Steps in basic coordinates take over before each event, and for good at any other trouble. So every decision and every
message is theirs.

A run in which nothing can switch is in joint coordinates from its start. Any other begins in basic ones, and changes
over if enough steps are left. They are never used if the model is planar, if a force depends on the load in a
carrying joint, or if the tree would keep over half of the unknowns.
"""

from collections.abc import Iterator

import numpy as np

from linkwright.algebra import expr as ex
from linkwright.algebra.expr import Expr
from linkwright.kernel import layout as k
from linkwright.solver.dynamics.initial_state import InitialState
from linkwright.solver.dynamics.radau import looks_stiff
from linkwright.solver.dynamics.tree_stepper import TreeStepper
from linkwright.solver.stepper import Stepper
from linkwright.solver.steps import Steps
from linkwright.system.compile.flows import MotionProgram, motion_rows
from linkwright.system.compile.tree_flow import tree_program
from linkwright.system.switching import guards_in_time
from linkwright.system.system import System

_WORTH_BUILDING = 200  # steps still to take: fewer would not repay building a second set of equations
_MOST_STIFF_STEPS = 3000  # still to take: with more, implicit steps may be quicker
_MOST_STEPS = 1e9  # still to take: with more, the run is to be refused


def _is_smooth(system: System, moving: tuple[str, ...]) -> bool:
    """Whether nothing in a run can switch."""
    parts = [*motion_rows(system, moving, ())[1], *(x for seed in system.forces.of_parts for x in seed)]
    return not (any(ex.kinds_of(x) & ex.SWITCH for x in parts) or guards_in_time(system))


class JointSteps:
    def __init__(
        self, started: InitialState, spins: tuple[int, ...], end: float, tolerance: float, room: int, longest: float
    ) -> None:
        self.started, self.spins, self.system = started, spins, started.workspace.system
        self.end, self.tolerance, self.room, self.longest = end, tolerance, room, longest
        self.state = started.state  # where the last of them ended
        self.serve = self.system.spatial and not self.system.mechanism.sampled

    @property
    def clock(self) -> float:
        return float(self.state[self.system.T][0])

    def from_start(self, settings: dict[Expr, float]) -> Iterator[tuple[Steps, int]]:
        """The first chunks, if the run needs no basic equations to begin. Most such runs never build them."""
        started, system = self.started, self.system
        is_regular = started.bridge is None and started.beside is None and not self.spins
        if not (self.serve and is_regular and system.cached(_is_smooth, started.moving)):
            return
        if program := system.cached(tree_program, started.moving, (), None):
            tree = TreeStepper(
                started.workspace, program, settings, self.state, started.rows, self.tolerance, started.redundant
            )
            status = k.FULL
            while status == k.FULL:
                steps, status = self._stretch(tree)
                if len(steps.table):
                    yield steps, status
        self.serve = False

    def would_pay(self, steps: Steps) -> bool:
        """After these steps in basic coordinates."""
        return self.serve and self._left(steps) > _WORTH_BUILDING and self._goes_on(steps)

    def from_stepper(self, stepper: Stepper) -> Iterator[tuple[Steps, int]]:
        """Chunks that go on from a stepper's state. After each, that is where the chunk ends."""
        workspace, basic, status = stepper.workspace, stepper.program, k.FULL
        assert isinstance(basic, MotionProgram)
        program = self.system.cached(tree_program, self.started.moving, self.spins, basic)
        self.serve = program is not None
        rows = np.zeros(workspace.m, np.bool_)
        rows[basic.indices] = stepper.active[workspace.n : workspace.n + len(basic.indices)]
        redundant = bool(stepper.flow.options[k.REDUNDANT])
        while program and status == k.FULL and not stepper.bridging.bridge:
            tree = TreeStepper(
                workspace, program, stepper.values, stepper.bridging.state, rows, self.tolerance, redundant
            )
            steps, status = self._stretch(tree)
            if len(steps.table):
                stepper.load(self.state)
                stepper.W[stepper.clock_slot, 0], stepper.flow.state[k.KEPT_LENGTH] = self.clock, 0.0
                stepper.project()
                yield steps, k.DONE if status == k.DONE else k.FULL

    def _stretch(self, tree: TreeStepper) -> tuple[Steps, int]:
        steps, status = tree.stretch(self.end, self.room, self.longest, self._goes_on)
        self.state = tree.state
        self.serve &= status != k.STALLED
        return steps, status

    def _left(self, steps: Steps) -> float:
        """How many more such steps the run would take."""
        return float((self.end - steps.polynomials[-1, -1, 0]) / steps.table[-64:, k.LENGTH].mean())

    def _goes_on(self, steps: Steps) -> bool:
        left = self._left(steps)
        return left < _MOST_STIFF_STEPS or (left < _MOST_STEPS and not looks_stiff(steps))
