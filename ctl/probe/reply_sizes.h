// SPDX-License-Identifier: GPL-2.0
// The long-reply step: replies of rising size, until one has filled a packet.
#pragma once

#include <functional>

#include "probe/link.h"

namespace nfsrdma {

// Turns the time that a call may take into its deadline.
using Within = std::function<Clock::time_point(Clock::duration)>;

// Sets largest_reply, and long_reply or no_long_reply. Throws LinkError only if a reply fails
// after a shorter one of its kind came. The link may be unusable afterwards either way.
void try_reply_sizes(Link& link, uint32_t xid, const Within& within, ProbeResult& result);

} // namespace nfsrdma
