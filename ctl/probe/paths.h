// SPDX-License-Identifier: GPL-2.0
// The paths that a mount of a server takes, or would take.
#pragma once

#include "devices/adapter.h"
#include "model/connection.h"
#include "policy/rule.h"
#include "probe/network.h"

namespace nfsrdma {

struct PathSources {
    std::vector<Connection> connections;
    std::vector<Rule> policy;
    std::vector<InterfaceAddress> interfaces;
    std::vector<Adapter> adapters;
};

// Those that the kernel lists for the server's connections. If it lists none, those that the
// remote-addrs and local-addrs of the server's rule make. Never empty.
std::vector<ProbeTarget> paths_to(const Address& server, std::optional<uint16_t> port,
                                  const PathSources& sources);

} // namespace nfsrdma
