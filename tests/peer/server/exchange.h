// SPDX-License-Identifier: GPL-2.0
// One call in the server role: the reply that nfsd gave, and how it is to reach the client.
#pragma once

#include "wire/link.h"

namespace nfsrdma::peer {

// Fetches the Read chunks and gives back the whole RPC call, or nothing if the connection closed.
// Throws if the call breaks RFC 8166 or asks more of a server than RFC 8267 allows.
std::optional<Bytes> pull_call(Link& link, const Message& call);

// How the server role answers every call.
struct Manner {
    uint32_t grant = 16;
    uint32_t threshold = 0;          // the longest Send
    bool writes_padding = false;     // into the Write chunk, as illumos does
    bool avoids_reply_chunk = false; // even beyond the threshold
};

class Exchange {
public:
    // Throws if the call's chunks and the threshold leave no room for the reply.
    Exchange(Link& connection, Message request, const Bytes& rpc_call, Bytes rpc_reply,
             const Manner& manner);

    void write_chunks();
    void send(const Message& message) { link.send(message.encode(), invalidate); }
    void answer();

    // What write_chunks() would write to the first segment.
    [[nodiscard]] const Bytes& first_data() const { return writes_.at(0).second; }

    // The first segment of the call's chunks, if it has any.
    [[nodiscard]] std::optional<Segment> exposed() const;

    Link& link;
    Message call;
    Message reply;
    std::optional<uint32_t> invalidate;

private:
    Chunk fill(const Chunk& offered, const Bytes& data);

    std::vector<std::pair<Segment, Bytes>> writes_;
};

} // namespace nfsrdma::peer
