// SPDX-License-Identifier: GPL-2.0
// The NFS mounts of this mount namespace, and the ports that nfsd listens on.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/address.h"

namespace nfsrdma {

struct NfsMount {
    std::string source; // server:/export
    std::string mount_point;
    std::string device;   // major:minor
    std::string protocol; // the netid: rdma, rdma6, tcp...
    std::string version;
    std::string security; // sys, krb5p...
    std::optional<Address> server;
    uint16_t port = 0; // 0 if the kernel names none
    uint64_t rsize = 0;
    uint64_t wsize = 0;
    uint64_t nconnect = 1;
    std::optional<uint64_t> readahead; // in bytes
    uint64_t pages_read = 0;           // into the page cache, so not by direct I/O
    std::vector<uint16_t> local_ports; // of its RDMA connections; 0 for one that is down
    bool propagated = false;           // an unmount in a related namespace reaches it

    [[nodiscard]] bool uses_rdma() const { return protocol.starts_with("rdma"); }
    [[nodiscard]] bool is_served_by(const Endpoint& peer) const {
        return uses_rdma() && server == peer.address && (port == 0 || port == peer.port);
    }
};

// `root` is put before /proc, for tests on a fixture tree.
std::vector<NfsMount> read_nfs_mounts(const std::string& root = "");

// Those of a process's namespace, from its directory in /proc. They have no local ports.
std::vector<NfsMount> read_process_mounts(const std::string& directory);

// Whether a word of the command line is a path, which no host name or number can be.
inline bool names_path(const std::string& word) {
    return word.starts_with('.') || word.find('/') != std::string::npos;
}

// The mount that `path` is in, told by the names alone, since the mount may hang. Throws
// InputError if there is none.
NfsMount find_mount(const std::vector<NfsMount>& mounts, const std::string& path);

// Sorted, from nfsd's portlist. Empty if nfsd is not running or the file may not be read.
std::vector<uint16_t> read_nfsd_rdma_ports(const std::string& root = "");

} // namespace nfsrdma
