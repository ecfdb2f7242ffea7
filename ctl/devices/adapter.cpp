// SPDX-License-Identifier: GPL-2.0
#include "devices/adapter.h"

#include <arpa/inet.h>
#include <infiniband/verbs.h>
#include <net/if.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>

#include <fmt/core.h>

#include "base/error.h"
#include "base/files.h"
#include "base/handle.h"
#include "base/text.h"

namespace nfsrdma {
namespace {

constexpr const char* class_directory = "/sys/class/infiniband";

std::string state_name(ibv_port_state state) {
    switch (state) {
    case IBV_PORT_INIT:
        return "init";
    case IBV_PORT_ARMED:
        return "armed";
    case IBV_PORT_ACTIVE:
    case IBV_PORT_ACTIVE_DEFER:
        return "active";
    default:
        return "down";
    }
}

std::string gid_type_name(uint32_t type) {
    switch (type) {
    case IBV_GID_TYPE_ROCE_V1:
        return "roce-v1";
    case IBV_GID_TYPE_ROCE_V2:
        return "roce-v2";
    default:
        return "ib";
    }
}

std::vector<Gid> query_gids(ibv_context* context, unsigned port, int table_length) {
    std::vector<Gid> gids;
    for (int index = 0; index < table_length; index++) {
        ibv_gid_entry entry{};
        if (ibv_query_gid_ex(context, port, index, &entry, 0) != 0) {
            continue; // an unused slot
        }
        std::array<char, INET6_ADDRSTRLEN> value{};
        std::array<char, IF_NAMESIZE> interface_name{};
        inet_ntop(AF_INET6, entry.gid.raw, value.data(), value.size());
        if_indextoname(entry.ndev_ifindex, interface_name.data());
        gids.push_back(
            {entry.gid_index, value.data(), gid_type_name(entry.gid_type), interface_name.data()});
    }
    return gids;
}

// The kernel's "100 Gb/sec (4X EDR)" also covers speeds newer than this libibverbs.
uint64_t read_rate(const std::string& adapter, unsigned port) {
    const std::string rate =
        read_attribute(fmt::format("{}/{}/ports/{}/rate", class_directory, adapter, port))
            .value_or("");
    return static_cast<uint64_t>(std::strtod(rate.c_str(), nullptr) * 1e9);
}

// InfiniBand and iWARP GIDs name no interface; the port's is a sibling on the same bus device.
std::string find_sibling_interface(const std::string& adapter, unsigned port) {
    const std::string directory = fmt::format("{}/{}/device/net", class_directory, adapter);
    for (const std::string& name : list_directory(directory)) {
        if (read_attribute(fmt::format("{}/{}/dev_port", directory, name)) ==
            std::to_string(port - 1)) {
            return name;
        }
    }
    return "";
}

AdapterPort query_port(ibv_context* context, const std::string& adapter, unsigned number) {
    ibv_port_attr attributes{};
    if (const int code = ibv_query_port(context, number, &attributes)) {
        throw SystemError(fmt::format("cannot query port {}", number), code);
    }
    AdapterPort port{
        .number = number,
        .state = state_name(attributes.state),
        .link_layer = attributes.link_layer == IBV_LINK_LAYER_ETHERNET ? "ethernet" : "infiniband",
        .mtu = attributes.active_mtu >= IBV_MTU_256 ? 128U << attributes.active_mtu : 0,
        .bits_per_second = read_rate(adapter, number),
        .gids = query_gids(context, number, attributes.gid_tbl_len),
        .is_iwarp = context->device->transport_type == IBV_TRANSPORT_IWARP,
    };
    if (!port.gids.empty()) {
        port.interface = port.gids.front().interface;
    }
    if (port.interface.empty()) {
        port.interface = find_sibling_interface(adapter, number);
    }
    return port;
}

AdapterLimits limits_of(const ibv_device_attr& attributes) {
    const auto limit = [](int value) { return static_cast<uint32_t>(std::max(value, 0)); };
    return {
        .max_qp_wr = limit(attributes.max_qp_wr),
        .max_cqe = limit(attributes.max_cqe),
        .max_sge = limit(attributes.max_sge),
        .max_sge_rd = limit(attributes.max_sge_rd),
        .max_mr = limit(attributes.max_mr),
        .max_ird = limit(attributes.max_qp_rd_atom),
        .max_ord = limit(attributes.max_qp_init_rd_atom),
        .fast_registration = (attributes.device_cap_flags & IBV_DEVICE_MEM_MGT_EXTENSIONS) != 0,
    };
}

std::string transport_of(const ibv_device& device, const std::vector<AdapterPort>& ports) {
    if (device.transport_type != IBV_TRANSPORT_IB) {
        return device.transport_type == IBV_TRANSPORT_IWARP ? "iwarp" : "other";
    }
    return !ports.empty() && ports.front().link_layer == "ethernet" ? "roce" : "infiniband";
}

Adapter query_adapter(ibv_device* device) {
    const Handle<ibv_context, ibv_close_device> context(ibv_open_device(device));
    if (!context) {
        throw SystemError("cannot open the adapter", errno);
    }
    ibv_device_attr attributes{};
    if (const int code = ibv_query_device(context.get(), &attributes)) {
        throw SystemError("cannot query the adapter", code);
    }
    Adapter adapter{
        .name = ibv_get_device_name(device),
        .firmware = printable(attributes.fw_ver),
        .limits = limits_of(attributes),
        .index = ibv_get_device_index(device),
    };
    for (unsigned number = 1; number <= attributes.phys_port_cnt; number++) {
        adapter.ports.push_back(query_port(context.get(), adapter.name, number));
    }
    adapter.transport = transport_of(*device, adapter.ports);
    return adapter;
}

} // namespace

std::vector<Adapter> query_adapters() {
    int count = 0;
    const Handle<ibv_device*, ibv_free_device_list> devices(ibv_get_device_list(&count));
    std::vector<Adapter> adapters;
    for (int i = 0; devices && i < count; i++) {
        ibv_device* device = devices.get()[i];
        try {
            adapters.push_back(query_adapter(device));
        } catch (const SystemError& error) {
            adapters.push_back({.name = ibv_get_device_name(device), .error = error.what()});
        }
    }
    // The kernel can use an adapter that libibverbs does not list.
    for (const std::string& name : list_directory(class_directory)) {
        if (std::none_of(adapters.begin(), adapters.end(),
                         [&](const Adapter& listed) { return listed.name == name; })) {
            adapters.push_back({.name = name,
                                .error = "libibverbs cannot reach it; install ibverbs-providers "
                                         "and load ib_uverbs"});
        }
    }
    std::sort(adapters.begin(), adapters.end(),
              [](const Adapter& left, const Adapter& right) { return left.name < right.name; });
    return adapters;
}

} // namespace nfsrdma
