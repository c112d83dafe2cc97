"""Sizes of velocities, loads' forces, orientations, places of contact, axial forces, and outputs' own units."""

import math

import numpy as np
import pytest
from support.examples import example

import linkwright as lw


def changed(name, **sections):
    return lw.Model(**example(name).to_dict() | sections)


def test_a_cranks_pin_has_a_steady_speed_and_acceleration():
    motion = lw.sweep(example("four_bar"), steps=5)
    omega = motion["crank.omega"][0]
    assert motion.summary["A.v"]["max"] == pytest.approx(0.04 * omega)
    assert motion["A.a"] == pytest.approx(0.04 * omega**2)
    assert motion.summary["B.v"]["min"] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("formulation", [None, "multipliers"])
def test_a_ball_thrown_against_drag(formulation):
    ball = {"points": {"P": [0, 0]}, "bodies": {"ball": {"points": ["P"], "mass": 1}}, "start": {"P.vx": 3, "P.vy": 4}}
    loads = {"air": {"at": "P", "force": ["-0.2[kg/m]*P.v*P.vx", "-0.2[kg/m]*P.v*P.vy"]}}
    run = lw.simulate(lw.Model(**ball, loads=loads), duration=1, steps=4, formulation=formulation)
    assert run["P.v"] == pytest.approx(5 / (1 + run["t"]))
    assert run["air.f"] == pytest.approx(0.2 * run["P.v"] ** 2)


def test_a_ball_dropped_against_drag():
    ball = {"points": {"P": [0, 0]}, "bodies": {"ball": {"points": ["P"], "mass": 1}}, "gravity": [0, -10]}
    loads = {"air": {"at": "P", "force": ["-0.1[kg/m]*P.v*P.vx", "-0.1[kg/m]*P.v*P.vy"]}}
    run = lw.simulate(lw.Model(**ball, loads=loads), duration=1, steps=4)
    assert run["P.v"] == pytest.approx(10 * np.tanh(run["t"]), abs=1e-8)


def craft(yaw=0, pitch=0, roll=0, **keys):
    body = {"points": {"O": [0, 0, 0], "N": [2, 0, 0]}, "mass": 1, "center": "O", "inertia": [1, 2, 2.5]}
    gimbal = {"type": "sequence", "bodies": ["ground", "craft"], "moves": ["rz(psi)", "ry(theta)", "rx(phi)"]}
    start = {"psi": f"{yaw} deg", "theta": f"{pitch} deg", "phi": f"{roll} deg"} | keys.pop("start", {})
    return lw.Model(bodies={"craft": body}, joints={"gimbal": gimbal}, start=start, **keys)


@pytest.mark.parametrize(
    ("given", "read"),
    [((30, 20, -40), (30, 20, -40)), ((-180, 10, 180), (180, 10, 180)), ((0, 120, 0), (180, 60, 180))],
)
def test_yaw_pitch_and_roll(given, read):
    run = lw.simulate(craft(*given), at=[0])
    assert np.degrees(run.arrays(["craft.yaw", "craft.pitch", "craft.roll"]))[:, 0] == pytest.approx(read)


def test_in_gimbal_lock_the_turn_is_all_yaw():
    spin = {"type": "sequence", "bodies": ["ground", "craft"], "moves": ["rz(psi)", "ry(90 deg)"]}
    keys = craft().to_dict() | {"joints": {"spin": spin}, "start": {"psi_dot": "1 rad/s"}}
    run = lw.simulate(lw.Model(**keys), duration=2, steps=4)
    assert run["craft.yaw"] == pytest.approx(run["t"]) and run["craft.roll"] == pytest.approx(0, abs=1e-9)


def test_an_unwrapped_yaw_counts_its_turns():
    model = craft(start={"psi_dot": "5 rad/s"}, outputs={"heading": "unwrap(craft.yaw)"})
    run = lw.simulate(model, duration=2, steps=4)
    assert run["heading"] == pytest.approx(5 * run["t"])
    assert run["craft.yaw"][-1] == pytest.approx(10 - 4 * math.pi)


def test_loads_in_world_axes():
    loads = {
        "thrust": {"at": "O", "force": [10, 0, 0], "frame": "craft"},
        "twist": {"body": "craft", "torque": [2, 0, 0], "frame": "craft"},
        "trim": {"on": "theta", "effort": "3*cos(t)"},
    }
    run = lw.simulate(craft(90, 30, loads=loads), at=[0])
    names = ["thrust.fx", "thrust.fy", "thrust.fz", "thrust.f", "twist.mz", "trim.effort"]
    assert np.ravel(run.arrays(names)) == pytest.approx([0, 5 * math.sqrt(3), -5, 10, -1, 3])


def test_an_older_name_keeps_its_meaning():
    """A load may be named as a joint is, and a contact as a point is."""
    run = lw.simulate(changed("cart_pole", loads={"rail": {"at": "C", "force": [2, 0]}}), at=[0])
    assert run["rail.fx"] == pytest.approx(0, abs=1e-12)
    wheel = changed("wheel", joints={"C": example("wheel").to_dict()["joints"]["tread"]})
    assert lw.simulate(wheel, at=[0])["C.y"] == pytest.approx(0.3)


def test_a_leaning_disk_touches_below_its_rim():
    run = lw.simulate(model := example("rolling_disk"), duration=0.5, steps=4)
    [(name, joint)] = [item for item in model.mechanism.joints.items() if item[1].wheel]
    arm = np.array([run[f"{name}.{x}"] - run[f"{joint.at}.{x}"] for x in "xyz"])
    assert run[f"{name}.z"] == pytest.approx(0, abs=1e-10)
    assert np.linalg.norm(arm, axis=0) == pytest.approx(model.evaluate(joint.wheel.radius)[0])


def test_where_two_oblique_lines_meet():
    plate = {"points": {"U": [3, 0, 5], "V": [3, 1, 5]}, "mass": 1, "inertia": [1, 1, 1]}
    edge = {"through": [0, 0, -1], "axis": [0, 0, 1], "at": "U", "axis2": [3, 0, 4]}
    joints = {"edge": {"type": "crossing", "bodies": ["ground", "plate"], **edge}}
    bodies = {"plate": plate | {"points": ["U", "V"]}}
    run = lw.simulate(lw.Model(points=plate["points"], bodies=bodies, joints=joints), at=[0])
    assert (run["edge.travel"], run["edge.travel2"]) == (pytest.approx(2), pytest.approx(-5))


def test_a_hinge_carries_a_swinging_doors_weight_along_its_axis():
    points = {"A": [0, 0, 0], "B": [0, 0, 2], "G": [0.5, 0, 1]}
    door = {"points": ["A", "B", "G"], "mass": 10, "center": "G", "inertia": [1, 2, 1]}
    hinge = {"type": "revolute", "bodies": ["ground", "door"], "at": "A", "axis": [0, 0, 1]}
    bodies = {"ground": {"points": ["A"]}, "door": door}
    start = {"hinge.omega": "2 rad/s"}
    model = lw.Model(gravity=[0, 0, -10], points=points, bodies=bodies, joints={"hinge": hinge}, start=start)
    run = lw.simulate(model, duration=1, steps=3)
    assert run["hinge.axial"] == pytest.approx(100) and run["hinge.radial"] == pytest.approx(10 * 0.5 * 2**2)


def test_a_slides_force_is_all_radial():
    run = lw.simulate(example("cart_pole"), duration=0.3, steps=3)
    assert run["rail.axial"] == pytest.approx(0, abs=1e-10) and run["rail.radial"] == pytest.approx(abs(run["rail.fy"]))


def pump(unit):
    return changed("four_bar", outputs={"flow": {"value": "5[cm^2]*A.v", "unit": unit}, "twice": "2*flow"})


def test_an_output_is_shown_in_its_own_unit(cli):
    pump("L/min").save("pump.toml")
    flow = 5e-4 * 0.04 * lw.sweep(pump("L/min"), steps=2)["crank.omega"][0]
    shown = f"{flow * 60_000:.4g}"[:-1]
    assert cli("sweep", "pump.toml", "--json").json["summary"]["flow"]["max"] == pytest.approx(flow)
    for command in (["sweep", "-c", "flow"], ["study", "--vary", "a=40mm,41mm", "--measure", "max(flow)"]):
        out = cli(command[0], "pump.toml", *command[1:]).out
        assert "L/min" in out and shown in out, out


def test_an_outputs_unit_is_in_plots_and_the_report():
    motion = lw.sweep(pump("L/min"), steps=8)
    labels = [axes.get_ylabel() for axes in motion.plot("flow", "twice", mechanism=False).axes]
    assert ["L/min" in label for label in labels] == [True, False]
    assert "L/min" in lw.report(motion, equations=0).html


@pytest.mark.parametrize(
    ("output", "words"),
    [
        ({"value": "A.v", "unit": "L/min"}, "is a speed"),
        ({"value": "crank.omega", "unit": "Hz"}, "is an angular speed"),
        ({"value": "A.v", "unit": 3}, "in quotes"),
        ({"value": "A.v", "units": "m/s"}, "Did you mean 'unit'"),
        ({"unit": "m/s"}, "give its 'value'"),
    ],
)
def test_wrong_units(output, words):
    with pytest.raises(lw.ModelError, match=f"outputs.bad.*{words}"):
        changed("four_bar", outputs={"bad": output})


def test_design_measures_take_the_new_quantities():
    """A crank pin has the speed a omega, and a steady turn reaches the yaw w t."""
    model = example("four_bar")
    omega = lw.sweep(model, steps=2)["crank.omega"][0]
    found = lw.sensitivity(model, ["max(A.v)", "mean(A.a)"], ["a"]).derivatives
    assert (found["max(A.v)"]["a"], found["mean(A.a)"]["a"]) == pytest.approx((omega, omega**2))
    loads, parameters = {"thrust": {"at": "O", "force": [0, "F", 0]}}, {"w": "0.5 rad/s", "F": "3 N"}
    model = craft(loads=loads, parameters=parameters, start={"psi_dot": "w"})
    measures = ["max(craft.yaw)", "mean(thrust.f)", "max(gimbal.f)"]
    found = lw.sensitivity(model, measures, duration=2).derivatives
    assert [found[measures[0]]["w"], found[measures[1]]["F"], found[measures[2]]["F"]] == pytest.approx([2, 1, 1], 1e-5)
