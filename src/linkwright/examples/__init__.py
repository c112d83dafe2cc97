"""The example models that ship with the package."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from linkwright.errors import ModelError, suggest

if TYPE_CHECKING:
    from linkwright.model.model import Model


def paths() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}


def path_of(name: str) -> Path:
    known, name = paths(), name.removesuffix(".toml")
    if name not in known:
        raise ModelError(f"There is no example '{name}'. {suggest(name, known)}")
    return known[name]


def example(name: str, /, **parameters: Any) -> Model:
    """Load a shipped example by name. Keywords change its parameters."""
    from linkwright.model.model import load

    return load(path_of(name), **parameters)
