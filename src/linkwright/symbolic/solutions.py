"""Input-output laws, written out: for a coordinate, or for any other quantity of the motion."""

import re
from functools import cached_property

import sympy

from linkwright.errors import AnalysisError, ModelError, listing, suggest
from linkwright.symbolic.coordinates.kinematics import Kinematics
from linkwright.symbolic.coordinates.laws import Laws
from linkwright.symbolic.coordinates.symbols import SUFFIXES
from linkwright.symbolic.polynomials import pfaffian
from linkwright.symbolic.polynomials.division import cancelled
from linkwright.symbolic.polynomials.elimination import Row, essential, unwrapped
from linkwright.symbolic.polynomials.functions import substitute
from linkwright.symbolic.polynomials.ring import Poly, Role, Variable
from linkwright.symbolic.printing.forms import Expr, Writer, size

_LAW_OPERATIONS = 1500  # a longer law is given in steps
_MERGED_TERMS = 200  # a longer law gains nothing by being multiplied out


def target_of(of: Kinematics, name: str) -> Variable | Poly:
    """The coordinate of that name or meaning, or else the quantity."""
    known = {of.unknowns[q].meaning: q for q in of.coordinates} | {q.name: q for q in of.coordinates}
    if (coordinate := known.get(of.names.respelled.get(name, name))) is not None:
        return coordinate
    model = of.reference.model
    try:
        measure = model.measure(name)
    except ModelError as error:
        hint = suggest(name, (q.name for q in of.coordinates)) if name.isidentifier() else str(error)
        raise ModelError(
            f"Cannot solve for '{name}': it is not a coordinate, an output or a quantity. {hint}"
        ) from None
    if not of.is_kinematic(measure.value):
        raise AnalysisError(f"Cannot solve for {name}: laws are for positions and their rates, and it is neither.")
    return of(measure.value)


def _untied(name: str) -> AnalysisError:
    return AnalysisError(f"Cannot solve for {name}: no constraint ties it to the other coordinates.")


class Solutions:
    def __init__(self, of: Kinematics, write: Writer, holonomic: list[Row]) -> None:
        self.of, self.write, self.holonomic = of, write, holonomic
        self.found: dict[str, Expr | None] = {}
        self.notes: list[str] = []
        self._rates: dict[Variable, Variable] = {}  # of each symbol for a drive, and of its speed

    def add(self, name: str, target: Variable | Poly) -> None:
        value = target if isinstance(target, Poly) else target**1
        is_motor = any(
            self._is_or_is_rate(value, self.of(motor.on.value)) for motor in self.of.mechanism.motors.values()
        )
        if isinstance(target, Poly):
            self._add_quantity(name, value, self._by_drives if is_motor else Laws(self.of, self.holonomic, value.free))
            return
        laws = self._by_drives if is_motor else Laws.toward(self.of, self.holonomic, target)
        if target not in laws.outputs and is_motor:  # a drive is on it too
            laws = Laws.toward(self.of, self.holonomic, target)
        if target not in laws.outputs:
            raise _untied(name)
        if (steps := laws.solve(target)) is None:
            self.notes.append(
                f"No closed form was found for {name}. It is given implicitly by the constraints, and "
                "'linkwright sweep' solves those in numbers."
            )
            self.found[name] = None
        else:
            *earlier, last = steps
            self._add_law(name, laws, {q: steps[q] for q in earlier}, steps[last])

    def _is_or_is_rate(self, value: Poly, position: Poly) -> bool:
        order = max((x.role for x in value.free), default=Role.POSITION)
        for role in (Role.SPEED, Role.ACCELERATION):
            position = self.of.rate(position) if order >= role else position
        return not cancelled(position - value)

    def _rate(self, p: Poly) -> Poly:
        return cancelled(self.of.rate(p) + p.ring.total(p.diff(x) * rate**1 for x, rate in self._rates.items()))

    @cached_property
    def _by_drives(self) -> Laws:
        """A motor's position follows from the path that the drives give. Each that is no coordinate gets a symbol."""
        of, ring, rows, driven = self.of, self.of.ring, list(self.holonomic), []
        for name, drive in of.mechanism.drives.items():
            on = of(drive.on.value)
            if coordinates := [q for q in of.coordinates if not on - q**1]:
                driven += coordinates
            else:
                symbol = of.names.new(drive.on.text if re.fullmatch(r"[\w.]+", drive.on.text) else name)
                value = ring.variable(symbol, Role.POSITION, on.value(ring.start), on.value(ring.near))
                self._rates[value] = speed = ring.variable(symbol + SUFFIXES[1], Role.SPEED)
                self._rates[speed] = ring.variable(symbol + SUFFIXES[2], Role.ACCELERATION)
                rows.append(Row(name, unwrapped(essential(on - value**1), of.coordinates)))
                self.notes.append(f"{symbol} stands for {drive.on.text}.")
        return Laws(of, rows, driven=driven)

    def _add_quantity(self, name: str, value: Poly, laws: Laws) -> None:
        steps, rates = dict[Variable, Poly](), self._rate_steps(value, laws)
        if not rates and any(not value - x**1 for x in (*self.of.speeds, *self.of.accelerations)):
            raise _untied(name)
        for q in sorted(value.free.union(*(rate.free for rate in rates.values())).intersection(laws.outputs)):
            if (more := laws.solve(q)) is None:
                self.notes.append(f"The law for {name} holds {q.name}, for which no closed form was found.")
            else:
                steps |= {x: step for x, step in more.items() if x not in steps}
        if rates:  # a rate is short in the positions, and very long in their laws
            *earlier, last = rates
            steps |= {x: rates[x] for x in earlier}
            self._add_law(name, laws, steps, substitute(value, {last: rates[last]}), longest=0)
        else:
            self._add_law(name, laws, steps, value)

    def _rate_steps(self, value: Poly, laws: Laws) -> dict[Variable, Poly]:
        """The outputs' speeds and accelerations that a value needs, from the rates of the constraints."""
        speed = self.of.speed
        speeds = [speed[q] for q in laws.outputs]
        if value.free.isdisjoint([*speeds, *(speed[v] for v in speeds)]):
            return {}
        solved = pfaffian.dependent_speeds([self._rate(row.value) for row in laws.rows], speeds, [])
        accelerations = {speed[v]: self._rate(law) for v, law in solved.items() if speed[v] in value.free}
        needed = value.free.union(*(law.free for law in accelerations.values()))
        return {v: law for v, law in solved.items() if v in needed} | accelerations

    def _add_law(
        self, name: str, laws: Laws, steps: dict[Variable, Poly], value: Poly, longest: int = _LAW_OPERATIONS
    ) -> None:
        """`value` holds the inputs, and the coordinates that the steps give."""
        written = {self.write.symbol(q): self.write(p) for q, p in steps.items()}
        law = self._joined(name, written, self.write(value), longest)
        if len(law) > 1:
            self.notes.append(f"The law for {name} is long, so it is given in steps: {listing(law)}.")
        elif steps and (merged := laws.merged(steps, value)) is not None and len(merged) < _MERGED_TERMS:
            law[name] = min(law[name], self.write(merged), key=size)
        self.found |= law

    def _joined(self, name: str, steps: dict[Expr, Expr], value: Expr, longest: int) -> dict[str, Expr]:
        """The value with the steps put in or, if that is too long, with the steps that it needs before it."""
        whole: dict[Expr, Expr] = {}
        last = sympy.Dummy()
        for symbol, step in (steps | {last: value}).items():
            self.of.ring.budget.spend(1)
            if size(step, {earlier: size(law) for earlier, law in whole.items()}) > longest:
                break
            whole[symbol] = step.xreplace(whole)
        if last in whole:
            return {name: whole[last]}
        needed = {name: value}
        for symbol in reversed(steps):
            if any(symbol in law.free_symbols for law in needed.values()):
                needed = {symbol.name: steps[symbol]} | needed
        return needed
