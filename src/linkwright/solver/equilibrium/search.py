"""The search for an equilibrium: a pose at which nothing is pushed along any freedom.

What a push is, is left to a `Tendency`: a force at rest, an acceleration in frames that move steadily, or the rate of a
state. Each step solves (K + drag) z = push within a trust radius. With no drag that is Newton's method, which finds
unstable equilibria too. With the least drag that keeps it downhill, the mechanism creeps to where it would settle.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self, TypeVar

import numpy as np

from linkwright.algebra import features
from linkwright.algebra.arrays import largest
from linkwright.algebra.rank import least_squares
from linkwright.kernel.layout import Floats
from linkwright.precision import LONG_ROUNDING, TINY, TOUCHING
from linkwright.solver.equilibrium.moves import Bounds, advance
from linkwright.solver.workspace import Workspace
from linkwright.system.system import System

NO_STIFFNESS = 1e-12  # of the stiffest spring's: less is its rounding
FARTHEST = 1e5  # in sizes of the mechanism
BALANCED = 1e-11  # beside the largest force
_MOST_STEPS = 5000
_FLAT = 1e3  # in sizes: where Newton's step is longer, nothing resists the push
_MOST_FLAT = 40  # such steps in a row. If smooth forces allow so many, they resist nowhere
_MOST_IDLE = 10  # steps in a row that move nothing, though the balance is not yet met
_MOST_TURNS = 40  # steps that turn back
_MOST_EASINGS = 30  # steps in a row that only let the stiff springs settle
_POSE_ROUNDING = 1e-14  # of the largest coordinate: a smaller step changes nothing
_SMALL_STEP = 1e-6  # steps this small that stop shrinking are at rounding's floor, and say nothing of the radius
_DEEPEST_CUT = 1e-3  # of the trust radius: the least that is left when a step turns back


class Way(NamedTuple):
    """How to search. No step is longer than `stride`, in sizes, or else than `growth` times the way so far."""

    falls: bool
    stride: float
    growth: float
    patience: int  # steps that may bring no equilibrium nearer


NEWTON = Way(False, 0.25, 2.0, 300)
FALLING = Way(True, 0.25, 2.0, 300)
CREEPING = Way(True, 0.03, 0.02, 600)  # in steps so short that it passes over no shallow rest


class NoEquilibrium(Exception):
    """`direction` is the last way that the pose went."""

    def __init__(self, direction: Floats) -> None:
        self.direction = direction


@dataclass(kw_only=True, eq=False)
class Tendency(ABC):
    """At a closed pose: a change z moves the pose by `offset + moves @ z`, and leaves `push - K z`.

    K and the push are in a unit that makes the largest of them about 1. Besides the pose, z may change anything else.
    """

    workspace: Workspace
    state: Floats  # with its multipliers
    bounds: Bounds
    moves: Floats
    push: Floats
    K: Floats
    least_pull: float  # as a multiplier: a stop that pulls by less still holds
    faint: float = BALANCED  # a smaller push is rounding
    mismatch: float = 0.0  # anything else that must vanish, as a push must
    # Directions that are far stiffer than the rest may be left out of z.
    stiff: int = 0
    offset: Floats | float = 0.0  # the move that they need
    is_settled: bool = True  # if not, the offset is taken first, since until then the soft forces are lost in the stiff

    @abstractmethod
    def after(self, state: Floats, bounds: Bounds, z: Floats) -> Self:
        """The tendency at the pose that z has led to. It raises LinAlgError if there is none."""

    @cached_property
    def least_stiffness(self) -> float:
        return float(np.linalg.eigvals(self.K).real.min(initial=np.inf))

    @property
    def pulling_stop(self) -> int | None:
        """The row of the stop that pulls the hardest."""
        system = self.workspace.system
        pulls = np.where(system.mask("stop") & self.bounds.rows, self.state[system.MULTIPLIERS][: self.workspace.m], 0)
        return int(pulls.argmax()) if pulls.max(initial=0.0) > self.least_pull else None


T = TypeVar("T", bound=Tendency)


def distance(workspace: Workspace, a: Floats, b: Floats) -> float:
    """Between the poses of two states."""
    system, change = workspace.system, a - b
    return float(np.linalg.norm(np.append(change[system.Q], change[system.ANGLES])))


def search(start: T, way: Way, reach: float = FARTHEST) -> T | None:
    try:
        return equilibrium(start, way, reach)
    except NoEquilibrium:
        return None


def nearest(start: T) -> T | None:
    """The nearer of the equilibrium that Newton's method finds, and the one where the mechanism would settle."""
    direct = search(start, NEWTON)
    reach = FARTHEST if direct is None else 1.001 * distance(start.workspace, start.state, direct.state)
    settled = search(start, FALLING, reach) if reach > TOUCHING else None
    return settled if settled and distance(start.workspace, start.state, settled.state) <= reach else direct


def equilibrium(start: T, way: Way, reach: float = FARTHEST) -> T:
    """One that is no further than `reach` from the start. It rests on the stops that push, and leaves the others."""
    walk, here = _Walk(start, way, reach), start
    released: set[int] = set()
    try:
        for _ in range(_MOST_STEPS):
            z = least_squares(here.K, here.push, LONG_ROUNDING)
            if walk.must_ease(here, z):
                here = walk.moved(here, z * here.is_settled)[0]
                continue
            solvable = largest(here.push - here.K @ z) < here.faint * here.workspace.system.reach
            is_downhill = not way.falls or (solvable and here.least_stiffness > -NO_STIFFNESS)
            length = max(largest(here.offset + here.moves @ z), largest(z))
            has_arrived = solvable and _is_balanced(here) and walk.has_stalled(here, length, is_downhill)
            if not has_arrived and (way.falls or solvable or length > TOUCHING):
                walk.take_stock(here, length, solvable)
                here = walk.stepped(here, z if is_downhill else None)
                continue
            stop = here.pulling_stop
            if stop is None and has_arrived:
                return here
            if stop is None or (stop in released and not way.falls):  # Newton's method would only run into it again
                break
            released.add(stop)
            rows = here.bounds.rows & (np.arange(here.workspace.m) != stop)
            here = here.after(here.state.copy(), here.bounds._replace(rows=rows), 0 * z)
            walk.closest = np.inf
    except np.linalg.LinAlgError:
        pass
    raise NoEquilibrium(walk.last)


def _is_balanced(here: Tendency) -> bool:
    return max(largest(here.push), here.mismatch) < max(BALANCED, here.faint) * here.workspace.system.reach


def _is_smooth(system: System) -> bool:
    """Whether the forces hold no switch, step or bump that could lie further on. A wave shows itself from afar."""
    return all(each.fewest > 1 for each in features.of(system.equations))


class _Walk:
    """The steps of one search, with their trust radius. It raises NoEquilibrium when they lead nowhere."""

    def __init__(self, start: Tendency, way: Way, reach: float) -> None:
        self.way, self.reach, self.home, self.system = way, reach, start.state, start.workspace.system
        self.radius = way.stride
        self.last = np.zeros(start.workspace.n)  # the last move
        self.closest = self.before = np.inf  # the lengths of the shortest Newton step so far, and of the last
        self.aimless = self.flat = self.idle = self.turns = 0
        self.stiff = self.easings = 0  # the stiff directions at the last full step, and the steps since that eased them

    def must_ease(self, here: Tendency, z: Floats) -> bool:
        """A straight step stretches a stiff spring that it should swing. That is undone before soft forces count."""
        is_strained = here.stiff < self.stiff and largest(here.offset + here.moves @ z) > TOUCHING
        if (is_strained or not here.is_settled) and self.easings < _MOST_EASINGS:
            self.easings += 1
            return True
        self.stiff, self.easings = here.stiff, 0
        return False

    def has_stalled(self, here: Tendency, length: float, is_downhill: bool) -> bool:
        noise = _POSE_ROUNDING * max(self.system.reach, largest(here.state[self.system.Q]))
        return length < noise or (is_downhill and 0.9 * self.before < length < _SMALL_STEP)

    def take_stock(self, here: Tendency, length: float, solvable: bool) -> None:
        self.before = length
        if solvable and length < self.closest:
            self.closest = length
        else:
            self.aimless += 1
        has_stop_ahead = (self.system.mask("stop") & ~here.bounds.rows).any()
        self.flat = 0 if has_stop_ahead or (solvable and length < _FLAT) else self.flat + 1
        is_endless = self.flat > _MOST_FLAT and self.system.cached(_is_smooth)
        self.idle = self.idle + 1 if solvable and length < TOUCHING else 0
        if is_endless or self.idle > _MOST_IDLE or self.aimless > self.way.patience or self.turns > _MOST_TURNS:
            raise NoEquilibrium(self.last)

    def stepped(self, here: T, newton: Floats | None) -> T:
        is_direct = newton is not None and (not self.way.falls or largest(here.moves @ newton) <= self.radius)
        z = newton if newton is not None and is_direct else self._crept(here)
        step = here.offset + here.moves @ z
        if turns_back := bool(step @ self.last < 0 and largest(step) > _SMALL_STEP * is_direct):
            self.radius = min(self.radius, max(0.5 * largest(self.last), _DEEPEST_CUT * self.radius))
            self.turns += 1
        there, self.last = self.moved(here, z)
        change, taken = there.state - self.home, largest(self.last)
        if (gone := largest(change[self.system.Q])) > self.reach:
            raise NoEquilibrium(self.last)
        if _SMALL_STEP < taken < 0.6 * min(self.radius, largest(step)):  # spare the next step the same failures
            self.radius = 1.2 * taken
        elif taken > 0.4 * self.radius and not turns_back:
            longest = max(self.way.stride, self.way.growth * max(gone, largest(change[self.system.ANGLES])))
            self.radius = min(2 * self.radius, longest)
        return there

    def _crept(self, here: Tendency) -> Floats:
        """An implicit step against about the least drag that keeps it downhill and within the radius."""
        least = here.least_stiffness
        drag = max(-1.5 * least, 0.5 * least) + NO_STIFFNESS
        while (
            largest(here.moves @ (z := np.linalg.solve(here.K + drag * np.eye(len(here.K)), here.push))) > self.radius
        ):
            drag *= 2
        return z.astype(np.float64)

    def moved(self, here: T, z: Floats) -> tuple[T, Floats]:
        """As far along a step as the radius, the constraints and the stops allow. Gives the move that was made too."""
        step = here.offset + here.moves @ z
        share = min(1.0, self.radius / max(largest(step), TINY))
        if (moved := advance(here.workspace, here.state, here.bounds, share * step)) is None:
            raise NoEquilibrium(step)
        taken = (moved[0] - here.state)[self.system.Q]
        if largest(step) > _SMALL_STEP:
            share = float(taken @ step / (step @ step))
        return here.after(*moved, share * z), taken
