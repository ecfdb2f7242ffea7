// SPDX-License-Identifier: GPL-2.0
/*
 * Telling a client the server's addresses, when it connects and when they change.
 * The message lands in a receive that the client keeps for callbacks: it has two,
 * and this server uses one.
 */

#include <linux/jhash.h>
#include <linux/sunrpc/addr.h>
#include <net/ipv6.h>
#include <nfsrdma/announcement.h>

#include "server/server.h"

static_assert(NFSRDMA_BACKCHANNEL_CREDITS >= 2);
static_assert(NFSRDMA_ANNOUNCEMENT_SIZE(NFSRDMA_MAX_ANNOUNCED) <=
	      NFSRDMA_INLINE_MIN);

struct draft {
	struct nfsrdma_server_conn *sconn;
	bool wants_secondaries;
	struct nfsrdma_announcement announcement;
};

static bool is_wildcard(const union nfsrdma_address *address)
{
	return address->sa.sa_family == AF_INET ?
		       !address->in4.sin_addr.s_addr :
		       ipv6_addr_any(&address->in6.sin6_addr);
}

/* Whether nfsd listens at @ip, on the port and family that @local has. */
static bool is_listened_at(struct nfsrdma_net *state,
			   const struct nfsrdma_ip *ip,
			   const union nfsrdma_address *local)
{
	const struct nfsrdma_listening *listening;
	union nfsrdma_address address;

	lockdep_assert_held(&state->lock);
	nfsrdma_address_set_ip(&address, ip);
	if (address.sa.sa_family != local->sa.sa_family)
		return false;
	list_for_each_entry(listening, &state->listeners, node)
		if (listening->local.sa.sa_family == local->sa.sa_family &&
		    rpc_get_port(&listening->local.sa) ==
			    rpc_get_port(&local->sa) &&
		    (is_wildcard(&listening->local) ||
		     rpc_cmp_addr(&listening->local.sa, &address.sa)))
			return true;
	return false;
}

static bool is_withheld(const struct nfsrdma_addr_list *list,
			const struct nfsrdma_own_address *own)
{
	unsigned int i;

	for (i = 0; list && i < list->count; i++)
		if (nfsrdma_addr_matches(&list->entries[i], own))
			return true;
	return false;
}

static void add_address(const struct nfsrdma_own_address *own, void *context)
{
	struct draft *draft = context;
	struct nfsrdma_announcement *announcement = &draft->announcement;
	struct nfsrdma_conn *conn = &draft->sconn->conn;

	if (own->port && own->is_secondary == draft->wants_secondaries &&
	    announcement->count < NFSRDMA_MAX_ANNOUNCED &&
	    is_listened_at(conn->state, &own->ip,
			   &draft->sconn->queue.params.local) &&
	    !is_withheld(conn->lists.of[NFSRDMA_WITHHELD_ADDRS], own))
		announcement->list[announcement->count++] =
			(struct nfsrdma_announced){ own->ip, own->port->info };
}

/* Secondary addresses come last. They are often service addresses, which move. */
static void fill(struct draft *draft)
{
	struct nfsrdma_net *state = draft->sconn->conn.state;

	mutex_lock(&state->lock);
	nfsrdma_ports_walk(&state->ports, add_address, draft);
	draft->wants_secondaries = true;
	nfsrdma_ports_walk(&state->ports, add_address, draft);
	mutex_unlock(&state->lock);
}

static bool post(struct nfsrdma_queue *queue,
		 const struct nfsrdma_announcement *announcement)
{
	struct nfsrdma_send send;

	if (!nfsrdma_send_take(queue, &send, 1,
			       NFSRDMA_ANNOUNCEMENT_SIZE(announcement->count), 0))
		return false;
	nfsrdma_announcement_encode(announcement, nfsrdma_send_header(&send));
	nfsrdma_sendq_post(queue, &send.wr, &send, NULL);
	return true;
}

/* False if memory or the send queue is short. */
static bool announce(struct nfsrdma_server_conn *sconn)
{
	struct draft *draft = kzalloc(sizeof(*draft), GFP_KERNEL);
	bool is_done;
	u32 digest;

	if (!draft)
		return false;
	draft->sconn = sconn;
	fill(draft);
	digest = jhash(&draft->announcement, sizeof(draft->announcement), 0);
	is_done = (sconn->has_announced && digest == sconn->announced_digest) ||
		  post(&sconn->queue, &draft->announcement);
	if (is_done) {
		sconn->has_announced = true;
		sconn->announced_digest = digest;
	}
	kfree(draft);
	return is_done;
}

bool nfsrdma_announce_tick(struct nfsrdma_server_conn *sconn)
{
	struct nfsrdma_ports *ports = &sconn->conn.state->ports;
	int epoch = atomic_read(&ports->epoch);

	if (!sconn->queue.params.peer_offer.takes_announcements ||
	    !(sconn->answer.has_key || sconn->answer.has_proof))
		return false;
	if (!nfsrdma_ports_want(ports))
		return true;
	/* Until its first call, a client may have no receive posted. */
	if (!READ_ONCE(sconn->queue.keepalive.has_received) ||
	    (sconn->has_announced && epoch == sconn->announced_epoch))
		return false;
	if (!announce(sconn))
		return true;
	sconn->announced_epoch = epoch;
	return false;
}
