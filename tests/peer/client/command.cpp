// SPDX-License-Identifier: GPL-2.0
#include <cstdio>

#include "client/scenario.h"
#include "commands.h"
#include "server/faults.h"

namespace nfsrdma::peer {
namespace {

std::vector<std::pair<std::string, Scenarios>> groups() {
    return {{"calls", call_scenarios()},
            {"replies", reply_scenarios()},
            {"connections", connection_scenarios()},
            {"malformed", malformed_scenarios()},
            {"abuse", abuse_scenarios()},
            {"staged", staged_scenarios()},
            {"ports", port_scenarios()},
            {"identity", identity_scenarios()}};
}

Scenarios select(const std::vector<std::string>& names) {
    Scenarios selected;
    for (const std::string& name : names) {
        const size_t before = selected.size();
        for (const auto& [group, scenarios] : groups()) {
            for (const Scenario& scenario : scenarios) {
                if (name == group || name == scenario.name) {
                    selected.push_back(scenario);
                }
            }
        }
        if (selected.size() == before) {
            throw InputError(
                fmt::format("no scenario or group '{}'; see 'nfsrdma-peer list'", name));
        }
    }
    if (selected.empty()) {
        throw InputError("name a scenario or a group; see 'nfsrdma-peer list'");
    }
    return selected;
}

class List : public cli::Command {
    void declare(cli::Arguments& /*arguments*/) override {}

    ExitStatus run() override {
        for (const auto& [group, scenarios] : groups()) {
            for (const Scenario& scenario : scenarios) {
                fmt::print("{} {}\n", group, scenario.name);
            }
        }
        for (const Fault& fault : faults()) {
            fmt::print("faults {}\n", fault.name);
        }
        return ExitStatus::ok;
    }
};

// Prints "ok NAME OUTCOME" or "failed NAME REASON" for each scenario.
class Client : public cli::Command {
    void declare(cli::Arguments& arguments) override {
        arguments.required("ADDRESS", host_,
                           "The server, which must serve NFS 3 and 4.0 over TCP too");
        arguments.list("SCENARIO", names_, "Scenarios, or groups of them");
        arguments.number("--port N", port_, {1, UINT16_MAX}, "The RDMA port (20049)");
        arguments.text("--export PATH", path_, "Where root may make files (/export)");
        arguments.number("--seed N", seed_, {0, UINT32_MAX}, "For the random scenarios (1)");
    }

    ExitStatus run() override {
        const Scenarios scenarios = select(names_);
        Site site({host_, static_cast<uint16_t>(port_.value_or(20049))}, path_.value_or("/export"),
                  seed_.value_or(1));
        ExitStatus status = ExitStatus::ok;
        for (const Scenario& scenario : scenarios) {
            try {
                fmt::print("ok {} {}\n", scenario.name, scenario.run(site));
            } catch (const std::exception& failure) {
                fmt::print("failed {} {}\n", scenario.name, failure.what());
                status = ExitStatus::failed;
            }
            std::fflush(stdout);
        }
        return status;
    }

    std::string host_;
    std::vector<std::string> names_;
    std::optional<uint64_t> port_, seed_;
    std::optional<std::string> path_;
};

} // namespace

std::unique_ptr<cli::Command> list_command() {
    return std::make_unique<List>();
}

std::unique_ptr<cli::Command> client_command() {
    return std::make_unique<Client>();
}

} // namespace nfsrdma::peer
