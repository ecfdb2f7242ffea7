// SPDX-License-Identifier: GPL-2.0
// Waiting for planned reconnects to run their course.
#pragma once

#include "netlink/client.h"

namespace nfsrdma::netlink {

// Returns the connections once none is draining, or reconnecting after a drain; if `id` is
// given, only that one counts. Throws after a minute.
std::vector<Connection> wait_until_settled(Client& client,
                                           std::optional<uint32_t> id = std::nullopt);

// The connections that were closed on request between two dumps.
std::vector<uint32_t> closed_on_request(const std::vector<Connection>& before,
                                        const std::vector<Connection>& after);

} // namespace nfsrdma::netlink
