// SPDX-License-Identifier: GPL-2.0
// From the recognised messages of a log, in order, to findings.
#pragma once

#include <map>
#include <utility>

#include "diagnosis/log/messages.h"

namespace nfsrdma {

class LogJudge {
public:
    void add(const Message& message);

    // The findings are not yet arranged.
    Diagnosis finish();

private:
    struct Symptom {
        std::string remark;
        std::string first_message;
        uint64_t count = 0;
    };

    void record(const Message& message, const Observation& seen);
    void note(const Message& message, const std::string& remark);
    bool blame_last_fault(const Message& message);
    void judge_close(const Message& message);

    Tally tally_;
    std::vector<Symptom> symptoms_;
    std::optional<Message> last_fault_;
    std::map<std::pair<std::string, std::string>, Message> open_; // by host and peer
    uint64_t connects_ = 0;
};

} // namespace nfsrdma
