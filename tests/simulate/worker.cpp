// SPDX-License-Identifier: GPL-2.0
// Turning what has happened into the machine's events, in the kernel worker's order.
#include <algorithm>
#include <bit>
#include <utility>

#include "client.h"
#include "rails.h"

namespace nfsrdma::simulate {

Client::Client(World& world, Server& server, Host& host, std::string name)
    : world_(world), server_(server), host_(host), name_(std::move(name)) {
    nfsrdma_machine_init(&machine_, world.dice.between(0, UINT32_MAX));
    nfsrdma_machine_join(&machine_, &host.group);
}

void Client::ask(nfsrdma_input request) {
    requests_ |= 1U << request;
    kick();
}

void Client::work_at(Milliseconds due) {
    if (due >= work_due_) {
        return;
    }
    work_due_ = due;
    world_.clock.after(due - world_.clock.now(), [self = shared_from_this(), due] {
        if (self->work_due_ == due && !self->is_stopped_) {
            self->work_due_ = NFSRDMA_NEVER;
            self->work();
        }
    });
}

void Client::work() {
    const uint64_t steps_before = world_.steps;
    while (const auto event = take_news()) {
        feed(*event);
        require(world_.steps < steps_before + 1000, "the worker spins");
    }
    feed({.type = NFSRDMA_ON_TIMER});
    work_at(std::max(timer_, world_.clock.now()));
}

Client::Event Client::established(nfsrdma_place place) const {
    const Queue& attempt = *queues_[place];
    Event event{.type = NFSRDMA_ON_ESTABLISHED,
                .place = place,
                .lists_paths = world_.plan.rails > 1,
                .is_joined = attempt.is_joined(),
                .source = client_address(attempt.rail),
                .payload = 1 << 20,
                .instance = attempt.instance};
    if (attempt.instance && !event.is_joined) {
        event.ticket = {event.source, {attempt.instance}};
    }
    return event;
}

bool Client::counts_as_home() const {
    const auto& open = queues_[NFSRDMA_OPEN];
    return open && (open->is_joined() ? rail_of(open->claim.address) : open->rail) == 0;
}

std::optional<unsigned> Client::rail() const {
    const auto& open = queues_[NFSRDMA_OPEN];
    return open ? std::optional(open->rail) : std::nullopt;
}

std::optional<Client::Event> Client::news_of_attempt(nfsrdma_place place) {
    Queue& attempt = *queues_[place];
    const nfsrdma_progress progress = machine_.queues[place].progress;
    if (attempt.was_retuned && attempt.settings.version != host_.policy.version) {
        return Event{.type = NFSRDMA_ON_OUTDATED, .place = place};
    }
    if (attempt.cause) {
        return Event{.type = NFSRDMA_ON_FAILED, .place = place, .cause = attempt.cause};
    }
    if (attempt.is_established && progress < NFSRDMA_CHECKING) {
        attempt.probe_was_answered = false;
        return established(place);
    }
    if (attempt.answers && progress == NFSRDMA_CHECKING) {
        return Event{.type = NFSRDMA_ON_CHECKED,
                     .place = place,
                     .answers = *attempt.answers,
                     .exports = attempt.checked_exports};
    }
    if (attempt.is_requested && progress == NFSRDMA_RESOLVING) {
        return Event{
            .type = NFSRDMA_ON_REQUESTED, .place = place, .can_probe = !world_.plan.is_iwarp};
    }
    if (std::exchange(attempt.probe_was_answered, false)) {
        return Event{.type = NFSRDMA_ON_PROBE_ANSWERED, .place = place};
    }
    return std::nullopt;
}

std::optional<Client::Event> Client::take_news() {
    const auto& open = queues_[NFSRDMA_OPEN];
    if (requests_) {
        const auto type = static_cast<nfsrdma_input>(std::countr_zero(requests_));
        requests_ &= ~(1U << type);
        for (const auto& queue : queues_) {
            if (queue && !open && type == NFSRDMA_ON_RETUNED) {
                queue->was_retuned = true;
            }
        }
        return Event{.type = type, .place = NFSRDMA_OPEN};
    }
    if (open && open->instance && open->has_replied &&
        !std::exchange(host_.has_announcement, true)) {
        return Event{.type = NFSRDMA_ON_ANNOUNCED, .place = NFSRDMA_OPEN};
    }
    if (open && open->cause) {
        return Event{.type = NFSRDMA_ON_FAILED, .place = NFSRDMA_OPEN};
    }
    for (const auto place : {NFSRDMA_FIRST, NFSRDMA_HEDGED}) {
        if (!queues_[place] && nfsrdma_has(&machine_, place)) {
            return Event{
                .type = NFSRDMA_ON_FAILED, .place = place, .cause = NFSRDMA_CAUSE_OUT_OF_MEMORY};
        }
        if (const auto event = queues_[place] ? news_of_attempt(place) : std::nullopt) {
            return event;
        }
    }
    return std::nullopt;
}

void Client::feed(Event event) {
    for (unsigned answers = 0;; ++answers) {
        require(answers < 100, "the machine asks and asks again");
        event.now = world_.clock.now();
        event.reconnect_min = 500;
        event.reconnect_max = 10000;
        event.port = 20049;
        event.heard = queues_[NFSRDMA_OPEN] ? queues_[NFSRDMA_OPEN]->heard : 0;
        event.has_resends = is_resend_ && !carrier_;

        nfsrdma_actions actions;
        nfsrdma_machine_step(&machine_, &event, &actions);
        ++world_.steps;
        timer_ = actions.timer;
        std::optional<Event> answer;
        for (unsigned i = 0; i < actions.count; ++i) {
            if (const auto result = run(actions.list[i])) {
                require(!answer, "two actions of one step need an answer");
                answer = result;
            }
        }
        require(!actions.is_faulty, "a transition is not in the table, or actions overflowed");
        if (!answer) {
            break;
        }
        event = *answer;
    }
    for (const auto place : {NFSRDMA_FIRST, NFSRDMA_HEDGED, NFSRDMA_OPEN}) {
        require(!queues_[place] || nfsrdma_has(&machine_, place), "the machine forgot a queue");
    }
}

void Client::unmount() {
    is_stopped_ = true;
    world_.unanswered_calls -= std::exchange(has_call_, false);
    requests_ = 0;
    feed({.type = NFSRDMA_ON_STOP});
    while (const auto event = take_news()) {
        feed(*event);
    }
    require(machine_.state == NFSRDMA_SUBSTATE_STOPPED, "an unmounted client did not stop");
    nfsrdma_machine_leave(&machine_);
}

// Either the client's own timer runs, or it is in line behind a client whose timer does.
void Client::check_is_pursued() const {
    if (!waits_for_connection_ || work_due_ != NFSRDMA_NEVER) {
        return;
    }
    require(machine_.state == NFSRDMA_SUBSTATE_QUEUED &&
                std::ranges::any_of(host_.clients,
                                    [](const auto& other) {
                                        return (other->machine_.has_turn ||
                                                other->machine_.ticket) &&
                                               other->work_due_ != NFSRDMA_NEVER;
                                    }),
            "a wanted connection is not being pursued");
}

} // namespace nfsrdma::simulate
