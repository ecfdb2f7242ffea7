// SPDX-License-Identifier: GPL-2.0
// What a scenario of the client role works with. Files are made and checked over TCP, so
// that only the exchange under test depends on the RDMA transport.
#pragma once

#include "client/requester.h"
#include "wire/nfs.h"
#include "wire/stream.h"

namespace nfsrdma::peer {

// Bytes that differ with `seed` and never repeat.
Bytes pattern(size_t length, uint32_t seed = 1);

class Site {
public:
    // Makes a directory of its own under `path`, an export of the server.
    Site(Address address, const std::string& path, uint32_t random_seed);

    std::string fresh_name();
    Bytes make_file(const Bytes& contents = {});
    Bytes make_symlink(const std::string& target);
    Bytes make_directory(unsigned entries);

    void expect_contents(const Bytes& file, const Bytes& contents);
    void expect_stored(const Answer& answer, const Bytes& file, const Bytes& contents);

    // `answer` must be the reply that TCP gives to `call`, with `items` moved to the Write chunks.
    void expect_as_tcp(const Bytes& call, const Answer& answer,
                       const std::vector<Bytes>& items = {});

    // Makes `call` on a new connection, and checks the reply as above.
    Answer compare(const Bytes& call, const Shape& shape, const std::vector<Bytes>& items = {});

    Address server;
    uint32_t seed;
    Stream tcp;
    Bytes directory;

private:
    Bytes make(const Bytes& call);

    unsigned names_ = 0;
};

// Room for 1 MiB of chunks, and inline thresholds as high as the server allows.
LinkOptions roomy();

// Gives back `outcome` if it is one of `allowed`.
std::string one_of(const std::string& outcome, std::initializer_list<const char*> allowed);

// Prints "ready", and waits for a line on standard input.
void await_stage();

struct Scenario {
    const char* name;
    std::string (*run)(Site& site); // throws, or says in a word how the server reacted
};

using Scenarios = std::vector<Scenario>;

Scenarios call_scenarios();
Scenarios reply_scenarios();
Scenarios connection_scenarios();
Scenarios malformed_scenarios();
Scenarios abuse_scenarios();
Scenarios staged_scenarios();
Scenarios port_scenarios();
Scenarios identity_scenarios();

} // namespace nfsrdma::peer
