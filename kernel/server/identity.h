/* SPDX-License-Identifier: GPL-2.0 */
/* The keys and proofs by which all rails of a client count as one peer. */
#ifndef NFSRDMA_SERVER_IDENTITY_H
#define NFSRDMA_SERVER_IDENTITY_H

#include "server/server.h"

/*
 * For a connection from a reserved port, under the namespace's lock: the first
 * before it has a peer, the second once it is admitted. Each leaves its part of the
 * accept's private data in sconn->answer. A claim that is not proved is ignored.
 */
void nfsrdma_identity_claim(struct nfsrdma_server_conn *sconn);
void nfsrdma_identity_give_key(struct nfsrdma_server_conn *sconn);

/* For the queue's timer. */
void nfsrdma_identity_tick(struct nfsrdma_server_conn *sconn);

#endif /* NFSRDMA_SERVER_IDENTITY_H */
