// SPDX-License-Identifier: GPL-2.0
// sd-event with C++ handlers. An exception from one ends the loop and leaves through run().
#pragma once

#include <systemd/sd-event.h>

#include <chrono>
#include <exception>
#include <functional>
#include <list>

#include "base/files.h"
#include "base/handle.h"

namespace nfsrdma::service {

class EventLoop {
public:
    using Handler = std::function<void()>;
    using Timer = Handle<sd_event_source, sd_event_source_unref>;

    EventLoop();

    // Blocks the signal in this thread and those it starts later.
    void on_signal(int number, Handler handler);
    void on_readable(int fd, Handler handler);
    void on_mounts_changed(Handler handler);
    // The handler runs once for each start_timer().
    Timer add_timer(Handler handler);
    static void start_timer(const Timer& timer, std::chrono::microseconds delay);

    void run();
    void stop();

private:
    struct Source {
        EventLoop* loop;
        Handler handler;
    };

    void on_io(int fd, uint32_t events, Handler handler);
    static int dispatch(void* source);

    Fd mount_table_;
    Handle<sd_event, sd_event_unref> loop_;
    std::list<Source> sources_;
    std::exception_ptr failure_;
};

} // namespace nfsrdma::service
