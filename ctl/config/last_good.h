// SPDX-License-Identifier: GPL-2.0
// What nfsrdmad starts on when its files are bad.
#pragma once

#include "config/config.h"

namespace nfsrdma {

inline constexpr const char* default_last_good_path = "/var/lib/nfsrdma/last-good.conf";

class LastGood {
public:
    struct Substitute {
        Config config;
        std::string description;
    };

    // With an empty path it keeps nothing and offers nothing.
    explicit LastGood(std::string path) : path_(std::move(path)) {}

    // Throws SystemError.
    void save(const Config& config) const;

    // The saved copy. A node that boots from an image has none, and gets those of the files at
    // `config_path` that have no fault, if there are any.
    [[nodiscard]] std::optional<Substitute> substitute(const std::string& config_path) const;

private:
    std::string path_;
};

} // namespace nfsrdma
