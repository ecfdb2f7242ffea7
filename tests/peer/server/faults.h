// SPDX-License-Identifier: GPL-2.0
// The ways in which the server role can mistreat one call.
#pragma once

#include "server/exchange.h"

namespace nfsrdma::peer {

struct Fault {
    // Which call it waits for.
    enum Victim { write_chunk, reply_chunk };

    const char* name;
    void (*commit)(Exchange& exchange); // in place of answering
    Victim victim = write_chunk;

    [[nodiscard]] bool suits(const Message& call) const {
        return victim == write_chunk ? !call.writes.empty() : call.reply.has_value();
    }
};

const std::vector<Fault>& faults();

} // namespace nfsrdma::peer
