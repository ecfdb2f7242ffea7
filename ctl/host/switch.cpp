// SPDX-License-Identifier: GPL-2.0
#include "host/switch.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "host/holders.h"
#include "host/kmod.h"
#include "host/modules.h"
#include "host/mounts.h"

namespace nfsrdma {
namespace {

// The kernel lets go of a transport a moment after the last unmount.
constexpr std::chrono::seconds release_patience{5};
// A server frees its connections after nfsd has stopped, and may have thousands.
constexpr std::chrono::seconds server_release_patience{60};
constexpr std::chrono::milliseconds poll_interval{100};

using Modules = std::vector<LoadedModule>;

// In the order of unloading.
Modules loaded_modules(Transport transport) {
    const TransportModules all = read_transport_modules();
    Modules modules;
    for (const auto& module : {all.client, all.server, all.core, all.stock}) {
        if (module && (module->name == stock_module) == (transport == Transport::stock)) {
            modules.push_back(*module);
        }
    }
    return modules;
}

std::vector<std::string> module_names(Transport transport) {
    if (transport == Transport::stock) {
        return {stock_module};
    }
    return {core_module, client_module, server_module};
}

std::vector<std::string> visible_users() {
    std::vector<std::string> users = describe_mount_holders();
    for (const uint16_t port : read_nfsd_rdma_ports()) {
        users.push_back(fmt::format("nfsd's listener on RDMA port {}", port));
    }
    return users;
}

void refuse_if_any(const std::vector<std::string>& users) {
    if (!users.empty()) {
        throw Error(fmt::format("nothing was changed, because the transport is in use by:\n  {}\n"
                                "unmount and stop those, then try again",
                                join(users, "\n  ")));
    }
}

// By anything but the modules that are unloaded with it.
bool is_pinned(const LoadedModule& module) {
    const auto goes_too = [](const std::string& name) {
        return name == client_module || name == server_module;
    };
    return module.references >
           std::count_if(module.holders.begin(), module.holders.end(), goes_too);
}

// `list_users` names those that will not go by themselves.
template <typename IsInTheWay, typename ListUsers>
Modules wait_until_unused(Transport transport, std::chrono::seconds patience,
                          const IsInTheWay& is_in_the_way, const ListUsers& list_users) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    for (bool first = true;; first = false) {
        Modules modules = loaded_modules(transport);
        const auto pinned = std::find_if(modules.begin(), modules.end(), is_in_the_way);
        if (pinned == modules.end()) {
            return modules;
        }
        if (first) {
            refuse_if_any(list_users());
        }
        if (std::chrono::steady_clock::now() > deadline) {
            refuse_if_any(describe_detached_mounts());
            throw Error(fmt::format(
                "nothing was changed, because {} is in use; look for nfsd in another network "
                "namespace, and for an RDMA mount in a namespace that has no process",
                pinned->name));
        }
        std::this_thread::sleep_for(poll_interval);
    }
}

void require_root() {
    if (geteuid() != 0) {
        throw Error("only root can load and unload modules");
    }
}

void require_installed(const ModuleIndex& index, Transport transport) {
    for (const std::string& name : module_names(transport)) {
        if (!index.path(name)) {
            throw Error(
                fmt::format("nothing was changed, because {} is not installed for this kernel{}",
                            name, transport == Transport::nfsrdma ? "; see 'dkms status'" : ""));
        }
    }
}

// Unloads the modules of `transport` that are not among `earlier`.
void unload_new(const ModuleIndex& index, Transport transport, const Modules& earlier) {
    for (const LoadedModule& module : loaded_modules(transport)) {
        if (std::ranges::count(earlier, module.name, &LoadedModule::name) == 0) {
            // One that stays makes the restoring fail, which is reported.
            static_cast<void>(index.unload(module.name));
        }
    }
}

[[noreturn]] void restore_and_fail(const ModuleIndex& index, const Modules& modules,
                                   const std::string& failure) {
    bool restored = true;
    for (const LoadedModule& module : modules) {
        restored = index.load(module.name) == 0 && restored;
    }
    throw Error(failure + (restored ? "; what was loaded before is in place"
                                    : "; what was loaded before would not load again either"));
}

void unload_all(const ModuleIndex& index, const Modules& modules) {
    for (const LoadedModule& module : modules) {
        if (const int code = index.unload(module.name)) {
            restore_and_fail(index, modules,
                             SystemError("cannot unload " + module.name, code).what());
        }
    }
}

// On a failure it leaves only the `earlier` modules of the transport, and says what went wrong.
std::optional<std::string> load_all(const ModuleIndex& index, Transport transport,
                                    const Modules& earlier) {
    for (const std::string& name : module_names(transport)) {
        if (const int code = index.load(name)) {
            unload_new(index, transport, earlier);
            return fmt::format("{}, and the kernel log says why",
                               SystemError("cannot load " + name, code).what());
        }
    }
    return std::nullopt;
}

} // namespace

bool switch_transport(Transport wanted) {
    const Transport other = wanted == Transport::stock ? Transport::nfsrdma : Transport::stock;
    const Modules present = loaded_modules(wanted);
    if (present.size() == module_names(wanted).size() && loaded_modules(other).empty()) {
        return false;
    }
    require_root();
    if (const Modules rivals = loaded_modules(other); !rivals.empty() && rivals.front().built_in) {
        throw Error(rivals.front().name +
                    " is built into this kernel and cannot make way; boot one that "
                    "has CONFIG_SUNRPC_XPRT_RDMA=m");
    }
    const ModuleIndex index;
    require_installed(index, wanted);

    const Modules outgoing = wait_until_unused(other, release_patience, is_pinned, visible_users);
    unload_all(index, outgoing);
    if (const auto failure = load_all(index, wanted, present)) {
        restore_and_fail(index, outgoing, *failure);
    }
    return true;
}

bool installed_modules_are_loaded() {
    const ModuleIndex index;
    return std::ranges::all_of(loaded_modules(Transport::nfsrdma), [&](const LoadedModule& module) {
        return index.info(module.name, "version") == module.version &&
               index.info(module.name, "srcversion") == module.srcversion;
    });
}

void require_replaceable() {
    require_root();
    require_installed(ModuleIndex(), Transport::nfsrdma);
    const auto has_mounts = [](const LoadedModule& module) {
        return module.name == client_module && is_pinned(module);
    };
    wait_until_unused(Transport::nfsrdma, release_patience, has_mounts,
                      [] { return describe_mount_holders(); });
}

void replace_modules() {
    const ModuleIndex index;
    unload_all(index, wait_until_unused(Transport::nfsrdma, server_release_patience, is_pinned,
                                        visible_users));
    if (const auto failure = load_all(index, Transport::nfsrdma, {})) {
        throw Error(*failure);
    }
}

} // namespace nfsrdma
