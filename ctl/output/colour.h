// SPDX-License-Identifier: GPL-2.0
// Colour for standard output: only on a terminal, and not under NO_COLOR.
#pragma once

#include <string>
#include <string_view>

namespace nfsrdma {

enum class Colour { none, bold, red, yellow, green };

std::string paint(std::string_view text, Colour colour);

} // namespace nfsrdma
