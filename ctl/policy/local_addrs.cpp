// SPDX-License-Identifier: GPL-2.0
#include "policy/local_addrs.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/text.h"

namespace nfsrdma {
namespace {

std::vector<std::string> interfaces_of(const Adapter& adapter) {
    std::vector<std::string> names;
    for (const AdapterPort& port : adapter.ports) {
        if (!port.interface.empty()) {
            names.push_back(port.interface);
        }
        for (const Gid& gid : port.gids) {
            if (!gid.interface.empty() &&
                std::find(names.begin(), names.end(), gid.interface) == names.end()) {
                names.push_back(gid.interface);
            }
        }
    }
    return names;
}

std::string describe(const std::string& entry, const std::vector<std::string>& known,
                     const std::vector<Adapter>& adapters) {
    std::vector<std::string> with_rdma;
    for (const Adapter& adapter : adapters) {
        const std::vector<std::string> names = interfaces_of(adapter);
        with_rdma.insert(with_rdma.end(), names.begin(), names.end());
    }
    std::string text = fmt::format("'{}' matches no address of this machine", printable(entry));
    if (const std::optional<std::string> meant = nearest(entry, known); meant && *meant != entry) {
        text += fmt::format("; did you mean {}?", printable(*meant));
    } else if (!with_rdma.empty()) {
        text += "; its RDMA interfaces are " + printable(join(with_rdma, ", "));
    }
    return text;
}

} // namespace

bool entry_matches(const std::string& entry, const InterfaceAddress& own,
                   const std::vector<Adapter>& adapters) {
    if (Address::parse(entry.substr(0, entry.find('/')))) {
        return Prefix::parse(entry).contains(own.address);
    }
    const auto is_named = [&](const std::string& name) {
        return fnmatch(entry.c_str(), name.c_str(), FNM_NOESCAPE) == 0;
    };
    const auto is_its_device = [&](const Adapter& adapter) {
        const std::vector<std::string> names = interfaces_of(adapter);
        return is_named(adapter.name) && std::count(names.begin(), names.end(), own.interface) > 0;
    };
    return !Prefix::parse("fe80::/10").contains(own.address) &&
           (is_named(own.interface) ||
            std::any_of(adapters.begin(), adapters.end(), is_its_device));
}

std::vector<std::string> describe_unmatched(const std::vector<std::string>& entries,
                                            const std::vector<InterfaceAddress>& addresses,
                                            const std::vector<Adapter>& adapters) {
    std::vector<std::string> known;
    for (const InterfaceAddress& address : addresses) {
        known.push_back(address.interface);
        known.push_back(address.address.to_string());
    }
    for (const Adapter& adapter : adapters) {
        known.push_back(adapter.name);
    }
    std::vector<std::string> sentences;
    for (const std::string& entry : entries) {
        if (std::none_of(addresses.begin(), addresses.end(), [&](const InterfaceAddress& own) {
                return entry_matches(entry, own, adapters);
            })) {
            sentences.push_back(describe(entry, known, adapters));
        }
    }
    return sentences;
}

std::vector<std::string> describe_unmatched_entries(const std::vector<Rule>& rules) {
    std::set<std::pair<unsigned, std::string>> entries;
    for (const Rule& rule : rules) {
        for (const auto& [key, value] : rule.settings) {
            for (const std::string& entry : value.addresses) {
                if (key != NFSRDMA_KEY_REMOTE_ADDRS) {
                    entries.emplace(key, entry);
                }
            }
        }
    }
    if (entries.empty()) {
        return {};
    }
    const std::vector<InterfaceAddress> addresses = read_interface_addresses();
    const std::vector<Adapter> adapters = query_adapters();
    std::vector<std::string> sentences;
    for (const auto& [key, entry] : entries) {
        for (const std::string& sentence : describe_unmatched({entry}, addresses, adapters)) {
            sentences.push_back(fmt::format("{}: {}", key_name(key), sentence));
        }
    }
    return sentences;
}

} // namespace nfsrdma
