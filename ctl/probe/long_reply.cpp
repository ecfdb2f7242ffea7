// SPDX-License-Identifier: GPL-2.0
#include "probe/long_reply.h"

#include <arpa/inet.h>

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

namespace nfsrdma {
namespace {

// RFC 5531
constexpr uint32_t auth_sys = 1;
constexpr uint32_t accept_other_versions = 2;
constexpr uint32_t nobody = 65534;

// RFC 7530. Minor version 0 needs no session, so the call leaves no state on the server.
constexpr uint32_t procedure_compound = 1;
constexpr uint32_t op_getattr = 9;
constexpr uint32_t op_putrootfh = 24;
constexpr uint32_t error_minor_version = 10021;

// What Linux has in memory: no ACL, locations, owner or group, which take an upcall or a read.
constexpr uint32_t attributes_low = 0xfcffa7ff;
constexpr uint32_t attributes_high = 0x00b8be0e;

uint32_t encode_compound(std::span<uint8_t> out, uint32_t xid, uint32_t getattrs) {
    std::vector<uint32_t> words{xid, 0, 2, nfs_program, 4, procedure_compound};
    // The credential's stamp, machine name, user, group and groups; then an empty verifier.
    words.insert(words.end(), {auth_sys, 20, 0, 0, nobody, nobody, 0, 0, 0});
    // An empty tag, the minor version, and the operations.
    words.insert(words.end(), {0, 0, 1 + getattrs, op_putrootfh});
    for (uint32_t i = 0; i < getattrs; i++) {
        words.insert(words.end(), {op_getattr, 2, attributes_low, attributes_high});
    }
    std::transform(words.begin(), words.end(), words.begin(), htonl);
    const size_t length = words.size() * sizeof(uint32_t);
    std::memcpy(out.data(), words.data(), length);
    return length;
}

} // namespace

uint32_t encode_reply_request(std::span<uint8_t> out, uint32_t xid, const ReplyRequest& request,
                              nfsrdma_segment sink) {
    nfsrdma_encoder encoder{};
    nfsrdma_encode_begin(&encoder, out.data(), out.size(), xid, credits_asked, NFSRDMA_MSG);
    nfsrdma_encode_end_list(&encoder);
    if (request.kind == ReplyRequest::Kind::compound) {
        nfsrdma_encode_end_list(&encoder);
        nfsrdma_encode_chunk(&encoder, &sink, 1);
        return encoder.length + encode_compound(out.subspan(encoder.length), xid,
                                                std::min(request.amount, max_getattrs));
    }
    sink.length = std::min(sink.length, request.amount);
    nfsrdma_encode_chunk(&encoder, &sink, 1);
    nfsrdma_encode_end_list(&encoder);
    nfsrdma_encode_end_list(&encoder);
    encode_null_call(out.subspan(encoder.length, null_call_size), xid);
    return encoder.length + null_call_size;
}

LongReply decode_long_reply(std::span<const uint8_t> message, uint32_t xid,
                            std::span<const uint8_t> sink) {
    nfsrdma_header header{};
    if (std::string fault = decode_reply_header(header, message, xid); !fault.empty()) {
        return {.fault = std::move(fault)};
    }
    if (header.write_count == 0 && header.proc == NFSRDMA_MSG) {
        return {.credits = header.credits, .data = message.subspan(header.size)};
    }
    const uint32_t written = header.write_count != 0 ? header.write[0].length : header.reply.length;
    if (written > sink.size()) {
        return {.fault = "the reply claims more bytes than its chunk has room for"};
    }
    return {.credits = header.credits, .data = sink.first(written)};
}

// xid, direction, reply status; the verifier's flavour, length and body; accept and NFS status.
std::string compound_refusal(std::span<const uint8_t> reply) {
    if (word_at(reply, 2).value_or(0) != 0) {
        return "the server exports nothing to this client with sec=sys";
    }
    const uint64_t accept_index = 5 + (word_at(reply, 4).value_or(0) + 3ULL) / 4;
    const std::optional<uint32_t> accept = word_at(reply, accept_index);
    const std::optional<uint32_t> status = word_at(reply, accept_index + 1);
    if (accept == accept_other_versions || (accept == 0U && status == error_minor_version)) {
        return "the server does not offer NFSv4.0";
    }
    if (accept != 0U || !status) {
        return "the server does not take an NFSv4 COMPOUND";
    }
    return status == 0U ? ""
                        : fmt::format("the server does not show this client its NFSv4 root "
                                      "(NFS error {})",
                                      *status);
}

} // namespace nfsrdma
