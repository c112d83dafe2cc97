"""What the import contracts in pyproject.toml cannot say about the source's layout."""

import graphlib
import importlib
import re
from collections import Counter
from pathlib import Path

import grimp

import linkwright
from linkwright import hooks

MOST_MODULES = 20  # in a folder: about as many as a reader takes in at a glance


def test_no_folder_has_too_many_modules():
    counts = Counter(path.parent for path in Path(linkwright.__file__).parent.rglob("*.py"))
    assert {folder.name: count for folder, count in counts.items() if count > MOST_MODULES} == {}


def test_no_modules_import_each_other():
    """Imports inside functions count, and so do those that only annotations need."""
    graph = grimp.build_graph("linkwright", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports)  # a CycleError names them


def test_the_solvers_decide_no_rank_by_themselves():
    root, private = Path(linkwright.__file__).parent, re.compile(r"lstsq|matrix_rank|rcond|compute_uv")
    paths = [path for package in ("solver", "snapping", "serna") for path in (root / package).rglob("*.py")]
    assert [path.name for path in paths if private.search(path.read_text(encoding="utf-8"))] == []


def test_every_hook_has_its_function():
    found = [each for each in vars(hooks).values() if isinstance(each, hooks.Hook)]
    assert found
    assert all(callable(getattr(importlib.import_module(f"linkwright.{module}"), name)) for module, name in found)
