// SPDX-License-Identifier: GPL-2.0
#include "bundle/gather.h"

#include <sys/utsname.h>

#include <functional>

#include <fmt/core.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "base/version.h"
#include "bundle/excerpts.h"
#include "bundle/process.h"
#include "config/config.h"
#include "host/modules.h"

namespace nfsrdma {
namespace {

constexpr std::chrono::seconds command_limit{20}; // doctor takes up to 15 s
constexpr const char* this_program = "/proc/self/exe";

std::string versions() {
    utsname system{};
    uname(&system);
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    std::string text =
        fmt::format("nfsrdmactl {}\nkernel {} {} {}\nhost {}\ntime {}\nuptime {}\n", version(),
                    system.release, system.version, system.machine, system.nodename,
                    format_utc_time(now / std::chrono::nanoseconds(1)),
                    read_attribute("/proc/uptime").value_or("unknown"));
    const TransportModules modules = read_transport_modules();
    for (const auto& module : {modules.core, modules.client, modules.server, modules.stock}) {
        if (module) {
            text += fmt::format("{} {} {}\n", module->name, module->version, module->srcversion);
        }
    }
    return text;
}

std::string adapter_counters() {
    std::string text;
    const std::string devices = "/sys/class/infiniband";
    for (const std::string& device : list_directory(devices)) {
        for (const std::string& port :
             list_directory(fmt::format("{}/{}/ports", devices, device))) {
            for (const char* group : {"counters", "hw_counters"}) {
                const std::string path =
                    fmt::format("{}/{}/ports/{}/{}/", devices, device, port, group);
                for (const std::string& name : list_directory(path)) {
                    text += fmt::format("{}/{} {} {}\n", device, port, name,
                                        read_attribute(path + name).value_or("unreadable"));
                }
            }
        }
    }
    return text;
}

// A program that fails and still prints has a result: doctor exits with 1 when it finds a fault.
std::string output_of(const std::vector<std::string>& words) {
    const ProcessResult result = run_process(words, command_limit);
    if (result.status != 0 && result.output.empty()) {
        throw Error(result.errors.empty() ? fmt::format("exit status {}", result.status)
                                          : join(split(result.errors, "\n"), "; "));
    }
    return result.output;
}

class Gatherer {
public:
    using Excerpt = std::string (*)(std::string_view);

    void add(const std::string& name, const std::function<std::string()>& source) {
        try {
            parts_.push_back({.name = name, .text = source()});
        } catch (const std::exception& error) {
            parts_.push_back({.name = name, .failure = error.what()});
        }
    }

    void command(const std::string& name, const std::vector<std::string>& words) {
        add(name, [&] { return output_of(words); });
    }

    void file(const std::string& name, const std::string& path) {
        add(name, [&] { return read_file(path); });
    }

    // A file that does not exist, or has nothing to do with NFS, is not missing.
    void config(const std::string& path, Excerpt excerpt) {
        if (path_exists(path)) {
            add(config_directory + path, [&] { return excerpt(read_file(path, max_config_size)); });
            if (parts_.back().text.empty() && parts_.back().failure.empty()) {
                parts_.pop_back();
            }
        }
    }

    void configs(const std::string& directory, const std::string& suffix, Excerpt excerpt) {
        try {
            for (const std::string& name : list_directory(directory)) {
                if (name.ends_with(suffix)) {
                    config(fmt::format("{}/{}", directory, name), excerpt);
                }
            }
        } catch (const Error& error) {
            parts_.push_back({.name = config_directory + directory, .failure = error.what()});
        }
    }

    std::vector<Part> take() { return std::move(parts_); }

private:
    std::vector<Part> parts_;
};

} // namespace

std::vector<Part> gather_parts() {
    Gatherer parts;
    parts.add("versions.txt", versions);
    parts.file("os-release.txt", "/etc/os-release");

    parts.config(default_config_path, without_comments);
    parts.configs(drop_in_directory(default_config_path), ".conf", without_comments);
    parts.config("/etc/nfs.conf", without_comments);
    parts.configs("/etc/nfs.conf.d", ".conf", without_comments);
    parts.config("/etc/nfsmount.conf", without_comments);
    parts.config("/etc/exports", without_comments);
    parts.configs("/etc/exports.d", ".exports", without_comments);
    parts.config("/etc/fstab", nfs_lines_of_fstab);
    parts.configs("/etc/modprobe.d", ".conf", relevant_settings);

    for (const std::string name : {"status", "history", "devices"}) {
        parts.command(name + ".txt", {this_program, name});
        parts.command(name + ".json", {this_program, name, "--json"});
    }
    parts.command("peers.txt", {this_program, "status", "--peers"});
    parts.command("settings-client.txt", {this_program, "tune"});
    parts.command("settings-server.txt", {this_program, "tune", "--server"});
    parts.command("addresses.txt", {"ip", "-s", "address"});
    parts.add("adapter-counters.txt", adapter_counters);
    parts.add("mountstats.txt", [] { return nfs_mountstats(read_file("/proc/self/mountstats")); });
    if (path_exists("/proc/net/rpc/nfsd")) {
        parts.file("nfsd-counters.txt", "/proc/net/rpc/nfsd");
    }
    parts.add("kernel.log", [] { return relevant_log_lines(output_of({"dmesg"})); });
    parts.add("daemon.log", [] {
        std::string log =
            output_of({"journalctl", "--quiet", "--no-pager", "--lines=5000", "--output=short-iso",
                       "--no-hostname", "--identifier=nfsrdmad"});
        if (log.empty()) {
            throw Error("the journal has no line from nfsrdmad that this user may read");
        }
        return log;
    });

    // Last, so that its probes show in none of the counters and logs.
    parts.command("doctor.txt", {this_program, "doctor"});
    return parts.take();
}

} // namespace nfsrdma
