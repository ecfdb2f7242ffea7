// SPDX-License-Identifier: GPL-2.0
#include "bundle/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <thread>

#include <fmt/core.h>

#include "base/error.h"
#include "base/files.h"
#include "base/units.h"

namespace nfsrdma {
namespace {

// Unlike a pipe, it needs no reader while the program runs.
Fd memory_file() {
    Fd file(memfd_create("output", MFD_CLOEXEC));
    if (!file) {
        throw SystemError("cannot create a file in memory", errno);
    }
    return file;
}

std::string contents_of(const Fd& file) {
    return read_file(fmt::format("/proc/self/fd/{}", file.get()));
}

pid_t spawn(std::vector<std::string>& words, const Fd& output, const Fd& errors) {
    std::vector<char*> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string& word : words) {
        arguments.push_back(word.data());
    }
    arguments.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors.get(), STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    pid_t child = 0;
    const int error =
        posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        throw SystemError("cannot run " + words.front(), error);
    }
    return child;
}

} // namespace

ProcessResult run_process(std::vector<std::string> words, std::chrono::milliseconds limit) {
    const Fd output = memory_file();
    const Fd errors = memory_file();
    const auto deadline = std::chrono::steady_clock::now() + limit;
    const pid_t child = spawn(words, output, errors);
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (std::chrono::steady_clock::now() >= deadline) {
            // One that is stuck in the kernel may never die, so it is not waited for.
            kill(child, SIGKILL);
            throw Error(fmt::format("{} did not finish in {}", words.front(),
                                    format_milliseconds(limit.count())));
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), contents_of(output),
            contents_of(errors)};
}

} // namespace nfsrdma
