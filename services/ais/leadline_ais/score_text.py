"""Scores as tables of text, for the terminal and for the report."""

from collections.abc import Mapping, Sequence
from typing import Any

from leadline.terminal import aligned

Scores = Mapping[str, Any]
Table = list[list[str]]
"""The first row is the header."""


def headline(scores: Scores) -> dict[str, str]:
    figures = {"Tracks": f"{scores['tracks']:,}"}
    if "macro_f1" in scores:
        figures["Macro-F1 (95% interval)"] = _with_interval(scores, "macro_f1")
        figures["Calibration error"] = f"{scores['calibration_error']:.3f}"
    figures["Given a gear"] = f"{scores['answered']:.1%}"
    if scores["answered"]:
        figures["Of those, right"] = f"{scores['right_of_answered']:.1%}"
    return figures


def class_table(scores: Scores) -> Table:
    rows = [
        [gear, f"{own['tracks']:,}", *(_with_interval(own, kind) for kind in ("precision", "recall", "f1"))]
        for gear, own in scores["by_class"].items()
    ]
    return [["Gear", "Tracks", "Precision", "Recall", "F1"], *rows]


def source_table(by_source: Mapping[str, Scores]) -> Table:
    rows = [
        [
            name,
            f"{scores['tracks']:,}",
            f"{scores['macro_f1']:.3f}" if len(scores.get("by_class", ())) > 1 else "",
            *(f"{share:.1%}" for share in (scores["right"], scores["wrong"], 1 - scores["answered"])),
        ]
        for name, scores in by_source.items()
    ]
    return [["Source", "Tracks", "Macro-F1", "Right", "Wrong", "Unknown"], *rows]


def held_out_sources(details: Mapping[str, Any]) -> dict[str, Scores]:
    return {source["name"]: source["scores"] for source in details["sources"] if source["scores"]}


def summary(scores: Scores, by_source: Mapping[str, Scores], classes: Sequence[str]) -> str:
    tables = [[list(figure) for figure in headline(scores).items()]]
    if "confusion" in scores:
        counts = ([gear, *map(str, row)] for gear, row in zip(classes, scores["confusion"], strict=True))
        tables += [class_table(scores), [["Confusion: true \\ likeliest", *classes], *counts]]
    if reasons := scores["unknown_reasons"]:
        tables.append([["Unknown because", "Tracks"], *([reason, f"{n:,}"] for reason, n in reasons.items())])
    if len(by_source) > 1:
        tables.append(source_table(by_source))
    return "\n\n".join(map(aligned, tables))


def training_summary(details: Mapping[str, Any], classes: Sequence[str]) -> str:
    unit = "harbours" if details["split"] == "harbour" else "vessels"
    return f"Scores on held-out {unit}\n\n{summary(details['scores'], held_out_sources(details), classes)}"


def overlap_warning(details: Mapping[str, Any], file_names: Sequence[str]) -> str:
    """A model keeps no ids, so the names of its files are the only sign that it saw these tracks."""
    seen = [name for name in file_names if name in details["files"]]
    if not seen:
        return ""
    return (
        f"This model was trained on a file named {seen[0]}, and scores on tracks that it saw flatter it. "
        "Its scores on held-out tracks are in its manifest and in the report."
    )


def _with_interval(scores: Scores, name: str) -> str:
    low, high = scores[f"{name}_interval"]
    return f"{scores[name]:.3f} ({low:.3f} to {high:.3f})"
