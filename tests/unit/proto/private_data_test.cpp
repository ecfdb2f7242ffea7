// SPDX-License-Identifier: GPL-2.0
#include <nfsrdma/private_data.h>

#include "proto/random.h"
#include "support/catch.h"

using namespace nfsrdma::peer;

namespace {

Bytes encode(const nfsrdma_offer& offer) {
    Bytes bytes(NFSRDMA_PRIVATE_DATA_SIZE, '?');
    bytes.resize(nfsrdma_offer_encode(&offer, bytes.data()));
    return bytes;
}

void check_defaults(const void* data, size_t length) {
    nfsrdma_offer offer{4096, 4096, true, true, true, true, 3, true, 9};
    CHECK_FALSE(nfsrdma_offer_decode(&offer, data, length));
    CHECK(offer.send_size == 1024);
    CHECK(offer.recv_size == 1024);
    CHECK_FALSE(offer.remote_invalidation);
    CHECK_FALSE(offer.is_nfsrdma);
    CHECK(offer.instance == 0);
}

} // namespace

TEST_CASE("Private data has the bytes of RFC 8797", "[proto][private-data]") {
    CHECK(encode({1024, 262144, true}) == words({0xf6ab0e18, 0x010100ff}));
    CHECK(encode({4096, 20480, false}) == words({0xf6ab0e18, 0x01000313}));
    CHECK(encode({4096, 4096, false, true, true, false, 9, false, 0x0102030405060708}) ==
          words({0xf6ab0e18, 0x01000303}) + "nfsr" + words({0x01090000, 0x01020304, 0x05060708}));
    CHECK(encode({4096, 4096, false, true, false, true}).substr(12, 4) == words({0x02000000}));
}

TEST_CASE("A claim or a key follows, with its proof", "[proto][private-data]") {
    nfsrdma_offer offer{.is_nfsrdma = true,
                        .has_claim = true,
                        .has_proof = true,
                        .claim = {192, 0, 2, 2},
                        .proof = 5};
    CHECK(encode(offer).substr(12) == words({0x28000000, 0, 0, 0xc0000202, 0, 0, 0, 0, 5}));
    offer = {.is_nfsrdma = true, .takes_announcements = true, .has_key = true, .key = {1, 2}};
    const Bytes bytes = encode(offer);
    CHECK(bytes.substr(12) == words({0x14000000, 0, 0, 0, 1, 0, 2, 0, 0}));

    nfsrdma_offer_decode(&offer, bytes.data(), bytes.size() - 1);
    CHECK((offer.takes_announcements && !offer.has_key));
}

TEST_CASE("A size is rounded down and kept in range", "[proto][private-data]") {
    CHECK(encode({0, 0xffffffff}) == encode({1024, 262144}));
    CHECK(encode({2047, 262145}) == encode({1024, 262144}));
}

TEST_CASE("An offer is found at any offset", "[proto][private-data]") {
    for (uint32_t seed = 1; seed <= 1000; seed++) {
        CAPTURE(seed);
        Random random(seed);
        nfsrdma_offer sent{1024 * random.between(1, 256), 1024 * random.between(1, 256),
                           random.one_in(2)};
        if (random.one_in(2)) {
            sent.is_nfsrdma = true;
            sent.inline_only = random.one_in(2);
            sent.takes_dropped = random.one_in(2);
            sent.reject_cause = random.word();
            sent.instance = uint64_t{random.word()} << 32 | random.word();
        }
        const Bytes bytes =
            random.bytes(seed % 40) + encode(sent) + random.bytes(random.between(0, 30));

        nfsrdma_offer got{};
        REQUIRE(nfsrdma_offer_decode(&got, bytes.data(), bytes.size()));
        REQUIRE(encode(got) == encode(sent));

        const PrivateData foreign = PrivateData::find(bytes).value();
        REQUIRE(foreign.send_size == sent.send_size);
        REQUIRE(foreign.receive_size == sent.recv_size);
        REQUIRE(foreign.flags == (sent.remote_invalidation ? 1 : 0));
    }
}

TEST_CASE("Without a whole version 1 offer the defaults hold", "[proto][private-data]") {
    const Bytes whole = PrivateData{4096, 4096, 1}.encode();
    for (size_t length = 0; length < whole.size(); length++) {
        check_defaults(whole.data(), length);
    }
    check_defaults(nullptr, 56);
    check_defaults(PrivateData{4096, 4096, 1, 2}.encode().data(), 8);
    check_defaults(Bytes(196, 0).data(), 196);
}

TEST_CASE("Reserved flags and a cut extension are ignored", "[proto][private-data]") {
    nfsrdma_offer offer{};
    REQUIRE(nfsrdma_offer_decode(&offer, PrivateData{4096, 8192, 0xfe}.encode().data(), 8));
    CHECK_FALSE(offer.remote_invalidation);
    CHECK(offer.recv_size == 8192);

    const Bytes ours = encode({4096, 4096, true, true, true, 0, 5});
    REQUIRE(nfsrdma_offer_decode(&offer, ours.data(), ours.size() - 1));
    CHECK_FALSE(offer.is_nfsrdma);
    CHECK(offer.instance == 0);
}
