// SPDX-License-Identifier: GPL-2.0
#include "report/documents.h"

#include <nlohmann/json.hpp>

#include "base/units.h"
#include "model/mount_index.h"
#include "report/split.h"

namespace nfsrdma {
namespace {

Json or_null(const std::optional<uint32_t>& number) {
    return number ? Json(*number) : Json();
}

Json or_null(const std::optional<Endpoint>& endpoint) {
    return endpoint ? Json(endpoint->to_string()) : Json();
}

Json or_null(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

Json or_null(const std::optional<Ending>& ending) {
    Json object;
    if (ending) {
        object["cause"] = nfsrdma_cause_name(ending->cause);
        object["fault"] = ending->is_fault();
        object["time"] = format_utc_time(ending->time_ns);
        object["detail"] = or_null(ending->detail);
        object["errno"] = or_null(ending->error_number);
        object["cm_event"] = or_null(ending->cm_event);
        object["reject_reason"] = or_null(ending->reject_reason);
        object["completion_status"] = or_null(ending->completion_status);
        object["vendor_code"] = or_null(ending->vendor_code);
        object["opcode"] = or_null(ending->opcode);
        object["xid"] = or_null(ending->xid);
    }
    return object;
}

Json tally_json(const std::map<unsigned, uint64_t>& tally, std::span<const Term> table) {
    Json object = Json::object();
    for (const Term& term : table) {
        if (const auto found = tally.find(term.number); found != tally.end()) {
            object[term.name] = found->second;
        }
    }
    return object;
}

Json limits_json(const std::vector<Limit>& limits) {
    Json object = Json::object();
    for (const Limit& limit : limits) {
        Json& entry = object[key_name(limit.key)];
        const auto value = [&](uint32_t number) {
            return limit.key == NFSRDMA_KEY_MEMREG ? Json(nfsrdma_memreg_name(number))
                                                   : Json(number);
        };
        entry["asked"] = value(limit.asked);
        entry["negotiated"] = value(limit.negotiated);
        entry["limited_by"] = limiter_name(limit.limiter);
    }
    return object;
}

Json latency_json(const std::vector<uint64_t>& buckets) {
    Json array = Json::array();
    for (size_t index = 0; index < buckets.size(); index++) {
        Json& bucket = array.emplace_back();
        bucket["below_us"] = index + 1 < buckets.size() ? Json(latency_bound_us(index)) : Json();
        bucket["count"] = buckets[index];
    }
    return array;
}

Json paths_json(const std::vector<Path>& paths) {
    Json array = Json::array();
    for (const Path& path : paths) {
        Json& entry = array.emplace_back();
        entry["local"] = path.local ? Json(local_name(path)) : Json();
        entry["remote"] = path.remote.to_string();
        entry["state"] = path_state_name(path.state);
        entry["cause"] =
            path.cause != NFSRDMA_CAUSE_NONE ? Json(nfsrdma_cause_name(path.cause)) : Json();
        entry["connections"] = path.connections;
        entry["current"] = path.current;
        entry["discovered"] = path.discovered;
    }
    return array;
}

Json connection_json(const Connection& connection, const std::vector<std::string>& mounts) {
    Json object;
    object["id"] = connection.id;
    object["role"] = role_name(connection.role);
    object["state"] = state_name(connection.state);
    object["substate"] =
        connection.substate ? Json(substate_term(*connection.substate).name) : Json();
    object["draining"] = connection.draining;
    object["age_ms"] = connection.age_ms;
    object["local"] = or_null(connection.local);
    object["peer"] = connection.peer.to_string();
    object["target"] = connection.target.to_string();
    object["device"] = or_null(connection.device);
    object["mounts"] = mounts;
    object["memreg"] = nfsrdma_memreg_name(connection.memreg);
    object["credits"] = connection.credits;
    object["inline_send"] = connection.inline_send;
    object["inline_recv"] = connection.inline_recv;
    object["ird"] = connection.ird;
    object["ord"] = connection.ord;
    object["sq_depth"] = connection.sq_depth;
    object["rq_depth"] = connection.rq_depth;
    object["max_payload"] = connection.max_payload;
    object["remote_invalidation"] = connection.remote_invalidation;
    object["shared_receives"] = connection.shared_receives;
    object["privileged"] = connection.is_client() ? Json() : Json(!connection.unprivileged);
    object["quirks"] = names_in(connection.quirks, all_quirks());
    object["limits"] = limits_json(connection.limits);
    object["pending"] = key_names(connection.pending_keys);
    object["memory_bytes"] = connection.memory_bytes;
    object["in_flight"] = connection.in_flight;
    object["counters"] = counters_json(connection.counters);
    object["endings"] = tally_json(connection.endings, all_causes());
    object["latency"] = latency_json(connection.latency);
    object["split_us"] = split_json(totals_of(connection));
    object["oldest_call"] = call_json(connection.oldest_call);
    object["nfsd_threads"] = or_null(connection.nfsd_threads);
    object["server_cpus"] = or_null(connection.server_cpus);
    object["last_error"] = or_null(connection.last_error);
    object["paths"] = paths_json(connection.paths);
    return object;
}

} // namespace

Json counters_json(const Counters& counters) {
    return tally_json(counters, all_counters());
}

Json status_json(const Snapshot& snapshot) {
    const MountIndex mounts(snapshot);
    Json document = json_document();
    document["connections"] = Json::array();
    for (const Connection& connection : snapshot.connections) {
        document["connections"].push_back(
            connection_json(connection, mounts.mounts_of(connection)));
    }
    document["listeners"] = Json::array();
    for (const Listener& listener : snapshot.listeners) {
        Json& entry = document["listeners"].emplace_back();
        entry["local"] = listener.local.to_string();
        entry["port"] = listener.local.port;
    }
    if (snapshot.module.memory_limit != 0) {
        document["server_memory_bytes"] = snapshot.module.memory_used;
        document["server_memory_limit_bytes"] = snapshot.module.memory_limit;
    }
    return document;
}

Json event_json(const Event& event) {
    Json object;
    object["sequence"] = event.sequence;
    object["type"] = event_type_name(event.type);
    object["time"] = format_utc_time(event.time_ns);
    object["id"] = event.connection_id != 0 ? Json(event.connection_id) : Json();
    object["role"] = event.role ? Json(role_name(*event.role)) : Json();
    object["local"] = or_null(event.local);
    object["peer"] = or_null(event.peer);
    object["device"] = or_null(event.device);
    object["count"] = event.count;
    object["error"] = or_null(event.error);
    return object;
}

} // namespace nfsrdma
