// SPDX-License-Identifier: GPL-2.0
#include "daemon/log.h"

#include <sys/stat.h>
#include <unistd.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include <cstdio>
#include <cstdlib>

#include <fmt/core.h>

#include "base/text.h"
#include "report/event.h"

namespace nfsrdma::service {
namespace {

// Lets `journalctl MESSAGE_ID=...` pick out the events.
constexpr const char* event_message_id = "6f0a1c5d83b94e27a4d1f3c2907be568";

bool stderr_is_journal() {
    const char* stream = std::getenv("JOURNAL_STREAM");
    struct stat file {};
    return stream != nullptr && fstat(STDERR_FILENO, &file) == 0 &&
           fmt::format("{}:{}", file.st_dev, file.st_ino) == stream;
}

void write_entry(int priority, const std::string& message, std::vector<std::string> fields) {
    fields.push_back("MESSAGE=" + message);
    fields.push_back(fmt::format("PRIORITY={}", priority));
    fields.emplace_back("SYSLOG_IDENTIFIER=nfsrdmad");
    std::vector<iovec> pieces;
    pieces.reserve(fields.size());
    for (std::string& field : fields) {
        pieces.push_back({field.data(), field.size()});
    }
    const bool sent = sd_journal_sendv(pieces.data(), static_cast<int>(pieces.size())) >= 0;
    if (!sent || !stderr_is_journal()) {
        std::fprintf(stderr, "nfsrdmad: %s\n", message.c_str());
    }
}

} // namespace

void log(int priority, const std::string& text) {
    for (const std::string& line : split(text, "\n")) {
        write_entry(priority, line, {});
    }
}

void log_event(const Event& event) {
    std::vector<std::string> fields{fmt::format("MESSAGE_ID={}", event_message_id)};
    const auto add = [&](const char* name, const auto& value) {
        fields.push_back(fmt::format("NFSRDMA_{}={}", name, value));
    };
    const auto add_number = [&](const char* name, const std::optional<uint32_t>& number) {
        if (number) {
            add(name, *number);
        }
    };
    add("EVENT", event_type_name(event.type));
    add("SEQUENCE", event.sequence);
    if (event.connection_id != 0) {
        add("ID", event.connection_id);
    }
    if (event.role) {
        add("ROLE", role_name(*event.role));
    }
    if (event.local) {
        add("LOCAL", event.local->to_string());
    }
    if (event.peer) {
        add("PEER", event.peer->address.to_string());
        add("PEER_PORT", event.peer->port);
    }
    if (!event.device.empty()) {
        add("DEVICE", event.device);
    }
    if (const auto& ending = event.error) {
        add("CAUSE", nfsrdma_cause_name(ending->cause));
        add_number("ERRNO", ending->error_number);
        add_number("CM_EVENT", ending->cm_event);
        add_number("REJECT_REASON", ending->reject_reason);
        add_number("COMPLETION_STATUS", ending->completion_status);
        add_number("VENDOR_CODE", ending->vendor_code);
        add_number("XID", ending->xid);
    }
    write_entry(event.error && event.error->is_fault() ? LOG_WARNING : LOG_INFO,
                describe_event(event), std::move(fields));
}

} // namespace nfsrdma::service
