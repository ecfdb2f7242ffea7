// SPDX-License-Identifier: GPL-2.0
// What the modules' sizing function makes of an adapter.
#pragma once

#include <nfsrdma/sizing.h>

#include "devices/adapter.h"
#include "policy/rule.h"

namespace nfsrdma {

struct Capacity {
    Role role = NFSRDMA_ROLE_CLIENT;
    nfsrdma_memreg memreg = NFSRDMA_MEMREG_AUTO; // the mode that was tried; a server has no choice
    bool chosen = false;                         // the one that the policy leads to
    unsigned refusal = NFSRDMA_CAUSE_NONE;
    nfsrdma_sizing sizing{};

    [[nodiscard]] bool supported() const { return refusal == NFSRDMA_CAUSE_NONE; }
};

// A client in each mode, then a server, under the policy's settings for all peers.
// Userspace cannot see how many pages a fast registration holds, so it is taken to be enough.
std::vector<Capacity> estimate_capacity(const Adapter& adapter, const std::vector<Rule>& policy);

} // namespace nfsrdma
