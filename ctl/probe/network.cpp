// SPDX-License-Identifier: GPL-2.0
#include "probe/network.h"

#include <ifaddrs.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>
#include <poll.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>

#include <fmt/core.h>

#include "base/error.h"
#include "base/files.h"
#include "base/handle.h"
#include "base/text.h"

namespace nfsrdma {
namespace {

constexpr uint16_t nfs_port = 2049;

std::span<const uint8_t> bytes_of(const sockaddr* address) {
    if (address != nullptr && address->sa_family == AF_INET) {
        return {reinterpret_cast<const uint8_t*>(
                    &reinterpret_cast<const sockaddr_in*>(address)->sin_addr),
                4};
    }
    if (address != nullptr && address->sa_family == AF_INET6) {
        return reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr.s6_addr;
    }
    return {};
}

struct Lookup {
    std::string name;
    addrinfo hints{.ai_socktype = SOCK_STREAM};
    gaicb request{};
};

// getaddrinfo() has no time limit, so this uses its asynchronous form.
Handle<addrinfo, freeaddrinfo> look_up_name(const std::string& name, Clock::duration limit) {
    auto lookup = std::make_unique<Lookup>();
    lookup->name = name;
    lookup->request = {.ar_name = lookup->name.c_str(), .ar_request = &lookup->hints};
    gaicb* request = &lookup->request;
    int status = getaddrinfo_a(GAI_NOWAIT, &request, 1, nullptr);
    const Clock::time_point deadline = Clock::now() + limit;
    while (status == 0 && gai_error(request) == EAI_INPROGRESS) {
        const int left = milliseconds_until(deadline);
        if (left == 0) {
            // The resolver's thread cannot be stopped, and will write its answer here.
            [[maybe_unused]] const Lookup* abandoned = lookup.release();
            throw Error(
                fmt::format("no name server answered for '{}'; give its address", printable(name)));
        }
        const timespec timeout{left / 1000, left % 1000 * 1000000L};
        gai_suspend(&request, 1, &timeout);
    }
    status = status != 0 ? status : gai_error(request);
    if (status != 0) {
        throw InputError(
            fmt::format("cannot resolve '{}': {}; give a host name or an address, without a port",
                        printable(name), gai_strerror(status)));
    }
    return Handle<addrinfo, freeaddrinfo>(request->ar_result);
}

Route read_route(nlmsghdr* reply) {
    if (reply->nlmsg_type == NLMSG_ERROR) {
        return {.error = -static_cast<const nlmsgerr*>(nlmsg_data(reply))->error};
    }
    Route route;
    if (nlattr* index = nlmsg_find_attr(reply, sizeof(rtmsg), RTA_OIF)) {
        std::array<char, IF_NAMESIZE> name{};
        if_indextoname(nla_get_u32(index), name.data());
        route.interface = name.data();
    }
    if (nlattr* source = nlmsg_find_attr(reply, sizeof(rtmsg), RTA_PREFSRC)) {
        route.source = Address::from_bytes(
            {static_cast<const uint8_t*>(nla_data(source)), static_cast<size_t>(nla_len(source))});
    }
    return route;
}

} // namespace

Address resolve_host(const std::string& host, Clock::duration limit) {
    const std::string name(trim(host.substr(0, host.find(":/"))));
    if (const std::optional<Address> address = Address::parse(name)) {
        return *address;
    }
    const std::vector<Address> addresses = resolve_all(name, limit);
    const auto ipv4 = std::find_if(addresses.begin(), addresses.end(), [](const Address& address) {
        return address.family() == AF_INET;
    });
    return ipv4 != addresses.end() ? *ipv4 : addresses.front();
}

std::vector<Address> resolve_all(const std::string& name, Clock::duration limit) {
    const Handle<addrinfo, freeaddrinfo> answers = look_up_name(name, limit);
    std::vector<Address> addresses;
    for (const addrinfo* answer = answers.get(); answer != nullptr; answer = answer->ai_next) {
        addresses.push_back(Address::from_bytes(bytes_of(answer->ai_addr)).value());
    }
    return addresses;
}

std::vector<InterfaceAddress> read_interface_addresses() {
    ifaddrs* first = nullptr;
    if (getifaddrs(&first) != 0) {
        throw SystemError("cannot list the network interfaces", errno);
    }
    const Handle<ifaddrs, freeifaddrs> owner(first);
    std::vector<InterfaceAddress> addresses;
    for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
        if (const std::optional<Address> address = Address::from_bytes(bytes_of(entry->ifa_addr))) {
            unsigned length = 0;
            for (const uint8_t byte : bytes_of(entry->ifa_netmask)) {
                length += std::popcount(byte);
            }
            length = std::min(length, address->bits());
            const std::string label = entry->ifa_name; // eth0:1 is an address of eth0
            addresses.push_back(
                {label.substr(0, label.find(':')), *address, {address->masked(length), length}});
        }
    }
    return addresses;
}

Route look_up_route(const Address& remote, const std::optional<Address>& local) {
    const Handle<nl_sock, nl_socket_free> socket(nl_socket_alloc());
    const Handle<nl_msg, nlmsg_free> request(nlmsg_alloc_simple(RTM_GETROUTE, 0));
    const auto check = [](int result) {
        if (result < 0) {
            throw Error(fmt::format("cannot ask the kernel for a route: {}", nl_geterror(result)));
        }
    };
    const auto put = [&](int type, const Address& address) {
        check(nla_put(request.get(), type, static_cast<int>(address.bytes().size()),
                      address.bytes().data()));
    };
    check(socket && request ? nl_connect(socket.get(), NETLINK_ROUTE) : -NLE_NOMEM);
    rtmsg header{.rtm_family = static_cast<uint8_t>(remote.family()),
                 .rtm_dst_len = static_cast<uint8_t>(remote.bits()),
                 .rtm_src_len = static_cast<uint8_t>(local ? local->bits() : 0)};
    check(nlmsg_append(request.get(), &header, sizeof(header), NLMSG_ALIGNTO));
    put(RTA_DST, remote);
    if (local) {
        put(RTA_SRC, *local);
    }
    check(nl_send_auto(socket.get(), request.get()));

    sockaddr_nl sender{};
    unsigned char* bytes = nullptr;
    const int length = nl_recv(socket.get(), &sender, &bytes, nullptr);
    const Handle<unsigned char, free> reply(bytes);
    check(length > 0 ? 0 : std::min(length, -NLE_FAILURE));
    Route route = read_route(reinterpret_cast<nlmsghdr*>(bytes));
    if (local) {
        route.source = local;
    }
    return route;
}

bool tcp_answers(const Address& remote, const std::optional<Address>& local,
                 Clock::time_point deadline) {
    const Fd tcp(socket(remote.family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    const auto apply = [&tcp](auto* call, const sockaddr_storage& address) {
        return call(tcp.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0
                   ? 0
                   : errno;
    };
    int error = local ? apply(bind, socket_address(*local, 0)) : 0;
    error = error != 0 ? error : apply(connect, socket_address(remote, nfs_port));
    pollfd waiting{tcp.get(), POLLOUT, 0};
    if (error == EINPROGRESS && poll(&waiting, 1, milliseconds_until(deadline)) == 1) {
        socklen_t size = sizeof(error);
        getsockopt(tcp.get(), SOL_SOCKET, SO_ERROR, &error, &size);
    }
    return error == 0 || error == ECONNREFUSED;
}

sockaddr_storage socket_address(const Address& address, uint16_t port) {
    sockaddr_storage storage{};
    const std::span<const uint8_t> bytes = address.bytes();
    if (address.family() == AF_INET) {
        sockaddr_in four{.sin_family = AF_INET, .sin_port = htons(port)};
        std::memcpy(&four.sin_addr, bytes.data(), sizeof(four.sin_addr));
        std::memcpy(&storage, &four, sizeof(four));
    } else {
        sockaddr_in6 six{.sin6_family = AF_INET6, .sin6_port = htons(port)};
        std::memcpy(&six.sin6_addr, bytes.data(), sizeof(six.sin6_addr));
        std::memcpy(&storage, &six, sizeof(six));
    }
    return storage;
}

int milliseconds_until(Clock::time_point deadline) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    return static_cast<int>(std::max<int64_t>(left.count(), 0));
}

} // namespace nfsrdma
