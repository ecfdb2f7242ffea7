// SPDX-License-Identifier: GPL-2.0
// RPC-over-RDMA version 1 messages. This codec shares nothing with kernel/proto, so that a
// misreading of the RFCs there cannot hide behind the same one here. It encodes any nonsense.
#pragma once

#include <optional>
#include <vector>

#include "wire/xdr.h"

namespace nfsrdma::peer {

enum Procedure : uint32_t { rdma_msg, rdma_nomsg, rdma_msgp, rdma_done, rdma_error };
enum ErrorCode : uint32_t { err_vers = 1, err_chunk = 2 };

struct Segment {
    uint32_t handle = 0;
    uint32_t length = 0;
    uint64_t offset = 0;
};

struct ReadSegment {
    uint32_t position = 0;
    Segment target;
};

using Chunk = std::vector<Segment>;

size_t length_of(const Chunk& chunk);

struct Message {
    uint32_t xid = 0;
    uint32_t version = 1;
    uint32_t credits = 32;
    uint32_t procedure = rdma_msg;
    std::vector<ReadSegment> reads;
    std::vector<Chunk> writes;
    std::optional<Chunk> reply;
    Bytes body; // the RPC message, or what follows RDMA_ERROR

    [[nodiscard]] Bytes encode() const;
    static Message decode(const Bytes& bytes);
};

// RFC 8797. The defaults are what the absence of private data means.
struct PrivateData {
    uint32_t send_size = 1024;
    uint32_t receive_size = 1024;
    uint8_t flags = 0;
    uint8_t version = 1;

    static constexpr uint8_t remote_invalidation = 1;

    [[nodiscard]] Bytes encode() const;
    static std::optional<PrivateData> find(const Bytes& bytes);
};

} // namespace nfsrdma::peer
