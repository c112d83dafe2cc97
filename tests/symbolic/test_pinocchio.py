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


def seeded_urdf(random, quarter, kinds):
    """An arm whose joints are turned by a quarter as people type it. With no `quarter`, they are skew."""

    def spelled(values):
        return " ".join(f"{x:.12g}" for x in values)

    parts = ['<link name="link0"/>']
    for i, kind in enumerate(kinds, 1):
        rpy = quarter * random.integers(-1, 3, 3) if quarter else random.uniform(-3, 3, 3)
        axis = np.eye(3)[random.integers(3)] if quarter else random.normal(size=3)
        center, place = map(spelled, random.uniform(-0.3, 0.3, (2, 3)).round(2))
        parts.append(
            f'<link name="link{i}"><inertial><origin xyz="{center}"/><mass value="{4 - i}"/>'
            '<inertia ixx="0.02" iyy="0.03" izz="0.04" ixy="0.001" ixz="0" iyz="0"/></inertial></link>'
            f'<joint name="j{i}" type="{kind}"><parent link="link{i - 1}"/><child link="link{i}"/>'
            f'<origin xyz="{place}" rpy="{spelled(rpy)}"/><axis xyz="{spelled(axis / np.linalg.norm(axis))}"/>'
            '<limit lower="-3" upper="3" effort="30" velocity="3"/></joint>'
        )
    return f'<robot name="arm">{"".join(parts)}</robot>'


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seed", "quarter", "kinds"), [(0, 1.5708, "RRR"), (1, 1.57, "RPR"), (2, 1.570796, "PRR"), (3, None, "RRP")]
)
def test_an_imported_arm_agrees_however_its_joints_are_turned(tmp_path, seed, quarter, kinds):
    random, path, module = np.random.default_rng(seed), tmp_path / "arm.urdf", {}
    path.write_text(seeded_urdf(random, quarter, [{"R": "revolute", "P": "prismatic"}[x] for x in kinds]))
    eq = lw.equations(lw.import_model(path).model, form="manipulator")
    exec(eq.to_numpy(), module)
    (q, v), model = random.uniform(-2, 2, (2, len(kinds))), pin.buildModelFromUrdf(str(path))
    order = np.array([int(str(x)[-1]) - 1 for x in eq.coordinates])  # it lists the angles before the travels
    M, C, G, *_ = module["manipulator"](0.0, q[order], v[order])
    back = order.argsort()
    M, C, G = M[back][:, back], C[back][:, back], G[back]
    data, digits = model.createData(), 1e-7  # an import writes nine decimals
    assert np.triu(M) == pytest.approx(np.triu(pin.crba(model, data, q)), abs=digits)
    assert pytest.approx(pin.computeGeneralizedGravity(model, data, q), abs=digits) == G
    assert pytest.approx(pin.computeCoriolisMatrix(model, data, q, v), abs=digits) == C


def test_a_hinge_of_two_shared_points_may_be_nearly_square():
    points = {"O": [0, 0, 0], "A": [0, 0, 1], "B": [0, -1, 0.999996327], "C": [1, 0, 1]}
    flap = {"points": ["B", "C", "A"], "mass": 2, "center": "C", "inertia": [1, 1, 1]}
    model = lw.Model(
        exact=True,
        points=points,
        bodies={"ground": {"points": ["O"]}, "post": {"points": ["O", "A", "B"]}, "flap": flap},
        joints={"waist": {"type": "revolute", "bodies": ["ground", "post"], "at": "O", "axis": [0, 0, 1]}},
    )
    exec(lw.equations(model, form="manipulator").to_numpy(), module := {})
    M = module["manipulator"](0.0, [0.3, 0.4], [0.0, 0.0])[0]
    assert M[1, 1] == pytest.approx(1 + 2 * 1**2)  # by the parallel-axis theorem
