// SPDX-License-Identifier: GPL-2.0
#include <chrono>
#include <thread>

#include <fmt/core.h>

#include "commands/commands.h"
#include "netlink/client.h"
#include "output/screen.h"
#include "report/rates.h"

namespace nfsrdma::cli {
namespace {

using Clock = std::chrono::steady_clock;

class Top final : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.number("--interval SECONDS", interval_, {1, 3600}, "Time between updates (1)");
        arguments.number("--count N", count_, {1, UINT32_MAX}, "Stop after N updates");
    }

    ExitStatus run() override {
        std::vector<Connection> before = netlink::Client::open().connections();
        Clock::time_point then = Clock::now();
        for (uint64_t shown = 0; shown != count_; shown++) {
            std::this_thread::sleep_for(std::chrono::seconds(interval_.value_or(1)));
            // Opened afresh, as the modules may have been reloaded.
            std::vector<Connection> after = netlink::Client::open().connections();
            const Clock::time_point now = Clock::now();

            const std::optional<unsigned> height = screen_height();
            if (height) {
                clear_screen();
            } else if (shown != 0) {
                fmt::print("\n");
            }
            const std::chrono::duration<double> elapsed = now - then;
            fmt::print("{}", render_rates(before, after, elapsed.count(), height));
            flush_output();
            before = std::move(after);
            then = now;
        }
        return ExitStatus::ok;
    }

private:
    std::optional<uint64_t> interval_;
    std::optional<uint64_t> count_;
};

} // namespace

std::unique_ptr<Command> top_command() {
    return std::make_unique<Top>();
}

} // namespace nfsrdma::cli
