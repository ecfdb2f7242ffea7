// SPDX-License-Identifier: GPL-2.0
#include "base/address.h"

#include "support/catch.h"

using namespace nfsrdma;

TEST_CASE("a prefix holds the addresses of its own family only", "[address]") {
    const Prefix network = Prefix::parse("192.0.2.128/25");
    CHECK(network.contains(*Address::parse("192.0.2.255")));
    CHECK(network.contains(*Address::parse("::ffff:192.0.2.129")));
    CHECK_FALSE(network.contains(*Address::parse("192.0.2.127")));
    CHECK_FALSE(Prefix::parse("::/0").contains(*Address::parse("192.0.2.1")));
    CHECK_FALSE(network.contains(Prefix::parse("192.0.2.0/24")));
}

TEST_CASE("a bare address is a prefix of full length", "[address]") {
    CHECK(Prefix::parse("192.0.2.1").to_string() == "192.0.2.1/32");
    CHECK(Prefix::parse("[2001:DB8:0::1]").to_string() == "2001:db8::1/128");
}

TEST_CASE("a bad prefix is explained", "[address]") {
    CHECK_THROWS_WITH(Prefix::parse("192.0.2.7/24"), ContainsSubstring("write 192.0.2.0/24"));
    CHECK_THROWS_WITH(Prefix::parse("192.0.2.0/33"), ContainsSubstring("0 to 32"));
    CHECK_THROWS_WITH(Prefix::parse("filer"), ContainsSubstring("in numbers"));
}

TEST_CASE("addresses count on across bytes, and print with ports", "[address]") {
    CHECK(Address::parse("192.0.2.255")->next().to_string() == "192.0.3.0");
    CHECK(Endpoint{*Address::parse("fe80::1%eth0"), 2050}.to_string() == "[fe80::1]:2050");
}
