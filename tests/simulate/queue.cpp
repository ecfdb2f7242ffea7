// SPDX-License-Identifier: GPL-2.0
#include "queue.h"

#include <utility>

namespace nfsrdma::simulate {
namespace {

// Linux's CM resends a message this often. A server that gets a request twice answers with
// an MRA, which asks for a longer wait. On iWARP, TCP doubles its wait from 1 s.
constexpr Milliseconds cm_timeout = 4300;
constexpr Milliseconds mra_timeout = 68700;
constexpr unsigned cm_retries = 15;
constexpr unsigned syn_retries = 6;

constexpr Milliseconds ack_timeout = 540;
constexpr unsigned retry_count = 6;

constexpr uint64_t nanoseconds_per_ms = 1000000;

} // namespace

Queue::Queue(World& world, Server& server, std::function<void()> kick)
    : world_(world), server_(server), kick_(std::move(kick)) {
    ++world_.live_queues;
}

void Queue::after(Milliseconds delay, std::function<void()> action) {
    world_.clock.after(delay, [self = shared_from_this(), action = std::move(action)] {
        if (!self->is_dead()) {
            action();
        }
    });
}

void Queue::connect() {
    request_->answer = [weak = weak_from_this()](bool is_accepted) {
        if (const auto self = weak.lock()) {
            self->send_answer(is_accepted, 0);
        }
    };
    after(1, [this] {
        is_requested = !world_.plan.is_soft_iwarp;
        kick_();
        send_request(0);
    });
}

void Queue::send_request(unsigned tries) {
    const bool is_iwarp = world_.plan.is_iwarp;
    if (is_established) {
        return;
    }
    if (tries > (is_iwarp ? syn_retries : cm_retries) && !server_.is_building(*request_)) {
        fail(NFSRDMA_CAUSE_RDMA_BLOCKED);
        return;
    }
    world_.send(rail, [this, self = shared_from_this()] {
        if (!is_dead() && !std::exchange(is_requested, true)) {
            kick_();
        }
        server_asked_to_wait_ |= server_.is_building(*request_);
        server_.receive(request_);
    });
    const Milliseconds wait = server_asked_to_wait_ ? mra_timeout : cm_timeout;
    after(is_iwarp ? 1000ULL << std::min(tries, syn_retries) : wait,
          [this, tries] { send_request(tries + 1); });
}

// The CM resends an accept until the client confirms it, and TCP resends a reject too.
void Queue::send_answer(bool is_accepted, unsigned tries) {
    if (is_established || tries > cm_retries) {
        return;
    }
    world_.send(rail, [this, self = shared_from_this(), is_accepted, id = server_.instance()] {
        if (is_dead() || is_established) {
            return;
        }
        if (!is_accepted) {
            fail(NFSRDMA_CAUSE_NO_LISTENER);
            return;
        }
        is_established = true;
        instance = id;
        kick_();
    });
    after(cm_timeout, [this, is_accepted, tries] {
        if (server_.serves(*request_) || world_.plan.is_iwarp) {
            send_answer(is_accepted && server_.serves(*request_), tries + 1);
        }
    });
}

void Queue::probe() {
    probe_was_answered = false;
    world_.send(rail, [this, self = shared_from_this(), number = ++probes_] {
        world_.send(rail, [this, self, number] {
            if (!is_dead() && !is_established && number == probes_) {
                probe_was_answered = true;
                kick_();
            }
        });
    });
}

// The other server's root has a ctime that is near, and changes as often. Two clocks do not
// tick on the same nanosecond, so its ctime never equals one of the right server's.
void Queue::check(uint32_t exports) {
    const Plan& plan = world_.plan;
    is_checking = true;
    checked_exports = exports;
    transmit(0, [this, &plan] {
        const uint64_t changed = plan.has_busy_export ? world_.clock.now() * nanoseconds_per_ms : 0;
        const uint64_t skew = (plan.seed % 2 ? 60000 : -60000) * nanoseconds_per_ms + 1;
        answers = {.access = plan.is_exported(rail),
                   .files = 1,
                   .changed = changed + (plan.is_impostor(rail) ? skew : 0),
                   .found = plan.is_exported(rail)};
        kick_();
    });
}

void Queue::open() {
    heard = world_.clock.now();
    tick_after(NFSRDMA_BUSY_TICK);
}

// A server that has forgotten the connection is as silent as a dead rail.
void Queue::transmit(unsigned tries, const std::function<void()>& on_ack) {
    unacknowledged_ += !tries;
    if (world_.is_up(rail) && server_.serves(*request_)) {
        after(1, [this, on_ack] {
            --unacknowledged_;
            ++completions_;
            heard = world_.clock.now();
            on_ack();
        });
    } else if (tries > retry_count) {
        fail(NFSRDMA_CAUSE_RETRY_EXCEEDED);
    } else {
        after(ack_timeout, [this, tries, on_ack] { transmit(tries + 1, on_ack); });
    }
}

void Queue::send_call(std::function<void()> on_reply) {
    has_sent = has_call = true;
    const bool is_slow = world_.is_troubled && !world_.plan.is_storm && world_.dice.percent(5);
    after(is_slow ? world_.dice.between(100, 8000) : 0, [this, on_reply = std::move(on_reply)] {
        transmit(0, [this, on_reply] {
            has_replied = true;
            has_call = false;
            on_reply();
        });
    });
    tick_after(NFSRDMA_BUSY_TICK);
}

void Queue::send_keepalive() {
    if (!std::exchange(has_keepalive_, true)) {
        transmit(0, [this] { has_keepalive_ = false; });
    }
}

void Queue::drain() {
    if (!drain_began_) {
        drain_began_ = world_.clock.now();
    }
    tick_after(0);
}

void Queue::tick_after(Milliseconds delay) {
    const Milliseconds due = world_.clock.now() + delay;
    if (next_tick_ && next_tick_ <= due) {
        return;
    }
    next_tick_ = due;
    after(delay, [this, due] {
        if (next_tick_ == due) {
            next_tick_ = 0;
            tick();
        }
    });
}

void Queue::tick() {
    const nfsrdma_tick tick{.now = world_.clock.now(),
                            .heard = heard,
                            .drain_began = drain_began_,
                            .completions = completions_,
                            .awaits_completion = unacknowledged_ > 0,
                            .has_rpcs = has_call,
                            .has_keepalive = has_keepalive_,
                            .may_send = true,
                            .has_standby = has_standby,
                            .interval = 5000,
                            .stall_limit = 30000,
                            .retry_count = retry_count};
    nfsrdma_tick_actions actions;
    nfsrdma_keepalive_tick(&keepalive_, &tick, &actions);
    if (actions.verdict) {
        fail(actions.verdict == NFSRDMA_TICK_DRAINED ? NFSRDMA_CAUSE_ADMIN
                                                     : NFSRDMA_CAUSE_PEER_SILENT);
        return;
    }
    if (actions.send_keepalive) {
        send_keepalive();
    }
    tick_after(actions.sleep);
}

void Queue::fail(nfsrdma_cause why) {
    if (!is_dead()) {
        cause = why;
        kick_();
    }
}

void Queue::destroy() {
    require(!is_destroyed, "a queue pair was destroyed twice");
    is_destroyed = true;
    --world_.live_queues;
    world_.send(rail, [request = request_] { request->is_withdrawn = true; });
}

} // namespace nfsrdma::simulate
