// SPDX-License-Identifier: GPL-2.0
#include "probe/paths.h"

#include <algorithm>

#include "policy/local_addrs.h"

namespace nfsrdma {
namespace {

void add_once(std::vector<ProbeTarget>& paths, const ProbeTarget& path) {
    if (std::find(paths.begin(), paths.end(), path) == paths.end()) {
        paths.push_back(path);
    }
}

// An address that no interface has is kept, with no neighbours, so that its path is seen to fail.
std::vector<InterfaceAddress> expand_locals(const std::vector<std::string>& listed,
                                            const PathSources& sources) {
    std::vector<InterfaceAddress> locals;
    for (const std::string& entry : listed) {
        const std::optional<Address> wanted = Address::parse(entry);
        const size_t before = locals.size();
        for (const InterfaceAddress& own : sources.interfaces) {
            if (entry_matches(entry, own, sources.adapters)) {
                locals.push_back(own);
            }
        }
        if (wanted && locals.size() == before) {
            locals.push_back({"", *wanted, {*wanted, wanted->bits()}});
        }
    }
    return locals;
}

// As the client module pairs them: the local addresses on the remote's subnet; or else those that
// have no remote on theirs; or else all of its family.
std::vector<Address> partners_of(const Address& remote, const std::vector<Address>& remotes,
                                 const std::vector<InterfaceAddress>& locals) {
    std::vector<Address> neighbours;
    std::vector<Address> spare;
    std::vector<Address> all;
    for (const InterfaceAddress& local : locals) {
        const auto is_neighbour = [&](const Address& other) {
            return local.subnet.contains(other);
        };
        if (local.address.family() != remote.family()) {
            continue;
        }
        all.push_back(local.address);
        if (is_neighbour(remote)) {
            neighbours.push_back(local.address);
        } else if (std::none_of(remotes.begin(), remotes.end(), is_neighbour)) {
            spare.push_back(local.address);
        }
    }
    if (!neighbours.empty()) {
        return neighbours;
    }
    return spare.empty() ? all : spare;
}

} // namespace

std::vector<ProbeTarget> paths_to(const Address& server, std::optional<uint16_t> port,
                                  const PathSources& sources) {
    auto settings =
        resolve_policy(sources.policy, {NFSRDMA_ROLE_CLIENT, Prefix{server, server.bits()}});
    const auto tos = static_cast<uint8_t>(settings[NFSRDMA_KEY_TOS].value.number);
    std::vector<ProbeTarget> paths;
    for (const Connection& connection : sources.connections) {
        if (!connection.is_client() || connection.target.address != server) {
            continue;
        }
        for (const Path& path : connection.paths) {
            const std::optional<Address> local =
                path.local ? std::optional(path.local->address) : std::nullopt;
            add_once(paths, {server, path.remote.address, local, port, tos});
        }
    }
    if (!paths.empty()) {
        return paths;
    }

    std::vector<Address> remotes{server};
    for (const std::string& text : settings[NFSRDMA_KEY_REMOTE_ADDRS].value.addresses) {
        remotes.push_back(Address::parse(text).value_or(server));
    }
    const std::vector<InterfaceAddress> locals =
        expand_locals(settings[NFSRDMA_KEY_LOCAL_ADDRS].value.addresses, sources);
    for (const Address& remote : remotes) {
        const std::vector<Address> partners = partners_of(remote, remotes, locals);
        for (const Address& local : partners) {
            add_once(paths, {server, remote, local, port, tos});
        }
        if (partners.empty()) {
            add_once(paths, {server, remote, std::nullopt, port, tos});
        }
    }
    return paths;
}

} // namespace nfsrdma
