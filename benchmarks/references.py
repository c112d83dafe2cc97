"""The right answers, by routes that share nothing with any contender."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.integrate import solve_ivp
from scipy.special import ellipj, ellipkinc

from benchmarks.jets import Jet
from benchmarks.linkages import G, Linkage, Y

# The crank's angle at 0.03 s, from the Test Set for IVP Solvers (Mazzia and Magherini, Bari).
ANDREWS_PUBLISHED = 15.810771196299


def ladder_angle(loops: int, speed: float, times: np.ndarray) -> np.ndarray:
    """The cranks' angle. While it stays a row of parallelograms, the ladder is a pendulum that goes over the top."""
    stiffness = G * ((loops + 1) / 2 + loops) / ((loops + 1) / 3 + loops)
    fastest = np.sqrt(speed**2 + 4 * stiffness)
    m = 4 * stiffness / fastest**2
    return 1.5 * np.pi - 2 * ellipj(fastest * times / 2 + ellipkinc(np.pi / 2, m), m)[3]


def _dot(a: Any, b: Any) -> float:
    return np.vdot(a, b).real


def _equation(linkage: Linkage) -> Callable[[float, np.ndarray], tuple[float, float]]:
    """m(s) s'' + m'(s) s'^2 / 2 = Q(s)"""
    weight = -linkage.gravity * (1j if linkage.planar else Y)

    def rates(_: float, state: np.ndarray) -> tuple[float, float]:
        s, speed = state.tolist()
        points, mass, half_slope, force = linkage.pose(Jet(s, 1.0)), 0.0, 0.0, linkage.torque
        for link in linkage.links:
            span = points[link.second] - points[link.first]
            center = points[link.first] + span * link.center
            for inertia, moving in ((link.mass, center), (link.inertia / _dot(span.value, span.value), span)):
                mass += inertia * _dot(moving.slope, moving.slope)
                half_slope += inertia * _dot(moving.slope, moving.bend)
            force += link.mass * _dot(weight, center.slope)
        if spring := linkage.spring:
            length = (points[spring.at] - points[spring.anchor]).norm_squared() ** 0.5
            force -= spring.stiffness * (length.value - spring.free) * length.slope
        return speed, (force - half_slope * speed**2) / mass

    return rates


def _from_rest(linkage: Linkage, duration: float, **options: Any) -> Any:
    return solve_ivp(_equation(linkage), (0, duration), [linkage.start, 0], "DOP853", rtol=3e-14, atol=1e-14, **options)


def freedom(linkage: Linkage, times: np.ndarray) -> np.ndarray:
    """s at each time, from rest."""
    return _from_rest(linkage, times[-1], t_eval=times).y[0]


def period(linkage: Linkage, within: float) -> float:
    """Of a swing there and back, from rest."""
    rests = _from_rest(linkage, within, events=lambda _, state: state[1]).t_events[0]
    return 2 * float(rests[rests > 0][0])


def positions(linkage: Linkage, freedoms: np.ndarray) -> np.ndarray:
    """(rows, watched points, 2 or 3)"""
    poses = [linkage.pose(Jet(s)) for s in freedoms.tolist()]
    points = np.array([[linkage.vector(pose[name].value) for name in linkage.watched] for pose in poses])
    return points[..., : 2 if linkage.planar else 3]
