// SPDX-License-Identifier: GPL-2.0
// The subcommands of nfsrdmactl: one file each, a line here, and a row in main.cpp.
#pragma once

#include "cli/command.h"

namespace nfsrdma::cli {

std::unique_ptr<Command> status_command();
std::unique_ptr<Command> tune_command();
std::unique_ptr<Command> monitor_command();
std::unique_ptr<Command> top_command();
std::unique_ptr<Command> history_command();
std::unique_ptr<Command> devices_command();
std::unique_ptr<Command> doctor_command();
std::unique_ptr<Command> probe_command();
std::unique_ptr<Command> explain_command();
std::unique_ptr<Command> bundle_command();
std::unique_ptr<Command> reconnect_command();
std::unique_ptr<Command> activate_command();
std::unique_ptr<Command> deactivate_command();
std::unique_ptr<Command> upgrade_command();

} // namespace nfsrdma::cli
