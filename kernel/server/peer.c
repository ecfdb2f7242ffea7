// SPDX-License-Identifier: GPL-2.0
/*
 * What a client address may do: connect, and have its calls count as privileged.
 *
 * rpcrdma.ko never connects from a reserved port, so by default a connection from
 * another port is privileged too, unless its address also has one from a reserved
 * port. That one may be left from before the host rebooted into rpcrdma.ko. So it
 * is sent a keepalive, and the newcomer's calls wait for the verdict.
 */

#include <linux/sunrpc/addr.h>
#include <net/sock.h>

#include "server/identity.h"
#include "server/ready.h"

/* An iWARP connection that has never sent anything cannot be asked. */
#define VERDICT_TIMEOUT (60 * HZ)

/* So that a client cannot make the server send keepalives at will. */
#define ASK_INTERVAL HZ

static bool is_from_reserved_port(const struct nfsrdma_server_conn *sconn)
{
	u16 port = rpc_get_port(&sconn->queue.params.peer.sa);

	return port && port < PROT_SOCK;
}

static enum nfsrdma_reserved_port rule_of(struct nfsrdma_server_conn *sconn)
{
	return nfsrdma_conn_live(&sconn->conn, NFSRDMA_KEY_RESERVED_PORT);
}

static void set_privilege(struct nfsrdma_server_conn *sconn)
{
	WRITE_ONCE(sconn->is_privileged,
		   sconn->has_reserved_port ||
			   rule_of(sconn) == NFSRDMA_RESERVED_PORT_IGNORED ||
			   (rule_of(sconn) == NFSRDMA_RESERVED_PORT_AUTO &&
			    !sconn->conn.peer->reserved_count));
}

static void count_reserved_port(struct nfsrdma_peer *peer, int change)
{
	struct nfsrdma_server_conn *sibling;
	bool had_any = peer->reserved_count;

	peer->reserved_count += change;
	if (had_any && peer->reserved_count)
		return;
	list_for_each_entry(sibling, &peer->conns, conn.in_peer)
		set_privilege(sibling);
}

/* Find out soon which of the peer's connections have outlived their client. */
static void send_keepalives(struct nfsrdma_peer *peer)
{
	struct nfsrdma_server_conn *sibling;

	if (jiffies - peer->last_asked < ASK_INTERVAL)
		return;
	peer->last_asked = jiffies;
	list_for_each_entry(sibling, &peer->conns, conn.in_peer) {
		if (!nfsrdma_queue_get(&sibling->queue))
			continue;
		nfsrdma_keepalive_send(&sibling->queue);
		nfsrdma_queue_put(&sibling->queue);
	}
}

static bool is_allowed(struct nfsrdma_server_conn *sconn)
{
	if (nfsrdma_conn_live(&sconn->conn, NFSRDMA_KEY_ALLOW))
		return true;
	nfsrdma_queue_fail(&sconn->queue, NFSRDMA_CAUSE_NOT_ALLOWED,
			   "closed, since this address has allow=no");
	return false;
}

/* An ordinary user's connections must not keep those of the host's kernel out. */
static bool has_room(struct nfsrdma_server_conn *sconn)
{
	const struct nfsrdma_peer *peer = sconn->conn.peer;
	u32 limit =
		nfsrdma_conn_live(&sconn->conn, NFSRDMA_KEY_MAX_CONNECTIONS);
	u32 others = is_from_reserved_port(sconn) ? peer->reserved_count :
						    peer->conn_count - 1;

	if (!limit || others < limit)
		return true;
	nfsrdma_queue_fail(
		&sconn->queue, NFSRDMA_CAUSE_NOT_ALLOWED,
		"refused, since this address already has the %u connections of max-connections",
		limit);
	return false;
}

static bool join(struct nfsrdma_server_conn *sconn)
{
	struct nfsrdma_peer *peer;
	int err;

	if (is_from_reserved_port(sconn))
		nfsrdma_identity_claim(sconn);
	err = nfsrdma_peer_add_conn(&sconn->conn);
	peer = sconn->conn.peer;
	if (err) {
		nfsrdma_queue_fail_errno(&sconn->queue, "record a client", err);
		return false;
	}
	nfsrdma_ready_start(sconn);
	sconn->admitted = jiffies;
	if (is_allowed(sconn) && has_room(sconn)) {
		sconn->has_reserved_port = is_from_reserved_port(sconn);
		if (sconn->has_reserved_port) {
			count_reserved_port(peer, 1);
			nfsrdma_identity_give_key(sconn);
		}
		set_privilege(sconn);
		sconn->awaits_verdict = !sconn->is_privileged &&
					rule_of(sconn) ==
						NFSRDMA_RESERVED_PORT_AUTO;
	}
	if (sconn->awaits_verdict || nfsrdma_queue_failed(&sconn->queue))
		send_keepalives(peer);
	return !nfsrdma_queue_failed(&sconn->queue);
}

bool nfsrdma_peer_join(struct nfsrdma_server_conn *sconn)
{
	bool has_joined;

	mutex_lock(&sconn->conn.state->lock);
	has_joined = join(sconn);
	mutex_unlock(&sconn->conn.state->lock);
	return has_joined;
}

void nfsrdma_peer_leave(struct nfsrdma_server_conn *sconn)
{
	if (!sconn->conn.peer)
		return;
	nfsrdma_ready_stop(sconn);
	nfsrdma_grant_destroy(sconn);

	mutex_lock(&sconn->conn.state->lock);
	if (sconn->has_reserved_port)
		count_reserved_port(sconn->conn.peer, -1);
	nfsrdma_peer_remove_conn(&sconn->conn);
	mutex_unlock(&sconn->conn.state->lock);
}

void nfsrdma_peer_retune(struct nfsrdma_server_conn *sconn)
{
	if (!sconn->conn.peer || !is_allowed(sconn))
		return;
	set_privilege(sconn);
	nfsrdma_ready_retune(sconn);
}

/* Whether a connection from a reserved port has shown life since @sconn came. */
static bool reserved_port_lives(struct nfsrdma_server_conn *sconn)
{
	struct nfsrdma_server_conn *sibling;

	list_for_each_entry(sibling, &sconn->conn.peer->conns, conn.in_peer)
		if (sibling->has_reserved_port &&
		    time_after_eq(READ_ONCE(sibling->queue.keepalive.heard),
				  sconn->admitted))
			return true;
	return false;
}

void nfsrdma_peer_tick(struct nfsrdma_server_conn *sconn)
{
	if (likely(!READ_ONCE(sconn->awaits_verdict)))
		return;
	mutex_lock(&sconn->conn.state->lock);
	if (sconn->is_privileged || reserved_port_lives(sconn) ||
	    time_after(jiffies, sconn->admitted + VERDICT_TIMEOUT))
		WRITE_ONCE(sconn->awaits_verdict, false);
	else
		send_keepalives(sconn->conn.peer);
	mutex_unlock(&sconn->conn.state->lock);
}
