"""Motors with a law of their own, behind a gearbox."""

import math

import numpy as np
import pytest
import sympy
from scipy.integrate import solve_ivp
from support.examples import example

import linkwright as lw

RPM = math.pi / 30
DC = {"voltage": "24 V", "resistance": "2 ohm", "constant": "50 mNm/A"}
PLATE = {"power": "7.5 kW", "speed": "1450 rpm", "synchronous": "1500 rpm", "breakdown": 2.5}
RATED = 7500 / (1450 * RPM)


def wheel(motor, inertia=0.01, **keys):
    return lw.Model(
        points={"O": [0, 0]},
        bodies={"ground": {"points": ["O"]}, "wheel": {"points": ["O"], "mass": 1, "inertia": inertia}},
        motors={"main": {"on": "wheel.angle", **motor}},
        **keys,
    )


def hoist(torque, start=0, rotor_inertia=0.01, **motor):
    """A weight of 1000 N, and a rotor that counts as 400 kg. The torque is given as the force that it would make."""
    return lw.Model(
        gravity=[0, -10],
        points={"P": [0, 0]},
        bodies={"block": {"points": ["P"], "mass": 100}},
        joints={
            "rail": {"type": "prismatic", "bodies": ["ground", "block"], "through": [0, 0], "axis": [0, 1], "at": "P"}
        },
        motors={
            "main": {
                "on": "P.y",
                "ratio": "200 rad/m",
                "rotor_inertia": rotor_inertia,
                "torque": f"({torque})*5[N*mm]",
                **motor,
            }
        },
        start={"P.vy": start},
    )


def test_a_dc_motor_runs_up_with_one_time_constant():
    model = wheel({"ratio": -10, "rotor_inertia": 1e-5, "dc": DC})
    run, lag = lw.simulate(model, duration=0.2), 2 * (1e-5 + 0.01 / 100) / 0.05**2
    fading = np.exp(-run["t"] / lag)
    assert run["wheel.omega"] == pytest.approx(-48 * (1 - fading), abs=1e-7)
    assert run["main.current"] == pytest.approx(12 * fading)
    assert run["energy"][-1] == pytest.approx(0.5 * 1.1e-4 * run["main.rotor_speed"][-1] ** 2)
    assert run.motors["main"].peak == pytest.approx(0.6)
    assert run.motors["main"].rms == pytest.approx(0.6 * math.sqrt(lag / 0.4 * (1 - math.exp(-0.4 / lag))))


def test_a_voltage_may_read_a_state_and_be_an_input():
    """A PI loop on the speed: J s^2 + k (k + kp)/R s + k ki/R = 0."""
    law = DC | {"voltage": "0.2[V*s/rad]*(target - wheel.omega) + 3[V/rad]*lag"}
    keys = {"parameters": {"target": "0 rad/s"}, "states": {"lag": {"rate": "target - wheel.omega"}}}
    model = wheel({"rotor_inertia": 0.002, "dc": law}, **keys)
    found = [complex(*x) for x in lw.modes(model).eigenvalues if any(np.abs(x) > 1e-6)]
    assert np.sort_complex(found) == pytest.approx(np.sort_complex(np.roots([0.012, 0.05 * 0.25 / 2, 0.05 * 3 / 2])))
    linear = lw.linearize(model, inputs=["target"], outputs=["main.current"])
    assert linear.D.item() == pytest.approx(0.2 / 2)


@pytest.mark.parametrize("starting", [None, 2.2])
def test_an_induction_motor_passes_through_its_catalogue(starting):
    plate, drive = PLATE | ({"starting": starting} if starting else {}), {"on": "wheel.angle", "speed": "n"}
    model = wheel({"induction": plate}, parameters={"n": "1 rpm"}, drives={"brake": drive})
    peak = (2.5 + math.sqrt(2.5**2 - 1)) / 30
    at_rest = starting or 5 / (1 / peak + peak)
    for rpm, share in [(1450, 1), (1550, -1), (1500, 0), (1500 * (1 - peak), 2.5), (0, at_rest)]:
        motion = lw.sweep(model.with_parameters(n=f"{rpm} rpm"), at=0)
        assert motion["main.rotor_torque"] == pytest.approx([share * RATED], abs=1e-9)
        assert motion["brake.effort"] == pytest.approx([-share * RATED], abs=1e-9)
    said = [each["message"] for each in motion.assumed if each["kind"] == "motor"]
    assert any("starts with 0.78 of its rated torque" in each for each in said) == (not starting)
    assert any("brake" in each for each in said)


def test_a_torque_curve_is_read_from_a_table():
    table = {"x": [0, 100, 200], "y": [2, 2, 0], "x_unit": "rad/s", "y_unit": "N*m"}
    run = lw.simulate(wheel({"torque": "curve(main.rotor_speed)"}, tables={"curve": table}), at=[0.25, 1.5])
    assert run["wheel.omega"] == pytest.approx([50, 200 - 100 * math.exp(-2)])


@pytest.mark.parametrize("forward, back", [(0.8, None), (0.8, 0.8), (0.6, 0.1), (0.4, None), (0.3, -0.2)])
@pytest.mark.parametrize("force, start", [(4000, 0), (4000, -1), (-900, 0), (-900, 1), (-9000, 0), (0, 1), (0, -1)])
def test_each_way_has_its_efficiency(forward, back, force, start):
    """400 a = force - gain effort, and 100 a = effort - 1000. The gain goes by the way that the power flows."""
    model = hoist(force, start, efficiency=forward, **({} if back is None else {"back_efficiency": back}))
    back, way = 2 - 1 / forward if back is None else back, start or math.copysign(1, force)
    gain = 1 / forward if (force + 4000) * way > 0 else back
    acceleration = (force - 1000 * gain) / (400 + 100 * gain)
    run = lw.simulate(model, at=0.01)
    assert run["P.vy"] == pytest.approx([start + 0.01 * acceleration])
    assert run["main.effort"] == pytest.approx([1000 + 100 * acceleration])
    assert run["main.loss"] == pytest.approx((gain - 1) * run["main.power"])


def test_a_gearbox_that_locks_holds_its_load():
    """It coasts up, stops, and stays until the motor pushes down with half of the weight."""
    run = lw.simulate(hoist("-250*max(t - 1[s], 0)/1[s]", start=1, efficiency=0.4), at=[0.5, 2.99, 4])
    top = 0.5 * (400 + 250) / 2500
    assert run["P.y"] == pytest.approx([top, top, top - 250 / 350 / 6])
    assert run["main.effort"][:2] == pytest.approx(1000)
    assert run["main.loss"][:2] == pytest.approx(0, abs=1e-9)


def test_it_holds_without_a_rotor_inertia_too():
    assert lw.simulate(hoist(0, rotor_inertia=0, efficiency=0.4), at=1)["P.y"] == pytest.approx([0], abs=1e-12)


def test_a_light_rotor_cannot_lower_a_load_through_a_gearbox_that_locks():
    with pytest.raises(lw.AnalysisError, match="rotor_inertia"):
        lw.simulate(hoist(0, start=-1, rotor_inertia=1e-4, efficiency=0.4), at=1)


@pytest.mark.slow
def test_modes_find_the_speed_at_which_it_runs():
    """0.8 of the motor's torque meets 1 N*m at 38 rad/s."""
    motor = {"ratio": 10, "efficiency": 0.8, "rotor_inertia": 1e-5, "dc": DC | {"voltage": "V"}}
    model = wheel(motor, parameters={"V": "24 V"}, loads={"fan": {"on": "wheel.angle", "effort": -1}})
    linear, inertia = lw.linearize(model, inputs="V", outputs="wheel.omega"), 0.01 + 0.8e-3
    assert linear.operating_point["wheel.omega"] == pytest.approx(38)
    assert (linear.A[1, 1], linear.B[1, 0]) == pytest.approx((-0.8 * 0.125 / inertia, 0.8 * 0.25 / inertia))


def test_a_gearbox_and_a_mesh_give_way_together():
    """A load of 1 N*m at the rotor rises at 1/(0.4 * 0.8) of that, and must be pushed down with 0.5 * 0.8."""
    for way, limit in ((1, 1 / 0.32), (-1, 0.4)):
        motor = {"on": "a.angle", "ratio": 10, "efficiency": 0.4, "rotor_inertia": 1e-3, "torque": f"{way}[N*m/s]*t"}
        mesh = {"type": "gear", "bodies": ["a", "b"], "centers": ["O", "Q"], "teeth": [20, 40], "efficiency": 0.8}
        wheels = {name: {"points": [at], "mass": 1, "inertia": 0.01} for name, at in ("aO", "bQ")}
        model = lw.Model(
            points={"O": [0, 0], "Q": [0.3, 0]},
            bodies={"ground": {"points": ["O", "Q"]}, **wheels},
            joints={"mesh": mesh},
            loads={"weight": {"on": "b.angle", "effort": 20}},
            motors={"main": motor},
        )
        assert [each["at"] for each in lw.simulate(model, duration=4).events] == pytest.approx([limit] * 2)


@pytest.mark.parametrize("efficiency", [0.9, 0.45])
def test_the_pumpjack_agrees_with_its_one_equation(efficiency):
    """In the crank's angle, with the pose from the cosine rule and its slopes from complex steps."""

    def pose(angle):
        """The beam's and the pitman's angles, and the pitman's centre."""
        x, y = 0.6 * np.cos(angle) - 2, 0.6 * np.sin(angle) - 3  # from the saddle to the crank pin
        square = x * x + y * y
        beam = np.pi / 2 - np.arctan(x / y) - np.arccos((square + 4 - 9.36) / (4 * np.sqrt(square)))
        ex, ey = -2 * np.cos(beam), -2 * np.sin(beam)
        return np.array([beam, np.arctan((x - ex) / (ey - y)), (x + ex) / 2, (y + ey) / 2])

    def slopes(angle):
        return pose(angle + 1e-30j).imag / 1e-30

    masses, rated = np.array([900 + 2000 * 2.4**2, 80 * 9.36 / 12, 80, 80]), 7500 / (970 * RPM)
    peak = 0.03 * (2.6 + math.sqrt(2.6**2 - 1))

    def rates(_, state):
        angle, speed = state
        first, second = slopes(angle), (slopes(angle + 1e-5) - slopes(angle - 1e-5)) / 2e-5
        inertia, slip = masses @ first**2 + 1600 * 1.2**2, 1 - 100 * speed / (1000 * RPM)
        lift = (2000 * 9.81 + 14000 * (first[0] > 0)) * 2.4 * first[0]
        load = lift + 9.81 * (80 * first[3] + 1600 * 1.2 * np.cos(angle)) + masses @ (first * second) * speed**2
        torque = 100 * rated * 5.2 * peak * slip / (slip**2 + peak**2)
        gain = 1 / efficiency if inertia * torque + 2500 * load > 0 else 2 - 1 / efficiency
        return speed, (torque - gain * load) / (2500 + gain * inertia)

    keys = example("pumpjack").to_dict()
    keys["motors"]["main"]["efficiency"] = efficiency
    cycle = lw.simulate(lw.Model(**keys), periodic=True, steps=12)
    start = cycle["crank.angle"][0], cycle["crank.omega"][0]
    expected = solve_ivp(rates, (0, cycle["t"][-1]), start, "DOP853", cycle["t"], rtol=1e-9, atol=1e-9).y
    assert cycle["crank.omega"] == pytest.approx(expected[1], rel=1e-7)
    assert expected[:, -1] == pytest.approx([start[0] + math.tau, start[1]], rel=1e-7)


def test_a_rotor_shares_a_blow():
    model = wheel(
        {"ratio": 10, "rotor_inertia": 1e-3, "torque": 0},
        start={"wheel.omega": "2 rad/s"},
        stops={"end": {"on": "wheel.angle", "max": "1 rad", "restitution": 0.5}},
    )
    assert lw.simulate(model, at=1).accuracy["impact_losses"] == pytest.approx(0.5 * 0.11 * (4 - 1))


@pytest.mark.parametrize("section", ["motors", "drives"])
def test_the_equations_hold_the_rotor(section):
    motor = {"on": "theta", "ratio": "n", "rotor_inertia": "J", "efficiency": 0.8}
    model = lw.Model(
        parameters={"n": 30, "J": "1e-4 kg*m^2", "I": "0.04 kg*m^2"},
        points={"O": [0, 0]},
        bodies={"ground": {"points": ["O"]}, "wheel": {"points": ["O"], "mass": 1, "inertia": "I"}},
        coordinates={"theta": "wheel.angle"},
        **{section: {"main": motor | ({"dc": DC} if section == "motors" else {})}},
    )
    equations = lw.equations(model)
    mass = equations.mass_matrix[0, 0]
    named = {str(x): x for x in mass.free_symbols}
    assert sympy.expand(mass - named["I"] - named["J"] * named["n"] ** 2) == 0
    assert any("gearbox of main" in note for note in equations.notes)


@pytest.mark.parametrize(
    "motor, key, words",
    [
        ({"induction": PLATE | {"speed": "1500 rpm"}}, "induction.speed", "below the synchronous"),
        ({"induction": PLATE | {"speed": "145 rpm"}}, "induction", "so much slip"),
        ({"induction": PLATE | {"breakdown": 0.9}}, "induction.breakdown", "more than 1"),
        ({"induction": PLATE | {"breakdown": 250}}, "induction.breakdown", "250 %"),
        ({"induction": PLATE | {"starting": 0}}, "induction.starting", "more than zero"),
        ({"induction": PLATE | {"power": "-1 kW"}}, "induction.power", "more than zero"),
        ({"dc": DC | {"resistance": 0}}, "dc.resistance", "more than zero"),
        ({"dc": DC | {"voltage": "2[ohm]*main.current"}}, "dc.voltage", "positions and velocities"),
        ({"dc": DC, "torque": 1}, "dc", "one law"),
        ({"dc": DC, "back_efficiency": 0}, "back_efficiency", "the other way too"),
    ],
)
def test_what_no_motor_could_have_is_refused(motor, key, words):
    with pytest.raises(lw.ModelError, match=words) as refusal:
        wheel(motor)
    assert refusal.value.key == f"motors.main.{key}"
