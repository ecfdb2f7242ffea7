// SPDX-License-Identifier: GPL-2.0
#include "output/screen.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "base/error.h"

namespace nfsrdma {

std::optional<unsigned> screen_height() {
    constexpr unsigned usual_height = 24;
    const char* terminal = std::getenv("TERM");
    winsize size{};
    if ((terminal != nullptr && std::string_view(terminal) == "dumb") ||
        ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0) {
        return std::nullopt;
    }
    return size.ws_row != 0 ? size.ws_row : usual_height;
}

void clear_screen() {
    std::fputs("\x1b[H\x1b[J", stdout);
}

void flush_output() {
    if (std::fflush(stdout) != 0) {
        throw SystemError("cannot write to standard output", errno);
    }
}

} // namespace nfsrdma
