// SPDX-License-Identifier: GPL-2.0
// Readings of the modules, for the metrics.
#pragma once

#include "metrics/ledger.h"
#include "support/samples.h"

namespace nfsrdma::test {

// One that the connections of client_connection() serve.
inline NfsMount rdma_mount(const std::string& mount_point) {
    return {.source = "filer:/export",
            .mount_point = mount_point,
            .protocol = "rdma",
            .server = Address::parse("192.0.2.1")};
}

// It mounts one server, and serves one client.
inline Reading busy_host() {
    Connection mounted = client_connection(1);
    mounted.counters[NFSRDMA_COUNTER_RPCS] = 10;
    mounted.latency[5] = 10;
    mounted.oldest_call = CallInFlight{.age_us = 2'000'000, .operation = "WRITE"};
    Connection served = mounted;
    served.id = 2;
    served.role = NFSRDMA_ROLE_SERVER;
    served.memreg = NFSRDMA_MEMREG_INLINE;
    served.peer = served.target = endpoint("192.0.2.7", 700);
    served.paths.clear();
    return {
        .snapshot = {.connections = {mounted, served},
                     .listeners = {{endpoint("0.0.0.0", 20049)}},
                     .mounts = {rdma_mount("/mnt")},
                     .module = {.version = "1.0", .memory_limit = 1 << 30}},
        .clients = std::vector<Peer>{{.address = served.peer.address, .counters = served.counters}},
    };
}

} // namespace nfsrdma::test
