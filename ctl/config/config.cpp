// SPDX-License-Identifier: GPL-2.0
#include "config/config.h"

#include <algorithm>
#include <cerrno>

#include <fmt/core.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "config/ini.h"

namespace nfsrdma {
namespace {

constexpr size_t max_faults_reported = 20;
constexpr size_t max_labelled_connections = 4096;
constexpr size_t max_labelled_peers = 65536;

// PORT on loopback, ADDRESS:PORT, or off.
std::optional<Endpoint> parse_listen(std::string_view text) {
    const std::string word = lower(text);
    if (word == "off" || word == "no" || word == "none") {
        return std::nullopt;
    }
    const size_t colon = word.rfind(':');
    std::string host = colon == std::string::npos ? "" : word.substr(0, colon);
    if (host.empty() || host == "localhost") {
        host = "127.0.0.1";
    }
    const std::optional<Endpoint> endpoint = Endpoint::parse(host + ":" + word.substr(colon + 1));
    if (!endpoint) {
        throw InputError(
            fmt::format("listen={}: must be a port, 192.0.2.1:PORT, [2001:db8::1]:PORT or off",
                        printable(text)));
    }
    return endpoint;
}

std::string format_listen(const std::optional<Endpoint>& endpoint) {
    return endpoint ? endpoint->to_string() : "off";
}

size_t parse_cap(std::string_view key, std::string_view text, size_t highest) {
    const std::optional<uint64_t> count = parse_count(text);
    if (!count || *count > highest) {
        throw InputError(
            fmt::format("{}={}: must be a number from 0 to {}", key, printable(text), highest));
    }
    return *count;
}

class Parser {
public:
    void parse(const ConfigFile& file) {
        section_ = Section::none;
        assigned_.clear();
        config_.files.push_back(file.path);
        for (const IniLine& line : parse_ini(file.contents)) {
            place_ = fmt::format("{}:{}", printable(file.path), line.number);
            try {
                take(line);
            } catch (const InputError& error) {
                faults_.push_back(fmt::format("{}: {}", place_, error.what()));
            }
            if (faults_.size() == max_faults_reported || peer_rules_ > NFSRDMA_MAX_RULES) {
                throw InputError(join(faults_, "\n"));
            }
        }
    }

    // The kernel refuses this too, but cannot name the line.
    void check_consent() {
        const std::vector<Rule> rules = config_.rules();
        const auto is_physical = [](const Rule& rule) {
            const auto memreg = rule.settings.find(NFSRDMA_KEY_MEMREG);
            return memreg != rule.settings.end() &&
                   memreg->second.number == NFSRDMA_MEMREG_PHYSICAL;
        };
        if (!faults_.empty() || std::none_of(rules.begin(), rules.end(), is_physical)) {
            return;
        }
        for (const auto& [scope, place] : safety_lines_) {
            if (const auto fault = find_missing_consent(rules, scope)) {
                throw InputError(fmt::format("{}: {}", place, *fault));
            }
        }
    }

    Config finish() {
        if (!faults_.empty()) {
            throw InputError(join(faults_, "\n"));
        }
        return std::move(config_);
    }

private:
    // The keys under a broken heading are passed over, so that it is reported once.
    enum class Section { none, policy, metrics, broken };

    struct Assignment {
        unsigned line;
        std::string value;
    };

    void take(const IniLine& line) {
        if (line.kind == IniLine::Kind::malformed) {
            throw InputError(line.value);
        }
        if (line.kind == IniLine::Kind::heading) {
            open_section(line.name);
        } else if (section_ == Section::policy) {
            set_key(line);
        } else if (section_ == Section::metrics) {
            set_metrics_key(line);
        } else if (section_ == Section::none) {
            section_ = Section::broken;
            throw InputError(fmt::format("'{}' is in no section; put [client] or [server] above it",
                                         printable(line.name)));
        }
    }

    void open_section(const std::string& heading) {
        section_ = Section::broken;
        const std::vector<std::string> words = split(heading, " \t\"'");
        const std::string name = words.empty() ? "" : lower(words.front());
        if (name == "metrics" && words.size() == 1) {
            section_ = Section::metrics;
            return;
        }
        if (name != "client" && name != "server") {
            throw InputError(describe_unknown("section", heading, {"client", "server", "metrics"}));
        }
        scope_ = {name == "client" ? NFSRDMA_ROLE_CLIENT : NFSRDMA_ROLE_SERVER};
        if (words.size() > 1) {
            scope_.peer = Prefix::parse(join({words.begin() + 1, words.end()}, " "));
        }
        section_ = Section::policy;
    }

    void set_key(const IniLine& line) {
        const unsigned key = parse_key(line.name, scope_);
        const Value value = parse_value(key, scope_, line.value);
        check_no_conflict(scope_.to_string(), key_name(key),
                          {line.number, format_value(key, value)});
        if (scope_.peer && !config_.policy.contains(scope_) && ++peer_rules_ > NFSRDMA_MAX_RULES) {
            throw InputError(fmt::format(
                "more than {} peer rules; cover several peers with one prefix", NFSRDMA_MAX_RULES));
        }
        config_.policy[scope_][key] = value;
        config_.origins[scope_][key].push_back({place_, value});
        if (key == NFSRDMA_KEY_MEMREG || key == NFSRDMA_KEY_ALLOW_UNSAFE) {
            safety_lines_[scope_] = place_;
        }
    }

    void set_metrics_key(const IniLine& line) {
        const std::string name = normalize_key(line.name);
        MetricsConfig& metrics = config_.metrics;
        std::string value;
        if (name == "listen") {
            metrics.listen = parse_listen(line.value);
            value = format_listen(metrics.listen);
        } else if (name == "max-connections") {
            metrics.max_connections = parse_cap(name, line.value, max_labelled_connections);
            value = std::to_string(metrics.max_connections);
        } else if (name == "max-peers") {
            metrics.max_peers = parse_cap(name, line.value, max_labelled_peers);
            value = std::to_string(metrics.max_peers);
        } else {
            throw InputError(
                describe_unknown("key", line.name, {"listen", "max-connections", "max-peers"}));
        }
        check_no_conflict("[metrics]", name, {line.number, value});
        config_.metrics_origins[name] = place_;
    }

    // Files override each other on purpose; two values in one file are a slip.
    void check_no_conflict(const std::string& section, const std::string& key,
                           const Assignment& now) {
        const Assignment& first = assigned_.try_emplace(section + key, now).first->second;
        if (first.value != now.value) {
            throw InputError(fmt::format("line {} already sets {}={} in {}; remove one of the two",
                                         first.line, key, first.value, section));
        }
    }

    Config config_;
    size_t peer_rules_ = 0;
    std::vector<std::string> faults_;
    std::map<Scope, std::string> safety_lines_; // where memreg or allow-unsafe was last set

    // Of the file being read.
    std::string place_;
    Section section_ = Section::none;
    Scope scope_;
    std::map<std::string, Assignment> assigned_;
};

void read_if_present(std::vector<ConfigFile>& files, const std::string& path) {
    try {
        files.push_back({path, read_file(path, max_config_size)});
    } catch (const SystemError& error) {
        if (error.code() == EFBIG) {
            throw InputError(fmt::format("{}: larger than {}; split it into drop-in files",
                                         printable(path), format_size(max_config_size)));
        }
        if (error.code() != ENOENT) {
            throw InputError(error.what());
        }
    }
}

std::string format_line(std::string_view key, std::string_view value, const std::string& comment) {
    const std::string line = fmt::format("{} = {}", key, value);
    return comment.empty() ? line + "\n" : fmt::format("{:30}  # {}\n", line, comment);
}

} // namespace

std::vector<Rule> Config::rules() const {
    std::vector<Rule> list;
    list.reserve(policy.size());
    for (const auto& [scope, settings] : policy) {
        list.push_back(
            {scope, settings, scope.peer ? NFSRDMA_SOURCE_PEER : NFSRDMA_SOURCE_DEFAULT});
    }
    return list;
}

std::string drop_in_directory(const std::string& path) {
    return path + ".d";
}

void require_config_files(const std::string& path) {
    if (!path_exists(path) && !path_exists(drop_in_directory(path))) {
        throw InputError(fmt::format("neither {0} nor {0}.d exists", printable(path)));
    }
}

std::vector<ConfigFile> read_config_files(const std::string& path) {
    std::vector<ConfigFile> files;
    read_if_present(files, path);
    const std::string directory = drop_in_directory(path) + "/";
    for (const std::string& name : list_directory(directory)) {
        if (name.ends_with(".conf") && !name.starts_with('.')) {
            read_if_present(files, directory + name);
        }
    }
    return files;
}

Config parse_config(const std::vector<ConfigFile>& files) {
    Parser parser;
    for (const ConfigFile& file : files) {
        parser.parse(file);
    }
    parser.check_consent();
    return parser.finish();
}

Config parse_config_fragment(const ConfigFile& file) {
    Parser parser;
    parser.parse(file);
    return parser.finish();
}

std::string summarize(const Config& config) {
    size_t settings = 0;
    size_t peer_rules = 0;
    for (const auto& section : config.policy) {
        settings += section.second.size();
        peer_rules += section.first.peer ? 1 : 0;
    }
    return fmt::format("{}, {}, {}", count_of(config.files.size(), "file"),
                       count_of(settings, "setting"), count_of(peer_rules, "peer rule"));
}

std::string describe_origins(unsigned key, const std::vector<Origin>& origins) {
    std::vector<std::string> overridden;
    for (const Origin& origin : origins) {
        if (origin.value != origins.back().value) {
            overridden.push_back(
                fmt::format("{} at {}", format_value(key, origin.value), origin.place));
        }
    }
    return origins.back().place + (overridden.empty() ? "" : ", over " + join(overridden, " and "));
}

std::string format_config(const Config& config) {
    return format_config_with_origins({.policy = config.policy, .metrics = config.metrics});
}

std::string format_config_with_origins(const Config& config) {
    std::vector<std::string> sections;
    for (const auto& [scope, settings] : config.policy) {
        const auto origins = config.origins.find(scope);
        std::string section = scope.to_string() + "\n";
        for (const auto& [key, value] : settings) {
            section += format_line(key_name(key), format_value(key, value),
                                   origins != config.origins.end()
                                       ? describe_origins(key, origins->second.at(key))
                                       : "");
        }
        if (!settings.empty()) {
            sections.push_back(section);
        }
    }
    const auto metrics_line = [&](const char* key, const std::string& value) {
        const auto origin = config.metrics_origins.find(key);
        return format_line(key, value,
                           origin != config.metrics_origins.end() ? origin->second : "");
    };
    if (const MetricsConfig& metrics = config.metrics; metrics != MetricsConfig{}) {
        sections.push_back(
            "[metrics]\n" + metrics_line("listen", format_listen(metrics.listen)) +
            metrics_line("max-connections", std::to_string(metrics.max_connections)));
        if (metrics.max_peers != MetricsConfig{}.max_peers) {
            sections.back() += metrics_line("max-peers", std::to_string(metrics.max_peers));
        }
    }
    return join(sections, "\n");
}

std::string format_policy(const std::map<Scope, Settings>& policy) {
    return format_config_with_origins({.policy = policy});
}

} // namespace nfsrdma
