// SPDX-License-Identifier: GPL-2.0
#include "metrics/http_server.h"

#include <netinet/in.h>

#include <cerrno>
#include <chrono>
#include <cstring>
#include <utility>

#include <microhttpd.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/error.h"

namespace nfsrdma {
namespace {

// Longer than the usual scrape intervals, so that Prometheus keeps its connection.
constexpr unsigned idle_seconds = 150;

// An enum since libmicrohttpd 0.9.71, and an int before.
using Result = decltype(MHD_YES);

// Empty if zlib has no memory.
std::string gzip(const std::string& text) {
    constexpr int gzip_window = MAX_WBITS + 16;
    z_stream stream{};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, gzip_window, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
        return "";
    }
    const Handle<z_stream, deflateEnd> owner(&stream);
    std::string packed(deflateBound(&stream, text.size()), '\0');
    stream.next_in = reinterpret_cast<const Bytef*>(text.data());
    stream.avail_in = text.size();
    stream.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_out = packed.size();
    packed.resize(deflate(&stream, Z_FINISH) == Z_STREAM_END ? stream.total_out : 0);
    return packed;
}

bool accepts_gzip(MHD_Connection* connection) {
    const char* encodings =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_ACCEPT_ENCODING);
    return encodings != nullptr && std::strstr(encodings, "gzip") != nullptr;
}

bool reply(MHD_Connection* connection, unsigned status, std::string body, bool packed = false) {
    const Handle<MHD_Response, MHD_destroy_response> response(
        MHD_create_response_from_buffer(body.size(), body.data(), MHD_RESPMEM_MUST_COPY));
    if (!response) {
        return false;
    }
    MHD_add_response_header(response.get(), MHD_HTTP_HEADER_CONTENT_TYPE,
                            "text/plain; version=0.0.4; charset=utf-8");
    if (packed) {
        MHD_add_response_header(response.get(), MHD_HTTP_HEADER_CONTENT_ENCODING, "gzip");
    }
    return MHD_queue_response(connection, status, response.get()) == MHD_YES;
}

} // namespace

HttpServer::HttpServer(const Endpoint& endpoint, Handlers handlers)
    : handlers_(std::move(handlers)) {
    const MHD_AccessHandlerCallback on_request =
        [](void* self, MHD_Connection* connection, const char* path, const char* method,
           const char*, const char*, size_t* upload, void** state) -> Result {
        // An answer before the whole request is in would close the connection.
        if (std::exchange(*state, self) == nullptr || std::exchange(*upload, 0) != 0) {
            return MHD_YES;
        }
        return static_cast<HttpServer*>(self)->answer(connection, method, path) ? MHD_YES : MHD_NO;
    };
    const MHD_NotifyConnectionCallback on_connection =
        [](void* self, MHD_Connection* connection, void**, MHD_ConnectionNotificationCode code) {
            auto* server = static_cast<HttpServer*>(self);
            if (code == MHD_CONNECTION_NOTIFY_STARTED) {
                server->on_opened(connection);
            } else {
                server->connections_.remove(connection);
            }
        };

    const bool is_ipv6 = endpoint.address.family() == AF_INET6;
    const std::span<const uint8_t> bytes = endpoint.address.bytes();
    sockaddr_in ipv4{.sin_family = AF_INET, .sin_port = htons(endpoint.port)};
    sockaddr_in6 ipv6{.sin6_family = AF_INET6, .sin6_port = htons(endpoint.port)};
    std::memcpy(is_ipv6 ? static_cast<void*>(&ipv6.sin6_addr) : &ipv4.sin_addr, bytes.data(),
                bytes.size());
    const unsigned flags = MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;
    // The library's own limit is higher than ours, since it stops accepting there.
    daemon_.reset(MHD_start_daemon(
        is_ipv6 ? flags | MHD_USE_IPv6 : flags, endpoint.port, nullptr, nullptr, on_request, this,
        MHD_OPTION_SOCK_ADDR, is_ipv6 ? static_cast<void*>(&ipv6) : &ipv4,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, this, MHD_OPTION_CONNECTION_LIMIT,
        static_cast<unsigned>(2 * max_connections), MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds,
        MHD_OPTION_END));
    if (!daemon_) {
        throw SystemError("cannot listen on " + endpoint.to_string(), errno);
    }
}

void HttpServer::stop(MHD_Daemon* daemon) {
    MHD_stop_daemon(daemon);
}

void HttpServer::on_opened(MHD_Connection* connection) {
    connections_.push_back(connection);
    if (connections_.size() > max_connections) {
        // The library then finds the socket closed, and frees the connection.
        const MHD_ConnectionInfo* stalest =
            MHD_get_connection_info(connections_.front(), MHD_CONNECTION_INFO_CONNECTION_FD);
        shutdown(stalest->connect_fd, SHUT_RDWR);
        connections_.pop_front();
    }
}

bool HttpServer::answer(MHD_Connection* connection, std::string_view method,
                        std::string_view path) {
    if (connections_.remove(connection) != 0) {
        connections_.push_back(connection);
    }
    if (path != "/metrics" && !path.starts_with("/metrics/")) {
        return reply(connection, MHD_HTTP_NOT_FOUND, "The metrics are at /metrics.\n");
    }
    if (method != MHD_HTTP_METHOD_GET && method != MHD_HTTP_METHOD_HEAD) {
        return reply(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "Use GET.\n");
    }
    try {
        const auto start = std::chrono::steady_clock::now();
        std::string text = handlers_.render();
        std::string packed = accepts_gzip(connection) ? gzip(text) : "";
        const bool is_packed = !packed.empty();
        std::string& body = is_packed ? packed : text;
        const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
        handlers_.served(body.size(), took.count());
        return reply(connection, MHD_HTTP_OK, std::move(body), is_packed);
    } catch (const std::exception& error) {
        return reply(connection, MHD_HTTP_INTERNAL_SERVER_ERROR, error.what() + std::string("\n"));
    }
}

} // namespace nfsrdma
