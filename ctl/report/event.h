// SPDX-License-Identifier: GPL-2.0
// Endings and events in words.
#pragma once

#include "model/connection.h"

namespace nfsrdma {

// "no-listener: the server rejected the connection [reject reason 8]". All are printable.
std::string describe_ending(const Ending& ending);
std::string describe_event(const Event& event);

// A whole line: the local time and the description, in red for a fault.
std::string event_line(const Event& event);

} // namespace nfsrdma
