// SPDX-License-Identifier: GPL-2.0
// Origins, contradictions, remarks, dry runs and the last good configuration.
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "config/last_good.h"
#include "config/review.h"
#include "config/saved_tuning.h"
#include "report/tuning.h"
#include "support/catch.h"
#include "support/samples.h"
#include "support/temp_dir.h"

using namespace nfsrdma;

namespace {

const Scope client{NFSRDMA_ROLE_CLIENT};

Config config_of(const std::string& contents) {
    return parse_config({{"a.conf", contents}});
}

std::vector<Rule> policy_of(const Config& config) {
    std::vector<Rule> policy = builtin_rules();
    std::ranges::copy(config.rules(), std::back_inserter(policy));
    return policy;
}

Rule change_of(const std::string& words, bool reset = false) {
    return parse_change(client, split(words, " "), reset);
}

Connection connection_to(uint32_t id, const char* address, Role role = NFSRDMA_ROLE_CLIENT) {
    Connection connection = test::client_connection(id);
    connection.role = role;
    connection.target = test::endpoint(address, 20049);
    return connection;
}

} // namespace

TEST_CASE("the line that wins is named, with those that it overrides", "[rollout]") {
    const Config files = parse_config({{"fleet.conf", "[client]\ncredits = 64\nird = 4\n"},
                                       {"90-tune.conf", "\n[client]\ncredits = 8\n"}});
    const std::string shown = format_config_with_origins(files);
    CHECK_THAT(shown, ContainsSubstring("# 90-tune.conf:3, over 64 at fleet.conf:2\n"));
    CHECK(config_of(shown).policy == files.policy);

    const TuningReport report{.scope = client,
                              .policy = policy_after(policy_of(files), change_of("ird=2")),
                              .files = files};
    const std::string text = render_tuning(report);
    CHECK_THAT(text, ContainsSubstring("all peers at 90-tune.conf:3, over 64 at fleet.conf:2\n"));
    CHECK_THAT(text, ContainsSubstring("all peers; a reload sets 4 from fleet.conf:3\n"));
    const Json settings = tuning_json(report)["settings"];
    CHECK(settings["credits"]["origin"].get<std::string>() == "90-tune.conf:3");
    CHECK(settings["credits"]["lines"].size() == 2);
    CHECK(settings["ird"]["origin"].is_null());
}

TEST_CASE("saving names the lines that it overrides and that override it", "[rollout]") {
    const test::TempDir root;
    const std::string path = root.write("n.conf", "[client]\ncredits = 64\ntos = 8\n");
    const std::string later = root.write("n.conf.d/99.conf", "[client]\nird = 4\n");
    const TuningDraft draft(path, change_of("credits=8 ird=2 tos=8"));
    REQUIRE(draft.clashes.size() == 2);
    CHECK_THAT(draft.clashes[0], ContainsSubstring("90-tune.conf:4, over 64 at " + path + ":2"));
    CHECK(draft.clashes[1] == later + ":2 sets ird=4, which wins at the next reload");
    CHECK_FALSE(path_exists(draft.file.path));
}

TEST_CASE("a change may not put reconnect-min above reconnect-max", "[rollout]") {
    const auto policy = policy_of(config_of("[client 192.0.2.1]\nreconnect-min = 5s\n"
                                            "[client 192.0.2.2]\nreconnect-min = 2s\n"
                                            "reconnect-max = 1s\n"));
    CHECK_THROWS_WITH(
        require_consistent(policy, change_of("reconnect-min=11s")),
        ContainsSubstring("reconnect-min=11s is above reconnect-max=10s in [client]"));
    CHECK_THROWS_WITH(require_consistent(policy, change_of("reconnect-max=4s")),
                      ContainsSubstring("in [client 192.0.2.1/32]"));
    CHECK_NOTHROW(require_consistent(policy, change_of("reconnect-min=11s reconnect-max=11s")));
    CHECK_NOTHROW(require_consistent(builtin_rules(), change_of("reconnect-max=50ms")));
}

TEST_CASE("a file with a contradiction opens, and the line is named", "[rollout]") {
    const Config config =
        config_of("[client]\nreconnect-min = 5s\n[client 192.0.2.1]\nreconnect-max = 1s\n");
    CHECK_THAT(join(find_contradictions(config), "\n"),
               ContainsSubstring("a.conf:4: reconnect-min=5s is above reconnect-max=1s"));
    CHECK(find_contradictions(config).size() == 1);
}

TEST_CASE("rules that reach no connection get a remark", "[rollout]") {
    const Config config = config_of("[client]\ncredits = 8\n"
                                    "[server 192.0.2.0/24]\nweight = 2\n"
                                    "[server 192.0.1.0/24]\nweight = 3\n"
                                    "[server 10.0.0.0/8]\nallow = no\n");
    std::vector<Connection> connections;
    CHECK(remark_on_config(config, {connections, false}).empty());

    connections.push_back(connection_to(1, "192.0.2.7", NFSRDMA_ROLE_SERVER));
    const std::vector<std::string> remarks = remark_on_config(config, {connections, true});
    REQUIRE(remarks.size() == 2);
    CHECK_THAT(remarks[0], ContainsSubstring("a.conf:2: [client] is for mounts, and this machine"));
    CHECK_THAT(remarks[1], ContainsSubstring("a.conf:6: [server 192.0.1.0/24] matches none"));

    connections.push_back(connection_to(2, "192.0.2.1"));
    CHECK(remark_on_config(config, {connections, true}).size() == 1);
}

TEST_CASE("a dry run says what each connection would get, and when", "[rollout]") {
    const auto before =
        policy_of(config_of("[client]\nird = 4\n[client 192.0.2.2]\ncredits = 9\n"));
    std::vector<Connection> connections{
        connection_to(1, "192.0.2.1"), connection_to(2, "192.0.2.2"), connection_to(3, "192.0.2.3"),
        connection_to(4, "192.0.2.7", NFSRDMA_ROLE_SERVER)};
    connections[2].state = NFSRDMA_STATE_CLOSED;
    const auto dry_run = [&](const Rule& change) {
        const std::vector<Rule> after = policy_after(before, change);
        return render_tuning({.scope = client,
                              .policy = after,
                              .effects = find_effects(before, after, connections)});
    };
    CHECK_THAT(
        dry_run(change_of("credits=64 ird", true)),
        ContainsSubstring("# Dry run: nothing was changed.\n"
                          "# credits would go from 128 to 64 for connections 1, 3, at once.\n"
                          "# ird would go from 4 to 128 for connections 1, 2, at the next "
                          "connect.\n"
                          "# ird would go from 4 to 128 for connection 3, at once.\n"));
    CHECK_THAT(dry_run(change_of("credits=200")), ContainsSubstring("connection 1, at the next"));
    CHECK_THAT(dry_run(change_of("ird=4")), ContainsSubstring("No connection would"));
    CHECK_THROWS_AS(require_consent(policy_after(before, change_of("memreg=physical"))),
                    InputError);
}

TEST_CASE("bad files are replaced by the saved copy, or else by those without a fault",
          "[rollout]") {
    const test::TempDir root;
    const std::string path = root.write("n.conf", "[server]\nallow = no\n");
    root.write("n.conf.d/bad.conf", "[server]\nweight = 2\nwieght = 3\n");
    const LastGood last_good(root.path() + "/copy");
    CHECK(format_config(last_good.substitute(path).value().config) == "[server]\nallow = no\n");
    CHECK_FALSE(LastGood("").substitute(path));

    const Config good = config_of("[client 192.0.2.1]\nremote-addrs = 198.51.100.1\n"
                                  "[metrics]\nlisten = 9655\nmax-peers = 7\n");
    last_good.save(good);
    CHECK(last_good.substitute(path).value().config.policy == good.policy);
    CHECK(last_good.substitute(path).value().config.metrics == good.metrics);

    root.write("copy", "damaged");
    root.write("n.conf", "damaged");
    CHECK_FALSE(last_good.substitute(path));
}
