// SPDX-License-Identifier: GPL-2.0
// The drop-in file that `nfsrdmactl tune --save` keeps.
#pragma once

#include "base/files.h"
#include "config/config.h"

namespace nfsrdma {

// The file and the whole configuration as a change would leave them.
struct TuningDraft {
    // Reads the files and writes nothing. Throws InputError if the result would not be valid.
    TuningDraft(const std::string& config_path, const Rule& change);

    ConfigFile file;
    Config config;
    // The keys of the change that other files set otherwise, and so will not last as asked.
    uint32_t overridden_keys = 0;
    // A sentence for each of those, and for each line of another file that the change overrides.
    std::vector<std::string> clashes;
};

// One change to the file. Construction checks the whole configuration as it would become and
// writes the new file out of sight, so that the kernel can be asked before commit() shows it.
class SavedTuning {
public:
    SavedTuning(const std::string& config_path, const Rule& change);

    void commit() { staged_.commit(); }

    [[nodiscard]] const TuningDraft& draft() const { return draft_; }

private:
    Fd lock_;
    TuningDraft draft_;
    StagedFile staged_;
};

} // namespace nfsrdma
