// SPDX-License-Identifier: GPL-2.0
#include "netlink/client.h"

#include <linux/netlink.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include <fmt/core.h>

#include "host/modules.h"
#include "model/selector.h"
#include "netlink/codec.h"

namespace nfsrdma::netlink {
namespace {

// After this many inconsistent dumps, the last will do: each entry in it is whole.
constexpr int dump_attempts = 5;

Error explain(const Refusal& refusal, const std::string& action) {
    const bool unexplained = std::strcmp(refusal.what(), std::strerror(refusal.code())) == 0;
    if (refusal.code() == EPERM && unexplained) {
        return Error(action + ": that needs CAP_NET_ADMIN; run this as root");
    }
    const bool bad_input = refusal.code() == EINVAL || refusal.code() == ERANGE;
    return Error(action + ": " + refusal.what(),
                 bad_input ? ExitStatus::bad_input : ExitStatus::failed);
}

} // namespace

std::optional<Client> Client::try_open() {
    Socket socket;
    std::optional<Family> family = socket.find_family(NFSRDMA_FAMILY_NAME);
    if (!family) {
        return std::nullopt;
    }
    return Client(std::move(socket), std::move(*family));
}

Client Client::open() {
    const TransportModules modules = read_transport_modules();
    std::optional<Client> client = modules.stock ? std::nullopt : try_open();
    if (!client) {
        throw Error(explain_absence(modules), ExitStatus::not_loaded);
    }
    return std::move(*client);
}

template <typename Item, typename Take>
std::vector<Item> Client::collect(uint8_t command, const Take& take) {
    std::vector<Item> items;
    const auto receive = [&](const nlmsghdr& reply) { take(Attributes(reply), items); };
    for (int attempt = 0; attempt < dump_attempts; attempt++) {
        items.clear();
        if (socket_.request(Message(family_.id, command, NLM_F_DUMP), receive)) {
            break;
        }
    }
    return items;
}

template <typename Item>
std::vector<Item> Client::dump(uint8_t command, Item (*decode)(const Attributes&)) {
    return collect<Item>(command, [&](const Attributes& reply, std::vector<Item>& items) {
        items.push_back(decode(reply));
    });
}

ModuleInfo Client::info() {
    ModuleInfo info;
    socket_.request(Message(family_.id, NFSRDMA_CMD_INFO_GET),
                    [&](const nlmsghdr& reply) { info = decode_info(Attributes(reply)); });
    return info;
}

// The modules dump connections in the order of their IDs.
std::vector<Connection> Client::connections() {
    return dump(NFSRDMA_CMD_CONN_GET, decode_connection);
}

std::vector<Connection> Client::client_connections() {
    return collect<Connection>(NFSRDMA_CMD_CONN_GET, [](const Attributes& reply, auto& found) {
        if (decode_connection_outline(reply).is_client()) {
            found.push_back(decode_connection(reply));
        }
    });
}

std::optional<Connection> Client::find_connection(uint32_t id) {
    Message message(family_.id, NFSRDMA_CMD_CONN_GET);
    message.put_u32(NFSRDMA_A_CONN_ID, id);
    std::optional<Connection> found;
    try {
        socket_.request(
            message, [&](const nlmsghdr& reply) { found = decode_connection(Attributes(reply)); });
    } catch (const Refusal& refusal) {
        if (refusal.code() != ENOENT) {
            throw;
        }
    }
    return found;
}

Connection Client::connection(uint32_t id) {
    std::optional<Connection> found = find_connection(id);
    if (!found) {
        throw no_such_connection(std::to_string(id));
    }
    return std::move(*found);
}

std::optional<std::vector<Peer>> Client::peers() {
    try {
        return dump(NFSRDMA_CMD_PEER_GET, decode_peer);
    } catch (const Refusal& refusal) {
        if (refusal.code() != EOPNOTSUPP) {
            throw;
        }
        return std::nullopt;
    }
}

std::vector<Listener> Client::listeners() {
    return dump(NFSRDMA_CMD_LISTENER_GET, decode_listener);
}

std::vector<Event> Client::history() {
    return dump(NFSRDMA_CMD_HISTORY_GET, decode_event);
}

std::vector<Rule> Client::policy() {
    return dump(NFSRDMA_CMD_POLICY_GET, decode_rule);
}

void Client::change_policy(const PolicyChange& change) {
    Message message(family_.id, NFSRDMA_CMD_POLICY_SET, 0,
                    (change.rules.size() + 1) * max_rule_size);
    if (change.replace) {
        message.put_flag(NFSRDMA_A_POLICY_REPLACE);
    }
    if (change.now) {
        message.put_flag(NFSRDMA_A_POLICY_NOW);
    }
    std::vector<size_t> starts;
    for (const Rule& rule : change.rules) {
        starts.push_back(message.size());
        encode_rule(message, rule);
    }
    try {
        socket_.request(message);
    } catch (const Refusal& refusal) {
        const auto after =
            std::upper_bound(starts.begin(), starts.end(), refusal.offset().value_or(0));
        std::string action = "the policy is unchanged";
        if (after != starts.begin()) {
            action += ": " + change.rules[after - starts.begin() - 1].scope.to_string();
        }
        throw explain(refusal, action);
    }
}

void Client::reconnect(uint32_t id) {
    Message message(family_.id, NFSRDMA_CMD_CONN_RECONNECT);
    message.put_u32(NFSRDMA_A_CONN_ID, id);
    try {
        socket_.request(message);
    } catch (const Refusal& refusal) {
        if (refusal.code() != ENOENT) {
            throw explain(refusal, fmt::format("cannot close connection {}", id));
        }
    }
}

} // namespace nfsrdma::netlink
