// SPDX-License-Identifier: GPL-2.0
// The configuration files: nfsrdma.conf(5).
#pragma once

#include "policy/rule.h"

namespace nfsrdma {

inline constexpr const char* default_config_path = "/etc/nfsrdma.conf";
inline constexpr size_t max_config_size = 1 << 20;

struct MetricsConfig {
    std::optional<Endpoint> listen;
    // How many get series of their own.
    size_t max_connections = 64;
    size_t max_peers = 1024; // and as many mounts

    bool operator==(const MetricsConfig&) const = default;
};

// A line of a configuration file that sets a key.
struct Origin {
    std::string place; // FILE:LINE
    Value value;
};

struct Config {
    std::map<Scope, Settings> policy;
    MetricsConfig metrics;
    std::vector<std::string> files;                     // as they were read
    std::map<std::string, std::string> metrics_origins; // FILE:LINE by key
    // For each key of the policy, the lines that set it. The last one wins.
    std::map<Scope, std::map<unsigned, std::vector<Origin>>> origins;

    [[nodiscard]] std::vector<Rule> rules() const;
};

struct ConfigFile {
    std::string path;
    std::string contents;
};

std::string drop_in_directory(const std::string& path);

// Throws InputError if neither the file nor its drop-in directory exists.
void require_config_files(const std::string& path);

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

// "FILE:LINE", and the earlier lines with another value that it overrides.
std::string describe_origins(unsigned key, const std::vector<Origin>& origins);

// Sections that parse_config() reads back. The second has the origin of each key in a comment.
std::string format_config(const Config& config);
std::string format_config_with_origins(const Config& config);
std::string format_policy(const std::map<Scope, Settings>& policy);

} // namespace nfsrdma
