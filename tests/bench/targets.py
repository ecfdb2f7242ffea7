# SPDX-License-Identifier: GPL-2.0
"""The figures that nfsrdma aims for, and whether a run met them."""

from collections.abc import Iterator
from dataclasses import dataclass

from results import Record

INSTRUCTIONS = "instructions_per_io"
GAINS = {"write-4k-qd1": 1.35, "read-4k-qd1": 1.15, "getattr": 1.15}
TOLERANCE = 1.02


@dataclass
class Target:
    name: str
    measured: float
    limit: float
    at_least: bool = False

    @property
    def met(self) -> bool:
        return self.measured >= self.limit if self.at_least else self.measured <= self.limit


def work_targets(name: str, ours: Record) -> Iterator[Target]:
    # Keepalives, and the calls that open a file, blur the counts in the second decimal.
    limits: dict[str, float] = {}
    if "-4k-" in name or "-8k-" in name:
        limits = {"work_requests": 2, "registrations": 0}
    elif "-1m-" in name:
        limits = {"work_requests": 12, "registrations": 1, "invalidations": 0}
    for meter, limit in limits.items():
        yield Target(f"{name}: {meter}", round(ours[f"{meter}_per_io"], 1), limit)


def cost_targets(name: str, setups: Record) -> Iterator[Target]:
    cost = {setup: figures[INSTRUCTIONS] for setup, figures in setups.items()}
    yield from work_targets(name, setups["nfsrdma"])
    if name in GAINS:
        yield Target(f"{name}: instructions, stock / nfsrdma", cost["stock"] / cost["nfsrdma"],
                     GAINS[name], at_least=True)
    yield Target(f"{name}: instructions, nfsrdma / the better stock",
                 cost["nfsrdma"] / min(cost["stock"], cost["stock-tuned"]), TOLERANCE)


def rail_gains(rails: list[Record]) -> dict[tuple[str, str], float]:
    iops = {(run["setup"], run["workload"], run["rails"]): run["iops"] for run in rails}
    return {(setup, workload): rate / iops[setup, workload, 1]
            for (setup, workload, count), rate in iops.items() if count == 2}


def judge(document: Record) -> Iterator[Target]:
    for name, setups in document["workloads"].items():
        if INSTRUCTIONS in setups["nfsrdma"]:
            yield from cost_targets(name, setups)
    for name, setups in document["mixed"].items():
        for setup in sorted(setups.keys() - {"stock"}):
            yield Target(f"{name}: instructions, {setup} against stock at both ends",
                         setups[setup][INSTRUCTIONS] / setups["stock"][INSTRUCTIONS], TOLERANCE)
    if memory := document["memory"]:
        yield Target("server KiB for an unloaded connection", memory["nfsrdma"]["server_kib"],
                     memory["stock"]["server_kib"])
    for (setup, workload), gain in rail_gains(document["rails"]).items():
        yield Target(f"{workload} on {setup}: two rails / one", gain, 1.8, at_least=True)
    for cut in document["rail_cuts"]:
        yield Target(f"stall in ms, {cut['fault']}, rail {cut['rail']}, "
                     f"NFS {cut['version']} on {cut['setup']}",
                     cut["stall_ms"], 3000)
    for outage in document["outages"]:
        if outage["setup"] == "nfsrdma":
            yield Target(f"ms to resume after {outage['outage_s']} s", outage["resumed_ms"], 1000)
