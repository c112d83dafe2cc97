import csv
import math

import numpy as np
import pytest
from support.design_mechanisms import least_transmission, piston_place, rocker_swing, slider_crank, stroke
from support.examples import example

import linkwright as lw
from linkwright import study
from linkwright.examples import path_of

FOUR_BAR = path_of("four_bar")


def test_grid_matches_closed_forms():
    vary = {"a": "20mm:40mm:3", "c": [80, "9 cm"]}
    found = study(example("four_bar"), vary, ["range(rocker.angle)", "transmission(B)"])
    a, c = np.repeat([0.02, 0.03, 0.04], 2), np.tile([0.08, 0.09], 3)
    assert found["a"] == pytest.approx(a) and found["c"] == pytest.approx(c)
    assert found["range(rocker.angle)"] == pytest.approx(rocker_swing(a, 0.12, c, 0.1), abs=1e-12)
    assert found["transmission(B)"] == pytest.approx(least_transmission(a, 0.12, c, 0.1), abs=1e-12)
    assert found.notes == [""] * 6 and found.to_pandas().shape == (6, 5)


@pytest.mark.parametrize(
    ("measure", "value"),
    [
        ("range(B.x)/r", stroke(0.06, 0.2, 0.01) / 0.06),
        ("min(B.x)", math.sqrt(0.14**2 - 0.01**2)),
        ("max_at(B.x)", math.tau + math.asin(0.01 / 0.26)),
        ("peak(A.y - 10[mm])", 0.07),
        ("rms(A.x)", 0.06 / math.sqrt(2)),
        ("mean(A.x^2)", 0.06**2 / 2),
        ("at(B.x, 100[deg])", piston_place(0.06, 0.2, 0.01, math.radians(100))),
        ("first(A.x)", 0.036),
        ("last(crank.angle) - first(crank.angle)", math.tau),
        ("max(min(A.x), -10[mm])", -0.01),
        ("transmission(B)", math.acos(0.07 / 0.2)),
        ("at(motor.effort, 90[deg])", -2000 * 0.06),
    ],
)
def test_each_kind_of_measure(measure, value):
    assert study(slider_crank(), {"r": [60]}, measure)[measure][0] == pytest.approx(value, rel=1e-8)


def test_a_zero_in_the_file_does_not_hide_its_parameter():
    found = study(slider_crank(e="0 mm"), {"e": "-30:30:7"}, "range(B.x)")
    assert found["e"][3] == 0
    assert found["range(B.x)"] == pytest.approx(stroke(0.05, 0.2, found["e"]), abs=1e-13)


def test_a_design_that_fails_is_a_row_that_says_why():
    found = study(example("four_bar"), {"a": [40, 70, 400, -5]}, "range(B.x)")
    assert found["range(B.x)"][0] == pytest.approx(2 * 0.04 * 0.12 / 0.1)
    assert np.isnan(found["range(B.x)"][1:]).all()
    for note, words in zip(found.notes[1:], ["cannot turn fully", "Cannot assemble", "more than zero"]):
        assert words in note


def test_a_stated_stroke_must_be_completed():
    found = study(example("four_bar"), {"b": [120, 80]}, "range(B.x)", start="0 deg", stop="175 deg")
    assert not found.notes[0]
    found = study(example("four_bar"), {"b": [50]}, "range(B.x)", start="0 deg", stop="175 deg")
    assert "cannot reach 175 deg" in found.notes[0]


def test_an_unbounded_or_undetermined_measure_has_no_number():
    found = study(example("four_bar"), {"a": [40]}, ["max(1/A.y)", "max(A.y)"])
    assert np.isnan(found["max(1/A.y)"][0]) and found["max(A.y)"][0] == pytest.approx(0.04)
    assert "No bound on max(1/A.y)" in found.notes[0]


def test_designs_far_from_the_sketch_keep_its_handedness():
    """With the crank sketched along the ground line, the nearest assembly flips once A passes O4."""
    measure = "min(sin(rocker.angle - coupler.angle))"
    found = study(example("four_bar"), {"a": [12, 241], "b": [373], "c": [371], "d": [18, 100]}, measure)
    assert found[measure] == pytest.approx(np.sin(least_transmission(found["a"], 0.373, 0.371, found["d"])))


def test_a_structure_and_one_that_is_drawn_upside_down():
    roof = lw.Model(
        parameters={"h": 3},
        points={"A": [0, 0], "B": [4, 0], "C": [2, "h"]},
        bodies={"ground": {"points": ["A", "B"]}, "left": {"points": ["A", "C"]}, "right": {"points": ["B", "C"]}},
        loads={"snow": {"at": "C", "force": [0, -1000]}},
    )
    found = study(roof, {"h": [1, -1]}, "left.tension")
    assert found["left.tension"][0] == pytest.approx(-500 * math.sqrt(5))
    assert np.isnan(found["left.tension"][1]) and "another assembly branch" in found.notes[1]


def test_a_study_in_time():
    """Let go from 0.1 m, a damped spring first turns at half its damped period."""
    found = study(example("oscillator"), {"c": "1 N*s/m,4 N*s/m"}, "min(P.x)", duration="1 s")
    zeta = np.array([1, 4]) / (2 * math.sqrt(50 * 2))
    assert found["min(P.x)"] == pytest.approx(0.5 - 0.1 * np.exp(-math.pi * zeta / np.sqrt(1 - zeta**2)), abs=1e-10)


def test_bare_and_derived_parameters():
    model = slider_crank(parameters={"r": 50, "l": "4*r", "e": 0, "F": "1 N"})
    assert study(model, {"r": "3cm,40"}, "max(B.x)")["max(B.x)"] == pytest.approx([0.15, 0.2])
    assert study(model, {"l": [300]}, "max(B.x)")["max(B.x)"] == pytest.approx([0.35])


def test_tables_in_files_go_with_the_study(folder):
    (folder / "lift.csv").write_text("x (mm),y (N)\n0,0\n300,600\n")
    model = slider_crank(tables={"push": {"file": "lift.csv", "x": "x", "y": "y"}})
    assert study(model, {"e": [0]}, "max(push(B.x))")["max(push(B.x))"] == pytest.approx([500])


@pytest.mark.slow
def test_command_writes_a_table_and_pictures(cli, folder):
    done = cli("study", FOUR_BAR, "--vary", "a=30mm:70mm:3", "--csv", "a.csv", "--plot", "a.svg")
    assert "cannot turn fully" in done.out and "transmission(B)" in done.out
    rows = list(csv.DictReader((folder / "a.csv").read_text().splitlines()))
    assert [row["range(B.x)"] and round(float(row["range(B.x)"]), 9) for row in rows] == [0.072, 0.12, ""]
    assert "no value" in (folder / "a.svg").read_text()
    assert sorted(path.name for path in folder.iterdir()) == ["a.csv", "a.svg"]
    grid = ["--vary", "a=20:70:8", "--vary", "c=70:90:8", "-m", "range(B.x)"]
    assert "greatest range(B.x)" in cli("study", FOUR_BAR, *grid, "--plot", "b.svg").out
    assert cli("study", FOUR_BAR, "--vary", "a=70", "-m", "max(B.x)", "--json").json["measures"] == {"max(B.x)": [None]}


def test_more_parameters_give_a_panel_each():
    found = study(example("four_bar"), {"a": [30, 35], "b": [110, 120], "c": [80, 90]}, "max(B.y)")
    assert [axes.get_xlabel() for axes in found.plot().axes] == ["a (mm)", "b (mm)", "c (mm)"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--vary", "q=1:2:3"], "no parameter 'q'"),
        (["--vary", "a"], "as in --vary"),
        (["--vary", "a=30mm:50mm"], "FIRST:LAST:COUNT"),
        (["--vary", "a=30mm:50mm:1"], "from 2"),
        (["--vary", "a=30kg:50kg:3"], "a length is needed"),
        (["--vary", "a=1", "--vary", "a=2"], "each parameter once"),
        (["--vary", "a=1:2:2000", "--vary", "b=1:2:2000"], "1,000,000 designs"),
        (["--vary", "a=30", "-m", "B.x"], "a measure is one number"),
        (["--vary", "a=30", "-m", "peek(B.x)"], "Did you mean 'peak'"),
        (["--vary", "a=30", "-m", "max(transmission(B))"], "already one number"),
        (["--vary", "a=30", "-m", "transmission(O2)"], "not a pin between two moving links"),
        (["--vary", "a=30", "-m", "transmission(2*a)"], "name of a moving pin"),
        (["--vary", "a=30", "-m", "at(B.x, 30)"], "needs its unit"),
        (["--vary", "a=30", "--duration", "1 s", "--static"], "one or the other"),
        (["--vary", "a=30", "--drive", "engine"], "no drive 'engine'"),
        (["--vary", "a=30", "--workers", "0"], "workers must be"),
        (["--vary", "a=30", "--plot", "a.txt"], "chooses the format"),
        (["--vary", "a=30", "--csv", FOUR_BAR], "the model file itself"),
    ],
)
def test_a_wrong_call_says_what_to_do(cli, options, words):
    outcome = cli("study", FOUR_BAR, *options)
    assert outcome.status == 2 and words in outcome.err


LEFTWARD = """
length_unit = "mm"
parameters = { b = "100 mm" }
points = { O = [0, 0], A = [20, 0], B = [20, 100], Q = [100, 100] }
drives.motor = { on = "crank.angle", speed = "60 rpm" }
[bodies]
ground = { points = ["O", "Q"] }
crank = { points = ["O", "A"], length = 20 }
coupler = { points = ["A", "B"], length = "b" }
rocker = { points = ["Q", "B"], length = 80 }
"""


def leftward_peak(b):
    """The rocker's greatest angle, where the crank folds back along the coupler."""
    ground = math.hypot(100, 100)
    return 1.25 * math.pi - np.arccos((ground**2 + 80**2 - (b - 20) ** 2) / (2 * ground * 80))


@pytest.mark.slow
def test_a_link_that_points_left_keeps_its_turn():
    model, lengths = lw.Model.from_toml(LEFTWARD), np.array([99, 100, 101, 110])
    found = study(model, {"b": lengths}, ["max(rocker.angle)", "max(rocker.angle)^2"])
    assert found["max(rocker.angle)"] == pytest.approx(leftward_peak(lengths))
    assert found["max(rocker.angle)^2"] == pytest.approx(leftward_peak(lengths) ** 2)
    assert lw.sweep(found.design(0)).summary["rocker.angle"]["max"] == pytest.approx(leftward_peak(99))
    best = lw.optimize(model, minimize="b", conditions=["max(rocker.angle) <= 198 deg"], bounds={"b": [90, 105]})
    assert leftward_peak(1000 * best.parameters["b"]) == pytest.approx(math.radians(198))


def test_the_place_of_an_extreme_keeps_its_turn():
    model = lw.Model(
        parameters={"e": "0 m", "r": "0.05 m"},
        points={"O": [0, 0], "A": [0.05, 0], "B": [0.25, 0]},
        bodies={
            "ground": {"points": ["O"]},
            "crank": {"points": ["O", "A"], "length": "r"},
            "rod": {"points": ["A", "B"], "length": 0.2},
            "ram": {"points": ["B"], "mass": 1},
        },
        joints={
            "bore": {"type": "prismatic", "bodies": ["ground", "ram"], "through": [0, "e"], "axis": [1, 0], "at": "B"}
        },
        drives={"motor": {"on": "crank.angle", "speed": "60 rpm"}},
    )
    offsets = np.array([-0.01, 0, 0.01])
    assert study(model, {"e": offsets}, "max_at(B.x)")["max_at(B.x)"] == pytest.approx(
        np.arcsin(offsets / 0.25), abs=1e-10
    )
    assert lw.sensitivity(model, "max_at(B.x)").derivatives["max_at(B.x)"] == pytest.approx({"e": 4, "r": 0}, abs=1e-5)
    assert "cannot turn fully" in study(model, {"r": [0.4]}, "range(B.x)").notes[0]


def test_metres_passed_back_as_a_bare_length_are_refused():
    model = example("four_bar")
    for mistake in (lambda: model.with_parameters(a=1.1 * model.parameters["a"]), lambda: study(model, {"a": [0.03]})):
        with pytest.raises(lw.ModelError, match="looks like metres"):
            mistake()
    assert model.with_values({"a": 0.044}).parameters["a"] == 0.044
    assert 'a = "44.5 mm"' in model.with_parameters(a=44.5).to_toml()


@pytest.mark.parametrize("count", [2, 7])
def test_a_measure_that_never_changes_is_drawn_level(count):
    found = study(example("four_bar"), {"b": "110:120:7", "c": f"80:90:{count}"}, "range(A.x)")
    low, high = found.plot().axes[-1].get_ylim()  # of the curves, or of the map's colours
    assert low < 79 and high > 81  # the crank is 40 mm long


def geared_five_bar(**changes):
    bodies = {name: {"points": list(ends)} for name, ends in dict(ground="OQ", a="OA", b="QB", d="BP").items()}
    keys = dict(
        parameters={"rod": "0.3 m", "m": "1 kg"},
        points={"O": [0, 0], "Q": [0.2, 0], "A": [0.05, 0], "B": [0.2, 0.06], "P": [0.1, 0.28]},
        bodies=bodies | {"c": {"points": ["A", "P"], "length": "rod", "mass": "m"}},
        joints={"mesh": {"type": "gear", "bodies": ["a", "b"], "centers": ["O", "Q"], "teeth": [20, 20]}},
        drives={"motor": {"on": "a.angle"}},
        gravity=[0, 0],
    )
    return lw.Model(**keys | changes)


def test_a_phase_that_would_change_from_design_to_design_must_be_stated():
    with pytest.raises(lw.ModelError, match=r"joints.mesh.*phase.*\[start\]") as refusal:
        study(geared_five_bar(), {"rod": [0.27, 0.3]}, "first(b.angle)")
    with pytest.raises(lw.ModelError, match="phase"):
        lw.sensitivity(geared_five_bar(), "max(P.y)", parameters=["rod"])
    offered = {edit.key[1]: edit.value for edit in refusal.value.readings[0].edits}
    own = lw.sweep(geared_five_bar())["b.angle"][0]
    for start, angle in ((offered, own), ({"a.angle": 0, "b.angle": "90 deg"}, math.pi / 2)):
        held = study(geared_five_bar(start=start), {"rod": [0.27, 0.3]}, "first(b.angle)")
        assert not held.assumed and held["first(b.angle)"] == pytest.approx([angle] * 2)


def test_a_phase_need_not_be_stated_for_a_study_of_masses():
    assert not study(geared_five_bar(), {"m": [1, 2]}, "max(P.y)").assumed


def test_the_phase_of_a_pinion_that_only_drives_a_linkage_is_assumed():
    ends = dict(ground="OQG", a="OA", b="QB", pinion="G")
    model = geared_five_bar(
        parameters={"rod": "0.25 m"},
        points={"O": [0, 0], "Q": [0.2, 0], "G": [-0.1, 0], "A": [0, 0.05], "B": [0.2, 0.15]},
        bodies={name: {"points": list(each)} for name, each in ends.items()}
        | {"c": {"points": ["A", "B"], "length": "rod"}},
        joints={"mesh": {"type": "gear", "bodies": ["pinion", "a"], "centers": ["G", "O"], "teeth": [20, 20]}},
        drives={"motor": {"on": "pinion.angle"}},
    )
    found = study(model, {"rod": [0.22, 0.24]}, "range(A.x)")
    assert [each["key"] for each in found.assumed] == ["joints.mesh"]
    assert found["range(A.x)"] == pytest.approx([0.1, 0.1])
