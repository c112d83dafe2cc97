"""First-order states of the user's own, against closed forms."""

import math

import numpy as np
import pytest
import sympy
from scipy.integrate import solve_ivp
from support.controlled import HELD_ROD, dc_motor, slider, wheel
from support.examples import example

import linkwright as lw
from linkwright import dimensions as dim


def test_a_pid_loop_follows_its_equation_of_motion():
    def rates(_, x):
        angle, omega, e = x
        return omega, 3 * (20 * (0.2 - angle) - 2 * omega + 30 * e - 4.905 * math.cos(angle)), 0.2 - angle

    wanted = solve_ivp(rates, (0, 2), [0, 0, 0], "DOP853", [0.5, 2], rtol=1e-13, atol=1e-14).y
    run = lw.simulate(lw.Model.from_toml(HELD_ROD), at=[0.5, 2])
    assert np.array(run.arrays(["rod.angle", "rod.omega", "e"])) == pytest.approx(wanted, abs=1e-11)
    assert run.dimension("e") == dim.ANGLE.times(dim.TIME)
    assert run.accuracy["energy"] < 1e-11


def test_a_stiff_current_keeps_its_digits():
    L, times = 1e-5, np.array([1e-5, 1.0, 5.0])
    fast = -1 / L - math.sqrt(1 / L**2 - 1 / L)  # the roots of L s^2 + 2 s + 1
    slow = 1 / (L * fast)
    omega = 240 * (1 + (slow * np.exp(fast * times) - fast * np.exp(slow * times)) / (fast - slow))
    current = 24 * slow * fast * (np.exp(fast * times) - np.exp(slow * times)) / (fast - slow)
    run = lw.simulate(dc_motor(L=L), at=times)
    assert run["wheel.omega"] == pytest.approx(omega, abs=1e-8)
    assert run["i"] == pytest.approx(current, abs=1e-8)


@pytest.mark.parametrize("gain", [1e-9, 1.0, 1e9])
def test_the_size_of_a_state_does_not_matter(gain):
    model = slider(f"-{gain}*p", p={"rate": f"P.vx/{gain}", "start": 0.5 / gain})
    run = lw.simulate(model, at=[7.0])
    assert run["p"][0] * gain == pytest.approx(0.5 * math.cos(7), abs=1e-11)


def test_a_meter_adds_up_the_work():
    run = lw.simulate(slider("3", work={"rate": "push.power"}), at=[2.0])
    assert run["work"][0] == pytest.approx(18.0)
    assert run["energy"][0] == pytest.approx(18.0)
    assert run.dimension("work").fits(dim.ENERGY)


def test_a_length_is_in_the_files_unit():
    keys = slider("1[N]", lagged={"rate": "(P.x - lagged)/0.5[s]", "start": 20}).to_dict()
    run = lw.simulate(lw.Model(**keys | {"length_unit": "mm", "masses": {}}), at=[0.0, 1.0])
    assert run["lagged"] == pytest.approx([0.02, 0.25 + (0.02 - 0.25) * math.exp(-2)])


def test_an_impact_leaves_a_state_alone():
    keys = slider("2", area={"rate": "P.x"}).to_dict()
    run = lw.simulate(lw.Model(**keys, stops={"end": {"on": "P.x", "max": 1, "restitution": 0}}), at=[3.0])
    assert run["area"][0] == pytest.approx(1 / 3 + 2)


def test_the_sign_of_a_state_switches_and_does_not_stick():
    run = lw.simulate(slider("sign(clock)", clock={"rate": 1, "start": -1}), at=[3.0])
    assert run["P.vx"][0] == pytest.approx(1.0)


def test_states_are_no_freedoms_and_go_with_drives():
    keys = example("four_bar").to_dict() | {"states": {"turned": {"rate": "crank.omega"}}}
    model, plain = lw.Model(**keys), lw.check(example("four_bar"))
    found = lw.check(model)
    assert (found.mobility, found.configuration, found.idle, found.range) == (1, 1, 0, plain.range)
    run = lw.simulate(model, at=[0.0, 0.7])
    assert run["turned"][1] == pytest.approx(np.diff(run["crank.angle"])[0])


def test_modes_are_about_the_pose_at_which_the_integral_holds_the_load():
    found = lw.modes(lw.Model.from_toml(HELD_ROD))
    assert found.pose["rod.angle"] == pytest.approx(0.2, abs=1e-12)
    assert found.pose["e"] == pytest.approx(4.905 * math.cos(0.2) / 30, abs=1e-12)
    wanted = np.roots([1 / 3, 2, 20 - 4.905 * math.sin(0.2), 30])
    assert np.sort_complex([complex(*z) for z in found.eigenvalues]) == pytest.approx(np.sort_complex(wanted))


def test_a_controller_that_starts_at_its_limit_has_modes():
    keys = lw.Model.from_toml(HELD_ROD).with_parameters(target="1.2 rad").to_dict()
    keys["loads"]["u"]["effort"] = f"min(6[N*m], {keys['loads']['u']['effort']})"
    assert lw.modes(lw.Model(**keys)).pose["e"] == pytest.approx(4.905 * math.cos(1.2) / 30, abs=1e-12)


def test_a_speed_controller_has_its_modes_at_its_set_speed():
    states = {"e": {"rate": "10[rad/s] - wheel.omega"}}
    found = lw.modes(wheel("6*(10[rad/s] - wheel.omega) + 4*e - 3", states=states))
    assert (found.pose["wheel.omega"], found.pose["e"]) == pytest.approx((10, 0.75))
    assert [mode.eigenvalue for mode in found.modes] == pytest.approx([-1, -2])


def test_a_motor_has_its_modes_about_its_free_speed():
    found = lw.modes(dc_motor(L=0.01))
    assert (found.about, found.zeros) == ("steady motion", 1)
    assert found.pose["wheel.omega"] == pytest.approx(240)
    assert [mode.eigenvalue for mode in found.modes] == pytest.approx(sorted(np.roots([0.01, 2, 1]), key=abs))


def test_a_controller_that_cannot_reach_its_target_has_no_modes():
    keys = lw.Model.from_toml(HELD_ROD).to_dict()
    with pytest.raises(lw.AnalysisError, match=r"in which the states \(e\) stand still"):
        lw.modes(lw.Model(**keys, stops={"end": {"on": "rod.angle", "max": "0.1 rad"}}))


@pytest.mark.slow
def test_equations_have_the_rates():
    found = lw.equations(lw.Model.from_toml(HELD_ROD))
    target, angle, e = sympy.symbols("target theta_rod e")
    assert found.states == {"e": target - angle}
    assert found.generalised_forces["theta_rod"].diff(e) == 30
    assert not found.conserved
    with pytest.raises(lw.AnalysisError, match=r"states \(e\)"):
        found.to_numpy()


def test_what_solves_for_forces_refuses_states():
    model = lw.Model(**example("five_bar").to_dict(), states={"heat": {"rate": "1 - heat"}})
    for analysis in (
        lambda: lw.sweep_grid(model, {"x": [0.0]}),
        lambda: lw.jacobian(model, ["heat"]),
        lambda: lw.simulate(model, at=1),
    ):
        with pytest.raises(lw.AnalysisError, match=r"states \(heat\)"):
            analysis()


def test_what_cannot_follow_a_state_names_it(tmp_path):
    model = lw.Model.from_toml(HELD_ROD)
    with pytest.raises(lw.AnalysisError, match=r"cannot follow the states \(e\)"):
        lw.sweep(model)
    with pytest.raises(lw.AnalysisError, match=r"states\.e"):
        lw.simulate(model, duration=1, formulation="dependent")
    with pytest.raises(lw.AnalysisError, match=r"states\.e"):
        lw.export(model, tmp_path / "rod.xml")


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ('constraints.c = "rod.omega = e/1[s^2]"', "e is a state"),
        ("start.e = 0", "Give it a start under"),
        ('coordinates.c = "e"', "'e'"),
        ('states.target = { rate = "1" }', "already taken"),
        ('states.f = { rate = "1[m/s]", start = "1 kg" }', r"states\.f\.rate"),
        ("states.f = { start = 1 }", "give it a rate"),
        ('states.f = { rate = "rod.alpha" }\nstops.s = { on = "rod.angle", max = "1 rad" }', "is struck"),
    ],
)
def test_misuse_is_refused(more, words):
    with pytest.raises(lw.ModelError, match=words):
        lw.check(lw.Model.from_toml(HELD_ROD + more))


def geared_for(k, torque="k*i", back="k*wheel.omega", R="2 ohm", L="500 mH"):
    states = {"i": {"rate": f"(V - R*i - {back})/L"}}
    return wheel(torque, 0.01, parameters={"V": "24 V", "R": R, "L": L, "k": k}, states=states)


@pytest.mark.parametrize(
    "typed",
    [
        {"k": "100 mNm/A"},
        {"k": "0.1 V*s/rad", "R": "2 Ω", "L": "0.5 H"},
        {"k": "0.1 Vs", "R": "2000 mOhm", "L": "500000 µH"},
        {"k": "10.471975512 V/krpm"},
        {"k": "14.1611932 oz-in/A"},
        {"k": "95.49296586 rpm/V", "torque": "i/k", "back": "wheel.omega/k"},
    ],
)
def test_a_motor_is_typed_as_on_its_datasheet(typed):
    """With L = 0.5 its speed answers the voltage as 20/(s^2 + 4 s + 2), so its current is a difference of decays."""
    model, root = geared_for(**typed), math.sqrt(2)
    current = 48 * (math.exp(root - 2) - math.exp(-root - 2)) / (2 * root)
    assert lw.simulate(model, at=1)["i"] == pytest.approx([current], rel=1e-7)
    assert [model.measure(x).dimension.unit for x in ("i", "R*i", "V*i", "V/i")] == ["A", "V", "W", "ohm"]


@pytest.mark.parametrize(
    "typed, words",
    [
        ({"k": "0.1 N*m/A", "R": "2 V"}, "is needed"),
        ({"k": "0.1 N*m/A", "L": "2 T"}, "not a unit"),
        ({"k": "95 rpm/V", "torque": "60/(2*pi*k)*i", "back": "wheel.omega/k"}, "count twice"),
    ],
)
def test_wrong_electrical_units_are_refused(typed, words):
    with pytest.raises(lw.ModelError, match=words):
        geared_for(**typed)
