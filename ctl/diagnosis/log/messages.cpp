// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/log/messages.h"

namespace nfsrdma {
namespace {

constexpr size_t max_message = 512;
constexpr size_t terminal_width = 80;

// How much of a message was understood.
size_t weight(const std::optional<Observation>& seen) {
    if (!seen) {
        return 0;
    }
    return 1 + (seen->cause != NFSRDMA_CAUSE_NONE ? 1 : 0) + (seen->peer.empty() ? 0 : 1) +
           (seen->decoding.empty() ? 0 : 1);
}

} // namespace

void MessageAssembler::add(const PastedLine& line) {
    if (line.text.empty()) {
        finish();
        return;
    }
    Stamp stamp = read_stamp(line.text);
    std::optional<Observation> alone = recognise(line.text);
    if (!stamp.present && continues(line.text, alone.has_value())) {
        extend(line);
    } else {
        finish();
        text_ = line.text;
        useful_length_ = text_.size();
        stamp_ = std::move(stamp);
        observation_ = std::move(alone);
    }
    cut_in_word_ = line.width == terminal_width && !line.trailing_blank;
}

bool MessageAssembler::continues(std::string_view line, bool recognised_alone) const {
    if (text_.empty() || text_.size() + line.size() > max_message) {
        return false;
    }
    if (has_source_tag(line)) {
        return !observation_ && stamp_.present;
    }
    if (!recognised_alone) {
        return true;
    }
    if (observation_) {
        return observation_->has_free_text && observation_->kind == Observation::Kind::cause;
    }
    return stamp_.present || has_source_tag(text_);
}

// Mail breaks a line at a space. A terminal breaks it anywhere, even inside a number.
void MessageAssembler::extend(const PastedLine& line) {
    std::string spaced = text_ + " " + std::string(line.text);
    std::string glued = text_ + std::string(line.text);
    std::optional<Observation> as_spaced = recognise(spaced);
    std::optional<Observation> as_glued = recognise(glued);
    const bool glue = weight(as_glued) == weight(as_spaced) ? cut_in_word_ && !line.indented
                                                            : weight(as_glued) > weight(as_spaced);
    text_ = std::move(glue ? glued : spaced);
    if (stamp_.present) {
        stamp_ = read_stamp(text_); // the break may have been inside it
    }
    std::optional<Observation>& seen = glue ? as_glued : as_spaced;
    if (seen && (seen != observation_ || seen->has_free_text)) {
        useful_length_ = text_.size();
        observation_ = std::move(seen);
    }
}

void MessageAssembler::finish() {
    if (observation_) {
        sink_({text_.substr(0, std::min(useful_length_, max_message)), stamp_, ordinal_,
               *observation_});
    }
    ordinal_ += text_.empty() ? 0 : 1;
    text_.clear();
    observation_.reset();
}

} // namespace nfsrdma
