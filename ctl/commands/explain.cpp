// SPDX-License-Identifier: GPL-2.0
// nfsrdmactl explain: diagnoses a log, or the output of ibv_devinfo, from anywhere.
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include <fmt/core.h>

#include "base/files.h"
#include "base/text.h"
#include "commands/commands.h"
#include "diagnosis/explainer.h"
#include "diagnosis/print.h"

namespace nfsrdma::cli {
namespace {

class Explain : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.text("FILE", file_, "What to read; standard input if absent or '-'");
        arguments.json(json_);
    }

    ExitStatus run() override {
        const Diagnosis diagnosis = read_input();
        if (json_) {
            print_diagnosis_json(diagnosis);
        } else {
            fmt::print("{}", render_diagnosis(diagnosis, output_width()));
        }
        return diagnosis.has(Severity::error) ? ExitStatus::failed : ExitStatus::ok;
    }

private:
    [[nodiscard]] Diagnosis read_input() const {
        const bool is_named = file_.value_or("-") != "-";
        if (!is_named && isatty(STDIN_FILENO) != 0) {
            fmt::print(stderr, "Paste the log, then press Ctrl-D.\n");
        }
        const Fd input(is_named ? open(file_->c_str(), O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO));
        Explainer explainer;
        std::vector<char> block(1 << 16);
        while (input) {
            const ssize_t length = read(input.get(), block.data(), block.size());
            if (length == 0) {
                return explainer.finish();
            }
            if (length > 0) {
                explainer.feed({block.data(), static_cast<size_t>(length)});
            } else if (errno != EINTR) {
                break;
            }
        }
        const std::string reason = std::strerror(errno);
        throw InputError(fmt::format("cannot read {}: {}",
                                     is_named ? printable(*file_) : "standard input", reason));
    }

    std::optional<std::string> file_;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> explain_command() {
    return std::make_unique<Explain>();
}

} // namespace nfsrdma::cli
