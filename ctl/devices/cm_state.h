// SPDX-License-Identifier: GPL-2.0
// Whether a device's connection manager still runs.
#pragma once

#include "devices/adapter.h"

namespace nfsrdma {

// The software devices whose GSI queue pair, which carries the CM's messages, is in error.
// Throws Error.
std::vector<std::string> find_stopped_cms(const std::vector<Adapter>& adapters);

} // namespace nfsrdma
