// SPDX-License-Identifier: GPL-2.0
// The messages that are recognised, and what each says when taken alone.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "diagnosis/finding.h"

namespace nfsrdma {

struct Observation {
    enum class Kind {
        cause,     // names a cause by itself
        suspicion, // points to a cause, unless a fault just before it accounts for it
        symptom,   // follows from some fault, and does not say which
        connected,
        closed, // for a reason that only its timing can give
    };

    Kind kind = Kind::cause;
    nfsrdma_cause cause = NFSRDMA_CAUSE_NONE;
    Severity severity = Severity::error;
    std::string remark;   // a symptom's meaning, or a summary closer than the cause's own
    std::string decoding; // of the numbers in it
    std::string peer;     // an address without a port
    std::string device;
    bool has_free_text = false; // it ends in a sentence, which may quote another pattern

    bool operator==(const Observation&) const = default;
};

// `message` has single spaces, and may have any prefix.
std::optional<Observation> recognise(std::string_view message);

// Whether `line` has the name that a recognised kernel module or program starts a message with.
bool has_source_tag(std::string_view line);

} // namespace nfsrdma
