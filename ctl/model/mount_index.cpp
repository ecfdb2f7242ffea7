// SPDX-License-Identifier: GPL-2.0
#include "model/mount_index.h"

#include <algorithm>

namespace nfsrdma {
namespace {

// A connection that is down has none.
uint16_t local_port_of(const Connection& connection) {
    return connection.is_connected() && connection.local ? connection.local->port : 0;
}

template <typename Key, typename Predicate>
std::vector<std::string> find_mounts(const std::map<Key, std::vector<const NfsMount*>>& index,
                                     const Key& key, const Predicate& matches) {
    std::vector<std::string> mount_points;
    if (const auto found = index.find(key); found != index.end()) {
        for (const NfsMount* mount : found->second) {
            if (matches(*mount)) {
                mount_points.push_back(mount->mount_point);
            }
        }
    }
    return mount_points;
}

} // namespace

MountIndex::MountIndex(const Snapshot& snapshot) : snapshot_(snapshot) {
    for (const NfsMount& mount : snapshot.mounts) {
        for (const uint16_t port : std::set(mount.local_ports.begin(), mount.local_ports.end())) {
            if (port != 0) {
                by_local_port_[port].push_back(&mount);
            }
        }
        if (mount.server) {
            by_server_[*mount.server].push_back(&mount);
        }
    }
    for (const Connection& connection : snapshot.connections) {
        if (connection.is_client()) {
            ports_and_targets_.emplace(local_port_of(connection), connection.target.address);
        }
    }
}

std::vector<std::string> MountIndex::mounts_of(const Connection& connection) const {
    if (!connection.is_client()) {
        return {};
    }
    const uint16_t port = local_port_of(connection);
    const auto is_served = [&](const NfsMount& mount) {
        return mount.is_served_by(connection.target);
    };
    // Connections to different servers can have the same local port. An NFSv4.1 mount can also
    // share a connection to another address of its server, and then has none to its own.
    const auto uses_port = [&](const NfsMount& mount) {
        return !mount.server || mount.server == connection.target.address ||
               !ports_and_targets_.contains({port, *mount.server});
    };
    const std::vector<std::string> by_port = find_mounts(by_local_port_, port, uses_port);
    return by_port.empty() ? find_mounts(by_server_, connection.target.address, is_served)
                           : by_port;
}

std::vector<Connection> MountIndex::connections_of(const NfsMount& mount) const {
    std::vector<Connection> own;
    std::ranges::copy_if(snapshot_.connections, std::back_inserter(own),
                         [&](const Connection& one) {
                             return std::ranges::count(mounts_of(one), mount.mount_point) != 0;
                         });
    return own;
}

} // namespace nfsrdma
