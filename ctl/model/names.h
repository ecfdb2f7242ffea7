// SPDX-License-Identifier: GPL-2.0
// The words for the numbers of the netlink interface. A number that only a newer module
// knows is "unknown".
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <nfsrdma/values.h>

namespace nfsrdma {

using Role = nfsrdma_role;

// A row of the table of keys, counters, causes or quirks.
struct Term {
    unsigned number;
    const char* name;
    const char* meaning;
};

std::span<const Term> all_keys();
std::span<const Term> all_counters();
std::span<const Term> all_causes();
std::span<const Term> all_quirks();

// The names of the rows whose number is that of a bit set in `mask`.
std::vector<std::string> names_in(uint32_t mask, std::span<const Term> terms);

const char* key_name(unsigned key);
std::vector<std::string> key_names(uint32_t mask);
const char* cause_meaning(unsigned cause);

const char* role_name(unsigned role);
const char* state_name(unsigned state);
Term substate_term(unsigned substate);
Term stage_term(unsigned stage);
const char* source_name(unsigned source);
const char* limiter_name(unsigned limiter);
const char* event_type_name(unsigned type);
const char* path_state_name(unsigned state);

} // namespace nfsrdma
