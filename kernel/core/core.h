/* SPDX-License-Identifier: GPL-2.0 */
/* What the core module holds for the machine and for each network namespace. */
#ifndef NFSRDMA_CORE_CORE_H
#define NFSRDMA_CORE_CORE_H

#include <linux/mutex.h>
#include <linux/rbtree.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>
#include <net/net_namespace.h>

#include "core/control/history.h"
#include "core/control/ports.h"

/*
 * For allocations that may fail. They start no I/O, because reclaim may be
 * waiting for the very connection that allocates.
 */
#define NFSRDMA_GFP_TRY (GFP_NOIO | __GFP_NORETRY | __GFP_NOWARN)

struct nfsrdma_policy;

/* See core/control/peer.h. */
struct nfsrdma_peers {
	struct rb_root by_address;
	struct xarray by_id; /* for dumps to resume by */
	struct list_head past; /* without a connection; longest first */
	unsigned int past_count;
};

struct nfsrdma_net {
	/*
	 * The namespace's lock. Its holders may enter reclaim, so a client must
	 * not need it for I/O or to reconnect.
	 */
	struct mutex lock;
	struct nfsrdma_policy *policy;
	struct xarray conns;
	u32 next_conn_id;
	struct list_head listeners;
	struct nfsrdma_peers peers;

	struct nfsrdma_history history;
	struct nfsrdma_ports ports;
	u64 instance; /* tells this host's modules from any other; never 0 */

	atomic_long_t server_memory;
	atomic_t server_reads_over_limit; /* connections Reading past the limit */
	unsigned long server_memory_limit;
	atomic_t roomy_connections; /* of a server, with full-size queues */

	struct mutex pools_lock;
	struct list_head pools;
};

/*
 * Memory use, in eighths of the server's limit, above which long links get no
 * more sinks than others; idle connections give back their receives;
 * connections stop adding buffers, lower their credits, and are refused; and pools
 * leave calls with the clients that sent them.
 */
enum nfsrdma_pressure {
	NFSRDMA_PRESSURE_SHORT_WINDOWS = 2,
	NFSRDMA_PRESSURE_RECLAIM = 4,
	NFSRDMA_PRESSURE_NO_GROWTH = 5,
	NFSRDMA_PRESSURE_SHRINK = 6,
	NFSRDMA_PRESSURE_REFUSE = 8,
	NFSRDMA_PRESSURE_STALL = 11,
};

static inline bool nfsrdma_pressed(const struct nfsrdma_net *state,
				   enum nfsrdma_pressure level)
{
	return atomic_long_read(&state->server_memory) >
	       READ_ONCE(state->server_memory_limit) / 8 * level;
}

/*
 * For connecting, closing and timers. It is not WQ_MEM_RECLAIM, because its
 * work waits for the RDMA CM, which gives no such guarantee.
 */
extern struct workqueue_struct *nfsrdma_wq;

extern unsigned int nfsrdma_net_id;

struct nfsrdma_net *nfsrdma_net(const struct net *net);

#endif /* NFSRDMA_CORE_CORE_H */
