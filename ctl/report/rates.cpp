// SPDX-License-Identifier: GPL-2.0
#include "report/rates.h"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "base/text.h"
#include "base/units.h"
#include "report/status.h"

namespace nfsrdma {
namespace {

struct Activity {
    double rpcs = 0;
    double sent = 0;
    double received = 0;
    double waits = 0;
    double latency_us = 0;
    double timed_rpcs = 0;

    void add(const Activity& other, double weight = 1) {
        rpcs += weight * other.rpcs;
        sent += weight * other.sent;
        received += weight * other.received;
        waits += weight * other.waits;
        latency_us += weight * other.latency_us;
        timed_rpcs += weight * other.timed_rpcs;
    }
};

// By connection id.
using Rates = std::map<uint32_t, Activity>;

Activity totals_of(const Connection& connection) {
    const auto counter = [&](unsigned number) {
        return static_cast<double>(connection.counter(number));
    };
    return {
        .rpcs = counter(NFSRDMA_COUNTER_RPCS),
        .sent = counter(NFSRDMA_COUNTER_BYTES_SENT),
        .received = counter(NFSRDMA_COUNTER_BYTES_RECEIVED),
        .waits = counter(NFSRDMA_COUNTER_CREDIT_WAITS) + counter(NFSRDMA_COUNTER_QUEUE_WAITS),
        .latency_us = counter(NFSRDMA_COUNTER_LATENCY_US),
        .timed_rpcs = std::accumulate(connection.latency.begin(), connection.latency.end(), 0.0),
    };
}

// A connection that is new did all its work within the interval.
Rates compute_rates(const std::vector<Connection>& before, const std::vector<Connection>& after,
                    double seconds) {
    Rates changes;
    for (const Connection& connection : after) {
        changes[connection.id] = totals_of(connection);
    }
    for (const Connection& connection : before) {
        const auto change = changes.find(connection.id);
        if (change != changes.end() && change->second.rpcs >= totals_of(connection).rpcs) {
            change->second.add(totals_of(connection), -1);
        }
    }
    Rates rates;
    for (const auto& [id, change] : changes) {
        rates[id].add(change, 1 / seconds);
    }
    return rates;
}

std::string render_connections(const std::vector<Connection>& connections, const Rates& rates,
                               size_t max_rows) {
    std::vector<const Connection*> order;
    order.reserve(connections.size());
    for (const Connection& connection : connections) {
        order.push_back(&connection);
    }
    const auto bytes = [&](const Connection* connection) {
        return rates.at(connection->id).sent + rates.at(connection->id).received;
    };
    std::stable_sort(order.begin(), order.end(),
                     [&](const Connection* left, const Connection* right) {
                         return bytes(left) > bytes(right);
                     });
    order.resize(std::min(order.size(), max_rows));

    Table table(
        {">ID", "PEER", "STATE", ">RPC/S", ">SEND/S", ">RECV/S", ">LATENCY", ">BUSY", ">WAIT/S"});
    for (const Connection* connection : order) {
        const Activity& rate = rates.at(connection->id);
        table.add(
            {std::to_string(connection->id), connection->peer.to_string(), state_cell(*connection),
             approximate_count(rate.rpcs), approximate_size(rate.sent),
             approximate_size(rate.received),
             rate.timed_rpcs > 0 ? approximate_time(rate.latency_us / rate.timed_rpcs / 1e6) : "-",
             fmt::format("{}/{}", connection->in_flight, connection->credits),
             approximate_count(rate.waits)});
    }
    return table.render();
}

std::string render_paths(const std::vector<Connection>& connections, const Rates& rates) {
    const std::vector<PathLoad> loads = collect_alternative_paths(connections);
    Table table({"PATH FROM", "TO", "STATE", ">CONNECTIONS", ">SEND/S", ">RECV/S"});
    for (const PathLoad& load : loads) {
        Activity sum;
        for (const uint32_t id : load.connection_ids) {
            sum.add(rates.at(id));
        }
        table.add({local_name(load.path), load.path.remote.to_string(), path_state_cell(load.path),
                   std::to_string(load.path.connections), approximate_size(sum.sent),
                   approximate_size(sum.received)});
    }
    return loads.empty() ? "" : "\n" + table.render();
}

} // namespace

std::string render_rates(const std::vector<Connection>& before,
                         const std::vector<Connection>& after, double seconds,
                         std::optional<unsigned> height) {
    const Rates rates = compute_rates(before, after, seconds);
    Activity total;
    for (const auto& entry : rates) {
        total.add(entry.second);
    }
    const std::string paths = render_paths(after, rates);
    // The totals, a blank line, the heading, and the line that the cursor rests on.
    const size_t other_lines = 4 + std::count(paths.begin(), paths.end(), '\n');
    const size_t max_rows =
        height ? std::max<size_t>(*height, other_lines + 1) - other_lines : SIZE_MAX;
    return fmt::format("{}: {} RPC/s, {}/s sent, {}/s received\n\n{}{}",
                       count_of(after.size(), "connection"), approximate_count(total.rpcs),
                       approximate_size(total.sent), approximate_size(total.received),
                       render_connections(after, rates, max_rows), paths);
}

} // namespace nfsrdma
