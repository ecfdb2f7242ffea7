// SPDX-License-Identifier: GPL-2.0
// What a program or subcommand declares about itself. Only parser.cpp sees CLI11.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"

namespace nfsrdma::cli {

// Binds command-line words to variables. A name that starts with "--" is an option, and
// may be followed by the name of its value: "--port N". Any other name is positional.
class Arguments {
public:
    struct Range {
        uint64_t min;
        uint64_t max;
    };

    virtual ~Arguments() = default;

    virtual void flag(const std::string& name, bool& value, const std::string& help) = 0;
    virtual void required(const std::string& name, std::string& value, const std::string& help) = 0;
    virtual void text(const std::string& name, std::optional<std::string>& value,
                      const std::string& help) = 0;
    virtual void number(const std::string& name, std::optional<uint64_t>& value, Range range,
                        const std::string& help) = 0;
    virtual void list(const std::string& name, std::vector<std::string>& values,
                      const std::string& help) = 0;

    void json(bool& value) { flag("--json", value, "Print JSON"); }
};

class Command {
public:
    virtual ~Command() = default;

    virtual void declare(Arguments& arguments) = 0;

    // May throw: the message goes to standard error, and an Error chooses the exit status.
    virtual ExitStatus run() = 0;
};

struct CommandEntry {
    const char* name;
    const char* summary;
    std::unique_ptr<Command> (*create)();
};

// Each is the whole of a main(). Without a subcommand, the first one runs.
int run_program(const CommandEntry& program, int argc, char** argv);
int run_subcommand(const char* name, const char* summary,
                   const std::vector<CommandEntry>& subcommands, int argc, char** argv);

} // namespace nfsrdma::cli
