"""numba's three cache locations, each judging a kernel's freshness by all of its service's core."""

import hashlib
from functools import cache
from pathlib import Path

from numba.core import caching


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


class InChosenFolder(_WholeCore, caching.UserProvidedCacheLocator): ...


class BesideSource(_WholeCore, caching.InTreeCacheLocator): ...


class InUserCache(_WholeCore, caching.UserWideCacheLocator): ...
