"""numba's compiler with the project's options, typed so that mypy still checks a kernel's callers."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import config

Function = TypeVar("Function", bound=Callable[..., Any])

_DEFAULTS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy"}

config.CACHE_LOCATOR_CLASSES = ",".join(  # type: ignore[attr-defined]
    f"leadline.kernel_cache.{locator}" for locator in ("InChosenFolder", "BesideSource", "InUserCache")
)


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile a hot loop, cached on disk and without the GIL."""
    return cast("Callable[[Function], Function]", numba.njit(**_DEFAULTS | options))
