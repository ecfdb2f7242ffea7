// SPDX-License-Identifier: GPL-2.0
#include "output/colour.h"

#include <unistd.h>

#include <array>
#include <cstdlib>

#include <fmt/core.h>

namespace nfsrdma {
namespace {

std::string_view environment(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

bool colour_wanted() {
    return isatty(STDOUT_FILENO) == 1 && environment("NO_COLOR").empty() &&
           environment("TERM") != "dumb";
}

} // namespace

std::string paint(std::string_view text, Colour colour) {
    static const bool wanted = colour_wanted();
    constexpr std::array codes{0, 1, 31, 33, 32};
    if (!wanted || colour == Colour::none) {
        return std::string(text);
    }
    return fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<size_t>(colour)), text);
}

} // namespace nfsrdma
