"""Sensitivities beside closed forms, and optimised counterweights beside Berkof and Lowen's conditions.

    python benchmarks/design_accuracy.py

The closed forms are differentiated by complex steps, which are exact to rounding.
"""

import time

import numpy as np

import linkwright as lw
from linkwright import optimize, sensitivity


def opposite(side, first, second):
    return np.arccos((first**2 + second**2 - side**2) / (2 * first * second))


def rocker_angle(a, b, c, d, angle=1.0):
    span = np.sqrt(a * a + d * d - 2 * a * d * np.cos(angle))
    return np.pi - opposite(a, d, span) - opposite(b, c, span)


def rocker_speed(a, b, c, d, angle=1.0):
    """From Freudenstein's equation, at one turn a second."""
    psi = rocker_angle(a, b, c, d, angle)
    shared = a * c * np.sin(angle - psi)
    return 2 * np.pi * (a * d * np.sin(angle) + shared) / (c * d * np.sin(psi) + shared)


CLOSED_FORMS = {
    "range(rocker.angle)": lambda a, b, c, d: opposite(b + a, c, d) - opposite(b - a, c, d),
    "transmission(B)": lambda a, b, c, d: opposite(d - a, b, c),
    "at(rocker.angle, 1[rad])": rocker_angle,
    "at(rocker.omega, 1[rad])": rocker_speed,
    "at(motor.effort, 1[rad])": lambda *lengths: 5 * rocker_speed(*lengths) / (2 * np.pi),  # by virtual work
}


def sensitivities():
    model = lw.Model(**lw.example("four_bar").to_dict(), loads={"work": {"body": "rocker", "torque": "-5 N*m"}})
    found, lengths = sensitivity(model, list(CLOSED_FORMS)), np.array(list(model.parameters.values()))
    print("| measure of a crank-rocker | worst relative error of its four derivatives |\n|---|---|")
    for measure, formula in CLOSED_FORMS.items():
        exact = np.array([formula(*(lengths + 1e-30j * step)).imag / 1e-30 for step in np.eye(4)])
        print(f"| `{measure}` | {abs(list(found.derivatives[measure].values()) / exact - 1).max():.0e} |")


def counterweights():
    """The example's masses in kg and places in mm. Each link carries its share of the coupler, and must balance."""
    at_B = 0.6 * (50 + 15j) / 120
    known = -(0.2 * 20 + (0.6 - at_B) * 40) / 0.8, -(0.4 * 40 + at_B * 80) / 1.0
    begun = time.perf_counter()
    found = optimize(lw.example("counterweights"))
    seconds, places = time.perf_counter() - begun, 1000 * np.array(list(found.parameters.values())).view(complex)
    print("\n| counterweight | Berkof and Lowen, mm | optimiser's distance from it, mm |\n|---|---|---|")
    for name, place, wanted in zip(("crank", "rocker"), places, known):
        print(f"| {name} | ({wanted.real:g}, {wanted.imag:g}) | {abs(place - wanted):.0e} |")
    print(f"\nThe RMS shaking force falls from {found.initial:.0f} N to {found.value:.0e} N, in {seconds:.1f} s.")


if __name__ == "__main__":
    sensitivities()
    counterweights()
