// SPDX-License-Identifier: GPL-2.0
#include "policy/host_names.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "probe/network.h"

namespace nfsrdma {
namespace {

// Asks once for each name, and not at all once DNS has been silent.
class Names {
public:
    explicit Names(const Resolver& resolve) : resolve_(resolve) {}

    std::vector<Address> of(const std::string& name, int family) {
        if (const std::optional<Address> address = Address::parse(name)) {
            return {*address};
        }
        if (!known_.contains(name)) {
            known_[name] = ask(name);
        }
        std::vector<Address> addresses = known_[name];
        std::erase_if(addresses,
                      [&](const Address& address) { return address.family() != family; });
        if (addresses.empty()) {
            throw InputError(fmt::format("'{}' has no {} address", printable(name),
                                         family == AF_INET ? "IPv4" : "IPv6"));
        }
        return addresses;
    }

private:
    std::vector<Address> ask(const std::string& name) {
        if (is_silent_) {
            throw Error(fmt::format("no name server answered for '{}'", printable(name)));
        }
        try {
            return resolve_ ? resolve_(name) : resolve_all(name, name_limit);
        } catch (const InputError&) {
            throw;
        } catch (const Error&) {
            is_silent_ = true;
            throw;
        }
    }

    const Resolver& resolve_;
    std::map<std::string, std::vector<Address>> known_;
    bool is_silent_ = false;
};

std::vector<std::string> with(std::vector<std::string> list, const std::vector<Address>& more,
                              const std::string& name) {
    for (const Address& address : more) {
        if (std::find(list.begin(), list.end(), address.to_string()) == list.end()) {
            list.push_back(address.to_string());
        }
    }
    if (list.size() > NFSRDMA_MAX_ADDRS) {
        throw InputError(fmt::format("with '{}' the list has more than {} addresses",
                                     printable(name), NFSRDMA_MAX_ADDRS));
    }
    return list;
}

} // namespace

bool has_host_names(unsigned key, const Value& value) {
    return key == NFSRDMA_KEY_REMOTE_ADDRS &&
           std::ranges::any_of(value.addresses,
                               [](const auto& entry) { return !Address::parse(entry); });
}

std::vector<std::string> resolve_host_names(std::vector<Rule>& rules, const Resolver& resolve) {
    Names names(resolve);
    std::vector<std::string> failures;
    for (Rule& rule : rules) {
        const auto setting = rule.settings.find(NFSRDMA_KEY_REMOTE_ADDRS);
        if (setting == rule.settings.end() || !rule.scope.peer) {
            continue;
        }
        std::vector<std::string> list;
        for (const std::string& entry : setting->second.addresses) {
            try {
                list = with(list, names.of(entry, rule.scope.peer->address.family()), entry);
            } catch (const Error& error) {
                failures.push_back(
                    fmt::format("remote-addrs of {}: {}", rule.scope.to_string(), error.what()));
            }
        }
        setting->second.addresses = std::move(list);
    }
    return failures;
}

} // namespace nfsrdma
