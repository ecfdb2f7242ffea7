// SPDX-License-Identifier: GPL-2.0
#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/units.h"
#include "commands/commands.h"
#include "model/mount_index.h"
#include "netlink/client.h"
#include "netlink/peers.h"
#include "report/documents.h"
#include "report/peers.h"
#include "report/status.h"
#include "report/usage_documents.h"

namespace nfsrdma::cli {
namespace {

// One connection and its mounts. It takes the other connections to tell which those are.
Snapshot read_one(netlink::Client& client, uint32_t id) {
    const Connection connection = client.connection(id);
    if (!connection.is_client()) {
        return {{connection}};
    }
    Snapshot snapshot{.connections = client.client_connections(), .mounts = read_nfs_mounts()};
    const std::vector<std::string> own = MountIndex(snapshot).mounts_of(connection);
    std::erase_if(snapshot.mounts, [&](const NfsMount& mount) {
        return std::find(own.begin(), own.end(), mount.mount_point) == own.end();
    });
    snapshot.connections = {connection};
    return snapshot;
}

Snapshot read_mount(netlink::Client& client, const std::string& path) {
    const Snapshot all{.connections = client.client_connections(), .mounts = read_nfs_mounts()};
    const NfsMount mount = find_mount(all.mounts, path);
    if (!mount.uses_rdma()) {
        throw Error(fmt::format("{} is mounted with proto={}, so it has no RDMA connection",
                                printable(mount.mount_point), mount.protocol));
    }
    return {.connections = MountIndex(all).connections_of(mount), .mounts = {mount}};
}

uint32_t parse_id(const std::string& word) {
    const uint64_t id = parse_count(word).value_or(0);
    if (id == 0 || id > UINT32_MAX) {
        throw InputError(
            fmt::format("ID: '{}' is not a number from 1 to {}, or a mount point's path",
                        printable(word), UINT32_MAX));
    }
    return id;
}

class Status final : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.text("ID|MOUNTPOINT", subject_, "Show everything about this connection or mount");
        arguments.flag("--peers", peers_, "A line for each client and server, the heaviest first");
        arguments.json(json_);
    }

    ExitStatus run() override {
        if (subject_ && peers_) {
            throw InputError("--peers lists every peer, so it takes no ID; give one or the other");
        }
        if (subject_ && !names_path(*subject_)) {
            id_ = parse_id(*subject_);
        }
        netlink::Client client = netlink::Client::open();
        if (peers_) {
            show_peers(client);
        } else {
            show_connections(client);
        }
        return ExitStatus::ok;
    }

private:
    void show_peers(netlink::Client& client) const {
        const Sample sample = netlink::sample_peers(client, read_transport_modules());
        const std::vector<PeerUsage> usages = measure_totals(sample);
        if (json_) {
            print_json(peer_totals_json(usages));
        } else {
            fmt::print("{}", render_peer_totals(usages));
        }
    }

    void show_connections(netlink::Client& client) const {
        const Snapshot snapshot = id_        ? read_one(client, *id_)
                                  : subject_ ? read_mount(client, *subject_)
                                             : Snapshot{client.connections(), client.listeners(),
                                                        read_nfs_mounts(), client.info()};
        if (json_) {
            print_json(status_json(snapshot));
        } else if (subject_) {
            std::vector<std::string> pages;
            for (const Connection& connection : snapshot.connections) {
                pages.push_back(
                    render_connection(connection, MountIndex(snapshot).mounts_of(connection)));
            }
            fmt::print("{}", join(pages, "\n"));
        } else {
            fmt::print("{}", render_overview(snapshot));
        }
    }

    std::optional<std::string> subject_;
    std::optional<uint32_t> id_;
    bool peers_ = false;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> status_command() {
    return std::make_unique<Status>();
}

} // namespace nfsrdma::cli
