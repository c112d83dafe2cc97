"""From polynomials to short SymPy expressions."""

import functools
import math
from collections.abc import Collection, Hashable, Mapping
from fractions import Fraction
from typing import Any

import sympy

from linkwright.symbolic.polynomials.budget import OPERATIONS, Exhausted
from linkwright.symbolic.polynomials.division import numerator, together
from linkwright.symbolic.polynomials.functions import Call, Root
from linkwright.symbolic.polynomials.ring import ROUNDING, Atom, Poly, Ring, Role, Variable
from linkwright.symbolic.printing.harmonics import Wave, waves
from linkwright.symbolic.printing.nesting import Factor, Monomial, Nester, whole_unit

_RECOGNISED = 1e-12  # a number this close to a simple fraction is that fraction, less a derivation's rounding
_LARGEST_WHOLE = 1e9  # above this, any number is close to a whole one
_LARGEST_NUMERATOR = 1e4  # and above this, a fraction reads worse than its decimal
Expr = Any  # SymPy has no type annotations
_IRRATIONAL = [sympy.pi, 1 / sympy.pi, sympy.pi**2, sympy.pi**-2, sympy.sqrt(2), sympy.sqrt(3)]


@functools.lru_cache(maxsize=4096)
def number(x: float, fractions: bool = False) -> Expr:
    """Exact if it is a simple fraction, or one times pi or a root. Without `fractions`, a decimal such as 0.4 stays."""
    if (ratio := _simple(x, 360 if fractions else 12)) is not None:
        is_decimal = 10**9 % ratio.denominator == 0
        if (
            not is_decimal
            or ratio.denominator == 1
            or (fractions and max(ratio.denominator, abs(ratio.numerator)) <= 360)
        ):
            return sympy.Rational(ratio)
    for constant in _IRRATIONAL:
        if (ratio := _simple(x / float(constant), 180 if constant is sympy.pi else 24)) and abs(ratio.numerator) < 720:
            return sympy.Rational(ratio) * constant
    return sympy.Float(f"{x:.14g}", 15)


def _simple(x: float, denominator: int) -> Fraction | None:
    ratio = Fraction(x).limit_denominator(denominator)
    small = abs(ratio.numerator) < (_LARGEST_WHOLE if ratio.denominator == 1 else _LARGEST_NUMERATOR)
    return ratio if small and math.isclose(x, ratio, rel_tol=_RECOGNISED) else None


def size(expression: Expr, known: dict[Expr, int] | None = None) -> int:
    """About how many operations it takes to write. A part that recurs is measured once, and counted each time."""
    known = {} if known is None else known
    if expression.args and expression not in known:
        known[expression] = max(1, len(expression.args) - 1) + sum(size(arg, known) for arg in expression.args)
    return known.get(expression, 0)


class Writer:
    """`fractions` writes 2/5 for 0.4, as suits a model whose figures are all symbols.

    `meanings` gives the expression for any variable that is not to be a plain symbol.
    """

    def __init__(self, ring: Ring, fractions: bool, meanings: Mapping[Variable, Expr] | None = None) -> None:
        self.ring, self.meanings, self._nester = ring, meanings or {}, Nester(ring.budget, fractions)
        self._factors: dict[Expr, Factor] = {}
        self._atoms: dict[Atom, tuple[Factor, float]] = {}
        self._waves: dict[tuple[bool, tuple[tuple[Atom, int], ...]], tuple[Factor, int]] = {}
        self._built: dict[Factor, Expr] = {}
        self._written: dict[Any, Expr] = {}
        self._multiples: dict[Hashable, tuple[float, Expr]] = {}
        self._count = 0

    def __call__(self, p: Poly, plain: bool = False) -> Expr:
        """`plain` favours a sum without brackets."""
        key = frozenset(p.terms.items()), plain
        if key not in self._written:
            ways = [p] if (joined := together(p)).terms.keys() == p.terms.keys() else [joined, p]
            self._written[key] = min((self._inner(way, plain) for way in ways), key=size)
            self.count(size(self._written[key]))
        return self._written[key]

    def multiple(self, p: Poly) -> list[Expr]:
        """Factors whose product is p. A long polynomial is written once, and then serves for all its multiples."""
        lead = p.terms[max(p.terms)]
        scale = max(lead.real, lead.imag, key=abs)
        if (key := (p / scale).key) not in self._multiples:
            self._multiples[key] = scale, self(p)
        first, expression = self._multiples[key]
        return [number(scale / first, fractions=True), expression]

    def count(self, operations: int) -> None:
        self._count += operations
        if self._count > OPERATIONS:
            raise Exhausted(f"the limit of {OPERATIONS} operations in its results")

    def symbol(self, variable: Variable) -> Expr:
        return self.meanings[variable] if variable in self.meanings else sympy.Symbol(variable.name)

    def normalised(self, equation: Poly, lengths: Collection[Variable]) -> Poly:
        """An equation scaled to whole numbers or, failing that, so that its highest power of the lengths has a 1."""
        terms, symbols = self._terms(equation), set(map(self.symbol, lengths))
        degrees = [sum(n for f, n in term.powers.items() if f.content in symbols) for term in terms]
        leading = [term for term, degree in zip(terms, degrees) if degree == max(degrees)]
        whole = whole_unit(terms) if self._nester.fractions or not any(degrees) else None
        scale = whole or max(abs(term.number) for term in leading)
        votes = [math.copysign(1, term.number) for term in leading]
        return equation / math.copysign(scale, sum(votes) or min(leading, key=lambda term: term.cost).number)

    def _terms(self, p: Poly) -> list[Monomial]:
        ring, terms = self.ring, dict[frozenset[tuple[Factor, float]], Monomial]()
        for monomial, group in p.grouped(lambda atom: atom.is_phase).items():
            scale, powers = 1.0, dict[Factor, float]()
            for atom, n in ring.factors(monomial):
                factor, k = self._atom(atom)
                power = n / 2 if atom.is_root else n
                scale, powers[factor] = scale * k**power, powers.get(factor, 0) + power
            phases = sorted(group.atoms)
            spectrum = {tuple(multiples): c for c, *multiples in zip(group.terms.values(), *map(group.powers, phases))}
            for c, product in waves(spectrum, ring.budget):
                every = dict(powers)
                for wave in product:
                    factor, sign = self._wave(wave, phases)
                    c, every[factor] = c * sign**wave.power, every.get(factor, 0) + wave.power
                every = self._with_tangents(every)
                # Different atoms can be written alike, so like terms may meet here.
                old = terms.pop(key := frozenset(every.items()), Monomial(0.0, every))
                if abs(total := old.number + c * scale) > ROUNDING * abs(old.number):
                    terms[key] = Monomial(total, old.powers)
        return list(terms.values())

    def _with_tangents(self, powers: dict[Factor, float]) -> dict[Factor, float]:
        for below, power in list(powers.items()):
            if power < 0 and below.content.func in (sympy.cos, sympy.sin):
                other, sense = (sympy.sin, 1) if below.content.func is sympy.cos else (sympy.cos, -1)
                above = self._factor(other(*below.content.args), below.role)
                if (shared := int(min(-power, powers.get(above, 0)))) > 0:
                    tangent = self._factor(sympy.tan(*below.content.args), below.role)
                    powers |= {below: power + shared, above: powers[above] - shared, tangent: sense * shared}
        return {factor: power for factor, power in powers.items() if power}

    def _factor(self, expression: Expr, role: Role) -> Factor:
        if expression not in self._factors:
            self._factors[expression] = Factor(expression, size(expression), role)
        return self._factors[expression]

    def _wave(self, wave: Wave, phases: list[Atom]) -> tuple[Factor, int]:
        key = wave.is_sine, tuple((z, n) for z, n in zip(phases, wave.multiples) if n)
        if key not in self._waves:
            angle = self.ring.total(z.args[0] * n for z, n in key[1])
            argument = self._inner(angle)
            flip = argument.could_extract_minus_sign()  # as SymPy would have it, without its search for special angles
            function = (sympy.sin if wave.is_sine else sympy.cos)(-argument if flip else argument, evaluate=False)
            self._waves[key] = self._factor(function, _role(angle)), -1 if flip and wave.is_sine else 1
        return self._waves[key]

    def _inner(self, p: Poly, plain: bool = False) -> Expr:
        return self._sum(self._nester.shortest(terms, plain)) if (terms := self._terms(p)) else sympy.S.Zero

    def _atom(self, atom: Atom) -> tuple[Factor, float]:
        """An atom as a factor and a number. For a root, they are those of what is under it."""
        if atom not in self._atoms:
            scale = 1.0
            if isinstance(atom, Variable):
                expression = self.symbol(atom)
            elif isinstance(atom, Call):
                expression = self._call(atom)
            else:
                assert isinstance(atom, Root)
                scale = whole_unit(self._terms(atom.args[0])) or 1 / atom.scale
                expression = self._inner(atom.args[0] / scale, plain=True)
            self._atoms[atom] = self._factor(expression, _role(atom)), scale
        return self._atoms[atom]

    def _call(self, atom: Call) -> Expr:
        if atom.name in ("atan2", "direction"):
            return sympy.atan2(*map(self._inner, self._without_scale(*atom.args)), evaluate=False)
        args = [self._fraction(arg) for arg in atom.args]
        if atom.name == "bracket":
            return args[0]
        if atom.name == "step":
            self.count(len(atom.data[0]))
            return _steps(args[0], *atom.data)
        return sympy.Pow(*args) if atom.name == "pow" else getattr(sympy, atom.name)(*args)

    def _fraction(self, p: Poly) -> Expr:
        """Over one denominator, unless that is much longer."""
        above, below = numerator(p)
        apart = self._inner(p)
        if not any(atom.is_root for atom, _ in self.ring.factors(below)) or len(above) > 100:
            return self._inner(p, plain=True)
        scale = whole_unit(self._terms(above)) or 1.0
        whole = self._inner(above / scale, plain=True) * self._inner(self.ring.number(scale).shifted(below))
        return whole if size(whole) <= size(apart) + 6 else apart

    def _without_scale(self, y: Poly, x: Poly) -> tuple[Poly, Poly]:
        """Two sides of a triangle, without the numbers and parameters that they have in common."""
        both = Poly(self.ring, x.terms | y.terms)
        ends = {atom: both.span(atom) for atom in both.atoms if atom.is_constant and not atom.is_phase}
        common = Poly(self.ring, {-sum(low * atom.unit for atom, (low, _) in ends.items()): 1.0})
        sizes = [abs(term.number) for side in (x, y) if side for term in self._terms(side)]
        common = (
            common.with_squares_opened()
            * (common.sign or 1)
            / (min(sizes) if max(sizes) < 25 * min(sizes) else max(sizes))
        )
        return y * common, x * common

    def _sum(self, terms: list[Monomial]) -> Expr:
        return sympy.Add(*map(self._product, terms))

    def _product(self, term: Monomial) -> Expr:
        self.ring.budget.spend(1)
        parts = [self._expression(factor) ** sympy.Rational(Fraction(n)) for factor, n in term.powers.items()]
        is_half = math.isclose(abs(term.number), 0.5) and any(f.role == Role.PARAMETER for f in term.powers)
        return sympy.Mul(number(term.number, self._nester.fractions or is_half), *parts)

    def _expression(self, factor: Factor) -> Expr:
        if isinstance(factor.content, list) and factor not in self._built:
            self._built[factor] = self._sum(factor.content)
        return self._built.get(factor, factor.content)


def _role(x: Atom | Poly) -> Role:
    return max((variable.role for variable in x.free), default=Role.PARAMETER)


def _steps(x: Expr, table: tuple[float, ...], values: tuple[float, ...] | None) -> Expr:
    """The value for the piece that holds x or, with no values, that piece's number. See `algebra.expr.piece_index`."""
    period, first, *ends = table
    turns = sympy.floor((x - number(first)) / number(period)) if period else 0
    if len(ends) == 1 and not values:
        return turns
    within = x - turns * number(period)
    conditions = [*(sympy.Lt(within, number(end), evaluate=False) for end in ends[:-1]), True]
    steps = sympy.Piecewise(*zip(map(number, values or range(len(ends))), conditions), evaluate=False)
    return steps if values else steps + turns * len(ends)
