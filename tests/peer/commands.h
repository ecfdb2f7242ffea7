// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "cli/command.h"

namespace nfsrdma::peer {

std::unique_ptr<cli::Command> list_command();
std::unique_ptr<cli::Command> client_command();
std::unique_ptr<cli::Command> server_command();

} // namespace nfsrdma::peer
