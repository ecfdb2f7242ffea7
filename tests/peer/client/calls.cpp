// SPDX-License-Identifier: GPL-2.0
// Lawful calls in every shape that Read chunks allow. Each must store exactly its data.
#include <algorithm>

#include "client/scenario.h"

namespace nfsrdma::peer {
namespace {

template <size_t Length, size_t Segments, bool WithPadding = false, size_t PositionZero = 0>
std::string write3(Site& site) {
    const Bytes file = site.make_file();
    const Bytes data = pattern(Length);
    Shape shape{.position_zero = PositionZero};
    if (Segments > 0) {
        shape.reads = {{data, Segments, WithPadding}};
    }
    Requester client(site.server, roomy());
    site.expect_stored(client.exchange(nfs::write(file, 0, data), shape), file, data);
    return "reply";
}

// A COMPOUND with one chunk for each length: a WRITE, then symbolic links. A second WRITE would
// prove nothing, as nfsd up to 6.12 stores the wrong bytes for it over any transport.
std::string write4(Site& site, const std::vector<size_t>& lengths, size_t segments,
                   bool with_padding, size_t position_zero) {
    const Bytes file = site.make_file();
    const Bytes data = pattern(lengths[0]);
    std::vector<Bytes> operations{nfs::op_putfh(file), nfs::op_write(0, data)};
    Shape shape{.reads = {{data, segments, with_padding}}, .position_zero = position_zero};
    std::vector<std::pair<std::string, std::string>> links;
    for (size_t i = 1; i < lengths.size(); i++) {
        std::string target = pattern(lengths[i], i);
        std::replace(target.begin(), target.end(), '\0', '0');
        links.emplace_back(site.fresh_name(), target);
        operations.push_back(nfs::op_putfh(site.directory));
        operations.push_back(nfs::op_symlink(links.back().first, target));
        shape.reads.push_back({target, segments, with_padding});
    }
    operations.push_back(nfs::op_getattr_size());

    Requester client(site.server, roomy());
    const Answer answer = client.exchange(nfs::compound(operations), shape);
    site.expect_stored(answer, file, data);
    expect(answer.rpc.ends_with(hyper(lengths.back())),
           "the operation after the last chunk went wrong");
    for (const auto& [name, target] : links) {
        const Bytes call = nfs::compound(
            {nfs::op_putfh(site.directory), nfs::op_lookup(name), nfs::op_readlink()});
        expect(site.tcp.call(call).ends_with(opaque(target)), "link {} has another target", name);
    }
    return "reply";
}

std::string empty_segments(Site& site) {
    const Bytes file = site.make_file();
    const Bytes data = pattern(9000);
    Requester client(site.server);
    Message call = client.prepare(nfs::write(file, 0, data), {.reads = {{data, 2}}});
    ReadSegment empty = call.reads[0];
    empty.target.length = 0;
    call.reads = {empty, call.reads[0], empty, call.reads[1], empty};
    site.expect_stored(client.exchange(call), file, data);
    return "reply";
}

std::string symlink_target(Site& site) {
    const std::string target(3001, 't');
    Requester client(site.server);
    const Answer made = client.exchange(nfs::symlink(site.directory, site.fresh_name(), target),
                                        {.reads = {{target, 2}}});
    expect(nfs::status(made.rpc) == 0, "SYMLINK gives status {}", nfs::status(made.rpc));
    const Bytes link = Reader(made.rpc, nfs::results_offset + 8).opaque();
    expect(site.tcp.call(nfs::readlink(link)).ends_with(opaque(target)),
           "the link has another target");
    return "reply";
}

std::string largest_inline(Site& site) {
    const Bytes file = site.make_file();
    Requester client(site.server, roomy());
    const Bytes data =
        pattern(client.call_threshold() - client.prepare(nfs::write(file, 0, {})).encode().size());
    site.expect_stored(client.exchange(nfs::write(file, 0, data)), file, data);
    return "reply";
}

} // namespace

Scenarios call_scenarios() {
    return {
        {"inline", write3<501, 0>},
        {"largest-inline", largest_inline},
        {"read-chunk", write3<65536, 1>},
        {"one-byte-chunk", write3<1, 1>},
        {"chunk-without-padding", write3<8193, 3>},
        {"chunk-with-padding", write3<8193, 3, true>},
        {"16-read-segments", write3<1 << 20, 16>},
        {"150-read-segments", write3<300'001, 150>},
        {"empty-read-segments", empty_segments},
        {"symlink-target", symlink_target},
        {"position-zero", write3<20'001, 0, false, 1>},
        {"position-zero-16-segments", write3<200'002, 0, false, 16>},
        {"position-zero-and-chunk", write3<20'003, 4, false, 3>},
        {"chunk-then-inline", [](Site& site) { return write4(site, {8191}, 2, false, 0); }},
        {"padded-chunk-then-inline", [](Site& site) { return write4(site, {8191}, 2, true, 0); }},
        {"several-read-chunks",
         [](Site& site) {
             return write4(site, {8192, 4000, 2048}, 2, false, 0);
         }},
        {"several-odd-read-chunks",
         [](Site& site) {
             return write4(site, {70'002, 13, 3001, 3999}, 3, false, 0);
         }},
        {"several-padded-read-chunks",
         [](Site& site) {
             return write4(site, {70'002, 13, 3001}, 3, true, 0);
         }},
        {"position-zero-around-chunk",
         [](Site& site) { return write4(site, {30'001}, 16, false, 16); }},
        {"position-zero-around-chunks",
         [](Site& site) {
             return write4(site, {9002, 3001}, 2, false, 5);
         }},
    };
}

} // namespace nfsrdma::peer
