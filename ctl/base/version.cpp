// SPDX-License-Identifier: GPL-2.0
#include "base/version.h"

namespace nfsrdma {

std::string_view version() {
    return NFSRDMA_VERSION;
}

} // namespace nfsrdma
