// SPDX-License-Identifier: GPL-2.0
#include "host/readahead.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include <fmt/core.h>

#include "base/files.h"
#include "host/etc_files.h"

namespace nfsrdma {
namespace {

constexpr uint64_t kernel_default_kib = 128;
constexpr uint64_t settling_seconds = 30;

// READs in flight for one stream: at the least, and for each connection.
constexpr uint64_t reads_min = 16;
constexpr uint64_t reads_per_connection = 4;

uint64_t automatic_kib(const NfsMount& mount) {
    const uint64_t reads = std::max(reads_min, reads_per_connection * mount.nconnect);
    return std::max(reads * mount.rsize / 1024, kernel_default_kib);
}

// 0 for auto.
uint64_t setting_for(const NfsMount& mount, const std::vector<Rule>& policy) {
    Scope scope{NFSRDMA_ROLE_CLIENT};
    if (mount.server) {
        scope.peer = Prefix{*mount.server, mount.server->bits()};
    }
    return resolve_policy(policy, scope)[NFSRDMA_KEY_READAHEAD].value.number;
}

std::string directory_of(const std::string& root, const NfsMount& mount) {
    return fmt::format("{}/sys/class/bdi/{}", root, mount.device);
}

} // namespace

std::vector<Readahead::Change> Readahead::apply(const std::vector<Rule>& policy, uint64_t now) {
    std::map<uint64_t, Known> present;
    std::vector<Change> changes;
    for (const NfsMount& mount : read_nfs_mounts(root_)) {
        struct stat file {};
        if (!mount.uses_rdma() || stat(directory_of(root_, mount).c_str(), &file) != 0 ||
            present.contains(file.st_ino)) {
            continue;
        }
        Known& known = present[file.st_ino];
        known = known_.try_emplace(file.st_ino, Known{.since = now}).first->second;
        if (auto change = apply_to(mount, setting_for(mount, policy), known, now)) {
            changes.push_back(std::move(*change));
        }
    }
    known_ = std::move(present);
    return changes;
}

std::optional<Readahead::Change> Readahead::apply_to(const NfsMount& mount, uint64_t setting,
                                                     Known& known, uint64_t now) const {
    const std::string path = directory_of(root_, mount) + "/read_ahead_kb";
    const uint64_t current = mount.readahead.value_or(0) / 1024;
    const uint64_t wanted = setting != 0 ? setting / 1024 : automatic_kib(mount);
    const bool is_default = current == kernel_default_kib;
    if (wanted == known.wanted_kib &&
        !(known.was_written && is_default && is_settling(known, now))) {
        return std::nullopt;
    }
    const bool is_ours =
        known.was_written ? current == known.wanted_kib || wanted == known.wanted_kib : is_default;
    known.wanted_kib = wanted;
    known.was_written = setting != 0 || (is_ours && !is_set_by_nfsrahead(mount));
    if (!known.was_written || current == wanted) {
        return std::nullopt;
    }

    Change change{mount.mount_point, wanted * 1024};
    if (!(std::ofstream(path) << wanted << std::endl)) {
        change.error = fmt::format("cannot write {}: {}", path, std::strerror(errno));
        known.was_written = false;
    }
    return change;
}

bool Readahead::is_settling(const Known& known, uint64_t now) const {
    return now < known.since + settling_seconds && path_exists(root_ + "/usr/libexec/nfsrahead");
}

bool Readahead::is_settling(uint64_t now) const {
    return std::any_of(known_.begin(), known_.end(),
                       [&](const auto& entry) { return is_settling(entry.second, now); });
}

bool Readahead::is_set_by_nfsrahead(const NfsMount& mount) const {
    const Section section = read_nfs_conf(root_, "nfsrahead");
    return section.contains("default") ||
           section.contains(mount.version.starts_with('4') ? "nfs4" : "nfs");
}

} // namespace nfsrdma
