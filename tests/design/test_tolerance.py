import math

import numpy as np
import pytest
from support.design_mechanisms import gradient, piston_place, slider_crank, stroke

import linkwright as lw
from linkwright import tolerance

TOLERANCES = {"r": "0.1 mm", "l": "0.25 %", "e": "±1 mm"}
SIZES, VALUES = np.array([1e-4, 5e-4, 1e-3]), (0.05, 0.2, 0.01)


@pytest.mark.parametrize(("distribution", "deviations"), [("normal", 3), ("uniform", math.sqrt(3))])
def test_bands_on_a_measure(distribution, deviations):
    model = slider_crank(tolerances=TOLERANCES)
    band = tolerance(model, "range(B.x)", samples=200, distribution=distribution).measures["range(B.x)"]
    effects = abs(np.array(gradient(stroke, *VALUES))) * SIZES
    assert band.worst_case - stroke(*VALUES) == pytest.approx([-effects.sum(), effects.sum()])
    assert band.rss[1] - stroke(*VALUES) == pytest.approx(math.hypot(*effects))
    assert band.std == pytest.approx(math.hypot(*effects) / deviations, rel=0.15)
    assert next(iter(band.shares.items())) == ("r", pytest.approx(effects[0] ** 2 / (effects**2).sum()))


def test_the_seed_decides_the_samples():
    model = slider_crank(tolerances=TOLERANCES)
    first, again, other = (tolerance(model, samples=5, seed=seed).to_dict() for seed in (1, 1, 2))
    assert first == again != other


def test_bands_along_the_motion():
    found = tolerance(slider_crank(), columns=["B.x", "A", "motor.effort"], tolerances=TOLERANCES, samples=60, steps=12)
    effects = (
        abs(np.array([gradient(lambda *x, t=t: piston_place(*x, t), *VALUES) for t in found.abscissa.values])) * SIZES
    )
    band = found.columns["B.x"]
    assert band.worst_case[1] - band.nominal == pytest.approx(effects.sum(axis=1))
    assert band.std == pytest.approx(np.linalg.norm(effects, axis=1) / 3, rel=0.3)
    # A runs on a circle, so it strays across its path by the crank's tolerance and no more.
    assert found.columns["A.across"].worst_case[1] == pytest.approx(np.full(13, 1e-4))


def test_unequal_deviations_shift_the_bands():
    found = tolerance(
        slider_crank(e="0 mm"), "range(B.x)", tolerances={"r": [0, 0.2]}, samples=40, distribution="uniform"
    )
    band = found.measures["range(B.x)"]
    assert band.worst_case == pytest.approx([0.1, 0.1004]) and band.rss == pytest.approx([0.1, 0.1004])
    assert 0.1 < band.monte_carlo[0] < band.mean < band.monte_carlo[1] < 0.1004


def test_an_angle_at_half_a_turn_does_not_jump():
    model = slider_crank(e="0 mm", points={"O": [0, 0], "A": [-50, 0], "B": [-250, "e"]})
    band = tolerance(model, "first(rod.angle)", tolerances={"e": 1}, samples=20).measures["first(rod.angle)"]
    assert np.ptp(band.monte_carlo) < 0.02


def test_what_the_first_order_misses_is_said():
    found = tolerance(slider_crank(e="0 mm"), ["range(B.x)", "transmission(B)"], tolerances={"e": 20}, samples=0)
    assert "range(B.x) is not linear" in found.notes[0] and "transmission(B) has a corner" in found.notes[1]
    found = tolerance(lw.example("four_bar", a="59.9 mm"), "range(B.x)", tolerances={"a": 1}, samples=30)
    assert 0 < found.failed < 30 and "cannot turn fully" in found.notes[0]
    assert found.measures["range(B.x)"].monte_carlo[1] < 2 * 0.06 * 0.12 / 0.1


def test_command(cli, folder):
    slider_crank(tolerances=TOLERANCES).save("pump.toml")
    asked = ["-m", "range(B.x)", "-c", "motor.effort", "--samples", 5, "--steps", 4]
    done = cli("tolerance", "pump.toml", *asked, "--csv", "a.csv", "--plot", "a.svg")
    assert "Share of the variance: r 98%" in done.out and "root sum square" in (folder / "a.svg").read_text()
    assert len((folder / "a.csv").read_text().splitlines()) == 6
    assert len(cli("tolerance", "pump.toml", *asked, "--json").json["columns"]["motor.effort"]["rss"][0]) == 5


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({}, "no .tolerances."),
        ({"rr": 1}, "Did you mean 'r'"),
        ({"r": "-1 mm"}, "give a size"),
        ({"r": [1, -1]}, "lower and then the upper"),
        ({"r": "1 kg"}, "a length is needed"),
        ({"F": 5}, "needs its unit"),
    ],
)
def test_wrong_tolerances(given, words):
    with pytest.raises(lw.ModelError, match=words):
        tolerance(slider_crank(tolerances=given))


@pytest.mark.slow
def test_an_angle_of_many_turns_may_stray_by_more_than_half_a_turn():
    winch = lw.Model.from_toml("""
    length_unit = "mm"
    parameters.r = "2 mm"
    points = { O = [0, 0], A = [20, 0], L = [20, -100] }
    bodies = { ground.points = ["O"], drum.points = ["O", "A"], load.points = ["L"] }
    joints.guide = { type = "prismatic", bodies = ["ground", "load"], through = [20, -100], axis = [0, 1], at = "L" }
    constraints.rope = "guide.travel = r*drum.angle"
    drives.hoist = { on = "guide.travel", range = [0, 400] }
    tolerances.r = 0.05
    """)
    band = lw.tolerance(winch, "range(drum.angle)", samples=25, distribution="uniform").measures["range(drum.angle)"]
    assert band.std == pytest.approx(400 / 2**2 * 0.05 / 3**0.5, rel=0.25)
