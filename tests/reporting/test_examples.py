"""Each shipped example's default report tells the same story as its sweep or simulation."""

import re

import numpy as np
import pytest
from support.examples import example

import linkwright as lw
from linkwright import examples
from linkwright.model.main_quantities import select
from linkwright.reporting.clips import Choice, motions_of

MASSLESS = {"cylinder_on_plane", "disk_on_plane", "sphere_on_plane", "square_plate"}


@pytest.mark.slow
@pytest.mark.parametrize("name", examples.paths())
def test_the_default_motion_is_the_sweep_or_the_simulation(name):
    model = example(name)
    motions, notes = motions_of(model, Choice(steps=8))
    if name in MASSLESS:
        assert not motions
        with pytest.raises(lw.AnalysisError, match="without moving any mass"):
            lw.simulate(model, at=1.0)
        return
    assert not notes  # such as that it stays at rest, or ends early
    if (shown := motions[0]).kind == "simulate":
        own = lw.simulate(model, at=shown["t"][:-1], duration=1.5 * shown["t"][-1])
    else:
        own = lw.sweep(model, steps=8, settle=shown.settled)
    names = [column for group in select(model, shown.source.names) for column in group][:12]
    rows = min(len(shown), len(own), 8)
    for ours, theirs in zip(shown.arrays(names), own.arrays(names)):
        assert ours[:rows] == pytest.approx(
            theirs[:rows], abs=1e-6 * (1 + np.nanmax(abs(theirs), initial=0)), nan_ok=True
        )


def text_of(name):
    page = lw.report(example(name), steps=40, equations=0).html
    start, end = page.index('id="sizing"'), page.index('id="source"')
    return " ".join(re.sub("<[^>]*>", " ", page[start:end]).split())


def test_the_ladder_slides_and_leaves_the_wall():
    text = text_of("ladder")
    assert "0.62043 s wall lifts off" in text
    # At the start, the floor takes m g (1 - 3/4 cos^2), with the ladder's cosine of 3/5.
    assert f"floor.normal {12 * 9.81 * (1 - 0.75 * 0.36):.5g} N" in text


def test_the_block_slides_down_its_slope():
    (shown,), _ = motions_of(example("block_on_slope"), Choice(steps=4))
    assert shown["t"][-1] > 1
    assert shown["P.x"] == pytest.approx(0.5 * 9.81 * (0.5 - 0.2 * 0.75**0.5) * shown["t"] ** 2)


@pytest.mark.slow
def test_the_door_shuts():
    assert "frame comes to rest" in text_of("door_closer")
