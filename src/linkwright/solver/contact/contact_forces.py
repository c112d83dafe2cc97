"""The forces of the gaps that touch and the frictions that stand still, and which of them begin to move."""

from dataclasses import dataclass, replace

import numpy as np

from linkwright.algebra.calculus import dot
from linkwright.kernel.layout import Flags, Floats
from linkwright.solver.contact.complementarity import Problem, Solution, solve
from linkwright.solver.contact.contact_problem import Contacts, Responses
from linkwright.solver.singular.bridge import INNER, across
from linkwright.solver.stepper import Stepper
from linkwright.system.compile.flows import MotionProgram
from linkwright.system.compile.function import Function
from linkwright.system.friction import Friction
from linkwright.system.switching import Gap
from linkwright.system.system import System

_BALANCED = 1e-13  # what is left of the equations of motion, beside their largest term
_SETTLED = 1e-11  # of that term: the contact problem may be solved no more exactly
_MOST_PASSES = 40  # for forces that depend on other forces, as a gear's radial force or a typed friction does
_LEAST_SCALE = 1e-3  # of the other forces: contacts that bear less are solved no more finely, as the rest is rounding


@dataclass(frozen=True)
class Balance:
    """A solution, with the problem that it solves and the state that it gives."""

    responses: Responses
    problem: Problem
    solution: Solution
    state: Floats

    def places(self, part: Gap | Friction) -> list[int]:
        return self.responses.places([part.row] if isinstance(part, Gap) else part.rows)

    def force(self, part: Gap | Friction) -> Floats:
        return self.solution.forces[self.places(part)]

    def acceleration(self, part: Gap | Friction) -> Floats:
        """Of its opening or its slip. Exactly zero if it holds."""
        return self.solution.rates[self.places(part)]

    def capacity(self, friction: Friction) -> float:
        return float(self.solution.bounds[self.responses.frictions.index(friction)])

    def with_full_force(self, ways: dict[Friction, float]) -> "Balance | None":
        """The solution in which some still frictions fully oppose the slips that they would have if all were smooth.

        Where frictions share a hold, that is the share with which they give way, and the one that a sweep takes.
        Each has its way, or 0, for a slip that begins with no acceleration.
        """
        cones, still = list(self.problem.cones), len(self.responses.contacts.still)  # those cones come first
        if (smooth := solve(replace(self.problem, cones=cones[still:]))) is None:
            return None
        slips = {}
        for friction, way in ways.items():
            if (slip := np.sign([way or smooth.rates[self.places(friction)].item()])).any():
                number = self.responses.frictions.index(friction)
                cones[number], slips[friction] = cones[number]._replace(slip=slip), slip
        if not slips or (solution := solve(replace(self.problem, cones=cones), self.solution.forces)) is None:
            return None
        other = replace(self, solution=solution)
        return other if all(other.acceleration(each) @ slip >= 0 for each, slip in slips.items()) else None


def _equations(system: System, program: MotionProgram) -> Function:
    """The equations of motion and of the readings, then the acceleration of each of the program's rows."""
    orders = [system.rows[i].order for i in program.indices]
    accelerations = [dot(x if order else dot(x)) for x, order in zip(program.constraints, orders)]
    return system.function([*system.equations, *accelerations])


class ContactForces:
    """Finds them at states along a stepper's motion, for some contacts, with other `rows` holding."""

    def __init__(self, stepper: Stepper, rows: Flags, contacts: Contacts) -> None:
        workspace, program = stepper.workspace, stepper.program
        assert isinstance(program, MotionProgram)
        self.workspace, self.program, self.rows, self.contacts = workspace, program, rows, contacts
        self.values, self.bridge = dict(stepper.values), stepper.bridging.bridge
        for friction in (*workspace.system.forces.frictions, *workspace.system.forces.preloads):
            # Every friction acts through the multipliers of its rows, except a typed sign that is sliding.
            self.values[friction.sliding] = contacts.sliding.get(friction, 0.0) * friction.is_sign
            self.values |= dict.fromkeys(friction.shares, 0.0)
            if friction.caught is not None:
                self.values[friction.caught] = float(friction in contacts.still)
        self.function = workspace.system.cached(_equations, program)
        self.first_row = len(workspace.system.equations)  # among its results
        self.tape = self.function.bind(self.values)
        self.signs = [friction for friction in contacts.still if friction.is_sign]

    def at(self, state: Floats, guess: Balance | None = None) -> Balance | None:
        """None if no forces are consistent."""
        if self.bridge and (bridge := self.bridge.moved_to(state)):
            return self._across(bridge.piers(state), state)
        return self._solve(state, guess)

    def _across(self, piers: Floats, state: Floats) -> Balance | None:
        """On a change point the problem is 0/0, so it is read from those to both sides."""
        found = [balance for pier in piers if (balance := self._solve(pier, None))]
        if len(found) < len(piers):
            return None
        problems = [balance.problem for balance in found]
        state = state.copy()
        A = self.workspace.system.A
        cones = [
            same[INNER]._replace(
                bound=across(np.array([cone.bound for cone in same])),
                gain=across(np.array([cone.gain for cone in same])),
            )
            for same in zip(*(each.cones for each in problems))
        ]
        response, free = np.array([each.response for each in problems]), np.array([each.free for each in problems])
        problem = replace(problems[INNER], response=across(response), free=across(free), cones=cones)
        if (solution := solve(problem)) is None:
            return None
        changes = [each.responses.changes[A] @ (solution.forces - each.solution.forces) for each in found]
        state[A] = across(np.array([each.state[A] for each in found]) + changes)
        return Balance(found[INNER].responses, problem, solution, state)

    def _solve(self, state: Floats, guess: Balance | None) -> Balance | None:
        workspace, system, n = self.workspace, self.workspace.system, self.workspace.n
        state = state.copy()
        responses = None
        state[system.A], state[system.MULTIPLIERS] = 0.0, 0.0
        start = guess.solution.forces if guess else None
        forces = None
        balance = None
        size = change = 0.0
        for _ in range(_MOST_PASSES):
            misfits, signs = self._misfits(state)
            unbalanced = abs(misfits[:n]).max()
            size = max(size, unbalanced, abs(state[system.MULTIPLIERS]).max(initial=0.0))
            if balance and unbalanced <= _BALANCED * size and change <= _SETTLED * size:
                return balance
            if not np.isfinite(misfits).all():
                return None
            if responses is None or signs:
                responses = Responses(workspace, state, self.rows, self.contacts, signs)
            if forces is None:
                forces = np.zeros(len(responses.rows))
            for friction, capacity in responses.capacities.items():  # which may have changed with the readings
                forces[responses.places(friction.rows)] = -capacity * state[system.MULTIPLIERS][friction.rows[0]]
            correction = responses.factors.solve(misfits)
            state[system.A] -= correction[:n]
            state[system.MULTIPLIERS][: workspace.m] -= correction[n:]

            free = self._misfits(state)[0][n:][responses.rows] - responses.matrix @ forces
            free[responses.rigid & (abs(free) <= _BALANCED * size)] = 0.0  # as in a dwell, where it is only rounding
            problem = responses.problem(free, responses.cones(state, forces, self.values), _LEAST_SCALE * size)
            if (solution := solve(problem, start)) is None:
                return None
            state += responses.changes @ (solution.forces - forces)
            if self.first_row > n:  # there are readings
                state[system.MULTIPLIERS][workspace.m :] -= self.function.at(self.tape, state)[n : self.first_row]
            if system.forces_follow_loads:  # such a force may go straight to the ground, and show only in the bounds
                change = abs(solution.forces - forces).max(initial=0.0)
            start, forces = solution.forces, solution.forces.copy()
            balance = Balance(responses, problem, solution, state)
        return balance

    def _misfits(self, state: Floats) -> tuple[Floats, dict[Friction, Floats]]:
        """Of the equations of motion, then each row's acceleration; and the force of each typed sign that is still.

        A force is taken as linear in such a sign, between its values at -1 and +1.
        """
        n, indices, first = self.workspace.n, self.program.indices, self.workspace.system.MULTIPLIERS.start
        found = self.function.at(self.tape, state)
        signs = {}
        misfits = np.zeros(n + self.workspace.m)
        misfits[:n], misfits[n + indices] = found[:n], found[self.first_row :]
        for friction in self.signs:
            place, ends = first + friction.rows[0], np.column_stack([state, state])
            ends[place] = -1.0, 1.0
            low, high = self.function.over(self.tape, ends)[:n].T
            signs[friction] = 0.5 * (high - low)
            misfits[:n] += 0.5 * (high + low) + state[place] * signs[friction] - found[:n]
        return misfits, signs

    def just_after(self, state: Floats, time: float) -> Balance | None:
        """A short time on. Where a part is exactly at its limit, only that tells which way things are going."""
        if (now := self.at(state)) is None:
            return None
        system, later = self.workspace.system, now.state.copy()
        later[system.Q] += time * (later[system.V] + 0.5 * time * later[system.A])
        later[system.V] += time * later[system.A]
        later[system.T] += time
        return self.at(later, now)
