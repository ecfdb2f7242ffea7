// SPDX-License-Identifier: GPL-2.0
// XDR, as far as the peer needs it.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <initializer_list>
#include <string>

#include "base/error.h"

namespace nfsrdma::peer {

using Bytes = std::string;

template <typename... Args>
void expect(bool holds, fmt::format_string<Args...> complaint, Args&&... args) {
    if (!holds) {
        throw Error(fmt::format(complaint, std::forward<Args>(args)...));
    }
}

constexpr size_t padded(size_t length) {
    return (length + 3) / 4 * 4;
}

inline Bytes words(std::initializer_list<uint32_t> values) {
    Bytes bytes;
    for (const uint32_t value : values) {
        for (int shift = 24; shift >= 0; shift -= 8) {
            bytes.push_back(static_cast<char>(value >> shift));
        }
    }
    return bytes;
}

inline Bytes hyper(uint64_t value) {
    return words({static_cast<uint32_t>(value >> 32), static_cast<uint32_t>(value)});
}

inline Bytes pad(Bytes data) {
    data.resize(padded(data.size()));
    return data;
}

inline Bytes opaque(const Bytes& data) {
    return words({static_cast<uint32_t>(data.size())}) + pad(data);
}

inline uint32_t word_at(const Bytes& bytes, size_t offset) {
    expect(offset + 4 <= bytes.size(), "a message of {} bytes has no word at {}", bytes.size(),
           offset);
    uint32_t value = 0;
    for (size_t i = offset; i < offset + 4; i++) {
        value = value << 8 | static_cast<uint8_t>(bytes[i]);
    }
    return value;
}

inline Bytes with_word(Bytes bytes, size_t offset, uint32_t value) {
    return bytes.replace(offset, 4, words({value}));
}

class Reader {
public:
    explicit Reader(Bytes bytes, size_t offset = 0) : bytes_(std::move(bytes)), offset_(offset) {}

    uint32_t word() {
        offset_ += 4;
        return word_at(bytes_, offset_ - 4);
    }

    uint64_t hyper() {
        const uint64_t high = word();
        return high << 32 | word();
    }

    bool boolean() {
        const uint32_t value = word();
        expect(value <= 1, "{} is not an XDR boolean", value);
        return value == 1;
    }

    Bytes opaque() {
        const size_t length = word();
        skip(padded(length));
        return bytes_.substr(offset_ - padded(length), length);
    }

    void skip(size_t length) {
        offset_ += length;
        expect(offset_ <= bytes_.size(), "a message ends {} bytes early", offset_ - bytes_.size());
    }

    [[nodiscard]] size_t offset() const { return offset_; }
    [[nodiscard]] Bytes rest() const { return bytes_.substr(offset_); }

private:
    Bytes bytes_;
    size_t offset_;
};

} // namespace nfsrdma::peer
