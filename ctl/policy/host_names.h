// SPDX-License-Identifier: GPL-2.0
// Host names in remote-addrs, which the kernel cannot resolve.
#pragma once

#include <functional>

#include "policy/rule.h"

namespace nfsrdma {

// Throws InputError for a name that does not exist, and Error if DNS is silent.
using Resolver = std::function<std::vector<Address>(const std::string& name)>;

bool has_host_names(unsigned key, const Value& value);

// Replaces each name with its addresses of the rule's family. A name that gives none, or too
// many for the list, is left out, and has a sentence in the result.
std::vector<std::string> resolve_host_names(std::vector<Rule>& rules, const Resolver& resolve = {});

} // namespace nfsrdma
