// SPDX-License-Identifier: GPL-2.0
// What other programs' configuration says about NFS over RDMA.
#include <algorithm>

#include <fmt/core.h>
#include <libmount.h>

#include "base/error.h"
#include "base/files.h"
#include "base/handle.h"
#include "base/text.h"
#include "base/units.h"
#include "config/ini.h"
#include "diagnosis/host/facts.h"
#include "host/etc_files.h"

namespace nfsrdma {
namespace {

std::optional<uint16_t> parse_port(const std::string& text) {
    const uint64_t port = text == "nfsrdma" ? registered_port : parse_count(text).value_or(0);
    return port >= 1 && port <= UINT16_MAX ? std::optional<uint16_t>(port) : std::nullopt;
}

// Of several options for the transport, the last one counts.
void add_if_rdma(std::vector<WantedMount>& wanted, const std::string& origin,
                 std::string mount_point, const std::string& options) {
    bool rdma = false;
    uint16_t port = registered_port;
    uint64_t nconnect = 1;
    for (const std::string& option : split(options, ", ")) {
        if (option == "rdma" || option == "tcp" || option == "udp" ||
            option.starts_with("proto=")) {
            rdma = option == "rdma" || option.starts_with("proto=rdma");
        } else if (option.starts_with("port=")) {
            port = parse_port(option.substr(option.find('=') + 1)).value_or(registered_port);
        } else if (option.starts_with("nconnect=")) {
            nconnect = parse_count(option.substr(option.find('=') + 1)).value_or(1);
        }
    }
    while (mount_point.size() > 1 && mount_point.ends_with('/')) {
        mount_point.pop_back();
    }
    if (rdma) {
        wanted.push_back({origin, mount_point, port, nconnect});
    }
}

std::string text_or_empty(const char* text) {
    return text != nullptr ? text : "";
}

// mount.nfs records the options that it was given in utab, which libmount joins to the mount table.
std::string options_given_to_mount(libmnt_fs* entry) {
    return text_or_empty(mnt_fs_get_user_options(entry)) + "," +
           text_or_empty(mnt_fs_get_attributes(entry));
}

std::string options_in_fstab(libmnt_fs* entry) {
    return text_or_empty(mnt_fs_get_options(entry));
}

struct MountTable {
    const char* path;
    const char* origin;
    int (*parse)(libmnt_table*, const char*);
    std::string (*options)(libmnt_fs*);
};

constexpr MountTable utab{"/proc/self/mountinfo", "/run/mount/utab", mnt_table_parse_mtab,
                          options_given_to_mount};
constexpr MountTable fstab{"/etc/fstab", "/etc/fstab", mnt_table_parse_file, options_in_fstab};

void read_mount_table(const std::string& root, const MountTable& source,
                      std::vector<WantedMount>& wanted) {
    const Handle<libmnt_table, mnt_unref_table> table(mnt_new_table());
    const Handle<libmnt_iter, mnt_free_iter> cursor(mnt_new_iter(MNT_ITER_FORWARD));
    source.parse(table.get(), (root + source.path).c_str());
    for (libmnt_fs* entry = nullptr; mnt_table_next_fs(table.get(), cursor.get(), &entry) == 0;) {
        if (mnt_fs_match_fstype(entry, "nfs,nfs4") != 0) {
            add_if_rdma(wanted, source.origin, text_or_empty(mnt_fs_get_target(entry)),
                        source.options(entry));
        }
    }
}

void read_mount_units(const std::string& root, std::vector<WantedMount>& wanted) {
    const std::vector<std::string> directories{"/etc/systemd/system", "/run/systemd/system",
                                               "/usr/local/lib/systemd/system",
                                               "/usr/lib/systemd/system"};
    for (const std::string& unit : find_config_files(root, directories, ".mount")) {
        std::vector<std::string> drop_ins = directories;
        for (std::string& directory : drop_ins) {
            directory += unit.substr(unit.rfind('/')) + ".d";
        }
        std::vector<std::string> paths = find_config_files(root, drop_ins, ".conf");
        paths.insert(paths.begin(), unit);
        Section mount = read_section(root, paths, "mount");
        add_if_rdma(wanted, mount["options"].origin, mount["where"].value, mount["options"].value);
    }
}

} // namespace

std::vector<Sysctl> read_stock_sysctls(const std::string& root) {
    std::vector<std::string> paths = find_config_files(
        root, {"/etc/sysctl.d", "/run/sysctl.d", "/usr/local/lib/sysctl.d", "/usr/lib/sysctl.d"},
        ".conf");
    // Debian links this name to /etc/sysctl.conf.
    if (read_config_file(root + "/etc/sysctl.d/99-sysctl.conf") !=
        read_config_file(root + "/etc/sysctl.conf")) {
        paths.emplace_back("/etc/sysctl.conf");
    }
    std::vector<Sysctl> sysctls;
    for (const std::string& path : paths) {
        for (const IniLine& line : parse_ini(read_config_file(root + path))) {
            std::string name = line.name.substr(line.name.starts_with('-') ? 1 : 0);
            std::replace(name.begin(), name.end(), '/', '.');
            if (name.starts_with("sunrpc.rdma_") || name.starts_with("sunrpc.svc_rdma.")) {
                sysctls.push_back({fmt::format("{}:{}", path, line.number), name, line.value});
            }
        }
    }
    return sysctls;
}

std::vector<WantedMount> read_wanted_mounts(const std::string& root) {
    std::vector<WantedMount> wanted;
    read_mount_table(root, utab, wanted);
    read_mount_table(root, fstab, wanted);
    read_mount_units(root, wanted);
    return wanted;
}

ConfigFacts read_config_facts(const std::string& root) {
    ConfigFacts facts;
    const auto can_read = [&](const std::string& name) {
        const size_t before = facts.unreadable.size();
        const auto attempt = [&](const auto& work) {
            try {
                work();
            } catch (const SystemError& error) {
                if (error.code() != ENOENT) {
                    facts.unreadable.emplace_back(error.what());
                }
            }
        };
        std::vector<std::string> paths;
        attempt([&] { paths = find_config_files(root, {drop_in_directory(name)}, ".conf"); });
        paths.push_back(name);
        for (const std::string& path : paths) {
            attempt([&] { read_file(root + path, max_config_size); });
        }
        return facts.unreadable.size() == before;
    };
    can_read("/etc/nfs.conf");
    try {
        if (can_read(default_config_path)) {
            facts.config = load_config(root + default_config_path);
        }
    } catch (const InputError& error) {
        facts.refusal = error.what();
    }
    return facts;
}

// As rpc.nfsd reads it: rdma is a boolean that rdma-port goes with, or else itself the port.
NfsdFacts read_nfsd_facts(const std::string& root) {
    Section nfsd = read_nfs_conf(root, "nfsd");
    const std::string rdma = lower(nfsd["rdma"].value);
    const std::vector<std::string> ways_to_say_yes{"1", "t", "true", "y", "yes", "on"};
    const bool is_yes = std::count(ways_to_say_yes.begin(), ways_to_say_yes.end(), rdma) != 0;
    return {
        .configured_port = is_yes ? parse_port(nfsd["rdma-port"].value).value_or(registered_port)
                                  : parse_port(rdma),
        .origin = nfsd["rdma"].origin,
        .running = !read_attribute(root + "/proc/fs/nfsd/portlist").value_or("").empty(),
        .rdma_ports = read_nfsd_rdma_ports(root),
    };
}

} // namespace nfsrdma
