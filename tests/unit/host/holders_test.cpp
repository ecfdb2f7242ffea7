// SPDX-License-Identifier: GPL-2.0
#include "host/holders.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <filesystem>

#include <fmt/core.h>

#include "base/text.h"
#include "support/catch.h"
#include "support/temp_dir.h"

using namespace nfsrdma;

namespace {

// The scratch directory's own file system stands for the NFS mount.
struct Machine {
    Machine() {
        struct stat file {};
        stat(root.path().c_str(), &file);
        device = fmt::format("{}:{}", major(file.st_dev), minor(file.st_dev));
    }

    [[nodiscard]] std::string mount(const char* mount_point, const char* propagation = "") const {
        return fmt::format("40 1 {} / {} rw {}- nfs filer:/a rw,proto=rdma,addr=192.0.2.1\n",
                           device, mount_point, propagation);
    }

    void add_process(const std::string& id, const char* command, int mount_namespace,
                     const std::string& mounts) const {
        root.write("proc/" + id + "/comm", command);
        root.write("proc/" + id + "/mountinfo", mounts);
        link(id, "ns", "mnt", fmt::format("mnt:[{}]", mount_namespace));
    }

    void link(const std::string& id, const char* directory, const char* name,
              const std::string& target) const {
        const auto parent = std::filesystem::path(root.path()) / "proc" / id / directory;
        std::filesystem::create_directories(parent);
        std::filesystem::create_symlink(target, parent / name);
    }

    test::TempDir root;
    std::string device;
};

} // namespace

TEST_CASE("a mount is named with its namespace and the processes that use it", "[holders]") {
    const Machine machine;
    machine.add_process("self", "nfsrdmactl", 1, machine.mount("/mnt", "shared:5 "));
    machine.add_process("7", "sandboxed", 2, machine.mount("/mnt", "master:5 "));
    machine.add_process("90", "pause", 3, machine.mount("/data"));
    machine.add_process("100", "train", 3, machine.mount("/data"));
    machine.link("100", "fd", "3", machine.root.path());

    CHECK(join(describe_mount_holders(machine.root.path()), "\n") ==
          "the mount of filer:/a on /mnt, in use by train (PID 100)\n"
          "the mount of filer:/a on /data in the namespace mnt:[3] of pause (PID 90), in use by "
          "train (PID 100)");
}

TEST_CASE("a process that keeps a detached mount is named", "[holders]") {
    const Machine machine;
    machine.root.write("proc/fs/nfsfs/volumes", "NV SERVER   PORT DEV          FSID   FSC\n"
                                                "v3 c0000201  802 " +
                                                    machine.device + " 1:0 no\n");
    machine.add_process("self", "nfsrdmactl", 1, "");
    machine.add_process("8", "bash", 1, "");
    machine.link("8", ".", "cwd", machine.root.path());
    CHECK(join(describe_detached_mounts(machine.root.path()), "\n") ==
          "an NFS mount that 'umount -l' detached, in use by bash (PID 8)");

    machine.add_process("9", "pause", 2, machine.mount("/data"));
    CHECK(describe_detached_mounts(machine.root.path()).empty());
}
