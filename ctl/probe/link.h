// SPDX-License-Identifier: GPL-2.0
// One RDMA connection from userspace, on which each call gets one reply.
#pragma once

#include <rdma/rdma_cma.h>

#include <deque>

#include <nfsrdma/header.h>

#include "base/handle.h"
#include "probe/link_error.h"
#include "probe/network.h"

namespace nfsrdma {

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

        [[nodiscard]] nfsrdma_segment segment(size_t offset, uint32_t length) const {
            return {region->rkey, length, reinterpret_cast<uintptr_t>(bytes.data()) + offset};
        }
    };

    // Resolves the address and the route.
    Link(const ProbeTarget& target, uint16_t port, Clock::time_point deadline);
    Link(const Link&) = delete;
    Link& operator=(const Link&) = delete;
    ~Link();

    [[nodiscard]] std::string device() const { return ibv_get_device_name(id_->verbs->device); }
    [[nodiscard]] unsigned device_port() const { return id_->port_num; }
    [[nodiscard]] unsigned path_mtu() const;

    // `depth` is the most calls that will be in flight. Offering the largest inline size there
    // is shows the server's own.
    Acceptance connect(Clock::time_point deadline, uint32_t depth = 1,
                       uint32_t inline_size = NFSRDMA_INLINE_MAX);

    // The rest needs a connection. `access` is what the server may do with the memory.
    Buffer& expose(std::vector<uint8_t> bytes, int access);

    // Where to build the next call, and sending the first `length` bytes of it.
    std::span<uint8_t> send_buffer() { return slot(send_, posted_); }
    void post(uint32_t length);

    // The next message from the server, which is good until the next post().
    std::span<const uint8_t> receive(Clock::time_point deadline);

private:
    using Event = Handle<rdma_cm_event, rdma_ack_cm_event>;

    Event await(rdma_cm_event_type expected, Clock::time_point deadline);
    void create_queues();
    Buffer make_buffer(std::vector<uint8_t> bytes, int access);
    std::span<uint8_t> slot(Buffer& buffer, uint64_t number) const;
    bool take_completion();
    void sleep_until_completion(bool acknowledged, Clock::time_point deadline);

    Handle<rdma_event_channel, rdma_destroy_event_channel> events_;
    Handle<rdma_cm_id, rdma_destroy_id> id_;
    Handle<ibv_pd, ibv_dealloc_pd> domain_;
    Handle<ibv_comp_channel, ibv_destroy_comp_channel> wakeups_;
    Handle<ibv_cq, ibv_destroy_cq> completions_;
    Buffer send_;
    Buffer receive_;
    std::deque<Buffer> exposed_;
    uint32_t depth_ = 1;
    uint64_t posted_ = 0;
    uint64_t acknowledged_ = 0;
    uint64_t delivered_ = 0;
    std::deque<uint32_t> arrived_; // the lengths of messages that receive() has yet to return
    bool connected_ = false;
    bool server_left_ = false;
};

} // namespace nfsrdma
