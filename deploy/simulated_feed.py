"""Feeds a simulated fleet to `ais.raw` as a platform would: its last five days at once, then live."""

import time
from datetime import UTC, datetime

import numpy as np
import polars as pl

from leadline.terminal import note
from leadline.units import DAY_S
from leadline_ais.core.simulated_fleet import simulate_fleet
from leadline_ais.settings import KafkaSettings
from leadline_ais.stream.clients import open_producer
from leadline_ais.stream.topics import ensure_topics

_VESSELS = 60
_PAST_DAYS, _LIVE_DAYS = 5, 14
_INTERVAL_S = 180
_REPORTS_A_RECORD = 1000


def simulate_reports(now_s: int) -> pl.DataFrame:
    end_s = now_s + _LIVE_DAYS * DAY_S
    tracks = simulate_fleet(
        _VESSELS, days=_PAST_DAYS + _LIVE_DAYS, interval_s=_INTERVAL_S, end_s=end_s
    ).tracks
    # Each run sails other voyages, which under the same ids would look like two vessels sharing one.
    run = f"{datetime.fromtimestamp(now_s, UTC):%d%H%M}"
    vessels = pl.DataFrame(
        [(f"{vessel.id}-{run}", vessel.name, vessel.ship_type) for vessel in tracks.vessels],
        schema=["vessel_id", "name", "ship_type"],
        orient="row",
    )[np.repeat(np.arange(len(tracks)), np.diff(tracks.offsets))]
    return vessels.with_columns(
        timestamp=tracks.time_s, lat=tracks.lat, lon=tracks.lon, sog=tracks.sog_kn, cog=tracks.cog_deg
    ).sort("timestamp")


def feed() -> None:
    kafka = KafkaSettings.load()
    ensure_topics(kafka)
    reports = simulate_reports(int(time.time()))
    note(f"Feeding {_VESSELS} simulated vessels for {_LIVE_DAYS} days")
    with open_producer(kafka) as producer:
        while not reports.is_empty():
            due = min(reports["timestamp"].search_sorted(int(time.time()), side="right"), _REPORTS_A_RECORD)
            if due:
                lines = reports.head(due).write_ndjson().encode()
                # One key keeps the feed in one partition, and so in order.
                sent = producer.send(kafka.raw_topic, lines, b"simulated")
                producer.flush()
                sent.get()
                reports = reports.slice(due)
            else:
                time.sleep(1)


if __name__ == "__main__":
    feed()
