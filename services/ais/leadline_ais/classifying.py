"""Classifies an archive with a model on disk or on a running service."""

import os
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from leadline.terminal import progress
from leadline_ais.core.classifier.answers import Classification
from leadline_ais.core.classifier.model import Model
from leadline_ais.core.thinning import thin
from leadline_ais.core.tracks import Tracks
from leadline_ais.models import load_model
from leadline_ais.readers.archive import Archive

if TYPE_CHECKING:
    import grpc

# Small batches stay in the processor's cache, and let progress and Ctrl-C be prompt.
_BATCH_POSITIONS = 150_000
# The kernels release the GIL, but about a quarter of the work holds it.
_THREADS = min(os.cpu_count() or 1, 4)


class RemoteModel:
    """A running service's classifier. It is sent thinned tracks, which get the same answers."""

    def __init__(self, channel: "grpc.Channel") -> None:
        self._channel = channel
        self.version = ""

    def classify(self, tracks: Tracks, evidence: bool = True) -> list[Classification]:
        return self._ask(tracks, windows=False)

    def classify_windows(self, tracks: Tracks, evidence: bool = True) -> list[Classification]:
        return self._ask(tracks, windows=True)

    def _ask(self, tracks: Tracks, windows: bool) -> list[Classification]:
        from leadline_ais.remote import classify_remotely

        answers, self.version = classify_remotely(self._channel, thin(tracks), windows)
        return answers


@contextmanager
def open_classifier(folder: Path | None, server: str | None) -> Iterator[Model | RemoteModel]:
    if server is None:
        model = load_model(folder)
        with ThreadPoolExecutor(1) as thread:
            thread.submit(model.warm_up)  # the kernels load while the caller reads its input
            yield model
        return
    from leadline.channels import connect

    with connect("ais", server) as channel:
        yield RemoteModel(channel)


def classify_archive(
    archive: Archive, classifier: Model | RemoteModel, windows: bool
) -> list[Classification]:
    classify = classifier.classify_windows if windows else classifier.classify
    answers: list[Classification] = []
    pending: deque[Future[list[Classification]]] = deque()
    started = 0
    with progress("Classifying") as report, ThreadPoolExecutor(_THREADS) as threads:
        for tracks in archive.batches(_BATCH_POSITIONS):
            pending.append(threads.submit(classify, tracks))
            if len(pending) > _THREADS:
                answers += pending.popleft().result()
            started += len(tracks)
            report(started / len(archive.vessels), f"{started:,} vessels")
        return answers + [answer for batch in pending for answer in batch.result()]
