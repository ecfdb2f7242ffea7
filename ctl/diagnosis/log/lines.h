// SPDX-License-Identifier: GPL-2.0
// From bytes as they were saved or pasted to plain lines, in constant memory.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace nfsrdma {

struct PastedLine {
    std::string_view text; // trimmed, without mail quoting, every run of blanks one space
    size_t width = 0;      // of the line as it arrived
    bool indented = false;
    bool trailing_blank = false;
};

// Takes UTF-8, Latin-1 and UTF-16, any line ending, and a terminal's colour codes.
class LineSplitter {
public:
    using Sink = std::function<void(const PastedLine&)>;

    explicit LineSplitter(Sink sink) : sink_(std::move(sink)) {}

    void feed(std::string_view bytes);
    void finish();

private:
    enum class Encoding { undecided, bytes, utf16_little, utf16_big };

    void decide_encoding();
    void take_bytes(std::string_view bytes);
    void take(char byte);
    void emit();

    Sink sink_;
    Encoding encoding_ = Encoding::undecided;
    std::string held_; // the first two bytes, or half of a UTF-16 unit
    std::string raw_;
    std::string clean_;
    bool after_return_ = false;
};

} // namespace nfsrdma
