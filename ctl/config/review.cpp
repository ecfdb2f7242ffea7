// SPDX-License-Identifier: GPL-2.0
#include "config/review.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/error.h"
#include "policy/preview.h"

namespace nfsrdma {
namespace {

constexpr size_t max_remarks = 10;

bool sets_a_pause(const Rule& rule) {
    return rule.settings.contains(NFSRDMA_KEY_RECONNECT_MIN) ||
           rule.settings.contains(NFSRDMA_KEY_RECONNECT_MAX);
}

// A reconnect-max alone may be under the built-in reconnect-min: it caps every pause, as asked.
std::optional<std::string> contradiction_in(const std::vector<Rule>& policy, const Scope& scope) {
    auto in_force = resolve_policy(policy, scope);
    const SettingInForce& shortest = in_force[NFSRDMA_KEY_RECONNECT_MIN];
    const SettingInForce& longest = in_force[NFSRDMA_KEY_RECONNECT_MAX];
    if (shortest.source == NFSRDMA_SOURCE_BUILTIN ||
        shortest.value.number <= longest.value.number) {
        return std::nullopt;
    }
    return fmt::format("reconnect-min={} is above reconnect-max={} in {}; lower the first or raise "
                       "the second",
                       format_value(NFSRDMA_KEY_RECONNECT_MIN, shortest.value),
                       format_value(NFSRDMA_KEY_RECONNECT_MAX, longest.value), scope.to_string());
}

std::set<Scope> peers_of(const std::vector<Connection>& connections) {
    std::set<Scope> peers;
    for (const Connection& connection : connections) {
        peers.insert(scope_of(connection));
    }
    return peers;
}

// Scopes sort by role and then by address, so the peers of a rule follow the rule itself.
bool reaches_any(const Scope& scope, const std::set<Scope>& peers) {
    const auto first = peers.lower_bound(scope);
    return first != peers.end() && scope.covers(*first);
}

std::optional<std::string> remark_on(const Rule& rule, const std::set<Scope>& peers, bool serves) {
    const auto allow = rule.settings.find(NFSRDMA_KEY_ALLOW);
    const bool shuts_out = allow != rule.settings.end() && allow->second.number == 0;
    if (rule.settings.empty() || shuts_out || reaches_any(rule.scope, peers)) {
        return std::nullopt;
    }
    const bool has_peers = reaches_any({rule.scope.role}, peers);
    if (rule.scope.role == NFSRDMA_ROLE_CLIENT && serves && !has_peers) {
        return fmt::format("{} is for mounts, and this machine only serves; its clients are set "
                           "in [server], or with --server",
                           rule.scope.to_string());
    }
    // Before the first mount or client, no rule matches.
    if (has_peers) {
        return fmt::format("{} matches none of the present connections", rule.scope.to_string());
    }
    return std::nullopt;
}

template <typename Prefixer>
std::vector<std::string> collect_remarks(const std::vector<Rule>& rules, const HostUse& use,
                                         const Prefixer& prefix_of) {
    const std::set<Scope> peers = peers_of(use.connections);
    std::vector<std::string> remarks;
    for (const Rule& rule : rules) {
        if (const auto remark = remark_on(rule, peers, use.serves)) {
            remarks.push_back(prefix_of(rule) + *remark);
        }
    }
    if (const size_t count = remarks.size(); count > max_remarks) {
        remarks.resize(max_remarks);
        remarks.push_back(fmt::format("and {} more rules like those", count - max_remarks));
    }
    return remarks;
}

std::string place_of(const Config& config, const Scope& scope, unsigned key) {
    return config.origins.at(scope).at(key).back().place + ": ";
}

} // namespace

std::vector<std::string> find_contradictions(const Config& config) {
    std::vector<Rule> policy = builtin_rules();
    std::ranges::copy_if(config.rules(), std::back_inserter(policy), sets_a_pause);
    std::vector<std::string> sentences;
    for (const Rule& rule : policy) {
        const auto sentence = rule.source != NFSRDMA_SOURCE_BUILTIN
                                  ? contradiction_in(policy, rule.scope)
                                  : std::nullopt;
        if (sentence) {
            const unsigned key = rule.settings.contains(NFSRDMA_KEY_RECONNECT_MIN)
                                     ? NFSRDMA_KEY_RECONNECT_MIN
                                     : NFSRDMA_KEY_RECONNECT_MAX;
            sentences.push_back(place_of(config, rule.scope, key) + *sentence);
        }
    }
    return sentences;
}

void require_consistent(const std::vector<Rule>& policy, const Rule& change) {
    if (!sets_a_pause(change)) {
        return;
    }
    const std::vector<Rule> after = policy_after(policy, change);
    for (const Rule& rule : after) {
        if (!sets_a_pause(rule) || !change.scope.covers(rule.scope)) {
            continue;
        }
        // One that a narrower rule had already is not this change's.
        const auto sentence = contradiction_in(after, rule.scope);
        if (sentence &&
            (rule.scope == change.scope || sentence != contradiction_in(policy, rule.scope))) {
            throw InputError(*sentence);
        }
    }
}

void require_consent(const std::vector<Rule>& policy) {
    for (const Rule& rule : policy) {
        if (!rule.settings.contains(NFSRDMA_KEY_MEMREG) &&
            !rule.settings.contains(NFSRDMA_KEY_ALLOW_UNSAFE)) {
            continue;
        }
        if (const auto fault = find_missing_consent(policy, rule.scope)) {
            throw InputError(*fault);
        }
    }
}

std::vector<std::string> remark_on_rules(const std::vector<Rule>& rules, const HostUse& use) {
    return collect_remarks(rules, use, [](const Rule&) { return std::string(); });
}

std::vector<std::string> remark_on_config(const Config& config, const HostUse& use) {
    return collect_remarks(config.rules(), use, [&](const Rule& rule) {
        return place_of(config, rule.scope, rule.settings.begin()->first);
    });
}

} // namespace nfsrdma
