// SPDX-License-Identifier: GPL-2.0
#include "report/devices.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/units.h"
#include "output/table.h"

namespace nfsrdma {
namespace {

constexpr size_t indent = 2;

bool is_client(const Capacity& capacity) {
    return capacity.role == NFSRDMA_ROLE_CLIENT;
}

std::string describe_refusal(const Capacity& capacity) {
    const nfsrdma_sizing& sizing = capacity.sizing;
    if (capacity.refusal != NFSRDMA_CAUSE_ADAPTER_LIMITS) {
        return cause_meaning(capacity.refusal);
    }
    return fmt::format("needs {} {}, the adapter offers {}", sizing.lacking, sizing.needed,
                       sizing.offered);
}

std::string render_ports(const std::vector<AdapterPort>& ports) {
    Table table({">PORT", "STATE", "LINK LAYER", ">MTU", ">RATE", "INTERFACE"});
    for (const AdapterPort& port : ports) {
        table.add({std::to_string(port.number),
                   {port.state, port.active() ? Colour::green : Colour::red},
                   port.link_layer,
                   std::to_string(port.mtu),
                   fmt::format("{:g} Gb/s", static_cast<double>(port.bits_per_second) / 1e9),
                   port.interface.empty() ? "-" : port.interface});
    }
    return table.render(indent);
}

std::string render_capacities(const std::vector<Capacity>& capacities) {
    Table table({"USE", ">CREDITS", ">INLINE", ">MAX I/O", ">IRD/ORD", ">SQ", ">RQ", ""});
    std::string refusals;
    for (const Capacity& capacity : capacities) {
        const nfsrdma_sizing& sizing = capacity.sizing;
        const std::string use =
            is_client(capacity) ? fmt::format("client, {}", nfsrdma_memreg_name(capacity.memreg))
                                : "server";
        if (!capacity.supported()) {
            refusals += fmt::format("  {}: {}: {}\n", use, nfsrdma_cause_name(capacity.refusal),
                                    describe_refusal(capacity));
            continue;
        }
        std::vector<std::string> remarks;
        if (is_client(capacity) && capacity.chosen) {
            remarks.emplace_back("chosen");
        }
        if (is_client(capacity) && capacity.memreg == NFSRDMA_MEMREG_PHYSICAL) {
            remarks.emplace_back("unsafe");
        }
        table.add({use, std::to_string(sizing.credits), format_size(sizing.inline_size),
                   format_size(sizing.max_payload), fmt::format("{}/{}", sizing.ird, sizing.ord),
                   std::to_string(sizing.sq_depth), std::to_string(sizing.rq_depth),
                   join(remarks, ", ")});
    }
    return table.render(indent) + refusals;
}

Json port_json(const AdapterPort& port) {
    Json object;
    object["port"] = port.number;
    object["state"] = port.state;
    object["link_layer"] = port.link_layer;
    object["mtu"] = port.mtu;
    object["bits_per_second"] = port.bits_per_second;
    object["interface"] = port.interface.empty() ? Json() : Json(port.interface);
    return object;
}

Json limits_json(const AdapterLimits& limits) {
    Json object;
    object["max_qp_wr"] = limits.max_qp_wr;
    object["max_cqe"] = limits.max_cqe;
    object["max_sge"] = limits.max_sge;
    object["max_sge_rd"] = limits.max_sge_rd;
    object["max_mr"] = limits.max_mr;
    object["max_ird"] = limits.max_ird;
    object["max_ord"] = limits.max_ord;
    object["fast_registration"] = limits.fast_registration;
    return object;
}

Json capacity_json(const Capacity& capacity) {
    Json object;
    object["supported"] = capacity.supported();
    if (!capacity.supported()) {
        object["cause"] = nfsrdma_cause_name(capacity.refusal);
        object["detail"] = describe_refusal(capacity);
        return object;
    }
    object["credits"] = capacity.sizing.credits;
    object["inline"] = capacity.sizing.inline_size;
    object["max_payload"] = capacity.sizing.max_payload;
    object["ird"] = capacity.sizing.ird;
    object["ord"] = capacity.sizing.ord;
    object["sq_depth"] = capacity.sizing.sq_depth;
    object["rq_depth"] = capacity.sizing.rq_depth;
    return object;
}

Json adapter_json(const Adapter& adapter, const std::vector<Rule>& policy) {
    Json object;
    object["name"] = adapter.name;
    object["error"] = adapter.error.empty() ? Json() : Json(adapter.error);
    if (!adapter.error.empty()) {
        return object;
    }
    object["transport"] = adapter.transport;
    object["firmware"] = adapter.firmware;
    object["limits"] = limits_json(adapter.limits);
    object["ports"] = Json::array();
    for (const AdapterPort& port : adapter.ports) {
        object["ports"].push_back(port_json(port));
    }
    object["memreg"] = nullptr;
    for (const Capacity& capacity : estimate_capacity(adapter, policy)) {
        if (!is_client(capacity)) {
            object["server"] = capacity_json(capacity);
            continue;
        }
        const char* mode = nfsrdma_memreg_name(capacity.memreg);
        object["client"][mode] = capacity_json(capacity);
        if (capacity.chosen) {
            object["memreg"] = mode;
        }
    }
    return object;
}

} // namespace

std::string render_devices(const std::vector<Adapter>& adapters, const std::vector<Rule>& policy) {
    if (adapters.empty()) {
        return "No RDMA adapters. Load the adapter's driver, or make a soft one with\n"
               "'rdma link add rxe0 type rxe netdev INTERFACE'.\n";
    }
    std::vector<std::string> blocks;
    for (const Adapter& adapter : adapters) {
        const std::string name = paint(printable(adapter.name), Colour::bold);
        if (!adapter.error.empty()) {
            blocks.push_back(fmt::format("{}: {}\n", name, adapter.error));
            continue;
        }
        blocks.push_back(fmt::format("{}: {}, firmware {}\n{}\n{}", name, adapter.transport,
                                     adapter.firmware, render_ports(adapter.ports),
                                     render_capacities(estimate_capacity(adapter, policy))));
    }
    blocks.emplace_back(
        "Before negotiation with a peer, and assuming that one fast registration holds\n"
        "a whole I/O, which libibverbs does not tell. 'status ID' has the real figures.\n");
    return join(blocks, "\n");
}

Json devices_json(const std::vector<Adapter>& adapters, const std::vector<Rule>& policy) {
    Json document = json_document();
    document["devices"] = Json::array();
    for (const Adapter& adapter : adapters) {
        document["devices"].push_back(adapter_json(adapter, policy));
    }
    return document;
}

} // namespace nfsrdma
