"""The active set: which gaps are closed and which frictions stick, as the stepper and the reported forces see it.

Only independent rows are switched on. So a friction is in one of four states:

- in the air, with its contact open;
- sliding, with its full force against its slip;
- holding, with its rows on;
- idle: it has no slip yet, and a fixed share of its full force. Either other rows hold it, or it is just starting.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from linkwright.algebra.expr import Expr
from linkwright.kernel import layout as k
from linkwright.kernel.layout import Flags, Floats
from linkwright.precision import DEPENDENT, TINY
from linkwright.solver.contact.contact_forces import Balance
from linkwright.solver.contact.contact_problem import Contacts, gradients
from linkwright.solver.contact.load_sharing import extreme_shares
from linkwright.solver.dynamics.event_log import EventLog
from linkwright.solver.dynamics.initial_state import InitialState
from linkwright.solver.kinematics.mobility import tangent
from linkwright.solver.projection import project
from linkwright.solver.singular.bridged_velocities import regular_entries
from linkwright.solver.stepper import Stepper
from linkwright.solver.trajectory import Stage, breaks_of
from linkwright.system.compile.flows import MotionProgram
from linkwright.system.compile.programs import LEAST_PIVOT
from linkwright.system.compile.sparse import generic_vector
from linkwright.system.friction import Friction
from linkwright.system.settings import FAINT, PER_FORCE, PER_SPEED, PRESSED, STICKING
from linkwright.system.switching import REVIEW_TIME, REVIEWING, Gap, gaps, idle_slip
from linkwright.system.system import CONSTRAINTS

TOUCHING = 1e-10  # in sizes of the mechanism
_RESTING = 1e-10  # of the typical speed: a gap that opens or closes more slowly is at rest
_UNLOADED = 1e-12  # of the largest force
# A small slip on a plane swerves in the time that friction would take to stop it. The typical speed is kept above this
# share of the time so far times the acceleration, so that the clock can resolve the swerve of the least slip.
_SWERVE = 1e-4
_ASIDE = 1e3  # added to a guard that is set aside: it fails only once forces are far from those that set its scale
_SHORTEST_RUN = 1e-9  # in seconds: it stands for the duration of a run that has none
_SLOWEST = 1e-3  # in sizes of the mechanism over the run, or over a second: the least that counts as typical speed
_FASTEST_GAIN = 1e3  # in sizes over the run: the most speed that is foreseen from the forces alone
_HIGHER = np.arange(3, 6)  # the orders at which the usual laws leave a dwell
_FAINT = 1e-10  # of the typical force: a smaller one is rounding
_MOMENT = 1e-4  # of the motion's time scale: a hold that is briefer is not reported
_NEARBY = 0.02 / 4.0 ** np.arange(9)  # in sizes of the mechanism: how far off a pose is looked at, the best first
_ONWARD = 1e2  # times a generic direction: the weight of the present motion in a look at the poses nearby
_SETTING_OUT = 1e-7  # of the motion's time scale: what is gained in it outweighs only the rounding of a speed
_EARLY = 1e-2  # of the run: it stands for the clock near the start


class Sharing(NamedTuple):
    """From a step on: the parts that share a load in a way that friction may feel."""

    step: int
    names: list[str]  # empty if there are none
    gaps: list[Gap]  # all that touch
    speed: float  # the run's typical one


class ActiveSet:
    def __init__(self, started: InitialState, stepper: Stepper, base: Stage, duration: float) -> None:
        self.started, self.stepper, self.base = started, stepper, base
        self.workspace, self.system = started.workspace, started.workspace.system
        self.gaps = [gap for gap in self.system.cached(gaps) if gap.is_stop or started.lifts]
        self.frictions = [] if started.driven else self.system.forces.frictions
        self.preloads = [] if started.driven else self.system.forces.preloads
        self.rows, self.state = started.rows.copy(), started.state.copy()
        self.permanent = self.rows.copy()  # the rows that never switch
        self.permanent[[i for gap in self.gaps for i in (gap.row, *gap.others)]] = False
        self.touching: list[Gap] = []  # those that are closed, and any that these keep closed
        self.sliding: dict[Friction, float] = {}  # each with its way
        self.still: dict[Friction, Floats] = {}  # holding or idle, each with its share along each row that is off
        self.unmoved: list[Friction] = []  # those that are still, and that the last choice gave no acceleration
        self.entries: Floats  # of J, at the state last looked at
        self.log = EventLog()
        self.sharing: list[Sharing] = []
        self.duration = max(duration, _SHORTEST_RUN)
        self.look()
        # However short the run, its forces are not to be lost beside those of a speed that only its length suggests.
        self._slowest = _SLOWEST / max(duration, 1.0)
        self.speed = max(self._slowest, abs(self.state[self.system.V]).max())
        self.acceleration = 0.0
        self._settings = {PRESSED: float(started.lifts), STICKING: float(not started.driven)}
        stepper.values |= self._settings

    # The mechanism as it is now.

    def look(self) -> None:
        """Read the stepper's state."""
        self.stepper.store(self.state)
        self.look_at(self.state)
        if bridge := self.stepper.bridging.follow():
            self.regular, self.entries = bridge.beside(self.state), regular_entries(bridge, self.entries)

    def look_at(self, state: Floats) -> None:
        self.state = state
        self.regular = state  # or, on a change point, a state beside it, where ranks are those of the branch
        self.values, self.drifts, self.entries = self.workspace.linearise(state)

    def rates(self, rows: tuple[int, ...]) -> Floats:
        return gradients(self.workspace, self.entries, rows) @ self.state[self.system.V] + self.drifts[list(rows)]

    def rescale(self) -> None:
        """Tell the guards how large speeds and forces now are."""
        W, n, system = self.stepper.W, self.workspace.n, self.system
        multipliers = abs(W[n + 1 : self.stepper.clock_slot, 0]).max(initial=0.0)
        acceleration = max(abs(self.stepper.accelerations).max(), multipliers)
        self.acceleration = float(acceleration) if np.isfinite(acceleration) else 0.0
        soon = min(self.acceleration**0.5, _FASTEST_GAIN / self.duration)  # the speed that the forces will give
        self.speed = max(self._slowest, float(abs(W[1 : n + 1, 1]).max()), soon)
        if self.speed == self._slowest:  # a smooth law sets out from rest, so only its higher terms tell its pace
            paces = np.nan_to_num(abs(W[1 : n + 1, _HIGHER]).max(axis=0), posinf=0.0) ** (1 / _HIGHER)
            self.speed = max(self.speed, min(float(paces.max()), _FASTEST_GAIN / self.duration))
        if any(len(friction.rows) == 2 for friction in self.frictions):
            self.speed = max(self.speed, _SWERVE * self.stepper.clock * self.acceleration)
        force = max(self.acceleration, self.speed**2) * system.forces.unit / system.size
        self.stepper.values |= {PER_SPEED: 1 / self.speed, PER_FORCE: 1 / force, FAINT: _FAINT * force}
        self.stepper.bind()

    def _independent(self, rows: tuple[int, ...], of: Flags) -> bool:
        more = of.copy()
        more[list(rows)] = True
        return self.workspace.rank(self.entries, more) > self.workspace.rank(self.entries, of)

    def _held_still(self, rows: tuple[int, ...], by: Flags) -> bool:
        """Whether other rows keep these from changing, and not only at this pose, as at the end of a rocker's swing."""
        workspace, more = self.workspace, by.copy()
        more[list(rows)] = True
        if (held := bool(by[list(rows)].any())) or self._independent(rows, by):
            return held
        onward = _ONWARD * self._heading(self.stepper.accelerations)  # at an end of a dwell, only one way is held
        if (nearby := self._nearby(by, generic_vector(workspace.n) + onward, same_piece=True)) is None:
            return True
        entries = workspace.linearise(nearby).entries  # a smooth law has hardly begun there, so the pivot is fine
        return workspace.rank(entries, more, LEAST_PIVOT) == workspace.rank(entries, by, LEAST_PIVOT)

    def _heading(self, accelerations: Floats) -> Floats:
        """The way that it goes, or is about to go from rest, with a largest part of 1."""
        soon = self.state[self.system.V] + _SETTING_OUT / self.speed * np.nan_to_num(accelerations)
        heading: Floats = soon / (abs(soon).max() + TINY)
        return heading

    def _nearby(self, by: Flags, wish: Floats, same_piece: bool = False) -> Floats | None:
        """A state a little way off, as near to some direction as some rows allow. None if they allow nothing.

        With `same_piece` it stays short of the next break in a joint, such as the end of a cam's dwell.
        """
        workspace, direction = self.workspace, tangent(self.workspace, self.regular, by, wish)
        if (size := abs(direction).max()) < DEPENDENT:
            return None

        def moved(distance: float) -> Floats:
            state = self.regular.copy()
            state[self.system.Q] += distance / size * direction
            project(workspace, state, by & self.system.mask(*CONSTRAINTS, order=0))
            return state

        if not same_piece or not (breaks := self.system.cached(breaks_of)):
            return moved(_NEARBY[0])
        pieces = workspace.evaluate(breaks, moved(_NEARBY[-1]))
        return next(
            state for state in map(moved, _NEARBY) if np.array_equal(workspace.evaluate(breaks, state), pieces, True)
        )

    def _way_ahead(self, friction: Friction, balance: Balance) -> float:
        """The way of a slip that no force can change here, but that the motion leads to, as out of a dwell. Else 0."""
        workspace, standing = self.workspace, self.rows & ~self.started.moving_rows
        if self._independent(friction.rows, standing & ~self.system.mask("stick", "sign")):
            return 0.0
        heading = self._heading(balance.state[self.system.A])
        if (nearby := self._nearby(standing, heading)) is None:
            return 0.0
        onward = tangent(workspace, nearby, standing, heading)
        slip = (gradients(workspace, workspace.linearise(nearby).entries, friction.rows) @ onward).item()
        return float(np.sign(slip)) if abs(slip) > _RESTING else 0.0

    def is_led(self, friction: Friction) -> bool:
        """Whether the drives decide its slip, through the joints alone. At rest it then has no force, as in a sweep."""
        leading = self.rows & ~self.system.mask("stick", "sign", "stop")
        if not self.started.moving_rows.any() or self._independent(friction.rows, leading):
            return False
        decides_all = self.workspace.rank(self.entries, leading) == self.workspace.n  # as a cam does, in its dwell too
        return decides_all or self._independent(friction.rows, leading & ~self.started.moving_rows)

    def is_at_limit(self) -> bool:
        """Whether the drives have brought the closed gaps to a limit position, past which they would sink in."""
        closed, rank = np.zeros_like(self.rows), partial(self.workspace.rank, self.entries)
        closed[[gap.row for gap in self.gaps if self.rows[gap.row]]] = True
        driven, undriven = self.permanent, self.permanent & ~self.started.moving_rows
        return rank(driven | closed) - rank(driven) < rank(undriven | closed) - rank(undriven)

    def _rests_when_led(self, balance: Balance, friction: Friction) -> bool:
        return friction.caught is None and not balance.acceleration(friction).any() and self.is_led(friction)

    def _in_air(self, friction: Friction, touching: list[Gap]) -> bool:
        is_loose = friction.name in self.system.mechanism.plays and not self.rows[self.system.mask("centre")].any()
        own = [gap for gap in self.gaps if gap.name == friction.name and (is_loose or not gap.is_stop)]
        return bool(own) and not friction.is_sign and not any(gap in touching for gap in own)

    def gaps_at_rest(self) -> list[Gap]:
        return [gap for gap in self.gaps if self.rows[gap.row] or self._rests(gap)]

    def _rests(self, gap: Gap) -> bool:
        return bool(self.values[gap.row] < TOUCHING and abs(self.rates((gap.row,))[0]) <= _RESTING * self.speed)

    def contacts(self, also: Friction | None = None, margin: float = 1.0, gaps: list[Gap] | None = None) -> Contacts:
        """The parts as they touch and slip now, unless the `gaps` that touch are given.

        A friction is still if its slip is within `margin` times an idle one's, and `also` is so in any case.
        """
        gaps = self.gaps_at_rest() if gaps is None else gaps
        found = Contacts(gaps, [each for each in self.preloads if each is also or each in self.still], {})
        for friction in self.frictions:
            if self._in_air(friction, gaps):
                continue
            slip = self.rates(friction.rows)
            if friction is also or np.linalg.norm(slip) <= margin * idle_slip(friction) * self.speed:
                found.still.append(friction)
            else:
                found.sliding[friction] = _way(slip)
        return found

    # Changes. None reaches the stepper before `apply`.

    def close(self, gap: Gap) -> None:
        """Switch its row on, unless others keep it closed already. A wheel that touches grips in either case."""
        if gap not in self.touching:
            self.touching.append(gap)
        if self._independent((gap.row,), self.rows):
            self.rows[gap.row] = True
        self.rows[list(gap.others)] = True

    def open(self, gap: Gap) -> None:
        self.rows[[gap.row, *gap.others]] = False
        self.touching = [other for other in self.touching if other is not gap]

    def let_go(self) -> None:
        """Switch off every friction."""
        self.rows[[i for friction in self.still for i in friction.rows]] = False
        self.still, self.sliding, self.unmoved = {}, {}, []

    def match(self, contacts: Contacts) -> None:
        """Let each friction slide as it slips. Those that do not are idle, with no force."""
        self.let_go()
        self.sliding = dict(contacts.sliding)
        self.still = {friction: np.zeros(len(friction.rows)) for friction in contacts.still}

    def hold_still(self) -> None:
        """Switch on what rows are independent of the joints' frictions that are still."""
        for friction in self.still:
            if not friction.is_sign:
                self._hold(friction)

    def start_sliding(self, first: Friction) -> None:
        """An idle friction has a slip now, and so may others. A preload goes back to following its position."""
        for friction in list(self.still):
            slip = self.rates(friction.rows)
            if friction is first or np.linalg.norm(slip) > 0.5 * idle_slip(friction) * self.speed:
                del self.still[friction]
                self.rows[list(friction.rows)] = False
                if friction.caught is None:
                    self.sliding[friction] = _way(slip)

    def adopt(self, balance: Balance) -> Balance:
        """Take on a solution, or one like it whose shares will last longer. Returns the one taken."""
        balance = self._switch_to(balance)
        idle = [each for each in self.still if len(each.rows) == 1 and not self.rows[each.rows[0]]]
        helping = [each for each in idle if not balance.acceleration(each).any() and not self.is_led(each)]
        if helping and (full := balance.with_full_force({each: self._way_ahead(each, balance) for each in helping})):
            balance = self._switch_to(full)
        return balance

    def _switch_to(self, balance: Balance) -> Balance:
        """Switch on independent rows that give a solution's motion, and leave the other parts their share of it.

        Returns it with the load shared as those rows share it.
        """
        contacts, spare = balance.responses.contacts, frozenset[int]()
        for gap in contacts.gaps:
            self.open(gap)
        self.match(contacts)
        if shares := extreme_shares(balance.problem, balance.solution):
            moves = balance.solution.rates.any()  # on the point of breaking away, some shares may still hold
            spare, solution = min(shares, key=lambda share: share[1].rates.any() != moves)
            balance = replace(balance, solution=solution)
        touching = [gap for gap in contacts.gaps if not balance.acceleration(gap)[0] > 0]
        least = _UNLOADED * abs(balance.solution.forces).max(initial=0.0)
        loaded = [gap for gap in touching if balance.force(gap)[0] > least]
        for gap in (*loaded, *(gap for gap in touching if gap.others)):
            self.close(gap)
        for friction in contacts.still:
            self.still[friction] = _share(balance, friction)
        self.unmoved = [each for each in contacts.still if not balance.acceleration(each).any()]
        for friction in sorted(contacts.still, key=lambda each: -_reserve(balance, each)):
            if not balance.acceleration(friction).any() and _can_hold(balance, friction, least):
                self._hold(friction)
        for gap in sorted(touching, key=lambda gap: balance.places(gap)[0] in spare):
            self.close(gap)
        self.still |= {each: np.zeros(len(each.rows)) for each in self.still if self._rests_when_led(balance, each)}
        self.still = {each: share for each, share in self.still.items() if not self._in_air(each, self.touching)}
        self.sliding = {each: way for each, way in self.sliding.items() if not self._in_air(each, self.touching)}
        return balance

    def _hold(self, friction: Friction) -> None:
        for row in friction.rows:
            self.rows[row] = self._independent((row,), self.rows)
        self.still[friction] = np.where(self.rows[list(friction.rows)], 0.0, self.still[friction])

    def set_aside(self, parts: Contacts | None, until: float = 0.0) -> None:
        """Leave the guards of some parts unwatched until a time; with None, watch them all again."""
        aside = [*parts.gaps, *parts.still] if parts else []
        every: list[Gap | Friction] = [*self.gaps, *self.frictions, *self.preloads]
        for part in every:
            self.stepper.values[part.slack] = _ASIDE * (part in aside)
        self.stepper.values |= {REVIEWING: float(until > 0), REVIEW_TIME: until}
        self.stepper.bind()

    def _forces_of(self, still: dict[Friction, Floats], sliding: dict[Friction, float]) -> dict[Expr, float]:
        """The settings that give each friction its force."""
        values: dict[Expr, float] = {}
        for friction in (*self.frictions, *self.preloads):
            values[friction.sliding] = sliding.get(friction, 0.0)
            shares = still[friction].tolist() if friction in still else [0.0] * len(friction.rows)
            values |= dict(zip(friction.shares, shares))
            if friction.caught is not None:
                values[friction.caught] = float(friction in still)
        return values

    def apply(self) -> None:
        """Give the stepper its rows and settings."""
        stepper, workspace = self.stepper, self.workspace
        stepper.values |= self._forces_of(self.still, self.sliding)
        for gap in self.gaps:
            stepper.values |= {gap.open: float(not self.rows[gap.row]), gap.pushing: float(self.rows[gap.row])}
        for friction in (*self.frictions, *self.preloads):
            on = self.rows[list(friction.rows)]
            stepper.values[friction.stuck] = float(on.any())
            stepper.values[friction.idle] = float(friction in self.still and not on.all())
        assert isinstance(stepper.program, MotionProgram)
        indices = stepper.program.indices
        stepper.active[workspace.n : workspace.n + len(indices)] = self.rows[indices]
        stepper.flow.options[k.REDUNDANT] = workspace.rank(self.entries, self.rows) < np.count_nonzero(self.rows)
        stepper.bind()

    def record(self, step: int) -> None:
        """Log the state from a step on. In the reported forces, all that touches or stands still may carry load."""
        shown, still = self.rows.copy(), dict(self.still)
        standing = self.rows & ~self.started.moving_rows
        for gap in self.gaps:
            shown[gap.row] |= self.values[gap.row] < TOUCHING and self._held_still((gap.row,), standing)
        holding: dict[Gap | Friction, bool] = {gap: bool(shown[gap.row]) for gap in self.gaps}
        held = []
        for friction in (*self.frictions, *self.preloads):
            if friction in still and friction.caught is None and self.is_led(friction):
                holding[friction] = not still[friction].any()
                continue
            # A drive that is at rest holds one through a closed gap, as teeth with backlash do.
            by = self.rows if friction in self.unmoved and self._independent(friction.rows, standing) else standing
            if friction in still and self._held_still(friction.rows, by):
                held.append(friction)
            if not self._in_air(friction, self.touching):
                holding[friction] = friction in held
        idle: list[int] = []
        is_rubbing = any(not each.is_sign for each in (*self.sliding, *still) if not holding.get(each))
        for friction in held:
            shown[list(friction.rows)] = True
            if is_rubbing and len(friction.rows) == 1 and not self.rows[friction.rows[0]]:
                idle += friction.rows  # it keeps its share, since another might change a friction that slides
            else:
                still[friction] = np.zeros(len(friction.rows))
        settings = self._forces_of(still, self.sliding) | self._settings
        spare = [gap.row for gap in self.touching if self.frictions and not self.rows[gap.row]]
        unloaded = tuple(row for row in (*spare, *idle) if shown[row])
        unknowns = np.append(shown, self.base.active[self.workspace.m :])
        stage = Stage(self.base.values | settings, unknowns, spare=unloaded)
        self.log.stage(step, (shown.tobytes(), unloaded, *settings.values()), stage)
        self._note_sharing(step, bool(spare), [friction for friction in still if holding.get(friction)])
        clock = self.stepper.clock  # where nothing moves or pushes, the speed tells no time
        self.log.holding(clock, holding, _MOMENT * min(1 / self.speed, max(clock, _EARLY * self.duration)))

    def _note_sharing(self, step: int, spare_gaps: bool, held: list[Friction]) -> None:
        """Shares are open among spare gaps, and among frictions that hold, which matters only if another slides."""
        gaps = [gap for gap in self.gaps if gap in self.touching]
        names = []
        if self.sliding and any(len(each.rows) == 1 and not self.rows[each.rows[0]] for each in held):
            names = [gap.name for gap in gaps] + [each.name for each in held]
        elif spare_gaps:
            names = [gap.name for gap in gaps]
        self.sharing.append(Sharing(step, names, gaps, self.speed))


def _way(slip: Floats) -> float:
    return -1.0 if len(slip) == 1 and slip[0] < 0 else 1.0


def _share(balance: Balance, friction: Friction) -> Floats:
    """A friction's force as a share of its full one, positive where it opposes a growing slip."""
    if (acceleration := balance.acceleration(friction)).any():
        direction: Floats = acceleration / np.linalg.norm(acceleration)
        return direction
    force = balance.force(friction)
    return -force / max(balance.capacity(friction), float(np.linalg.norm(force)), TINY)


def _can_hold(balance: Balance, friction: Friction, least: float) -> bool:
    return balance.capacity(friction) > (0.0 if friction.is_sign else least)


def _reserve(balance: Balance, friction: Friction) -> float:
    """How much more load it could hold: the force that it has left, times its leverage on the motion."""
    leverage = np.diag(balance.problem.response)[balance.places(friction)].max() ** 0.5
    return float((balance.capacity(friction) - np.linalg.norm(balance.force(friction))) * leverage)
