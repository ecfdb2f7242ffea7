// SPDX-License-Identifier: GPL-2.0
// Random inputs for the property tests. A failure prints its seed, which alone reproduces it.
#pragma once

#include <random>

#include "wire/message.h"

namespace nfsrdma::peer {

class Random {
public:
    explicit Random(uint32_t seed) : engine_(seed) {}

    uint32_t word() { return engine_(); }
    uint32_t between(uint32_t low, uint32_t high) { return low + word() % (high - low + 1ULL); }
    bool one_in(uint32_t n) { return word() % n == 0; }

    uint32_t pick(std::initializer_list<uint32_t> values) {
        return values.begin()[word() % values.size()];
    }

    Bytes bytes(size_t length) {
        Bytes result(length, 0);
        for (char& byte : result) {
            byte = static_cast<char>(word());
        }
        return result;
    }

    Segment segment() {
        return {word(), one_in(8) ? 0 : between(1, 1 << 20), uint64_t{word()} << 31 | word()};
    }

    Chunk chunk() {
        Chunk result(between(0, 16));
        for (Segment& each : result) {
            each = segment();
        }
        return result;
    }

    // Well formed as far as the decoder can tell.
    Message message() {
        Message result{word(), 1, word(), pick({rdma_msg, rdma_nomsg})};
        uint32_t position = 0;
        for (uint32_t left = between(0, 20); left > 0; left--) {
            position += one_in(3) ? 4 * between(1, 1000) : 0;
            result.reads.push_back({position, segment()});
        }
        for (uint32_t left = between(0, 8); left > 0; left--) {
            result.writes.push_back(chunk());
        }
        if (one_in(2)) {
            result.reply = chunk();
        }
        if (result.procedure == rdma_msg) {
            result.body = words({result.xid, between(0, 1)}) + bytes(between(0, 40));
        }
        return result;
    }

private:
    std::mt19937 engine_;
};

} // namespace nfsrdma::peer
