// SPDX-License-Identifier: GPL-2.0
// Whether GPUDirect Storage goes through the transport, and what keeps it from doing so.
#include <fmt/core.h>

#include "base/text.h"
#include "diagnosis/advice.h"
#include "diagnosis/host/judge.h"
#include "report/event.h"
#include "report/status.h"

namespace nfsrdma {
namespace {

// Without a registration.
const char* explain_disuse(const HostFacts& facts) {
    if (!facts.gpu.has_nvidia_fs) {
        return "nvidia-fs is not loaded";
    }
    if (!facts.modules.client) {
        return "nfsrdma's client is not loaded; an RDMA mount loads it";
    }
    if (!facts.gpu.is_registered) {
        return "the loaded nfsrdma_client is too old for it";
    }
    return facts.gpu.is_open ? "nvidia-fs is open, and has not found the transport"
                             : "no program has nvidia-fs open";
}

void judge_registration(const HostFacts& facts, Diagnosis& diagnosis) {
    const std::string traffic = describe_gpu_traffic(facts.snapshot.connections);
    if (facts.gpu.is_registered.value_or(false)) {
        diagnosis.checks.push_back(
            {"gpudirect", traffic.empty() ? "nvidia-fs is registered; no data has moved yet"
                                          : "in use: " + traffic});
        return;
    }
    diagnosis.checks.push_back(
        {"gpudirect", fmt::format("not in use: {}{}{}", explain_disuse(facts),
                                  traffic.empty() ? "" : "; earlier, ", traffic)});
    const bool is_too_old = !facts.gpu.is_registered;
    if (facts.gpu.has_nvidia_fs && facts.modules.client && (is_too_old || facts.gpu.is_open)) {
        diagnosis.findings.push_back(
            {.cause = NFSRDMA_CAUSE_GPU_NOT_DIRECT,
             .severity = Severity::warning,
             .summary = cause_meaning(NFSRDMA_CAUSE_GPU_NOT_DIRECT),
             .evidence = {explain_disuse(facts)},
             .fix = is_too_old ? usual_fix(NFSRDMA_CAUSE_STALE_MODULE) : ""});
    }
}

Finding warning(nfsrdma_cause cause, const std::string& peer, const std::string& evidence) {
    return {.cause = cause,
            .severity = Severity::warning,
            .summary = about(peer, "", cause_meaning(cause)),
            .evidence = {evidence},
            .peer = peer};
}

void judge_obstacles(const HostFacts& facts, Tally& tally, Diagnosis& diagnosis) {
    size_t others = 0;
    for (const NfsMount& mount : facts.snapshot.mounts) {
        if (!mount.uses_rdma()) {
            others++;
        } else if (mount.security == "krb5i" || mount.security == "krb5p") {
            tally.add(warning(NFSRDMA_CAUSE_GPU_NEEDS_COPY,
                              mount.server ? mount.server->to_string() : "",
                              fmt::format("{} has sec={}", mount.mount_point, mount.security)));
        }
    }
    if (others != 0) {
        diagnosis.checks.push_back(
            {"gpudirect", fmt::format("not for {} without RDMA, even if pNFS data servers have it",
                                      count_of(others, "NFS mount"))});
    }
    for (const Connection& connection : facts.snapshot.connections) {
        if (connection.is_client() && connection.is_connected() &&
            connection.memreg == NFSRDMA_MEMREG_INLINE) {
            tally.add(warning(NFSRDMA_CAUSE_GPU_NEEDS_COPY, connection.target.address.to_string(),
                              fmt::format("connection {} has memreg=inline", connection.id)));
        }
    }
}

// A failed call ends no connection, so the history does not have it.
void judge_failures(const HostFacts& facts, Tally& tally) {
    for (const Connection& connection : facts.snapshot.connections) {
        const std::optional<Ending>& error = connection.last_error;
        if (error && error->time_ns + recent_ns >= facts.now_ns &&
            (error->cause == NFSRDMA_CAUSE_GPU_NEEDS_COPY ||
             error->cause == NFSRDMA_CAUSE_GPU_MAP_FAILED)) {
            tally.add(warning(
                static_cast<nfsrdma_cause>(error->cause), connection.target.address.to_string(),
                fmt::format("connection {}: {}", connection.id, describe_ending(*error))));
        }
    }
}

} // namespace

void judge_gpu(const HostFacts& facts, Diagnosis& diagnosis) {
    Tally tally;
    if (facts.gpu.has_nvidia_fs || facts.gpu.is_registered) {
        judge_registration(facts, diagnosis);
    }
    judge_failures(facts, tally);
    if (facts.gpu.is_open || facts.gpu.is_registered.value_or(false)) {
        judge_obstacles(facts, tally, diagnosis);
    }
    for (Finding& finding : tally.take()) {
        diagnosis.findings.push_back(std::move(finding));
    }
}

} // namespace nfsrdma
