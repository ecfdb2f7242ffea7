// SPDX-License-Identifier: GPL-2.0
// The lists that local-addrs, remote-addrs and withhold-addrs take, as people write them.
#pragma once

#include "policy/setting.h"

namespace nfsrdma {

// Ranges are expanded. Host names stay as they are, so that a saved file keeps them.
// Throws InputError.
Value parse_address_list(unsigned key, std::string_view text);

std::string format_address_list(const Value& value);

} // namespace nfsrdma
