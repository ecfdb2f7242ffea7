// SPDX-License-Identifier: GPL-2.0
// Throughput along a path, with calls that touch no file.
#pragma once

#include "probe/result.h"

namespace nfsrdma {

// Adds the steps to-server and to-client to a probe that passed. Each takes about 2 s, and gives
// up after 10 s.
void measure_bandwidth(ProbeResult& result);

} // namespace nfsrdma
