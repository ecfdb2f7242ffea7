// SPDX-License-Identifier: GPL-2.0
// nfsrdmactl doctor: checks this machine, its calls, and the paths to its servers.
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
constexpr std::chrono::seconds first_look{1};
constexpr std::chrono::seconds watch_time{5};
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

double seconds_since(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
}

void watch_until(HostFacts& facts, Clock::time_point start, Clock::duration length) {
    if (!facts.snapshot.connections.empty()) {
        std::this_thread::sleep_until(start + length);
        watch_connections(facts, seconds_since(start));
    }
}

class Doctor : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.text("HOST|MOUNTPOINT", subject_,
                       "The server to probe, or the mount to watch; all if absent");
        arguments.json(json_);
    }

    ExitStatus run() override {
        const Clock::time_point deadline = Clock::now() + time_limit;
        const bool is_mount = subject_ && names_path(*subject_);
        const std::optional<Address> host = subject_ && !is_mount
                                                ? std::optional(resolve_host(*subject_, name_limit))
                                                : std::nullopt;
        HostFacts facts = gather_host_facts();
        const Clock::time_point start = Clock::now();
        if (is_mount) {
            narrow_to_mount(facts, find_mount(facts.snapshot.mounts, *subject_));
            watch_until(facts, start, 2 * first_look);
        }
        // Calls that are answered prove the path, and on a full link a probe would time out.
        std::vector<ProbeResult> probes;
        if (!is_mount || !is_flowing(facts)) {
            probes = probe_all(choose_paths(facts, host), deadline);
        }
        watch_until(facts, start, first_look);
        if (is_active(facts) && Clock::now() < start + watch_time) {
            watch_until(facts, start, watch_time);
        }
        if (!facts.counters_before.empty()) {
            std::this_thread::sleep_until(start + first_look);
            facts.counters_after = read_port_counters();
            facts.counter_seconds = seconds_since(start);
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
    std::optional<std::string> subject_;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> doctor_command() {
    return std::make_unique<Doctor>();
}

} // namespace nfsrdma::cli
