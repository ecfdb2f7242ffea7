// SPDX-License-Identifier: GPL-2.0
#include "probe/probe.h"

#include <algorithm>
#include <cstring>
#include <thread>
#include <utility>

#include <fmt/core.h>

#include "base/error.h"
#include "base/units.h"
#include "probe/link.h"
#include "probe/null_call.h"
#include "probe/reply_sizes.h"

namespace nfsrdma {
namespace {

using Kind = ProbeFailure::Kind;
using std::chrono::seconds;

// Beyond three ARP requests; the CM's first resend, at 4.3 s; all the retries of a Send.
constexpr seconds route_limit{4};
constexpr seconds connect_limit{6};
constexpr seconds call_limit{5};
constexpr seconds afterthought_limit{2};

constexpr uint32_t first_padded_size = 256;
constexpr uint32_t long_call_size = 8192; // two packets at the largest RDMA MTU
constexpr size_t latency_calls = 10;

std::string list_ports(const std::vector<uint16_t>& ports) {
    return ports.size() == 1 ? fmt::format("port {}", ports[0])
                             : fmt::format("ports {} and {}", ports.at(0), ports.at(1));
}

class Prober {
public:
    Prober(ProbeResult& result, Clock::time_point deadline)
        : result_(result), deadline_(deadline) {}

    void run();

private:
    bool step(Stage stage, std::string (Prober::*work)());
    std::string route();
    std::string connect();
    std::string negotiate();
    std::string null_call();
    std::string sizes();
    std::string long_call();
    std::string latency();
    std::string long_reply();

    Clock::time_point within(Clock::duration limit);
    std::unique_ptr<Link> resolve(uint16_t port);
    void connect_to(uint16_t port, Clock::duration limit);
    NullReply exchange(uint32_t length);
    NullReply call(uint32_t size);
    void look_closer(Stage stage, const ProbeFailure& failure);

    ProbeResult& result_;
    Clock::time_point deadline_;
    bool cut_short_ = false; // the latest wait had less than its limit
    std::unique_ptr<Link> link_;
    Link::Acceptance acceptance_;
    uint32_t xid_ = static_cast<uint32_t>(Clock::now().time_since_epoch().count());
};

void Prober::run() {
    if (step(Stage::route, &Prober::route) && step(Stage::connect, &Prober::connect) &&
        step(Stage::negotiate, &Prober::negotiate) && step(Stage::null_call, &Prober::null_call) &&
        step(Stage::sizes, &Prober::sizes) && step(Stage::long_call, &Prober::long_call) &&
        step(Stage::latency, &Prober::latency) && step(Stage::long_reply, &Prober::long_reply)) {
        result_.steps.back().skipped = !result_.long_reply;
        return;
    }
    link_.reset();
    look_closer(result_.steps.back().stage, *result_.steps.back().failure);
}

bool Prober::step(Stage stage, std::string (Prober::*work)()) {
    ProbeStep outcome{.stage = stage};
    try {
        outcome.detail = (this->*work)();
    } catch (const LinkError& error) {
        outcome.failure = error.failure();
        if (cut_short_ && outcome.failure->code == ETIMEDOUT) {
            outcome.failure = {.kind = Kind::out_of_time,
                               .text = "the time for the whole probe ran out"};
        }
    } catch (const std::exception& error) {
        outcome.failure = {.kind = Kind::local, .text = error.what()};
    }
    result_.steps.push_back(outcome);
    return !outcome.failure;
}

Clock::time_point Prober::within(Clock::duration limit) {
    const Clock::time_point wanted = Clock::now() + limit;
    cut_short_ = wanted > deadline_;
    return std::min(wanted, deadline_);
}

std::unique_ptr<Link> Prober::resolve(uint16_t port) {
    return std::make_unique<Link>(result_.target, port, within(route_limit));
}

std::string Prober::route() {
    const ProbeTarget& target = result_.target;
    result_.route = look_up_route(target.remote, target.local);
    if (const int error = result_.route.error) {
        throw LinkError({.kind = Kind::unresolved,
                         .text = fmt::format("no IP route: {}", std::strerror(error)),
                         .code = error});
    }
    link_ = resolve(target.port.value_or(customary_port));
    result_.device = link_->device();
    result_.device_port = link_->device_port();
    result_.path_mtu = link_->path_mtu();
    const std::optional<Address>& source = result_.route.source;
    return fmt::format("{}{} on {} port {}{}", source ? "from " + source->to_string() + " by " : "",
                       result_.route.interface, result_.device, result_.device_port,
                       result_.path_mtu != 0 ? fmt::format(", RDMA MTU {}", result_.path_mtu) : "");
}

// Keeps the first connection that is accepted.
void Prober::connect_to(uint16_t port, Clock::duration limit) {
    const bool is_resolved = link_ && result_.port == 0;
    std::unique_ptr<Link> link = is_resolved ? std::move(link_) : resolve(port);
    const Link::Acceptance acceptance = link->connect(within(limit));
    result_.accepting_ports.push_back(port);
    if (!link_) {
        link_ = std::move(link);
        acceptance_ = acceptance;
        result_.port = port;
    }
}

// A well-known port that was not asked for is tried too, to tell wrong-port from no-listener.
std::string Prober::connect() {
    const std::optional<uint16_t> asked = result_.target.port;
    std::vector<uint16_t> ports{asked.value_or(customary_port)};
    for (const uint16_t port : {customary_port, registered_port}) {
        if (port != ports.front()) {
            ports.push_back(port);
        }
    }
    std::optional<ProbeFailure> first_failure;
    for (const uint16_t port : ports) {
        try {
            connect_to(port, port == ports.front() ? connect_limit : afterthought_limit);
        } catch (const LinkError& error) {
            const ProbeFailure& failure = error.failure();
            if (failure.kind == Kind::rejected) {
                result_.rejecting_ports.push_back(port);
            } else if (port == ports.front() &&
                       (asked || cut_short_ || failure.kind != Kind::no_answer)) {
                throw;
            }
            if (!first_failure || failure.server_cause != NFSRDMA_CAUSE_NONE) {
                first_failure = failure;
            }
        }
        if (asked && result_.port == *asked) {
            break;
        }
    }
    if (result_.port == 0 || (asked && result_.port != *asked)) {
        cut_short_ = false;
        throw LinkError(first_failure.value());
    }
    const std::vector<uint16_t>& rejecting = result_.rejecting_ports;
    return "accepted on " + list_ports(result_.accepting_ports) +
           (rejecting.empty() ? "" : ", rejected on " + list_ports(rejecting));
}

std::string Prober::negotiate() {
    const nfsrdma_offer& offer = acceptance_.offer;
    result_.inline_send = offer.recv_size;
    result_.inline_recv = offer.send_size;
    result_.server_ord = acceptance_.ord;
    if (acceptance_.has_offer) {
        result_.offer = offer;
    }
    const char* server = acceptance_.has_offer ? "not nfsrdma" : "no sizes offered";
    return fmt::format("{}; inline {} to it, {} from it; its ord {}",
                       offer.is_nfsrdma ? "nfsrdma" : server, format_size(result_.inline_send),
                       format_size(result_.inline_recv), acceptance_.ord);
}

NullReply Prober::exchange(uint32_t length) {
    link_->post(length);
    NullReply reply = decode_null_reply(link_->receive(within(call_limit)), xid_++);
    if (!reply.fault.empty()) {
        throw LinkError({.kind = Kind::bad_reply, .text = reply.fault});
    }
    return reply;
}

NullReply Prober::call(uint32_t size) {
    encode_inline_call(link_->send_buffer().first(size), xid_);
    return exchange(size);
}

std::string Prober::null_call() {
    const NullReply reply = call(smallest_message);
    result_.credits = reply.credits;
    result_.largest_passed = smallest_message;
    return fmt::format("answered, granting {} credits{}{}", reply.credits,
                       reply.refusal.empty() ? "" : "; ", reply.refusal);
}

std::string Prober::sizes() {
    for (uint32_t size = first_padded_size; result_.largest_passed < result_.inline_send;
         size *= 2) {
        result_.size_failed = std::min(size, result_.inline_send);
        call(result_.size_failed);
        result_.largest_passed = std::exchange(result_.size_failed, 0);
    }
    return fmt::format("calls of {} to {} bytes answered", smallest_message,
                       result_.largest_passed);
}

std::string Prober::long_call() {
    std::vector<uint8_t> body(long_call_size);
    encode_null_call(body, xid_);
    const Link::Buffer& exposed = link_->expose(std::move(body), IBV_ACCESS_REMOTE_READ);
    exchange(encode_long_call(link_->send_buffer(), xid_, exposed.segment(0, long_call_size)));
    return fmt::format("the server fetched {} bytes by RDMA Read", long_call_size);
}

std::string Prober::latency() {
    std::vector<uint32_t> times;
    const Clock::time_point enough = Clock::now() + seconds(1);
    do {
        const Clock::time_point start = Clock::now();
        call(smallest_message);
        times.push_back((Clock::now() - start) / std::chrono::microseconds(1));
    } while (times.size() < latency_calls && Clock::now() < enough);
    std::sort(times.begin(), times.end());
    result_.latencies_us = times;
    const auto show = [](uint32_t microseconds) { return approximate_time(microseconds / 1e6); };
    return fmt::format("{} calls: least {}, median {}, most {}", times.size(), show(times.front()),
                       show(result_.median_latency_us()), show(times.back()));
}

std::string Prober::long_reply() {
    try_reply_sizes(
        *link_, xid_, [this](Clock::duration limit) { return within(limit); }, result_);
    return result_.long_reply
               ? fmt::format("replies of up to {} bytes arrived", result_.largest_reply)
               : result_.no_long_reply;
}

void Prober::look_closer(Stage stage, const ProbeFailure& failure) {
    const ProbeTarget& target = result_.target;
    if (failure.kind == Kind::local || failure.kind == Kind::out_of_time ||
        result_.route.error != 0) {
        return;
    }
    if (stage <= Stage::connect && failure.kind != Kind::rejected) {
        const bool answers = tcp_answers(target.remote, target.local, within(afterthought_limit));
        if (answers || !cut_short_) {
            result_.tcp_answers = answers;
        }
    } else if (stage > Stage::null_call && failure.kind != Kind::bad_reply) {
        try {
            link_ = resolve(result_.port);
            link_->connect(within(call_limit));
            call(smallest_message);
            result_.small_call_still_passes = true;
        } catch (const LinkError&) {
            result_.small_call_still_passes = false;
        }
    }
}

} // namespace

const char* stage_name(Stage stage) {
    constexpr std::array names{"route",     "connect", "negotiate",  "null-call", "sizes",
                               "long-call", "latency", "long-reply", "to-server", "to-client"};
    return names.at(static_cast<size_t>(stage));
}

std::vector<ProbeResult> probe_all(const std::vector<ProbeTarget>& targets,
                                   Clock::time_point deadline) {
    std::vector<ProbeResult> results(targets.size());
    {
        std::vector<std::jthread> threads;
        for (size_t i = 0; i < targets.size(); i++) {
            results[i].target = targets[i];
            threads.emplace_back(
                [&result = results[i], deadline] { Prober(result, deadline).run(); });
        }
    }
    return results;
}

} // namespace nfsrdma
