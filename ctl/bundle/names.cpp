// SPDX-License-Identifier: GPL-2.0
#include "bundle/names.h"

#include "base/text.h"

namespace nfsrdma {
namespace {

using Words = std::vector<std::string>;

// SERVER:/export, but not a URL.
Words mount_sources(const std::string& line) {
    Words names;
    for (const std::string& word : split(line, " \t\"'=,(")) {
        const size_t colon = word.find(":/");
        if (colon != std::string::npos && word.find("://") != colon) {
            names.push_back(word.substr(0, colon));
        }
    }
    return names;
}

// "nfs: server NAME not responding", and lockd's like it.
Words logged_servers(const std::string& line) {
    const Words words = split(line, " ,");
    for (size_t i = 0; i + 3 < words.size(); i++) {
        if ((words[i] == "nfs:" || words[i] == "lockd:") && words[i + 1] == "server" &&
            (words[i + 3] == "not" || words[i + 3] == "ok" || words[i + 3] == "error:")) {
            return {words[i + 2]};
        }
    }
    return {};
}

Words remote_addrs(const std::string& line) {
    Words words = split(line, " \t=,");
    if (words.empty() || words.front() != "remote-addrs") {
        return {};
    }
    std::erase_if(words, [](const std::string& word) {
        return word == "remote-addrs" || word == "auto" || word == "none";
    });
    return words;
}

// /path -options client(options) *.domain(options) @netgroup(options)
Words export_clients(const std::string& line) {
    Words names;
    for (const std::string& word : split(line, " \t")) {
        std::string client = word.substr(0, word.find('('));
        if (const size_t wildcard = client.find_last_of("*?]"); wildcard != std::string::npos) {
            client.erase(0, client.find('.', wildcard));
        }
        if (!client.starts_with('-')) {
            names.push_back(client.substr(client.starts_with('@') ? 1 : 0));
        }
    }
    return names;
}

// Paths and addresses are not.
bool is_name(const std::string& word) {
    return word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_") == std::string::npos &&
           word.find_first_not_of("0123456789.-_") != std::string::npos;
}

} // namespace

std::set<std::string> find_host_names(const std::vector<Part>& parts) {
    std::set<std::string> names;
    const auto add = [&](const Words& words) {
        for (const std::string& word : words) {
            if (is_name(word)) {
                names.insert(word.substr(0, word.find_last_not_of('.') + 1));
            }
        }
    };
    for (const Part& part : parts) {
        const std::string etc = std::string(config_directory) + "/etc/";
        for (const std::string& line : split(lower(part.text), "\n")) {
            add(mount_sources(line));
            add(logged_servers(line));
            if (part.name.starts_with(etc + "nfsrdma.conf")) {
                add(remote_addrs(line));
            } else if (part.name.starts_with(etc + "exports")) {
                add(export_clients(line));
            }
        }
    }
    return names;
}

} // namespace nfsrdma
