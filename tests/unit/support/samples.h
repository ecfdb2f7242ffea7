// SPDX-License-Identifier: GPL-2.0
// Connections as a module would report them.
#pragma once

#include "model/connection.h"

namespace nfsrdma::test {

inline Endpoint endpoint(const char* address, uint16_t port) {
    return {Address::parse(address).value(), port};
}

// Connected, from local port 700 + id, with every counter and one path.
inline Connection client_connection(uint32_t id) {
    Connection connection{
        .id = id,
        .state = NFSRDMA_STATE_CONNECTED,
        .local = endpoint("192.0.2.2", 700 + id),
        .peer = endpoint("192.0.2.1", 20049),
        .target = endpoint("192.0.2.1", 20049),
        .device = "mlx5_0",
        .memreg = NFSRDMA_MEMREG_FRWR,
        .credits = 128,
        .inline_send = 20480,
        .inline_recv = 20480,
        .ird = 16,
        .limits = {{NFSRDMA_KEY_IRD, 128, 16, NFSRDMA_LIMITER_ADAPTER}},
        .latency = std::vector<uint64_t>(NFSRDMA_LATENCY_BUCKETS),
    };
    for (const Term& counter : all_counters()) {
        connection.counters[counter.number] = 0;
    }
    connection.paths = {
        {.remote = connection.peer, .state = NFSRDMA_PATH_UP, .connections = 1, .current = true}};
    return connection;
}

} // namespace nfsrdma::test
