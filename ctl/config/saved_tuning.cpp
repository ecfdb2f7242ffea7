// SPDX-License-Identifier: GPL-2.0
#include "config/saved_tuning.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace nfsrdma {
namespace {

constexpr const char* file_name = "90-tune.conf";
constexpr const char* preamble =
    "# Rewritten by 'nfsrdmactl tune --save', which keeps no comments.\n\n";

ConfigFile& find_or_insert(std::vector<ConfigFile>& files, const std::string& path) {
    // The main file's path is a prefix of every drop-in's, so all are in order.
    auto place = std::find_if(files.begin(), files.end(),
                              [&](const ConfigFile& file) { return file.path >= path; });
    if (place == files.end() || place->path != path) {
        place = files.insert(place, {path, ""});
    }
    return *place;
}

std::string edit(const ConfigFile& file, const Rule& change) {
    Config saved = parse_config_fragment(file);
    if (saved.metrics != MetricsConfig{}) {
        throw InputError(file.path +
                         ": saving would lose its [metrics] section; move that to another file");
    }
    Settings& settings = saved.policy[change.scope];
    std::erase_if(settings, [&](const auto& setting) {
        return (change.unset & key_bit(setting.first)) != 0;
    });
    for (const auto& [key, value] : change.settings) {
        settings[key] = value;
    }
    std::string contents = preamble + format_policy(saved.policy);
    if (contents.size() > max_config_size) {
        throw InputError(file.path + ": full; move some of its sections to another file");
    }
    return contents;
}

uint32_t find_overridden(const Settings& configured, const Rule& change) {
    uint32_t keys = 0;
    for (const auto& [key, value] : configured) {
        const auto asked = change.settings.find(key);
        if (asked != change.settings.end() ? asked->second != value
                                           : (change.unset & key_bit(key)) != 0) {
            keys |= key_bit(key);
        }
    }
    return keys;
}

} // namespace

TuningDraft::TuningDraft(const std::string& config_path, const Rule& change) {
    std::vector<ConfigFile> files = read_config_files(config_path);
    ConfigFile& edited = find_or_insert(files, drop_in_directory(config_path) + "/" + file_name);
    edited.contents = edit(edited, change);
    file = edited;
    config = parse_config(files);
    if (!config.policy.contains(change.scope)) {
        return;
    }
    overridden_keys = find_overridden(config.policy.at(change.scope), change);
    for (const auto& [key, origins] : config.origins.at(change.scope)) {
        const Origin& winner = origins.back();
        if ((overridden_keys & key_bit(key)) != 0) {
            clashes.push_back(fmt::format("{} sets {}={}, which wins at the next reload",
                                          winner.place, key_name(key),
                                          format_value(key, winner.value)));
        } else if (change.settings.contains(key) &&
                   winner.place.starts_with(printable(file.path) + ":") &&
                   std::ranges::count(origins, winner.value, &Origin::value) <
                       std::ssize(origins)) {
            clashes.push_back(
                fmt::format("{} is decided by {}", key_name(key), describe_origins(key, origins)));
        }
    }
}

SavedTuning::SavedTuning(const std::string& config_path, const Rule& change)
    : lock_(lock_directory(drop_in_directory(config_path))), draft_(config_path, change),
      staged_(draft_.file.path, draft_.file.contents) {}

} // namespace nfsrdma
