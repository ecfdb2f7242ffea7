// SPDX-License-Identifier: GPL-2.0
#include "wire/message.h"

namespace nfsrdma::peer {
namespace {

constexpr uint32_t private_magic = 0xf6ab0e18;

Bytes encode_segment(const Segment& segment) {
    return words({segment.handle, segment.length}) + hyper(segment.offset);
}

Bytes encode_chunk(const Chunk& chunk) {
    Bytes bytes = words({1, static_cast<uint32_t>(chunk.size())});
    for (const Segment& segment : chunk) {
        bytes += encode_segment(segment);
    }
    return bytes;
}

Segment decode_segment(Reader& reader) {
    return {reader.word(), reader.word(), reader.hyper()};
}

Chunk decode_chunk(Reader& reader) {
    Chunk chunk;
    for (uint32_t left = reader.word(); left > 0; left--) {
        chunk.push_back(decode_segment(reader));
    }
    return chunk;
}

} // namespace

size_t length_of(const Chunk& chunk) {
    size_t length = 0;
    for (const Segment& segment : chunk) {
        length += segment.length;
    }
    return length;
}

Bytes Message::encode() const {
    Bytes bytes = words({xid, version, credits, procedure});
    if (procedure == rdma_error) {
        return bytes + body;
    }
    for (const ReadSegment& read : reads) {
        bytes += words({1, read.position}) + encode_segment(read.target);
    }
    bytes += words({0});
    for (const Chunk& chunk : writes) {
        bytes += encode_chunk(chunk);
    }
    bytes += words({0});
    bytes += reply ? encode_chunk(*reply) : words({0});
    return bytes + body;
}

Message Message::decode(const Bytes& bytes) {
    Reader reader(bytes);
    Message message{reader.word(), reader.word(), reader.word(), reader.word()};
    if (message.procedure != rdma_error) {
        expect(message.version == 1, "got a message of version {}", message.version);
        expect(message.procedure <= rdma_nomsg, "got a message of type {}", message.procedure);
        while (reader.boolean()) {
            message.reads.push_back({reader.word(), decode_segment(reader)});
        }
        while (reader.boolean()) {
            message.writes.push_back(decode_chunk(reader));
        }
        if (reader.boolean()) {
            message.reply = decode_chunk(reader);
        }
    }
    message.body = reader.rest();
    expect(message.procedure != rdma_nomsg || message.body.empty(),
           "RDMA_NOMSG is followed by {} bytes", message.body.size());
    return message;
}

Bytes PrivateData::encode() const {
    return words({private_magic}) + Bytes{static_cast<char>(version), static_cast<char>(flags),
                                          static_cast<char>(send_size / 1024 - 1),
                                          static_cast<char>(receive_size / 1024 - 1)};
}

std::optional<PrivateData> PrivateData::find(const Bytes& bytes) {
    const size_t start = bytes.find(words({private_magic}) + '\1');
    if (start == Bytes::npos || start + 8 > bytes.size()) {
        return std::nullopt;
    }
    const auto byte = [&](size_t index) { return static_cast<uint8_t>(bytes[start + index]); };
    return PrivateData{(byte(6) + 1U) * 1024, (byte(7) + 1U) * 1024, byte(5)};
}

} // namespace nfsrdma::peer
