// SPDX-License-Identifier: GPL-2.0
// The simulator's command line. docs/developing.md describes what it models.
#include <fmt/format.h>

#include "cli/command.h"
#include "cluster.h"
#include "shares.h"

namespace nfsrdma::simulate {
namespace {

class Simulate : public cli::Command {
public:
    void declare(cli::Arguments& arguments) override {
        arguments.flag("--quick", is_quick_, "Run fewer seeds and smaller storms");
        arguments.number("--seed N", seed_, {1, UINT64_MAX}, "Replay one seed");
        arguments.number("--clients N", hosts_, {1, 100000},
                         "Run one storm, with 16 connections from each client");
        arguments.number("--accept-ms N", accept_cost_, {1, 1000},
                         "What each accept costs the server of that storm (default 1)");
        arguments.flag("--stock", is_stock_, "Give that storm a stock server");
        arguments.flag("--iwarp", is_iwarp_, "Give that storm an iWARP fabric");
        arguments.number("--peers N", peers_, {1, 100000},
                         "Share one server among N peers, as --seed draws them");
        arguments.flag("--trace", is_traced_, "Print each fault and transition");
    }

    ExitStatus run() override {
        if (peers_) {
            share_among(*peers_, seed_.value_or(1), true);
        } else if (seed_) {
            run_seed(*seed_);
        } else if (hosts_) {
            run_storm({.hosts = static_cast<unsigned>(*hosts_),
                       .accept_cost = accept_cost_.value_or(1),
                       .has_stock_server = is_stock_,
                       .is_iwarp = is_iwarp_});
        } else {
            run_all();
        }
        fmt::print("{} runs, {} failed; up to {} connections; {} steps\n", runs_, failures_,
                   most_connections_, steps_);
        return failures_ ? ExitStatus::failed : ExitStatus::ok;
    }

private:
    Outcome tally(const Plan& plan) {
        Outcome outcome = run_plan(plan, is_traced_);
        ++runs_;
        failures_ += !outcome.violation.empty();
        steps_ += outcome.steps;
        most_connections_ = std::max(most_connections_, plan.hosts * plan.connections);
        return outcome;
    }

    void run_seed(uint64_t seed) {
        const Plan plan = plan_from_seed(seed);
        if (const Outcome outcome = tally(plan); !outcome.violation.empty()) {
            fmt::print("FAILED --seed {} ({}): {}\n", seed, plan.describe(), outcome.violation);
        }
    }

    void run_storm(const Plan& plan) {
        const Outcome outcome = tally(plan);
        if (!outcome.violation.empty()) {
            fmt::print("FAILED storm of {}: {}\n", plan.describe(), outcome.violation);
            return;
        }
        fmt::print("storm of {}: back in {} ms after {} accepts; accepting each once takes {} ms\n",
                   plan.describe(), outcome.recovery, outcome.accepts, plan.time_to_accept_all());
    }

    void share_among(unsigned peers, uint64_t seed, bool is_shown) {
        const SharesOutcome outcome = run_shares(peers, seed);
        ++runs_;
        steps_ += outcome.calls;
        if (!outcome.violation.empty()) {
            ++failures_;
            fmt::print("FAILED --peers {} --seed {}: {}\n", peers, seed, outcome.violation);
        } else if (is_shown) {
            fmt::print("{} peers: each got {:.2f} to {:.2f} times its share, in {} calls\n", peers,
                       outcome.least_share, outcome.most_share, outcome.calls);
        }
    }

    void run_all() {
        share_among(is_quick_ ? 1000 : 10000, 1, true);
        for (uint64_t seed = 1; seed <= (is_quick_ ? 30 : 300); ++seed) {
            share_among(2 + seed % 20, seed, false);
        }
        for (const bool is_stock : {false, true}) {
            run_storm({.hosts = 1, .connections = 1, .has_stock_server = is_stock});
            run_storm({.hosts = 12, .accept_cost = 50, .has_stock_server = is_stock});
            for (const bool is_iwarp : {false, true}) {
                run_storm({.hosts = is_quick_ ? 200U : 1000U,
                           .accept_cost = is_quick_ ? 50U : 20U,
                           .has_stock_server = is_stock,
                           .is_iwarp = is_iwarp});
            }
            // The server's queue outlasts a request's first 6 s many times over.
            for (const unsigned rails : {1, 4}) {
                run_storm({.hosts = 300,
                           .connections = 4,
                           .rails = rails,
                           .accept_cost = 100,
                           .has_stock_server = is_stock,
                           .discovers = !is_stock,
                           .is_iwarp = true});
            }
            if (!is_quick_) {
                run_storm({.hosts = 10000, .accept_cost = 2, .has_stock_server = is_stock});
            }
        }
        for (uint64_t seed = 1; seed <= (is_quick_ ? 300 : 4000); ++seed) {
            run_seed(seed);
        }
    }

    std::optional<uint64_t> seed_, peers_, hosts_, accept_cost_;
    bool is_quick_ = false, is_stock_ = false, is_iwarp_ = false, is_traced_ = false;
    unsigned runs_ = 0, failures_ = 0, most_connections_ = 0;
    uint64_t steps_ = 0;
};

} // namespace
} // namespace nfsrdma::simulate

int main(int argc, char** argv) {
    using namespace nfsrdma;
    return cli::run_program(
        {"simulate",
         "Run the connection logic and the scheduler at cluster scale, under a virtual clock",
         []() -> std::unique_ptr<cli::Command> { return std::make_unique<simulate::Simulate>(); }},
        argc, argv);
}
