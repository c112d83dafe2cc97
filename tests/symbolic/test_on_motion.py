"""Every kind of equation vanishes on the kernel's motion."""

from pathlib import Path

import numpy as np
import pytest
from support.equation_checks import assert_holds, evaluator
from support.examples import example
from support.joint_fixtures import FIXTURES, keys_of

import linkwright as lw
from linkwright import examples
from linkwright.symbolic.equations import equations

SHIPPED = sorted(path.stem for path in Path(examples.__file__).parent.glob("*.toml"))
OWN = sorted(path.stem for path in (Path(__file__).parent / "models").glob("*.toml"))

# These have a cam, a curved slot, a Geneva drive or a bushing.
REFUSED = ["bead_on_wire", "bushed_suspension", "cam", "cam_linkage", "indexing_table", "lift_table", "valve_train"]
REFUSED_JOINTS = [name for name in FIXTURES if name.startswith(("bushing", "cam ", "geneva", "slot along a curve"))]
# A spring decides the motion of these, so they need masses to run in time.
MASSLESS = {"latch": {"S": "0.1 kg"}, "gripper": {"K": "0.1 kg", "T": "0.1 kg"}}


@pytest.mark.parametrize("name", REFUSED + REFUSED_JOINTS)
def test_a_joint_without_equations_is_refused_by_name(name):
    refused = example(name) if name in REFUSED else lw.Model(**keys_of(name))
    with pytest.raises(lw.AnalysisError, match=r"^joints\.\w+: the equations of a .* cannot be written out"):
        equations(refused)


@pytest.mark.slow
@pytest.mark.parametrize("name", MASSLESS)
def test_sprung_models_with_masses(name, model):
    assert_holds(equations(model(name, masses=MASSLESS[name], stops=None, gravity=["1 m/s^2", "-2 m/s^2"])))


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in SHIPPED + OWN if name not in (*REFUSED, *MASSLESS)])
def test_models_as_they_stand(name, model, derived):
    eq, keys = derived(name), model(name).to_dict()
    if any(note.startswith(("Friction", "Stops")) for note in eq.notes):
        smooth = {key: joint | {"friction": None} for key, joint in keys.get("joints", {}).items()}
        eq = equations(model(name, joints=smooth, stops=None, outputs=None, events=None))
    elif not eq.drives and any(note.startswith("The losses") for note in eq.notes):
        lossless = {key: motor | {"efficiency": None} for key, motor in keys["motors"].items()}
        eq = equations(model(name, motors=lossless))
    elif eq.kinetic_energy == 0 and not eq.drives and len(eq.q) > len(eq.constraints):
        heavy = {"mass": 1, "center": [0.1, 0.2, 0.05], "inertia": [0.2, 0.3, 0.4]}  # so that it has a motion
        bodies = {key: body | heavy for key, body in keys["bodies"].items()}
        eq = equations(model(name, bodies=bodies, gravity=[0.5, 0.3, -1]))
    assert_holds(eq)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [name for name in FIXTURES if name not in ("contact disk", "rolling disk", *REFUSED_JOINTS)]
)
def test_every_joint(name):
    """To be quick, the first body in space is the ground, and the oblique disks give way to the shipped ones."""
    keys = keys_of(name)
    if FIXTURES[name].spatial:
        bodies, joint, central = keys["bodies"], keys["joints"]["j"], {"center": "P", "inertia": [1, 1, 1]}
        keys["bodies"] = {"ground": {"points": bodies["a"]["points"]}, "b": bodies["b"] | central}
        keys["joints"]["j"] = joint | {"bodies": ["ground", "b"]}
        keys |= {"loads": {"twist": keys["loads"]["twist_b"]}, "start": None}
    assert_holds(equations(lw.Model(**keys), budget=300))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "coordinates", "added", "constraints"),
    [
        ("falling_rocker", {"a": "crank.angle"}, ["theta_rocker"], 1),
        ("falling_rocker", {"a": "crank.angle", "b": "coupler.angle", "c": "rocker.angle"}, [], 2),
        ("falling_rocker", {"a": "crank.angle", "x": "B.x", "y": "B.y"}, [], 2),
        ("falling_rocker", {"a": "crank.angle", "mu": "rocker.angle - coupler.angle"}, [], 1),
        ("engine", {"theta": "crank.angle", "phi": "rod.angle", "x": "B.x"}, [], 2),
        ("shaper", {"theta": "crank.angle", "x": "D.x"}, [], 1),
        ("arm", {"a": "upper.angle"}, ["theta_lower"], 0),
        ("cart", {"x": "C.x", "x2": "C.x", "theta": "rod.angle", "y": "C.y"}, [], 2),
        ("cart", {"x": "C.x", "u": "3*rod.angle + x/l"}, [], 0),
        ("cart", {"x": "C.x", "u": "exp(rod.angle)"}, ["theta_rod"], 1),
        ("spherical", {"x": "P.x", "y": "P.y", "z": "P.z"}, [], 1),
        ("spherical", {"x": "P.x", "y": "P.y"}, [], 0),
        ("hooke", {"a": "first.angle"}, [], 0),
        ("jack", {"z": "N.z"}, [], 0),
        ("wheel", {"x": "C.x"}, [], 0),
    ],
)
def test_too_few_or_too_many_coordinates(model, name, coordinates, added, constraints):
    eq = equations(model(name, coordinates=coordinates))
    assert (eq.coordinates, len(eq.constraints)) == ([*coordinates, *added], constraints)
    assert all(any(name in note for note in eq.notes) for name in added)
    assert_holds(eq)


@pytest.mark.parametrize(
    "load",
    [
        {"on": "x", "effort": "bump(9*t) + ramp(t, 0.1, 0.2)"},
        {"on": "x", "effort": "-abs(x_dot)*x_dot + max(x, 0.19) + exp(-t)*tanh(theta_dot) + (2 + x)^1.5"},
        {"on": "x", "effort": "0.1*rail.fy - 0.1*x_ddot"},
        {"at": "P", "force": [1, "F"], "frame": "rod"},
        {"at": "C", "force": ["-9[kg/m]*C.v*C.vx", 0]},  # the cart sets off backward
        {"on": "theta", "effort": "-sqrt(theta_dot^2)*theta_dot"},
        {"body": "rod", "torque": "F*l"},
    ],
)
def test_loads(model, load):
    table = {"x": [0, 1, 2], "y": [0, 2, 0], "periodic": True}
    assert_holds(equations(model("cart", loads={"push": load}, tables={"bump": table})))


def test_torque_in_the_axes_of_a_spinning_body(model):
    assert_holds(
        equations(model("heavy_top", loads={"motor": {"body": "top", "torque": [0.01, 0, 0.1], "frame": "top"}}))
    )


def test_a_spring_counts_whole_turns(model):
    springs = {"coil": {"on": "lower.angle", "stiffness": 3, "free": "0 deg"}}
    assert_holds(equations(model("arm", springs=springs, start={"lower.angle": "400 deg"})))
    springs["coil"]["on"] = "coupler.angle"
    eq = equations(model("falling_rocker", springs=springs))
    assert "theta_coupler" in eq.coordinates
    assert_holds(eq)


def test_a_weld_holds_as_assembled_and_not_as_sketched(model):
    bodies = {
        "ground": {"points": ["O"]},
        "rod": {"points": ["O", "P"], "length": 1, "mass": 1},
        "tip": {"points": ["P", "Q"], "length": 0.3, "mass": 2},
    }
    joints = {"weld": {"type": "fixed", "bodies": ["tip", "rod"]}}
    points = {"O": [0, 0], "P": [1.1, 0.2], "Q": [1, 0.7]}
    assert_holds(equations(lw.Model(gravity=[0, -9.8], points=points, bodies=bodies, joints=joints)))


def test_a_universal_joint_given_from_the_moving_body():
    bob = {"points": ["O", "P"], "mass": 1, "center": "P", "inertia": [1, 2, 2.5]}
    joint = {"type": "universal", "bodies": ["bob", "ground"], "at": "O", "axis": [1, 0, 0], "axis2": [0, 1, 0]}
    points, bodies = {"O": [0, 0, 0], "P": [0.3, 0.2, -1]}, {"ground": {"points": ["O"]}, "bob": bob}
    assert_holds(equations(lw.Model(gravity=[0, 0, -9.8], points=points, bodies=bodies, joints={"cross": joint})))


def test_changed_parameters_decide_the_start_and_the_values(model):
    eq = equations(model("cart").with_parameters(l="0.3 m"))
    assert eq.parameters["l"] == pytest.approx(0.3)
    assert_holds(eq)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("four_bar", "theta4"),
        ("slider_crank", "s_slide"),
        ("shaper", "x"),
        ("shaper", "phi"),
        ("hooke", "theta_second"),
        ("rssr", "theta_output"),
        ("bennett", "theta_j4"),
        ("parallelogram", "theta_rocker"),
        ("three_cranks", "theta_third"),
    ],
)
def test_laws_hold_through_a_whole_cycle(model, name, target):
    eq = equations(model(name), solve=target)
    law, motion = eq.solutions[target], lw.sweep(eq.model, steps=23)
    assert law.free_symbols & set(eq.q) == {eq.q[0]}
    found, true = evaluator(eq, motion)[0]([law, eq.q[eq.coordinates.index(target)]])
    assert found[0] == pytest.approx(true[0], abs=1e-9)
    assert abs(np.sin((found - true) / 2)).max() < 1e-8


def test_a_law_follows_the_sketch_to_the_crossed_branch(model):
    crossed = model("four_bar", points=model("four_bar").to_dict()["points"] | {"B": [130, -60]})
    eq, motion = equations(crossed, solve="theta4"), lw.sweep(crossed, steps=5)
    assert (motion["B.y"] < 0).all()
    assert np.sin(evaluator(eq, motion)[0]([eq.solutions["theta4"]])[0]) == pytest.approx(motion["B.y"] / 0.08)
