// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/host/config_files.h"

#include <mntent.h>

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "base/error.h"
#include "base/files.h"
#include "base/handle.h"
#include "base/text.h"
#include "base/units.h"
#include "config/ini.h"
#include "diagnosis/host/facts.h"

namespace nfsrdma {
namespace {

constexpr size_t max_config_size = 4 << 20;

std::optional<uint16_t> parse_port(const std::string& text) {
    const uint64_t port = text == "nfsrdma" ? registered_port : parse_count(text).value_or(0);
    return port >= 1 && port <= UINT16_MAX ? std::optional<uint16_t>(port) : std::nullopt;
}

// Of several options for the transport, the last one counts.
void add_if_rdma(std::vector<WantedMount>& wanted, const std::string& origin,
                 std::string mount_point, const std::string& options) {
    bool rdma = false;
    uint16_t port = registered_port;
    for (const std::string& option : split(options, ", ")) {
        if (option == "rdma" || option == "tcp" || option == "udp" ||
            option.starts_with("proto=")) {
            rdma = option == "rdma" || option.starts_with("proto=rdma");
        } else if (option.starts_with("port=")) {
            port = parse_port(option.substr(option.find('=') + 1)).value_or(registered_port);
        }
    }
    while (mount_point.size() > 1 && mount_point.ends_with('/')) {
        mount_point.pop_back();
    }
    if (rdma) {
        wanted.push_back({origin, mount_point, port});
    }
}

// utab writes a space as \040.
std::string unescape_octal(std::string_view text) {
    std::string plain;
    while (!text.empty()) {
        uint8_t byte = 0;
        const bool escaped = text.size() >= 4 && text.front() == '\\' &&
                             std::from_chars(&text[1], &text[1] + 3, byte, 8).ptr == &text[1] + 3;
        plain += escaped ? static_cast<char>(byte) : text.front();
        text.remove_prefix(escaped ? 4 : 1);
    }
    return plain;
}

// mount.nfs keeps the options that it was given in ATTRS.
void read_utab(const std::string& root, std::vector<WantedMount>& wanted) {
    const std::string path = "/run/mount/utab";
    for (const std::string& line : split(read_config_file(root + path), "\n")) {
        std::map<std::string, std::string> fields;
        for (const std::string& field : split(line, " ")) {
            fields[field.substr(0, field.find('='))] =
                unescape_octal(field.substr(field.find('=') + 1));
        }
        add_if_rdma(wanted, path, fields["TARGET"], fields["OPTS"] + "," + fields["ATTRS"]);
    }
}

void read_fstab(const std::string& root, std::vector<WantedMount>& wanted) {
    const std::string path = "/etc/fstab";
    const Handle<FILE, endmntent> table(setmntent((root + path).c_str(), "re"));
    while (const mntent* entry = table ? getmntent(table.get()) : nullptr) {
        if (std::string_view(entry->mnt_type).starts_with("nfs")) {
            add_if_rdma(wanted, path, entry->mnt_dir, std::string(trim(entry->mnt_opts)));
        }
    }
}

struct Assignment {
    std::string value;
    std::string origin;
};

// The last value of each key of one section, by its name in lower case.
std::map<std::string, Assignment> read_section(const std::string& root,
                                               const std::vector<std::string>& paths,
                                               const std::string& section) {
    std::map<std::string, Assignment> values;
    for (const std::string& path : paths) {
        bool inside = false;
        for (const IniLine& line : parse_ini(read_config_file(root + path))) {
            if (line.kind == IniLine::Kind::heading) {
                inside = lower(line.name) == section;
            } else if (inside && line.kind == IniLine::Kind::assignment) {
                values[lower(line.name)] = {line.value, fmt::format("{}:{}", path, line.number)};
            }
        }
    }
    return values;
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
        std::map<std::string, Assignment> mount = read_section(root, paths, "mount");
        add_if_rdma(wanted, mount["options"].origin, mount["where"].value, mount["options"].value);
    }
}

} // namespace

std::vector<std::string> find_config_files(const std::string& root,
                                           const std::vector<std::string>& directories,
                                           const std::string& suffix) {
    std::map<std::string, std::string> by_name;
    for (const std::string& directory : directories) {
        for (const std::string& name : list_directory(root + directory)) {
            if (name.ends_with(suffix)) {
                by_name.emplace(name, fmt::format("{}/{}", directory, name));
            }
        }
    }
    std::vector<std::string> paths;
    paths.reserve(by_name.size());
    for (const auto& [name, path] : by_name) {
        paths.push_back(path);
    }
    return paths;
}

std::string read_config_file(const std::string& path) {
    try {
        return read_file(path, max_config_size);
    } catch (const SystemError&) {
        return "";
    }
}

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
    read_utab(root, wanted);
    read_fstab(root, wanted);
    read_mount_units(root, wanted);
    return wanted;
}

// As rpc.nfsd reads it: rdma is a boolean that rdma-port goes with, or else itself the port.
NfsdFacts read_nfsd_facts(const std::string& root) {
    std::vector<std::string> paths = find_config_files(root, {"/etc/nfs.conf.d"}, ".conf");
    paths.insert(paths.begin(), "/etc/nfs.conf");
    std::map<std::string, Assignment> nfsd = read_section(root, paths, "nfsd");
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
