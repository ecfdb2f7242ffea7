// SPDX-License-Identifier: GPL-2.0
// Settings as module parameters and netlink take them.
#include <nfsrdma/values.h>

#include <string>

#include "support/catch.h"

namespace {

// The number, or the complaint.
std::string parse(nfsrdma_key key, const std::string& text,
                  nfsrdma_role role = NFSRDMA_ROLE_CLIENT) {
    __u64 value = 0;
    const char* fault = nfsrdma_value_parse(key, role, text.c_str(), &value);
    return fault != nullptr ? fault : std::to_string(value);
}

} // namespace

TEST_CASE("A mode goes by name or by its old number", "[proto][values]") {
    CHECK(parse(NFSRDMA_KEY_MEMREG, "inline") == parse(NFSRDMA_KEY_MEMREG, "0"));
    CHECK(parse(NFSRDMA_KEY_MEMREG, "FRWR\n") == "5");
    CHECK(parse(NFSRDMA_KEY_MEMREG, "physical") == "6");
    for (const char* removed : {"1", "2", "3", "4", "fmr"}) {
        CHECK_THAT(parse(NFSRDMA_KEY_MEMREG, removed), ContainsSubstring("use frwr"));
    }
    for (const char* unknown : {"", "7", "frwrx", "-1", "4294967301"}) {
        CHECK_THAT(parse(NFSRDMA_KEY_MEMREG, unknown), ContainsSubstring("must be auto"));
    }
}

TEST_CASE("Sizes and times take units, and never wrap", "[proto][values]") {
    for (const char* size : {"8192", "8k", "8KiB", " 8 kib "}) {
        CHECK(parse(NFSRDMA_KEY_INLINE, size) == "8192");
    }
    CHECK(parse(NFSRDMA_KEY_KEEPALIVE, "500ms") == "500");
    CHECK(parse(NFSRDMA_KEY_KEEPALIVE, "5s") == "5000");
    CHECK_THAT(parse(NFSRDMA_KEY_KEEPALIVE, "5"), ContainsSubstring("unit"));
    CHECK_THAT(parse(NFSRDMA_KEY_INLINE, "1500"), ContainsSubstring("KiB"));
    CHECK(parse(NFSRDMA_KEY_CREDITS, "18446744073709551617") == "too large");
    CHECK(parse(NFSRDMA_KEY_MEMORY_LIMIT, "16777217t", NFSRDMA_ROLE_SERVER) == "too large");
}

TEST_CASE("Every preset is valid, and every range is enforced", "[proto][values]") {
    for (unsigned key = 1; key < NFSRDMA_KEY_COUNT; key++) {
        const auto& info = *nfsrdma_key_info(key);
        for (const nfsrdma_role role : {NFSRDMA_ROLE_CLIENT, NFSRDMA_ROLE_SERVER}) {
            CAPTURE(info.name, role);
            const bool takes = nfsrdma_key_has_role(key, role) && info.type != NFSRDMA_TYPE_ADDRS;
            CHECK((nfsrdma_value_check(key, role, info.preset[role]) == nullptr) == takes);
            CHECK((nfsrdma_value_check(key, role, info.max) == nullptr) == takes);
            CHECK(nfsrdma_value_check(key, role, info.max + 1) != nullptr);
        }
    }
    CHECK(nfsrdma_key_info(0) == nullptr);
    CHECK(nfsrdma_key_info(NFSRDMA_KEY_COUNT) == nullptr);
}

TEST_CASE("Neither end can be set to do without RDMA Reads", "[proto][values]") {
    CHECK_THAT(parse(NFSRDMA_KEY_IRD, "0"), ContainsSubstring("at least one"));
    CHECK_THAT(parse(NFSRDMA_KEY_ORD, "0", NFSRDMA_ROLE_SERVER), ContainsSubstring("must be able"));
    CHECK(parse(NFSRDMA_KEY_ORD, "0") == "0");
}
