"""`python -m deploy.local`: what `make up`, `make down` and `make kafka` run."""

import signal
import sys
import tempfile
from pathlib import Path

import typer

from deploy.local.kafka import Kafka
from leadline.errors import LeadlineError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def main() -> None:
    """Run the stack as local processes on loopback."""
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))


@app.command(epilog="Example: python -m deploy.local kafka --port 19092")
def kafka(port: int = 9092) -> None:
    """Run an empty broker alone, until Ctrl-C."""
    with tempfile.TemporaryDirectory(prefix="leadline-") as folder, Kafka(Path(folder), port) as broker:
        print(f"LEADLINE_KAFKA_BOOTSTRAP={broker.bootstrap}", flush=True)
        signal.pause()


if __name__ == "__main__":
    try:
        app(prog_name="python -m deploy.local")
    except LeadlineError as error:
        sys.exit(f"leadline: {error}")
