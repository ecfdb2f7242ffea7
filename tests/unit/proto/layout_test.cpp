// SPDX-License-Identifier: GPL-2.0
// Putting a reduced call together again gives the call that was reduced.
#include <nfsrdma/layout.h>

#include "proto/random.h"
#include "support/catch.h"

using namespace nfsrdma::peer;

namespace {

struct Reduced {
    Bytes original;
    Bytes memory; // a segment's offset is an index here
    Message message;

    std::vector<ReadSegment> expose(Random& random, size_t position, const Bytes& data) {
        std::vector<ReadSegment> reads;
        size_t done = 0;
        for (uint32_t left = random.between(1, 6); left > 0; left--) {
            const uint32_t rest = data.size() - done;
            const uint32_t length = left == 1 ? rest : random.between(0, rest);
            memory += "gap";
            reads.push_back({static_cast<uint32_t>(position), {1, length, memory.size()}});
            memory += data.substr(done, length);
            done += length;
        }
        return reads;
    }
};

Reduced reduce(Random& random) {
    Reduced call;
    call.original = call.message.body = words({0, 0});
    for (uint32_t items = random.between(0, 4); items > 0; items--) {
        const Bytes between = random.bytes(size_t{4} * random.between(0, 5));
        const Bytes item = random.bytes(random.between(1, 50));
        call.message.body += between;
        call.original += between;
        const auto reads =
            call.expose(random, call.original.size(), random.one_in(2) ? item : pad(item));
        call.message.reads.insert(call.message.reads.end(), reads.begin(), reads.end());
        call.original += pad(item);
    }
    const Bytes tail = random.bytes(size_t{4} * random.between(0, 3));
    call.message.body += tail;
    call.original += tail;

    if (random.one_in(2)) {
        const auto reads = call.expose(random, 0, call.message.body);
        call.message.reads.insert(call.message.reads.begin(), reads.begin(), reads.end());
        call.message.procedure = rdma_nomsg;
        call.message.body.clear();
    }
    return call;
}

nfsrdma_verdict judge(Procedure type, const std::vector<ReadSegment>& reads,
                      uint32_t limit = 1 << 20) {
    const Message message{
        .procedure = type, .reads = reads, .body = Bytes(type == rdma_msg ? 40 : 0, 0)};
    const Bytes bytes = message.encode();
    nfsrdma_header header{};
    nfsrdma_layout layout{};
    REQUIRE(nfsrdma_header_decode(&header, bytes.data(), bytes.size()) == NFSRDMA_HEADER_OK);
    return nfsrdma_layout_init(&layout, &header, message.body.size(), limit);
}

ReadSegment at(uint32_t position, uint32_t length) {
    return {position, {1, length, 0}};
}

} // namespace

TEST_CASE("The extents rebuild the unreduced call", "[proto][layout]") {
    for (uint32_t seed = 1; seed <= 3000; seed++) {
        CAPTURE(seed);
        Random random(seed);
        const Reduced call = reduce(random);
        const Bytes bytes = call.message.encode();
        nfsrdma_header header{};
        nfsrdma_layout layout{};
        REQUIRE(nfsrdma_header_decode(&header, bytes.data(), bytes.size()) == NFSRDMA_HEADER_OK);
        const uint32_t body = call.message.body.size();
        REQUIRE(nfsrdma_layout_init(&layout, &header, body, call.original.size() - 1) ==
                NFSRDMA_HEADER_TOO_LARGE);
        REQUIRE(nfsrdma_layout_init(&layout, &header, body, call.original.size()) ==
                NFSRDMA_HEADER_OK);
        REQUIRE(layout.length == call.original.size());

        Bytes rebuilt;
        size_t read = 0;
        bool tiled = true;
        for (nfsrdma_extent extent{}; nfsrdma_layout_next(&layout, &extent);) {
            const nfsrdma_segment& source = extent.source;
            tiled = tiled && extent.position == rebuilt.size() && source.length > 0;
            if (extent.kind == NFSRDMA_EXTENT_PAD) {
                rebuilt.append(source.length, 0);
            } else if (extent.kind == NFSRDMA_EXTENT_INLINE) {
                rebuilt += call.message.body.substr(source.offset, source.length);
            } else {
                rebuilt += call.memory.substr(source.offset, source.length);
                read += source.length;
            }
        }
        REQUIRE(tiled);
        REQUIRE(rebuilt == call.original);
        REQUIRE(layout.read_bytes == read);
    }
}

TEST_CASE("Read chunks at impossible positions", "[proto][layout]") {
    constexpr nfsrdma_verdict bad = NFSRDMA_HEADER_BAD_POSITION;

    CHECK(judge(rdma_msg, {at(40, 9)}) == NFSRDMA_HEADER_OK);
    CHECK(judge(rdma_msg, {at(44, 9)}) == bad);
    CHECK(judge(rdma_msg, {at(0xfffffffc, 9)}) == bad);
    CHECK(judge(rdma_msg, {at(0, 9)}) == bad);
    CHECK(judge(rdma_msg, {at(4, 9)}) == bad);

    // The first chunk ends at 29, its padding at 32, and 20 inline bytes remain.
    CHECK(judge(rdma_msg, {at(20, 9), at(28, 4)}) == bad);
    CHECK(judge(rdma_msg, {at(20, 9), at(32, 4)}) == NFSRDMA_HEADER_OK);
    CHECK(judge(rdma_msg, {at(20, 9), at(52, 4)}) == NFSRDMA_HEADER_OK);
    CHECK(judge(rdma_msg, {at(20, 9), at(56, 4)}) == bad);

    CHECK(judge(rdma_nomsg, {at(8, 100)}) == bad);
    CHECK(judge(rdma_nomsg, {at(0, 40), at(44, 4)}) == bad);
}

TEST_CASE("Long calls with too little or too much in them", "[proto][layout]") {
    CHECK(judge(rdma_nomsg, {}) == NFSRDMA_HEADER_BAD_BODY);
    CHECK(judge(rdma_nomsg, {at(0, 0), at(0, 7)}) == NFSRDMA_HEADER_BAD_BODY);
    CHECK(judge(rdma_msg, {at(40, 0xffffffff)}, 0xffffffff) == NFSRDMA_HEADER_TOO_LARGE);
    CHECK(judge(rdma_msg, {at(40, 0xffffffd9)}) == NFSRDMA_HEADER_TOO_LARGE);
}
