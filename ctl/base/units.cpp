#include "base/units.h"

#include <algorithm>
#include <array>
#include <charconv>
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

constexpr auto size_spellings = std::to_array<Unit>({
    {"", 1},    {"b", 1},     {"k", kib}, {"kb", kib}, {"kib", kib}, {"m", mib},  {"mb", mib},
    {"mib", mib}, {"g", gib}, {"gb", gib}, {"gib", gib}, {"t", tib}, {"tb", tib}, {"tib", tib},
});
constexpr auto time_spellings = std::to_array<Unit>({
    {"ms", 1}, {"msec", 1}, {"s", 1000}, {"sec", 1000}, {"m", 60'000}, {"min", 60'000}, {"h", 3'600'000},
});

// For output, smallest first.
constexpr auto size_units =
    std::to_array<Unit>({{"B", 1}, {"KiB", kib}, {"MiB", mib}, {"GiB", gib}, {"TiB", tib}});
constexpr auto count_units =
    std::to_array<Unit>({{"", 1}, {"k", 1000}, {"M", 1'000'000}, {"G", 1'000'000'000}});
constexpr auto microsecond_units = std::to_array<Unit>({
    {"us", 1}, {"ms", 1000}, {"s", 1'000'000}, {"min", 60'000'000}, {"h", 3'600'000'000},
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

std::optional<uint64_t> parse_quantity(std::string_view text, std::span<const Unit> units) {
    text = trim(text);
    const size_t number_length = std::min(text.find_first_not_of("0123456789."), text.size());
    const std::string name = lower(trim(text.substr(number_length)));
    const auto unit =
        std::find_if(units.begin(), units.end(), [&](const Unit& known) { return known.name == name; });

    std::string digits(text.substr(0, number_length));
    size_t decimals = 0;
    if (const size_t point = digits.find('.'); point != std::string::npos) {
        digits.erase(point, 1);
        decimals = digits.size() - point;
    }
    const std::optional<uint64_t> number = parse_digits(digits);
    uint64_t value = 0;
    // "4.000" bytes is more likely a thousands separator than a way to write four.
    if (!number || unit == units.end() || (decimals > 0 && unit->factor == 1) ||
        __builtin_mul_overflow(*number, unit->factor, &value)) {
        return std::nullopt;
    }
    for (; decimals > 0; decimals--, value /= 10) {
        if (value % 10 != 0) {
            return std::nullopt;
        }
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

} // namespace

std::optional<uint64_t> parse_count(std::string_view text) {
    text = trim(text);
    if (text.starts_with("0x") || text.starts_with("0X")) {
        return parse_digits(text.substr(2), 16);
    }
    return parse_digits(text);
}

std::optional<uint64_t> parse_size(std::string_view text) {
    return parse_quantity(text, size_spellings);
}

std::optional<uint64_t> parse_milliseconds(std::string_view text) {
    return parse_count(text) == 0U ? 0 : parse_quantity(text, time_spellings);
}

std::optional<bool> parse_boolean(std::string_view text) {
    const std::string word = lower(trim(text));
    if (word == "yes" || word == "y" || word == "true" || word == "t" || word == "on" || word == "1") {
        return true;
    }
    if (word == "no" || word == "n" || word == "false" || word == "f" || word == "off" || word == "0") {
        return false;
    }
    return std::nullopt;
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

} // namespace nfsrdma
