"""Arrays and dataclasses: no gRPC, Kafka, metrics, files or progress bars."""
