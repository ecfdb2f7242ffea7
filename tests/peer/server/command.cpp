// SPDX-License-Identifier: GPL-2.0
// Reads commands from standard input until it ends, and answers each with one line.
//
//   fault [NAME]      mistreat the next call that suits the fault, or none
//   repeat 1|0        mistreat every such call
//   pad 1|0           write the padding of READ data, and so need room for it
//   reply-inline 1|0  never use the Reply chunk, whatever the threshold
//   refuse-keepalives 1|0  end later connections on any RDMA Write; RoCE only
//   grant N           grant N credits from now on
//   delay MS          hold a lone call so long, to see how many more arrive
//   pace MS           take so long over each call
//   drop N            ignore the next N calls, but for those of the NULL procedure
//   stall 1|0         never answer calls that have chunks
//   hang-up 1|0       disconnect on every call that has chunks
//   invalidate 1|0    use Send With Invalidate if the client offers it
//   private-data HEX  accept later connections with these bytes, or with none
//   send HEX          send these bytes, unasked
//   disconnect
//   call-back 1|0     make a reverse call with or without a chunk, and name the reaction
//   probe-fence       touch the latest chunk, and say "open", "fenced" or "disconnected"
//   report            what has been seen, as NAME=VALUE words
//   forget            start the report afresh
#include <unistd.h>

#include <cstdio>

#include "base/text.h"
#include "commands.h"
#include "server/responder.h"

namespace nfsrdma::peer {
namespace {

// Unbuffered, so that poll() tells the truth about what is left.
std::optional<std::string> read_line() {
    std::string line;
    for (char next = 0; read(STDIN_FILENO, &next, 1) == 1; line.push_back(next)) {
        if (next == '\n') {
            return line;
        }
    }
    return std::nullopt;
}

void say(const std::string& line) {
    fmt::print("{}\n", line);
    std::fflush(stdout);
}

class Server : public cli::Command {
    void declare(cli::Arguments& arguments) override {
        arguments.required("ADDRESS", address_, "The local address to listen on");
        arguments.required("NFSD", nfsd_, "The address of the server that does the work, over TCP");
        arguments.number("--port N", port_, {1, UINT16_MAX}, "The RDMA port (20049)");
    }

    ExitStatus run() override {
        Responder responder({address_, static_cast<uint16_t>(port_.value_or(20049))}, nfsd_);
        say("ready");
        for (;;) {
            responder.serve_until(STDIN_FILENO);
            const std::optional<std::string> line = read_line();
            if (!line) {
                return ExitStatus::ok;
            }
            try {
                say(responder.obey(split(*line, " ")));
            } catch (const Error& failure) {
                say(fmt::format("error: {}", failure.what()));
            }
        }
    }

    std::string address_, nfsd_;
    std::optional<uint64_t> port_;
};

} // namespace

std::unique_ptr<cli::Command> server_command() {
    return std::make_unique<Server>();
}

} // namespace nfsrdma::peer
