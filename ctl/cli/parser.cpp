// SPDX-License-Identifier: GPL-2.0
#include <charconv>
#include <cstdio>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/core.h>

#include "base/text.h"
#include "base/version.h"
#include "cli/command.h"
#include "output/screen.h"

namespace nfsrdma::cli {
namespace {

// CLI11's own conversion would take 010 for octal and wrap -1.
uint64_t parse_number(const std::string& name, const std::string& word, Arguments::Range range) {
    uint64_t number = 0;
    const char* end = word.data() + word.size();
    const auto [stop, error] = std::from_chars(word.data(), end, number);
    if (error != std::errc() || stop != end || number < range.min || number > range.max) {
        throw InputError(fmt::format("{}: '{}' is not a number from {} to {}", name,
                                     printable(word), range.min, range.max));
    }
    return number;
}

class Cli11Arguments final : public Arguments {
public:
    explicit Cli11Arguments(CLI::App& app) : app_(app) {}

    void flag(const std::string& name, bool& value, const std::string& help) override {
        app_.add_flag_callback(
            name, [&value] { value = true; }, help);
    }

    void required(const std::string& name, std::string& value, const std::string& help) override {
        add(name, help, [&value](const std::string& word) { value = word; })->required();
    }

    void text(const std::string& name, std::optional<std::string>& value,
              const std::string& help) override {
        add(name, help, [&value](const std::string& word) { value = word; });
    }

    void number(const std::string& name, std::optional<uint64_t>& value, Range range,
                const std::string& help) override {
        add(name, help, [&value, name, range](const std::string& word) {
            value = parse_number(name, word, range);
        });
    }

    void list(const std::string& name, std::vector<std::string>& values,
              const std::string& help) override {
        add(name, help, [&values](const std::string& word) { values.push_back(word); })
            ->expected(1, -1)
            ->allow_extra_args();
    }

private:
    CLI::Option* add(const std::string& name, const std::string& help,
                     const std::function<void(const std::string&)>& store) {
        const auto store_all = [store](const CLI::results_t& words) {
            std::for_each(words.begin(), words.end(), store);
            return true;
        };
        const std::vector<std::string> parts = split(name, " ");
        return app_.add_option(parts.front(), CLI::callback_t(store_all), help)
            ->type_name(parts.size() > 1 ? parts.back() : "");
    }

    CLI::App& app_;
};

std::unique_ptr<Command> attach(CLI::App& app, const CommandEntry& entry) {
    std::unique_ptr<Command> command = entry.create();
    Cli11Arguments arguments(app);
    command->declare(arguments);
    return command;
}

// Parses, runs, and turns every way of failing into a message and an exit status.
int execute(CLI::App& app, int argc, char** argv, const std::function<ExitStatus()>& run) {
    const auto fail = [&app](const std::string& message, ExitStatus status) {
        std::fflush(stdout);
        for (const std::string& line : split(message, "\n")) {
            fmt::print(stderr, "{}: {}\n", app.get_name(), line);
        }
        return static_cast<int>(status);
    };
    try {
        app.set_version_flag("--version", fmt::format("{} {}", app.get_name(), version()));
        app.parse(argc, argv);
        const ExitStatus status = run();
        flush_output();
        return static_cast<int>(status);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        return fail(fmt::format("{}; see '{} --help'", printable(error.what()), app.get_name()),
                    ExitStatus::bad_input);
    } catch (const Error& error) {
        return fail(error.what(), error.status());
    } catch (const std::exception& error) {
        return fail(error.what(), ExitStatus::failed);
    }
}

} // namespace

int run_program(const CommandEntry& program, int argc, char** argv) {
    CLI::App app(program.summary, program.name);
    const std::unique_ptr<Command> command = attach(app, program);
    return execute(app, argc, argv, [&command] { return command->run(); });
}

int run_subcommand(const char* name, const char* summary,
                   const std::vector<CommandEntry>& subcommands, int argc, char** argv) {
    CLI::App app(summary, name);
    app.require_subcommand(0, 1);
    std::vector<std::unique_ptr<Command>> commands;
    size_t chosen = 0;
    for (const CommandEntry& entry : subcommands) {
        CLI::App* parser = app.add_subcommand(entry.name, entry.summary);
        parser->callback([&chosen, index = commands.size()] { chosen = index; });
        commands.push_back(attach(*parser, entry));
    }
    return execute(app, argc, argv, [&] { return commands.at(chosen)->run(); });
}

} // namespace nfsrdma::cli
