"""Linkages that can lie flat, on a change point, and their motions by another route."""

import numpy as np
from numpy import cos, sin
from scipy.integrate import solve_ivp

import linkwright as lw

G = 9.81


def places(motion, kind):
    return [event["at"] for event in motion.events if event["kind"] == kind]


def linkage(points, bars, ground, **more):
    """Uniform bars of 1 kg, each named by its points. Points are complex numbers."""
    return lw.Model(
        points={name: [complex(z).real, complex(z).imag] for name, z in points.items()},
        bodies={"ground": {"points": list(ground)}} | {bar: {"points": list(bar), "mass": 1} for bar in bars},
        gravity=[0, -G],
        **more,
    )


def parallelogram(angle=1.0, **more):
    """It has an inertia of 1/60 and a weight of 0.2 g at its crank's angle, as one pendulum."""
    A = 0.1 * np.exp(1j * angle)
    return linkage({"O": 0, "Q": 0.3, "A": A, "B": A + 0.3}, ["OA", "AB", "QB"], "OQ", **more)


def folding(angle=-0.8, **more):
    """A slider-crank whose rod is as long as its crank."""
    guide = {"type": "slot", "bodies": ["ground", "AB"], "through": "O", "axis": [1, 0], "at": "B"}
    return linkage(
        {"O": 0, "A": np.exp(1j * angle), "B": 2 * cos(angle)}, ["OA", "AB"], "O", joints={"guide": guide}, **more
    )


def integrated(acceleration, angle, speed, times):
    found = solve_ivp(
        lambda t, y: [y[1], acceleration(*y)], (0, times[-1]), [angle, speed], "DOP853", times, rtol=1e-13, atol=1e-14
    )
    return found.y[0]


def swinging(angle, speed):
    return -12 * G * cos(angle)


def folding_acceleration(angle, speed, damping=0.0):
    return -(G * cos(angle) + sin(2 * angle) * speed**2 + damping * speed) / (2 / 3 + 2 * sin(angle) ** 2)


def scissor(stages, angle=0.0, **more):
    points, bars, reach = {}, {}, np.exp(1j * angle)
    for i in range(stages + 1):
        points |= {f"L{i}": [0, i * reach.imag], f"R{i}": [reach.real, i * reach.imag]}
    for i in range(stages):
        points[f"C{i}"] = [reach.real / 2, (i + 0.5) * reach.imag]
        for name, foot, top in (("up", "L", "R"), ("down", "R", "L")):
            shape = {f"{foot}{i}": [0, 0], f"C{i}": [0.5, 0], f"{top}{i + 1}": [1, 0]}
            bars[f"{name}{i}"] = {"points": shape, "mass": 1, "center": [0.5, 0], "inertia": 1 / 12}
    rail = {"type": "slot", "bodies": ["ground", "down0"], "through": "L0", "axis": [1, 0], "at": "R0"}
    return lw.Model(
        points=points, bodies={"ground": {"points": ["L0"]}} | bars, joints={"rail": rail}, gravity=[0, -G], **more
    )


MOTOR = {"motor": {"on": "OA.angle", "speed": "2 rad/s"}}
TIMES = np.linspace(0, 1, 11)
