// SPDX-License-Identifier: GPL-2.0
// What the IP stack knows: names, interfaces, routes, and whether a host answers.
#pragma once

#include <chrono>

#include "probe/result.h"

namespace nfsrdma {

using Clock = std::chrono::steady_clock;

inline constexpr Clock::duration name_limit = std::chrono::seconds(4);

struct InterfaceAddress {
    std::string interface;
    Address address;
    Prefix subnet;
};

// A name, an address, or the SERVER:/export of a mount. Prefers IPv4, as mount.nfs does for
// proto=rdma. Throws InputError for a name that does not exist, and Error if DNS is silent.
Address resolve_host(const std::string& host, Clock::duration limit);

// All the addresses of a name. Throws likewise.
std::vector<Address> resolve_all(const std::string& name, Clock::duration limit);

// Also those of interfaces that are down.
std::vector<InterfaceAddress> read_interface_addresses();

Route look_up_route(const Address& remote, const std::optional<Address>& local);

// Whether the host accepts or refuses a TCP connection to the NFS port.
bool tcp_answers(const Address& remote, const std::optional<Address>& local,
                 Clock::time_point deadline);

sockaddr_storage socket_address(const Address& address, uint16_t port);

// For poll(): rounded up, and 0 once the deadline has passed.
int milliseconds_until(Clock::time_point deadline);

} // namespace nfsrdma
