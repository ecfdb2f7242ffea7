// SPDX-License-Identifier: GPL-2.0
// The Prometheus metrics: docs/reference.md.
#pragma once

#include <prometheus/metric_family.h>

#include "model/connection.h"

namespace nfsrdma {

// What nfsrdmad has seen since it started.
struct DaemonTotals {
    std::map<std::pair<Role, unsigned>, uint64_t> endings; // by role and cause
    uint64_t events_lost = 0;
    bool config_applied = false;
};

struct MetricsInput {
    std::optional<ModuleInfo> module; // nothing if it is not loaded
    std::vector<Connection> connections;
    size_t listeners = 0;
    DaemonTotals totals;
};

// Only the first `max_connections` connections get series of their own.
std::vector<prometheus::MetricFamily> build_metrics(const MetricsInput& input,
                                                    size_t max_connections);

} // namespace nfsrdma
