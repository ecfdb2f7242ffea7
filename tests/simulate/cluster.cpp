// SPDX-License-Identifier: GPL-2.0
#include "cluster.h"

#include <algorithm>

#include <fmt/format.h>

#include "client.h"

namespace nfsrdma::simulate {
namespace {

class Cluster {
public:
    Cluster(const Plan& plan, bool is_traced)
        : world_(plan, is_traced), server_(world_), hosts_(plan.hosts) {}

    Outcome run();

private:
    void mount(Host& host);
    void for_each_client(const std::function<void(Client&)>& action);
    void every(Milliseconds period, const std::function<void()>& action);
    Milliseconds call_everywhere(Milliseconds limit);
    void fault(const std::string& name, Milliseconds longest, const std::function<void()>& begin,
               const std::function<void()>& end);
    void cut_rail(unsigned rail, Milliseconds length);
    void stop_server(Milliseconds length);
    void disturb_fabric();
    void disturb(Host& host);
    void go_through_trouble();
    bool is_spread(const Host& host) const;
    void await_spread();

    World world_;
    Server server_;
    std::vector<Host> hosts_;
    unsigned mounts_ = 0;
    Milliseconds trouble_ends_ = 0;
};

void Cluster::mount(Host& host) {
    host.clients.push_back(std::make_shared<Client>(
        world_, server_, host, fmt::format("host {} client {}", &host - hosts_.data(), ++mounts_)));
}

void Cluster::for_each_client(const std::function<void(Client&)>& action) {
    for (const Host& host : hosts_) {
        for (const auto& client : host.clients) {
            action(*client);
        }
    }
}

void Cluster::every(Milliseconds period, const std::function<void()>& action) {
    world_.clock.after(period, [this, period, action] {
        action();
        every(period, action);
    });
}

Milliseconds Cluster::call_everywhere(Milliseconds limit) {
    const Milliseconds start = world_.clock.now();
    for_each_client(&Client::call);
    world_.clock.run_until(start + limit, [this] { return !world_.unanswered_calls; });
    if (world_.unanswered_calls) {
        throw Violation(
            fmt::format("{} connections are not back after {} ms", world_.unanswered_calls, limit));
    }
    return world_.clock.now() - start;
}

// No fault outlasts the trouble.
void Cluster::fault(const std::string& name, Milliseconds longest,
                    const std::function<void()>& begin, const std::function<void()>& end) {
    const Milliseconds length = std::min(longest, trouble_ends_ - world_.clock.now());
    world_.trace("{} for {} ms", name, length);
    begin();
    world_.clock.after(length, end);
}

void Cluster::cut_rail(unsigned rail, Milliseconds length) {
    fault(
        fmt::format("rail {} is down", rail), length, [this, rail] { ++world_.rail_faults[rail]; },
        [this, rail] { --world_.rail_faults[rail]; });
}

void Cluster::stop_server(Milliseconds length) {
    fault(
        "nfsd is stopped", length, [this] { server_.stop(); }, [this] { server_.start(); });
}

void Cluster::disturb_fabric() {
    Dice& dice = world_.dice;
    const Milliseconds length = dice.between(10, dice.percent(70) ? 5000 : 60000);
    if (dice.percent(10)) {
        cut_rail(dice.between(0, world_.plan.rails - 1), length);
    }
    if (dice.percent(3)) {
        stop_server(length);
    }
    if (dice.percent(3)) {
        for (unsigned rail = 0; rail < world_.plan.rails; ++rail) {
            cut_rail(rail, length);
        }
    }
}

// What its applications and its administrator do in a moment.
void Cluster::disturb(Host& host) {
    Dice& dice = world_.dice;
    if (dice.percent(2)) {
        host.policy = {host.policy.version + 1, dice.percent(30)};
        const bool is_now = dice.percent(50);
        for (const auto& client : host.clients) {
            client->ask(NFSRDMA_ON_RETUNED);
            if (is_now) {
                client->ask(NFSRDMA_ON_RECONNECT);
            }
        }
    }
    if (dice.percent(2) && host.clients.size() > 1) {
        std::swap(host.clients[dice.between(0, host.clients.size() - 1)], host.clients.back());
        host.clients.back()->unmount();
        host.clients.pop_back();
        mount(host);
        if (host.group.exports != 0 && dice.percent(30)) {
            host.group.exports++;
            nfsrdma_mount_walks(&host.group, true, world_.clock.now());
        }
    }
    for (const auto& client : host.clients) {
        if (dice.percent(20)) {
            client->call();
        }
    }
}

void Cluster::go_through_trouble() {
    trouble_ends_ = world_.clock.now() + world_.plan.trouble;
    world_.is_troubled = true;
    if (world_.plan.is_storm) {
        cut_rail(0, world_.plan.trouble);
        stop_server(world_.plan.trouble);
        for_each_client(&Client::call);
    } else {
        every(997, [this] {
            if (world_.is_troubled) {
                disturb_fabric();
            }
        });
        for (Host& host : hosts_) {
            every(world_.dice.between(300, 1500), [this, &host] {
                if (world_.is_troubled) {
                    disturb(host);
                }
            });
        }
    }
    world_.clock.run_until(trouble_ends_, [] { return false; });
    world_.is_troubled = false;
}

bool Cluster::is_spread(const Host& host) const {
    std::vector<size_t> counts;
    for (unsigned rail = 0; rail < world_.plan.rails; ++rail) {
        if (world_.plan.is_usable(rail)) {
            counts.push_back(std::ranges::count(host.clients, rail, &Client::rail));
        }
    }
    return std::ranges::max(counts) - std::ranges::min(counts) <= 1 &&
           (world_.plan.has_stock_server ||
            std::ranges::all_of(host.clients, &Client::counts_as_home));
}

void Cluster::await_spread() {
    for (Host& host : hosts_) {
        host.policy = {host.policy.version + 1, false};
    }
    for_each_client([](Client& client) { client.ask(NFSRDMA_ON_RETUNED); });
    const Milliseconds deadline =
        world_.clock.now() + 180000 + 20 * world_.plan.time_to_accept_all();
    while (!std::ranges::all_of(hosts_, [this](const Host& host) { return is_spread(host); })) {
        require(world_.clock.now() < deadline,
                "connections are not spread over the usable rails, as one client");
        for_each_client(&Client::call);
        world_.clock.run_until(world_.clock.now() + 2000, [] { return false; });
    }
}

Outcome Cluster::run() {
    Outcome outcome;
    try {
        for (Host& host : hosts_) {
            while (host.clients.size() < world_.plan.connections) {
                mount(host);
            }
        }
        every(1000, [this] { for_each_client(&Client::check_is_pursued); });
        call_everywhere(world_.plan.recovery_limit());

        go_through_trouble();
        const uint64_t accepts_before = server_.accepts();
        outcome.recovery = call_everywhere(world_.plan.recovery_limit());
        outcome.accepts = server_.accepts() - accepts_before;
        await_spread();

        for_each_client(&Client::unmount);
        require(!world_.live_queues, "a queue pair outlives its mount");
    } catch (const Violation& violation) {
        outcome.violation = fmt::format("at {} ms, {}", world_.clock.now(), violation.what());
    }
    outcome.steps = world_.steps;
    return outcome;
}

} // namespace

Outcome run_plan(const Plan& plan, bool is_traced) {
    return Cluster(plan, is_traced).run();
}

} // namespace nfsrdma::simulate
