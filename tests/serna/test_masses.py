"""Equivalent masses have the link's mass, centre and inertia, and give the kernel's mass matrix."""

import numpy as np
import pytest
import sympy
from support.examples import example

import linkwright as lw
from linkwright import serna
from linkwright.solver.kinematics.assembly import assemble
from linkwright.system.compile.programs import MassMatrix


def moments(masses):
    """The mass, centre and central inertia, with each line integrated by Simpson's rule, which is exact here."""
    lumps = [(masses.on_points[name], place) for name, place in masses.points.items()]
    for (a, b), m in masses.on_lines.items():
        A, B = masses.points[a], masses.points[b]
        lumps += [(m / 6, A), (2 * m / 3, (A + B) / 2), (m / 6, B)]
    mass = sum(m for m, _ in lumps)
    center = sum(m * p for m, p in lumps) / mass
    return mass, center, sum(m * abs(p - center) ** 2 for m, p in lumps)


def test_a_uniform_rod_is_all_spread_mass():
    rod = serna.equivalent_masses({"A": (0, 0), "B": (3, 4)}, 6, (1.5, 2), 6 * 25 / 12)
    assert rod.on_points == pytest.approx({"A": 0, "B": 0}, abs=1e-14)
    assert rod.on_lines == pytest.approx({("A", "B"): 6})
    assert rod.matrix == pytest.approx(np.array([[2, 1], [1, 2]]))


def test_a_mass_at_the_middle_needs_negative_masses_at_the_ends():
    link = serna.equivalent_masses({"A": 0, "B": 1}, 2, 0.5, 0)
    assert link.on_points == pytest.approx({"A": -0.5, "B": -0.5})
    assert link.on_lines["A", "B"] == pytest.approx(3)


@pytest.mark.parametrize("count", [2, 3])
def test_any_link_keeps_its_mass_centre_and_inertia(count):
    random = np.random.default_rng(count)
    for _ in range(50):
        *places, center = random.normal(size=(count + 1, 2)) @ [1, 1j]
        mass, inertia = random.uniform(0.1, 5, 2)
        masses = serna.equivalent_masses(dict(zip("ABC", places)), mass, center, inertia)
        assert len(masses.points) == 3
        assert moments(masses) == pytest.approx((mass, center, inertia), rel=1e-9)


@pytest.mark.parametrize("points", [{"A": 0}, {"A": 1, "B": 1}, {"A": 0, "B": 1, "C": 2}])
def test_points_that_span_nothing_are_refused(points):
    with pytest.raises(lw.ModelError, match="points"):
        serna.equivalent_masses(points, 1, 0, 1)


@pytest.mark.parametrize("name", ["andrews", "falling_rocker", "two_bar", "three_cranks", "sleigh"])
def test_the_mass_matrix_is_the_kernels(name):
    model = example(name)
    assembly, linkage = assemble(model), serna.Linkage(model)
    system, mass = assembly.workspace.system, assembly.workspace.system.cached(MassMatrix)
    M = np.zeros(mass.M.shape)
    M[mass.M.rows, mass.M.columns] = mass.function.at(mass.function.bind(assembly.workspace.values), assembly.state)
    names = [f"{q.data[1]}.{'xy'[i % 2]}" for i, q in enumerate(system.q)]
    order = [names.index(coordinate) for coordinate in linkage.coordinates]
    assert len(order) == len(names)
    in_kilograms = M[np.ix_(order, order)] * system.forces.unit / system.size**2
    assert in_kilograms == pytest.approx(linkage.M, abs=1e-13 * linkage.M.max())


def test_a_link_in_symbols():
    m, L, a, I = sympy.symbols("m L a I")
    rod = serna.equivalent_masses({"A": (0, 0), "B": (L, 0)}, m, (L / 2, 0), m * L**2 / 12)
    assert (rod.on_points, rod.on_lines) == ({"A": 0, "B": 0}, {("A", "B"): m})
    assert rod.matrix.tolist() == [[m / 3, m / 6], [m / 6, m / 3]]
    link = serna.equivalent_masses({"A": 0, "B": L}, m, a, I)
    assert sympy.simplify(link.matrix[1, 1] - (I + m * a**2) / L**2) == 0  # its inertia about A, reduced to B


@pytest.mark.slow
@pytest.mark.parametrize("corner", [{}, {"C": (1, 2)}])
@pytest.mark.parametrize("side", [1, -1])
def test_symbols_keep_the_mass_centre_and_inertia(corner, side):
    m, L, a, b, I = symbols = sympy.symbols("m L a b I")
    link = serna.equivalent_masses({"A": (0, 0), "B": (L, 0)} | corner, m, (a, side * b), I)
    values = dict(zip(symbols, (2, 3, 0.7, 0.4, 1.5)))
    points = {name: complex(place.subs(values)) for name, place in link.points.items()}
    masses = ({key: float(x.subs(values)) for key, x in part.items()} for part in (link.on_points, link.on_lines))
    assert moments(type(link)(points, *masses)) == pytest.approx((2, 0.7 + 0.4j * side, 1.5))


def test_text_is_no_mass():
    with pytest.raises(lw.ModelError, match="'2 kg'"):
        serna.equivalent_masses({"A": 0, "B": 1}, "2 kg", 0.5, 0)
