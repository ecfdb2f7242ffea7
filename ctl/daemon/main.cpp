// SPDX-License-Identifier: GPL-2.0
#include <fmt/core.h>

#include "base/text.h"
#include "cli/command.h"
#include "config/review.h"
#include "daemon/daemon.h"

namespace nfsrdma::service {
namespace {

// Only the loaded modules can tell which rules are in use.
std::vector<std::string> remark_on(const Config& config) {
    std::optional<netlink::Client> client = netlink::Client::try_open();
    return client ? remark_on_config(config, {client->connections(), !client->listeners().empty()})
                  : std::vector<std::string>();
}

void check(const std::string& path, bool strict) {
    const Config config = load_config(path);
    const std::vector<std::string> contradictions = find_contradictions(config);
    if (strict && !contradictions.empty()) {
        throw InputError(join(contradictions, "\n"));
    }
    for (const auto& sentences : {contradictions, remark_on(config)}) {
        for (const std::string& sentence : sentences) {
            fmt::print(stderr, "nfsrdmad: warning: {}\n", sentence);
        }
    }
    fmt::print("# Valid: {}.\n{}", summarize(config), format_config_with_origins(config));
}

class Main final : public cli::Command {
public:
    void declare(cli::Arguments& arguments) override {
        arguments.text("--config FILE", path_,
                       "Read FILE and FILE.d/*.conf, not /etc/nfsrdma.conf");
        arguments.flag("--check", check_, "Only validate the files, and print what they come to");
        arguments.flag("--strict", strict_, "With --check, refuse settings that contradict");
        arguments.text("--last-good FILE", last_good_,
                       "Keep a copy of the last good configuration in FILE");
    }

    ExitStatus run() override {
        if (strict_ && !check_) {
            throw InputError("--strict only says what --check refuses; add --check");
        }
        if (path_) {
            require_config_files(*path_);
        }
        const std::string path = path_.value_or(default_config_path);
        if (check_) {
            check(path, strict_);
        } else {
            // The copy that stands for /etc/nfsrdma.conf is not one of any other file.
            Daemon(path, LastGood(last_good_.value_or(path_ ? "" : default_last_good_path))).run();
        }
        return ExitStatus::ok;
    }

private:
    std::optional<std::string> path_;
    std::optional<std::string> last_good_;
    bool check_ = false;
    bool strict_ = false;
};

std::unique_ptr<cli::Command> create_main() {
    return std::make_unique<Main>();
}

} // namespace
} // namespace nfsrdma::service

int main(int argc, char** argv) {
    return nfsrdma::cli::run_program(
        {"nfsrdmad", "Apply nfsrdma's configuration, log its events and serve its metrics",
         nfsrdma::service::create_main},
        argc, argv);
}
