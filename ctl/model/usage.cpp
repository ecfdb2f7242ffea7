// SPDX-License-Identifier: GPL-2.0
#include "model/usage.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>

namespace nfsrdma {
namespace {

using PeerKey = std::pair<Role, Address>;

constexpr std::array fields{
    &Activity::rpcs,          &Activity::sent,           &Activity::received,
    &Activity::waits,         &Activity::latency_us,     &Activity::timed_rpcs,
    &Activity::nfsd_us,       &Activity::throttled_us,   &Activity::credit_wait_us,
    &Activity::split_rpcs,    &Activity::network_us,     &Activity::reads_us,
    &Activity::limit_wait_us, &Activity::thread_wait_us, &Activity::storage_us,
    &Activity::server_us,
};

Activity totals_of(const Counters& counters) {
    const auto counter = [&](unsigned number) {
        return static_cast<double>(count_in(counters, number));
    };
    return {
        .rpcs = counter(NFSRDMA_COUNTER_RPCS),
        .sent = counter(NFSRDMA_COUNTER_BYTES_SENT),
        .received = counter(NFSRDMA_COUNTER_BYTES_RECEIVED),
        .waits = counter(NFSRDMA_COUNTER_CREDIT_WAITS) + counter(NFSRDMA_COUNTER_QUEUE_WAITS),
        .latency_us = counter(NFSRDMA_COUNTER_LATENCY_US),
        .nfsd_us = counter(NFSRDMA_COUNTER_NFSD_US),
        .credit_wait_us = counter(NFSRDMA_COUNTER_CREDIT_WAIT_US),
        .split_rpcs = counter(NFSRDMA_COUNTER_SPLIT_RPCS),
        .network_us = counter(NFSRDMA_COUNTER_NETWORK_US),
        .reads_us = counter(NFSRDMA_COUNTER_READS_US),
        .limit_wait_us = counter(NFSRDMA_COUNTER_LIMIT_WAIT_US),
        .thread_wait_us = counter(NFSRDMA_COUNTER_THREAD_WAIT_US),
        .storage_us = counter(NFSRDMA_COUNTER_STORAGE_US),
        .server_us = counter(NFSRDMA_COUNTER_SERVER_US),
    };
}

// A peer has no histogram, so the calls that arrived stand for those that were answered.
Activity totals_of(const Peer& peer) {
    Activity totals = totals_of(peer.counters);
    totals.timed_rpcs = totals.rpcs;
    totals.throttled_us = static_cast<double>(peer.throttled_us.value_or(0));
    return totals;
}

uint32_t key_of(const Connection& connection) {
    return connection.id;
}

PeerKey key_of(const Peer& peer) {
    return {peer.role, peer.address};
}

// The totals of the connections or the peers at the start of an interval.
template <typename Item>
class Baseline {
public:
    Baseline(const std::vector<Item>& items, double seconds) : seconds_(seconds) {
        for (const Item& item : items) {
            totals_[key_of(item)] = totals_of(item);
        }
    }

    // An item that is new did all its work within the interval. So did one with a total that
    // fell, for the module has dropped its record and made another.
    [[nodiscard]] Activity activity_of(const Item& item) const {
        Activity change = totals_of(item);
        const auto earlier = totals_.find(key_of(item));
        const auto has_not_fallen = [&](auto field) {
            return earlier->second.*field <= change.*field;
        };
        if (earlier != totals_.end() && std::ranges::all_of(fields, has_not_fallen)) {
            change.add(earlier->second, -1);
        }
        Activity rate;
        rate.add(change, 1 / seconds_);
        return rate;
    }

private:
    std::map<decltype(key_of(std::declval<Item>())), Activity> totals_;
    double seconds_;
};

void add_connection(PeerUsage& usage, const Connection& connection, const Activity& activity) {
    Peer& peer = usage.peer;
    peer.role = connection.role;
    peer.address = connection.target.address;
    peer.connections += connection.is_connected() ? 1 : 0;
    peer.in_flight += connection.in_flight;
    for (const auto& [number, count] : connection.counters) {
        peer.counters[number] += count;
    }
    usage.activity.add(activity);
    usage.connections.push_back({&connection, activity});
}

void assign_shares(std::vector<PeerUsage>& usages) {
    double total = 0;
    for (const PeerUsage& usage : usages) {
        total += usage.peer.role == NFSRDMA_ROLE_SERVER ? usage.activity.nfsd_us : 0;
    }
    for (PeerUsage& usage : usages) {
        if (usage.peer.role == NFSRDMA_ROLE_SERVER &&
            usage.peer.counters.contains(NFSRDMA_COUNTER_NFSD_US)) {
            usage.share = total > 0 ? usage.activity.nfsd_us / total : 0;
        }
    }
}

template <typename Usage>
void rank(std::vector<Usage>& usages) {
    std::ranges::stable_sort(usages, std::greater(), [](const Usage& usage) {
        return std::tuple(usage.activity.nfsd_us, usage.activity.bytes(), usage.activity.rpcs);
    });
}

} // namespace

Activity totals_of(const Connection& connection) {
    Activity totals = totals_of(connection.counters);
    totals.timed_rpcs = std::accumulate(connection.latency.begin(), connection.latency.end(), 0.0);
    return totals;
}

void Activity::add(const Activity& other, double weight) {
    for (const auto field : fields) {
        this->*field += weight * other.*field;
    }
}

std::optional<double> Activity::mean_latency_us() const {
    return timed_rpcs > 0 ? std::optional(latency_us / timed_rpcs) : std::nullopt;
}

// The module counts a wait when it ends, so one interval can get some of the one before.
std::optional<double> PeerUsage::throttled() const {
    return peer.throttled_us ? std::optional(std::min(activity.throttled_us / 1e6, 1.0))
                             : std::nullopt;
}

std::vector<PeerUsage> measure_usage(const Sample& before, const Sample& after, double seconds) {
    std::map<PeerKey, PeerUsage> by_key;
    const Baseline peers(before.peers, seconds);
    for (const Peer& peer : after.peers) {
        by_key[key_of(peer)] = {peer, peers.activity_of(peer)};
    }
    const Baseline connections(before.connections, seconds);
    for (const Connection& connection : after.connections) {
        add_connection(by_key[{connection.role, connection.target.address}], connection,
                       connections.activity_of(connection));
    }
    std::vector<PeerUsage> usages;
    usages.reserve(by_key.size());
    for (auto& [key, usage] : by_key) {
        rank(usage.connections);
        usages.push_back(std::move(usage));
    }
    assign_shares(usages);
    rank(usages);
    return usages;
}

std::pair<std::vector<const PeerUsage*>, std::vector<const PeerUsage*>>
split_by_role(const std::vector<PeerUsage>& usages) {
    std::vector<const PeerUsage*> clients;
    std::vector<const PeerUsage*> servers;
    for (const PeerUsage& usage : usages) {
        (usage.peer.role == NFSRDMA_ROLE_SERVER ? clients : servers).push_back(&usage);
    }
    return {clients, servers};
}

std::vector<PathUsage> measure_paths(const std::vector<Connection>& connections,
                                     const std::vector<PeerUsage>& usages) {
    std::map<uint32_t, const Activity*> by_id;
    for (const PeerUsage& usage : usages) {
        for (const auto& [connection, activity] : usage.connections) {
            by_id[connection->id] = &activity;
        }
    }
    std::vector<PathUsage> paths;
    for (const PathLoad& load : collect_alternative_paths(connections)) {
        PathUsage& path = paths.emplace_back(PathUsage{load});
        for (const uint32_t id : load.connection_ids) {
            path.activity.add(*by_id.at(id));
        }
    }
    return paths;
}

} // namespace nfsrdma
