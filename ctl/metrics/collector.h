// SPDX-License-Identifier: GPL-2.0
// The text of a scrape, from a fresh reading of the modules.
#pragma once

#include <mutex>

#include <prometheus/counter.h>
#include <prometheus/registry.h>
#include <prometheus/summary.h>

#include "config/config.h"
#include "metrics/daemon_totals.h"
#include "metrics/ledger.h"

namespace nfsrdma {

class Collector {
public:
    Collector();

    // Any thread may call these two, and they never wait for the kernel.
    void set_limits(const MetricsConfig& config);
    void set_totals(const DaemonTotals& totals);

    // Only one thread at a time may call these. `reading` is nothing without the core module.
    std::string render(const std::optional<Reading>& reading);
    void count_scrape(size_t bytes, double seconds);

private:
    std::mutex mutex_; // for the next two
    MetricsConfig config_;
    DaemonTotals totals_;

    Ledger ledger_;
    prometheus::Registry registry_;
    prometheus::Counter& transferred_bytes_;
    prometheus::Counter& scrapes_;
    prometheus::Summary& scrape_times_;
};

// Nothing if the core module is not loaded. Throws Error.
std::optional<Reading> read_modules();

} // namespace nfsrdma
