// SPDX-License-Identifier: GPL-2.0
#include "policy/address_list.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace nfsrdma {
namespace {

// A mistyped address must not pass for a name.
bool is_name(std::string_view word, size_t longest, std::string_view forbidden) {
    return word.size() <= longest && word.find_first_of(forbidden) == std::string_view::npos &&
           word.find_first_not_of("0123456789.-") != std::string_view::npos &&
           printable(word) == word;
}

// A word that is no address or range.
std::string parse_other(unsigned key, const std::string& word) {
    constexpr size_t longest_host_name = 253;
    if (key == NFSRDMA_KEY_REMOTE_ADDRS) {
        if (!is_name(word, longest_host_name, "/:\"'*?") || lower(word) == "auto" ||
            lower(word) == "none") {
            throw InputError(
                fmt::format("'{}' is neither an address nor a host name", printable(word)));
        }
        return word;
    }
    if (word.find('/') != std::string::npos) {
        const Prefix subnet = Prefix::parse(word);
        return subnet.length == subnet.address.bits() ? subnet.address.to_string()
                                                      : subnet.to_string();
    }
    if (!is_name(word, NFSRDMA_MAX_NAME, ":\"'")) {
        throw InputError(fmt::format("'{}' is neither an address, a subnet nor the name of an "
                                     "interface or a device",
                                     printable(word)));
    }
    return word;
}

// The end of a range: a whole address, or just the part after the last '.' or ':'.
std::optional<Address> parse_range_end(const std::string& start, const std::string& end) {
    if (end.find_first_of(".:") != std::string::npos) {
        return Address::parse(end);
    }
    return Address::parse(start.substr(0, start.find_last_of(".:") + 1) + end);
}

// Stops one entry past the longest list allowed.
std::vector<std::string> expand_word(unsigned key, const std::string& word) {
    const size_t dash = word.find('-');
    const std::string start = word.substr(0, dash);
    const std::optional<Address> first = Address::parse(start);
    if (!first) {
        return {parse_other(key, word)};
    }
    const auto last =
        dash == std::string::npos ? first : parse_range_end(start, word.substr(dash + 1));
    if (!last || last->family() != first->family() || *last < *first) {
        throw InputError(
            fmt::format("'{}' is not a rising range such as 192.0.2.1-192.0.2.4", printable(word)));
    }
    std::vector<std::string> addresses{first->to_string()};
    for (Address address = *first; address != *last && addresses.size() <= NFSRDMA_MAX_ADDRS;) {
        address = address.next();
        addresses.push_back(address.to_string());
    }
    return addresses;
}

// Splits a list, keeping "a - b" together as a range.
std::vector<std::string> list_words(std::string_view text) {
    std::vector<std::string> words;
    for (const std::string& word : split(text, ", \t")) {
        if (!words.empty() && (word.starts_with('-') || words.back().ends_with('-'))) {
            words.back() += word;
        } else {
            words.push_back(word);
        }
    }
    return words;
}

std::vector<std::string> parse_addresses(unsigned key, std::string_view text) {
    std::vector<std::string> addresses;
    for (const std::string& word : list_words(text)) {
        for (const std::string& address : expand_word(key, word)) {
            if (std::find(addresses.begin(), addresses.end(), address) == addresses.end()) {
                addresses.push_back(address);
            }
        }
        if (addresses.size() > NFSRDMA_MAX_ADDRS) {
            throw InputError(fmt::format("a list holds at most {} entries", NFSRDMA_MAX_ADDRS));
        }
    }
    return addresses;
}

} // namespace

Value parse_address_list(unsigned key, std::string_view text) {
    if (key == NFSRDMA_KEY_REMOTE_ADDRS && lower(text) == "auto") {
        return {.number = NFSRDMA_ADDRS_AUTO};
    }
    return lower(text) == "none" ? Value{} : Value{.addresses = parse_addresses(key, text)};
}

std::string format_address_list(const Value& value) {
    if (value.number == NFSRDMA_ADDRS_AUTO) {
        return "auto";
    }
    return value.addresses.empty() ? "none" : join(value.addresses, ",");
}

} // namespace nfsrdma
