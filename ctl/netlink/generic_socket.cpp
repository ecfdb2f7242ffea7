// SPDX-License-Identifier: GPL-2.0
#include "netlink/generic_socket.h"

#include <netlink/genl/genl.h>
#include <netlink/netlink.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include <fmt/core.h>

#include "base/text.h"

namespace nfsrdma::netlink {
namespace {

// The largest datagram that the kernel fills for a dump.
constexpr size_t dump_buffer_size = 32768;

// Less than any default send buffer.
constexpr size_t small_request_size = 16384;

void check(int result, const char* action) {
    if (result < 0) {
        throw Error(fmt::format("cannot {}: {}", action, nl_geterror(result)));
    }
}

bool set_option(int fd, int level, int name, int value) {
    return setsockopt(fd, level, name, &value, sizeof(value)) == 0;
}

// An ack and the end of a dump both start with a negative errno, and may explain it.
void check_outcome(const nlmsghdr& header) {
    int error = 0;
    std::memcpy(&error, nlmsg_data(&header), sizeof(error));
    if (error == 0) {
        return;
    }
    if ((header.nlmsg_flags & NLM_F_ACK_TLVS) == 0) {
        throw Refusal(-error, "", std::nullopt);
    }
    const int fixed = header.nlmsg_type == NLMSG_ERROR ? sizeof(nlmsgerr) : sizeof(error);
    const Attributes ack(nlmsg_attrdata(&header, fixed), nlmsg_attrlen(&header, fixed));
    throw Refusal(-error, ack.string(NLMSGERR_ATTR_MSG), ack.u32(NLMSGERR_ATTR_OFFS));
}

Family decode_family(const Attributes& reply) {
    Family family{.id = reply.u16(CTRL_ATTR_FAMILY_ID).value_or(0)};
    if (const auto groups = reply.nest(CTRL_ATTR_MCAST_GROUPS)) {
        for (unsigned index = 1; const auto group = groups->nest(index); index++) {
            family.groups[group->string(CTRL_ATTR_MCAST_GRP_NAME)] =
                group->u32(CTRL_ATTR_MCAST_GRP_ID).value_or(0);
        }
    }
    return family;
}

} // namespace

Refusal::Refusal(int code, const std::string& reason, std::optional<uint32_t> offset)
    : Error(reason.empty() ? std::strerror(code) : printable(reason)), code_(code),
      offset_(offset) {}

Socket::Socket() : socket_(nl_socket_alloc()) {
    check(socket_ ? genl_connect(socket_.get()) : -NLE_NOMEM, "open a netlink socket");
    nl_socket_set_msg_buf_size(socket_.get(), dump_buffer_size);
    nl_socket_enable_msg_peek(socket_.get());
    // check_outcome() relies on acks that do not echo the request.
    if (!set_option(fd(), SOL_NETLINK, NETLINK_CAP_ACK, 1) ||
        !set_option(fd(), SOL_NETLINK, NETLINK_EXT_ACK, 1)) {
        throw SystemError("cannot ask for extended netlink acks", errno);
    }
}

int Socket::fd() const {
    return nl_socket_get_fd(socket_.get());
}

std::optional<Family> Socket::find_family(const std::string& name) {
    Message message(GENL_ID_CTRL, CTRL_CMD_GETFAMILY);
    message.put_string(CTRL_ATTR_FAMILY_NAME, name);
    std::optional<Family> family;
    try {
        request(message, [&](const nlmsghdr& reply) { family = decode_family(Attributes(reply)); });
    } catch (const Refusal& refusal) {
        if (refusal.code() != ENOENT) {
            throw;
        }
    }
    return family;
}

void Socket::send(const Message& message) {
    if (message.size() > small_request_size) {
        const int size = static_cast<int>(message.size());
        if (!set_option(fd(), SOL_SOCKET, SO_SNDBUFFORCE, size)) {
            set_option(fd(), SOL_SOCKET, SO_SNDBUF, size);
        }
    }
    const int result = nl_send_auto(socket_.get(), message.get());
    if (result < 0 && errno == EMSGSIZE) {
        throw Error(fmt::format("a request of {} bytes does not fit a netlink socket; raise "
                                "net.core.wmem_max",
                                message.size()));
    }
    check(result, "send a netlink request");
}

int Socket::receive(const Receiver& receiver) {
    sockaddr_nl sender{};
    unsigned char* data = nullptr;
    int length = nl_recv(socket_.get(), &sender, &data, nullptr);
    const Handle<unsigned char, std::free> owner(data);
    if (length <= 0) {
        return length == 0 ? -NLE_AGAIN : length;
    }
    const bool from_kernel = sender.nl_pid == 0;
    auto* header = reinterpret_cast<nlmsghdr*>(data);
    for (; from_kernel && nlmsg_ok(header, length) != 0; header = nlmsg_next(header, &length)) {
        receiver(*header);
    }
    return 0;
}

bool Socket::request(const Message& message, const Receiver& receiver) {
    send(message);
    const uint32_t sequence = nlmsg_hdr(message.get())->nlmsg_seq;
    bool finished = false;
    bool consistent = true;
    const Receiver sort_reply = [&](const nlmsghdr& header) {
        if (header.nlmsg_seq != sequence) {
            return;
        }
        consistent = consistent && (header.nlmsg_flags & NLM_F_DUMP_INTR) == 0;
        if (header.nlmsg_type == NLMSG_DONE || header.nlmsg_type == NLMSG_ERROR) {
            finished = true;
            check_outcome(header);
        } else if (receiver) {
            receiver(header);
        }
    };
    while (!finished) {
        check(receive(sort_reply), "read a netlink reply");
    }
    return consistent;
}

void Socket::subscribe(uint32_t group) {
    check(nl_socket_set_nonblocking(socket_.get()), "set up a netlink socket");
    check(nl_socket_add_membership(socket_.get(), static_cast<int>(group)),
          "subscribe to netlink events");
}

bool Socket::read_notifications(const Receiver& receiver) {
    bool complete = true;
    for (int result = receive(receiver); result != -NLE_AGAIN; result = receive(receiver)) {
        if (result == -NLE_NOMEM) { // libnl's word for ENOBUFS
            complete = false;
        } else {
            check(result, "read netlink events");
        }
    }
    return complete;
}

} // namespace nfsrdma::netlink
