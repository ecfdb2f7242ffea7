// SPDX-License-Identifier: GPL-2.0
// What the modules report. <nfsrdma/netlink.h> gives the meaning of each field.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "model/names.h"

namespace nfsrdma {

struct ModuleInfo {
    std::string version;
    uint32_t known_keys = 0;
    uint64_t memory_used = 0;
    uint64_t memory_limit = 0;
    uint64_t event_sequence = 0;
};

// Why a connection ended, and the evidence.
struct Ending {
    unsigned cause = NFSRDMA_CAUSE_NONE;
    uint64_t time_ns = 0;
    std::string detail;
    std::string opcode;
    std::optional<uint32_t> error_number;
    std::optional<uint32_t> cm_event;
    std::optional<uint32_t> reject_reason;
    std::optional<uint32_t> completion_status;
    std::optional<uint32_t> vendor_code;
    std::optional<uint32_t> xid;

    [[nodiscard]] bool is_fault() const { return nfsrdma_cause_is_fault(cause); }
};

struct Limit {
    unsigned key = 0;
    uint32_t asked = 0;
    uint32_t negotiated = 0;
    unsigned limiter = NFSRDMA_LIMITER_POLICY;
};

struct Path {
    std::optional<Endpoint> local;
    Endpoint remote;
    unsigned state = NFSRDMA_PATH_UNTRIED;
    unsigned cause = NFSRDMA_CAUSE_NONE;
    uint32_t connections = 0;
    bool current = false;
    bool discovered = false;
};

struct CallInFlight {
    uint32_t xid = 0;
    uint64_t age_us = 0;
    std::string operation; // empty if it is not known
    unsigned stage = NFSRDMA_STAGE_NONE;
};

// What the RPCs of a latency bucket stayed below. The last bucket has no bound.
constexpr uint64_t latency_bound_us(size_t bucket) {
    return uint64_t{1} << bucket;
}

// By enum nfsrdma_counter; only those that the module has.
using Counters = std::map<unsigned, uint64_t>;

inline uint64_t count_in(const Counters& counters, unsigned number) {
    const auto found = counters.find(number);
    return found != counters.end() ? found->second : 0;
}

struct Connection {
    uint32_t id = 0;
    Role role = NFSRDMA_ROLE_CLIENT;
    unsigned state = NFSRDMA_STATE_CLOSED;
    std::optional<unsigned> substate; // a client's
    bool draining = false;
    uint64_t age_ms = 0;
    std::optional<Endpoint> local;
    Endpoint peer;
    Endpoint target;
    std::string device;

    unsigned memreg = NFSRDMA_MEMREG_AUTO;
    uint32_t credits = 0;
    uint32_t inline_send = 0;
    uint32_t inline_recv = 0;
    uint32_t ird = 0;
    uint32_t ord = 0;
    uint32_t sq_depth = 0;
    uint32_t rq_depth = 0;
    uint32_t max_payload = 0;
    bool remote_invalidation = false;
    bool shared_receives = false;
    bool unprivileged = false; // a server's
    uint32_t quirks = 0;       // a mask
    std::vector<Limit> limits;
    uint32_t pending_keys = 0;

    uint64_t memory_bytes = 0;
    uint32_t in_flight = 0;
    Counters counters;
    std::map<unsigned, uint64_t> endings; // by cause
    std::vector<uint64_t> latency;
    std::optional<Ending> last_error;
    std::vector<Path> paths;
    std::optional<CallInFlight> oldest_call;
    std::optional<uint32_t> nfsd_threads; // this and the next: of a server that is nfsrdma
    std::optional<uint32_t> server_cpus;

    [[nodiscard]] bool is_client() const { return role == NFSRDMA_ROLE_CLIENT; }
    [[nodiscard]] bool is_connected() const { return state == NFSRDMA_STATE_CONNECTED; }
    // It runs on earlier settings, because the policy's could not connect.
    [[nodiscard]] bool has_fallen_back() const {
        return pending_keys != 0 && last_error && last_error->cause == NFSRDMA_CAUSE_BAD_CONFIG;
    }
    [[nodiscard]] uint64_t counter(unsigned number) const { return count_in(counters, number); }
};

struct Listener {
    Endpoint local;
};

struct Event {
    uint64_t sequence = 0;
    unsigned type = NFSRDMA_EVENT_CLOSED;
    uint64_t time_ns = 0;
    uint32_t connection_id = 0; // 0 if there is none
    std::optional<Role> role;
    std::optional<Endpoint> local;
    std::optional<Endpoint> peer;
    std::string device;
    std::optional<Ending> error;
    uint32_t count = 1;
};

} // namespace nfsrdma
