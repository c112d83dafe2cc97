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
from numba.core.caching import FunctionCache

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


class _Cache(FunctionCache):
    """Numba's cache, less the import of all that Numba can compile. That takes 0.7 s, and loading needs none of it."""

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, target_context)


ANNOUNCER = _Announcer()
event.register("numba:compile", ANNOUNCER)
_FOLDER = _cache_folder()
# Without Numba's runtime there is no reference counting, which would cost more than a small model's arithmetic.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}, "_nrt": False, "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}


def entry(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL."""
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _FOLDER  # type: ignore[attr-defined]
    try:
        compiled: Any = numba.njit(nogil=True, **_OPTIONS)(function)
        compiled._cache = _Cache(function)
        return cast(F, compiled)
    finally:
        numba.config.CACHE_DIR = usual  # type: ignore[attr-defined]


def inner(function: F) -> F:
    """Compile a function that only the kernel calls."""
    return cast(F, numba.njit(**_INNER)(function))


def inlined(function: F) -> F:
    """Compile a function into each caller: passing it the kernel's arrays would cost as much as its work."""
    options: dict[str, Any] = _INNER | {"forceinline": True}
    return cast(F, numba.njit(**options)(function))
