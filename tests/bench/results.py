# SPDX-License-Identifier: GPL-2.0
"""From the guests' samples to the document in build/bench.json."""

import statistics
from collections import defaultdict
from typing import Any

Record = dict[str, Any]

METERS = ("instructions", "work_requests", "doorbells", "signalled", "registrations",
          "invalidations")


def per_io(sample: Record) -> Record:
    """The difference between a long run and the shortest one, for each extra I/O."""
    run, start = sample["run"], sample["start"]
    ios = run["ios"] - start["ios"]
    if ios <= 0:
        raise ValueError(f"{sample['workload']} on {sample['setup']} made no progress")
    figures = {f"{meter}_per_io": round((run[meter] - start[meter]) / ios, 2) for meter in METERS}
    return figures | {"ios_counted": ios}


def medians(samples: list[Record]) -> Record:
    figures: Record = {}
    for name in ("iops", "latency_us"):
        values = [sample[name] for sample in samples]
        figures[name] = round(statistics.median(values), 1)
        figures[f"{name}_range"] = [round(min(values), 1), round(max(values), 1)]
    return figures


def without(sample: Record, *keys: str) -> Record:
    return {key: value for key, value in sample.items() if key not in keys}


def gather(samples: list[Record]) -> Record:
    workloads: Record = defaultdict(lambda: defaultdict(dict))
    mixed: Record = defaultdict(dict)
    document: Record = {"workloads": workloads, "mixed": mixed, "memory": {},
                        "rails": [], "rail_cuts": [], "outages": []}
    timed: dict[tuple[str, str], list[Record]] = defaultdict(list)

    for sample in samples:
        part, setup = sample["part"], sample["setup"]
        if part == "cost":
            workloads[sample["workload"]][setup] |= per_io(sample)
        elif part == "mixed":
            mixed[sample["workload"]][setup] = per_io(sample)
        elif part == "clock":
            timed[sample["workload"], setup].append(sample)
        elif part == "memory":
            document["memory"][setup] = without(sample, "part", "setup")
        else:
            document[part].append(without(sample, "part"))
    for (workload, setup), rounds in timed.items():
        workloads[workload][setup] |= medians(rounds)
    return document
