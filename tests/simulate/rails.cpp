// SPDX-License-Identifier: GPL-2.0
#include "rails.h"

#include <array>

namespace nfsrdma::simulate {

const nfsrdma_listing& list_rails(const Plan& plan, bool has_announcement, bool has_locals) {
    static std::array<nfsrdma_listed_path, NFSRDMA_MAX_PATHS> paths;
    static nfsrdma_announcement announcement;
    static nfsrdma_listing listing;
    std::array<nfsrdma_local, 4> locals{};
    std::array<nfsrdma_ip, 4> remotes{};
    for (unsigned rail = 0; rail <= plan.rails; ++rail) {
        const nfsrdma_port_info port{rail + 1, 100000,
                                     plan.is_iwarp ? NFSRDMA_FABRIC_IWARP : NFSRDMA_FABRIC_ROCE};
        announcement.list[rail] = {server_address(rail), port};
        if (rail < plan.rails) {
            locals.at(rail) = {client_address(rail), 16, static_cast<int>(rail), port};
            remotes.at(rail) = server_address(rail);
        }
    }
    announcement.count = has_announcement ? plan.rails + 1 : 0;

    const nfsrdma_ends ends{.locals = locals.data(),
                            .local_count = has_locals ? plan.rails : 0,
                            .locals_are_listed = !plan.discovers || !has_locals,
                            .mounted = server_address(0),
                            .remotes = remotes.data(),
                            .remote_count = plan.discovers ? 0 : plan.rails,
                            .announcement = &announcement,
                            .discovers = plan.discovers};
    listing = {.capacity = nfsrdma_pairing_capacity(&ends), .paths = paths.data()};
    nfsrdma_pair(&ends, &listing);
    return listing;
}

} // namespace nfsrdma::simulate
