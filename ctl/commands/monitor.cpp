// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <unistd.h>

#include <cerrno>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "commands/commands.h"
#include "netlink/event_stream.h"
#include "output/screen.h"
#include "report/documents.h"
#include "report/event.h"

namespace nfsrdma::cli {
namespace {

class Monitor final : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.number("--count N", remaining_, {1, UINT32_MAX}, "Stop after N events");
        arguments.json(json_);
    }

    ExitStatus run() override {
        netlink::Client::open();
        netlink::EventStream stream({
            .event = [this](const Event& event) { show(event); },
            .module_changed =
                [](bool loaded) {
                    fmt::print(stderr, "nfsrdmactl: the modules were {}\n",
                               loaded ? "loaded" : "unloaded");
                },
            .overrun =
                [](uint64_t lost) {
                    if (lost != 0) {
                        fmt::print(stderr, "nfsrdmactl: fell behind and missed {} events\n", lost);
                    }
                },
        });
        pollfd input{.fd = stream.fd(), .events = POLLIN};
        while (remaining_ != 0U) {
            if (TEMP_FAILURE_RETRY(poll(&input, 1, -1)) < 0) {
                throw SystemError("cannot wait for events", errno);
            }
            stream.dispatch();
            flush_output();
        }
        return ExitStatus::ok;
    }

private:
    void show(const Event& event) {
        if (remaining_ == 0U) {
            return;
        }
        if (json_) {
            Json document = json_document();
            document.update(event_json(event));
            print_json_line(document);
        } else {
            fmt::print("{}", event_line(event));
        }
        if (remaining_) {
            --*remaining_;
        }
    }

    std::optional<uint64_t> remaining_;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> monitor_command() {
    return std::make_unique<Monitor>();
}

} // namespace nfsrdma::cli
