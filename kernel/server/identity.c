// SPDX-License-Identifier: GPL-2.0
/*
 * One client, one identity. A client's kernel that connects from an address gets
 * that address's key. With the key it can connect from any other address, and
 * count as the first for exports, the reply cache and its share.
 *
 * Both need a reserved port, so that an ordinary user can neither get a key nor
 * use one. The key changes when another nfsrdma client, or the same after a
 * reboot, connects from the address, so that an earlier owner loses it.
 */

#include <linux/random.h>

#include "core/proof.h"
#include "server/identity.h"

static u64 proof_for(const struct nfsrdma_server_conn *sconn,
		     const struct nfsrdma_peer *peer, enum nfsrdma_role prover)
{
	const struct nfsrdma_queue_params *params = &sconn->queue.params;

	return nfsrdma_proof(peer->key, prover, &params->peer, &params->local);
}

void nfsrdma_identity_claim(struct nfsrdma_server_conn *sconn)
{
	const struct nfsrdma_queue_params *params = &sconn->queue.params;
	const struct nfsrdma_offer *offer = &params->peer_offer;
	struct nfsrdma_ip claim = { .length =
					    nfsrdma_ip_of(&params->peer).length };
	union nfsrdma_address address;
	const struct nfsrdma_peer *peer;

	if (!offer->has_claim || !offer->has_proof)
		return;
	memcpy(claim.bytes, offer->claim, claim.length);
	nfsrdma_address_set_ip(&address, &claim);
	peer = nfsrdma_peer_find(sconn->conn.state, &address);
	if (!peer || !peer->key_holder ||
	    offer->proof != proof_for(sconn, peer, NFSRDMA_ROLE_CLIENT))
		return;
	nfsrdma_conn_identify(&sconn->conn, &address);
	sconn->answer.has_proof = true;
	sconn->answer.proof = proof_for(sconn, peer, NFSRDMA_ROLE_SERVER);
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
	if (!holder || sconn->answer.has_proof || nfsrdma_ip_of(&params->peer).scope)
		return;
	if (peer->key_holder != holder)
		change_key(peer, holder);
	sconn->answer.has_key = true;
	memcpy(sconn->answer.key, peer->key, sizeof(peer->key));
}
