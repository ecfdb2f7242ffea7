// SPDX-License-Identifier: GPL-2.0
// What `nfsrdmactl tune` prints.
#pragma once

#include "config/config.h"
#include "model/connection.h"
#include "output/json.h"
#include "policy/preview.h"

namespace nfsrdma {

struct TuningReport {
    Scope scope;
    std::vector<Rule> policy;
    uint32_t changed_keys = 0;
    std::vector<Connection> connections; // those in the scope
    std::vector<uint32_t> reconnected;
    std::optional<std::string> saved_to;
    Config files; // empty if they cannot be read
    // Of a dry run, in which `policy` and `saved_to` are what would be.
    std::optional<std::vector<Effect>> effects;
    bool now = false;
};

// Valid as a configuration file. After a change it holds just the keys that changed.
std::string render_tuning(const TuningReport& report);
Json tuning_json(const TuningReport& report);

} // namespace nfsrdma
