"""Sparse polynomials, with negative powers too, in variables and in a few functions of other polynomials.

A sine or cosine is held as powers of exp(i angle). So sin^2 + cos^2 = 1 and the angle sums need no rules, equal
expressions have equal terms, and a factor such as cos(theta) divides out by long division.
A monomial is one integer with a signed field for each atom's power, so that monomials multiply by adding.
With the ring's `bias` added no field is negative, so that a mask can pick out any of them.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, KeysView
from enum import IntEnum
from functools import cached_property
from typing import TypeVar

from linkwright.symbolic.polynomials.budget import ATOMS, POWER, Budget, Exhausted

ROUNDING = 1e-11  # a sum this much smaller than its last term has cancelled
QUARTER_TURN_ROUNDING = 1e-14  # what a few products leave of cos(90 deg), beside a unit
SIGNIFICANT = 1e-7  # a value below this share of its terms may be zero: on a fold, a pose has only half its digits
_KEY_DIGITS = 11  # those that ROUNDING leaves
_BITS = 16
_FIELD, _HALF = (1 << _BITS) - 1, 1 << _BITS - 1
Terms = dict[int, complex]
Pose = dict["Atom", complex]  # the variables' values; those of other atoms are added as they are needed
A = TypeVar("A", bound="Atom")


class Role(IntEnum):
    PARAMETER = 0
    TIME = 1
    POSITION = 2
    SPEED = 3
    ACCELERATION = 4
    FORCE = 5  # a multiplier, or a force that the equations do not determine


class Atom:
    """A factor of monomials."""

    is_phase = is_root = False

    def __init__(self, ring: Ring, *args: Poly) -> None:
        self.ring, self.args, self.index = ring, args, len(ring.atoms)
        if self.index >= ATOMS:
            raise Exhausted(f"the limit of {ATOMS} symbols")
        self.unit = 1 << _BITS * self.index
        self.free: frozenset[Variable] = frozenset().union(*(arg.free for arg in args))
        ring.atoms.append(self)
        ring.bias += _HALF * self.unit

    def __lt__(self, other: Atom) -> bool:  # an atom is made after those in its arguments
        return self.index < other.index

    def __pow__(self, power: int) -> Poly:
        return Poly(self.ring, {power * self.unit: 1.0})

    @cached_property
    def is_constant(self) -> bool:
        return all(variable.role == Role.PARAMETER for variable in self.free)

    def growth(self, variable: Variable) -> Poly:
        """Its derivative, divided by itself."""
        raise NotImplementedError

    def value(self, pose: Pose) -> complex:
        raise NotImplementedError

    def rebuilt(self, args: list[Poly], power: int) -> Poly:
        """A power of the same function of other arguments."""
        raise NotImplementedError


class Variable(Atom):
    def __init__(self, ring: Ring, name: str, role: Role) -> None:
        super().__init__(ring)
        self.name, self.role, self.free = name, role, frozenset([self])

    def growth(self, variable: Variable) -> Poly:
        return self**-1

    def value(self, pose: Pose) -> complex:
        return 0.0


class Ring:
    """The atoms of one derivation, with its budget, and two poses that decide signs and branches."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.atoms: list[Atom] = []
        self.roots: list[Atom] = []
        self.bias = 0
        self.start: Pose = {}
        self.near: Pose = {}  # close to the start, and nothing special
        self._interned: dict[Hashable, Atom] = {}
        self._factors: dict[int, tuple[tuple[Atom, int], ...]] = {}
        self._seen: set[int] = set()
        self.zero, self.one = Poly(self, {}), Poly(self, {0: 1.0})
        self.largest = self.zero

    def number(self, x: complex) -> Poly:
        return Poly(self, {0: x} if x else {})

    def variable(self, name: str, role: Role, start: float = 0.0, near: float | None = None) -> Variable:
        variable = Variable(self, name, role)
        self.start[variable], self.near[variable] = start, start if near is None else near
        return variable

    def interned(self, key: Hashable, make: Callable[[], A]) -> A:
        if key not in self._interned:
            self._interned[key] = make()
        return self._interned[key]  # type: ignore[return-value]

    def factors(self, monomial: int) -> tuple[tuple[Atom, int], ...]:
        """A monomial's atoms, with their powers."""
        known = self._factors.get(monomial)
        if known is None:
            found, rest = [], monomial
            while rest:
                index = ((rest & -rest).bit_length() - 1) // _BITS
                power = (((rest >> _BITS * index) + _HALF) & _FIELD) - _HALF
                found.append((self.atoms[index], power))
                rest -= power << _BITS * index
            known = self._factors[monomial] = tuple(found)
            self.count_new([monomial])
        return known

    def count_new(self, monomials: Iterable[int]) -> None:
        """A monomial counts as work when it is first looked into."""
        before = len(self._seen)
        self._seen.update(monomials)
        self.budget.spend(len(self._seen) - before)

    def total(self, parts: Iterable[Poly]) -> Poly:
        terms: Terms = {}
        for part in parts:
            accumulate(terms, part.terms)
            self.budget.spend(len(part.terms), len(terms))
        return Poly(self, terms)

    def costly_parameters(self) -> list[str]:
        """The parameters in the largest polynomial so far, those in most of its terms first."""
        counts: Counter[str] = Counter()
        self.budget = Budget(math.inf)
        for monomial in list(self.largest.terms)[:: 1 + len(self.largest.terms) // 2000]:
            held = {variable for atom, _ in self.factors(monomial) for variable in atom.free}
            counts.update(variable.name for variable in sorted(held) if variable.role == Role.PARAMETER)
        return [name for name, _ in counts.most_common()]


def accumulate(terms: Terms, more: Terms, shift: int = 0, scale: complex = 1.0) -> None:
    """Add `more`, times a monomial and a number, to `terms`."""
    for monomial, c in more.items():
        monomial += shift
        c *= scale
        old = terms.get(monomial)
        if old is None:
            terms[monomial] = c
        elif abs(new := old + c) > ROUNDING * abs(c):
            terms[monomial] = new
        else:
            del terms[monomial]


class Poly:
    def __init__(self, ring: Ring, terms: Terms) -> None:
        self.ring, self.terms = ring, terms
        self._spans: dict[Atom, tuple[int, int]] = {}

    def __len__(self) -> int:
        return len(self.terms)

    def __add__(self, other: Poly | complex) -> Poly:
        more = other if isinstance(other, Poly) else self.ring.number(other)
        if not more.terms or not self.terms:
            return self if self.terms else more
        terms = dict(self.terms)
        accumulate(terms, more.terms)
        self.ring.budget.spend(len(more), len(terms))
        return Poly(self.ring, terms)

    __radd__ = __add__

    def __neg__(self) -> Poly:
        return self * -1.0

    def __sub__(self, other: Poly | complex) -> Poly:
        return self + -other

    def __rsub__(self, other: complex) -> Poly:
        return -self + other

    def __mul__(self, other: Poly | complex) -> Poly:
        ring = self.ring
        if not isinstance(other, Poly):
            return Poly(ring, {m: c * other for m, c in self.terms.items()} if other else {})
        short, long = (self, other) if len(self) < len(other) else (other, self)
        terms: Terms = {}
        for monomial, c in short.terms.items():
            accumulate(terms, long.terms, monomial, c)
            ring.budget.spend(len(long), len(terms))
        product = Poly(ring, terms)
        if len(terms) > len(ring.largest):
            ring.largest = product
        if terms and ring.roots and any(atom.is_root and atom in long.atoms for atom in short.atoms):
            return product.with_squares_opened()
        return product

    __rmul__ = __mul__

    def __truediv__(self, number: complex) -> Poly:
        return self * (1 / number)

    def __pow__(self, power: int) -> Poly:
        result = self if power else self.ring.one
        for _ in range(power - 1):
            result = result * self
            result.check_powers()
        return result

    def with_squares_opened(self) -> Poly:
        """With the square of each root replaced by what is under it."""
        for atom in sorted(self.atoms, reverse=True):
            if atom.is_root and self.span(atom)[1] > 1:
                opened = (
                    part.shifted(min(n, n % 2) * atom.unit) * atom.args[0] ** max(n // 2, 0)
                    for n, part in self.collect(atom).items()
                )
                return self.ring.total(opened).with_squares_opened()
        return self

    def shifted(self, monomial: int) -> Poly:
        return Poly(self.ring, {m + monomial: c for m, c in self.terms.items()})

    @cached_property
    def atoms(self) -> KeysView[Atom]:
        """In the order in which its terms bring them."""
        ring, bias, unmet = self.ring, self.ring.bias, -1
        ring.count_new(self.terms)
        found: dict[Atom, None] = {}
        for monomial in self.terms:
            new = ((monomial + bias) ^ bias) & unmet
            while new:
                atom = ring.atoms[((new & -new).bit_length() - 1) // _BITS]
                found[atom] = None
                unmet ^= _FIELD * atom.unit
                new &= unmet
        return found.keys()

    def powers(self, atom: Atom) -> list[int]:
        """An atom's power in each term."""
        if atom not in self.atoms:
            return [0] * len(self)
        bias, shift = self.ring.bias & ((atom.unit << _BITS) - 1), _BITS * atom.index
        return [((monomial + bias) >> shift & _FIELD) - _HALF for monomial in self.terms]

    @cached_property
    def free(self) -> frozenset[Variable]:
        return frozenset().union(*(atom.free for atom in self.atoms))

    @property
    def is_constant(self) -> bool:
        return all(atom.is_constant for atom in self.atoms)

    @property
    def is_number(self) -> bool:
        return not any(self.terms)

    @property
    def is_symbol(self) -> bool:
        return len(self.free) == 1 and self.terms == {next(iter(self.free)).unit: 1.0}

    @cached_property
    def key(self) -> Hashable:
        """Equal for polynomials that differ only by rounding."""
        size = max(map(abs, self.terms.values()), default=1.0)
        rounded = (
            (m, round(c.real / size, _KEY_DIGITS), round(c.imag / size, _KEY_DIGITS)) for m, c in self.terms.items()
        )
        return f"{size:.{_KEY_DIGITS}e}", frozenset(rounded)

    def span(self, atom: Atom) -> tuple[int, int]:
        """The least and greatest power of an atom."""
        if atom not in self._spans:
            powers = self.powers(atom) or [0]
            self._spans[atom] = min(powers), max(powers)
        return self._spans[atom]

    def check_powers(self) -> None:
        """Stop before a power could spill into the next atom's bits."""
        if any(abs(end) > POWER for atom in self.atoms for end in self.span(atom)):
            raise Exhausted(f"the limit of {POWER} on a power")

    def collect(self, atom: Atom) -> dict[int, Poly]:
        """The coefficient of each power of an atom."""
        levels: dict[int, Terms] = {}
        for (monomial, c), power in zip(self.terms.items(), self.powers(atom)):
            levels.setdefault(power, {})[monomial - power * atom.unit] = c
        return {power: Poly(self.ring, terms) for power, terms in levels.items()}

    def grouped(self, inside: Callable[[Atom], bool]) -> dict[int, Poly]:
        """Polynomials in the atoms that are `inside`, by the monomial in the others that each multiplies."""
        groups: dict[int, Terms] = {}
        for (monomial, c), outer in zip(self.terms.items(), self._parts(lambda atom: not inside(atom))):
            groups.setdefault(outer, {})[monomial - outer] = c
        self.ring.budget.spend(len(self))
        return {outer: Poly(self.ring, terms) for outer, terms in groups.items()}

    def _parts(self, chosen: Callable[[Atom], bool]) -> list[int]:
        """Each term's monomial in the chosen atoms alone."""
        bias, mask = self.ring.bias, _FIELD * sum(atom.unit for atom in self.atoms if chosen(atom))
        kept_bias = bias & mask
        return [((monomial + bias) & mask) - kept_bias for monomial in self.terms]

    def conjugate(self) -> Poly:
        phases = self._parts(lambda atom: atom.is_phase)
        return Poly(self.ring, {m - 2 * phase: c.conjugate() for (m, c), phase in zip(self.terms.items(), phases)})

    def diff(self, by: Poly | Variable) -> Poly:
        variable = by if isinstance(by, Variable) else next(iter(by.free))
        self.ring.budget.spend(0)
        if variable not in self.free:
            return self.ring.zero
        return self.ring.total(
            Poly(self.ring, {m: n * c for (m, c), n in zip(self.terms.items(), self.powers(atom)) if n})
            * atom.growth(variable)
            for atom in self.atoms
            if variable in atom.free
        )

    def _term_values(self, pose: Pose) -> list[complex]:
        self.ring.budget.spend(len(self))
        try:
            for atom in self.atoms:
                if atom not in pose:
                    pose[atom] = atom.value(pose)
            return [c * math.prod(pose[a] ** n for a, n in self.ring.factors(m)) for m, c in self.terms.items()]
        except (ArithmeticError, ValueError):
            return [math.nan]

    def value(self, pose: Pose) -> float:
        return sum(self._term_values(pose)).real

    def sign_at(self, pose: Pose) -> int:
        """0 where it is lost in the rounding of its terms, or has no value."""
        values = self._term_values(pose)
        value = sum(values).real
        return int(math.copysign(1, value)) if abs(value) > SIGNIFICANT * sum(map(abs, values)) else 0

    @property
    def sign(self) -> int:
        """At the start or, if it vanishes there, close by."""
        return self.sign_at(self.ring.start) or self.sign_at(self.ring.near)
