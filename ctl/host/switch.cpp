// SPDX-License-Identifier: GPL-2.0
#include "host/switch.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <thread>

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "host/modules.h"
#include "host/mounts.h"

namespace nfsrdma {
namespace {

// The kernel lets go of a transport a moment after the last unmount.
constexpr std::chrono::seconds release_patience{5};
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

// modprobe applies the administrator's options, and says on standard error what went wrong.
// Our install rules would turn a request for rpcrdma into one for nfsrdma.
bool modprobe(const std::string& module, bool dry_run = false) {
    std::vector<const char*> words{"/sbin/modprobe", "--ignore-install", module.c_str()};
    if (dry_run) {
        words.push_back("--dry-run");
    }
    words.push_back(nullptr);
    pid_t child = 0;
    if (const int code = posix_spawn(&child, words[0], nullptr, nullptr,
                                     const_cast<char* const*>(words.data()), environ)) {
        throw SystemError(fmt::format("cannot run {}", words[0]), code);
    }
    int status = 0;
    return TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}

// Not modprobe -r, which would go on to unload the RDMA core.
int unload(const std::string& module) {
    return syscall(SYS_delete_module, module.c_str(), O_NONBLOCK) == 0 || errno == ENOENT ? 0
                                                                                          : errno;
}

std::vector<std::string> visible_users() {
    std::vector<std::string> users;
    for (const NfsMount& mount : read_nfs_mounts()) {
        if (mount.uses_rdma()) {
            users.push_back(
                printable(fmt::format("the mount of {} on {}", mount.source, mount.mount_point)));
        }
    }
    for (const uint16_t port : read_nfsd_rdma_ports()) {
        users.push_back(fmt::format("nfsd's listener on RDMA port {}", port));
    }
    return users;
}

// By anything but the modules that are unloaded with it.
bool is_pinned(const LoadedModule& module) {
    const auto goes_too = [](const std::string& name) {
        return name == client_module || name == server_module;
    };
    return module.references >
           std::count_if(module.holders.begin(), module.holders.end(), goes_too);
}

Modules wait_until_unused(Transport transport) {
    const auto deadline = std::chrono::steady_clock::now() + release_patience;
    for (;;) {
        Modules modules = loaded_modules(transport);
        const auto pinned = std::find_if(modules.begin(), modules.end(), is_pinned);
        if (pinned == modules.end()) {
            return modules;
        }
        if (const std::vector<std::string> users = visible_users(); !users.empty()) {
            throw Error(
                fmt::format("nothing was changed, because the transport is in use by:\n  {}\n"
                            "unmount and stop those, then try again",
                            join(users, "\n  ")));
        }
        if (std::chrono::steady_clock::now() > deadline) {
            throw Error(
                fmt::format("nothing was changed, because {} is in use; look for an RDMA mount or "
                            "nfsd in another namespace, and for files still open after 'umount -l'",
                            pinned->name));
        }
        std::this_thread::sleep_for(poll_interval);
    }
}

// Returns the first module that would not load.
std::optional<std::string> load_all(const std::vector<std::string>& names, bool dry_run = false) {
    for (const std::string& name : names) {
        if (!modprobe(name, dry_run)) {
            return name;
        }
    }
    return std::nullopt;
}

[[noreturn]] void restore_and_fail(const Modules& modules, const std::string& failure) {
    bool restored = true;
    for (const LoadedModule& module : modules) {
        restored = modprobe(module.name) && restored;
    }
    throw Error(failure + (restored ? "; what was loaded before is in place"
                                    : "; what was loaded before would not load again either"));
}

} // namespace

bool switch_transport(Transport wanted) {
    const Transport other = wanted == Transport::stock ? Transport::nfsrdma : Transport::stock;
    const std::vector<std::string> names = module_names(wanted);
    const Modules present = loaded_modules(wanted);
    if (present.size() == names.size() && loaded_modules(other).empty()) {
        return false;
    }
    if (geteuid() != 0) {
        throw Error("only root can load and unload modules");
    }
    if (const Modules rivals = loaded_modules(other); !rivals.empty() && rivals.front().built_in) {
        throw Error(rivals.front().name +
                    " is built into this kernel and cannot make way; boot one that "
                    "has CONFIG_SUNRPC_XPRT_RDMA=m");
    }
    if (const auto missing = load_all(names, true)) {
        throw Error(
            fmt::format("nothing was changed, because {} is not installed for this kernel{}",
                        *missing, wanted == Transport::nfsrdma ? "; see 'dkms status'" : ""));
    }

    const Modules outgoing = wait_until_unused(other);
    for (const LoadedModule& module : outgoing) {
        if (const int code = unload(module.name)) {
            restore_and_fail(outgoing, SystemError("cannot unload " + module.name, code).what());
        }
    }
    if (const auto failed = load_all(names)) {
        for (const LoadedModule& module : loaded_modules(wanted)) {
            const auto same = [&](const LoadedModule& earlier) {
                return earlier.name == module.name;
            };
            if (std::none_of(present.begin(), present.end(), same)) {
                unload(module.name);
            }
        }
        restore_and_fail(outgoing,
                         fmt::format("cannot load {}, and the kernel log says why", *failed));
    }
    return true;
}

} // namespace nfsrdma
