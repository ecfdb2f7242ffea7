// SPDX-License-Identifier: GPL-2.0
// Doctor's judgement: pure functions from facts to findings.
#pragma once

#include "diagnosis/host/facts.h"

namespace nfsrdma {

// A fault in the history is worth a warning for this long.
inline constexpr uint64_t recent_ns = 600'000'000'000;

struct Server {
    Address address;
    std::optional<uint16_t> port;

    bool operator==(const Server&) const = default;
};

// `host`, on the ports that it is or was to be mounted on. Without one: the servers of the mounts
// that use or asked for RDMA, and those that a mount has just failed to reach.
std::vector<Server> choose_servers(const HostFacts& facts, const std::optional<Address>& host);

Diagnosis judge_host(const HostFacts& facts, const std::vector<ProbeResult>& probes);

// Its parts.
void judge_modules(const HostFacts& facts, Diagnosis& diagnosis);
void judge_sysctls(const HostFacts& facts, Diagnosis& diagnosis);
void judge_rails(const HostFacts& facts, const std::vector<ProbeResult>& probes,
                 Diagnosis& diagnosis);
void judge_connections(const HostFacts& facts, const std::vector<ProbeResult>& probes,
                       Diagnosis& diagnosis);

} // namespace nfsrdma
