// SPDX-License-Identifier: GPL-2.0
// Who keeps an RDMA transport from being unloaded. `root` is put before /proc, for tests.
#pragma once

#include <string>
#include <vector>

namespace nfsrdma {

// A phrase for each RDMA mount, in any namespace that has a process, with those that use it.
std::vector<std::string> describe_mount_holders(const std::string& root = "");

// The same for NFS mounts that 'umount -l' took out of every table while files were open. The
// kernel no longer tells which of those use RDMA.
std::vector<std::string> describe_detached_mounts(const std::string& root = "");

} // namespace nfsrdma
