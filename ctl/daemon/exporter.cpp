// SPDX-License-Identifier: GPL-2.0
#include "daemon/exporter.h"

#include <fmt/core.h>

#include "base/error.h"
#include "daemon/log.h"

#ifdef NFSRDMA_METRICS
#include "metrics/collector.h"
#include "metrics/http_server.h"
#endif

namespace nfsrdma::service {

#ifdef NFSRDMA_METRICS

struct Exporter::Service {
    void set_limits(const MetricsConfig& config) { collector.set_limits(config); }
    void set_totals(const DaemonTotals& totals) { collector.set_totals(totals); }
    void stop() { server.reset(); }

    void start(const Endpoint& endpoint) {
        HttpServer::Handlers handlers{
            .render = [this] { return scrape(); },
            .served = [this](size_t bytes, double time) { collector.count_scrape(bytes, time); },
        };
        try {
            server.emplace(endpoint, std::move(handlers));
        } catch (const SystemError&) {
            throw Error("the port must be free and the address this machine's");
        }
    }

    std::string scrape() {
        std::optional<Reading> reading;
        try {
            reading = read_modules();
        } catch (const Error& error) {
            log(LOG_WARNING, fmt::format("cannot collect metrics: {}", error.what()));
        }
        return collector.render(reading);
    }

    Collector collector;
    std::optional<HttpServer> server;
};

#else

// The rest of a configuration that asks for metrics must still be applied.
struct Exporter::Service {
    void set_limits(const MetricsConfig&) {}
    void set_totals(const DaemonTotals&) {}
    void stop() {}
    void start(const Endpoint&) {
        throw Error("this nfsrdmad was built without prometheus-cpp or libmicrohttpd");
    }
};

#endif

Exporter::Exporter() : service_(std::make_unique<Service>()) {}

Exporter::~Exporter() = default;

void Exporter::configure(const MetricsConfig& config) {
    service_->set_limits(config);
    const std::optional<Endpoint> previous = endpoint_;
    if (config.listen != previous && !listen(config.listen)) {
        listen(previous);
    }
}

void Exporter::update_totals(const std::function<void(DaemonTotals&)>& change) {
    change(totals_);
    service_->set_totals(totals_);
}

bool Exporter::listen(const std::optional<Endpoint>& endpoint) {
    // The old listener goes first: the new one may want its port.
    service_->stop();
    endpoint_.reset();
    if (!endpoint) {
        return true;
    }
    try {
        service_->start(*endpoint);
    } catch (const Error& error) {
        log(LOG_ERR,
            fmt::format("cannot serve metrics on {}; {}", endpoint->to_string(), error.what()));
        return false;
    }
    endpoint_ = endpoint;
    log(LOG_INFO, fmt::format("serving metrics on http://{}/metrics", endpoint->to_string()));
    return true;
}

} // namespace nfsrdma::service
