// SPDX-License-Identifier: GPL-2.0
#include "host/modules.h"

#include "base/files.h"
#include "base/units.h"

namespace nfsrdma {
namespace {

std::optional<LoadedModule> read_module(const std::string& root, const std::string& name) {
    const std::string directory = root + "/sys/module/" + name;
    if (!path_exists(directory)) {
        return std::nullopt;
    }
    const auto attribute = [&](const char* file) {
        return read_attribute(directory + file).value_or("");
    };
    return LoadedModule{
        .name = name,
        .version = attribute("/version"),
        .srcversion = attribute("/srcversion"),
        .built_in = !path_exists(directory + "/initstate"),
        .references = static_cast<unsigned>(parse_count(attribute("/refcnt")).value_or(0)),
        .holders = list_directory(directory + "/holders"),
    };
}

} // namespace

TransportModules read_transport_modules(const std::string& root) {
    return {read_module(root, core_module), read_module(root, client_module),
            read_module(root, server_module), read_module(root, stock_module)};
}

std::string explain_absence(const TransportModules& modules) {
    if (modules.stock) {
        return "stock-loaded: the kernel's own rpcrdma module carries NFS over RDMA here; "
               "'nfsrdmactl activate' switches to nfsrdma";
    }
    return "module-missing: the nfsrdma modules are not loaded; the first RDMA mount or listener "
           "loads them, and so does 'nfsrdmactl activate'";
}

} // namespace nfsrdma
