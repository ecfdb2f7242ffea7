// SPDX-License-Identifier: GPL-2.0
// The RPC that a probe mostly makes: NFS's NULL procedure, which ignores its arguments and
// needs neither an export nor credentials.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include <nfsrdma/header.h>

namespace nfsrdma {

inline constexpr uint32_t null_call_size = NFSRDMA_NULL_CALL_SIZE;
inline constexpr uint32_t smallest_message = NFSRDMA_HEADER_MIN + null_call_size;
inline constexpr uint32_t credits_asked = 128;
inline constexpr uint32_t nfs_program = 100003;

// Both fill all of `out`, padding the call with arguments. The second starts with the
// transport header, and needs smallest_message bytes.
void encode_null_call(std::span<uint8_t> out, uint32_t xid);
void encode_inline_call(std::span<uint8_t> out, uint32_t xid);

// A header that tells the server to read the call from `call`. Returns its length.
uint32_t encode_long_call(std::span<uint8_t> out, uint32_t xid, const nfsrdma_segment& call);

struct NullReply {
    std::string fault; // what is wrong with it as RPC-over-RDMA; the rest holds if empty
    uint32_t credits = 0;
    std::string refusal; // why the RPC service turned the call down; it did arrive
};

NullReply decode_null_reply(std::span<const uint8_t> message, uint32_t xid);

// Decodes the transport header of any call's reply. Returns what is wrong with it, if anything.
std::string decode_reply_header(nfsrdma_header& header, std::span<const uint8_t> message,
                                uint32_t xid);

// The XDR word with this index, if there is one.
std::optional<uint32_t> word_at(std::span<const uint8_t> bytes, uint64_t index);

} // namespace nfsrdma
