// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/probes.h"

#include <algorithm>
#include <cerrno>

#include <fmt/core.h>

#include "diagnosis/adapters.h"
#include "diagnosis/codes.h"
#include "model/names.h"

namespace nfsrdma {
namespace {

using Kind = ProbeFailure::Kind;

struct Verdict {
    nfsrdma_cause cause = NFSRDMA_CAUSE_NONE; // NONE if the failure proves nothing
    std::string summary;
    std::string evidence;
    std::string fix;
    std::string device; // if the probe got no further than the route
};

struct PortOfAdapter {
    const Adapter* adapter = nullptr;
    const AdapterPort* port = nullptr;
};

PortOfAdapter port_behind(const std::string& interface, const LocalNetwork& network) {
    for (const Adapter& adapter : network.adapters) {
        for (const AdapterPort& port : adapter.ports) {
            const auto names_it = [&](const Gid& gid) { return gid.interface == interface; };
            if (!interface.empty() && (port.interface == interface ||
                                       std::any_of(port.gids.begin(), port.gids.end(), names_it))) {
                return {&adapter, &port};
            }
        }
    }
    return {};
}

// An interface that is down loses its routes, so its subnet shows that it was the way.
std::optional<Verdict> judge_own_port(const ProbeResult& result, const LocalNetwork& network) {
    std::string interface = result.route.interface;
    for (const InterfaceAddress& own : network.interfaces) {
        const bool is_meant = result.target.local ? own.address == *result.target.local
                                                  : own.subnet.contains(result.target.remote);
        if (is_meant && port_behind(interface, network).port == nullptr) {
            interface = own.interface;
        }
    }
    const auto [adapter, port] = port_behind(interface, network);
    if (port == nullptr || port->active()) {
        return std::nullopt;
    }
    return Verdict{.cause = NFSRDMA_CAUSE_PORT_DOWN,
                   .summary = describe_port_state(*port),
                   .evidence = fmt::format(
                       "{}, the interface of that port, is the way to the server", interface),
                   .device = adapter->name};
}

// Only RoCE names every interface that it serves, in its GIDs.
bool surely_lacks_rdma(const std::string& interface, const LocalNetwork& network) {
    const auto is_roce = [](const Adapter& adapter) { return adapter.transport == "roce"; };
    return interface != "lo" && port_behind(interface, network).port == nullptr &&
           std::all_of(network.adapters.begin(), network.adapters.end(), is_roce);
}

Verdict judge_silence(const ProbeResult& result) {
    if (!result.tcp_answers) {
        return {};
    }
    if (*result.tcp_answers) {
        return {NFSRDMA_CAUSE_RDMA_BLOCKED, "IP works but RDMA gets no answer",
                "TCP port 2049 answers"};
    }
    return {
        NFSRDMA_CAUSE_PEER_SILENT, "the server answers neither RDMA nor TCP",
        "TCP port 2049 gets no answer either",
        "Check the address, that the server is up, and the switch ports and firewalls on the way. "
        "Hard mounts resume when it answers."};
}

Verdict judge_route(const ProbeResult& result, const ProbeFailure& failure,
                    const LocalNetwork& network) {
    const Route& route = result.route;
    if (route.error != 0) {
        return {NFSRDMA_CAUSE_NO_RDMA_ROUTE, "there is no route to it"};
    }
    if (network.adapters.empty()) {
        const Finding lack = lack_of_adapters();
        return {lack.cause, lack.summary, lack.evidence.front(), lack.fix};
    }
    const bool no_device = failure.kind == Kind::unresolved && failure.code == ENODEV;
    if (no_device || (!route.interface.empty() && surely_lacks_rdma(route.interface, network))) {
        Verdict verdict{
            NFSRDMA_CAUSE_NO_RDMA_ROUTE,
            fmt::format("the route leaves by {}, which has no RDMA device", route.interface)};
        if (const PortOfAdapter behind = port_behind(route.interface, network);
            behind.port != nullptr) {
            verdict.summary =
                fmt::format("the route leaves by {}, and {} has no GID for its source address",
                            route.interface, behind.adapter->name);
        }
        return verdict;
    }
    return judge_silence(result);
}

Verdict judge_rejection(const ProbeResult& result, const ProbeFailure& failure) {
    Verdict verdict{.evidence = failure.code < 0 ? describe_errno(failure.code)
                                                 : describe_reject(failure.code)};
    const std::optional<uint16_t> asked = result.target.port;
    if (failure.server_cause != NFSRDMA_CAUSE_NONE) {
        verdict.cause = failure.server_cause;
        verdict.summary =
            fmt::format("the server refuses, saying: {}", cause_meaning(verdict.cause));
    } else if (asked && !result.accepting_ports.empty()) {
        const uint16_t other = result.accepting_ports.front();
        verdict.cause = NFSRDMA_CAUSE_WRONG_PORT;
        verdict.summary =
            fmt::format("the server rejects port {}, and listens on port {}", *asked, other);
        verdict.fix =
            fmt::format("Mount with port={}, or set rdma-port={} under [nfsd] in the server's "
                        "/etc/nfs.conf.",
                        other, *asked);
    } else {
        verdict.cause = cause_of_reject(failure.code);
        verdict.summary = "the server rejects RDMA connections to port";
        for (const uint16_t port : result.rejecting_ports) {
            verdict.summary +=
                fmt::format("{} {}", port == result.rejecting_ports.front() ? "" : " and to", port);
        }
    }
    return verdict;
}

bool went_unacknowledged(const ProbeFailure& failure) {
    return failure.kind == Kind::no_answer ||
           (failure.kind == Kind::completion &&
            cause_of_completion(failure.code) == NFSRDMA_CAUSE_RETRY_EXCEEDED);
}

Verdict judge_first_call(const ProbeFailure& failure) {
    if (went_unacknowledged(failure)) {
        return {NFSRDMA_CAUSE_RDMA_BLOCKED,
                "the connection opens, but no data packet is acknowledged"};
    }
    if (failure.kind == Kind::no_reply) {
        return {NFSRDMA_CAUSE_RPC_TIMEOUT, "the server takes a NULL call and does not answer it"};
    }
    return {NFSRDMA_CAUSE_DIES_ON_FIRST_RPC, cause_meaning(NFSRDMA_CAUSE_DIES_ON_FIRST_RPC)};
}

Verdict judge_later_call(const ProbeResult& result, Stage stage, const ProbeFailure& failure) {
    const bool unacknowledged = went_unacknowledged(failure);
    if (unacknowledged && !result.small_call_still_passes.value_or(false)) {
        return {NFSRDMA_CAUSE_RETRY_EXCEEDED, "the server stopped acknowledging during the probe",
                "a small call on a new connection fails too"};
    }
    // The data of a long call leaves in full packets, which a small inline size never fills.
    const bool first_full_packet = stage == Stage::long_call &&
                                   result.largest_passed < result.path_mtu &&
                                   result.small_call_still_passes.value_or(false);
    const bool grew =
        stage == Stage::sizes && (result.path_mtu == 0 || result.largest_passed < result.path_mtu);
    if ((unacknowledged && grew) || first_full_packet) {
        return {NFSRDMA_CAUSE_PATH_MTU,
                fmt::format("from client to server, messages of {} bytes pass, and {} do not",
                            result.largest_passed,
                            grew ? fmt::format("those of {}", result.size_failed) : "full packets"),
                fmt::format("a small call on a new connection still passes{}",
                            result.path_mtu != 0
                                ? fmt::format("; packets carry up to {} bytes", result.path_mtu)
                                : "")};
    }
    if (unacknowledged) {
        return {NFSRDMA_CAUSE_RETRY_EXCEEDED,
                "packets were lost, though none larger than some that passed"};
    }
    if (failure.kind == Kind::no_reply) {
        return {NFSRDMA_CAUSE_RPC_TIMEOUT, "the server stopped answering during the probe"};
    }
    if (stage == Stage::sizes) {
        return {
            NFSRDMA_CAUSE_MESSAGE_TOO_LONG,
            fmt::format(
                "the server offers to take {} bytes inline, and a call of {} ends the connection",
                result.inline_send, result.size_failed)};
    }
    if (failure.kind == Kind::completion) {
        return {cause_of_completion(failure.code),
                cause_meaning(cause_of_completion(failure.code))};
    }
    if (stage == Stage::long_call) {
        return {NFSRDMA_CAUSE_PROTOCOL_ERROR,
                "the server ends the connection when it has to read a call"};
    }
    return {NFSRDMA_CAUSE_PEER_CLOSED, "the server closed the connection during the probe"};
}

// The server's adapter gives up on a reply that is lost, and the client sees silence or a close.
bool lost_a_full_packet(const ProbeResult& result, const ProbeFailure& failure) {
    return result.small_call_still_passes.value_or(false) &&
           (result.path_mtu == 0 || result.largest_reply < result.path_mtu) &&
           (went_unacknowledged(failure) || failure.kind == Kind::no_reply ||
            failure.kind == Kind::disconnected);
}

Verdict judge_long_reply(const ProbeResult& result, const ProbeFailure& failure) {
    if (!lost_a_full_packet(result, failure)) {
        return judge_later_call(result, Stage::long_reply, failure);
    }
    return {NFSRDMA_CAUSE_PATH_MTU,
            fmt::format("from server to client, replies of {} bytes pass, and longer ones do not",
                        result.largest_reply),
            "full packets reach the server, and a small call on a new connection still passes"};
}

Verdict judge_load(const ProbeFailure& failure) {
    if (failure.kind == Kind::rejected || failure.kind == Kind::unresolved) {
        return {};
    }
    if (went_unacknowledged(failure)) {
        return {NFSRDMA_CAUSE_RETRY_EXCEEDED, "single calls pass, but under load packets are lost"};
    }
    if (failure.kind == Kind::completion) {
        return {cause_of_completion(failure.code),
                cause_meaning(cause_of_completion(failure.code))};
    }
    if (failure.kind == Kind::no_reply) {
        return {NFSRDMA_CAUSE_RPC_TIMEOUT, "single calls pass, but under load the replies stop"};
    }
    return {NFSRDMA_CAUSE_PEER_CLOSED, "single calls pass, but under load the connection closes"};
}

Verdict judge_step(const ProbeResult& result, const ProbeStep& step, const LocalNetwork& network) {
    const ProbeFailure& failure = *step.failure;
    if (step.stage <= Stage::connect && failure.kind != Kind::rejected) {
        if (std::optional<Verdict> verdict = judge_own_port(result, network)) {
            return *verdict;
        }
    }
    if (step.stage == Stage::route) {
        return judge_route(result, failure, network);
    }
    if (failure.kind == Kind::local || failure.kind == Kind::out_of_time) {
        return {};
    }
    if (step.stage == Stage::connect) {
        return failure.kind == Kind::rejected ? judge_rejection(result, failure)
                                              : judge_silence(result);
    }
    if (failure.kind == Kind::bad_reply) {
        return {NFSRDMA_CAUSE_PROTOCOL_ERROR, cause_meaning(NFSRDMA_CAUSE_PROTOCOL_ERROR)};
    }
    if (step.stage >= Stage::to_server) {
        return judge_load(failure);
    }
    if (step.stage == Stage::long_reply) {
        return judge_long_reply(result, failure);
    }
    return step.stage == Stage::null_call ? judge_first_call(failure)
                                          : judge_later_call(result, step.stage, failure);
}

void judge_failure(const ProbeResult& result, const ProbeStep& step, const LocalNetwork& network,
                   Diagnosis& diagnosis) {
    const std::string failed =
        fmt::format("step '{}' failed: {}", stage_name(step.stage), describe_failure(result, step));
    const Verdict verdict = judge_step(result, step, network);
    if (verdict.cause == NFSRDMA_CAUSE_NONE) {
        diagnosis.add_note(
            fmt::format("{} could not be tested: {}", result.target.to_string(), failed));
        return;
    }
    const std::string device = result.device.empty() ? verdict.device : result.device;
    Finding finding{.cause = verdict.cause,
                    .summary = about(result.target.to_string(), device, verdict.summary),
                    .evidence = {failed},
                    .fix = verdict.fix,
                    .peer = result.target.remote.to_string(),
                    .device = device};
    if (step.failure->kind == Kind::completion) {
        finding.evidence.push_back(
            describe_completion(step.failure->code, step.failure->vendor_code));
    }
    if (!verdict.evidence.empty()) {
        finding.evidence.push_back(verdict.evidence);
    }
    diagnosis.findings.push_back(finding);
}

// Neither port was asked for, so listening on one only is no fault.
void judge_single_port(const ProbeResult& result, Diagnosis& diagnosis) {
    if (result.target.port || result.port == 0 || result.rejecting_ports.empty()) {
        return;
    }
    const std::string peer = result.target.remote.to_string();
    diagnosis.findings.push_back({
        .cause = NFSRDMA_CAUSE_WRONG_PORT,
        .severity = Severity::info,
        .summary = about(peer, "", fmt::format("the server listens on port {} only", result.port)),
        .evidence = {fmt::format("it rejects port {}", result.rejecting_ports.front())},
        .fix = fmt::format("Mount with port={}.", result.port),
        .peer = peer,
    });
}

uint64_t instance_of(const ProbeResult& result) {
    return result.offer && result.offer->is_nfsrdma ? result.offer->instance : 0;
}

// Compares a path with the first one to the same server that connected.
void judge_identity(const ProbeResult& result, const std::vector<ProbeResult>& results,
                    Diagnosis& diagnosis) {
    const auto first = std::find_if(results.begin(), results.end(), [&](const ProbeResult& other) {
        return other.target.server == result.target.server && other.inline_send != 0;
    });
    if (result.inline_send == 0 || first->target.remote == result.target.remote) {
        return;
    }
    const std::string peer = result.target.remote.to_string();
    const std::string reference = first->target.remote.to_string();
    if (instance_of(*first) != instance_of(result)) {
        const auto show = [](uint64_t id) { return id != 0 ? fmt::format("{:016x}", id) : "none"; };
        diagnosis.findings.push_back({
            .cause = NFSRDMA_CAUSE_WRONG_SERVER,
            .summary = about(peer, result.device, "this is not the same server as " + reference),
            .evidence = {fmt::format("its instance id is {}, and the other's is {}",
                                     show(instance_of(result)), show(instance_of(*first)))},
            .peer = peer,
            .device = result.device,
        });
    } else if (instance_of(result) == 0) {
        diagnosis.add_note(
            fmt::format("unverified: {} gives no instance id, so nothing shows that {} is the "
                        "same server",
                        reference, peer));
    }
}

} // namespace

std::string describe_failure(const ProbeResult& result, const ProbeStep& step) {
    const std::string& text = step.failure->text;
    if (step.stage == Stage::long_reply) {
        return fmt::format("above {} bytes: {}", result.largest_reply, text);
    }
    return step.stage == Stage::sizes ? fmt::format("at {} bytes: {}", result.size_failed, text)
                                      : text;
}

void judge_probes(const std::vector<ProbeResult>& results, const LocalNetwork& network,
                  Diagnosis& diagnosis) {
    for (const ProbeResult& result : results) {
        if (const ProbeStep* step = result.failed_step()) {
            judge_failure(result, *step, network, diagnosis);
        } else if (!result.long_reply) {
            diagnosis.add_note(
                fmt::format("not tested: large packets from server to client, at {}: {}",
                            result.target.remote.to_string(), result.no_long_reply));
        }
        judge_single_port(result, diagnosis);
        judge_identity(result, results, diagnosis);
    }
}

} // namespace nfsrdma
