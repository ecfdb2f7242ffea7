// SPDX-License-Identifier: GPL-2.0
#include "host/mounts.h"

#include <sys/sysmacros.h>

#include <set>

#include <fmt/core.h>
#include <libmount.h>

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
        .server = Address::parse(option(entry, "addr")),
        .port = static_cast<uint16_t>(parse_count(option(entry, "port")).value_or(0)),
        .rsize = parse_count(option(entry, "rsize")).value_or(0),
        .nconnect = parse_count(option(entry, "nconnect")).value_or(1),
        .propagated = (propagation & (MS_SHARED | MS_SLAVE)) != 0,
    };
}

// mountstats lists the NFS mounts in the order of the mount table.
void add_local_ports(std::vector<NfsMount>& mounts, const std::string& statistics) {
    std::vector<std::vector<uint16_t>> ports;
    for (const std::string& line : split(statistics, "\n")) {
        if (!line.starts_with("device") && !trim(line).starts_with("xprt:")) {
            continue;
        }
        const std::vector<std::string> words = split(line, " \t");
        if (words.size() > 7 && words[0] == "device" && is_nfs(words[7])) {
            ports.emplace_back();
        } else if (words.size() > 2 && words[0] == "xprt:" && words[1] == "rdma" &&
                   !ports.empty()) {
            ports.back().push_back(parse_count(words[2]).value_or(0));
        }
    }
    // If the counts differ, a mount came or went between the two reads.
    for (size_t i = 0; ports.size() == mounts.size() && i < ports.size(); i++) {
        mounts[i].local_ports = std::move(ports[i]);
    }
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
    add_local_ports(mounts, read_attribute(root + "/proc/self/mountstats").value_or(""));
    return mounts;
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
