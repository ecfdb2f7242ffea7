// SPDX-License-Identifier: GPL-2.0
#include "report/event.h"

#include <rdma/rdma_cma.h>

#include <cstring>

#include <fmt/core.h>

#include "base/text.h"
#include "base/units.h"
#include "output/colour.h"

namespace nfsrdma {
namespace {

std::vector<std::string> list_evidence(const Ending& ending) {
    std::vector<std::string> evidence;
    if (ending.cm_event) {
        evidence.emplace_back(rdma_event_str(static_cast<rdma_cm_event_type>(*ending.cm_event)));
    }
    if (ending.reject_reason) {
        evidence.push_back(fmt::format("reject reason {}", *ending.reject_reason));
    }
    if (!ending.opcode.empty()) {
        evidence.push_back(ending.opcode);
    }
    if (ending.completion_status) {
        evidence.emplace_back(
            ibv_wc_status_str(static_cast<ibv_wc_status>(*ending.completion_status)));
    }
    if (ending.vendor_code.value_or(0) != 0) {
        evidence.push_back(fmt::format("vendor code {:#x}", *ending.vendor_code));
    }
    if (ending.xid) {
        evidence.push_back(fmt::format("XID {:#010x}", *ending.xid));
    }
    if (ending.error_number && ending.is_fault()) {
        evidence.emplace_back(std::strerror(static_cast<int>(*ending.error_number)));
    }
    return evidence;
}

} // namespace

std::string describe_ending(const Ending& ending) {
    std::string text =
        fmt::format("{}: {}", nfsrdma_cause_name(ending.cause),
                    ending.detail.empty() ? cause_meaning(ending.cause) : ending.detail);
    if (const std::vector<std::string> evidence = list_evidence(ending); !evidence.empty()) {
        text += fmt::format(" [{}]", join(evidence, ", "));
    }
    return printable(text);
}

std::string describe_event(const Event& event) {
    std::string text = event_type_name(event.type);
    if (event.peer) {
        text += event.type == NFSRDMA_EVENT_CLOSED ? " connection" : "";
        text += fmt::format(" {} {}", event.role == NFSRDMA_ROLE_SERVER ? "from" : "to",
                            event.peer->to_string());
    }
    if (!event.device.empty()) {
        text += " via " + printable(event.device);
    }
    if (event.connection_id != 0) {
        text += fmt::format(", id {}", event.connection_id);
    }
    if (event.count > 1) {
        text += fmt::format(", {} times", event.count);
    }
    if (event.error) {
        text += ": " + describe_ending(*event.error);
    }
    return text;
}

std::string event_line(const Event& event) {
    const bool fault = event.error && event.error->is_fault();
    return fmt::format("{} {}\n", format_local_time(event.time_ns),
                       paint(describe_event(event), fault ? Colour::red : Colour::none));
}

} // namespace nfsrdma
