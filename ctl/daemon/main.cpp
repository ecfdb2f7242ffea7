// SPDX-License-Identifier: GPL-2.0
#include <fmt/core.h>

#include "base/files.h"
#include "base/text.h"
#include "cli/command.h"
#include "daemon/daemon.h"

namespace nfsrdma::service {
namespace {

class Main final : public cli::Command {
public:
    void declare(cli::Arguments& arguments) override {
        arguments.text("--config FILE", path_,
                       "Read FILE and FILE.d/*.conf, not /etc/nfsrdma.conf");
        arguments.flag("--check", check_, "Only validate the files, and print what they come to");
    }

    ExitStatus run() override {
        if (path_ && !path_exists(*path_) && !path_exists(drop_in_directory(*path_))) {
            throw InputError(fmt::format("neither {0} nor {0}.d exists", printable(*path_)));
        }
        const std::string path = path_.value_or(default_config_path);
        if (check_) {
            const Config config = load_config(path);
            fmt::print("# Valid: {}.\n{}", summarize(config), format_config(config));
        } else {
            Daemon(path).run();
        }
        return ExitStatus::ok;
    }

private:
    std::optional<std::string> path_;
    bool check_ = false;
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
