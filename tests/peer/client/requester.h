// SPDX-License-Identifier: GPL-2.0
// The client's side of a connection. It builds calls of any shape, and holds every reply to RFC
// 8166.
#pragma once

#include "wire/link.h"

namespace nfsrdma::peer {

using Lengths = std::vector<uint32_t>; // of a chunk's segments

// `total` bytes in `count` segments, as evenly as may be.
Lengths spread(size_t total, size_t count);

struct Shape {
    struct Item {
        Bytes data; // an opaque in the call, to be moved to a Read chunk
        size_t segments = 1;
        bool with_padding = false;
    };

    std::vector<Item> reads;
    size_t position_zero = 0; // segments; none leaves the call inline
    std::vector<Lengths> writes;
    std::optional<Lengths> reply;
};

struct Answer {
    Message message;
    Bytes rpc;                  // from the Send or the Reply chunk
    std::vector<Bytes> written; // by Write chunk
    std::optional<uint32_t> invalidated;
};

class Requester {
public:
    explicit Requester(const Address& server, const LinkOptions& options = {});

    Message prepare(const Bytes& call, const Shape& shape = {});

    // The next message from the server, or nothing once the connection has closed.
    std::optional<Answer> next();

    // Checks that `answer` is a proper reply to `call`, and collects its chunks.
    Answer collect(const Message& call, Answer answer);

    Answer exchange(const Message& call);
    Answer exchange(const Bytes& call, const Shape& shape = {}) {
        return exchange(prepare(call, shape));
    }
    void ping();

    // Sends anything, and names the reaction: "ERR_CHUNK", "ERR_VERS", "reply", "rpc-error" or
    // "closed". After all but the last, the connection is shown to work still.
    std::string provoke(const Bytes& bytes);

    // Likewise where no answer is due, which adds "dropped".
    std::string provoke_silence(const Bytes& bytes);

    [[nodiscard]] Link& link() { return link_; }
    [[nodiscard]] uint32_t grant() const { return grant_; }
    [[nodiscard]] uint32_t call_threshold() const { return call_threshold_; }

private:
    Chunk offer(const Lengths& lengths);
    void add_read_chunk(Message& message, size_t position, const Bytes& data, size_t segments);
    Bytes take_chunk(const Chunk& offered, const Chunk& returned);

    Link link_;
    uint32_t call_threshold_;
    uint32_t reply_threshold_;
    bool may_invalidate_;
    uint32_t grant_ = 1;
};

} // namespace nfsrdma::peer
