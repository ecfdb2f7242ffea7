// SPDX-License-Identifier: GPL-2.0
/* The list of the server's addresses that one client gets. */

#include <linux/jhash.h>
#include <linux/sunrpc/addr.h>
#include <net/ipv6.h>

#include "server/announce.h"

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

/*
 * Secondary addresses come last. They are often service addresses, which move.
 * Returns false if nfsd is stopping. It closes its listeners first, and a client
 * that then got an empty list would have no rail left to find the restarted server by.
 */
static bool fill(struct draft *draft)
{
	const union nfsrdma_address *local = &draft->sconn->queue.params.local;
	struct nfsrdma_net *state = draft->sconn->conn.state;
	struct nfsrdma_ip ip = nfsrdma_ip_of(local);
	bool is_listening;

	mutex_lock(&state->lock);
	is_listening = is_listened_at(state, &ip, local);
	nfsrdma_ports_walk(&state->ports, add_address, draft);
	draft->wants_secondaries = true;
	nfsrdma_ports_walk(&state->ports, add_address, draft);
	mutex_unlock(&state->lock);
	return is_listening;
}

bool nfsrdma_announcement_is_due(struct nfsrdma_server_conn *sconn)
{
	struct nfsrdma_ports *ports = &sconn->conn.state->ports;

	if (!sconn->queue.params.peer_offer.takes_announcements ||
	    !(sconn->answer.has_key || sconn->answer.has_proof))
		return false;
	nfsrdma_ports_want(ports);
	return !sconn->has_announced ||
	       sconn->announced_epoch != atomic_read(&ports->epoch);
}

void nfsrdma_announce(struct nfsrdma_server_conn *sconn,
		      bool (*post)(struct nfsrdma_server_conn *sconn,
				   const struct nfsrdma_announcement *list))
{
	struct nfsrdma_ports *ports = &sconn->conn.state->ports;
	int epoch = atomic_read_acquire(&ports->epoch);
	struct draft *draft;
	bool is_listening;
	u32 digest;

	if (!nfsrdma_ports_want(ports))
		return;
	draft = kzalloc(sizeof(*draft), GFP_KERNEL);
	if (!draft)
		return;
	draft->sconn = sconn;
	is_listening = fill(draft);
	digest = jhash(&draft->announcement, sizeof(draft->announcement), 0);
	if (!is_listening) {
		sconn->announced_epoch = epoch;
	} else if ((sconn->has_announced &&
		    digest == sconn->announced_digest) ||
		   post(sconn, &draft->announcement)) {
		sconn->has_announced = true;
		sconn->announced_digest = digest;
		sconn->announced_epoch = epoch;
	}
	kfree(draft);
}
