// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"

#include <cstring>

namespace nfsrdma {

SystemError::SystemError(const std::string& action, int code)
    : Error(action + ": " + std::strerror(code)), code_(code) {}

} // namespace nfsrdma
