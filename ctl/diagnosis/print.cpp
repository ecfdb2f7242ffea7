// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/print.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "diagnosis/probes.h"
#include "output/colour.h"
#include "output/json.h"

namespace nfsrdma {
namespace {

constexpr size_t label_width = 12;
constexpr size_t narrowest = 40;

// `text` after a label that takes `column` columns, and under itself where it is too long.
std::string hang(const std::string& label, size_t column, const std::string& text, size_t width,
                 size_t indent) {
    std::string lines = label;
    const size_t start = column;
    for (const std::string& word : split(printable(text), " ")) {
        if (width != 0 && column > start && column + 1 + word.size() > width) {
            lines += "\n" + std::string(indent, ' ');
            column = indent;
        } else if (lines.size() > label.size()) {
            lines += ' ';
            column++;
        }
        lines += word;
        column += word.size();
    }
    return lines + "\n";
}

std::string row(const std::string& label, const std::string& text, size_t width) {
    const std::string cell = fmt::format("{:<{}} ", printable(label), label_width - 1);
    return hang(cell, cell.size(), text, width, label_width);
}

std::string with_count(const Finding& finding) {
    return finding.summary +
           (finding.count > 1 ? fmt::format(" (seen {} times)", finding.count) : "");
}

std::string render_finding(const Finding& finding, size_t width) {
    const std::string title =
        fmt::format("{}: {}:", severity_name(finding.severity), nfsrdma_cause_name(finding.cause));
    const Colour fault_colour = finding.severity == Severity::error ? Colour::red : Colour::yellow;
    std::string text =
        hang(paint(title, finding.severity == Severity::info ? Colour::bold : fault_colour) + " ",
             title.size() + 1, with_count(finding), width, 2);
    for (const std::string& line : finding.evidence) {
        text += row(&line == finding.evidence.data() ? "  evidence" : "", line, width);
    }
    for (const Finding& effect : finding.consequences) {
        text +=
            row(&effect == finding.consequences.data() ? "  led to" : "",
                fmt::format("{}: {}", nfsrdma_cause_name(effect.cause), with_count(effect)), width);
    }
    return text + row("  fix", finding.fix, width);
}

Json text_or_null(const std::string& text) {
    return text.empty() ? Json() : Json(printable(text));
}

Json texts_json(const std::vector<std::string>& texts) {
    Json array = Json::array();
    for (const std::string& text : texts) {
        array.push_back(printable(text));
    }
    return array;
}

Json findings_json(const std::vector<Finding>& findings) {
    Json array = Json::array();
    for (const Finding& finding : findings) {
        Json& object = array.emplace_back();
        object["cause"] = nfsrdma_cause_name(finding.cause);
        object["severity"] = severity_name(finding.severity);
        object["summary"] = printable(finding.summary);
        object["evidence"] = texts_json(finding.evidence);
        object["fix"] = printable(finding.fix);
        object["peer"] = text_or_null(Address::parse(finding.peer) ? finding.peer : "");
        object["device"] = text_or_null(finding.device);
        object["count"] = finding.count;
        object["consequences"] = findings_json(finding.consequences);
    }
    return array;
}

Json number_or_null(uint32_t number) {
    return number != 0 ? Json(number) : Json();
}

Json throughput_json(const std::optional<Throughput>& throughput) {
    Json object;
    if (throughput) {
        object["bytes_per_second"] = throughput->bytes_per_second;
        object["lower_bound"] = throughput->is_lower_bound;
        object["latency_us"] = throughput->latency_us;
        object["call_bytes"] = throughput->call_bytes;
        object["calls_in_flight"] = throughput->calls_in_flight;
    }
    return object;
}

Json probe_json(const ProbeResult& result) {
    Json object;
    object["server"] = result.target.server.to_string();
    object["remote"] = result.target.remote.to_string();
    object["local"] = text_or_null(result.route.source ? result.route.source->to_string() : "");
    object["device"] = text_or_null(result.device);
    object["port"] = number_or_null(result.port);
    object["failed_step"] =
        text_or_null(result.failed_step() ? stage_name(result.failed_step()->stage) : "");
    Json& steps = object["steps"] = Json::array();
    for (const ProbeStep& step : result.steps) {
        Json& entry = steps.emplace_back();
        entry["name"] = stage_name(step.stage);
        entry["passed"] = !step.failure;
        entry["skipped"] = step.skipped;
        entry["detail"] = printable(step.failure ? describe_failure(result, step) : step.detail);
    }
    object["path_mtu"] = number_or_null(result.path_mtu);
    object["inline_send"] = number_or_null(result.inline_send);
    object["inline_recv"] = number_or_null(result.inline_recv);
    object["credits"] = number_or_null(result.credits);
    object["largest_call"] = number_or_null(result.largest_passed);
    object["latency_us"] = number_or_null(result.median_latency_us());
    object["largest_reply"] = number_or_null(result.largest_reply);
    object["to_server"] = throughput_json(result.to_server);
    object["to_client"] = throughput_json(result.to_client);
    return object;
}

Json path_json(const PathLoad& load) {
    const Path& path = load.path;
    Json object;
    object["server"] = load.target.address.to_string();
    object["remote"] = path.remote.address.to_string();
    object["local"] = text_or_null(path.local ? path.local->address.to_string() : "");
    object["state"] = path_state_name(path.state);
    object["cause"] =
        text_or_null(path.cause != NFSRDMA_CAUSE_NONE ? nfsrdma_cause_name(path.cause) : "");
    object["connections"] = path.connections;
    return object;
}

} // namespace

std::string render_diagnosis(const Diagnosis& diagnosis, size_t width) {
    std::vector<std::string> blocks;
    blocks.reserve(diagnosis.findings.size() + 2);
    for (const Finding& finding : diagnosis.findings) {
        blocks.push_back(render_finding(finding, width));
    }
    std::string checks;
    std::string topic;
    for (const Check& check : diagnosis.checks) {
        checks += row(check.topic == topic ? "" : check.topic, check.text, width);
        topic = check.topic;
    }
    std::string notes;
    for (const std::string& note : diagnosis.notes) {
        notes += hang("", 0, note, width, 2);
    }
    for (const std::string& block : {checks, notes}) {
        if (!block.empty()) {
            blocks.push_back(block);
        }
    }
    return join(blocks, "\n");
}

std::string render_steps(const ProbeResult& result, size_t width) {
    std::string text = paint(result.target.to_string(), Colour::bold) + "\n";
    for (const ProbeStep& step : result.steps) {
        const std::string name = fmt::format("  {:<11}", stage_name(step.stage));
        const std::string outcome = step.failure   ? paint("FAILED ", Colour::red)
                                    : step.skipped ? paint("n/a    ", Colour::yellow)
                                                   : paint("ok     ", Colour::green);
        const size_t column = name.size() + std::string_view("FAILED ").size();
        text += hang(name + outcome, column,
                     step.failure ? describe_failure(result, step) : step.detail, width, column);
    }
    return text;
}

size_t output_width() {
    winsize size{};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) {
        return 0;
    }
    return size.ws_col == 0 ? 80 : std::max<size_t>(size.ws_col, narrowest);
}

void print_diagnosis_json(const Diagnosis& diagnosis, const std::vector<ProbeResult>* probes,
                          const std::vector<PathLoad>* paths) {
    Json document = json_document();
    document["findings"] = findings_json(diagnosis.findings);
    document["checks"] = Json::array();
    for (const Check& check : diagnosis.checks) {
        Json& entry = document["checks"].emplace_back();
        entry["topic"] = printable(check.topic);
        entry["text"] = printable(check.text);
    }
    document["notes"] = texts_json(diagnosis.notes);
    if (probes != nullptr) {
        Json& array = document["probes"] = Json::array();
        std::transform(probes->begin(), probes->end(), std::back_inserter(array), probe_json);
    }
    if (paths != nullptr) {
        Json& array = document["paths"] = Json::array();
        std::transform(paths->begin(), paths->end(), std::back_inserter(array), path_json);
    }
    print_json(document);
}

} // namespace nfsrdma
