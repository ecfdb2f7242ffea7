// SPDX-License-Identifier: GPL-2.0
// The split of the latency and the oldest call, as text and JSON.
#pragma once

#include <span>

#include "model/split.h"
#include "output/json.h"

namespace nfsrdma {

std::string format_microseconds(double microseconds);

// "800ms a call: 75% waiting for an nfsd thread, 24% in nfsd", the largest part first.
std::string describe_split(const Split& split);

// "WRITE (XID 0x1a2b3c4d) for 21.0s: running in nfsd"
std::string describe_call(const CallInFlight& call);

// A line for each part that took time.
std::string render_split(const Split& split, size_t indent);

// A line for each connection.
std::string render_splits(std::span<const ConnectionUsage> usages);

Json split_json(const Activity& activity);
Json call_json(const std::optional<CallInFlight>& call);

} // namespace nfsrdma
