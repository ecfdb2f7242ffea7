// SPDX-License-Identifier: GPL-2.0
// Numbers and times as people read them. Settings are parsed by <nfsrdma/values.h>.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace nfsrdma {

// Decimal, or hexadecimal after 0x. A leading zero does not mean octal.
std::optional<uint64_t> parse_count(std::string_view text);

// Exact, and valid as the value of a setting.
std::string format_size(uint64_t bytes);
std::string format_milliseconds(uint64_t milliseconds);

// Rounded to about three digits, for display: 1.50MiB, 12.3k, 250us.
std::string approximate_size(double bytes);
std::string approximate_count(double count);
std::string approximate_time(double seconds);

// From nanoseconds since the epoch: "2026-03-01 13:00:00.250" and "2026-03-01T12:00:00.250Z".
std::string format_local_time(uint64_t nanoseconds);
std::string format_utc_time(uint64_t nanoseconds);

} // namespace nfsrdma
