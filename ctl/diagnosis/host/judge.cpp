// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/host/judge.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "base/units.h"
#include "diagnosis/adapters.h"

namespace nfsrdma {
namespace {

constexpr size_t max_mounts_listed = 16;

// Only the mount on top of a mount point is the one that was asked for.
const WantedMount* unmet_wish(const NfsMount& mount, const HostFacts& facts) {
    const std::vector<NfsMount>& mounts = facts.snapshot.mounts;
    const auto is_here = [&](const auto& other) { return other.mount_point == mount.mount_point; };
    const auto wish = std::find_if(facts.wanted_mounts.begin(), facts.wanted_mounts.end(), is_here);
    const bool is_on_top = &*std::find_if(mounts.rbegin(), mounts.rend(), is_here) == &mount;
    return !mount.uses_rdma() && is_on_top && wish != facts.wanted_mounts.end() ? &*wish : nullptr;
}

void judge_mounts(const HostFacts& facts, Diagnosis& diagnosis) {
    Tally on_tcp;
    size_t listed = 0;
    for (const NfsMount& mount : facts.snapshot.mounts) {
        if (listed++ < max_mounts_listed) {
            diagnosis.checks.push_back(
                {"mount", fmt::format("{} on {}: NFS {} over {}", mount.source, mount.mount_point,
                                      mount.version, mount.protocol)});
        }
        if (const WantedMount* wish = unmet_wish(mount, facts)) {
            const std::string peer = mount.server ? mount.server->to_string() : "";
            on_tcp.add(
                {.cause = NFSRDMA_CAUSE_TCP_IN_USE,
                 .summary = about(peer, "", cause_meaning(NFSRDMA_CAUSE_TCP_IN_USE)),
                 .evidence = {fmt::format("{} asks for RDMA on {}, and the mount has proto={}",
                                          wish->origin, mount.mount_point, mount.protocol)},
                 .peer = peer});
        }
    }
    if (listed > max_mounts_listed) {
        diagnosis.checks.push_back(
            {"mount", fmt::format("and {} more", listed - max_mounts_listed)});
    }
    for (Finding& finding : on_tcp.take()) {
        diagnosis.findings.push_back(std::move(finding));
    }
}

void judge_listeners(const NfsdFacts& nfsd, Diagnosis& diagnosis) {
    std::vector<std::string> ports;
    ports.reserve(nfsd.rdma_ports.size());
    for (const uint16_t port : nfsd.rdma_ports) {
        ports.push_back(std::to_string(port));
    }
    const std::string listening =
        ports.empty() ? "has no RDMA listener" : "listens on RDMA port " + join(ports, " and ");
    if (nfsd.running || nfsd.configured_port) {
        diagnosis.checks.push_back({"nfsd", nfsd.running ? listening : "is not running"});
    }
    if (!nfsd.running || !nfsd.configured_port ||
        std::count(nfsd.rdma_ports.begin(), nfsd.rdma_ports.end(), *nfsd.configured_port) != 0) {
        return;
    }
    diagnosis.findings.push_back({
        .cause = ports.empty() ? NFSRDMA_CAUSE_NO_LISTENER : NFSRDMA_CAUSE_WRONG_PORT,
        .summary = fmt::format("nfsd should listen on RDMA port {}, but it {}",
                               *nfsd.configured_port, listening),
        .evidence = {nfsd.origin +
                     " asks for RDMA, and /proc/fs/nfsd/portlist does not have that port"},
        .fix = fmt::format(
            "Restart nfs-server, or add the listener now: 'echo rdma {} > /proc/fs/nfsd/portlist'.",
            *nfsd.configured_port),
    });
}

void judge_adapters(const HostFacts& facts, const std::vector<ProbeResult>& probes,
                    Diagnosis& diagnosis) {
    const std::vector<Adapter>& adapters = facts.network.adapters;
    if (adapters.empty() && probes.empty()) {
        diagnosis.findings.push_back(lack_of_adapters());
    }
    judge_ports(adapters, diagnosis);
    for (const std::string& device : facts.stopped_cms) {
        diagnosis.findings.push_back(
            {.cause = NFSRDMA_CAUSE_CM_STOPPED,
             .summary = about("", device, cause_meaning(NFSRDMA_CAUSE_CM_STOPPED)),
             .evidence = {"its GSI queue pair is in the error state, so no connection can be made"},
             .device = device});
    }
    for (const Adapter& adapter : adapters) {
        const auto is_active = [](const AdapterPort& port) { return port.active(); };
        if (!adapter.error.empty()) {
            diagnosis.add_note(fmt::format("not checked: {}: {}", adapter.name, adapter.error));
        } else if (std::none_of(adapter.ports.begin(), adapter.ports.end(), is_active) ||
                   (facts.modules.server && !facts.modules.client)) {
            continue;
        } else if (facts.modules.stock && !adapter.limits.fast_registration) {
            diagnosis.findings.push_back(
                lack_of_frwr(adapter, Severity::error, "rpcrdma cannot mount through it"));
        } else if (const std::optional<Finding> finding =
                       judge_client_capacity(adapter, facts.policy)) {
            diagnosis.findings.push_back(*finding);
        }
    }
}

// A large count may be years old. Only one that rises says something about now.
void judge_counters(const HostFacts& facts, Diagnosis& diagnosis) {
    std::map<std::string, Finding> by_device;
    for (const PortCounter& after : facts.counters_after) {
        const auto before = std::find_if(facts.counters_before.begin(), facts.counters_before.end(),
                                         [&](const PortCounter& one) {
                                             return one.device == after.device &&
                                                    one.port == after.port &&
                                                    one.name == after.name;
                                         });
        if (before == facts.counters_before.end() || after.value <= before->value) {
            continue;
        }
        Finding& finding =
            by_device.try_emplace(after.device, Finding{.severity = Severity::info}).first->second;
        finding.severity = after.is_congestion ? finding.severity : Severity::warning;
        finding.evidence.push_back(fmt::format("port {}: {} rose by {} in {:.1f} s", after.port,
                                               after.name, after.value - before->value,
                                               facts.counter_seconds));
    }
    for (auto& [device, finding] : by_device) {
        const bool only_congested = finding.severity == Severity::info;
        finding.cause = NFSRDMA_CAUSE_LINK_ERRORS;
        finding.device = device;
        finding.summary =
            about("", device,
                  only_congested ? "congestion counters are rising" : cause_meaning(finding.cause));
        finding.fix = only_congested ? "Nothing, unless I/O is slow: a busy fabric does this." : "";
        diagnosis.findings.push_back(finding);
    }
    if (by_device.empty() && !facts.counters_after.empty()) {
        diagnosis.checks.push_back({"counters", fmt::format("no errors or congestion in {:.1f} s",
                                                            facts.counter_seconds)});
    }
}

std::string summarise(const ProbeResult& probe) {
    if (const ProbeStep* step = probe.failed_step()) {
        return fmt::format("{}: step '{}' failed", probe.target.to_string(),
                           stage_name(step->stage));
    }
    return fmt::format("{} port {} via {}: every step {}passed, round trip {}",
                       probe.target.to_string(), probe.port, probe.device,
                       std::ranges::any_of(probe.steps, &ProbeStep::skipped) ? "tried " : "",
                       approximate_time(probe.median_latency_us() / 1e6));
}

// The servers whose latest news is that a connection failed, and that nothing uses now.
std::vector<Endpoint> find_failed_mounts(const HostFacts& facts) {
    std::map<Address, const Event*> latest;
    for (const Event& event : facts.history) {
        if (event.role == NFSRDMA_ROLE_CLIENT && event.peer && event.error) {
            latest[event.peer->address] = &event;
        }
    }
    for (const Connection& connection : facts.snapshot.connections) {
        for (const Path& path : connection.paths) {
            latest.erase(path.remote.address);
        }
        std::erase_if(latest,
                      [&](const auto& entry) { return supersedes(connection, *entry.second); });
    }
    std::vector<Endpoint> failed;
    for (const auto& [address, event] : latest) {
        if (event->error->is_fault() && event->time_ns + recent_ns >= facts.now_ns) {
            failed.push_back(*event->peer);
        }
    }
    return failed;
}

} // namespace

bool has_path_to_peer(const Connection& connection, const Event& event) {
    return std::ranges::any_of(connection.paths, [&](const Path& path) {
        return event.peer && path.remote.address == event.peer->address;
    });
}

// IDs rise, so a higher one is of a mount that was made after the one that failed.
bool supersedes(const Connection& connection, const Event& event) {
    return event.role == NFSRDMA_ROLE_CLIENT && connection.is_client() &&
           connection.is_connected() && connection.id >= event.connection_id &&
           !has_path_to_peer(connection, event);
}

std::vector<Server> choose_servers(const HostFacts& facts, const std::optional<Address>& host) {
    std::vector<Server> servers;
    const auto add = [&](const Address& address, uint16_t port) {
        const Server server{address, port != 0 ? port : registered_port};
        if (host.value_or(address) == address &&
            std::count(servers.begin(), servers.end(), server) == 0) {
            servers.push_back(server);
        }
    };
    for (const NfsMount& mount : facts.snapshot.mounts) {
        const WantedMount* wish = unmet_wish(mount, facts);
        if (mount.server && (mount.uses_rdma() || wish != nullptr)) {
            add(*mount.server, wish != nullptr ? wish->port : mount.port);
        }
    }
    // A mount that is under way, or in another mount namespace, shows only as a connection.
    for (const Connection& connection : facts.snapshot.connections) {
        if (connection.is_client()) {
            add(connection.target.address, connection.target.port);
        }
    }
    for (const Endpoint& failed : find_failed_mounts(facts)) {
        const auto is_same = [&](const Server& server) { return server.address == failed.address; };
        if (std::none_of(servers.begin(), servers.end(), is_same)) {
            add(failed.address, failed.port);
        }
    }
    if (host && servers.empty()) {
        servers.push_back({*host, std::nullopt});
    }
    return servers;
}

Diagnosis judge_host(const HostFacts& facts, const std::vector<ProbeResult>& probes) {
    Diagnosis diagnosis;
    judge_modules(facts, diagnosis);
    judge_sysctls(facts, diagnosis);
    judge_config(facts, diagnosis);
    judge_adapters(facts, probes, diagnosis);
    judge_counters(facts, diagnosis);
    judge_listeners(facts.nfsd, diagnosis);
    judge_mounts(facts, diagnosis);
    judge_rails(facts, probes, diagnosis);
    judge_connections(facts, probes, diagnosis);
    judge_speed(facts, diagnosis);
    judge_mount_settings(facts, diagnosis);
    judge_gpu(facts, diagnosis);
    judge_probes(probes, facts.network, diagnosis);
    for (const ProbeResult& probe : probes) {
        diagnosis.checks.push_back({"probe", summarise(probe)});
    }
    for (const std::string& reason : facts.unreadable) {
        diagnosis.add_note("not checked: " + reason);
    }
    diagnosis.findings = arrange(std::move(diagnosis.findings));
    return diagnosis;
}

} // namespace nfsrdma
