// SPDX-License-Identifier: GPL-2.0
// nfsrdmactl bundle: one archive for a ticket.
#include <unistd.h>

#include <array>
#include <climits>
#include <ctime>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "bundle/archive.h"
#include "bundle/excerpts.h"
#include "bundle/gather.h"
#include "bundle/mask.h"
#include "bundle/names.h"
#include "commands/commands.h"
#include "output/json.h"

namespace nfsrdma::cli {
namespace {

std::string default_path() {
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    std::array<char, 64> name{};
    std::strftime(name.data(), name.size(), "nfsrdma-bundle-%Y%m%d-%H%M%S.tar.gz",
                  localtime_r(&now, &local));
    return name.data();
}

void mask_parts(std::vector<Part>& parts) {
    std::set<std::string> names = find_host_names(parts);
    std::array<char, HOST_NAME_MAX + 1> own{};
    gethostname(own.data(), own.size() - 1);
    names.insert(lower(own.data()));
    Mask mask(names);
    for (Part& part : parts) {
        part.text = mask.apply(part.text);
        part.failure = mask.apply(part.failure);
        // A drop-in file is often named after a peer.
        if (part.name.starts_with(config_directory)) {
            part.name = mask.apply(part.name);
        }
    }
}

class Bundle final : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.text("FILE", path_, "The .tar.gz to create; named after the time if absent");
        arguments.flag("--mask", mask_, "Replace addresses and host names with stand-ins");
        arguments.json(json_);
    }

    ExitStatus run() override {
        const std::string path = path_.value_or(default_path());
        check_archive_path(path);
        std::vector<Part> parts = gather_parts();
        for (Part& part : parts) {
            part.text = without_secrets(part.text);
        }
        if (mask_) {
            mask_parts(parts);
        }
        write_archive(path, parts);
        std::erase_if(parts, [](const Part& part) { return part.failure.empty(); });
        report(path, parts);
        return ExitStatus::ok;
    }

private:
    void report(const std::string& path, const std::vector<Part>& missing) const {
        if (json_) {
            Json document = json_document();
            document["file"] = path;
            document["masked"] = mask_;
            document["missing"] = Json::array();
            for (const Part& part : missing) {
                document["missing"].push_back({{"part", part.name}, {"reason", part.failure}});
            }
            print_json(document);
            return;
        }
        for (const Part& part : missing) {
            fmt::print("missing {}: {}\n", printable(part.name), printable(part.failure));
        }
        fmt::print("Wrote {}. {}\n", printable(path),
                   mask_ ? "Paths are not masked; look through it before you send it."
                         : "It shows addresses and host names; --mask replaces them.");
    }

    std::optional<std::string> path_;
    bool mask_ = false;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> bundle_command() {
    return std::make_unique<Bundle>();
}

} // namespace nfsrdma::cli
