// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include <fmt/core.h>

#include "base/files.h"
#include "diagnosis/advice.h"
#include "diagnosis/host/judge.h"
#include "diagnosis/support.h"
#include "support/temp_dir.h"

namespace nfsrdma::test {
namespace {

constexpr uint64_t second_ns = 1'000'000'000;
constexpr uint64_t now_ns = 1'000'000 * second_ns;

// The files of a machine that has nfsrdma installed and nothing loaded.
class Machine : public TempDir {
public:
    Machine() {
        write("proc/sys/kernel/osrelease", "6.12.0\n");
        write("lib/modules/6.12.0/kernel/net/rpcrdma.ko", "");
        write("lib/modules/6.12.0/updates/nfsrdma_client.ko", "");
        REQUIRE(std::system(("/sbin/depmod -b " + path() + " 6.12.0 2>/dev/null").c_str()) == 0);
        write("etc/modprobe.d/nfsrdma.conf",
              read_file(NFSRDMA_SOURCE_DIR "/etc/modprobe.d/nfsrdma.conf"));
        write("dev/kmsg", "6,1,100,-;Linux version 6.12.0\n");
    }

    void load(const std::string& module) const {
        write("sys/module/" + module + "/initstate", "live\n");
        write("sys/module/" + module + "/version", "1.0\n");
    }

    [[nodiscard]] HostFacts facts() const {
        setenv("LIBMOUNT_UTAB", (path() + "/run/mount/utab").c_str(), 1);
        HostFacts result = read_host_files(path());
        result.network = two_rails();
        result.now_ns = now_ns;
        return result;
    }

    [[nodiscard]] Diagnosis diagnose() const { return judge_host(facts(), {}); }
};

HostFacts healthy() {
    const Machine machine;
    machine.load("nfsrdma_core");
    machine.load("nfsrdma_client");
    machine.write(
        "proc/self/mountinfo",
        "40 1 0:50 / /mnt rw - nfs4 s:/e rw,vers=4.2,proto=rdma,port=2050,addr=192.0.2.1\n");
    return machine.facts();
}

Event ending(unsigned cause, uint64_t seconds_ago = 5, unsigned type = NFSRDMA_EVENT_CLOSED) {
    return {.type = type,
            .time_ns = now_ns - seconds_ago * second_ns,
            .role = NFSRDMA_ROLE_CLIENT,
            .peer = Endpoint{address("192.0.2.1"), 2050},
            .device = "rdma0",
            .error = Ending{.cause = cause}};
}

void set(HostFacts& facts, unsigned key, uint64_t value) {
    facts.policy.push_back({.settings = {{key, {value}}}});
}

TEST_CASE("doctor has no warning for a healthy machine", "[doctor]") {
    HostFacts facts = healthy();
    facts.history = {ending(NFSRDMA_CAUSE_IDLE), ending(NFSRDMA_CAUSE_ADMIN),
                     ending(NFSRDMA_CAUSE_PEER_CLOSED)};
    facts.network.adapters[1].ports[0].state = "down";
    const Diagnosis diagnosis = judge_host(facts, {passed_probe()});
    CHECK(outline(diagnosis).empty());
    CHECK_THAT(text_of(diagnosis), ContainsSubstring("nfsrdma 1.0, client"));
    CHECK_THAT(text_of(diagnosis), ContainsSubstring("1 admin, 1 idle, 1 peer-closed"));
}

TEST_CASE("doctor says why nfsrdma is not loaded", "[doctor]") {
    const Machine machine;
    CHECK(outline(machine.diagnose()) == "warning module-missing");
    machine.write("etc/nfs.conf", "[nfsd]\nrdma=y\n");
    machine.write("proc/fs/nfsd/portlist", "tcp 2049\n");
    CHECK(outline(machine.diagnose()) == "error module-missing (no-listener)");
    machine.write("dev/kmsg",
                  "4,2,200,-;nfsrdma_core: disagrees about version of symbol ib_create_qp\n");
    CHECK(outline(machine.diagnose()) == "error symbol-mismatch (module-missing no-listener)");

    machine.write("etc/nfs.conf", "");
    machine.load("rpcrdma");
    CHECK(outline(machine.diagnose()) == "error symbol-mismatch (stock-loaded)");
    machine.write("dev/kmsg", "5,3,300,-;Loading of unsigned module is rejected\n");
    CHECK(outline(machine.diagnose()) == "warning stock-loaded");
    CHECK_THAT(text_of(machine.diagnose()), ContainsSubstring("unsigned module"));
    machine.write("etc/modprobe.d/nfsrdma.conf", "# install rpcrdma nfsrdma_client\n");
    CHECK_THAT(text_of(machine.diagnose()), ContainsSubstring("no file in modprobe.d"));
    machine.write("proc/sys/kernel/osrelease", "7.0.0\n");
    CHECK_THAT(text_of(machine.diagnose()), ContainsSubstring("not installed for kernel 7.0.0"));
    unlink((machine.path() + "/dev/kmsg").c_str());
    CHECK_THAT(text_of(machine.diagnose()), ContainsSubstring("not checked: the kernel log"));
}

TEST_CASE("doctor compares the loaded modules with the installed ones", "[doctor]") {
    HostFacts facts = healthy();
    CHECK_THAT(text_of(judge_host(facts, {})),
               ContainsSubstring("not checked: the installed version"));
    InstalledModule& installed = facts.installation.modules.at("nfsrdma_client");
    CHECK(installed.path == "/lib/modules/6.12.0/updates/nfsrdma_client.ko");
    installed.version = "1.0";
    CHECK(outline(judge_host(facts, {})).empty());
    installed.srcversion = "ABC";
    CHECK(outline(judge_host(facts, {})) == "warning stale-module");
    installed.version = "1.1";
    CHECK_THAT(text_of(judge_host(facts, {})), ContainsSubstring("nfsrdma_client 1.0 is loaded"));
}

TEST_CASE("doctor finds the sysctls of rpcrdma and names their keys", "[doctor]") {
    const Machine machine;
    machine.load("nfsrdma_client");
    machine.write("usr/lib/sysctl.d/hidden.conf", "sunrpc.rdma_max_inline_read = 8192\n");
    machine.write("etc/sysctl.d/hidden.conf",
                  "# sunrpc.rdma_memreg_strategy = 6\nsunrpc.tcp_slot_table_entries=8\n");
    CHECK(outline(machine.diagnose()).empty());

    machine.write("etc/sysctl.conf", "vm.swappiness=1\n  sunrpc.rdma_slot_table_entries = 64\r\n");
    machine.write("etc/sysctl.d/nfs.conf",
                  "-sunrpc/svc_rdma/max_requests=256\nsunrpc.rdma_pad_optimize=1");
    const std::string text = text_of(machine.diagnose());
    CHECK(outline(machine.diagnose()) == "warning stale-sysctl");
    CHECK_THAT(text, ContainsSubstring("/etc/sysctl.conf:2 sets sunrpc.rdma_slot_table_entries"));
    CHECK_THAT(text, ContainsSubstring("tune --save credits=64"));
    CHECK_THAT(text, ContainsSubstring("tune --save --server credits=256"));
    CHECK_THAT(text, ContainsSubstring("rdma_pad_optimize; nothing replaces it"));

    const Machine stock;
    stock.load("rpcrdma");
    stock.write("etc/sysctl.conf", "sunrpc.rdma_slot_table_entries = 64\n");
    CHECK(outline(stock.diagnose()) == "warning stock-loaded");
}

TEST_CASE("doctor holds nfsd's listeners against nfs.conf", "[doctor]") {
    const std::vector<std::array<const char*, 3>> cases{
        {"[nfsd]\n rdma = Yes\n", "tcp 2049\nrdma 20049\n", ""},
        {"[nfsd]\nrdma=y\nrdma-port=2050\n", "rdma 2050\n", ""},
        {"[nfsd]\nrdma=y\nrdma-port=2050\n", "rdma 20049\n", "error wrong-port"},
        {"[nfsd]\nrdma=2050\n", "tcp 2049\n", "error no-listener"},
        {"[NFSD]\nrdma=nfsrdma\n", "tcp 2049\n", "error no-listener"},
        {"[nfsd]\nrdma=n\nrdma-port=2050\n", "tcp 2049\n", ""},
        {"[nfsd]\n# rdma=y\n[other]\nrdma=y\n", "tcp 2049\n", ""},
        {"[nfsd]\nrdma=y\n", "", ""},
    };
    for (const auto& [configuration, portlist, findings] : cases) {
        INFO(configuration);
        const Machine machine;
        machine.load("nfsrdma_server");
        machine.write("etc/nfs.conf", "[nfsd]\nthreads=8\n");
        machine.write("etc/nfs.conf.d/rdma.conf", configuration);
        machine.write("proc/fs/nfsd/portlist", portlist);
        CHECK(outline(machine.diagnose()) == findings);
    }
}

TEST_CASE("doctor finds mounts that asked for RDMA and run on TCP", "[doctor]") {
    const char* unit = "etc/systemd/system/mnt-my\\x20data.mount";
    const std::vector<std::array<const char*, 3>> cases{
        {"etc/fstab", "s:/e /mnt/my\\040data/ nfs rdma,port=2050 0 0\n", "error tcp-in-use"},
        {"etc/fstab", "40 1 0:50 / /mnt/my\\040data rw - nfs4 s:/e rdma,proto=tcp\n", ""},
        {"etc/fstab", "#s:/e /mnt/my\\040data nfs rdma 0 0\ns:/e /other nfs rdma 0 0\n", ""},
        {"run/mount/utab", "SRC=s:/e TARGET=/mnt/my\\040data ROOT=/ ATTRS=vers=4.2,proto=rdma6\n",
         "error tcp-in-use"},
        {unit, "[Mount]\nWhere=/mnt/my data\nOptions=hard,proto=rdma\n", "error tcp-in-use"},
        {unit, "[Mount]\nWhere=/mnt/my data\nOptions=hard\n", ""},
    };
    for (const auto& [file, contents, findings] : cases) {
        INFO(contents);
        const Machine machine;
        machine.load("nfsrdma_client");
        machine.write(file, contents);
        machine.write("proc/self/mountinfo",
                      "40 1 0:50 / /mnt/my\\040data rw - nfs4 s:/e proto=tcp,addr=192.0.2.1\n");
        CHECK(outline(machine.diagnose()) == findings);
        if (file == unit) {
            machine.write(std::string(unit) + ".d/rdma.conf", "[Mount]\nOptions=rdma,port=2050\n");
            CHECK(choose_servers(machine.facts(), {}) ==
                  std::vector<Server>{{address("192.0.2.1"), 2050}});
        }
        machine.write("proc/self/mountinfo",
                      "40 1 0:50 / /mnt/my\\040data rw - nfs4 s:/e proto=rdma,addr=192.0.2.1\n");
        CHECK(outline(machine.diagnose()).empty());
    }
}

TEST_CASE("doctor minds counters that rise, not those that are large", "[doctor]") {
    const Machine machine;
    machine.load("nfsrdma_client");
    const std::string port = "sys/class/infiniband/rdma0/ports/1/";
    machine.write(port + "counters/symbol_error", "65000\n");
    machine.write(port + "counters/port_rcv_errors", "N/A (no PMA)\n");
    machine.write(port + "hw_counters/np_cnp_sent", "10\n");
    HostFacts facts = machine.facts();
    const auto after = [&](const std::string& counter, const char* value) {
        machine.write(port + counter, value);
        facts.counters_after = read_port_counters(machine.path());
        return judge_host(facts, {});
    };
    CHECK(outline(after("hw_counters/np_cnp_sent", "0\n")).empty());
    CHECK(outline(after("hw_counters/np_cnp_sent", "500\n")) == "info link-errors");
    CHECK(outline(after("counters/symbol_error", "65003\n")) == "warning link-errors");
    CHECK_THAT(text_of(judge_host(facts, {})), ContainsSubstring("symbol_error rose by 3"));
    facts.history = {ending(NFSRDMA_CAUSE_RETRY_EXCEEDED)};
    CHECK(outline(judge_host(facts, {})) == "warning link-errors (retry-exceeded)");
}

TEST_CASE("doctor tells each driver's counters of loss from those of congestion", "[doctor]") {
    const auto outline_of = [](const std::string& counter) {
        const Machine machine;
        const std::string path = "sys/class/infiniband/rdma0/ports/1/hw_counters/" + counter;
        machine.load("nfsrdma_client");
        machine.write(path, "1\n");
        HostFacts facts = machine.facts();
        machine.write(path, "9\n");
        facts.counters_after = read_port_counters(machine.path());
        return outline(judge_host(facts, {}));
    };
    for (const char* loss : {"roce_adp_retrans", "out_of_buffer", "to_retransmits",
                             "seq_err_naks_rcvd", "oos_drop_count", "tcpRetransSegs"}) {
        CAPTURE(loss);
        CHECK(outline_of(loss) == "warning link-errors");
    }
    for (const char* congestion : {"rp_cnp_handled", "rx_cnp_pkts", "cnpHandled"}) {
        CAPTURE(congestion);
        CHECK(outline_of(congestion) == "info link-errors");
    }
    CHECK(outline_of("rx_pkts").empty());
}

TEST_CASE("doctor takes an iWARP port that reads init for working", "[doctor]") {
    HostFacts facts = healthy();
    facts.network.adapters.resize(1);
    AdapterPort& port = facts.network.adapters[0].ports[0];
    port.state = "init";
    CHECK(outline(judge_host(facts, {})) == "error port-down");
    port.is_iwarp = true;
    CHECK(outline(judge_host(facts, {})).empty());
}

TEST_CASE("doctor judges an adapter under the policy in force", "[doctor]") {
    HostFacts facts = healthy();
    facts.network.adapters[0].limits.fast_registration = false;
    CHECK(outline(judge_host(facts, {})) == "warning no-frwr");
    set(facts, NFSRDMA_KEY_MEMREG, NFSRDMA_MEMREG_FRWR);
    CHECK(outline(judge_host(facts, {})) == "error no-frwr");
    facts.policy.back().settings[NFSRDMA_KEY_MEMREG].number = NFSRDMA_MEMREG_INLINE;
    CHECK(outline(judge_host(facts, {})).empty());
    facts.policy.back().settings[NFSRDMA_KEY_MEMREG].number = NFSRDMA_MEMREG_PHYSICAL;
    CHECK(outline(judge_host(facts, {})) == "error unsafe-memreg");
    facts.policy.back().settings[NFSRDMA_KEY_ALLOW_UNSAFE].number = 1;
    CHECK(outline(judge_host(facts, {})) == "warning unsafe-memreg");

    facts.policy.pop_back();
    facts.modules = {.stock = LoadedModule{}};
    CHECK(outline(judge_host(facts, {})) == "error no-frwr, warning stock-loaded");
    facts.modules = {.server = LoadedModule{}};
    CHECK(outline(judge_host(facts, {})).empty());
    facts = healthy();
    facts.network.adapters[0].limits.max_qp_wr = 2;
    CHECK(outline(judge_host(facts, {})) == "error adapter-limits");
}

TEST_CASE("doctor weighs every fault of the history by its age", "[doctor]") {
    HostFacts facts = healthy();
    for (const Term& cause : all_causes()) {
        const bool is_fault = nfsrdma_cause_is_fault(cause.number);
        facts.history = {ending(cause.number, 20), ending(cause.number)};
        CHECK(outline(judge_host(facts, {})) ==
              (is_fault ? fmt::format("warning {}", cause.name) : ""));
        facts.history = {ending(cause.number, 601)};
        CHECK(outline(judge_host(facts, {})) ==
              (is_fault ? fmt::format("info {}", cause.name) : ""));
    }
    facts.history = {ending(NFSRDMA_CAUSE_NO_LISTENER, 5, NFSRDMA_EVENT_CONNECT_FAILED)};
    CHECK(outline(judge_host(facts, {passed_probe()})) == "info no-listener");
}

TEST_CASE("doctor finds no fault in a server that follows allow=no", "[doctor]") {
    HostFacts facts = healthy();
    Event refusal = ending(NFSRDMA_CAUSE_NOT_ALLOWED, 5, NFSRDMA_EVENT_CONNECT_FAILED);
    refusal.role = NFSRDMA_ROLE_SERVER;
    refusal.error->detail = "refused, since this address has allow=no";
    facts.history = {refusal};
    facts.snapshot.connections = {{.role = NFSRDMA_ROLE_SERVER,
                                   .state = NFSRDMA_STATE_CONNECTING,
                                   .age_ms = 60'000,
                                   .peer = *refusal.peer,
                                   .last_error = refusal.error}};
    CHECK(outline(judge_host(facts, {})) == "info not-allowed");
    CHECK_THAT(text_of(judge_host(facts, {})), ContainsSubstring("Nothing, if the rule is meant"));

    facts.history[0].error->detail =
        "refused, since this address already has the 1 connections of max-connections";
    facts.snapshot.connections[0].state = NFSRDMA_STATE_CONNECTED;
    CHECK(outline(judge_host(facts, {})) == "warning not-allowed");
    facts.snapshot.connections[0].age_ms = 1000;
    CHECK(outline(judge_host(facts, {})) == "info not-allowed");
}

TEST_CASE("doctor fails on a client that is shut out", "[doctor]") {
    HostFacts facts = healthy();
    facts.history = {ending(NFSRDMA_CAUSE_NOT_ALLOWED, 5, NFSRDMA_EVENT_CONNECT_FAILED)};
    CHECK(outline(judge_host(facts, {passed_probe()})) == "info not-allowed");
    facts.snapshot.connections = {{.state = NFSRDMA_STATE_CONNECTING,
                                   .peer = *facts.history[0].peer,
                                   .last_error = facts.history[0].error}};
    CHECK(outline(judge_host(facts, {})) == "error not-allowed");
}

TEST_CASE("doctor puts the root cause first", "[doctor]") {
    HostFacts facts = healthy();
    facts.stock_sysctls = {{"/etc/sysctl.conf:1", "sunrpc.rdma_pad_optimize", "1"}};
    facts.history = {ending(NFSRDMA_CAUSE_PEER_SILENT),
                     ending(NFSRDMA_CAUSE_RDMA_BLOCKED, 1, NFSRDMA_EVENT_CONNECT_FAILED)};
    facts.snapshot.connections = {{.state = NFSRDMA_STATE_CONNECTING,
                                   .peer = *facts.history[1].peer,
                                   .last_error = facts.history[1].error}};
    CHECK(outline(judge_host(facts, {})) ==
          "error rdma-blocked (peer-silent), warning stale-sysctl");

    ProbeResult probe =
        probe_until(Stage::connect, ProbeFailure{.kind = ProbeFailure::Kind::no_answer});
    probe.tcp_answers = false;
    CHECK(outline(judge_host(facts, {probe})) ==
          "error peer-silent (rdma-blocked), warning stale-sysctl");
    facts.network.adapters[0].ports[0].state = "down";
    CHECK(outline(judge_host(facts, {probe})) ==
          "error port-down (rdma-blocked peer-silent), warning stale-sysctl");

    facts.history[0].peer->address = address("192.0.2.9");
    CHECK(outline(judge_host(facts, {probe})) ==
          "error port-down (rdma-blocked), warning stale-sysctl, warning peer-silent");
}

TEST_CASE("doctor does not blame a stopped CM for a port that is down", "[doctor]") {
    HostFacts facts = healthy();
    facts.stopped_cms = {facts.network.adapters[0].name};
    ProbeResult probe =
        probe_until(Stage::connect, ProbeFailure{.kind = ProbeFailure::Kind::no_answer});
    probe.tcp_answers = true;
    CHECK(outline(judge_host(facts, {probe})) == "error cm-stopped (rdma-blocked)");

    facts.network.adapters.resize(1);
    facts.network.adapters[0].ports[0].state = "down";
    CHECK(outline(judge_host(facts, {probe})) == "error port-down (port-down), error cm-stopped");
}

TEST_CASE("doctor blames nothing beyond the port for a port that was down", "[doctor]") {
    HostFacts facts = healthy();
    facts.history = {ending(NFSRDMA_CAUSE_PORT_DOWN)};
    ProbeResult probe =
        probe_until(Stage::connect, ProbeFailure{.kind = ProbeFailure::Kind::no_answer});
    probe.tcp_answers = false;
    CHECK(outline(judge_host(facts, {probe})) == "error peer-silent, warning port-down");

    facts.stopped_cms = {facts.network.adapters[0].name};
    CHECK(outline(judge_host(facts, {probe})) ==
          "error cm-stopped, error peer-silent, warning port-down");
}

TEST_CASE("doctor warns for as long as a mount runs on earlier settings", "[doctor]") {
    HostFacts facts = healthy();
    facts.snapshot.connections = {{.state = NFSRDMA_STATE_CONNECTED,
                                   .peer = {address("192.0.2.1"), 2050},
                                   .last_error = Ending{.cause = NFSRDMA_CAUSE_BAD_CONFIG}}};
    CHECK(outline(judge_host(facts, {})).empty());
    facts.snapshot.connections[0].pending_keys = 1U << NFSRDMA_KEY_LOCAL_ADDRS;
    CHECK(outline(judge_host(facts, {})) == "warning bad-config");
}

TEST_CASE("doctor shows each path", "[doctor]") {
    HostFacts facts = healthy();
    const Endpoint server{address("192.0.2.1"), 2050};
    facts.snapshot.connections = {{
        .id = 1,
        .state = NFSRDMA_STATE_CONNECTED,
        .target = server,
        .in_flight = 3,
        .paths = {{.remote = server, .state = NFSRDMA_PATH_UP, .connections = 1, .current = true},
                  {.remote = {address("198.51.100.1"), 2050},
                   .state = NFSRDMA_PATH_SKIPPED,
                   .cause = NFSRDMA_CAUSE_WRONG_SERVER}},
    }};
    const Diagnosis diagnosis = judge_host(facts, {});
    CHECK(outline(diagnosis) == "warning wrong-server");
    CHECK_THAT(text_of(diagnosis), ContainsSubstring("up; connections 1, RPCs in flight 3"));
    CHECK_THAT(
        text_of(diagnosis),
        ContainsSubstring("198.51.100.1 from any (server 192.0.2.1): skipped (wrong-server)"));
}

TEST_CASE("doctor probes the servers that matter", "[doctor]") {
    using Servers = std::vector<Server>;
    const Address server = address("192.0.2.1");
    const Address other = address("192.0.2.9");
    HostFacts facts = healthy();
    CHECK(choose_servers(facts, {}) == Servers{{server, 2050}});
    CHECK(choose_servers(facts, other) == Servers{{other, std::nullopt}});

    facts.history = {ending(NFSRDMA_CAUSE_NO_LISTENER, 5, NFSRDMA_EVENT_CONNECT_FAILED)};
    facts.history[0].peer->port = 9999;
    CHECK(choose_servers(facts, {}) == Servers{{server, 2050}});
    facts.snapshot.mounts.clear();
    CHECK(choose_servers(facts, {}) == Servers{{server, 9999}});
    CHECK(choose_servers(facts, server) == Servers{{server, 9999}});
    facts.history.push_back(ending(NFSRDMA_CAUSE_ADMIN));
    CHECK(choose_servers(facts, {}).empty());
}

TEST_CASE("a terminal gets lines that fit", "[doctor]") {
    for (const Term& cause : all_causes()) {
        HostFacts facts;
        facts.history = {ending(cause.number)};
        for (const std::string& line :
             split(render_diagnosis(judge_host(facts, {passed_probe()}), 80), "\n")) {
            CHECK(line.size() <= 80);
        }
    }
}

TEST_CASE("every cause has advice and an entry in the troubleshooting page", "[docs]") {
    const std::string page = read_file(NFSRDMA_SOURCE_DIR "/docs/troubleshooting.md");
    size_t entries = 0;
    for (size_t at = page.find("\n### `"); at != std::string::npos;
         at = page.find("\n### `", at + 1)) {
        entries++;
    }
    CHECK(entries == all_causes().size());
    for (const Term& cause : all_causes()) {
        INFO(cause.name);
        CHECK(cause_named(cause.name) == static_cast<nfsrdma_cause>(cause.number));
        const size_t start = page.find(fmt::format("\n### `{}`\n", cause.name));
        REQUIRE(start != std::string::npos);
        const std::string entry = page.substr(start, page.find("\n#", start + 1) - start);
        CHECK_THAT(entry, ContainsSubstring("**Seen as:**"));
        CHECK_THAT(entry, ContainsSubstring("**Fix:**"));
    }
}

} // namespace
} // namespace nfsrdma::test
