// SPDX-License-Identifier: GPL-2.0
#include "wire/nfs.h"

#include <sys/random.h>

namespace nfsrdma::peer::nfs {
namespace {

constexpr uint32_t file_sync = 2;

// A random start keeps one run's calls out of the reply cache of the next.
uint32_t next_xid() {
    static uint32_t xid = [] {
        uint32_t start = 0;
        expect(getrandom(&start, sizeof(start), 0) == sizeof(start), "no random numbers");
        return start;
    }();
    return xid++;
}

Bytes call3(uint32_t procedure, const Bytes& arguments) {
    return call(program, 3, procedure, arguments);
}

Bytes mode_only(uint32_t mode) {
    return words({1, mode, 0, 0, 0, 0, 0});
}

Bytes anonymous_state() {
    return words({0, 0, 0, 0});
}

} // namespace

Bytes call(uint32_t program_number, uint32_t version, uint32_t procedure, const Bytes& arguments) {
    const Bytes root = words({1}) + opaque(words({0}) + opaque("peer") + words({0, 0, 0}));
    return words({next_xid(), direction_call, 2, program_number, version, procedure}) + root +
           words({0, 0}) + arguments;
}

uint32_t status(const Bytes& reply) {
    expect(reply.substr(4, 20) == words({direction_reply, 0, 0, 0, 0}),
           "RPC refused the call (reply status {}, accept status {})", word_at(reply, 8),
           word_at(reply, 20));
    return word_at(reply, results_offset);
}

Bytes null() {
    return call3(0, {});
}

Bytes create(const Bytes& directory, const std::string& name) {
    return call3(8, opaque(directory) + opaque(name) + words({0}) + mode_only(0666));
}

Bytes mkdir(const Bytes& directory, const std::string& name) {
    return call3(9, opaque(directory) + opaque(name) + mode_only(0777));
}

Bytes symlink(const Bytes& directory, const std::string& name, const std::string& target) {
    return call3(10, opaque(directory) + opaque(name) + mode_only(0777) + opaque(target));
}

Bytes readlink(const Bytes& file) {
    return call3(readlink3, opaque(file));
}

Bytes read(const Bytes& file, uint64_t offset, uint32_t count) {
    return call3(read3, opaque(file) + hyper(offset) + words({count}));
}

Bytes write(const Bytes& file, uint64_t offset, const Bytes& data) {
    return call3(write3, opaque(file) + hyper(offset) +
                             words({static_cast<uint32_t>(data.size()), file_sync}) + opaque(data));
}

Bytes readdir(const Bytes& directory, uint32_t count) {
    return call3(readdir3, opaque(directory) + hyper(0) + hyper(0) + words({count}));
}

Bytes compound(const std::vector<Bytes>& operations) {
    Bytes arguments = opaque("") + words({0, static_cast<uint32_t>(operations.size())});
    for (const Bytes& operation : operations) {
        arguments += operation;
    }
    return call(program, 4, 1, arguments);
}

Bytes op_putrootfh() {
    return words({24});
}

Bytes op_putfh(const Bytes& file) {
    return words({22}) + opaque(file);
}

Bytes op_lookup(const std::string& name) {
    return words({15}) + opaque(name);
}

Bytes op_getfh() {
    return words({10});
}

Bytes op_getattr_size() {
    return words({9, 1, 1U << 4});
}

Bytes op_symlink(const std::string& name, const std::string& target) {
    return words({6, 5}) + opaque(target) + opaque(name) + words({0, 0});
}

Bytes op_readlink() {
    return words({27});
}

Bytes op_read(uint64_t offset, uint32_t count) {
    return words({25}) + anonymous_state() + hyper(offset) + words({count});
}

Bytes op_write(uint64_t offset, const Bytes& data) {
    return words({38}) + anonymous_state() + hyper(offset) + words({file_sync}) + opaque(data);
}

} // namespace nfsrdma::peer::nfs
