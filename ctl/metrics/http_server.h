// SPDX-License-Identifier: GPL-2.0
// Serves one page at /metrics. One thread polls all connections, so an idle or slow one holds
// nothing but its descriptor.
#pragma once

#include <functional>
#include <list>
#include <string>

#include "base/address.h"
#include "base/handle.h"

struct MHD_Connection;
struct MHD_Daemon;

namespace nfsrdma {

class HttpServer {
public:
    // Beyond this many connections, the one that has gone longest without a request is closed.
    static constexpr size_t max_connections = 128;

    struct Handlers {
        std::function<std::string()> render;
        std::function<void(size_t bytes, double seconds)> served;
    };

    // The handlers run on the server's thread. Throws SystemError if it cannot listen.
    HttpServer(const Endpoint& endpoint, Handlers handlers);

private:
    static void stop(MHD_Daemon* daemon);

    void on_opened(MHD_Connection* connection);
    bool answer(MHD_Connection* connection, std::string_view method, std::string_view path);

    Handlers handlers_;
    std::list<MHD_Connection*> connections_; // the most recently active last
    Handle<MHD_Daemon, stop> daemon_;
};

} // namespace nfsrdma
