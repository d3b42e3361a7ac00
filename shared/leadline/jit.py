"""numba's compiler with the project's options, typed so that mypy still checks a kernel's callers."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, config

Function = TypeVar("Function", bound=Callable[..., Any])

_DEFAULTS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy"}


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile a hot loop, cached on disk and without the GIL."""
    return cast("Callable[[Function], Function]", numba.njit(**_DEFAULTS | options))


@cache
def _sources_digest(core: Path) -> bytes:
    shared = [Path(__file__).with_name(name) for name in ("geodesy.py", "jit.py", "units.py")]
    return hashlib.sha256(
        b"".join(path.read_bytes() for path in [*sorted(core.rglob("*.py")), *shared])
    ).digest()


class _WholeCore:
    """numba judges a cached kernel by its own file, and would miss a change to what it calls in another."""

    _py_file: str

    def get_source_stamp(self) -> bytes:
        source = Path(self._py_file)
        core = next((folder for folder in source.parents if folder.name == "core"), None)
        return hashlib.sha256(source.read_bytes()).digest() if core is None else _sources_digest(core)


class _InChosenFolder(_WholeCore, caching.UserProvidedCacheLocator): ...


class _BesideSource(_WholeCore, caching.InTreeCacheLocator): ...


class _InUserCache(_WholeCore, caching.UserWideCacheLocator): ...


config.CACHE_LOCATOR_CLASSES = ",".join(  # type: ignore[attr-defined]
    f"{__name__}.{locator.__name__}" for locator in (_InChosenFolder, _BesideSource, _InUserCache)
)
