// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "diagnosis/support.h"
#include "policy/host_names.h"
#include "policy/local_addrs.h"
#include "policy/rule.h"
#include "support/catch.h"

using namespace nfsrdma;

namespace {

const Scope client{NFSRDMA_ROLE_CLIENT};
const Scope server{NFSRDMA_ROLE_SERVER};

Scope peer(const char* prefix) {
    return {NFSRDMA_ROLE_CLIENT, Prefix::parse(prefix)};
}

Rule credits_rule(const Scope& scope, uint64_t credits, unsigned source) {
    return {scope, {{NFSRDMA_KEY_CREDITS, {credits}}}, source};
}

std::string read_back(unsigned key, const char* text) {
    return format_value(key, parse_value(key, peer("192.0.2.1"), text));
}

} // namespace

TEST_CASE("every key's default is shown as text that reads back", "[policy]") {
    for (const Rule& rule : builtin_rules()) {
        for (const auto& [key, value] : rule.settings) {
            CAPTURE(key_name(key));
            CHECK(parse_value(key, rule.scope, format_value(key, value)) == value);
        }
    }
}

TEST_CASE("a key is found however it is spelled, and a slip gets a suggestion", "[policy]") {
    CHECK(parse_key("Ack_Timeout", client) == NFSRDMA_KEY_ACK_TIMEOUT);
    CHECK(parse_key("mr pages", client) == NFSRDMA_KEY_MR_PAGES);
    CHECK_THROWS_WITH(parse_key("creds", client), ContainsSubstring("did you mean 'credits'"));
    CHECK_THROWS_WITH(parse_key("throughput", client), ContainsSubstring("the keys are memreg, "));
    CHECK_THROWS_WITH(parse_key("\x1b[2J", client), ContainsSubstring("'\\x1b[2J'"));
}

TEST_CASE("a key in the wrong scope is sent to the right one", "[policy]") {
    CHECK_THROWS_WITH(parse_key("memreg", server), ContainsSubstring("without --server"));
    CHECK_THROWS_WITH(parse_key("memory-limit", client), ContainsSubstring("with --server"));
    CHECK_THROWS_WITH(parse_change(client, {"remote-addrs=192.0.2.9"}, false),
                      ContainsSubstring("--peer"));
    CHECK_NOTHROW(parse_change(client, {"remote-addrs=none"}, false));
    CHECK_THROWS_WITH(parse_key("memory-limit", {NFSRDMA_ROLE_SERVER, Prefix::parse("::/0")}),
                      ContainsSubstring("leave out the address"));
}

TEST_CASE("a bad value is answered with the good ones", "[policy]") {
    CHECK_THROWS_WITH(read_back(NFSRDMA_KEY_INLINE, "1M"),
                      ContainsSubstring("1KiB to 256KiB, or auto"));
    CHECK_THROWS_WITH(read_back(NFSRDMA_KEY_KEEPALIVE, "5"), ContainsSubstring("unit"));
    CHECK_THROWS_WITH(read_back(NFSRDMA_KEY_MEMREG, "4"), ContainsSubstring("use frwr"));
    CHECK(read_back(NFSRDMA_KEY_MEMREG, "5") == "frwr");
}

TEST_CASE("address lists take ranges, and names that suit their end", "[policy]") {
    const unsigned remote = NFSRDMA_KEY_REMOTE_ADDRS;
    const unsigned local = NFSRDMA_KEY_LOCAL_ADDRS;
    CHECK(read_back(remote, "192.0.2.255 - 192.0.3.1") == "192.0.2.255,192.0.3.0,192.0.3.1");
    CHECK(read_back(remote, "192.0.2.1-2, 192.0.2.2 2001:DB8::f-10") ==
          "192.0.2.1,192.0.2.2,2001:db8::f,2001:db8::10");
    CHECK(read_back(local, "ib0.8001, br-rdma,192.0.2.2") == "ib0.8001,br-rdma,192.0.2.2");
    CHECK(read_back(local, "None") == "none");

    CHECK(read_back(local, "192.0.2.0/24,mlx5_*,ib?,2001:db8::2/128") ==
          "192.0.2.0/24,mlx5_*,ib?,2001:db8::2");
    CHECK(read_back(remote, "nfs-b.example.org,192.0.2.9") == "nfs-b.example.org,192.0.2.9");
    CHECK(read_back(remote, "Auto") == "auto");

    CHECK_THROWS_WITH(read_back(remote, "192.0.2.0/24"), ContainsSubstring("neither"));
    CHECK_THROWS_WITH(read_back(remote, "192.0.2.256"), ContainsSubstring("neither"));
    CHECK_THROWS_WITH(read_back(remote, "auto,192.0.2.9"), ContainsSubstring("neither"));
    CHECK_THROWS_WITH(read_back(local, "192.0.2.256"), ContainsSubstring("neither"));
    CHECK_THROWS(read_back(local, "192.0.2.1/24"));
    CHECK_THROWS_WITH(read_back(remote, "192.0.2.9-1"), ContainsSubstring("rising range"));
    CHECK_THROWS_WITH(read_back(remote, "192.0.2.1-::1"), ContainsSubstring("rising range"));
    CHECK_NOTHROW(read_back(remote, "192.0.2.1-64"));
    CHECK_THROWS_WITH(read_back(remote, "192.0.2.1-65"), ContainsSubstring("at most 64"));
    CHECK_THROWS_WITH(read_back(remote, "::-ffff::"), ContainsSubstring("at most 64"));
}

TEST_CASE("the strongest layer wins, and among peer rules the longest prefix", "[policy]") {
    std::vector<Rule> rules = builtin_rules();
    rules.push_back(credits_rule(peer("192.0.2.0/28"), 4, NFSRDMA_SOURCE_PEER));
    rules.push_back(credits_rule(peer("192.0.2.0/24"), 8, NFSRDMA_SOURCE_PEER));
    rules.push_back(credits_rule(client, 16, NFSRDMA_SOURCE_DEFAULT));
    rules.push_back(credits_rule(client, 32, NFSRDMA_SOURCE_MODULE));
    const auto credits = [&](const Scope& scope) {
        return resolve_policy(rules, scope).at(NFSRDMA_KEY_CREDITS).value.number;
    };
    CHECK(credits(peer("192.0.2.1")) == 4);
    CHECK(credits(peer("192.0.2.16")) == 8);
    CHECK(credits(peer("192.0.2.0/25")) == 8);
    CHECK(credits(peer("2001:db8::1")) == 16);
    CHECK(credits(client) == 16);
    CHECK(resolve_policy(rules, server).at(NFSRDMA_KEY_CREDITS).source == NFSRDMA_SOURCE_BUILTIN);
}

TEST_CASE("the words of tune become one change", "[policy]") {
    CHECK(parse_change(client, {"credits=8"}, false).unset == 0);
    CHECK(parse_change(client, {"credits=8"}, true).unset == UINT32_MAX);
    CHECK(parse_change(client, {"ird", "credits=8"}, true).unset == key_bit(NFSRDMA_KEY_IRD));
    CHECK_THROWS_WITH(parse_change(client, {"credits", "=", "8"}, false),
                      ContainsSubstring("without blanks"));
    CHECK_THROWS_WITH(parse_change(client, {"ird=1", "IRD=2"}, false),
                      ContainsSubstring("two values"));
}

TEST_CASE("keys that an older module lacks are set aside", "[policy]") {
    std::vector<Rule> rules{parse_change(client, {"credits=8", "tos=32"}, false)};
    CHECK(drop_unknown_keys(rules, key_bit(NFSRDMA_KEY_CREDITS)) == key_bit(NFSRDMA_KEY_TOS));
    CHECK(rules.front().settings == Settings{{NFSRDMA_KEY_CREDITS, {8}}});
}

TEST_CASE("a local address that matches nothing gets the nearest that does", "[policy]") {
    const LocalNetwork network = test::two_rails();
    CHECK(describe_unmatched(
              {"eth0", "198.51.100.2", "rdma1", "rdma*", "e?h1", "192.0.2.0/25", "eth11", "mlx5_0"},
              network.interfaces, network.adapters) ==
          std::vector<std::string>{
              "'eth11' matches no address of this machine; did you mean eth1?",
              "'mlx5_0' matches no address of this machine; its RDMA interfaces are eth0, eth1"});
}

TEST_CASE("host names become addresses of the rule's family, or are named", "[policy]") {
    std::vector<Rule> rules{parse_change(
        peer("192.0.2.1"), {"remote-addrs=gone,both,192.0.2.3,six,silent,later"}, false)};
    std::vector<std::string> asked;
    const auto failures = resolve_host_names(rules, [&](const std::string& name) {
        asked.push_back(name);
        if (name == "gone") {
            throw InputError("no 'gone'");
        }
        if (name == "silent") {
            throw Error("no answer for 'silent'");
        }
        std::vector addresses{Address::parse("2001:db8::1").value()};
        if (name == "both") {
            addresses.push_back(Address::parse("192.0.2.3").value());
            addresses.push_back(Address::parse("192.0.2.4").value());
        }
        return addresses;
    });
    CHECK(join(rules[0].settings[NFSRDMA_KEY_REMOTE_ADDRS].addresses, ",") ==
          "192.0.2.3,192.0.2.4");
    CHECK(join(asked, ",") == "gone,both,six,silent");
    REQUIRE(failures.size() == 4);
    CHECK_THAT(failures[1], ContainsSubstring("'six' has no IPv4 address"));
    CHECK_THAT(failures[3], ContainsSubstring("'later'"));
}

TEST_CASE("a server's rule for some clients takes the keys for peers", "[policy]") {
    const Scope some{NFSRDMA_ROLE_SERVER, Prefix::parse("10.0.0.0/8")};
    const Rule rule =
        parse_change(some,
                     {"allow=no", "weight=4", "max-rpcs=500", "max-bandwidth=8g",
                      "max-connections=off", "reserved-port=Required", "shared-receives=no"},
                     false);
    std::vector<std::string> shown;
    for (const auto& [key, value] : rule.settings) {
        shown.push_back(format_value(key, value));
        CHECK_THROWS_WITH(parse_key(key_name(key), client), ContainsSubstring("with --server"));
    }
    CHECK(join(shown, " ") == "no 4 500 8GiB off required no");

    const auto check_refused = [&](const char* word, const char* reason) {
        CHECK_THROWS_WITH(parse_change(some, {word}, false), ContainsSubstring(reason));
    };
    check_refused("allow=maybe", "yes or no");
    check_refused("weight=0", "1 to 1000");
    check_refused("max-rpcs=-1", "1 to 10000000, or off");
    check_refused("max-bandwidth=1k", "128KiB to 1TiB, or off");
    CHECK_THROWS_WITH(parse_change(some, {"reserved-port=1"}, false),
                      "reserved-port=1: must be auto, required or ignored");
}
