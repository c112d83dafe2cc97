"""The complementarity problem of contact: which gaps push, which frictions hold, and with what forces.

The same problem gives an impact's impulses from velocities, and the forces at an instant from accelerations. So "rate"
below is either a velocity or an acceleration, and "force" an impulse or a force:

    rates = free + response @ forces

A gap has a force >= 0 and a rate >= 0, of which one is zero. A friction's force is within its bound; where it has a
rate, the force is at the bound and against the rate. Each of these laws is written as a projection (Alart and Curnier,
1991) and solved by Newton's method. Where that fails, the laws' corners are rounded off and then sharpened by stages.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from linkwright.algebra.rank import SOLVED, least_squares
from linkwright.kernel.layout import Floats
from linkwright.precision import SHORT_ROUNDING

# These are shares of the problem's largest free rate or bound.
_SOLVED = 1e-14  # a misfit that is only rounding
_USABLE = 1e-11  # one that will do, if Newton's method gets no further
_MOVING = 1e-10  # a smaller rate may be what is left of that misfit
_SHARP = 1e-16  # the least rounding of the corners, which keeps every root differentiable

_RIGID = 1e-8  # a row that gives way less than this is scaled as if it gave this much; masses are about 1
_NUDGE = 1e-40  # the imaginary step that gives derivatives with no cancellation
_NEWTON_STEPS = 14
_STEP_SHARES = 0.25 ** np.arange(6)  # of a Newton step, tried from the longest
_STIFF = 1e-3  # the root of a response below which a row's rate is mostly the rounding of large forces
_LARGE_FORCE = 1e3  # in units of the problem's scale: beyond it, misfits are judged as if forces were no larger
_LEAST_SCALE = 1e-150  # for a problem with no loads; its square is still a float
_SLOPE_ERROR = 10 * SHORT_ROUNDING  # of the largest slope, since a complex step has no cancellation
_TILT = 1e-12  # added to slopes that are level, so that a step runs along them to the next bound
_FAR_FROM_JAMMING = 0.5  # a friction whose force adds less than this to its bound has one solution, with all its digits
_FINE_CORNERS = 1e-3  # once the corners are rounded by less, each stage is solved to the square of their rounding


class Cone(NamedTuple):
    """One friction. The most that its force can be is the length of `bound + gain @ forces`."""

    places: list[int]
    bound: Floats
    gain: Floats
    slip: Floats | None = None  # if it is sliding already: the unit direction


class Solution(NamedTuple):
    forces: Floats
    rates: Floats  # exactly zero for the parts that hold
    bounds: Floats  # for each cone


@dataclass(frozen=True)
class Problem:
    """Each part has some places among the forces and rates. A place of no part carries no force."""

    response: Floats  # Delassus's matrix
    free: Floats
    gaps: Sequence[int]
    grips: Sequence[list[int]]  # for each gap, places that have no rate while it is closed, as those of rolling
    cones: Sequence[Cone]
    least: float = 0.0  # free rates are differences of rates this large, so their rounding goes with it

    def without(self, gaps: Sequence[int]) -> "Problem":
        """The same with no force at some gaps, whatever their rates."""
        kept = [i for i, gap in enumerate(self.gaps) if gap not in gaps]
        return replace(self, gaps=[self.gaps[i] for i in kept], grips=[self.grips[i] for i in kept])


def solve(problem: Problem, guess: Floats | None = None) -> Solution | None:
    """A solution, or None if none is found. With no guess it looks first for one in which every part holds.

    A gap that opens lets go of its grip. If one would open with its grip and close without, it is left `slipping`.
    """
    if not (np.isfinite(problem.free).all() and np.isfinite(problem.response).all()):
        return None
    if len(problem.free) == 1 and (solution := _solve_alone(problem)):
        return solution
    tried, grips, found = [], list(problem.grips), None
    while grips not in tried:
        tried.append(grips)
        with np.errstate(all="ignore"):
            solution = _Laws(replace(problem, grips=grips)).solve(guess)
        if solution is None:
            return found
        is_open = solution.rates[list(problem.gaps)] > 0
        grips = [[] if opens else grip for opens, grip in zip(is_open, grips)]
        if grips == tried[-1]:  # those that let go, and yet are closed, try to grip again
            found, grips = solution, [[] if opens else grip for opens, grip in zip(is_open, problem.grips)]
    return found


def slipping(problem: Problem, solution: Solution) -> list[bool]:
    """For each gap, Painlevé's paradox: it can neither grip, since it would pull, nor let go, since it would sink."""
    rates = solution.rates
    return [bool(rates[grip].any() and not rates[gap]) for gap, grip in zip(problem.gaps, problem.grips)]


def _solve_alone(problem: Problem) -> Solution | None:
    """One gap, or one friction along a line, has a range of forces. It takes the one nearest to that which holds it.

    None if the part is nearly rigid or may jam.
    """
    response, free = problem.response.item(), problem.free.item()
    if response < _STIFF**2 or len(problem.gaps) + len(problem.cones) != 1:
        return None
    low, high, largest_bound = 0.0, math.inf, 0.0
    for cone in problem.cones:  # its range ends where |force| = |bound + gain force|
        gain = cone.gain[:, 0]
        gain_squared, cross, bound_squared = (
            float(gain @ gain),
            float(gain @ cone.bound),
            float(cone.bound @ cone.bound),
        )
        if not (gain_squared < _FAR_FROM_JAMMING**2 and bound_squared < math.inf):
            return None
        reach = math.sqrt(cross * cross + (1 - gain_squared) * bound_squared)
        low, high = (cross - reach) / (1 - gain_squared), (cross + reach) / (1 - gain_squared)
        if cone.slip is not None:
            low = high = low if cone.slip[0] > 0 else high
        largest_bound = max(map(abs, cone.bound.tolist()), default=0.0)
    force = min(max(-free / response, low), high)
    rate, root = free + response * force, math.sqrt(response)
    scale = max(abs(free) * min(root / _RIGID**0.5 * _STIFF, 1.0) / root, largest_bound * root, problem.least)
    bounds = [math.hypot(*(cone.bound + cone.gain[:, 0] * force).tolist()) for cone in problem.cones]
    is_moving = abs(rate) > _MOVING * scale * root
    return Solution(np.array([force]), np.array([rate if is_moving else 0.0]), np.array(bounds))


class _Laws:
    """A problem's laws as equations, in units that make its forces and rates about 1."""

    def __init__(self, problem: Problem) -> None:
        cones, size = problem.cones, len(problem.free)
        give = np.maximum(np.diag(problem.response), _RIGID)
        for cone in cones:  # a cone stays round only if its places are scaled alike
            give[cone.places] = give[cone.places].max()
        root = np.sqrt(give)
        self.cone_of = np.zeros((len(cones), size))
        self.slips, self.sliding = np.zeros((size, 1)), np.zeros((size, 1), np.bool_)
        bounds, gains = [np.zeros(0)], [np.zeros((0, size))]
        for number, cone in enumerate(cones):
            self.cone_of[number, cone.places] = 1.0
            bounds.append(cone.bound * root[cone.places[0]])
            gains.append(cone.gain * root[cone.places[0]] / root)
            if cone.slip is not None:
                self.slips[cone.places, 0], self.sliding[cone.places] = cone.slip, True
        self.component_of = np.repeat(np.eye(len(cones)), [len(cone.bound) for cone in cones], axis=1)
        bound, self.gain = np.concatenate(bounds), np.vstack(gains)

        # A row that hardly gives way would set the scale, though no force changes its rate.
        reach = abs(problem.free) * np.minimum(root / _RIGID**0.5 * _STIFF, 1.0) / root
        scale = max(reach.max(initial=0.0), abs(bound).max(initial=0.0), problem.least, _LEAST_SCALE)
        self.free, self.bound = (problem.free / root / scale)[:, None], (bound / scale)[:, None]
        self.noise = _MOVING * np.maximum(1.0, _STIFF / root)
        self.free[~problem.response.any(axis=1) & (abs(self.free[:, 0]) < self.noise)] = 0.0
        self.response = problem.response / np.outer(root, root)
        self.force_unit, self.rate_unit = scale / root, scale * root
        self.gaps = list(problem.gaps)
        self.grips = [place for grip in problem.grips for place in grip]
        self.cones = cones

    def _bounds(self, forces: np.ndarray, rounding: float) -> np.ndarray:
        components = self.bound + self.gain @ forces
        bounds: np.ndarray = np.sqrt(self.component_of @ (components * components) + rounding**2)
        return bounds

    def misfit(self, forces: np.ndarray, rounding: float) -> np.ndarray:
        """Zero where the laws hold, for each column of forces."""
        rates = self.free + self.response @ forces + 0.01 * rounding**2 * forces
        trial = forces - rates
        bounds = self._bounds(forces, rounding)
        sizes = np.sqrt(self.cone_of @ (trial * trial) + rounding**2)
        within = trial * (self.cone_of.T @ (bounds / (bounds + _positive(sizes - bounds, rounding))))
        projected = np.where(self.sliding, -self.slips * (self.cone_of.T @ bounds), within)
        projected[self.gaps] = _positive(trial[self.gaps], rounding)
        projected[self.grips] = trial[self.grips]
        misfit: np.ndarray = forces - projected
        return misfit

    def _newton(self, forces: Floats, rounding: float, goal: float) -> tuple[Floats, float]:
        """Better forces, and their misfit. Steps are of least size, since forces may be shared in many ways."""
        unit = np.eye(len(forces))
        best = forces
        least = np.inf
        for _ in range(_NEWTON_STEPS):
            found = self.misfit(forces[:, None] + 1j * _NUDGE * unit, rounding)
            if not np.isfinite(found).all():
                break
            misfit, slopes = found[:, 0].real, found.imag / _NUDGE
            size = float(np.linalg.norm(misfit))
            if (relative := size / min(max(1.0, abs(forces).max()), _LARGE_FORCE)) < least:
                best, least = forces, relative
            if least <= goal:
                break
            step = least_squares(slopes, misfit, _SLOPE_ERROR, relative=True)
            trials = forces[:, None] - step[:, None] * _STEP_SHARES
            better = np.linalg.norm(self.misfit(trials, rounding), axis=0) < (1 - 0.1 * _STEP_SHARES) * size
            if better.any():
                forces = trials[:, better.argmax()]
            else:  # the misfit is level until some force meets its bound, so go past that and project back
                step = least_squares(slopes + _TILT * unit, misfit, SHORT_ROUNDING, relative=True)
                forces = forces - step * min(1.0, max(1.0, abs(forces).max()) / abs(step).max())
                forces = forces - self.misfit(forces[:, None], rounding)[:, 0]
        return best, least

    def _sharpen(self, forces: Floats, rounding: float) -> tuple[Floats, float]:
        """Follow the solution of the rounded laws as their corners are sharpened."""
        forces = self._newton(forces, rounding, 0.01 * rounding)[0]
        factor = 0.1
        while rounding > _SOLVED:
            goal = max(_SOLVED, 0.01 * factor * rounding * min(1.0, 1 / _FINE_CORNERS * factor * rounding))
            found, misfit = self._newton(forces, factor * rounding, goal)
            if misfit <= max(0.1 * factor * rounding, _USABLE):
                forces = found
                rounding = factor * rounding
                factor = max(factor * factor, 0.03)
            elif (factor := factor**0.5) > 0.7:  # the path turns back here
                break
        return self._newton(forces, _SHARP, _SOLVED)

    def solve(self, guess: Floats | None) -> Solution | None:
        if not len(self.free):
            return Solution(np.zeros(0), np.zeros(0), np.zeros(0))
        held = least_squares(self.response, -self.free[:, 0], SOLVED, relative=True)
        forces, misfit = self._newton(held if guess is None else guess / self.force_unit, _SHARP, _SOLVED)
        none = np.zeros(len(held))  # rounding swells a friction with little leverage, whose force may then jam another
        for start, rounding in ((none, 1.0), (held, 0.01), (none, _SHARP)):
            if misfit > _USABLE:
                forces, misfit = self._sharpen(start, rounding)
        if misfit > _USABLE:
            return None
        rates = self.free[:, 0] + self.response @ forces
        moving = abs(rates) > self.noise * max(1.0, 1 / _LARGE_FORCE * abs(forces).max())
        for cone in self.cones:
            moving[cone.places] = moving[cone.places].any()
        units = self.force_unit[[cone.places[0] for cone in self.cones]]
        bounds = self._bounds(forces[:, None], 0.0)[:, 0]
        return Solution(forces * self.force_unit, moving * rates * self.rate_unit, bounds * units)


def _positive(x: np.ndarray, rounding: float) -> np.ndarray:
    """max(x, 0), with its corner rounded off. Each side has the form that loses no digits."""
    root = np.sqrt(x * x + 4 * rounding**2)
    return np.where(x.real > 0, 0.5 * (x + root), 2 * rounding**2 / (root - x))
