// SPDX-License-Identifier: GPL-2.0
// What a diagnosis consists of, and how its findings are put in order.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <nfsrdma/causes.h>

namespace nfsrdma {

enum class Severity { info, warning, error };

// All of its text may come from a file or a peer: the printer makes it safe.
struct Finding {
    nfsrdma_cause cause = NFSRDMA_CAUSE_NONE;
    Severity severity = Severity::error;
    std::string summary;
    std::vector<std::string> evidence;
    std::string fix; // left empty, it becomes the cause's usual fix

    // What it is about. With neither, it is about the whole machine.
    std::string peer; // an address without a port
    std::string device;

    bool hearsay = false; // from a log or the history, not seen to be so now
    uint64_t count = 1;
    std::vector<Finding> consequences;
};

// Something that was looked at, and how it was found.
struct Check {
    std::string topic;
    std::string text;
};

struct Diagnosis {
    std::vector<Finding> findings;
    std::vector<Check> checks;
    std::vector<std::string> notes; // symptoms without a cause, and what could not be tested

    [[nodiscard]] bool has(Severity severity) const;
    void add_note(const std::string& note); // once
};

// Groups findings of one cause, peer and device as they arrive, in bounded memory.
class Tally {
public:
    // Returns the group, which stays valid until the next call.
    Finding& add(Finding finding);

    // The group that add() put findings with this cause and peer into last, if any.
    Finding* find(nfsrdma_cause cause, const std::string& peer);

    std::vector<Finding> take() { return std::move(groups_); }

private:
    std::vector<Finding> groups_;
};

// "192.0.2.1 via rdma0: " and `text`, or as much of that as is known.
std::string about(const std::string& peer, const std::string& device, const std::string& text);

// Keeps the first few lines and the latest, and no line twice.
void add_evidence(Finding& finding, const std::string& line);

// Puts the gravest root cause first, and each consequence under its root.
std::vector<Finding> arrange(std::vector<Finding> findings);

const char* severity_name(Severity severity);

} // namespace nfsrdma
