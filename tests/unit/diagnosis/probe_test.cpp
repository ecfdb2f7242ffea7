// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>

#include <cerrno>
#include <cstring>

#include "diagnosis/support.h"
#include "probe/long_reply.h"
#include "probe/null_call.h"
#include "probe/paths.h"

namespace nfsrdma::test {
namespace {

using Kind = ProbeFailure::Kind;
using Words = std::vector<uint32_t>;

std::vector<uint8_t> wire(Words words) {
    std::transform(words.begin(), words.end(), words.begin(), htonl);
    std::vector<uint8_t> bytes(words.size() * 4);
    std::copy_n(reinterpret_cast<const uint8_t*>(words.data()), bytes.size(), bytes.begin());
    return bytes;
}

Diagnosis judge(const std::vector<ProbeResult>& results,
                const LocalNetwork& network = two_rails()) {
    Diagnosis diagnosis;
    judge_probes(results, network, diagnosis);
    diagnosis.findings = arrange(diagnosis.findings);
    return diagnosis;
}

ProbeResult failed(Stage stage, Kind kind, int code = 0) {
    return probe_until(stage, ProbeFailure{.kind = kind, .text = "it failed", .code = code});
}

TEST_CASE("a NULL call has the bytes that the RFCs give", "[probe]") {
    std::vector<uint8_t> message(smallest_message + 4, 0xff);
    encode_inline_call(message, 7);
    CHECK(message == wire({7, 1, 128, 0, 0, 0, 0, 7, 0, 2, 100003, 3, 0, 0, 0, 0, 0, 0}));
    message.resize(encode_long_call(message, 7, {0xabc, 8192, 0x100000002}));
    CHECK(message == wire({7, 1, 128, 1, 1, 0, 0xabc, 8192, 1, 2, 0, 0, 0}));
}

TEST_CASE("a reply is believed only if it is sound", "[probe]") {
    const Words good{7, 1, 32, 0, 0, 0, 0, 7, 1, 0, 0, 0, 0};
    const auto with = [&](size_t index, uint32_t value) {
        Words words = good;
        words.at(index) = value;
        return decode_null_reply(wire(words), 7);
    };
    CHECK(with(0, 7).fault.empty());
    CHECK(with(0, 7).credits == 32);
    CHECK(with(12, 2).fault.empty());
    CHECK_THAT(with(12, 2).refusal, ContainsSubstring("NFSv3"));
    CHECK_THAT(with(9, 1).refusal, ContainsSubstring("denies"));

    CHECK_THAT(decode_null_reply(wire(good), 8).fault, ContainsSubstring("XID"));
    CHECK_THAT(with(1, 2).fault, ContainsSubstring("header is bad"));
    CHECK_THAT(with(2, 0).fault, ContainsSubstring("no credits"));
    CHECK_THAT(with(8, 0).fault, ContainsSubstring("a call in place"));
    CHECK_THAT(with(11, UINT32_MAX).fault, ContainsSubstring("cut short"));
    CHECK_THAT(with(12, 1).fault, ContainsSubstring("not NFS"));
    CHECK_THAT(decode_null_reply(wire({7, 1, 32, 4, 1, 2, 2}), 7).fault,
               ContainsSubstring("ERR_VERS"));
    CHECK_THAT(decode_null_reply(wire({7, 1, 32, 4, 2}), 7).fault, ContainsSubstring("ERR_CHUNK"));
    const std::vector<uint8_t> bytes = wire(good);
    for (size_t length = 0; length < bytes.size(); length++) {
        CHECK_FALSE(decode_null_reply(std::span(bytes).first(length), 7).fault.empty());
    }
}

TEST_CASE("a long reply is asked for with a short call", "[probe]") {
    std::vector<uint8_t> message(size_t{NFSRDMA_INLINE_MIN} * 2);
    const nfsrdma_segment sink{0xabc, 8192, 2};
    CHECK(encode_reply_request(message, 7, {ReplyRequest::Kind::compound, 1000}, sink) <=
          NFSRDMA_INLINE_MIN);
    message.resize(encode_reply_request(message, 7, {ReplyRequest::Kind::filler, 512}, sink));
    CHECK(message ==
          wire({7, 1, 128, 0, 0, 1, 1, 0xabc, 512, 0, 2, 0, 0, 7, 0, 2, 100003, 3, 0, 0, 0, 0, 0}));
}

TEST_CASE("a long reply counts for what the server wrote", "[probe]") {
    const std::vector<uint8_t> sink(8192);
    const auto filled = [&](uint32_t length) {
        return decode_long_reply(
            wire({7, 1, 32, 0, 0, 1, 1, 0xabc, length, 0, 2, 0, 0, 7, 1, 0, 0, 0, 0}), 7, sink);
    };
    CHECK(filled(8192).data.size() == 8192);
    CHECK(filled(0).fault.empty());
    CHECK(filled(0).data.empty());
    CHECK_THAT(filled(8193).fault, ContainsSubstring("more bytes"));
    CHECK(decode_long_reply(wire({7, 1, 32, 1, 0, 0, 1, 1, 0xabc, 5000, 0, 2}), 7, sink)
              .data.size() == 5000);

    CHECK(compound_refusal(wire({7, 1, 0, 0, 0, 0, 0})).empty());
    CHECK_THAT(compound_refusal(wire({7, 1, 1, 1, 1})), ContainsSubstring("exports nothing"));
    CHECK_THAT(compound_refusal(wire({7, 1, 0, 0, 0, 2, 3, 3})), ContainsSubstring("NFSv4.0"));
    CHECK_THAT(compound_refusal(wire({7, 1, 0, 0, 0, 0, 10021})), ContainsSubstring("NFSv4.0"));
    CHECK_THAT(compound_refusal(wire({7, 1, 0, 0, 0, 0, 2})), ContainsSubstring("NFS error 2"));
    CHECK_THAT(compound_refusal(wire({7, 1})), ContainsSubstring("does not take"));
}

TEST_CASE("a route that fails is told from a port that is down and a host that is", "[probe]") {
    ProbeResult result = failed(Stage::route, Kind::unresolved, ETIMEDOUT);
    result.tcp_answers = false;
    CHECK(outline(judge({result})) == "error peer-silent");
    CHECK(outline(judge({result}, {})) == "error no-rdma-route");

    LocalNetwork network = two_rails();
    network.adapters[1].ports[0].state = "down";
    CHECK(outline(judge({result}, network)) == "error peer-silent");
    network.adapters[0].ports[0].state = "down";
    CHECK(outline(judge({result}, network)) == "error port-down");

    // With eth0 down, the default route takes over.
    result.route.interface = "wlan0";
    CHECK(outline(judge({result}, network)) == "error port-down");
    CHECK_THAT(text_of(judge({result})),
               ContainsSubstring("leaves by wlan0, which has no RDMA device"));
    result.route = {.error = ENETUNREACH};
    CHECK(outline(judge({result})) == "error no-rdma-route");
}

TEST_CASE("a connection that fails gets its cause", "[probe]") {
    ProbeResult silent = failed(Stage::connect, Kind::no_answer, ETIMEDOUT);
    silent.tcp_answers = true;
    CHECK(outline(judge({silent})) == "error rdma-blocked");

    ProbeResult rejected = failed(Stage::connect, Kind::rejected, 8);
    rejected.rejecting_ports = {2050};
    CHECK(outline(judge({rejected})) == "error no-listener");
    rejected.accepting_ports = {20049};
    CHECK(outline(judge({rejected})) == "error wrong-port");
    CHECK_THAT(text_of(judge({rejected})), ContainsSubstring("Mount with port=20049"));
    rejected.steps[0].failure->server_cause = NFSRDMA_CAUSE_MEMORY_LIMIT;
    CHECK(outline(judge({rejected})) == "error memory-limit");
    rejected.steps[0].failure->server_cause = NFSRDMA_CAUSE_NOT_ALLOWED;
    CHECK(outline(judge({rejected})) == "error not-allowed");
    CHECK_THAT(text_of(judge({rejected})), ContainsSubstring("allow=no or max-connections"));

    ProbeResult one_port = passed_probe();
    one_port.target.port.reset();
    one_port.rejecting_ports = {20049};
    CHECK(outline(judge({one_port})) == "info wrong-port");
    CHECK_THAT(text_of(judge({one_port})),
               ContainsSubstring("not tested: large packets from server to client"));
}

TEST_CASE("a call that fails gets its cause", "[probe]") {
    struct Case {
        ProbeResult result;
        bool small_call_passes;
        const char* findings;
    };
    ProbeResult small_inline = failed(Stage::long_call, Kind::disconnected);
    small_inline.largest_passed = 1024;
    ProbeResult past_mtu = failed(Stage::sizes, Kind::no_answer);
    past_mtu.largest_passed = 4096;
    ProbeResult reply_past_mtu = failed(Stage::long_reply, Kind::no_reply);
    reply_past_mtu.largest_reply = 4096;
    const std::vector<Case> cases{
        {failed(Stage::null_call, Kind::disconnected), false, "error dies-on-first-rpc"},
        {failed(Stage::null_call, Kind::completion, 9), false, "error dies-on-first-rpc"},
        {failed(Stage::null_call, Kind::completion, 12), false, "error rdma-blocked"},
        {failed(Stage::null_call, Kind::no_reply), false, "error rpc-timeout"},
        {failed(Stage::null_call, Kind::bad_reply), false, "error protocol-error"},
        {failed(Stage::sizes, Kind::completion, 12), true, "error path-mtu"},
        {failed(Stage::sizes, Kind::no_answer), true, "error path-mtu"},
        {failed(Stage::sizes, Kind::no_answer), false, "error retry-exceeded"},
        {past_mtu, true, "error retry-exceeded"},
        {failed(Stage::sizes, Kind::completion, 9), true, "error message-too-long"},
        {failed(Stage::long_call, Kind::disconnected), true, "error protocol-error"},
        {small_inline, true, "error path-mtu"},
        {failed(Stage::latency, Kind::disconnected), true, "error peer-closed"},
        {failed(Stage::long_reply, Kind::no_reply), true, "error path-mtu"},
        {failed(Stage::long_reply, Kind::disconnected), true, "error path-mtu"},
        {failed(Stage::long_reply, Kind::no_reply), false, "error rpc-timeout"},
        {failed(Stage::long_reply, Kind::bad_reply), true, "error protocol-error"},
        {reply_past_mtu, true, "error rpc-timeout"},
        {failed(Stage::to_server, Kind::completion, 12), false, "error retry-exceeded"},
        {failed(Stage::to_client, Kind::rejected, 28), false, ""},
    };
    for (Case one : cases) {
        INFO(render_steps(one.result, 0));
        one.result.small_call_still_passes = one.small_call_passes;
        CHECK(outline(judge({one.result})) == one.findings);
    }
}

TEST_CASE("a probe that could not try blames nobody", "[probe]") {
    for (const ProbeResult& result :
         {failed(Stage::route, Kind::local, EACCES), failed(Stage::connect, Kind::local, ENOMEM),
          failed(Stage::sizes, Kind::out_of_time)}) {
        CHECK(outline(judge({result})).empty());
        CHECK_THAT(text_of(judge({result})), ContainsSubstring("192.0.2.1 could not be tested"));
    }
}

TEST_CASE("the paths to a server must lead to one server", "[probe]") {
    std::vector<ProbeResult> paths{passed_probe(), passed_probe()};
    paths[1].target.remote = address("198.51.100.1");
    CHECK_THAT(text_of(judge(paths)), ContainsSubstring("unverified"));
    paths[0].offer = paths[1].offer = nfsrdma_offer{.is_nfsrdma = true, .instance = 5};
    CHECK_THAT(text_of(judge(paths)), !ContainsSubstring("unverified"));
    CHECK(outline(judge(paths)).empty());
    paths[1].offer->instance = 6;
    CHECK(outline(judge(paths)) == "error wrong-server");
    paths[1].target.server = paths[1].target.remote;
    CHECK(outline(judge(paths)).empty());
}

TEST_CASE("paths come from the kernel, or else from the peer's rule", "[probe]") {
    const Address server = address("192.0.2.1");
    PathSources sources{.policy = builtin_rules(), .interfaces = two_rails().interfaces};
    const auto paths = [&] {
        std::vector<std::string> names;
        for (const ProbeTarget& target : paths_to(server, 2050, sources)) {
            names.push_back(target.to_string());
        }
        return join(names, ", ");
    };
    CHECK(paths() == "192.0.2.1");

    sources.policy.push_back({.scope = {NFSRDMA_ROLE_CLIENT, Prefix::parse("192.0.2.1")},
                              .source = NFSRDMA_SOURCE_PEER});
    Settings& settings = sources.policy.back().settings;
    settings[NFSRDMA_KEY_REMOTE_ADDRS].addresses = {"192.0.2.1", "198.51.100.1"};
    CHECK(paths() == "192.0.2.1, 198.51.100.1");
    settings[NFSRDMA_KEY_LOCAL_ADDRS].addresses = {"192.0.2.2", "eth1"};
    CHECK(paths() == "192.0.2.1 from 192.0.2.2, 198.51.100.1 from 198.51.100.2");
    settings[NFSRDMA_KEY_REMOTE_ADDRS].addresses = {"203.0.113.1", "2001:db8::1"};
    CHECK(paths() == "192.0.2.1 from 192.0.2.2, 203.0.113.1 from 198.51.100.2, 2001:db8::1");
    settings[NFSRDMA_KEY_LOCAL_ADDRS].addresses = {"eth0"};
    CHECK(paths() == "192.0.2.1 from 192.0.2.2, 203.0.113.1 from 192.0.2.2, 2001:db8::1");

    const Connection connection{.target = {server, 2050},
                                .paths = {{.remote = {address("203.0.113.1"), 2050}}}};
    sources.connections = {connection, connection};
    CHECK(paths() == "203.0.113.1");
}

} // namespace
} // namespace nfsrdma::test
