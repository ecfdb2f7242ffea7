// SPDX-License-Identifier: GPL-2.0
// The RDMA adapters of this machine, as libibverbs reports them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace nfsrdma {

struct Gid {
    unsigned index = 0;
    std::string value;     // in IPv6 notation; ::ffff:192.0.2.1 for an IPv4 address
    std::string type;      // ib, roce-v1, roce-v2
    std::string interface; // empty if none
};

struct AdapterPort {
    unsigned number = 0;
    std::string state;      // down, init, armed, active
    std::string link_layer; // infiniband, ethernet
    unsigned mtu = 0;       // the active RDMA MTU in bytes
    uint64_t bits_per_second = 0;
    std::string interface; // empty if none
    std::vector<Gid> gids;
    bool is_iwarp = false;
    bool has_subnet_manager = false; // known only of a port in a pasted listing

    // An iWARP port whose own interface has no IPv4 address reads "init", and works through a
    // VLAN or IPv6.
    [[nodiscard]] bool active() const { return state == "active" || (is_iwarp && state == "init"); }
};

struct AdapterLimits {
    uint32_t max_qp_wr = 0;
    uint32_t max_cqe = 0;
    uint32_t max_sge = 0; // the smaller of the send and receive limits: userspace sees only that
    uint32_t max_sge_rd = 0;
    uint32_t max_mr = 0;
    uint32_t max_ird = 0; // max_qp_rd_atom
    uint32_t max_ord = 0; // max_qp_init_rd_atom
    bool fast_registration = false;
};

struct Adapter {
    std::string name;
    std::string transport; // infiniband, roce, iwarp, other
    std::string firmware;
    AdapterLimits limits;
    std::vector<AdapterPort> ports;
    std::string error; // why it could not be queried; only the name is then known
    int index = -1;    // the kernel's, for RDMA netlink

    // Soft-RoCE and soft-iWARP have no firmware.
    [[nodiscard]] bool is_software() const { return firmware == "0.0.0"; }
};

// Sorted by name. Empty if there is no adapter or the kernel has no userspace verbs.
std::vector<Adapter> query_adapters();

} // namespace nfsrdma
