// SPDX-License-Identifier: GPL-2.0
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "commands/commands.h"
#include "commands/tune_review.h"
#include "config/review.h"
#include "netlink/settle.h"
#include "policy/host_names.h"
#include "policy/local_addrs.h"
#include "report/event.h"
#include "report/tuning.h"

namespace nfsrdma::cli {
namespace {

uint32_t keys_of(const Rule& change) {
    uint32_t keys = change.unset;
    for (const auto& setting : change.settings) {
        keys |= key_bit(setting.first);
    }
    return keys;
}

void require_known_keys(netlink::Client& client, const Rule& change) {
    const ModuleInfo module = client.info();
    std::vector<Rule> rules{change};
    if (const uint32_t unknown = drop_unknown_keys(rules, module.known_keys)) {
        throw Error(
            fmt::format("the loaded modules ({}) are too old for {}; load the ones that came "
                        "with these tools",
                        printable(module.version), join(key_names(unknown), ", ")));
    }
}

// Only a remark: the interface may come later, and the kernel refuses what would strand a mount.
void remark_on_local_addrs(const Rule& change) {
    for (const std::string& sentence : describe_unmatched_entries({change})) {
        fmt::print(stderr, "nfsrdmactl: warning: {}\n", sentence);
    }
}

// The kernel gets addresses, and a saved file keeps the names.
Rule with_addresses(const Rule& change) {
    std::vector<Rule> rules{change};
    if (const std::vector<std::string> failures = resolve_host_names(rules); !failures.empty()) {
        throw InputError(failures.front());
    }
    return rules.front();
}

void require_no_fallback(const std::vector<Connection>& connections) {
    for (const Connection& connection : connections) {
        if (connection.last_error && connection.has_fallen_back()) {
            throw Error(fmt::format("the change stands, but connection {} could not use it: {}",
                                    connection.id, describe_ending(*connection.last_error)));
        }
    }
}

// The change that would set the scope as it stands now.
Rule running_settings(netlink::Client& client, const Scope& scope) {
    Rule change{.scope = scope, .unset = UINT32_MAX};
    for (const Rule& rule : client.policy()) {
        if (rule.scope == scope && rule.source >= NFSRDMA_SOURCE_DEFAULT) {
            change.settings = rule.settings;
        }
    }
    return change;
}

class Tune final : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.list("KEY=VALUE", words_, "Settings to change; without any, show those in force");
        arguments.text("--peer CIDR", peer_, "Only for peers with this address or prefix");
        arguments.flag("--server", server_, "For the server's connections, not the client's");
        arguments.flag("--save", save_, "Also keep the change in a drop-in file");
        arguments.flag("--now", now_, "Drain and reconnect whatever waits for the next connect");
        arguments.flag("--reset", reset_, "Forget the keys named without a value, or all");
        arguments.flag("--dry-run", dry_run_, "Only say what would change, and for whom");
        arguments.text("--config FILE", config_path_, "Read FILE, and save under FILE.d");
        arguments.json(json_);
    }

    ExitStatus run() override {
        Scope scope{server_ ? NFSRDMA_ROLE_SERVER : NFSRDMA_ROLE_CLIENT};
        if (peer_) {
            scope.peer = Prefix::parse(*peer_);
        }
        const Rule change = parse_change(scope, words_, reset_);
        if (config_path_ && !save_) {
            if (keys_of(change) != 0) {
                throw InputError("--config only says where --save writes a change; add --save");
            }
            require_config_files(*config_path_);
        }

        netlink::Client client = netlink::Client::open();
        remark_on_local_addrs(change);
        require_known_keys(client, change);
        require_consistent(client.policy(), change);
        TuningReport report{.scope = scope, .changed_keys = keys_of(change), .now = now_};
        if (dry_run_) {
            preview_change(client, with_addresses(change), to_save(client, change), config_path(),
                           report);
        } else {
            apply(client, change, report);
        }
        warn_if_unused(client, change, report.connections);
        std::erase_if(report.connections, [&](const Connection& connection) {
            return !scope.covers(scope_of(connection));
        });

        if (json_) {
            print_json(tuning_json(report));
        } else {
            fmt::print("{}", render_tuning(report));
        }
        if (now_ && !dry_run_) {
            require_no_fallback(report.connections);
        }
        return ExitStatus::ok;
    }

private:
    [[nodiscard]] std::string config_path() const {
        return config_path_.value_or(default_config_path);
    }

    std::optional<Rule> to_save(netlink::Client& client, const Rule& change) const {
        if (!save_) {
            return std::nullopt;
        }
        return keys_of(change) != 0 ? change : running_settings(client, change.scope);
    }

    // Changes the kernel's policy and the file, or neither.
    void apply(netlink::Client& client, const Rule& change, TuningReport& report) const {
        const std::vector<Connection> before =
            now_ ? client.connections() : std::vector<Connection>();
        std::optional<SavedTuning> saved;
        if (const std::optional<Rule> rule = to_save(client, change)) {
            saved.emplace(config_path(), *rule);
        }
        if (keys_of(change) != 0) {
            client.change_policy({.rules = {with_addresses(change)}, .now = now_});
        } else if (now_) {
            client.change_policy({.now = true});
        }
        if (saved) {
            saved->commit();
        }
        add_files(saved ? &saved->draft() : nullptr, config_path(), report);
        saved.reset(); // its lock must not be held while connections drain
        report.connections = now_ ? netlink::wait_until_settled(client) : client.connections();
        report.reconnected = netlink::closed_on_request(before, report.connections);
        report.policy = client.policy();
    }

    std::vector<std::string> words_;
    std::optional<std::string> peer_;
    std::optional<std::string> config_path_;
    bool server_ = false;
    bool save_ = false;
    bool now_ = false;
    bool reset_ = false;
    bool dry_run_ = false;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> tune_command() {
    return std::make_unique<Tune>();
}

} // namespace nfsrdma::cli
