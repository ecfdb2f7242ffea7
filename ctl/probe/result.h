// SPDX-License-Identifier: GPL-2.0
// What a probe is asked to do, and what it saw. Judging that is for diagnosis/.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <nfsrdma/causes.h>
#include <nfsrdma/private_data.h>

#include "base/address.h"

namespace nfsrdma {

inline constexpr uint16_t customary_port = 2050;
inline constexpr uint16_t registered_port = 20049;

// One path to one server.
struct ProbeTarget {
    Address server;               // as it is mounted
    Address remote;               // the same, or one of its remote-addrs
    std::optional<Address> local; // routing chooses if absent
    std::optional<uint16_t> port; // either well-known port will do if absent
    uint8_t tos = 0;              // switches may treat each traffic class differently

    // 192.0.2.1, or 198.51.100.1 from 198.51.100.2
    [[nodiscard]] std::string to_string() const {
        return remote.to_string() + (local ? " from " + local->to_string() : "");
    }

    bool operator==(const ProbeTarget&) const = default;
};

struct Route {
    int error = 0; // a positive errno
    std::string interface;
    std::optional<Address> source;
};

struct ProbeFailure {
    enum class Kind {
        local,        // this machine would not let the probe try; `code` is an errno
        unresolved,   // no address or route on an RDMA device; `code` is an errno
        rejected,     // `code` is a reject reason, or a negative errno on iWARP
        no_answer,    // not even the server's adapter answered
        no_reply,     // the adapter acknowledged the call, and no reply came
        disconnected, // by the server
        completion,   // `code` is a completion status
        bad_reply,
        out_of_time, // the step was cut short, so its silence proves nothing
    };

    Kind kind = Kind::local;
    std::string text;
    int code = 0;
    uint32_t vendor_code = 0;
    nfsrdma_cause server_cause = NFSRDMA_CAUSE_NONE; // an nfsrdma server says why it rejects
};

enum class Stage {
    route,
    connect,
    negotiate,
    null_call,
    sizes,
    long_call,
    latency,
    long_reply,
    to_server, // this and the next only with --bandwidth
    to_client,
};

struct ProbeStep {
    Stage stage = Stage::route;
    std::string detail;                  // of a step that passed
    std::optional<ProbeFailure> failure; // of one that did not; it is the last
    bool skipped = false;                // the server offers no way to try it; `detail` says why
};

// A way to get a long reply from a server without touching a file.
struct ReplyRequest {
    enum class Kind {
        filler,   // an nfsrdma server fills a NULL call's Write chunk with `amount` zeros
        compound, // an NFSv4.0 server answers `amount` GETATTRs of its root
    };

    Kind kind = Kind::filler;
    uint32_t amount = 0;
};

// Of one direction, while it was kept busy.
struct Throughput {
    uint64_t bytes_per_second = 0;
    uint32_t latency_us = 0; // the median
    uint32_t call_bytes = 0; // the most that one call moved
    uint32_t calls_in_flight = 0;
    bool is_lower_bound = false; // something other than the path may have set the pace
};

struct ProbeResult {
    ProbeTarget target;
    std::vector<ProbeStep> steps;

    Route route;
    std::string device;
    unsigned device_port = 0;
    unsigned path_mtu = 0; // of RDMA packets; 0 if unknown

    uint16_t port = 0; // that the steps after connecting used
    std::vector<uint16_t> accepting_ports;
    std::vector<uint16_t> rejecting_ports;
    std::optional<nfsrdma_offer> offer; // if the server sent one
    uint32_t inline_send = 0;
    uint32_t inline_recv = 0;
    uint32_t server_ord = 0;
    uint32_t credits = 0;

    uint32_t largest_passed = 0; // bytes in one Send
    uint32_t size_failed = 0;
    std::vector<uint32_t> latencies_us; // sorted

    uint32_t largest_reply = 0;
    std::optional<ReplyRequest> long_reply; // what brought it, if it filled a packet
    std::string no_long_reply;              // or else why none could be had
    std::optional<Throughput> to_server;
    std::optional<Throughput> to_client;

    // Tried only after a failure, to tell its causes apart.
    std::optional<bool> tcp_answers;
    std::optional<bool> small_call_still_passes;

    [[nodiscard]] uint32_t median_latency_us() const {
        return latencies_us.empty() ? 0 : latencies_us[latencies_us.size() / 2];
    }
    [[nodiscard]] const ProbeStep* failed_step() const {
        return !steps.empty() && steps.back().failure ? &steps.back() : nullptr;
    }
};

const char* stage_name(Stage stage);

} // namespace nfsrdma
