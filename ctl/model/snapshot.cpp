// SPDX-License-Identifier: GPL-2.0
#include "model/snapshot.h"

#include <algorithm>

namespace nfsrdma {

std::vector<std::string> Snapshot::mounts_of(const Connection& connection) const {
    std::vector<std::string> by_port;
    std::vector<std::string> by_target;
    if (!connection.is_client()) {
        return by_port;
    }
    // The port is exact, even for an NFSv4.1 mount that shares a connection to another address
    // of its server. A connection that is down has none.
    const uint16_t port =
        connection.is_connected() && connection.local ? connection.local->port : 0;
    for (const NfsMount& mount : mounts) {
        if (port != 0 &&
            std::count(mount.local_ports.begin(), mount.local_ports.end(), port) != 0) {
            by_port.push_back(mount.mount_point);
        }
        if (mount.is_served_by(connection.target)) {
            by_target.push_back(mount.mount_point);
        }
    }
    return by_port.empty() ? by_target : by_port;
}

std::vector<PathLoad> collect_paths(const std::vector<Connection>& connections) {
    std::vector<PathLoad> loads;
    std::map<std::tuple<Endpoint, std::string, Endpoint>, size_t> places;
    for (const Connection& connection : connections) {
        for (const Path& path : connection.paths) {
            const auto [place, added] = places.try_emplace(
                {connection.target, local_name(path), path.remote}, loads.size());
            if (added) {
                loads.push_back({connection.target, path});
            }
            if (path.current && connection.is_connected()) {
                loads[place->second].connection_ids.push_back(connection.id);
            }
        }
    }
    return loads;
}

std::vector<PathLoad> collect_alternative_paths(const std::vector<Connection>& connections) {
    std::vector<PathLoad> loads = collect_paths(connections);
    std::map<Endpoint, unsigned> paths_per_target;
    for (const PathLoad& load : loads) {
        paths_per_target[load.target]++;
    }
    std::erase_if(loads, [&](const PathLoad& load) { return paths_per_target[load.target] == 1; });
    return loads;
}

std::string local_name(const Path& path) {
    return path.local ? path.local->address.to_string() : "any";
}

} // namespace nfsrdma
