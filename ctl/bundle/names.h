// SPDX-License-Identifier: GPL-2.0
// Finding the host names in a support archive, which unlike addresses have no form to tell them by.
#pragma once

#include <set>
#include <vector>

#include "bundle/part.h"

namespace nfsrdma {

// In lower case: the sources of mounts, the servers in the kernel's messages, the names in
// remote-addrs and the clients of exports. One that stands for a whole domain starts with a dot.
std::set<std::string> find_host_names(const std::vector<Part>& parts);

} // namespace nfsrdma
