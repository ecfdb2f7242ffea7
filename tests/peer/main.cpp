// SPDX-License-Identifier: GPL-2.0
#include "commands.h"

int main(int argc, char** argv) {
    using namespace nfsrdma;
    return cli::run_subcommand(
        "nfsrdma-peer", "A scriptable RPC-over-RDMA peer for the lab",
        {{"list", "List the client's scenarios and the server's faults", peer::list_command},
         {"client", "Run scenarios against a server", peer::client_command},
         {"server", "Serve a client, with faults on command", peer::server_command}},
        argc, argv);
}
