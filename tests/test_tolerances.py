"""Every tolerance has a name, so that its reason can stand beside it."""

import ast
import re
from pathlib import Path

import pytest

import linkwright

SOURCE = Path(linkwright.__file__).parent


def bare_tolerances(text):
    """The lines on which a function holds a float in exponent form, in its body or as a default."""
    lines = text.encode().splitlines()  # the parser counts columns in bytes
    found = set()
    if not re.search(r"[\d._][eE][-+]?\d", text):  # most files need no parsing
        return []
    functions = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.FunctionDef | ast.Lambda)]
    for node in (node for function in functions for node in ast.walk(function)):
        if isinstance(node, ast.Constant) and isinstance(node.value, float):
            typed = lines[node.lineno - 1][node.col_offset : node.end_col_offset]
            if re.fullmatch(rb"[\d._]+[eE][-+]?\d+", typed):
                found.add(node.lineno)
    return sorted(found)


def test_a_bare_tolerance_is_seen_and_a_named_one_is_not():
    text = "CLOSE = 1e-9\ndef f(x, tiny=1e-6):\n    y = 0.5 * x + CLOSE\n    return 'µ 1e-3', y < 2.5E-7\n"
    assert bare_tolerances(text) == [2, 4]


@pytest.mark.slow
def test_the_source_has_no_bare_tolerance():
    places = [
        f"{path.relative_to(SOURCE)}:{line}"
        for path in sorted(SOURCE.rglob("*.py"))
        for line in bare_tolerances(path.read_text(encoding="utf-8"))
    ]
    assert not places, "Give each a name and a reason, at the top of its module or in precision.py."
