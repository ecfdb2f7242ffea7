// SPDX-License-Identifier: GPL-2.0
#include <linux/genetlink.h>

#include "netlink/codec.h"
#include "netlink/generic_socket.h"
#include "netlink/peers.h"
#include "support/catch.h"

using namespace nfsrdma;
using namespace nfsrdma::netlink;

namespace {

constexpr unsigned from_the_future = 200;

// Has one connection of each role, and says which dumps it was asked for.
struct FakeClient {
    bool has_peers = true;
    std::string dumped;

    [[nodiscard]] std::optional<std::vector<Peer>> peers() const {
        return has_peers ? std::optional(std::vector<Peer>(1)) : std::nullopt;
    }
    std::vector<Connection> connections() {
        dumped += "all";
        return std::vector<Connection>(2);
    }
    std::vector<Connection> client_connections() {
        dumped += "the client's";
        return std::vector<Connection>(1);
    }
};

} // namespace

TEST_CASE("a rule survives encoding, empty lists and all", "[netlink]") {
    const Scope scope{NFSRDMA_ROLE_CLIENT, Prefix::parse("2001:db8::/32")};
    const Rule rule =
        parse_change(scope,
                     {"credits=8", "local-addrs=ib*,192.0.2.2,::1,198.51.100.0/24,2001:db8::/64",
                      GENERATE("remote-addrs=none", "remote-addrs=auto")},
                     false);
    Message message(1, NFSRDMA_CMD_POLICY_SET);
    encode_rule(message, rule);

    const Rule decoded = decode_rule(message.attributes());
    CHECK(decoded.scope == scope);
    CHECK(decoded.settings == rule.settings);
}

TEST_CASE("the largest rule fits the room kept for one", "[netlink]") {
    Rule rule{.scope = {NFSRDMA_ROLE_CLIENT, Prefix::parse("::1")}, .unset = 1};
    for (const Term& key : all_keys()) {
        rule.settings[key.number].addresses.assign(NFSRDMA_MAX_ADDRS,
                                                   std::string(NFSRDMA_MAX_NAME, 'x'));
    }
    Message message(1, NFSRDMA_CMD_POLICY_SET, 0, 2 * max_rule_size);
    encode_rule(message, rule);
    CHECK(message.size() <= max_rule_size);
}

TEST_CASE("a connection from an older or a newer module is still read", "[netlink]") {
    Message message(1, NFSRDMA_CMD_CONN_GET);
    message.put_u32(from_the_future, 1);
    message.put_u32(NFSRDMA_A_CONN_ID, 7);
    message.put_u16(NFSRDMA_A_CONN_CREDITS, 9);
    message.put_nest(NFSRDMA_A_CONN_PEER, [&] {
        message.put_bytes(NFSRDMA_A_ENDPOINT_ADDR, Address::parse("192.0.2.1")->bytes());
        message.put_u16(NFSRDMA_A_ENDPOINT_PORT, 2050);
    });
    message.put_nest(NFSRDMA_A_CONN_COUNTERS, [&] {
        message.put_flag(NFSRDMA_COUNTER_PAD);
        message.put_u64(NFSRDMA_COUNTER_RPCS, 1ULL << 40);
        message.put_u64(from_the_future, 1);
    });
    message.put_nest(NFSRDMA_A_CONN_LIMIT,
                     [&] { message.put_u32(NFSRDMA_A_LIMIT_KEY, from_the_future); });
    message.put_nest(NFSRDMA_A_CONN_LAST_ERROR,
                     [&] { message.put_u32(NFSRDMA_A_ERROR_CAUSE, from_the_future); });

    const Connection connection = decode_connection(message.attributes());
    CHECK(connection.id == 7);
    CHECK(connection.credits == 0);
    CHECK(connection.target.to_string() == "192.0.2.1:2050");
    CHECK_FALSE(connection.local);
    CHECK(connection.counters == std::map<unsigned, uint64_t>{{NFSRDMA_COUNTER_RPCS, 1ULL << 40}});
    CHECK(connection.limits.empty());
    CHECK_FALSE((connection.shared_receives || connection.unprivileged));
    REQUIRE(connection.last_error);
    CHECK(connection.last_error->is_fault());
    CHECK_FALSE(connection.last_error->xid);
}

TEST_CASE("a server connection is read in full, or in outline", "[netlink]") {
    Message message(1, NFSRDMA_CMD_CONN_GET);
    message.put_u32(NFSRDMA_A_CONN_ID, 7);
    message.put_u32(NFSRDMA_A_CONN_ROLE, NFSRDMA_ROLE_SERVER);
    message.put_u32(NFSRDMA_A_CONN_STATE, NFSRDMA_STATE_CONNECTED);
    message.put_flag(NFSRDMA_A_CONN_SHARED_RECEIVES);
    message.put_flag(NFSRDMA_A_CONN_UNPRIVILEGED);

    const Connection connection = decode_connection(message.attributes());
    CHECK((connection.shared_receives && connection.unprivileged));
    const Connection outline = decode_connection_outline(message.attributes());
    CHECK((outline.id == 7 && !outline.is_client() && outline.is_connected()));
}

TEST_CASE("a peer is read with what attributes it has", "[netlink]") {
    Message message(1, NFSRDMA_CMD_PEER_GET);
    CHECK_FALSE(decode_peer(message.attributes()).weight);

    message.put_u32(from_the_future, 1);
    message.put_nest(NFSRDMA_A_PEER_ADDRESS, [&] {
        message.put_bytes(NFSRDMA_A_ENDPOINT_ADDR, Address::parse("2001:db8::1")->bytes());
    });
    message.put_u32(NFSRDMA_A_PEER_CONNECTIONS, 4);
    message.put_u32(NFSRDMA_A_PEER_IN_FLIGHT, 9);
    message.put_nest(NFSRDMA_A_PEER_COUNTERS, [&] { message.put_u64(NFSRDMA_COUNTER_NFSD_US, 5); });
    message.put_u64(NFSRDMA_A_PEER_THROTTLED_US, 6);
    message.put_u32(NFSRDMA_A_PEER_WEIGHT, 2);
    message.put_u16(NFSRDMA_A_PEER_MAX_RPCS, 1);
    message.put_u64(NFSRDMA_A_PEER_MAX_BANDWIDTH, 1ULL << 40);
    message.put_flag(NFSRDMA_A_PEER_RESERVED_PORT);

    const Peer peer = decode_peer(message.attributes());
    CHECK(peer.address.to_string() == "2001:db8::1");
    CHECK((peer.role == NFSRDMA_ROLE_SERVER && peer.connections == 4 && peer.in_flight == 9));
    CHECK(peer.counters == Counters{{NFSRDMA_COUNTER_NFSD_US, 5}});
    CHECK((peer.throttled_us == 6U && peer.weight == 2U && peer.reserved_port == true));
    CHECK((!peer.max_rpcs && peer.max_bandwidth == 1ULL << 40));
}

TEST_CASE("peers are read from the connections only where they must be", "[netlink]") {
    const auto dumped = [](bool has_peers, const TransportModules& modules) {
        FakeClient client{has_peers};
        CHECK(sample_peers(client, modules).peers.size() == (has_peers ? 1U : 0U));
        return client.dumped;
    };
    CHECK(dumped(true, {.core = LoadedModule{}}).empty());
    CHECK(dumped(true, {.core = LoadedModule{}, .client = LoadedModule{}}) == "the client's");
    CHECK(dumped(true, {}) == "the client's"); // sysfs is hidden
    CHECK(dumped(false, {.core = LoadedModule{}}) == "all");
}

TEST_CASE("the running kernel's controller answers, and its refusals arrive", "[netlink]") {
    Socket socket;
    const std::optional<Family> controller = socket.find_family("nlctrl");
    REQUIRE(controller);
    CHECK(controller->id == GENL_ID_CTRL);
    CHECK(controller->groups.contains("notify"));
    CHECK_THROWS_AS(socket.request(Message(GENL_ID_CTRL, CTRL_CMD_GETFAMILY)), Refusal);
    CHECK(socket.find_family("nlctrl"));
}
