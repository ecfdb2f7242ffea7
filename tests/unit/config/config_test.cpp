// SPDX-License-Identifier: GPL-2.0
#include "config/config.h"

#include <fmt/core.h>

#include "config/saved_tuning.h"
#include "support/catch.h"
#include "support/temp_dir.h"

using namespace nfsrdma;

namespace {

const Scope client{NFSRDMA_ROLE_CLIENT};

const std::string clean = "[client]\n"
                          "credits = 64\n"
                          "ack-timeout = 1s\n"
                          "\n"
                          "[server 192.0.2.0/24]\n"
                          "inline = 8KiB\n";

std::string read_back(const std::string& contents) {
    return format_config(parse_config({{"a.conf", contents}}));
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
    for (size_t at = text.find(from); at != std::string::npos;
         at = text.find(from, at + to.size())) {
        text.replace(at, from.size(), to);
    }
    return text;
}

std::string utf16(const std::string& ascii, bool big_endian) {
    std::string text = big_endian ? "\xfe\xff" : "\xff\xfe";
    for (const char letter : ascii) {
        text += big_endian ? std::string{'\0', letter} : std::string{letter, '\0'};
    }
    return text;
}

std::string peer_rules(unsigned count) {
    std::string text;
    for (unsigned i = 0; i < count; i++) {
        text += fmt::format("[client 10.0.{}.{}]\ncredits = 1\n", i / 256, i % 256);
    }
    return text;
}

uint32_t save(const std::string& path, const std::vector<std::string>& words, bool reset = false) {
    SavedTuning saved(path, parse_change(client, words, reset));
    saved.commit();
    return saved.draft().overridden_keys;
}

} // namespace

TEST_CASE("a file as people type and save it reads like a clean one", "[config]") {
    for (const std::string& variant : {
             clean,
             replaced(clean, "\n", "\r\n"),
             replaced(clean, "\n", "\r"),
             "\xef\xbb\xbf" + clean,
             utf16(replaced(clean, "\n", "\r\n"), false),
             utf16(clean, true),
             clean.substr(0, clean.size() - 1),
             replaced(clean, "\n", "  \n\t  "),
             replaced(clean, "\n", " # why; [not] = this\n"),
             replaced(clean, "\n", ";why\n"),
             replaced(clean, " ", "\u00a0"),
             replaced(clean, " ", "\xa0"),
             replaced(clean, "\n", " # caf\xe9\n"),
             replaced(clean, " = ", "="),
             replaced(clean, " = ", ": "),
             replaced(clean, "ack-timeout = 1s", "ACK_Timeout = \"1000 MS\""),
             replaced(clean, "8KiB", "\u201c8k\u201d"),
             replaced(clean, "[server 192.0.2.0/24]", "[ Server  \"192.0.2.0 / 24\" ]"),
             clean + "[client]\ncredits = 064\n[server]\n",
         }) {
        CAPTURE(variant);
        CHECK(read_back(variant) == clean);
    }
}

TEST_CASE("long headings and lists are read whole", "[config]") {
    const std::string start = "2001:db8:1111:2222:3333:4444:5555:";
    std::string text = "[client " + start + "6666/127]\nremote-addrs = " + start + "1000";
    for (int i = 1; i < NFSRDMA_MAX_ADDRS; i++) {
        text += fmt::format(",{}{}", start, 1000 + i);
    }
    CHECK(read_back(text) == text + "\n");
}

TEST_CASE("a fault is reported with file, line and remedy", "[config]") {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"credits = 1", "a.conf:1: 'credits' is in no section; put [client]"},
        {"\r\n[client]\r\n# c\r\ncredit = 1",
         "a.conf:4: unknown key 'credit'; did you mean 'credits'?"},
        {"[clinet]\nnonsense = 1", "a.conf:1: unknown section 'clinet'; did you mean 'client'?"},
        {"[client\n", "a.conf:1: a heading must end with ']'"},
        {"[client] credits = 1", "a.conf:1: a heading must end with ']'"},
        {"[client filer]", "a.conf:1: 'filer' is not an address"},
        {"[client]\ncredits 1", "a.conf:2: expected 'key = value'"},
        {"[client]\n= 1", "a.conf:2: expected 'key = value'"},
        {"[client]\ncredits = 12\xe9", "a.conf:2: credits=12\\xE9: must be a whole number"},
        {"[client]\ncredits =", "a.conf:2: credits=: must be a whole number"},
        {"[client]\ncredits = 1,024", "a.conf:2: credits=1,024: must be a whole number"},
        {"[client]\ncredits = " + std::string(300, '1'), "a.conf:2: a word is too long"},
        {std::string("[client]\ncredits = 1\0006", 22), "a.conf:2: this is not text"},
        {"[client]\nird = 1\n[Client]\nird = 2", "a.conf:4: line 2 already sets ird=1 in [client]"},
        {"[client]\nmemreg = physical", "a.conf:2: memreg=physical opens all memory"},
        {"[client]\nmemreg=6\nallow-unsafe=y\n[client ::1]\nallow-unsafe=n",
         "a.conf:5: memreg=physical"},
        {"[metrics]\nlisten = 70000", "a.conf:2: listen=70000: must be a port"},
        {"[metrics]\nlisten = ::1:9655", "a.conf:2: listen=::1:9655: must be a port"},
        {"[metrics]\nmax-conections = 1", "a.conf:2: unknown key 'max-conections'; did you mean"},
    };
    for (const auto& [contents, message] : cases) {
        CHECK_THROWS_WITH(read_back(contents),
                          ContainsSubstring(message) && !ContainsSubstring("\n"));
    }
    CHECK_THROWS_WITH(read_back("[client]\nird = x\nord = y"),
                      ContainsSubstring("a.conf:2:") && ContainsSubstring("\na.conf:3:"));
}

TEST_CASE("metrics are off unless configured, and on loopback unless told", "[config]") {
    const auto listen = [](const std::string& value) {
        const auto endpoint = parse_config({{"", "[metrics]\n" + value}}).metrics.listen;
        return endpoint ? endpoint->to_string() : "off";
    };
    CHECK(listen("") == "off");
    CHECK(listen("listen = Off") == "off");
    CHECK(listen("listen = 9655") == "127.0.0.1:9655");
    CHECK(listen("listen = :9655") == "127.0.0.1:9655");
    CHECK(listen("listen = [::]:9655") == "[::]:9655");
}

TEST_CASE("too many rules and too large a file are refused", "[config]") {
    CHECK(parse_config({{"a.conf", clean + peer_rules(NFSRDMA_MAX_RULES - 1)}}).policy.size() ==
          NFSRDMA_MAX_RULES + 1);
    CHECK_THROWS_WITH(
        read_back(peer_rules(5000)),
        "a.conf:8194: more than 4096 peer rules; cover several peers with one prefix");

    const test::TempDir directory;
    CHECK_NOTHROW(load_config(directory.write("a.conf", std::string(max_config_size, '#'))));
    CHECK_THROWS_WITH(load_config(directory.write("a.conf", std::string(max_config_size + 1, '#'))),
                      ContainsSubstring("a.conf: larger than 1MiB"));
}

TEST_CASE("drop-in files override the main one in the order of their names", "[config]") {
    const test::TempDir etc;
    const std::string path = etc.write("n.conf", "[client]\ncredits=1\nird=1\nord=1");
    etc.write("n.conf.d/20-b.conf", "[client]\ncredits=3");
    etc.write("n.conf.d/10-a.conf", "[client]\ncredits=2\nird=2");
    etc.write("n.conf.d/30-c.conf.dpkg-old", "nonsense");
    etc.write("n.conf.d/.#30-c.conf", "nonsense");
    CHECK(format_config(load_config(path)) == "[client]\ncredits = 3\nird = 2\nord = 1\n");
    CHECK(load_config(etc.path() + "/absent.conf").policy.empty());
}

TEST_CASE("saved tuning adds up, and can be forgotten", "[config]") {
    const test::TempDir etc;
    const std::string path = etc.write("n.conf", "[client]\ncredits=1\nallow-unsafe=yes");
    CHECK(save(path, {"credits=2", "memreg=physical"}) == 0);
    CHECK(save(path, {"ird=3"}) == 0);
    CHECK(format_config(load_config(path)) ==
          "[client]\nmemreg = physical\nallow-unsafe = yes\ncredits = 2\nird = 3\n");

    CHECK(save(path, {"credits", "memreg"}, true) == key_bit(NFSRDMA_KEY_CREDITS));
    CHECK(format_config(load_config(path)) ==
          "[client]\nallow-unsafe = yes\ncredits = 1\nird = 3\n");

    etc.write("n.conf.d/99-site.conf", "[client]\nird=9");
    CHECK(save(path, {"ird=4", "ord=4"}) == key_bit(NFSRDMA_KEY_IRD));
}

TEST_CASE("tuning is not saved into a configuration that would not load", "[config]") {
    const test::TempDir etc;
    const std::string path = etc.path() + "/n.conf";
    CHECK_THROWS_WITH(save(path, {"memreg=physical"}), ContainsSubstring("allow-unsafe"));
    CHECK(list_directory(path + ".d").empty());

    const std::string edited = "[metrics]\nlisten = 9655\n";
    const std::string saved = etc.write("n.conf.d/90-tune.conf", edited);
    CHECK_THROWS_WITH(save(path, {"ird=1"}), ContainsSubstring("would lose"));
    CHECK(read_file(saved) == edited);
}
