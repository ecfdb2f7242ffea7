// SPDX-License-Identifier: GPL-2.0
// How much a bandwidth test keeps in flight. It starts with one small call, and grows only while
// calls meet a short queue, so that a slow link is filled without making anything time out.
#pragma once

#include <chrono>
#include <cstdint>

namespace nfsrdma {

class Window {
public:
    using Duration = std::chrono::nanoseconds;

    static constexpr uint32_t max_calls = 64;
    static constexpr uint32_t min_call_bytes = 16 * 1024;
    static constexpr uint32_t max_call_bytes = 256 * 1024;

    // What the next call should move, where there is a choice.
    [[nodiscard]] uint32_t call_bytes() const;

    // Whether a call of `bytes` may join those in flight.
    [[nodiscard]] bool admits(uint32_t bytes) const;

    void sent(uint32_t bytes);
    void answered(uint32_t bytes, Duration latency, uint32_t credits);

    [[nodiscard]] uint32_t calls() const { return calls_; }
    [[nodiscard]] Duration least_latency() const { return least_latency_; }

private:
    uint32_t limit_ = min_call_bytes;
    uint32_t credits_ = 1;
    uint32_t calls_ = 0;
    uint32_t bytes_ = 0;
    Duration least_latency_ = Duration::max();
};

} // namespace nfsrdma
