"""Records on their way to Kafka, and the counts that stand only once they are there."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from kafka import KafkaProducer

from leadline_ais.stream.clients import DELIVERY_TIMEOUT_S

if TYPE_CHECKING:
    import prometheus_client


class Outgoing(NamedTuple):
    topic: str
    partition: int | None
    """None leaves it to the key."""
    key: bytes | None
    value: bytes | None


@dataclass
class Outbox:
    records: list[Outgoing] = field(default_factory=list)
    counts: Counter["prometheus_client.Counter"] = field(default_factory=Counter)
    first_offsets: dict[tuple[str, int], int] = field(default_factory=dict)
    """After `deliver`, where the records for each topic and partition begin; `end_offsets` is past them."""
    end_offsets: dict[tuple[str, int], int] = field(default_factory=dict)

    def add(self, topic: str, partition: int | None, key: bytes | None, value: bytes | None) -> None:
        self.records.append(Outgoing(topic, partition, key, value))

    def deliver(self, producer: KafkaProducer) -> None:
        """Return once the brokers have acknowledged every record."""
        futures = [
            producer.send(topic, value, key, partition=partition)
            for topic, partition, key, value in self.records
        ]
        producer.flush(DELIVERY_TIMEOUT_S)
        for future in futures:
            written = future.get(DELIVERY_TIMEOUT_S)
            self.first_offsets.setdefault((written.topic, written.partition), written.offset)
            self.end_offsets[written.topic, written.partition] = written.offset + 1

    def report_counts(self) -> None:
        for metric, count in self.counts.items():
            metric.inc(count)
