// SPDX-License-Identifier: GPL-2.0
// Which RPC-over-RDMA transport the kernel has loaded, from sysfs.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace nfsrdma {

inline constexpr const char* core_module = "nfsrdma_core";
inline constexpr const char* client_module = "nfsrdma_client";
inline constexpr const char* server_module = "nfsrdma_server";
inline constexpr const char* stock_module = "rpcrdma";

struct LoadedModule {
    std::string name;
    std::string version;    // empty if the module declares none
    std::string srcversion; // likewise
    bool built_in = false;
    unsigned references = 0;
    std::vector<std::string> holders; // the modules that use it
};

struct TransportModules {
    std::optional<LoadedModule> core;
    std::optional<LoadedModule> client;
    std::optional<LoadedModule> server;
    std::optional<LoadedModule> stock;
};

// `root` is put before /sys, for tests on a fixture tree.
TransportModules read_transport_modules(const std::string& root = "");

// Why nfsrdma is not carrying NFS and what to do about it, starting with the cause.
std::string explain_absence(const TransportModules& modules);

} // namespace nfsrdma
