"""Groups of bodies that spin about a line and move nothing: struts, tie rods and a hexapod's legs."""

import math

import numpy as np
import pytest
from scipy.optimize import fsolve
from scipy.spatial.transform import Rotation
from support.examples import example

import linkwright as lw

g = 9.81
C, D = np.array([0.1, 0.05, 0.4]), np.array([0.3, 0.0, 0.0])
LINE = (D - C) / np.linalg.norm(D - C)


def round_inertia(about, across):
    return (across * np.eye(3) + (about - across) * np.outer(LINE, LINE)).tolist()


def arm_and_strut(joint="prismatic", barrel=None, rod=None, driven=True, **more):
    """An arm of 4 kg on a hinge, with a sprung strut between the balls C and D."""
    keys = {
        "gravity": [0, 0, -g],
        "points": {"O": [0, 0, 0], "D": D.tolist(), "C": C.tolist()},
        "bodies": {
            "ground": {"points": ["O", "C"]},
            "arm": {"points": ["O", "D"], "mass": 4},
            "barrel": {"points": ["C"]} | (barrel or {}),
            "rod": {"points": ["D"]} | (rod or {}),
        },
        "joints": {
            "pivot": {"type": "revolute", "bodies": ["ground", "arm"], "at": "O", "axis": [0, 1, 0]},
            "strut": {"type": joint, "bodies": ["barrel", "rod"], "through": "C", "axis": (D - C).tolist(), "at": "D"},
        },
        "springs": {"coil": {"on": "strut.travel", "stiffness": 900, "free": 0.44}},
    }
    if driven:
        keys["drives"] = {"motor": {"on": "pivot.angle", "range": ["-20 deg", "20 deg"], "speed": "3 rad/s"}}
    return lw.Model(**keys | more)


def with_mass(about, digits=17):
    return {
        "barrel": {
            "mass": 2,
            "center": np.round(C + 0.1 * LINE, digits).tolist(),
            "inertia": round_inertia(about, 0.02),
        },
        "rod": {"mass": 1, "center": np.round(D - 0.15 * LINE, digits).tolist(), "inertia": round_inertia(about, 0.01)},
    }


def energies(angle, speed, heavy):
    """The kinetic and the potential, from the places of the parts. The strut does not spin."""

    def parts(angle):
        end = 0.3 * np.array([np.cos(angle), 0, -np.sin(angle)])
        length = np.sqrt((end - C) @ (end - C))
        line = (end - C) / length
        return end, length, line, C + 0.1 * line, end - 0.15 * line

    end, length, _, barrel, rod = parts(angle)
    _, _, swing, v_barrel, v_rod = (np.imag(x) / 1e-30 for x in parts(angle + 1e-30j))
    inertia = 4 * 0.3**2 / 3 + heavy * (0.03 * swing @ swing + 2 * v_barrel @ v_barrel + v_rod @ v_rod)
    return inertia * speed**2 / 2, 450 * (length - 0.44) ** 2 + g * (2 * end[2] + heavy * (2 * barrel[2] + rod[2]))


def torque(angle, speed, heavy):
    """At a constant speed, the motor's power is the rate of the whole energy."""
    return (sum(energies(angle + 1e-6, speed, heavy)) - sum(energies(angle - 1e-6, speed, heavy))) / 2e-6


@pytest.mark.slow
@pytest.mark.parametrize(("joint", "idle"), [("prismatic", 1), ("cylindrical", 2)])
@pytest.mark.parametrize("masses", [{}, with_mass(0), with_mass(0.002)])
def test_a_strut_between_two_balls(joint, idle, masses):
    model = arm_and_strut(joint, **masses)
    result, motion = lw.check(model), lw.sweep(model, steps=4)
    assert (result.mobility, result.idle, result.redundant) == (1 + idle, idle, 0)
    assert motion["motor.effort"] == pytest.approx(
        [torque(x, 3, bool(masses)) for x in motion["pivot.angle"]], abs=1e-7
    )

    free = arm_and_strut(joint, driven=False, **masses)
    run = lw.simulate(free, duration=0.3, steps=3)
    totals = [sum(energies(*state, bool(masses))) for state in zip(run["pivot.angle"], run["pivot.omega"])]
    assert totals == pytest.approx([totals[0]] * 4, abs=1e-8) and abs(run["pivot.omega"]).max() > 0.1

    (rest,) = fsolve(lambda x: torque(x[0], 0, bool(masses)), 0.1)
    stiffness = (torque(rest + 1e-3, 0, bool(masses)) - torque(rest - 1e-3, 0, bool(masses))) / 2e-3
    found = lw.modes(free)
    expected = math.sqrt(stiffness / (2 * energies(rest, 1, bool(masses))[0])) / math.tau
    assert found.frequencies == pytest.approx([expected], rel=1e-5)
    assert found.zeros == 2 * idle * (masses == with_mass(0.002))


@pytest.mark.parametrize("about", [0, 0.002])
def test_centres_that_are_typed_to_a_hundredth_of_a_millimetre(about):
    motion = lw.sweep(arm_and_strut(**with_mass(about, 5)), steps=4)
    assert motion["motor.effort"] == pytest.approx([torque(x, 3, True) for x in motion["pivot.angle"]], abs=1e-3)
    assert np.isfinite(lw.simulate(arm_and_strut(driven=False, **with_mass(about, 5)), at=0.2)["strut.f"]).all()


@pytest.mark.parametrize(("joint", "idle"), [("prismatic", 1), ("cylindrical", 2)])
def test_points_that_are_typed_to_a_hundredth_of_a_millimetre(joint, idle):
    keys = arm_and_strut(joint).to_dict()
    keys["points"] |= {"M": np.round(C + 0.25 * LINE, 5).tolist(), "N": np.round(D - 0.15 * LINE, 5).tolist()}
    keys["bodies"] |= {"barrel": {"points": ["C", "M"]}, "rod": {"points": ["N", "D"]}}
    keys["joints"]["strut"] |= {"axis": ["C", "M"], "at": "N"}
    keys["springs"]["coil"]["free"] = 0.29
    motion = lw.sweep(lw.Model(**keys), steps=4)
    assert lw.check(lw.Model(**keys)).idle == idle
    assert motion["motor.effort"] == pytest.approx([torque(x, 3, False) for x in motion["pivot.angle"]], abs=3e-3)


def test_modes_names_a_spin_that_rounding_leaves_out_of_balance():
    assert "out of balance" in " ".join(lw.modes(arm_and_strut(driven=False, **with_mass(0.002, 5))).notes)


def test_a_fine_thread_is_not_idle():
    model = lw.Model.from_toml("""
        points = { P = [0, 0, 1], O = [0, 0, 0] }
        bodies = { ground.points = ["O"], spindle.points = ["P"] }
        [joints.nut]
        type = "screw"
        bodies = ["ground", "spindle"]
        through = "O"
        axis = [0, 0, 1]
        at = "P"
        lead = 5e-4
        """)
    assert (lw.check(model).mobility, lw.check(model).idle) == (1, 0)


def test_a_reservoir_beside_the_line_makes_the_spin_a_freedom():
    model = arm_and_strut(barrel={"mass": 2, "center": [0.15, 0.1, 0.3], "inertia": [0.01] * 3})
    assert (lw.check(model).mobility, lw.check(model).idle) == (2, 0)
    with pytest.raises(lw.AnalysisError, match="Too few drives"):
        lw.sweep(model)


def test_a_torque_about_the_line_is_not_held():
    twist = {"loads": {"twist": {"body": "rod", "torque": (0.01 * LINE).tolist()}}}
    assert np.isnan(lw.sweep(arm_and_strut(**twist), steps=2)["motor.effort"]).all()
    for analysis in (lw.modes, lambda model: lw.simulate(model, duration=0.1)):
        with pytest.raises(lw.AnalysisError, match="A torque acts about the line of"):
            analysis(arm_and_strut(driven=False, **twist))
    held = {"drives": {"motor": {"on": "pivot.angle"}}}
    run = lw.simulate(arm_and_strut(**with_mass(0.002), **twist, **held), at=2)
    assert [run[f"barrel.w{x}"][0] for x in "xyz"] == pytest.approx(0.01 / 0.004 * 2 * LINE)


@pytest.mark.parametrize("ends", [["A", "M"], ["A"]])
def test_a_tie_rod_of_three_welded_parts(ends):
    keys = example("rssr").to_dict()
    plain = lw.sweep(lw.Model(**keys), steps=6)
    a, b = (np.array([plain[f"{point}.{x}"][0] for x in "xyz"]) for point in "AB")
    keys["points"] |= {name: (a + share * (b - a)).tolist() for name, share in zip("AMNB", (0, 0.2, 0.7, 1))}
    del keys["bodies"]["rod"]
    keys["bodies"] |= {"eye": {"points": ends}, "tube": {"points": ["M", "N"]}, "end": {"points": ["B"]}}
    keys["joints"] |= {part: {"type": "fixed", "bodies": ["tube", part]} for part in ("eye", "end")}
    model = lw.Model(**keys)
    motion = lw.sweep(model, steps=6)
    assert (lw.check(model).mobility, lw.check(model).idle) == (2, 1)
    assert motion["B.z"] == pytest.approx(plain["B.z"], abs=1e-9)


def test_the_legs_of_a_hexapod():
    def ring(radius, height, gap):
        angles = np.radians([120 * (i // 2) + (gap if i % 2 else -gap) for i in range(6)])
        return np.column_stack([radius * np.cos(angles), radius * np.sin(angles), np.full(6, height)])

    feet, tops = ring(1.0, 0.0, 15), ring(0.6, 1.0, 45)
    legs = range(6)
    model = lw.Model(
        points={f"{letter}{i}": places[i].tolist() for letter, places in (("F", feet), ("T", tops)) for i in legs},
        bodies={"ground": {"points": [f"F{i}" for i in legs]}, "top": {"points": [f"T{i}" for i in legs]}}
        | {f"{part}{i}": {"points": [f"{end}{i}"]} for part, end in (("barrel", "F"), ("rod", "T")) for i in legs},
        joints={
            f"leg{i}": {"type": "prismatic", "bodies": [f"barrel{i}", f"rod{i}"], "through": f"F{i}", "at": f"T{i}"}
            | {"axis": [f"F{i}", f"T{i}"]}
            for i in legs
        },
        drives={f"ram{i}": {"on": f"leg{i}.travel"} for i in legs},
        loads={"push": {"at": "T0", "force": [30, 0, -100]}},
    )
    lines = (tops - feet) / np.linalg.norm(tops - feet, axis=1, keepdims=True)
    screws, force = np.hstack([lines, np.cross(tops, lines)]).T, np.array([30, 0, -100])
    motion = lw.sweep(model, at=np.linalg.norm(tops[0] - feet[0]))
    expected = np.linalg.solve(screws, -np.append(force, np.cross(tops[0], force)))
    assert [motion[f"ram{i}.effort"][0] for i in legs] == pytest.approx(expected)


def test_shafts_on_two_lines_are_not_idle():
    keys = example("hooke").to_dict()
    assert lw.check(lw.Model(**keys | {"drives": {}})).idle == 0


def test_the_macpherson_strut():
    model = example("macpherson")
    points = {name: np.array(place) / 1000 for name, place in model.to_dict()["points"].items()}

    def knuckle(height):
        def place(x, name):
            return Rotation.from_rotvec(x[:3]).apply(points[name] - points["C"]) + np.append(x[3:], height)

        def misfits(x):
            pairs = [("LB", "LF"), ("LB", "LR"), ("TO", "TI")]
            rods = [math.dist(place(x, a), points[b]) - math.dist(points[a], points[b]) for a, b in pairs]
            return [*rods, *np.cross(place(x, "T") - place(x, "S"), points["T"] - place(x, "S"))[:2]]

        x = fsolve(misfits, [0, 0, 0, 0, 0.75], xtol=1e-12)
        return -math.asin((place(x, "X")[2] - height) / 0.1), 12500 * (
            math.dist(place(x, "S"), points["T"]) - 0.56
        ) ** 2

    motion = lw.sweep(model, steps=3)
    assert lw.check(model).idle == 2  # the strut's rod, and the tie rod
    assert motion["camber"] == pytest.approx([knuckle(z)[0] for z in motion["C.z"]], abs=1e-9)
    loads = [(knuckle(z + 1e-5)[1] - knuckle(z - 1e-5)[1]) / 2e-5 for z in motion["C.z"]]
    assert motion["bump.effort"] == pytest.approx(loads, rel=1e-6)


def test_a_derivative_by_a_parameter_with_an_idle_strut():
    spring = {"coil": {"on": "strut.travel", "stiffness": "k", "free": 0.44}}
    model = arm_and_strut(parameters={"k": "900 N/m"}, springs=spring)
    found = lw.sensitivity(model, "last(motor.effort)", ["k"])
    end = math.radians(20)
    spring_torque = torque(end, 3, False) + 4 * g * 0.15 * math.cos(end)
    assert found.derivatives["last(motor.effort)"]["k"] == pytest.approx(spring_torque / 900, rel=1e-6)
