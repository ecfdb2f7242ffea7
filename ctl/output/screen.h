// SPDX-License-Identifier: GPL-2.0
// Standard output for commands that keep running.
#pragma once

#include <optional>

namespace nfsrdma {

// Nothing unless standard output is a terminal that can be redrawn.
std::optional<unsigned> screen_height();

void clear_screen();

// Throws if the output cannot be written.
void flush_output();

} // namespace nfsrdma
