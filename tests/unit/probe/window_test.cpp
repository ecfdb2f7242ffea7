// SPDX-License-Identifier: GPL-2.0
#include "probe/window.h"

#include <deque>

#include "support/catch.h"

namespace nfsrdma::test {
namespace {

using namespace std::chrono_literals;
using Time = Window::Duration;

struct Outcome {
    double utilisation = 0; // in the second half
    Time worst_latency{};
    uint32_t most_calls = 0;
};

// Two seconds on a link that carries one call after another.
Outcome simulate(double bits_per_second, Time round_trip, uint32_t credits) {
    struct Call {
        Time sent;
        Time answered;
        uint32_t bytes;
    };
    Window window;
    std::deque<Call> calls;
    Outcome outcome;
    for (Time now{}, busy_until{}; now < 2s; calls.pop_front()) {
        for (const uint32_t bytes = window.call_bytes(); window.admits(bytes); window.sent(bytes)) {
            busy_until = std::max(busy_until, now) +
                         Time(static_cast<int64_t>(bytes * 8e9 / bits_per_second));
            calls.push_back({now, busy_until + round_trip, bytes});
        }
        outcome.most_calls = std::max(outcome.most_calls, window.calls());
        const Call& call = calls.front();
        now = call.answered;
        window.answered(call.bytes, now - call.sent, credits);
        outcome.worst_latency = std::max(outcome.worst_latency, now - call.sent);
        outcome.utilisation += now > 1s ? call.bytes * 8 / bits_per_second : 0;
    }
    return outcome;
}

TEST_CASE("the window fills a link without a long queue", "[probe]") {
    for (const auto& [rate, round_trip] :
         {std::pair<double, Time>{1e6, 1ms}, {8e6, 1ms}, {1e9, 50ms}, {100e9, 20us}}) {
        INFO(rate);
        const Outcome outcome = simulate(rate, round_trip, 128);
        CHECK(outcome.utilisation > 0.9);
        CHECK(outcome.worst_latency < 700ms);
    }
}

TEST_CASE("the window keeps within the credits and the queue's depth", "[probe]") {
    CHECK(simulate(10e9, 1ms, 3).most_calls == 3);
    CHECK(simulate(10e9, 1ms, 1000).most_calls == Window::max_calls);
}

} // namespace
} // namespace nfsrdma::test
