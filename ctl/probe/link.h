// SPDX-License-Identifier: GPL-2.0
// One RDMA connection from userspace, with one message in flight.
#pragma once

#include <rdma/rdma_cma.h>

#include "base/handle.h"
#include "probe/network.h"

namespace nfsrdma {

class LinkError : public std::exception {
public:
    explicit LinkError(ProbeFailure failure) : failure_(std::move(failure)) {}

    [[nodiscard]] const char* what() const noexcept override { return failure_.text.c_str(); }
    [[nodiscard]] const ProbeFailure& failure() const { return failure_; }

private:
    ProbeFailure failure_;
};

// Everything throws LinkError, at the deadline if not before. After that the link is only
// good for destroying.
class Link {
public:
    struct Acceptance {
        nfsrdma_offer offer{};
        bool has_offer = false;
        uint32_t ord = 0;
    };

    // Registered memory that lives as long as the link.
    struct Buffer {
        std::vector<uint8_t> bytes;
        Handle<ibv_mr, ibv_dereg_mr> region;
    };

    // Resolves the address and the route.
    Link(const ProbeTarget& target, uint16_t port, Clock::time_point deadline);
    Link(const Link&) = delete;
    Link& operator=(const Link&) = delete;
    ~Link();

    [[nodiscard]] std::string device() const { return ibv_get_device_name(id_->verbs->device); }
    [[nodiscard]] unsigned device_port() const { return id_->port_num; }
    [[nodiscard]] unsigned path_mtu() const;

    // Offers the largest inline sizes there are, and so learns the server's.
    Acceptance connect(Clock::time_point deadline);

    // Both need a connection. The server may read the second.
    std::span<uint8_t> send_buffer() { return send_.bytes; }
    const Buffer& expose(std::vector<uint8_t> bytes);

    // Sends the start of the send buffer, and returns the next message from the server.
    std::span<const uint8_t> exchange(uint32_t length, Clock::time_point deadline);

private:
    using Event = Handle<rdma_cm_event, rdma_ack_cm_event>;

    Event await(rdma_cm_event_type expected, Clock::time_point deadline);
    void create_queues();
    Buffer make_buffer(std::vector<uint8_t> bytes, int access);
    void post(uint32_t length);
    void sleep_until_completion(bool acknowledged, Clock::time_point deadline);

    Handle<rdma_event_channel, rdma_destroy_event_channel> events_;
    Handle<rdma_cm_id, rdma_destroy_id> id_;
    Handle<ibv_pd, ibv_dealloc_pd> domain_;
    Handle<ibv_comp_channel, ibv_destroy_comp_channel> wakeups_;
    Handle<ibv_cq, ibv_destroy_cq> completions_;
    Buffer send_;
    Buffer receive_;
    Buffer exposed_;
    bool connected_ = false;
    bool server_left_ = false;
};

} // namespace nfsrdma
