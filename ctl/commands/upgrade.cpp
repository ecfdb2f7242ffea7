// SPDX-License-Identifier: GPL-2.0
#include <algorithm>
#include <csignal>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "commands/commands.h"
#include "host/nfsd.h"
#include "host/switch.h"
#include "netlink/client.h"
#include "output/json.h"

namespace nfsrdma::cli {
namespace {

// rpc.nfsd would bring such a listener back on every address.
void require_restorable(const std::vector<Listener>& listeners) {
    for (const Listener& listener : listeners) {
        if (listener.local.address != listener.local.address.masked(0)) {
            throw Error(fmt::format("nothing was changed, because the listener on {} is bound to "
                                    "one address; stop nfsd, run this again, and start nfsd",
                                    listener.local.to_string()));
        }
    }
}

std::vector<Rule> administrators_rules(std::vector<Rule> policy) {
    std::erase_if(policy, [](const Rule& rule) { return rule.source < NFSRDMA_SOURCE_DEFAULT; });
    return policy;
}

// nfsd must not listen before its access rules are back, and nfsrdmad may be slower or stopped.
void restore_policy(std::vector<Rule> rules) {
    netlink::Client client = netlink::Client::open();
    if (administrators_rules(client.policy()).empty()) {
        drop_unknown_keys(rules, client.info().known_keys);
        client.change_policy({.rules = rules, .replace = true});
    }
}

// Returns whether nfsd was restarted.
bool swap_in_installed(netlink::Client& client) {
    require_replaceable();
    require_restorable(client.listeners());
    const std::vector<Rule> rules = administrators_rules(client.policy());
    const NfsdState nfsd = read_nfsd_state();
    const bool restart = nfsd.threads > 0 && !nfsd.rdma_ports.empty();

    // A session that drops must not leave the server stopped.
    for (const int number : {SIGHUP, SIGINT, SIGPIPE, SIGTERM}) {
        std::signal(number, SIG_IGN);
    }
    if (restart) {
        stop_nfsd();
    }
    std::vector<std::string> failures;
    const auto attempt = [&](const auto& step) {
        try {
            step();
        } catch (const Error& error) {
            failures.emplace_back(error.what());
        }
    };
    attempt(replace_modules);
    attempt([&] { restore_policy(rules); });
    if (restart) {
        attempt([&] { start_nfsd(nfsd); });
    }
    if (!failures.empty()) {
        if (restart) {
            failures.emplace_back(read_nfsd_state().threads > 0 ? "nfsd is running again"
                                                                : "nfsd is stopped");
        }
        throw Error(join(failures, "\n"));
    }
    return restart;
}

class Upgrade final : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.flag("--force", force_, "Even if the installed modules are the loaded ones");
        arguments.json(json_);
    }

    ExitStatus run() override {
        netlink::Client client = netlink::Client::open();
        const std::string previous = client.info().version;
        const bool changed = force_ || !installed_modules_are_loaded();
        const bool restarted = changed && swap_in_installed(client);
        const std::string version = netlink::Client::open().info().version;
        if (json_) {
            Json document = json_document();
            document["previous"] = previous;
            document["version"] = version;
            document["changed"] = changed;
            document["nfsd_restarted"] = restarted;
            print_json(document);
        } else if (changed) {
            fmt::print("Loaded nfsrdma {} in place of {}{}.\n", printable(version),
                       printable(previous), restarted ? ", and restarted nfsd" : "");
        } else {
            fmt::print("The installed nfsrdma {} is already loaded.\n", printable(version));
        }
        return ExitStatus::ok;
    }

private:
    bool force_ = false;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> upgrade_command() {
    return std::make_unique<Upgrade>();
}

} // namespace nfsrdma::cli
