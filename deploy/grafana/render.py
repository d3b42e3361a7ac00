"""Each dashboard as the JSON file that Grafana provisions."""

import json
from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from deploy.grafana.fleet import fleet
from deploy.grafana.pipeline import pipeline
from deploy.grafana.services import services

FOLDER = Path(__file__).with_name("dashboards")


def render_dashboards() -> dict[str, str]:
    files = {}
    for make in (fleet, pipeline, services):
        dashboard = make().build()
        for number, panel in enumerate(dashboard.panels or [], start=1):
            panel.id_val = number
        files[f"{make.__name__}.json"] = (
            json.dumps(dashboard, cls=JSONEncoder, indent=2, sort_keys=True) + "\n"
        )
    return files
