"""A pin in a curved slot, against closed forms."""

import math

import ezdxf
import numpy as np
import pytest

import linkwright as lw

G = 9.81
CYCLOID = {"x": "a*(s + sin(s))", "y": "a*(1 - cos(s))", "range": [-3, 3]}
CIRCLE = {"x": "a*cos(s)", "y": "a*sin(s)", "range": [0, "2*pi"]}


def bead(curve, P, joint=None, **more):
    keys = {
        "gravity": [0, -G, 0][: len(P)],
        "parameters": {"a": "0.25 m"},
        "points": {"P": P},
        "bodies": {"bead": {"points": ["P"], "mass": 1}},
        "curves": {"wire": curve},
        "joints": {"j": {"type": "slot", "bodies": ["ground", "bead"], "curve": "wire", "at": "P"} | (joint or {})},
    }
    return lw.Model(**keys | more)


def on_cycloid(s):
    return [f"a*({s} + sin({s}[rad]))", f"a*(1 - cos({s}[rad]))"]


@pytest.mark.parametrize("P", [on_cycloid(0.5), on_cycloid(2), [*on_cycloid(2), 0]])
def test_a_bead_on_a_cycloid_keeps_time_from_any_height(P):
    """Huygens: along the wire it is a harmonic oscillator, with omega^2 = g/4a."""
    run = lw.simulate(bead(CYCLOID, P), at=[0, 0.3, 1.1, 2.5])
    from_bottom = run["j.travel"] - math.sin(1.5)
    assert from_bottom == pytest.approx(from_bottom[0] * np.cos(math.sqrt(G) * run["t"]), abs=1e-9)
    assert from_bottom**2 == pytest.approx(2 * run["P.y"], abs=1e-9)


def test_its_mode():
    assert lw.modes(bead(CYCLOID, on_cycloid(0.3))).frequencies[0] == pytest.approx(math.sqrt(G) / math.tau)


def test_friction_on_a_hoop_slows_it_as_a_capstan_would():
    """With no gravity, v' = -mu v^2/a. So the travel is a/mu log(1 + mu v0 t/a), over several laps."""
    run = lw.simulate(bead(CIRCLE, ["a", 0], {"friction": 0.1}, gravity=[0, 0], start={"j.speed": 5}), at=[0, 1, 4])
    assert run["j.travel"] == pytest.approx(2.5 * np.log(1 + 2 * run["t"]), abs=1e-9)


@pytest.mark.parametrize(("friction", "sticks"), [(0.26, True), (0.25, False)])
def test_it_sticks_on_a_slope_below_the_angle_of_friction(friction, sticks):
    travel = lw.simulate(bead(CYCLOID, on_cycloid(0.5), {"friction": friction}), at=[0, 0.5])["j.travel"]
    assert (abs(travel[1] - travel[0]) < 1e-12) == sticks  # tan(0.25) = 0.2553


def test_a_drive_takes_it_round_a_drawn_track(tmp_path, monkeypatch):
    document = ezdxf.new(units=6)
    document.modelspace().add_lwpolyline([(0, -1, 0), (3, -1, 1), (3, 1, 0), (0, 1, 1)], "xyb", close=True)
    document.saveas(tmp_path / "track.dxf")
    monkeypatch.chdir(tmp_path)
    model = bead({"file": "track.dxf"}, [3, -1], gravity=[0, 0], drives={"chain": {"on": "j.travel", "speed": 2}})
    motion = lw.sweep(model, at=[math.pi / 2, math.pi + 1, 2 * (6 + math.tau) + math.pi / 2])
    assert lw.sweep(model)["j.travel"][[0, -1]] == pytest.approx([0, 6 + math.tau], abs=1e-9)
    assert np.array(motion.arrays(["P.x", "P.y", "j.f"])) == pytest.approx(
        np.array([[4, 2, 4], [0, 1, 0], [4, 0, 4]]), abs=1e-9
    )


@pytest.mark.slow
def test_the_travel_follows_a_parameter_of_the_curve():
    """On a circle, the point at a travel of 0.2 has y = a sin(0.2/a)."""
    model = bead(CIRCLE, ["a", 0], drives={"push": {"on": "j.travel", "speed": 1, "range": [0, 0.2]}})
    study = lw.study(model, vary={"a": ["0.25 m", "0.5 m"]}, measures=["max(P.y)"])
    assert study.measures["max(P.y)"] == pytest.approx([0.25 * math.sin(0.8), 0.5 * math.sin(0.4)])
    slopes = lw.sensitivity(model, measures=["max(P.y)"]).to_dict()["derivatives"]
    assert slopes["max(P.y)"]["a"] == pytest.approx(math.sin(0.8) - 0.8 * math.cos(0.8))


@pytest.mark.parametrize(
    ("curve", "P", "joint", "words"),
    [
        ({"points": [[0, 0], [1, 0], [1, 1]], "interpolation": "linear"}, [0.5, 0], {}, r"corner at \(1 m, 0 m\)"),
        (CYCLOID | {"range": [0, "2*pi"]}, [0, 0], {}, "stops or turns back"),
        (CIRCLE, [250, 0], {}, "sketched far from wire"),
        (CIRCLE, [0.25, 0], {"axis": [1, 0]}, "no use for this"),
        (CIRCLE, [0.25, 0], {"curve": None}, "'through' and 'axis'"),
    ],
)
def test_refusals(curve, P, joint, words):
    with pytest.raises(lw.ModelError, match=words):
        bead(curve, P, joint)


def test_what_cannot_hold_it_refuses_it_by_name():
    model = bead(CYCLOID, on_cycloid(1))
    with pytest.raises(lw.AnalysisError, match="curved slot joint"):
        lw.equations(model)
    with pytest.raises(lw.AnalysisError, match="curved slot joint"):
        lw.simulate(model, duration=0.1, formulation="dependent")


def test_a_run_off_the_end_names_the_curve():
    with pytest.raises(lw.AnalysisError, match=r"curves\.wire"):
        lw.simulate(bead(CYCLOID | {"range": [-1, 3]}, on_cycloid(2)), duration=2)
