"""Rounded geometry is made exact within its rounding; real misfits stay, and their ranges are true."""

import math
import pickle

import numpy as np
import pytest
from support import rounded_linkages as linkages
from support.examples import example
from support.rounded_linkages import placed, rounded

import linkwright as lw
from linkwright.examples import path_of, paths

FOUR_BAR = """
length_unit = "mm"
drives.motor = { on = "crank.angle", speed = "1 rad/s" }
[bodies]
ground.points = ["O", "Q"]
crank.points = ["O", "A"]
rod.points = ["A", "B"]
rocker.points = ["Q", "B"]
"""
TILTED = "O = [101.41, 15.26], Q = [201.28, 20.21], A = [115.07, 52.85], B = [214.95, 57.81]"


def four_bar(points, top="", end=""):
    return lw.Model.from_toml(f"{top}\npoints = {{ {points} }}{FOUR_BAR}{end}")


def drawn(kind, seed):
    rng = np.random.default_rng(seed)
    return placed(kind(rng), rng)


def motion_of(keys, linkage):
    """Where each point is, in millimetres, at the linkage's values of its drive."""
    model, on = lw.Model(**keys), keys["drives"]["motor"]["on"]
    body = keys["bodies"].get(on.split(".")[0])
    start = 0.0
    if body:  # a body's angle is that of its first two points, and a hinge's is zero in the sketch
        first, second = (np.array(keys["points"][point], dtype=float) for point in body["points"][:2])
        start = math.atan2(*(second - first)[::-1])
    motion = lw.sweep(model, at=[start + value for value in linkage.values])
    axes = "xyz"[: len(linkage.spoiler[1])]
    return 1000 * np.array([motion[f"{point}.{axis}"] for point in keys["points"] for axis in axes])


def each_kind(every):
    """Each kind at some of 1 to 8 decimals, and the next kind at others."""
    cases = [(kind, d) for i, kind in enumerate(linkages.KINDS) for d in range(1 + i % every, 9, every)]
    return pytest.mark.parametrize(("kind", "decimals"), cases, ids=lambda x: getattr(x, "__name__", None))


@pytest.mark.slow
@each_kind(every=2)
def test_a_rounded_linkage_moves_as_the_unrounded_one(kind, decimals):
    linkage = drawn(kind, 100 + decimals)
    error = motion_of(rounded(linkage, decimals), linkage) - motion_of(linkage.keys, linkage)
    assert abs(error).max() < 10 * 10.0**-decimals


@pytest.mark.slow
@each_kind(every=4)
def test_a_misfit_of_ten_times_the_rounding_is_left_alone(kind, decimals):
    assert lw.Model(**rounded(drawn(kind, 200 + decimals), decimals, misfit=10)).snapped is None


def test_the_change_is_within_the_last_digit_and_is_the_one_reported():
    model, typed = four_bar(TILTED), four_bar(TILTED, "exact = true")
    places, before = (np.array([m.mechanism.sketch[point] for point in "OQAB"]) for m in (model, typed))
    assert abs(places - before).max() <= 1e-5
    assert places[3] - places[2] == pytest.approx(places[1] - places[0], abs=1e-15)
    assert model.snapped["largest_move"] == pytest.approx(np.linalg.norm(places - before, axis=1).max())
    assert typed.snapped is None


@pytest.mark.parametrize(
    ("points", "snaps"),
    [
        ("O = [0, 0], Q = [100, 0], A = [0, 40], B = [100, 39.99]", True),
        ("O = [0.0, 0.0], Q = [100.0, 0.0], A = [0.0, 40.0], B = [100.0, 39.99]", True),
        ('O = [0, 0], Q = [100, 0], A = [0, 40], B = ["10 cm", "3.999 cm"]', True),
        ("O = [0, 0], Q = [100, 0], A = [0, 40], B = [100, 39.990]", False),
        ("O = [0, 0], Q = [100, 0], A = [0, 40], B = [100, 39.95]", False),
        ('O = [0, 0], Q = [100, 0], A = [0, 40], B = [100, "40 - 0.01"]', False),
        ("O = [0, 0], Q = [10000, 0], A = [0, 4000], B = [10000, 3999]", False),
        ("O = [0.0, 0.0], Q = [10000.0, 0.0], A = [0.0, 4000.0], B = [10000.0, 3999.0]", False),
        ("O = [0, 0], Q = [10, 0], A = [0, 4], B = [10, 3.9]", False),
    ],
)
def test_typed_digits_decide_what_may_move(points, snaps):
    model = four_bar(points)
    for copy in (model, lw.Model(**model.to_dict()), lw.Model.from_toml(lw.Model(**model.to_dict()).to_toml())):
        assert bool(copy.snapped) == snaps
    if snaps:  # the whole numbers stay
        corners = [model.mechanism.sketch[point][:2] for point in "OQAB"]
        assert np.array(corners) == pytest.approx(np.array([[0, 0], [0.1, 0], [0, 0.04], [0.1, 0.04]]), abs=1e-15)


def with_lengths():
    keys = four_bar("O = [0, 0], Q = [86.60, 50], A = [0, 40], B = [87, 90]").to_dict()
    for body, length in (("crank", 40), ("rod", 100), ("rocker", "c")):
        keys["bodies"][body]["length"] = length
    return lw.Model(**keys, parameters={"c": "40 mm"})


def test_stated_lengths_stay_and_the_ground_moves():
    model = with_lengths()
    assert model.parameters == {"c": 0.04}
    assert model.mechanism.sketch["Q"][:2] == pytest.approx((0.05 * math.sqrt(3), 0.05), abs=1e-15)
    assert lw.check(model).range == {"motor": None}


def test_a_changed_parameter_is_a_real_misfit_wherever_the_model_goes():
    changed = with_lengths().with_parameters(c="39.999 mm")
    # The crank locks where rod and rocker are stretched out, by the law of cosines.
    swing = math.acos((100**2 + 40**2 - 139.999**2) / (2 * 100 * 40))
    for model in (changed, changed.rebuilt(), pickle.loads(pickle.dumps(changed))):
        assert lw.check(model).range["motor"][1] == pytest.approx(math.pi / 6 + swing, abs=1e-8)


def test_a_parallelogram_sketched_flat_stays_one():
    model = four_bar("O = [0, 0], Q = [86.60, 50.00], A = [34.64, 20.00], B = [121.24, 70.01]")
    assert lw.sweep(model, steps=7)["rod.omega"] == pytest.approx(0, abs=1e-8)


def test_a_mark_on_a_rod_leaves_its_spin_idle():
    assert lw.check(lw.Model(**rounded(drawn(linkages.marked_rod, 0), 2))).idle == 1


def pendulum(inertia, exact=False):
    return lw.Model(
        exact=exact,
        gravity=[0, -9.81, 0],
        points={"O": [0, 0, 0], "C": [0, -0.5, 0]},
        bodies={
            "ground": {"points": ["O"]},
            "rod": {"points": ["O", "C"], "mass": 1, "center": "C", "inertia": inertia},
        },
        joints={"pivot": {"type": "revolute", "bodies": ["ground", "rod"], "at": "O", "axis": [0, 0, 1]}},
    )


@pytest.mark.parametrize("decimals", range(3, 9))
def test_a_slender_rods_rounded_inertia_is_accepted(decimals):
    rng = np.random.default_rng(decimals)
    for _ in range(5):
        along = linkages.unit(rng.normal(size=3))
        tensor = (np.eye(3) - np.outer(along, along)) / 12
        model = pendulum([[f"{x:.{decimals}f} kg*m^2" for x in row] for row in tensor])
        assert np.array(model.mechanism.bodies["rod"].inertia) == pytest.approx(tensor, abs=1.5 * 10.0**-decimals)


@pytest.mark.parametrize(("product", "exact"), [(-0.0371, False), (-0.0361, True)])
def test_an_impossible_inertia_is_still_refused(product, exact):
    with pytest.raises(lw.ModelError, match="no body has this inertia"):
        pendulum([[0.0208, product, 0], [product, 0.0625, 0], [0, 0, 0.0833]], exact)


@pytest.mark.slow
@pytest.mark.parametrize(
    "command", ["sweep --steps 2", "screw plate", "equations", "export --output cranks.dxf", "report --output r.html"]
)
def test_each_command_says_so_in_one_line(cli, command):
    name, *options = command.split()
    outcome = cli(name, path_of("rounded_cranks"), *options)
    said = [line for line in outcome.err.splitlines() if "made exact" in line]
    assert said == [example("rounded_cranks").snapped["message"]]


def test_check_has_what_was_snapped(cli):
    fields = cli("check", path_of("rounded_cranks"), "--json").json
    assert fields["snapped"]["became"] == ["first, second, third and plate can move"]
    assert 0 < fields["snapped"]["largest_move"] < 1e-5
    assert fields["range"] == {"motor": None}


@pytest.mark.slow
def test_no_other_example_is_snapped():
    assert [name for name in paths() if example(name).snapped] == ["rounded_cranks"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", [linkages.three_cranks, linkages.bennett], ids=lambda kind: kind.__name__)
def test_a_slight_misfit_either_locks_a_loop_or_lets_it_turn(kind):
    outcomes = set()
    for seed in range(12):
        checked = lw.check(lw.Model(exact=True, **rounded(drawn(kind, seed), 5 + seed % 2, seed % 5)))
        assert checked.range == ({"motor": None} if checked.mobility else {})
        outcomes.add(checked.mobility)
    assert outcomes == {0, 1}


@pytest.mark.slow
def test_a_scissors_range_ends_where_a_sweep_does():
    keys = rounded(linkages.scissor(np.random.default_rng(0)), 2) | {"drives": {"ram": {"on": "R0.x"}}, "exact": True}
    x, y = 939.69, 342.02
    keys["points"] = {f"{side}{i}": [at, i * y] for i in range(3) for side, at in (("L", 0), ("R", x))}
    keys["points"] |= {"X0": [469.85, y / 2], "X1": [469.85, 1.5 * y], "D": [400, 2 * y]}
    model = lw.Model(**keys)
    low, high = lw.check(model).range["ram"]
    # The lower pin is off centre, so the feet come no nearer than the difference of its distances from them.
    near, far = math.hypot(x - 469.85, y / 2) / 1000, math.hypot(469.85, y / 2) / 1000
    assert (low, high) == pytest.approx((far - near, far + near), abs=1e-9)
    assert lw.sweep(model, at=[2 * low])["R0.x"] == pytest.approx(2 * low)
    with pytest.raises(lw.AnalysisError, match="locks"):
        lw.sweep(model, at=[0.5 * low])
