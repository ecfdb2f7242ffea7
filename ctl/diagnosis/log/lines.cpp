// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/log/lines.h"

#include <algorithm>

#include "base/error.h"
#include "base/unicode.h"

namespace nfsrdma {
namespace {

// A longer line is passed on in pieces, cut at a space where there is one.
constexpr size_t max_line = 8192;

// The length of the "ESC [ ... m" that `text` starts with, or 0.
size_t colour_code_length(std::string_view text) {
    if (!text.starts_with("\x1b[")) {
        return 0;
    }
    const size_t end = text.find_first_not_of("0123456789;", 2);
    return end != std::string_view::npos && (text[end] == 'm' || text[end] == 'K') ? end + 1 : 0;
}

// Takes one character, or whatever stands for one, from the front of `text`.
std::string_view take_visible(std::string_view& text) {
    if (const size_t code = text.front() == '\x1b' ? colour_code_length(text) : 0) {
        text.remove_prefix(code);
        return "";
    }
    const std::string_view plain = take_plain(text);
    return plain == "\t" || plain == "\f" ? " " : plain;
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
    if (held_ == "\x1f\x8b" || held_ == "\xfd\x37" || held_ == "\x28\xb5") {
        throw InputError("the input is compressed; pipe it through zcat, xzcat or zstdcat");
    }
    if (held_ == "\xff\xfe") {
        encoding_ = Encoding::utf16_little;
    } else {
        encoding_ = held_ == "\xfe\xff" ? Encoding::utf16_big : Encoding::bytes;
    }
    const std::string start = held_;
    held_.clear();
    take_bytes(start);
}

void LineSplitter::take_bytes(std::string_view bytes) {
    for (const char byte : bytes) {
        if (encoding_ == Encoding::bytes) {
            take(byte);
        } else if (held_.empty()) {
            held_ += byte;
        } else {
            for (const char part : utf8_of(held_.front(), byte, encoding_ == Encoding::utf16_big)) {
                take(part);
            }
            held_.clear();
        }
    }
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
        const std::string_view plain = take_visible(rest);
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
