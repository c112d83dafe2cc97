"""A summary does not depend on the other columns that are read with it."""

import pytest
from support.examples import example

import linkwright as lw
from linkwright.solver.output.panels import fit_one


def test_a_column_that_is_only_rounding_is_not_split_beside_a_pole():
    motion = lw.sweep(example("rowing"))
    (stretch,) = motion.source.stretches()
    moment = fit_one(*stretch, "oarlock.my")  # a slot takes no moment
    assert abs(moment.values).max() < 1e-12
    assert moment.smooth.all()
    assert moment.level.max() <= 2


def test_the_switches_of_yaw_and_roll_do_not_move_a_flat_extreme():
    alone, together = (lw.simulate(example("bricard"), duration=1.5) for _ in range(2))
    found = together.statistics(["P1.x", *(name for name in together if name.endswith((".yaw", ".roll")))])[0]
    assert found.min_at == pytest.approx(alone.summary["P1.x"]["min_at"], abs=1e-9)
