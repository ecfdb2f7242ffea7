// SPDX-License-Identifier: GPL-2.0
#include "policy/preview.h"

#include <algorithm>

namespace nfsrdma {
namespace {

// The queues of a connection were made for its credits, so a rise needs new ones.
bool needs_reconnect(const Effect& effect, const Connection& connection) {
    const bool is_live = (nfsrdma_key_info(effect.key)->flags & NFSRDMA_KEYF_LIVE) != 0;
    return connection.is_connected() && (!is_live || (effect.key == NFSRDMA_KEY_CREDITS &&
                                                      effect.to.number > effect.from.number));
}

std::vector<Effect> differences(const std::vector<Rule>& before, const std::vector<Rule>& after,
                                const Scope& scope) {
    auto earlier = resolve_policy(before, scope);
    std::vector<Effect> effects;
    for (const auto& [key, setting] : resolve_policy(after, scope)) {
        if (setting.value != earlier[key].value) {
            effects.push_back({key, earlier[key].value, setting.value});
        }
    }
    return effects;
}

} // namespace

std::vector<Rule> policy_after(std::vector<Rule> policy, const Rule& change) {
    auto rule = std::ranges::find_if(policy, [&](const Rule& one) {
        return one.scope == change.scope && one.source >= NFSRDMA_SOURCE_DEFAULT;
    });
    if (rule == policy.end()) {
        rule = policy.insert(
            rule, {.scope = change.scope,
                   .source = change.scope.peer ? NFSRDMA_SOURCE_PEER : NFSRDMA_SOURCE_DEFAULT});
    }
    std::erase_if(rule->settings, [&](const auto& setting) {
        return (change.unset & key_bit(setting.first)) != 0;
    });
    for (const auto& [key, value] : change.settings) {
        rule->settings[key] = value;
    }
    if (rule->settings.empty()) {
        policy.erase(rule);
    }
    return policy;
}

std::vector<Effect> find_effects(const std::vector<Rule>& before, const std::vector<Rule>& after,
                                 const std::vector<Connection>& connections) {
    std::map<Scope, std::vector<Effect>> by_peer;
    std::vector<Effect> effects;
    for (const Connection& connection : connections) {
        const auto [peer, is_new] = by_peer.try_emplace(scope_of(connection));
        if (is_new) {
            peer->second = differences(before, after, peer->first);
        }
        for (Effect effect : peer->second) {
            effect.needs_reconnect = needs_reconnect(effect, connection);
            auto same = std::ranges::find_if(effects, [&](const Effect& one) {
                return one.key == effect.key && one.from == effect.from && one.to == effect.to &&
                       one.needs_reconnect == effect.needs_reconnect;
            });
            if (same == effects.end()) {
                same = effects.insert(same, effect);
            }
            same->connection_ids.push_back(connection.id);
        }
    }
    std::ranges::stable_sort(effects, {}, &Effect::key);
    return effects;
}

Scope scope_of(const Connection& connection) {
    const Address& address = connection.target.address;
    return {connection.role, Prefix{address, address.bits()}};
}

} // namespace nfsrdma
