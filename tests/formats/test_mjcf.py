"""MuJoCo, an independent engine, loads the exported model and moves it as `simulate` does."""

import math
from xml.etree import ElementTree

import numpy as np
import pytest
from support.examples import example

import linkwright as lw
from linkwright.formats import export

mujoco = pytest.importorskip("mujoco")

PENDULUM = """
gravity = [0, -9.81]
points = { O = [0, 0], P = [0.8, -0.6] }
bodies = { ground.points = ["O"], rod = { points = ["O", "P"], mass = 2 } }
"""
BALL = 'points.P = [0.3, 0.4]\nbodies.ball = { points = ["P"], mass = 2 }\n'
ROCKER = """
gravity = [0, -9.81]
points = { O = [0, 0], Q = [4, 0], A = [0, 1], B = [3.5, 3], S = [1, 4] }
bodies.ground.points = ["O", "Q", "S"]
bodies.crank = { points = ["O", "A"], length = 1, mass = 1 }
bodies.rocker = { points = ["Q", "B"], length = 3, mass = 3 }
"""
HEAVY_COUPLER = 'bodies.coupler = { points = ["A", "B"], length = 4, mass = 4 }\n'
WHEELS = """
points = { O = [0, 0], C = [0.3, 0], S = [0, 0.1], P = [0.3, 0.1] }
bodies.sun = { points = ["O", "S"], mass = 1, center = "O", inertia = 0.02 }
bodies.planet = { points = ["C", "P"], mass = 2, center = "C", inertia = 0.05 }
loads.twist = { body = "sun", torque = 0.3 }
"""
CARRIED = WHEELS + 'bodies.ground.points = ["O"]\nbodies.arm = { points = ["O", "C"], mass = 1 }\n'
TUMBLING = """
gravity = [1, -2, -9]
points = { A = [0, 0, 0], B = [0.5, 0.2, 0.1], U = [0.1, 0.6, -0.2], V = [0.9, 0.1, 0.5] }
bodies.first = { points = ["A", "U"], mass = 2, center = [0.1, 0.2, 0], inertia = [0.2, 0.3, 0.4] }
springs.tie = { on = "distance(U, V)", stiffness = 30, free = 0.5 }
start = { "first.wx" = "1 rad/s", "U.vz" = 0.4 }
"""
SECOND = "mass = 1, center = [0.6, 0.1, 0.3], inertia = [[0.2, 0.02, 0], [0.02, 0.15, 0.01], [0, 0.01, 0.1]]"
LINE = 'through = [0, 0, 0], axis = [0.5, 0.2, 0.1], at = "B"'
PLANE = 'through = [0, 0, 0], normal = [0, -1, 2], at = "B"'
UPRIGHT = 'through = [0, 0, -0.2], normal = [0, 0, 1], at = "B", radius = 0.3, holds = true'
JOINTS = {
    "revolute": 'type = "revolute", at = "A", axis = [1, 2, 2]',
    "universal": 'type = "universal", at = "A", axis = [1, 2, 2], axis2 = [2, -2, 1]',
    "prismatic": f'type = "prismatic", {LINE}',
    "cylindrical": f'type = "cylindrical", {LINE}',
    "screw": f'type = "screw", {LINE}, lead = 0.7',
    "slot": f'type = "slot", {LINE}',
    "planar": f'type = "planar", {PLANE}',
    "fixed": 'type = "fixed", at = "B"',
    "point": f'type = "contact", {PLANE}, holds = true',
    "sphere": f'type = "contact", shape = "sphere", {UPRIGHT}',
    "disk": f'type = "contact", shape = "disk", {UPRIGHT}, axis2 = [0.1, 1, 0.3]',
    "cylinder": f'type = "contact", shape = "cylinder", {UPRIGHT}, axis2 = [1, 1, 0]',
    "rolling": f'type = "rolling", shape = "cylinder", {UPRIGHT}, axis2 = [1, 1, 0]',
    "crossing": 'type = "crossing", through = [0, 0, 0], axis = [1, 0, 0], at = "B", axis2 = [1, 2, 1]',
    "sequence": 'type = "sequence", moves = ["x(a)", "rz(20[deg])", "ry(b)", "y(0.1)", "rx(c)"]',
    "euler": 'type = "sequence", moves = ["x(a)", "rz(b)", "rx(c)", "ry(d)"]',
}
MODELS = {
    "massless coupler": ROCKER + 'bodies.coupler = { points = ["A", "B"], length = 4 }',
    "point masses": ROCKER + 'bodies.coupler = { points = ["A", "B"], length = 4 }\nmasses = { A = 2, B = 1, O = 5 }',
    "sprung": ROCKER + HEAVY_COUPLER + 'springs.k = { on = "distance(S, B)", stiffness = 40, free = 2, damping = 3 }',
    "sprung between angles": ROCKER
    + HEAVY_COUPLER
    + 'springs.k = { on = "rocker.angle - 2*coupler.angle", stiffness = 90, free = "10 deg", damping = 5 }',
    "spring on a closing hinge": ROCKER
    + HEAVY_COUPLER
    + """joints.a = { type = "revolute", bodies = ["coupler", "crank"], at = "A" }
    joints.b = { type = "revolute", bodies = ["coupler", "rocker"], at = "B" }
    joints.q = { type = "revolute", bodies = ["rocker", "ground"], at = "Q" }
    joints.o = { type = "revolute", bodies = ["crank", "ground"], at = "O" }
    springs.a = { on = "a.angle", effort = "3 - 20*a.angle - 2*a.omega" }
    springs.b = { on = "b.angle", stiffness = 50, free = "20 deg" }""",
    "ram": ROCKER + HEAVY_COUPLER + 'drives.ram = { on = "distance(S, A)", speed = 0.3, acceleration = 0.2 }',
    "led by a point": ROCKER + HEAVY_COUPLER + 'drives.hand = { on = "A.x", motion = "0.2*sin(3*t) + 0.1*t^2" }',
    "follower force": PENDULUM + 'loads.jet = { at = "P", force = [5, 30], frame = "rod" }',
    "wind and torque": PENDULUM + 'loads.wind = { at = "P", force = [9, 2] }\nloads.m = { body = "rod", torque = 4 }',
    "drag": BALL + 'loads.air = { at = "P", force = ["-3*P.vx", "5 - 2*P.vy - 4*P.y"] }\nstart."P.vx" = 3',
    "forced": BALL + 'loads.f = { at = "P", force = ["3*sin(7*t + 1[rad]) - 20*P.x", "2*t - t^2 + 1"] }',
    "rocked": ROCKER + HEAVY_COUPLER + 'loads.m = { body = "rocker", torque = "40*cos(4*t)" }',
    "repelled": BALL + 'loads.away = { on = "2*P.x + 1", effort = "3*P.x + P.vx" }',
    "shaken spring": BALL + 'springs.k = { on = "P.x - 0.1*cos(5*t)", stiffness = 30, free = 0, damping = 2 }',
    "rope over a pulley": """gravity = [0, -9.81]
    points = { O = [0, 0], P = [0.3, -1], Q = [-0.2, -1] }
    bodies = { ground.points = ["O"], p = { points = ["P"], mass = 1 }, q = { points = ["Q"], mass = 3 } }
    constraints.rope = "distance(O, P) + 2*distance(O, Q) = 3"
    """,
    "planet": CARRIED
    + 'joints.mesh = { type = "gear", bodies = ["sun", "planet"], centers = ["O", "C"], teeth = [20, 40] }',
    "ring": CARRIED
    + 'joints.m = {type="gear", bodies=["sun", "planet"], centers=["O", "C"], teeth=[70, 20], internal=true}',
    "belt": CARRIED
    + 'joints.b = { type = "belt", bodies = ["sun", "planet"], centers = ["O", "C"], radii = [0.1, 0.15] }',
    "speeds tied": WHEELS
    + 'bodies.ground.points = ["O", "C"]\ncoordinates.a = "sun.angle"\n'
    + 'constraints.c = "planet.omega = a_dot/3 + 2[rad/s]"',
    "rack": """points = { O = [0, 0], R = [0, -0.1] }
    bodies.ground.points = ["O"]
    bodies.pinion = { points = ["O"], mass = 1, center = "O", inertia = 0.02 }
    bodies.bar = { points = ["R"], mass = 2 }
    joints.way = { type = "prismatic", bodies = ["ground", "bar"], through = [0, -0.1], axis = [1, 0], at = "R" }
    joints.mesh = { type = "rack", bodies = ["bar", "pinion"], normal = [0, 1], at = "O", radius = 0.1 }
    loads.twist = { body = "pinion", torque = 0.3 }""",
    "rod between two balls": """gravity = [0, -6, -8]
    points = { O = [0, 0, 0], A = [0.1, 0, 0], Q = [0.05, 0.5, 0.1], B = [0.05, 0.5, 0.4] }
    bodies.ground.points = ["O", "Q"]
    bodies.crank = { points = ["O", "A"], mass = 1 }
    bodies.rod = { points = ["A", "B"], mass = 2 }
    bodies.rocker = { points = ["Q", "B"], mass = 1 }
    joints.input = { type = "revolute", bodies = ["ground", "crank"], at = "O", axis = [0, 0, 1] }
    joints.output = { type = "revolute", bodies = ["ground", "rocker"], at = "Q", axis = [1, 0, 0] }
    springs.coil = { on = "output.angle", stiffness = 2, free = 0 }
    start."input.omega" = "9 rad/s"
    """,
    "door on two balls": """gravity = [0, 0, -9.81]
    points = { H = [0, 0, 0], K = [0.2, 0.1, 1], P = [0, 0.8, 0.5] }
    bodies.ground.points = ["H", "K"]
    bodies.door = { points = ["H", "K", "P"], mass = 9, center = [0.1, 0.4, 0.5], inertia = [1.2, 0.8, 0.5] }
    loads.hand = { on = "P.x", effort = -20 }""",
    "driven sequence": """gravity = [0, 0, -9.81]
    bodies.b = { points = { C = [0, 0, 0], T = [0.2, 0.1, -0.5] }, mass = 1, center = "T", inertia = [0.1, 0.1, 0.15] }
    joints.gimbal = { type = "sequence", bodies = ["ground", "b"], moves = ["rz(psi)", "rx(theta)", "ry(phi)"] }
    coordinates.heading = "psi"
    drives.turn = { on = "heading", speed = "3 rad/s" }""",
    "top": """gravity = [0, 0, -9.81]
    points = { O = [0, 0, 0], T = [0.3, 0, 0.4], W = [0, 0.3, 0.2] }
    bodies.ground.points = ["O"]
    bodies.top = { points = ["O", "T", "W"], mass = 1, center = "T", inertia = [0.1, 0.12, 0.15] }
    loads.fixed = { body = "top", torque = [0.3, -0.5, 0.4] }
    loads.turning = { body = "top", torque = [0.4, 0.2, -0.6], frame = "top" }
    loads.push = { at = "W", force = [1, 2, 3] }
    start."top.wz" = "3 rad/s"
    """,
}


def in_mujoco(model, folder, **options):
    export(model, folder / "model.xml", **options)
    compiled = mujoco.MjModel.from_xml_path(str(folder / "model.xml"))
    data = mujoco.MjData(compiled)
    mujoco.mj_resetDataKeyframe(compiled, data, compiled.key("start").id)
    return compiled, data


def run(compiled, data, duration):
    mujoco.mj_step(compiled, data, round(duration / compiled.opt.timestep))
    mujoco.mj_forward(compiled, data)


def assert_moves_alike(model, folder, steps=3000, within=1e-4, **options):
    """At five times, every point is where `simulate` has it, to a share of the farthest that any has gone."""
    compiled, data = in_mujoco(model, folder, **options)
    ours = lw.simulate(model, duration=steps * compiled.opt.timestep, steps=5)
    points, axes = list(model.mechanism.sketch), "xyz" if model.mechanism.spatial else "xy"
    expected = np.array([[ours[f"{point}.{x}"] for x in axes] for point in points]).transpose(2, 0, 1)
    gone = abs(expected - expected[0]).max()
    assert gone > 1e-3 * np.ptp(expected[0], axis=0).max()
    for places in expected[1:]:
        run(compiled, data, steps // 5 * compiled.opt.timestep)
        assert np.array([data.site(point).xpos[: len(axes)] for point in points]) == pytest.approx(
            places, abs=within * gone
        )


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        *("andrews", "bennett", "bricard", "double_four_bar", "four_bar", "jansen", "oscillator", "piston_pump"),
        *("quick_return", "rssr", "shaken_pendulum", "slider_crank", "three_cranks", "two_bar", "wiper"),
    ],
)
def test_examples_move_alike(name, folder):
    assert_moves_alike(example(name), folder)


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_forces_drives_and_ties_move_alike(name, folder):
    assert_moves_alike(lw.Model.from_toml(MODELS[name]), folder)


@pytest.mark.slow
@pytest.mark.parametrize("order", ["first", "second"])
@pytest.mark.parametrize("joint", JOINTS)
def test_each_joint_between_free_bodies_whichever_is_the_parent(joint, order, folder):
    points = '["A", "V"]' if joint in ("revolute", "universal") else '["B", "V"]'
    keys = lw.Model.from_toml(
        f'{TUMBLING}bodies.second = {{ points = {points}, {SECOND} }}\nbodies.ground.points = ["A2"]\n'
        f'joints.j = {{ bodies = ["first", "second"], {JOINTS[joint]} }}'.replace(
            '["A2"]', '["B"]' if "A" in points else "[]"
        )
    ).to_dict()
    keys["bodies"] = {name: keys["bodies"][name] for name in (order, *keys["bodies"])}
    assert_moves_alike(lw.Model(**keys), folder, steps=1500)


def test_moves_with_an_offset_or_a_sign(folder):
    bodies = {"arm": {"points": {"O": [0, 0], "P": [1, 0]}, "mass": 1}}
    joint = {"type": "sequence", "bodies": ["ground", "arm"], "moves": ["x(0.1 + s)", "rz(pi/3 - q)"]}
    keys = {"gravity": [0, -9.8], "bodies": bodies, "springs": {"k": {"on": "q", "stiffness": 2, "free": "10 deg"}}}
    assert_moves_alike(lw.Model(**keys, joints={"j": joint}, start={"q": "20 deg", "q_dot": "1 rad/s"}), folder)
    for move, words in (("rz(2*q)", "a multiple of q"), ("x(t*1[m/s])", "moves in time")):
        model = lw.Model(bodies=bodies, joints={"j": joint | {"moves": [move]}})
        with pytest.raises(lw.AnalysisError, match=words):
            lw.export(model, folder / "arm.xml")


def test_a_planar_body_in_space_and_a_slot_close_loops(folder):
    keys = example("rowing").to_dict()
    keys["bodies"]["tie"]["planar"] = True
    assert_moves_alike(lw.Model(**keys), folder, without="loads.water")


def test_a_joint_has_our_name_and_value(folder):
    compiled, data = in_mujoco(example("hooke"), folder)
    run(compiled, data, 0.02)
    turned = 20 * math.pi * 0.02
    assert data.joint("first").qpos[0] == pytest.approx(turned, abs=1e-4)
    assert data.joint("second").qpos[0] == pytest.approx(math.atan(math.tan(turned) * math.cos(math.pi / 6)), abs=1e-4)


def test_a_drive_can_give_way_to_its_motor(folder):
    compiled, data = in_mujoco(
        lw.Model.from_toml(PENDULUM.replace("-9.81", "0") + 'drives.hub.on = "rod.angle"'), folder
    )
    data.eq_active[compiled.equality("hub").id] = False
    data.actuator("hub").ctrl = 4
    run(compiled, data, 0.5)
    assert data.joint("rod.O").qvel[0] == pytest.approx(4 / (2 / 3) * 0.5, rel=1e-6)


def test_a_wheel_rolls_down_a_slope_once_it_is_held_down(folder):
    with pytest.raises(lw.AnalysisError, match=r"joints.tread.lift-off: .* holds = true"):
        export(example("wheel"), folder / "model.xml")
    compiled, data = in_mujoco(example("wheel"), folder, without="joints.tread.lift-off")
    run(compiled, data, 0.4)
    assert data.site("C").xpos[0] == pytest.approx(9.81 * math.sin(math.radians(20)) / 3 * 0.4**2, rel=1e-5)


@pytest.mark.parametrize(
    "floor",
    [
        'stops.floor = { on = "-2*P.y", max = -0.2 }',
        'joints.floor = {type="contact", bodies=["ground", "ball"], through=[0, 0.1], normal=[0, 1], at="P"}',
    ],
)
def test_a_ball_lands_dead_and_slides_on(floor, folder):
    model = lw.Model.from_toml(f'gravity = [0, -10]\n{BALL}start = {{ "P.vx" = 1, "P.y" = 0.4 }}\n{floor}')
    compiled, data = in_mujoco(model, folder)
    run(compiled, data, 0.2)
    assert data.site("P").xpos[:2] == pytest.approx([0.5, 0.2], abs=1e-6)
    run(compiled, data, 0.1)
    assert data.site("P").xpos[:2] == pytest.approx([0.6, 0.1], abs=1e-3)


def test_dry_friction_of_a_set_size_slows_it_steadily(folder):
    model = lw.Model.from_toml(BALL + 'loads.rub = { on = "P.x", effort = "-4*sign(P.vx)" }\nstart."P.vx" = 2')
    compiled, data = in_mujoco(model, folder)
    run(compiled, data, 0.5)
    assert data.site("P").xpos[0] == pytest.approx(0.3 + 2 * 0.5 - 0.5**2, abs=1e-5)


def test_all_that_it_cannot_hold_is_named_at_once_and_nothing_is_written(folder):
    model = lw.Model.from_toml(
        PENDULUM
        + """joints.pin = { type = "revolute", bodies = ["ground", "rod"], at = "O", friction = 0.1, radius = 0.01 }
        springs.cubic = { on = "rod.angle", effort = "-rod.angle^3" }
        springs.plain = { on = "rod.angle", stiffness = 1, free = 0 }
        loads.gust = { at = "P", force = ["exp(-t)", 0] }
        loads.cross = { on = "rod.angle", effort = "P.x" }
        stops.wall = { on = "P.x", min = 0, restitution = 0.5 }"""
    )
    with pytest.raises(lw.AnalysisError) as refusal:
        export(model, folder / "model.xml")
    keys = [line.split(":")[0].strip() for line in str(refusal.value).splitlines()[1:-1]]
    assert sorted(keys) == [
        "joints.pin.friction",
        "loads.cross",
        "loads.gust",
        "springs.cubic",
        "stops.wall.restitution",
    ]
    assert not list(folder.iterdir())
    assert "loads.gust" in export(model, folder / "model.xml", without=keys).notes[0]
    with pytest.raises(lw.ModelError, match="only what the format refuses"):
        export(model, folder / "model.xml", without=[*keys, "springs.plain"])


@pytest.mark.parametrize(
    ("name", "key"), [("bicycle", "joints.front_tyre"), ("sleigh", "joints.blade"), ("press", "loads.work")]
)
def test_examples_that_are_refused(name, key, folder):
    with pytest.raises(lw.AnalysisError, match=key):
        export(example(name), folder / "model.xml")


@pytest.mark.parametrize("law", ["t^3", "ramp(t, 0, 1)", "sin(t^2)", "t*sin(t)", "abs(t - 1)"])
def test_a_motion_law_that_a_pacer_cannot_follow_is_refused(law, folder):
    with pytest.raises(lw.AnalysisError, match=r"drives\.hand"):
        export(lw.Model.from_toml(BALL + f'drives.hand = {{ on = "P.x", motion = "{law}" }}'), folder / "model.xml")


def test_names_stay_text(folder):
    name, point = '</script><b> & "--', "=1+1"
    model = lw.Model(
        name=name + "\x01",
        gravity=[0, -9.81],
        points={"O": [0, 0], point: [1, 0], "Q": [1, 1]},
        bodies={
            "ground": {"points": ["O"]},
            name: {"points": ["O", point], "mass": 1},
            "world": {"points": [point, "Q"], "mass": 1},
        },
    )
    compiled, _ = in_mujoco(model, folder)
    assert [compiled.body(i).name for i in range(3)] == ["world", name, "world 2"]
    assert compiled.site(point).name == point
    assert ElementTree.parse(folder / "model.xml").find(".//b") is None


def test_a_driven_model_also_runs_at_mujocos_own_tolerance(folder):
    """As it must when it is included in a scene with other options."""
    compiled, data = in_mujoco(lw.Model.from_toml(MODELS["speeds tied"]), folder)
    compiled.opt.tolerance, before = 1e-8, data.joint("sun.O").qvel[0]
    run(compiled, data, 0.1)
    assert data.joint("sun.O").qvel[0] - before == pytest.approx(0.1 * 0.3 / (0.02 + 0.05 / 9), rel=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("on", ["arm.angle", "arm.angle - door.angle"])
def test_a_light_arm_on_a_hard_damper_is_followed(on, tmp_path):
    keys = example("door_closer").to_dict()
    keys["springs"]["dashpot"]["on"] = on
    keys["springs"]["closer"]["stiffness"] = "100 N*m/rad"
    assert_moves_alike(lw.Model(**keys), tmp_path, steps=60_000, within=1e-3)


@pytest.mark.slow
def test_a_long_step_that_is_asked_for_gets_an_integrator_that_bears_it(tmp_path):
    assert_moves_alike(example("door_closer"), tmp_path, steps=10_000, within=1e-3, timestep="0.5 ms")


def speck(length, mass):
    bodies = {"ground": {"points": ["O"]}, "rod": {"points": ["O", "P"], "mass": mass}}
    return lw.Model(gravity=[0, -9.81], points={"O": [0, 0], "P": [length, 0]}, bodies=bodies)


@pytest.mark.parametrize("length", [1e-3, 1e-2])
def test_a_part_of_a_milligram_loads_and_swings(length, tmp_path):
    assert_moves_alike(speck(length, "1 mg"), tmp_path)


def test_a_mechanism_that_is_too_light_is_refused(tmp_path):
    with pytest.raises(lw.AnalysisError, match="too light for MuJoCo"):
        export(speck(1e-4, "1e-9 g"), tmp_path / "model.xml")
