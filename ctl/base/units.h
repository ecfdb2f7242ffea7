// Numbers as people write and read them. The parsers ignore case, allow a blank before the
// unit, and give nothing for text that is malformed, inexact or too large.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace nfsrdma {

// Decimal, or hexadecimal after 0x. A leading zero does not mean octal.
std::optional<uint64_t> parse_count(std::string_view text);

// 8192, 8k, 8KiB, 1.5M. Every unit is a power of 1024.
std::optional<uint64_t> parse_size(std::string_view text);

// 500ms, 5s, 1.5s, 2min. Only zero may go without a unit.
std::optional<uint64_t> parse_milliseconds(std::string_view text);

std::optional<bool> parse_boolean(std::string_view text);

// Exact: the parsers above read these back.
std::string format_size(uint64_t bytes);
std::string format_milliseconds(uint64_t milliseconds);

// Rounded to about three digits, for display: 1.50MiB, 12.3k, 250us.
std::string approximate_size(double bytes);
std::string approximate_count(double count);
std::string approximate_time(double seconds);

} // namespace nfsrdma
