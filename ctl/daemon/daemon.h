// SPDX-License-Identifier: GPL-2.0
// nfsrdmad: keeps the kernel's policy as the files say, logs and counts events, and sets the
// mounts' read-ahead.
#pragma once

#include "config/last_good.h"
#include "daemon/event_loop.h"
#include "daemon/exporter.h"
#include "host/readahead.h"
#include "netlink/event_stream.h"

namespace nfsrdma::service {

class Daemon {
public:
    Daemon(std::string config_path, LastGood last_good);

    // Until SIGTERM or SIGINT. Throws if it has no configuration that the kernel takes.
    void run();

private:
    void on_event(const Event& event);
    void on_module_changed(bool loaded);
    void on_overrun(uint64_t lost);
    void on_hangup();

    void start();
    bool reload();
    void adopt_files();
    void apply(const Config& config);
    void publish_state();
    void retry_names();
    void set_readahead();

    std::string config_path_;
    LastGood last_good_;
    Config config_; // the last that was found good
    bool ready_ = false;
    bool config_current_ = true;
    size_t unresolved_ = 0; // host names in config_
    EventLoop loop_;
    EventLoop::Timer readahead_timer_;
    EventLoop::Timer names_timer_;
    Readahead readahead_;
    Exporter exporter_;
    netlink::EventStream events_;
};

} // namespace nfsrdma::service
