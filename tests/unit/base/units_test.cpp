// SPDX-License-Identifier: GPL-2.0
#include "base/units.h"

#include "support/catch.h"

using namespace nfsrdma;

TEST_CASE("counts are decimal or hexadecimal, never octal", "[units]") {
    CHECK(parse_count("010") == 10U);
    CHECK(parse_count("0x68") == 104U);
    CHECK_FALSE(parse_count("0x"));
    CHECK_FALSE(parse_count("1k"));
}

TEST_CASE("approximations keep three digits", "[units]") {
    CHECK(approximate_size(1536) == "1.50KiB");
    CHECK(approximate_size(0) == "0B");
    CHECK(approximate_count(12345) == "12.3k");
    CHECK(approximate_time(0.00025) == "250us");
    CHECK(approximate_time(0.09999) == "100ms");
}

TEST_CASE("exact values take the largest unit that loses nothing", "[units]") {
    CHECK(format_size(1 << 20) == "1MiB");
    CHECK(format_size((1 << 20) + 1024) == "1025KiB");
    CHECK(format_size(1025) == "1025");
    CHECK(format_milliseconds(5000) == "5s");
    CHECK(format_milliseconds(1500) == "1500ms");
    CHECK(format_utc_time(86'400'250'999'999) == "1970-01-02T00:00:00.250Z");
}
