// SPDX-License-Identifier: GPL-2.0
// The text of `nfsrdmactl top`: what happened between two snapshots.
#pragma once

#include "model/snapshot.h"

namespace nfsrdma {

// The totals, the connections, busiest first, and any paths. The quietest connections are left
// out if the text would not fit `height`.
std::string render_rates(const std::vector<Connection>& before,
                         const std::vector<Connection>& after, double seconds,
                         std::optional<unsigned> height);

} // namespace nfsrdma
