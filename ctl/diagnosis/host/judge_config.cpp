// SPDX-License-Identifier: GPL-2.0
// The configuration files, and whether they are what runs.
#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "diagnosis/host/judge.h"
#include "policy/host_names.h"

namespace nfsrdma {
namespace {

constexpr const char* reload = "'systemctl reload-or-restart nfsrdmad'";

const Value* running_value(const std::vector<Rule>& policy, const Scope& scope, unsigned key) {
    for (const Rule& rule : policy) {
        if (rule.scope == scope && rule.source >= NFSRDMA_SOURCE_DEFAULT &&
            rule.settings.contains(key)) {
            return &rule.settings.at(key);
        }
    }
    return nullptr;
}

void compare_with_running(const Config& config, const HostFacts& facts, Diagnosis& diagnosis) {
    Finding finding{
        .cause = NFSRDMA_CAUSE_BAD_CONFIG,
        .severity = Severity::warning,
        .summary = "the configuration files differ from what runs",
        .fix = fmt::format(
            "Apply the files with {}, or keep what runs with 'nfsrdmactl tune --save'.", reload)};
    for (const auto& [scope, keys] : config.origins) {
        for (const auto& [key, origins] : keys) {
            const Origin& wanted = origins.back();
            const Value* running = running_value(facts.policy, scope, key);
            // What runs has the addresses that a host name had when it was applied.
            if (running != nullptr &&
                (*running == wanted.value || has_host_names(key, wanted.value))) {
                continue;
            }
            add_evidence(finding,
                         fmt::format("{} sets {}={} for {}, and {}", wanted.place, key_name(key),
                                     format_value(key, wanted.value), scope.to_string(),
                                     running != nullptr ? format_value(key, *running) + " runs"
                                                        : "that is not applied"));
        }
    }
    if (!finding.evidence.empty()) {
        diagnosis.findings.push_back(finding);
    }
}

} // namespace

void judge_config(const HostFacts& facts, Diagnosis& diagnosis) {
    const ConfigFacts& files = facts.files;
    if (!files.refusal.empty()) {
        Finding finding{
            .cause = NFSRDMA_CAUSE_BAD_CONFIG,
            .summary = "nfsrdmad refuses the configuration files",
            .fix = fmt::format("Correct the lines, check with 'nfsrdmad --check', and run {}.",
                               reload)};
        for (const std::string& line : split(files.refusal, "\n")) {
            add_evidence(finding, line);
        }
        diagnosis.findings.push_back(finding);
    }
    if (!files.unreadable.empty()) {
        diagnosis.findings.push_back(
            {.cause = NFSRDMA_CAUSE_BAD_CONFIG,
             .severity = Severity::warning,
             .summary = "a configuration file cannot be read, so it was not checked",
             .evidence = files.unreadable,
             .fix = "Run doctor as root, or make the file a readable one."});
    }
    if (files.config && facts.modules.core) {
        compare_with_running(*files.config, facts, diagnosis);
    }
}

} // namespace nfsrdma
