// SPDX-License-Identifier: GPL-2.0
// The requests of the nfsrdma family, in the caller's network namespace.
#pragma once

#include "model/peer.h"
#include "netlink/generic_socket.h"
#include "policy/rule.h"

namespace nfsrdma::netlink {

class Client {
public:
    // Nothing if the core module is not loaded.
    static std::optional<Client> try_open();

    // Throws, with ExitStatus::not_loaded and the remedy, if the core module is not loaded or
    // the kernel's own transport is.
    static Client open();

    [[nodiscard]] const Family& family() const { return family_; }

    ModuleInfo info();
    std::vector<Connection> connections();        // by id
    std::vector<Connection> client_connections(); // by id
    std::optional<Connection> find_connection(uint32_t id);
    Connection connection(uint32_t id); // throws if there is none
    // The server's clients. Nothing if the module is too old to keep them.
    std::optional<std::vector<Peer>> peers();
    std::vector<Listener> listeners();
    std::vector<Event> history(); // oldest first
    std::vector<Rule> policy();

    // Applies the whole change or throws.
    void change_policy(const PolicyChange& change);

    // Starts a drain and close, and does not wait for them. A connection that has gone is no error.
    void reconnect(uint32_t id);

private:
    Client(Socket socket, Family family) : socket_(std::move(socket)), family_(std::move(family)) {}

    // `take` adds what it wants of each reply to the items.
    template <typename Item, typename Take>
    std::vector<Item> collect(uint8_t command, const Take& take);

    template <typename Item>
    std::vector<Item> dump(uint8_t command, Item (*decode)(const Attributes&));

    Socket socket_;
    Family family_;
};

} // namespace nfsrdma::netlink
