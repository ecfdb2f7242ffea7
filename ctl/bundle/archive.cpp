// SPDX-License-Identifier: GPL-2.0
#include "bundle/archive.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include <fmt/core.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "bundle/process.h"

namespace nfsrdma {
namespace {

namespace fs = std::filesystem;

constexpr const char* top_directory = "nfsrdma-bundle";
constexpr std::chrono::seconds tar_limit{60};

// Only its owner may enter it.
class ScratchDirectory {
public:
    ScratchDirectory() : path_(fs::temp_directory_path() / "nfsrdma-XXXXXX") {
        if (mkdtemp(path_.data()) == nullptr) {
            throw SystemError("cannot create " + printable(path_), errno);
        }
    }
    ScratchDirectory(const ScratchDirectory&) = delete;
    ScratchDirectory& operator=(const ScratchDirectory&) = delete;
    ~ScratchDirectory() {
        std::error_code ignored;
        fs::remove_all(path_, ignored);
    }

    [[nodiscard]] const std::string& path() const { return path_; }

    void write(const std::string& name, const std::string& text) const {
        const fs::path file = fs::path(path_) / top_directory / name;
        fs::create_directories(file.parent_path());
        if (!(std::ofstream(file) << text << std::flush)) {
            throw SystemError("cannot write " + printable(file.string()), errno);
        }
    }

private:
    std::string path_;
};

// The owner is left out, since it would name a user.
std::string pack(const std::vector<Part>& parts) {
    const ScratchDirectory scratch;
    std::string missing;
    for (const Part& part : parts) {
        if (part.failure.empty()) {
            scratch.write(part.name, part.text);
        } else {
            missing += fmt::format("{}: {}\n", part.name, part.failure);
        }
    }
    scratch.write("missing.txt", missing);
    ProcessResult tar = run_process({"tar", "-czf", "-", "--owner=0", "--group=0",
                                     "--numeric-owner", "-C", scratch.path(), top_directory},
                                    tar_limit);
    if (tar.status != 0) {
        throw Error("tar could not make the archive: " + printable(trim(tar.errors)));
    }
    return std::move(tar.output);
}

// O_EXCL also refuses a symbolic link, wherever it points.
Fd create(const std::string& path) {
    Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!file && errno == EEXIST) {
        throw InputError(printable(path) + " exists; remove it, or give another name");
    }
    if (!file) {
        throw SystemError("cannot create " + printable(path), errno);
    }
    return file;
}

} // namespace

void check_archive_path(const std::string& path) {
    create(path);
    unlink(path.c_str());
}

void write_archive(const std::string& path, const std::vector<Part>& parts) {
    const std::string archive = pack(parts);
    const Fd file = create(path);
    if (!write_all(file, archive) || fsync(file.get()) < 0) {
        const int code = errno;
        unlink(path.c_str());
        throw SystemError("cannot write " + printable(path), code);
    }
}

} // namespace nfsrdma
