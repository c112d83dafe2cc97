"""Starting on a change point or at a dead centre."""

import numpy as np
import pytest
from numpy import cos, pi, sin
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation
from support.closed_forms import assert_close
from support.flat_linkages import (
    MOTOR,
    TIMES,
    G,
    folding,
    folding_acceleration,
    integrated,
    linkage,
    parallelogram,
    places,
    scissor,
    swinging,
)

import linkwright as lw


@pytest.mark.slow
@pytest.mark.parametrize("angle", [0, pi, 1e-9, -1e-6, 1e-4, 3e-3])
def test_a_parallelogram_sketched_flat_stays_one(angle):
    motion = lw.sweep(parallelogram(angle, drives=MOTOR), steps=8)
    assert_close(motion["OA.angle"], angle + np.linspace(0, 2 * pi, 9))
    assert_close([motion["AB.angle"], motion["AB.omega"], motion["QB.omega"] - 2], 0)
    assert_close(motion["motor.effort"], 0.2 * G * cos(motion["OA.angle"]), 1e-8)
    run = lw.simulate(parallelogram(angle), at=TIMES)
    assert_close(run["QB.angle"], integrated(swinging, angle, 0, TIMES), 1e-8)


def test_a_driven_start_on_a_change_point_has_an_effort_but_no_tension():
    run = lw.simulate(parallelogram(0, drives=MOTOR), at=[0, 1e-7, 1e-3, 0.5, 4])
    assert_close(run["motor.effort"], 0.2 * G * cos(2 * run["t"]), 1e-8)
    assert np.isnan(run["AB.tension"][0])
    assert places(run, "change point") == pytest.approx([0, pi / 2, pi], abs=1e-8)


def test_start_velocities_choose_the_crossed_branch():
    crossed = {"OA.omega": "2 rad/s", "QB.omega": "-4 rad/s"}
    for model in (parallelogram(0, start=crossed), parallelogram(1, start=crossed | {"OA.angle": 0})):
        run = lw.simulate(model, at=TIMES)
        A, B = run["A.x"] + 1j * run["A.y"], run["B.x"] + 1j * run["B.y"]
        assert_close(B, A + 0.3 * (0.3 - A) / np.conj(0.3 - A))
    swept = lw.sweep(parallelogram(0, drives=MOTOR, start={"QB.omega": "-4 rad/s"}), at=0)
    assert_close(swept["QB.omega"], -4)


def test_start_velocities_that_fit_no_branch_are_refused():
    with pytest.raises(lw.AnalysisError, match="start velocities contradict"):
        lw.simulate(parallelogram(0, start={"OA.omega": "2 rad/s", "QB.omega": "0.5 rad/s"}), at=1)


@pytest.mark.parametrize("angle", [0.5, -2.0, pi])
def test_a_start_is_reached_from_a_flat_sketch_as_a_parallelogram(angle):
    run = lw.simulate(parallelogram(0, start={"OA.angle": f"{angle} rad"}), at=TIMES)
    assert_close(run["QB.angle"], integrated(swinging, angle, 0, TIMES), 1e-8)


def test_a_start_that_nothing_decides_is_refused():
    bars = {"O": 0, "Q": 4, "A": 1, "B": 6}, ["OA", "AB", "QB"], "OQ"
    for analysis in (lw.sweep, lambda model: lw.simulate(model, at=1)):
        with pytest.raises(lw.AnalysisError, match="nothing says which"):
            analysis(linkage(*bars, drives=MOTOR))
    with pytest.raises(lw.AnalysisError, match="nothing says which"):
        lw.simulate(linkage(*bars, start={"OA.angle": "30 deg"}), at=1)
    with pytest.raises(lw.AnalysisError, match="nothing says which"):
        lw.simulate(folding(-pi / 2), at=1)


def test_a_flat_kite_takes_the_branch_on_which_its_drive_can_move():
    motion = lw.sweep(linkage({"O": 0, "Q": 1, "A": 1, "B": 3}, ["OA", "AB", "QB"], "OQ", drives=MOTOR), steps=14)
    half = motion["OA.angle"] / 2
    assert_close(motion["B.x"] + 1j * motion["B.y"], np.exp(1j * half) * (cos(half) + np.sqrt(4 - sin(half) ** 2)))


def test_a_folded_slider_crank_slides_or_spins_as_its_velocities_say():
    run = lw.simulate(folding(-pi / 2, start={"B.vx": 1}), at=TIMES)
    assert_close(run["B.x"], 2 * cos(integrated(folding_acceleration, -pi / 2, 0.5, TIMES)), 1e-8)
    run = lw.simulate(folding(-pi / 2, start={"B.vx": 0, "OA.omega": "1 rad/s"}), at=TIMES)
    assert_close(run["OA.angle"], integrated(lambda angle, _: -1.5 * G * cos(angle), -pi / 2, 1, TIMES), 1e-8)


@pytest.mark.slow
def test_three_cranks_and_a_double_four_bar_start_flat():
    points = {"O": 0, "P": 2, "Q": 4, "A": 1, "B": 3, "C": 5}
    double = linkage(points, ["OA", "PB", "QC", "AB", "BC"], "OPQ")
    assert_close(
        lw.simulate(double, at=TIMES)["QC.angle"], integrated(lambda a, _: -3.5 * G / 3 * cos(a), 0, 0, TIMES), 1e-8
    )
    keys = double.to_dict()
    del keys["bodies"]["AB"], keys["bodies"]["BC"]
    keys["bodies"]["rod"] = {"points": ["A", "B", "C"], "mass": 2, "center": [2, 0], "inertia": 1}
    assert_close(
        lw.simulate(lw.Model(**keys), at=TIMES)["QC.angle"],
        integrated(lambda a, _: -3.5 * G / 3 * cos(a), 0, 0, TIMES),
        1e-8,
    )
    assert_close(lw.sweep(lw.Model(**keys, drives=MOTOR), at=[0, 1, 4])["motor.effort"], 3.5 * G * cos([0, 1, 4]), 1e-8)


@pytest.mark.parametrize("stages", [2, 5])
def test_a_scissor_lift_rises_from_lying_flat(stages):
    motion = lw.sweep(scissor(stages, drives={"lift": {"on": "up0.angle"}}), at=[0, 0.3, 1])
    assert_close(motion[f"L{stages}.y"], stages * sin([0, 0.3, 1]))
    assert_close(motion["lift.effort"], stages**2 * G * cos([0, 0.3, 1]), 1e-7)
    ram = {"drives": {"ram": {"on": "R0.x"}}}
    with pytest.raises(lw.AnalysisError, match="nothing says which"):
        lw.sweep(scissor(stages, **ram), at=0.8)
    motion = lw.sweep(scissor(stages, **ram, stops={"floor": {"on": "L1.y", "min": 0}}), at=[0.8, 1])
    assert_close(motion[f"L{stages}.y"], [0.6 * stages, 0], 1e-7)


@pytest.mark.parametrize("side", [1, -1])
def test_an_arm_at_full_reach_bends_to_the_side_that_is_sketched(side):
    model = lw.Model(
        points={"O": [0, 0], "E": [1, side * 0.01], "T": [2, 0]},
        bodies={
            "ground": {"points": ["O"]},
            "upper": {"points": ["O", "E"], "length": 1},
            "fore": {"points": ["E", "T"], "length": 1},
        },
        drives={"x": {"on": "T.x"}, "y": {"on": "T.y"}},
    )
    assert_close(lw.sweep(model, drive="x", at=[1, 1.5, 2])["upper.angle"], side * np.arccos([0.5, 0.75, 1]), 1e-7)


def test_two_parallelograms_of_a_lamp_start_flat_together():
    def lamp(first, second):
        A, B = np.exp(1j * first), np.exp(1j * first) + np.exp(1j * second)
        keys = linkage(
            {"O": 0, "Q": 0.4, "A": A, "B": A + 0.4, "C": B, "D": B + 0.4}, ["OA", "QB", "AB", "AC", "BD", "CD"], "OQ"
        )
        return lw.Model(**keys.to_dict(), start={"OA.angle": 0, "AC.angle": 0})

    def rates(_, y):
        mass, twist = np.array([[14 / 3, 2 * cos(y[0] - y[1])], [2 * cos(y[0] - y[1]), 5 / 3]]), 2 * sin(y[0] - y[1])
        return [
            *y[2:],
            *np.linalg.solve(mass, [-5 * G * cos(y[0]) - twist * y[3] ** 2, -2 * G * cos(y[1]) + twist * y[2] ** 2]),
        ]

    expected = solve_ivp(rates, (0, 1), [0, 0, 0, 0], "DOP853", TIMES, rtol=1e-13, atol=1e-14).y[:2]
    for model in (lamp(0, 0), lamp(0.5, -0.7)):
        assert_close(lw.simulate(model, at=TIMES).arrays(["QB.angle", "BD.angle"]), expected, 1e-8)


def spatial_parallelogram(**more):
    """Flat, on four parallel hinges that are tilted and stand at different heights."""
    turn = Rotation.from_rotvec([0.3, -0.5, 0.8]).as_matrix()
    points = {"O": [0, 0, 0], "Q": [3, 0, 0.2], "A": [1, 0, 0.1], "B": [4, 0, -0.3]}
    hinges = {"O": ["ground", "OA"], "A": ["OA", "AB"], "B": ["AB", "QB"], "Q": ["ground", "QB"]}
    return lw.Model(
        points={name: (turn @ place).tolist() for name, place in points.items()},
        bodies={"ground": {"points": ["O", "Q"]}} | {bar: {"points": list(bar)} for bar in ("OA", "AB", "QB")},
        joints={
            f"at{at}": {"type": "revolute", "bodies": pair, "at": at, "axis": turn[:, 2].tolist()}
            for at, pair in hinges.items()
        },
        masses={"A": 1, "B": 1},
        gravity=(-G * turn[:, 1]).tolist(),
        **more,
    )


@pytest.mark.slow
def test_a_flat_parallelogram_in_space_stays_one():
    motion = lw.sweep(spatial_parallelogram(drives={"motor": {"on": "atO.angle"}}), at=[0, 1, 4])
    assert_close([motion["atQ.angle"], motion["motor.effort"]], [[0, 1, 4], 2 * G * cos([0, 1, 4])], 1e-8)
    run = lw.simulate(spatial_parallelogram(), at=TIMES)
    assert_close(run["atQ.angle"], integrated(lambda angle, _: -G * cos(angle), 0, 0, TIMES), 1e-8)
    run = lw.simulate(
        spatial_parallelogram(
            stops={"bench": {"on": "atO.angle", "min": 0, "restitution": 0.5}}, start={"atO.angle": "20 deg"}
        ),
        at=3,
    )
    assert_close([run["atQ.angle"], run["bench.effort"]], [[0], [2 * G]], 1e-8)


def test_a_drive_that_holds_still_makes_a_five_bar_a_flat_parallelogram():
    points, drives = {"O": 0, "P": 3 - 1j, "Q": 3, "A": 1, "B": 4}, MOTOR | {"hold": {"on": "PQ.angle"}}
    model = linkage(points, ["OA", "AB", "QB", "PQ"], "OP", drives=drives)
    assert_close([lw.sweep(model, at=[0, 2])["QB.angle"], lw.simulate(model, at=[0, 1])["QB.angle"]], [[0, 2]] * 2)


def test_gears_keep_their_phase_through_a_flat_start():
    keys = parallelogram(0).to_dict()
    keys["points"] |= {"G": [-0.3, 0], "H": [-0.2, 0]}
    keys["bodies"] |= {"ground": {"points": ["O", "Q", "G"]}, "wheel": {"points": ["G", "H"], "mass": 1}}
    mesh = {"mesh": "OA.omega = (2 + sin(wheel.angle)) * wheel.omega"}
    model = lw.Model(**keys, constraints=mesh, drives={"motor": {"on": "wheel.angle", "speed": "1 rad/s"}})
    for analysis in (lw.sweep, lw.simulate):
        assert_close(analysis(model, at=[0, 1])["QB.angle"], [0, 3 - cos(1)])


def piston(angle, motion, **more):
    guide = {"type": "slot", "bodies": ["ground", "AB"], "through": "O", "axis": [1, 0], "at": "B"}
    return lw.Model(
        points={"O": [0, 0], "A": [cos(angle), sin(angle)], "B": [3, 0]},
        bodies={
            "ground": {"points": ["O"]},
            "OA": {"points": ["O", "A"], "length": 1, "mass": 3},
            "AB": {"points": ["A", "B"], "length": 2},
        },
        joints={"guide": guide},
        drives={"ram": {"on": "B.x", "motion": motion}},
        **more,
    )


TURNING = "1[m] * (cos(t/1[s]) + sqrt(4 - sin(t/1[s])^2))"  # the stroke of a crank at 1 rad/s


@pytest.mark.parametrize(("angle", "start", "side"), [(0.01, {}, 1), (-0.5, {}, -1), (0, {"OA.omega": "-1 rad/s"}, -1)])
def test_a_piston_starts_its_crank_from_a_dead_centre(angle, start, side):
    run = lw.simulate(piston(angle, TURNING, start=start), at=[0, 1e-3, 0.02, 1, 7])
    assert_close([run["OA.angle"], run["OA.omega"]], [side * run["t"], [side] * 5], 1e-8)
    assert_close(run["ram.effort"][2:], 0, 1e-5)


@pytest.mark.parametrize("motion", ["3[m] - 1[m/s]*t", "3[m] - 1[m/s^3]*t^3", "3[m] + 1[m/s^2]*t^2"])
def test_a_start_from_a_dead_centre_with_no_bound_on_its_motion_is_refused(motion):
    with pytest.raises(lw.AnalysisError, match="drive ram is at a dead centre of OA and AB"):
        lw.simulate(piston(0.01, motion), at=0.5)


def test_a_harmonic_stroke_starts_from_a_dead_centre():
    run = lw.simulate(piston(0.01, "3[m] - 1[m] * sin(pi/2 * min(t/1[s], 1))^2"), at=[0, 0.01, 0.5, 2])
    stroke = 2.5 + 0.5 * cos(pi * np.minimum(run["t"], 1))
    assert_close(run["OA.angle"], np.arccos((stroke**2 - 3) / (2 * stroke)), 1e-8)
