// SPDX-License-Identifier: GPL-2.0
// The drop-in file that `nfsrdmactl tune --save` keeps.
#pragma once

#include "base/files.h"
#include "config/config.h"

namespace nfsrdma {

// One change to the file. Construction checks the whole configuration as it would become and
// writes the new file out of sight, so that the kernel can be asked before commit() shows it.
class SavedTuning {
public:
    SavedTuning(const std::string& config_path, const Rule& change);

    void commit() { staged_->commit(); }

    [[nodiscard]] const std::string& path() const { return path_; }

    // The keys of the change that other files set otherwise, and so will not last as asked.
    [[nodiscard]] uint32_t overridden_keys() const { return overridden_keys_; }

private:
    Fd lock_;
    std::string path_;
    uint32_t overridden_keys_ = 0;
    std::optional<StagedFile> staged_;
};

} // namespace nfsrdma
