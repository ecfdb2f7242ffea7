#include "host/mounts.h"

#include <mntent.h>

#include <set>

#include "base/files.h"
#include "base/handle.h"
#include "base/text.h"
#include "base/units.h"

namespace nfsrdma {
namespace {

NfsMount describe(const mntent& entry) {
    NfsMount mount{.source = entry.mnt_fsname, .mount_point = entry.mnt_dir};
    for (const std::string& option : split(entry.mnt_opts, ",")) {
        const std::string value = option.substr(option.find('=') + 1);
        if (option.starts_with("proto=")) {
            mount.protocol = value;
        } else if (option.starts_with("vers=")) {
            mount.version = value;
        } else if (option.starts_with("addr=")) {
            mount.server = Address::parse(value);
        } else if (option.starts_with("port=")) {
            mount.port = parse_count(value).value_or(0);
        }
    }
    return mount;
}

} // namespace

std::vector<NfsMount> read_nfs_mounts(const std::string& root) {
    const Handle<FILE, endmntent> table(setmntent((root + "/proc/self/mounts").c_str(), "re"));
    std::vector<NfsMount> mounts;
    // Two paths of PATH_MAX with every byte escaped, and the options.
    std::vector<char> line(65536);
    mntent entry{};
    while (table && getmntent_r(table.get(), &entry, line.data(), static_cast<int>(line.size()))) {
        const std::string_view type = entry.mnt_type;
        if (type == "nfs" || type == "nfs4") {
            mounts.push_back(describe(entry));
        }
    }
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
