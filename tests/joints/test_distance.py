"""The distance joint, against closed forms and against a massless bar in its place."""

import math

import numpy as np
import pytest
from support.closed_forms import assert_close
from support.examples import example

import linkwright as lw

G = 9.81
FOUR_BAR = {
    "gravity": [0, -G],
    "points": {"O": [0, 0], "Q": [4, 0], "A": [0, 1], "B": [3.5, 3]},
    "drives": {"motor": {"on": "crank.angle", "speed": "2 rad/s"}},
}
CRANK_AND_ROCKER = {
    "ground": {"points": ["O", "Q"]},
    "crank": {"points": ["O", "A"], "length": 1, "mass": 1},
    "rocker": {"points": ["Q", "B"], "length": 3, "mass": 3},
}


def pendulum(**keys):
    return lw.Model(
        gravity=[0, -G],
        points={"O": [0, 0], "P": [2, 0]},
        bodies={"ground": {"points": ["O"]}, "bob": {"points": ["P"], "mass": 3}},
        joints={"rod": {"type": "distance", "bodies": ["ground", "bob"], "ends": ["O", "P"], **keys}},
    )


def test_it_sweeps_as_a_massless_coupler_does():
    rod = {"type": "distance", "bodies": ["crank", "rocker"], "ends": ["A", "B"], "length": 4}
    model = lw.Model(**FOUR_BAR, bodies=CRANK_AND_ROCKER, joints={"coupler": rod})
    with_bar = lw.Model(**FOUR_BAR, bodies=CRANK_AND_ROCKER | {"coupler": {"points": ["A", "B"], "length": 4}})
    assert lw.check(model).mobility == 1
    ours, theirs = (lw.sweep(each, steps=12) for each in (model, with_bar))
    for column in ("rocker.angle", "rocker.alpha", "motor.effort", "coupler.tension", "crank.O.fx"):
        assert_close(ours[column], theirs[column])


@pytest.mark.parametrize(("keys", "length"), [({}, 2.0), ({"length": "150 cm"}, 1.5)])
def test_a_pendulum_let_go_level_pulls_with_three_times_its_weight_along_the_rod(keys, length):
    run = lw.simulate(pendulum(**keys), duration=1, steps=10)
    assert_close(np.hypot(run["P.x"], run["P.y"]), length)
    assert_close(run["rod.tension"], 3 * 3 * G * -run["P.y"] / length)


def test_the_trifilar_pendulum_swings_and_twists_at_its_textbook_rates():
    swing = math.sqrt(G / 0.6) / math.tau
    twist = swing * math.sqrt(4 * 0.2**2 / 0.06)
    model = example("trifilar")
    assert sorted(mode["frequency"] for mode in lw.modes(model).to_dict()["modes"]) == pytest.approx(
        [swing, swing, twist]
    )
    rising = (0.2 * 2) ** 2 / 0.6  # each wire's end starts on a circle, at 2 rad/s about the platform's axis
    assert_close(lw.simulate(model, at=[0, 0.1])["wire2.tension"][0], 4 * (G + rising) / 3)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"ends": ["P", "O"]}, "joints.rod.ends: 'P' is not a point of ground"),
        ({"length": 0}, "joints.rod.length = 0: a length here must be more than zero"),
        ({"radius": 1}, "has no 'radius'. Its keys are ends and length"),
    ],
)
def test_wrong_keys_are_named(keys, words):
    with pytest.raises(lw.ModelError, match=words):
        pendulum(**keys)
