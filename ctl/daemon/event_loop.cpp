// SPDX-License-Identifier: GPL-2.0
#include "daemon/event_loop.h"

#include <fcntl.h>

#include <csignal>

#include "base/error.h"

namespace nfsrdma::service {
namespace {

void check(int result) {
    if (result < 0) {
        throw SystemError("the event loop failed", -result);
    }
}

} // namespace

EventLoop::EventLoop() {
    sd_event* loop = nullptr;
    check(sd_event_new(&loop));
    loop_.reset(loop);
}

void EventLoop::on_signal(int number, Handler handler) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, number);
    check(-pthread_sigmask(SIG_BLOCK, &signals, nullptr));
    sources_.push_back({this, std::move(handler)});
    const auto relay = [](sd_event_source*, const signalfd_siginfo*, void* source) {
        return dispatch(source);
    };
    check(sd_event_add_signal(loop_.get(), nullptr, number, relay, &sources_.back()));
}

void EventLoop::on_io(int fd, uint32_t events, Handler handler) {
    sources_.push_back({this, std::move(handler)});
    const auto relay = [](sd_event_source*, int, uint32_t, void* source) {
        return dispatch(source);
    };
    check(sd_event_add_io(loop_.get(), nullptr, fd, events, relay, &sources_.back()));
}

void EventLoop::on_readable(int fd, Handler handler) {
    on_io(fd, EPOLLIN, std::move(handler));
}

void EventLoop::on_mounts_changed(Handler handler) {
    mount_table_ = Fd(open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC));
    check(mount_table_ ? 0 : -errno);
    on_io(mount_table_.get(), EPOLLIN | EPOLLET, std::move(handler));
}

EventLoop::Timer EventLoop::add_timer(Handler handler) {
    sources_.push_back({this, std::move(handler)});
    const auto relay = [](sd_event_source*, uint64_t, void* source) { return dispatch(source); };
    sd_event_source* timer = nullptr;
    check(sd_event_add_time(loop_.get(), &timer, CLOCK_MONOTONIC, UINT64_MAX, 1, relay,
                            &sources_.back()));
    return Timer(timer);
}

void EventLoop::start_timer(const Timer& timer, std::chrono::microseconds delay) {
    check(sd_event_source_set_time_relative(timer.get(), delay.count()));
    check(sd_event_source_set_enabled(timer.get(), SD_EVENT_ONESHOT));
}

void EventLoop::run() {
    check(sd_event_loop(loop_.get()));
    if (failure_) {
        std::rethrow_exception(failure_);
    }
}

void EventLoop::stop() {
    sd_event_exit(loop_.get(), 0);
}

int EventLoop::dispatch(void* source) {
    const auto& [loop, handler] = *static_cast<Source*>(source);
    try {
        handler();
    } catch (const std::exception&) {
        loop->failure_ = std::current_exception();
        loop->stop();
    }
    return 0;
}

} // namespace nfsrdma::service
