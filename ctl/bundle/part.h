// SPDX-License-Identifier: GPL-2.0
// One file of a support archive.
#pragma once

#include <string>

namespace nfsrdma {

struct Part {
    std::string name; // relative to the archive's directory
    std::string text;
    std::string failure; // why it could not be gathered; the archive then has no such file
};

// The parts under it are copies of the machine's configuration files, by their own paths.
inline constexpr const char* config_directory = "config";

} // namespace nfsrdma
