"""Bad input gets one message that names the key, says what is wrong and what to try, and sets the exit status."""

import re
import tomllib

import pytest

import linkwright as lw
from linkwright import limits
from linkwright.examples import path_of


def assert_refused(outcome, status, words):
    assert (outcome.status, outcome.out) == (status, ""), outcome.err
    assert all(word in outcome.err for word in words), outcome.err
    assert len(outcome.err) < 700


@pytest.fixture
def edited(folder):
    """Writes an example with one piece of its text replaced; with none to replace, the new piece is added."""

    def write(name, old, new):
        text = re.sub(r"\A(#.*\n)+", "", path_of(name).read_text(encoding="utf-8"))
        assert old in text
        (folder / "m.toml").write_text(text.replace(old, new, 1) if old else f"{text}\n{new}\n", encoding="utf-8")
        return "m.toml"

    return write


FOUR_BAR = [
    ('a = "40 mm"', "a = 40 mm", ["Line 5", "quotes", "a = 40 mm"]),
    ('a = "40 mm"', "a = 40,5", ["Line 5", "point, not a comma"]),
    ('a = "40 mm"', "a = “40 mm”", ["Line 5", "straight quotes"]),
    ('a = "40 mm"', "a = .5", ["Line 5", "0.5"]),
    ('a = "40 mm"', 'a = "40 mm"\na = 3', ["Line 6", "twice"]),
    ('on = "crank.angle"', "on = crank.angle", ["Line", "quotes"]),
    ('"40 mm"', '"40,5 mm"', ["parameters.a", "decimal comma"]),
    ("[135, 70]", "[135,5, 70]", ["points.B", "decimals with a point"]),
    ('length = "a"', 'lenght = "a"', ["bodies.crank", "'lenght'", "Did you mean 'length'?"]),
    ("[drives.motor]", "[drive.motor]", ["'drive'", "Did you mean 'drives'?"]),
    ("", "gravity = [0, 0]", ["drives.motor", "top of the file"]),
    ('name = "', 'format = 2\nname = "', ["format 1", "newer"]),
    ('on = "crank.angle"\n', "", ["drives.motor", "'on'"]),
    ('on = "crank.angle"', 'on = "crnk.angle"', ["drives.motor.on", "Did you mean 'crank'?"]),
    ('on = "crank.angle"', 'on = "crank.angel"', ["Did you mean 'crank.angle'?"]),
    ('on = "crank.angle"', 'on = "crank.omega"', ["drives.motor.on", "only positions"]),
    ('on = "crank.angle"', 'on = "a"', ["drives.motor.on", "something that moves"]),
    ('length = "a"', 'length = "aa"', ["bodies.crank.length", "unknown name 'aa'", "Did you mean 'a'?"]),
    ('length = "a"', 'length = "2 a"', ["bodies.crank.length", "put * before it"]),
    ('length = "a"', 'length = "a + 5 mm"', ["5[mm]"]),
    ('length = "a"', 'length = "5 mm + a"', ["brackets"]),
    ('length = "a"', 'length = "5*mm"', ["2[mm]"]),
    ('length = "a"', 'length = "a*(1 + 2"', ["')'"]),
    ('length = "a"', 'length = "a/0"', ["division by zero"]),
    ('length = "a"', "length = nan", ["no finite value"]),
    ('length = "a"', "length = true", ["a number"]),
    ('length = "a"', 'length = "-a"', ["more than zero"]),
    ('length = "a"', 'length = "40 kg"', ["a mass, but a length is needed"]),
    ('length = "a"', 'length = "40 mmm"', ["'mmm' is not a unit"]),
    ('length = "a"', 'length = "a + 1[s]"', ["a time, but a length"]),
    ('length = "a"', 'length = "a*sin(a)"', ["a length, but an angle"]),
    ('length = "a"', 'length = "a*ln(3)"', ["Did you mean 'log'?"]),
    ('length = "a"', 'length = "a*clip(3, 1, 2)"', ["write min(max(x, a), b)"]),
    ('length = "a"', 'length = "a*sqrt(1,5)"', ["not a comma"]),
    ('length = "a"', "length = \"__import__('os').getcwd()\"", ["bodies.crank.length"]),
    ('length = "a"', 'length = "a", mass = 2', ["bodies.crank.mass", "length_unit is mm", '"2 kg"']),
    ('length = "a"', 'length = "a", mass = "-2 kg"', ["bodies.crank.mass", "zero or more"]),
    ('length = "a"', 'length = "a", mass = "2 kg", center = "A"', ["bodies.crank", "inertia"]),
    ('length = "a"', 'length = "a", mass = "2 kg", inertia = "-1 kg*m^2"', ["bodies.crank.inertia", "zero or more"]),
    ('"B"], length = "b"', '"B", "O2"], mass = "1 kg"', ["bodies.coupler", "center and inertia"]),
    ('"B"], length = "b"', '"B", "P"], lengths = [120, 10, 10]', ["bodies.coupler.lengths", "no triangle"]),
    ('["A", "B"]', '["A", "b"]', ["bodies.coupler", "nothing places", "'b'", "Did you mean 'B'?"]),
    ('["A", "B"]', '["A", "A"]', ["listed twice"]),
    ("ground =", "Ground =", ["case-sensitive", "'ground'"]),
    ('"60 rpm"', "60", ["drives.motor.speed", '"60 rpm"', '"60 rad/s"']),
    ('"60 rpm"', '"1 Hz"', ["turns or radians"]),
    ('"mm"', '"kg"', ["length_unit", "not a length"]),
    ('a = "40 mm"\nb = "120 mm"', 'a = "b/3"\nb = "3*a"', ["circle", "a -> b"]),
    ('a = "40 mm"', 'a = "40 mm"\nt = 3', ["'t' is already taken"]),
    ("", '[start]\n"crank.angle" = 30', ["crank.angle", '"30 deg"']),
    ("", '[loads.w]\nat = "B"\nforce = [0, "5 lb"]', ["loads.w.force", "lbf"]),
    ("", '[loads.w]\nat = "B"', ["loads.w", "at and force"]),
    ("", '[loads.w]\nat = "B"\nbody = "crank"\nforce = [0, 0]', ["'B'", "not of crank"]),
    ("", '[loads.w]\nat = "B"\ndirection = [1, 0]\nsolve = true', ["states its effort"]),
    ("", '[springs.s]\non = "B.x"\nstiffness = "1 N/m"', ["springs.s", "free"]),
    ("", '[masses]\nZ = "1 kg"', ["masses.Z", "no body has a point 'Z'"]),
    ("", '[constraints]\nc = "B.x < 3"', ["constraints.c", "one equation"]),
    ("", '[constraints]\nc = "B.vx^2 = 0"', ["constraints.c", "linear"]),
    ("", '[outputs]\nu = "v"\nv = "u"', ["outputs", "circle"]),
    ("", '[events.e]\non = "B.x"\ndirection = "up"', ["events.e.direction", "rising"]),
    ("", 'motion = "t"', ["drives.motor", "not both"]),
]
OTHERS = [
    ("slider_crank", '"prismatic"', '"prismatc"', ["joints.slide", "Did you mean 'prismatic'?"]),
    ("slider_crank", '"prismatic"', '"screw"', ["joints.slide", "3 components"]),
    ("slider_crank", "axis = [1, 0]\n", "", ["joints.slide", "'axis'"]),
    ("slider_crank", "axis = [1, 0]", "axis = [0, 0]", ["joints.slide.axis", "cannot be zero"]),
    ("slider_crank", "axis = [1, 0]", "axis = [1, 0]\nlead = 3", ["joints.slide", "no 'lead'"]),
    ("slider_crank", '"ground", "piston"]', '"ground", "pistn"]', ["Did you mean 'piston'?"]),
    ("slider_crank", 'at = "B"', 'at = "A"', ["joints.slide.at", "not a point of piston"]),
    ("rssr", '["Q", "B"] }', '["Q", "B"], length = 0.3 }', ["joints.output", "90 degrees", "axis2"]),
    ("rolling_disk", "[0.045, 0.09, 0.045]", "[0.01, 0.09, 0.01]", ["bodies.disk.inertia", "sum of the other two"]),
    ("rolling_disk", "[0.045, 0.09, 0.045]", "[[2, 1, 0], [0, 2, 0], [0, 0, 2]]", ["symmetric"]),
    ("rolling_disk", "[0.045, 0.09, 0.045]", "[[2, 3, 0], [3, 2, 0], [0, 0, 2]]", ["no body has this inertia"]),
    ("rolling_disk", '"rz(yaw)"', '"turn(yaw)"', ["joints.pose.moves", "rz(a)"]),
    ("rolling_disk", ", axis2 = [0, 1, 0]", "", ["joints.rim", "axis2"]),
    ("rolling_disk", "[0, 0, -9.81]", "[0, -9.81]", ["gravity", "3 values"]),
]


@pytest.mark.parametrize(("name", "old", "new", "words"), [("four_bar", *case) for case in FOUR_BAR] + OTHERS)
def test_a_wrong_file_exits_with_2(cli, edited, name, old, new, words):
    assert_refused(cli("check", edited(name, old, new)), 2, words)


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("four_bar", '"100 mm"', '"300 mm"', ["crank, coupler, rocker and ground", "open by 60 mm"]),
        ("jansen", "length = 49", "length = 4", ["g, h and i", "open by 25 mm"]),
        ("four_bar", "[135, 70]", "[135, 0]", ["in line", "Move a point"]),
        ("falling_rocker", "", "", ["Too few drives", "1 freedom", "simulate"]),
        ("four_bar", "", '[drives.second]\non = "rocker.angle"', ["Too many drives", "motor and second"]),
        ("triple_rocker", "", 'range = [0, "90 deg"]', ["cannot reach 90 deg", "-78.584842 deg and 78.584842 deg"]),
        ("triple_rocker", "", '[start]\n"crank.angle" = "100 deg"', ["100 deg", "out of reach", "78.58"]),
        ("five_bar", '"250[mm] + radius', '"950[mm] + radius', ["drives.x.motion", "at t = 0", "T.y = 950 mm"]),
        ("oscillator", "", '[drives.push]\non = "P.x"', ["drives.push", "range"]),
    ],
)
def test_what_cannot_be_done_exits_with_1(cli, edited, name, old, new, words):
    assert_refused(cli("sweep", edited(name, old, new)), 1, words)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["sweep", "--at", "30"], ['"30 deg"']),
        (["sweep", "--at", "30 mm"], ["an angle is needed"]),
        (["sweep", "--at", "0", "--to", "0"], ["not both"]),
        (["sweep", "--drive", "motr"], ["Did you mean 'motor'?"]),
        (["sweep", "--steps", "0"], ["from 1 to 1,000,000"]),
        (["sweep", "--steps", "1000001"], ["from 1 to 1,000,000"]),
        (["sweep", "--set", "a"], ["NAME=VALUE"]),
        (["sweep", "--set", "aa=3"], ["no parameter 'aa'"]),
        (["sweep", "--set", "a=3 kg"], ["parameters.a", "a length is needed"]),
        (["sweep", "--columns", "B.vz"], ["'B.vz' is not a quantity"]),
        (["sweep", "--columns", "rod.*"], ["no column matches"]),
        (["sweep", "--csv", "nowhere/rows.csv"], ["Cannot write nowhere/rows.csv"]),
        (["sweep", "--csv", "m.toml"], ["the model file itself"]),
        (["simulate"], ["--duration"]),
        (["simulate", "--duration", "-1"], ["more than zero"]),
        (["simulate", "--at", "-1"], ["starts at t = 0"]),
        (["simulate", "--duration", "1", "--at", "2"], ["after the duration"]),
        (["simulate", "--duration", "1", "--tolerance", "0"], ["tolerance"]),
    ],
)
def test_a_wrong_call_exits_with_2(cli, edited, arguments, words):
    assert_refused(cli(arguments[0], edited("four_bar", "", ""), *arguments[1:]), 2, words)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, ["Cannot read m.toml"]),
        (b"", ["'bodies'", "linkwright examples"]),
        ("name = 'Crank'".encode("utf-16"), ["UTF-8"]),
        (b"#" * (limits.FILE_BYTES + 1), ["10 MB"]),
        (b"a = " + b"[" * 5000, ["nested"]),
    ],
    ids=["missing", "empty", "utf-16", "large", "deep"],
)
def test_a_file_that_is_no_model(cli, folder, content, words):
    if content is not None:
        (folder / "m.toml").write_bytes(content)
    assert_refused(cli("check", "m.toml"), 2, words)


@pytest.mark.parametrize(
    ("text", "limit"),
    [("(" * 51 + "1" + ")" * 51, limits.EXPRESSION_DEPTH), ("1+" * 5001 + "1", limits.EXPRESSION_LENGTH)],
    ids=["deep", "long"],
)
def test_expressions_have_limits(text, limit):
    with pytest.raises(lw.ModelError, match=f"limit of {limit}"):
        lw.example("four_bar", a=text)


@pytest.mark.slow
def test_five_thousand_bodies_are_read_and_too_many_are_refused():
    def chain(count):
        bodies = {f"b{i}": {"points": [f"P{i}", f"P{i + 1}"]} for i in range(count)}
        return lw.Model(points={f"P{i}": [i, i % 2] for i in range(count + 1)}, bodies=bodies)

    assert lw.check(chain(5000)).mobility == 5002
    with pytest.raises(lw.ModelError, match=f"limit is {limits.BODIES}"):
        chain(limits.BODIES + 1)


def _places(node, path=()):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        yield (*path, key)
        if isinstance(value, dict | list):
            yield from _places(value, (*path, key))


@pytest.mark.parametrize("name", ["press", "rolling_disk", "oscillator"])
def test_a_value_of_the_wrong_kind_anywhere_is_read_or_refused_by_its_section(name):
    text = path_of(name).read_text(encoding="utf-8")
    for *parents, last in _places(tomllib.loads(text)):
        for wrong in ([], {"x": []}, True, "", [[1, 2], "A"]):
            node = keys = tomllib.loads(text)
            for key in parents:
                node = node[key]
            node[last] = wrong
            try:
                lw.Model(**keys)
            except lw.ModelError as error:
                assert any(section in str(error) for section in keys), error


def test_a_files_text_cannot_steer_the_terminal(cli, edited):
    assert "\x1b" not in cli("check", edited("four_bar", "Crank-rocker", r"\u001b[2J")).out
    assert "\x1b" not in cli("check", edited("four_bar", "crank =", r'"\u001b[2J" = 3 #')).err


@pytest.mark.parametrize("analysis", ["check", "sweep", "simulate", "modes", "equations", "tolerance", "optimize"])
def test_a_file_name_in_place_of_a_model_is_told_how_to_load_it(analysis):
    with pytest.raises(lw.ModelError, match=r"linkwright\.load"):
        getattr(lw, analysis)("four_bar.toml")
