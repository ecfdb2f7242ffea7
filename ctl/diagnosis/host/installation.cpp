// SPDX-License-Identifier: GPL-2.0
// What is installed for the running kernel, and why it may not have loaded.
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include <fmt/core.h>

#include "base/files.h"
#include "base/handle.h"
#include "base/text.h"
#include "diagnosis/host/config_files.h"
#include "diagnosis/host/facts.h"
#include "diagnosis/log/scan.h"

namespace nfsrdma {
namespace {

constexpr size_t max_log_lines = 8;

// modules.dep has a line "PATH: DEPENDENCIES" for the one file of each name that modprobe takes.
std::map<std::string, InstalledModule> read_module_index(const std::string& root,
                                                         const std::string& directory) {
    std::map<std::string, InstalledModule> modules;
    for (const std::string& line :
         split(read_config_file(root + directory + "/modules.dep"), "\n")) {
        const std::string path = line.substr(0, line.find(':'));
        const std::string file = path.substr(path.rfind('/') + 1);
        const std::string name = file.substr(0, file.find('.'));
        if (name == core_module || name == client_module || name == server_module ||
            name == stock_module) {
            modules[name].path =
                path.starts_with('/') ? path : fmt::format("{}/{}", directory, path);
        }
    }
    return modules;
}

// The file may be compressed in any way that kmod knows. Empty if modinfo fails.
std::string run_modinfo(const std::string& path) {
    const Fd output(memfd_create("modinfo", MFD_CLOEXEC));
    posix_spawn_file_actions_t actions{};
    posix_spawn_file_actions_init(&actions);
    const Handle<posix_spawn_file_actions_t, posix_spawn_file_actions_destroy> owner(&actions);
    const std::array<const char*, 3> words{"/sbin/modinfo", path.c_str(), nullptr};
    pid_t child = 0;
    int status = 0;
    const bool succeeded =
        posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_adddup2(&actions, output.get(), STDERR_FILENO) == 0 &&
        posix_spawn(&child, words[0], &actions, nullptr, const_cast<char* const*>(words.data()),
                    environ) == 0 &&
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
    return succeeded ? read_config_file(fmt::format("/proc/self/fd/{}", output.get())) : "";
}

void read_versions(const std::string& root, InstalledModule& module) {
    for (const std::string& line : split(run_modinfo(root + module.path), "\n")) {
        const std::vector<std::string> words = split(line, " ");
        if (words.size() == 2 && words[0] == "version:") {
            module.version = words[1];
        } else if (words.size() == 2 && words[0] == "srcversion:") {
            module.srcversion = words[1];
        }
    }
}

bool redirects_autoload(const std::string& root) {
    const std::vector<std::string> directories{"/etc/modprobe.d", "/run/modprobe.d",
                                               "/usr/local/lib/modprobe.d", "/usr/lib/modprobe.d",
                                               "/lib/modprobe.d"};
    for (const std::string& path : find_config_files(root, directories, ".conf")) {
        for (const std::string& line : split(read_config_file(root + path), "\n")) {
            const std::vector<std::string> words = split(line, " \t");
            if (words.size() > 2 && words[0] == "install" && words[1] == stock_module) {
                return scan::has(line, client_module);
            }
        }
    }
    return false;
}

bool is_about_refused_module(std::string_view message) {
    const auto has = [message](std::string_view part) { return scan::has(message, part); };
    const bool names_transport = message.starts_with("nfsrdma_") || message.starts_with("rpcrdma:");
    return (names_transport && (has(" symbol ") || has("version magic"))) ||
           (has("Loading of") && has("is rejected")) ||
           has("unsigned module loading is restricted");
}

// Each read of /dev/kmsg gives one "PRIORITY,SEQUENCE,TIME,FLAGS;MESSAGE" and removes nothing.
std::optional<std::vector<std::string>> read_module_refusals(const std::string& root) {
    const Fd log(open((root + "/dev/kmsg").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (!log) {
        return std::nullopt;
    }
    std::vector<std::string> messages;
    std::array<char, 8192> record{};
    for (;;) {
        const ssize_t length = read(log.get(), record.data(), record.size());
        if (length < 0 && errno == EPIPE) {
            continue; // the log moved on under the reader
        }
        if (length <= 0) {
            return messages;
        }
        for (const std::string& line : split({record.data(), static_cast<size_t>(length)}, "\n")) {
            const std::string message = line.substr(line.find(';') + 1);
            if (messages.size() < max_log_lines && is_about_refused_module(message) &&
                std::count(messages.begin(), messages.end(), message) == 0) {
                messages.push_back(message);
            }
        }
    }
}

} // namespace

Installation read_installation(const TransportModules& loaded, const std::string& root) {
    Installation installation;
    installation.kernel_release = read_attribute(root + "/proc/sys/kernel/osrelease").value_or("");
    installation.modules = read_module_index(root, "/lib/modules/" + installation.kernel_release);
    for (const std::optional<LoadedModule>& module : {loaded.core, loaded.client, loaded.server}) {
        if (module && installation.modules.contains(module->name)) {
            read_versions(root, installation.modules[module->name]);
        }
    }
    installation.redirects_autoload = redirects_autoload(root);
    if (!loaded.client && !loaded.server) {
        installation.kernel_log = read_module_refusals(root);
    }
    return installation;
}

} // namespace nfsrdma
