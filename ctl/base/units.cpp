// SPDX-License-Identifier: GPL-2.0
#include "base/units.h"

#include <array>
#include <charconv>
#include <ctime>
#include <span>

#include <fmt/core.h>

#include "base/text.h"

namespace nfsrdma {
namespace {

struct Unit {
    std::string_view name;
    uint64_t factor;
};

constexpr uint64_t kib = 1024;
constexpr uint64_t mib = kib * kib;
constexpr uint64_t gib = mib * kib;
constexpr uint64_t tib = gib * kib;

// Smallest first.
constexpr auto size_units =
    std::to_array<Unit>({{"B", 1}, {"KiB", kib}, {"MiB", mib}, {"GiB", gib}, {"TiB", tib}});
constexpr auto count_units =
    std::to_array<Unit>({{"", 1}, {"k", 1000}, {"M", 1'000'000}, {"G", 1'000'000'000}});
constexpr auto microsecond_units = std::to_array<Unit>({
    {"us", 1},
    {"ms", 1000},
    {"s", 1'000'000},
    {"min", 60'000'000},
    {"h", 3'600'000'000},
    {"d", 86'400'000'000},
});

std::optional<uint64_t> parse_digits(std::string_view digits, int base = 10) {
    uint64_t value = 0;
    const char* end = digits.data() + digits.size();
    const auto [stop, error] = std::from_chars(digits.data(), end, value, base);
    if (error != std::errc() || stop != end) {
        return std::nullopt;
    }
    return value;
}

std::string approximate(double value, std::span<const Unit> units) {
    const Unit* unit = &units.front();
    for (const Unit& larger : units) {
        if (value >= static_cast<double>(larger.factor)) {
            unit = &larger;
        }
    }
    value /= static_cast<double>(unit->factor);
    int decimals = 2;
    if (unit->factor == 1 || value >= 99.95) {
        decimals = 0;
    } else if (value >= 9.995) {
        decimals = 1;
    }
    return fmt::format("{:.{}f}{}", value, decimals, unit->name);
}

std::string format_time(uint64_t nanoseconds, tm* (*convert)(const time_t*, tm*), char separator) {
    const auto seconds = static_cast<time_t>(nanoseconds / 1'000'000'000);
    tm parts{};
    convert(&seconds, &parts);
    return fmt::format("{}-{:02}-{:02}{}{:02}:{:02}:{:02}.{:03}", parts.tm_year + 1900,
                       parts.tm_mon + 1, parts.tm_mday, separator, parts.tm_hour, parts.tm_min,
                       parts.tm_sec, nanoseconds / 1'000'000 % 1000);
}

} // namespace

std::optional<uint64_t> parse_count(std::string_view text) {
    text = trim(text);
    if (text.starts_with("0x") || text.starts_with("0X")) {
        return parse_digits(text.substr(2), 16);
    }
    return parse_digits(text);
}

std::string format_size(uint64_t bytes) {
    std::string text = std::to_string(bytes);
    for (const Unit& unit : std::span(size_units).subspan(1)) {
        if (bytes != 0 && bytes % unit.factor == 0) {
            text = fmt::format("{}{}", bytes / unit.factor, unit.name);
        }
    }
    return text;
}

std::string format_milliseconds(uint64_t milliseconds) {
    if (milliseconds % 1000 == 0) {
        return fmt::format("{}s", milliseconds / 1000);
    }
    return fmt::format("{}ms", milliseconds);
}

std::string approximate_size(double bytes) {
    return approximate(bytes, size_units);
}

std::string approximate_count(double count) {
    return approximate(count, count_units);
}

std::string approximate_time(double seconds) {
    return approximate(seconds * 1e6, microsecond_units);
}

std::string format_local_time(uint64_t nanoseconds) {
    return format_time(nanoseconds, localtime_r, ' ');
}

std::string format_utc_time(uint64_t nanoseconds) {
    return format_time(nanoseconds, gmtime_r, 'T') + "Z";
}

} // namespace nfsrdma
