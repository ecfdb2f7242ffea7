// SPDX-License-Identifier: GPL-2.0
#include "base/unicode.h"

#include <array>
#include <cstdint>
#include <utility>

namespace nfsrdma {
namespace {

// The last is Latin-1's no-break space.
constexpr auto lookalikes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"\ufeff", ""},
    {"\u200b", ""},
    {"\u00a0", " "},
    {"\u202f", " "},
    {"\u2018", "'"},
    {"\u2019", "'"},
    {"\u201c", "\""},
    {"\u201d", "\""},
    {"\u2010", "-"},
    {"\u2011", "-"},
    {"\u2013", "-"},
    {"\u2212", "-"},
    {"\xa0", " "},
});

} // namespace

std::string utf8_of(char first, char second, bool big_endian) {
    const unsigned high = static_cast<uint8_t>(big_endian ? first : second);
    const unsigned unit = high << 8 | static_cast<uint8_t>(big_endian ? second : first);
    const auto continuation = [unit](int shift) {
        return static_cast<char>(0x80 | (unit >> shift & 0x3f));
    };
    if (unit < 0x80) {
        return {static_cast<char>(unit)};
    }
    if (unit < 0x800) {
        return {static_cast<char>(0xc0 | unit >> 6), continuation(0)};
    }
    return {static_cast<char>(0xe0 | unit >> 12), continuation(6), continuation(0)};
}

std::string_view take_plain(std::string_view& text) {
    if (static_cast<uint8_t>(text.front()) >= 0x80) {
        for (const auto& [typeset, plain] : lookalikes) {
            if (text.starts_with(typeset)) {
                text.remove_prefix(typeset.size());
                return plain;
            }
        }
    }
    const std::string_view byte = text.substr(0, 1);
    text.remove_prefix(1);
    return byte;
}

} // namespace nfsrdma
