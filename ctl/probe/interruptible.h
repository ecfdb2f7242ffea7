// SPDX-License-Identifier: GPL-2.0
// A deadline for a system call that has no timeout of its own.
#pragma once

#include <pthread.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <future>

namespace nfsrdma {

// Returns 0 if `call` does, or else its errno, which is EINTR if it still blocked at `deadline`.
// The process is left with a handler for SIGALRM that does nothing.
template <typename Call>
int call_until(std::chrono::steady_clock::time_point deadline, Call call) {
    struct sigaction interrupt {};
    interrupt.sa_handler = [](int) {};
    sigaction(SIGALRM, &interrupt, nullptr);

    std::promise<void> returned;
    const std::future<void> alarm = std::async(
        std::launch::async, [deadline, caller = pthread_self(), end = returned.get_future()] {
            // A signal that comes before the call blocks is lost, so it is repeated.
            for (auto next = deadline; end.wait_until(next) == std::future_status::timeout;
                 next += std::chrono::milliseconds(100)) {
                pthread_kill(caller, SIGALRM);
            }
        });
    const int error = call() == 0 ? 0 : errno;
    returned.set_value();
    return error;
}

} // namespace nfsrdma
