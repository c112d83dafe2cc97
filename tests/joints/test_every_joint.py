"""Checks that every joint type must pass. A new type needs one entry in joint_fixtures.py."""

import functools

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.closed_forms import assert_close
from support.joint_fixtures import FIXTURES, Body, inner, keys_of, model_of, padded

import linkwright as lw
from linkwright.joints import JOINT_TYPES

each_joint = pytest.mark.parametrize("name", FIXTURES)
FLAT = ("gear", "rack", "belt", "geneva")  # in space too, they keep to the xy plane
TIMES = [0, 0.4, 0.9]


@functools.cache
def flight(name):
    run = lw.simulate(model_of(name), at=TIMES)
    return run, Body(run, "a"), Body(run, "b")


def vectors(run, stem):
    return np.array([run[stem + x] if stem + x in run.columns else np.zeros(len(run)) for x in "xyz"]).T


def test_every_type_has_a_fixture():
    covered = {(name.split()[0], fixture.spatial) for name, fixture in FIXTURES.items()}
    assert {kind for kind, _ in covered} == set(JOINT_TYPES)
    assert {(name, True) for name, kind in JOINT_TYPES.items() if kind.in_space and name not in FLAT} <= covered
    assert {(name, False) for name, kind in JOINT_TYPES.items() if kind.in_plane} <= covered


@pytest.mark.slow
@each_joint
def test_it_leaves_its_freedoms(name):
    result = lw.check(flight(name)[0].model)
    assert (result.mobility, result.redundant) == ((6 if FIXTURES[name].spatial else 3) + FIXTURES[name].freedoms, 0)


@each_joint
def test_its_conditions_hold_along_the_motion(name):
    _, a, b = flight(name)
    assert abs(a.R[-1] - np.eye(3)).max() > 0.05
    for residual in FIXTURES[name].holds(a, b, FIXTURES[name].P):
        assert_close(residual, 0, 1e-10)


@pytest.mark.slow
@each_joint
def test_its_reaction_does_no_work(name):
    run, a, b = flight(name)
    p = b.point(FIXTURES[name].P)
    power = inner(vectors(run, "j.f"), b.velocity_at(p) - a.velocity_at(p)) + inner(
        vectors(run, "j.m"), b.omega - a.omega
    )
    if not FIXTURES[name].is_sprung:
        assert_close(power, 0)
    assert run.accuracy["energy"] < 1e-10


@each_joint
def test_its_reaction_balances_each_bodys_momentum(name):
    run, a, b = flight(name)
    keys, p = run.model.to_dict(), b.point(FIXTURES[name].P)
    for label, body, sign in (("a", a, -1), ("b", b, 1)):
        force, moment, center = sign * vectors(run, "j.f"), sign * vectors(run, "j.m"), body.spec["center"]
        if FIXTURES[name].bearing:
            force += sign * vectors(run, FIXTURES[name].bearing)
        assert_close(force, body.spec["mass"] * (body.point(center, 2) - padded(keys["gravity"])), scale=10)
        own = body.spec["inertia"] if body.spatial else body.spec["inertia"] * np.eye(3)
        tensor = body.R @ own @ body.R.swapaxes(1, 2)
        torque = keys["loads"][f"twist_{label}"]["torque"] * (np.ones(3) if body.spatial else np.eye(3)[2])
        rate = inner(tensor, body.alpha[:, None]) + np.cross(body.omega, inner(tensor, body.omega[:, None]))
        assert_close(moment + np.cross(p - body.point(center), force) + torque, rate, scale=10)


def moved(keys, R, shift):
    """The same model, turned by R and shifted, with its bodies and their points listed backward."""
    size = len(shift)

    def turn(v):
        return R[:size, :size] @ v

    def place(p):
        return turn(p) + shift

    changes = dict.fromkeys(("through", "center"), place) | dict.fromkeys(("axis", "axis2", "normal"), turn)
    if size == 3:
        changes |= {"torque": turn, "inertia": lambda tensor: R @ tensor @ R.T}
    changes["points"] = lambda names: names[::-1]

    def curve(formulas):
        x, y = (
            f"{row[0]:.17g}*({formulas['x']}) + {row[1]:.17g}*({formulas['y']}) + {by}" for row, by in zip(R, shift)
        )
        return formulas | {"x": x, "y": y}

    def section(name):
        return {
            label: {key: changes.get(key, lambda same: same)(value) for key, value in part.items()}
            for label, part in reversed(keys[name].items())
        }

    points = {name: place(p) for name, p in reversed(keys["points"].items())}
    return {name: section(name) for name in ("bodies", "joints", "loads")} | {
        "points": points,
        "gravity": turn(keys["gravity"]),
        "curves": {name: curve(each) for name, each in keys["curves"].items()},
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [name for name in FIXTURES if "sequence" not in name]
)  # which is tied to the world's axes
def test_moving_turning_and_reordering_changes_nothing(name):
    keys, spatial = keys_of(name), FIXTURES[name].spatial
    del keys["start"]
    R = Rotation.from_rotvec([0.7, -1.9, 1.1] if spatial else [0, 0, 2.3]).as_matrix()
    shift = np.array([30.0, -12.0, 7.0][: 2 + spatial])
    here, there = (lw.simulate(lw.Model(**each), at=[0.9]) for each in (keys, moved(keys, R, shift)))
    for point in ("a0", "b1"):
        assert_close(vectors(there, f"{point}."), vectors(here, f"{point}.") @ R.T + padded(shift), scale=1)
    for stem in ("j.f", "j.m", "b1.v"):
        assert_close(vectors(there, stem), vectors(here, stem) @ R.T, scale=10)
    for measure in {"j.angle", "j.travel", "j.normal", "j.tension"} & set(here):
        assert_close(there[measure], here[measure], scale=10)
