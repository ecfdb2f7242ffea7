// SPDX-License-Identifier: GPL-2.0
// Finding other programs' configuration.
#pragma once

#include <string>
#include <vector>

namespace nfsrdma {

// The paths of the files ending in `suffix`, sorted by name. As in systemd, a file hides one of
// the same name in a later directory. Paths do not include `root`.
std::vector<std::string> find_config_files(const std::string& root,
                                           const std::vector<std::string>& directories,
                                           const std::string& suffix);

// Empty if the file is absent, closed to this user, or too large to be configuration.
std::string read_config_file(const std::string& path);

} // namespace nfsrdma
