// SPDX-License-Identifier: GPL-2.0
// The text of `nfsrdmactl status`.
#pragma once

#include "model/snapshot.h"
#include "output/table.h"

namespace nfsrdma {

// A line for each connection, then paths, listeners and whatever needs attention.
// What has moved straight to and from GPU memory; empty if nothing was tried.
std::string describe_gpu_traffic(const std::vector<Connection>& connections);

std::string render_overview(const Snapshot& snapshot);

// Everything about one connection.
std::string render_connection(const Connection& connection, const std::vector<std::string>& mounts);

Table::Cell state_cell(const Connection& connection);
Table::Cell path_state_cell(const Path& path);

// A sentence for each server that has more working rails than connections.
std::vector<std::string> describe_idle_rails(const std::vector<Connection>& connections);

} // namespace nfsrdma
