// SPDX-License-Identifier: GPL-2.0
#include "policy/rule.h"

namespace nfsrdma {
namespace {

bool covers(const Scope& rule, const Scope& scope) {
    return rule.role == scope.role &&
           (!rule.peer || (scope.peer && rule.peer->contains(*scope.peer)));
}

std::pair<unsigned, unsigned> strength(const SettingInForce& setting) {
    return {setting.source, setting.peer ? setting.peer->length : 0};
}

} // namespace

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
        if (!covers(rule.scope, scope)) {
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
