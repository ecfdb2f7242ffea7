// SPDX-License-Identifier: GPL-2.0
// Small string operations. All of them treat text as ASCII, whatever the locale.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nfsrdma {

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);

// The non-empty pieces between any of the `separators`.
std::vector<std::string> split(std::string_view text, std::string_view separators);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);

// "1 file", "2 files"
std::string count_of(size_t count, std::string_view noun);

// Writes every byte outside printable ASCII as \xNN, so that foreign text cannot drive a terminal.
std::string printable(std::string_view text);

// The candidate that `word` is most likely a slip for, if any is close.
std::optional<std::string> nearest(std::string_view word,
                                   const std::vector<std::string>& candidates);

} // namespace nfsrdma
