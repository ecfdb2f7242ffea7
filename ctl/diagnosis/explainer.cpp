// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/explainer.h"

#include <fmt/core.h>

#include "base/text.h"
#include "diagnosis/adapters.h"

namespace nfsrdma {
namespace {

void judge_pasted(const PastedAdapter& pasted, Diagnosis& diagnosis) {
    const Adapter& adapter = pasted.adapter;
    if (!pasted.capability_flags && !pasted.names_frwr) {
        diagnosis.add_note(adapter.name +
                           ": its capabilities are not shown; give the whole output of "
                           "'ibv_devinfo -v'");
        return;
    }
    std::optional<Finding> finding;
    if (const std::vector<std::string> missing = pasted.missing(); !missing.empty()) {
        diagnosis.add_note(
            fmt::format("{}: no sizes can be given without {}", adapter.name, join(missing, ", ")));
        if (adapter.limits.fast_registration) {
            diagnosis.checks.push_back({adapter.name, "client, frwr: supported"});
        } else {
            finding = lack_of_frwr(adapter, Severity::warning, "nfsrdma uses inline mode");
        }
    } else {
        for (const std::string& line : describe_capacity(adapter, builtin_rules())) {
            diagnosis.checks.push_back({adapter.name, line});
        }
        if (adapter.limits.max_sge_rd == 0) {
            diagnosis.add_note(adapter.name +
                               ": a max_sge_rd of 0 means that the driver does not fill it "
                               "in; RDMA Read works, and nfsrdma counts it as 1");
        }
        finding = judge_client_capacity(adapter, builtin_rules());
    }
    if (finding && finding->cause == NFSRDMA_CAUSE_NO_FRWR) {
        finding->evidence.push_back(
            fmt::format("device_cap_flags: {:#010x}", pasted.capability_flags.value_or(0)));
    }
    if (finding) {
        diagnosis.findings.push_back(*finding);
    }
}

} // namespace

Explainer::Explainer()
    : messages_([this](const Message& message) { judge_.add(message); }),
      lines_([this](const PastedLine& line) {
          messages_.add(line);
          devinfo_.add(line.text);
      }) {}

Diagnosis Explainer::finish() {
    lines_.finish();
    messages_.finish();
    Diagnosis diagnosis = judge_.finish();

    const std::vector<PastedAdapter> pasted = devinfo_.take();
    std::vector<Adapter> adapters;
    adapters.reserve(pasted.size());
    for (const PastedAdapter& one : pasted) {
        adapters.push_back(one.adapter);
    }
    judge_ports(adapters, diagnosis);
    for (const PastedAdapter& one : pasted) {
        judge_pasted(one, diagnosis);
    }
    if (const uint64_t left_out = devinfo_.adapters_left_out()) {
        diagnosis.add_note(fmt::format("{} more adapters were not looked at", left_out));
    }
    if (diagnosis.findings.empty() && diagnosis.checks.empty() && diagnosis.notes.empty()) {
        diagnosis.add_note(
            "nothing recognised; explain reads kernel logs, the RDMA errors of programs, "
            "and the output of 'ibv_devinfo -v'");
    }
    diagnosis.findings = arrange(std::move(diagnosis.findings));
    return diagnosis;
}

} // namespace nfsrdma
