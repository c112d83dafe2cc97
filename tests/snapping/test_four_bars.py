"""Rounded parallelograms stay parallel in any mechanism, and an ordinary four-bar is not searched."""

import math

import numpy as np
import pytest
from pytest import approx
from support.rounded_linkages import meeting, polar

import linkwright as lw
from linkwright.snapping import search


def sketched(points, bodies, drives, decimals=2, **keys):
    return lw.Model(
        length_unit="mm",
        points={name: [f"{x:.{decimals}f}" for x in place] for name, place in points.items()},
        bodies={name: {"points": names.split()} for name, names in bodies.items()},
        drives={f"{name}_motor": {"on": f"{name}.angle", "speed": speed} for name, speed in drives.items()},
        **keys,
    )


@pytest.mark.parametrize("decimals", [1, 2, 3])
def test_coupled_wheels_on_a_slope_turn_together(decimals):
    axles = [np.array([1000.123, 914.4]) + polar(x, math.radians(3.1)) for x in (0, 2133.6, 4419.6)]
    throw = polar(330.2, math.radians(37.3))
    points = {f"O{i}": p for i, p in enumerate(axles)} | {f"A{i}": p + throw for i, p in enumerate(axles)}
    bodies = {"ground": "O0 O1 O2", "rod": "A0 A1 A2"} | {f"wheel{i}": f"O{i} A{i}" for i in range(3)}
    model = sketched(points, bodies, {"wheel1": "100 rpm"}, decimals, masses={"A0": "80 kg"}, gravity=[0, "-10 m/s^2"])
    motion = lw.sweep(model, steps=12)
    assert lw.check(model).range == {"wheel1_motor": None}
    assert motion["wheel2.angle"] == approx(motion["wheel0.angle"], abs=1e-8)
    assert motion.summary["wheel1_motor.effort"]["max"] == approx(800 * 0.3302, rel=10.0**-decimals / 100)


def test_a_desk_lamp_keeps_its_head_level():
    points = {"O": (0, 0), "O2": (-0.7, 3.9), "A": (16.8, 30.7), "A2": (16.1, 34.6), "A3": (18.3, 34.9)}
    points |= {"B": (47.3, 20.9), "B2": (48.7, 25.1), "H": (52.3, 18.8)}
    bodies = {"ground": "O O2", "low": "O A", "low2": "O2 A2", "elbow": "A A2 A3"}
    bodies |= {"high": "A B", "high2": "A3 B2", "head": "B B2 H"}
    model = sketched(points, bodies, {"low": "10 rpm", "high": "20 rpm"}, decimals=1)
    assert lw.sweep(model, steps=12)["head.omega"] == approx(0, abs=1e-8)


def test_a_pantograph_reports_both_poses_in_which_it_lies_flat():
    start, up, down = np.array([12.345, 7.77]), polar(100, math.radians(63.3)), polar(100, math.radians(-41.7))
    steps = {"O": (0, 0), "A": (1, 0), "B": (3, 0), "C": (3, 1), "D": (1, 1), "P": (3, 3)}
    points = {name: start + i * up + j * down for name, (i, j) in steps.items()}
    bodies = {"ground": "O", "arm": "O A B", "pen": "B C P", "short": "A D", "long": "D C"}
    motion = lw.sweep(sketched(points, bodies, {"arm": "10 rpm", "pen": 0}))
    assert [event["at"] for event in motion.events] == approx(np.radians([138.3, 318.3]), abs=1e-3)


def row_of_cranks(count):
    pivots, throw = [polar(100 * i, 0.1234) for i in range(count)], polar(60, 1.2345)
    points = {f"O{i}": p for i, p in enumerate(pivots)} | {f"A{i}": p + throw for i, p in enumerate(pivots)}
    bodies = {"ground": " ".join(f"O{i}" for i in range(count))} | {f"crank{i}": f"O{i} A{i}" for i in range(count)}
    return points, bodies | {f"rod{i}": f"A{i} A{i + 1}" for i in range(count - 1)}


@pytest.mark.slow
def test_parallelograms_are_made_exact_in_a_mechanism_too_large_to_search():
    model = sketched(*row_of_cranks(105), {"crank0": "1 rad/s"})
    assert model.snapped["largest_move"] <= math.hypot(1e-5, 1e-5)
    assert "Rounding may" not in model.snapped["message"]
    assert lw.sweep(model, at=[2.0])["crank104.angle"] == approx(2.0, abs=1e-9)


def test_another_change_point_of_a_large_mechanism_is_named():
    points, bodies = row_of_cranks(105)
    points["K"] = np.array([-100.004, 0])
    points["B"] = meeting(points["K"], 100.004, points["A0"], 60)
    bodies |= {"ground": bodies["ground"] + " K", "tie": "A0 B", "kite": "K B"}
    message = sketched(points, bodies, {}).snapped["message"]
    assert "Rounding may make kite, tie and crank0 miss a change point" in message


def test_an_ordinary_four_bar_is_not_searched(monkeypatch):
    monkeypatch.delattr(search, "snap_geometry")
    points = {"O": (0, 0), "Q": (100.25, 0), "A": (12.34, 37.89), "B": (135.17, 70.41)}
    bodies = {"ground": "O Q", "crank": "O A", "rod": "A B", "rocker": "Q B"}
    assert sketched(points, bodies, {}).snapped is None


@pytest.mark.slow
@pytest.mark.parametrize("apart", [0.003, 0.01, 0.03, 0.1])
def test_two_loops_that_fold_nearly_together_both_pass_their_change_points(apart):
    """40 + 100 = 80 + 60 and 40 + 130 = 75 + 95, so each lies flat where the crank points away from its pivot."""
    O = np.array([9.411, 3.873])
    A, Q, R = O + polar(40, 1.7), O + polar(100, 0.3), O + polar(130, 0.3 + apart)
    points = {"O": O, "A": A, "Q": Q, "R": R, "B": meeting(A, 80, Q, 60), "C": meeting(A, 75, R, 95)}
    bodies = {"ground": "O Q R", "crank": "O A", "rod": "A B", "rocker": "Q B", "rod2": "A C", "rocker2": "R C"}
    events = lw.sweep(sketched(points, bodies, {"crank": "10 rpm"}), steps=4).events
    assert [event["kind"] for event in events] == ["change point"] * 4
    flat = [0.3 + turn * math.pi + lag for turn in (1, 3) for lag in (0, apart)]
    assert [event["at"] for event in events] == approx(flat, abs=3e-4)


@pytest.mark.slow
@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize("apart", [0.001, 0.01, 0.1])
def test_sliders_that_fold_nearly_together_all_pass_their_change_points(apart, count):
    """Each rod is as long as the crank and its slot's offset, so it stands square to the slot once in each turn.

    Its end then goes on to the other side, and comes back only after two turns.
    """
    O, first = np.array([9.411, 3.873]), 2.6
    points, bodies, joints, exact = {"O": O, "A": O + polar(40, first)}, {"ground": "O", "crank": "O A"}, {}, {}
    for i in range(count):
        square, offset = 0.3 + i * apart, 30 + 13 * i

        def end(crank, square=square, offset=offset):
            half = (crank - square) / 2
            along = 40 * np.sin(2 * half) + np.sin(half) * np.sqrt(160 * (offset + 40 * np.cos(half) ** 2))
            return O @ (1, 1j) + np.exp(1j * square) * (1j * along - offset)

        exact[f"B{i}"], points[f"B{i}"], bodies[f"rod{i}"] = end, (end(first).real, end(first).imag), f"A B{i}"
        line = {"through": [f"{x:.2f}" for x in O - polar(offset, square)]}
        line["axis"] = [f"{x:.4f}" for x in polar(1, square + math.pi / 2)]
        joints[f"slot{i}"] = {"type": "slot", "bodies": ["ground", f"rod{i}"], "at": f"B{i}"} | line
    motion = lw.sweep(sketched(points, bodies, {"crank": "10 rpm"}, joints=joints), steps=24)
    assert np.ptp(motion["crank.angle"]) == approx(2 * math.tau)
    for name, end in exact.items():
        assert 1000 * (motion[f"{name}.x"] + 1j * motion[f"{name}.y"]) == approx(end(motion["crank.angle"]), abs=0.1)
