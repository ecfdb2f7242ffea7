// SPDX-License-Identifier: GPL-2.0
#include "netlink/event_stream.h"

#include <linux/genetlink.h>

#include <algorithm>

#include "netlink/codec.h"

namespace nfsrdma::netlink {

EventStream::EventStream(Handlers handlers) : handlers_(std::move(handlers)) {
    // The controller announces families as they come and go. Listening comes before looking,
    // here and below, so that nothing falls between the two.
    socket_.subscribe(socket_.find_family("nlctrl").value().groups.at("notify"));
    if (std::optional<Client> client = Client::try_open()) {
        attach(std::move(*client));
        last_sequence_ = client_->info().event_sequence;
    }
}

void EventStream::attach(Client client) {
    socket_.subscribe(client.family().groups.at(NFSRDMA_MCGRP_EVENTS));
    client_ = std::move(client);
    last_sequence_ = 0;
}

void EventStream::dispatch() {
    std::vector<Event> events;
    bool families_changed = false;
    const bool complete = socket_.read_notifications([&](const nlmsghdr& message) {
        if (message.nlmsg_type == GENL_ID_CTRL) {
            families_changed = true;
        } else if (client_ && message.nlmsg_type == client_->family().id &&
                   command_of(message) == NFSRDMA_CMD_EVENT) {
            events.push_back(decode_event(Attributes(message)));
        }
    });
    for (const Event& event : events) {
        if (event.sequence > last_sequence_ + 1) {
            handlers_.overrun(replay_through(event.sequence - 1));
        }
        deliver(event);
    }
    if (families_changed || !complete) {
        follow_module();
    }
    if (!complete && client_) {
        handlers_.overrun(replay_through(UINT64_MAX));
    }
}

void EventStream::follow_module() {
    std::optional<Client> present = Client::try_open();
    if (client_ && (!present || present->family().id != client_->family().id)) {
        client_.reset();
        handlers_.module_changed(false);
    }
    if (present && !client_) {
        try {
            attach(std::move(*present));
        } catch (const Error&) {
            return; // unloaded already, and with it the group
        }
        handlers_.module_changed(true);
        replay_through(UINT64_MAX);
    }
}

void EventStream::deliver(const Event& event) {
    if (event.sequence > last_sequence_) {
        last_sequence_ = event.sequence;
        handlers_.event(event);
    }
}

// Delivers the missed endings up to `sequence` or the present, and counts the other missed events.
uint64_t EventStream::replay_through(uint64_t sequence) {
    std::vector<Event> history;
    try {
        sequence = std::min(sequence, client_->info().event_sequence);
        history = client_->history();
    } catch (const Refusal&) {
        return 0; // the module has gone; its notice is on the way
    }
    std::sort(history.begin(), history.end(),
              [](const Event& left, const Event& right) { return left.sequence < right.sequence; });
    uint64_t lost = sequence - std::min(sequence, last_sequence_);
    for (const Event& event : history) {
        if (event.sequence > last_sequence_ && event.sequence <= sequence) {
            deliver(event);
            lost--;
        }
    }
    last_sequence_ = std::max(last_sequence_, sequence);
    return lost;
}

} // namespace nfsrdma::netlink
