/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A peer is a client address with all its connections to this server, those by its
 * other rails included. It stays after the last of them, for its totals and its
 * key, until too many others have gone since.
 */
#ifndef NFSRDMA_CORE_PEER_H
#define NFSRDMA_CORE_PEER_H

#include "core/control/conn.h"
#include "logic/share.h"

struct nfsrdma_peer {
	union nfsrdma_address address; /* with port 0 */

	/* Under the namespace's lock. */
	struct rb_node by_address;
	u32 id;
	struct list_head in_past;
	struct list_head conns;
	unsigned int conn_count;
	unsigned int reserved_count; /* of those from a reserved port */
	unsigned long last_asked; /* when its connections were sent keepalives */
	u64 closed_totals[NFSRDMA_COUNTER_COUNT];
	u64 key[2]; /* see server/identity.c */
	u64 key_holder; /* the instance id of the client that has it, or 0 */

	/* The server module's. */
	struct nfsrdma_share_peer share; /* under its scheduler's lock */
	atomic_long_t granted_bytes; /* see server/grant.c */
};

void nfsrdma_peers_init(struct nfsrdma_peers *peers);
void nfsrdma_peers_destroy(struct nfsrdma_peers *peers);

bool nfsrdma_peer_is_allowed(struct net *net, const struct rdma_cm_id *id);
struct nfsrdma_peer *nfsrdma_peer_find(struct nfsrdma_net *state,
				       const union nfsrdma_address *address);
int nfsrdma_peer_add_conn(struct nfsrdma_conn *conn);
void nfsrdma_peer_remove_conn(struct nfsrdma_conn *conn);

#endif /* NFSRDMA_CORE_PEER_H */
