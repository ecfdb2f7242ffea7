// SPDX-License-Identifier: GPL-2.0
#include "host/holders.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include <fmt/core.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "host/mounts.h"

namespace nfsrdma {
namespace {

constexpr size_t most_named = 4;

struct Process {
    std::string directory;
    std::string name;              // with its ID
    std::string mount_namespace;   // as lsns and /proc write it: mnt:[4026531841]
    std::set<std::string> devices; // of its open files, as major:minor
};

std::string namespace_of(const std::string& directory) {
    std::error_code ignored;
    return std::filesystem::read_symlink(directory + "/ns/mnt", ignored);
}

// Asks no server, which may be the very thing that is gone.
std::set<std::string> devices_used_by(const std::string& directory) {
    std::vector<std::string> links{"/cwd", "/root", "/exe"};
    try {
        for (const std::string& descriptor : list_directory(directory + "/fd")) {
            links.push_back("/fd/" + descriptor);
        }
    } catch (const SystemError&) {
        return {}; // it has exited
    }
    std::set<std::string> devices;
    for (const std::string& link : links) {
        struct statx file {};
        if (statx(AT_FDCWD, (directory + link).c_str(), AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT, 0,
                  &file) == 0) {
            devices.insert(fmt::format("{}:{}", file.stx_dev_major, file.stx_dev_minor));
        }
    }
    return devices;
}

// By ID.
std::map<uint64_t, Process> list_processes(const std::string& root) {
    std::map<uint64_t, Process> processes;
    for (const std::string& entry : list_directory(root + "/proc")) {
        const std::string directory = fmt::format("{}/proc/{}", root, entry);
        const std::optional<uint64_t> id = parse_count(entry);
        if (const auto command = id ? read_attribute(directory + "/comm") : std::nullopt) {
            processes[*id] = {directory, fmt::format("{} (PID {})", *command, *id),
                              namespace_of(directory), devices_used_by(directory)};
        }
    }
    return processes;
}

// A process of each other namespace, the one with the lowest ID.
std::vector<Process> other_namespaces(const std::map<uint64_t, Process>& processes,
                                      const std::string& root) {
    std::set<std::string> seen{"", namespace_of(root + "/proc/self")};
    std::vector<Process> firsts;
    for (const auto& [id, process] : processes) {
        if (seen.insert(process.mount_namespace).second) {
            firsts.push_back(process);
        }
    }
    return firsts;
}

// Empty if nobody has a file of the device open.
std::string name_users(const std::map<uint64_t, Process>& processes, const std::string& device) {
    std::vector<std::string> names;
    for (const auto& [id, process] : processes) {
        if (process.devices.contains(device)) {
            names.push_back(process.name);
        }
    }
    if (const size_t count = names.size(); count > most_named) {
        names.resize(most_named);
        names.push_back(fmt::format("{} more", count - most_named));
    }
    return names.empty() ? "" : ", in use by " + join(names, ", ");
}

std::set<std::string> devices_of(const std::vector<NfsMount>& mounts) {
    std::set<std::string> devices;
    for (const NfsMount& mount : mounts) {
        devices.insert(mount.device);
    }
    return devices;
}

} // namespace

std::vector<std::string> describe_mount_holders(const std::string& root) {
    const std::map<uint64_t, Process> processes = list_processes(root);
    std::vector<std::string> phrases;
    const auto add = [&](const NfsMount& mount, const std::string& where) {
        if (mount.uses_rdma()) {
            phrases.push_back(
                printable(fmt::format("the mount of {} on {}{}{}", mount.source, mount.mount_point,
                                      where, name_users(processes, mount.device))));
        }
    };
    const std::vector<NfsMount> own = read_process_mounts(root + "/proc/self");
    for (const NfsMount& mount : own) {
        add(mount, "");
    }
    const std::set<std::string> own_devices = devices_of(own);
    for (const Process& process : other_namespaces(processes, root)) {
        for (const NfsMount& mount : read_process_mounts(process.directory)) {
            // Each sandboxed service has a copy of our mounts, which goes when they do.
            if (!mount.propagated || !own_devices.contains(mount.device)) {
                add(mount, fmt::format(" in the namespace {} of {}", process.mount_namespace,
                                       process.name));
            }
        }
    }
    return phrases;
}

std::vector<std::string> describe_detached_mounts(const std::string& root) {
    const std::map<uint64_t, Process> processes = list_processes(root);
    std::set<std::string> attached = devices_of(read_process_mounts(root + "/proc/self"));
    for (const Process& process : other_namespaces(processes, root)) {
        attached.merge(devices_of(read_process_mounts(process.directory)));
    }
    std::vector<std::string> phrases;
    // A line reads: version, server, port, device, and more.
    const std::string volumes = read_attribute(root + "/proc/fs/nfsfs/volumes").value_or("");
    for (const std::string& line : split(volumes, "\n")) {
        const std::vector<std::string> words = split(line, " ");
        if (words.size() < 4 || attached.contains(words[3])) {
            continue;
        }
        if (const std::string users = name_users(processes, words[3]); !users.empty()) {
            phrases.push_back(printable("an NFS mount that 'umount -l' detached" + users));
        }
    }
    return phrases;
}

} // namespace nfsrdma
