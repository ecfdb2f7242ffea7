// SPDX-License-Identifier: GPL-2.0
// What is agreed when a connection opens, and what outlives one.
#include <algorithm>

#include "client/scenario.h"

namespace nfsrdma::peer {
namespace {

// A reply of 2 KiB without a chunk shows which threshold the server believes in.
std::string threshold_after(Site& site, const Bytes& private_data, const char* due) {
    const Bytes file = site.make_file(pattern(2048));
    Requester client(site.server, {.private_data = private_data});
    client.ping();
    return one_of(client.provoke(client.prepare(nfs::read(file, 0, 2048)).encode()), {due});
}

std::string heeded(Site& site, const Bytes& private_data) {
    return threshold_after(site, private_data, "reply");
}

std::string held_to_1k(Site& site, const Bytes& private_data) {
    return threshold_after(site, private_data, "ERR_CHUNK");
}

Bytes usual() {
    return PrivateData{4096, 4096}.encode();
}

// The memory behind the chunk cannot be invalidated, so an attempt would end the connection.
std::string reserved_flags(Site& site) {
    const Bytes data = pattern(9000);
    const Bytes call = nfs::read(site.make_file(data), 0, data.size());
    Requester client(site.server, {.private_data = PrivateData{4096, 4096, 0xfe}.encode()});
    site.expect_as_tcp(call, client.exchange(call, {.writes = {{9000}}}), {data});
    return "reply";
}

std::string largest_sizes(Site& site) {
    const Bytes file = site.make_file();
    Requester client(site.server, {.private_data = PrivateData{256 << 10, 256 << 10}.encode(),
                                   .receives = 2,
                                   .receive_size = 256 << 10});
    const Bytes data = pattern(client.call_threshold() - 256);
    site.expect_stored(client.exchange(nfs::write(file, 0, data)), file, data);
    const Bytes call = nfs::read(file, 0, data.size());
    site.expect_as_tcp(call, client.exchange(call));
    return "reply";
}

std::string zero_ird(Site& site) {
    try {
        const Link link(site.server, {.ird = 0});
    } catch (const Rejected&) {
        Requester(site.server).ping();
        return "rejected";
    }
    throw Error("the server accepts a client that it cannot read from");
}

std::string small_ird(Site& site) {
    for (const uint8_t ird : {1, 3}) {
        const Bytes file = site.make_file();
        const Bytes data = pattern(100'000);
        Requester client(site.server, {.ird = ird});
        const unsigned ord = client.link().remote_ord();
        expect(ord >= 1 && ord <= ird, "the server answers ird {} with ord {}", ird, ord);
        site.expect_stored(client.exchange(nfs::write(file, 0, data), {.reads = {{data, 32}}}),
                           file, data);
    }
    return "reply";
}

// The server must have a receive ready for every credit, also as its grant grows.
std::string full_grant(Site& site) {
    constexpr uint32_t wanted = 128;
    Requester client(site.server, {.receives = wanted, .receive_size = 1024});
    for (int round = 0; round < 10; round++) {
        std::vector<Bytes> calls;
        while (calls.size() < std::min(client.grant(), wanted)) {
            Message call = client.prepare(nfs::null());
            call.credits = wanted;
            calls.push_back(call.encode());
        }
        client.link().send_at_once(calls);
        for (size_t answered = 0; answered < calls.size(); answered++) {
            expect(client.next().has_value(), "closed after {} of {} calls within the grant ({})",
                   answered, calls.size(), ibv_wc_status_str(client.link().first_error()));
        }
    }
    expect(client.grant() > 1, "the grant stays at one");
    return "reply";
}

std::string odd_credit_requests(Site& site) {
    Requester client(site.server);
    for (const uint32_t credits : {0U, 0xffffffffU, 0x80000000U, 0U}) {
        Message call = client.prepare(nfs::null());
        call.credits = credits;
        client.exchange(call);
        expect(client.grant() <= 4096, "a request for {} credits is granted {}", credits,
               client.grant());
    }
    return "reply";
}

std::string reply_cache(Site& site) {
    constexpr uint32_t exists = 17;
    const std::string name = site.fresh_name();
    const Bytes call = nfs::mkdir(site.directory, name);

    // The first connection stays open, so the second cannot come from the same port.
    Requester before(site.server);
    const Bytes first = before.exchange(call).rpc;
    expect(nfs::status(first) == 0, "MKDIR gives status {}", nfs::status(first));
    Requester after(site.server);
    const Bytes again = after.exchange(call).rpc;
    expect(again == first, "the retransmission ran again, with status {}", nfs::status(again));
    expect(nfs::status(after.exchange(nfs::mkdir(site.directory, name)).rpc) == exists,
           "a new call was answered from the cache");
    return "reply";
}

} // namespace

Scenarios connection_scenarios() {
    return {
        {"private-data-absent", [](Site& site) { return held_to_1k(site, ""); }},
        {"private-data-noise", [](Site& site) { return held_to_1k(site, pattern(56)); }},
        {"private-data-at-offset", [](Site& site) { return heeded(site, "odd" + usual()); }},
        {"private-data-at-end", [](Site& site) { return heeded(site, pattern(48) + usual()); }},
        {"private-data-cut-short",
         [](Site& site) { return held_to_1k(site, pattern(49) + usual().substr(0, 7)); }},
        {"private-data-version-2",
         [](Site& site) {
             return held_to_1k(site, PrivateData{4096, 4096, 0, 2}.encode());
         }},
        {"small-receives",
         [](Site& site) {
             return held_to_1k(site, PrivateData{4096, 1024}.encode());
         }},
        {"small-sends",
         [](Site& site) {
             return heeded(site, PrivateData{1024, 4096}.encode());
         }},
        {"reserved-flags", reserved_flags},
        {"largest-sizes", largest_sizes},
        {"zero-ird", zero_ird},
        {"small-ird", small_ird},
        {"full-grant", full_grant},
        {"odd-credit-requests", odd_credit_requests},
        {"reply-cache", reply_cache},
    };
}

} // namespace nfsrdma::peer
