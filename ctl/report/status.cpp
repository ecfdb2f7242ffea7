// SPDX-License-Identifier: GPL-2.0
#include "report/status.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/text.h"
#include "base/units.h"
#include "model/mount_index.h"
#include "policy/setting.h"
#include "report/event.h"
#include "report/split.h"

namespace nfsrdma {
namespace {

constexpr size_t indent = 2;
constexpr size_t histogram_width = 40;

bool is_unsafe(const Connection& connection) {
    return connection.memreg == NFSRDMA_MEMREG_PHYSICAL;
}

std::string or_dash(const std::string& text) {
    return text.empty() ? "-" : text;
}

std::string rough_size(uint64_t bytes) {
    return approximate_size(static_cast<double>(bytes));
}

std::string inline_sizes(const Connection& connection) {
    if (connection.inline_send == connection.inline_recv) {
        return format_size(connection.inline_send);
    }
    return fmt::format("{}/{}", connection.inline_send / 1024, format_size(connection.inline_recv));
}

std::string render_role(const Snapshot& snapshot, const MountIndex& mounts, Role role) {
    const bool client = role == NFSRDMA_ROLE_CLIENT;
    Table table({">ID", client ? "SERVER" : "CLIENT", "STATE", "DEVICE",
                 client ? "MEMREG" : ">MEMORY", ">CREDITS", ">INLINE", ">IRD/ORD",
                 client ? "MOUNTS" : ">RPCS"});
    bool any = false;
    for (const Connection& connection : snapshot.connections) {
        if (connection.role != role) {
            continue;
        }
        any = true;
        const Table::Cell memreg(nfsrdma_memreg_name(connection.memreg),
                                 is_unsafe(connection) ? Colour::red : Colour::none);
        const auto rpcs = static_cast<double>(connection.counter(NFSRDMA_COUNTER_RPCS));
        table.add(
            {std::to_string(connection.id), connection.peer.to_string(), state_cell(connection),
             or_dash(connection.device), client ? memreg : rough_size(connection.memory_bytes),
             std::to_string(connection.credits), inline_sizes(connection),
             fmt::format("{}/{}", connection.ird, connection.ord),
             client ? or_dash(join(mounts.mounts_of(connection), " ")) : approximate_count(rpcs)});
    }
    return any ? table.render() : "";
}

std::string render_paths(const std::vector<Connection>& connections) {
    const std::vector<PathLoad> loads = collect_alternative_paths(connections);
    Table table({"SERVER", "PATH FROM", "TO", "STATE", ">CONNECTIONS"});
    for (const PathLoad& load : loads) {
        table.add({load.target.to_string(), local_name(load.path),
                   load.path.remote.address.to_string(), path_state_cell(load.path),
                   std::to_string(load.path.connections)});
    }
    return loads.empty() ? "" : table.render();
}

std::string render_listeners(const std::vector<Listener>& listeners) {
    std::vector<std::string> names;
    names.reserve(listeners.size());
    for (const Listener& listener : listeners) {
        names.push_back(listener.local.to_string());
    }
    return names.empty() ? "" : fmt::format("Listening on {}\n", join(names, ", "));
}

// The total has what no connection shows: the buffers in the pools.
std::string render_memory(const ModuleInfo& module) {
    if (module.memory_used == 0) {
        return "";
    }
    return fmt::format("Server memory: {} of {}\n", rough_size(module.memory_used),
                       rough_size(module.memory_limit));
}

std::vector<std::string> list_warnings(const Connection& connection) {
    std::vector<std::string> warnings;
    if (is_unsafe(connection)) {
        warnings.push_back(
            fmt::format("unsafe-memreg: {}", cause_meaning(NFSRDMA_CAUSE_UNSAFE_MEMREG)));
    }
    if (connection.pending_keys != 0) {
        warnings.push_back("waiting for the next connect: " +
                           join(key_names(connection.pending_keys), ", "));
    }
    return warnings;
}

// Connections with the same note share a line.
std::string render_notes(const std::vector<Connection>& connections) {
    std::map<std::string, std::vector<std::string>> ids_by_note;
    for (const Connection& connection : connections) {
        std::vector<std::string> notes = list_warnings(connection);
        if (!connection.is_connected() && connection.last_error) {
            notes.push_back(describe_ending(*connection.last_error));
        }
        for (const std::string& note : notes) {
            ids_by_note[note].push_back(std::to_string(connection.id));
        }
    }
    std::string text;
    for (const auto& [note, ids] : ids_by_note) {
        text += fmt::format("ID {}: {}\n", join(ids, ", "), note);
    }
    return text;
}

std::string render_summary(const Connection& connection, const std::vector<std::string>& mounts) {
    Table table({"", ""});
    const Table::Cell state = state_cell(connection);
    const std::string age = approximate_time(static_cast<double>(connection.age_ms) / 1000);
    table.add({"state", {fmt::format("{} for {}", state.text, age), state.colour}});
    if (connection.substate) {
        const Term substate = substate_term(*connection.substate);
        table.add({"substate", fmt::format("{}: {}", substate.name, substate.meaning)});
    }
    table.add({"local", connection.local ? connection.local->to_string() : "-"});
    table.add({"peer", connection.peer.to_string()});
    if (connection.is_client() && connection.target != connection.peer) {
        table.add({"mounted as", connection.target.to_string()});
    } else if (connection.target.address != connection.peer.address) {
        table.add({"a rail of", connection.target.address.to_string()});
    }
    table.add({"device", or_dash(connection.device)});
    if (connection.is_client()) {
        table.add({"mounts", or_dash(join(mounts, " "))});
    } else if (connection.unprivileged) {
        table.add({"privileged", {"no, so secure exports refuse its calls", Colour::yellow}});
        table.add({"", "its port is not below 1024; see reserved-port in nfsrdma.conf(5)"});
    } else {
        table.add({"privileged", "yes"});
    }
    table.add(
        {"memreg", fmt::format("{}, {} remote invalidation", nfsrdma_memreg_name(connection.memreg),
                               connection.remote_invalidation ? "with" : "without")});
    table.add({"credits", fmt::format("{}, {} in use", connection.credits, connection.in_flight)});
    if (connection.oldest_call) {
        table.add({"oldest call", describe_call(*connection.oldest_call)});
    }
    if (connection.nfsd_threads) {
        table.add({"nfsd", fmt::format("{} on {}", count_of(*connection.nfsd_threads, "thread"),
                                       count_of(connection.server_cpus.value_or(0), "CPU"))});
    }
    table.add(
        {"inline", fmt::format("{} to send, {} to receive", format_size(connection.inline_send),
                               format_size(connection.inline_recv))});
    table.add({"ird/ord", fmt::format("{}/{}", connection.ird, connection.ord)});
    table.add({"largest I/O", format_size(connection.max_payload)});
    table.add({"queues",
               fmt::format("{} to send, {} to receive", connection.sq_depth, connection.rq_depth)});
    table.add({"receives",
               connection.shared_receives ? "shared, from the adapter's pool" : "not shared"});
    table.add({"memory", rough_size(connection.memory_bytes)});
    for (const std::string& quirk : names_in(connection.quirks, all_quirks())) {
        table.add({"quirk", quirk});
    }
    if (const auto& ending = connection.last_error) {
        table.add(
            {ending->is_fault() ? "last error" : "last close", format_local_time(ending->time_ns)});
        table.add(
            {"", {describe_ending(*ending), ending->is_fault() ? Colour::red : Colour::none}});
    }
    for (const std::string& warning : list_warnings(connection)) {
        table.add({"note", {warning, Colour::yellow}});
    }
    const std::string title =
        fmt::format("Connection {} ({})", connection.id, role_name(connection.role));
    return paint(title, Colour::bold) + "\n" + table.render(indent);
}

std::string render_limits(const std::vector<Limit>& limits) {
    Table table({"SETTING", ">ASKED", ">NEGOTIATED", "LIMITED BY"});
    for (const Limit& limit : limits) {
        const auto text = [&](uint32_t number) { return format_number(limit.key, number); };
        table.add({key_name(limit.key), text(limit.asked), text(limit.negotiated),
                   limiter_name(limit.limiter)});
    }
    return limits.empty() ? "" : table.render(indent);
}

// In two columns, filled downwards.
std::string render_counters(const Connection& connection) {
    std::vector<std::pair<std::string, std::string>> entries;
    for (const Term& counter : all_counters()) {
        if (connection.counters.contains(counter.number)) {
            entries.emplace_back(counter.name, std::to_string(connection.counter(counter.number)));
        }
    }
    const size_t rows = (entries.size() + 1) / 2;
    entries.resize(2 * rows);
    Table table({"COUNTER", ">VALUE", "  COUNTER", ">VALUE"});
    for (size_t row = 0; row < rows; row++) {
        const auto& [left, right] = std::tie(entries[row], entries[row + rows]);
        table.add({left.first, left.second, "  " + right.first, right.second});
    }
    return rows == 0 ? "" : table.render(indent);
}

std::string render_endings(const std::map<unsigned, uint64_t>& endings) {
    Table table({"ENDED BY", ">TIMES"});
    for (const auto& [cause, times] : endings) {
        table.add({nfsrdma_cause_name(cause), std::to_string(times)});
    }
    return endings.empty() ? "" : table.render(indent);
}

std::string render_latency(const std::vector<uint64_t>& buckets) {
    const auto used = [](uint64_t count) { return count != 0; };
    const size_t first = std::find_if(buckets.begin(), buckets.end(), used) - buckets.begin();
    const size_t end = buckets.rend() - std::find_if(buckets.rbegin(), buckets.rend(), used);
    if (first >= end) {
        return "";
    }
    const uint64_t peak = *std::max_element(buckets.begin(), buckets.end());
    Table table({">LATENCY", ">RPCS", ""});
    for (size_t index = first; index < end; index++) {
        const std::string bound =
            approximate_time(static_cast<double>(latency_bound_us(index)) / 1e6);
        table.add({index + 1 < buckets.size() ? "< " + bound : "longer",
                   std::to_string(buckets[index]),
                   std::string((buckets[index] * histogram_width + peak - 1) / peak, '#')});
    }
    return table.render(indent);
}

std::string paragraphs(std::vector<std::string> texts) {
    std::erase(texts, "");
    return join(texts, "\n");
}

} // namespace

Table::Cell state_cell(const Connection& connection) {
    if (connection.is_connected()) {
        return connection.draining ? Table::Cell("draining", Colour::yellow)
                                   : Table::Cell("connected", Colour::green);
    }
    const bool fault = connection.last_error && connection.last_error->is_fault();
    return {state_name(connection.state), fault ? Colour::red : Colour::none};
}

Table::Cell path_state_cell(const Path& path) {
    if (path.cause != NFSRDMA_CAUSE_NONE) {
        return {fmt::format("{}: {}", path_state_name(path.state), nfsrdma_cause_name(path.cause)),
                Colour::red};
    }
    return {path_state_name(path.state),
            path.state == NFSRDMA_PATH_UP ? Colour::green : Colour::none};
}

std::vector<std::string> describe_idle_rails(const std::vector<Connection>& connections) {
    struct Ends {
        std::set<Address> locals, remotes;
        size_t routed = 0, connections = 0;
    };
    std::map<Endpoint, Ends> servers;
    for (const PathLoad& load : collect_alternative_paths(connections)) {
        if (load.path.state != NFSRDMA_PATH_UP) {
            continue;
        }
        Ends& ends = servers[load.target];
        ends.remotes.insert(load.path.remote.address);
        if (load.path.local) {
            ends.locals.insert(load.path.local->address);
        } else {
            ends.routed++;
        }
    }
    for (const Connection& connection : connections) {
        servers[connection.target].connections += connection.is_client() ? 1 : 0;
    }
    std::vector<std::string> sentences;
    for (const auto& [server, ends] : servers) {
        const size_t rails = std::min(ends.locals.size() + ends.routed, ends.remotes.size());
        if (ends.connections < rails) {
            sentences.push_back(fmt::format(
                "{0} has {1} working rails and {2} connection{3}; nconnect={1} would use them all",
                server.address.to_string(), rails, ends.connections,
                ends.connections == 1 ? "" : "s"));
        }
    }
    return sentences;
}

std::string describe_gpu_traffic(const std::vector<Connection>& connections) {
    uint64_t received = 0;
    uint64_t sent = 0;
    uint64_t failed = 0;
    for (const Connection& connection : connections) {
        received += connection.counter(NFSRDMA_COUNTER_GPU_BYTES_RECEIVED);
        sent += connection.counter(NFSRDMA_COUNTER_GPU_BYTES_SENT);
        failed += connection.counter(NFSRDMA_COUNTER_GPU_FAILED_CALLS);
    }
    if (received + sent + failed == 0) {
        return "";
    }
    return fmt::format("{} received, {} sent{}", rough_size(received), rough_size(sent),
                       failed != 0 ? ", " + count_of(failed, "failed call") : "");
}

std::string render_overview(const Snapshot& snapshot) {
    const MountIndex mounts(snapshot);
    std::string hints;
    for (const std::string& sentence : describe_idle_rails(snapshot.connections)) {
        hints += sentence + ".\n";
    }
    const std::string gpu = describe_gpu_traffic(snapshot.connections);
    return paragraphs({
        snapshot.connections.empty() ? "No connections.\n" : "",
        render_role(snapshot, mounts, NFSRDMA_ROLE_CLIENT),
        render_paths(snapshot.connections) + hints,
        gpu.empty() ? "" : "GPU memory: " + gpu + "\n",
        render_role(snapshot, mounts, NFSRDMA_ROLE_SERVER),
        render_listeners(snapshot.listeners) + render_memory(snapshot.module),
        render_notes(snapshot.connections),
    });
}

std::string render_connection(const Connection& connection,
                              const std::vector<std::string>& mounts) {
    const std::optional<Split> split = split_of(totals_of(connection));
    return paragraphs({
        render_summary(connection, mounts),
        split ? render_split(*split, indent) : "",
        render_limits(connection.limits),
        render_paths({connection}),
        render_counters(connection),
        render_endings(connection.endings),
        render_latency(connection.latency),
    });
}

} // namespace nfsrdma
