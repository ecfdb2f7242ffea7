// SPDX-License-Identifier: GPL-2.0
// Settings that hold a mount back. Sizes count only while the I/O runs into them.
#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "base/units.h"
#include "diagnosis/host/judge.h"
#include "model/mount_index.h"
#include "model/usage.h"
#include "report/status.h"

namespace nfsrdma {
namespace {

struct MountUse {
    const NfsMount& mount;
    Activity activity; // of its connections, which other mounts may share
    uint64_t max_payload = 0;
    bool reads_into_cache = false;

    // Whether its calls carry at least `size` on average, of the bytes that `direction` counts.
    [[nodiscard]] bool moves(double Activity::*direction, uint64_t size) const {
        return activity.latency_us >= busy_us &&
               activity.*direction >= static_cast<double>(size) * activity.timed_rpcs;
    }
};

void report(const NfsMount& mount, const std::string& summary, const std::string& evidence,
            const std::string& fix, Diagnosis& diagnosis) {
    diagnosis.findings.push_back({.cause = NFSRDMA_CAUSE_SLOW_SETTING,
                                  .severity = Severity::warning,
                                  .summary = mount.mount_point + ": " + summary,
                                  .evidence = {evidence},
                                  .fix = fix});
}

void judge_io_size(const MountUse& use, const char* option, uint64_t size,
                   double Activity::*direction, Diagnosis& diagnosis) {
    if (size == 0 || size * 8 > use.max_payload || !use.moves(direction, size * 3 / 4)) {
        return;
    }
    report(use.mount, fmt::format("{}={} cuts the I/O into small calls", option, size),
           fmt::format("its calls are that large, and the connection can carry {}",
                       format_size(use.max_payload)),
           fmt::format("Mount without {}. If the option is not yours, raise "
                       "/proc/fs/nfsd/max_block_size on the server.",
                       option),
           diagnosis);
}

void judge_readahead(const MountUse& use, Diagnosis& diagnosis) {
    const uint64_t window = use.mount.readahead.value_or(UINT64_MAX);
    if (window > use.mount.rsize || !use.reads_into_cache ||
        !use.moves(&Activity::received, window / 2)) {
        return;
    }
    report(use.mount,
           fmt::format("a read-ahead of {} keeps too few READs in flight", format_size(window)),
           fmt::format("files are being read through the page cache, and rsize is {}",
                       format_size(use.mount.rsize)),
           fmt::format("Start nfsrdmad, which sets it, or 'echo 16384 > "
                       "/sys/class/bdi/{}/read_ahead_kb'.",
                       use.mount.device),
           diagnosis);
}

void judge_nconnect(const NfsMount& mount, const HostFacts& facts, Diagnosis& diagnosis) {
    const auto wish =
        std::ranges::find(facts.wanted_mounts, mount.mount_point, &WantedMount::mount_point);
    const uint64_t asked = wish != facts.wanted_mounts.end() ? wish->nconnect : mount.nconnect;
    if (mount.local_ports.empty() || mount.local_ports.size() >= asked) {
        return;
    }
    report(mount, fmt::format("nconnect={} was ignored", asked),
           fmt::format("/proc/self/mountstats lists {}",
                       count_of(mount.local_ports.size(), "connection")),
           "All mounts of a server share the first one's connections, so give that one the option "
           "and mount them all again. If this is the first, the kernel ignores nconnect for RDMA: "
           "use a newer one.",
           diagnosis);
}

MountUse measure(const NfsMount& mount, const std::vector<Connection>& connections,
                 const HostFacts& facts) {
    MountUse use{mount};
    Sample after;
    for (const Connection& connection : connections) {
        const auto& watched = facts.watch.sample.connections;
        if (const auto later = std::ranges::find(watched, connection.id, &Connection::id);
            later != watched.end()) {
            after.connections.push_back(*later);
            use.max_payload = later->max_payload;
        }
    }
    for (const PeerUsage& usage : measure_usage({connections}, after, facts.watch.seconds)) {
        use.activity.add(usage.activity);
    }
    const auto later = std::ranges::find(facts.watch.mounts, mount.device, &NfsMount::device);
    use.reads_into_cache =
        later != facts.watch.mounts.end() && later->pages_read > mount.pages_read;
    return use;
}

} // namespace

void judge_mount_settings(const HostFacts& facts, Diagnosis& diagnosis) {
    const MountIndex index(facts.snapshot);
    std::map<std::string, std::vector<Connection>> connections;
    for (const Connection& connection : facts.snapshot.connections) {
        for (const std::string& mount_point : index.mounts_of(connection)) {
            connections[mount_point].push_back(connection);
        }
    }
    for (const NfsMount& mount : facts.snapshot.mounts) {
        if (mount.uses_rdma()) {
            const MountUse use = measure(mount, connections[mount.mount_point], facts);
            judge_io_size(use, "rsize", mount.rsize, &Activity::received, diagnosis);
            judge_io_size(use, "wsize", mount.wsize, &Activity::sent, diagnosis);
            judge_readahead(use, diagnosis);
            judge_nconnect(mount, facts, diagnosis);
        }
    }
    for (const std::string& sentence : describe_idle_rails(facts.snapshot.connections)) {
        diagnosis.findings.push_back(
            {.cause = NFSRDMA_CAUSE_SLOW_SETTING,
             .severity = Severity::info,
             .summary = sentence,
             .evidence = {"each connection uses one rail at a time"},
             .fix = "Unmount everything from that server, and mount with that option."});
    }
}

} // namespace nfsrdma
