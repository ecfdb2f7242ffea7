// SPDX-License-Identifier: GPL-2.0
#include "base/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/error.h"
#include "base/handle.h"
#include "base/text.h"

namespace nfsrdma {
namespace {

constexpr mode_t file_mode = 0644;
constexpr mode_t directory_mode = 0755;

[[noreturn]] void fail(const char* action, const std::string& path, int code = errno) {
    throw SystemError(std::string("cannot ") + action + " " + printable(path), code);
}

// With the final slash, or empty for a bare name.
std::string directory_of(const std::string& path) {
    return path.substr(0, path.rfind('/') + 1);
}

} // namespace

Fd::~Fd() {
    if (fd_ >= 0) {
        close(fd_);
    }
}

std::string read_file(const std::string& path, size_t limit) {
    const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) {
        fail("read", path);
    }
    std::string contents;
    std::array<char, 16384> block{};
    while (const ssize_t length =
               TEMP_FAILURE_RETRY(read(file.get(), block.data(), block.size()))) {
        if (length < 0) {
            fail("read", path);
        }
        contents.append(block.data(), length);
        if (contents.size() > limit) {
            fail("read", path, EFBIG);
        }
    }
    return contents;
}

std::optional<std::string> read_attribute(const std::string& path) {
    try {
        return std::string(trim(read_file(path)));
    } catch (const SystemError&) {
        return std::nullopt;
    }
}

bool write_all(const Fd& file, std::string_view contents) {
    while (!contents.empty()) {
        const ssize_t written =
            TEMP_FAILURE_RETRY(write(file.get(), contents.data(), contents.size()));
        if (written < 0) {
            return false;
        }
        contents.remove_prefix(written);
    }
    return true;
}

bool path_exists(const std::string& path) {
    return access(path.c_str(), F_OK) == 0;
}

std::vector<std::string> list_directory(const std::string& path) {
    const Handle<DIR, closedir> directory(opendir(path.c_str()));
    if (!directory) {
        if (errno == ENOENT) {
            return {};
        }
        fail("list", path);
    }
    std::vector<std::string> names;
    while (const dirent* entry = readdir(directory.get())) {
        const std::string_view name = entry->d_name;
        if (name != "." && name != "..") {
            names.emplace_back(name);
        }
    }
    std::sort(names.begin(), names.end());
    return names;
}

StagedFile::StagedFile(std::string path, std::string_view contents)
    : path_(std::move(path)), staged_path_(directory_of(path_) + ".nfsrdma-XXXXXX") {
    const Fd file(mkostemp(staged_path_.data(), O_CLOEXEC));
    if (!file) {
        fail("write", path_);
    }
    if (fchmod(file.get(), file_mode) < 0 || !write_all(file, contents) || fsync(file.get()) < 0) {
        const int code = errno;
        unlink(staged_path_.c_str());
        fail("write", path_, code);
    }
}

StagedFile::~StagedFile() {
    if (!staged_path_.empty()) {
        unlink(staged_path_.c_str());
    }
}

void StagedFile::commit() {
    if (rename(staged_path_.c_str(), path_.c_str()) < 0) {
        fail("replace", path_);
    }
    staged_path_.clear();
    const Fd directory(
        open((directory_of(path_) + ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!directory || fsync(directory.get()) < 0) {
        fail("sync the directory of", path_);
    }
}

Fd lock_directory(const std::string& path) {
    if (mkdir(path.c_str(), directory_mode) < 0 && errno != EEXIST) {
        fail("create", path);
    }
    Fd directory(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!directory || TEMP_FAILURE_RETRY(flock(directory.get(), LOCK_EX)) < 0) {
        fail("lock", path);
    }
    return directory;
}

} // namespace nfsrdma
