// SPDX-License-Identifier: GPL-2.0
#include "probe/window.h"

#include <algorithm>
#include <bit>

namespace nfsrdma {
namespace {

using std::chrono::milliseconds;

// Of time spent queueing. Below the first the window quadruples in a round trip, and below the
// second it doubles. Above the third it halves.
constexpr milliseconds no_queue{10};
constexpr milliseconds short_queue{60};
constexpr milliseconds long_queue{250};

// With fewer, the link would idle between one call's reply and the next call.
constexpr uint32_t calls_to_fill = 4;

} // namespace

uint32_t Window::call_bytes() const {
    return std::clamp(std::bit_floor(limit_ / calls_to_fill), min_call_bytes, max_call_bytes);
}

bool Window::admits(uint32_t bytes) const {
    return calls_ == 0 || (calls_ < std::min(credits_, max_calls) && bytes_ + bytes <= limit_);
}

void Window::sent(uint32_t bytes) {
    calls_++;
    bytes_ += bytes;
}

void Window::answered(uint32_t bytes, Duration latency, uint32_t credits) {
    calls_--;
    bytes_ -= bytes;
    credits_ = credits;
    // The first reply has none to be compared with, so it cannot show that there is no queue.
    const bool is_first = least_latency_ == Duration::max();
    least_latency_ = std::min(least_latency_, latency);
    const Duration queued = latency - least_latency_;
    if (queued < short_queue) {
        limit_ += queued < no_queue && !is_first ? 3 * bytes : bytes;
    } else if (queued > long_queue) {
        limit_ -= std::min(limit_, bytes / 2);
    }
    limit_ = std::clamp(limit_, min_call_bytes, max_calls * max_call_bytes);
}

} // namespace nfsrdma
