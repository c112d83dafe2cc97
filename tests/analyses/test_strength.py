"""Inner forces, stress and buckling of straight bodies, against closed forms."""

import math

import numpy as np
import pytest
from support.examples import example

import linkwright as lw

G = 9.81
BAR = {"width": 0.04, "thickness": 0.01}


def beam(loads=None, **keys):
    return {
        "points": {"A": [0, 0], "C": [0.4, 0], "B": [1, 0]},
        "bodies": {"ground": {"points": ["A"]}, "beam": {"points": ["A", "C", "B"], **keys}},
        "joints": {"roller": {"type": "slot", "bodies": ["ground", "beam"], "through": "A", "axis": [1, 0], "at": "B"}},
        "loads": {"weight": {"at": "C", "force": [0, -500]}} if loads is None else loads,
    }


def arm(**keys):
    """A bar of 1 m, turned about one end."""
    return {
        "points": {"O": [0, 0], "P": [1, 0]},
        "bodies": {"ground": {"points": ["O"]}, "bar": {"points": ["O", "P"], **keys}},
        "drives": {"motor": {"on": "bar.angle", "speed": "3 rad/s"}},
    }


def swept(spec, **options):
    return lw.sweep(lw.Model(**spec), **options)


def test_a_simply_supported_beam():
    motion = swept(beam(**BAR))
    assert motion.columns["beam.bending"] == pytest.approx(500 * 0.4 * 0.6)
    assert motion.columns["beam.stress"] == pytest.approx(120 / (0.01 * 0.04**2 / 6))
    assert motion["beam.shear"] == pytest.approx(300)
    diagram = motion.diagram("beam")
    assert diagram.curves["bending"] == pytest.approx(np.minimum(300 * diagram.x, 200 * (1 - diagram.x)))
    assert diagram.curves["shear"][[0, -1]] == pytest.approx([300, -200])


def test_a_body_with_no_section_is_worked_out_only_when_it_is_named():
    motion = swept(beam())
    assert "beam.bending" not in motion.columns
    assert motion["beam.bending"] == pytest.approx(120)


def test_its_own_weight_bends_a_beam_most_between_its_points():
    motion = swept(beam({}, mass=6, center=[0.5, 0], inertia=0.5) | {"gravity": [0, -G]})
    assert motion["beam.bending"] == pytest.approx(6 * G / 8)


@pytest.mark.parametrize(
    ("keys", "moment"),
    [
        ({"mass": 6, "center": "C", "inertia": 0}, 6 * G * 0.24),  # a point mass
        ({"mass": 6, "center": [0.5, 0], "inertia": 1.5}, 0),  # all of it is at the ends
        ({"mass": 6, "center": [0.5, 0], "inertia": 1}, 3 * G / 8),  # half of it is
        ({"mass": 6, "center": [-0.2, 0], "inertia": 0.1}, 6 * G * 0.2),  # a counterweight
    ],
)
def test_the_mass_lies_as_the_inertia_says(keys, moment):
    assert swept(beam({}, **keys) | {"gravity": [0, -G]})["beam.bending"] == pytest.approx(moment, abs=1e-9)


def test_a_rounded_sketch_still_counts_as_straight():
    spec = beam()
    spec["points"]["C"] = [0.4, 0.0002]
    assert swept(spec | {"exact": True})["beam.bending"] == pytest.approx(120)


def test_a_hole_leaves_less_to_carry_the_moment():
    modulus = 0.01 * (0.04**3 - 0.02**3) / (6 * 0.04)
    motion = swept(beam(**BAR, hole=0.02))
    assert motion["beam.stress"] == pytest.approx(120 / modulus)
    assert motion.columns["beam.A.shear_stress"] == pytest.approx(300 / (math.pi * 0.01**2))
    assert motion.columns["beam.A.bearing_stress"] == pytest.approx(300 / (0.02 * 0.01))
    assert motion["beam.B.bearing_stress"] == pytest.approx(200 / (0.02 * 0.01))  # the roller
    assert motion["beam.C.bearing_stress"] == pytest.approx(500 / (0.02 * 0.01))  # the load


def test_a_falling_rod_bends_most_a_third_of_the_way_up():
    spec = arm(mass=2) | {"gravity": [0, -G], "drives": {}, "start": {"bar.angle": "80 deg"}}
    motion = lw.simulate(lw.Model(**spec), duration=0.5, steps=10)
    assert motion["bar.bending"] == pytest.approx(2 * G * abs(np.cos(motion["bar.angle"])) / 27)
    diagram = motion.diagram("bar", 0.3)
    assert diagram.x[abs(diagram.curves["bending"]).argmax()] == pytest.approx(1 / 3, abs=0.01)


def test_a_connecting_rod_whips():
    """With the crank square to the slide, the rod's load grows evenly from the piston's end to the crank's."""
    r, length, mass, speed = 0.05, 0.2, 0.6, 300
    reach = math.sqrt(length**2 - r**2)
    spec = {
        "points": {"O": [0, 0], "A": [0, r], "B": [reach, 0]},
        "bodies": {"ground": {"points": ["O"]}, "crank": {"points": ["O", "A"]}},
        "joints": {"bore": {"type": "slot", "bodies": ["ground", "rod"], "through": "O", "axis": [1, 0], "at": "B"}},
        "drives": {"motor": {"on": "crank.angle", "speed": f"{speed} rad/s"}},
    }
    spec["bodies"]["rod"] = {"points": ["A", "B"], "mass": mass}
    motion = swept(spec, steps=4)
    at_crank, at_piston = mass * r * speed**2 * np.array([reach / length, -(r / reach) * (r / length)])
    u = np.linspace(0, 1, 20001)
    moment = length / 6 * (at_crank * (u - u**3) + at_piston * ((1 - u) - (1 - u) ** 3))
    assert motion["rod.bending"][0] == pytest.approx(moment.max())
    textbook = mass * r * speed**2 * length / (9 * math.sqrt(3))
    assert motion.summary["rod.bending"]["max"] == pytest.approx(textbook, rel=0.1)
    assert motion.diagram("rod").peaks["bending"] == pytest.approx(motion.summary["rod.bending"]["max"])


@pytest.mark.parametrize("points", [["O", "P"], ["P", "O"]])
def test_a_drive_and_a_point_mass_load_an_arm_at_its_root(points):
    motion = swept(arm(mass=2, points=points) | {"gravity": [0, -G], "masses": {"P": 5}}, steps=7)
    x, y = motion["P.x"], motion["P.y"]
    assert motion["bar.bending"] == pytest.approx(6 * G * abs(x))
    s = np.linspace(0, 1, 4001)[:, None]
    tension = 5 * (9 - G * y) + 2 * (4.5 * (1 - s * s) - G * y * (1 - s))
    assert motion["bar.axial_force"] == pytest.approx(abs(tension).max(axis=0))


def test_a_torque_between_two_arms_acts_at_their_elbow():
    spec = arm() | {"loads": {"tip": {"at": "T", "force": [0, -10]}}}
    spec["points"]["T"] = [1.5, 0]
    spec["bodies"]["fore"] = {"points": ["T", "P"]}
    spec["drives"]["elbow"] = {"on": "fore.angle - bar.angle"}
    motion = swept(spec, steps=4)
    for name, root in (("bar", "O"), ("fore", "P")):
        diagram = motion.diagram(name, "0 deg")
        reach = abs(diagram.x - diagram.points[root]) + (root == "P")
        assert abs(diagram.curves["bending"]) == pytest.approx(10 * (1.5 - reach), abs=1e-9)


def test_a_pin_in_a_slot_loads_the_lever_where_it_is():
    spec = {
        "points": {"O": [0, 0], "Q": [0, 0.3], "A": [0.1, 0.3], "T": [0.2, 0.6]},
        "bodies": {"ground": {"points": ["O", "Q"]}, "crank": {"points": ["Q", "A"]}, "lever": {"points": ["O", "T"]}},
        "joints": {"slot": {"type": "slot", "bodies": ["lever", "crank"], "through": "O", "axis": [1, 3], "at": "A"}},
        "drives": {"motor": {"on": "crank.angle"}},
        "loads": {"cut": {"at": "T", "force": [100, 0]}},
    }
    motion = swept(spec, steps=9)
    overhang = math.hypot(0.2, 0.6) - motion["distance(O, A)"]
    assert motion["lever.bending"] == pytest.approx(100 * np.sin(motion["lever.angle"]) * overhang)


def test_two_rods_that_cross_bend_where_they_meet():
    hinge = {"type": "revolute", "bodies": ["ground", "top"], "at": "O", "axis": [0, 1, 0]}
    cross = {"type": "crossing", "bodies": ["ground", "top"], "through": [0.3, -1, 0], "axis": [0, 1, 0]}
    spec = {
        "points": {"O": [0, 0, 0], "P": [1, 0, 0]},
        "bodies": {"ground": {"points": ["O"]}, "top": {"points": ["O", "P"]}},
        "joints": {"hinge": hinge, "cross": cross | {"at": "P", "axis2": [1, 0, 0]}},
        "loads": {"tip": {"at": "P", "force": [0, 0, -10]}},
    }
    assert swept(spec)["top.bending"] == pytest.approx(7)


def test_an_open_reaction_leaves_open_only_what_it_changes():
    pinned = beam(**BAR) | {"joints": {}}
    pinned["bodies"]["ground"]["points"] = ["A", "B"]
    motion = swept(pinned)
    assert motion["beam.bending"] == pytest.approx(120)
    assert np.isnan(motion["beam.stress"]).all()
    assert np.isnan(motion.diagram("beam").curves["axial_force"]).all()
    propped = beam({"weight": {"at": "T", "force": [0, -500]}})
    propped["points"]["T"] = [1.5, 0]
    propped["bodies"]["beam"]["points"].append("T")
    propped["joints"]["prop"] = propped["joints"]["roller"] | {"at": "C"}
    assert np.isnan(swept(propped)["beam.bending"]).all()


def test_eulers_load_for_a_pinned_bar_and_for_one_with_a_free_end():
    euler = math.pi**2 * 2e11 * 0.04 * 0.01**3 / 12
    for push, share in ((-1000, 1000 / euler), (1000, 0)):
        motion = swept(beam({"end": {"at": "B", "force": [push, 0]}}, **BAR, modulus=2e11))
        assert motion.columns["beam.buckling"] == pytest.approx(share)
    mast = arm(**BAR, modulus=2e11) | {"loads": {"end": {"at": "P", "force": [-1000, 0]}}}
    assert swept(mast, steps=2)["bar.buckling"][0] == pytest.approx(4000 / euler)


def shaft(**keys):
    """In two bearings, with a load that is square to its weight."""
    return {
        "gravity": [0, 0, -G],
        "points": {"A": [0, 0, 0], "C": [0.2, 0, 0], "B": [1, 0, 0]},
        "bodies": {"ground": {"points": ["A"]}, "shaft": {"points": ["A", "C", "B"], **keys}},
        "joints": {
            "end": {"type": "slot", "bodies": ["ground", "shaft"], "through": "A", "axis": [1, 0, 0], "at": "B"}
        },
        "loads": {"pull": {"at": "C", "force": [0, 60, 0]}, "thrust": {"at": "B", "force": [900, 0, 0]}},
    }


@pytest.mark.parametrize("is_round", [True, False])
def test_moments_in_two_planes(is_round):
    shape = {"diameter": 0.03, "wall": 0.005} if is_round else {**BAR, "normal": [0, 0, 1]}
    motion = swept(shaft(**shape, mass=12, center=[0.5, 0, 0], inertia=[1e-9, 1, 1]))
    x = np.linspace(0, 1, 100001)
    sag, sway = 6 * G * x * (1 - x), np.minimum(48 * x, 12 * (1 - x))
    assert motion["shaft.bending"] == pytest.approx(np.hypot(sag, sway).max())
    if is_round:
        area, modulus = math.pi / 4 * (0.03**2 - 0.02**2), math.pi / 32 * (0.03**4 - 0.02**4) / 0.03
        stress = 900 / area + np.hypot(sag, sway) / modulus
    else:
        stress = 900 / 4e-4 + sag / (0.04 * 0.01**2 / 6) + sway / (0.01 * 0.04**2 / 6)
    assert motion["shaft.stress"] == pytest.approx(stress.max())


def test_a_scissor_lifts_arms():
    """Each arm carries half of a central load at its top, and that bends it about the middle pin."""
    model = example("scissor_lift")
    motion = lw.sweep(model, steps=3)
    half, weight = motion["B.x"] / 2, model.mechanism.bodies["inner"].mass.value * G
    own = motion["inner.bending"] - motion["track.f"] * half
    assert own == pytest.approx(weight / 2 * half / 2, rel=0.08)  # its round ends lie further out than an even rod's
    assert motion["outer.B.bearing_stress"] == pytest.approx(
        np.hypot(motion["floor.f"], motion["screw.effort"]) / 16e-5
    )
    assert motion.diagram("outer").peaks["stress"] == pytest.approx(motion.summary["outer.stress"]["max"])


@pytest.mark.slow
def test_stress_is_a_design_measure():
    model = lw.Model(**beam(width="w", thickness=0.01), parameters={"w": 0.04})
    found = lw.sensitivity(model, ["max(beam.stress)"])
    assert found.derivatives["max(beam.stress)"]["w"] == pytest.approx(-2 * 45e6 / 0.04)


@pytest.mark.parametrize(
    ("spec", "column", "words"),
    [
        (beam(), "beam.stress", "width and a thickness"),
        (beam(**BAR), "beam.buckling", "material or a modulus"),
        (beam(points={"A": [0, 0], "C": [0.4, 0.2], "B": [1, 0]}), "beam.bending", "do not lie in line"),
    ],
)
def test_a_body_says_what_it_lacks(spec, column, words):
    with pytest.raises(lw.ModelError, match=words):
        swept(spec)[column]


def test_a_bar_between_two_pins_has_no_bending_at_all():
    assert not lw.sweep(example("quick_return"), steps=9)["link.bending"].any()


def test_the_worst_pose_may_be_on_the_way_back():
    spec = arm() | {"loads": {"drag": {"at": "P", "force": [0, "-10[N] + 2[N*s/m]*P.vy"]}}}
    spec["drives"]["motor"]["range"] = ["-40 deg", "50 deg"]
    diagram = swept(spec, steps=2, both_ways=True).diagram("bar")
    assert diagram.at == pytest.approx(0, abs=1e-6)
    assert diagram.curves["bending"][0] == pytest.approx(-16)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["bump_steer", "engine", "governor", "planetary", "rough_slider_crank", "valve_train"])
def test_all_that_acts_on_a_body_is_in_balance(name):
    motion = lw.simulate(example(name), duration=0.01, steps=3)
    system = motion.source.workspace.system
    bodies = [body for body, frame in system.moving.items() if frame.in_line]
    assert bodies
    for body in bodies:
        found = system.quantities.strength.beam(body)
        past = found._stretch(found.line.length, found.line.length, cut=1e9)
        left = motion.source.values([past.torsion, *(each[0] for each in (past.axial, *past.shear, *past.bending))])
        assert left == pytest.approx(0, abs=1e-7)


def test_the_report_has_the_stresses_and_a_diagram():
    page = lw.report(lw.Model(**beam(**BAR, hole=0.01, modulus=2e11)), equations=0).html
    assert all(words in page for words in ("Bars, at their worst", "Pins, at their worst", "beam: bending moment"))


@pytest.mark.parametrize("order", ["ABC", "CBA"])
def test_an_overhang_adds_to_buckling_only_by_its_own_compression(order):
    def share(push):
        jib = {
            "points": {"A": [0, 0], "W": [0, 1.5], "B": [2, 0], "C": [3, 0]},
            "bodies": {
                "ground": {"points": ["A", "W"]},
                "boom": {"points": list(order), **BAR, "modulus": 2e11},
                "tie": {"points": ["W", "B"]},
            },
            "loads": {"hook": {"at": "C", "force": [-push, -100]}},
        }
        return swept(jib)["boom.buckling"][0]

    rigidity = 2e11 * 0.04 * 0.01**3 / 12
    assert share(0) == pytest.approx(200 / (math.pi**2 * rigidity / 2**2))
    # With one thrust all along, it buckles where cot(2 k) + cot(k) = 1 / (2 k), at k = 0.9015 / m.
    exact = 1e6 / (0.9015**2 * rigidity)
    assert exact < share(1e6) < 1.35 * exact


def test_a_thrust_that_is_only_rounding_gives_no_buckling_margin():
    for push, has_margin in ((1e-13, False), (1.0, True)):
        motion = swept(beam({"end": {"at": "B", "force": [-push, 0]}}, **BAR, modulus=2e11))
        assert ("buckling margin" in motion.diagram("beam").caption) == has_margin


def test_a_bare_modulus_is_not_only_offered_pascals():
    with pytest.raises(lw.ModelError, match="GPa"):
        lw.Model(**beam({}, **BAR, modulus=200), length_unit="mm")


@pytest.mark.parametrize(
    "keys", [{"material": "steel"}, {"modulus": 207e9, "yield_strength": 600e6}, {"modulus": 2e11}]
)
@pytest.mark.parametrize("diameter", [0.02, 0.04, 0.1, 2.0])
def test_a_short_bar_follows_johnsons_parabola(keys, diameter):
    modulus = keys.get("modulus", 207e9)
    strength = keys.get("yield_strength", 235e6 if "material" in keys else modulus / 1000)
    slenderness, area = 4 / diameter, math.pi / 4 * diameter**2
    critical = math.pi**2 * modulus / slenderness**2
    if critical > strength / 2:
        critical = strength - (strength * slenderness / math.tau) ** 2 / modulus
    motion = swept(beam({"end": {"at": "B", "force": [-1000, 0]}}, diameter=diameter, **keys))
    assert motion["beam.buckling"] == pytest.approx(1000 / (critical * area))
    assert ("yield strength" in [each["kind"] for each in motion.assumed]) == (keys == {"modulus": 2e11})
