// SPDX-License-Identifier: GPL-2.0
#include "report/tuning.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "output/table.h"

namespace nfsrdma {
namespace {

std::map<unsigned, SettingInForce> settings_of(const TuningReport& report) {
    std::map<unsigned, SettingInForce> settings = resolve_policy(report.policy, report.scope);
    std::erase_if(settings,
                  [&](const auto& entry) { return !key_applies(entry.first, report.scope); });
    return settings;
}

// The rules that make exceptions for some of the scope's peers.
std::map<Scope, Settings> narrower_rules(const TuningReport& report) {
    std::map<Scope, Settings> rules;
    for (const Rule& rule : report.policy) {
        if (rule.scope != report.scope && report.scope.covers(rule.scope)) {
            rules[rule.scope] = rule.settings;
        }
    }
    return rules;
}

std::string describe_source(const SettingInForce& setting) {
    switch (setting.source) {
    case NFSRDMA_SOURCE_MODULE:
        return "module parameter";
    case NFSRDMA_SOURCE_DEFAULT:
        return "set for all peers";
    default:
        return setting.peer ? "set for " + setting.peer->to_string() : source_name(setting.source);
    }
}

// The lines that set the key in the section that the setting comes from. For one that no
// section has set, those of the section for all peers.
const std::vector<Origin>* origins_of(const TuningReport& report, unsigned key,
                                      const SettingInForce& setting) {
    const auto section = report.files.origins.find({report.scope.role, setting.peer});
    if (section == report.files.origins.end() || !section->second.contains(key)) {
        return nullptr;
    }
    return &section->second.at(key);
}

bool comes_from(const std::vector<Origin>* origins, const SettingInForce& setting) {
    return origins != nullptr && setting.source >= NFSRDMA_SOURCE_DEFAULT &&
           origins->back().value == setting.value;
}

std::string describe_files(const TuningReport& report, unsigned key,
                           const SettingInForce& setting) {
    const std::vector<Origin>* origins = origins_of(report, key, setting);
    if (comes_from(origins, setting)) {
        return " at " + describe_origins(key, *origins);
    }
    return origins == nullptr
               ? ""
               : fmt::format("; a reload sets {} from {}", format_value(key, origins->back().value),
                             origins->back().place);
}

std::string name_connections(const std::vector<uint32_t>& ids) {
    constexpr size_t most_named = 8;
    if (ids.size() > most_named) {
        return fmt::format("{} connections", ids.size());
    }
    std::vector<std::string> names;
    names.reserve(ids.size());
    for (const uint32_t id : ids) {
        names.push_back(std::to_string(id));
    }
    return (ids.size() == 1 ? "connection " : "connections ") + join(names, ", ");
}

std::string render_effects(const TuningReport& report) {
    std::string text = "# Dry run: nothing was changed.\n";
    for (const Effect& effect : *report.effects) {
        const char* later = report.now ? "by a drain and reconnect" : "at the next connect";
        text += fmt::format(
            "# {} would go from {} to {} for {}, {}.\n", key_name(effect.key),
            format_value(effect.key, effect.from), format_value(effect.key, effect.to),
            name_connections(effect.connection_ids), effect.needs_reconnect ? later : "at once");
    }
    return text + (report.effects->empty() ? "# No connection would get another value.\n" : "");
}

std::string render_outcome(const TuningReport& report) {
    std::string text = report.effects ? render_effects(report) : "";
    if (report.saved_to) {
        text += fmt::format("# {} in {}.\n", report.effects ? "Would be saved" : "Saved",
                            printable(*report.saved_to));
    }
    if (!report.reconnected.empty()) {
        text += fmt::format("# Drained and closed {} to apply the change.\n",
                            name_connections(report.reconnected));
    }
    std::map<uint32_t, std::vector<uint32_t>> ids_by_pending_keys;
    for (const Connection& connection : report.connections) {
        if (connection.pending_keys != 0) {
            ids_by_pending_keys[connection.pending_keys].push_back(connection.id);
        }
    }
    for (const auto& [keys, ids] : ids_by_pending_keys) {
        text += fmt::format("# Waiting for the next connect of {}: {}.\n", name_connections(ids),
                            join(key_names(keys), ", "));
    }
    if (!ids_by_pending_keys.empty()) {
        text += "# 'nfsrdmactl tune --now' reconnects, if every mount can go on.\n";
    }
    return text;
}

Json value_json(unsigned key, const Value& value) {
    switch (key_type(key)) {
    case NFSRDMA_TYPE_MEMREG:
    case NFSRDMA_TYPE_PORTS:
        return format_value(key, value);
    case NFSRDMA_TYPE_BOOL:
        return value.number != 0;
    case NFSRDMA_TYPE_ADDRS:
        return value.addresses;
    default:
        return value.number;
    }
}

Json peer_json(const std::optional<Prefix>& peer) {
    return peer ? Json(peer->to_string()) : Json();
}

void add_origins(Json& entry, const TuningReport& report, unsigned key,
                 const SettingInForce& setting) {
    const std::vector<Origin>* origins = origins_of(report, key, setting);
    entry["origin"] = comes_from(origins, setting) ? Json(origins->back().place) : Json();
    entry["lines"] = Json::array();
    for (const Origin& origin : origins != nullptr ? *origins : std::vector<Origin>()) {
        Json& line = entry["lines"].emplace_back();
        line["origin"] = origin.place;
        line["text"] = format_value(key, origin.value);
    }
}

Json effects_json(const std::vector<Effect>& effects) {
    Json list = Json::array();
    for (const Effect& effect : effects) {
        Json& entry = list.emplace_back();
        entry["key"] = key_name(effect.key);
        entry["from"] = value_json(effect.key, effect.from);
        entry["to"] = value_json(effect.key, effect.to);
        entry["needs_reconnect"] = effect.needs_reconnect;
        entry["connections"] = effect.connection_ids;
    }
    return list;
}

} // namespace

std::string render_tuning(const TuningReport& report) {
    Table table({"", ""});
    for (const auto& [key, setting] : settings_of(report)) {
        if (report.changed_keys == 0 || (report.changed_keys & key_bit(key)) != 0) {
            table.add({fmt::format("{} = {}", key_name(key), format_value(key, setting.value)),
                       "# " + describe_source(setting) + describe_files(report, key, setting)});
        }
    }
    std::string text = report.scope.to_string() + "\n" + table.render();
    if (const auto rules = narrower_rules(report); report.changed_keys == 0 && !rules.empty()) {
        text += "\n" + format_policy(rules);
    }
    return text + render_outcome(report);
}

Json tuning_json(const TuningReport& report) {
    Json document = json_document();
    document["role"] = role_name(report.scope.role);
    document["peer"] = peer_json(report.scope.peer);
    document["settings"] = Json::object();
    for (const auto& [key, setting] : settings_of(report)) {
        Json& entry = document["settings"][key_name(key)];
        entry["value"] = value_json(key, setting.value);
        entry["text"] = format_value(key, setting.value);
        entry["source"] = source_name(setting.source);
        entry["peer"] = peer_json(setting.peer);
        add_origins(entry, report, key, setting);
    }
    document["rules"] = Json::array();
    for (const auto& [scope, settings] : narrower_rules(report)) {
        Json& rule = document["rules"].emplace_back();
        rule["peer"] = peer_json(scope.peer);
        rule["settings"] = Json::object();
        for (const auto& [key, value] : settings) {
            rule["settings"][key_name(key)] = value_json(key, value);
        }
    }
    document["pending"] = Json::array();
    for (const Connection& connection : report.connections) {
        if (connection.pending_keys != 0) {
            Json& entry = document["pending"].emplace_back();
            entry["id"] = connection.id;
            entry["keys"] = key_names(connection.pending_keys);
        }
    }
    document["reconnected"] = report.reconnected;
    document["saved_to"] = report.saved_to ? Json(*report.saved_to) : Json();
    document["dry_run"] = report.effects.has_value();
    document["changes"] = report.effects ? effects_json(*report.effects) : Json();
    return document;
}

} // namespace nfsrdma
