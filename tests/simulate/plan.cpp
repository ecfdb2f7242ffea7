// SPDX-License-Identifier: GPL-2.0
#include "plan.h"

#include <algorithm>

#include <fmt/format.h>

namespace nfsrdma::simulate {

// A server that can accept everyone in no time must still be noticed first. After a short
// outage that takes one probe, or on soft-iWARP one hedged attempt. After other trouble it
// may take the adapter's retries, a pause of reconnect-max and an attempt's 6 s on each rail.
// An iWARP adapter also waits for TCP's next resend, which comes within the outage's length.
Milliseconds Plan::recovery_limit() const {
    const Milliseconds to_notice_after_storm = is_soft_iwarp ? 7000 : 1000;
    const Milliseconds to_resend =
        is_iwarp && !is_soft_iwarp ? std::min<Milliseconds>(trouble, 64000) : 0;
    return 2 * time_to_accept_all() + to_resend +
           (is_storm ? to_notice_after_storm : 14000 + 6000ULL * rails);
}

std::string Plan::describe() const {
    return fmt::format("{} x {} connections, {} {}{}{}rail(s), {} server at {} ms an accept", hosts,
                       connections, rails, discovers ? "announced " : "",
                       is_soft_iwarp ? "soft-" : "", is_iwarp ? "iWARP " : "",
                       has_stock_server ? "stock" : "nfsrdma", accept_cost);
}

Plan plan_from_seed(uint64_t seed) {
    Dice dice(seed);
    Plan plan{.seed = seed, .is_storm = false};
    plan.hosts = dice.percent(5) ? dice.between(50, 300) : dice.between(1, 12);
    plan.connections = 1U << dice.between(0, 4);
    plan.rails = dice.percent(50) ? 1 : dice.between(2, 4);
    plan.accept_cost = dice.percent(50) ? dice.between(1, 5) : dice.between(5, 100);
    plan.has_stock_server = dice.percent(30);
    plan.is_iwarp = dice.percent(20);
    plan.trouble = dice.between(5000, 120000);
    plan.lost_percent = dice.percent(50) ? dice.between(1, 30) : 0;
    plan.late_percent = dice.percent(50) ? dice.between(1, 30) : 0;
    plan.failed_allocation_percent = dice.percent(30) ? dice.between(1, 50) : 0;
    plan.is_soft_iwarp = plan.is_iwarp && dice.percent(30);
    plan.discovers = !plan.has_stock_server && dice.percent(70);
    plan.has_impostor = plan.rails > 1 && dice.percent(30);
    plan.exports_to_all = dice.percent(60);
    plan.has_busy_export = dice.percent(50);
    return plan;
}

} // namespace nfsrdma::simulate
