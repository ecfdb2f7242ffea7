// SPDX-License-Identifier: GPL-2.0
#include "client/scenario.h"

#include <algorithm>

#include "base/text.h"

namespace nfsrdma::peer {
namespace {

constexpr uint32_t tcp_piece = 128 << 10;

void expect_same(const Bytes& got, const Bytes& wanted, const char* what) {
    if (got != wanted) {
        const auto differs =
            std::mismatch(got.begin(), got.end(), wanted.begin(), wanted.end()).first;
        throw Error(fmt::format("{} has {} bytes, should have {}, and differs from byte {}", what,
                                got.size(), wanted.size(), differs - got.begin()));
    }
}

void expect_success(const Bytes& reply) {
    const uint32_t status = nfs::status(reply);
    expect(status == 0, "NFS status {}", status);
}

// NFSv3 results open with attributes, and reading changes the access time among them.
Bytes without_access_time(const Bytes& call, Bytes reply) {
    constexpr size_t access_time = nfs::results_offset + 8 + 60;
    if (word_at(call, 16) == 3 && reply.size() >= access_time + 8) {
        reply.replace(access_time, 8, hyper(0));
    }
    return reply;
}

} // namespace

Bytes pattern(size_t length, uint32_t seed) {
    Bytes bytes(length, 0);
    uint64_t state = seed;
    for (char& byte : bytes) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        byte = static_cast<char>(state >> 56);
    }
    return bytes;
}

Site::Site(Address address, const std::string& path, uint32_t random_seed)
    : server(std::move(address)), seed(random_seed), tcp(server.host) {
    std::vector<Bytes> walk{nfs::op_putrootfh()};
    for (const std::string& name : split(path, "/")) {
        walk.push_back(nfs::op_lookup(name));
    }
    walk.push_back(nfs::op_getfh());
    const Bytes call = nfs::compound(walk);
    const Bytes reply = tcp.call(call);
    expect(nfs::status(reply) == 0, "cannot find {} on the server: NFS status {}", path,
           nfs::status(reply));

    // Linux uses the same handles in every version of NFS.
    const Bytes top = Reader(reply, nfs::results_offset + 12 + 8 * walk.size()).opaque();
    directory = make(nfs::mkdir(top, fmt::format("peer-{:08x}", word_at(call, 0))));
}

Bytes Site::make(const Bytes& call) {
    const Bytes reply = tcp.call(call);
    expect_success(reply);
    return Reader(reply, nfs::results_offset + 8).opaque();
}

std::string Site::fresh_name() {
    return std::to_string(names_++);
}

Bytes Site::make_file(const Bytes& contents) {
    Bytes file = make(nfs::create(directory, fresh_name()));
    for (size_t offset = 0; offset < contents.size(); offset += tcp_piece) {
        expect_success(tcp.call(nfs::write(file, offset, contents.substr(offset, tcp_piece))));
    }
    return file;
}

Bytes Site::make_symlink(const std::string& target) {
    return make(nfs::symlink(directory, fresh_name(), target));
}

Bytes Site::make_directory(unsigned entries) {
    Bytes made = make(nfs::mkdir(directory, fresh_name()));
    for (unsigned i = 0; i < entries; i++) {
        make(nfs::create(made, std::string(200 + i % 4, 'n') + fresh_name()));
    }
    return made;
}

void Site::expect_contents(const Bytes& file, const Bytes& contents) {
    Bytes found;
    for (bool end = false; !end;) {
        const Bytes reply = tcp.call(nfs::read(file, found.size(), tcp_piece));
        expect_success(reply);
        Reader results(reply, nfs::results_offset + 8 + nfs::attributes_size + 4);
        end = results.boolean();
        found += results.opaque();
    }
    expect_same(found, contents, "the file");
}

void Site::expect_stored(const Answer& answer, const Bytes& file, const Bytes& contents) {
    expect_success(answer.rpc);
    expect_contents(file, contents);
}

void Site::expect_as_tcp(const Bytes& call, const Answer& answer, const std::vector<Bytes>& items) {
    Bytes reference = tcp.call(call);
    expect(answer.written.size() == items.size(), "the scenario names {} items for {} chunks",
           items.size(), answer.written.size());
    size_t done = 0;
    for (size_t i = 0; i < items.size(); i++) {
        expect_same(answer.written[i], items[i], "a Write chunk");
        if (!items[i].empty()) {
            done = reference.find(opaque(items[i]), done);
            expect(done != Bytes::npos, "the reply over TCP does not hold the item");
            done += 4;
            reference.erase(done, padded(items[i].size()));
        }
    }
    expect_same(without_access_time(call, answer.rpc), without_access_time(call, reference),
                "the reply");
}

Answer Site::compare(const Bytes& call, const Shape& shape, const std::vector<Bytes>& items) {
    Requester client(server, roomy());
    Answer answer = client.exchange(call, shape);
    expect_as_tcp(call, answer, items);
    return answer;
}

LinkOptions roomy() {
    return {.private_data = PrivateData{16384, 16384}.encode(),
            .receives = 4,
            .receive_size = 32768,
            .memory = 1200 << 10};
}

std::string one_of(const std::string& outcome, std::initializer_list<const char*> allowed) {
    expect(std::find(allowed.begin(), allowed.end(), outcome) != allowed.end(),
           "{}, where {} is due", outcome, join({allowed.begin(), allowed.end()}, " or "));
    return outcome;
}

} // namespace nfsrdma::peer
