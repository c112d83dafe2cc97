"""Only a joint's own file knows what type it is, and a type that says little still works or is refused by name."""

import ast
from dataclasses import dataclass, fields
from pathlib import Path
from typing import ClassVar

import numpy as np
import pytest
from support.closed_forms import assert_close

import linkwright as lw
from linkwright import dimensions as dim
from linkwright import scene
from linkwright.algebra import expr as ex
from linkwright.formats import export
from linkwright.joints import JOINT_TYPES, keys
from linkwright.joints.base import Joint
from linkwright.joints.equations import JointEquations
from linkwright.symbolic.equations import equations

SOURCE = Path(lw.__file__).parent
FAMILIES = {kind.__module__ for kind in JOINT_TYPES.values()}
# Words that are also something else: a function of expressions, a body's key, a command, a colour's role, an MJCF tag.
HOMONYMS = {"distance", "planar", "screw", "slot", "belt", "fixed"}


def knowledge_of_types(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and node.value in JOINT_TYPES.keys() - HOMONYMS:
            yield node.lineno
        elif isinstance(node, ast.ImportFrom):
            if FAMILIES & {node.module, *(f"{node.module}.{each.name}" for each in node.names)}:
                yield node.lineno
        elif isinstance(node, ast.Compare):
            parts = list(ast.walk(node))
            reads_type = any(isinstance(part, ast.Attribute) and part.attr == "type" for part in parts)
            if reads_type and any(isinstance(part, ast.Constant) and part.value in HOMONYMS for part in parts):
                yield node.lineno


@pytest.mark.slow
def test_nothing_outside_joints_and_serna_names_a_type():
    outside = [path for path in SOURCE.rglob("*.py") if path.relative_to(SOURCE).parts[0] not in ("joints", "serna")]
    # These spell another format's joints, whose names are the same, or write the text of a model file.
    outside = [
        path
        for path in outside
        if path.relative_to(SOURCE).parts[:2]
        not in (("formats", "importing"), ("formats", "urdf"), ("editing", "gestures.py"))
    ]
    assert len(outside) > 100
    assert [f"{path}:{line}" for path in outside for line in knowledge_of_types(path.read_text("utf-8"))] == []


@pytest.mark.parametrize(
    "line", ['HINGES = ("revolute",)', 'joint.type == "slot"', "from linkwright.joints.gears import Gear"]
)
def test_the_search_finds_each_way_to_name_one(line):
    assert list(knowledge_of_types(line)) == [1]


def test_no_field_has_a_default_to_hide_a_key_that_was_not_read():
    defaults = [
        (name, each.name) for name, kind in JOINT_TYPES.items() for each in fields(kind) if hasattr(kind, each.name)
    ]
    assert defaults == []


@dataclass(frozen=True, kw_only=True)
class Hoop(Joint):
    """A bead on a unit circle. It has an unknown and a quantity of its own, and says nothing that it need not."""

    type = "hoop"
    needs = (keys.AT,)
    measures: ClassVar = {"bearing": dim.ANGLE}

    @classmethod
    def read(cls, reader):
        return cls(**reader.common())

    def equations(self, first, second, context):
        bearing = context.coordinate(self.name, 0.0, is_angle=True)
        on_hoop = first.point((ex.call("cos", bearing), ex.call("sin", bearing), 0.0))
        return JointEquations([a - b for a, b in zip(self.point_at(second), on_hoop)], measures={"bearing": bearing})


@dataclass(frozen=True, kw_only=True)
class Tether(Joint):
    """No constraints, and only a force: 12 N/m toward x = 0."""

    type = "tether"
    needs = (keys.AT,)

    @classmethod
    def read(cls, reader):
        return cls(**reader.common())

    def equations(self, first, second, context):
        x = self.point_at(second)[0]
        return JointEquations(forces=lambda _: [(x, -12.0 * x)])


@pytest.fixture
def bead(monkeypatch):
    def model(kind):
        monkeypatch.setitem(JOINT_TYPES, kind.type, kind)
        return lw.Model(
            gravity=[0, -9.81],
            points={"O": [0, 0], "P": [1, 0]},
            bodies={"ground": {"points": ["O"]}, "bead": {"points": ["P"], "mass": 3}},
            joints={"j": {"type": kind.type, "bodies": ["ground", "bead"], "at": "P"}},
        )

    return model


def test_a_type_may_have_an_unknown_and_a_quantity_of_its_own(bead):
    run = lw.simulate(bead(Hoop), duration=0.5, steps=5)
    assert run["j.bearing"][-1] < -1
    assert_close(run["j.bearing"], np.arctan2(run["P.y"], run["P.x"]))
    assert_close(run["j.f"], 3 * 3 * 9.81 * -run["P.y"])


def test_a_type_may_have_forces_and_no_constraints(bead):
    run = lw.simulate(bead(Tether), duration=1, steps=5)
    assert_close(run["P.x"], np.cos(2 * run["t"]))
    assert_close(run["j.fx"], -12 * run["P.x"])


def test_a_silent_type_is_drawn_as_a_marker(bead):
    (marker,) = [shape for shape in scene.of_model(bead(Hoop)).shapes if shape.name == "j"]
    assert_close(marker.at, [1, 0, 0])


def test_a_silent_type_is_refused_by_name(bead, tmp_path):
    with pytest.raises(lw.AnalysisError, match=r"joints\.j: a hoop joint has no form in MuJoCo"):
        export(bead(Hoop), tmp_path / "bead.xml")
    with pytest.raises(lw.AnalysisError, match=r"joints\.j: the equations of a hoop joint"):
        equations(bead(Hoop))
    assert "joints.j" in " ".join(export(bead(Hoop), tmp_path / "bead.svg").notes)
