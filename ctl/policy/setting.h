// SPDX-License-Identifier: GPL-2.0
// One tunable: its name and value as text, for the command line and files alike.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "model/names.h"

namespace nfsrdma {

// Whom settings are for: one role's connections, to every peer or to some.
struct Scope {
    Role role = NFSRDMA_ROLE_CLIENT;
    std::optional<Prefix> peer;

    [[nodiscard]] bool covers(const Scope& other) const {
        return role == other.role && (!peer || (other.peer && peer->contains(*other.peer)));
    }

    // As a section heading: [client] or [server 192.0.2.0/24]
    [[nodiscard]] std::string to_string() const;

    auto operator<=>(const Scope&) const = default;
};

struct Value {
    uint64_t number = 0;                // of a list key: NFSRDMA_ADDRS_AUTO, or 0
    std::vector<std::string> addresses; // of a list key: addresses, subnets and names

    bool operator==(const Value&) const = default;
};

// By enum nfsrdma_key.
using Settings = std::map<unsigned, Value>;

constexpr uint32_t key_bit(unsigned key) {
    return 1U << key;
}

nfsrdma_key_type key_type(unsigned key);
bool key_applies(unsigned key, const Scope& scope);

// Folds letter case, and blanks and '_' to '-'.
std::string normalize_key(std::string_view name);

// "unknown key 'x'; did you mean...", or the whole list if nothing in it is close.
std::string describe_unknown(std::string_view kind, std::string_view name,
                             const std::vector<std::string>& known);

// Both throw InputError with the remedy.
unsigned parse_key(std::string_view name, const Scope& scope);
Value parse_value(unsigned key, const Scope& scope, std::string_view text);

// Text that parse_value() reads back.
std::string format_value(unsigned key, const Value& value);

// In the key's unit, with no word for zero.
std::string format_number(unsigned key, uint64_t number);

// The values that the key takes, in words.
std::string format_range(unsigned key);

} // namespace nfsrdma
