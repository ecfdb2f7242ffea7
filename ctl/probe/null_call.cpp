// SPDX-License-Identifier: GPL-2.0
#include "probe/null_call.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include <fmt/core.h>

namespace nfsrdma {
namespace {

// RFC 5531
constexpr uint32_t rpc_call = 0;
constexpr uint32_t rpc_version = 2;
constexpr uint32_t reply_accepted = 0;
constexpr uint32_t accept_success = 0;
constexpr uint32_t accept_no_program = 1;
constexpr uint32_t accept_other_versions = 2;

constexpr uint32_t nfs_version = 3;

// xid, direction, reply status; then the verifier's flavour, length and body; accept status.
NullReply decode_rpc_reply(std::span<const uint8_t> body, uint32_t credits) {
    const std::optional<uint32_t> reply_status = word_at(body, 2);
    if (reply_status.value_or(reply_accepted) != reply_accepted) {
        return {.credits = credits, .refusal = "the server denies calls without credentials"};
    }
    const std::optional<uint32_t> status =
        word_at(body, 5 + (word_at(body, 4).value_or(0) + 3ULL) / 4);
    if (!status) {
        return {.fault = "the RPC reply is cut short"};
    }
    NullReply reply{.credits = credits};
    if (*status == accept_no_program) {
        reply.fault = "an RPC service answers, but it is not NFS";
    } else if (*status == accept_other_versions) {
        reply.refusal = "the server does not offer NFSv3";
    } else if (*status != accept_success) {
        reply.refusal = fmt::format("the server answers with RPC status {}", *status);
    }
    return reply;
}

} // namespace

std::optional<uint32_t> word_at(std::span<const uint8_t> bytes, uint64_t index) {
    if (index >= bytes.size() / 4) {
        return std::nullopt;
    }
    uint32_t word = 0;
    std::memcpy(&word, &bytes[index * 4], sizeof(word));
    return ntohl(word);
}

void encode_null_call(std::span<uint8_t> out, uint32_t xid) {
    // The procedure, the credential and the verifier are all zeros.
    const std::array words{htonl(xid), htonl(rpc_call), htonl(rpc_version), htonl(nfs_program),
                           htonl(nfs_version)};
    std::fill(out.begin(), out.end(), 0);
    std::memcpy(out.data(), words.data(), sizeof(words));
}

void encode_inline_call(std::span<uint8_t> out, uint32_t xid) {
    encode_null_call(out.subspan(nfsrdma_encode_plain(out.data(), xid, credits_asked)), xid);
}

uint32_t encode_long_call(std::span<uint8_t> out, uint32_t xid, const nfsrdma_segment& call) {
    nfsrdma_encoder encoder{};
    nfsrdma_encode_begin(&encoder, out.data(), out.size(), xid, credits_asked, NFSRDMA_NOMSG);
    nfsrdma_encode_read(&encoder, 0, &call);
    for (int list = 0; list < 3; list++) {
        nfsrdma_encode_end_list(&encoder);
    }
    return encoder.length;
}

std::string decode_reply_header(nfsrdma_header& header, std::span<const uint8_t> message,
                                uint32_t xid) {
    const nfsrdma_verdict verdict = nfsrdma_header_decode(&header, message.data(), message.size());
    if (verdict != NFSRDMA_HEADER_OK) {
        return fmt::format("the reply's header is bad: {}", nfsrdma_verdict_text(verdict));
    }
    if (header.xid != xid) {
        return fmt::format("the reply has XID {:#010x}, and the call had {:#010x}", header.xid,
                           xid);
    }
    if (header.proc == NFSRDMA_ERROR && header.error == NFSRDMA_ERR_VERS) {
        return fmt::format("the server speaks RPC-over-RDMA versions {} to {} (ERR_VERS)",
                           header.version_low, header.version_high);
    }
    if (header.proc == NFSRDMA_ERROR) {
        return "the server refuses a valid header (ERR_CHUNK)";
    }
    if (header.proc == NFSRDMA_MSG && !header.is_reply) {
        return "the server sent a call in place of the reply";
    }
    return header.credits == 0 ? "the reply grants no credits" : "";
}

NullReply decode_null_reply(std::span<const uint8_t> message, uint32_t xid) {
    nfsrdma_header header{};
    if (std::string fault = decode_reply_header(header, message, xid); !fault.empty()) {
        return {.fault = std::move(fault)};
    }
    if (header.proc != NFSRDMA_MSG || nfsrdma_header_has_chunks(&header)) {
        return {.fault = "the reply uses chunks that were not offered"};
    }
    return decode_rpc_reply(message.subspan(header.size), header.credits);
}

} // namespace nfsrdma
