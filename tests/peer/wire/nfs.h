// SPDX-License-Identifier: GPL-2.0
// The few NFS calls that the peer makes. Each gets a fresh XID.
#pragma once

#include <vector>

#include "wire/xdr.h"

namespace nfsrdma::peer::nfs {

enum Direction : uint32_t { direction_call, direction_reply };
enum Procedure3 : uint32_t {
    getattr3 = 1,
    readlink3 = 5,
    read3 = 6,
    write3 = 7,
    readdir3 = 16,
    readdirplus3 = 17
};

constexpr uint32_t program = 100003;
constexpr size_t results_offset = 24; // in an accepted reply with an empty verifier
constexpr size_t attributes_size = 84;

Bytes call(uint32_t program_number, uint32_t version, uint32_t procedure, const Bytes& arguments);

// Throws unless RPC accepted the call.
uint32_t status(const Bytes& reply);

Bytes null();
Bytes create(const Bytes& directory, const std::string& name);
Bytes mkdir(const Bytes& directory, const std::string& name);
Bytes symlink(const Bytes& directory, const std::string& name, const std::string& target);
Bytes readlink(const Bytes& file);
Bytes read(const Bytes& file, uint64_t offset, uint32_t count);
Bytes write(const Bytes& file, uint64_t offset, const Bytes& data);
Bytes readdir(const Bytes& directory, uint32_t count);

// NFSv4.0, with the anonymous state ID.
Bytes compound(const std::vector<Bytes>& operations);
Bytes op_putrootfh();
Bytes op_putfh(const Bytes& file);
Bytes op_lookup(const std::string& name);
Bytes op_getfh();
Bytes op_getattr_size();
Bytes op_symlink(const std::string& name, const std::string& target);
Bytes op_readlink();
Bytes op_read(uint64_t offset, uint32_t count);
Bytes op_write(uint64_t offset, const Bytes& data);

} // namespace nfsrdma::peer::nfs
