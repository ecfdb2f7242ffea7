// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/log/judge.h"

#include <algorithm>

#include <fmt/core.h>

#include "model/names.h"

namespace nfsrdma {
namespace {

using Kind = Observation::Kind;

constexpr size_t max_open_connections = 4096;
constexpr size_t max_symptoms = 32;

// How soon after a fault its flushes and its close come: by the clock, or else in messages.
constexpr double aftermath_seconds = 10;
constexpr uint64_t aftermath_messages = 20;

// A connection this short saw one round trip. On a clock of whole seconds it can span a tick.
constexpr double first_rpc_seconds = 1;

// sunrpc closes a connection five minutes after its last use, with a timer that may run late.
constexpr double idle_min_seconds = 299;
constexpr double idle_max_seconds = 340;

std::string lifetime_text(const Message& opened, double seconds) {
    if (!opened.stamp.uptime && opened.stamp.whole_seconds) {
        return "within a second of connecting";
    }
    return fmt::format("{:.1f} ms after connecting", seconds * 1000);
}

} // namespace

void LogJudge::add(const Message& message) {
    const Observation& seen = message.observation;
    switch (seen.kind) {
    case Kind::connected:
        connects_++;
        if (open_.size() == max_open_connections) {
            open_.erase(open_.begin());
        }
        open_.insert_or_assign({message.stamp.host, seen.peer}, message);
        if (seen.cause != NFSRDMA_CAUSE_NONE) {
            record(message, seen);
        }
        break;
    case Kind::closed:
        judge_close(message);
        break;
    case Kind::symptom:
        if (!blame_last_fault(message)) {
            note(message, seen.remark);
        }
        break;
    case Kind::suspicion:
        if (!blame_last_fault(message)) {
            record(message, seen);
        }
        break;
    case Kind::cause:
        record(message, seen);
        if (seen.severity == Severity::error) {
            last_fault_ = message;
        }
        break;
    }
}

void LogJudge::record(const Message& message, const Observation& seen) {
    Finding& group = tally_.add({
        .cause = seen.cause,
        .severity = seen.severity,
        .summary = about(seen.peer, seen.device,
                         seen.remark.empty() ? cause_meaning(seen.cause) : seen.remark),
        .evidence = {message.text},
        .peer = seen.peer,
        .device = seen.device,
        .hearsay = true,
    });
    if (!seen.decoding.empty()) {
        add_evidence(group, seen.decoding);
    }
}

void LogJudge::note(const Message& message, const std::string& remark) {
    const auto known =
        std::find_if(symptoms_.begin(), symptoms_.end(),
                     [&](const Symptom& symptom) { return symptom.remark == remark; });
    if (known != symptoms_.end()) {
        known->count++;
    } else if (symptoms_.size() < max_symptoms) {
        symptoms_.push_back({remark, message.text, 1});
    }
}

bool LogJudge::blame_last_fault(const Message& message) {
    if (!last_fault_) {
        return false;
    }
    const Observation& fault = last_fault_->observation;
    const Observation& seen = message.observation;
    const auto differ = [](const std::string& left, const std::string& right) {
        return !left.empty() && !right.empty() && left != right;
    };
    const std::optional<double> delay = seconds_between(last_fault_->stamp, message.stamp);
    const bool soon = delay ? *delay <= aftermath_seconds
                            : message.ordinal - last_fault_->ordinal <= aftermath_messages;
    Finding* group = tally_.find(fault.cause, fault.peer);
    if (!soon || group == nullptr || differ(fault.peer, seen.peer) ||
        differ(last_fault_->stamp.host, message.stamp.host)) {
        return false;
    }
    add_evidence(*group, "then, as a result: " + message.text);
    return true;
}

void LogJudge::judge_close(const Message& message) {
    Observation seen = message.observation;
    const auto entry = open_.extract({message.stamp.host, seen.peer});
    const bool fault_was_earlier =
        entry && last_fault_ && last_fault_->ordinal < entry.mapped().ordinal;
    if (!fault_was_earlier && blame_last_fault(message)) {
        return;
    }
    const double lifetime =
        entry ? seconds_between(entry.mapped().stamp, message.stamp).value_or(-1) : -1;
    if (lifetime >= 0 && lifetime <= first_rpc_seconds) {
        seen.cause = NFSRDMA_CAUSE_DIES_ON_FIRST_RPC;
        seen.remark =
            "closed " + lifetime_text(entry.mapped(), lifetime) + ", so the first RPC ended it";
        last_fault_ = message;
        last_fault_->observation.cause = seen.cause;
    } else if (lifetime >= idle_min_seconds && lifetime <= idle_max_seconds) {
        seen.cause = NFSRDMA_CAUSE_IDLE;
        seen.severity = Severity::info;
        seen.remark = "closed 300 s after connecting, as an unused connection is";
    } else {
        note(message, seen.decoding +
                          ": a server restart, a fault and five idle minutes all look like "
                          "this, so read the server's log");
        return;
    }
    seen.device = entry.mapped().observation.device;
    record(message, seen);
}

Diagnosis LogJudge::finish() {
    Diagnosis diagnosis{.findings = tally_.take()};
    for (const Symptom& symptom : symptoms_) {
        diagnosis.notes.push_back(fmt::format(
            "a symptom, not a cause: \"{}\"{}: {}", symptom.first_message,
            symptom.count > 1 ? fmt::format(" ({} like it)", symptom.count) : "", symptom.remark));
    }
    if (connects_ > 0 && diagnosis.findings.empty() && diagnosis.notes.empty()) {
        diagnosis.notes.push_back(fmt::format("connections opened: {}; none failed", connects_));
    }
    return diagnosis;
}

} // namespace nfsrdma
