"""The four systems that the manual typesets: each against its formulas, and against the kernel's motion."""

import numpy as np
import pytest
import sympy
from support.equation_checks import assert_holds, evaluator, read, same
from support.examples import example

import linkwright as lw

WHEELS = "r**2*(m_c*b**2 + 2*m_w*b**2 {} (I_c + m_c*d**2 + 2*m_w*b**2 + 2*I_d))/(4*b**2)"
TEXTS = {
    "cart_pole": (
        ["F"],
        {
            "M": [["m_c + m_p", "-m_p*l*cos(theta)"], ["-m_p*l*cos(theta)", "m_p*l**2"]],
            "C": [["0", "m_p*l*theta_dot*sin(theta)"], ["0", "0"]],
            "G": [["0"], ["-m_p*g*l*sin(theta)"]],
            "B": [["1"], ["0"]],
        },
    ),
    "furuta": (
        ["tau"],
        {
            "M": [
                ["J_a + m*r**2 + (J_p + m*l**2)*sin(theta)**2", "-m*l*r*cos(theta)"],
                ["-m*l*r*cos(theta)", "J_p + m*l**2"],
            ],
            "C": [
                [
                    "(J_p + m*l**2)*theta_dot*sin(2*theta)/2",
                    "(J_p + m*l**2)*phi_dot*sin(2*theta)/2 + m*l*r*theta_dot*sin(theta)",
                ],
                ["-(J_p + m*l**2)*phi_dot*sin(2*theta)/2", "0"],
            ],
            "G": [["0"], ["-m*g*l*sin(theta)"]],
            "B": [["1"], ["0"]],
        },
    ),
    "bead_on_hoop": (
        [],
        {"M": [["m*R**2"]], "C": [["0"]], "G": [["m*R*(g - R*Omega**2*cos(theta))*sin(theta)"]], "B": [[]]},
    ),
    "two_wheeled_robot": (
        ["tau_R", "tau_L"],
        {
            "M": [
                ["I_w + " + WHEELS.format("+"), WHEELS.format("-")],
                [WHEELS.format("-"), "I_w + " + WHEELS.format("+")],
            ],
            "C": [
                ["0", "m_c*d*r**3*(phi_R_dot - phi_L_dot)/(4*b**2)"],
                ["-m_c*d*r**3*(phi_R_dot - phi_L_dot)/(4*b**2)", "0"],
            ],
            "G": [["0"], ["0"]],
            "B": [["1", "0"], ["0", "1"]],
        },
    ),
}


@pytest.mark.parametrize("name", TEXTS)
def test_the_matrices_are_those_of_the_book_and_hold_on_the_motion(name):
    inputs, text = TEXTS[name]
    model = example(name).with_parameters(**{"F": "2 N"} if name == "cart_pole" else {})
    eq = lw.equations(model, form="manipulator", inputs=inputs)
    form = eq.reduced_manipulator or eq.manipulator
    book = {key: sympy.Matrix([list(map(read, row)) for row in rows]) for key, rows in text.items()}
    for key, matrix in book.items():
        assert form[key].shape == matrix.shape and all(map(same, form[key], matrix)), key
    v = sympy.Matrix(sympy.symbols(form["speeds"]))
    a = sympy.Matrix([sympy.Symbol(speed.replace("_dot", "_ddot")) for speed in form["speeds"]])
    u = sympy.Matrix(len(inputs), 1, sympy.symbols(inputs))
    evaluate = evaluator(eq, lw.simulate(eq.model, duration=1, steps=5))[0]
    inertia = evaluate(book["M"] * a)
    assert abs(inertia).max() > 1e-3
    assert inertia == pytest.approx(evaluate(book["B"] * u - book["C"] * v - book["G"]), abs=1e-8)


def test_the_bead_has_one_coordinate_an_effective_potential_and_jacobis_integral(derived):
    eq, potential = derived("bead_on_hoop"), "-m*g*R*cos(theta) - m*R**2*Omega**2*sin(theta)**2/2"
    assert (eq.coordinates, eq.multipliers, list(eq.conserved)) == (["theta"], [], ["jacobi"])
    assert same(eq.effective_potential, potential)
    assert same(eq.conserved["jacobi"], f"m*R**2*theta_dot**2/2 + {potential}")
    assert derived("cart_pole").effective_potential is None


def test_terms_come_in_the_order_of_a_book(derived):
    text = " ".join(str(derived("cart_pole")).split())
    assert "m_p*l*x_dot*theta_dot*cos(theta) + m_p*l^2*theta_dot^2/2 - m_p*g*l*cos(theta) Generalised" in text
    assert "x: (m_c + m_p)*x_ddot - m_p*l*theta_ddot*cos(theta) + m_p*l*theta_dot^2*sin(theta) = F" in text
    assert "theta: m_p*l^2*theta_ddot - m_p*l*x_ddot*cos(theta) - m_p*g*l*sin(theta) = 0" in text
    assert "screw" not in text


def test_a_vehicle_has_a_row_of_no_side_slip_and_one_for_each_wheel(derived):
    eq, ahead = derived("two_wheeled_robot"), "x_dot*cos(theta) + y_dot*sin(theta)"
    rows = [
        "x_dot*sin(theta) - y_dot*cos(theta)",
        f"{ahead} + b*theta_dot - r*phi_R_dot",
        f"{ahead} - b*theta_dot - r*phi_L_dot",
    ]
    assert [row["expression"] for row in eq.velocity_constraints] == list(map(read, rows))
    assert [row["says"] for row in eq.velocity_constraints] == ["no side slip", "no wheel slip", "no wheel slip"]
    assert list(eq.reduced) == ["phi_R", "phi_L"]
    assert "2*b*theta - r*(phi_R - phi_L) = constant" in str(eq)


def test_an_integral_has_its_constant_from_the_start(derived):
    [integral] = derived("two_wheels").integrals
    assert same(integral["expression"], "2*b*theta - r*(phi_R - phi_L)")
    assert float(integral["constant"].subs("b", 1)) == pytest.approx(np.radians(40))


def test_other_independent_speeds(model):
    eq = lw.equations(model("two_wheeled_robot"), independent=["theta_dot", "phi_L"])
    assert list(eq.reduced) == ["theta", "phi_L"]
    assert same(eq.dependent_speeds["phi_R_dot"], "phi_L_dot + 2*b*theta_dot/r")
    assert_holds(eq)


@pytest.mark.parametrize(
    ("names", "words"),
    [(["x", "y"], "tie together x_dot and y_dot"), (["x"], "has 2 independent speeds"), (["phi_r", "x"], "'phi_R'")],
)
def test_speeds_that_cannot_be_independent(model, names, words):
    with pytest.raises(lw.errors.LinkwrightError, match=words):
        lw.equations(model("two_wheeled_robot"), independent=names)
