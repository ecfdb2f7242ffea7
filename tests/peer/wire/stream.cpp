// SPDX-License-Identifier: GPL-2.0
#include "wire/stream.h"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <cerrno>

#include "wire/link.h"

namespace nfsrdma::peer {
namespace {

constexpr uint32_t last_fragment = 1U << 31;

// Exports are "secure" by default.
void bind_privileged_port(int socket, const addrinfo& server) {
    for (uint16_t port = 1023; port >= 512; port--) {
        // The family and the port lie alike in both kinds of address.
        const sockaddr_in6 any{static_cast<sa_family_t>(server.ai_family), htons(port)};
        if (bind(socket, reinterpret_cast<const sockaddr*>(&any), server.ai_addrlen) == 0) {
            return;
        }
    }
    throw SystemError("bind a privileged port", errno);
}

} // namespace

Stream::Stream(const std::string& host) {
    const addrinfo hints{.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (getaddrinfo(host.c_str(), "2049", &hints, &found) != 0) {
        throw InputError(fmt::format("'{}' is not an IP address", host));
    }
    const Handle<addrinfo, freeaddrinfo> server(found);

    const int descriptor = socket(server->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    socket_.reset(fdopen(descriptor, "r"));
    if (!socket_) {
        throw SystemError("open a socket", errno);
    }
    const timeval timeout{patience.count() / 1000, 0};
    setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
    bind_privileged_port(descriptor, *server);
    if (connect(descriptor, server->ai_addr, server->ai_addrlen) != 0) {
        throw SystemError("connect to nfsd over TCP", errno);
    }
}

void Stream::send(const Bytes& message) {
    const Bytes record = words({last_fragment | static_cast<uint32_t>(message.size())}) + message;
    if (::send(fileno(socket_.get()), record.data(), record.size(), MSG_NOSIGNAL) !=
        static_cast<ssize_t>(record.size())) {
        throw SystemError("send to nfsd over TCP", errno);
    }
}

Bytes Stream::take(size_t length) {
    Bytes bytes(length, 0);
    expect(fread(bytes.data(), 1, length, socket_.get()) == length,
           "nfsd does not answer over TCP");
    return bytes;
}

Bytes Stream::receive() {
    Bytes message;
    for (uint32_t mark = 0; (mark & last_fragment) == 0;) {
        mark = word_at(take(4), 0);
        message += take(mark & ~last_fragment);
    }
    return message;
}

Bytes Stream::call(const Bytes& message) {
    send(message);
    return receive();
}

} // namespace nfsrdma::peer
