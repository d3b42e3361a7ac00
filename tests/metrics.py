"""Reads a running process's Prometheus metrics."""

from urllib.request import urlopen

from prometheus_client.parser import text_string_to_metric_families


def metric(service, name, **labels):
    """The sum of the service's samples with this name and these labels, or None if there are none."""
    with urlopen(f"http://127.0.0.1:{service.metrics_port}/metrics") as page:
        lines = [line for line in page.read().decode().splitlines() if line.startswith(name)]
    values = [
        sample.value
        for family in text_string_to_metric_families("\n".join(lines))
        for sample in family.samples
        if sample.name == name and labels.items() <= sample.labels.items()
    ]
    return sum(values) if values else None
