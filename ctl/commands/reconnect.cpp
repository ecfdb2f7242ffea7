// SPDX-License-Identifier: GPL-2.0
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/units.h"
#include "commands/commands.h"
#include "netlink/settle.h"
#include "output/json.h"
#include "report/event.h"

namespace nfsrdma::cli {
namespace {

std::string describe_outcome(const Connection& before, const std::optional<Connection>& after) {
    if (!before.is_client()) {
        return "is closed; its client reconnects when it needs to";
    }
    if (after && after->is_connected()) {
        return "is connected again";
    }
    return "is closed; the next RPC reopens it";
}

class Reconnect final : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.required("ID", id_, "The connection, as status lists it");
        arguments.json(json_);
    }

    ExitStatus run() override {
        const uint64_t id = parse_count(id_).value_or(0);
        if (id == 0 || id > UINT32_MAX) {
            throw InputError(fmt::format(
                "'{}' is not a connection's ID; 'nfsrdmactl status' lists them", printable(id_)));
        }
        netlink::Client client = netlink::Client::open();
        const Connection before = client.connection(id);
        client.reconnect(id);
        netlink::wait_until_settled(client, id);
        const std::optional<Connection> after = client.find_connection(id);

        if (after && !after->is_connected() && after->last_error && after->last_error->is_fault()) {
            throw Error(
                fmt::format("connection {} is down: {}", id, describe_ending(*after->last_error)));
        }
        if (json_) {
            Json document = json_document();
            document["id"] = id;
            document["state"] = state_name(after ? after->state : unsigned{NFSRDMA_STATE_CLOSED});
            print_json(document);
        } else {
            fmt::print("Connection {} {}.\n", id, describe_outcome(before, after));
        }
        return ExitStatus::ok;
    }

private:
    std::string id_;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> reconnect_command() {
    return std::make_unique<Reconnect>();
}

} // namespace nfsrdma::cli
