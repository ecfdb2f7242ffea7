// SPDX-License-Identifier: GPL-2.0
#include "probe/link.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include <fmt/core.h>

#include "probe/interruptible.h"

namespace nfsrdma {
namespace {

using Kind = ProbeFailure::Kind;

// 4.096 us * 2^17 is 0.5 s, so an unacknowledged Send fails after about 4 s.
constexpr uint8_t ack_timeout_exponent = 17;
constexpr uint8_t retries = 7;
constexpr uint8_t not_ready_retries = 3;

constexpr const char* rejection = "the server rejected the connection";

enum RequestId : uint64_t { send_id, receive_id };

template <typename Object>
Object* checked(Object* object, const char* action) {
    if (object == nullptr) {
        fail_call(Kind::local, action);
    }
    return object;
}

// librdmacm tries several ways to open the device, and reports the errno of the last.
rdma_event_channel* open_connection_manager() {
    rdma_event_channel* channel = rdma_create_event_channel();
    if (channel == nullptr) {
        const int code = errno;
        const bool is_closed = access("/dev/infiniband/rdma_cm", R_OK | W_OK) != 0;
        const int reason = is_closed ? errno : code;
        fail_call(Kind::local,
                  reason == ENOENT ? "open /dev/infiniband/rdma_cm (load rdma_ucm)"
                                   : "open /dev/infiniband/rdma_cm",
                  reason);
    }
    return channel;
}

// Returns false at the deadline.
bool wait_readable(std::span<pollfd> descriptors, Clock::time_point deadline) {
    for (;;) {
        const int ready =
            poll(descriptors.data(), descriptors.size(), milliseconds_until(deadline));
        if (ready >= 0) {
            return ready > 0;
        }
        if (errno != EINTR) {
            fail_call(Kind::local, "wait for the adapter");
        }
    }
}

ProbeFailure failure_of(const rdma_cm_event& event) {
    const std::string name = rdma_event_str(event.event);
    const int error = std::abs(event.status);
    const std::string with_errno = fmt::format("{} ({})", name, std::strerror(error));
    switch (event.event) {
    case RDMA_CM_EVENT_REJECTED: {
        nfsrdma_offer offer{};
        nfsrdma_offer_decode(&offer, event.param.conn.private_data,
                             event.param.conn.private_data_len);
        const bool is_known = offer.reject_cause < NFSRDMA_CAUSE_COUNT;
        return {.kind = Kind::rejected,
                .text = rejection,
                .code = event.status,
                .server_cause = static_cast<nfsrdma_cause>(is_known ? offer.reject_cause : 0)};
    }
    case RDMA_CM_EVENT_ADDR_ERROR:
    case RDMA_CM_EVENT_ROUTE_ERROR:
        return {.kind = Kind::unresolved, .text = with_errno, .code = error};
    case RDMA_CM_EVENT_UNREACHABLE:
    case RDMA_CM_EVENT_CONNECT_ERROR:
        return {.kind = Kind::no_answer, .text = with_errno, .code = error};
    case RDMA_CM_EVENT_DEVICE_REMOVAL:
        return {.kind = Kind::unresolved, .text = name, .code = ENODEV};
    default:
        return {.kind = Kind::disconnected, .text = name};
    }
}

} // namespace

Link::Link(const ProbeTarget& target, uint16_t port, Clock::time_point deadline)
    : events_(open_connection_manager()) {
    rdma_cm_id* id = nullptr;
    if (rdma_create_id(events_.get(), &id, nullptr, RDMA_PS_TCP) != 0) {
        fail_call(Kind::local, "create an RDMA endpoint");
    }
    id_.reset(id);
    // A kernel that lacks the option retries for longer, and the deadline ends the wait.
    uint8_t exponent = ack_timeout_exponent;
    rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT, &exponent, sizeof(exponent));
    uint8_t tos = target.tos;
    if (tos != 0 &&
        rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, &tos, sizeof(tos)) != 0) {
        fail_call(Kind::local, "set the traffic class");
    }

    sockaddr_storage from = socket_address(target.local.value_or(Address()), 0);
    sockaddr_storage to = socket_address(target.remote, port);
    // The kernel's own verdict says more than a timeout, so leave time for it to arrive.
    const auto kernel_limit = [deadline] { return milliseconds_until(deadline) * 3 / 4 + 1; };
    if (rdma_resolve_addr(id, target.local ? reinterpret_cast<sockaddr*>(&from) : nullptr,
                          reinterpret_cast<sockaddr*>(&to), kernel_limit()) != 0) {
        fail_call(Kind::unresolved, "resolve the address");
    }
    await(RDMA_CM_EVENT_ADDR_RESOLVED, deadline);
    if (rdma_resolve_route(id, kernel_limit()) != 0) {
        fail_call(Kind::unresolved, "resolve the route");
    }
    await(RDMA_CM_EVENT_ROUTE_RESOLVED, deadline);
}

// The queue pair goes first: until then the adapter may use the buffers.
Link::~Link() {
    if (connected_) {
        rdma_disconnect(id_.get());
    }
    if (id_->qp != nullptr) {
        rdma_destroy_qp(id_.get());
    }
}

unsigned Link::path_mtu() const {
    const rdma_route& route = id_->route;
    const unsigned code = route.num_paths > 0 ? route.path_rec->mtu : 0;
    return code >= IBV_MTU_256 && code <= IBV_MTU_4096 ? 128U << code : 0;
}

Link::Event Link::await(rdma_cm_event_type expected, Clock::time_point deadline) {
    std::array descriptors{pollfd{events_->fd, POLLIN, 0}};
    if (!wait_readable(descriptors, deadline)) {
        fail(Kind::no_answer, "no answer", ETIMEDOUT);
    }
    rdma_cm_event* raw = nullptr;
    if (rdma_get_cm_event(events_.get(), &raw) != 0) {
        fail_call(Kind::local, "read from the RDMA connection manager");
    }
    Event event(raw);
    if (event->event != expected) {
        throw LinkError(failure_of(*event));
    }
    return event;
}

void Link::create_queues() {
    domain_.reset(checked(ibv_alloc_pd(id_->verbs), "allocate a protection domain"));
    wakeups_.reset(checked(ibv_create_comp_channel(id_->verbs), "create a completion channel"));
    const uint32_t slots = depth_ + 1;
    completions_.reset(
        checked(ibv_create_cq(id_->verbs, static_cast<int>(2 * slots), nullptr, wakeups_.get(), 0),
                "create a completion queue"));
    ibv_qp_init_attr attributes{
        .send_cq = completions_.get(),
        .recv_cq = completions_.get(),
        .cap = {.max_send_wr = slots, .max_recv_wr = slots, .max_send_sge = 1, .max_recv_sge = 1},
        .qp_type = IBV_QPT_RC,
        .sq_sig_all = 1,
    };
    if (rdma_create_qp(id_.get(), domain_.get(), &attributes) != 0) {
        fail_call(Kind::local, "create a queue pair");
    }
}

Link::Acceptance Link::connect(Clock::time_point deadline, uint32_t depth, uint32_t inline_size) {
    depth_ = depth;
    create_queues();
    const nfsrdma_offer offer{
        .send_size = inline_size, .recv_size = inline_size, .is_nfsrdma = true};
    std::array<uint8_t, NFSRDMA_PRIVATE_DATA_SIZE> data{};
    rdma_conn_param parameters{
        .private_data = data.data(),
        .private_data_len = static_cast<uint8_t>(nfsrdma_offer_encode(&offer, data.data())),
        .responder_resources = RDMA_MAX_RESP_RES,
        .retry_count = retries,
        .rnr_retry_count = not_ready_retries,
    };
    // Soft-iWARP makes its TCP connection within the call, which can take minutes or be refused.
    const int error = call_until(deadline, [&] { return rdma_connect(id_.get(), &parameters); });
    if (error == ECONNREFUSED) {
        fail(Kind::rejected, rejection, -ECONNREFUSED);
    } else if (error == EINTR) {
        fail(Kind::no_answer, "no answer", ETIMEDOUT);
    } else if (error != 0) {
        fail_call(Kind::unresolved, "send the connection request", error);
    }
    const Event event = await(RDMA_CM_EVENT_ESTABLISHED, deadline);
    connected_ = true;

    const rdma_conn_param& answer = event->param.conn;
    Acceptance acceptance{.ord = answer.responder_resources};
    acceptance.has_offer =
        nfsrdma_offer_decode(&acceptance.offer, answer.private_data, answer.private_data_len);
    // The client speaks first, so its buffers can wait until their sizes are known.
    const auto slots = [&](size_t size) {
        return std::vector<uint8_t>(std::min<size_t>(size, inline_size) * depth);
    };
    send_ = make_buffer(slots(acceptance.offer.recv_size), 0);
    receive_ = make_buffer(slots(acceptance.offer.send_size), IBV_ACCESS_LOCAL_WRITE);
    return acceptance;
}

Link::Buffer Link::make_buffer(std::vector<uint8_t> bytes, int access) {
    Buffer buffer{.bytes = std::move(bytes)};
    buffer.region.reset(
        checked(ibv_reg_mr(domain_.get(), buffer.bytes.data(), buffer.bytes.size(), access),
                "register memory (see 'ulimit -l')"));
    return buffer;
}

Link::Buffer& Link::expose(std::vector<uint8_t> bytes, int access) {
    return exposed_.emplace_back(make_buffer(std::move(bytes), access));
}

// Sends complete in order, and so do Receives, so each buffer is a ring.
std::span<uint8_t> Link::slot(Buffer& buffer, uint64_t number) const {
    const size_t size = buffer.bytes.size() / depth_;
    return std::span(buffer.bytes).subspan(number % depth_ * size, size);
}

void Link::post(uint32_t length) {
    const auto piece = [](const Buffer& buffer, std::span<uint8_t> bytes) {
        return ibv_sge{reinterpret_cast<uintptr_t>(bytes.data()),
                       static_cast<uint32_t>(bytes.size()), buffer.region->lkey};
    };
    ibv_sge room = piece(receive_, slot(receive_, posted_));
    ibv_recv_wr receive{.wr_id = receive_id, .sg_list = &room, .num_sge = 1};
    ibv_recv_wr* bad_receive = nullptr;
    ibv_sge message = piece(send_, send_buffer().first(length));
    ibv_send_wr send{.wr_id = send_id, .sg_list = &message, .num_sge = 1, .opcode = IBV_WR_SEND};
    ibv_send_wr* bad_send = nullptr;
    int error = ibv_post_recv(id_->qp, &receive, &bad_receive);
    error = error != 0 ? error : ibv_post_send(id_->qp, &send, &bad_send);
    if (error != 0) {
        // The queues have room, so the queue pair has left its working state.
        fail_call(Kind::disconnected, "post the call", std::abs(error));
    }
    posted_++;
}

bool Link::take_completion() {
    ibv_wc completion{};
    const int count = ibv_poll_cq(completions_.get(), 1, &completion);
    if (count < 0) {
        fail(Kind::local, "cannot poll the completion queue", EIO);
    } else if (count == 0) {
        return false;
    } else if (completion.status == IBV_WC_WR_FLUSH_ERR) {
        fail(Kind::disconnected, "the connection closed");
    } else if (completion.status != IBV_WC_SUCCESS) {
        throw LinkError(
            {.kind = Kind::completion,
             .text = fmt::format("{} failed: {}", completion.wr_id == send_id ? "Send" : "Receive",
                                 ibv_wc_status_str(completion.status)),
             .code = completion.status,
             .vendor_code = completion.vendor_err});
    } else if (completion.wr_id == send_id) {
        acknowledged_++;
    } else {
        arrived_.push_back(completion.byte_len);
    }
    return true;
}

// Also waits for a Send to complete, so that each reply frees a send buffer.
std::span<const uint8_t> Link::receive(Clock::time_point deadline) {
    while (acknowledged_ == delivered_ || arrived_.empty()) {
        if (take_completion()) {
            continue;
        }
        ibv_req_notify_cq(completions_.get(), 0);
        if (!take_completion()) {
            sleep_until_completion(acknowledged_ > delivered_, deadline);
        }
    }
    const uint32_t length = arrived_.front();
    arrived_.pop_front();
    return slot(receive_, delivered_++).first(length);
}

// A disconnect is reported one round late, as a completion may say why it came.
void Link::sleep_until_completion(bool acknowledged, Clock::time_point deadline) {
    if (server_left_) {
        fail(Kind::disconnected, "the server disconnected");
    }
    std::array descriptors{pollfd{wakeups_->fd, POLLIN, 0}, pollfd{events_->fd, POLLIN, 0}};
    if (!wait_readable(descriptors, deadline)) {
        fail(acknowledged ? Kind::no_reply : Kind::no_answer,
             acknowledged ? "the server's adapter acknowledged the call, but no reply came"
                          : "the Send was never acknowledged",
             ETIMEDOUT);
    }
    ibv_cq* queue = nullptr;
    void* context = nullptr;
    if (descriptors[0].revents == 0) {
        await(RDMA_CM_EVENT_DISCONNECTED, deadline);
        server_left_ = true;
    } else if (ibv_get_cq_event(wakeups_.get(), &queue, &context) == 0) {
        ibv_ack_cq_events(queue, 1);
    } else {
        fail_call(Kind::local, "read the completion channel");
    }
}

} // namespace nfsrdma
