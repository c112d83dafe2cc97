"""A system is finished when it is handed over."""

import dataclasses

import pytest
from support.examples import example

import linkwright as lw
from linkwright.solver.workspace import system_of


def test_a_system_cannot_be_changed():
    with pytest.raises(dataclasses.FrozenInstanceError):
        system_of(example("four_bar")).q = ()


@pytest.mark.parametrize("name", ["rough_slider_crank", "macpherson"])
def test_reading_every_column_adds_no_unknown_and_no_constraint(name):
    model = example(name)
    system = system_of(model)
    lw.sweep(model, steps=2).to_dict()
    gathered = system.geometry.coordinates
    assert (tuple(gathered.q), tuple(gathered.rows)) == (system.q, system.rows)
