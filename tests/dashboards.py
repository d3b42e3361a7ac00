"""The committed dashboards' queries, with Grafana's variables and macros filled in as it would."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parents[1]
DASHBOARDS = CHECKOUT / "deploy" / "grafana" / "dashboards"


class Query(NamedTuple):
    panel: dict
    target: dict

    @property
    def title(self):
        return self.panel["title"]

    def sql(self, from_s, to_s, gear="all", vessel=""):
        start, end = (f"'{datetime.fromtimestamp(at_s, UTC):%Y-%m-%dT%H:%M:%SZ}'" for at_s in (from_s, to_s))
        values = {"gear": gear, "vessel": vessel}
        text = re.sub(
            r"\$\{(\w+):sqlstring}",
            lambda match: "'{}'".format(values[match[1]].replace("'", "''")),
            self.target["rawSql"],
        )
        text = re.sub(r"\$__timeFilter\((\w+)\)", rf"\1 BETWEEN {start} AND {end}", text)
        return text.replace("$__timeFrom()", start).replace("$__timeTo()", end)

    def promql(self):
        return self.target["expr"].replace("$__rate_interval", "1m")


def read_dashboard(name):
    return json.loads((DASHBOARDS / f"{name}.json").read_text())


def queries(datasource):
    """Those of every dashboard that go to `postgres` or to `prometheus`."""
    return [
        Query(panel, target)
        for file in sorted(DASHBOARDS.iterdir())
        for panel in read_dashboard(file.stem)["panels"]
        for target in panel.get("targets", [])
        if target["datasource"]["uid"] == f"leadline-{datasource}"
    ]
