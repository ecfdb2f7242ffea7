// SPDX-License-Identifier: GPL-2.0
// Swapping the kernel's own transport for nfsrdma, or back, or one version for another, without a
// reboot.
#pragma once

namespace nfsrdma {

enum class Transport { nfsrdma, stock };

// Returns false if `wanted` was in place already. Throws if it cannot be done, naming the
// mounts and listeners in the way, and leaves the transport that was loaded.
bool switch_transport(Transport wanted);

// Whether each loaded module of nfsrdma was built from the sources of the installed one.
bool installed_modules_are_loaded();

// Throws unless replace_modules() can work once nfsd has stopped.
void require_replaceable();

// Unloads nfsrdma and loads what is installed. If that fails to load, none of it is left.
void replace_modules();

} // namespace nfsrdma
