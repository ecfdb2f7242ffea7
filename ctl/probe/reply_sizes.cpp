// SPDX-License-Identifier: GPL-2.0
#include "probe/reply_sizes.h"

#include "probe/long_reply.h"

namespace nfsrdma {
namespace {

using Kind = ReplyRequest::Kind;

// The first COMPOUND may wait for mountd, which is no fault of the path.
constexpr std::chrono::seconds first_limit{2};
constexpr std::chrono::seconds later_limit{5};

constexpr uint32_t first_filler = 256;
constexpr uint32_t last_filler = 16384;
constexpr uint32_t sink_size = 32768;
constexpr uint32_t jumbo_frame = 9000; // iWARP has no RDMA MTU to go by

// Linux before 6.1 takes 16 operations, so one of the COMPOUNDs has just that many.
std::optional<ReplyRequest> larger_than(const ReplyRequest& request) {
    const bool is_filler = request.kind == Kind::filler;
    if (request.amount >= (is_filler ? last_filler : max_getattrs)) {
        return std::nullopt;
    }
    return ReplyRequest{request.kind, is_filler ? request.amount * 2
                                                : std::min(request.amount * 2 + 1, max_getattrs)};
}

} // namespace

void try_reply_sizes(Link& link, uint32_t xid, const Within& within, ProbeResult& result) {
    const Link::Buffer* sink = nullptr;
    const auto ask = [&](const ReplyRequest& request, Clock::duration limit) {
        link.post(
            encode_reply_request(link.send_buffer(), xid, request, sink->segment(0, sink_size)));
        const LongReply reply = decode_long_reply(link.receive(within(limit)), xid++, sink->bytes);
        if (!reply.fault.empty()) {
            fail(ProbeFailure::Kind::bad_reply, reply.fault);
        }
        return reply.data;
    };

    ReplyRequest request{Kind::filler, first_filler};
    try {
        sink = &link.expose(std::vector<uint8_t>(sink_size),
                            IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
        // nfsrdma 0.1.0 returns the chunk unused.
        if (result.offer && result.offer->is_nfsrdma &&
            ask(request, later_limit).size() == first_filler) {
            result.largest_reply = first_filler;
        } else {
            request = {Kind::compound, 1};
            const std::span<const uint8_t> reply = ask(request, first_limit);
            result.no_long_reply = compound_refusal(reply);
            result.largest_reply = reply.size();
        }
    } catch (const LinkError& error) {
        result.no_long_reply = fmt::format("asking for a short reply failed: {}", error.what());
    }
    if (!result.no_long_reply.empty()) {
        return;
    }

    while (const std::optional<ReplyRequest> larger = larger_than(request)) {
        const size_t size = ask(*larger, later_limit).size();
        if (size <= result.largest_reply) {
            break;
        }
        request = *larger;
        result.largest_reply = size;
    }
    if (result.largest_reply >= (result.path_mtu != 0 ? result.path_mtu : jumbo_frame)) {
        result.long_reply = request;
    } else {
        result.no_long_reply = fmt::format(
            "the server's longest reply, of {} bytes, may not fill a packet", result.largest_reply);
    }
}

} // namespace nfsrdma
