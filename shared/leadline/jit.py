"""numba's compiler with the project's options, typed so that mypy still checks a kernel's callers."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_DEFAULTS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy"}


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile a hot loop, cached on disk and without the GIL."""
    return cast("Callable[[Function], Function]", numba.njit(**_DEFAULTS | options))
