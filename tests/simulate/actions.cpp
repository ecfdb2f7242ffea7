// SPDX-License-Identifier: GPL-2.0
// Carrying out the machine's actions on simulated queue pairs.
#include <utility>

#include <nfsrdma/values.h>

#include "client.h"
#include "rails.h"

namespace nfsrdma::simulate {
namespace {

#define NAME_OF(id, number, name, ...) name,
constexpr std::array state_names{NFSRDMA_SUBSTATES(NAME_OF)};

nfsrdma_cause cause_of(nfsrdma_objection objection) {
    switch (objection) {
    case NFSRDMA_NO_PATH:
        return NFSRDMA_CAUSE_NO_RDMA_ROUTE;
    case NFSRDMA_NO_ANSWER:
    case NFSRDMA_NO_ANSWER_BEFORE_STOP:
        return NFSRDMA_CAUSE_RDMA_BLOCKED;
    case NFSRDMA_OTHER_ACCESS:
        return NFSRDMA_CAUSE_NOT_EXPORTED;
    case NFSRDMA_OTHER_SERVER:
    case NFSRDMA_CANNOT_CHECK:
        return NFSRDMA_CAUSE_WRONG_SERVER;
    case NFSRDMA_SMALLER_PAYLOAD:
        return NFSRDMA_CAUSE_PAYLOAD_TOO_SMALL;
    case NFSRDMA_PATH_LOST:
        return NFSRDMA_CAUSE_PEER_SILENT;
    default:
        return NFSRDMA_CAUSE_ADMIN;
    }
}

} // namespace

Client::Event Client::list_paths(nfsrdma_settings_source source) {
    if (source == NFSRDMA_FROM_OPEN_QUEUE) {
        next_settings_ = queues_[NFSRDMA_OPEN]->settings;
    } else {
        next_settings_ = host_.policy;
        next_settings_.match_no_address &= source == NFSRDMA_FROM_POLICY;
    }
    const nfsrdma_listing& listing =
        list_rails(world_.plan, host_.has_announcement && host_.group.ticket.address.length,
                   !next_settings_.match_no_address);
    return {.type = NFSRDMA_ON_LISTED,
            .listing = world_.allocation_fails() ? nullptr : &listing,
            .changed_keys = next_settings_.match_no_address ? 1U << NFSRDMA_KEY_LOCAL_ADDRS : 0};
}

void Client::wake_siblings() {
    for (const auto& other : host_.clients) {
        if (std::exchange(other->machine_.must_run, false)) {
            other->kick();
        }
    }
}

void Client::act_on_queue(Queue& queue, const nfsrdma_action& action) {
    switch (action.type) {
    case NFSRDMA_DO_CONNECT:
        queue.connect();
        world_.trace("{}: asks on rail {}", name_, queue.rail);
        break;
    case NFSRDMA_DO_CHECK:
        world_.trace("{}: checks rail {}", name_, queue.rail);
        queue.check(host_.group.exports);
        break;
    case NFSRDMA_DO_PROBE:
        queue.probe();
        break;
    case NFSRDMA_DO_FAIL:
        queue.fail(queue.is_checking && action.objection == NFSRDMA_NO_ANSWER
                       ? NFSRDMA_CAUSE_RPC_TIMEOUT
                       : cause_of(action.objection));
        break;
    case NFSRDMA_DO_DISCARD:
        require(action.place != NFSRDMA_OPEN, "the open queue was discarded");
        world_.trace("{}: discards an attempt, {}", name_,
                     queue.cause ? nfsrdma_cause_name(queue.cause) : "which had not failed");
        queue.destroy();
        queues_[action.place].reset();
        break;
    case NFSRDMA_DO_OPEN:
        require(!queues_[NFSRDMA_OPEN], "a queue opened beside another");
        require(queue.is_established, "a queue opened before the server accepted it");
        queues_[NFSRDMA_OPEN] = std::move(queues_[action.place]);
        queue.open();
        resend_call();
        break;
    case NFSRDMA_DO_DRAIN:
        queue.drain();
        break;
    case NFSRDMA_DO_UNDRAIN:
        queue.undrain();
        wake_task();
        break;
    case NFSRDMA_DO_SET_STANDBY:
        queue.has_standby = action.has_standby;
        break;
    case NFSRDMA_DO_KEEPALIVE:
        queue.send_keepalive();
        break;
    case NFSRDMA_DO_RELEASE:
        resend_call();
        queues_[action.place].reset();
        break;
    default:
        break;
    }
}

std::optional<Client::Event> Client::run(const nfsrdma_action& action) {
    const auto queue = queues_[action.place];
    switch (action.type) {
    case NFSRDMA_DO_ENTER:
        world_.trace("{}: {} -> {}", name_, state_names[action.from], state_names[action.to]);
        break;
    case NFSRDMA_DO_LIST_PATHS:
        return list_paths(action.source);
    case NFSRDMA_DO_CREATE:
        require(!queue, "a queue was created in the place of another");
        if (world_.allocation_fails()) {
            kick();
            break;
        }
        queues_[action.place] = std::make_shared<Queue>(world_, server_, [this] { kick(); });
        queues_[action.place]->settings = next_settings_;
        queues_[action.place]->rail = rail_of(machine_.queues[action.place].path.remote);
        queues_[action.place]->claim = machine_.queues[action.place].claim;
        break;
    case NFSRDMA_DO_WAKE_TASKS:
        wake_task();
        break;
    case NFSRDMA_DO_CLOSE:
        require(queue != nullptr, "there is no queue to close");
        queue->destroy();
        return Event{.type = NFSRDMA_ON_CLOSED,
                     .cause = queue->cause,
                     .ending = {.has_sent = queue->has_sent,
                                .has_replied = queue->has_replied,
                                .had_calls = queue->has_call}};
    case NFSRDMA_DO_WAKE_SIBLINGS:
        wake_siblings();
        break;
    default:
        if (queue) {
            act_on_queue(*queue, action);
        }
    }
    return std::nullopt;
}

} // namespace nfsrdma::simulate
