// SPDX-License-Identifier: GPL-2.0
// The bounds between a busy mount and a slow one, at the speeds of real adapters.
#include "base/error.h"
#include "diagnosis/host/judge.h"
#include "diagnosis/support.h"

namespace nfsrdma::test {
namespace {

struct Load {
    uint64_t calls; // in the one second that is watched
    uint64_t size;
    std::map<unsigned, uint64_t> mean_us; // by counter
    uint32_t threads = 64;
    uint64_t oldest_us = 0;
};

// On a 100 Gb/s port, to a server with 32 CPUs.
std::string verdict(const Load& load) {
    HostFacts facts{.network = two_rails()};
    facts.network.adapters[0].ports[0].bits_per_second = 100'000'000'000;
    Connection connection{.id = 1,
                          .state = NFSRDMA_STATE_CONNECTED,
                          .target = {address("192.0.2.1"), 2050},
                          .device = "rdma0",
                          .nfsd_threads = load.threads,
                          .server_cpus = 32};
    facts.snapshot.connections = {connection};
    connection.latency = {load.calls};
    connection.counters = {{NFSRDMA_COUNTER_RPCS, load.calls},
                           {NFSRDMA_COUNTER_SPLIT_RPCS, load.calls},
                           {NFSRDMA_COUNTER_BYTES_RECEIVED, load.calls * load.size}};
    for (const auto& [counter, mean] : load.mean_us) {
        connection.counters[counter] = mean * load.calls;
        connection.counters[NFSRDMA_COUNTER_LATENCY_US] +=
            counter == NFSRDMA_COUNTER_STORAGE_US ? 0 : mean * load.calls;
    }
    connection.oldest_call = CallInFlight{.age_us = load.oldest_us, .stage = NFSRDMA_STAGE_NFSD};
    facts.watch = {.sample = {{connection}}, .seconds = 1};
    Diagnosis diagnosis;
    judge_speed(facts, diagnosis);
    return outline(diagnosis);
}

constexpr unsigned network = NFSRDMA_COUNTER_NETWORK_US;
constexpr unsigned limit = NFSRDMA_COUNTER_LIMIT_WAIT_US;
constexpr unsigned thread = NFSRDMA_COUNTER_THREAD_WAIT_US;
constexpr unsigned nfsd = NFSRDMA_COUNTER_NFSD_US;
constexpr unsigned storage = NFSRDMA_COUNTER_STORAGE_US;
constexpr unsigned server = NFSRDMA_COUNTER_SERVER_US;
constexpr uint64_t mib = 1 << 20;

TEST_CASE("a saturated mount gets no warning", "[doctor]") {
    CHECK(verdict({11'000, mib, {{network, 11'000}, {nfsd, 100}}}).empty());
    CHECK(verdict({400'000, 4096, {{network, 20}, {thread, 200}, {nfsd, 90}, {storage, 80}}})
              .empty());
    CHECK(verdict({800, 4096, {{network, 20}, {nfsd, 10'000}, {storage, 10'000}}}).empty());
    CHECK(verdict({2'000, 4096, {{network, 20}, {server, 64'000}}}).empty());
}

TEST_CASE("one slow call now and then gets no warning", "[doctor]") {
    CHECK(verdict({1, 100, {{nfsd, 90'000}, {storage, 90'000}}}).empty());
}

TEST_CASE("each part that is too slow has its cause", "[doctor]") {
    CHECK(verdict({110, mib, {{network, 70'000}, {nfsd, 100}}}) == "warning slow-link");
    CHECK(verdict({40, 4096, {{thread, 600'000}, {nfsd, 200'000}, {storage, 200'000}}}) ==
          "warning slow-storage");
    CHECK(verdict({40, 4096, {{network, 20}, {server, 800'000}}}) == "warning slow-storage");
    CHECK(verdict({80'000, 4096, {{thread, 1'500}, {nfsd, 100}}, 8}) == "warning too-few-threads");
    CHECK(verdict({40, 4096, {{limit, 200'000}, {nfsd, 100}}}) == "warning throttled");
}

TEST_CASE("a call is stuck if it is old, and older than its queue explains", "[doctor]") {
    CHECK(verdict({.oldest_us = 9'000'000}).empty());
    CHECK(verdict({.oldest_us = 11'000'000}) == "error call-stuck");
    CHECK(verdict({10, 4096, {{limit, 10'000'000}}, 64, 11'000'000}) == "warning throttled");
}

TEST_CASE("a path is in the nearest mount above it", "[doctor]") {
    const std::vector<NfsMount> mounts{{.mount_point = "/mnt"}, {.mount_point = "/mnt/a"}};
    CHECK(find_mount(mounts, "/mnt/a/").mount_point == "/mnt/a");
    CHECK(find_mount(mounts, "/mnt/ab").mount_point == "/mnt");
    CHECK(find_mount(mounts, "/mnt/a/../b").mount_point == "/mnt");
    CHECK_THROWS_AS(find_mount(mounts, "/mnt2"), InputError);
}

} // namespace
} // namespace nfsrdma::test
