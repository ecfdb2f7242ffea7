// SPDX-License-Identifier: GPL-2.0
// Lawful Write and Reply chunks. Each reply must match, byte for byte, the one that TCP gives.
#include "client/scenario.h"

namespace nfsrdma::peer {
namespace {

// nfsd splices the file's pages into the reply only if READ is the last operation.
enum class Read { v3, v4_spliced, v4_unspliced };

Bytes read_call(Read kind, const Bytes& file, uint64_t offset, uint32_t count) {
    if (kind == Read::v3) {
        return nfs::read(file, offset, count);
    }
    std::vector<Bytes> operations{nfs::op_putfh(file), nfs::op_read(offset, count)};
    if (kind == Read::v4_unspliced) {
        operations.push_back(nfs::op_getattr_size());
    }
    return nfs::compound(operations);
}

template <Read Kind>
std::string read_sizes(Site& site) {
    const Bytes data = pattern(70'003);
    const Bytes file = site.make_file(data);
    Requester client(site.server, roomy());
    const std::pair<uint32_t, uint32_t> ranges[] = {{0, 1},         {0, 4096},     {1, 4096},
                                                    {4095, 2},      {100, 8191},   {3, 65'537},
                                                    {69'000, 8192}, {80'000, 4096}};
    for (const auto& [offset, count] : ranges) {
        const Bytes item = offset < data.size() ? data.substr(offset, count) : Bytes();
        const Bytes call = read_call(Kind, file, offset, count);
        site.expect_as_tcp(call, client.exchange(call, {.writes = {{count}}}), {item});
        site.expect_as_tcp(call, client.exchange(call, {.writes = {spread(count + 300, 3)}}),
                           {item});
        site.expect_as_tcp(call, client.exchange(call, {.reply = spread(count + 300, 3)}));
        site.expect_as_tcp(
            call, client.exchange(call, {.writes = {{count}}, .reply = Lengths{300}}), {item});
        if (count <= 2048) {
            site.expect_as_tcp(call, client.exchange(call));
        }
    }
    return "reply";
}

template <Read Kind, uint32_t Length, size_t Segments>
std::string read_segments(Site& site) {
    const Bytes data = pattern(Length);
    site.compare(read_call(Kind, site.make_file(data), 0, Length),
                 {.writes = {spread(Length, Segments)}}, {data});
    return "reply";
}

std::string read_with(Site& site, uint32_t length, const Lengths& chunk) {
    const Bytes data = pattern(length);
    site.compare(nfs::read(site.make_file(data), 0, length), {.writes = {chunk}},
                 {chunk.empty() ? "" : data});
    return "reply";
}

// Not two READs: nfsd up to 6.12 misplaces the second one's data over any transport.
std::string two_results(Site& site, const Lengths& first, const std::optional<Lengths>& second) {
    const Bytes data = pattern(1001);
    const std::string target(1002, 't');
    const Bytes call =
        nfs::compound({nfs::op_putfh(site.make_file(data)), nfs::op_read(0, 1001),
                       nfs::op_putfh(site.make_symlink(target)), nfs::op_readlink()});
    Shape shape{.writes = {first}};
    std::vector<Bytes> items{first.empty() ? "" : data};
    if (second) {
        shape.writes.push_back(*second);
        items.push_back(target);
    }
    site.compare(call, shape, items);
    return "reply";
}

std::string readlink(Site& site) {
    for (const size_t length : {1, 1000, 3999}) {
        const std::string target(length, 't');
        const Bytes link = site.make_symlink(target);
        const Shape shape{.writes = {spread(4096, 2)}};
        site.compare(nfs::readlink(link), shape, {target});
        site.compare(
            nfs::compound({nfs::op_putfh(link), nfs::op_readlink(), nfs::op_getattr_size()}), shape,
            {target});
    }
    return "reply";
}

std::string unused_write_chunk(Site& site) {
    const Shape shape{.writes = {spread(8192, 4)}};
    site.compare(nfs::null(), shape, {""});
    site.compare(nfs::read(site.directory, 0, 8192), shape, {""});
    return "reply";
}

template <size_t Segments>
std::string long_reply(Site& site) {
    const Answer answer = site.compare(nfs::readdir(site.make_directory(90), 32768),
                                       {.reply = spread(33000, Segments)});
    expect(answer.message.procedure == rdma_nomsg, "the reply of {} bytes came inline",
           answer.rpc.size());
    return "reply";
}

// RFC 8166, 4.3.3: the chunk comes back even if the reply is short.
std::string reply_chunk_echoed(Site& site) {
    const Answer answer = site.compare(nfs::null(), {.reply = spread(8192, 3)});
    expect(answer.message.reply.has_value(), "the Reply chunk is not returned");
    return "reply";
}

std::string every_chunk(Site& site) {
    const Bytes data = pattern(40'001);
    std::vector<Bytes> operations{nfs::op_putfh(site.make_file()), nfs::op_write(0, data),
                                  nfs::op_read(0, 40'001),
                                  nfs::op_putfh(site.make_symlink(std::string(3999, 't')))};
    operations.insert(operations.end(), 5, nfs::op_readlink());
    const Shape shape{.reads = {{data, 16}},
                      .position_zero = 16,
                      .writes = {spread(40'001, 16)},
                      .reply = spread(21'000, 16)};
    const Answer answer = site.compare(nfs::compound(operations), shape, {data});
    expect(answer.message.procedure == rdma_nomsg, "the Reply chunk was not used");
    return "reply";
}

LinkOptions offering_invalidation() {
    return {.private_data = PrivateData{4096, 4096, PrivateData::remote_invalidation}.encode()};
}

std::string invalidation(Site& site) {
    const Bytes data = pattern(20'000);
    const Bytes file = site.make_file();
    Requester client(site.server, offering_invalidation());

    Message write = client.prepare(nfs::write(file, 0, data), {.reads = {{data}}});
    write.reads[0].target = client.link().bind_window(write.reads[0].target);
    const Answer written = client.exchange(write);
    site.expect_stored(written, file, data);
    expect(written.invalidated == write.reads[0].target.handle,
           "the Read chunk was not invalidated");

    const Bytes call = nfs::read(file, 0, data.size());
    Message read = client.prepare(call, {.writes = {{20'000}}});
    read.writes[0][0] = client.link().bind_window(read.writes[0][0]);
    const Answer answer = client.exchange(read);
    site.expect_as_tcp(call, answer, {data});
    expect(answer.invalidated == read.writes[0][0].handle, "the Write chunk was not invalidated");

    expect(!client.exchange(nfs::null()).invalidated,
           "a call without chunks had a handle invalidated");
    return "invalidated";
}

std::string invalidation_among_handles(Site& site) {
    const Bytes data = pattern(20'000);
    const Bytes call = nfs::read(site.make_file(data), 0, data.size());
    Requester client(site.server, offering_invalidation());
    Message read = client.prepare(call, {.writes = {spread(20'000, 2)}});
    Chunk& chunk = read.writes[0];
    chunk = {client.link().bind_window(chunk[0]), client.link().bind_window(chunk[1])};
    const Answer answer = client.exchange(read);
    site.expect_as_tcp(call, answer, {data});
    if (!answer.invalidated) {
        return "reply";
    }
    expect(answer.invalidated == chunk[0].handle || answer.invalidated == chunk[1].handle,
           "a foreign handle was invalidated");
    return "invalidated";
}

} // namespace

Scenarios reply_scenarios() {
    return {
        {"read-v3", read_sizes<Read::v3>},
        {"read-spliced", read_sizes<Read::v4_spliced>},
        {"read-unspliced", read_sizes<Read::v4_unspliced>},
        {"16-write-segments", read_segments<Read::v3, 1 << 20, 16>},
        {"16-write-segments-unspliced", read_segments<Read::v4_unspliced, 500'001, 16>},
        {"200-write-segments", read_segments<Read::v3, 300'001, 200>},
        {"pad-segment",
         [](Site& site) {
             return read_with(site, 8193, {8193, 3});
         }},
        {"empty-write-segments",
         [](Site& site) {
             return read_with(site, 9000, {0, 5000, 0, 4000, 0});
         }},
        {"empty-write-chunk", [](Site& site) { return read_with(site, 1001, {}); }},
        {"unused-write-chunk", unused_write_chunk},
        {"two-results-one-chunk", [](Site& site) { return two_results(site, {4096}, {}); }},
        {"two-write-chunks",
         [](Site& site) {
             return two_results(site, {4096}, Lengths{600, 600});
         }},
        {"empty-then-used-chunk", [](Site& site) { return two_results(site, {}, Lengths{4096}); }},
        {"readlink", readlink},
        {"reply-chunk", long_reply<1>},
        {"100-reply-segments", long_reply<100>},
        {"reply-chunk-echoed", reply_chunk_echoed},
        {"every-chunk", every_chunk},
        {"invalidation", invalidation},
        {"invalidation-among-handles", invalidation_among_handles},
    };
}

} // namespace nfsrdma::peer
