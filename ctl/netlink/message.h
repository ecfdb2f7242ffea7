// SPDX-License-Identifier: GPL-2.0
// Building and reading generic netlink messages, on libnl.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/handle.h"

struct nl_msg;
struct nlattr;
struct nlmsghdr;
extern "C" void nlmsg_free(nl_msg*); // NOLINT(readability-inconsistent-declaration-parameter-name)

namespace nfsrdma::netlink {

// A view of the attributes of one message or nest, which must outlive it. An attribute that
// is absent, or not of the size asked for, reads as nothing.
class Attributes {
public:
    Attributes(const void* stream, int length);
    explicit Attributes(const nlmsghdr& generic_message);

    [[nodiscard]] bool has(unsigned type) const { return find(type) != nullptr; }
    [[nodiscard]] std::optional<uint16_t> u16(unsigned type) const;
    [[nodiscard]] std::optional<uint32_t> u32(unsigned type) const;
    [[nodiscard]] std::optional<uint64_t> u64(unsigned type) const;
    [[nodiscard]] std::string string(unsigned type) const;
    [[nodiscard]] std::span<const uint8_t> bytes(unsigned type) const;
    [[nodiscard]] std::optional<Attributes> nest(unsigned type) const;
    [[nodiscard]] std::vector<Attributes> nests(unsigned type) const;

    // Each attribute on its own, in order.
    [[nodiscard]] std::vector<Attributes> each() const;

private:
    [[nodiscard]] const nlattr* find(unsigned type) const;

    std::vector<const nlattr*> attributes_;
};

uint8_t command_of(const nlmsghdr& generic_message);

class Message {
public:
    Message(int family, uint8_t command, int flags = 0, size_t capacity = 4096);

    void put_flag(unsigned type) { put(type, nullptr, 0); }
    void put_u16(unsigned type, uint16_t value) { put(type, &value, sizeof(value)); }
    void put_u32(unsigned type, uint32_t value) { put(type, &value, sizeof(value)); }
    void put_u64(unsigned type, uint64_t value) { put(type, &value, sizeof(value)); }
    void put_string(unsigned type, const std::string& text) {
        put(type, text.c_str(), text.size() + 1);
    }
    void put_bytes(unsigned type, std::span<const uint8_t> data) {
        put(type, data.data(), data.size());
    }
    void put_nest(unsigned type, const std::function<void()>& fill);

    [[nodiscard]] nl_msg* get() const { return message_.get(); }
    [[nodiscard]] size_t size() const;
    [[nodiscard]] Attributes attributes() const;

private:
    void put(unsigned type, const void* data, size_t length);

    Handle<nl_msg, nlmsg_free> message_;
};

} // namespace nfsrdma::netlink
