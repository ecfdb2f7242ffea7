// SPDX-License-Identifier: GPL-2.0
// The HTTP endpoint for Prometheus. Scrapes run on the web server's thread, with a netlink socket
// of their own, so a scrape never holds up the event loop.
#pragma once

#include <functional>
#include <memory>

#include "config/config.h"
#include "metrics/daemon_totals.h"

namespace nfsrdma::service {

class Exporter {
public:
    Exporter();
    ~Exporter();

    // Starts, moves or stops the listener. If that fails it logs why and keeps the old one.
    void configure(const MetricsConfig& config);

    void update_totals(const std::function<void(DaemonTotals&)>& change);

private:
    struct Service;

    bool listen(const std::optional<Endpoint>& endpoint);

    DaemonTotals totals_;
    std::unique_ptr<Service> service_;
    std::optional<Endpoint> endpoint_;
};

} // namespace nfsrdma::service
