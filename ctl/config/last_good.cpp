// SPDX-License-Identifier: GPL-2.0
#include "config/last_good.h"

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace nfsrdma {
namespace {

constexpr const char* preamble =
    "# The last configuration that nfsrdmad applied. It starts on this if its files are bad.\n\n";

bool has_fault(const ConfigFile& file) {
    try {
        parse_config_fragment(file);
        return false;
    } catch (const InputError&) {
        return true;
    }
}

std::optional<LastGood::Substitute> saved_copy(const std::string& path) {
    try {
        return {{parse_config({{path, read_file(path)}}),
                 "the last good configuration, from " + printable(path)}};
    } catch (const Error&) {
        return std::nullopt;
    }
}

std::optional<LastGood::Substitute> faultless_files(const std::string& config_path) {
    try {
        std::vector<ConfigFile> files = read_config_files(config_path);
        if (std::erase_if(files, has_fault) == 0 || files.empty()) {
            return std::nullopt;
        }
        const Config config = parse_config(files);
        return {{config, printable(join(config.files, ", ")) +
                             " alone, since no good configuration was saved"}};
    } catch (const Error&) {
        return std::nullopt;
    }
}

} // namespace

void LastGood::save(const Config& config) const {
    const std::string contents = preamble + format_config(config);
    if (!path_.empty() && read_attribute(path_) != trim(contents)) {
        StagedFile(path_, contents).commit();
    }
}

std::optional<LastGood::Substitute> LastGood::substitute(const std::string& config_path) const {
    if (path_.empty()) {
        return std::nullopt;
    }
    std::optional<Substitute> copy = saved_copy(path_);
    return copy ? copy : faultless_files(config_path);
}

} // namespace nfsrdma
