// SPDX-License-Identifier: GPL-2.0
#include "server.h"

#include <utility>

#include "logic/admission.h"

namespace nfsrdma::simulate {

bool Server::is_building(const Request& request) const {
    return request.state == Request::State::Waiting && request.start == start_;
}

bool Server::serves(const Request& request) const {
    return request.state == Request::State::Accepted && request.start == start_;
}

void Server::receive(const std::shared_ptr<Request>& request) {
    if (is_building(*request)) {
        return;
    }
    if (serves(*request)) {
        request->answer(true);
        return;
    }
    const bool sheds = !world_.plan.has_stock_server && waiting_.size() >= NFSRDMA_REQUESTS_MAX;
    if (stops_ || sheds || request->state != Request::State::Unseen) {
        request->state = Request::State::Ended;
        request->answer(false);
        return;
    }
    request->state = Request::State::Waiting;
    request->start = start_;
    waiting_.push_back(request);
    if (!is_busy_) {
        build_next();
    }
}

// In order of arrival, since these clients are patient. Stock builds even a withdrawn request.
void Server::build_next() {
    const bool is_ours = !world_.plan.has_stock_server;
    while (is_ours && !waiting_.empty() && waiting_.front()->is_withdrawn) {
        waiting_.pop_front();
    }
    is_busy_ = !waiting_.empty();
    if (!is_busy_) {
        return;
    }
    world_.clock.after(world_.plan.accept_cost, [this, request = waiting_.front()] {
        ++accepts_;
        if (is_building(*request)) {
            request->state = Request::State::Accepted;
            request->answer(true);
        }
        build_next();
    });
    waiting_.pop_front();
}

void Server::stop() {
    ++stops_;
    ++start_;
    for (const auto& request : std::exchange(waiting_, {})) {
        request->answer(false);
    }
}

} // namespace nfsrdma::simulate
