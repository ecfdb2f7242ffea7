// SPDX-License-Identifier: GPL-2.0
// Policy as layers of rules, and changes to it.
#pragma once

#include "policy/setting.h"

namespace nfsrdma {

struct Rule {
    Scope scope;
    Settings settings;
    unsigned source = NFSRDMA_SOURCE_DEFAULT; // in what the module reports
    uint32_t unset = 0;                       // in a change: the keys to forget first
};

struct PolicyChange {
    std::vector<Rule> rules;
    bool replace = false; // start from no rules
    bool now = false;     // reconnect whatever needs it
};

struct SettingInForce {
    Value value;
    unsigned source = NFSRDMA_SOURCE_BUILTIN;
    std::optional<Prefix> peer; // of the rule, if a peer rule set it
};

// From the words of `tune`. With `reset`, the keys named without a value are forgotten, or
// all if there are none. Throws InputError.
Rule parse_change(const Scope& scope, const std::vector<std::string>& words, bool reset);

// The layer that every module starts from, for both roles.
std::vector<Rule> builtin_rules();

// What holds for every peer in the scope. As in the kernel, the strongest layer that sets a
// key wins, and among peer rules the longest prefix.
std::map<unsigned, SettingInForce> resolve_policy(const std::vector<Rule>& rules,
                                                  const Scope& scope);

// What is wrong if the scope has memreg=physical without allow-unsafe.
std::optional<std::string> find_missing_consent(const std::vector<Rule>& rules, const Scope& scope);

// Removes the keys that a module does not know from the rules, and returns those that were set.
uint32_t drop_unknown_keys(std::vector<Rule>& rules, uint32_t known_keys);

} // namespace nfsrdma
