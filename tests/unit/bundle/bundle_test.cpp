// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "bundle/archive.h"
#include "bundle/excerpts.h"
#include "bundle/mask.h"
#include "bundle/names.h"
#include "bundle/process.h"
#include "support/catch.h"
#include "support/temp_dir.h"

namespace nfsrdma::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("an address has one stand-in, however it is written", "[bundle]") {
    Mask mask({});
    CHECK(mask.apply("192.0.2.7:2050 from 192.0.2.9, 198.51.100.7.") ==
          "240.0.1.1:2050 from 240.0.1.2, 240.0.2.1.");
    CHECK(mask.apply("[client 192.0.2.0/24] addr=192.0.2.9 ip192.0.2.7_a 192.0.2.7.8.2") ==
          "[client 240.0.1.0/24] addr=240.0.1.2 ip240.0.1.1_a 240.0.1.1.8.2");
    CHECK(mask.apply("::ffff:192.0.2.7 0000:0000:0000:0000:0000:ffff:c000:0207") ==
          "::ffff:240.0.1.1 ::ffff:240.0.1.1");
    CHECK(mask.apply("[2001:DB8::5]:2050 gid:2001:0db8:0:0:0:0:0:5: 2001:db8::6") ==
          "[3fff:0:3::1]:2050 gid:3fff:0:3::1: 3fff:0:3::2");
    CHECK(mask.apply("2001:1db8:1111:2222::/64") == "3fff:0:4::0/64");
    CHECK(mask.apply("fe80::5054:ff:fe12:3456%eth0 52:54:00:12:34:56 5054:00ff:fe12:3456") ==
          "fe80::1%eth0 hardware-1 hardware-2");
}

TEST_CASE("what only looks like an address is left", "[bundle]") {
    const std::string text = "12:34:56.789 0000:03:00.0 6.12.1 1.2.3.4567 std::bad_alloc "
                             "0.0.0.0:2050 [::]:2050 127.0.0.1 255.255.255.0";
    CHECK(Mask({}).apply(text) == text);
}

TEST_CASE("host names are found and replaced", "[bundle]") {
    const std::set<std::string> names = find_host_names({
        {"mountstats.txt", "device NAS1.corp.example:/a mounted\ndevice 192.0.2.1:/b https://x"},
        {"kernel.log", "[1.0] nfs: server old not responding, timed out"},
        {"config/etc/nfsrdma.conf", "remote-addrs = nas1-b, 10.0.0.1-4\nremote-addrs=auto"},
        {"config/etc/exports", "/srv -rw gpu7(rw) *(ro) n*.lab.example(ro) @staff 10.0.0.0/8"},
    });
    CHECK(join({names.begin(), names.end()}, " ") ==
          ".lab.example gpu7 nas1-b nas1.corp.example old staff");
    CHECK(Mask(names).apply("Nas1.corp.example:/a nas1 nas1-b nas10 older a.lab.example") ==
          "host-3.domain-2:/a host-3 host-2 nas10 older a.domain-1");
}

TEST_CASE("keys and passwords are removed", "[bundle]") {
    CHECK(without_secrets("rkey=0x1a2b, R_Key 4711 (lkey: 0XFF) STag deadbeef") ==
          "rkey=[removed], R_Key [removed] (lkey: [removed]) STag [removed]");
    CHECK(without_secrets("Password = two words\nnext") == "Password = [removed]\nnext");
    const std::string harmless = "a bad key ended it; pkey 0xffff, XID 0x1234, stale handle\nkey";
    CHECK(without_secrets(harmless) == harmless);
}

TEST_CASE("only what concerns NFS is kept of shared files", "[bundle]") {
    CHECK(without_comments("# private\na = b#c ; private\n") == "\na = b#c \n");
    CHECK(nfs_lines_of_fstab("//a/nfs /a cifs pass=x\nb:/ /b nfs4 rdma\n#c:/ /c nfs ro\n") ==
          "b:/ /b nfs4 rdma\n");
    const std::string nfs = "device b:/ mounted on /b with fstype nfs statvers=1.1\n\tage: 3\n";
    CHECK(nfs_mountstats(nfs + "device a mounted on /a with fstype cifs\n\tmore\n") == nfs);
    CHECK(relevant_log_lines("Kernel command line: nfsroot=x\nusb 1-1: new\nRPC: late\n") ==
          "RPC: late\n");
}

TEST_CASE("a program is run within its limit", "[bundle]") {
    const ProcessResult result = run_process({"sh", "-c", "echo a; echo b >&2; exit 3"}, 60s);
    CHECK(result.status == 3);
    CHECK(result.output == "a\n");
    CHECK(result.errors == "b\n");
    CHECK_THROWS_AS(run_process({"sleep", "60"}, 50ms), Error);
    CHECK_THROWS_AS(run_process({"/no/such/program"}, 60s), SystemError);
}

TEST_CASE("an archive is private, lists what it lacks, and replaces nothing", "[bundle]") {
    const TempDir directory;
    const std::string path = directory.path() + "/a.tar.gz";
    write_archive(path, {{"config/etc/a", "text\n"}, {.name = "b", .failure = "denied"}});
    const auto member = [&](const std::string& name) {
        return run_process({"tar", "-xzOf", path, "nfsrdma-bundle/" + name}, 60s).output;
    };
    CHECK(member("config/etc/a") == "text\n");
    CHECK(member("missing.txt") == "b: denied\n");
    struct stat status {};
    REQUIRE(stat(path.c_str(), &status) == 0);
    CHECK((status.st_mode & 0777) == 0600);

    CHECK_THROWS_AS(check_archive_path(path), InputError);
    CHECK_THROWS_AS(write_archive(path, {}), InputError);
    CHECK(member("config/etc/a") == "text\n");
    const std::string link = directory.path() + "/link";
    REQUIRE(symlink("absent", link.c_str()) == 0);
    CHECK_THROWS_AS(write_archive(link, {}), InputError);
}

} // namespace
} // namespace nfsrdma::test
