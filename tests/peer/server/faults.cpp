// SPDX-License-Identifier: GPL-2.0
#include "server/faults.h"

#include "wire/nfs.h"

namespace nfsrdma::peer {
namespace {

constexpr uint32_t huge = 0xffffffff;

// For a message that the client must drop. It goes before any data is written, so a client that
// believes it returns wrong data.
void precede(Exchange& exchange, const Bytes& stray) {
    exchange.link.send(stray);
    exchange.answer();
}

// No data is written for these either.
template <void (*Damage)(Message&)>
void damaged(Exchange& exchange) {
    Damage(exchange.reply);
    exchange.send(exchange.reply);
}

template <size_t Offset, uint32_t Value>
void overwritten(Exchange& exchange) {
    exchange.link.send(with_word(exchange.reply.encode(), Offset, Value));
}

void truncated_list(Exchange& exchange) {
    exchange.link.send(exchange.reply.encode().substr(0, 36));
}

template <size_t Length>
void cut(Exchange& exchange) {
    precede(exchange, exchange.reply.encode().substr(0, Length));
}

void done(Exchange& exchange) {
    precede(exchange, with_word(exchange.reply.encode(), 12, rdma_done));
}

// The data is written, and the reply is one that a client can use.
template <void (*Change)(Exchange&)>
void unusual(Exchange& exchange) {
    Change(exchange);
    exchange.answer();
}

void offered_length(Exchange& exchange) {
    exchange.reply.writes = exchange.call.writes;
}

void other_handles(Exchange& exchange) {
    for (Segment& segment : exchange.reply.writes[0]) {
        segment.handle = 0;
        segment.offset = 0;
    }
}

void empty_chunks(Exchange& exchange) {
    exchange.reply.writes.emplace_back();
    exchange.reply.reply = Chunk{Segment{}};
}

// The last word is no length, and a client that takes it for one shifts the data.
template <uint32_t Word>
void trailing_word(Exchange& exchange) {
    offered_length(exchange);
    exchange.reply.body += words({Word});
}

// As illumos does: NFS3ERR_ACCES and no attributes.
void failed_read(Exchange& exchange) {
    exchange.reply.body = exchange.reply.body.substr(0, nfs::results_offset) + words({13, 0});
    exchange.reply.writes = exchange.call.writes;
    exchange.send(exchange.reply);
}

// The Write chunk comes back empty, and the READ is cut short so that its data fits inline.
void data_inline(Exchange& exchange) {
    const Bytes data = exchange.first_data().substr(0, 512);
    Bytes& body = exchange.reply.body;
    body.resize(body.size() - 12);
    body += words({static_cast<uint32_t>(data.size()), 0}) + opaque(data);
    for (Segment& segment : exchange.reply.writes[0]) {
        segment.length = 0;
    }
    exchange.send(exchange.reply);
}

// As a branch of ntirpc does.
void reply_in_write_chunk(Exchange& exchange) {
    Segment& first = exchange.reply.writes[0][0];
    exchange.link.write(first, exchange.reply.body);
    first.length = exchange.reply.body.size();
    exchange.reply.writes[0].resize(1);
    exchange.reply.body.clear();
    exchange.send(exchange.reply);
}

void unknown_xid(Message& reply) {
    reply.xid ^= 0x80000000;
    reply.body = with_word(reply.body, 0, reply.xid);
}

void stray_reply(Exchange& exchange) {
    Message stray = exchange.reply;
    unknown_xid(stray);
    precede(exchange, stray.encode());
}

void other_rpc_xid(Message& reply) {
    reply.body = with_word(reply.body, 0, ~reply.xid);
}

void no_rpc(Message& reply) {
    reply.body.clear();
}

void read_list(Message& reply) {
    reply.reads = {{0, reply.writes[0][0]}};
}

void write_overclaimed(Message& reply) {
    reply.writes[0][0].length += 1 << 20;
}

void write_wraps(Message& reply) {
    Chunk& chunk = reply.writes[0];
    chunk.push_back(chunk[0]);
    chunk[0].length = huge;
    chunk.back().length++;
}

void write_extra_chunk(Message& reply) {
    reply.writes.push_back(reply.writes[0]);
}

void write_missing(Message& reply) {
    reply.writes.clear();
}

void reply_not_offered(Message& reply) {
    reply.procedure = rdma_nomsg;
    reply.reply = reply.writes[0];
    reply.body.clear();
}

void reply_overclaimed(Message& reply) {
    reply.reply->front().length += 1 << 20;
}

void reply_wraps(Message& reply) {
    reply.reply->front().length = huge;
}

void reply_missing(Message& reply) {
    reply.reply.reset();
}

void reply_empty(Message& reply) {
    for (Segment& segment : *reply.reply) {
        segment.length = 0;
    }
}

// The RPC reply speaks of more data than the chunk is said to hold, and the rest is junk.
void underclaimed(Exchange& exchange) {
    Segment& claimed = exchange.reply.writes[0][0];
    exchange.write_chunks();
    claimed.length /= 2;
    exchange.link.write({claimed.handle, 0, claimed.offset + claimed.length},
                        Bytes(claimed.length, 'x'));
    exchange.send(exchange.reply);
}

void duplicate(Exchange& exchange) {
    exchange.answer();
    exchange.link.send(exchange.reply.encode());
}

template <uint32_t... Body>
void error(Exchange& exchange) {
    exchange.link.send(words({exchange.call.xid, 1, exchange.reply.credits, rdma_error, Body...}));
}

void oversized(Exchange& exchange) {
    precede(exchange, exchange.reply.encode() + Bytes(200 << 10, 'x'));
}

void foreign_key(Exchange& exchange) {
    exchange.invalidate = exchange.call.writes[0][0].handle ^ 0x550000;
    exchange.answer();
}

// The key is the victim's, but the message belongs to no call.
void key_of_another_call(Exchange& exchange) {
    Message stray = exchange.reply;
    unknown_xid(stray);
    exchange.write_chunks();
    exchange.link.send(stray.encode(), exchange.call.writes[0][0].handle);
    exchange.link.send(exchange.reply.encode());
}

void overrun(Exchange& exchange) {
    Segment last = exchange.call.writes[0].back();
    last.offset += last.length;
    exchange.link.write(last, "beyond");
    exchange.link.await_close();
}

void read_write_chunk(Exchange& exchange) {
    expect(!exchange.link.read(exchange.call.writes[0][0]),
           "the client lets its Write chunk be read");
}

void reverse_call(Exchange& exchange) {
    const Bytes call = nfs::call(0x40000000, 1, 0, {});
    precede(exchange, Message{.xid = word_at(call, 0), .body = call}.encode());
}

// The directions have separate XID spaces, so this is no reply.
void reverse_call_same_xid(Exchange& exchange) {
    const Bytes call = with_word(nfs::call(0x40000000, 1, 0, {}), 0, exchange.call.xid);
    precede(exchange, Message{.xid = exchange.call.xid, .body = call}.encode());
}

} // namespace

const std::vector<Fault>& faults() {
    static const std::vector<Fault> all{
        {"empty-message", cut<0>},
        {"runt", cut<12>},
        {"fixed-words-only", cut<16>},
        {"truncated-list", truncated_list},
        {"other-version", overwritten<4, 2>},
        {"rdma-msgp", overwritten<12, rdma_msgp>},
        {"rdma-done", done},
        {"unknown-type", overwritten<12, 5>},
        {"nomsg-without-chunk", overwritten<12, rdma_nomsg>},
        {"huge-count", overwritten<24, huge>},
        {"wrapping-count", overwritten<24, 0x10000001>},
        {"unknown-xid", stray_reply},
        {"xid-mismatch", damaged<other_rpc_xid>},
        {"no-rpc-message", damaged<no_rpc>},
        {"read-list", damaged<read_list>},
        {"write-overclaimed", damaged<write_overclaimed>},
        {"write-underclaimed", underclaimed},
        {"write-lengths-wrap", damaged<write_wraps>},
        {"write-extra-chunk", damaged<write_extra_chunk>},
        {"write-list-missing", damaged<write_missing>},
        {"reply-not-offered", damaged<reply_not_offered>},
        {"reply-overclaimed", damaged<reply_overclaimed>, Fault::reply_chunk},
        {"reply-length-wraps", damaged<reply_wraps>, Fault::reply_chunk},
        {"reply-chunk-missing", damaged<reply_missing>, Fault::reply_chunk},
        {"reply-chunk-empty", damaged<reply_empty>, Fault::reply_chunk},
        {"duplicate-reply", duplicate},
        {"oversized-send", oversized},
        {"err-chunk", error<err_chunk>},
        {"err-vers", error<err_vers, 2, 2>},
        {"invalidate-foreign-key", foreign_key},
        {"invalidate-other-call", key_of_another_call},
        {"write-beyond-chunk", overrun},
        {"read-from-write-chunk", read_write_chunk},
        {"reverse-call-unready", reverse_call},
        {"reverse-call-same-xid", reverse_call_same_xid},
        {"reply-in-write-chunk", reply_in_write_chunk},
        {"chunk-at-offered-length", unusual<offered_length>},
        {"small-trailing-word", unusual<trailing_word<60000>>},
        {"large-trailing-word", unusual<trailing_word<huge>>},
        {"other-handles", unusual<other_handles>},
        {"empty-chunks-not-offered", unusual<empty_chunks>},
        {"data-inline", data_inline},
        {"failed-read-keeps-chunk", failed_read},
    };
    return all;
}

} // namespace nfsrdma::peer
