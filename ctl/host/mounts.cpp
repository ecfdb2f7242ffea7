// SPDX-License-Identifier: GPL-2.0
#include "host/mounts.h"

#include <sys/sysmacros.h>

#include <filesystem>
#include <set>

#include <fmt/core.h>
#include <libmount.h>

#include "base/error.h"
#include "base/files.h"
#include "base/handle.h"
#include "base/text.h"
#include "base/units.h"

namespace nfsrdma {
namespace {

bool is_nfs(std::string_view type) {
    return type == "nfs" || type == "nfs4";
}

std::string option(libmnt_fs* entry, const char* name) {
    char* value = nullptr;
    size_t length = 0;
    return mnt_fs_get_option(entry, name, &value, &length) == 0 ? std::string(value, length) : "";
}

NfsMount describe(libmnt_fs* entry) {
    const dev_t device = mnt_fs_get_devno(entry);
    unsigned long propagation = 0;
    mnt_fs_get_propagation(entry, &propagation);
    return {
        .source = mnt_fs_get_source(entry),
        .mount_point = mnt_fs_get_target(entry),
        .device = fmt::format("{}:{}", major(device), minor(device)),
        .protocol = option(entry, "proto"),
        .version = option(entry, "vers"),
        .security = option(entry, "sec"),
        .server = Address::parse(option(entry, "addr")),
        .port = static_cast<uint16_t>(parse_count(option(entry, "port")).value_or(0)),
        .rsize = parse_count(option(entry, "rsize")).value_or(0),
        .wsize = parse_count(option(entry, "wsize")).value_or(0),
        .nconnect = parse_count(option(entry, "nconnect")).value_or(1),
        .propagated = (propagation & (MS_SHARED | MS_SLAVE)) != 0,
    };
}

// mountstats lists the NFS mounts in the order of the mount table.
void add_statistics(std::vector<NfsMount>& mounts, const std::string& statistics) {
    std::vector<NfsMount> listed;
    for (const std::string& line : split(statistics, "\n")) {
        if (!line.starts_with("device") && !trim(line).starts_with("xprt:") &&
            !trim(line).starts_with("bytes:")) {
            continue;
        }
        const std::vector<std::string> words = split(line, " \t");
        if (words.size() > 7 && words[0] == "device" && is_nfs(words[7])) {
            listed.emplace_back();
        } else if (listed.empty()) {
            continue;
        } else if (words.size() > 2 && words[0] == "xprt:" && words[1] == "rdma") {
            listed.back().local_ports.push_back(parse_count(words[2]).value_or(0));
        } else if (words.size() > 7 && words[0] == "bytes:") {
            listed.back().pages_read = parse_count(words[7]).value_or(0);
        }
    }
    // If the counts differ, a mount came or went between the two reads.
    for (size_t i = 0; listed.size() == mounts.size() && i < listed.size(); i++) {
        mounts[i].local_ports = std::move(listed[i].local_ports);
        mounts[i].pages_read = listed[i].pages_read;
    }
}

std::optional<uint64_t> read_readahead(const std::string& root, const NfsMount& mount) {
    const std::optional<uint64_t> kib = parse_count(
        read_attribute(fmt::format("{}/sys/class/bdi/{}/read_ahead_kb", root, mount.device))
            .value_or(""));
    return kib ? std::optional(*kib * 1024) : std::nullopt;
}

} // namespace

std::vector<NfsMount> read_process_mounts(const std::string& directory) {
    const Handle<libmnt_table, mnt_unref_table> table(mnt_new_table());
    const Handle<libmnt_iter, mnt_free_iter> cursor(mnt_new_iter(MNT_ITER_FORWARD));
    std::vector<NfsMount> mounts;
    mnt_table_parse_file(table.get(), (directory + "/mountinfo").c_str());
    for (libmnt_fs* entry = nullptr; mnt_table_next_fs(table.get(), cursor.get(), &entry) == 0;) {
        if (is_nfs(mnt_fs_get_fstype(entry))) {
            mounts.push_back(describe(entry));
        }
    }
    return mounts;
}

std::vector<NfsMount> read_nfs_mounts(const std::string& root) {
    std::vector<NfsMount> mounts = read_process_mounts(root + "/proc/self");
    add_statistics(mounts, read_attribute(root + "/proc/self/mountstats").value_or(""));
    for (NfsMount& mount : mounts) {
        mount.readahead = read_readahead(root, mount);
    }
    return mounts;
}

NfsMount find_mount(const std::vector<NfsMount>& mounts, const std::string& path) {
    const std::string below = (std::filesystem::absolute(path) / "").lexically_normal();
    const NfsMount* nearest = nullptr;
    for (const NfsMount& mount : mounts) {
        if (below.starts_with((std::filesystem::path(mount.mount_point) / "").string()) &&
            (nearest == nullptr || mount.mount_point.size() >= nearest->mount_point.size())) {
            nearest = &mount;
        }
    }
    if (nearest == nullptr) {
        throw InputError(fmt::format("'{}' is not in an NFS mount; 'findmnt -t nfs,nfs4' lists "
                                     "the mount points",
                                     printable(path)));
    }
    return *nearest;
}

std::vector<uint16_t> read_nfsd_rdma_ports(const std::string& root) {
    std::set<uint16_t> ports;
    const std::string listing = read_attribute(root + "/proc/fs/nfsd/portlist").value_or("");
    for (const std::string& line : split(listing, "\n")) {
        const std::vector<std::string> words = split(line, " ");
        if (words.size() == 2 && words[0] == "rdma") {
            ports.insert(parse_count(words[1]).value_or(0));
        }
    }
    return {ports.begin(), ports.end()};
}

} // namespace nfsrdma
