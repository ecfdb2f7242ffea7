// SPDX-License-Identifier: GPL-2.0
// The RPC task of a hard mount, as sunrpc runs it.
#include <utility>

#include "client.h"
#include "rails.h"

namespace nfsrdma::simulate {

void Client::call() {
    if (!std::exchange(has_call_, true)) {
        ++world_.unanswered_calls;
        run_task();
    }
}

void Client::wake_task() {
    waits_for_connection_ = false;
    world_.clock.after(0, [self = shared_from_this()] { self->run_task(); });
}

// When the connect cookie changes, sunrpc encodes a call again and may reuse its buffers.
void Client::resend_call() {
    if (const auto old = std::exchange(carrier_, nullptr)) {
        require(old->is_destroyed, "a call is resent while its old queue pair reaches its memory");
        is_resend_ = true;
    }
    wake_task();
}

void Client::run_task() {
    const auto& open = queues_[NFSRDMA_OPEN];
    if (!has_call_ || carrier_ || waits_for_connection_) {
        return;
    }
    if (!open) {
        waits_for_connection_ = true;
        ask(NFSRDMA_ON_WANTED);
    } else if (!open->cause && !open->is_draining()) {
        const Plan& plan = world_.plan;
        require(!plan.is_impostor(open->rail), "a call goes to another server");
        require(plan.is_exported(open->is_joined() ? rail_of(open->claim.address) : open->rail),
                "a call comes from an address that the export refuses");
        host_.group.exports += !host_.group.exports;
        carrier_ = open;
        open->send_call([this] {
            carrier_.reset();
            has_call_ = is_resend_ = false;
            --world_.unanswered_calls;
        });
    }
}

} // namespace nfsrdma::simulate
