// SPDX-License-Identifier: GPL-2.0
// Finding the data in the reply to a READ.
#include <nfsrdma/read_reply.h>

#include "proto/random.h"
#include "support/catch.h"

using namespace nfsrdma::peer;

namespace {

Bytes accepted(const Bytes& verifier = "") {
    return words({7, 1, 0, 0}) + opaque(verifier) + words({0});
}

Bytes compound(uint32_t status, const Bytes& results) {
    return accepted() + words({status}) + opaque("tag") + words({3}) + results;
}

Bytes sequence() {
    return words({53, 0}) + Bytes(36, 's');
}

bool has_data(const Bytes& reply, uint32_t version) {
    nfsrdma_read_data data{};
    return nfsrdma_read_reply_locate(reply.data(), reply.size(), version, &data);
}

TEST_CASE("a READ's data follows its length word, whatever comes before and after", "[proto]") {
    const std::vector<std::pair<uint32_t, Bytes>> replies{
        {2, accepted() + words({0}) + Bytes(68, 'a') + words({5})},
        {3, accepted() + words({0, 0, 5, 1, 5})},
        {3, accepted(Bytes(37, 'v')) + words({0, 1}) + Bytes(84, 'a') + words({5, 0, 5})},
        {4, compound(0, words({22, 0, 25, 0, 1, 5}))},
        {4, compound(0, sequence() + words({22, 0, 25, 0, 1, 5}))},
        {4, compound(5, sequence() + words({22, 0, 25, 0, 1, 5}))},
    };
    for (const auto& [version, reply] : replies) {
        for (const Bytes& whole : {reply, reply + words({5, 5})}) {
            nfsrdma_read_data data{};
            REQUIRE(nfsrdma_read_reply_locate(whole.data(), whole.size(), version, &data));
            CHECK(data.position == reply.size());
            CHECK(data.length == 5);
        }
        for (size_t length = 0; length < reply.size(); length++) {
            CHECK(!has_data(reply.substr(0, length), version));
        }
    }
}

TEST_CASE("a READ that failed has no data", "[proto]") {
    const Bytes zeros(200, '\0');
    CHECK(!has_data(words({7, 1, 1}) + zeros, 3));
    CHECK(!has_data(words({7, 1, 0, 0, 0, 4, 0, 0, 2, 22, 0, 25}) + zeros, 4));
    CHECK(!has_data(words({7, 1, 0, 0, 0xffffffff}) + zeros, 3));
    CHECK(!has_data(accepted() + words({13}) + zeros, 2));
    CHECK(!has_data(accepted() + words({13}) + zeros, 3));
    CHECK(!has_data(compound(70, sequence() + words({22, 70, 25})) + zeros, 4));
    CHECK(!has_data(compound(13, sequence() + words({22, 0, 25, 13})) + zeros, 4));
    CHECK(!has_data(compound(0, sequence() + words({22, 0, 68})) + zeros, 4));
}

} // namespace
