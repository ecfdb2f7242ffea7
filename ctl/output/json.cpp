// SPDX-License-Identifier: GPL-2.0
#include "output/json.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace nfsrdma {
namespace {

void print_indented(const Json& document, int indent) {
    fmt::print("{}\n", document.dump(indent, ' ', true, Json::error_handler_t::replace));
}

} // namespace

Json json_document() {
    return {{"schema", 1}};
}

void print_json(const Json& document) {
    print_indented(document, 2);
}

void print_json_line(const Json& document) {
    print_indented(document, -1);
}

} // namespace nfsrdma
