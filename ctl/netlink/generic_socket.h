// SPDX-License-Identifier: GPL-2.0
// A generic netlink socket: requests with extended acks, dumps, and notifications.
#pragma once

#include <map>

#include "base/error.h"
#include "netlink/message.h"

struct nl_sock;
extern "C" void
nl_socket_free(nl_sock*); // NOLINT(readability-inconsistent-declaration-parameter-name)

namespace nfsrdma::netlink {

// The kernel turned a request down.
class Refusal : public Error {
public:
    Refusal(int code, const std::string& reason, std::optional<uint32_t> offset);

    [[nodiscard]] int code() const { return code_; }

    // Of the attribute at fault, from the start of the request.
    [[nodiscard]] std::optional<uint32_t> offset() const { return offset_; }

private:
    int code_;
    std::optional<uint32_t> offset_;
};

struct Family {
    int id = 0; // a reloaded module gets another
    std::map<std::string, uint32_t> groups;
};

class Socket {
public:
    using Receiver = std::function<void(const nlmsghdr&)>;

    Socket();

    // Nothing if no loaded module provides the family.
    std::optional<Family> find_family(const std::string& name);

    // Passes on each reply. Returns false if the kernel marked a dump as inconsistent.
    bool request(const Message& message, const Receiver& receiver = {});

    // Makes this a socket for notifications only, which never blocks.
    void subscribe(uint32_t group);

    // Passes on what is queued. Returns false if the kernel had to drop some.
    bool read_notifications(const Receiver& receiver);

    [[nodiscard]] int fd() const;

private:
    void send(const Message& message);

    // Reads one datagram. Returns 0 or a libnl error.
    int receive(const Receiver& receiver);

    Handle<nl_sock, nl_socket_free> socket_;
};

} // namespace nfsrdma::netlink
