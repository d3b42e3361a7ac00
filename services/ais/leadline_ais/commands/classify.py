"""`leadline ais classify`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

import typer

from leadline.errors import InvalidInput
from leadline.terminal import ServerOption, note
from leadline_ais.commands.group import app
from leadline_ais.commands.inputs import Inputs, reads_positions
from leadline_ais.commands.model_option import ModelOption


@app.command(epilog="Example: leadline ais classify positions.csv --format csv --report fleet.html")
@reads_positions
def classify(
    inputs: Inputs,
    model: ModelOption = None,
    output_format: Annotated[Literal["text", "csv", "json"], typer.Option("--format")] = "text",
    windows: Annotated[
        bool, typer.Option("--windows", help="A row for each five days of track, instead of each vessel.")
    ] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="F.html", help="Also write a map of the fleet.")
    ] = None,
    server: ServerOption = None,
) -> None:
    """Tell which gear each vessel uses, with the evidence."""
    if model and server:
        raise InvalidInput("--model and --server exclude each other, as a service uses its own model")
    from leadline_ais import answer_output
    from leadline_ais.classifying import classify_archive, open_classifier

    with ExitStack() as stack:
        classifier = stack.enter_context(open_classifier(model, server))
        archive = stack.enter_context(inputs.archive())
        answers = classify_archive(archive, classifier, windows)
        if report:
            from leadline_ais.fleet_map.report import write_fleet_report

            by_vessel = classify_archive(archive, classifier, windows=False) if windows else answers
            write_fleet_report(report, archive.batches(), by_vessel, classifier)
            note(f"Wrote {report}")
    if output_format == "json":
        answer_output.print_json(answers, classifier.version)
    elif output_format == "csv":
        answer_output.print_csv(answers)
    else:
        answer_output.print_text(answers, windows)
