"""Constraints are classified by whether they integrate, and not by their type."""

import pytest
from support.examples import example

import linkwright as lw

PSEUDO, NON = "pseudo-holonomic", "nonholonomic"


def counts(model):
    result = lw.check(model)
    return result.mobility, result.configuration, list(result.constraints.values())


@pytest.mark.parametrize(
    ("equations", "expected"),
    [
        (["P.z = P.x*P.y"], (2, 2, ["holonomic"])),
        (["P.vz = P.y*P.vx + P.x*P.vy"], (2, 2, [PSEUDO])),
        (["P.y*P.vx = P.x*P.vy"], (2, 2, [PSEUDO])),  # by an integrating factor
        (["P.vz = P.y*P.vx"], (2, 3, [NON])),
        (["P.vz = P.y*P.vx + 1.001*P.x*P.vy"], (2, 3, [NON])),
        (["P.vz = P.y*P.vx", "P.vy = P.z*P.vx"], (1, 1, [PSEUDO, PSEUDO])),  # only together
        (["P.vz = P.y*P.vx", "P.y = P.x^2"], (1, 1, [PSEUDO, "holonomic"])),
        (["P.vz = t*P.vx + P.x"], (2, 2, [PSEUDO])),
        (["P.vz = t*P.vx"], (2, 3, [NON])),
    ],
)
def test_equations_on_a_particle(equations, expected):
    constraints = {f"c{i}": equation for i, equation in enumerate(equations)}
    model = lw.Model(points={"P": [1, 1, 1]}, bodies={"bead": {"points": ["P"], "mass": 1}}, constraints=constraints)
    mobility, configuration, kinds = counts(model)
    assert (mobility, configuration, kinds) == expected


def test_two_constraints_that_integrate_only_together_and_leave_two_speeds():
    def model(**constraints):
        bodies = {"a": {"points": ["P"], "mass": 1}, "b": {"points": ["Q"], "mass": 1}}
        return lw.Model(points={"P": [1, 2], "Q": [3, 1]}, bodies=bodies, constraints=constraints)

    first, second = "P.vx + Q.x*P.vy = 0", "P.vy + Q.y*P.vx = 0"
    alone, together = counts(model(first=first)), counts(model(first=first, second=second))
    assert (alone[1] - alone[0], alone[2]) == (1, [NON])
    assert (together[1] - together[0], together[2]) == (0, [PSEUDO, PSEUDO])


@pytest.mark.slow
@pytest.mark.parametrize("size", [1e-4, 1, 1e3])
@pytest.mark.parametrize("trailers", [0, 1, 2, 4])
def test_a_car_reaches_every_position_of_its_trailers(trailers, size):
    points = {f"P{i}": [-i * size, 0] for i in range(trailers + 2)}
    bodies = {"steering": {"points": ["P0"]}} | {
        f"unit{i}": {"points": [f"P{i}", f"P{i + 1}"]} for i in range(trailers + 1)
    }
    joints = {
        f"axle{i}": {"type": "skate", "bodies": ["ground", body], "at": f"P{i}", "axis2": [0, 1]}
        for i, body in enumerate(bodies)
    }
    assert counts(lw.Model(points=points, bodies=bodies, joints=joints)) == (2, 4 + trailers, [NON] * (trailers + 2))


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"shape": "sphere"}, (3, 5, [NON])),
        ({"shape": "sphere", "pivot": False}, (2, 5, [NON])),
        ({"shape": "disk", "axis2": [0, 1, 0]}, (3, 5, [NON])),
        ({"shape": "cylinder", "axis2": [0, 1, 0]}, (1, 1, [PSEUDO])),
    ],
)
def test_bodies_rolling_on_a_plane(keys, expected):
    joint = {"type": "rolling", "bodies": ["ground", "b"], "through": [0, 0, 0], "normal": [0, 0, 1], "at": "C"}
    model = lw.Model(
        points={"C": [0, 0, 1]}, bodies={"b": {"points": ["C"]}}, joints={"j": joint | keys | {"radius": 1}}
    )
    assert counts(model) == expected


def test_a_disk_rolling_along_a_line_integrates():
    assert counts(example("wheel")) == (1, 1, [PSEUDO])


def test_an_axle_on_two_wheels_has_one_integral():
    """Its heading follows from the wheels' difference in angle, but its place does not."""
    wheels = {"left": "L", "right": "R"}
    tyre = {
        "type": "rolling",
        "through": [0, 0, 0],
        "normal": [0, 0, 1],
        "shape": "disk",
        "radius": 1,
        "axis2": [0, 1, 0],
    }
    joints = {f"{name}_tyre": tyre | {"bodies": ["ground", name], "at": at} for name, at in wheels.items()}
    joints["hub"] = {"type": "revolute", "bodies": ["left", "right"], "at": "R", "axis": [0, 1, 0]}
    bodies = {"left": {"points": ["L", "R"]}, "right": {"points": ["R"]}}
    model = lw.Model(points={"L": [0, 1, 1], "R": [0, -1, 1]}, bodies=bodies, joints=joints)
    assert counts(model) == (2, 4, [NON, NON, "holonomic"])


def test_a_bicycle_has_three_speeds_and_seven_positions():
    assert counts(example("bicycle"))[:2] == (3, 7)
