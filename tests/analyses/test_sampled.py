"""Sampled states and a run that is stepped from Python, against motions that are solved sample by sample."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import solve_ivp

import linkwright as lw

WHEEL = """
points.O = [0, 0]
bodies = { ground.points = ["O"], wheel = { points = ["O"], mass = 1, inertia = 0.01 } }
loads.motor = { body = "wheel", torque = "u" }
"""
LAW = "2[N*m/rad]*(1[rad] - wheel.angle) - 0.1[N*m*s/rad]*wheel.omega"
ARM = """
gravity = [0, -9.81]
points = { O = [0, 0], A = [0.5, 0] }
bodies = { ground.points = ["O"], arm.points = ["O", "A"] }
masses.A = 2
loads.motor = { body = "arm", torque = "u" }
"""
BLOCK = """
gravity = [0, -9.81]
points = { O = [0, 0], P = [0, 0] }
bodies = { ground.points = ["O"], block = { points = ["P"], mass = 2 } }
joints.way = { type = "prismatic", bodies = ["ground", "block"], at = "P", through = "O", axis = [1,0], friction = 0.5 }
loads.push = { on = "way.travel", effort = "u" }
"""
LIFT = BLOCK.replace("[1,0], friction = 0.5", "[0, 1]") + 'stops.floor = { on = "way.travel", min = 0 }\n'


def model(*texts):
    return lw.Model.from_toml("\n".join(texts))


def sampled(update, every="20 ms", more=""):
    return f'states.u = {{ every = "{every}", update = "{update}"{more} }}'


def wheel_by_hand(delay, ticks, tick=0.005):
    """It is sampled at every fourth tick, and `delay` is in ticks."""
    angle = speed = torque = 0.0
    waiting, rows = {}, []
    for i in range(ticks + 1):
        if i % 4 == 0:
            waiting[i + delay] = 2 * (1 - angle) - 0.1 * speed
        torque = waiting.pop(i, torque)
        rows.append((angle, speed, torque))
        angle, speed = angle + speed * tick + 50 * torque * tick**2, speed + 100 * torque * tick
    return np.array(rows).T


@pytest.mark.parametrize("delay", [0, 1, 4, 9])
def test_a_delayed_controller_and_rows_that_fall_on_its_samples(delay):
    motion = lw.simulate(model(WHEEL, sampled(LAW, more=f', delay = "{5 * delay} ms"')), duration=0.7, steps=140)
    found = np.array(motion.arrays(["wheel.angle", "wheel.omega", "u"]))
    assert found == approx(wheel_by_hand(delay, 140), abs=1e-9)
    assert motion.accuracy["work"] == approx(0.005 * found[1, -1] ** 2, abs=1e-9)


def test_a_saturating_controller_on_a_pendulum_agrees_with_scipy():
    arm = model(
        ARM.replace('"u"', '"max(-12[N*m], min(12[N*m], u))"'),
        sampled("60[N*m/rad]*(0.5[rad] - arm.angle) - 3[N*m*s/rad]*arm.omega", "50 ms"),
    )
    x = [0.0, 0.0]
    for _ in range(20):
        u = np.clip(60 * (0.5 - x[0]) - 3 * x[1], -12, 12)
        run = solve_ivp(
            lambda _, y, u=u: [y[1], 2 * (u - 9.81 * math.cos(y[0]))], (0, 0.05), x, "DOP853", rtol=1e-12, atol=1e-13
        )
        x = run.y[:, -1]
    assert np.ravel(lw.simulate(arm, at=1).arrays(["arm.angle", "arm.omega"])) == approx(x, abs=1e-8)


def test_updates_at_one_instant_read_the_values_before_it_in_any_order():
    lines = ['states.a = { every = "0.1 s", update = "a + 1" }', 'states.b = { every = "0.3 s", update = "a" }']
    for order in (lines, lines[::-1]):
        motion = lw.simulate(model(WHEEL, 'parameters.u = "0 N*m"', *order), duration=0.6, steps=6)
        assert motion["a"] == approx([1, 2, 3, 4, 5, 6, 7])
        assert motion["b"] == approx([0, 0, 0, 3, 3, 3, 6])
        assert [each["kind"] for each in motion.assumed if each["key"] == "states.b.update"] == ["sampling"]


def test_a_sample_counts_the_turns_between_samples_and_may_read_a_force():
    spinning = 'parameters.u = "0 N*m"\nstart."wheel.omega" = "100 rad/s"'
    seen = 'states.seen = { every = "0.5 s", update = "wheel.angle" }'
    assert lw.simulate(model(WHEEL, spinning, seen), at=1.2)["seen"] == approx(100)
    weighed = 'parameters.u = "0 N"\nstates.seen = { every = "0.5 s", update = "floor.effort" }'
    assert abs(lw.simulate(model(LIFT, weighed), at=[0.1, 1.2])["seen"]) == approx(2 * 9.81)


def test_a_sampled_push_breaks_a_block_away_and_it_sticks_again():
    motion = lw.simulate(model(BLOCK, sampled("19.62[N]*max(0, 1 - abs(t/1[s] - 1))", "1 s")), duration=4)
    assert motion["way.travel"][-1] == approx(4.905)
    assert [(each["kind"], each["at"]) for each in motion.events] == [("slip", approx(1)), ("stick", approx(3))]


@pytest.mark.parametrize(
    "analysis",
    [lw.modes, lw.linearize, lw.equations, lambda m: lw.simulate(m, periodic=True), lambda m: lw.simulate(m, at=1e6)],
)
def test_what_cannot_follow_samples_names_the_state(analysis):
    with pytest.raises(lw.LinkwrightError, match=r"states\.u"):
        analysis(model(WHEEL, sampled(LAW)))


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        ('every = "1 s"', "both every and update"),
        ('rate = 0, delay = "1 s"', "cannot go with delay"),
        ('every = "0 s", update = "1 N*m"', "every"),
        ('every = "50 Hz", update = "1 N*m"', "every"),
        ('every = "1 s", update = "1 N*m", delay = "-1 s"', "delay"),
        ('every = "1 s", update = "1[N*m]*sqrt(1 - t/1[s])"', "At t = 2 s, the update of u has no value"),
    ],
)
def test_bad_sampling_is_refused(keys, says):
    with pytest.raises(lw.LinkwrightError, match=says):
        lw.simulate(model(WHEEL, f"states.u = {{ {keys} }}"), duration=3)


@pytest.mark.slow
def test_a_design_is_measured_from_a_time_on():
    """The wheel speeds up evenly, so from 1 s to 2 s it turns by 150 u."""
    wheel = model(
        WHEEL,
        'parameters.u = "1 N*m"',
        "[optimize]\nduration = 2\nstart = 1\nbounds.u = [0.1, 1]",
        'minimize = "abs(range(wheel.angle) - 30[rad])"',
    )
    found = lw.study(wheel, {"u": [1, 2]}, ["range(wheel.angle)"], duration=2, start="1 s", workers=1)
    assert found["range(wheel.angle)"] == approx([150, 300])
    assert lw.optimize(wheel, starts=1, workers=1).model.parameters["u"] == approx(0.2, rel=1e-4)


# Stepped from Python.


def test_a_controller_in_python_gives_the_motion_of_the_sampled_one():
    simulation = lw.Simulation(model(WHEEL, 'parameters.u = "0 N*m"'))
    for _ in range(35):
        simulation.step(0.02, u=2 * (1 - simulation["wheel.angle"]) - 0.1 * simulation["wheel.omega"])
    motion, expected = simulation.motion(), wheel_by_hand(0, 140)[:, ::4]
    assert simulation.time == approx(0.7, abs=1e-15)
    assert motion["wheel.angle"] == approx(expected[0], abs=1e-10)
    assert motion["u"][:-1] == approx(expected[2, :-1], abs=1e-10)


def test_a_parameter_can_join_later_keeps_its_value_and_takes_units():
    simulation = lw.Simulation(model(WHEEL, 'parameters.u = "0.1 N*m"'))
    simulation.step(1)
    assert simulation.motion()["wheel.omega"] == approx([0, 10])
    simulation.step("500 ms", u="200 mNm")
    simulation.step(np.float64(0.5))
    simulation.step(1, u=np.array([-0.3]))
    assert simulation["wheel.angle"] == approx(5 + 20 + 15)
    assert simulation["wheel.alpha"] == approx(-30)
    assert simulation.motion()["wheel.omega"] == approx([0, 10, 20, 30, 0], abs=1e-10)


def test_friction_and_contact_carry_on_across_steps():
    block = lw.Simulation(model(BLOCK, 'parameters.u = "0 N"'))
    for push, steps in ((9.0, 10), (19.62, 10), (0.0, 15)):
        for _ in range(steps):
            block.step(0.1, u=push)
    assert (block["way.travel"], block["way.speed"]) == approx((4.905, 0))
    assert [(each["kind"], each["at"]) for each in block.motion().events] == [("slip", approx(1)), ("stick", approx(3))]

    lift = lw.Simulation(model(LIFT, 'parameters.u = "0 N"'))
    lift.step(0.5, u=9.62)
    assert abs(lift["floor.effort"]) == approx(10)
    lift.step(0.5, u=39.24)
    assert (lift["way.travel"], lift["floor.effort"]) == approx((9.81 / 8, 0))
    for _ in range(200):
        lift.step(0.01, u=0.0)
    (impact,) = [each for each in lift.motion().events if each["kind"] == "impact"]
    assert impact["at"] == approx(1.5 + 0.5**0.5)
    assert lift["way.travel"] == approx(0, abs=1e-10)


def test_a_sampled_state_sees_the_value_that_is_given_at_its_instant():
    simulation = lw.Simulation(model(WHEEL, 'parameters.aim = "0 N*m"', sampled("aim", "0.3 s")))
    held = []
    for i in range(7):
        simulation.step(0.1, aim=i + 1.0)
        held.append(simulation["u"])
    assert held == approx([1, 1, 1, 4, 4, 4, 7])


def test_many_short_steps_keep_the_accuracy_of_one_run():
    arm = model(ARM, 'parameters.u = "1 N*m"')
    simulation = lw.Simulation(arm)
    for _ in range(2500):
        simulation.step(0.001, u=1.0)
    run = solve_ivp(lambda _, y: [y[1], 2 - 19.62 * math.cos(y[0])], (0, 2.5), [0, 0], "DOP853", rtol=1e-13, atol=1e-13)
    assert simulation["arm.angle"] == approx(run.y[0, -1], abs=1e-9)
    assert simulation.motion()["arm.angle"][-1] == approx(run.y[0, -1], abs=1e-9)


def test_a_bad_step_is_refused_and_changes_nothing():
    simulation = lw.Simulation(model(WHEEL.replace("0.01", '"J"'), 'parameters = { u = "1 N*m", J = "0.01 kg*m^2" }'))
    for dt, changes, says in [
        (0.0, {}, "dt"),
        (math.nan, {}, "dt"),
        (0.1, {"v": 1.0}, "no parameter 'v'"),
        (0.1, {"u": math.nan}, "u"),
        (0.1, {"u": "1 m"}, "u"),
        (0.1, {"J": 1.0}, "J cannot change during a run"),
    ]:
        with pytest.raises(lw.ModelError, match=says):
            simulation.step(dt, **changes)
    simulation.step(0.1)
    assert simulation["wheel.omega"] == approx(10)


def test_an_imported_arm_under_a_held_torque_agrees_with_mujoco(tmp_path):
    mujoco = pytest.importorskip("mujoco")
    text = """
    <mujoco><option integrator="RK4" timestep="0.0005"><flag contact="disable"/></option><worldbody>
      <body name="upper"><joint name="a" axis="0 1 0"/><geom type="capsule" fromto="0 0 0 .4 0 0" size=".03"/>
        <body name="lower" pos=".4 0 0">
          <joint name="b" axis="0 0 1"/><geom type="capsule" fromto="0 0 0 .3 .1 0" size=".02"/>
        </body>
      </body>
    </worldbody></mujoco>"""
    (tmp_path / "arm.xml").write_text(text)
    keys = lw.import_model(tmp_path / "arm.xml").model.to_dict()
    motor = {"parameters": {"u": "0 N*m"}, "loads": {"motor": {"on": "a.angle", "effort": "u"}}}
    simulation, peer = lw.Simulation(lw.Model(**keys | motor)), mujoco.MjModel.from_xml_string(text)
    data = mujoco.MjData(peer)
    for _ in range(100):
        simulation.step(0.01, u=-8 * simulation["a.angle"] - 0.5 * simulation["a.omega"])
        data.qfrc_applied[0] = -8 * data.qpos[0] - 0.5 * data.qvel[0]
        mujoco.mj_step(peer, data, 20)
    assert [simulation["a.angle"], simulation["b.angle"]] == approx(data.qpos, abs=1e-8)


def test_a_sign_of_a_speed_less_a_held_value_lets_go_when_that_changes():
    """A clutch of 1 N*m drags the wheel to the speed that is held, and then slips again toward the next."""
    clutch = WHEEL.replace('"u"', '"1[N*m]*sign(w - wheel.omega)"')
    simulation, speeds = lw.Simulation(model(clutch, 'parameters.w = "0 rad/s"')), []
    for w in (10.0, 10.0, -5.0, 20.0, -20.0):
        simulation.step(0.12, w=w)
        speeds.append(simulation["wheel.omega"])
    assert speeds == approx([10, 10, -2, 10, -2])
    assert simulation.motion()["wheel.omega"][1:] == approx(speeds)


def test_a_run_that_fails_keeps_its_earlier_steps():
    simulation = lw.Simulation(model(WHEEL.replace('"u"', '"1[N*m*s]/(1.5[s] - t)^2*1[s]"')))
    simulation.step(1.0)
    for _ in range(2):
        with pytest.raises(lw.AnalysisError, match=r"t = 1\.(5|49)"):
            simulation.step(1.0)
    assert simulation.motion()["wheel.omega"] == approx([0, 100 * (2 - 1 / 1.5)])
