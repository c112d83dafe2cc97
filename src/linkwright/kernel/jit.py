"""How the kernel is compiled, and where the machine code is kept."""

import hashlib
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])


def _cache_folder() -> str:
    """A folder named for all the kernel's sources, since Numba misses a change in a callee's file."""
    digest = hashlib.sha256(numba.__version__.encode())
    for source in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    folder = Path(os.environ.get("LINKWRIGHT_CACHE") or platformdirs.user_cache_dir("linkwright"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        folder = Path(tempfile.mkdtemp(prefix="linkwright-"))
    return str(folder / digest.hexdigest()[:16])


class _Announcer(event.Listener):
    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith(__package__):
            self.said = True
            print(
                "Compiling Linkwright's kernel, which takes up to half a minute. Later runs reuse it.", file=sys.stderr
            )

    def on_end(self, ended: Any) -> None:
        """Nothing is said at the end."""


event.register("numba:compile", _Announcer())
_FOLDER = _cache_folder()
# Without Numba's runtime there is no reference counting, which would cost more than a small model's arithmetic.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}, "_nrt": False, "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}


def entry(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL."""
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _FOLDER  # type: ignore[attr-defined]
    try:
        return cast(F, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = usual  # type: ignore[attr-defined]


def inner(function: F) -> F:
    """Compile a function that only the kernel calls."""
    return cast(F, numba.njit(**_INNER)(function))


def inlined(function: F) -> F:
    """Compile a function into each caller: passing it the kernel's arrays would cost as much as its work."""
    options: dict[str, Any] = _INNER | {"forceinline": True}
    return cast(F, numba.njit(**options)(function))
