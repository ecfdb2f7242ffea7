// SPDX-License-Identifier: GPL-2.0
#include "base/files.h"

#include "support/catch.h"
#include "support/temp_dir.h"

using namespace nfsrdma;

TEST_CASE("a staged file replaces the old one only when committed", "[files]") {
    const test::TempDir directory;
    const std::string path = directory.write("a.conf", "old");
    {
        const StagedFile abandoned(path, "lost");
        CHECK(read_file(path) == "old");
    }
    CHECK(list_directory(directory.path()) == std::vector<std::string>{"a.conf"});

    StagedFile(path, "new").commit();
    CHECK(read_file(path) == "new");
    CHECK(list_directory(directory.path()).size() == 1);
}

TEST_CASE("reading stops at the limit, even if the file never ends", "[files]") {
    CHECK_THROWS_WITH(read_file("/dev/zero", 100), ContainsSubstring("too large"));
}
