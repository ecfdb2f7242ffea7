// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <string>
#include <string_view>

namespace nfsrdma::test {

// A scratch directory for fixture trees, removed with all that is in it.
class TempDir {
public:
    TempDir();
    TempDir(const TempDir&) = delete;
    TempDir& operator=(const TempDir&) = delete;
    ~TempDir();

    [[nodiscard]] const std::string& path() const { return path_; }

    // Creates the file and the directories above it, and returns its full path.
    std::string write(const std::string& name, std::string_view contents) const;

private:
    std::string path_;
};

} // namespace nfsrdma::test
