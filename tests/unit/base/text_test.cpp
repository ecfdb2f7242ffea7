// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"

#include "support/catch.h"

using namespace nfsrdma;

TEST_CASE("split drops empty pieces", "[text]") {
    CHECK(split(" a,, b ,", ", ") == std::vector<std::string>{"a", "b"});
    CHECK(split("", ",").empty());
}

TEST_CASE("printable lets no control character through", "[text]") {
    CHECK(printable("a\x1b[2J\r\x9b~") == "a\\x1b[2J\\x0d\\x9b~");
}

TEST_CASE("nearest suggests only what is close", "[text]") {
    const std::vector<std::string> keys{"credits", "inline", "keepalive"};
    CHECK(nearest("credit", keys) == "credits");
    CHECK(nearest("keep-alive", keys) == "keepalive");
    CHECK_FALSE(nearest("bandwidth", keys));
}
