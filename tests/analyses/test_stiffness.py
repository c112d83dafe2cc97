"""Shares of a load that stiffness settles, against closed forms and against the same mechanism on stiff springs."""

import numpy as np
import pytest
from support.examples import example

import linkwright as lw

LAG = 2e-4  # seconds: dampers in proportion to the springs still the vibration, and change no share
LATE = [0.05, 0.08]


def truss(**stiffnesses):
    bars = {"left": ["A", "P"], "middle": ["B", "P"], "right": ["C", "P"]}
    bodies = {name: {"points": ends} for name, ends in bars.items()}
    for name, stiffness in stiffnesses.items():
        bodies[name]["stiffness"] = stiffness
    return {
        "points": {"A": [-1, 1], "B": [0, 1], "C": [1, 1], "P": [0, 0]},
        "bodies": {"ground": {"points": ["A", "B", "C"]}, **bodies},
        "loads": {"weight": {"at": "P", "force": [0, -1000]}},
    }


def test_three_bars_share_by_their_stiffness():
    motion = lw.sweep(lw.Model(**truss(left=2e6, middle=3e6, right=2e6)))
    sag = 1000 / (3e6 + 2 * 2e6 / 2)
    assert motion["P.dy"] == pytest.approx(-sag)
    assert motion["P.dx"] == pytest.approx(0, abs=1e-15)
    assert motion["middle.tension"] == pytest.approx(3e6 * sag)


def test_a_rigid_part_takes_the_load_from_one_that_gives():
    motion = lw.sweep(lw.Model(**truss(middle=3e6)))
    assert motion["middle.tension"] == pytest.approx(0, abs=1e-9)
    assert motion["left.tension"] == pytest.approx(1000 / np.sqrt(2))


def test_a_share_among_rigid_parts_stays_open_and_the_message_names_them():
    spec = truss(middle=3e6)
    spec["bodies"]["twin"] = {"points": ["A", "P"]}
    motion = lw.sweep(lw.Model(**spec))
    assert np.isnan(motion["left.tension"]).all()
    assert motion["right.tension"] == pytest.approx(1000 / np.sqrt(2))
    assert "give a stiffness to left and twin." in motion.source.reason([])


def test_a_deflection_follows_a_parameter():
    spec = truss(left="k", middle="k", right="k") | {"parameters": {"k": "1000 N/mm"}}
    assert lw.sweep(lw.Model(**spec).with_parameters(k=4e6))["P.dy"] == pytest.approx(-1000 / 8e6)


def test_a_pin_gives_with_the_drive_held():
    model = lw.Model(
        points={"O": [0, 0], "P": [2, 0]},
        bodies={"ground": {"points": ["O"]}, "arm": {"points": ["O", "P"], "stiffness": 1e5}},
        joints={"pivot": {"type": "revolute", "bodies": ["ground", "arm"], "at": "O", "stiffness": 1e4}},
        loads={"weight": {"at": "P", "force": [0, -10]}},
        drives={"motor": {"on": "arm.angle"}},
    )
    motion = lw.sweep(model, steps=12)
    angle = motion["arm.angle"]
    assert motion["P.dy"] == pytest.approx(-10 / 1e4 - 10 * np.sin(angle) ** 2 / 1e5)
    assert motion["P.dx"] == pytest.approx(-10 * np.sin(angle) * np.cos(angle) / 1e5, abs=1e-14)
    assert motion.statistics(["P.dy"])[0].min == pytest.approx(-1.1e-3)


def bushing(first, second, at, stiffness, turn_stiffness=None):
    joint = {"type": "bushing", "bodies": [first, second], "at": at, "stiffness": stiffness}
    joint["damping"] = (LAG * np.array(stiffness)).tolist()
    if turn_stiffness:
        joint |= {"turn_stiffness": turn_stiffness, "turn_damping": [LAG * k for k in turn_stiffness]}
    return joint


def assert_same_shares(rigid, sprung, columns):
    """`columns` are the rigid model's, each with what it is in the sprung one."""
    expected = np.array(lw.simulate(lw.Model(**sprung), at=LATE).arrays(list(columns.values())))
    run = lw.simulate(lw.Model(**rigid), at=LATE)
    lead = rigid["drives"]["motor"]["on"]
    for motion in (run, lw.sweep(lw.Model(**rigid), at=run[lead])):
        assert np.array(motion.arrays(list(columns))) == pytest.approx(expected, abs=2e-3 * abs(expected).max())


def shaft(bearing):
    return {
        "gravity": [0, 0, -9.81],
        "points": {"B0": [0, 0, 0], "B1": [0.4, 0, 0], "B2": [1, 0, 0], "G": [0.2, 0.05, 0]},
        "bodies": {"shaft": {"points": ["B0", "B1", "B2", "G"], "mass": 2, "center": "G", "inertia": [0.1] * 3}},
        "joints": {f"b{i}": bearing(f"B{i}", k) for i, k in enumerate((1e8, 3e8, 2e8))},
        "constraints": {"thrust": "B0.x = 0"},
        "coordinates": {"spin": "unwrap(atan2(G.z - 0.8*B0.z - 0.2*B2.z, G.y - 0.8*B0.y - 0.2*B2.y))"},
        "drives": {"motor": {"on": "spin", "speed": "10 rad/s"}},
    }


@pytest.mark.slow
def test_three_bearings_agree_with_stiff_springs():
    line = {"type": "slot", "bodies": ["ground", "shaft"], "through": [0, 0, 0], "axis": [1, 0, 0]}
    rigid = shaft(lambda at, k: line | {"at": at, "stiffness": k})
    sprung = shaft(lambda at, k: bushing("ground", "shaft", at, [0, k, k]))
    assert_same_shares(rigid, sprung, {f"b{i}.f{x}": f"b{i}.f{x}" for i in range(3) for x in "yz"})


@pytest.mark.slow
def test_three_cranks_agree_with_stiff_springs():
    rigid, sprung = (example("three_cranks").to_dict() for _ in range(2))
    sprung["springs"] = {}
    for name, ends, k in (("second", "O2, A2", 1e9), ("third", "O3, A3", 3e9)):
        rigid["bodies"][name]["stiffness"] = k
        del sprung["bodies"][name]
        sprung["springs"][name] = {"on": f"distance({ends})", "stiffness": k, "free": 0.5, "damping": LAG * k}
    assert_same_shares(rigid, sprung, {f"{name}.tension": f"-{name}.effort" for name in ("second", "third")})


def door(hinge, ground):
    return {
        "gravity": [0, 0, -9.81],
        "points": {"L": [0, 0, 0.2], "U": [0, 0, 1.8], "G": [0.4, 0, 1]},
        "bodies": {
            "ground": {"points": ground},
            "door": {"points": ["L", "U", "G"], "mass": 20, "center": "G", "inertia": [6, 7, 1]},
        },
        "joints": {"lower": hinge("L", 1e9, 1e8), "upper": hinge("U", 2e9, 3e8)},
        "drives": {"motor": {"on": "door.yaw", "speed": "3 rad/s"}},
    }


def hinge(at, k=None, turn=None):
    joint = {"type": "revolute", "bodies": ["ground", "door"], "at": at, "axis": [0, 0, 1]}
    return joint | ({"stiffness": k} if k else {}) | ({"turn_stiffness": turn} if turn else {})


def test_a_door_on_two_hinges_agrees_with_stiff_springs():
    sprung = door(lambda at, k, turn: bushing("ground", "door", at, [k] * 3, [turn, turn, 0]), [])
    for joint in sprung["joints"].values():
        joint["turn_damping"][2] = 0
    columns = [f"{joint}.{each}" for joint in ("lower", "upper") for each in ("fx", "fy", "fz", "mx", "my")]
    assert_same_shares(door(hinge, ["L", "U"]), sprung, dict(zip(columns, columns)))


def test_the_message_asks_for_what_the_door_still_lacks():
    bare = lw.sweep(lw.Model(**door(lambda at, *_: hinge(at), ["L", "U"])), steps=2)
    assert "a stiffness to lower and upper, and a turn_stiffness to lower and upper" in bare.source.reason([])
    half = lw.sweep(lw.Model(**door(lambda at, k, _: hinge(at, k), ["L", "U"])), steps=2)
    assert half["upper.fz"] == pytest.approx(20 * 9.81 * 2 / 3)
    assert "give a turn_stiffness to lower and upper." in half.source.reason([])


@pytest.mark.slow
def test_two_planets_agree_with_stiff_springs():
    def train():
        ring = {"type": "gear", "teeth": [80, 30], "internal": True}
        wheel = {"mass": 0.2, "inertia": 1e-3}
        return {
            "points": {"O": [0, 0], "P": [0.05, 0], "Q": [-0.05, 0]},
            "bodies": {
                "ground": {"points": ["O"]},
                "sun": {"points": ["O"], **wheel},
                "carrier": {"points": ["O", "P", "Q"], "center": "O", **wheel},
                **{point.lower(): {"points": [point], **wheel} for point in "PQ"},
            },
            "joints": {f"ring_{x}": ring | {"bodies": ["ground", x.lower()], "centers": ["O", x]} for x in "PQ"},
            "loads": {"output": {"on": "carrier.angle", "effort": -100}},
            "drives": {"motor": {"on": "sun.angle", "speed": "10 rad/s"}},
            "start": {"carrier.omega": "2 rad/s"},
        }

    rigid, sprung = train(), train() | {"springs": {}}
    del rigid["start"]
    for point, k in (("P", 1e8), ("Q", 3e8)):
        planet = point.lower()
        mesh = {"type": "gear", "bodies": ["sun", planet], "centers": ["O", point], "teeth": [20, 30]}
        rigid["joints"][f"sun_{point}"] = mesh | {"stiffness": k}
        slip = f"0.02[m]*(sun.angle - carrier.angle) + 0.03[m]*({planet}.angle - carrier.angle)"
        sprung["springs"][f"sun_{point}"] = {"on": slip, "stiffness": k, "free": 0, "damping": LAG * k}
    assert_same_shares(rigid, sprung, {name: name for name in ("ring_P.f", "ring_Q.f")})


def test_friction_takes_the_settled_share():
    guide = {"type": "slot", "bodies": ["ground", "sled"], "through": [0, 0], "axis": [1, 0]}
    feet = {"A": (1e6, 0.1), "B": (2e6, 0.3), "C": (1e6, 0.1)}
    model = lw.Model(
        points={"A": [0, 0], "B": [1, 0], "C": [2, 0]},
        bodies={"sled": {"points": ["A", "B", "C"]}},
        joints={at.lower(): guide | {"at": at, "stiffness": k, "friction": mu} for at, (k, mu) in feet.items()},
        loads={"weight": {"at": "B", "force": [0, -400]}},
        drives={"pull": {"on": "A.x", "range": [0, 1], "speed": 1}},
    )
    assert lw.sweep(model, steps=2)["pull.effort"] == pytest.approx(0.1 * 100 + 0.3 * 200 + 0.1 * 100)


def test_a_point_that_is_free_to_move_has_no_deflection():
    bodies = {"ground": {"points": ["O"]}, "rod": {"points": ["O", "P"], "mass": 1, "stiffness": 1e6}}
    motion = lw.simulate(lw.Model(gravity=[0, -10], points={"O": [0, 0], "P": [0.6, -0.8]}, bodies=bodies), at=[0.1])
    assert np.isnan(motion["P.dx"]).all()
    assert np.isfinite(motion["rod.tension"]).all()
    assert "free to move" in motion.source.reason([])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"bodies": {"left": {"points": ["A", "P", "B"], "stiffness": 1}}}, "only a bar of two points"),
        ({"bodies": {"left": {"points": ["A", "P"], "stiffness": 0}}}, "bodies.left.stiffness"),
        ({"bodies": {"left": {"points": ["A", "P"], "stiffness": "3 kg"}}}, "bodies.left.stiffness"),
        ({"loads": {"weight": {"at": "P", "force": [0, "P.dy*1[N/m]"]}}}, "cannot depend on P.dy"),
        (
            {"joints": {"j": {"type": "revolute", "bodies": ["ground", "left"], "at": "A", "turn_stiffness": 1}}},
            "no turn",
        ),
    ],
)
def test_refusals(change, words):
    spec = truss(middle=1e6)
    for section, entries in change.items():
        spec[section] = spec.get(section, {}) | entries
    with pytest.raises(lw.ModelError, match=words):
        lw.sweep(lw.Model(**spec))


def test_check_calls_open_only_what_no_stiffness_settles():
    assert lw.check(lw.Model(**truss())).open_reactions
    assert not lw.check(lw.Model(**truss(middle=1e6))).open_reactions


def test_feet_share_a_weight_unless_one_would_pull():
    def table(x):
        floor = {"type": "contact", "bodies": ["ground", "top"], "through": [0, 0], "normal": [0, 1]}
        points = {"A": [0, 0], "B": [1, 0], "C": [2, 0], "G": [x, 0.1]}
        model = lw.Model(
            gravity=[0, -10],
            points=points,
            bodies={"top": {"points": list(points), "mass": 4, "center": "G", "inertia": 1}},
            joints={at.lower(): floor | {"at": at, "stiffness": k} for at, k in zip("ABC", (1e6, 2e6, 1e6))},
        )
        return lw.simulate(model, at=[0.1])

    even, uneven = table(1), table(0.1)
    assert np.ravel(even.arrays(["a.normal", "b.normal", "G.dy"])) == pytest.approx([10, 20, -1e-5])
    assert np.isnan(even["G.dx"]).all()  # it may slide
    assert np.isnan(uneven["c.normal"]).all()
    assert "let go" in uneven.source.reason([])


def test_a_shaft_of_two_bodies_bends_at_their_joint():
    """The middle bearing sinks by d. The kink, 2 d / L, then holds 2 K d / L^2 at each end."""
    roller = {"type": "slot", "through": "A", "axis": [1, 0]}
    spec = {
        "points": {"A": [-1, 0], "B": [0, 0], "C": [1, 0]},
        "bodies": {"ground": {"points": ["A"]}, "left": {"points": ["A", "B"]}, "right": {"points": ["B", "C"]}},
        "joints": {
            "kink": {"type": "fixed", "bodies": ["left", "right"], "at": "B", "turn_stiffness": 1e5},
            "middle": {**roller, "bodies": ["ground", "left"], "at": "B", "stiffness": 6e5},
            "end": {**roller, "bodies": ["ground", "right"], "at": "C"},
        },
        "loads": {"weight": {"at": "B", "force": [0, -1000]}},
    }
    assert lw.sweep(lw.Model(**spec))["B.dy"] == pytest.approx(-1000 / (6e5 + 4 * 1e5))
    spec["joints"]["kink"]["turn_stiffness"] = 0
    with pytest.raises(lw.ModelError, match="give a small one"):
        lw.Model(**spec)
