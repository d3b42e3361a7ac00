"""Kafka nodes that form one cluster on loopback."""

from contextlib import ExitStack, contextmanager

from deploy.local.kafka import Kafka


@contextmanager
def kafka_cluster(folder, count):
    """With three nodes or more, any one may fail. Each is a broker and a controller."""
    nodes = [Kafka(folder / f"kafka-{number}") for number in range(1, count + 1)]
    replicas = min(count, 3)
    shared = {
        "controller.quorum.voters": ",".join(
            f"{number}@{node.address('CONTROLLER')}" for number, node in enumerate(nodes, 1)
        ),
        "min.insync.replicas": replicas // 2 + 1,
        "offsets.topic.replication.factor": replicas,
        "offsets.topic.num.partitions": count,
        "transaction.state.log.replication.factor": replicas,
        "transaction.state.log.min.isr": replicas // 2 + 1,
        "transaction.state.log.num.partitions": count,
    }
    with ExitStack() as stack:
        for number, node in enumerate(nodes, 1):
            node.properties |= shared | {"node.id": number}
            stack.callback(node.kill)
            node.launch()
        for node in nodes:
            node.wait_until_ready(*nodes)
        yield nodes
