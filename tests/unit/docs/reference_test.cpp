// SPDX-License-Identifier: GPL-2.0
// The parts of the manual and the completion scripts that follow from the tables. Each lies
// between lines holding "BEGIN name" and "END name"; `make reference` rewrites them.
#include <cstdlib>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/text.h"
#include "config/config.h"
#include "metrics/families.h"
#include "report/documents.h"
#include "report/usage_documents.h"
#include "support/catch.h"
#include "support/readings.h"

using namespace nfsrdma;

namespace {

std::string source_path(const std::string& name) {
    return NFSRDMA_SOURCE_DIR "/" + name;
}

void check_block(const std::string& file, const std::string& name, const std::string& expected) {
    INFO(file << " is out of date; run 'make reference'");
    std::string text = read_file(source_path(file));
    const size_t begin = text.find("BEGIN " + name);
    const size_t end = text.find("END " + name);
    REQUIRE((begin < end && end != std::string::npos));
    const size_t start = text.find('\n', begin) + 1;
    const size_t length = text.rfind('\n', end) + 1 - start;
    if (std::getenv("NFSRDMA_REWRITE_REFERENCE") != nullptr) {
        StagedFile(source_path(file), text.replace(start, length, expected)).commit();
    } else {
        CHECK(text.substr(start, length) == expected);
    }
}

std::string default_of(unsigned key, Role role) {
    return nfsrdma_key_has_role(key, role)
               ? format_value(key, {nfsrdma_key_info(key)->preset[role]})
               : "";
}

bool is_live(unsigned key) {
    return (nfsrdma_key_info(key)->flags & NFSRDMA_KEYF_LIVE) != 0;
}

std::string keys_table() {
    std::string text =
        "| Key | Values | Client | Server | Live | Meaning |\n|---|---|---|---|---|---|\n";
    for (const Term& key : all_keys()) {
        text += fmt::format("| `{}` | {} | {} | {} | {} | {} |\n", key.name,
                            format_range(key.number), default_of(key.number, NFSRDMA_ROLE_CLIENT),
                            default_of(key.number, NFSRDMA_ROLE_SERVER),
                            is_live(key.number) ? "yes" : "", key.meaning);
    }
    return text;
}

// An asterisk would start bold text.
std::string for_scdoc(std::string_view text) {
    std::string escaped;
    for (const char letter : text) {
        escaped += letter == '*' ? "\\*" : std::string(1, letter);
    }
    return escaped;
}

std::string keys_manual() {
    std::string text;
    for (const Term& key : all_keys()) {
        std::vector<std::string> defaults;
        for (const Role role : {NFSRDMA_ROLE_CLIENT, NFSRDMA_ROLE_SERVER}) {
            if (const std::string value = default_of(key.number, role); !value.empty()) {
                defaults.push_back(fmt::format("*{}* on a {}", value, role_name(role)));
            }
        }
        text += fmt::format("*{}* = {}\n\t{}.\n\tDefault: {}.{}\n\n", key.name,
                            format_range(key.number), for_scdoc(key.meaning), join(defaults, ", "),
                            is_live(key.number) ? " Live." : "");
    }
    return text;
}

std::string keys_for_shell() {
    std::string text;
    for (const Role role : {NFSRDMA_ROLE_CLIENT, NFSRDMA_ROLE_SERVER}) {
        text += fmt::format("\tlocal {}_keys=(\n", role_name(role));
        for (const Term& key : all_keys()) {
            text += nfsrdma_key_has_role(key.number, role) ? fmt::format("\t\t{}\n", key.name) : "";
        }
        text += "\t)\n";
    }
    return text;
}

std::string terms_table(const char* heading, std::span<const Term> terms) {
    std::string text = fmt::format("| {} | Meaning |\n|---|---|\n", heading);
    for (const Term& term : terms) {
        text += fmt::format("| `{}` | {} |\n", term.name, term.meaning);
    }
    return text;
}

std::string metrics_table() {
    const Reading reading = test::busy_host();
    Ledger ledger;
    ledger.record(reading, 2, 2);
    const std::map<prometheus::MetricType, const char*> types{
        {prometheus::MetricType::Counter, "counter"},
        {prometheus::MetricType::Gauge, "gauge"},
        {prometheus::MetricType::Histogram, "histogram"}};
    std::string text = "| Metric | Type | Labels | Meaning |\n|---|---|---|---|\n";
    for (const prometheus::MetricFamily& family : build_metrics({}, ledger, &reading.snapshot)) {
        std::vector<std::string> labels;
        for (const auto& label : family.metric.front().label) {
            labels.push_back(label.name);
        }
        text += fmt::format("| `{}` | {} | {} | {} |\n", family.name, types.at(family.type),
                            join(labels, ", "), family.help);
    }
    return text;
}

} // namespace

TEST_CASE("the manual and the completions follow the tables", "[reference]") {
    check_block("docs/reference.md", "keys", keys_table());
    check_block("docs/reference.md", "counters", terms_table("Counter", all_counters()));
    check_block("docs/reference.md", "causes", terms_table("Cause", all_causes()));
    check_block("docs/reference.md", "quirks", terms_table("Quirk", all_quirks()));
    check_block("docs/reference.md", "metrics", metrics_table());
    check_block("man/nfsrdma.conf.5.scd", "keys", keys_manual());
    check_block("etc/completion/nfsrdmactl.bash", "keys", keys_for_shell());
    check_block("etc/completion/nfsrdmactl.zsh", "keys", keys_for_shell());
}

TEST_CASE("the reference names every field of a connection, a peer and an event", "[docs]") {
    const std::string reference = read_file(source_path("docs/reference.md"));
    const Json connection = status_json(Snapshot{{test::client_connection(1)}})["connections"][0];
    const Json event = event_json({.error = Ending{}});
    const std::vector<PeerUsage> usages(1);
    const Json totals = peer_totals_json(usages);
    const Json rates = peer_rates_json(Interval{}, usages);
    for (const Json& object : {connection, connection["paths"][0], event, event["error"],
                               totals["peers"][0], rates, rates["peers"][0]}) {
        for (const auto& field : object.items()) {
            CAPTURE(field.key());
            CHECK(reference.find("`" + field.key() + "`") != std::string::npos);
        }
    }
}

TEST_CASE("the shipped configuration sets nothing, and its examples are valid", "[docs]") {
    const std::string shipped = read_file(source_path("etc/nfsrdma.conf"));
    CHECK(format_config(parse_config({{"", shipped}})).empty());

    std::string examples;
    for (const std::string& line : split(shipped, "\n")) {
        examples +=
            (line.starts_with('#') && !line.starts_with("# ") ? line.substr(1) : line) + "\n";
    }
    CHECK_THAT(format_config(parse_config({{"", examples}})), ContainsSubstring("remote-addrs"));
}
