// SPDX-License-Identifier: GPL-2.0
/* A client as netlink and /proc/self/mountstats see it. */

#include <linux/seq_file.h>
#include <linux/sunrpc/addr.h>

#include "client/timeout.h"

static struct nfsrdma_client *client_of(struct nfsrdma_conn *conn)
{
	return container_of(conn, struct nfsrdma_client, conn);
}

static void get_load(struct nfsrdma_conn *conn, struct nfsrdma_load *load)
{
	struct nfsrdma_client *client = client_of(conn);
	struct nfsrdma_client_queue *queue;

	spin_lock(&client->lock);
	load->max_payload = nfsrdma_group_payload(client->group);
	load->substate = READ_ONCE(client->substate);
	load->draining = client->reconnect_is_due;
	queue = client->queue;
	if (queue) {
		const struct nfsrdma_queue_params *params = &queue->base.params;
		u32 asked = nfsrdma_conn_live(conn, NFSRDMA_KEY_CREDITS);

		load->credits = nfsrdma_credits_usable(queue);
		load->in_flight = queue->in_flight;
		load->draining |= nfsrdma_queue_draining(&queue->base);
		if (load->credits < nfsrdma_credits_asked(queue))
			load->credits_limiter = NFSRDMA_LIMITER_PEER;
		else if (load->credits < asked &&
			 params->sizing.credits <
				 params->settings.value[NFSRDMA_KEY_CREDITS])
			load->credits_limiter = NFSRDMA_LIMITER_ADAPTER;
	}
	spin_unlock(&client->lock);
}

static bool get_path(struct nfsrdma_conn *conn, unsigned int index,
		     struct nfsrdma_path_info *path)
{
	struct nfsrdma_client *client = client_of(conn);
	bool found;

	spin_lock(&client->lock);
	found = nfsrdma_group_describe(client->group, &client->machine, index,
				       path);
	spin_unlock(&client->lock);
	if (found)
		rpc_set_port(&path->remote.sa, READ_ONCE(client->port));
	return found;
}

static bool can_carry(struct nfsrdma_conn *conn,
		      const struct nfsrdma_queue_params *params,
		      const struct nfsrdma_sizing *sizing)
{
	struct nfsrdma_negotiated negotiated;

	return !nfsrdma_negotiate(&negotiated, sizing, NFSRDMA_ROLE_CLIENT,
				  &params->peer_offer, 0, 0) &&
	       negotiated.max_payload >=
		       READ_ONCE(client_of(conn)->xprt.max_payload);
}

struct search {
	const struct nfsrdma_addr_list *list;
	u32 address_length;
	bool is_found;
};

static void look_at(const struct nfsrdma_own_address *own, void *context)
{
	struct search *search = context;
	unsigned int i;

	for (i = 0; i < search->list->count; i++)
		search->is_found |=
			own->ip.length == search->address_length &&
			nfsrdma_addr_matches(&search->list->entries[i], own);
}

static bool has_path(struct nfsrdma_conn *conn,
		     const struct nfsrdma_lists *lists)
{
	struct search search = { lists->of[NFSRDMA_LOCAL_ADDRS],
				 nfsrdma_ip_of(&conn->target).length };

	if (search.list)
		nfsrdma_ports_walk(&conn->state->ports, look_at, &search);
	return !search.list || search.is_found;
}

static void retuned(struct nfsrdma_conn *conn)
{
	struct nfsrdma_client *client = client_of(conn);
	struct nfsrdma_client_queue *queue = nfsrdma_client_queue_get(client);

	nfsrdma_timeout_size_slots(client);
	if (!IS_ERR(queue)) {
		nfsrdma_keepalive_wake(&queue->base);
		nfsrdma_queue_put(&queue->base);
		nfsrdma_client_released(client);
	}
	nfsrdma_client_ask(client, NFSRDMA_ON_RETUNED);
}

static void reconnect(struct nfsrdma_conn *conn)
{
	nfsrdma_client_ask(client_of(conn), NFSRDMA_ON_RECONNECT);
}

const struct nfsrdma_conn_ops nfsrdma_client_conn_ops = {
	.get_load = get_load,
	.get_path = get_path,
	.can_carry = can_carry,
	.has_path = has_path,
	.retuned = retuned,
	.reconnect = reconnect,
};

/* Monitoring tools read these 27 numbers by position. */
void nfsrdma_print_stats(struct rpc_xprt *xprt, struct seq_file *seq)
{
	struct nfsrdma_conn *conn = &nfsrdma_client_of(xprt)->conn;
	u64 sent = nfsrdma_counted(conn, CHUNK_BYTES_SENT);
	u64 received = nfsrdma_counted(conn, CHUNK_BYTES_RECEIVED);
	bool connected = xprt_connected(xprt);
	unsigned int port;

	spin_lock(&conn->lock);
	port = connected ? rpc_get_port(&conn->params.local.sa) : 0;
	spin_unlock(&conn->lock);

	/* Port, binds, connects, connect time, idle time; then sunrpc's queues. */
	seq_printf(seq,
		   "\txprt:\trdma %u %lu %lu %lu %lu %lu %lu %lu %llu %llu",
		   port, xprt->stat.bind_count, xprt->stat.connect_count,
		   xprt->stat.connect_time / HZ,
		   connected ? (jiffies - xprt->last_used) / HZ : 0,
		   xprt->stat.sends, xprt->stat.recvs, xprt->stat.bad_xids,
		   xprt->stat.req_u, xprt->stat.bklog_u);
	/* Segments by kind; bytes moved by RDMA each way; bytes copied each way. */
	seq_printf(seq, " %llu %llu %llu %llu %llu %llu %llu",
		   nfsrdma_counted(conn, READ_SEGMENTS),
		   nfsrdma_counted(conn, WRITE_SEGMENTS),
		   nfsrdma_counted(conn, REPLY_SEGMENTS), sent, received,
		   nfsrdma_counted(conn, BYTES_SENT) - sent,
		   max(nfsrdma_counted(conn, BYTES_RECEIVED), received) -
			   received);
	/* Buffers reallocated (never); calls not encoded; bad replies; long calls. */
	seq_printf(seq, " 0 %llu %llu %llu",
		   nfsrdma_counted(conn, OVERSIZE_CALLS),
		   nfsrdma_counted(conn, BAD_MESSAGES),
		   nfsrdma_counted(conn, LONG_CALLS));
	/*
	 * Regions recovered and orphaned (never), allocated, and invalidated
	 * locally; waits for send resources; replies that waited for their Send
	 * (never).
	 */
	seq_printf(seq, " 0 0 %llu %llu %llu 0\n",
		   nfsrdma_counted(conn, REGIONS_ALLOCATED),
		   nfsrdma_counted(conn, LOCAL_INVALIDATIONS),
		   nfsrdma_counted(conn, QUEUE_WAITS));
}
