// SPDX-License-Identifier: GPL-2.0
// Replaces addresses and host names with stand-ins, each always with the same one.
#pragma once

#include <map>
#include <set>

#include "base/address.h"

namespace nfsrdma {

// An address becomes one in 240.0.0.0/4 or 3fff::/20, which no network uses, so that `explain`
// still reads a masked log. Addresses of one /24 or /64 stay in one.
class Mask {
public:
    // As find_host_names() returns them.
    explicit Mask(const std::set<std::string>& names);

    std::string apply(std::string_view text);

private:
    struct Match {
        size_t length = 0; // 0 if there is none
        std::string stand_in;
    };

    struct Subnet {
        size_t number = 0;
        std::map<Address, size_t> hosts;
    };

    [[nodiscard]] Match match_name(std::string_view folded) const;
    Match match_hardware(std::string_view folded);
    Match match_address(std::string_view folded, bool starts_word);
    std::string stand_in(const Address& address);

    std::map<std::string, std::string, std::greater<>> names_; // a name precedes its prefixes
    std::map<std::string, size_t> hardware_;
    std::map<Address, Subnet> subnets_;
};

} // namespace nfsrdma
