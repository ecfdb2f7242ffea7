// SPDX-License-Identifier: GPL-2.0
#include "probe/bandwidth.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "base/units.h"
#include "probe/link.h"
#include "probe/long_reply.h"
#include "probe/window.h"

namespace nfsrdma {
namespace {

using Kind = ProbeFailure::Kind;
using std::chrono::milliseconds;

constexpr milliseconds warm_up{500};
constexpr milliseconds sending_time{2000};
constexpr milliseconds direction_limit{10000};
constexpr uint32_t inline_size = 4096;

// Keeps one direction busy on a connection of its own. All calls share one buffer, which keeps
// the test within the usual limit on locked memory.
class Stream {
public:
    // Without a request, the data goes to the server.
    Stream(const ProbeResult& result, const std::optional<ReplyRequest>& request);

    Throughput run();

private:
    struct Call {
        uint32_t xid = 0;
        uint32_t bytes = 0; // 0 while the slot is free
        Clock::time_point sent;
    };

    struct Sample {
        Clock::time_point answered;
        Clock::duration latency;
        uint32_t bytes;
    };

    [[nodiscard]] bool uses_compound() const {
        return request_ && request_->kind == ReplyRequest::Kind::compound;
    }
    void send(uint32_t bytes);
    Sample receive();
    Throughput summarize(std::vector<Sample> samples, Clock::time_point start) const;

    Clock::time_point deadline_ = Clock::now() + direction_limit;
    Link link_;
    std::optional<ReplyRequest> request_;
    uint32_t compound_bytes_;
    Link::Buffer* data_ = nullptr;
    Window window_;
    std::array<Call, Window::max_calls> calls_{};
    uint32_t most_calls_ = 0;
    uint32_t xid_ = static_cast<uint32_t>(Clock::now().time_since_epoch().count());
};

Stream::Stream(const ProbeResult& result, const std::optional<ReplyRequest>& request)
    : link_(result.target, result.port, deadline_), request_(request),
      compound_bytes_(result.largest_reply) {
    static_assert(Window::max_call_bytes <= max_filler);
    link_.connect(deadline_, Window::max_calls, inline_size);
    data_ = &link_.expose(
        std::vector<uint8_t>(Window::max_call_bytes + Window::max_calls * null_call_size),
        request ? IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE : IBV_ACCESS_REMOTE_READ);
}

void Stream::send(uint32_t bytes) {
    const auto call = std::ranges::find(calls_, 0U, &Call::bytes);
    *call = {++xid_, bytes, Clock::now()};
    if (request_) {
        const ReplyRequest request{request_->kind, uses_compound() ? request_->amount : bytes};
        link_.post(encode_reply_request(link_.send_buffer(), xid_, request,
                                        data_->segment(0, Window::max_call_bytes)));
    } else {
        // Each call has an RPC header of its own. Those of later slots are among its arguments,
        // which NULL ignores.
        const size_t offset = (call - calls_.begin()) * null_call_size;
        encode_null_call(std::span(data_->bytes).subspan(offset, null_call_size), xid_);
        link_.post(encode_long_call(link_.send_buffer(), xid_, data_->segment(offset, bytes)));
    }
    window_.sent(bytes);
    most_calls_ = std::max(most_calls_, window_.calls());
}

Stream::Sample Stream::receive() {
    const std::span<const uint8_t> message = link_.receive(deadline_);
    const Clock::time_point now = Clock::now();
    const auto call = std::ranges::find_if(calls_, [&](const Call& candidate) {
        return candidate.bytes != 0 && candidate.xid == word_at(message, 0);
    });
    if (call == calls_.end()) {
        fail(Kind::bad_reply, "a reply has the XID of no call in flight");
    }
    const LongReply reply = decode_long_reply(message, call->xid, data_->bytes);
    if (!reply.fault.empty()) {
        fail(Kind::bad_reply, reply.fault);
    }
    const Sample sample{now, now - call->sent,
                        request_ ? static_cast<uint32_t>(reply.data.size()) : call->bytes};
    window_.answered(std::exchange(call->bytes, 0), sample.latency, reply.credits);
    return sample;
}

Throughput Stream::run() {
    const Clock::time_point start = Clock::now();
    const Clock::time_point end = std::min(start + sending_time, deadline_);
    std::vector<Sample> samples;
    do {
        const uint32_t bytes = uses_compound() ? compound_bytes_ : window_.call_bytes();
        while (window_.admits(bytes) && (samples.empty() || Clock::now() < end)) {
            send(bytes);
        }
        if (window_.calls() != 0) {
            samples.push_back(receive());
        }
    } while (window_.calls() != 0 || Clock::now() < end);
    return summarize(std::move(samples), start);
}

// Counts from the last reply of the warm-up, unless none came later.
Throughput Stream::summarize(std::vector<Sample> samples, Clock::time_point start) const {
    const auto warm = std::ranges::upper_bound(samples, start + warm_up, {}, &Sample::answered);
    if (warm != samples.begin() && warm != samples.end()) {
        start = std::prev(warm)->answered;
        samples.erase(samples.begin(), warm);
    }
    const std::chrono::duration<double> elapsed = samples.back().answered - start;
    const double bytes =
        std::accumulate(samples.begin(), samples.end(), 0.0,
                        [](double sum, const Sample& sample) { return sum + sample.bytes; });
    std::ranges::sort(samples, {}, &Sample::latency);
    const Clock::duration median = samples[samples.size() / 2].latency;
    // A path on which no queue formed was not full, and a COMPOUND costs the server much CPU.
    const bool met_no_queue = median < window_.least_latency() * 3 / 2;
    return {.bytes_per_second = static_cast<uint64_t>(bytes / elapsed.count()),
            .latency_us = static_cast<uint32_t>(median / std::chrono::microseconds(1)),
            .call_bytes = std::ranges::max(samples, {}, &Sample::bytes).bytes,
            .calls_in_flight = most_calls_,
            .is_lower_bound = met_no_queue || uses_compound()};
}

std::string describe(const Throughput& throughput) {
    const auto rate = static_cast<double>(throughput.bytes_per_second);
    return fmt::format("{}{}/s ({}bit/s); median latency {} with up to {} calls of {} in flight",
                       throughput.is_lower_bound ? "at least " : "", approximate_size(rate),
                       approximate_count(rate * 8), approximate_time(throughput.latency_us / 1e6),
                       throughput.calls_in_flight, approximate_size(throughput.call_bytes));
}

std::optional<Throughput> measure(ProbeResult& result, Stage stage,
                                  const std::optional<ReplyRequest>& request) {
    try {
        const Throughput throughput = Stream(result, request).run();
        result.steps.push_back({.stage = stage, .detail = describe(throughput)});
        return throughput;
    } catch (const LinkError& error) {
        result.steps.push_back({.stage = stage, .failure = error.failure()});
        return std::nullopt;
    }
}

} // namespace

void measure_bandwidth(ProbeResult& result) {
    if (result.failed_step() != nullptr) {
        return;
    }
    result.to_server = measure(result, Stage::to_server, std::nullopt);
    if (!result.to_server) {
        return;
    }
    if (result.long_reply) {
        result.to_client = measure(result, Stage::to_client, result.long_reply);
    } else {
        result.steps.push_back({.stage = Stage::to_client,
                                .detail = "cannot be measured: " + result.no_long_reply,
                                .skipped = true});
    }
}

} // namespace nfsrdma
