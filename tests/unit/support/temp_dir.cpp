// SPDX-License-Identifier: GPL-2.0
#include "support/temp_dir.h"

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"

namespace nfsrdma::test {

TempDir::TempDir() : path_(std::filesystem::temp_directory_path() / "nfsrdma-test-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) {
        throw SystemError("cannot create " + path_, errno);
    }
}

TempDir::~TempDir() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

std::string TempDir::write(const std::string& name, std::string_view contents) const {
    const std::filesystem::path file = path_ + "/" + name;
    std::filesystem::create_directories(file.parent_path());
    StagedFile(file, contents).commit();
    return file;
}

} // namespace nfsrdma::test
