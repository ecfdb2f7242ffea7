// SPDX-License-Identifier: GPL-2.0
#include "logic/admission.h"

#include "support/catch.h"

TEST_CASE("a request overtakes only a long queue, in turns, and if its client is impatient",
          "[admission]") {
    constexpr uint64_t long_wait = NFSRDMA_FRESH_REQUEST_MS + 1;
    CHECK(nfsrdma_admit_newest(false, long_wait, false));
    CHECK_FALSE(nfsrdma_admit_newest(false, long_wait - 1, false));
    CHECK_FALSE(nfsrdma_admit_newest(true, long_wait, false));
    CHECK_FALSE(nfsrdma_admit_newest(false, long_wait, true));
}
