// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <string_view>

namespace nfsrdma {

// The release that the programs were built from, as in the VERSION file.
std::string_view version();

} // namespace nfsrdma
