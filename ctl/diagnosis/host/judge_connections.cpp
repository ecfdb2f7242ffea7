// SPDX-License-Identifier: GPL-2.0
// What the modules say of their connections, past and present, and of their policy.
#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "base/units.h"
#include "diagnosis/host/judge.h"
#include "report/event.h"

namespace nfsrdma {
namespace {

Finding reported(unsigned cause, Severity severity, const Address& peer, const std::string& device,
                 const std::string& remark) {
    return {.cause = static_cast<nfsrdma_cause>(std::min<unsigned>(cause, NFSRDMA_CAUSE_COUNT)),
            .severity = severity,
            .summary = about(peer.to_string(), device, cause_meaning(cause) + remark),
            .peer = peer.to_string(),
            .device = device,
            .hearsay = true};
}

// A probe has its own settings, so it can only disprove what does not depend on them.
bool probe_can_disprove(unsigned cause) {
    return cause == NFSRDMA_CAUSE_NO_LISTENER || cause == NFSRDMA_CAUSE_RDMA_BLOCKED ||
           cause == NFSRDMA_CAUSE_NO_RDMA_ROUTE || cause == NFSRDMA_CAUSE_PORT_DOWN ||
           cause == NFSRDMA_CAUSE_PEER_SILENT || cause == NFSRDMA_CAUSE_MEMORY_LIMIT ||
           cause == NFSRDMA_CAUSE_NOT_ALLOWED;
}

bool is_own_refusal(std::optional<Role> role, const Ending& ending) {
    return role == NFSRDMA_ROLE_SERVER && ending.cause == NFSRDMA_CAUSE_NOT_ALLOWED;
}

bool has_recovered(const Event& event, const HostFacts& facts,
                   const std::vector<ProbeResult>& probes) {
    const auto& connections = facts.snapshot.connections;
    const auto is_up = [&](const Connection& connection) {
        // At max-connections the earlier connections stay up, so only a later one counts.
        const bool counts = event.error->cause != NFSRDMA_CAUSE_NOT_ALLOWED ||
                            event.time_ns + connection.age_ms * 1'000'000 < facts.now_ns;
        return counts && connection.is_connected() && connection.role == event.role &&
               connection.peer.address == event.peer->address;
    };
    const auto got_through = [&](const ProbeResult& probe) {
        return probe.target.remote == event.peer->address && probe.inline_send != 0;
    };
    return event.type == NFSRDMA_EVENT_CONNECT_FAILED &&
           (std::any_of(connections.begin(), connections.end(), is_up) ||
            (event.role == NFSRDMA_ROLE_CLIENT && probe_can_disprove(event.error->cause) &&
             std::any_of(probes.begin(), probes.end(), got_through)));
}

bool is_given_up(const Event& event, const std::vector<Connection>& connections) {
    const auto has_it = [&](const Connection& connection) {
        return has_path_to_peer(connection, event);
    };
    return std::ranges::none_of(connections, has_it) &&
           std::ranges::any_of(connections,
                               [&](const Connection& one) { return supersedes(one, event); });
}

Finding judge_fault(const Event& event, const HostFacts& facts,
                    const std::vector<ProbeResult>& probes) {
    const Ending& error = *event.error;
    const auto report = [&](Severity severity, const char* remark) {
        return reported(error.cause, severity, event.peer->address, event.device, remark);
    };
    // Whoever set allow=no meant it, but a client can reach the default max-connections.
    if (is_own_refusal(event.role, error) &&
        error.detail.find("max-connections") == std::string::npos) {
        Finding finding = report(Severity::info, ", as allow=no asks");
        finding.fix = "Nothing, if the rule is meant. 'nfsrdmactl tune --server --peer CLIENT' "
                      "shows which rule it is, and allow=yes lets the client in.";
        return finding;
    }
    if (event.time_ns + recent_ns < facts.now_ns) {
        return report(Severity::info, ", but not in the last 10 minutes");
    }
    if (has_recovered(event, facts, probes)) {
        return report(Severity::info, ", but connecting works now");
    }
    if (is_given_up(event, facts.snapshot.connections)) {
        return report(Severity::info, ", but nothing uses that address now");
    }
    return report(Severity::warning, "");
}

void judge_history(const HostFacts& facts, const std::vector<ProbeResult>& probes, Tally& tally,
                   Diagnosis& diagnosis) {
    std::map<std::string, uint64_t> endings;
    for (const Event& event : facts.history) {
        if (!event.error || !event.peer) {
            continue;
        }
        endings[nfsrdma_cause_name(event.error->cause)] += event.count;
        if (!event.error->is_fault()) {
            continue;
        }
        Finding finding = judge_fault(event, facts, probes);
        finding.evidence = {format_local_time(event.time_ns) + " " + describe_event(event)};
        finding.count = event.count;
        tally.add(finding);
    }
    std::vector<std::string> counts;
    counts.reserve(endings.size());
    for (const auto& [name, count] : endings) {
        counts.push_back(fmt::format("{} {}", count, name));
    }
    if (facts.modules.core) {
        diagnosis.checks.push_back(
            {"history", counts.empty() ? "no connection has ended" : join(counts, ", ")});
    }
}

// These endings are no faults one by one. On a server, peer-closed is every unmount and probe.
void judge_reconnects(const HostFacts& facts, Tally& tally) {
    std::map<std::pair<uint32_t, Address>, Finding> repeats;
    for (const Event& event : facts.history) {
        const bool is_client = event.role == NFSRDMA_ROLE_CLIENT;
        const unsigned cause = is_client ? NFSRDMA_CAUSE_PEER_CLOSED : NFSRDMA_CAUSE_CALL_DROPPED;
        if (!event.peer || !event.error || event.error->cause != cause ||
            event.time_ns + repeat_ns < facts.now_ns) {
            continue;
        }
        Finding first = reported(cause, Severity::warning, event.peer->address, event.device, "");
        first.count = 0;
        Finding& finding =
            repeats.try_emplace({is_client ? event.connection_id : 0, event.peer->address}, first)
                .first->second;
        finding.count += event.count;
        add_evidence(finding, format_local_time(event.time_ns) + " " + describe_event(event));
    }
    for (auto& [connection, finding] : repeats) {
        if (finding.count >= 3) {
            finding.summary =
                about(finding.peer, finding.device,
                      fmt::format("the connection keeps being remade: {} times in 2 minutes",
                                  finding.count));
            finding.fix =
                "The server ends it, and 'nfsrdmactl history' or the kernel log there says why. "
                "nfsd drops calls that fall outside Kerberos's sequence window, or that it has no "
                "memory for.";
            tally.add(finding);
        }
    }
}

// A fault that lasts is one that the history may have counted already.
void add_ongoing(Tally& tally, Finding finding) {
    finding.count = tally.find(finding.cause, finding.peer) != nullptr ? 0 : 1;
    tally.add(finding);
}

void judge_outages(const HostFacts& facts, Tally& tally) {
    for (const Connection& connection : facts.snapshot.connections) {
        const std::optional<Ending>& error = connection.last_error;
        if (connection.state == NFSRDMA_STATE_CONNECTING && error && error->is_fault() &&
            !is_own_refusal(connection.role, *error)) {
            Finding finding = reported(error->cause, Severity::error, connection.peer.address,
                                       connection.device, "");
            finding.evidence = {fmt::format("connection {} is still trying to connect, after {}",
                                            connection.id, describe_ending(*error))};
            add_ongoing(tally, finding);
        } else if (error &&
                   (connection.has_fallen_back() || (error->cause == NFSRDMA_CAUSE_CALL_IN_DOUBT &&
                                                     error->time_ns + recent_ns >= facts.now_ns))) {
            Finding finding = reported(error->cause, Severity::warning, connection.peer.address,
                                       connection.device, "");
            finding.evidence = {
                fmt::format("connection {}: {}", connection.id, describe_ending(*error))};
            add_ongoing(tally, finding);
        }
    }
}

void judge_paths(const HostFacts& facts, Tally& tally, Diagnosis& diagnosis) {
    const std::vector<Connection>& connections = facts.snapshot.connections;
    std::map<uint32_t, uint32_t> in_flight_by_id;
    for (const Connection& connection : connections) {
        in_flight_by_id[connection.id] = connection.in_flight;
    }
    for (const PathLoad& load : collect_alternative_paths(connections)) {
        const Path& path = load.path;
        const bool is_out = path.cause != NFSRDMA_CAUSE_NONE;
        uint64_t in_flight = 0;
        for (const uint32_t id : load.connection_ids) {
            in_flight += in_flight_by_id.at(id);
        }
        const std::string name =
            fmt::format("{} from {} (server {})", path.remote.address.to_string(), local_name(path),
                        load.target.address.to_string());
        const std::string why = is_out ? fmt::format(" ({})", nfsrdma_cause_name(path.cause)) : "";
        diagnosis.checks.push_back(
            {"path", fmt::format("{}: {}{}; connections {}, RPCs in flight {}", name,
                                 path_state_name(path.state), why, path.connections, in_flight)});
        if (is_out && nfsrdma_cause_is_fault(path.cause)) {
            Finding finding = reported(path.cause, Severity::warning, path.remote.address, "", "");
            finding.evidence = {fmt::format("the path to {} is {}", name,
                                            path.state == NFSRDMA_PATH_UP
                                                ? "avoided, since its port loses packets"
                                                : path_state_name(path.state))};
            add_ongoing(tally, finding);
        }
    }
}

void judge_exposure(const HostFacts& facts, Diagnosis& diagnosis) {
    Finding exposed{.cause = NFSRDMA_CAUSE_UNSAFE_MEMREG,
                    .severity = Severity::warning,
                    .summary = "memreg=physical opens all of this machine's memory to the server"};
    Finding refused{.cause = NFSRDMA_CAUSE_UNSAFE_MEMREG,
                    .summary =
                        "memreg=physical is set without allow-unsafe, so connections are refused"};
    for (const Connection& connection : facts.snapshot.connections) {
        if (connection.is_client() && connection.is_connected() &&
            connection.memreg == NFSRDMA_MEMREG_PHYSICAL) {
            add_evidence(exposed, fmt::format("connection {} to {} uses the global key",
                                              connection.id, connection.peer.to_string()));
        }
    }
    for (const Rule& rule : facts.policy) {
        if (rule.scope.role != NFSRDMA_ROLE_CLIENT ||
            !(rule.settings.contains(NFSRDMA_KEY_MEMREG) ||
              rule.settings.contains(NFSRDMA_KEY_ALLOW_UNSAFE))) {
            continue;
        }
        auto settings = resolve_policy(facts.policy, rule.scope);
        if (settings[NFSRDMA_KEY_MEMREG].value.number == NFSRDMA_MEMREG_PHYSICAL) {
            add_evidence(settings[NFSRDMA_KEY_ALLOW_UNSAFE].value.number != 0 ? exposed : refused,
                         "it is in force for " + rule.scope.to_string());
        }
    }
    for (const Finding& finding : {refused, exposed}) {
        if (!finding.evidence.empty()) {
            diagnosis.findings.push_back(finding);
        }
    }
}

} // namespace

void judge_connections(const HostFacts& facts, const std::vector<ProbeResult>& probes,
                       Diagnosis& diagnosis) {
    Tally tally;
    judge_history(facts, probes, tally, diagnosis);
    judge_reconnects(facts, tally);
    judge_outages(facts, tally);
    judge_paths(facts, tally, diagnosis);
    for (Finding& finding : tally.take()) {
        diagnosis.findings.push_back(std::move(finding));
    }
    judge_exposure(facts, diagnosis);
}

} // namespace nfsrdma
