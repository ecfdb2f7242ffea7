// SPDX-License-Identifier: GPL-2.0
// The daemon's log: the journal, and standard error too unless that is the journal.
#pragma once

#include <syslog.h>

#include <string>

#include "model/connection.h"

namespace nfsrdma::service {

// One entry for each line of the text.
void log(int priority, const std::string& text);

// With the NFSRDMA_* fields of nfsrdmad(8).
void log_event(const Event& event);

} // namespace nfsrdma::service
