// SPDX-License-Identifier: GPL-2.0
// Settings that are each valid, but contradict one another or are of no use on this machine.
#pragma once

#include "config/config.h"
#include "model/connection.h"

namespace nfsrdma {

// A sentence for each section with a contradiction, starting with FILE:LINE.
std::vector<std::string> find_contradictions(const Config& config);

// Throws InputError if the change sets a key to a value that contradicts another.
void require_consistent(const std::vector<Rule>& policy, const Rule& change);

// Throws InputError, as the kernel would refuse it, for memreg=physical without allow-unsafe.
void require_consent(const std::vector<Rule>& policy);

struct HostUse {
    const std::vector<Connection>& connections;
    bool serves = false; // nfsd has an RDMA listener
};

// A sentence for each rule that reaches no connection. The second starts them with FILE:LINE.
std::vector<std::string> remark_on_rules(const std::vector<Rule>& rules, const HostUse& use);
std::vector<std::string> remark_on_config(const Config& config, const HostUse& use);

} // namespace nfsrdma
