// SPDX-License-Identifier: GPL-2.0
// The subcommands of nfsrdmactl: one file each, a line here, and a row in main.cpp.
#pragma once

#include "cli/command.h"

namespace nfsrdma::cli {} // namespace nfsrdma::cli
