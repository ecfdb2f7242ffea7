// SPDX-License-Identifier: GPL-2.0
// What goes into a support archive.
#pragma once

#include <vector>

#include "bundle/part.h"

namespace nfsrdma {

// Changes nothing on the machine. A part that fails says so, and does not stop the rest.
std::vector<Part> gather_parts();

} // namespace nfsrdma
