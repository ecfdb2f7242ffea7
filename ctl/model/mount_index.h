// SPDX-License-Identifier: GPL-2.0
// Which mounts use which connection.
#pragma once

#include <set>

#include "model/snapshot.h"

namespace nfsrdma {

class MountIndex {
public:
    // The snapshot must outlive the index.
    explicit MountIndex(const Snapshot& snapshot);

    // Mount points, in the order of the mount table.
    [[nodiscard]] std::vector<std::string> mounts_of(const Connection& connection) const;

    [[nodiscard]] std::vector<Connection> connections_of(const NfsMount& mount) const;

private:
    const Snapshot& snapshot_;
    std::map<uint16_t, std::vector<const NfsMount*>> by_local_port_;
    std::map<Address, std::vector<const NfsMount*>> by_server_;
    std::set<std::pair<uint16_t, Address>> ports_and_targets_; // of the client connections
};

} // namespace nfsrdma
