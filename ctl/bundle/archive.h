// SPDX-License-Identifier: GPL-2.0
// Writing a support archive.
#pragma once

#include <vector>

#include "bundle/part.h"

namespace nfsrdma {

// Throws what write_archive() would about the path, before any time is spent on gathering.
void check_archive_path(const std::string& path);

// A new .tar.gz of mode 0600, with the parts under nfsrdma-bundle/ and the failures listed in its
// missing.txt. Throws InputError if the path exists. On any failure it leaves no file.
void write_archive(const std::string& path, const std::vector<Part>& parts);

} // namespace nfsrdma
