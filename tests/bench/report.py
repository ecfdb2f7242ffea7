# SPDX-License-Identifier: GPL-2.0
"""Writes bench.json, bench.md and bench.svg from the benchmark's samples."""

import argparse
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

import chart
import results
import targets
from results import Record

SETUPS = ("nfsrdma", "stock", "stock-tuned")


def table(title: str, header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    cells = [[str(cell) for cell in row] for row in (header, *rows)]
    if len(cells) == 1:
        return ""
    widths = [max(map(len, column)) for column in zip(*cells)]
    cells.insert(1, ["-" * width for width in widths])
    lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells]
    return "\n".join([f"## {title}", "", *lines, "", ""])


def by_setup(title: str, workloads: Record, show: Callable[[Record], str],
             setups: tuple[str, ...] = SETUPS) -> str:
    return table(title, ("Workload", *setups),
                 ((name, *(show(figures[setup]) for setup in setups))
                  for name, figures in workloads.items()))


def having(workloads: Record, figure: str) -> Record:
    return {name: setups for name, setups in workloads.items() if figure in setups["nfsrdma"]}


def instructions(figures: Record) -> str:
    return f"{figures['instructions_per_io'] / 1000:,.1f}"


def work(figures: Record) -> str:
    return ", ".join(f"{round(figures[f'{meter}_per_io'], 1) + 0:g}"
                     for meter in results.METERS[1:])


def spread(figure: str) -> Callable[[Record], str]:
    return lambda figures: "{:,.0f} ({:,.0f} to {:,.0f})".format(
        figures[figure], *figures[f"{figure}_range"])


def tables(document: Record) -> Iterator[str]:
    counted = having(document["workloads"], "instructions_per_io")
    timed = having(document["workloads"], "iops")
    yield by_setup("Thousands of instructions for each I/O", counted, instructions)
    yield by_setup("Work requests, doorbells, signalled, registrations, local invalidations",
                   counted, work)
    yield by_setup("Thousands of instructions in two guests, as client/server", document["mixed"],
                   instructions, ("stock", "nfsrdma/stock", "stock/nfsrdma"))
    yield by_setup("Wall-clock IOPS: median and range", timed, spread("iops"))
    yield by_setup("Mean latency in microseconds: median and range", timed, spread("latency_us"))
    yield table("KiB for an unloaded connection", ("Transport", "Client", "Server"),
                ((setup, *kib.values()) for setup, kib in document["memory"].items()))
    yield table("Two rate-limited rails against one", ("Client/server", "Workload", "Gain"),
                ((*run, f"{gain:.2f}")
                 for run, gain in targets.rail_gains(document["rails"]).items()))
    yield table("A lost rail", ("Client/server", "NFS", "Rail", "Fault", "Longest stall, ms"),
                (cut.values() for cut in document["rail_cuts"]))
    yield table("Outages", ("Transport", "Outage, s", "Resumed after, ms"),
                (outage.values() for outage in document["outages"]))
    yield table("Targets missed", ("Target", "Measured", "Limit"),
                ((target["name"], f"{target['measured']:.4g}", target["limit"])
                 for target in document["targets"] if not target["met"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("samples", type=Path, nargs="+")
    arguments = parser.parse_args()
    document = results.gather([json.loads(line) for path in arguments.samples
                               for line in path.read_text().splitlines()])
    judged = list(targets.judge(document))
    document["targets"] = [asdict(target) | {"met": target.met} for target in judged]

    report = "".join(tables(document))
    report += f"{sum(target.met for target in judged)} of {len(judged)} targets met.\n"
    print(report, end="")
    (arguments.directory / "bench.md").write_text(report)
    (arguments.directory / "bench.json").write_text(json.dumps(document, indent=1) + "\n")
    (arguments.directory / "bench.svg").write_text(
        chart.draw(having(document["workloads"], "instructions_per_io")))


if __name__ == "__main__":
    main()
