// SPDX-License-Identifier: GPL-2.0
// Settings that leave a rail unused.
#include <algorithm>

#include <fmt/core.h>

#include "diagnosis/host/judge.h"
#include "policy/local_addrs.h"

namespace nfsrdma {
namespace {

// Without its own local address, a rail's server address is paired with another rail's.
bool crosses_subnets(const ProbeTarget& target, const LocalNetwork& network) {
    return target.local && std::none_of(network.interfaces.begin(), network.interfaces.end(),
                                        [&](const InterfaceAddress& own) {
                                            return own.address == target.local &&
                                                   own.subnet.contains(target.remote);
                                        });
}

void judge_list(const Rule& rule, unsigned key, const HostFacts& facts,
                const std::vector<ProbeResult>& probes, Diagnosis& diagnosis) {
    const auto setting = rule.settings.find(key);
    if (setting == rule.settings.end()) {
        return;
    }
    Finding finding{.cause = NFSRDMA_CAUSE_BAD_CONFIG,
                    .severity = Severity::warning,
                    .evidence =
                        describe_unmatched(setting->second.addresses, facts.network.interfaces,
                                           facts.network.adapters),
                    .fix = "Correct the entry, or give that interface its address."};
    if (finding.evidence.empty()) {
        return;
    }
    finding.summary = fmt::format("{} of {}: {}", key_name(key), rule.scope.to_string(),
                                  finding.evidence.front());
    const size_t before = diagnosis.findings.size();
    for (const ProbeResult& probe : probes) {
        const Address& server = probe.target.server;
        if (rule.scope.covers({NFSRDMA_ROLE_CLIENT, Prefix{server, server.bits()}}) &&
            probe.inline_send == 0 && crosses_subnets(probe.target, facts.network)) {
            diagnosis.findings.push_back(finding);
            diagnosis.findings.back().severity = Severity::error;
            diagnosis.findings.back().peer = probe.target.remote.to_string();
        }
    }
    if (diagnosis.findings.size() == before) {
        diagnosis.findings.push_back(finding);
    }
}

} // namespace

void judge_rails(const HostFacts& facts, const std::vector<ProbeResult>& probes,
                 Diagnosis& diagnosis) {
    for (const Rule& rule : facts.policy) {
        judge_list(rule, NFSRDMA_KEY_LOCAL_ADDRS, facts, probes, diagnosis);
        judge_list(rule, NFSRDMA_KEY_WITHHOLD_ADDRS, facts, probes, diagnosis);
    }
}

} // namespace nfsrdma
