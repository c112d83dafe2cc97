"""Models for the tests of the equations, by name: those in models/, and the shipped examples."""

import functools
from pathlib import Path

import pytest
from support.examples import example

import linkwright as lw
from linkwright.symbolic.equations import equations

MODELS = Path(__file__).parent / "models"


@functools.cache
def _load(name):
    path = MODELS / f"{name}.toml"
    return lw.load(path) if path.exists() else example(name)


@pytest.fixture
def model():
    """`model("cart", coordinates={...})` is that model with some of its sections replaced."""
    return lambda name, **sections: lw.Model(**_load(name).to_dict() | sections) if sections else _load(name)


@functools.cache
def _derive(name):
    return equations(_load(name), budget=300)


@pytest.fixture
def derived():
    """The equations of a model as it stands, derived once."""
    return _derive
