// SPDX-License-Identifier: GPL-2.0
// Swapping the kernel's own transport for nfsrdma, or back, without a reboot.
#pragma once

namespace nfsrdma {

enum class Transport { nfsrdma, stock };

// Returns false if `wanted` was in place already. Throws if it cannot be done, naming the
// mounts and listeners in the way, and leaves the transport that was loaded.
bool switch_transport(Transport wanted);

} // namespace nfsrdma
