// SPDX-License-Identifier: GPL-2.0
// A client's queue pair, with what the CM, the adapter and the keepalive timer do to it.
#pragma once

#include <optional>

#include "logic/keepalive.h"
#include "logic/machine.h"
#include "server.h"

namespace nfsrdma::simulate {

// The settings, reduced to what the logic can tell apart.
struct Settings {
    unsigned version = 0;
    bool match_no_address = false;
};

class Queue : public std::enable_shared_from_this<Queue> {
public:
    // `kick` tells the owner that something below has changed.
    Queue(World& world, Server& server, std::function<void()> kick);

    void connect();
    void check(uint32_t exports);
    void probe();
    void open();
    void send_call(std::function<void()> on_reply);
    void send_keepalive();
    void drain();
    void undrain() { drain_began_ = 0; }
    void fail(nfsrdma_cause why);
    void destroy();

    bool is_draining() const { return drain_began_; }

    // A server's keys are its id here. The other server knows that id, but has no key.
    bool is_joined() const {
        return claim.address.length && claim.key[0] == instance && !world_.plan.is_impostor(rail);
    }

    Settings settings;
    unsigned rail = 0;
    nfsrdma_ticket claim{};
    bool was_retuned = false;
    bool has_standby = false;

    bool is_requested = false;
    bool is_established = false;
    bool probe_was_answered = false;
    bool is_checking = false;
    std::optional<nfsrdma_answers> answers;
    uint32_t checked_exports = 0;
    bool is_destroyed = false;
    bool has_sent = false;
    bool has_replied = false;
    bool has_call = false;
    nfsrdma_cause cause = NFSRDMA_CAUSE_NONE;
    uint64_t instance = 0;
    Milliseconds heard = 0;

private:
    bool is_dead() const { return cause || is_destroyed; }
    void after(Milliseconds delay, std::function<void()> action);
    void send_request(unsigned tries);
    void send_answer(bool is_accepted, unsigned tries);
    void transmit(unsigned tries, const std::function<void()>& on_ack);
    void tick_after(Milliseconds delay);
    void tick();

    World& world_;
    Server& server_;
    std::function<void()> kick_;
    std::shared_ptr<Request> request_ = std::make_shared<Request>();
    unsigned probes_ = 0;
    bool server_asked_to_wait_ = false;
    bool has_keepalive_ = false;
    unsigned unacknowledged_ = 0;
    uint32_t completions_ = 0;
    Milliseconds drain_began_ = 0;
    Milliseconds next_tick_ = 0;
    nfsrdma_keepalive_state keepalive_{};
};

} // namespace nfsrdma::simulate
