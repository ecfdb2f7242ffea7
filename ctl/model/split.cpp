// SPDX-License-Identifier: GPL-2.0
#include "model/split.h"

namespace nfsrdma {

std::optional<Split> split_of(const Activity& activity) {
    const double calls = activity.split_rpcs;
    if (calls <= 0) {
        return std::nullopt;
    }
    return Split{
        .credit = activity.rpcs > 0 ? activity.credit_wait_us / activity.rpcs : 0,
        .network = activity.network_us / calls,
        .reads = activity.reads_us / calls,
        .limit = activity.limit_wait_us / calls,
        .thread = activity.thread_wait_us / calls,
        .nfsd = activity.nfsd_us / calls,
        .server = activity.server_us / calls,
        .storage = activity.storage_us / calls,
    };
}

} // namespace nfsrdma
