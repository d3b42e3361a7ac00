"""Creates the topics that are missing, and checks the ones that the state depends on."""

from collections.abc import Mapping

from kafka import KafkaAdminClient
from kafka.admin import ConfigResource, ConfigResourceType
from kafka.errors import TopicAlreadyExistsError, for_code

from leadline.errors import FailedPrecondition, Unavailable
from leadline.units import DAY_S, HOUR_S, MEGABYTE
from leadline_ais.settings import KafkaSettings
from leadline_ais.stream.clients import kafka_errors, open_admin

_WEEK = {"retention.ms": str(7 * DAY_S * 1000)}
_MONTH = {"retention.ms": str(30 * DAY_S * 1000)}
# Only closed segments are compacted, and each worker reads these topics whole when it starts.
_COMPACTED = {
    "cleanup.policy": "compact",
    "segment.ms": str(HOUR_S * 1000),
    "min.cleanable.dirty.ratio": "0.2",
}
# The workers delete what they no longer need of their log, and nothing else may.
_KEPT = {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}


def ensure_topics(settings: KafkaSettings) -> int:
    """Return the number of partitions that the fleet is spread over."""
    with kafka_errors(settings), open_admin(settings) as admin:
        existing, replicas = set(admin.list_topics()), settings.replication_factor or _replicas(admin)

        def ensure(partitions: int, configs: dict[str, dict[str, str]]) -> None:
            layout = {"num_partitions": partitions, "replication_factor": replicas}
            missing = {name: layout | {"configs": configs[name]} for name in configs.keys() - existing}
            if missing:
                _create(admin, missing)
            admin.wait_for_topics(configs)

        ensure(1, {settings.control_topic: _COMPACTED, settings.dead_letter_topic: _WEEK})
        ensure(settings.partitions, {settings.raw_topic: _WEEK, settings.positions_topic: _WEEK})
        partitions = _partition_count(admin, settings.positions_topic)
        per_vessel = {
            settings.state_topic: _KEPT | {"segment.bytes": str(64 * MEGABYTE)},
            settings.classifications_topic: _COMPACTED,
            settings.events_topic: _MONTH,
        }
        ensure(partitions, per_vessel)
        if (logs := _partition_count(admin, settings.state_topic)) != partitions:
            raise FailedPrecondition(
                f"{settings.positions_topic} has {partitions} partitions and {settings.state_topic} has "
                f"{logs}; they must match, and neither can grow once it is in use"
            )
        _require_configs(admin, settings.state_topic, _KEPT)
        _require_configs(admin, settings.control_topic, {"cleanup.policy": "compact"})
        return partitions


def _replicas(admin: KafkaAdminClient) -> int:
    """The brokers' own default, -1, is one replica unless it was changed, however many they are."""
    return 3 if len(admin.describe_cluster()["brokers"]) >= 3 else -1


def _create(admin: KafkaAdminClient, topics: Mapping[str, Mapping[str, object]]) -> None:
    for topic in admin.create_topics(topics, raise_errors=False)["topics"]:
        # Workers that start together race to create them.
        if topic["error_code"] not in (0, TopicAlreadyExistsError.errno):
            cause = topic["error_message"] or for_code(topic["error_code"]).message
            raise FailedPrecondition(f"cannot create the topic {topic['name']}: {cause}")


def _partition_count(admin: KafkaAdminClient, topic: str) -> int:
    return len(admin.describe_topics([topic])[0]["partitions"])


def _require_configs(admin: KafkaAdminClient, topic: str, required: dict[str, str]) -> None:
    resource = ConfigResource(ConfigResourceType.TOPIC, topic, list(required))
    configs = admin.describe_configs([resource], config_filter="all")["topic"][topic]
    if not configs:  # kafka-python drops the broker's reason
        raise Unavailable(
            f"Kafka does not show the configuration of {topic}; is DescribeConfigs allowed on it?"
        )
    for name, value in required.items():
        if (actual := configs[name]["value"]) != value:
            raise FailedPrecondition(
                f"the topic {topic} has {name}={actual}, which would lose state; set it to {value}"
            )
