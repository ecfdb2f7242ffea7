// SPDX-License-Identifier: GPL-2.0
// activate and deactivate.
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "commands/commands.h"
#include "host/switch.h"
#include "output/json.h"

namespace nfsrdma::cli {
namespace {

class Switch final : public Command {
public:
    explicit Switch(Transport wanted) : wanted_(wanted) {}

    void declare(Arguments& arguments) override { arguments.json(json_); }

    ExitStatus run() override {
        const bool changed = switch_transport(wanted_);
        const bool stock = wanted_ == Transport::stock;
        if (json_) {
            Json document = json_document();
            document["transport"] = stock ? "stock" : "nfsrdma";
            document["changed"] = changed;
            print_json(document);
        } else {
            fmt::print("{} {} carries NFS over RDMA.\n",
                       stock ? "The kernel's own rpcrdma" : "nfsrdma", changed ? "now" : "already");
        }
        return ExitStatus::ok;
    }

private:
    Transport wanted_;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> activate_command() {
    return std::make_unique<Switch>(Transport::nfsrdma);
}

std::unique_ptr<Command> deactivate_command() {
    return std::make_unique<Switch>(Transport::stock);
}

} // namespace nfsrdma::cli
