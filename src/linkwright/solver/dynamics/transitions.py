"""What happens to the active set when a guard fails: a gap closes or pulls, a slip ends, a friction cannot hold."""

from collections import deque
from functools import partial
from itertools import compress

import numpy as np

from linkwright import dimensions as dim
from linkwright import limits
from linkwright.algebra.calculus import dot
from linkwright.algebra.expr import Scalar
from linkwright.errors import AnalysisError, listing
from linkwright.forces.motors import RunningMotor
from linkwright.kernel.layout import Floats
from linkwright.results.motion import Event
from linkwright.solver.contact.complementarity import slipping
from linkwright.solver.contact.contact_forces import ContactForces
from linkwright.solver.contact.contact_problem import Contacts, no_consistent_contact
from linkwright.solver.contact.impacts import collide, open_shares
from linkwright.solver.dynamics.active_set import TOUCHING, ActiveSet
from linkwright.solver.dynamics.breakaway import time_unchanged
from linkwright.solver.singular.bridged_velocities import blow_on
from linkwright.solver.stepper import kink_event
from linkwright.solver.trajectory import Blow
from linkwright.solver.velocities import massless_motion
from linkwright.solver.workspace import Workspace
from linkwright.system.friction import Friction
from linkwright.system.switching import Change, Gap, Guard, Switch
from linkwright.system.system import System

# In sizes of the mechanism:
_LAST_BOUNCE = 1e-12  # one that would rise less than this is not made
_LAST_SWING = 1e-9  # nor is a shorter swing about a preload. These die away far more slowly than bounces
# In the time that the mechanism takes to move by its own size:
_JUST_AFTER = 1e-7  # long enough to show which way a part at its limit goes, and too short to move anything
_SOON = 1e-4  # guards that fail this soon after a choice do not fit it
_NO_PROGRESS = 1e-3  # for _MOST_CHOICES choices in a row

_MOST_CHOICES = 200
_FIRST_RATTLES = 0.1  # of their limit: after so many, their pace so far is taken to go on
_STOPS_TOGETHER = 10.0  # the feet of one body stop at once, though one may slip this much faster than an idle one
_LEAST_TIME_SCALE = 1e-5  # of the clock: a moment ahead, on a shorter scale, would be lost in its rounding
_TILTED = 1e-7  # a contact whose other rows miss by more does not land flat
_NO_SPEED = 1e-10  # of the typical speed: an arrival so slow is rounding, and no impact


def no_consistent_friction(workspace: Workspace, names: list[str]) -> str:
    motors = workspace.mechanism.of_kind(RunningMotor)
    back = {name: workspace.constants([motors[name].back_efficiency])[0] for name in names if name in motors}
    if locking := [name for name, efficiency in back.items() if efficiency <= 0]:
        return (
            f"the load overruns {listing(locking)}, whose gearbox locks, so it jams. To lower a load smoothly, "
            "rotor_inertia times ratio^2 must be more than the load's inertia times the size of back_efficiency"
        )
    return (
        f"the friction at {listing(names)} has no consistent solution: the force that it adds raises the "
        "normal force without bound, so the mechanism jams. Lower the friction, or change the angle that wedges it"
    )


def _acceleration(system: System, gap: Gap) -> Scalar:
    return dot(dot(system.rows[gap.row].value))


class Transitions:
    """Keeps an active set right as a run goes on."""

    def __init__(self, active: ActiveSet) -> None:
        self.active, self.stepper = active, active.stepper
        self.workspace, self.system = active.workspace, active.system
        self._choices: deque[float] = deque(maxlen=_MOST_CHOICES)  # when each was made
        self._recoveries: deque[float] = deque(maxlen=3)
        self._rattles, self._began = 0, self.stepper.clock
        self._preloads = {preload.side: preload for preload in active.preloads}
        self._crossings: dict[Friction, deque[float]] = {preload: deque(maxlen=3) for preload in active.preloads}
        # A part with no mass has no acceleration once its contact is open, so closed gaps are then taken as given.
        self._gaps_given = bool(active.gaps and massless_motion(self.workspace, active.regular, active.permanent))

    def start(self) -> None:
        active = self.active
        closed = [gap for gap in active.gaps if active.rows[gap.row]]
        for gap in closed:
            active.open(gap)
        for gap in closed:
            active.close(gap)
        self._after_jump()
        self.stepper.project()
        active.rescale()
        active.record(0)

    def answer(self, guard: Guard, step: int) -> None:
        """Answer a guard that has failed, before step number `step` of the present chunk."""
        active = self.active
        active.look()
        active.rescale()
        if kinked := bool(self.stepper.kinks):
            self._log_kink()
            self._after_jump()
        if self._change(guard) or kinked:
            active.record(step)

    def _change(self, guard: Guard) -> bool:
        """False if the guard is no matter for the active set."""
        active, part = self.active, guard.part
        if isinstance(part, Gap | Friction) and part.name in self.workspace.mechanism.plays:
            self._refuse_long_rattle(part.name)
        if isinstance(part, Gap) and guard.change == Change.CLOSES:
            self._close(part)
        elif isinstance(part, Gap):
            self._release(part)
        elif isinstance(part, Friction) and guard.change == Change.SLIDES:
            active.start_sliding(part)
            active.apply()
        elif isinstance(part, Friction):
            self._choose(active.contacts(part, _STOPS_TOGETHER if len(part.rows) == 2 else 1.0))
        elif isinstance(part, Switch) and (preload := self._preloads.get(part.node)) and self._has_settled(preload):
            self._crossings[preload].clear()
            self._choose(active.contacts(preload))
        elif isinstance(part, Switch) and part.binds and any(map(self._feels_dwell, active.contacts().still)):
            self._choose(active.contacts())  # a dwell begins or ends
        elif part is None and guard.change == Change.REVIEW:
            self._choose(active.contacts(), is_review=True)
        else:
            return False
        return True

    def _feels_dwell(self, friction: Friction) -> bool:
        """With no row on, its slip may have died away with a piece of a law, or be about to begin with the next."""
        return not self.active.rows[list(friction.rows)].any()

    def review(self, step: int) -> None:
        """Choose for all the parts afresh, after a held value has changed."""
        active = self.active
        self.forget_choices()
        active.look()
        self._after_jump()  # first, since a friction that still held would drag its part to the new value
        if (contacts := active.contacts()).gaps and not contacts.still:
            self.stepper.project()
            active.rescale()
            self._choose(contacts)
        active.record(step)

    def forget_choices(self) -> None:
        """Those that were made for other forces say nothing of how long the next will last."""
        self._choices.clear()

    def recover(self, step: int) -> bool:
        """The stepper cannot go on with these parts as they are. Choose afresh; False if that was tried already."""
        active, clock = self.active, self.stepper.clock
        self._recoveries.append(clock)
        if len(self._recoveries) == self._recoveries.maxlen and self._recoveries[0] == clock:
            return False
        active.look()
        contacts = active.contacts()
        if not (np.isfinite(active.state).all() and (contacts.gaps or contacts.still)) or active.is_at_limit():
            return False
        try:
            self._choose(contacts)
        except AnalysisError as error:
            self.stepper.refusal = error
            return False
        active.record(step)
        return True

    def refusal(self, reason: str, parts: list[str], clock: float | None = None) -> AnalysisError:
        when = self.workspace.model.units.show(self.stepper.clock if clock is None else clock, dim.TIME, 9)
        return AnalysisError(f"At t = {when}, {reason}.", key=self.workspace.model.key_of(parts))

    # Stick and slip, and lift-off.

    @property
    def _time_scale(self) -> float:
        return max(min(1 / self.active.speed, max(self.active.duration, 1.0)), _LEAST_TIME_SCALE * self.stepper.clock)

    def _just_chosen(self) -> bool:
        return bool(self._choices) and self.stepper.clock - self._choices[-1] < _SOON * self._time_scale

    def forces(self, contacts: Contacts) -> ContactForces:
        active, rows = self.active, self.active.permanent.copy()
        if self._gaps_given:
            rows[[i for gap in contacts.gaps for i in (gap.row, *gap.others) if active.rows[i]]] = True
            contacts = contacts._replace(gaps=[])
        return ContactForces(self.stepper, rows, contacts)

    def _choose(self, contacts: Contacts, is_review: bool = False) -> None:
        """Decide for all the parts at once. If the last choice did not last, see ahead how long this one will."""
        active = self.active
        clock = self.stepper.clock
        again = self._just_chosen()
        if is_review and not contacts.still:  # the short steps of a slow slip would bring one review after another
            again = False
        moment, forces = _JUST_AFTER * self._time_scale, self.forces(contacts)
        self._choices.append(clock)
        stalled = len(self._choices) == _MOST_CHOICES and clock - self._choices[0] < _NO_PROGRESS * self._time_scale
        if stalled or (balance := forces.just_after(active.state, moment)) is None:
            raise self._inconsistent(contacts)
        if gap := next(compress(forces.contacts.gaps, slipping(balance.problem, balance.solution)), None):
            raise self.refusal(no_consistent_contact(self.system, gap), [gap.name])
        balance = active.adopt(balance)
        active.apply()
        active.set_aside(forces.contacts if again else None)
        if again:
            most = max(active.duration - clock, 0.0) + 2 * moment
            lasts = time_unchanged(self.stepper, forces, balance, moment, most)
            active.set_aside(forces.contacts, clock + lasts)

    def _inconsistent(self, contacts: Contacts) -> AnalysisError:
        frictions = [*contacts.still, *contacts.sliding]
        if names := [each.name for each in frictions if not each.is_sign] or [each.name for each in frictions]:
            return self.refusal(no_consistent_friction(self.workspace, names), names)
        if rolling := [gap for gap in contacts.gaps if gap.others]:
            return self.refusal(no_consistent_contact(self.system, rolling[0]), [rolling[0].name])
        names = [gap.name for gap in contacts.gaps]
        return self.refusal(f"the mechanism is driven or jammed into {listing(names)}, and cannot give way", names)

    def _release(self, gap: Gap) -> None:
        touching = self.active.gaps_at_rest()
        if self._gaps_given:
            self.active.open(gap)
            touching.remove(gap)
            for wheel in [other for other in self.active.touching if other.others]:
                self.active.close(wheel)  # a spare one may now bear load, or lift off in its turn
        self._choose(self.active.contacts(gaps=touching))

    def _has_settled(self, preload: Friction) -> bool:
        """Whether the swings to both sides of a preload, which has just been crossed, have become too small to make."""
        active, crossings = self.active, self._crossings[preload]
        crossings.append(self.stepper.clock)
        if preload in active.still or len(crossings) < 3 or abs(active.values[preload.rows[0]]) > _LAST_SWING:
            return False
        swing = abs(active.rates(preload.rows)[0]) * (crossings[-1] - crossings[0]) / 4  # the height of a parabola
        return bool(swing < _LAST_SWING)

    # Jumps in velocity.

    def _energy(self, state: Floats) -> float:
        return float(self.workspace.evaluate([self.system.forces.energy], state)[0])

    def _after_jump(self) -> None:
        """Velocities are new, so each friction slides as it now slips, and any that does not may stick."""
        active = self.active
        active.let_go()
        active.match(active.contacts())
        active.hold_still()
        active.apply()
        active.set_aside(None)
        if not active.frictions:
            return
        self.stepper.project()  # which takes off what speed is left at the gaps that have closed
        active.look()
        active.rescale()
        if (contacts := active.contacts()).still:
            self._choose(contacts)
        else:
            active.match(contacts)
            active.apply()

    def _log_kink(self) -> None:
        state, system = self.active.state, self.system
        (clock, velocities), before = self.stepper.kinks.pop(), state.copy()
        before[system.V] = velocities
        drop = self._energy(before) - self._energy(state)
        before[system.V] -= state[system.V]  # the energy of the jump itself is lost (Carnot)
        lost = self._energy(before) - self.workspace.evaluate(system.forces.potential, before).sum()
        self.active.log.impact(kink_event(clock), drop, float(lost))

    def _close(self, struck: Gap) -> None:
        active = self.active
        if any(abs(active.values[i]) > _TILTED for i in struck.others):
            raise self.refusal(
                f"{struck.name} lands tilted, on an end that the model does not give. Set holds = true", [struck.name]
            )
        slow = max(_NO_SPEED * active.speed, np.sqrt(2 * _LAST_BOUNCE * active.acceleration))
        arrival = -active.rates((struck.row,))[0]
        if arrival > 0.1 * slow:
            self._impact(struck, arrival, slow)
            return
        active.close(struck)  # it only leans on it
        active.apply()
        self.stepper.project()
        active.look()
        self._choose(active.contacts(gaps=list(dict.fromkeys([*active.gaps_at_rest(), struck]))))

    def _refuse_long_rattle(self, name: str) -> None:
        self._rattles += 1
        most = limits.ROUGH_RATTLES if self.active.frictions else limits.RATTLES
        reach = (self.stepper.clock - self._began) * most / self._rattles
        if self._rattles >= _FIRST_RATTLES * most and self._began + reach < self.active.duration:
            shown = self.workspace.model.units.show(0.5 * reach, dim.TIME, 1)
            raise self.refusal(
                f"{name} rattles: at this pace the whole run would pass the limit of {most:,} impacts, slips and "
                f"lift-offs. Ask for about {shown}, lower the restitution, or keep a clearance at fewer joints",
                [name],
            )

    def _least_rebounds(self, gaps: list[Gap]) -> Floats:
        """The speeds at which some gaps would rise to their `last_bounce`, as their accelerations now are."""
        workspace, system, state = self.workspace, self.system, self.active.state.copy()
        heights = workspace.constants([gap.last_bounce for gap in gaps]) / system.size
        if not heights.any():
            return heights
        state[system.A] = self.stepper.accelerations
        opening = workspace.evaluate([system.cached(_acceleration, gap) for gap in gaps], state)
        return np.sqrt(2 * heights * np.fmax(-opening, 0.0))

    def _impact(self, struck: Gap, arrival: float, slow: float) -> None:
        active, workspace, system, clock = self.active, self.workspace, self.system, self.stepper.clock
        state = active.state
        touching = [g for g in active.gaps if g is struck or active.rows[g.row] or active.values[g.row] < TOUCHING]
        moving = active.contacts(gaps=touching)
        contacts = Contacts(touching, [each for each in (*moving.still, *moving.sliding) if not each.is_sign], {})
        active.let_go()
        for gap in active.gaps:
            active.open(gap)
        energy = self._energy(state)
        try:
            least = np.maximum(slow, self._least_rebounds(touching))
            blow_at = partial(
                collide, workspace, rows=active.rows, contacts=contacts, slow=slow, least=least, speed=active.speed
            )
            jump, lost = blow_on(self.stepper.bridging.bridge, state, blow_at)
        except AnalysisError as error:
            raise self.refusal(str(error), [struck.name]) from None
        state[system.V] += jump[system.A]
        self.stepper.load(state)
        stop = workspace.mechanism.stops.get(struck.name) if struck.is_stop else None
        dimension = stop.on.dimension if stop else dim.LENGTH
        speed = workspace.model.units.show(arrival * system.rows[struck.row].scale, dimension.rate(), 4)
        event = Event(kind="impact", at=clock, name=struck.name, message=f"impact at {struck.name}, at {speed}")
        blow = Blow(clock, jump, open_shares(workspace, active.entries, active.rows, touching))
        opening = active.rates(tuple(gap.row for gap in touching))
        for gap in compress(touching, opening <= slow):
            active.close(gap)
        creeping = (_NO_SPEED * active.speed < opening) & (opening <= slow)
        if creeping.any() and active.started.moving_rows.any():  # a drive does work in stopping those
            active.apply()
            self.stepper.project()
            active.look()
        active.log.impact(event, energy - self._energy(state), lost, blow)
        if struck not in active.touching:
            self._choices.clear()  # bounces come to an end, however fast they follow each other
        self._after_jump()
