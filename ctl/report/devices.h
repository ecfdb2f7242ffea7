// SPDX-License-Identifier: GPL-2.0
// What `nfsrdmactl devices` prints.
#pragma once

#include "devices/capacity.h"
#include "output/json.h"

namespace nfsrdma {

std::string render_devices(const std::vector<Adapter>& adapters, const std::vector<Rule>& policy);
Json devices_json(const std::vector<Adapter>& adapters, const std::vector<Rule>& policy);

} // namespace nfsrdma
