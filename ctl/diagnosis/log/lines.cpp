// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/log/lines.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace nfsrdma {
namespace {

// A longer line is passed on in pieces, cut at a space where there is one.
constexpr size_t max_line = 8192;

struct Substitute {
    std::string_view typeset;
    std::string_view plain;
};

// What word processors, chat and web pages make of ASCII.
constexpr auto substitutes = std::to_array<Substitute>({
    {"\ufeff", ""},
    {"\u200b", ""},
    {"\u00a0", " "},
    {"\u202f", " "},
    {"\u2018", "'"},
    {"\u2019", "'"},
    {"\u201c", "\""},
    {"\u201d", "\""},
    {"\u2010", "-"},
    {"\u2011", "-"},
    {"\u2013", "-"},
    {"\u2212", "-"},
    {"&gt;", ">"},
    {"&lt;", "<"},
    {"&#39;", "'"},
    {"&nbsp;", " "},
    {"\xa0", " "},
});

// The length of the "ESC [ ... m" that `text` starts with, or 0.
size_t colour_code_length(std::string_view text) {
    if (!text.starts_with("\x1b[")) {
        return 0;
    }
    const size_t end = text.find_first_not_of("0123456789;", 2);
    return end != std::string_view::npos && (text[end] == 'm' || text[end] == 'K') ? end + 1 : 0;
}

// Takes one character, or whatever stands for one, from the front of `text`.
std::string_view next_plain(std::string_view& text) {
    const auto first = static_cast<unsigned char>(text.front());
    std::string_view plain = text.substr(0, 1);
    size_t length = 1;
    if (first == '\t' || first == '\f') {
        plain = " ";
    } else if (first >= 0x80 || first == '&') {
        for (const Substitute& substitute : substitutes) {
            if (text.starts_with(substitute.typeset)) {
                plain = substitute.plain;
                length = substitute.typeset.size();
                break;
            }
        }
    } else if (const size_t code = first == 0x1b ? colour_code_length(text) : 0) {
        plain = "";
        length = code;
    }
    text.remove_prefix(length);
    return plain;
}

} // namespace

void LineSplitter::feed(std::string_view bytes) {
    if (encoding_ == Encoding::undecided) {
        const size_t wanted = std::min(bytes.size(), 2 - held_.size());
        held_ += bytes.substr(0, wanted);
        bytes.remove_prefix(wanted);
        if (held_.size() < 2) {
            return;
        }
        decide_encoding();
    }
    take_bytes(bytes);
}

void LineSplitter::finish() {
    if (encoding_ == Encoding::undecided) {
        raw_ = held_;
    }
    emit();
}

void LineSplitter::decide_encoding() {
    const std::string start = std::move(held_);
    held_.clear();
    if (start == "\x1f\x8b" || start == "\xfd\x37" || start == "\x28\xb5") {
        throw InputError("the input is compressed; pipe it through zcat, xzcat or zstdcat");
    }
    if (start == "\xff\xfe") {
        encoding_ = Encoding::utf16_little;
    } else {
        encoding_ = start == "\xfe\xff" ? Encoding::utf16_big : Encoding::bytes;
    }
    take_bytes(start);
}

void LineSplitter::take_bytes(std::string_view bytes) {
    for (const char byte : bytes) {
        if (encoding_ == Encoding::bytes) {
            take(byte);
        } else if (held_.empty()) {
            held_ += byte;
        } else {
            const auto first = static_cast<uint8_t>(held_.front());
            const auto second = static_cast<uint8_t>(byte);
            held_.clear();
            take_unit(encoding_ == Encoding::utf16_big ? first << 8 | second : second << 8 | first);
        }
    }
}

void LineSplitter::take_unit(uint16_t unit) {
    const auto continuation = [unit](int shift) {
        return static_cast<char>(0x80 | (unit >> shift & 0x3f));
    };
    if (unit < 0x80) {
        take(static_cast<char>(unit));
        return;
    }
    if (unit < 0x800) {
        take(static_cast<char>(0xc0 | unit >> 6));
    } else {
        take(static_cast<char>(0xe0 | unit >> 12));
        take(continuation(6));
    }
    take(continuation(0));
}

void LineSplitter::take(char byte) {
    // A crash leaves runs of NULs in a log, and UTF-16 without its mark is half NULs.
    if (byte == '\0') {
        return;
    }
    if (byte == '\r' || byte == '\n') {
        if (!after_return_) {
            emit();
        }
        after_return_ = byte == '\r';
        return;
    }
    after_return_ = false;
    raw_ += byte;
    if (raw_.size() >= max_line || (byte == ' ' && raw_.size() >= max_line - 256)) {
        emit();
    }
}

void LineSplitter::emit() {
    clean_.clear();
    for (std::string_view rest = raw_; !rest.empty();) {
        const std::string_view plain = next_plain(rest);
        const bool is_quoting = clean_.empty() && (plain == ">" || plain == "|" || plain == " ");
        if (!is_quoting && !(plain == " " && clean_.back() == ' ')) {
            clean_ += plain;
        }
    }
    if (clean_.ends_with(' ')) {
        clean_.pop_back();
    }
    sink_({clean_, raw_.size(), raw_.starts_with(' '), raw_.ends_with(' ')});
    raw_.clear();
}

} // namespace nfsrdma
