// SPDX-License-Identifier: GPL-2.0
// Prints what the exporter serves for a host that mounts one server and serves one client.
#include <cstdio>

#include "metrics/collector.h"
#include "support/readings.h"

int main() {
    using namespace nfsrdma;
    Collector collector;
    collector.set_totals({.endings = {{{NFSRDMA_ROLE_CLIENT, NFSRDMA_CAUSE_ADMIN}, 1}}});
    return std::fputs(collector.render(test::busy_host()).c_str(), stdout) < 0 ? 1 : 0;
}
