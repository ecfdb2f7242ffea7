// SPDX-License-Identifier: GPL-2.0
// Looking into a diagnosis, and making up what a probe saw.
#pragma once

#include <nfsrdma/values.h>

#include "base/text.h"
#include "diagnosis/print.h"
#include "diagnosis/probes.h"
#include "support/catch.h"

namespace nfsrdma::test {

// "error path-mtu (retry-exceeded), warning stock-loaded"
inline std::string outline(const std::vector<Finding>& findings) {
    std::vector<std::string> entries;
    for (const Finding& finding : findings) {
        std::vector<std::string> effects;
        effects.reserve(finding.consequences.size());
        for (const Finding& effect : finding.consequences) {
            effects.emplace_back(nfsrdma_cause_name(effect.cause));
        }
        entries.push_back(std::string(severity_name(finding.severity)) + " " +
                          nfsrdma_cause_name(finding.cause));
        entries.back() += effects.empty() ? "" : " (" + join(effects, " ") + ")";
    }
    return join(entries, ", ");
}

inline std::string outline(const Diagnosis& diagnosis) {
    return outline(diagnosis.findings);
}

inline std::string text_of(const Diagnosis& diagnosis) {
    return render_diagnosis(diagnosis, 0);
}

inline Address address(const char* text) {
    return Address::parse(text).value();
}

// rdma0 on eth0 at 192.0.2.2, and rdma1 on eth1 at 198.51.100.2.
inline LocalNetwork two_rails() {
    LocalNetwork network{
        .interfaces = {{"eth0", address("192.0.2.2"), Prefix::parse("192.0.2.0/24")},
                       {"eth1", address("198.51.100.2"), Prefix::parse("198.51.100.0/24")}}};
    for (const std::string rail : {"0", "1"}) {
        network.adapters.push_back(
            {.name = "rdma" + rail,
             .transport = "roce",
             .limits = {16384, 32767, 32, 32, 65536, 16, 16, true},
             .ports = {{.number = 1, .state = "active", .interface = "eth" + rail}}});
    }
    return network;
}

// Of 192.0.2.1 on port 2050, in which the steps before `stage` passed.
inline ProbeResult probe_until(Stage stage, const std::optional<ProbeFailure>& failure) {
    ProbeResult result{
        .target = {address("192.0.2.1"), address("192.0.2.1"), std::nullopt, customary_port},
        .steps = {{.stage = stage, .failure = failure}},
        .route = {.interface = "eth0"}};
    if (stage > Stage::route) {
        result.device = "rdma0";
        result.path_mtu = 4096;
    }
    if (stage > Stage::connect) {
        result.port = customary_port;
        result.inline_send = 8192;
        result.largest_passed = stage > Stage::sizes ? 8192 : 1024;
        result.size_failed = stage == Stage::sizes ? 2048 : 0;
    }
    return result;
}

inline ProbeResult passed_probe() {
    return probe_until(Stage::latency, std::nullopt);
}

} // namespace nfsrdma::test
