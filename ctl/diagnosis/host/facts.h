// SPDX-License-Identifier: GPL-2.0
// What doctor knows about this machine. Nothing here judges, and nothing changes the machine.
#pragma once

#include <map>

#include "config/config.h"
#include "diagnosis/probes.h"
#include "host/modules.h"
#include "model/peer.h"
#include "model/snapshot.h"
#include "policy/rule.h"

namespace nfsrdma {

struct InstalledModule {
    std::string path;
    std::string version; // both are empty if they were not read
    std::string srcversion;
};

struct Installation {
    std::string kernel_release;
    std::map<std::string, InstalledModule> modules; // ours and rpcrdma, for that kernel
    bool redirects_autoload = false;                // modprobe.d sends rpcrdma's names to nfsrdma
    std::optional<std::vector<std::string>> kernel_log; // on refused modules; absent if unreadable
};

struct Sysctl {
    std::string origin; // FILE:LINE
    std::string name;   // with dots
    std::string value;
};

// An entry of utab, fstab or a mount unit that asks for RDMA.
struct WantedMount {
    std::string origin;
    std::string mount_point;
    uint16_t port = 0;
    uint64_t nconnect = 1;
};

struct ConfigFacts {
    std::optional<Config> config;        // absent if there is no file, or one cannot be used
    std::string refusal;                 // what the daemon says of files with a fault
    std::vector<std::string> unreadable; // why, for each file of ours or of nfs-utils
};

// The connections and mounts some seconds after the snapshot.
struct Watch {
    Sample sample;
    std::vector<NfsMount> mounts;
    double seconds = 0;   // 0 if nothing was watched
    double busy_cpus = 0; // the mean over that time
};

struct NfsdFacts {
    std::optional<uint16_t> configured_port; // absent if nfs.conf does not ask for RDMA
    std::string origin;
    bool running = false;
    std::vector<uint16_t> rdma_ports;
};

struct PortCounter {
    std::string device;
    std::string port;
    std::string name;
    uint64_t value = 0;
    bool is_congestion = false; // which a busy, healthy fabric has too
};

struct GpuFacts {
    bool has_nvidia_fs = false;
    bool is_open = false;              // a program holds one of nvidia-fs's devices
    std::optional<bool> is_registered; // absent unless a client module with the hooks is loaded
};

struct HostFacts {
    TransportModules modules;
    Installation installation;
    std::vector<Sysctl> stock_sysctls;
    std::vector<WantedMount> wanted_mounts;
    NfsdFacts nfsd;
    LocalNetwork network;
    ConfigFacts files;
    GpuFacts gpu;
    std::vector<std::string> stopped_cms; // devices

    Snapshot snapshot;
    std::vector<Event> history;
    std::vector<Rule> policy;
    uint64_t now_ns = 0;
    double cpu_seconds = 0; // spent since boot
    Watch watch;

    std::vector<PortCounter> counters_before;
    std::vector<PortCounter> counters_after;
    double counter_seconds = 0;

    std::vector<std::string> unreadable; // what could not be gathered, and why
};

// `root` is put before every path, for tests on a fixture tree.
Installation read_installation(const TransportModules& loaded, const std::string& root = "");
std::vector<Sysctl> read_stock_sysctls(const std::string& root = "");
std::vector<WantedMount> read_wanted_mounts(const std::string& root = "");
NfsdFacts read_nfsd_facts(const std::string& root = "");
ConfigFacts read_config_facts(const std::string& root = "");
GpuFacts read_gpu_facts(const std::string& root = "");
std::vector<PortCounter> read_port_counters(const std::string& root = "");

// The facts that are in files.
HostFacts read_host_files(const std::string& root = "");

// Those, and what verbs and netlink say. The second reading of the counters is the caller's.
HostFacts gather_host_facts();

// Leaves only that mount, its connections and their history.
void narrow_to_mount(HostFacts& facts, const NfsMount& mount);

// Looks at the snapshot's connections again, `seconds` after it.
void watch_connections(HostFacts& facts, double seconds);

} // namespace nfsrdma
