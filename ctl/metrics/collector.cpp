// SPDX-License-Identifier: GPL-2.0
#include "metrics/collector.h"

#include <chrono>

#include <prometheus/text_serializer.h>

#include "metrics/families.h"
#include "netlink/client.h"

namespace nfsrdma {
namespace {

prometheus::Counter& add_counter(prometheus::Registry& registry, const char* name,
                                 const char* help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry).Add({});
}

} // namespace

Collector::Collector()
    : transferred_bytes_(add_counter(registry_, "exposer_transferred_bytes_total",
                                     "Bytes of metrics that were served")),
      scrapes_(add_counter(registry_, "exposer_scrapes_total", "Scrapes that were served")),
      scrape_times_(
          prometheus::BuildSummary()
              .Name("exposer_request_latencies")
              .Help("Time to answer a scrape, in microseconds")
              .Register(registry_)
              .Add({}, prometheus::Summary::Quantiles{{0.5, 0.05}, {0.9, 0.01}, {0.99, 0.001}})) {}

void Collector::set_limits(const MetricsConfig& config) {
    const std::lock_guard lock(mutex_);
    config_ = config;
}

void Collector::set_totals(const DaemonTotals& totals) {
    const std::lock_guard lock(mutex_);
    totals_ = totals;
}

std::string Collector::render(const std::optional<Reading>& reading) {
    std::unique_lock lock(mutex_);
    const MetricsConfig config = config_;
    const DaemonTotals totals = totals_;
    lock.unlock();

    if (reading) {
        ledger_.record(*reading, config.max_connections, config.max_peers);
    }
    const prometheus::TextSerializer serializer;
    return serializer.Serialize(registry_.Collect()) +
           serializer.Serialize(
               build_metrics(totals, ledger_, reading ? &reading->snapshot : nullptr));
}

void Collector::count_scrape(size_t bytes, double seconds) {
    transferred_bytes_.Increment(static_cast<double>(bytes));
    scrapes_.Increment();
    scrape_times_.Observe(seconds * 1e6);
}

std::optional<Reading> read_modules() {
    std::optional<netlink::Client> client = netlink::Client::try_open();
    if (!client) {
        return std::nullopt;
    }
    const std::chrono::duration<double> now = std::chrono::steady_clock::now().time_since_epoch();
    return Reading{
        .snapshot = {client->connections(), client->listeners(), read_nfs_mounts(), client->info()},
        .clients = client->peers(),
        // Generic netlink gives each registration of a family the next free number.
        .instance = static_cast<unsigned>(client->family().id),
        .seconds = now.count(),
    };
}

} // namespace nfsrdma
