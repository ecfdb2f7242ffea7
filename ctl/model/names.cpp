// SPDX-License-Identifier: GPL-2.0
#include "model/names.h"

#include <algorithm>
#include <array>

namespace nfsrdma {
namespace {

#define KEY_TERM(id, number, name, type, flags, min, max, client, server, meaning)                 \
    Term{number, name, meaning},
#define COUNTER_TERM(id, number, name, meaning) Term{number, name, meaning},
#define CAUSE_TERM(id, number, name, fault, meaning) Term{number, name, meaning},
#define SUBSTATE_TERM(id, number, name, next, meaning) Term{number, name, meaning},
#define QUIRK_TERM(id, number, name, meaning) Term{number, name, meaning},

constexpr std::array keys{NFSRDMA_KEYS(KEY_TERM)};
constexpr std::array counters{NFSRDMA_COUNTERS(COUNTER_TERM)};
constexpr std::array causes{NFSRDMA_CAUSES(CAUSE_TERM)};
constexpr std::array substates{NFSRDMA_SUBSTATES(SUBSTATE_TERM)};
constexpr std::array quirks{NFSRDMA_QUIRKS(QUIRK_TERM)};

const char* pick(unsigned index, std::initializer_list<const char*> names) {
    return index < names.size() ? names.begin()[index] : "unknown";
}

} // namespace

std::span<const Term> all_keys() {
    return keys;
}

std::span<const Term> all_counters() {
    return counters;
}

std::span<const Term> all_causes() {
    return causes;
}

std::span<const Term> all_quirks() {
    return quirks;
}

std::vector<std::string> names_in(uint32_t mask, std::span<const Term> terms) {
    std::vector<std::string> names;
    for (const Term& term : terms) {
        if ((mask >> term.number & 1) != 0) {
            names.emplace_back(term.name);
        }
    }
    return names;
}

const char* key_name(unsigned key) {
    const auto* info = nfsrdma_key_info(key);
    return info != nullptr ? info->name : "unknown";
}

std::vector<std::string> key_names(uint32_t mask) {
    return names_in(mask, keys);
}

const char* cause_meaning(unsigned cause) {
    for (const Term& term : causes) {
        if (term.number == cause) {
            return term.meaning;
        }
    }
    return "a cause that this version of the tools does not know";
}

const char* role_name(unsigned role) {
    return pick(role, {"client", "server"});
}

const char* state_name(unsigned state) {
    return pick(state, {"connecting", "connected", "closed"});
}

Term substate_term(unsigned substate) {
    return substate < substates.size() ? substates[substate]
                                       : Term{substate, "unknown", "new in this module"};
}

Term stage_term(unsigned stage) {
    constexpr std::array stages{
        Term{NFSRDMA_STAGE_SENT, "sent", "sent, and not answered"},
        Term{NFSRDMA_STAGE_READS, "reads", "the server is fetching its data"},
        Term{NFSRDMA_STAGE_LIMIT, "limit", "held back by a limit on the server"},
        Term{NFSRDMA_STAGE_LINK, "link", "waiting for room on the link"},
        Term{NFSRDMA_STAGE_THREAD, "thread", "waiting for an nfsd thread"},
        Term{NFSRDMA_STAGE_NFSD, "nfsd", "running in nfsd"},
    };
    const auto* found = std::ranges::find(stages, stage, &Term::number);
    return found != stages.end() ? *found : Term{stage, "unknown", "new in this module"};
}

const char* source_name(unsigned source) {
    return pick(source, {"built-in", "module", "default", "peer"});
}

const char* limiter_name(unsigned limiter) {
    return pick(limiter, {"policy", "adapter", "peer", "demand", "memory"});
}

const char* event_type_name(unsigned type) {
    return pick(type, {"connected", "closed", "connect-failed", "policy-changed"});
}

const char* path_state_name(unsigned state) {
    return pick(state, {"untried", "up", "unverified", "down", "skipped"});
}

} // namespace nfsrdma
