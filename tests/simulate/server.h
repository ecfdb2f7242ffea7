// SPDX-License-Identifier: GPL-2.0
// A server that builds one connection at a time, each at the plan's cost.
#pragma once

#include <list>
#include <memory>

#include "world.h"

namespace nfsrdma::simulate {

// The server's view of one connection request.
struct Request {
    enum class State { Unseen, Waiting, Accepted, Ended };

    State state = State::Unseen;
    bool is_withdrawn = false;
    uint64_t start = 0; // of the server that saw it
    std::function<void(bool is_accepted)> answer;
};

class Server {
public:
    explicit Server(World& world) : world_(world) {}

    // A request, or the CM's resend of one.
    void receive(const std::shared_ptr<Request>& request);
    bool is_building(const Request& request) const;
    bool serves(const Request& request) const;

    // Stopping forgets every connection. Calls nest.
    void stop();
    void start() { --stops_; }

    // Stock has no id.
    uint64_t instance() const { return world_.plan.has_stock_server ? 0 : start_; }
    uint64_t accepts() const { return accepts_; }

private:
    void build_next();

    World& world_;
    std::list<std::shared_ptr<Request>> waiting_;
    unsigned stops_ = 0;
    uint64_t start_ = 1;
    uint64_t accepts_ = 0;
    bool is_busy_ = false;
};

} // namespace nfsrdma::simulate
