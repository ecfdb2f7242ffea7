// SPDX-License-Identifier: GPL-2.0
#include "policy/rule.h"

#include <fmt/core.h>

#include "base/error.h"

namespace nfsrdma {
namespace {

std::pair<unsigned, unsigned> strength(const SettingInForce& setting) {
    return {setting.source, setting.peer ? setting.peer->length : 0};
}

} // namespace

Rule parse_change(const Scope& scope, const std::vector<std::string>& words, bool reset) {
    Rule change{scope};
    for (const std::string& word : words) {
        const size_t equals = word.find('=');
        const unsigned key = parse_key(word.substr(0, equals), scope);
        if (equals != std::string::npos) {
            const Value value = parse_value(key, scope, word.substr(equals + 1));
            if (change.settings.try_emplace(key, value).first->second != value) {
                throw InputError(fmt::format("{} is given two values; give one", key_name(key)));
            }
        } else if (reset) {
            change.unset |= key_bit(key);
        } else {
            throw InputError(
                fmt::format("{0} has no value; write {0}=VALUE without blanks, or forget "
                            "it with --reset {0}",
                            key_name(key)));
        }
    }
    if (reset && change.unset == 0) {
        change.unset = UINT32_MAX;
    }
    return change;
}

std::vector<Rule> builtin_rules() {
    std::vector<Rule> rules;
    for (const Role role : {NFSRDMA_ROLE_CLIENT, NFSRDMA_ROLE_SERVER}) {
        Rule rule{.scope = {role}, .source = NFSRDMA_SOURCE_BUILTIN};
        for (const Term& key : all_keys()) {
            if (nfsrdma_key_has_role(key.number, role)) {
                rule.settings[key.number].number = nfsrdma_key_info(key.number)->preset[role];
            }
        }
        rules.push_back(rule);
    }
    return rules;
}

std::map<unsigned, SettingInForce> resolve_policy(const std::vector<Rule>& rules,
                                                  const Scope& scope) {
    std::map<unsigned, SettingInForce> in_force;
    for (const Rule& rule : rules) {
        if (!rule.scope.covers(scope)) {
            continue;
        }
        for (const auto& [key, value] : rule.settings) {
            const SettingInForce offered{value, rule.source, rule.scope.peer};
            SettingInForce& held = in_force[key];
            if (strength(offered) >= strength(held)) {
                held = offered;
            }
        }
    }
    return in_force;
}

std::optional<std::string> find_missing_consent(const std::vector<Rule>& rules,
                                                const Scope& scope) {
    auto in_force = resolve_policy(rules, scope);
    if (in_force[NFSRDMA_KEY_MEMREG].value.number != NFSRDMA_MEMREG_PHYSICAL ||
        in_force[NFSRDMA_KEY_ALLOW_UNSAFE].value.number != 0) {
        return std::nullopt;
    }
    return fmt::format("memreg=physical opens all memory to the server; set allow-unsafe=yes in "
                       "{}, or another memreg",
                       scope.to_string());
}

uint32_t drop_unknown_keys(std::vector<Rule>& rules, uint32_t known_keys) {
    uint32_t dropped = 0;
    for (Rule& rule : rules) {
        for (const Term& key : all_keys()) {
            if ((known_keys & key_bit(key.number)) == 0 && rule.settings.erase(key.number) != 0) {
                dropped |= key_bit(key.number);
            }
        }
    }
    return dropped;
}

} // namespace nfsrdma
