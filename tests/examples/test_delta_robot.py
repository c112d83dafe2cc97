"""The delta robot's torques by another route: closed-form inverse kinematics, and d'Alembert's principle in NumPy."""

import numpy as np
import pytest
from scipy import ndimage
from support.examples import example

import linkwright as lw

GRAVITY = np.array([0, 0, -9.81])
ARM, ROD, OFFSET = 0.2, 0.5, 0.1  # the offset is from the platform's balls out to the hips, with T on the axis
PAYLOAD, AT_ELBOW, RODS = 1.0, 0.2, 0.16
RATIO, ROTOR = 20, 5e-5
TURNS = 2 * np.pi / 3 * np.arange(3)
OUTWARD = np.stack([np.cos(TURNS), np.sin(TURNS), np.zeros(3)], axis=1)
UP = np.array([0.0, 0.0, 1.0])


def rise(t, start, end):
    s = np.clip((t - start) / (end - start), 0, 1)
    return s - np.sin(2 * np.pi * s) / (2 * np.pi)


def tool(t):
    across = rise(t, 0.04, 0.36)
    return np.array([0.2 * across, 0.1 * across, -0.4 + 0.04 * (rise(t, 0, 0.2) - rise(t, 0.2, 0.4))])


def angles(place):
    """Each elbow lies on a circle about its hip, and on a sphere about the platform. An arm turns downward."""
    reach = place - OFFSET * OUTWARD
    out, down = (reach * OUTWARD).sum(axis=1), -reach[:, 2]
    along_arm = ((reach**2).sum(axis=1) + ARM**2 - ROD**2) / (2 * ARM)
    return np.arctan2(down, out) - np.arccos(along_arm / np.hypot(out, down))


def elbows(place):
    turn = angles(place)[:, None]
    return ARM * (np.cos(turn) * OUTWARD - np.sin(turn) * UP)


def slope(f, h=1e-4):
    return (8 * (f(h) - f(-h)) - f(2 * h) + f(-2 * h)) / (12 * h)


def curvature(f, h=2e-4):
    return (16 * (f(h) + f(-h)) - f(2 * h) - f(-2 * h) - 30 * f(0)) / (12 * h * h)


def by_place(f, place):
    """The first axis is the direction in which the tool is moved."""
    return np.array([slope(lambda h, axis=axis: f(place + h * axis)) for axis in np.eye(3)])


def torques(t):
    """A uniform rod's mass matrix, between its two ends, is m/6 [[2, 1], [1, 2]]."""
    place = tool(t)
    of_tool, of_elbows = curvature(lambda h: tool(t + h)) - GRAVITY, curvature(lambda h: elbows(tool(t + h))) - GRAVITY
    at_tool = PAYLOAD * of_tool + RODS / 6 * (2 * of_tool + of_elbows).sum(axis=0)
    at_elbows = AT_ELBOW * of_elbows + RODS / 6 * (2 * of_elbows + of_tool)
    needed = at_tool + (by_place(elbows, place) * at_elbows).sum(axis=(1, 2))
    return np.linalg.solve(by_place(angles, place), needed)


def inertias(t):
    """At each hip, with the other two held."""
    place = tool(t)
    of_tool = np.linalg.inv(by_place(angles, place))
    of_elbows = np.einsum("ma,ald->mld", of_tool, by_place(elbows, place))
    in_rods = (of_elbows**2 + of_elbows * of_tool[:, None] + of_tool[:, None] ** 2).sum(axis=(1, 2))
    return PAYLOAD * (of_tool**2).sum(axis=1) + AT_ELBOW * (of_elbows**2).sum(axis=(1, 2)) + RODS / 3 * in_rods


@pytest.fixture(scope="module")
def model():
    return example("delta_robot")


def test_torques_at_the_hips_and_at_the_rotors(model):
    times = [0.02, 0.09, 0.17, 0.26, 0.33, 0.38]
    motion = lw.sweep(model, at=[f"{t} s" for t in times])
    at_hips = np.array([torques(t) for t in times]).T
    speeding = np.array([curvature(lambda h, t=t: angles(tool(t + h))) for t in times]).T
    assert np.array([motion[f"m{i}.effort"] for i in (1, 2, 3)]) == pytest.approx(at_hips, abs=1e-7)
    at_rotors = at_hips / RATIO + ROTOR * RATIO * speeding
    assert np.array([motion[f"m{i}.rotor_torque"] for i in (1, 2, 3)]) == pytest.approx(at_rotors, abs=1e-8)


@pytest.mark.slow
def test_the_ratios_of_inertias(model):
    greatest = np.max([inertias(t) for t in np.linspace(0, 0.4, 201)], axis=0) / (ROTOR * RATIO**2)
    assert [duty.inertia_ratio for duty in lw.sweep(model, steps=2).motors.values()] == pytest.approx(
        greatest, rel=1e-4
    )


@pytest.mark.slow
def test_the_workspace_ends_where_the_rods_lie_in_one_plane(model):
    """The cubes of 20 mm that inverse kinematics reaches, joined to the start with the rods on the same hand."""
    axis = np.arange(-0.71, 0.72, 0.02)
    tips = np.stack(np.meshgrid(axis, axis, axis, indexing="ij"), axis=-1)[..., None, :] - OFFSET * OUTWARD
    out, up = (tips * OUTWARD).sum(axis=-1), tips[..., 2]
    cosine = ((tips * tips).sum(axis=-1) + ARM**2 - ROD**2) / (2 * ARM * np.hypot(out, up))
    turn = (np.arctan2(up, out) + np.arccos(cosine.clip(-1, 1)))[..., None]
    hand = np.linalg.det(tips - ARM * (np.cos(turn) * OUTWARD + np.sin(turn) * UP))
    start = tuple(axis.searchsorted([0, 0, -0.4]))
    parts = ndimage.label((abs(cosine) < 1).all(axis=-1) & (hand * hand[start] > 0))[0]
    volume = np.count_nonzero(parts == parts[start]) * 0.02**3
    region = lw.workspace(model, "T", steps=16)
    assert region.volume == pytest.approx(volume, rel=0.05)
    assert abs(region.volume - volume) < region.error  # its horns above the base are thinner than a step
    assert "thin part" in [each["kind"] for each in region.assumed]
