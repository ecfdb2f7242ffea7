// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/host/facts.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <set>

#include <fmt/core.h>

#include "base/error.h"
#include "base/files.h"
#include "base/units.h"
#include "devices/cm_state.h"
#include "model/mount_index.h"
#include "netlink/client.h"

namespace nfsrdma {
namespace {

struct CounterFile {
    const char* directory;
    const char* name;
    bool is_congestion = false;
};

constexpr auto counter_files = std::to_array<CounterFile>({
    // InfiniBand
    {"counters", "symbol_error"},
    {"counters", "link_error_recovery"},
    {"counters", "link_downed"},
    {"counters", "local_link_integrity_errors"},
    {"counters", "excessive_buffer_overrun_errors"},
    {"counters", "port_rcv_errors"},
    {"counters", "port_rcv_remote_physical_errors"},
    {"counters", "port_rcv_constraint_errors"},
    {"counters", "port_xmit_constraint_errors"},
    {"counters", "port_xmit_discards"},
    {"counters", "port_xmit_wait", true},
    // mlx5
    {"hw_counters", "rx_icrc_encapsulated"},
    {"hw_counters", "packet_seq_err"},
    {"hw_counters", "out_of_sequence"},
    {"hw_counters", "implied_nak_seq_err"},
    {"hw_counters", "local_ack_timeout_err"},
    {"hw_counters", "roce_adp_retrans"},
    {"hw_counters", "out_of_buffer"},
    {"hw_counters", "np_ecn_marked_roce_packets", true},
    {"hw_counters", "np_cnp_sent", true},
    {"hw_counters", "rp_cnp_handled", true},
    // bnxt_re
    {"hw_counters", "to_retransmits"},
    {"hw_counters", "seq_err_naks_rcvd"},
    {"hw_counters", "oos_drop_count"},
    {"hw_counters", "rx_out_of_buffer"},
    {"hw_counters", "rx_ecn_marked_pkts", true},
    {"hw_counters", "tx_cnp_pkts", true},
    {"hw_counters", "rx_cnp_pkts", true},
    // irdma
    {"hw_counters", "tcpRetransSegs"},
    {"hw_counters", "RxECNMrkd", true},
    {"hw_counters", "cnpSent", true},
    {"hw_counters", "cnpHandled", true},
    // Soft-RoCE
    {"hw_counters", "link_downed"},
    {"hw_counters", "out_of_seq_request"},
    {"hw_counters", "rcvd_seq_err"},
    {"hw_counters", "retry_exceeded_err"},
});

// One source that fails must not hide what the others show.
template <typename Work>
void attempt(HostFacts& facts, const Work& work) {
    try {
        work();
    } catch (const Error& error) {
        facts.unreadable.emplace_back(error.what());
    }
}

std::set<uint32_t> connection_ids(const HostFacts& facts) {
    std::set<uint32_t> ids;
    for (const Connection& connection : facts.snapshot.connections) {
        ids.insert(connection.id);
    }
    return ids;
}

double read_cpu_seconds() {
    double user = 0;
    double nice = 0;
    double system = 0;
    double idle = 0;
    double interrupts = 0;
    double softirqs = 0;
    std::string name;
    std::ifstream("/proc/stat") >> name >> user >> nice >> system >> idle >> idle >> interrupts >>
        softirqs;
    return (user + nice + system + interrupts + softirqs) /
           static_cast<double>(sysconf(_SC_CLK_TCK));
}

void ask_modules(HostFacts& facts) {
    if (std::optional<netlink::Client> client = netlink::Client::try_open()) {
        facts.snapshot.connections = client->connections();
        facts.snapshot.listeners = client->listeners();
        facts.history = client->history();
        facts.policy = client->policy();
    }
}

} // namespace

std::vector<PortCounter> read_port_counters(const std::string& root) {
    std::vector<PortCounter> counters;
    const std::string devices = root + "/sys/class/infiniband";
    for (const std::string& device : list_directory(devices)) {
        const std::string ports = fmt::format("{}/{}/ports", devices, device);
        for (const std::string& port : list_directory(ports)) {
            for (const CounterFile& file : counter_files) {
                const std::string path =
                    fmt::format("{}/{}/{}/{}", ports, port, file.directory, file.name);
                if (const std::optional<uint64_t> value =
                        parse_count(read_attribute(path).value_or(""))) {
                    counters.push_back({device, port, file.name, *value, file.is_congestion});
                }
            }
        }
    }
    return counters;
}

GpuFacts read_gpu_facts(const std::string& root) {
    const std::string modules = root + "/sys/module/";
    const std::optional<std::string> references = read_attribute(modules + "nvidia_fs/refcnt");
    const std::optional<std::string> registered =
        read_attribute(modules + client_module + "/parameters/gpudirect");
    return {.has_nvidia_fs = references.has_value(),
            .is_open = parse_count(references.value_or("")).value_or(0) != 0,
            .is_registered = registered ? std::optional(*registered == "Y") : std::nullopt};
}

HostFacts read_host_files(const std::string& root) {
    HostFacts facts{.modules = read_transport_modules(root), .policy = builtin_rules()};
    attempt(facts, [&] { facts.counters_before = read_port_counters(root); });
    attempt(facts, [&] { facts.installation = read_installation(facts.modules, root); });
    attempt(facts, [&] { facts.stock_sysctls = read_stock_sysctls(root); });
    attempt(facts, [&] { facts.wanted_mounts = read_wanted_mounts(root); });
    attempt(facts, [&] { facts.nfsd = read_nfsd_facts(root); });
    attempt(facts, [&] { facts.files = read_config_facts(root); });
    facts.gpu = read_gpu_facts(root);
    facts.snapshot.mounts = read_nfs_mounts(root);
    return facts;
}

HostFacts gather_host_facts() {
    HostFacts facts = read_host_files();
    facts.network = {query_adapters(), read_interface_addresses()};
    attempt(facts, [&] { facts.stopped_cms = find_stopped_cms(facts.network.adapters); });
    attempt(facts, [&] { ask_modules(facts); });
    facts.cpu_seconds = read_cpu_seconds();
    facts.now_ns =
        std::chrono::system_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
    return facts;
}

void narrow_to_mount(HostFacts& facts, const NfsMount& mount) {
    facts.snapshot.connections = MountIndex(facts.snapshot).connections_of(mount);
    facts.snapshot.mounts = {mount};
    facts.nfsd = {};
    const std::set<uint32_t> ids = connection_ids(facts);
    std::erase_if(facts.history,
                  [&](const Event& event) { return !ids.contains(event.connection_id); });
}

void watch_connections(HostFacts& facts, double seconds) {
    const std::set<uint32_t> ids = connection_ids(facts);
    attempt(facts, [&] {
        facts.watch = {{netlink::Client::open().connections()},
                       read_nfs_mounts(),
                       seconds,
                       (read_cpu_seconds() - facts.cpu_seconds) / seconds};
        std::erase_if(facts.watch.sample.connections,
                      [&](const Connection& connection) { return !ids.contains(connection.id); });
    });
}

} // namespace nfsrdma
