// SPDX-License-Identifier: GPL-2.0
// Short calls that bring long replies, on the wire.
#pragma once

#include "probe/null_call.h"
#include "probe/result.h"

namespace nfsrdma {

// The most zeros that an nfsrdma server sends, and the most operations that Linux takes after
// PUTROOTFH. A call for either fits the smallest inline size.
inline constexpr uint32_t max_filler = 256 * 1024;
inline constexpr uint32_t max_getattrs = 49;

// The whole Send, which offers `sink` for the reply. Returns its length.
uint32_t encode_reply_request(std::span<uint8_t> out, uint32_t xid, const ReplyRequest& request,
                              nfsrdma_segment sink);

struct LongReply {
    std::string fault; // what is wrong with it as RPC-over-RDMA; the rest holds if empty
    uint32_t credits = 0;
    std::span<const uint8_t> data; // the filler or the RPC reply, in the message or in the sink
};

LongReply decode_long_reply(std::span<const uint8_t> message, uint32_t xid,
                            std::span<const uint8_t> sink);

// Why the server turned a COMPOUND down, given its RPC reply. Empty if it did not.
std::string compound_refusal(std::span<const uint8_t> reply);

} // namespace nfsrdma
