// SPDX-License-Identifier: GPL-2.0
// What a change of policy would do, worked out without asking the kernel to make it.
#pragma once

#include "model/connection.h"
#include "policy/rule.h"

namespace nfsrdma {

// One key that would get another value, on the connections for which that is the same change.
struct Effect {
    unsigned key = 0;
    Value from;
    Value to;
    bool needs_reconnect = false;
    std::vector<uint32_t> connection_ids;
};

// The policy that the modules would report after the change.
std::vector<Rule> policy_after(std::vector<Rule> policy, const Rule& change);

std::vector<Effect> find_effects(const std::vector<Rule>& before, const std::vector<Rule>& after,
                                 const std::vector<Connection>& connections);

// The scope that holds just the connection's peer.
Scope scope_of(const Connection& connection);

} // namespace nfsrdma
