"""Out and back, against a spring's force plus or minus mu m g."""

import numpy as np
import pytest

import linkwright as lw

RUB = 0.2 * 9.81
RAIL = {"type": "prismatic", "bodies": ["ground", "block"], "through": [0, 0], "axis": [1, 0], "at": "P"}


def block(hand=None, **changes):
    tables = {
        "gravity": [0, -9.81],
        "points": {"P": [0, 0]},
        "bodies": {"block": {"points": ["P"], "mass": 1}},
        "joints": {"rail": RAIL | {"friction": 0.2}},
        "springs": {"coil": {"on": "P.x", "stiffness": 100, "free": 0}},
        "drives": {"hand": {"on": "P.x", "range": [0, 0.2]} | (hand or {})},
    }
    return lw.Model(**tables | changes)


@pytest.mark.parametrize("hand", [{}, {"speed": 0.1}], ids=["static", "moving"])
def test_friction_changes_sides_on_the_way_back(hand):
    motion = lw.sweep(block(hand), steps=2, both_ways=True)
    assert motion["P.x"] == pytest.approx([0, 0.1, 0.2, 0.2, 0.1, 0])
    assert motion["hand.effort"] == pytest.approx(100 * motion["P.x"] + RUB * np.repeat([1, -1], 3))
    rms = np.sqrt(400 / 3 + RUB**2)
    expected = {"min": -RUB, "min_at": 0, "max": 20 + RUB, "max_at": 0.2, "mean": 10, "rms": rms}
    assert motion.summary["hand.effort"] == pytest.approx(expected)
    assert [(event["kind"], event["until"]) for event in motion.events] == [("self-locking", pytest.approx(RUB / 100))]


def test_speeds_are_reversed_and_time_goes_on():
    motion = lw.sweep(block({"speed": 0.1}, outputs={"moved": "P.x - initial(P.x)"}), steps=1, both_ways=True)
    assert motion["P.vx"] == pytest.approx([0.1, 0.1, -0.1, -0.1])
    assert motion["t"] == pytest.approx([0, 2, 2, 4])
    assert motion["moved"] == pytest.approx([0, 0.2, 0.2, 0])


def test_an_event_on_one_way_says_which():
    model = block(events={"hard": {"on": "hand.effort", "value": 21}})
    (event,) = [event for event in lw.sweep(model, both_ways=True).events if event["kind"] == "event"]
    assert (event["way"], event["at"]) == ("out", pytest.approx((21 - RUB) / 100))


def test_the_plot_shades_the_band():
    (axes,) = lw.sweep(block(), steps=4, both_ways=True).plot("hand.effort").axes
    x, y = axes.collections[0].get_paths()[0].vertices.T
    assert abs(y - 100 * x) == pytest.approx(RUB)


def test_the_command(cli):
    cli("examples", "hatch")
    assert "from 0 deg to 75 deg and back" in cli("sweep", "hatch.toml", "--both-ways").out


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (lambda: block({"motion": "0.1*t"}), "drives.hand.motion: .* both ways"),
        (lambda: block(drives={}), "no drive"),
        (lambda: block(joints={}, constraints={"lift": "P.y = 0.1*t"}), "lift moves with time"),
    ],
)
def test_what_cannot_go_back_is_refused(model, words):
    with pytest.raises(lw.ModelError, match=words):
        lw.sweep(model(), both_ways=True)
