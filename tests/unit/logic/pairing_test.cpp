// SPDX-License-Identifier: GPL-2.0
#include "logic/pairing.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/address.h"
#include "base/text.h"
#include "logic/step.h"
#include "support/catch.h"

using namespace nfsrdma;

namespace {

nfsrdma_ip ip(const char* text) {
    const Address address = Address::parse(text).value();
    nfsrdma_ip result{.length = static_cast<uint32_t>(address.bytes().size())};
    std::ranges::copy(address.bytes(), result.bytes);
    return result;
}

std::string name(const nfsrdma_ip& address) {
    return address.length ? Address::from_bytes({address.bytes, address.length}).value().to_string()
                          : "any";
}

nfsrdma_port_info roce(uint32_t id, uint32_t speed = 100000) {
    return {id, speed, NFSRDMA_FABRIC_ROCE};
}

struct Rails {
    void have(const char* address, nfsrdma_port_info port, int node = 0) {
        locals.push_back({ip(address), 24, static_cast<int>(locals.size()), port, node});
    }

    void announce(const char* address, nfsrdma_port_info port) {
        announcement.list[announcement.count++] = {ip(address), port};
    }

    // Each path as LOCAL>REMOTE.
    std::string pair() {
        const nfsrdma_ends ends{.locals = locals.data(),
                                .local_count = static_cast<unsigned>(locals.size()),
                                .locals_are_listed = locals_are_listed,
                                .mounted = ip("10.0.0.1"),
                                .remotes = remotes.data(),
                                .remote_count = static_cast<unsigned>(remotes.size()),
                                .announcement = &announcement,
                                .discovers = remotes.empty()};
        listing = {.capacity = nfsrdma_pairing_capacity(&ends), .paths = paths.data()};
        nfsrdma_pair(&ends, &listing);
        std::vector<std::string> names;
        for (unsigned i = 0; i < listing.count; ++i) {
            names.push_back(name(paths[i].key.local) + ">" + name(paths[i].key.remote));
        }
        return join(names, " ");
    }

    // How many of `count` new connections each path gets.
    std::string spread(unsigned count, int node = 0) {
        const auto group = std::make_unique<nfsrdma_group>();
        std::vector<nfsrdma_machine> machines(count);
        std::vector<unsigned> users(paths.size());
        const nfsrdma_machine_event event{.now = 1, .node = node};
        pair();
        nfsrdma_paths_install(&group->paths, &listing, event.now);
        group->has_connected = true;
        group->ticket.address = ip("10.0.0.2");
        for (nfsrdma_machine& machine : machines) {
            nfsrdma_machine_join(&machine, group.get());
            nfsrdma_step step{&machine, group.get(), &event, nullptr, event.now};
            const nfsrdma_path* path = nfsrdma_best_path(&step);
            machine.queues[NFSRDMA_OPEN] = {.progress = NFSRDMA_ACCEPTED, .path = path->listed.key};
            users[path - group->paths.table]++;
        }
        std::vector<std::string> numbers;
        for (unsigned i = 0; i < listing.count; ++i) {
            numbers.push_back(std::to_string(users[i]));
        }
        return join(numbers, " ");
    }

    std::vector<nfsrdma_local> locals;
    bool locals_are_listed = false;
    std::vector<nfsrdma_ip> remotes;
    nfsrdma_announcement announcement{};
    std::array<nfsrdma_listed_path, NFSRDMA_MAX_PATHS> paths{};
    nfsrdma_listing listing{};
};

} // namespace

TEST_CASE_METHOD(Rails, "an announced address is paired only on its subnet and fabric",
                 "[pairing]") {
    have("10.0.0.2", roce(1));
    have("10.0.1.2", roce(2));
    have("10.0.2.2", {3, 100000, NFSRDMA_FABRIC_IWARP});
    announce("10.0.0.1", roce(1));
    announce("10.0.0.9", roce(1)); // the same two ports again
    announce("10.0.1.1", roce(2));
    announce("10.0.1.2", roce(5)); // this host's own
    announce("10.0.2.1", roce(3));
    announce("10.0.3.1", roce(4));
    CHECK(pair() == "any>10.0.0.1 10.0.1.2>10.0.1.1");
    CHECK((paths[0].is_home && !paths[0].is_discovered && paths[1].is_discovered));

    remotes = {ip("10.0.3.1")};
    CHECK(pair() == "any>10.0.0.1 any>10.0.3.1");
}

TEST_CASE_METHOD(Rails, "a listed address takes its subnet's locals, or else the spare ones",
                 "[pairing]") {
    locals_are_listed = true;
    remotes = {ip("10.0.3.1"), ip("10.0.0.1"), ip("2001:db8::1")};
    CHECK(pair().empty());
    have("10.0.0.2", roce(1));
    CHECK(pair() == "10.0.0.2>10.0.0.1 10.0.0.2>10.0.3.1");
    have("10.0.1.2", roce(2));
    CHECK(pair() == "10.0.0.2>10.0.0.1 10.0.1.2>10.0.3.1");
}

TEST_CASE_METHOD(Rails, "a full announcement makes no more paths than the table holds",
                 "[pairing]") {
    for (uint32_t i = 0; i < NFSRDMA_MAX_ANNOUNCED; ++i) {
        have(fmt::format("10.0.0.{}", 100 + i).c_str(), roce(i + 1));
        announce(fmt::format("10.0.0.{}", 1 + i).c_str(), roce(i + 1, 0));
    }
    CHECK(split(pair(), " ").size() == NFSRDMA_MAX_PATHS);
}

TEST_CASE_METHOD(Rails, "a rail gets connections by the speed of its slower port", "[pairing]") {
    have("10.0.0.2", roce(1, 400000));
    have("10.0.1.2", roce(2, 400000));
    have("10.0.2.2", roce(3, 25000));
    announce("10.0.0.1", roce(1, 100000));
    announce("10.0.1.1", roce(2, 300000));
    announce("10.0.2.1", roce(3, 400000));
    CHECK(spread(8) == "2 6 0");
}

TEST_CASE_METHOD(Rails, "on one subnet, two connections share no port", "[pairing]") {
    have("10.0.0.2", roce(1));
    have("10.0.0.3", roce(2));
    announce("10.0.0.1", roce(1));
    announce("10.0.0.4", roce(2));
    CHECK(pair() == "any>10.0.0.1 10.0.0.3>10.0.0.1 10.0.0.2>10.0.0.4 10.0.0.3>10.0.0.4");
    CHECK(spread(2) == "1 0 0 1");
}

TEST_CASE_METHOD(Rails, "between equal rails the nearer port wins", "[pairing]") {
    have("10.0.0.2", roce(1), 0);
    have("10.0.1.2", roce(2), 1);
    announce("10.0.1.1", roce(2));
    CHECK(spread(3, 0) == "2 1");
    CHECK(spread(3, 1) == "1 2");
}
