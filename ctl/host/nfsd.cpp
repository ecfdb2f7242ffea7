// SPDX-License-Identifier: GPL-2.0
#include "host/nfsd.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include <fmt/core.h>

#include "base/error.h"
#include "base/files.h"
#include "base/units.h"
#include "host/mounts.h"

namespace nfsrdma {
namespace {

void run_rpc_nfsd(uint64_t threads) {
    std::string program = "/usr/sbin/rpc.nfsd";
    std::string count = std::to_string(threads);
    const std::array<char*, 3> words{program.data(), count.data(), nullptr};
    pid_t child = 0;
    if (const int code = posix_spawn(&child, words[0], nullptr, nullptr, words.data(), environ)) {
        throw SystemError("cannot run " + program, code);
    }
    int status = 0;
    if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 || status != 0) {
        throw Error(fmt::format("'rpc.nfsd {}' failed", threads));
    }
}

void add_rdma_port(uint16_t port) {
    const std::string line = fmt::format("rdma {}\n", port);
    const Fd portlist(open("/proc/fs/nfsd/portlist", O_WRONLY | O_CLOEXEC));
    if (!portlist || write(portlist.get(), line.data(), line.size()) < 0) {
        const int code = errno;
        throw SystemError(fmt::format("nfsd runs, but cannot listen on RDMA port {}", port), code);
    }
}

} // namespace

NfsdState read_nfsd_state() {
    return {parse_count(read_attribute("/proc/fs/nfsd/threads").value_or("")).value_or(0),
            read_nfsd_rdma_ports()};
}

void stop_nfsd() {
    run_rpc_nfsd(0);
}

void start_nfsd(const NfsdState& state) {
    run_rpc_nfsd(state.threads);
    const std::vector<uint16_t> present = read_nfsd_rdma_ports();
    for (const uint16_t port : state.rdma_ports) {
        if (std::ranges::count(present, port) == 0) {
            add_rdma_port(port);
        }
    }
}

} // namespace nfsrdma
