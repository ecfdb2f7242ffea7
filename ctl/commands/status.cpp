// SPDX-License-Identifier: GPL-2.0
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "commands/commands.h"
#include "netlink/client.h"
#include "report/documents.h"
#include "report/status.h"

namespace nfsrdma::cli {
namespace {

class Status final : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.number("ID", id_, {1, UINT32_MAX}, "Show everything about this connection");
        arguments.json(json_);
    }

    ExitStatus run() override {
        netlink::Client client = netlink::Client::open();
        Snapshot snapshot{.mounts = read_nfs_mounts()};
        if (id_) {
            snapshot.connections = {client.connection(*id_)};
        } else {
            snapshot.connections = client.connections();
            snapshot.listeners = client.listeners();
        }
        if (json_) {
            print_json(status_json(snapshot));
        } else if (id_) {
            const Connection& connection = snapshot.connections.front();
            fmt::print("{}", render_connection(connection, snapshot.mounts_of(connection)));
        } else {
            fmt::print("{}", render_overview(snapshot));
        }
        return ExitStatus::ok;
    }

private:
    std::optional<uint64_t> id_;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> status_command() {
    return std::make_unique<Status>();
}

} // namespace nfsrdma::cli
