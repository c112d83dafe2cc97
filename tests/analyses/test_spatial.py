"""Spatial mechanisms with known answers."""

import numpy as np
import pytest
from numpy import cos, pi, sin, tan
from numpy.linalg import norm
from scipy.integrate import solve_ivp
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation
from scipy.special import ellipj
from support.closed_forms import assert_close
from support.examples import example

import linkwright as lw


def vectors(motion, stem):
    return np.array(motion.arrays([stem + x for x in "xyz"])).T


def hinged_loop(points, axes, **more):
    """A loop of rods of 1 kg. Hinge i is at point i, between link i and link i + 1; link 0 is the ground."""
    count = len(points)
    names = ["ground", *(f"link{i}" for i in range(1, count))]
    bodies = {
        name: {"points": [f"P{(i - 1) % count}", f"P{i}"]} | ({"mass": 1} if i else {}) for i, name in enumerate(names)
    }
    joints = {
        f"h{i}": {"type": "revolute", "bodies": [names[i], names[(i + 1) % count]], "at": f"P{i}", "axis": axis}
        for i, axis in enumerate(axes)
    }
    return lw.Model(points={f"P{i}": p for i, p in enumerate(points)}, bodies=bodies, joints=joints, **more)


MOTOR = {"motor": {"on": "h0.angle", "speed": "1 rad/s"}}
X, Y, Z = np.eye(3)


def sarrus(**more):
    points = [[1, 0, 0], [1.6, 0, 0.8], [1, 0, 1.6], [0, 1, 1.6], [0, 1.6, 0.8], [0, 1, 0]]
    return hinged_loop(points, [Y, Y, Y, X, X, X], **more)


def spherical(**more):
    points = [[0, 0, 1], [sin(0.3), 0, cos(0.3)], [0.6, 0.64, 0.48], [sin(1.2), 0, cos(1.2)]]
    return hinged_loop(points, points, **more)


def flat(**more):
    R = Rotation.from_rotvec([0.4, 1.0, -0.7])
    return hinged_loop(R.apply([[0, 0, 0], [0, 1, 0], [4, 4, 0], [4, 0, 0]]), [R.apply(Z)] * 4, **more)


def bennett(twist=0.7, other=1.3, angle=1.1, digits=17, **more):
    """Opposite links are alike, and a link's length is the sine of its twist."""
    second = 2 * np.arctan(sin((other + twist) / 2) / sin((other - twist) / 2) / tan(angle / 2))
    p, R, points, axes = np.zeros(3), Rotation.identity(), [], []
    for turn, skew in ((angle, twist), (second, other), (-angle, twist), (-second, other)):
        points.append(p.round(digits))
        axes.append(R.apply(Z).round(digits))
        R = R * Rotation.from_rotvec(turn * Z)
        p, R = p + sin(skew) * R.apply(X), R * Rotation.from_rotvec(skew * X)
    return hinged_loop(points, axes, **more)


def bricard(**more):
    return lw.Model(**(example("bricard").to_dict() | more))


@pytest.mark.parametrize(("loop", "redundant"), [(sarrus, 1), (spherical, 3), (flat, 3), (bennett, 3), (bricard, 1)])
def test_an_overconstrained_loop_moves_without_drift(loop, redundant):
    model = loop(gravity=[1, -9.81, -2])
    result, run = lw.check(model), lw.simulate(model, duration=20, steps=100)
    assert (result.mobility, result.redundant, len(result.open_reactions)) == (1, redundant, redundant)
    assert np.ptp(run["h0.angle"]) > 0.05
    assert_close(run["energy"], run["energy"][0], scale=10)
    for body in model.to_dict()["bodies"].values():
        length = run["distance({}, {})".format(*body["points"])]
        assert_close(length, length[0], 1e-11)


def test_sarrus_linkage_translates():
    motion = lw.sweep(sarrus(drives=MOTOR, gravity=[0, 0, -10]), start=-0.5, stop=0.7, steps=6)
    lean = np.arctan2(0.6, 0.8) + motion["h0.angle"]
    assert_close(vectors(motion, "P3."), Y + 2 * cos(lean)[:, None] * Z)
    assert_close(vectors(motion, "link3.w"), 0)
    # Kinetic energy: (2/3 + 4 sin^2) lean'^2 in all. Potential: 60 cos.
    assert_close(motion["motor.effort"], 8 * sin(lean) * cos(lean) - 60 * sin(lean))


def test_sarrus_linkage_falls_straight_down():
    run = lw.simulate(sarrus(gravity=[0, 0, -10]), duration=0.2, steps=8)

    def rates(t, state):
        """Lagrange's equation, from the energies in the test above."""
        lean, speed = state
        return speed, (60 - 8 * cos(lean) * speed**2) * sin(lean) / (4 / 3 + 8 * sin(lean) ** 2)

    sketched = np.arctan2(0.6, 0.8)
    lean = solve_ivp(rates, (0, 0.2), [sketched, 0], "DOP853", run["t"], rtol=1e-12, atol=1e-12).y[0]
    assert lean[-1] - sketched > 0.1
    assert_close(run["h0.angle"], lean - sketched, 1e-8)
    assert_close(vectors(run, "P3."), Y + 2 * cos(lean)[:, None] * Z, 1e-8)
    assert_close(vectors(run, "link3.w"), 0)


def test_change_points_in_space_are_events():
    R = Rotation.from_rotvec([0.4, 1.0, -0.7])
    corners = R.apply([[0, 0, 0], [0.6, 0.8, 0], [3.6, 0.8, 0], [3, 0, 0]])
    motion = lw.sweep(hinged_loop(corners, [R.apply(Z)] * 4, drives=MOTOR), steps=5)
    assert_close(vectors(motion, "link2.w"), 0)
    assert_close([event["at"] for event in motion.events], pi * np.array([1, 2]) - np.arctan2(4, 3))
    folds = [event["at"] for event in lw.sweep(sarrus(drives=MOTOR)).events]
    assert_close(folds, pi / 2 * np.arange(1, 5) - np.arctan2(3, 4))


def test_a_spherical_four_bar_is_the_meeting_of_two_cones():
    motion = lw.sweep(spherical(drives=MOTOR), steps=12)
    angle, B0, Q = motion["h0.angle"], np.array([0.6, 0.64, 0.48]), np.array([sin(1.2), 0, cos(1.2)])
    A = np.array([sin(0.3) * cos(angle), sin(0.3) * sin(angle), cos(0.3) + 0 * angle]).T
    p, q, c, normal = A[0] @ B0, Q @ B0, A @ Q, np.cross(A, Q)
    inside = ((p - q * c)[:, None] * A + (q - p * c)[:, None] * Q) / (1 - c * c)[:, None]
    height = np.sqrt((1 - (inside**2).sum(axis=1)) / (1 - c * c))
    assert_close(vectors(motion, "P2."), inside + height[:, None] * normal)


def test_bennetts_angles_keep_their_relation():
    motion = lw.sweep(bennett(drives=MOTOR), steps=12)
    ratio = sin(1.0) / sin(0.3)
    first, second = (1.1 + motion["h0.angle"]) / 2, np.arctan(ratio / tan(0.55)) + motion["h1.angle"] / 2
    assert_close(sin(first) * sin(second), ratio * cos(first) * cos(second))


@pytest.mark.parametrize("loop", [spherical, flat, bennett])
def test_a_loop_moved_turned_and_listed_backward_gives_the_same_sweep(loop):
    keys, R, shift = (
        loop(drives=MOTOR, gravity=[1, -9.81, 0]).to_dict(),
        Rotation.from_rotvec([2, -1, 0.5]),
        40 * X - 7 * Z,
    )
    moved = keys | {
        "gravity": R.apply(keys["gravity"]),
        "points": {name: R.apply(p) + shift for name, p in reversed(keys["points"].items())},
        "bodies": dict(reversed(keys["bodies"].items())),
        "joints": {name: joint | {"axis": R.apply(joint["axis"])} for name, joint in reversed(keys["joints"].items())},
    }
    here, there = (lw.sweep(lw.Model(**each), steps=5) for each in (keys, moved))
    assert_close(vectors(there, "P2.a"), R.apply(vectors(here, "P2.a")))
    for name in ("h2.angle", "h3.alpha", "motor.effort"):
        assert_close(there[name], here[name])


def test_a_rounded_bennett_loop_is_locked_and_says_what_it_nearly_is():
    result = lw.check(bennett(digits=3, exact=True))
    assert result.mobility == 0
    assert "nearly has one more freedom" in " ".join(result.notes)


def test_hookes_joint():
    motion, beta = lw.sweep(example("hooke"), steps=10), np.radians(30)
    turn, out = motion["first.angle"], motion["second.angle"]
    assert_close(sin(out) * cos(turn), cos(beta) * sin(turn) * cos(out))
    assert_close(motion["motor.effort"], 40 * cos(beta) / (1 - (sin(beta) * sin(turn)) ** 2))


@pytest.mark.parametrize("mass", [{}, {"mass": 1}, {"mass": 1, "center": [0.3, 0, 0], "inertia": [1e-3, 0.03, 0.03]}])
def test_an_idle_spin_is_counted_and_stops_nothing(mass):
    keys = example("rssr").to_dict()
    keys["bodies"]["rod"] |= mass
    keys["bodies"]["crank"]["mass"] = 1
    result, motion = lw.check(lw.Model(**keys)), lw.sweep(lw.Model(**keys), steps=8)
    assert (result.mobility, result.idle, result.redundant) == (2, 1, 0)
    assert_close(motion["distance(A, B)"], 0.6)
    assert np.isfinite(motion["motor.effort"]).all()
    run = lw.simulate(lw.Model(**keys | {"drives": {}, "start": {"input.omega": "5 rad/s"}}), duration=2, steps=4)
    assert_close(run["energy"], run["energy"][0])


@pytest.mark.parametrize("lead", [0.004, -0.004])
def test_a_screw_jack_lifts_its_load_by_its_lead(lead):
    model = lw.Model.from_toml(f"""
        points.P = [0, 0, 0.1]
        bodies.spindle.points = ["P"]
        loads.weight = {{ at = "P", force = [0, 0, -1000] }}
        drives.hand = {{ on = "thread.angle", range = [0, "10 turn"] }}
        [joints.thread]
        type = "screw"
        bodies = ["ground", "spindle"]
        through = [0, 0, 0]
        axis = [0, 0, 1]
        at = "P"
        lead = {lead}
    """)
    motion = lw.sweep(model, steps=5)
    assert_close(motion["P.z"], 0.1 + lead * np.linspace(0, 10, 6))
    assert_close([motion["hand.effort"], -motion["thread.mz"]], 1000 * lead / (2 * pi))
    assert_close(motion["thread.fz"], 1000)


def test_a_door_on_two_hinges_leaves_the_weights_share_open():
    model = lw.Model.from_toml("""
        gravity = [0, 0, -10]
        points = { L = [0, 0, 0], U = [0, 0, 2], H = [1, 0, 1] }
        bodies.ground.points = ["L", "U"]
        bodies.door = { points = ["L", "U", "H"], mass = 20, center = [0.5, 0, 1], inertia = [7, 9, 2] }
        drives.hand.on = "H.y"
    """)
    (reaction,), motion = lw.check(model).open_reactions, lw.sweep(model, at=0)
    assert (reaction["kind"], np.abs(reaction["direction"]).tolist()) == ("force", [0, 0, 1])
    assert "slot" in reaction["fix"]
    assert_close([motion["door.L.fx"], motion["door.U.fx"]], [[50], [-50]])
    assert np.isnan(motion["door.L.fz"]).all()


def test_a_free_body_tumbles_as_jacobi_found():
    model = lw.Model.from_toml("""
        points = { C = [0, 0, 0], X = [1, 0, 0], Z = [0, 0, 1] }
        bodies.book = { points = ["C", "X", "Z"], mass = 1, center = "C", inertia = [1, 2, 3] }
        start = { "book.wx" = "1 rad/s", "book.wy" = 0, "book.wz" = "2 rad/s" }
    """)
    run = lw.simulate(model, duration=10, steps=10)
    _, cn, dn, _ = ellipj(2 * run["t"], 1 / 12)
    omega = vectors(run, "book.w")
    assert_close([(omega * vectors(run, axis)).sum(axis=1) for axis in ("X.", "Z.")], [cn, 2 * dn])


def test_a_top_precesses_steadily():
    spin, precession = 50, 10 / (0.2 * 50)  # level: m g l = I spin precession
    model = lw.Model.from_toml(f"""
        gravity = [0, 0, -10]
        points = {{ O = [0, 0, 0], C = [1, 0, 0] }}
        bodies.ground.points = ["O"]
        bodies.top = {{ points = ["O", "C"], mass = 1, center = "C", inertia = [0.2, 0.1, 0.1] }}
        start = {{ "top.wx" = "{spin} rad/s", "top.wy" = 0, "top.wz" = "{precession} rad/s" }}
    """)
    run = lw.simulate(model, duration=3, steps=3)
    assert_close(vectors(run, "C."), np.array([cos(run["t"]), sin(run["t"]), 0 * run["t"]]).T)
    assert_close(run["top.O.fz"], 10)


def test_a_sequence_passes_gimbal_lock():
    model = lw.Model.from_toml("""
        bodies.ball = { points = { C = [0, 0, 0] }, mass = 1, inertia = [1, 1, 1] }
        joints.pose = { type = "sequence", bodies = ["ground", "ball"], moves = ["rz(a)", "ry(b)", "rx(c)"] }
        start = { a = "20 deg", b_dot = "1 rad/s", a_dot = 0, c_dot = 0 }
    """)
    run = lw.simulate(model, duration=7, steps=7)
    assert_close(run.arrays(["a", "b", "c"]), [np.radians(20) + 0 * run["t"], run["t"], 0 * run["t"]])


def test_a_driven_gimbal_turns_through_gimbal_lock():
    model = lw.Model.from_toml("""
        bodies.dish.points = { T = [1, 0, 0] }
        joints.mount = { type = "sequence", bodies = ["ground", "dish"], moves = ["rz(a)", "ry(b)", "rx(c)"] }
        drives = { tilt.on = "b", pan.on = "a", roll.on = "c" }
    """)
    assert_close(lw.sweep(model, steps=4)["T.z"], [0, -1, 0, 1, 0])


def test_a_ball_on_a_turntable_circles_at_two_sevenths_of_its_speed():
    model = lw.Model.from_toml("""
        gravity = [0, 0, -10]
        points = { O = [0, 0, 0], C = [1, 0, 0.1] }
        bodies.ground.points = ["O"]
        bodies.table.points = ["O"]
        bodies.ball = { points = ["C"], mass = 1, inertia = [4e-3, 4e-3, 4e-3] }
        drives.motor = { on = "spindle.angle", speed = "7 rad/s" }
        start = { "C.vx" = 0, "C.vy" = 0.4 }
        joints.spindle = { type = "revolute", bodies = ["ground", "table"], at = "O", axis = [0, 0, 1] }
        [joints.touch]
        type = "rolling"
        bodies = ["table", "ball"]
        through = "O"
        normal = [0, 0, 1]
        at = "C"
        shape = "sphere"
        radius = 0.1
    """)
    run = lw.simulate(model, duration=4, steps=8)
    assert_close(run["C.x"] + 1j * run["C.y"], 0.8 + 0.2 * np.exp(2j * run["t"]))
    assert_close(run["touch.normal"], 10)


def test_a_coin_follows_the_equations_of_a_thin_disk():
    run, k = lw.simulate(example("rolling_disk"), duration=3, steps=6), 0.8 * 9.81 / 0.3

    def rates(t, y):
        lean, roll, spin, turn = y  # angular velocity about the path, the axle, and the rim's upward radius
        return (
            roll,
            k * sin(lean) + 1.2 * spin * turn - 0.2 * turn**2 * tan(lean),
            -2 / 3 * roll * turn,
            (turn * tan(lean) - 2 * spin) * roll,
        )

    exact = solve_ivp(rates, (0, 3), [np.radians(10), 0, 8, 0], "DOP853", run["t"], rtol=1e-13, atol=1e-13).y
    assert_close(run["lean"], exact[0])
    assert_close(run["yaw_dot"], exact[3] / cos(exact[0]))


@pytest.mark.parametrize(
    ("name", "mobility"),
    [
        ("sphere_on_plane", 5),
        ("disk_on_plane", 5),
        ("cylinder_on_plane", 4),
        ("square_plate", 3),
        ("plate_on_incline", 1),
    ],
)
def test_bodies_on_planes_have_their_freedoms(name, mobility):
    result = lw.check(example(name))
    assert (result.mobility, result.configuration, result.redundant) == (mobility, mobility, 0)


def test_the_plate_between_floor_and_incline():
    motion = lw.sweep(example("plate_on_incline"), steps=7)
    assert_close(motion["x_A"], 2 - sin(pi / 3 - motion["theta"]) / sin(pi / 3))


def test_the_piston_pumps_stroke_plate_force_and_torque():
    motion, tilt = lw.sweep(example("piston_pump"), steps=12), np.radians(18)
    angle, lift = motion["theta"], 0.03 * tan(tilt)
    push = 3000 + 0.1 * lift * (60 * pi) ** 2 * cos(angle)
    assert_close(motion["x"], 0.08 + lift * cos(angle))
    assert_close(motion["plate.normal"], push / cos(tilt))
    assert_close(motion["motor.effort"], push * lift * sin(angle))


def test_the_wishbones_camber_and_toe_keep_its_five_links():
    model = example("wishbone")
    motion, p = lw.sweep(model, at="330 mm"), {name: np.array(at) for name, at in model.to_dict()["points"].items()}
    links = [("LF", "LB"), ("LR", "LB"), ("UF", "UB"), ("UR", "UB"), ("TI", "TO")]

    def stretches(pose):
        R, center = Rotation.from_rotvec(pose[:3]), [*pose[3:], 330]
        return [norm(center + R.apply(p[b] - p["C"]) - p[a]) - norm(p[b] - p[a]) for a, b in links]

    axle = Rotation.from_rotvec(least_squares(stretches, [0, 0, 0, 0, 750], xtol=1e-15, gtol=1e-15).x[:3]).apply(Y)
    assert_close([motion["camber"][0], motion["toe"][0]], [-np.arcsin(axle[2]), np.arctan2(axle[0], axle[1])])


def test_a_contact_that_would_pull_is_an_event():
    keys = example("piston_pump").to_dict()
    keys["loads"]["pressure"]["effort"] = "20 N"
    motion = lw.sweep(lw.Model(**keys))
    edge = np.arccos(-20 / (0.1 * 0.03 * tan(np.radians(18)) * (60 * pi) ** 2))
    assert motion.events[0]["at"] == pytest.approx(edge, abs=1e-11)
    assert "pull" in motion.events[0]["message"]


def oar(angle):
    """The rowing machine's handle and blade, for a crank angle that may be complex."""
    A = 0.02 * np.array([cos(angle), sin(angle), 0 * angle])
    B = np.array([A[0] + np.sqrt(0.08**2 - (0.01 - A[1]) ** 2), 0.01 + 0 * angle, 0 * angle])
    H = (A + B) / 2 + 0.06 * X[:, None]
    line = np.array([0.1, 0.005, 0.04])[:, None] - H
    return H, H + 0.15 * line / np.sqrt((line**2).sum(axis=0))


def test_the_rowing_machines_forces_are_those_of_virtual_work():
    motion = lw.sweep(example("rowing"), steps=11)
    H, T = oar(motion["bearing1.angle"] + 1e-30j)  # a complex step gives the exact slope
    assert_close(vectors(motion, "T.").T, T.real)
    assert_close(motion["water.magnitude"], -0.5e-30 / T[0].imag)
    assert_close(motion["handle_force"], -0.5e-30 / H[0].imag)
    poles = np.array([event["at"] for event in motion.events if "water" in event["message"]])
    assert_close(oar(poles + 1e-30j)[1][0].imag * 1e30, [0, 0], 1e-11)
    assert motion.summary["water.magnitude"]["max"] is None
    assert motion.summary["handle_force"]["max"] is None


def test_every_force_in_the_rowing_machine_is_determined():
    motion = lw.sweep(example("rowing"), start="20 deg", stop="160 deg", steps=7)
    assert motion.undetermined is None
    # The lock is smooth, so the handle gives the oar all the power that the blade takes.
    assert_close((vectors(motion, "oar.H.f") * vectors(motion, "H.v")).sum(axis=1), np.full(8, 0.5 * pi))
