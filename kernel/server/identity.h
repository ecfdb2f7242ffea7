/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For a connection from a reserved port, under the namespace's lock. Each
 * leaves its part of the accept's private data in sconn->answer.
 */
#ifndef NFSRDMA_SERVER_IDENTITY_H
#define NFSRDMA_SERVER_IDENTITY_H

#include "server/server.h"

/* Before it has a peer. A claim that is not proved is ignored. */
void nfsrdma_identity_claim(struct nfsrdma_server_conn *sconn);
/* Once it is admitted. */
void nfsrdma_identity_give_key(struct nfsrdma_server_conn *sconn);

#endif /* NFSRDMA_SERVER_IDENTITY_H */
