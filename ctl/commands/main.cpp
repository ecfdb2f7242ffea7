// SPDX-License-Identifier: GPL-2.0
#include "commands/commands.h"

int main(int argc, char** argv) {
    using namespace nfsrdma::cli;
    const std::vector<CommandEntry> subcommands{
        {"status", "Show connections and listeners, one in full, or the peers", status_command},
        {"tune", "Show or change the settings", tune_command},
        {"monitor", "Print events as they happen", monitor_command},
        {"top", "Show live rates for each connection or peer", top_command},
        {"history", "List the connections that ended or failed", history_command},
        {"devices", "List the RDMA adapters and what they allow", devices_command},
        {"doctor", "Check this machine and the paths to its servers", doctor_command},
        {"probe", "Test the path to a server, step by step", probe_command},
        {"explain", "Say what a log, or a listing of adapters or mounts, means", explain_command},
        {"bundle", "Write an archive of this machine's state for a ticket", bundle_command},
        {"reconnect", "Drain and close a connection, or all with an address", reconnect_command},
        {"activate", "Switch from the kernel's own transport to nfsrdma", activate_command},
        {"deactivate", "Switch back to the kernel's own transport", deactivate_command},
        {"upgrade", "Load the installed version, and restart nfsd around that", upgrade_command},
    };
    return run_subcommand("nfsrdmactl", "Inspect, tune and diagnose NFS over RDMA", subcommands,
                          argc, argv);
}
