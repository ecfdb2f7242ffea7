// SPDX-License-Identifier: GPL-2.0
#include "devices/cm_state.h"

#include <infiniband/verbs.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>
#include <rdma/rdma_netlink.h>

#include <fmt/core.h>

#include "base/error.h"
#include "netlink/message.h"

namespace nfsrdma {
namespace {

constexpr uint8_t gsi_type = 1; // the kernel's IB_QPT_GSI

void check(int result) {
    if (result < 0) {
        throw Error(fmt::format("cannot list the queue pairs: {}", nl_geterror(result)));
    }
}

bool holds(const netlink::Attributes& attributes, unsigned type, uint8_t value) {
    const std::span<const uint8_t> bytes = attributes.bytes(type);
    return bytes.size() == 1 && bytes[0] == value;
}

int look_for_stopped_gsi(nl_msg* reply, void* is_found) {
    const nlmsghdr* header = nlmsg_hdr(reply);
    const netlink::Attributes device(nlmsg_attrdata(header, 0), nlmsg_attrlen(header, 0));
    if (const auto table = device.nest(RDMA_NLDEV_ATTR_RES_QP)) {
        for (const netlink::Attributes& pair : table->nests(RDMA_NLDEV_ATTR_RES_QP_ENTRY)) {
            *static_cast<bool*>(is_found) |= holds(pair, RDMA_NLDEV_ATTR_RES_TYPE, gsi_type) &&
                                             holds(pair, RDMA_NLDEV_ATTR_RES_STATE, IBV_QPS_ERR);
        }
    }
    return NL_OK;
}

bool has_stopped_cm(uint32_t device_index) {
    const Handle<nl_sock, nl_socket_free> socket(nl_socket_alloc());
    const Handle<nl_msg, nlmsg_free> request(
        nlmsg_alloc_simple(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_RES_QP_GET), NLM_F_DUMP));
    bool is_found = false;
    check(socket && request ? nl_connect(socket.get(), NETLINK_RDMA) : -NLE_NOMEM);
    check(nl_socket_modify_cb(socket.get(), NL_CB_VALID, NL_CB_CUSTOM, look_for_stopped_gsi,
                              &is_found));
    check(nla_put_u32(request.get(), RDMA_NLDEV_ATTR_DEV_INDEX, device_index));
    check(nl_send_auto(socket.get(), request.get()));
    check(nl_recvmsgs_default(socket.get()));
    return is_found;
}

} // namespace

std::vector<std::string> find_stopped_cms(const std::vector<Adapter>& adapters) {
    std::vector<std::string> names;
    for (const Adapter& adapter : adapters) {
        if (adapter.is_software() && adapter.index >= 0 && has_stopped_cm(adapter.index)) {
            names.push_back(adapter.name);
        }
    }
    return names;
}

} // namespace nfsrdma
