// SPDX-License-Identifier: GPL-2.0
#include "policy/setting.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "policy/address_list.h"

namespace nfsrdma {
namespace {

bool has_flag(unsigned key, unsigned flag) {
    return (nfsrdma_key_info(key)->flags & flag) != 0;
}

// Why the key cannot be set in the scope, or nullptr if it can.
const char* scope_fault(unsigned key, const Scope& scope) {
    if (!nfsrdma_key_has_role(key, scope.role)) {
        return scope.role == NFSRDMA_ROLE_SERVER
                   ? "applies only to a client; set it in [client], or without --server"
                   : "applies only to a server; set it in [server], or with --server";
    }
    if (scope.peer && has_flag(key, NFSRDMA_KEYF_GLOBAL)) {
        return "cannot be set for some peers only; leave out the address";
    }
    return nullptr;
}

Value parse_list(unsigned key, const Scope& scope, std::string_view text) {
    Value value = parse_address_list(key, text);
    if (key == NFSRDMA_KEY_REMOTE_ADDRS && !scope.peer && !value.addresses.empty()) {
        throw InputError(
            "a list belongs to one server; set it in [client ADDRESS], or with --peer ADDRESS");
    }
    return value;
}

uint64_t parse_number(unsigned key, Role role, std::string_view text) {
    __u64 number = 0;
    const char* fault = nfsrdma_value_parse(key, role, std::string(text).c_str(), &number);
    if (fault == nullptr) {
        return number;
    }
    const nfsrdma_key_type type = key_type(key);
    if (type == NFSRDMA_TYPE_MEMREG || type == NFSRDMA_TYPE_PORTS || type == NFSRDMA_TYPE_BOOL) {
        throw InputError(fault);
    }
    throw InputError(fmt::format("{}; it takes {}", fault, format_range(key)));
}

// The key's word for zero, or nullptr.
const char* zero_word(unsigned key) {
    if (has_flag(key, NFSRDMA_KEYF_AUTO)) {
        return "auto";
    }
    return has_flag(key, NFSRDMA_KEYF_OFF) ? "off" : nullptr;
}

} // namespace

std::string Scope::to_string() const {
    return fmt::format("[{}{}]", role_name(role), peer ? " " + peer->to_string() : "");
}

nfsrdma_key_type key_type(unsigned key) {
    return nfsrdma_key_info(key)->type;
}

bool key_applies(unsigned key, const Scope& scope) {
    return scope_fault(key, scope) == nullptr;
}

std::string normalize_key(std::string_view name) {
    return join(split(lower(name), "_- \t"), "-");
}

std::string describe_unknown(std::string_view kind, std::string_view name,
                             const std::vector<std::string>& known) {
    const std::string start = fmt::format("unknown {} '{}'", kind, printable(name.substr(0, 64)));
    if (const auto suggestion = nearest(normalize_key(name), known)) {
        return fmt::format("{}; did you mean '{}'?", start, *suggestion);
    }
    return fmt::format("{}; the {}s are {}", start, kind, join(known, ", "));
}

unsigned parse_key(std::string_view name, const Scope& scope) {
    const std::string wanted = normalize_key(name);
    for (const Term& key : all_keys()) {
        if (wanted != key.name) {
            continue;
        }
        if (const char* fault = scope_fault(key.number, scope)) {
            throw InputError(fmt::format("{} {}", key.name, fault));
        }
        return key.number;
    }
    throw InputError(describe_unknown("key", name, key_names(UINT32_MAX)));
}

Value parse_value(unsigned key, const Scope& scope, std::string_view text) {
    text = trim(text);
    try {
        if (key_type(key) == NFSRDMA_TYPE_ADDRS) {
            return parse_list(key, scope, text);
        }
        return {.number = parse_number(key, scope.role, text)};
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}={}: {}", key_name(key), printable(text), error.what()));
    }
}

std::string format_number(unsigned key, uint64_t number) {
    switch (key_type(key)) {
    case NFSRDMA_TYPE_MEMREG:
        return nfsrdma_memreg_name(number);
    case NFSRDMA_TYPE_PORTS:
        return nfsrdma_reserved_port_name(number);
    case NFSRDMA_TYPE_BOOL:
        return number != 0 ? "yes" : "no";
    case NFSRDMA_TYPE_SIZE:
        return format_size(number);
    case NFSRDMA_TYPE_TIME:
        return format_milliseconds(number);
    case NFSRDMA_TYPE_SHORT_TIME:
        return fmt::format("{}us", number);
    default:
        return std::to_string(number);
    }
}

std::string format_value(unsigned key, const Value& value) {
    if (key_type(key) == NFSRDMA_TYPE_ADDRS) {
        return format_address_list(value);
    }
    if (value.number == 0 && zero_word(key) != nullptr) {
        return zero_word(key);
    }
    return format_number(key, value.number);
}

std::string format_range(unsigned key) {
    const auto* info = nfsrdma_key_info(key);
    switch (info->type) {
    case NFSRDMA_TYPE_MEMREG:
        return "auto, frwr, inline or physical";
    case NFSRDMA_TYPE_PORTS:
        return "auto, required or ignored";
    case NFSRDMA_TYPE_BOOL:
        return "yes or no";
    case NFSRDMA_TYPE_ADDRS:
        return fmt::format("a list of up to {}, {}or none", NFSRDMA_MAX_ADDRS,
                           key == NFSRDMA_KEY_REMOTE_ADDRS ? "auto, " : "");
    default:
        return fmt::format("{} to {}{}", format_number(key, info->min),
                           format_number(key, info->max),
                           zero_word(key) != nullptr ? fmt::format(", or {}", zero_word(key)) : "");
    }
}

} // namespace nfsrdma
