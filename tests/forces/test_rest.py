"""A part that is at rest has no friction and no gearbox loss, however it is turned."""

import math

import pytest
from support.examples import example

import linkwright as lw


def test_a_run_has_no_friction_in_the_dwell_of_a_cam():
    model = example("valve_train")
    run = lw.simulate(model, at=["2 ms", "15 ms", "26 ms"])
    assert run["tip.fx"] == pytest.approx(-0.1 * run["tip.normal"] * [1, 0, 1], abs=1e-9)
    assert run["tip.normal"][1] == pytest.approx(30 * (43 - 35))
    assert run.summary["lobe.stress"]["max"] == pytest.approx(lw.sweep(model).summary["lobe.stress"]["max"])


def test_a_driven_slide_has_no_friction_in_a_dwell_while_a_pendulum_swings():
    cart = lw.Model.from_toml("""
        gravity = [0, -10]
        points = { C = [0, 0], P = [0.6, -0.8] }
        bodies = { cart = { points = ["C"], mass = 2 }, rod.points = ["C", "P"] }
        masses.P = 1
        joints.rail = { type = "prismatic", bodies = ["ground", "cart"], through = [0, 0], axis = [1, 0], at = "C" }
        loads.seal = { on = "C.x", friction = 7 }
        drives.belt = { on = "C.x", motion = "cycloidal(t, 0, 1) - cycloidal(t, 2, 3)" }
    """)
    assert lw.simulate(cart, at=[0.5, 1.5, 2.5, 3.5])["seal.effort"] == pytest.approx([-7, 0, 7, 0], abs=1e-9)


@pytest.mark.parametrize(
    "flow",
    [
        "sign(supply - p)*sqrt(abs(supply - p)/supply)",
        "-sign(p - supply)*abs(1 - p/supply)^0.5",
        "sqrt(max(0, 1 - p/supply))",
    ],
)
def test_a_pressure_rises_to_its_supply_and_stays(flow):
    vessel = lw.Model.from_toml(f"""
        parameters.supply = "100 bar"
        points.P = [0, 0]
        bodies.block = {{ points = ["P"], mass = 200 }}
        joints.rail = {{ type = "prismatic", bodies = ["ground", "block"], through = [0, 0], axis = [0, 1], at = "P" }}
        stops.end = {{ on = "P.y", max = 0 }}
        loads.oil = {{ on = "P.y", effort = "p*10[cm^2]" }}
        states.p = {{ start = "0 bar", rate = "(20[1/s]*supply)*({flow})" }}
    """)
    assert lw.simulate(vessel, at=[0.05, 1.0])["p"] == pytest.approx([0.75e7, 1e7], rel=1e-7)


@pytest.mark.parametrize("options", [{}, {"both_ways": True}])
def test_a_motor_beyond_its_limit_is_an_event(options):
    arm = lw.Model.from_toml("""
        gravity = [0, -10]
        points = { O = [0, 0], T = [0, -1] }
        bodies = { ground.points = ["O"], arm.points = ["O", "T"] }
        masses.T = 2
        drives.motor = { on = "arm.angle", max_effort = 10, range = ["-90 deg", "180 deg"] }
    """)
    found = [(each["kind"], each["name"], each["at"], each["until"]) for each in lw.sweep(arm, **options).events]
    spans = [(-math.pi / 3, math.pi / 3), (2 * math.pi / 3, math.pi)]
    assert found == [("over limit", "motor", pytest.approx(at), pytest.approx(until)) for at, until in spans]
    assert [len(lw.sweep(arm, at=at).events) for at in ("0 deg", "90 deg")] == [1, 0]


def press(turn):
    """A slider-crank whose ram goes out, dwells and returns, with its motor at the crank."""
    cos, sin = math.cos(turn), math.sin(turn)

    def turned(x, y):
        return [cos * x - sin * y, sin * x + cos * y]

    guide = {"type": "prismatic", "bodies": ["ground", "ram"], "through": [0, 0], "axis": turned(1, 0), "at": "B"}
    return lw.Model(
        points={"O": [0, 0], "A": turned(0, 0.3), "B": turned(0.4, 0)},
        bodies={
            "ground": {"points": ["O"]},
            "crank": {"points": ["O", "A"]},
            "rod": {"points": ["A", "B"]},
            "ram": {"points": ["B"]},
        },
        joints={"guide": guide | {"friction": 0.2}},
        loads={"work": {"on": "guide.travel", "effort": -100}},
        drives={"feed": {"on": "guide.travel", "motion": "0.35 + 0.05*(cycloidal(t, 0, 1) - cycloidal(t, 3, 4))"}},
        motors={"motor": {"on": "crank.angle", "ratio": 10, "efficiency": 0.6}},
    )


@pytest.mark.slow
@pytest.mark.parametrize("turn", [0.0, 0.7, 2.1, -1.3])
def test_a_dwell_has_no_friction_and_no_gearbox_loss(turn):
    motion = lw.sweep(press(turn), at=["1.01 s", "1.3 s", "2 s", "2.99 s"])
    assert motion["motor.effort"] == pytest.approx(-100 * 0.3)
    assert motion["motor.rotor_torque"] == pytest.approx(-3)
    rms = [lw.sweep(press(each)).motors["motor"].rms for each in (turn, turn + 1)]
    assert rms[0] == pytest.approx(rms[1], rel=1e-8)


def test_a_gearbox_stays_at_rest_while_a_free_part_dies_away():
    cart = lw.Model.from_toml("""
        gravity = [0, -10]
        points = { C = [0, 0], P = [0, -1] }
        bodies = { cart = { points = ["C"], mass = 2 }, rod.points = ["C", "P"] }
        masses.P = 1
        joints.rail = { type = "prismatic", bodies = ["ground", "cart"], through = [0, 0], axis = [3, 4], at = "C" }
        springs.damper = { on = "rod.angle", damping = 6 }
        drives.belt = { on = "rail.travel", motion = "cycloidal(t, 0, 1)", ratio = "1 rad/m", efficiency = 0.6 }
    """)
    run = lw.simulate(cart, at=[0.5, 1.5, 6, 9, 12, 20])
    assert run["belt.rotor_torque"] / run["belt.effort"] == pytest.approx([1 / 0.6, 1, 1, 1, 1, 1])
