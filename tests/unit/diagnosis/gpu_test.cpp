// SPDX-License-Identifier: GPL-2.0
// What doctor says of GPUDirect Storage.
#include "diagnosis/host/judge.h"
#include "diagnosis/support.h"
#include "support/temp_dir.h"

namespace nfsrdma::test {
namespace {

// The arguments are the contents of the two files in sysfs; an empty one is absent.
HostFacts facts_with(const std::string& references, const std::string& registered) {
    const TempDir root;
    root.write("sys/module/nfsrdma_client/initstate", "live\n");
    if (!references.empty()) {
        root.write("sys/module/nvidia_fs/refcnt", references + "\n");
    }
    if (!registered.empty()) {
        root.write("sys/module/nfsrdma_client/parameters/gpudirect", registered + "\n");
    }
    return {.modules = read_transport_modules(root.path()), .gpu = read_gpu_facts(root.path())};
}

// The findings, and then the first check.
std::string verdict(const HostFacts& facts) {
    Diagnosis diagnosis;
    judge_gpu(facts, diagnosis);
    return outline(diagnosis) + "|" + (diagnosis.checks.empty() ? "" : diagnosis.checks[0].text);
}

TEST_CASE("doctor says why GPUDirect Storage is not in use", "[doctor]") {
    CHECK(verdict({}) == "|");
    CHECK(verdict(facts_with("", "N")) == "|not in use: nvidia-fs is not loaded");
    CHECK(verdict(facts_with("0", "N")) == "|not in use: no program has nvidia-fs open");
    CHECK(verdict(facts_with("1", "N")).starts_with("warning gpu-not-direct|not in use: nvidia"));
    CHECK(verdict(facts_with("0", "")).starts_with("warning gpu-not-direct|not in use: the load"));
    CHECK(verdict({.gpu = {.has_nvidia_fs = true}}).starts_with("|not in use: nfsrdma's client"));
    CHECK(verdict(facts_with("1", "Y")) == "|nvidia-fs is registered; no data has moved yet");
}

TEST_CASE("doctor warns of krb5p only while a program uses nvidia-fs", "[doctor]") {
    for (const bool is_used : {false, true}) {
        HostFacts facts = is_used ? facts_with("1", "Y") : facts_with("0", "N");
        facts.snapshot.mounts = {{.protocol = "rdma", .security = "krb5"}};
        CHECK(verdict(facts).starts_with("|"));
        facts.snapshot.mounts[0].security = "krb5p";
        CHECK(verdict(facts).starts_with(is_used ? "warning gpu-needs-copy|" : "|"));
    }
}

TEST_CASE("doctor reports GPU traffic, and a recent failure", "[doctor]") {
    HostFacts facts = facts_with("1", "Y");
    Connection& connection = facts.snapshot.connections.emplace_back();
    connection.counters = {{NFSRDMA_COUNTER_GPU_BYTES_RECEIVED, 1 << 20},
                           {NFSRDMA_COUNTER_GPU_FAILED_CALLS, 2}};
    connection.last_error = Ending{.cause = NFSRDMA_CAUSE_GPU_MAP_FAILED};
    CHECK(verdict(facts).starts_with("warning gpu-map-failed|in use: 1"));
    CHECK(verdict(facts).ends_with("sent, 2 failed calls"));
    facts.now_ns = recent_ns + 1;
    CHECK(verdict(facts).starts_with("|in use"));
}

} // namespace
} // namespace nfsrdma::test
