// SPDX-License-Identifier: GPL-2.0
// The Prometheus metrics: docs/reference.md.
#pragma once

#include <prometheus/metric_family.h>

#include "metrics/daemon_totals.h"
#include "metrics/ledger.h"

namespace nfsrdma {

// `snapshot` is that of the ledger's last reading, or null if the core module is not loaded.
std::vector<prometheus::MetricFamily> build_metrics(const DaemonTotals& totals,
                                                    const Ledger& ledger, const Snapshot* snapshot);

} // namespace nfsrdma
