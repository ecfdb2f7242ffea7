// SPDX-License-Identifier: GPL-2.0
#include "bundle/mask.h"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>

#include "base/text.h"

namespace nfsrdma {
namespace {

constexpr size_t longest_address = 45;
constexpr size_t longest_hardware_address = 59; // IPoIB's, which holds a GID

bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

bool is_word_at(std::string_view text, size_t index) {
    return index < text.size() && std::isalnum(static_cast<unsigned char>(text[index])) != 0;
}

std::string_view leading(std::string_view text, std::string_view characters, size_t limit) {
    text = text.substr(0, limit);
    return text.substr(0, text.find_first_not_of(characters));
}

// Counts from 1, in the order in which keys are first seen.
template <typename Key>
size_t number_of(std::map<Key, size_t>& numbers, const Key& key) {
    return numbers.try_emplace(key, numbers.size() + 1).first->second;
}

// The unspecified and loopback addresses, netmasks and the bare link-local prefix.
bool is_the_same_everywhere(const Address& address) {
    const std::string text = address.to_string();
    return text == "0.0.0.0" || text.starts_with("127.") || text.starts_with("255.") ||
           text == "::" || text == "::1" || text == "fe80::";
}

} // namespace

Mask::Mask(const std::set<std::string>& names) {
    std::map<std::string, size_t> hosts;
    std::map<std::string, size_t> domains;
    for (const std::string& name : names) {
        const std::string host = name.substr(0, name.find('.'));
        const std::string domain = name.substr(std::min(host.size() + 1, name.size()));
        if (!host.empty() && host != "localhost") {
            names_[host] = fmt::format("host-{}", number_of(hosts, host));
        }
        if (domain.empty()) {
            continue;
        }
        const std::string domain_stand_in = fmt::format("domain-{}", number_of(domains, domain));
        if (names_.contains(host)) {
            names_[name] = names_[host] + "." + domain_stand_in;
        }
        // By itself, a domain such as "local" is an ordinary word.
        if (host.empty() || domain.find('.') != std::string::npos) {
            names_[domain] = domain_stand_in;
        }
    }
}

Mask::Match Mask::match_name(std::string_view folded) const {
    for (auto entry = names_.lower_bound(folded);
         entry != names_.end() && entry->first.front() == folded.front(); ++entry) {
        if (folded.starts_with(entry->first) && !is_word_at(folded, entry->first.size())) {
            return {entry->first.size(), entry->second};
        }
    }
    return {};
}

// MAC addresses and GUIDs, from which link-local addresses and GIDs are made.
Mask::Match Mask::match_hardware(std::string_view folded) {
    std::string_view run = leading(folded, "0123456789abcdef:", longest_hardware_address);
    run = run.substr(0, run.find_last_not_of(':') + 1);
    const std::vector<std::string> groups = split(run, ":");
    const auto all_have = [&](size_t digits) {
        return run.size() + 1 == groups.size() * (digits + 1) &&
               std::ranges::all_of(groups,
                                   [&](const auto& group) { return group.size() == digits; });
    };
    const bool is_prefix = folded.substr(run.size()).starts_with("::");
    if (is_prefix ||
        !((groups.size() >= 6 && all_have(2)) || (groups.size() == 4 && all_have(4)))) {
        return {};
    }
    return {run.size(), fmt::format("hardware-{}", number_of(hardware_, std::string(run)))};
}

// The longest that parses, since a port or a full stop may follow.
Mask::Match Mask::match_address(std::string_view folded, bool starts_word) {
    std::string_view run =
        leading(folded, starts_word ? "0123456789abcdef:." : "0123456789.", longest_address);
    if (std::ranges::count(run, ':') < 2 && std::ranges::count(run, '.') < 3) {
        return {};
    }
    for (; !run.empty(); run.remove_suffix(1)) {
        const bool has_colon = run.find(':') != std::string_view::npos;
        const bool goes_on =
            is_word_at(folded, run.size()) && (has_colon || is_digit(folded[run.size()]));
        const std::optional<Address> address = goes_on ? std::nullopt : Address::parse(run);
        if (!address) {
            continue;
        }
        if (is_the_same_everywhere(*address)) {
            return {run.size(), std::string(run)};
        }
        const bool is_mapped = has_colon && address->family() == AF_INET;
        return {run.size(), (is_mapped ? "::ffff:" : "") + stand_in(*address)};
    }
    return {};
}

std::string Mask::stand_in(const Address& address) {
    const bool is_four = address.family() == AF_INET;
    const Address network = address.masked(is_four ? 24 : 64);
    Subnet& subnet = subnets_.try_emplace(network, Subnet{subnets_.size() + 1}).first->second;
    const size_t host = address == network ? 0 : number_of(subnet.hosts, address);
    if (is_four) {
        return fmt::format("{}.{}.{}.{}", 240 + (subnet.number >> 16), (subnet.number >> 8) & 0xff,
                           subnet.number & 0xff, host);
    }
    return network.to_string() == "fe80::" ? fmt::format("fe80::{:x}", host)
                                           : fmt::format("3fff:0:{:x}::{:x}", subnet.number, host);
}

std::string Mask::apply(std::string_view text) {
    const std::string folded = lower(text);
    std::string masked;
    for (size_t at = 0; at < text.size();) {
        const std::string_view rest = std::string_view(folded).substr(at);
        const bool starts_word = at == 0 || !is_word_at(text, at - 1);
        Match match = starts_word ? match_hardware(rest) : Match{};
        if (match.length == 0 && (starts_word || !is_digit(text[at - 1]))) {
            match = match_address(rest, starts_word);
        }
        if (match.length == 0 && starts_word) {
            match = match_name(rest);
        }
        if (match.length == 0) {
            masked += text[at++];
        } else {
            masked += match.stand_in;
            at += match.length;
        }
    }
    return masked;
}

} // namespace nfsrdma
