// SPDX-License-Identifier: GPL-2.0
// What each peer and connection did between two samples.
#pragma once

#include "model/peer.h"
#include "model/snapshot.h"

namespace nfsrdma {

// Amounts for each second of an interval.
struct Activity {
    double rpcs = 0;
    double sent = 0;
    double received = 0;
    double waits = 0;
    double latency_us = 0;
    double timed_rpcs = 0; // those that latency_us is the sum of
    double nfsd_us = 0;
    double throttled_us = 0;
    double credit_wait_us = 0;
    double split_rpcs = 0; // those that nfsd_us and the times below are the sums of
    double network_us = 0;
    double reads_us = 0;
    double limit_wait_us = 0;
    double thread_wait_us = 0;
    double storage_us = 0;
    double server_us = 0;

    void add(const Activity& other, double weight = 1);

    [[nodiscard]] double bytes() const { return sent + received; }
    [[nodiscard]] std::optional<double> mean_latency_us() const;
};

// Everything that has been counted, as if in one second.
Activity totals_of(const Connection& connection);

struct ConnectionUsage {
    const Connection* connection;
    Activity activity;
};

struct PeerUsage {
    Peer peer;
    Activity activity;
    std::optional<double> share;              // of the time that nfsd spent on all clients
    std::vector<ConnectionUsage> connections; // the heaviest first; none of a peer in the sample

    // The part of the interval for which a limit held the peer's calls back.
    [[nodiscard]] std::optional<double> throttled() const;
};

struct PathUsage {
    PathLoad load;
    Activity activity;
};

// The peers of `after`, and those that its connections add up to by their target address. The
// heaviest is first: by nfsd's time, then bytes, then RPCs. The result points into `after`.
std::vector<PeerUsage> measure_usage(const Sample& before, const Sample& after, double seconds);

// The same, ranked by everything that has been counted so far.
inline std::vector<PeerUsage> measure_totals(const Sample& sample) {
    return measure_usage({}, sample, 1);
}

// The clients of this server, and the servers that this host mounts, each in the order given.
std::pair<std::vector<const PeerUsage*>, std::vector<const PeerUsage*>>
split_by_role(const std::vector<PeerUsage>& usages);

// The paths of the servers that have more than one.
std::vector<PathUsage> measure_paths(const std::vector<Connection>& connections,
                                     const std::vector<PeerUsage>& usages);

} // namespace nfsrdma
