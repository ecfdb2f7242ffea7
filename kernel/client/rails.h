/* SPDX-License-Identifier: GPL-2.0 */
/* The two things that keep a call off a connection that has a credit for it. */
#ifndef NFSRDMA_CLIENT_RAILS_H
#define NFSRDMA_CLIENT_RAILS_H

#include "client/client.h"
#include "compat/nfs_private.h"

enum nfsrdma_clearance {
	NFSRDMA_CLEARED,
	NFSRDMA_AWAITS_WORKER, /* and so does every other call */
	NFSRDMA_IN_DOUBT, /* other calls may pass it */
};

enum nfsrdma_clearance nfsrdma_clear_slowly(struct nfsrdma_client_queue *queue,
					    struct rpc_rqst *rqst,
					    enum nfsrdma_nfs_call kind);

/* For the sender, before each try to send @rqst. */
static inline enum nfsrdma_clearance
nfsrdma_clear_call(struct nfsrdma_client_queue *queue, struct rpc_rqst *rqst)
{
	enum nfsrdma_nfs_call kind = nfsrdma_nfs_call(rqst->rq_task);

	if (likely(kind == NFSRDMA_NFS_OTHER && !queue->depends_on_check))
		return NFSRDMA_CLEARED;
	return nfsrdma_clear_slowly(queue, rqst, kind);
}

/* The address that a call in doubt waits for, or none. Takes the client's lock. */
struct nfsrdma_ip nfsrdma_awaited_source(struct nfsrdma_client *client);

#endif /* NFSRDMA_CLIENT_RAILS_H */
