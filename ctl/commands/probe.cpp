// SPDX-License-Identifier: GPL-2.0
// nfsrdmactl probe: tests each path to a server from userspace.
#include "probe/probe.h"

#include <algorithm>

#include <fmt/core.h>

#include "commands/commands.h"
#include "diagnosis/print.h"
#include "diagnosis/probes.h"
#include "netlink/client.h"
#include "probe/bandwidth.h"
#include "probe/paths.h"

namespace nfsrdma::cli {
namespace {

class Probe : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.required("HOST", host_, "The server's name or address");
        arguments.number("--port N", port_, {1, UINT16_MAX},
                         "Its RDMA port; 2050 and 20049 if absent");
        arguments.flag("--bandwidth", bandwidth_, "Also measure the throughput of each path");
        arguments.json(json_);
    }

    ExitStatus run() override {
        const Address server = resolve_host(host_, name_limit);
        const LocalNetwork network{query_adapters(), read_interface_addresses()};
        PathSources sources{.interfaces = network.interfaces, .adapters = network.adapters};
        if (std::optional<netlink::Client> client = netlink::Client::try_open()) {
            sources.connections = client->connections();
            sources.policy = client->policy();
        }
        std::vector<ProbeResult> results =
            probe_all(paths_to(server, port_, sources), Clock::now() + probe_limit);
        if (bandwidth_) {
            // In turn, since paths may share a link or the server's CPUs.
            std::ranges::for_each(results, measure_bandwidth);
        }

        Diagnosis diagnosis;
        judge_probes(results, network, diagnosis);
        diagnosis.findings = arrange(std::move(diagnosis.findings));
        if (json_) {
            print_diagnosis_json(diagnosis, &results);
        } else {
            for (const ProbeResult& result : results) {
                fmt::print("{}\n", render_steps(result, output_width()));
            }
            fmt::print("{}", render_diagnosis(diagnosis, output_width()));
        }
        const bool all_passed =
            std::none_of(results.begin(), results.end(),
                         [](const ProbeResult& result) { return result.failed_step(); });
        return all_passed && !diagnosis.has(Severity::error) ? ExitStatus::ok : ExitStatus::failed;
    }

private:
    std::string host_;
    std::optional<uint64_t> port_;
    bool bandwidth_ = false;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> probe_command() {
    return std::make_unique<Probe>();
}

} // namespace nfsrdma::cli
