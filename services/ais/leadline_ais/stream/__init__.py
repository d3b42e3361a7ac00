"""The Kafka stream: decodes `ais.raw`, keeps a window for each vessel, and publishes answers and events."""
