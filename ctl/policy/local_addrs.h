// SPDX-License-Identifier: GPL-2.0
// What the entries of local-addrs and withhold-addrs name on this machine.
#pragma once

#include <string>
#include <vector>

#include "devices/adapter.h"
#include "policy/rule.h"
#include "probe/network.h"

namespace nfsrdma {

// Whether an address, a subnet, or a pattern for interfaces and RDMA devices names `own`.
bool entry_matches(const std::string& entry, const InterfaceAddress& own,
                   const std::vector<Adapter>& adapters);

// A sentence for each entry that matches no address, with the nearest one that does.
std::vector<std::string> describe_unmatched(const std::vector<std::string>& entries,
                                            const std::vector<InterfaceAddress>& addresses,
                                            const std::vector<Adapter>& adapters);

// The same for every list in `rules`, on this machine as it is now.
std::vector<std::string> describe_unmatched_entries(const std::vector<Rule>& rules);

} // namespace nfsrdma
