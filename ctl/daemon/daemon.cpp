// SPDX-License-Identifier: GPL-2.0
#include "daemon/daemon.h"

#include <systemd/sd-daemon.h>

#include <csignal>

#include <fmt/core.h>

#include "base/text.h"
#include "base/units.h"
#include "config/review.h"
#include "daemon/log.h"
#include "host/modules.h"
#include "policy/host_names.h"
#include "policy/local_addrs.h"

namespace nfsrdma::service {
namespace {

constexpr std::chrono::seconds name_retry{10};

} // namespace

Daemon::Daemon(std::string config_path, LastGood last_good)
    : config_path_(std::move(config_path)), last_good_(std::move(last_good)),
      events_({
          .event = [this](const Event& event) { on_event(event); },
          .module_changed = [this](bool loaded) { on_module_changed(loaded); },
          .overrun = [this](uint64_t lost) { on_overrun(lost); },
      }) {}

void Daemon::run() {
    // Before the exporter starts its threads, which must not take these signals.
    loop_.on_signal(SIGHUP, [this] { on_hangup(); });
    loop_.on_signal(SIGTERM, [this] { loop_.stop(); });
    loop_.on_signal(SIGINT, [this] { loop_.stop(); });
    std::signal(SIGPIPE, SIG_IGN);
    loop_.on_readable(events_.fd(), [this] { events_.dispatch(); });
    loop_.on_mounts_changed([this] { set_readahead(); });
    readahead_timer_ = loop_.add_timer([this] { set_readahead(); });
    names_timer_ = loop_.add_timer([this] { retry_names(); });

    start();
    if (!events_.loaded()) {
        log(LOG_NOTICE, "waiting for the nfsrdma modules to be loaded");
    }
    publish_state();
    loop_.run();
    sd_notify(0, "STOPPING=1");
}

void Daemon::on_event(const Event& event) {
    log_event(event);
    if (event.type == NFSRDMA_EVENT_POLICY_CHANGED) {
        set_readahead();
    }
    if (event.error && event.role) {
        exporter_.update_totals([&](DaemonTotals& totals) {
            totals.endings[{*event.role, event.error->cause}]++;
        });
    }
}

void Daemon::on_module_changed(bool loaded) {
    log(LOG_NOTICE, loaded ? "the modules were loaded" : "the modules were unloaded");
    // New modules have no policy, and the last good one is nearer to what is wanted than none.
    if (loaded && !reload()) {
        try {
            apply(config_);
        } catch (const Error& error) {
            log(LOG_ERR, error.what());
        }
    }
    publish_state();
}

void Daemon::on_overrun(uint64_t lost) {
    log(LOG_WARNING,
        fmt::format("fell behind the kernel's events; caught up from its history, all but {}",
                    lost));
    exporter_.update_totals([&](DaemonTotals& totals) { totals.events_lost += lost; });
}

void Daemon::on_hangup() {
    if (ready_) {
        sd_notify(0, "RELOADING=1");
    }
    reload();
    publish_state();
}

void Daemon::start() {
    try {
        adopt_files();
    } catch (const Error& error) {
        std::optional<LastGood::Substitute> substitute = last_good_.substitute(config_path_);
        if (!substitute) {
            throw;
        }
        log(LOG_ERR, error.what());
        log(LOG_ERR, "bad-config: running on " + substitute->description);
        config_ = std::move(substitute->config);
        config_current_ = false;
        apply(config_);
    }
}

void Daemon::adopt_files() {
    Config config = load_config(config_path_);
    apply(config);
    config_ = std::move(config);
    log(LOG_WARNING, join(find_contradictions(config_), "\n"));
    try {
        last_good_.save(config_);
    } catch (const Error& error) {
        log(LOG_WARNING, fmt::format("no copy of this configuration is kept: {}", error.what()));
    }
}

bool Daemon::reload() {
    try {
        adopt_files();
        config_current_ = true;
    } catch (const Error& error) {
        log(LOG_ERR, error.what());
        log(LOG_ERR, "keeping the last good configuration");
        config_current_ = false;
    }
    return config_current_;
}

void Daemon::apply(const Config& config) {
    if (std::optional<netlink::Client> client = netlink::Client::try_open()) {
        const ModuleInfo module = client->info();
        PolicyChange change{.rules = config.rules(), .replace = true};
        const std::vector<std::string> unresolved = resolve_host_names(change.rules);
        log(LOG_WARNING, join(unresolved, "\n"));
        log(LOG_WARNING, join(describe_unmatched_entries(change.rules), "\n"));
        if (const uint32_t unknown = drop_unknown_keys(change.rules, module.known_keys)) {
            log(LOG_WARNING,
                fmt::format("the loaded modules ({}) are too old for {}; leaving that out",
                            printable(module.version), join(key_names(unknown), ", ")));
        }
        client->change_policy(change);
        log(LOG_INFO, "applied " + summarize(config));
        ready_ = true;
        unresolved_ = unresolved.size();
        EventLoop::start_timer(names_timer_, name_retry);
    }
    exporter_.configure(config.metrics);
}

// DNS often comes up after the daemon. Only the lists are set, so that other tuning stays.
void Daemon::retry_names() {
    if (unresolved_ == 0) {
        return;
    }
    std::vector<Rule> rules = config_.rules();
    for (Rule& rule : rules) {
        std::erase_if(rule.settings, [](const auto& setting) {
            return !has_host_names(setting.first, setting.second);
        });
    }
    std::erase_if(rules, [](const Rule& rule) { return rule.settings.empty(); });
    try {
        if (const size_t left = resolve_host_names(rules).size(); left < unresolved_) {
            netlink::Client::open().change_policy({.rules = rules});
            log(LOG_INFO,
                fmt::format("resolved {} of remote-addrs", count_of(unresolved_ - left, "name")));
            unresolved_ = left;
        }
    } catch (const Error& error) {
        log(LOG_WARNING, error.what());
    }
    EventLoop::start_timer(names_timer_, name_retry);
}

// With the kernel's own transport loaded, the mounts are not ours to tune.
void Daemon::set_readahead() {
    using namespace std::chrono;
    const auto now = duration_cast<seconds>(steady_clock::now().time_since_epoch()).count();
    try {
        std::optional<netlink::Client> client = netlink::Client::try_open();
        if (!client || read_transport_modules().stock) {
            return;
        }
        for (const Readahead::Change& change : readahead_.apply(client->policy(), now)) {
            log(change.error.empty() ? LOG_INFO : LOG_WARNING,
                fmt::format("{}: {}", printable(change.mount_point),
                            change.error.empty() ? "read-ahead set to " + format_size(change.bytes)
                                                 : change.error));
        }
    } catch (const Error& error) {
        log(LOG_WARNING, fmt::format("cannot set the mounts' read-ahead: {}", error.what()));
    }
    if (readahead_.is_settling(now)) {
        EventLoop::start_timer(readahead_timer_, 1s);
    }
}

void Daemon::publish_state() {
    const char* status =
        config_current_ ? "Policy applied" : "Bad configuration; the last good one is kept";
    exporter_.update_totals(
        [&](DaemonTotals& totals) { totals.config_applied = config_current_ && events_.loaded(); });
    sd_notifyf(0, "%sSTATUS=%s", ready_ ? "READY=1\n" : "",
               events_.loaded() ? status : "Waiting for the modules");
}

} // namespace nfsrdma::service
