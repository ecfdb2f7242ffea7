// SPDX-License-Identifier: GPL-2.0
// Reading and replacing files.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nfsrdma {

// Owns a file descriptor. Negative means none.
class Fd {
public:
    explicit Fd(int fd = -1) : fd_(fd) {}
    Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
    Fd& operator=(Fd&& other) noexcept {
        std::swap(fd_, other.fd_);
        return *this;
    }
    ~Fd();

    [[nodiscard]] int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }

private:
    int fd_;
};

// Throws SystemError, with EFBIG as soon as more than `limit` bytes have been read.
std::string read_file(const std::string& path, size_t limit = SIZE_MAX);

// A sysfs or procfs file without its surrounding blanks, or nothing if it cannot be read.
std::optional<std::string> read_attribute(const std::string& path);

// Returns false with errno set.
bool write_all(const Fd& file, std::string_view contents);

bool path_exists(const std::string& path);

// The sorted names in a directory. One that does not exist is empty; other failures throw.
std::vector<std::string> list_directory(const std::string& path);

// New contents for a file, durable under a hidden name beside it. Readers see the old file
// until commit(), and the whole new one after it. Without commit() nothing changes.
class StagedFile {
public:
    StagedFile(std::string path, std::string_view contents);
    StagedFile(const StagedFile&) = delete;
    StagedFile& operator=(const StagedFile&) = delete;
    ~StagedFile();

    void commit();

private:
    std::string path_;
    std::string staged_path_;
};

// Creates the directory if need be, and holds an exclusive lock on it while the result lives.
Fd lock_directory(const std::string& path);

} // namespace nfsrdma
