// SPDX-License-Identifier: GPL-2.0
// What one run simulates.
#pragma once

#include <string>

#include "clock.h"

namespace nfsrdma::simulate {

struct Plan {
    uint64_t seed = 1;
    unsigned hosts = 1;
    unsigned connections = 16; // of each host
    unsigned rails = 1;
    Milliseconds accept_cost = 1;
    bool has_stock_server = false;
    bool discovers = false;       // or else the rails are listed
    bool has_impostor = false;    // the last rail leads to another server that is set up alike
    bool exports_to_all = true;   // or else the export refuses the second rail's addresses
    bool has_busy_export = false; // whose root changes all the time
    bool is_iwarp = false;
    bool is_soft_iwarp = false; // whose connect returns only after TCP's handshake

    // A storm is one outage of the server and nothing else. Any other plan draws faults
    // from its seed for this long.
    bool is_storm = true;
    Milliseconds trouble = 20000;
    unsigned lost_percent = 0;
    unsigned late_percent = 0;
    unsigned failed_allocation_percent = 0;

    bool is_impostor(unsigned rail) const { return has_impostor && rail + 1 == rails; }
    bool is_exported(unsigned rail) const { return exports_to_all || rail != 1; }
    bool is_usable(unsigned rail) const {
        return !is_impostor(rail) && (is_exported(rail) || !has_stock_server);
    }
    Milliseconds time_to_accept_all() const { return accept_cost * hosts * connections; }
    // How soon after the trouble every connection must have carried a call.
    Milliseconds recovery_limit() const;
    std::string describe() const;
};

Plan plan_from_seed(uint64_t seed);

} // namespace nfsrdma::simulate
