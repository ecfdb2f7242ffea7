// SPDX-License-Identifier: GPL-2.0
// nfsrdmactl doctor: checks this machine and the paths to its servers.
#include <thread>

#include <fmt/core.h>

#include "commands/commands.h"
#include "diagnosis/host/judge.h"
#include "diagnosis/print.h"
#include "probe/paths.h"
#include "probe/probe.h"

namespace nfsrdma::cli {
namespace {

constexpr std::chrono::seconds time_limit{13};
constexpr std::chrono::seconds least_counter_interval{1};
constexpr size_t max_probes = 64;

std::vector<ProbeTarget> choose_paths(HostFacts& facts, const std::optional<Address>& host) {
    const PathSources sources{facts.snapshot.connections, facts.policy, facts.network.interfaces,
                              facts.network.adapters};
    std::vector<ProbeTarget> targets;
    for (const Server& server : choose_servers(facts, host)) {
        const std::vector<ProbeTarget> paths = paths_to(server.address, server.port, sources);
        targets.insert(targets.end(), paths.begin(), paths.end());
    }
    if (targets.size() > max_probes) {
        facts.unreadable.push_back(fmt::format("{} more paths; name a server to probe its paths",
                                               targets.size() - max_probes));
        targets.resize(max_probes);
    }
    return targets;
}

class Doctor : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.text("HOST", host_, "The server to probe; those of the mounts if absent");
        arguments.json(json_);
    }

    ExitStatus run() override {
        const Clock::time_point deadline = Clock::now() + time_limit;
        const std::optional<Address> host =
            host_ ? std::optional(resolve_host(*host_, name_limit)) : std::nullopt;
        const Clock::time_point start = Clock::now();
        HostFacts facts = gather_host_facts();
        const std::vector<ProbeResult> probes = probe_all(choose_paths(facts, host), deadline);
        if (!facts.counters_before.empty()) {
            std::this_thread::sleep_until(start + least_counter_interval);
            facts.counters_after = read_port_counters();
            facts.counter_seconds = std::chrono::duration<double>(Clock::now() - start).count();
        }

        const Diagnosis diagnosis = judge_host(facts, probes);
        const bool has_error = diagnosis.has(Severity::error);
        if (json_) {
            const std::vector<PathLoad> paths = collect_paths(facts.snapshot.connections);
            print_diagnosis_json(diagnosis, &probes, &paths);
        } else {
            fmt::print("{}{}",
                       has_error || diagnosis.has(Severity::warning) ? "" : "No fault found.\n\n",
                       render_diagnosis(diagnosis, output_width()));
        }
        return has_error ? ExitStatus::failed : ExitStatus::ok;
    }

private:
    std::optional<std::string> host_;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> doctor_command() {
    return std::make_unique<Doctor>();
}

} // namespace nfsrdma::cli
