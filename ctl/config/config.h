// SPDX-License-Identifier: GPL-2.0
// The configuration files: nfsrdma.conf(5).
#pragma once

#include "policy/rule.h"

namespace nfsrdma {

inline constexpr const char* default_config_path = "/etc/nfsrdma.conf";
inline constexpr size_t max_config_size = 1 << 20;

struct MetricsConfig {
    std::optional<Endpoint> listen;
    size_t max_connections = 64; // with series of their own

    bool operator==(const MetricsConfig&) const = default;
};

struct Config {
    std::map<Scope, Settings> policy;
    MetricsConfig metrics;
    std::vector<std::string> files; // as they were read

    [[nodiscard]] std::vector<Rule> rules() const;
};

struct ConfigFile {
    std::string path;
    std::string contents;
};

std::string drop_in_directory(const std::string& path);

// `path` if it exists, then the *.conf files of its drop-in directory by name. Throws InputError.
std::vector<ConfigFile> read_config_files(const std::string& path);

// A later file wins. Throws InputError with a line "FILE:LINE: fault; remedy" for each fault.
Config parse_config(const std::vector<ConfigFile>& files);

// One file of several: what only the whole must satisfy is not checked.
Config parse_config_fragment(const ConfigFile& file);

inline Config load_config(const std::string& path) {
    return parse_config(read_config_files(path));
}

// "2 files, 5 settings, 1 peer rule"
std::string summarize(const Config& config);

// Sections that parse_config() reads back.
std::string format_config(const Config& config);
std::string format_policy(const std::map<Scope, Settings>& policy);

} // namespace nfsrdma
