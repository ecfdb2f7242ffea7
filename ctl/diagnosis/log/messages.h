// SPDX-License-Identifier: GPL-2.0
// From lines, which mail and terminals wrap, to whole messages.
#pragma once

#include "diagnosis/log/lines.h"
#include "diagnosis/log/patterns.h"
#include "diagnosis/log/stamp.h"

namespace nfsrdma {

struct Message {
    std::string text;
    Stamp stamp;
    uint64_t ordinal = 0; // among all messages, recognised or not
    Observation observation;
};

// A line with no stamp continues the message before it, unless it is a message by itself.
class MessageAssembler {
public:
    using Sink = std::function<void(const Message&)>;

    // The sink gets the messages that were recognised.
    explicit MessageAssembler(Sink sink) : sink_(std::move(sink)) {}

    void add(const PastedLine& line);
    void finish();

private:
    [[nodiscard]] bool continues(std::string_view line, bool recognised_alone) const;
    void extend(const PastedLine& line);

    Sink sink_;
    std::string text_;
    size_t useful_length_ = 0; // what follows in text_ added nothing, and may be someone's prose
    bool cut_in_word_ = false; // the last line filled a terminal
    Stamp stamp_;
    std::optional<Observation> observation_;
    uint64_t ordinal_ = 0;
};

} // namespace nfsrdma
