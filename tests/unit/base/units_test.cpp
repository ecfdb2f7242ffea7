#include "base/units.h"

#include "support/catch.h"

using namespace nfsrdma;

TEST_CASE("sizes are read in every usual spelling", "[units]") {
    for (const char* text : {"8192", "8k", "8K", "8KiB", "8 kib", " 8kB ", "08192", "8192B"}) {
        CAPTURE(text);
        CHECK(parse_size(text) == 8192U);
    }
    CHECK(parse_size("1.5M") == 1572864U);
}

TEST_CASE("a doubtful size is refused, not guessed at", "[units]") {
    for (const char* text : {"", "k", ".k", "-1", "8x", "8 k b", "8,192", "4.000", "1.1k", "1.2.3k",
                             "18446744073709551616", "16777216T"}) {
        CAPTURE(text);
        CHECK_FALSE(parse_size(text));
    }
}

TEST_CASE("times need a unit unless they are zero", "[units]") {
    CHECK(parse_milliseconds("500ms") == 500U);
    CHECK(parse_milliseconds("5 S") == 5000U);
    CHECK(parse_milliseconds("0.25s") == 250U);
    CHECK(parse_milliseconds("2min") == 120000U);
    CHECK(parse_milliseconds("0") == 0U);
    CHECK_FALSE(parse_milliseconds("5"));
    CHECK_FALSE(parse_milliseconds("0.0005s"));
}

TEST_CASE("counts are decimal or hexadecimal, never octal", "[units]") {
    CHECK(parse_count("010") == 10U);
    CHECK(parse_count("0x68") == 104U);
    CHECK_FALSE(parse_count("0x"));
    CHECK_FALSE(parse_count("1k"));
}

TEST_CASE("what is formatted exactly reads back", "[units]") {
    for (const uint64_t value : {0UL, 1UL, 1000UL, 1024UL, 1025UL, 3UL << 20, 1UL << 50, UINT64_MAX}) {
        CHECK(parse_size(format_size(value)) == value);
        CHECK(parse_milliseconds(format_milliseconds(value)) == value);
    }
    CHECK(format_size(1 << 20) == "1MiB");
}

TEST_CASE("approximations keep three digits", "[units]") {
    CHECK(approximate_size(1536) == "1.50KiB");
    CHECK(approximate_size(0) == "0B");
    CHECK(approximate_count(12345) == "12.3k");
    CHECK(approximate_time(0.00025) == "250us");
    CHECK(approximate_time(0.09999) == "100ms");
}
