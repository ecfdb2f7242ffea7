// SPDX-License-Identifier: GPL-2.0
// Tests a path to an NFS server step by step, from userspace, up to the first step that fails.
#pragma once

#include "probe/network.h"

namespace nfsrdma {

// Time enough for any one failure, and for what is tried after it.
inline constexpr Clock::duration probe_limit = std::chrono::seconds(12);

// All at once, so dead paths cost the time of one. The results are in the targets' order.
std::vector<ProbeResult> probe_all(const std::vector<ProbeTarget>& targets,
                                   Clock::time_point deadline);

} // namespace nfsrdma
