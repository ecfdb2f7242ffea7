// SPDX-License-Identifier: GPL-2.0
// Text that was ASCII before an editor, a word processor or a web page had it.
#pragma once

#include <string>
#include <string_view>

namespace nfsrdma {

// Two bytes of UTF-16 as UTF-8. Surrogates are not paired: no such character means anything here.
std::string utf8_of(char first, char second, bool big_endian);

// Takes from the front of `text`, which must not be empty, a byte order mark or a typeset blank,
// quote or dash, and returns the ASCII that it stands for. Otherwise takes and returns one byte.
std::string_view take_plain(std::string_view& text);

} // namespace nfsrdma
