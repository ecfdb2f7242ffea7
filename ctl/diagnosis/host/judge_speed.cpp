// SPDX-License-Identifier: GPL-2.0
// What holds the calls back, from the split of their latency while doctor watched.
#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "base/units.h"
#include "diagnosis/host/judge.h"
#include "report/split.h"

namespace nfsrdma {
namespace {

// Something is the bottleneck of every saturated mount. These say when it is also a fault.
constexpr double stuck_us = 10e6;
constexpr double storage_seek_us = 20e3;    // twice a disk's seek
constexpr double storage_us_per_byte = 0.5; // 2 MB/s for each thread
constexpr unsigned usual_threads = 8;       // the fewest that nfs-utils has started by default

struct LinkBounds {
    double time_us;       // on the network, for each call
    double part_of_speed; // of the port's
};

// A software device gets only a little of its port's speed, and queues for the CPU.
constexpr LinkBounds hardware_bounds{1e3, 1.0 / 4};
constexpr LinkBounds software_bounds{20e3, 1.0 / 128};
constexpr double software_busy_cpus = 0.6;

constexpr size_t max_peers_listed = 8;

struct Subject {
    const PeerUsage& usage;
    const Connection& connection; // its busiest
    Split split;
    const Adapter* adapter;
    double device_bytes; // each second, in the busier direction, for all peers
    double busy_cpus;
};

Finding slow(nfsrdma_cause cause, const Subject& subject, const std::string& summary) {
    const Activity& rate = subject.usage.activity;
    const std::string peer = subject.usage.peer.address.to_string();
    return {.cause = cause,
            .severity = Severity::warning,
            .summary = about(peer, "", summary),
            .evidence = {describe_split(subject.split),
                         fmt::format("{} calls a second, {}/s sent, {}/s received",
                                     approximate_count(rate.timed_rpcs),
                                     approximate_size(rate.sent), approximate_size(rate.received))},
            .peer = peer};
}

std::optional<Finding> judge_limit(const Subject& subject) {
    if (subject.split.limit <= subject.split.in_flight() / 2) {
        return std::nullopt;
    }
    return slow(NFSRDMA_CAUSE_THROTTLED, subject,
                "a limit on the server holds each call back for " +
                    format_microseconds(subject.split.limit));
}

std::optional<Finding> judge_link(const Subject& subject) {
    if (subject.adapter == nullptr || subject.adapter->ports.empty()) {
        return std::nullopt;
    }
    // A software device's work is this host's, and counts as time on the network.
    if (subject.adapter->is_software() && subject.busy_cpus > software_busy_cpus) {
        return std::nullopt;
    }
    const Split& split = subject.split;
    const LinkBounds bounds = subject.adapter->is_software() ? software_bounds : hardware_bounds;
    const auto port_bytes = static_cast<double>(subject.adapter->ports.front().bits_per_second) / 8;
    const double time = split.network + split.reads;
    // A round trip sees only the queue in the network, not the one at the server's port.
    const double least_share = split.server > 0 ? 0.05 : 0.5;
    if (time < bounds.time_us || time <= least_share * split.in_flight() ||
        subject.device_bytes >= bounds.part_of_speed * port_bytes) {
        return std::nullopt;
    }
    return slow(NFSRDMA_CAUSE_SLOW_LINK, subject,
                fmt::format("a call spends {} on the network, while {} carries {}/s of the {}/s "
                            "that its port can",
                            format_microseconds(time), subject.adapter->name,
                            approximate_size(subject.device_bytes), approximate_size(port_bytes)));
}

std::optional<Finding> judge_storage(const Subject& subject) {
    const Split& split = subject.split;
    const Activity& rate = subject.usage.activity;
    const double bound = storage_seek_us + storage_us_per_byte * rate.bytes() /
                                               std::max(rate.timed_rpcs, rate.split_rpcs);
    if (split.nfsd >= bound && split.storage > split.nfsd / 2) {
        return slow(NFSRDMA_CAUSE_SLOW_STORAGE, subject,
                    fmt::format("nfsd waits {} for the storage in each call",
                                format_microseconds(split.storage)));
    }
    // Calls beyond the server's threads only queue, which is not the storage's time.
    const double calls_at_once = rate.server_us / 1e6;
    if (split.server / std::max(calls_at_once / usual_threads, 1.0) < bound) {
        return std::nullopt;
    }
    Finding finding =
        slow(NFSRDMA_CAUSE_SLOW_STORAGE, subject,
             fmt::format("the server takes {} for each call, and the network {}",
                         format_microseconds(split.server), format_microseconds(split.network)));
    finding.evidence.emplace_back("this server does not report its parts, so too few threads or "
                                  "a limit would look the same");
    return finding;
}

std::optional<Finding> judge_threads(const Subject& subject) {
    const Split& split = subject.split;
    const uint32_t threads = subject.connection.nfsd_threads.value_or(UINT32_MAX);
    const uint32_t cpus = subject.connection.server_cpus.value_or(0);
    if (threads >= std::max(usual_threads, cpus) || split.thread < 2 * split.nfsd ||
        split.thread < split.in_flight() / 4) {
        return std::nullopt;
    }
    return slow(NFSRDMA_CAUSE_TOO_FEW_THREADS, subject,
                fmt::format("a call waits {} for nfsd, which has {} on {}",
                            format_microseconds(split.thread), count_of(threads, "thread"),
                            count_of(cpus, "CPU")));
}

void judge_split(const Subject& subject, Tally& tally) {
    // Each of the first two makes the later parts look slow as well.
    for (const auto judge : {judge_limit, judge_link}) {
        if (std::optional<Finding> finding = judge(subject)) {
            tally.add(std::move(*finding));
            return;
        }
    }
    for (const auto judge : {judge_storage, judge_threads}) {
        if (std::optional<Finding> finding = judge(subject)) {
            tally.add(std::move(*finding));
        }
    }
}

// A call that only stands in a long queue is not much older than those that were answered.
bool is_stuck(const ConnectionUsage& usage) {
    const std::optional<CallInFlight>& call = usage.connection->oldest_call;
    return call && static_cast<double>(call->age_us) >=
                       std::max(stuck_us, 4 * usage.activity.mean_latency_us().value_or(0));
}

Finding stuck(const Connection& connection, const CallInFlight& call) {
    const std::string peer = connection.target.address.to_string();
    const bool is_held = call.stage == NFSRDMA_STAGE_LIMIT;
    return {.cause = is_held ? NFSRDMA_CAUSE_THROTTLED : NFSRDMA_CAUSE_CALL_STUCK,
            .severity = is_held ? Severity::warning : Severity::error,
            .summary = about(peer, "", "no reply to " + describe_call(call)),
            .evidence = {fmt::format("connection {} is up, with {} in flight", connection.id,
                                     count_of(connection.in_flight, "call"))},
            .peer = peer};
}

std::vector<PeerUsage> watched_usage(const HostFacts& facts) {
    return measure_usage({facts.snapshot.connections}, facts.watch.sample, facts.watch.seconds);
}

} // namespace

bool is_active(const HostFacts& facts) {
    return std::ranges::any_of(watched_usage(facts), [](const PeerUsage& usage) {
        return usage.activity.timed_rpcs > 0 || usage.peer.in_flight > 0;
    });
}

bool is_flowing(const HostFacts& facts) {
    const std::vector<PeerUsage> usages = watched_usage(facts);
    const auto is_well = [](const ConnectionUsage& usage) {
        const Connection& connection = *usage.connection;
        return connection.is_connected() && !is_stuck(usage) &&
               (!connection.last_error || connection.age_ms * 1'000'000 > repeat_ns);
    };
    return !usages.empty() && std::ranges::all_of(usages, [&](const PeerUsage& usage) {
        return usage.activity.timed_rpcs > 0 && std::ranges::all_of(usage.connections, is_well);
    });
}

void judge_speed(const HostFacts& facts, Diagnosis& diagnosis) {
    const std::vector<PeerUsage> usages = watched_usage(facts);
    std::map<std::string, Activity> by_device;
    Tally tally;
    for (const PeerUsage& usage : usages) {
        for (const ConnectionUsage& one : usage.connections) {
            by_device[one.connection->device].add(one.activity);
            if (one.connection->oldest_call && is_stuck(one)) {
                tally.add(stuck(*one.connection, *one.connection->oldest_call));
            }
        }
    }
    size_t listed = 0;
    for (const PeerUsage& usage : usages) {
        const std::optional<Split> split = split_of(usage.activity);
        // A call now and then, such as a lease renewal, is held back by nothing that matters.
        if (!split || usage.activity.split_rpcs * split->in_flight() < busy_us) {
            continue;
        }
        const Connection& busiest = *usage.connections.front().connection;
        const Activity& device = by_device[busiest.device];
        const auto adapter =
            std::ranges::find(facts.network.adapters, busiest.device, &Adapter::name);
        judge_split({usage, busiest, *split,
                     adapter != facts.network.adapters.end() ? &*adapter : nullptr,
                     std::max(device.sent, device.received), facts.watch.busy_cpus},
                    tally);
        if (listed++ < max_peers_listed) {
            diagnosis.checks.push_back(
                {"time", about(usage.peer.address.to_string(), "", describe_split(*split))});
        }
    }
    if (listed == 0 && !usages.empty()) {
        diagnosis.checks.push_back(
            {"time", fmt::format("too few calls in {:.0f} s to find a bottleneck; if I/O is slow, "
                                 "run doctor during it",
                                 facts.watch.seconds)});
    }
    std::ranges::move(tally.take(), std::back_inserter(diagnosis.findings));
}

} // namespace nfsrdma
