"""The mechanism in its final coordinates: which they are, the constraints between them, and any quantity in them."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace

from linkwright.algebra import expr as ex
from linkwright.algebra.expr import Scalar
from linkwright.errors import AnalysisError, listing
from linkwright.symbolic.coordinates.closure import Closure
from linkwright.symbolic.coordinates.frames import Standing, Unknown
from linkwright.symbolic.coordinates.reference import Reference
from linkwright.symbolic.coordinates.symbols import SUFFIXES, Names, parameter_polynomials
from linkwright.symbolic.coordinates.wheels import along_wheels, without_turning
from linkwright.symbolic.functional import Local, time_derivative
from linkwright.symbolic.polynomials import functions as fn
from linkwright.symbolic.polynomials import pfaffian
from linkwright.symbolic.polynomials.budget import TooMuchWork
from linkwright.symbolic.polynomials.division import cancelled
from linkwright.symbolic.polynomials.elimination import (
    GENTLE,
    THOROUGH,
    Elimination,
    Row,
    constant,
    essential,
    linear,
    unwrapped,
)
from linkwright.symbolic.polynomials.graphs import Converter
from linkwright.symbolic.polynomials.ranks import gradients, independent
from linkwright.symbolic.polynomials.ring import Atom, Poly, Ring, Role, Variable
from linkwright.system.geometry import is_force

_THOROUGH_WORK = 150_000  # beyond this, one more coordinate reads better than what its elimination leaves


class Kinematics:
    def __init__(self, reference: Reference, ring: Ring, numeric: Collection[str], thorough: bool) -> None:
        """Without `thorough`, it adds a coordinate wherever to eliminate one would bring in a root or a divisor."""
        self.thorough = thorough and bool(reference.mechanism.coordinates)
        self.reference, self.ring, self.mechanism = reference, ring, reference.mechanism
        self.closure, self.names = Closure(reference), Names(self.mechanism)
        self.t = ring.variable("t", Role.TIME, 0.0)
        self.unknowns: dict[Variable, Unknown] = {}
        self.speed: dict[Variable, Variable] = {}  # the rate of each unknown, and of each rate
        known = parameter_polynomials(ring, self.mechanism, self.names, numeric) | {ex.t: self.t**1}
        self.convert = Converter(ring, known, self.rate, self.closure.anchors)
        self.forces: dict[str, Variable] = {}
        self.states = {name: ring.variable(self.names.new(name), Role.FORCE) for name in self.mechanism.states}
        self._add_unknowns()
        rows = [Row(name, self._inner(row)) for name, row in self.closure.rows()]
        rolling = [row for row in rows if any(x.role == Role.SPEED for x in row.value.free)]
        closing = [replace(row, value=essential(row.value)) for row in rows if row.value and row not in rolling]
        self.driven = self._driven()
        self._natural = sorted(
            self.unknowns, key=lambda q: (q not in self.named, q not in self.driven, self.unknowns[q].standing)
        )
        self.elimination = self._eliminate(Elimination([*self._definitions(), *closing]), rolling)
        self._settle()
        self.integrated: list[Row] = []
        while any(self._eliminate_by_integral(row) for row in rolling if row not in self.integrated):
            self._settle()
        rolling = [row for row in rolling if row not in self.integrated]
        self.constraints, self.rolling = self._independent(rolling)
        if len(self.coordinates) - len(self.constraints) - len(self.rolling) != reference.freedoms:
            raise AnalysisError(
                f"The constraints on {listing(q.name for q in self.coordinates)} are singular at every pose near the "
                "start, as with bars stretched in one line, so no independent set of them exists. Sketch another pose, "
                "or choose other coordinates."
            )

    def _add_unknowns(self) -> None:
        """The placement's unknowns, and the file's coordinates. Those of a sequence are both."""
        reference, found = self.reference, self.closure.placement.unknowns
        given = {unknown.name: unknown for unknown in found if unknown.standing == Standing.NAMED}
        self._defined = {}
        for name, measure in self.mechanism.coordinates.items():
            if name not in given:
                reading = reference.system.quantities.resolve(measure.value)
                given[name] = Unknown(name, measure.text, reading, measure.dimension.is_angular, Standing.NAMED)
                self._defined[given[name]] = measure.value
        every = [
            *(given[name] for name in self.mechanism.coordinates),
            *(u for u in found if u.standing > Standing.NAMED),
        ]
        values = reference.values([u.reading for u in every], [u.is_angle for u in every])
        for unknown, (start, near) in zip(every, values):
            name = (self.names.of_user if unknown.standing == Standing.NAMED else self.names.new)(unknown.name)
            q = self.ring.variable(name, Role.POSITION, start, near)
            self.speed[q] = v = self.ring.variable(name + SUFFIXES[1], Role.SPEED)
            self.speed[v] = self.ring.variable(name + SUFFIXES[2], Role.ACCELERATION)
            self.unknowns[q], self.convert.known[unknown.leaf] = unknown, q**1
        self.named = [q for q, unknown in self.unknowns.items() if unknown.standing == Standing.NAMED]

    def _definitions(self) -> list[Row]:
        gaps = {u.name: self._inner(u.leaf - self.closure.resolve(x, defining=True)) for u, x in self._defined.items()}
        return [Row(name, unwrapped(essential(gap), self.unknowns), defines=True) for name, gap in gaps.items()]

    def _inner(self, x: Scalar) -> Poly:
        """An expression in the placement's unknowns."""
        for quantity, leaf in self.closure.forces.items():
            if quantity.kind == "state":
                self.convert.known[leaf] = self.states[quantity.owner[0]] ** 1
            elif leaf not in self.convert.known:
                self.convert.known[leaf] = self.force(".".join((*quantity.owner, quantity.attribute)))
        return self.convert(x)

    def force(self, name: str) -> Poly:
        """A symbol for a force that the equations do not determine."""
        if name not in self.forces:
            self.forces[name] = self.ring.variable(self.names.new(name), Role.FORCE)
        return self.forces[name] ** 1

    def __call__(self, x: Scalar) -> Poly:
        """An expression of the model, or of its frames, in the final coordinates."""
        return self.final(self._inner(self.closure.resolve(x)))

    def is_kinematic(self, x: Scalar) -> bool:
        """Whether an expression of the model reads only positions and their rates."""
        quantities = (node.data for node in ex.nodes_of([x], ex.QUANTITY) if node.op == "leaf")
        return not any(map(is_force, quantities)) and not ex.kinds_of(x) & ex.SUPPLIED

    def final(self, p: Poly) -> Poly:
        for q in self.elimination.solved:
            for x, rate in ((q, v := self.speed[q]), (v, self.speed[v])):
                if rate not in self._changes and not p.free.isdisjoint((rate, self.speed.get(rate))):
                    self._changes[rate] = cancelled(self.rate(self._changes[x]))
        self._note_signs(p)
        return fn.substitute(p, self._changes)

    def _note_signs(self, p: Poly) -> None:
        """A root may become that of a square only in the final coordinates, as a distance does on a slide."""
        for atom in p.atoms:
            is_new = atom not in self._signed and not atom.free.isdisjoint(self._changes)
            if is_new and (not atom.is_root or any(power % 2 for power in p.powers(atom))):
                self._signed.add(atom)
                for arg in atom.args:
                    self._note_signs(arg)
                if atom.is_root:
                    self.convert.keep_positive(fn.split_square(self.final(atom.args[0]))[0])

    def _settle(self) -> None:
        self._changes = dict(self.elimination.solved)
        self._signed: set[Atom] = set()
        self.preferred = [q for q in self._natural if q not in self._changes]  # as independent ones, the best first
        self.coordinates = list(self.preferred)
        self.coordinates.sort(
            key=lambda q: (
                q not in self.named,
                self.unknowns[q].standing < Standing.OFFSET,
                q not in self.driven,
                q.index,
            )
        )
        self.speeds = [self.speed[q] for q in self.coordinates]
        self.accelerations = [self.speed[v] for v in self.speeds]

    def state(self, coordinates: Iterable[Variable]) -> tuple[Local, tuple[Poly, ...]]:
        """The local tuple of some coordinates, and their accelerations."""
        rows = [(q**1, self.speed[q] ** 1, self.speed[self.speed[q]] ** 1) for q in coordinates]
        q, v, a = zip(*rows) if rows else ((), (), ())
        return Local(self.t**1, q, v), a

    def rate(self, p: Poly) -> Poly:
        moving = [q for q in self.unknowns if q in p.free or self.speed[q] in p.free]
        rate: Poly = time_derivative(p, *self.state(moving))
        return rate

    def scales(self, variables: Iterable[Variable]) -> dict[Variable, float]:
        return {q: 1.0 if self.unknowns[q].is_angle else self.reference.system.size for q in variables}

    def _driven(self) -> set[Variable]:
        drives = [
            self._inner(self.closure.resolve(drive.on.value, defining=True))
            for drive in self.mechanism.actuators.values()
        ]
        moved = [on.free.intersection(self.unknowns) for on in drives]
        readings = [
            self.reference.system.quantities.resolve(drive.on.value) for drive in self.mechanism.actuators.values()
        ]
        named = {q for q in self.named if self.unknowns[q].reading in readings}
        return named | {q for held in moved if len(held) == 1 for q in held}

    def _eliminate(self, system: Elimination, rolling: list[Row]) -> Elimination:
        """Remove every unknown that the file's coordinates determine. With none, only those that no joint names."""
        others = system.remove(self._natural[len(self.named) :][::-1], GENTLE[:1])
        slopes = gradients([row.value for row in system.rows], self.scales([*others, *self.named]))
        bound = [q for q, adds in zip(others, independent(slopes.T)) if adds]
        counted = self._counted(system, rolling)
        for rules in THOROUGH if self.thorough else ():
            with suppress(TooMuchWork), self.ring.budget.allowing(_THOROUGH_WORK):
                trial = system.copy()
                if not trial.remove(bound, rules) and counted.isdisjoint(trial.wrapping()):
                    return trial
        while True:
            trial = system.copy()
            trial.remove([q for q in bound if self.unknowns[q].standing > Standing.JOINT], GENTLE)
            trial.remove(bound, GENTLE if self.named else [constant])
            if not (jumping := counted.intersection(trial.wrapping())):
                return trial
            bound = [q for q in bound if q not in jumping]

    def _counted(self, system: Elimination, rolling: list[Row]) -> set[Variable]:
        """The unknowns whose whole turns matter, to a spring, a load, a screw or a gear. An atan2 would lose them."""
        read = [x for element in self.mechanism.applied for x in element.felt]
        read += [state.rate for state in self.mechanism.states.values()]
        holders = [self._inner(self.closure.resolve(x)) for x in read] + [row.value for row in system.rows]
        for row in rolling:
            holders += [
                q**1
                for q in self.unknowns
                if row.value.diff(self.speed[q]).is_constant and self.speed[q] in row.value.free
            ]
        holders = [fn.substitute(p, system.solved) for p in holders]
        return {q for q in self.unknowns if any(_holds_bare(p, q) for p in holders if q in p.free)}

    def form(self, row: Poly) -> dict[Variable, Poly]:
        """A row that is linear in the speeds, as the coefficient of each differential."""
        form = {q: row.diff(v) for q, v in zip(self.coordinates, self.speeds)}
        return form | {self.t: fn.substitute(row, dict.fromkeys(self.speeds, self.ring.zero))}

    def integral(self, row: Poly) -> Poly | None:
        """The equation in positions that a row in speeds comes to, from the start pose."""
        if not row or (found := pfaffian.integral(self.form(pfaffian.cleared(row)))) is None:
            return None
        start = {x: self.ring.number(self.ring.start[x]) for x in (self.t, *self.coordinates)}
        return found - fn.substitute(found, start)

    def integrals(self) -> dict[Row, Poly | None]:
        """Of each row in speeds, with the help of the coordinates that other rows hold still."""
        found: dict[Row, Poly | None] = dict.fromkeys(self.rolling)
        held = Elimination(list(self.constraints))
        while True:
            held.remove(self.coordinates, [constant])
            still = held.solved | {self.speed[q]: self.ring.zero for q in held.solved}
            tried = {row: self.integral(fn.substitute(row.value, still)) for row in found if found[row] is None}
            if not (new := {row: p for row, p in tried.items() if p is not None}):
                return found
            found |= new
            held.rows += [Row(row.name, p) for row, p in new.items()]

    def _eliminate_by_integral(self, row: Row) -> bool:
        """Remove an unknown that the integral gives or, in a file with no coordinates, one that it holds still."""
        extra = [q for q in self.preferred[::-1] if q not in self.named]
        if not extra or (found := self.integral(self.final(row.value))) is None:
            return False
        if solution := Elimination([Row(row.name, found)]).find(extra, [linear(True) if self.named else constant]):
            self.elimination.apply(*solution)
            self.integrated.append(row)
        return solution is not None

    def _independent(self, rolling: list[Row]) -> tuple[list[Row], list[Row]]:
        """The rows in positions and the rows in speeds that add something, the shortest first."""
        closing = sorted(self.elimination.rows, key=lambda row: len(row.value))
        rolling = [replace(row, value=self.final(row.value)) for row in rolling]
        names = [row.name for row in rolling]
        rolling.sort(key=lambda row: (names.index(row.name), [v not in row.value.free for v in self.speeds]))
        wheels = {name: joint.wheel for name, joint in self.mechanism.joints.items() if joint.wheel}
        radii = {name: self(wheel.radius) for name, wheel in wheels.items() if not wheel.is_ball}
        rolling = along_wheels(without_turning(rolling, self.speeds), radii, self.speeds)
        rolling = [replace(row, value=pfaffian.cleared(row.value)) for row in rolling]
        scales = {self.speed[q]: scale for q, scale in self.scales(self.coordinates).items()}
        adds = independent(
            gradients([*(self.rate(row.value) for row in closing), *(row.value for row in rolling)], scales)
        )
        kept = {row for row, new in zip([*closing, *rolling], adds) if new}
        self.redundant = [row for row in (*closing, *rolling) if row.value and row not in kept]
        rolling = [row for row in rolling if row in kept]
        if any(not row.value.free.isdisjoint(self.speeds) for row in self.redundant):
            values = pfaffian.without_factors([row.value for row in rolling], self.speeds)
            rolling = [row if p is row.value else Row(row.name, p) for row, p in zip(rolling, values)]
        return [row for row in self.elimination.rows if row in kept], rolling


def _holds_bare(p: Poly, x: Variable) -> bool:
    """Whether x stands anywhere but in its own sine and cosine."""
    own = fn.phase_of(x)
    return any(atom is x or (atom is not own and any(_holds_bare(arg, x) for arg in atom.args)) for atom in p.atoms)
