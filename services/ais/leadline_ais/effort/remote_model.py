"""A running service's classifier, in the shape that a review needs."""

from dataclasses import dataclass

import grpc

from leadline_ais.core.answers import Classification
from leadline_ais.core.tracks import Tracks
from leadline_ais.remote import classify_remotely


@dataclass(frozen=True)
class RemoteModel:
    channel: grpc.Channel

    def classify(self, tracks: Tracks, evidence: bool = True) -> list[Classification]:
        return classify_remotely(self.channel, tracks)[0]
