"""A run in time by one of the three forms, with SciPy's Runge-Kutta method of order 8.

The dependent and multiplier forms integrate all the basic coordinates, and return to the constraints after each step.
The independent form integrates only its generalised coordinates, chosen afresh for each step, and solves for the rest
at every stage. The rest are integrated too, but only as first guesses and to keep the steps short enough for them.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.polynomial import polynomial
from scipy.integrate import DOP853

from linkwright.algebra.rank import NEARLY_SINGULAR
from linkwright.errors import AnalysisError, ModelError, suggest
from linkwright.serna import forms
from linkwright.serna.linkage import Floats, Linkage, State, Terms
from linkwright.serna.pose import Pose
from linkwright.serna.scope import refusal
from linkwright.solver.dynamics.initial_state import InitialState
from linkwright.solver.trajectory import Origin, Stage, Trajectory
from linkwright.system.settings import ALONG

_SHORTEST_RUN = 1e-9  # s: the integrator needs an interval, even for a run of no duration
_TIGHTEST = 2.5e-14  # a tighter tolerance is rounding, and SciPy refuses it
_LOOSEST = 1e-6  # with a looser one, a step could hold a whole turn or a singular pose unseen
_CONVERGED = 1e-8  # of the size: Newton's method squares the misfit, so after a smaller change there is none
_LEAST_JUMP = 1e-6  # of the speeds. A smaller change at a step's end is the integrator's error
_JUMP_IN_TOLERANCES = 1e3  # and so is one of fewer tolerances than this
_LEAST_STRIDE = 1e-3  # of the run: a motion that lingers beside a switch must still get on
_SAME_INSTANT = 1e-12  # times that differ by less than this share cannot be bisected
_FORCE_ROUNDING = 1e-9  # of the largest multiplier: a contact that pulls by less has not lifted off
FORMULATIONS: dict[str, Callable[[Terms], forms.Form]] = {
    "dependent": forms.dependent,
    "independent": forms.independent,
    "multipliers": forms.multipliers,
}
_CHUNK = 32  # steps in one trajectory
_MOST_STEPS = 1e6
_NODES = 0.5 - 0.5 * np.cos(np.linspace(0, np.pi, 9))  # Chebyshev's, on a step of unit length
_POWERS = polynomial.polyvander(_NODES, len(_NODES) - 1)


def integrate(
    started: InitialState, duration: float, tolerance: float, formulation: str, longest: float = np.inf
) -> Iterator[Trajectory]:
    """The motion from t = 0 until `duration`. If it cannot go on, the steps so far come before the error."""
    if formulation not in FORMULATIONS:
        raise ModelError(f"There is no formulation '{formulation}'. {suggest(str(formulation), FORMULATIONS)}")
    linkage = Linkage(started.workspace.model)
    run = _Run(linkage, max(duration, _SHORTEST_RUN), min(max(tolerance, _TIGHTEST), _LOOSEST), formulation)
    workspace, system = started.workspace, started.workspace.system
    matrix, offset = _to_kernel(linkage)
    values = workspace.values | {ALONG: float(started.driven)}
    stages = [Stage(values, np.append(started.rows, np.ones(len(system.forces.variables), np.bool_)))]
    angles = started.state[system.ANGLES]
    start = None
    while run.solver.status == "running":
        clocks = [run.now.state.t]
        steps = list[Floats]()
        failure = None
        try:
            while run.solver.status == "running" and len(steps) < _CHUNK:
                run.solver.max_step = longest
                steps.append(run.step())
                clocks.append(run.now.state.t)
        except AnalysisError as error:
            failure = error
        if steps:
            series = np.zeros((len(steps), workspace.n + 1, steps[0].shape[1]))
            series[:, :-1] = matrix @ np.array(steps)
            series[:, :-1, 0] += offset
            series[:, -1, 0], series[:, -1, 1] = clocks[:-1], 1.0
            ends, origin = np.outer(np.diff(clocks), [0.0, 1.0]), Origin(0, 0.0, angles)
            trajectory = Trajectory(
                workspace,
                series,
                ends,
                np.array(clocks),
                [],
                origin,
                stages,
                run.tolerance,
                started.redundant,
                start=start,
            )
            yield trajectory
            angles = trajectory.windings[1][:, -1]
            start = start or (trajectory.thinned(np.zeros(1, np.int64))[0], 0.0)
        if failure:
            raise failure


def _to_kernel(linkage: Linkage) -> tuple[Floats, Floats]:
    """The kernel's scaled points and unit vectors, which the columns are written in, as matrix @ q + offset."""
    system, pose = linkage.started.workspace.system, Pose(linkage, linkage.start)
    matrix, values = [], []
    for kind, name in (unknown.data for unknown in system.q[::2]):
        z = (
            (pose.named(name) - complex(*system.origin[:2])) * (1 / system.size)
            if kind == "point"
            else pose.vector(name, 1)
        )
        matrix += [z.x.slope @ linkage.copies, z.y.slope @ linkage.copies]
        values += [z.x.value, z.y.value]
    return np.array(matrix), np.array(values) - np.array(matrix) @ linkage.start.q


class _Run:
    def __init__(self, linkage: Linkage, duration: float, tolerance: float, formulation: str) -> None:
        self.linkage = linkage
        self.duration = duration
        self.tolerance = tolerance
        self.form = FORMULATIONS[formulation]
        self.now = linkage.terms()
        self.angles = linkage.start.angles
        self.steps = 0
        self.held = forms.free_coordinates(self.now) if self.form is forms.independent else None
        joints = linkage.mechanism.joints.values()
        self.contacts = [f"joints.{j.name}" for j in joints if j.lift_off]
        y = np.concatenate([linkage.start.q, linkage.start.v])
        with np.errstate(all="ignore"):
            self.a = self.form(self.now).accelerations
            if not np.isfinite(self.a).all():
                raise self._stuck()
            self._check_contacts(self.now)
            self.solver = DOP853(self._rates, 0.0, y, duration, rtol=tolerance, atol=tolerance * linkage.size)

    def _terms(self, t: float, y: Floats) -> Terms:
        q, v = np.split(y, 2)
        terms = self.linkage.terms(State(q, v, t, self.angles))
        return terms if self.held is None else self._closed(terms)

    def _closed(self, terms: Terms) -> Terms:
        """Back on the constraints: by the least change, or with the independent coordinates and their rates held."""
        linkage, state = self.linkage, terms.state
        moved = np.setdiff1d(np.arange(len(state.q)), self.held or [])

        def correction(misfit: Floats) -> Floats:
            change = np.zeros(len(state.q))
            J, b = terms.unit_J[terms.kept][:, moved], (misfit / linkage.row_sizes)[terms.kept]
            change[moved] = -J.T @ np.linalg.solve(J @ J.T, b)
            return change

        for _ in range(8):
            change = correction(terms.g)
            terms = linkage.terms(state := replace(state, q=state.q + change))
            if not abs(change).max() > _CONVERGED * linkage.size:
                break
        return linkage.terms(replace(state, v=state.v + correction(terms.g_dot)))

    def _rates(self, t: float, y: Floats) -> Floats:
        try:
            terms = self._terms(t, y)
            return np.concatenate([terms.state.v, self.form(terms).accelerations])
        except (AnalysisError, np.linalg.LinAlgError, ArithmeticError):  # only a trial stage: the step will shrink
            return np.full(len(y), np.nan)

    def step(self) -> Floats:
        """One step, as a polynomial for each coordinate in the time since it began."""
        with np.errstate(all="ignore"):
            try:
                return self._step()
            except (np.linalg.LinAlgError, ArithmeticError):
                raise self._stuck() from None

    def _step(self) -> Floats:
        solver, before = self.solver, self.now.state
        solver.max_step = self._longest_step()
        solver.step()
        self.steps += 1
        if solver.status == "failed" or (self.steps > 1000 and self.steps * self.duration > _MOST_STEPS * solver.t):
            raise self._stuck()
        h, dense = solver.t - before.t, solver.dense_output()
        nodes = [self.now, *(self._terms(t, dense(t)) for t in before.t + h * _NODES[1:-1])]
        nodes.append(self._closed(self._terms(solver.t, solver.y)))
        for first, second in pairwise(nodes):
            self._watch(first, second, dense)
            self._check_contacts(second)
        # Forces come from the polynomial's second derivative, so that is what is fitted, and then integrated twice.
        a = np.array([self.a, *(self.form(terms).accelerations for terms in nodes[1:])])
        series = polynomial.polyint(np.linalg.solve(_POWERS, a) / h ** np.arange(len(a))[:, None], 2).T
        series[:, 0], series[:, 1] = before.q, before.v
        after = nodes[-1].state
        if not np.isfinite(series).all():
            raise self._stuck()
        jump = abs(after.v - np.split(solver.y, 2)[1]).max() / (abs(after.v).max() + self.linkage.size)
        if jump > max(_LEAST_JUMP, _JUMP_IN_TOLERANCES * self.tolerance):
            raise refusal(f"a drive or constraint whose speed jumps, as one does near t = {after.t:.4g} s")
        self.now, self.a = nodes[-1], a[-1]
        self.angles = self.now.pose.angles()
        solver.y = np.concatenate([after.q, after.v])
        if self.held is not None:
            self.held = forms.free_coordinates(self.now)
        return series

    def _longest_step(self) -> float:
        """An error test sees only the stages, so in a quiet stretch a step could leap over a pulse."""
        a, longest = self.linkage.copies @ self.a, np.inf
        for x, margin in self.now.pose.margins():
            driven = np.sum(x.slope * a)
            rate, curve = (abs(x.rate + driven), 0.0) if x.order else (abs(x.rate), abs(x.curve + driven))
            longest = np.fmin(longest, 2 * margin / np.float64(rate + np.sqrt(rate**2 + 2 * curve * margin)))
        return max(float(longest), _LEAST_STRIDE * self.duration)

    def _watch(self, first: Terms, second: Terms, dense: Callable[[float], Floats]) -> None:
        """Refuse a singular pose between two states. The clearance changes no faster than J does."""
        forms.check_regular(second)
        early, late = first.state.t, second.state.t
        reach = 2 * np.linalg.norm(second.unit_J - first.unit_J)
        if first.clearance + second.clearance < reach and late - early > _SAME_INSTANT * late:
            middle = self._terms((early + late) / 2, dense((early + late) / 2))
            self._watch(first, middle, dense)
            self._watch(middle, second, dense)

    def _check_contacts(self, terms: Terms) -> None:
        """Refuse a contact that would lift off. Its first multiplier is the pull that it takes to keep it closed."""
        if not self.contacts:
            return
        form = forms.multipliers(terms)
        rounding = _FORCE_ROUNDING * abs(form.solution[len(terms.M) :]).max()
        for name in self.contacts:
            if len(terms.kept) < len(terms.J):
                raise refusal(f"contacts that may lift off among redundant constraints (set holds = true on {name})")
            if form.solution[form.unknowns.index(name)] > rounding:
                raise refusal(f"lift-off, which {name} comes to near t = {terms.state.t:.3g} s")

    def _stuck(self) -> AnalysisError:
        linkage, terms = self.linkage, self.now
        if terms.clearance < 10 * NEARLY_SINGULAR:
            return forms.singular_pose(terms)
        point = linkage.points[int(np.nan_to_num(abs(self.a), nan=np.inf).argmax()) // 2]
        return AnalysisError(
            f"Near t = {terms.state.t:.4g} s, the motion of {point} needs steps too short for this formulation. "
            "Look for a force with no bound or no value, a sign that switches to and fro, a hard damper, or a "
            "freedom that loses its mass. Or simulate without choosing a formulation."
        )
