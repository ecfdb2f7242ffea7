// SPDX-License-Identifier: GPL-2.0
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "commands/commands.h"
#include "netlink/client.h"
#include "report/devices.h"

namespace nfsrdma::cli {
namespace {

class Devices final : public Command {
public:
    void declare(Arguments& arguments) override { arguments.json(json_); }

    ExitStatus run() override {
        std::optional<netlink::Client> client = netlink::Client::try_open();
        const std::vector<Rule> policy = client ? client->policy() : builtin_rules();
        if (json_) {
            print_json(devices_json(query_adapters(), policy));
        } else {
            fmt::print("{}", render_devices(query_adapters(), policy));
        }
        return ExitStatus::ok;
    }

private:
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> devices_command() {
    return std::make_unique<Devices>();
}

} // namespace nfsrdma::cli
