// SPDX-License-Identifier: GPL-2.0
#include "report/rates.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "base/units.h"
#include "report/peers.h"
#include "report/split.h"
#include "report/status.h"

namespace nfsrdma {
namespace {

// The totals, a blank line, a heading, and the line that the cursor rests on.
constexpr size_t frame_lines = 4;

size_t rows_that_fit(std::optional<unsigned> height, size_t other_lines) {
    return height ? std::max<size_t>(*height, other_lines + 1) - other_lines : SIZE_MAX;
}

std::string format_latency(const Activity& rate) {
    const std::optional<double> mean = rate.mean_latency_us();
    return mean ? approximate_time(*mean / 1e6) : "-";
}

std::string render_totals(const std::string& subject, const std::vector<PeerUsage>& usages) {
    Activity total;
    for (const PeerUsage& usage : usages) {
        total.add(usage.activity);
    }
    return fmt::format("{}: {} RPC/s, {}/s sent, {}/s received\n", subject,
                       approximate_count(total.rpcs), approximate_size(total.sent),
                       approximate_size(total.received));
}

std::string render_connections(std::span<const ConnectionUsage> usages) {
    Table table(
        {">ID", "PEER", "STATE", ">RPC/S", ">SEND/S", ">RECV/S", ">LATENCY", ">BUSY", ">WAIT/S"});
    for (const auto& [connection, rate] : usages) {
        table.add({std::to_string(connection->id), connection->peer.to_string(),
                   state_cell(*connection), approximate_count(rate.rpcs),
                   approximate_size(rate.sent), approximate_size(rate.received),
                   format_latency(rate),
                   fmt::format("{}/{}", connection->in_flight, connection->credits),
                   approximate_count(rate.waits)});
    }
    return table.render();
}

std::string render_paths(const std::vector<PathUsage>& paths) {
    Table table({"PATH FROM", "TO", "STATE", ">CONNECTIONS", ">SEND/S", ">RECV/S"});
    for (const auto& [load, rate] : paths) {
        table.add({local_name(load.path), load.path.remote.to_string(), path_state_cell(load.path),
                   std::to_string(load.path.connections), approximate_size(rate.sent),
                   approximate_size(rate.received)});
    }
    return paths.empty() ? "" : "\n" + table.render();
}

std::string render_peers(std::vector<const PeerUsage*> usages, size_t max_rows) {
    if (usages.empty()) {
        return "";
    }
    const bool of_clients = usages.front()->peer.role == NFSRDMA_ROLE_SERVER;
    usages.resize(std::min(usages.size(), max_rows));
    Table table({of_clients ? "CLIENT" : "SERVER", ">CONNS", ">RPC/S", ">SEND/S", ">RECV/S",
                 ">LATENCY", of_clients ? ">SHARE" : "", of_clients ? ">THROTTLED" : ""});
    for (const PeerUsage* usage : usages) {
        const Activity& rate = usage->activity;
        table.add({usage->peer.address.to_string(), std::to_string(usage->peer.connections),
                   approximate_count(rate.rpcs), approximate_size(rate.sent),
                   approximate_size(rate.received), format_latency(rate),
                   of_clients ? format_part(usage->share) : "",
                   of_clients ? format_part(usage->throttled()) : ""});
    }
    return "\n" + table.render();
}

} // namespace

std::string render_rates(const std::vector<PeerUsage>& usages, const std::vector<PathUsage>& paths,
                         std::optional<unsigned> height) {
    std::vector<ConnectionUsage> rows;
    for (const PeerUsage& usage : usages) {
        rows.insert(rows.end(), usage.connections.begin(), usage.connections.end());
    }
    const std::string below = render_paths(paths);
    const size_t lines =
        rows_that_fit(height, frame_lines + std::count(below.begin(), below.end(), '\n'));
    // The splits take a blank line, a heading, and up to a third of the rest.
    const auto is_busy = [](const ConnectionUsage& row) {
        return row.activity.split_rpcs > 0 || row.connection->oldest_call;
    };
    std::vector<ConnectionUsage> busy;
    std::ranges::copy_if(rows, std::back_inserter(busy), is_busy);
    busy.resize(std::min(busy.size(), (std::max<size_t>(lines, 2) - 2) / 3));
    const size_t max_rows = busy.empty() ? lines : lines - 2 - busy.size();
    return render_totals(count_of(rows.size(), "connection"), usages) + "\n" +
           render_connections(std::span(rows).first(std::min(rows.size(), max_rows))) +
           (busy.empty() ? "" : "\n" + render_splits(busy)) + below;
}

std::string render_peer_rates(const std::vector<PeerUsage>& usages,
                              std::optional<unsigned> height) {
    const auto [clients, servers] = split_by_role(usages);
    // A second table adds a blank line and a heading. Each may take half of the rows, and what
    // the other leaves.
    const bool has_both = !clients.empty() && !servers.empty();
    const size_t rows = rows_that_fit(height, frame_lines + (has_both ? 2 : 0));
    const size_t server_rows =
        std::min(servers.size(), std::max(rows / 2, rows - std::min(rows, clients.size())));
    return render_totals(count_of(usages.size(), "peer"), usages) +
           render_peers(clients, rows - server_rows) + render_peers(servers, server_rows);
}

} // namespace nfsrdma
