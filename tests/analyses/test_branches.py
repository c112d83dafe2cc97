"""Every assembly branch, against closed forms and counts that come by another route."""

import cmath
import itertools
import math

import numpy as np
import pytest
from numpy.polynomial import Polynomial

import linkwright as lw
from linkwright import limits


def linkage(points, drive=None, joints=None, **bodies):
    """Each body is a string of points' names, or its whole table."""
    tables = {name: {"points": list(body)} if isinstance(body, str) else body for name, body in bodies.items()}
    places = {name: [z.real, z.imag] for name, z in points.items()}
    drives = {"motor": {"on": drive}} if drive else {}
    return lw.Model(points=places, bodies=tables, joints=joints or {}, drives=drives, exact=True)


def four_bar(A, B, Q, **bodies):
    links = {"ground": "OQ", "crank": "OA", "coupler": "AB", "rocker": "QB"} | bodies
    return linkage({"O": 0, "A": A, "B": B, "Q": Q}, "crank.angle", **links)


def places(result, point):
    return [complex(branch[f"{point}.x"], branch[f"{point}.y"]) for branch in result]


def assert_finds(result, point, expected, error=1e-9):
    found = places(result, point)
    assert result.is_complete
    assert len(found) == len(expected)
    assert abs(np.subtract.outer(found, expected)).min(axis=0).max() < error


def circles_meet(a, r, b, s):
    d = abs(b - a)
    along = (d * d + r * r - s * s) / (2 * d)
    if abs(along) > r:
        return []
    return [a + (b - a) / d * complex(along, side * math.sqrt(r * r - along * along)) for side in (1, -1)]


def test_a_four_bar_has_its_mirror_image_second():
    result = lw.branches(four_bar(1, 3 + 2j, 5))
    assert places(result, "B") == pytest.approx([3 + 2j, 3 - 2j], abs=1e-12)
    assert result[1]["rocker.angle"] == pytest.approx(-0.75 * math.pi)
    assert (result.is_complete, result.notes) == (True, [])


@pytest.mark.parametrize("size", [1e-4, 1, 1e3])
def test_the_size_and_the_place_do_not_matter(size):
    points = {name: size * (z + 300) for name, z in {"O": 0, "A": 1, "B": 3 + 2j, "Q": 5}.items()}
    model = linkage(points, "crank.angle", ground="OQ", crank="OA", coupler="AB", rocker="QB")
    assert_finds(lw.branches(model), "B", [points["B"], points["B"].conjugate()], 1e-9 * size)


def test_a_slider_crank_has_its_slider_to_either_side():
    slot = {"type": "slot", "bodies": ["ground", "rod"], "through": "O", "axis": [1, 0], "at": "B"}
    model = linkage({"O": 0, "A": 1 + 3j, "B": 5}, "crank.angle", {"way": slot}, ground="O", crank="OA", rod="AB")
    assert_finds(lw.branches(model), "B", [5, -3])


@pytest.mark.parametrize("seed", range(6))
def test_a_six_bar_keeps_its_plate_s_handedness(seed):
    p = dict(zip("OABCDQR", np.random.default_rng(seed).uniform(-1, 1, (7, 2)) @ [1, 1j]))
    model = linkage(p, "crank.angle", ground="OQR", crank="OA", plate="ABC", rocker="QB", link="CD", output="RD")
    expected = []
    for B in circles_meet(p["A"], abs(p["B"] - p["A"]), p["Q"], abs(p["B"] - p["Q"])):
        C = p["A"] + (B - p["A"]) * (p["C"] - p["A"]) / (p["B"] - p["A"])
        expected += circles_meet(C, abs(p["D"] - p["C"]), p["R"], abs(p["D"] - p["R"]))
    assert_finds(lw.branches(model), "D", expected)


def test_jansen_s_leg_has_as_many_as_its_circles_give():
    result = lw.branches(lw.example("jansen"))
    bodies, start = result.model.mechanism.bodies, {p: places(result, p)[0] for p in result.model.mechanism.sketch}
    links = [list(body.points) for name, body in bodies.items() if name != "ground"]

    def count(known):
        """Place a point of a plate from two others, or else one that two links reach."""
        for link in links:
            placed, free = [p for p in link if p in known], [p for p in link if p not in known]
            if len(placed) > 1 and free:
                a, b = placed[:2]
                turn = (known[b] - known[a]) / (start[b] - start[a])
                return count(known | {free[0]: known[a] + turn * (start[free[0]] - start[a])})
        for point in start.keys() - known.keys():
            if len(centres := {p for link in links if point in link for p in link if p in known}) == 2:
                circles = [x for p in centres for x in (known[p], abs(start[point] - start[p]))]
                return sum(count(known | {point: place}) for place in circles_meet(*circles))
        return int(len(known) == len(start))

    assert result.is_complete
    assert len(result) == count({p: start[p] for name in ("ground", "crank") for p in bodies[name].points})


def triad_by_its_sextic(p):
    """The places of A. With the plate turned by z, two equations are linear in A - O and its conjugate."""
    z = Polynomial([0, 1])
    rows = []
    for pin, pivot in ("BP", "CQ"):
        arm, base = p[pin] - p["A"], p["O"] - p[pivot]
        w, z_w_bar = base + arm * z, base.conjugate() * z + arm.conjugate()
        rows.append((z_w_bar, z * w, z * (abs(p[pin] - p[pivot]) ** 2 - abs(p["A"] - p["O"]) ** 2) - w * z_w_bar))
    (a, b, c), (d, e, f) = rows
    det, u, u_bar = a * e - b * d, c * e - b * f, a * f - c * d
    sextic = Polynomial((u * u_bar - abs(p["A"] - p["O"]) ** 2 * det**2).coef[1:8])
    return [p["O"] + u(root) / det(root) for root in sextic.roots() if abs(abs(root) - 1) < 1e-7]


def triad(p):
    return linkage(p, ground="OPQ", plate="ABC", a="OA", b="PB", c="QC")


@pytest.mark.slow
def test_random_triads_have_the_real_roots_of_their_sextics():
    random, counts = np.random.default_rng(1), set()
    six = {"O": -6 - 4j, "P": 2, "Q": -2 + 6j, "A": 10 + 6j, "B": 10 + 16j, "C": 16 + 15j}
    for p in [six, *(dict(zip("OPQABC", random.uniform(-1, 1, (6, 2)) @ [1, 1j])) for _ in range(30))]:
        expected = triad_by_its_sextic(p)
        assert_finds(lw.branches(triad(p)), "A", expected, 1e-6)
        counts.add(len(expected))
    assert counts == {2, 4, 6}


@pytest.mark.parametrize("seed", range(4))
def test_a_plate_whose_three_slots_pass_through_fixed_pins_has_two_poses(seed):
    """No bar bounds it. The three lines' distances from the pins are linear in the cosine and sine of its turn."""
    random = np.random.default_rng(seed)
    pins, axes = random.uniform(-1, 1, (3, 2)) @ [1, 1j], np.exp(1j * random.uniform(0, math.pi, 3))
    joints = {
        f"slot{at}": {"type": "slot", "bodies": ["plate", "ground"], "at": at}
        | {"through": [pin.real, pin.imag], "axis": [axis.real, axis.imag]}
        for at, pin, axis in zip("PQR", pins, axes)
    }
    result = lw.branches(linkage(dict(zip("PQRAB", [*pins, 0, 1])), None, joints, ground="PQR", plate="AB"))
    weights = np.cross(axes.real, axes.imag)
    turn = math.remainder(2 * cmath.phase(weights @ (pins / axes)) - math.pi, math.tau)
    assert result.is_complete
    assert [branch["plate.angle"] for branch in result] == pytest.approx([0, turn], abs=1e-9)


def test_a_group_of_four_links_with_a_closed_loop_agrees_with_a_scan():
    p = {"O": 0, "Q": 4, "A": 1 + 2j, "B": 1.5 - 1j, "C": 3 + 2.5j, "D": 3.2 - 1.5j}
    result = lw.branches(linkage(p, ground="OQ", left="OAB", right="QCD", top="AC", bottom="BD"))
    crossings = 0
    for side in (0, 1):
        misfits = []
        for turn in np.exp(1j * np.linspace(0, math.tau, 20001)):
            C = circles_meet(turn * p["A"], abs(p["C"] - p["A"]), p["Q"], abs(p["C"] - p["Q"]))
            D = p["Q"] + (C[side] - p["Q"]) * (p["D"] - p["Q"]) / (p["C"] - p["Q"]) if C else math.nan
            misfits.append(abs(D - turn * p["B"]) - abs(p["D"] - p["B"]))
        crossings += sum(a * b < 0 for a, b in itertools.pairwise([*misfits[1:-1], misfits[1]]))
    assert (len(result), result.is_complete) == (crossings, True)


def test_at_a_limit_position_the_two_branches_are_one():
    assert_finds(lw.branches(four_bar(3j, 2 + 1.5j, 4)), "B", [2 + 1.5j], 1e-7)


@pytest.mark.parametrize("height", [1e-2, 1e-4])
def test_close_to_a_limit_position_they_are_still_two(height):
    assert_finds(lw.branches(four_bar(1, 3 + height * 1j, 5)), "B", [3 + height * 1j, 3 - height * 1j])


def test_a_double_root_on_another_branch_is_listed_once():
    """With B below, the second dyad is stretched straight."""
    p = {"O": 0, "A": 1, "B": 4 + 4j, "Q": 7, "R": 4 + 6j, "D": 4 + math.sqrt(24) + 5j}
    model = linkage(p, "crank.angle", ground="OQR", crank="OA", a="AB", b="QB", c="BD", d="RD")
    assert_finds(lw.branches(model), "D", [p["D"], 8 - p["D"].conjugate(), 4 + 1j])


def test_a_triad_whose_links_meet_in_a_point_has_a_double_root():
    p = {"A": 1, "B": 1j, "C": -1 - 1j, "O": 3, "P": 2j, "Q": -4 - 4j}
    others = [A for A in triad_by_its_sextic(p | {"O": 3 + 1e-9j}) if abs(A - 1) > 1e-3]
    assert_finds(lw.branches(triad(p)), "A", [1, *others], 1e-6)


def test_a_redundant_crank_rules_out_the_crossed_branch():
    p = {"O": 0, "P": 2, "Q": 5, "A": 1 + 1j, "B": 3 + 1j, "C": 6 + 1j}
    model = linkage(p, "a.angle", ground="OPQ", a="OA", b="PB", c="QC", bar="ABC")
    assert_finds(lw.branches(model), "B", [3 + 1j])


def test_a_doubled_link_rules_out_nothing():
    assert_finds(lw.branches(four_bar(1, 3 + 2j, 5, twin="AB")), "B", [3 + 2j, 3 - 2j])


def test_a_welded_body_is_not_turned_over():
    weld = {"type": "fixed", "bodies": ["rocker", "flag"]}
    p = {"O": 0, "A": 1, "B": 3 + 2j, "Q": 5, "T": 3 + 3j}
    model = linkage(p, "crank.angle", {"weld": weld}, ground="OQ", crank="OA", coupler="AB", rocker="QB", flag="BT")
    assert_finds(lw.branches(model), "T", [3 + 3j, 2 - 2j])


def test_a_drive_on_a_distance_gives_both_sides():
    model = linkage({"O": 0, "Q": 4, "A": 1 + 2j}, "distance(Q, A)", ground="OQ", boom="OA")
    assert_finds(lw.branches(model), "A", [1 + 2j, 1 - 2j])


def test_an_arm_of_sequence_joints_has_its_elbow_up_or_down():
    model = lw.Model(
        bodies={"upper": {"points": {"E": [0, 0]}}, "fore": {"points": {"T": [0, 0]}}},
        joints={
            "shoulder": {"type": "sequence", "bodies": ["ground", "upper"], "moves": ["rz(a)", "x(1)"]},
            "elbow": {"type": "sequence", "bodies": ["upper", "fore"], "moves": ["rz(b)", "x(1)"]},
        },
        drives={"across": {"on": "T.x"}, "up": {"on": "T.y"}},
        start={"a": "10 deg", "b": "50 deg"},
    )
    result = lw.branches(model)
    assert result.is_complete
    assert np.degrees([[branch["a"], branch["b"]] for branch in result]) == pytest.approx(
        np.array([[10, 50], [60, -50]])
    )
    assert lw.branches(result[1].to_model())[0]["b"] == pytest.approx(math.radians(-50))


def test_an_rssr_has_the_two_places_where_a_circle_meets_a_sphere():
    hinge = {"type": "revolute", "bodies": ["ground", "crank"], "at": "O", "axis": [0, 0, 1]}
    model = lw.Model(
        points={"O": [0, 0, 0], "A": [1, 0, 0], "Q": [3, 4, 0], "B": [3, 3, 2]},
        bodies={name: {"points": list(p)} for name, p in dict(ground="OQ", crank="OA", rod="AB", rocker="QB").items()},
        joints={"input": hinge, "output": hinge | {"bodies": ["ground", "rocker"], "at": "Q", "axis": [1, 0, 0]}},
        drives={"motor": {"on": "input.angle"}},
    )
    result = lw.branches(model)
    assert result.is_complete
    assert [branch[f"B.{x}"] for branch in result for x in "xyz"] == pytest.approx([3, 3, 2, 3, 3, -2])


def test_a_branch_that_moves_with_the_drive_held_is_told_of():
    """With B at R, the last two links can swing together."""
    p = {"O": 0, "A": 1, "B": 3 + 2j, "Q": 5, "R": 3 - 2j, "D": 6}
    result = lw.branches(linkage(p, "crank.angle", ground="OQR", crank="OA", a="AB", b="QB", c="BD", d="RD"))
    assert places(result, "D") == pytest.approx([6, 0], abs=1e-9)
    assert not result.is_complete
    assert "can move although its drives are held" in result.notes[0]


def test_an_equation_that_is_no_polynomial_leaves_the_list_unproven():
    keys = linkage({"O": 0, "A": 1 + 1j}, ground="O", bar="OA").to_dict()
    result = lw.branches(lw.Model(**keys, constraints={"curve": "A.y = 1[m]*exp(A.x/1[m] - 1)"}))
    assert len(result) == 2
    assert all(A.imag == pytest.approx(math.exp(A.real - 1)) for A in places(result, "A"))
    assert not result.is_complete
    assert "The equations of curve are not polynomials" in result.notes[0]


def test_gears_are_held_in_their_phase():
    result = lw.branches(lw.example("rack"))
    assert (len(result), result.is_complete) == (1, False)
    assert "held as at the start" in result.notes[0]


@pytest.mark.parametrize(
    ("limit", "value", "count", "words"),
    [("BRANCHES", 4, 4, "more than 4"), ("BRANCH_UNKNOWNS", 2, 6, "Too many"), ("BRANCH_BOXES", 20, 6, "Too many")],
)
def test_past_a_limit_nothing_is_claimed(monkeypatch, limit, value, count, words):
    monkeypatch.setattr(limits, limit, value)
    result = lw.branches(lw.example("six_branches"))
    assert (len(result), result.is_complete) == (count, False)
    assert words in result.notes[0]


def test_a_mechanism_that_is_not_fully_driven_is_refused():
    model = linkage({"O": 0, "A": 1, "B": 2 + 1j}, "upper.angle", ground="O", upper="OA", fore="AB")
    with pytest.raises(lw.AnalysisError, match=r"Too few drives: fore can still move.* Add a drive"):
        lw.branches(model)
