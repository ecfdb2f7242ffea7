// SPDX-License-Identifier: GPL-2.0
#include "commands/tune_review.h"

#include <fmt/core.h>

#include "config/review.h"

namespace nfsrdma::cli {
namespace {

void warn(const std::vector<std::string>& sentences) {
    for (const std::string& sentence : sentences) {
        fmt::print(stderr, "nfsrdmactl: warning: {}\n", sentence);
    }
}

} // namespace

void preview_change(netlink::Client& client, const Rule& change, const std::optional<Rule>& to_save,
                    const std::string& config_path, TuningReport& report) {
    const std::vector<Rule> before = client.policy();
    report.policy = policy_after(before, change);
    require_consent(report.policy);
    report.connections = client.connections();
    report.effects = find_effects(before, report.policy, report.connections);
    std::optional<TuningDraft> draft;
    if (to_save) {
        draft.emplace(config_path, *to_save);
    }
    add_files(draft ? &*draft : nullptr, config_path, report);
}

void add_files(const TuningDraft* draft, const std::string& config_path, TuningReport& report) {
    if (draft != nullptr) {
        warn(draft->clashes);
        report.saved_to = draft->file.path;
        report.files = draft->config;
        return;
    }
    // Bad files must not stand in the way of tuning that is not saved.
    try {
        report.files = load_config(config_path);
    } catch (const Error&) {
        warn({"the configuration files cannot be used; 'nfsrdmad --check' says why"});
    }
}

void warn_if_unused(netlink::Client& client, const Rule& change,
                    const std::vector<Connection>& connections) {
    warn(remark_on_rules({change}, {connections, !client.listeners().empty()}));
}

} // namespace nfsrdma::cli
