"""Motors apart from the path, against Newton's law for a mass at the tip of a massless arm."""

import math

import numpy as np
import pytest

import linkwright as lw

PATH = {"x": {"on": "T.x", "motion": "1 - 0.2*sin(2*t)^2"}, "y": {"on": "T.y", "motion": "1 + 0.1*sin(3*t)"}}
SHOULDER, BEND = {"on": "upper.angle"}, {"on": "elbow.angle"}
TIMES = np.array([0.3, 0.8, 1.4])
AT = [f"{t} s" for t in TIMES]


def arm(shoulder=None, **changes):
    tables = {
        "gravity": [0, -9.81],
        "points": {"O": [0, 0], "E": [1, 0], "T": [1, 1]},
        "bodies": {"ground": {"points": ["O"]}, "upper": {"points": ["O", "E"]}, "fore": {"points": ["E", "T"]}},
        "joints": {"elbow": {"type": "revolute", "bodies": ["upper", "fore"], "at": "E"}},
        "masses": {"T": 2},
        "drives": PATH,
        "motors": {"shoulder": SHOULDER | (shoulder or {}), "bend": BEND},
    }
    return lw.Model(**tables | changes)


def tip(t):
    return 1 - 0.2 * np.sin(2 * t) ** 2 + 1j * (1 + 0.1 * np.sin(3 * t))


def moments(t):
    """About the shoulder and about the elbow."""
    force = 2 * (-1.6 * np.cos(4 * t) + 1j * (9.81 - 0.9 * np.sin(3 * t)))
    elbow = np.exp(1j * (np.angle(tip(t)) - np.arccos(abs(tip(t)) / 2)))
    return [(lever.conjugate() * force).imag for lever in (tip(t), tip(t) - elbow)]


@pytest.mark.parametrize("run", [lw.sweep, lw.simulate])
def test_the_motors_give_the_effort_and_the_drives_none(run):
    motion = run(arm(), at=AT)
    assert np.array(motion.arrays(["shoulder.effort", "bend.effort"])) == pytest.approx(np.array(moments(TIMES)))
    assert not motion["x.effort"].any()
    assert motion["upper.O.fy"] == pytest.approx(2 * (9.81 - 0.9 * np.sin(3 * TIMES)))  # the base bears all of it


@pytest.mark.slow
def test_a_path_from_a_csv_file(tmp_path, monkeypatch):
    rows = [f"{t:.2f},{tip(t).real:.10f},{tip(t).imag:.10f}" for t in np.linspace(0, 2, 201)]
    (tmp_path / "path.csv").write_text("\n".join(["t (s),x (m),y (m)", *rows]))
    tables = {f"path_{x}": {"file": "path.csv", "x": "t", "y": x} for x in "xy"}
    drives = {x: {"on": f"T.{x}", "motion": f"path_{x}(t)"} for x in "xy"}
    monkeypatch.chdir(tmp_path)
    motion = lw.sweep(arm(tables=tables, drives=drives), at=AT)
    assert motion["shoulder.effort"] == pytest.approx(moments(TIMES)[0], rel=1e-4)


def test_peak_rms_usage_and_the_ratio_of_inertias():
    motion = lw.sweep(arm({"ratio": 20, "rotor_inertia": 1e-3, "max_effort": 50}), steps=3)
    t = np.linspace(0, 2 * math.pi, 20000, endpoint=False)
    shoulder, bend = moments(t)
    assert motion.motors["bend"][:3] == (
        "bend.effort",
        *map(pytest.approx, (abs(bend).max(), np.sqrt(np.mean(bend**2)))),
    )
    assert motion.motors["shoulder"].usage == pytest.approx(abs(shoulder).max() / 50)
    assert motion.motors["shoulder"].inertia_ratio == pytest.approx(2 * abs(tip(t)).max() ** 2 / (1e-3 * 20**2))
    assert motion.to_dict()["motors"]["bend"]["inertia_ratio"] is None


def test_friction_in_a_joint_is_the_motors_to_overcome():
    elbow = {"type": "revolute", "bodies": ["upper", "fore"], "at": "E", "friction": 0.2, "radius": 0.05}
    motion = lw.sweep(arm(joints={"elbow": elbow}), at=AT)
    pin = 2 * abs(-1.6 * np.cos(4 * TIMES) + 1j * (9.81 - 0.9 * np.sin(3 * TIMES)))
    folding = np.sign(abs(tip(TIMES - 1e-6)) - abs(tip(TIMES + 1e-6)))
    assert motion["bend.effort"] == pytest.approx(moments(TIMES)[1] + 0.01 * pin * folding)


def slider_on_crank(**changes):
    """The crank is the drive, and a cylinder on the slider is the motor. It has no hold at the dead centres."""
    return lw.Model(
        points={"O": [0, 0], "A": [0, 1], "B": [3, 0]},
        bodies={"ground": {"points": ["O"]}, "crank": {"points": ["O", "A"]}, "rod": {"points": ["A", "B"]}},
        constraints={"guide": "B.y = 0"},
        drives={"turn": {"on": "crank.angle", "range": ["10 deg", "400 deg"]}},
        motors={"ram": {"on": "B.x"}},
        **changes,
    )


@pytest.mark.parametrize("loads", [{}, {"brake": {"on": "crank.angle", "effort": -1}}], ids=["idle", "loaded"])
def test_the_motors_lose_control_at_a_dead_centre(loads):
    motion = lw.sweep(slider_on_crank(loads=loads), steps=4)
    assert [event["kind"] for event in motion.events] == ["control lost"] * 2
    assert [event["at"] for event in motion.events] == pytest.approx([math.pi, 2 * math.pi], abs=1e-9)
    assert (motion.summary["ram.effort"]["max"] is None) == bool(loads)


def test_a_path_that_only_touches_such_a_pose_is_found_too():
    model = slider_on_crank().to_dict() | {"drives": {"turn": {"on": "crank.angle", "motion": "pi/2*(1 + sin(t))"}}}
    events = lw.sweep(lw.Model(**model), stop="3 s").events
    assert [(event["kind"], event["at"]) for event in events] == [
        ("control lost", pytest.approx(math.pi / 2, abs=1e-5))
    ]


def test_two_motors_on_one_freedom_never_have_control():
    motion = lw.sweep(arm(motors={"a": SHOULDER, "b": SHOULDER}), stop="1 s", steps=2)
    assert np.isnan(motion["a.effort"]).all()
    assert [(event["kind"], event["at"]) for event in motion.events] == [("control lost", 0)]
    assert "every motor stands still" in motion.undetermined["reason"]


def test_the_inputs_of_the_equations_are_the_motors():
    assert lw.equations(arm(), form="manipulator").to_dict()["manipulator"]["inputs"] == ["u_shoulder", "u_bend"]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"motors": {"a": SHOULDER}}, r"Too few motors: the file has 1 motor \(a\) and 2 drives \(x and y\)"),
        ({"motors": {"a": SHOULDER, "b": BEND, "c": BEND}}, "Too many motors: the file has 3 motors"),
        ({"drives": {}}, "Too many motors.* and no drive"),
        ({"drives": PATH | {"x": PATH["x"] | {"max_effort": 3}}}, "drives.x: .* a limit belongs to a motor"),
        ({"loads": {"f": {"on": "T.x", "solve": True}}}, 'loads.f.solve: .* solve = "max"'),
    ],
)
def test_wrong_files_are_refused(changes, words):
    with pytest.raises(lw.ModelError, match=words):
        arm(**changes)


def test_motors_cannot_decide_a_free_motion():
    with pytest.raises(lw.AnalysisError, match=r"motors.a: .* a freedom has no drive"):
        lw.simulate(arm(drives={"x": PATH["x"]}, motors={"a": SHOULDER}), duration=1)


def test_a_path_that_leaves_the_workspace_says_where_and_when():
    drives = {"x": {"on": "T.x", "motion": "1 + t"}, "y": {"on": "T.y", "motion": "1"}}
    with pytest.raises(
        lw.AnalysisError, match=r"At t = 0\.73205.* leaves the workspace at T.x = 1\.73205 m and T.y = 1 m"
    ):
        lw.sweep(arm(drives=drives), stop="2 s")


@pytest.mark.slow
def test_the_report_draws_each_torque_inside_its_limit():
    page = lw.report(arm({"ratio": 20, "max_rotor_torque": 2}), steps=20, equations=0).html
    assert page.count('class="duty"') == 2
    assert "shoulder.rotor_torque (N·m) against speed, and its limit" in page
    assert "inertia ratio" not in page
