// SPDX-License-Identifier: GPL-2.0
// The HTTP endpoint for Prometheus. Scrapes run on the web server's threads, each with a
// netlink socket of its own, so a slow scraper never holds up the event loop.
#pragma once

#include <functional>
#include <memory>

#include "config/config.h"
#include "metrics/families.h"

namespace prometheus {
class Exposer;
}

namespace nfsrdma::service {

class Exporter {
public:
    Exporter();
    ~Exporter();

    // Starts, moves or stops the listener. If that fails it logs why and keeps the old one.
    void configure(const MetricsConfig& config);

    void update_totals(const std::function<void(DaemonTotals&)>& change);

private:
    class Collector;

    bool listen(const std::optional<Endpoint>& endpoint);

    std::shared_ptr<Collector> collector_;
    std::unique_ptr<prometheus::Exposer> exposer_;
    std::optional<Endpoint> endpoint_;
};

} // namespace nfsrdma::service
