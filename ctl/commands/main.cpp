// SPDX-License-Identifier: GPL-2.0
#include "commands/commands.h"

int main(int argc, char** argv) {
    using namespace nfsrdma::cli;
    const std::vector<CommandEntry> subcommands{};
    return run_subcommand("nfsrdmactl", "Inspect, tune and diagnose NFS over RDMA", subcommands,
                          argc, argv);
}
