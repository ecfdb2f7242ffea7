// SPDX-License-Identifier: GPL-2.0
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "commands/commands.h"
#include "netlink/client.h"
#include "report/documents.h"
#include "report/event.h"

namespace nfsrdma::cli {
namespace {

class History final : public Command {
public:
    void declare(Arguments& arguments) override { arguments.json(json_); }

    ExitStatus run() override {
        const std::vector<Event> events = netlink::Client::open().history();
        if (json_) {
            Json document = json_document();
            document["events"] = Json::array();
            for (const Event& event : events) {
                document["events"].push_back(event_json(event));
            }
            print_json(document);
            return ExitStatus::ok;
        }
        if (events.empty()) {
            fmt::print("No connection has ended or failed since the modules were loaded.\n");
        }
        for (const Event& event : events) {
            fmt::print("{}", event_line(event));
        }
        return ExitStatus::ok;
    }

private:
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> history_command() {
    return std::make_unique<History>();
}

} // namespace nfsrdma::cli
