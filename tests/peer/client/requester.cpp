// SPDX-License-Identifier: GPL-2.0
#include "client/requester.h"

#include <algorithm>
#include <utility>

#include "wire/nfs.h"

namespace nfsrdma::peer {
namespace {

std::string classify(const Bytes& sent, const Message& answer) {
    expect(answer.xid == word_at(sent, 0), "the answer has XID {:#x}, not {:#x}", answer.xid,
           word_at(sent, 0));
    if (answer.procedure != rdma_error) {
        const bool accepted =
            answer.procedure == rdma_nomsg || answer.body.substr(8, 16) == words({0, 0, 0, 0});
        return accepted ? "reply" : "rpc-error";
    }
    expect(answer.version == word_at(sent, 4), "RDMA_ERROR has version {}, the call had {}",
           answer.version, word_at(sent, 4));
    if (answer.body == words({err_vers, 1, 1})) {
        return "ERR_VERS";
    }
    expect(answer.body == words({err_chunk}), "a malformed RDMA_ERROR with {} bytes of body",
           answer.body.size());
    return "ERR_CHUNK";
}

} // namespace

Lengths spread(size_t total, size_t count) {
    Lengths lengths;
    for (size_t i = 0; i < count; i++) {
        lengths.push_back(total * (i + 1) / count - total * i / count);
    }
    return lengths;
}

Requester::Requester(const Address& server, const LinkOptions& options) : link_(server, options) {
    const PrivateData ours = PrivateData::find(options.private_data).value_or(PrivateData{});
    const PrivateData theirs =
        PrivateData::find(link_.remote_private_data()).value_or(PrivateData{});
    expect(theirs.flags <= PrivateData::remote_invalidation, "the server sets reserved flags");
    call_threshold_ = std::min(ours.send_size, theirs.receive_size);
    reply_threshold_ = std::min(ours.receive_size, theirs.send_size);
    may_invalidate_ = (ours.flags & PrivateData::remote_invalidation) != 0;
}

Chunk Requester::offer(const Lengths& lengths) {
    Chunk chunk;
    for (const uint32_t length : lengths) {
        chunk.push_back(link_.expose(Bytes(length, Link::filler)));
    }
    return chunk;
}

void Requester::add_read_chunk(Message& message, size_t position, const Bytes& data,
                               size_t segments) {
    size_t offset = 0;
    for (const uint32_t length : spread(data.size(), segments)) {
        message.reads.push_back(
            {static_cast<uint32_t>(position), link_.expose(data.substr(offset, length))});
        offset += length;
    }
}

Message Requester::prepare(const Bytes& call, const Shape& shape) {
    Message message{.xid = word_at(call, 0)};
    size_t done = 0;
    for (const Shape::Item& item : shape.reads) {
        const size_t found = call.find(opaque(item.data), done);
        expect(found != Bytes::npos, "the call does not hold the item to be reduced");
        const size_t position = found + 4;
        message.body += call.substr(done, position - done);
        add_read_chunk(message, position, item.with_padding ? pad(item.data) : item.data,
                       item.segments);
        done = position + padded(item.data.size());
    }
    message.body += call.substr(done);

    if (shape.position_zero > 0) {
        const std::vector<ReadSegment> others = std::exchange(message.reads, {});
        add_read_chunk(message, 0, std::exchange(message.body, {}), shape.position_zero);
        message.reads.insert(message.reads.end(), others.begin(), others.end());
        message.procedure = rdma_nomsg;
    }
    for (const Lengths& lengths : shape.writes) {
        message.writes.push_back(offer(lengths));
    }
    if (shape.reply) {
        message.reply = offer(*shape.reply);
    }
    return message;
}

std::optional<Answer> Requester::next() {
    const std::optional<Received> received = link_.receive();
    if (!received) {
        return std::nullopt;
    }
    expect(received->bytes.size() <= reply_threshold_,
           "a Send of {} bytes exceeds the threshold of {}", received->bytes.size(),
           reply_threshold_);
    expect(may_invalidate_ || !received->invalidated, "Send With Invalidate was not offered");
    Answer answer{.message = Message::decode(received->bytes),
                  .invalidated = received->invalidated};
    expect(answer.message.credits > 0, "the server grants no credit");
    expect(answer.message.reads.empty(), "a reply has a Read list");
    grant_ = answer.message.credits;
    return answer;
}

Bytes Requester::take_chunk(const Chunk& offered, const Chunk& returned) {
    expect(returned.size() == offered.size(), "{} segments were offered and {} returned",
           offered.size(), returned.size());
    Bytes data;
    bool ended = false;
    for (size_t i = 0; i < offered.size(); i++) {
        const uint32_t length = returned[i].length;
        expect(returned[i].handle == offered[i].handle && returned[i].offset == offered[i].offset,
               "segment {} is not echoed", i);
        expect(length <= offered[i].length, "segment {} grew from {} to {}", i, offered[i].length,
               length);
        expect(!ended || length == 0, "segment {} is used though an earlier one has room", i);
        ended = ended || length < offered[i].length;

        const Bytes contents = link_.contents(offered[i]);
        expect(contents.find_first_not_of(Link::filler, length) == Bytes::npos &&
                   link_.guards_intact(offered[i]),
               "segment {} was written beyond the {} bytes reported", i, length);
        data += contents.substr(0, length);
    }
    return data;
}

Answer Requester::collect(const Message& call, Answer answer) {
    const Message& reply = answer.message;
    const std::string kind = classify(call.encode(), reply);
    expect(reply.procedure != rdma_error, "the server answers {}", kind);
    expect(reply.writes.size() == call.writes.size(),
           "{} Write chunks were offered and {} returned", call.writes.size(), reply.writes.size());
    for (size_t i = 0; i < call.writes.size(); i++) {
        answer.written.push_back(take_chunk(call.writes[i], reply.writes[i]));
    }

    expect(call.reply || !reply.reply, "a Reply chunk is returned that was not offered");
    const Bytes long_reply = reply.reply ? take_chunk(*call.reply, *reply.reply) : Bytes();
    expect(reply.procedure == rdma_nomsg || long_reply.empty(), "RDMA_MSG uses the Reply chunk");
    answer.rpc = reply.procedure == rdma_nomsg ? long_reply : reply.body;
    expect(word_at(answer.rpc, 0) == reply.xid, "the header's XID is not the RPC reply's");
    return answer;
}

Answer Requester::exchange(const Message& call) {
    const Bytes bytes = call.encode();
    expect(bytes.size() <= call_threshold_,
           "the call of {} bytes exceeds the server's threshold of {}", bytes.size(),
           call_threshold_);
    link_.send(bytes);
    std::optional<Answer> answer = next();
    expect(answer.has_value(), "the server closed the connection ({})",
           ibv_wc_status_str(link_.first_error()));
    return collect(call, std::move(*answer));
}

void Requester::ping() {
    const Bytes reply = exchange(nfs::null()).rpc;
    expect(reply.substr(4) == words({nfs::direction_reply, 0, 0, 0, 0}), "a wrong reply to NULL");
}

std::string Requester::provoke(const Bytes& bytes) {
    link_.send(bytes);
    const std::optional<Answer> answer = next();
    if (!answer) {
        return "closed";
    }
    std::string kind = classify(bytes, answer->message);
    ping();
    return kind;
}

// An answer that is on its way would overtake one of the calls that follow.
std::string Requester::provoke_silence(const Bytes& bytes) {
    ping();
    link_.send(bytes);
    for (int round = 0; round < 4; round++) {
        const Message call = prepare(nfs::null());
        link_.send(call.encode());
        const std::optional<Answer> answer = next();
        if (!answer) {
            return "closed";
        }
        if (answer->message.xid != call.xid) {
            return classify(bytes, answer->message);
        }
    }
    return "dropped";
}

} // namespace nfsrdma::peer
