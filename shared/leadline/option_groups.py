"""Options that several commands take, declared once."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

Command = Callable[..., None]


def option_group(build: Callable[..., object]) -> Callable[[Command], Command]:
    """A decorator that gives a command the parameters of `build`, and its result as the first argument."""
    shared = inspect.signature(build).parameters

    def decorate(command: Command) -> Command:
        _, *own = inspect.signature(command).parameters.values()

        @functools.wraps(command)
        def run(**values: Any) -> None:
            command(build(**{name: values.pop(name) for name in shared}), **values)

        parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared.values())]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate
