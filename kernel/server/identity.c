// SPDX-License-Identifier: GPL-2.0
/*
 * One client, one identity. A client's kernel that connects from an address gets
 * that address's key. With the key it can connect from any other address, and
 * count as the first for exports, the reply cache and its share.
 *
 * Both need a reserved port, so that an ordinary user can neither get a key nor
 * use one. The key changes when another nfsrdma client, or the same after a
 * reboot, connects from the address, so that an earlier owner loses it.
 *
 * A key is also for the server address that it was given at. That may be a service
 * address, which a cluster moves to another server, and the rails must follow it.
 * So a claim holds only while this host has that address, and nfsd is told that the
 * rail came by it, which makes nfsd close the rail when the address goes.
 */

#include <linux/random.h>
#include <linux/sunrpc/addr.h>

#include "core/proof.h"
#include "server/identity.h"

struct search {
	struct nfsrdma_server_conn *sconn;
	const struct nfsrdma_peer *peer;
};

static void make_key(const struct nfsrdma_peer *peer,
		     const union nfsrdma_address *service, u64 *key)
{
	key[0] = nfsrdma_proof(peer->key, 0, &peer->address, service);
	key[1] = nfsrdma_proof(peer->key, 1, &peer->address, service);
}

/* The claim has no room to say which address its key is for. */
static void try_address(const struct nfsrdma_own_address *own, void *context)
{
	const struct search *search = context;
	struct nfsrdma_server_conn *sconn = search->sconn;
	const struct nfsrdma_queue_params *params = &sconn->queue.params;
	union nfsrdma_address service;
	u64 key[2];

	nfsrdma_address_set_ip(&service, &own->ip);
	make_key(search->peer, &service, key);
	if (params->peer_offer.proof != nfsrdma_proof(key, NFSRDMA_ROLE_CLIENT,
						      &params->peer,
						      &params->local))
		return;
	rpc_set_port(&service.sa, rpc_get_port(&params->local.sa));
	sconn->service = service;
	sconn->answer.has_proof = true;
	sconn->answer.proof = nfsrdma_proof(key, NFSRDMA_ROLE_SERVER,
					    &params->peer, &params->local);
}

void nfsrdma_identity_claim(struct nfsrdma_server_conn *sconn)
{
	const struct nfsrdma_queue_params *params = &sconn->queue.params;
	const struct nfsrdma_offer *offer = &params->peer_offer;
	struct nfsrdma_ip claim = { nfsrdma_ip_of(&params->peer).length };
	struct nfsrdma_net *state = sconn->conn.state;
	struct search search = { sconn };
	union nfsrdma_address address;

	if (!offer->has_claim || !offer->has_proof)
		return;
	memcpy(claim.bytes, offer->claim, claim.length);
	nfsrdma_address_set_ip(&address, &claim);
	search.peer = nfsrdma_peer_find(state, &address);
	if (search.peer && search.peer->key_holder)
		nfsrdma_ports_walk(&state->ports, try_address, &search);
	if (sconn->answer.has_proof)
		nfsrdma_conn_identify(&sconn->conn, &address);
}

static void look_for_service(const struct nfsrdma_own_address *own,
			     void *context)
{
	struct nfsrdma_ip *missing = context;

	if (nfsrdma_same_ip(&own->ip, missing))
		missing->length = 0;
}

/* nfsd closes the rails of an address that goes, but only those that it has accepted. */
void nfsrdma_identity_tick(struct nfsrdma_server_conn *sconn)
{
	struct nfsrdma_ip missing;

	if (!sconn->answer.has_proof)
		return;
	missing = nfsrdma_ip_of(&sconn->service);
	nfsrdma_ports_walk(&sconn->conn.state->ports, look_for_service,
			   &missing);
	if (missing.length)
		nfsrdma_queue_fail(
			&sconn->queue, NFSRDMA_CAUSE_ADMIN,
			"closed, since the mounted address %pISc has gone",
			&sconn->service);
}

static void change_key(struct nfsrdma_peer *peer, u64 holder)
{
	struct nfsrdma_server_conn *other;

	list_for_each_entry(other, &peer->conns, conn.in_peer)
		if (other->answer.has_proof)
			nfsrdma_queue_fail(
				&other->queue, NFSRDMA_CAUSE_ADMIN,
				"closed, since the client at %pISc has restarted or been replaced",
				&peer->address);
	peer->key_holder = holder;
	get_random_bytes(peer->key, sizeof(peer->key));
}

void nfsrdma_identity_give_key(struct nfsrdma_server_conn *sconn)
{
	const struct nfsrdma_queue_params *params = &sconn->queue.params;
	struct nfsrdma_peer *peer = sconn->conn.peer;
	u64 holder = params->peer_offer.instance;

	/* A link-local address can stand for a different host on each link. */
	if (!holder || sconn->answer.has_proof ||
	    nfsrdma_ip_of(&params->peer).scope)
		return;
	if (peer->key_holder != holder)
		change_key(peer, holder);
	sconn->answer.has_key = true;
	make_key(peer, &params->local, sconn->answer.key);
}
