// SPDX-License-Identifier: GPL-2.0
// Any private data gives sizes within the RFC's range, and an offer that survives a round trip.
#include <nfsrdma/private_data.h>

#include <initializer_list>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    nfsrdma_offer offer;
    memset(&offer, 0xa5, sizeof(offer));
    const bool found = nfsrdma_offer_decode(&offer, data, size);
    assert(found == (size >= 8 && memmem(data, size - 3, "\xf6\xab\x0e\x18\x01", 5) != nullptr));
    assert(found || (!offer.remote_invalidation && !offer.is_nfsrdma));
    for (const uint32_t bytes : {offer.send_size, offer.recv_size}) {
        assert(bytes % 1024 == 0 && bytes >= 1024 && bytes <= (found ? 256 << 10 : 1024));
    }

    uint8_t encoded[NFSRDMA_PRIVATE_DATA_SIZE];
    nfsrdma_offer again{};
    assert(nfsrdma_offer_decode(&again, encoded, nfsrdma_offer_encode(&offer, encoded)));
    assert(again.send_size == offer.send_size && again.recv_size == offer.recv_size);
    assert(again.remote_invalidation == offer.remote_invalidation);
    assert(again.is_nfsrdma == offer.is_nfsrdma && again.inline_only == offer.inline_only);
    assert(again.reject_cause == offer.reject_cause && again.instance == offer.instance);
    assert(again.has_claim == offer.has_claim && again.has_key == offer.has_key);
    assert(memcmp(again.claim, offer.claim, sizeof(offer.claim)) == 0);
    assert(memcmp(again.key, offer.key, sizeof(offer.key)) == 0 && again.proof == offer.proof);
    return 0;
}
