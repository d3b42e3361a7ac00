"""Watches the whole group's offsets: for health, for lag, and to know what every worker has got through."""

import threading
import time
from typing import NamedTuple

from kafka import KafkaAdminClient, TopicPartition
from kafka.admin import OffsetSpec

from leadline.errors import Unavailable
from leadline_ais.settings import KafkaSettings
from leadline_ais.stream import metrics
from leadline_ais.stream.clients import open_admin

_PERIOD_S = 0.5
_PATIENCE_S = 5.0
_FEED_TIMEOUT_S = 600.0
_MAX_SAMPLES = 1000

Offsets = dict[TopicPartition, int]


class Sample(NamedTuple):
    """Where a topic ended at one time, and the times up to which the steps before had then been finished."""

    time_s: float
    ends: Offsets
    decoded_s: float = 0.0
    routed_s: float = 0.0


class Backlog:
    """The samples of a topic that its group has not yet got past."""

    def __init__(self) -> None:
        self._samples: list[Sample] = []
        self.passed = Sample(0.0, {})

    def update(self, sample: Sample, committed: Offsets) -> tuple[int, float]:
        """Return the lag in records and in seconds."""
        self._samples.append(sample)
        while self._samples and _unread(self._samples[0].ends, committed) == 0:
            self.passed = self._samples.pop(0)
        if len(self._samples) > _MAX_SAMPLES:
            del self._samples[1::2]
        return _unread(sample.ends, committed), sample.time_s - (self._samples or [sample])[0].time_s


class Monitor:
    """Its times are `time.monotonic()`, so no producer's clock can mislead it."""

    def __init__(self, settings: KafkaSettings, stopping: threading.Event) -> None:
        self._settings, self._stopping = settings, stopping
        self._raw, self._positions = Backlog(), Backlog()
        self._answered_s = self._fed_s = -float("inf")
        self._ends: Offsets = {}

    @property
    def is_connected(self) -> bool:
        return time.monotonic() - self._answered_s < _PATIENCE_S

    @property
    def is_feed_alive(self) -> bool:
        return time.monotonic() - self._fed_s < _FEED_TIMEOUT_S

    @property
    def settled_s(self) -> float:
        """All that Kafka held at this time has been decoded, moved to its vessel's partition and taken in."""
        return self._positions.passed.routed_s

    def run(self) -> None:
        try:
            with open_admin(self._settings) as admin:
                while not self._stopping.is_set():
                    self._sample(admin)
                    self._stopping.wait(_PERIOD_S)
        finally:
            self._answered_s = -float("inf")
            metrics.LAG_RECORDS.clear()
            metrics.LAG_SECONDS.clear()

    def _sample(self, admin: KafkaAdminClient) -> None:
        settings, now_s = self._settings, time.monotonic()
        partitions = _partitions(admin, [settings.raw_topic, settings.positions_topic])
        latest = admin.list_partition_offsets(dict.fromkeys(partitions, OffsetSpec.LATEST))
        groups = admin.list_group_offsets([settings.group_of(stage) for stage in metrics.STAGES])
        committed = {partition: at.offset for group in groups.values() for partition, at in group.items()}
        raw, positions = (
            {partition: end.offset for partition, end in latest.items() if partition.topic == topic}
            for topic in (settings.raw_topic, settings.positions_topic)
        )
        # These two were known before the ends above were read, so those ends cover what they caused.
        sample = Sample(now_s, positions, self._raw.passed.time_s, self._positions.passed.decoded_s)
        lags = self._raw.update(Sample(now_s, raw), committed), self._positions.update(sample, committed)
        for stage, (records, seconds) in zip(metrics.STAGES, lags, strict=True):
            metrics.LAG_RECORDS.labels(stage).set(records)
            metrics.LAG_SECONDS.labels(stage).set(seconds)
        if self._ends and positions != self._ends:
            self._fed_s = now_s
        self._ends, self._answered_s = positions, time.monotonic()


def _partitions(admin: KafkaAdminClient, topics: list[str]) -> list[TopicPartition]:
    described = {topic["name"]: topic["partitions"] for topic in admin.describe_topics(topics)}
    if missing := [name for name in topics if not described.get(name)]:
        raise Unavailable(f"the topic {missing[0]} is gone; a restart of the service creates it again")
    return [TopicPartition(name, each["partition_index"]) for name in topics for each in described[name]]


def _unread(ends: Offsets, committed: Offsets) -> int:
    return sum(max(end - max(committed.get(partition, 0), 0), 0) for partition, end in ends.items())
