// SPDX-License-Identifier: GPL-2.0
// sd-event with C++ handlers. An exception from one ends the loop and leaves through run().
#pragma once

#include <systemd/sd-event.h>

#include <exception>
#include <functional>
#include <list>

#include "base/handle.h"

namespace nfsrdma::service {

class EventLoop {
public:
    using Handler = std::function<void()>;

    EventLoop();

    // Blocks the signal in this thread and those it starts later.
    void on_signal(int number, Handler handler);
    void on_readable(int fd, Handler handler);

    void run();
    void stop();

private:
    struct Source {
        EventLoop* loop;
        Handler handler;
    };

    static int dispatch(void* source);

    Handle<sd_event, sd_event_unref> loop_;
    std::list<Source> sources_;
    std::exception_ptr failure_;
};

} // namespace nfsrdma::service
