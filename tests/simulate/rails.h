// SPDX-License-Identifier: GPL-2.0
// The addresses of the rails, and the paths that the kernel's own pairing makes of them.
#pragma once

#include "logic/pairing.h"
#include "plan.h"

namespace nfsrdma::simulate {

// Rail N is the subnet 10.N.0.0/16.
inline nfsrdma_ip server_address(unsigned rail) {
    return {.length = 4, .bytes = {10, static_cast<uint8_t>(rail), 0, 1}};
}

inline nfsrdma_ip client_address(unsigned rail) {
    return {.length = 4, .bytes = {10, static_cast<uint8_t>(rail), 0, 2}};
}

inline unsigned rail_of(const nfsrdma_ip& address) {
    return address.bytes[1];
}

// The result lasts until the next call. With `has_announcement`, the server has announced every
// rail, and an address that no port of the client is on a subnet with.
const nfsrdma_listing& list_rails(const Plan& plan, bool has_announcement, bool has_locals);

} // namespace nfsrdma::simulate
