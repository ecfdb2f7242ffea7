// SPDX-License-Identifier: GPL-2.0
#include "bundle/excerpts.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.h"

namespace nfsrdma {
namespace {

constexpr auto topics = std::to_array<std::string_view>(
    {"nfs",  "rpc",   "rdma",  "svc",      "xprt", "lockd:", "lockd ", "infiniband",
     " ib_", "ipoib", "roce ", "iwarp",    "mlx",  "bnxt",   "qedr",   "hfi1",
     "cxgb", "rxe",   "siw",   "link is ", "dmar", "amd-vi"});

// A word that ends in one of the first names a number, and in one of the second any text.
constexpr auto key_words = std::to_array<std::string_view>({"key", "stag", "handle"});
constexpr auto password_words =
    std::to_array<std::string_view>({"password", "passwd", "passphrase", "secret", "token"});

template <typename Test>
std::string lines_where(std::string_view text, Test is_kept) {
    std::string kept;
    for (const std::string& line : split(text, "\n")) {
        if (is_kept(line)) {
            kept += line + "\n";
        }
    }
    return kept;
}

bool is_relevant(const std::string& line) {
    const std::string text = lower(line);
    const auto has = [&](std::string_view word) { return text.find(word) != std::string::npos; };
    return std::ranges::any_of(topics, has) && !has("command line");
}

bool is_nfs_type(const std::vector<std::string>& fields, size_t index) {
    return index < fields.size() && (fields[index] == "nfs" || fields[index] == "nfs4");
}

bool is_number(std::string_view word) {
    const bool has_digit = word.find_first_of("0123456789") != std::string_view::npos;
    return (has_digit || word.size() >= 8) &&
           word.find_first_not_of("0123456789abcdefx") == std::string_view::npos;
}

} // namespace

std::string without_comments(std::string_view config) {
    std::string kept;
    bool in_comment = false;
    char previous = '\n';
    for (const char c : config) {
        const bool starts_word = std::isspace(static_cast<unsigned char>(previous)) != 0;
        in_comment = c != '\n' && (in_comment || (starts_word && (c == '#' || c == ';')));
        if (!in_comment) {
            kept += c;
        }
        previous = c;
    }
    return kept;
}

std::string nfs_lines_of_fstab(std::string_view fstab) {
    return lines_where(without_comments(fstab),
                       [](const std::string& line) { return is_nfs_type(split(line, " \t"), 2); });
}

// "device SOURCE mounted on DIRECTORY with fstype TYPE" starts each mount.
std::string nfs_mountstats(std::string_view mountstats) {
    bool in_nfs = false;
    return lines_where(mountstats, [&](const std::string& line) {
        if (line.starts_with("device ") || line.starts_with("no device ")) {
            in_nfs = is_nfs_type(split(line, " "), 7);
        }
        return in_nfs;
    });
}

std::string relevant_settings(std::string_view config) {
    return lines_where(without_comments(config), is_relevant);
}

std::string relevant_log_lines(std::string_view log) {
    return lines_where(log, is_relevant);
}

std::string without_secrets(std::string_view text) {
    constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz";
    const std::string folded = lower(text);
    const auto bound = [&](size_t position) { return std::min(position, text.size()); };
    std::string kept;
    size_t copied = 0;
    for (size_t at = 0; (at = folded.find_first_of(letters, at)) != std::string::npos;) {
        const size_t end = bound(folded.find_first_not_of(letters, at));
        const std::string_view word = std::string_view(folded).substr(at, end - at);
        const auto ends_word = [&](std::string_view suffix) { return word.ends_with(suffix); };
        const bool is_password = std::ranges::any_of(password_words, ends_word);
        at = end;
        if (!is_password && (!std::ranges::any_of(key_words, ends_word) || word == "pkey")) {
            continue;
        }
        const size_t value = bound(folded.find_first_not_of(" \t=:(\"'", end));
        const size_t stop =
            bound(folded.find_first_of(is_password ? "\n" : " \t\r\n,;:.)]/\"'", value));
        const bool is_assigned =
            folded.substr(end, value - end).find_first_of("=:") != std::string::npos;
        if (value != end &&
            (is_password ? is_assigned : is_number(folded.substr(value, stop - value)))) {
            kept.append(text.substr(copied, value - copied)).append("[removed]");
            copied = at = stop;
        }
    }
    return kept.append(text.substr(copied));
}

} // namespace nfsrdma
