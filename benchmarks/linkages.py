"""The mechanisms that move under forces, as plain data. The peers' models and the references are built from these.

Nothing here comes from Linkwright. Each is a tree of hinged links, closed by further hinges, with one freedom `s`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from benchmarks.jets import Jet, dyad, polar

G = 9.81
X, Y, Z = np.eye(3)


@dataclass(frozen=True)
class Link:
    """Hinged to its parent at `first`. Its frame has its origin there, and the world's axes at the start."""

    name: str
    parent: str
    first: str
    second: str
    mass: float
    inertia: float  # about the centre, across the line of its points; there is none about that line
    center: complex = 0.5  # as a multiple of the vector from `first` to `second`; imaginary is to its left
    axis: tuple[float, float, float] = (0, 0, 1)
    speed: float = 0.0  # of its hinge, at the start


@dataclass(frozen=True)
class Closure:
    """A hinge outside the tree."""

    link: str
    other: str
    at: str
    axis: tuple[float, float, float] = (0, 0, 1)


@dataclass(frozen=True)
class Spring:
    """From a fixed point to a point of a link that is hinged to the ground."""

    anchor: str
    link: str
    at: str
    stiffness: float
    free: float


@dataclass(frozen=True)
class Linkage:
    pose: Callable[[Jet], dict[str, Jet]]  # every point, in closed form
    start: float  # s
    links: list[Link]  # parents first
    closures: list[Closure]
    gravity: float = G  # toward -y
    torque: float = 0.0  # on the first link, whose angle is s
    spring: Spring | None = None
    planar: bool = True

    @cached_property
    def points(self) -> dict[str, np.ndarray]:
        """At the start, in the world."""
        return {name: self.vector(point.value) for name, point in self.pose(Jet(self.start)).items()}

    @cached_property
    def watched(self) -> dict[str, Link]:
        """The moving joints, each with a link that carries it."""
        carriers: dict[str, Link] = {}
        for link in self.links:
            carriers.setdefault(link.second, link)
        return carriers

    @cached_property
    def origins(self) -> dict[str, np.ndarray]:
        return {"ground": np.zeros(3)} | {link.name: self.points[link.first] for link in self.links}

    def vector(self, point: complex | np.ndarray) -> np.ndarray:
        return np.array([point.real, point.imag, 0.0]) if self.planar else np.array(point)

    def local(self, link: str, point: str) -> np.ndarray:
        return self.points[point] - self.origins[link]

    def center(self, link: Link) -> np.ndarray:
        span = self.local(link.name, link.second)
        return link.center.real * span + link.center.imag * np.cross(Z, span)

    def tensor(self, link: Link) -> np.ndarray:
        span = self.local(link.name, link.second)
        return link.inertia * (np.eye(3) - np.outer(span, span) / (span @ span))

    def pins(self) -> list[tuple[str, np.ndarray, str, np.ndarray]]:
        """The closures as pairs of points that coincide, in their links' frames. A hinge in space takes two."""
        return [
            (each.link, self.local(each.link, each.at) + shift, each.other, self.local(each.other, each.at) + shift)
            for each in self.closures
            for shift in ([np.zeros(3)] if self.planar else [np.zeros(3), np.array(each.axis)])
        ]


def _rod(name: str, parent: str, first: str, second: str, length: float = 1.0, **hinge: object) -> Link:
    """Uniform, at one kilogram a metre."""
    return Link(name, parent, first, second, length, length**3 / 12, **hinge)


def ladder(loops: int, speed: float = 1.0) -> Linkage:
    """Parallelograms in a row, upright at the start. Two of them are the double four-bar."""

    def pose(s: Jet) -> dict[str, Jet]:
        feet = {f"A{i}": Jet(complex(i)) for i in range(loops + 1)}
        return feet | {f"B{i}": polar(1, s) + i for i in range(loops + 1)}

    links, closures = [], []
    for i in range(loops + 1):
        links.append(_rod(f"crank{i}", "ground", f"A{i}", f"B{i}", speed=-speed))
        if i < loops:
            links.append(_rod(f"top{i + 1}", f"crank{i}", f"B{i}", f"B{i + 1}", speed=speed))
            closures.append(Closure(f"top{i + 1}", f"crank{i + 1}", f"B{i + 1}"))
    return Linkage(pose, np.pi / 2, links, closures)


def falling_rocker() -> Linkage:
    def pose(s: Jet) -> dict[str, Jet]:
        a, o4 = polar(1, s), Jet(4 + 0j)
        return {"O2": Jet(0j), "O4": o4, "A": a, "B": dyad(a, 4, o4, 3)}

    links = [
        _rod("crank", "ground", "O2", "A", 1),
        _rod("coupler", "crank", "A", "B", 4),
        _rod("rocker", "ground", "O4", "B", 3),
    ]
    return Linkage(pose, np.pi / 2, links, [Closure("coupler", "rocker", "B")])


def andrews() -> Linkage:
    def pose(s: Jet) -> dict[str, Jet]:
        a, b, f = Jet(-0.06934 - 0.00227j), Jet(-0.03635 + 0.03273j), polar(0.007, s)
        e = dyad(f, 0.028, b, 0.035)
        fixed = {"O": Jet(0j), "A": a, "B": b, "C": Jet(0.014 + 0.072j)}
        jaws = {"G": dyad(a, 0.04, e, 0.02), "H": dyad(e, 0.02, a, 0.04)}
        return fixed | jaws | {"F": f, "E": e, "D": b + (e - b) * ((0.018 + 0.02j) / 0.035)}

    links = [
        Link("crank", "ground", "O", "F", 0.04325, 2.194e-6, 0.00092 / 0.007),
        Link("rod", "crank", "F", "E", 0.00365, 4.410e-7, 0.0115 / 0.028),
        Link("plate", "ground", "B", "E", 0.02373, 5.255e-6, (0.01874 + 0.01043j) / 0.035),
        Link("upper_jaw", "ground", "A", "G", 0.0705, 1.169e-5, (0.02308 + 0.00916j) / 0.04),
        Link("upper_link", "upper_jaw", "G", "E", 0.00706, 5.667e-7, 0.00579 / 0.02),
        Link("lower_jaw", "ground", "A", "H", 0.05498, 1.912e-5, (0.01228 - 0.00449j) / 0.04),
        Link("lower_link", "lower_jaw", "H", "E", 0.00706, 5.667e-7, 0.00579 / 0.02),
    ]
    closures = [Closure(link, "plate", "E") for link in ("rod", "upper_link", "lower_link")]
    spring = Spring("C", "plate", "D", 4530, 0.07785)
    return Linkage(pose, -0.0617138900142764496, links, closures, gravity=0, torque=0.033, spring=spring)


def bricard() -> Linkage:
    def pose(a: Jet) -> dict[str, Jet]:
        """Its hinges turn by a and b in alternation, and the loop closes where (1 - sin a)(1 + sin b) = 1."""
        sin_b = (Jet(1.0) - a.sin()) ** -1 - 1
        cos_b = (Jet(1.0) - sin_b * sin_b) ** 0.5
        rod1, rod5 = a.cos() * X + a.sin() * Y, cos_b * Z - sin_b * Y
        p0, p5 = Jet(Z, 0 * Z, 0 * Z), Jet(Y + Z, 0 * Z, 0 * Z)
        p1, p4 = p0 + rod1, p5 - rod5
        p2, p3 = p1 + rod1 * sin_b - cos_b * Z, p4 + rod5 * a.sin() + a.cos() * X
        return {f"P{i}": point for i, point in enumerate([p0, p1, p2, p3, p4, p5])}

    # Two short branches from the ground are cheaper for a recursive method than one long one.
    links = [
        _rod("rod1", "ground", "P0", "P1", axis=(0, 0, 1)),
        _rod("rod2", "rod1", "P1", "P2", axis=(0, 1, 0)),
        _rod("rod3", "rod2", "P2", "P3", axis=(1, 0, 0)),
        _rod("rod5", "ground", "P5", "P4", axis=(1, 0, 0)),
        _rod("rod4", "rod5", "P4", "P3", axis=(0, 1, 0)),
    ]
    return Linkage(pose, 0.0, links, [Closure("rod3", "rod4", "P3", (0, 0, 1))], planar=False)
