"""The option that chooses a classifier."""

from pathlib import Path
from typing import Annotated

import typer

ModelOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="A folder written by `train`, instead of the bundled model."),
]
