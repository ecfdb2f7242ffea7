// SPDX-License-Identifier: GPL-2.0
// What `tune` says about a change beside making it: the dry run, the files' lines, and warnings.
#pragma once

#include "config/saved_tuning.h"
#include "netlink/client.h"
#include "report/tuning.h"

namespace nfsrdma::cli {

// Fills in the report as if the change were made, and `to_save` saved under `config_path`.
void preview_change(netlink::Client& client, const Rule& change, const std::optional<Rule>& to_save,
                    const std::string& config_path, TuningReport& report);

// Adds the configuration to the report: the draft's if there is one, or else that on disk.
void add_files(const TuningDraft* draft, const std::string& config_path, TuningReport& report);

// If the change reaches none of the connections.
void warn_if_unused(netlink::Client& client, const Rule& change,
                    const std::vector<Connection>& connections);

} // namespace nfsrdma::cli
