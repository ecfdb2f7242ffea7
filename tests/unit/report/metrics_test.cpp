// SPDX-License-Identifier: GPL-2.0
#include <cmath>

#include "base/files.h"
#include "base/text.h"
#include "metrics/families.h"
#include "support/catch.h"
#include "support/readings.h"

using namespace nfsrdma;

namespace {

// The exporter of a host, scraped every 15 seconds.
struct Host {
    void scrape() {
        reading.seconds += 15;
        ledger.record(reading, max_connections, max_peers);
        take(build_metrics({}, ledger, &reading.snapshot));
    }

    void take(const std::vector<prometheus::MetricFamily>& families) {
        series.clear();
        for (const prometheus::MetricFamily& family : families) {
            for (const prometheus::ClientMetric& metric : family.metric) {
                std::string name = family.name.substr(std::string_view("nfsrdma_").size());
                for (const auto& label : metric.label) {
                    name += " " + label.value;
                }
                REQUIRE(series.emplace(name, metric).second);
            }
        }
    }

    // By its name without the prefix, and the values of its labels.
    [[nodiscard]] double value(const std::string& name) const {
        CAPTURE(name);
        REQUIRE(series.contains(name));
        return series.at(name).counter.value + series.at(name).gauge.value;
    }

    [[nodiscard]] bool has_connection(uint32_t id) const {
        return series.contains("connection_up " + std::to_string(id) + " client 192.0.2.1");
    }

    Connection& connection(size_t index) { return reading.snapshot.connections.at(index); }
    uint64_t& rpcs(size_t index) { return connection(index).counters[NFSRDMA_COUNTER_RPCS]; }

    Reading reading = test::busy_host();
    size_t max_connections = 64;
    size_t max_peers = 64;
    Ledger ledger;
    std::map<std::string, prometheus::ClientMetric> series;
};

Host with_connections(uint32_t count, size_t max_connections) {
    Host host{.reading = {}, .max_connections = max_connections};
    for (uint32_t id = 1; id <= count; id++) {
        host.reading.snapshot.connections.push_back(test::client_connection(id));
    }
    return host;
}

} // namespace

TEST_CASE("the number of series does not grow beyond max-connections", "[metrics]") {
    Host few = with_connections(8, 8);
    Host many = with_connections(300, 8);
    few.scrape();
    many.scrape();
    CHECK(many.series.size() == few.series.size());
    CHECK(many.value("connections_omitted") == 292);
}

TEST_CASE("the cap goes to the connections that are busy now", "[metrics]") {
    Host host = with_connections(81, 1);
    host.rpcs(3) = 1'000'000;
    host.scrape();
    CHECK(host.has_connection(4));

    host.rpcs(80) += 100;
    host.scrape();
    CHECK(host.has_connection(81));
    CHECK(host.value("rpcs_total client") == 1'000'100);

    // One that is only a little busier does not take the series away.
    for (int round = 0; round < 40; round++) {
        host.rpcs(80) += 100;
        host.rpcs(5) += 150;
        host.scrape();
        CHECK(host.has_connection(81));
    }
    for (int round = 0; round < 20; round++) {
        host.rpcs(7) += 100;
        host.scrape();
    }
    CHECK(host.has_connection(8));
}

TEST_CASE("totals outlast an unmount and a reload of the modules", "[metrics]") {
    Host host;
    host.scrape();
    host.scrape();
    CHECK(host.value("rpcs_total client") == 10);
    CHECK(host.value("rpcs_total server") == 10);

    host.reading = {.clients = std::vector<Peer>()};
    host.scrape();
    CHECK(host.value("rpcs_total client") == 10);
    CHECK(host.series.at("latency_seconds client").histogram.sample_count == 10);
    CHECK_FALSE(host.series.contains("mount_rpcs_total /mnt filer:/export"));

    // New modules use the same IDs again.
    host.reading = test::busy_host();
    host.scrape();
    host.reading.instance++;
    host.scrape();
    CHECK(host.value("rpcs_total client") == 30);
    CHECK(host.value("rpcs_total server") == 30);

    host.take(build_metrics({}, host.ledger, nullptr));
    CHECK(host.value("up") == 0);
    CHECK(host.value("rpcs_total client") == 30);
    CHECK_FALSE(host.series.contains("listeners"));
}

TEST_CASE("a client's series count connections that no scrape saw", "[metrics]") {
    Host host;
    host.scrape();
    host.reading.snapshot.connections.pop_back();
    Peer& client = host.reading.clients->front();
    client.counters[NFSRDMA_COUNTER_RPCS] = 25;
    client.throttled_us = 1'500'000;
    host.scrape();
    CHECK(host.value("peer_rpcs_total server 192.0.2.7") == 25);
    CHECK(host.value("peer_throttled_seconds_total server 192.0.2.7") == 1.5);
    CHECK(host.value("peer_connections server 192.0.2.7") == 0);

    client.counters[NFSRDMA_COUNTER_RPCS] = 2; // in a new record of the module
    host.scrape();
    CHECK(host.value("peer_rpcs_total server 192.0.2.7") == 27);
}

TEST_CASE("peers, mounts and paths have series when their connections have none", "[metrics]") {
    Host host{.max_connections = 0};
    host.reading.clients.reset();
    host.reading.snapshot.connections.push_back(test::client_connection(3));
    host.rpcs(2) = 5;
    host.connection(2).state = NFSRDMA_STATE_CLOSED;
    host.connection(2).substate = NFSRDMA_SUBSTATE_BACKOFF;
    for (const char* mount_point : {"/mnt", "/d\xc3\xa9j\xc3\xa0", "/latin\xe9"}) {
        host.reading.snapshot.mounts.push_back(test::rdma_mount(mount_point));
    }
    host.scrape();
    CHECK(host.value("peer_rpcs_total client 192.0.2.1") == 15);
    CHECK(host.value("peer_rpcs_total server 192.0.2.7") == 10);
    CHECK(host.value("mount_rpcs_total /mnt filer:/export") == 15);
    CHECK(host.value("mount_connections /d\xc3\xa9j\xc3\xa0 filer:/export") == 1);
    CHECK(host.value("mount_connections_waiting /latin\\xe9 filer:/export") == 1);
    CHECK(host.value("path_info 192.0.2.1:20049 any 192.0.2.1 up") == 1);

    host.max_peers = 1;
    host.rpcs(1) += 1000;
    host.scrape();
    CHECK(host.value("peer_rpcs_total server 192.0.2.7") == 1010);
    CHECK(host.value("peers_omitted") == 1);
    CHECK(host.value("mounts_omitted") == 2);
}

TEST_CASE("counters exist before their first event", "[metrics]") {
    Host host;
    host.take(build_metrics({}, host.ledger, nullptr));
    CHECK(host.value("endings_total client retry-exceeded") == 0);
    CHECK(host.value("endings_total server not-allowed") == 0);
    CHECK(host.value("bad_messages_total server") == 0);
}

TEST_CASE("only a client's connection is labelled with its memreg", "[metrics]") {
    Host host;
    host.scrape();
    CHECK(host.value("connection_info 1 client 192.0.2.1 mlx5_0 frwr") == 1);
    CHECK(host.value("connection_info 2 server 192.0.2.7 mlx5_0") == 1);
}

TEST_CASE("the latency histogram is cumulative and in seconds", "[metrics]") {
    Host host = with_connections(1, 1);
    host.connection(0).latency[3] = 2;
    host.connection(0).latency.back() = 1;
    host.connection(0).counters[NFSRDMA_COUNTER_LATENCY_US] = 9'500'000;
    host.scrape();

    for (const char* name :
         {"connection_latency_seconds 1 client 192.0.2.1", "latency_seconds client"}) {
        const auto& histogram = host.series.at(name).histogram;
        CHECK(histogram.bucket.at(2).cumulative_count == 0);
        CHECK(histogram.bucket.at(3).upper_bound == 8e-6);
        CHECK(histogram.bucket.at(4).cumulative_count == 2);
        CHECK(std::isinf(histogram.bucket.back().upper_bound));
        CHECK(histogram.sample_count == 3);
        CHECK(histogram.sample_sum == 9.5);
    }
}

TEST_CASE("nfsd's time is in seconds, if the module counts it", "[metrics]") {
    const std::string name = "connection_nfsd_seconds_total 2 server 192.0.2.7";
    Host host;
    host.connection(1).counters[NFSRDMA_COUNTER_NFSD_US] = 2'500'000;
    host.scrape();
    CHECK(host.value(name) == 2.5);
    host.connection(1).counters.erase(NFSRDMA_COUNTER_NFSD_US);
    host.scrape();
    CHECK_FALSE(host.series.contains(name));
}

TEST_CASE("the alert on endings leaves out just the causes that are no fault", "[metrics]") {
    std::vector<std::string> harmless;
    for (const Term& cause : all_causes()) {
        if (!nfsrdma_cause_is_fault(cause.number)) {
            harmless.emplace_back(cause.name);
        }
    }
    CHECK_THAT(read_file(NFSRDMA_SOURCE_DIR "/etc/monitoring/alerts.yml"),
               ContainsSubstring("cause!~\"" + join(harmless, "|") + "\""));
}
