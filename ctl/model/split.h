// SPDX-License-Identifier: GPL-2.0
// Where the time of a mean call goes.
#pragma once

#include <array>

#include "model/usage.h"

namespace nfsrdma {

// In microseconds. A server that is not nfsrdma gives `server` in place of the parts before it.
struct Split {
    double credit = 0;
    double network = 0;
    double reads = 0;
    double limit = 0;
    double thread = 0;
    double nfsd = 0;
    double server = 0;
    double storage = 0; // a part of `nfsd`

    // The wait for a credit is left out: it is only the queue that forms behind the other parts.
    [[nodiscard]] double in_flight() const {
        return network + reads + limit + thread + nfsd + server;
    }
};

struct SplitPart {
    double Split::*time;
    const char* name;
    const char* meaning;
};

// In the order in which a call meets them.
inline constexpr auto split_parts = std::to_array<SplitPart>({
    {&Split::credit, "credit", "waiting for a credit"},
    {&Split::network, "network", "on the network"},
    {&Split::reads, "reads", "in RDMA Reads"},
    {&Split::limit, "limit", "held by a limit"},
    {&Split::thread, "thread", "waiting for an nfsd thread"},
    {&Split::nfsd, "nfsd", "in nfsd"},
    {&Split::server, "server", "in the server"},
});

// Nothing if no call was timed.
std::optional<Split> split_of(const Activity& activity);

} // namespace nfsrdma
