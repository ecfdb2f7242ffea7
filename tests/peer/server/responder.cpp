// SPDX-License-Identifier: GPL-2.0
#include "server/responder.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <thread>
#include <utility>

#include "wire/nfs.h"

namespace nfsrdma::peer {
namespace {

using Clock = std::chrono::steady_clock;

constexpr uint32_t receives = 160;
constexpr uint32_t receive_size = 32 << 10;

uint32_t parse_number(std::string_view text, int base = 10) {
    uint32_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
    expect(error == std::errc() && end == text.end(), "'{}' is not a number", text);
    return value;
}

Bytes parse_hex(const std::string& text) {
    expect(text.size() % 2 == 0, "'{}' is not a whole number of bytes", text);
    Bytes bytes;
    for (size_t i = 0; i < text.size(); i += 2) {
        bytes.push_back(static_cast<char>(parse_number(text.substr(i, 2), 16)));
    }
    return bytes;
}

const Fault& find_fault(const std::string& name) {
    const auto found = std::find_if(faults().begin(), faults().end(),
                                    [&](const Fault& fault) { return name == fault.name; });
    expect(found != faults().end(), "no fault '{}'; see 'nfsrdma-peer list'", name);
    return *found;
}

bool is_reverse_answer(const Message& message) {
    return message.procedure == rdma_error ||
           (message.procedure == rdma_msg && word_at(message.body, 4) == nfs::direction_reply);
}

} // namespace

Responder::Responder(const Address& address, const std::string& nfsd)
    : listener_(address), nfsd_(nfsd) {}

void Responder::accept() {
    link_.emplace(listener_.events, LinkOptions{.private_data = private_data_,
                                                .ord = 4,
                                                .receives = receives,
                                                .receive_size = receive_size,
                                                .memory = 4096});
    const PrivateData ours = PrivateData::find(private_data_).value_or(PrivateData{});
    const PrivateData theirs =
        PrivateData::find(link_->remote_private_data()).value_or(PrivateData{});
    call_threshold_ = std::min(theirs.send_size, ours.receive_size);
    manner_.threshold = std::min(theirs.receive_size, ours.send_size);
    client_invalidates_ = (theirs.flags & PrivateData::remote_invalidation) != 0;
    if (refuses_keepalives_) {
        link_->refuse_writes();
    }
    replied_ = false;
    last_exposed_.reset();
    report_.connections++;
}

void Responder::serve_until(int descriptor) {
    for (;;) {
        if (link_) {
            link_->progress({});
            if (link_->closed()) {
                link_.reset();
            }
        }
        const bool busy = link_ && link_->waiting() > 0;
        std::vector<pollfd> ready = link_ ? link_->descriptors() : std::vector<pollfd>();
        ready.insert(ready.begin(), {{descriptor, POLLIN}, {listener_.events->fd, POLLIN}});
        poll(ready.data(), ready.size(), busy ? 0 : -1);
        if (ready[0].revents != 0) {
            return;
        }
        if (ready[1].revents != 0) {
            try {
                accept();
            } catch (const SystemError& failure) {
                fmt::print(stderr, "nfsrdma-peer: {}\n",
                           failure.what()); // the client may have given up
            }
        } else if (busy) {
            serve_one();
        }
    }
}

// Gives the client time to send all that it thinks it may.
void Responder::gather() {
    const auto end = Clock::now() + (link_->waiting() == 1 ? delay_ : std::chrono::milliseconds());
    while (Clock::now() < end && !link_->closed()) {
        link_->progress(std::chrono::milliseconds(10));
    }
    report_.most_outstanding = std::max(report_.most_outstanding, link_->waiting());
}

void Responder::serve_one() {
    try {
        gather();
        const Bytes bytes = link_->receive().value().bytes;
        report_.longest_send = std::max(report_.longest_send, bytes.size());
        expect(bytes.size() <= call_threshold_, "a Send of {} bytes exceeds the threshold of {}",
               bytes.size(), call_threshold_);
        expect(replied_ || link_->waiting() == 0, "a second call comes before the first reply");
        Message message = Message::decode(bytes);
        if (is_reverse_answer(message)) {
            reverse_answer_ = std::move(message);
        } else {
            serve_call(std::move(message));
        }
    } catch (const Error& violation) {
        fmt::print(stderr, "nfsrdma-peer: violation: {}\n", violation.what());
        report_.violations++;
        link_.reset();
    }
}

// nfsd's own callbacks are not passed on.
Bytes Responder::ask_nfsd(const Bytes& call) {
    Bytes reply = nfsd_.call(call);
    while (word_at(reply, 4) != nfs::direction_reply) {
        reply = nfsd_.receive();
    }
    return reply;
}

void Responder::serve_call(Message call) {
    report_.calls++;
    report_.credits_asked = call.credits;
    const std::optional<Bytes> rpc = pull_call(*link_, call);
    if (!rpc) {
        return;
    }
    if (drops_ > 0 && word_at(*rpc, 20) != 0) {
        drops_--;
        report_.faults++;
        return;
    }
    std::this_thread::sleep_for(pace_);
    Exchange exchange(*link_, std::move(call), *rpc, ask_nfsd(*rpc), manner_);
    if (const std::optional<Segment> exposed = exchange.exposed()) {
        report_.chunked_calls++;
        last_exposed_ = exposed;
        last_readable_ = !exchange.call.reads.empty();
        if (invalidate_ && client_invalidates_) {
            exchange.invalidate = exposed->handle;
        }
        if (hangs_up_) {
            link_.reset();
        }
        if (stalled_ || hangs_up_) {
            return;
        }
    }
    replied_ = true;
    if (fault_ != nullptr && fault_->suits(exchange.call)) {
        report_.faults++;
        std::exchange(fault_, repeats_fault_ ? fault_ : nullptr)->commit(exchange);
    } else {
        exchange.answer();
    }
}

Link& Responder::connected() {
    expect(link_.has_value(), "no client is connected");
    return *link_;
}

// Reaches for the memory of the latest call with a chunk.
std::string Responder::probe_fence() {
    if (!link_ || !last_exposed_) {
        return "disconnected";
    }
    const Segment target{last_exposed_->handle, 1, last_exposed_->offset};
    // On iWARP a Write completes before it is judged, but a Read behind it does not.
    const bool reached = last_readable_ ? link_->read(target).has_value()
                                        : link_->write(target, "!") && link_->flush();
    link_.reset();
    return reached ? "open" : "fenced";
}

// Sends CB_NULL in the reverse direction.
std::string Responder::call_back(bool with_chunk) {
    const Bytes rpc = nfs::call(0x40000000, 1, 0, {});
    Message call{.xid = word_at(rpc, 0), .credits = 1, .body = rpc};
    if (with_chunk) {
        call.reply = Chunk{connected().expose(Bytes(64, 0))};
    }
    reverse_answer_.reset();
    connected().send(call.encode());
    for (const auto deadline = Clock::now() + patience; !reverse_answer_;) {
        if (!link_ || link_->closed()) {
            return "closed";
        }
        expect(Clock::now() < deadline, "no answer to the reverse call");
        link_->progress(std::chrono::milliseconds(100));
        if (link_->waiting() > 0) {
            serve_one();
        }
    }
    expect(reverse_answer_->xid == call.xid, "the answer has another XID");
    expect(reverse_answer_->credits > 0, "the client grants no reverse credit");
    if (reverse_answer_->procedure == rdma_error) {
        return reverse_answer_->body == words({err_chunk}) ? "ERR_CHUNK" : "another RDMA_ERROR";
    }
    return "reply";
}

std::string Responder::report() const {
    const Report& seen = report_;
    return fmt::format("connections={} calls={} chunked_calls={} faults={} violations={} "
                       "most_outstanding={} longest_send={} credits_asked={}",
                       seen.connections, seen.calls, seen.chunked_calls, seen.faults,
                       seen.violations, seen.most_outstanding, seen.longest_send,
                       seen.credits_asked);
}

std::string Responder::obey(const std::vector<std::string>& command) {
    expect(!command.empty() && command.size() <= 2, "give a command and at most one argument");
    const std::string& verb = command[0];
    const std::string argument = command.size() == 2 ? command[1] : "";

    if (verb == "report") {
        return report();
    }
    if (verb == "probe-fence") {
        return probe_fence();
    }
    if (verb == "call-back") {
        return call_back(parse_number(argument) != 0);
    }
    const std::map<std::string, bool*> switches{{"stall", &stalled_},
                                                {"hang-up", &hangs_up_},
                                                {"invalidate", &invalidate_},
                                                {"repeat", &repeats_fault_},
                                                {"pad", &manner_.writes_padding},
                                                {"reply-inline", &manner_.avoids_reply_chunk},
                                                {"refuse-keepalives", &refuses_keepalives_}};
    if (switches.contains(verb)) {
        *switches.at(verb) = parse_number(argument) != 0;
    } else if (verb == "fault") {
        fault_ = argument.empty() ? nullptr : &find_fault(argument);
    } else if (verb == "grant") {
        manner_.grant = parse_number(argument);
    } else if (verb == "delay") {
        delay_ = std::chrono::milliseconds(parse_number(argument));
    } else if (verb == "pace") {
        pace_ = std::chrono::milliseconds(parse_number(argument));
    } else if (verb == "drop") {
        drops_ = parse_number(argument);
    } else if (verb == "private-data") {
        private_data_ = parse_hex(argument);
    } else if (verb == "send") {
        connected().send(parse_hex(argument));
    } else if (verb == "forget") {
        report_ = {};
    } else if (verb == "disconnect") {
        link_.reset();
    } else {
        throw Error(fmt::format("no command '{}'", verb));
    }
    return "ok";
}

} // namespace nfsrdma::peer
