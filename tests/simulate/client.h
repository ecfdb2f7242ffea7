// SPDX-License-Identifier: GPL-2.0
// One RPC transport: what kernel/client/worker.c, actions.c and sunrpc do around the machine.
#pragma once

#include <optional>
#include <vector>

#include "logic/machine.h"
#include "queue.h"

namespace nfsrdma::simulate {

class Client;

// A machine of the cluster, with all its connections to the server.
struct Host {
    nfsrdma_group group{};
    Settings policy;
    bool has_announcement = false;
    std::vector<std::shared_ptr<Client>> clients;
};

class Client : public std::enable_shared_from_this<Client> {
public:
    Client(World& world, Server& server, Host& host, std::string name);

    // An application makes a call, unless its last one is still unanswered.
    void call();
    void ask(nfsrdma_input request);
    void unmount();
    void check_is_pursued() const;
    bool counts_as_home() const; // the server takes it for the first rail's address
    std::optional<unsigned> rail() const;

private:
    using Event = nfsrdma_machine_event;

    // worker.cpp
    void work_at(Milliseconds due);
    void kick() { work_at(world_.clock.now()); }
    void work();
    std::optional<Event> take_news();
    std::optional<Event> news_of_attempt(nfsrdma_place place);
    Event established(nfsrdma_place place) const;
    void feed(Event event);

    // actions.cpp
    std::optional<Event> run(const nfsrdma_action& action);
    void act_on_queue(Queue& queue, const nfsrdma_action& action);
    Event list_paths(nfsrdma_settings_source source);
    void wake_siblings();

    // tasks.cpp
    void wake_task();
    void run_task();
    void resend_call();

    World& world_;
    Server& server_;
    Host& host_;
    std::string name_;
    nfsrdma_machine machine_{};
    std::array<std::shared_ptr<Queue>, NFSRDMA_PLACES> queues_;
    Settings next_settings_;
    unsigned requests_ = 0;
    Milliseconds timer_ = NFSRDMA_NEVER;
    Milliseconds work_due_ = NFSRDMA_NEVER;
    bool is_stopped_ = false;

    bool has_call_ = false;
    bool is_resend_ = false;
    bool waits_for_connection_ = false;
    std::shared_ptr<Queue> carrier_; // the queue pair that can reach the call's memory
};

} // namespace nfsrdma::simulate
