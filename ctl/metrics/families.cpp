// SPDX-License-Identifier: GPL-2.0
#include "metrics/families.h"

#include <algorithm>
#include <limits>
#include <set>

#include <unicode/ustring.h>

#include "base/text.h"
#include "base/version.h"

namespace nfsrdma {
namespace {

using prometheus::MetricType;
using Labels = std::vector<prometheus::ClientMetric::Label>;

constexpr std::array roles{NFSRDMA_ROLE_CLIENT, NFSRDMA_ROLE_SERVER};

// The counters that each peer and mount has. There can be thousands of those.
constexpr std::array account_counters{NFSRDMA_COUNTER_RPCS,         NFSRDMA_COUNTER_RECONNECTS,
                                      NFSRDMA_COUNTER_BYTES_SENT,   NFSRDMA_COUNTER_BYTES_RECEIVED,
                                      NFSRDMA_COUNTER_CREDIT_WAITS, NFSRDMA_COUNTER_QUEUE_WAITS};

constexpr const char* nfsd_help = "Time that nfsd's threads have spent on a server's calls";
constexpr const char* oldest_help = "Age of the oldest call in flight";
constexpr const char* throttled_help = "Time for which a limit held a client's calls back";

// Gathers samples into families, whatever order they come in.
class Families {
public:
    void gauge(const std::string& name, const char* help, const Labels& labels, uint64_t value) {
        add(name, help, MetricType::Gauge, labels).gauge.value = static_cast<double>(value);
    }

    void counter(const std::string& name, const char* help, const Labels& labels, uint64_t value) {
        add(name + "_total", help, MetricType::Counter, labels).counter.value =
            static_cast<double>(value);
    }

    void seconds(const std::string& name, const char* help, const Labels& labels,
                 uint64_t microseconds) {
        add(name + "_seconds_total", help, MetricType::Counter, labels).counter.value =
            static_cast<double>(microseconds) / 1e6;
    }

    void age(const std::string& name, const char* help, const Labels& labels,
             uint64_t microseconds) {
        add(name + "_seconds", help, MetricType::Gauge, labels).gauge.value =
            static_cast<double>(microseconds) / 1e6;
    }

    prometheus::ClientMetric& add(const std::string& name, const char* help, MetricType type,
                                  const Labels& labels) {
        const auto [place, added] = places_.try_emplace(name, families_.size());
        if (added) {
            families_.push_back({"nfsrdma_" + name, help, type, {}});
        }
        prometheus::ClientMetric& metric = families_[place->second].metric.emplace_back();
        metric.label = labels;
        return metric;
    }

    std::vector<prometheus::MetricFamily> take() { return std::move(families_); }

private:
    std::vector<prometheus::MetricFamily> families_;
    std::map<std::string, size_t> places_;
};

Labels with(Labels labels, const Labels& more) {
    labels.insert(labels.end(), more.begin(), more.end());
    return labels;
}

void add_daemon(Families& families, const DaemonTotals& totals, const Snapshot* snapshot) {
    families.gauge("up", "Whether the core module is loaded", {}, snapshot != nullptr ? 1 : 0);
    families.gauge("build_info", "The versions in use",
                   {{"daemon", std::string(version())},
                    {"module", snapshot != nullptr ? snapshot->module.version : ""}},
                   1);
    families.gauge("config_applied", "Whether the files were valid and applied at the last attempt",
                   {}, totals.config_applied ? 1 : 0);
    families.counter("events_lost", "Events that the daemon missed and could not recover", {},
                     totals.events_lost);

    // increase() cannot see the first event of a series that appears with it.
    std::map<std::pair<Role, std::string>, uint64_t> endings;
    for (const Role role : roles) {
        for (const Term& cause : all_causes()) {
            endings[{role, cause.name}] = 0;
        }
    }
    for (const auto& [kind, count] : totals.endings) {
        endings[{kind.first, nfsrdma_cause_name(kind.second)}] += count;
    }
    for (const auto& [kind, count] : endings) {
        families.counter("endings", "Connections closed and attempts failed",
                         {{"role", role_name(kind.first)}, {"cause", kind.second}}, count);
    }
}

void add_latency(Families& families, const std::string& prefix, const Labels& labels,
                 std::span<const uint64_t> buckets, uint64_t sum_us) {
    auto& histogram = families
                          .add(prefix + "latency_seconds", "Time from a call to its reply",
                               MetricType::Histogram, labels)
                          .histogram;
    histogram.sample_sum = static_cast<double>(sum_us) / 1e6;
    for (size_t index = 0; index < buckets.size(); index++) {
        histogram.sample_count += buckets[index];
        histogram.bucket.push_back(
            {histogram.sample_count, static_cast<double>(latency_bound_us(index)) / 1e6});
    }
    histogram.bucket.back().upper_bound = std::numeric_limits<double>::infinity();
}

// Prometheus wants the unit last, so bytes_sent becomes sent_bytes, and times in seconds. The sum
// of the latencies is part of their histogram.
void add_counter(Families& families, const std::string& prefix, const Term& counter,
                 const Labels& labels, uint64_t value) {
    constexpr std::string_view unit = "bytes_";
    std::string name = counter.name;
    if (const size_t place = name.find(unit); place != std::string::npos) {
        name.erase(place, unit.size()).append("_bytes");
    }
    if (counter.number == NFSRDMA_COUNTER_LATENCY_US) {
        return;
    }
    if (name.ends_with("_us")) {
        families.seconds(prefix + name.substr(0, name.rfind('_')), counter.meaning, labels, value);
    } else {
        families.counter(prefix + name, counter.meaning, labels, value);
    }
}

void add_totals(Families& families, const Ledger& ledger) {
    for (const Role role : roles) {
        const Labels labels{{"role", role_name(role)}};
        for (const Term& counter : all_counters()) {
            add_counter(families, "", counter, labels,
                        ledger.total(role).counters.at(counter.number));
        }
        add_latency(families, "", labels, ledger.latency(role).buckets,
                    ledger.latency(role).sum_us);
    }
    families.seconds("throttled", throttled_help, {},
                     ledger.total(NFSRDMA_ROLE_SERVER).throttled_us);
}

// An alert needs a series that no cap leaves out, and the operation would make one come and go.
void add_oldest_calls(Families& families, const Snapshot& snapshot) {
    for (const Role role : roles) {
        uint64_t age_us = 0;
        for (const Connection& connection : snapshot.connections) {
            if (connection.role == role && connection.oldest_call) {
                age_us = std::max(age_us, connection.oldest_call->age_us);
            }
        }
        families.age("oldest_call", oldest_help, {{"role", role_name(role)}}, age_us);
    }
}

void add_census(Families& families, const Ledger& ledger, const Snapshot& snapshot) {
    for (const Role role : roles) {
        for (const unsigned state :
             {NFSRDMA_STATE_CONNECTING, NFSRDMA_STATE_CONNECTED, NFSRDMA_STATE_CLOSED}) {
            const auto matches = [&](const Connection& one) {
                return one.role == role && one.state == state;
            };
            families.gauge("connections", "Connections",
                           {{"role", role_name(role)}, {"state", state_name(state)}},
                           std::ranges::count_if(snapshot.connections, matches));
        }
    }
    const auto lacks_series = [&](const Connection& one) { return !ledger.exports(one); };
    const auto is_omitted = [](const auto& account) { return !account.second.rank.exported; };
    families.gauge("connections_omitted",
                   "Connections beyond max-connections, which have no series", {},
                   std::ranges::count_if(snapshot.connections, lacks_series));
    families.gauge("peers_omitted", "Peers beyond max-peers, which have no series", {},
                   std::ranges::count_if(ledger.peers(), is_omitted));
    families.gauge("mounts_omitted", "Mounts beyond max-peers, which have no series", {},
                   std::ranges::count_if(ledger.mounts(), is_omitted));
    families.gauge("listeners", "RDMA listeners of nfsd", {}, snapshot.listeners.size());
    families.gauge("server_memory_bytes", "Memory held by the server's connections", {},
                   snapshot.module.memory_used);
    families.gauge("server_memory_limit_bytes", "The server's memory-limit", {},
                   snapshot.module.memory_limit);
}

void add_account(Families& families, const std::string& prefix, const Labels& labels,
                 const Account& account) {
    families.gauge(prefix + "connections", "Connections that are open", labels, account.connected);
    families.gauge(prefix + "connections_waiting", "Connections that are needed and not open yet",
                   labels, account.waiting);
    families.gauge(prefix + "rpcs_in_flight", "RPCs in flight", labels, account.in_flight);
    for (const Term& counter : all_counters()) {
        if (std::ranges::count(account_counters, counter.number) != 0) {
            add_counter(families, prefix, counter, labels,
                        account.total.counters.at(counter.number));
        }
    }
    families.seconds(prefix + "latency", "Sum of the times from a call to its reply", labels,
                     account.total.counters[NFSRDMA_COUNTER_LATENCY_US]);
}

// Prometheus refuses a whole scrape for one label that is not UTF-8.
std::string label_text(const std::string& bytes) {
    UErrorCode status = U_ZERO_ERROR;
    u_strFromUTF8(nullptr, 0, nullptr, bytes.data(), static_cast<int32_t>(bytes.size()), &status);
    return status == U_INVALID_CHAR_FOUND ? printable(bytes) : bytes;
}

void add_accounts(Families& families, const Ledger& ledger) {
    for (const auto& [key, account] : ledger.peers()) {
        if (!account.rank.exported) {
            continue;
        }
        const Labels labels{{"role", role_name(key.first)}, {"peer", key.second.to_string()}};
        add_account(families, "peer_", labels, account);
        if (key.first == NFSRDMA_ROLE_SERVER) {
            families.seconds("peer_nfsd", nfsd_help, labels,
                             account.total.counters[NFSRDMA_COUNTER_NFSD_US]);
            families.seconds("peer_throttled", throttled_help, labels, account.total.throttled_us);
        }
    }
    for (const auto& [key, account] : ledger.mounts()) {
        if (account.rank.exported) {
            add_account(families, "mount_",
                        {{"mountpoint", label_text(key.first)}, {"export", label_text(key.second)}},
                        account);
        }
    }
}

void add_connection(Families& families, const Connection& connection) {
    const Labels labels{{"id", std::to_string(connection.id)},
                        {"role", role_name(connection.role)},
                        {"peer", connection.target.address.to_string()}};
    Labels details{{"device", connection.device}};
    // A server's value is how it reads chunks, and says nothing of its client's mode.
    if (connection.is_client()) {
        details.push_back({"memreg", nfsrdma_memreg_name(connection.memreg)});
    }
    families.gauge("connection_info", "A connection's adapter, and a client's registration mode",
                   with(labels, details), 1);
    families.gauge("connection_up", "Whether it is connected", labels,
                   connection.is_connected() ? 1 : 0);
    families.gauge("connection_credits", "Credits usable now", labels, connection.credits);
    families.gauge("connection_rpcs_in_flight", "RPCs in flight", labels, connection.in_flight);
    families.gauge("connection_memory_bytes", "Memory held", labels, connection.memory_bytes);
    if (const std::optional<CallInFlight>& call = connection.oldest_call) {
        families.age("connection_oldest_call", oldest_help,
                     with(labels, {{"operation", call->operation}}), call->age_us);
    }
    for (const Term& counter : all_counters()) {
        if (connection.counters.contains(counter.number)) {
            add_counter(families, "connection_", counter, labels,
                        connection.counter(counter.number));
        }
    }
    if (!connection.latency.empty()) {
        add_latency(families, "connection_", labels, connection.latency,
                    connection.counter(NFSRDMA_COUNTER_LATENCY_US));
    }
}

// Paths are not capped, so that an alert sees a dead one of an idle server.
void add_connections_and_paths(Families& families, const Ledger& ledger, const Snapshot& snapshot) {
    std::set<uint32_t> exported;
    for (const Connection& connection : snapshot.connections) {
        if (ledger.exports(connection)) {
            exported.insert(connection.id);
            add_connection(families, connection);
        }
    }
    for (const PathLoad& load : collect_paths(snapshot.connections)) {
        const Labels labels{{"server", load.target.to_string()},
                            {"local", local_name(load.path)},
                            {"remote", load.path.remote.address.to_string()}};
        families.gauge("path_info", "A path's state",
                       with(labels, {{"state", path_state_name(load.path.state)}}), 1);
        families.gauge("path_connections", "Connections on a path", labels, load.path.connections);
        for (const uint32_t id : load.connection_ids) {
            if (exported.contains(id)) {
                families.gauge("connection_path_info", "The path that a connection is on",
                               with(labels, {{"id", std::to_string(id)}}), 1);
            }
        }
    }
}

} // namespace

std::vector<prometheus::MetricFamily>
build_metrics(const DaemonTotals& totals, const Ledger& ledger, const Snapshot* snapshot) {
    Families families;
    add_daemon(families, totals, snapshot);
    add_totals(families, ledger);
    if (snapshot != nullptr) {
        add_census(families, ledger, *snapshot);
        add_oldest_calls(families, *snapshot);
        add_accounts(families, ledger);
        add_connections_and_paths(families, ledger, *snapshot);
    }
    return families.take();
}

} // namespace nfsrdma
