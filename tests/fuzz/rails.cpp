// SPDX-License-Identifier: GPL-2.0
// What a server sends about its rails: any announcement is bounded, and any answers end a check.
// The reply to a READ shares the check's reader.
#include <nfsrdma/announcement.h>
#include <nfsrdma/check.h>
#include <nfsrdma/read_reply.h>

#include <algorithm>
#include <vector>

#include "fuzz.h"

namespace {

// The first byte of each reply is its length in words.
void run_check(const uint8_t* data, size_t size) {
    nfsrdma_check check{.exports = {2, {{3, NFSRDMA_HANDLE_MAX}, {4, NFSRDMA_HANDLE_MAX}}}};
    nfsrdma_check_begin(&check, 1);
    for (unsigned calls = 0; check.step < NFSRDMA_CHECK_DONE; ++calls) {
        std::vector<uint8_t> call(NFSRDMA_CHECK_CALL_MAX);
        assert(calls < 9 && nfsrdma_check_call(&check, call.data()) % 4 == 0);
        const size_t length = size > 0 ? std::min(size_t{4} * *data, size - 1) : 0;
        const size_t start = size > 0 ? 1 : 0;
        const std::vector<uint8_t> reply(data + start, data + start + length);
        nfsrdma_check_reply(&check, reply.data(), length);
        data += start + length;
        size -= start + length;
    }
    assert(check.answers.found <= 3);
}

} // namespace

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    nfsrdma_announcement announcement;
    if (nfsrdma_announcement_decode(&announcement, data, size, 16)) {
        assert(announcement.count <= NFSRDMA_MAX_ANNOUNCED);
    }
    run_check(data, size);
    for (const uint32_t version : {2, 3, 4}) {
        nfsrdma_read_data found{};
        if (nfsrdma_read_reply_locate(data, size, version, &found)) {
            assert(found.position <= size && found.position % 4 == 0);
        }
    }
    return 0;
}
