"""The manual's three new force elements, each saved as one file in a copy of the package, against closed forms."""

import json
import math
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sympy

import linkwright as lw

pytestmark = pytest.mark.slow

PAGE = (Path(__file__).parents[2] / "docs" / "inside" / "extending.md").read_text(encoding="utf-8")
MASS, GRAVITY, STIFFNESS, LENGTH, DROP, DRAG = 2.0, 10.0, 200.0, 1.0, 0.2, 0.5
TIMES = [0.1, 0.25, 0.35]

TRIAL = f"""
import json, tomllib
import linkwright as lw
from linkwright.model.schema import json_schema
from linkwright.scene.build import of_motion

def refusal(action, *arguments, **options):
    try:
        action(*arguments, **options)
    except lw.LinkwrightError as error:
        return str(error)

keys = tomllib.loads(open("hanging.toml").read())
guide = dict(type="prismatic", bodies=["ground", "bob"], through="O", axis=[0, 1], at="P")
guided = keys | dict(joints=dict(guide=guide), coordinates=dict(y="P.y"))
air = dict(drags=dict(air=dict(at="P", coefficient="{DRAG} kg/m")))
winch = dict(drives=dict(winch=dict(on="P.y", speed=-2)))
hanging, falling = lw.Model(**keys), lw.Model(**guided | air | dict(cables=None))
run, fall = (lw.simulate(model, at={TIMES}) for model in (hanging, falling))
pulled, static = (lw.sweep(lw.Model(**guided, **air, **winch), at=[-0.9, -1.3], static=x) for x in (False, True))
rope = keys["cables"]["rope"]
magnet = dict(cables=None, magnets=dict(pair=dict(on="distance(O, P)", strength="3 N*m^4")))
print(json.dumps(dict(
    schema=json_schema(),
    mobility=lw.check(hanging).mobility,
    run=run.to_dict(),
    fall=fall.to_dict(),
    pulled=pulled.to_dict(),
    static=static.to_dict(),
    frequencies=lw.modes(lw.Model(**keys | dict(points=dict(O=[0, 0], P=[0, -1.05])))).frequencies,
    equation=str(lw.equations(lw.Model(**guided, **air)).lagrange["y"]),
    attracted=lw.sweep(lw.Model(**guided | magnet, **winch), at=[-0.5]).to_dict(),
    attraction=str(lw.equations(lw.Model(**guided | magnet)).lagrange["y"]),
    shapes=[shape.name for shape in of_motion(run).shapes],
    arrow=of_motion(fall).loads[0][2].tolist(),
    export=refusal(lw.export, lw.Model(**keys, **air), "hanging.xml"),
    serna=refusal(lw.simulate, hanging, duration=1, formulation="independent"),
    mistyped=refusal(lw.Model, **keys | dict(cables=dict(rope=rope | dict(lenght=1)))),
    negative=refusal(lw.Model, **keys | dict(cables=dict(rope=rope | dict(length=-1)))),
)))
"""


def block(language, holding):
    return next(text for text in re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL) if holding in text)


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extended")
    package = shutil.copytree(Path(lw.__file__).parent, folder / "linkwright")
    (package / "forces" / "cables.py").write_text(block("python", "KINDS = (Cable,)"), encoding="utf-8")
    shutil.copytree(Path(__file__).with_name("new_kinds"), package / "forces", dirs_exist_ok=True)
    (folder / "hanging.toml").write_text(block("toml", "[cables.rope]"), encoding="utf-8")
    environment = os.environ | {"PYTHONPATH": str(folder)}
    done = subprocess.run(
        [sys.executable, "-c", TRIAL], cwd=folder, env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_the_schema_has_its_section_and_keys(found):
    assert found["schema"]["properties"]["cables"]["description"] == "Cables and ropes."
    assert found["schema"]["$defs"]["CableSpec"]["required"] == ["on", "length", "stiffness"]


def test_mistakes_are_told_under_its_key(found):
    assert re.match(r"cables.rope: unknown key 'lenght'.*length", found["mistyped"])
    assert found["negative"].startswith("cables.rope.length = -1:")


def test_a_cable_takes_no_freedom(found):
    assert found["mobility"] == 2


def test_a_bob_falls_freely_and_is_then_caught(found):
    caught, rate, sag = math.sqrt(2 * DROP / GRAVITY), math.sqrt(STIFFNESS / MASS), MASS * GRAVITY / STIFFNESS
    phase = rate * (np.array(TIMES[1:]) - caught)
    stretch = sag * (1 - np.cos(phase)) + GRAVITY * caught / rate * np.sin(phase)
    columns = found["run"]["columns"]
    assert columns["P.y"] == pytest.approx([DROP - LENGTH - GRAVITY * TIMES[0] ** 2 / 2, *(-LENGTH - stretch)])
    assert columns["rope.tension"] == pytest.approx([0, *(STIFFNESS * stretch)])
    assert columns["energy"] == pytest.approx([MASS * GRAVITY * (DROP - LENGTH)] * 3)


def test_a_fall_through_air_nears_its_terminal_speed(found):
    terminal = math.sqrt(MASS * GRAVITY / DRAG)
    speed = terminal * np.tanh(GRAVITY * np.array(TIMES) / terminal)
    assert found["fall"]["columns"]["P.vy"] == pytest.approx(-speed)
    assert found["fall"]["columns"]["air.power"] == pytest.approx(-DRAG * speed**3)
    assert found["fall"]["accuracy"]["energy"] < 1e-8
    assert np.array(found["arrow"])[:, 1] == pytest.approx(DRAG * speed**2)


def test_a_drive_works_against_both(found):
    at_rest = MASS * GRAVITY - STIFFNESS * np.array([0, 0.3])
    assert found["static"]["columns"]["winch.effort"] == pytest.approx(at_rest)
    assert found["pulled"]["columns"]["winch.effort"] == pytest.approx(at_rest - DRAG * 2**2)


def test_a_taut_cable_swings_and_bounces(found):
    hanging = LENGTH + MASS * GRAVITY / STIFFNESS
    assert found["frequencies"] == pytest.approx(np.sqrt([GRAVITY / hanging, STIFFNESS / MASS]) / math.tau)


@pytest.mark.parametrize(("y", "speed", "tension"), [(-0.7, 2, 0), (-1.3, 3, 0.3 * STIFFNESS)])
def test_its_equation_of_motion(found, y, speed, tension):
    """The root in the drag is printed for a rising bob, as the equations' notes say."""
    value = sympy.sympify(found["equation"]).subs({"y": y, "y_dot": speed, "y_ddot": 5})
    assert float(value) == pytest.approx(MASS * (5 + GRAVITY) - tension + DRAG * speed * abs(speed))


def test_a_magnet_pulls_alike_in_a_sweep_and_in_the_equations(found):
    held = MASS * GRAVITY - 3 / 0.5**4
    columns = found["attracted"]["columns"]
    assert columns["winch.effort"] == pytest.approx([held])
    assert columns["energy"] == pytest.approx([MASS * (2**2 / 2 - GRAVITY * 0.5) - 1 / 0.5**3])
    assert float(sympy.sympify(found["attraction"]).subs({"y": -0.5, "y_ddot": 0})) == pytest.approx(held)


def test_it_is_drawn(found):
    assert "rope" in found["shapes"]


def test_what_cannot_hold_it_refuses_it_by_name(found):
    assert "cables.rope: a cable has no form in MuJoCo" in found["export"]
    assert "drags.air" in found["export"]
    assert "cables.rope" in found["serna"]
