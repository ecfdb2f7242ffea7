// SPDX-License-Identifier: GPL-2.0
// The adapters in the output of ibv_devinfo, whatever became of its layout.
#pragma once

#include <optional>
#include <string_view>

#include "devices/adapter.h"

namespace nfsrdma {

struct PastedAdapter {
    Adapter adapter;
    std::optional<uint64_t> capability_flags;
    bool names_frwr = false;        // MEM_MGT_EXTENSIONS is listed
    std::vector<std::string> found; // the limits that were given, by ibv_devinfo's names

    // The limits that sizing needs and that were not given.
    [[nodiscard]] std::vector<std::string> missing() const;
};

// Reads words, not lines, so a value may have been wrapped away from its name.
class DevinfoReader {
public:
    void add(std::string_view line);

    std::vector<PastedAdapter> take() { return std::move(adapters_); }
    [[nodiscard]] uint64_t adapters_left_out() const { return left_out_; }

private:
    void begin_adapter(std::string_view name);
    void set(const std::string& name, std::string_view value);
    void set_port(const std::string& name, std::string_view value);

    std::vector<PastedAdapter> adapters_;
    std::string name_; // whose value comes next
    uint64_t left_out_ = 0;
};

} // namespace nfsrdma
