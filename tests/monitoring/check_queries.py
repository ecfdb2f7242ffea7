#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""check_queries.py SCRAPE...

Has promtool run the dashboard's queries and the alert rules' selectors on the series of the
scrapes, one file for each host. Each must find something, with the labels that its legend names.
"""
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Iterator

MONITORING = Path(__file__).resolve().parents[2] / "etc/monitoring"


def input_series(scrape: Path) -> Iterator[dict[str, str]]:
    """Gauges stay as they are, and counters rise by their value each minute."""
    for line in scrape.read_text().splitlines():
        sample = re.fullmatch(r"(nfsrdma_\w+)(?:\{(.*)\})? (\S+)", line)
        if sample:
            name, labels, value = sample.groups("")
            step = value if name.endswith(("_total", "_bucket", "_sum", "_count")) else "0"
            yield {"series": f'{name}{{instance="{scrape.name}",{labels}}}',
                   "values": f"{float(value):f}+{float(step):f}x10"}


def dashboard_queries() -> Iterator[tuple[str, list[str]]]:
    dashboard = json.loads((MONITORING / "dashboard.json").read_text())
    for panel in dashboard["panels"]:
        for target in panel["targets"]:
            query = target["expr"].replace("$instance", ".*").replace("$__rate_interval", "5m")
            yield query, re.findall(r"\{\{(\w+)\}\}", target.get("legendFormat", ""))
    for variable in dashboard["templating"]["list"]:
        for metric, label in re.findall(r"label_values\((\w+), (\w+)\)", variable["query"]):
            yield metric, [label]


def alert_queries() -> Iterator[tuple[str, list[str]]]:
    """An alert finds nothing on a healthy host, so this takes its metrics one by one."""
    for rule in (MONITORING / "alerts.yml").read_text().split("- alert:")[1:]:
        selectors = re.findall(r"(nfsrdma_\w+)(\{.*?\})?", rule)
        for metric, matchers in selectors:
            yield metric, re.findall(r'(\w+)[=!]~?=?"', matchers)
        yield selectors[0][0], re.findall(r"\$labels\.(\w+)", rule)


def finds_something(query: str, labels: list[str]) -> dict[str, object]:
    expression = f"({query}) >= 0"
    for label in labels:
        mark = f"has_{label}"
        expression = (f'label_replace({expression}, "{mark}", "yes", "{label}", ".+")'
                      f' and on ({mark}) label_replace(vector(1), "{mark}", "yes", "", "")')
    return {"expr": f"count({expression}) > bool 0", "eval_time": "10m",
            "exp_samples": [{"labels": "{}", "value": 1}]}


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    checks = [finds_something(*query) for query in (*dashboard_queries(), *alert_queries())]
    series = [one for name in sys.argv[1:] for one in input_series(Path(name))]
    with tempfile.NamedTemporaryFile("w", suffix=".yml") as file:
        json.dump({"tests": [{"interval": "1m", "input_series": series,
                              "promql_expr_test": checks}]}, file)
        file.flush()
        return subprocess.run(["promtool", "test", "rules", file.name]).returncode


if __name__ == "__main__":
    sys.exit(main())
