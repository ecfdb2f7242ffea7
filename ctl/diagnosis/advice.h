// SPDX-License-Identifier: GPL-2.0
// What is known about each cause, whatever the evidence for it was.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include <nfsrdma/causes.h>

namespace nfsrdma {

std::optional<nfsrdma_cause> cause_named(std::string_view name);

const char* usual_fix(nfsrdma_cause cause);

// A cause ranks before every cause that it can lead to.
size_t rank_of(nfsrdma_cause cause);

} // namespace nfsrdma
