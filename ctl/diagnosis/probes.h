// SPDX-License-Identifier: GPL-2.0
// Judging what probes saw.
#pragma once

#include "devices/adapter.h"
#include "diagnosis/finding.h"
#include "probe/network.h"

namespace nfsrdma {

// This machine's side of the paths.
struct LocalNetwork {
    std::vector<Adapter> adapters;
    std::vector<InterfaceAddress> interfaces;
};

// Adds a finding for each path that failed, and notes on what was not tested. A probe that
// this machine prevented, or that ran out of time, gets only a note.
void judge_probes(const std::vector<ProbeResult>& results, const LocalNetwork& network,
                  Diagnosis& diagnosis);

// A failure's own text, with the size that it happened at.
std::string describe_failure(const ProbeResult& result, const ProbeStep& step);

} // namespace nfsrdma
