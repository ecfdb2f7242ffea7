// SPDX-License-Identifier: GPL-2.0
#include "report/usage_documents.h"

#include <cmath>

#include <nlohmann/json.hpp>

#include "base/units.h"
#include "report/documents.h"
#include "report/split.h"

namespace nfsrdma {
namespace {

template <typename Value>
Json or_null(const std::optional<Value>& maybe) {
    return maybe ? Json(*maybe) : Json();
}

Json interval_document(const Interval& interval) {
    Json document = json_document();
    document["time"] = format_utc_time(interval.end_ns);
    document["interval_ms"] = std::llround(interval.seconds * 1000);
    return document;
}

void add_activity(Json& object, const Activity& rate) {
    object["rpcs_per_second"] = rate.rpcs;
    object["bytes_sent_per_second"] = rate.sent;
    object["bytes_received_per_second"] = rate.received;
    object["waits_per_second"] = rate.waits;
    object["mean_latency_us"] = or_null(rate.mean_latency_us());
    object["split_us"] = split_json(rate);
}

// The fields that a peer has in every document.
Json peer_json(const PeerUsage& usage) {
    const Peer& peer = usage.peer;
    Json object;
    object["address"] = peer.address.to_string();
    object["role"] = role_name(peer.role);
    object["connections"] = peer.connections;
    object["in_flight"] = peer.in_flight;
    object["share"] = or_null(usage.share);
    object["weight"] = or_null(peer.weight);
    object["max_rpcs"] = or_null(peer.max_rpcs);
    object["max_bandwidth"] = or_null(peer.max_bandwidth);
    object["reserved_port"] = or_null(peer.reserved_port);
    return object;
}

std::vector<const PeerUsage*> clients_first(const std::vector<PeerUsage>& usages) {
    auto [peers, servers] = split_by_role(usages);
    peers.insert(peers.end(), servers.begin(), servers.end());
    return peers;
}

Json connection_json(const ConnectionUsage& usage) {
    const Connection& connection = *usage.connection;
    Json object;
    object["id"] = connection.id;
    object["role"] = role_name(connection.role);
    object["state"] = state_name(connection.state);
    object["peer"] = connection.peer.to_string();
    object["target"] = connection.target.to_string();
    object["credits"] = connection.credits;
    object["in_flight"] = connection.in_flight;
    object["oldest_call"] = call_json(connection.oldest_call);
    add_activity(object, usage.activity);
    return object;
}

Json path_json(const PathUsage& usage) {
    const Path& path = usage.load.path;
    Json object;
    object["server"] = usage.load.target.to_string();
    object["local"] = path.local ? Json(local_name(path)) : Json();
    object["remote"] = path.remote.to_string();
    object["state"] = path_state_name(path.state);
    object["connections"] = path.connections;
    add_activity(object, usage.activity);
    return object;
}

} // namespace

Json peer_totals_json(const std::vector<PeerUsage>& usages) {
    Json document = json_document();
    document["peers"] = Json::array();
    for (const PeerUsage* usage : clients_first(usages)) {
        Json& entry = document["peers"].emplace_back(peer_json(*usage));
        entry["throttled_us"] = or_null(usage->peer.throttled_us);
        entry["counters"] = counters_json(usage->peer.counters);
    }
    return document;
}

Json peer_rates_json(const Interval& interval, const std::vector<PeerUsage>& usages) {
    Json document = interval_document(interval);
    document["peers"] = Json::array();
    for (const PeerUsage* usage : clients_first(usages)) {
        Json& entry = document["peers"].emplace_back(peer_json(*usage));
        entry["throttled"] = or_null(usage->throttled());
        add_activity(entry, usage->activity);
    }
    return document;
}

Json rates_json(const Interval& interval, const std::vector<PeerUsage>& usages,
                const std::vector<PathUsage>& paths) {
    Json document = interval_document(interval);
    document["connections"] = Json::array();
    for (const PeerUsage& peer : usages) {
        for (const ConnectionUsage& usage : peer.connections) {
            document["connections"].push_back(connection_json(usage));
        }
    }
    document["paths"] = Json::array();
    for (const PathUsage& path : paths) {
        document["paths"].push_back(path_json(path));
    }
    return document;
}

} // namespace nfsrdma
