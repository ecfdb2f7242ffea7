// SPDX-License-Identifier: GPL-2.0
// Whatever header is accepted encodes back to the same bytes, and its layout stays within the call.
#include <nfsrdma/layout.h>

#include "fuzz.h"

namespace {

constexpr uint32_t call_limit = (1 << 20) + 4096;

void encode_chunk(nfsrdma_encoder& encoder, const nfsrdma_chunk& chunk) {
    nfsrdma_segment segments[NFSRDMA_HEADER_MAX / NFSRDMA_SEGMENT_SIZE];
    uint64_t length = 0;
    for (uint32_t i = 0; i < chunk.count; i++) {
        nfsrdma_chunk_segment(&chunk, i, &segments[i]);
        assert(segments[i].offset + segments[i].length >= segments[i].offset);
        length += segments[i].length;
    }
    assert(length == chunk.length);
    assert(nfsrdma_chunk_answers(&chunk, segments, chunk.count));
    nfsrdma_encode_echo(&encoder, &chunk, chunk.length);
}

void check_round_trip(const nfsrdma_header& header, const uint8_t* data) {
    uint8_t buffer[NFSRDMA_HEADER_MAX];
    nfsrdma_encoder encoder{};
    nfsrdma_encode_begin(&encoder, buffer, sizeof(buffer), header.xid, header.credits,
                         static_cast<nfsrdma_proc>(header.proc));
    for (uint32_t i = 0; i < header.read_count; i++) {
        nfsrdma_segment segment{};
        const uint32_t position = nfsrdma_read_entry(&header, i, &segment);
        nfsrdma_encode_read(&encoder, position, &segment);
    }
    nfsrdma_encode_end_list(&encoder);
    for (uint32_t i = 0; i < header.write_count; i++) {
        encode_chunk(encoder, header.write[i]);
    }
    nfsrdma_encode_end_list(&encoder);
    if (header.has_reply) {
        encode_chunk(encoder, header.reply);
    } else {
        nfsrdma_encode_end_list(&encoder);
    }
    assert(encoder.length == header.size && memcmp(buffer, data, header.size) == 0);
}

bool was_offered(const nfsrdma_header& header, const nfsrdma_segment& wanted) {
    for (uint32_t i = 0; i < header.read_count; i++) {
        nfsrdma_segment offered{};
        nfsrdma_read_entry(&header, i, &offered);
        if (wanted.handle == offered.handle && wanted.offset >= offered.offset &&
            wanted.offset + wanted.length <= offered.offset + offered.length) {
            return true;
        }
    }
    return false;
}

void check_layout(const nfsrdma_header& header, uint32_t body) {
    nfsrdma_layout layout{};
    if (nfsrdma_layout_init(&layout, &header, body, call_limit) != NFSRDMA_HEADER_OK) {
        return;
    }
    uint64_t position = 0;
    uint64_t read = 0;
    uint64_t copied = 0;
    for (nfsrdma_extent extent{}; nfsrdma_layout_next(&layout, &extent);) {
        assert(extent.position == position && extent.source.length > 0);
        position += extent.source.length;
        if (extent.kind == NFSRDMA_EXTENT_READ) {
            assert(was_offered(header, extent.source));
            read += extent.source.length;
        } else if (extent.kind == NFSRDMA_EXTENT_INLINE) {
            assert(extent.source.offset == copied);
            copied += extent.source.length;
        } else {
            assert(extent.source.length < 4 && position % 4 == 0);
        }
    }
    assert(position == layout.length && position <= call_limit);
    assert(read == layout.read_bytes);
    assert(copied == (header.proc == NFSRDMA_MSG ? body : 0));
}

} // namespace

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    nfsrdma_header header;
    memset(&header, 0xa5, sizeof(header));
    if (nfsrdma_header_decode(&header, data, size) != NFSRDMA_HEADER_OK) {
        return 0;
    }
    assert(header.size <= size);
    if (header.proc != NFSRDMA_ERROR) {
        check_round_trip(header, data);
        check_layout(header, size - header.size);
    }
    return 0;
}
