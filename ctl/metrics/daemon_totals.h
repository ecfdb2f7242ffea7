// SPDX-License-Identifier: GPL-2.0
// What nfsrdmad has seen since it started.
#pragma once

#include <map>

#include "model/names.h"

namespace nfsrdma {

struct DaemonTotals {
    std::map<std::pair<Role, unsigned>, uint64_t> endings; // by role and cause
    uint64_t events_lost = 0;
    bool config_applied = false;
};

} // namespace nfsrdma
