// SPDX-License-Identifier: GPL-2.0
#include "metrics/ledger.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/mount_index.h"

namespace nfsrdma {
namespace {

constexpr double load_half_life_seconds = 60;
// A call weighs as much as this many bytes, so that a storm of small ones counts as busy.
constexpr double bytes_per_call = 4096;
// How much busier a newcomer must be to take over the series of another. rate() needs series
// that stay.
constexpr double incumbent_advantage = 2;
// The first reading holds work of any age, which should only break ties.
constexpr double weight_of_history = 1e-9;

Amounts amounts_of(const Counters& counters, uint64_t throttled_us = 0) {
    Amounts amounts{.throttled_us = throttled_us};
    for (const Term& counter : all_counters()) {
        amounts.counters.at(counter.number) = count_in(counters, counter.number);
    }
    return amounts;
}

uint64_t rise(uint64_t before, uint64_t now) {
    return now - std::min(before, now);
}

// Moves the baseline up to `now`, and returns by how much.
Amounts advance(Amounts& baseline, const Amounts& now) {
    // The module has dropped its record of a client that left, and made another.
    if (now.counters[NFSRDMA_COUNTER_RPCS] < baseline.counters[NFSRDMA_COUNTER_RPCS]) {
        baseline = {};
    }
    Amounts change{.throttled_us = rise(baseline.throttled_us, now.throttled_us)};
    std::ranges::transform(baseline.counters, now.counters, change.counters.begin(), rise);
    baseline += change;
    return change;
}

void advance(Latency& baseline, const Connection& connection, Latency& total) {
    const auto step = [](uint64_t& from, uint64_t now, uint64_t& sum) {
        sum += rise(from, now);
        from = std::max(from, now);
    };
    step(baseline.sum_us, connection.counter(NFSRDMA_COUNTER_LATENCY_US), total.sum_us);
    for (size_t i = 0; i < std::min(connection.latency.size(), total.buckets.size()); i++) {
        step(baseline.buckets.at(i), connection.latency[i], total.buckets.at(i));
    }
}

double load_of(const Amounts& work) {
    return bytes_per_call * static_cast<double>(work.counters[NFSRDMA_COUNTER_RPCS]) +
           static_cast<double>(work.counters[NFSRDMA_COUNTER_BYTES_SENT] +
                               work.counters[NFSRDMA_COUNTER_BYTES_RECEIVED]);
}

void credit(Account& account, const Amounts& work) {
    account.total += work;
    account.rank.load += load_of(work);
}

// A client between two attempts is closed, as an idle one is, and only its substate tells.
bool is_waiting(const Connection& connection) {
    return connection.state == NFSRDMA_STATE_CONNECTING ||
           connection.substate == NFSRDMA_SUBSTATE_BACKOFF;
}

void count_connection(Account& account, const Connection& connection) {
    account.connected += connection.is_connected() ? 1 : 0;
    account.waiting += is_waiting(connection) ? 1 : 0;
    account.in_flight += connection.in_flight;
}

// Keeps the entries that have one of the keys, and adds those that are missing.
template <typename Key, typename Entry>
void keep_only(std::map<Key, Entry>& entries, const std::set<Key>& keys) {
    std::erase_if(entries, [&](const auto& entry) { return !keys.contains(entry.first); });
    for (const Key& key : keys) {
        entries.try_emplace(key);
    }
}

template <typename Key>
void open_accounts(std::map<Key, Account>& accounts, const std::set<Key>& keys) {
    keep_only(accounts, keys);
    for (auto& [key, account] : accounts) {
        account = {.total = account.total, .rank = account.rank};
    }
}

template <typename Entries>
void scale_loads(Entries& entries, double factor) {
    for (auto& [key, entry] : entries) {
        entry.rank.load *= factor;
    }
}

template <typename Entries>
void export_busiest(Entries& entries, size_t count) {
    std::vector<Rank*> ranks;
    ranks.reserve(entries.size());
    for (auto& [key, entry] : entries) {
        ranks.push_back(&entry.rank);
    }
    std::ranges::stable_sort(ranks, std::greater(), [](const Rank* rank) {
        return std::pair(rank->load * (rank->exported ? incumbent_advantage : 1), rank->exported);
    });
    for (size_t place = 0; place < ranks.size(); place++) {
        ranks[place]->exported = place < count;
    }
}

std::set<Ledger::PeerKey> peers_in(const Reading& reading) {
    std::set<Ledger::PeerKey> keys;
    for (const Connection& connection : reading.snapshot.connections) {
        keys.emplace(connection.role, connection.target.address);
    }
    if (reading.clients) {
        for (const Peer& client : *reading.clients) {
            keys.emplace(NFSRDMA_ROLE_SERVER, client.address);
        }
    }
    return keys;
}

// Of mounts that are stacked on one mount point, the last is the one in use.
std::map<std::string, std::string> sources_by_mount_point(const Snapshot& snapshot) {
    std::map<std::string, std::string> sources;
    for (const NfsMount& mount : snapshot.mounts) {
        if (mount.uses_rdma()) {
            sources[mount.mount_point] = mount.source;
        }
    }
    return sources;
}

} // namespace

Amounts& Amounts::operator+=(const Amounts& other) {
    std::ranges::transform(counters, other.counters, counters.begin(), std::plus());
    throttled_us += other.throttled_us;
    return *this;
}

void Ledger::record(const Reading& reading, size_t max_connections, size_t max_peers) {
    if (std::exchange(instance_, reading.instance) != reading.instance) {
        connections_.clear();
        clients_.clear();
    }
    const auto scale_all_loads = [this](double factor) {
        scale_loads(connections_, factor);
        scale_loads(peers_, factor);
        scale_loads(mounts_, factor);
    };
    if (seconds_) {
        scale_all_loads(std::exp2((*seconds_ - reading.seconds) / load_half_life_seconds));
    }

    open_accounts(peers_, peers_in(reading));
    record_connections(reading);
    if (reading.clients) {
        record_clients(*reading.clients);
    }

    if (!std::exchange(seconds_, reading.seconds)) {
        scale_all_loads(weight_of_history);
    }
    export_busiest(connections_, max_connections);
    export_busiest(peers_, max_peers);
    export_busiest(mounts_, max_peers);
}

void Ledger::record_connections(const Reading& reading) {
    const auto sources = sources_by_mount_point(reading.snapshot);
    open_accounts(mounts_, std::set<MountKey>(sources.begin(), sources.end()));
    const MountIndex index(reading.snapshot);

    std::set<uint32_t> ids;
    for (const Connection& connection : reading.snapshot.connections) {
        ids.insert(connection.id);
        Baseline& baseline = connections_[connection.id];
        const Amounts work = advance(baseline.amounts, amounts_of(connection.counters));
        baseline.rank.load += load_of(work);
        advance(baseline.latency, connection, latencies_.at(connection.role));

        Account& peer = peers_.at({connection.role, connection.target.address});
        count_connection(peer, connection);
        // The module's totals for a client also hold connections that no reading saw.
        if (connection.is_client() || !reading.clients) {
            credit(peer, work);
            totals_.at(connection.role) += work;
        }
        const std::vector<std::string> mount_points = index.mounts_of(connection);
        for (const std::string& mount_point : std::set(mount_points.begin(), mount_points.end())) {
            if (const auto source = sources.find(mount_point); source != sources.end()) {
                Account& mount = mounts_.at(*source);
                count_connection(mount, connection);
                credit(mount, work);
            }
        }
    }
    keep_only(connections_, ids);
}

void Ledger::record_clients(const std::vector<Peer>& clients) {
    std::set<Address> addresses;
    for (const Peer& client : clients) {
        addresses.insert(client.address);
        const Amounts work = advance(clients_[client.address],
                                     amounts_of(client.counters, client.throttled_us.value_or(0)));
        credit(peers_.at({NFSRDMA_ROLE_SERVER, client.address}), work);
        totals_[NFSRDMA_ROLE_SERVER] += work;
    }
    keep_only(clients_, addresses);
}

bool Ledger::exports(const Connection& connection) const {
    return connections_.at(connection.id).rank.exported;
}

} // namespace nfsrdma
