// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/log/scan.h"

#include <algorithm>
#include <charconv>

namespace nfsrdma::scan {

std::optional<std::string_view> after(std::string_view text, std::string_view marker) {
    for (size_t at = text.find(marker); at != std::string_view::npos;
         at = text.find(marker, at + 1)) {
        if (at == 0 || !is_word(text[at - 1]) || !is_word(marker.front())) {
            return text.substr(
                std::min(text.find_first_not_of(" :=,(", at + marker.size()), text.size()));
        }
    }
    return std::nullopt;
}

std::string_view word(std::string_view text, std::string_view also) {
    size_t length = 0;
    while (length < text.size() &&
           (is_word(text[length]) || also.find(text[length]) != std::string_view::npos)) {
        length++;
    }
    return text.substr(0, length);
}

std::optional<int32_t> number(std::string_view text, int base) {
    const bool negative = text.starts_with('-');
    std::string_view digits = word(text.substr(negative ? 1 : 0));
    if (digits.starts_with("0x")) {
        digits.remove_prefix(2);
        base = 16;
    }
    int32_t value = 0;
    const char* end = digits.data() + digits.size();
    const std::from_chars_result result = std::from_chars(digits.data(), end, value, base);
    if (result.ec != std::errc() || result.ptr != end) {
        return std::nullopt;
    }
    return negative ? -value : value;
}

std::optional<int32_t> number_after(std::string_view text, std::string_view marker, int base) {
    const std::optional<std::string_view> rest = after(text, marker);
    return rest ? number(*rest, base) : std::nullopt;
}

} // namespace nfsrdma::scan
