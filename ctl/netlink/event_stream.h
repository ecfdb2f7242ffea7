// SPDX-License-Identifier: GPL-2.0
// The family's events, in order and once each, across overruns and module reloads.
#pragma once

#include "netlink/client.h"

namespace nfsrdma::netlink {

class EventStream {
public:
    struct Handlers {
        std::function<void(const Event&)> event;
        std::function<void(bool loaded)> module_changed;
        // After an overrun, with the number of events that the history could not supply.
        std::function<void(uint64_t lost)> overrun;
    };

    // Starts from the present. Works whether or not the core module is loaded.
    explicit EventStream(Handlers handlers);

    [[nodiscard]] bool loaded() const { return client_.has_value(); }

    // Call dispatch() whenever this is readable.
    [[nodiscard]] int fd() const { return socket_.fd(); }
    void dispatch();

private:
    void attach(Client client);
    void follow_module();
    void deliver(const Event& event);
    uint64_t replay_through(uint64_t sequence);

    Handlers handlers_;
    Socket socket_;
    std::optional<Client> client_;
    uint64_t last_sequence_ = 0;
};

} // namespace nfsrdma::netlink
