// SPDX-License-Identifier: GPL-2.0
// Doctor's judgement: pure functions from facts to findings.
#pragma once

#include "diagnosis/host/facts.h"

namespace nfsrdma {

// A fault in the history is worth a warning for this long.
inline constexpr uint64_t recent_ns = 600'000'000'000;

// A connection that ends three times within this keeps ending.
inline constexpr uint64_t repeat_ns = 120'000'000'000;

// A peer is busy if a call is in flight for this much of each second.
inline constexpr double busy_us = 250'000;

struct Server {
    Address address;
    std::optional<uint16_t> port;

    bool operator==(const Server&) const = default;
};

// `host`, on the ports that it is or was to be mounted on. Without one: the servers of the mounts
// that use or asked for RDMA, and those that a mount has just failed to reach.
std::vector<Server> choose_servers(const HostFacts& facts, const std::optional<Address>& host);

bool has_path_to_peer(const Connection& connection, const Event& event);

// Whether a client's failure in `event` is of an address that has been given up for `connection`'s.
bool supersedes(const Connection& connection, const Event& event);

// Whether the watched connections have had a call in flight.
bool is_active(const HostFacts& facts);

// Whether they are all up and have had calls answered, with none overdue.
bool is_flowing(const HostFacts& facts);

Diagnosis judge_host(const HostFacts& facts, const std::vector<ProbeResult>& probes);

// Its parts.
void judge_modules(const HostFacts& facts, Diagnosis& diagnosis);
void judge_sysctls(const HostFacts& facts, Diagnosis& diagnosis);
void judge_config(const HostFacts& facts, Diagnosis& diagnosis);
void judge_speed(const HostFacts& facts, Diagnosis& diagnosis);
void judge_mount_settings(const HostFacts& facts, Diagnosis& diagnosis);
void judge_gpu(const HostFacts& facts, Diagnosis& diagnosis);
void judge_rails(const HostFacts& facts, const std::vector<ProbeResult>& probes,
                 Diagnosis& diagnosis);
void judge_connections(const HostFacts& facts, const std::vector<ProbeResult>& probes,
                       Diagnosis& diagnosis);

} // namespace nfsrdma
