// SPDX-License-Identifier: GPL-2.0
// Stopping nfsd for a moment. The exports and rpc.mountd stay as they are.
#pragma once

#include <cstdint>
#include <vector>

namespace nfsrdma {

struct NfsdState {
    uint64_t threads = 0;
    std::vector<uint16_t> rdma_ports;
};

NfsdState read_nfsd_state();

// Both run rpc.nfsd, and throw Error if that fails. Starting takes the versions and addresses from
// /etc/nfs.conf, and adds the RDMA ports of `state` that the file does not name.
void stop_nfsd();
void start_nfsd(const NfsdState& state);

} // namespace nfsrdma
