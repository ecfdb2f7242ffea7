// SPDX-License-Identifier: GPL-2.0
#include "report/split.h"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/units.h"
#include "output/table.h"

namespace nfsrdma {
namespace {

double whole_of(const Split& split) {
    return split.credit + split.in_flight();
}

std::string operation_of(const CallInFlight& call) {
    return call.operation.empty() ? "a call" : call.operation;
}

std::string age_of(const CallInFlight& call) {
    return format_microseconds(static_cast<double>(call.age_us));
}

} // namespace

std::string format_microseconds(double microseconds) {
    return approximate_time(microseconds / 1e6);
}

std::string describe_split(const Split& split) {
    auto parts = split_parts;
    std::ranges::stable_sort(parts, std::greater(),
                             [&](const SplitPart& part) { return split.*part.time; });
    std::vector<std::string> shares;
    for (const SplitPart& part : parts) {
        if (split.*part.time * 100 > whole_of(split)) {
            shares.push_back(
                fmt::format("{:.0f}% {}", 100 * split.*part.time / whole_of(split), part.meaning));
        }
    }
    return fmt::format("{} a call: {}", format_microseconds(whole_of(split)), join(shares, ", "));
}

std::string describe_call(const CallInFlight& call) {
    return fmt::format("{} (XID {:#010x}) for {}: {}", operation_of(call), call.xid, age_of(call),
                       stage_term(call.stage).meaning);
}

std::string render_split(const Split& split, size_t indent) {
    Table table({"A MEAN CALL IS", ">FOR", ">SHARE"});
    const auto add = [&](const char* where, double time) {
        if (time > 0) {
            table.add({where, format_microseconds(time),
                       fmt::format("{:.0f}%", 100 * time / whole_of(split))});
        }
    };
    for (const SplitPart& part : split_parts) {
        add(part.meaning, split.*part.time);
    }
    add("in nfsd, and sleeps there", split.storage);
    return table.render(indent);
}

std::string render_splits(std::span<const ConnectionUsage> usages) {
    Table table({">ID", ">CREDIT", ">NETWORK", ">READS", ">LIMIT", ">THREAD", ">NFSD", ">SERVER",
                 "OLDEST CALL"});
    for (const auto& [connection, activity] : usages) {
        const Split split = split_of(activity).value_or(Split{});
        std::vector<Table::Cell> row{std::to_string(connection->id)};
        for (const SplitPart& part : split_parts) {
            row.emplace_back(split.*part.time > 0 ? format_microseconds(split.*part.time) : "-");
        }
        const std::optional<CallInFlight>& call = connection->oldest_call;
        row.emplace_back(call ? age_of(*call) + " " + call->operation : "-");
        table.add(std::move(row));
    }
    return table.render();
}

Json split_json(const Activity& activity) {
    Json object;
    if (const std::optional<Split> split = split_of(activity)) {
        for (const SplitPart& part : split_parts) {
            object[part.name] = (*split).*part.time;
        }
        object["storage"] = split->storage;
    }
    return object;
}

Json call_json(const std::optional<CallInFlight>& call) {
    Json object;
    if (call) {
        object["xid"] = call->xid;
        object["age_us"] = call->age_us;
        object["operation"] = call->operation.empty() ? Json() : Json(call->operation);
        object["stage"] = stage_term(call->stage).name;
    }
    return object;
}

} // namespace nfsrdma
