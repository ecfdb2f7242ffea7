// SPDX-License-Identifier: GPL-2.0
#include "netlink/codec.h"

#include <cstring>

namespace nfsrdma::netlink {
namespace {

Role decode_role(const Attributes& attributes, unsigned type) {
    return attributes.u32(type) == NFSRDMA_ROLE_SERVER ? NFSRDMA_ROLE_SERVER : NFSRDMA_ROLE_CLIENT;
}

std::optional<Endpoint> decode_endpoint(const Attributes& attributes, unsigned type) {
    const auto nest = attributes.nest(type);
    const auto address =
        nest ? Address::from_bytes(nest->bytes(NFSRDMA_A_ENDPOINT_ADDR)) : std::nullopt;
    if (!address) {
        return std::nullopt;
    }
    return Endpoint{*address, nest->u16(NFSRDMA_A_ENDPOINT_PORT).value_or(0)};
}

std::optional<Ending> decode_ending(const Attributes& attributes, unsigned type) {
    const auto nest = attributes.nest(type);
    if (!nest) {
        return std::nullopt;
    }
    return Ending{
        .cause = nest->u32(NFSRDMA_A_ERROR_CAUSE).value_or(NFSRDMA_CAUSE_NONE),
        .time_ns = nest->u64(NFSRDMA_A_ERROR_TIME).value_or(0),
        .detail = nest->string(NFSRDMA_A_ERROR_DETAIL),
        .opcode = nest->string(NFSRDMA_A_ERROR_OPCODE),
        .error_number = nest->u32(NFSRDMA_A_ERROR_ERRNO),
        .cm_event = nest->u32(NFSRDMA_A_ERROR_CM_EVENT),
        .reject_reason = nest->u32(NFSRDMA_A_ERROR_REJECT_REASON),
        .completion_status = nest->u32(NFSRDMA_A_ERROR_WC_STATUS),
        .vendor_code = nest->u32(NFSRDMA_A_ERROR_VENDOR_CODE),
        .xid = nest->u32(NFSRDMA_A_ERROR_XID),
    };
}

std::vector<Limit> decode_limits(const Attributes& connection) {
    std::vector<Limit> limits;
    for (const Attributes& nest : connection.nests(NFSRDMA_A_CONN_LIMIT)) {
        const Limit limit{
            .key = nest.u32(NFSRDMA_A_LIMIT_KEY).value_or(0),
            .asked = nest.u32(NFSRDMA_A_LIMIT_ASKED).value_or(0),
            .negotiated = nest.u32(NFSRDMA_A_LIMIT_GOT).value_or(0),
            .limiter = nest.u32(NFSRDMA_A_LIMIT_BY).value_or(NFSRDMA_LIMITER_POLICY),
        };
        if (nfsrdma_key_info(limit.key) != nullptr) {
            limits.push_back(limit);
        }
    }
    return limits;
}

std::vector<Path> decode_paths(const Attributes& connection) {
    std::vector<Path> paths;
    for (const Attributes& nest : connection.nests(NFSRDMA_A_CONN_PATH)) {
        paths.push_back({
            .local = decode_endpoint(nest, NFSRDMA_A_PATH_LOCAL),
            .remote = decode_endpoint(nest, NFSRDMA_A_PATH_REMOTE).value_or(Endpoint{}),
            .state = nest.u32(NFSRDMA_A_PATH_STATE).value_or(NFSRDMA_PATH_UNTRIED),
            .cause = nest.u32(NFSRDMA_A_PATH_CAUSE).value_or(NFSRDMA_CAUSE_NONE),
            .connections = nest.u32(NFSRDMA_A_PATH_CONNECTIONS).value_or(0),
            .current = nest.has(NFSRDMA_A_PATH_CURRENT),
            .discovered = nest.has(NFSRDMA_A_PATH_DISCOVERED),
        });
    }
    return paths;
}

std::optional<CallInFlight> decode_call(const std::optional<Attributes>& nest) {
    if (!nest) {
        return std::nullopt;
    }
    return CallInFlight{
        .xid = nest->u32(NFSRDMA_A_CALL_XID).value_or(0),
        .age_us = nest->u64(NFSRDMA_A_CALL_AGE).value_or(0),
        .operation = nest->string(NFSRDMA_A_CALL_OPERATION),
        .stage = nest->u32(NFSRDMA_A_CALL_STAGE).value_or(NFSRDMA_STAGE_NONE),
    };
}

// A nest whose attribute types are the numbers of a table.
template <typename Number>
std::map<unsigned, uint64_t>
decode_tally(const std::optional<Attributes>& nest, std::span<const Term> table,
             std::optional<Number> (Attributes::*read)(unsigned) const) {
    std::map<unsigned, uint64_t> tally;
    for (const Term& term : table) {
        if (const auto count = nest ? ((*nest).*read)(term.number) : std::nullopt) {
            tally.emplace_hint(tally.end(), term.number, *count);
        }
    }
    return tally;
}

std::vector<uint64_t> decode_histogram(std::span<const uint8_t> bytes) {
    std::vector<uint64_t> buckets(bytes.size() / sizeof(uint64_t));
    if (!buckets.empty()) {
        std::memcpy(buckets.data(), bytes.data(), buckets.size() * sizeof(uint64_t));
    }
    return buckets;
}

Value decode_addresses(const Attributes& list) {
    Value value;
    for (const Attributes& entry : list.each()) {
        if (const auto address = Address::from_bytes(entry.bytes(NFSRDMA_A_ADDRS_ADDR))) {
            value.addresses.push_back(address->to_string());
        } else if (entry.has(NFSRDMA_A_ADDRS_IFNAME)) {
            value.addresses.push_back(entry.string(NFSRDMA_A_ADDRS_IFNAME));
        } else if (const auto subnet = entry.bytes(NFSRDMA_A_ADDRS_SUBNET); !subnet.empty()) {
            const auto start = Address::from_bytes(subnet.first(subnet.size() - 1));
            value.addresses.push_back(Prefix{start.value_or(Address()), subnet.back()}.to_string());
        } else if (entry.has(NFSRDMA_A_ADDRS_AUTO)) {
            value.number = NFSRDMA_ADDRS_AUTO;
        }
    }
    return value;
}

Settings decode_settings(const Attributes& nest) {
    Settings settings;
    for (const Term& key : all_keys()) {
        if (key_type(key.number) == NFSRDMA_TYPE_ADDRS) {
            if (const auto list = nest.nest(key.number)) {
                settings[key.number] = decode_addresses(*list);
            }
        } else if (const auto number = nest.u64(key.number)) {
            settings[key.number].number = *number;
        }
    }
    return settings;
}

void encode_setting(Message& message, unsigned key, const Value& value) {
    if (key_type(key) != NFSRDMA_TYPE_ADDRS) {
        message.put_u64(key, value.number);
        return;
    }
    message.put_nest(key, [&] {
        if (value.number == NFSRDMA_ADDRS_AUTO) {
            message.put_flag(NFSRDMA_A_ADDRS_AUTO);
        }
        for (const std::string& entry : value.addresses) {
            if (const auto address = Address::parse(entry)) {
                message.put_bytes(NFSRDMA_A_ADDRS_ADDR, address->bytes());
            } else if (entry.find('/') != std::string::npos) {
                const Prefix subnet = Prefix::parse(entry);
                std::vector<uint8_t> bytes(subnet.address.bytes().begin(),
                                           subnet.address.bytes().end());
                bytes.push_back(subnet.length);
                message.put_bytes(NFSRDMA_A_ADDRS_SUBNET, bytes);
            } else {
                message.put_string(NFSRDMA_A_ADDRS_IFNAME, entry);
            }
        }
    });
}

} // namespace

ModuleInfo decode_info(const Attributes& attributes) {
    return {
        .version = attributes.string(NFSRDMA_A_INFO_VERSION),
        .known_keys = attributes.u32(NFSRDMA_A_INFO_KEYS).value_or(0),
        .memory_used = attributes.u64(NFSRDMA_A_INFO_MEMORY_USED).value_or(0),
        .memory_limit = attributes.u64(NFSRDMA_A_INFO_MEMORY_LIMIT).value_or(0),
        .event_sequence = attributes.u64(NFSRDMA_A_INFO_EVENT_SEQ).value_or(0),
    };
}

Connection decode_connection_outline(const Attributes& attributes) {
    return {
        .id = attributes.u32(NFSRDMA_A_CONN_ID).value_or(0),
        .role = decode_role(attributes, NFSRDMA_A_CONN_ROLE),
        .state = attributes.u32(NFSRDMA_A_CONN_STATE).value_or(0),
    };
}

Connection decode_connection(const Attributes& attributes) {
    const auto number = [&](unsigned type) { return attributes.u32(type).value_or(0); };
    const Endpoint peer = decode_endpoint(attributes, NFSRDMA_A_CONN_PEER).value_or(Endpoint{});
    return {
        .id = number(NFSRDMA_A_CONN_ID),
        .role = decode_role(attributes, NFSRDMA_A_CONN_ROLE),
        .state = number(NFSRDMA_A_CONN_STATE),
        .substate = attributes.u32(NFSRDMA_A_CONN_SUBSTATE),
        .draining = attributes.has(NFSRDMA_A_CONN_DRAINING),
        .age_ms = attributes.u64(NFSRDMA_A_CONN_AGE).value_or(0),
        .local = decode_endpoint(attributes, NFSRDMA_A_CONN_LOCAL),
        .peer = peer,
        .target = decode_endpoint(attributes, NFSRDMA_A_CONN_TARGET).value_or(peer),
        .device = attributes.string(NFSRDMA_A_CONN_DEVICE),
        .memreg = attributes.u32(NFSRDMA_A_CONN_MEMREG).value_or(NFSRDMA_MEMREG_AUTO),
        .credits = number(NFSRDMA_A_CONN_CREDITS),
        .inline_send = number(NFSRDMA_A_CONN_INLINE_SEND),
        .inline_recv = number(NFSRDMA_A_CONN_INLINE_RECV),
        .ird = number(NFSRDMA_A_CONN_IRD),
        .ord = number(NFSRDMA_A_CONN_ORD),
        .sq_depth = number(NFSRDMA_A_CONN_SQ_DEPTH),
        .rq_depth = number(NFSRDMA_A_CONN_RQ_DEPTH),
        .max_payload = number(NFSRDMA_A_CONN_MAX_PAYLOAD),
        .remote_invalidation = attributes.has(NFSRDMA_A_CONN_REMOTE_INVALIDATION),
        .shared_receives = attributes.has(NFSRDMA_A_CONN_SHARED_RECEIVES),
        .unprivileged = attributes.has(NFSRDMA_A_CONN_UNPRIVILEGED),
        .quirks = number(NFSRDMA_A_CONN_QUIRKS),
        .limits = decode_limits(attributes),
        .pending_keys = number(NFSRDMA_A_CONN_PENDING_KEYS),
        .memory_bytes = attributes.u64(NFSRDMA_A_CONN_MEMORY_BYTES).value_or(0),
        .in_flight = number(NFSRDMA_A_CONN_IN_FLIGHT),
        .counters = decode_tally(attributes.nest(NFSRDMA_A_CONN_COUNTERS), all_counters(),
                                 &Attributes::u64),
        .endings =
            decode_tally(attributes.nest(NFSRDMA_A_CONN_ENDINGS), all_causes(), &Attributes::u32),
        .latency = decode_histogram(attributes.bytes(NFSRDMA_A_CONN_LATENCY)),
        .last_error = decode_ending(attributes, NFSRDMA_A_CONN_LAST_ERROR),
        .paths = decode_paths(attributes),
        .oldest_call = decode_call(attributes.nest(NFSRDMA_A_CONN_OLDEST_CALL)),
        .nfsd_threads = attributes.u32(NFSRDMA_A_CONN_NFSD_THREADS),
        .server_cpus = attributes.u32(NFSRDMA_A_CONN_SERVER_CPUS),
    };
}

Peer decode_peer(const Attributes& attributes) {
    return {
        .address = decode_endpoint(attributes, NFSRDMA_A_PEER_ADDRESS).value_or(Endpoint{}).address,
        .connections = attributes.u32(NFSRDMA_A_PEER_CONNECTIONS).value_or(0),
        .in_flight = attributes.u32(NFSRDMA_A_PEER_IN_FLIGHT).value_or(0),
        .counters = decode_tally(attributes.nest(NFSRDMA_A_PEER_COUNTERS), all_counters(),
                                 &Attributes::u64),
        .throttled_us = attributes.u64(NFSRDMA_A_PEER_THROTTLED_US),
        .weight = attributes.u32(NFSRDMA_A_PEER_WEIGHT),
        .max_rpcs = attributes.u64(NFSRDMA_A_PEER_MAX_RPCS),
        .max_bandwidth = attributes.u64(NFSRDMA_A_PEER_MAX_BANDWIDTH),
        .reserved_port = attributes.has(NFSRDMA_A_PEER_RESERVED_PORT),
    };
}

Listener decode_listener(const Attributes& attributes) {
    return {decode_endpoint(attributes, NFSRDMA_A_LISTENER_LOCAL).value_or(Endpoint{})};
}

Event decode_event(const Attributes& attributes) {
    Event event{
        .sequence = attributes.u64(NFSRDMA_A_EVENT_SEQ).value_or(0),
        .type = attributes.u32(NFSRDMA_A_EVENT_TYPE).value_or(NFSRDMA_EVENT_CLOSED),
        .time_ns = attributes.u64(NFSRDMA_A_EVENT_TIME).value_or(0),
        .connection_id = attributes.u32(NFSRDMA_A_EVENT_CONN_ID).value_or(0),
        .local = decode_endpoint(attributes, NFSRDMA_A_EVENT_LOCAL),
        .peer = decode_endpoint(attributes, NFSRDMA_A_EVENT_PEER),
        .device = attributes.string(NFSRDMA_A_EVENT_DEVICE),
        .error = decode_ending(attributes, NFSRDMA_A_EVENT_ERROR),
        .count = attributes.u32(NFSRDMA_A_EVENT_COUNT).value_or(1),
    };
    if (attributes.has(NFSRDMA_A_EVENT_ROLE)) {
        event.role = decode_role(attributes, NFSRDMA_A_EVENT_ROLE);
    }
    return event;
}

Rule decode_rule(const Attributes& reply) {
    const Attributes attributes =
        reply.nest(NFSRDMA_A_POLICY_RULE).value_or(Attributes(nullptr, 0));
    Rule rule{
        .scope = {decode_role(attributes, NFSRDMA_A_RULE_ROLE)},
        .source = attributes.u32(NFSRDMA_A_RULE_SOURCE).value_or(NFSRDMA_SOURCE_DEFAULT),
    };
    if (const auto address = Address::from_bytes(attributes.bytes(NFSRDMA_A_RULE_PREFIX))) {
        rule.scope.peer = {*address,
                           attributes.u32(NFSRDMA_A_RULE_PREFIX_LEN).value_or(address->bits())};
    }
    if (const auto settings = attributes.nest(NFSRDMA_A_RULE_SETTINGS)) {
        rule.settings = decode_settings(*settings);
    }
    return rule;
}

void encode_rule(Message& message, const Rule& rule) {
    message.put_nest(NFSRDMA_A_POLICY_RULE, [&] {
        message.put_u32(NFSRDMA_A_RULE_ROLE, rule.scope.role);
        if (rule.scope.peer) {
            message.put_bytes(NFSRDMA_A_RULE_PREFIX, rule.scope.peer->address.bytes());
            message.put_u32(NFSRDMA_A_RULE_PREFIX_LEN, rule.scope.peer->length);
        }
        if (rule.unset != 0) {
            message.put_u32(NFSRDMA_A_RULE_UNSET, rule.unset);
        }
        message.put_nest(NFSRDMA_A_RULE_SETTINGS, [&] {
            for (const auto& [key, value] : rule.settings) {
                encode_setting(message, key, value);
            }
        });
    });
}

} // namespace nfsrdma::netlink
