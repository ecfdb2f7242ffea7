// SPDX-License-Identifier: GPL-2.0
// Totals that only rise, made from readings of connections that come and go.
#pragma once

#include <array>

#include "model/peer.h"
#include "model/snapshot.h"

namespace nfsrdma {

// The modules' state at one moment.
struct Reading {
    Snapshot snapshot;
    std::optional<std::vector<Peer>> clients; // nothing if the module is too old to keep them
    unsigned instance = 0;                    // differs after the modules were loaded again
    double seconds = 0;                       // on a monotonic clock
};

struct Amounts {
    std::array<uint64_t, NFSRDMA_COUNTER_COUNT> counters{};
    uint64_t throttled_us = 0;

    Amounts& operator+=(const Amounts& other);
};

struct Latency {
    std::array<uint64_t, NFSRDMA_LATENCY_BUCKETS> buckets{};
    uint64_t sum_us = 0;
};

// How busy something has been of late, and whether that earns it series of its own.
struct Rank {
    double load = 0;
    bool exported = false;
};

// A peer or a mount, over all its connections.
struct Account {
    Amounts total;
    Rank rank;
    uint32_t connected = 0;
    uint32_t waiting = 0;
    uint32_t in_flight = 0;
};

class Ledger {
public:
    using PeerKey = std::pair<Role, Address>;
    using MountKey = std::pair<std::string, std::string>; // mount point and source

    // Adds what was done since the last reading, and picks the busiest for export.
    void record(const Reading& reading, size_t max_connections, size_t max_peers);

    [[nodiscard]] const Amounts& total(Role role) const { return totals_.at(role); }
    [[nodiscard]] const Latency& latency(Role role) const { return latencies_.at(role); }

    // Those of the last reading.
    [[nodiscard]] const std::map<PeerKey, Account>& peers() const { return peers_; }
    [[nodiscard]] const std::map<MountKey, Account>& mounts() const { return mounts_; }
    [[nodiscard]] bool exports(const Connection& connection) const;

private:
    struct Baseline {
        Amounts amounts;
        Latency latency;
        Rank rank;
    };

    void record_connections(const Reading& reading);
    void record_clients(const std::vector<Peer>& clients);

    std::array<Amounts, 2> totals_;
    std::array<Latency, 2> latencies_;
    std::map<PeerKey, Account> peers_;
    std::map<MountKey, Account> mounts_;

    // What the last reading said.
    std::map<uint32_t, Baseline> connections_;
    std::map<Address, Amounts> clients_;
    unsigned instance_ = 0;
    std::optional<double> seconds_;
};

} // namespace nfsrdma
