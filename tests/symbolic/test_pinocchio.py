"""A six-axis arm in Denavit and Hartenberg's frames, against Pinocchio."""

import numpy as np
import pytest
from support.examples import example

import linkwright as lw

pin = pytest.importorskip("pinocchio")


def in_pinocchio(p):
    """The example's table: each link's d, a, twist and centre. Its frame is at the far end of the link."""
    table = [
        (p["d1"], 0, 90, (0, -p["c1"], 0)),
        (0, p["a2"], 0, (-p["c2"], 0, p["e2"])),
        (0, p["a3"], 90, (0, 0, p["c3"])),
        (p["d4"], 0, -90, (0, p["c4"], 0)),
        (0, 0, 90, (0, 0, p["c5"])),
        (p["d6"], 0, 0, (0, 0, -p["c6"])),
    ]
    model, joint, before = pin.Model(), 0, pin.SE3.Identity()
    model.gravity.linear = np.array([0, 0, -p["g"]])
    for i, (d, a, twist, center) in enumerate(table, 1):
        turned = before * pin.SE3(pin.utils.rotate("z", np.pi / 2 * (i == 2)), np.zeros(3))
        joint = model.addJoint(joint, pin.JointModelRZ(), turned, f"q{i}")
        before = pin.SE3(pin.utils.rotate("x", np.radians(twist)), np.array([a, 0.0, d]))
        inertia = np.diag([p[f"I{x}{i}"] for x in "xyz"])
        model.appendBodyToJoint(joint, pin.Inertia(p[f"m{i}"], np.array(center, float), inertia), before)
    return model


@pytest.mark.slow
def test_generated_code_agrees_at_any_state_and_dimensions():
    eq, module = lw.equations(example("six_axis_arm"), form="manipulator"), {}
    exec(eq.to_numpy(), module)
    random = np.random.default_rng(0)
    for _ in range(5):
        p = {name: x * random.uniform(0.8, 1.2) for name, x in eq.parameters.items()}
        (q, v), model = random.uniform(-3, 3, (2, 6)), in_pinocchio(p)
        M, C, G, B = module["manipulator"](0.0, q, v, list(p.values()))
        data = model.createData()
        assert np.triu(M) == pytest.approx(np.triu(pin.crba(model, data, q)), abs=1e-11)
        assert pytest.approx(M.T) == M
        assert pytest.approx(pin.computeGeneralizedGravity(model, data, q), abs=1e-11) == G
        assert pytest.approx(pin.computeCoriolisMatrix(model, data, q, v), abs=1e-11) == C
        assert (np.eye(6) == B).all()
