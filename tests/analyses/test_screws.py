"""Screws and instant centres, against theorems of kinematics and closed forms."""

import itertools
import math

import numpy as np
import pytest
from support.examples import example

import linkwright as lw


def place(motion, point):
    return np.column_stack([motion[f"{point}.{x}"] for x in "xyz" if f"{point}.{x}" in motion.columns])


def cross(a, b):
    return a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]


def meeting(A, B, C, D):
    """Of the lines AB and CD."""
    return A + (B - A) * (cross(C - A, D - C) / cross(B - A, D - C))[:, None]


def with_drive(name, **drive):
    return lw.Model(**example(name).to_dict() | {"drives": {"motor": {"on": "crank.angle", **drive}}})


def assert_on_crank_and_rocker_lines(motion):
    expected = meeting(*(place(motion, point) for point in ("O2", "A", "O4", "B")))
    assert lw.screw(motion, "coupler").center == pytest.approx(expected, rel=1e-8, abs=1e-10)


@pytest.mark.parametrize("drive", [{"speed": "60 rpm"}, {"speed": "-3 rpm"}, {}])
def test_a_couplers_centre_at_any_speed(drive):
    assert_on_crank_and_rocker_lines(lw.sweep(with_drive("four_bar", **drive), steps=17))


def test_the_centre_holds_through_a_dwell():
    model = with_drive("four_bar", motion="0.5[rad] + 2[rad]*cycloidal(t, 0, 1)")
    motion = lw.simulate(model, at=[0, 0.5, 1, 1.5])
    assert motion["crank.omega"][[0, 2, 3]] == pytest.approx(0, abs=1e-9)
    assert_on_crank_and_rocker_lines(motion)


def test_the_centre_holds_from_rest_and_in_a_long_run():
    assert_on_crank_and_rocker_lines(lw.simulate(example("falling_rocker"), at=[200, 0, 1, 100]))


def test_the_centre_holds_at_limit_positions():
    assert_on_crank_and_rocker_lines(lw.sweep(example("triple_rocker"), steps=5))


def test_kennedys_three_centres_are_in_line():
    motion = lw.sweep(example("jansen"), steps=7)
    bodies = list(motion.model.mechanism.bodies)[:6]
    centers = {
        pair: lw.screw(motion, pair[0], relative_to=pair[1]).center for pair in itertools.combinations(bodies, 2)
    }
    for trio in itertools.combinations(bodies, 3):
        P, Q, R = (centers[pair] for pair in itertools.combinations(trio, 2))
        size = max(np.abs([P, Q, R]).max(), 1e-3)
        assert cross(Q - P, R - P) == pytest.approx(0, abs=1e-11 * size**2)


def test_a_rocker_at_the_end_of_its_swing_still_turns_about_its_pivot():
    dead = math.acos((160**2 + 100**2 - 80**2) / (2 * 160 * 100))
    found = lw.screw(lw.sweep(example("four_bar"), at=dead + np.array([0, 1e-13, 1e-9, 1e-7, 1e-3])), "rocker")
    assert found.omega[0] == pytest.approx(0, abs=1e-13)
    assert found.center == pytest.approx(np.tile([0.1, 0], (5, 1)), abs=1e-8)


def test_a_piston_translates_at_dead_centre_too():
    found = lw.screw(lw.sweep(example("slider_crank"), at=[math.asin(0.02 / 0.25), 1, 4]), "piston")
    assert np.isnan(found.center).all()
    assert np.isinf(found.pitch).all()
    assert found.direction == pytest.approx(np.array([[-1, 0, 0], [-1, 0, 0], [1, 0, 0]]))


def test_a_parallelograms_coupler_translates_through_its_change_points():
    motion = lw.sweep(example("parallelogram"), start=-math.pi, stop=math.pi, steps=24)
    assert np.isinf(lw.screw(motion, "coupler").pitch).all()


def test_a_rolling_wheel_turns_about_its_contact_and_its_centrode_is_its_rim():
    motion = lw.simulate(example("wheel"), duration=1, steps=5)
    assert lw.screw(motion, "wheel").center == pytest.approx(np.column_stack([motion["C.x"], np.zeros(6)]), abs=1e-10)
    on_wheel = lw.screw(motion, "wheel", frame="wheel").center @ [1, 1j] - 0.3j
    assert on_wheel == pytest.approx(-0.3j * np.exp(-1j * motion["wheel.angle"]))


def test_gears_turn_about_their_pitch_point():
    motion = lw.sweep(example("planetary"), at=[0, 1, 2])
    assert lw.screw(motion, "planet", relative_to="sun").center == pytest.approx(0.4 * place(motion, "P"))
    assert lw.screw(motion, "planet").center == pytest.approx(1.6 * place(motion, "P"))


@pytest.mark.parametrize("speed", [30, -30])
def test_a_screw_joints_pitch_is_its_lead(speed):
    motion = lw.sweep(lw.example("screw_jack", speed=f"{speed} rpm"), steps=5)
    found = lw.screw(motion, "spindle", at="H")
    assert found.pitch == pytest.approx(0.008 / math.tau)
    assert found.direction == pytest.approx(np.tile([0, 0, math.copysign(1, speed)], (6, 1)))
    assert found.axis_point == pytest.approx(place(motion, "T"))
    assert found.velocity == pytest.approx(np.column_stack([motion[f"H.v{x}"] for x in "xyz"]))
    assert lw.screw(motion, "ground", relative_to="spindle").pitch == pytest.approx(found.pitch)


def test_neighbours_in_a_spatial_loop_turn_about_their_hinge():
    motion = lw.sweep(example("bennett"), steps=7)
    found = lw.screw(motion, "link2", relative_to="link1", at=[1, "2 m", 3], frame="link1")
    axis, B = np.array([0.604022773555054, -0.219846310392954, 0.766044443118978]), place(motion, "B")[0]
    assert found.pitch == pytest.approx(0, abs=1e-11)
    assert found.omega == pytest.approx(np.outer(motion["j2.omega"], axis))
    assert np.cross(found.axis_point - B, axis) == pytest.approx(0, abs=1e-11)


def test_screws_add_around_a_loop_and_keep_their_pitch_from_point_to_point():
    motion = lw.sweep(example("bennett"), steps=7)
    parts = [lw.screw(motion, a, relative_to=b, at="C") for a, b in [("link1", "ground"), ("link2", "link1")]]
    whole, elsewhere = lw.screw(motion, "link2", at="C"), lw.screw(motion, "link2", at="A")
    assert whole.velocity == pytest.approx(parts[0].velocity + parts[1].velocity)
    assert whole.velocity == pytest.approx(np.column_stack([motion[f"C.v{x}"] for x in "xyz"]))
    assert whole.pitch == pytest.approx(elsewhere.pitch)
    assert abs(whole.pitch).max() > 0.1
    on_axis = whole.velocity + np.cross(whole.omega, whole.axis_point - whole.point)
    assert on_axis == pytest.approx(whole.pitch[:, None] * whole.omega)


def test_bodies_that_move_as_one_have_no_centre():
    found = lw.screw(lw.sweep(example("truss")), "brace")
    assert np.isnan([*found.center[0], *found.direction[0], *found.pitch]).all()
    assert found.omega.tolist() == [[0, 0, 0]]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"body": "copler"}, "Did you mean 'coupler'"),
        ({"body": "crank", "relative_to": "crank"}, "two different bodies"),
        ({"body": "crank", "at": "Z"}, "no point 'Z'"),
        ({"body": "crank", "at": [0, 0, 0]}, "2 coordinates"),
        ({"body": "crank", "at": ["1 kg", 0]}, "length"),
    ],
)
def test_wrong_calls(keys, words):
    with pytest.raises(lw.ModelError, match=words):
        lw.screw(lw.sweep(example("four_bar"), at=0), **keys)


def test_the_command(cli, folder):
    for name in ("four_bar", "slider_crank", "wheel"):
        cli("examples", name)
    asked = "screw", "four_bar.toml", "coupler", "--at", "0 deg", "--point", "100 mm, 0", "--set", "a=45 mm"
    columns = cli(*asked, "--json", "--csv", "out.csv").json["columns"]
    assert columns["omega"] == pytest.approx([-math.tau * 45 / 55])
    assert [*columns["center.x"], *columns["center.y"], *columns["vy"]] == pytest.approx([0.1, 0, 0])
    assert (folder / "out.csv").read_text().splitlines()[0] == "crank.angle,omega,vx,vy,center.x,center.y"

    sliding = cli("screw", "slider_crank.toml", "piston", "--steps", 1, "--json").json
    assert (sliding["columns"]["center.x"], sliding["translates"]) == ([None, None], [True, True])
    assert cli("screw", "wheel.toml", "wheel", "--json").json["columns"]["center.y"] == pytest.approx([0], abs=1e-10)
    assert cli("screw", "wheel.toml", "wheel", "--duration", "1 s", "--to", 1).status == 2
