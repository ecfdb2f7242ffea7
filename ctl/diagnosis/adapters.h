// SPDX-License-Identifier: GPL-2.0
// Judging adapters, this machine's or another's.
#pragma once

#include "devices/adapter.h"
#include "diagnosis/finding.h"
#include "policy/rule.h"

namespace nfsrdma {

// "port 1 is init (no subnet manager has configured it)"
std::string describe_port_state(const AdapterPort& port);

// One check for each port. Down ports are a finding only if no port at all is active: many an
// adapter has a second port with no cable.
void judge_ports(const std::vector<Adapter>& adapters, Diagnosis& diagnosis);

// The memory registration modes and sizes that `policy` leads to on an adapter.
std::vector<std::string> describe_capacity(const Adapter& adapter, const std::vector<Rule>& policy);

// Whether a client could mount through the adapter, and at what cost.
std::optional<Finding> judge_client_capacity(const Adapter& adapter,
                                             const std::vector<Rule>& policy);

Finding lack_of_adapters();
Finding lack_of_frwr(const Adapter& adapter, Severity severity, const std::string& outcome);

} // namespace nfsrdma
