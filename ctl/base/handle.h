// SPDX-License-Identifier: GPL-2.0
// Ownership of the objects that C libraries hand out.
#pragma once

#include <memory>

namespace nfsrdma {

template <auto Release>
struct Releaser {
    template <typename T>
    void operator()(T* object) const {
        Release(object);
    }
};

// For example: Handle<ibv_context, ibv_close_device>.
template <typename T, auto Release>
using Handle = std::unique_ptr<T, Releaser<Release>>;

} // namespace nfsrdma
