// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/advice.h"

#include <algorithm>
#include <array>

#include <nfsrdma/values.h>

namespace nfsrdma {
namespace {

struct Advice {
    nfsrdma_cause cause;
    const char* fix;
};

// In order of rank: from the machine, through the path, to the conversation.
constexpr auto advice = std::to_array<Advice>({
    {NFSRDMA_CAUSE_SYMBOL_MISMATCH,
     "Rebuild the module against the RDMA stack that is loaded (after installing MLNX_OFED or "
     "DOCA, the kernel's own rpcrdma no longer fits): 'dkms remove' and 'dkms install' nfsrdma."},
    {NFSRDMA_CAUSE_MODULE_MISSING,
     "Load the transport with 'nfsrdmactl activate'. If it is not installed for this kernel, "
     "install the kernel's headers and run 'dkms autoinstall'."},
    {NFSRDMA_CAUSE_BAD_CONFIG,
     "Correct the key that the evidence names, or forget it with 'nfsrdmactl tune --reset KEY'. "
     "Then 'nfsrdmactl tune --now' applies the rest of the change."},
    {NFSRDMA_CAUSE_DEVICE_REMOVED,
     "Look in the kernel log for a driver reload, a firmware reset or a PCI error. Mounts "
     "resume when the adapter is back."},
    {NFSRDMA_CAUSE_PORT_DOWN,
     "Bring the interface up and check the cable and the switch port. An InfiniBand port that "
     "stays in INIT has no subnet manager."},
    {NFSRDMA_CAUSE_CM_STOPPED,
     "Remove the device and add it again: 'rdma link delete DEVICE', then 'rdma link add DEVICE "
     "type rxe netdev INTERFACE'. Mounts resume by themselves."},
    {NFSRDMA_CAUSE_NO_RDMA_ROUTE,
     "Mount the server by its address on the RDMA network, or correct the route. 'ip route get "
     "SERVER' must name an interface that 'nfsrdmactl devices' lists."},
    {NFSRDMA_CAUSE_RDMA_BLOCKED,
     "Check that the server has an active RDMA port at that address, that both ends use the same "
     "RoCE version or InfiniBand partition, and that no firewall drops UDP port 4791. A server "
     "with soft-RoCE may also have stopped its CM."},
    {NFSRDMA_CAUSE_NOT_ALLOWED,
     "On the server, 'nfsrdmactl history' says whether allow=no or max-connections refused the "
     "client, and 'nfsrdmactl tune --server --peer CLIENT' shows the rule. Set allow=yes or raise "
     "max-connections there, or mount with a smaller nconnect."},
    {NFSRDMA_CAUSE_WRONG_PORT,
     "Mount with the port that the server listens on, or set rdma-port in its /etc/nfs.conf."},
    {NFSRDMA_CAUSE_NO_LISTENER,
     "On the server, set rdma=y and rdma-port under [nfsd] in /etc/nfs.conf and restart "
     "nfs-server. /proc/fs/nfsd/portlist then has an 'rdma' line."},
    {NFSRDMA_CAUSE_PATH_MTU,
     "Give both hosts and every switch and router between them the same MTU, or lower the MTU "
     "of the interface at both ends and reconnect."},
    {NFSRDMA_CAUSE_PEER_SILENT,
     "Check that the peer is up and that the network reaches it; 'nfsrdmactl probe' tests the "
     "path. Hard mounts resume when it answers."},
    {NFSRDMA_CAUSE_WRONG_SERVER,
     "Remove the address from remote-addrs in the peer's rule. Every address there must lead to "
     "the same nfsd. If the server announced it, another host has that address too; correct "
     "that, or put it in the server's withhold-addrs."},
    {NFSRDMA_CAUSE_NOT_EXPORTED,
     "On the server, export to every address of this client with the same options, and run "
     "'exportfs -ra'. The path is checked again within a minute. An nfsrdma server of this "
     "version needs only the first address."},
    {NFSRDMA_CAUSE_CALL_IN_DOUBT,
     "Bring the rail back, and the call finishes. If it is gone for good, take it out of "
     "local-addrs and remote-addrs: the call is then sent again, and may report an error though "
     "it took effect. NFSv4.1, or an nfsrdma server, has no such wait."},
    {NFSRDMA_CAUSE_NO_FRWR,
     "Use nfsrdma with memreg=auto, which falls back on inline mode; rpcrdma cannot use this "
     "adapter at all. For large I/O, use an adapter with fast registration."},
    {NFSRDMA_CAUSE_ADAPTER_LIMITS,
     "'nfsrdmactl devices' names the limit in the way. Raise it in the driver's or the virtual "
     "function's settings, or use another adapter."},
    {NFSRDMA_CAUSE_NO_READ_RESOURCES,
     "Let the client accept RDMA Reads: its ird (responder resources) must be at least 1."},
    {NFSRDMA_CAUSE_PAYLOAD_TOO_SMALL,
     "Restore the inline size and memreg mode that were in force at mount time, at both ends, "
     "or unmount and mount again to take the smaller I/O size."},
    {NFSRDMA_CAUSE_MEMORY_LIMIT,
     "On the server, raise memory-limit, or lower credits or inline so that each connection "
     "takes less: 'nfsrdmactl tune --server'."},
    {NFSRDMA_CAUSE_OUT_OF_MEMORY,
     "Free memory on the machine that reports it, or lower credits and inline there."},
    {NFSRDMA_CAUSE_ADAPTER_ERROR,
     "Look for the adapter driver's messages in the kernel log at both ends, and take the vendor "
     "code to the adapter's vendor. Check driver and firmware versions."},
    {NFSRDMA_CAUSE_QUEUE_OVERFLOW,
     "The send queue is too short for the work that large I/O posts. nfsrdma sizes it for the "
     "worst case; with rpcrdma, mount with a smaller wsize and rsize or use a newer kernel."},
    {NFSRDMA_CAUSE_RECEIVER_NOT_READY,
     "The peer sent more than it had credits for, or the receiver posts its buffers too late. "
     "Lower the client's credits, and look for memory pressure at the receiver."},
    {NFSRDMA_CAUSE_REMOTE_ACCESS,
     "The peer refused a memory key, typically one that it revoked during its own recovery or "
     "for an interrupted call. This is not a cable fault: read the peer's log just before it."},
    {NFSRDMA_CAUSE_LOCAL_PROTECTION,
     "A buffer was not registered or mapped as it was used. Look for IOMMU faults in the kernel "
     "log; if there are none, report it to the authors of the software that posted the request."},
    {NFSRDMA_CAUSE_MESSAGE_TOO_LONG,
     "Give both ends the same inline size; a peer that does not negotiate needs inline=1k. In "
     "inline mode, raise inline at both ends to make room for large ACLs and attributes."},
    {NFSRDMA_CAUSE_PROTOCOL_ERROR,
     "Check that the peer is an NFS client or server that speaks RPC-over-RDMA version 1. If it "
     "is, send a capture and this evidence to its vendor."},
    {NFSRDMA_CAUSE_DIES_ON_FIRST_RPC,
     "The reason is at the other end: read the server's kernel log, or run 'nfsrdmactl doctor' "
     "there. Check that nfsd owns the port and that the inline sizes agree."},
    {NFSRDMA_CAUSE_LINK_ERRORS,
     "For symbol, CRC and link errors, reseat or replace the cable and the transceiver. For "
     "sequence errors, resends, timeouts and discards, look for drops in the switches and check "
     "PFC and ECN. out_of_buffer says that a program on this host, NFS or another, had no receive "
     "posted."},
    {NFSRDMA_CAUSE_RETRY_EXCEEDED,
     "The peer went down or packets are being lost. 'nfsrdmactl probe' tells a dead path from an "
     "MTU hole; on a lossy or distant path, raise ack-timeout and retry-count."},
    {NFSRDMA_CAUSE_CALL_STUCK,
     "On the server, look for a frozen or failed file system under the export, and at what nfsd "
     "waits for: 'ps -C nfsd -o pid,stat,wchan'. Hard mounts resume when the call is answered."},
    {NFSRDMA_CAUSE_RPC_TIMEOUT,
     "The network delivers but nfsd does not answer: check the server's load, its disks and its "
     "number of nfsd threads."},
    {NFSRDMA_CAUSE_THROTTLED,
     "On the server, 'nfsrdmactl tune --server --peer CLIENT' shows the rule. Raise max-rpcs or "
     "max-bandwidth there, if the limit is not meant."},
    {NFSRDMA_CAUSE_SLOW_LINK,
     "'nfsrdmactl probe --bandwidth SERVER' measures the path without the disks. Look for a slow "
     "hop, a rate limit, other traffic or packet loss on it."},
    {NFSRDMA_CAUSE_SLOW_STORAGE,
     "On the server, 'iostat -x 1' shows which disk is busy. Look for a rebuild, a failing disk "
     "or an I/O limit."},
    {NFSRDMA_CAUSE_TOO_FEW_THREADS,
     "On the server, raise the number now with 'rpc.nfsd 64', and keep it with threads=64 under "
     "[nfsd] in /etc/nfs.conf."},
    {NFSRDMA_CAUSE_SLOW_SETTING, "Change the setting that the evidence names."},
    {NFSRDMA_CAUSE_GPU_NEEDS_COPY,
     "Mount with sec=sys or sec=krb5, and use memreg=auto on an adapter that can register memory. "
     "If the server is at fault, have cuFile copy through host memory: its compatibility mode."},
    {NFSRDMA_CAUSE_GPU_MAP_FAILED,
     "Use a PCI adapter, and look for nvidia-fs's own reason in the kernel log. 'gdscheck -p' "
     "shows whether the IOMMU or PCI access control is in the way."},
    {NFSRDMA_CAUSE_GPU_NOT_DIRECT,
     "Mount with -o rdma first, then restart the programs that use cuFile: nvidia-fs looks for the "
     "transport only when a program opens it. No module needs reloading."},
    {NFSRDMA_CAUSE_TCP_IN_USE,
     "Unmount everything from that server, then mount with RDMA first: an NFSv4.1 mount shares "
     "the connection of an earlier mount, whatever its transport."},
    {NFSRDMA_CAUSE_UNSAFE_MEMREG,
     "Use memreg=auto, unless every machine on the fabric may read and write all of this client's "
     "memory: 'nfsrdmactl tune --now memreg=auto allow-unsafe=no'."},
    {NFSRDMA_CAUSE_STOCK_LOADED,
     "To use nfsrdma, unmount the RDMA mounts, stop nfsd, and run 'nfsrdmactl activate'."},
    {NFSRDMA_CAUSE_STALE_MODULE,
     "Reboot; or unmount the RDMA mounts, stop nfsd, and run 'nfsrdmactl deactivate' and "
     "'nfsrdmactl activate'."},
    {NFSRDMA_CAUSE_STALE_SYSCTL,
     "Remove the lines, and set the keys that replace them with 'nfsrdmactl tune --save'."},
    {NFSRDMA_CAUSE_CALL_DROPPED,
     "Nothing, unless it repeats: the client reconnects and resends the call."},
    {NFSRDMA_CAUSE_PEER_CLOSED,
     "Nothing, if the peer unmounted, went idle or restarted. Otherwise its log has the reason."},
    {NFSRDMA_CAUSE_IDLE, "Nothing: the next access reconnects."},
    {NFSRDMA_CAUSE_ADMIN, "Nothing: an unmount, a reconnect or a change of settings asked for it."},
});
static_assert(advice.size() == NFSRDMA_CAUSE_COUNT - 1, "every cause needs a row");

} // namespace

std::optional<nfsrdma_cause> cause_named(std::string_view name) {
    for (const Advice& row : advice) {
        if (name == nfsrdma_cause_name(row.cause)) {
            return row.cause;
        }
    }
    return std::nullopt;
}

size_t rank_of(nfsrdma_cause cause) {
    const auto matches = [cause](const Advice& row) { return row.cause == cause; };
    return std::find_if(advice.begin(), advice.end(), matches) - advice.begin();
}

const char* usual_fix(nfsrdma_cause cause) {
    const size_t rank = rank_of(cause);
    return rank < advice.size() ? advice.at(rank).fix : "Upgrade nfsrdmactl to match the modules.";
}

} // namespace nfsrdma
