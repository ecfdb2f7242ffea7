// SPDX-License-Identifier: GPL-2.0
// inih keeps 49 characters of a heading, reads lines of 200, and takes an indented line to
// continue the one above. So it is given one assignment at a time, folded to fit.
#include "config/ini.h"

#include <optional>

#include <ini.h>

#include "base/text.h"
#include "base/unicode.h"

namespace nfsrdma {
namespace {

constexpr size_t fold_width = 160;

// UTF-8 with plain punctuation and LF line endings.
std::string normalize(std::string_view contents) {
    std::string decoded;
    if (contents.starts_with("\xff\xfe") || contents.starts_with("\xfe\xff")) {
        for (size_t i = 0; i + 1 < contents.size(); i += 2) {
            decoded += utf8_of(contents[i], contents[i + 1], contents.front() == '\xfe');
        }
        contents = decoded;
    }
    std::string text;
    while (!contents.empty()) {
        const std::string_view plain = take_plain(contents);
        if (plain != "\r") {
            text += plain;
        } else if (!contents.starts_with('\n')) {
            text += '\n';
        }
    }
    return text;
}

std::string_view unquote(std::string_view text) {
    if (text.size() >= 2 && (text.front() == '"' || text.front() == '\'') &&
        text.back() == text.front()) {
        return trim(text.substr(1, text.size() - 2));
    }
    return text;
}

// Breaks a long list into continuation lines. Nothing if one word is too long.
std::optional<std::string> fold(std::string_view line) {
    std::string folded;
    while (line.size() > fold_width) {
        const size_t cut = line.find_last_of(", \t", fold_width);
        if (cut == std::string_view::npos) {
            return std::nullopt;
        }
        folded.append(line.substr(0, cut + 1)).append("\n ");
        line.remove_prefix(cut + 1);
    }
    return folded.append(line);
}

int collect(void* user, const char* /*section*/, const char* name, const char* value) {
    auto& line = *static_cast<IniLine*>(user);
    if (line.kind == IniLine::Kind::assignment) {
        line.value += ' ';
    }
    line.kind = IniLine::Kind::assignment;
    line.name = name;
    line.value += value != nullptr ? value : "";
    return 1;
}

IniLine malformed(const char* why) {
    return {.kind = IniLine::Kind::malformed, .value = why};
}

IniLine parse_line(std::string_view text) {
    if (text.find('\0') != std::string_view::npos) {
        return malformed("this is not text; save the file as UTF-8");
    }
    if (text.starts_with('[')) {
        if (text.find(']') == std::string_view::npos || !text.ends_with(']')) {
            return malformed("a heading must end with ']' and have its line to itself");
        }
        return {.kind = IniLine::Kind::heading,
                .name = std::string(trim(text.substr(1, text.size() - 2)))};
    }
    const std::optional<std::string> folded = fold(text);
    if (!folded) {
        return malformed("a word is too long; separate the entries of a list with commas");
    }
    IniLine line;
    if (ini_parse_string(folded->c_str(), collect, &line) != 0 || line.name.empty()) {
        return malformed("expected 'key = value' or '[section]'; start a comment with '#'");
    }
    line.value = std::string(unquote(trim(line.value)));
    return line;
}

} // namespace

std::vector<IniLine> parse_ini(std::string_view contents) {
    const std::string text = normalize(contents);
    std::vector<IniLine> lines;
    unsigned number = 1;
    for (size_t start = 0; start < text.size(); number++) {
        std::string_view line = std::string_view(text).substr(start);
        line = line.substr(0, line.find('\n'));
        start += line.size() + 1;
        line = trim(line.substr(0, line.find_first_of("#;")));
        if (!line.empty()) {
            lines.push_back(parse_line(line));
            lines.back().number = number;
        }
    }
    return lines;
}

} // namespace nfsrdma
