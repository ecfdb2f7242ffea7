/* SPDX-License-Identifier: GPL-2.0 */
/* The connection requests that a listener has yet to answer. */
#ifndef NFSRDMA_SERVER_REQUEST_H
#define NFSRDMA_SERVER_REQUEST_H

#include "server/server.h"

/* It owns its cm_id until the id's handler is changed. */
struct nfsrdma_request {
	struct list_head node;
	struct nfsrdma_requests *requests;
	struct rdma_cm_id *id;
	unsigned long arrived;
	bool is_patient; /* its client does not withdraw it for being slow */
	bool is_withdrawn; /* changed under the lock and the id's handler lock */
	struct rdma_conn_param param;
	u8 private_data[U8_MAX];
};

struct nfsrdma_requests {
	/* Runs in a worker, one request at a time. Returns whether it took the id. */
	bool (*answer)(struct nfsrdma_requests *requests,
		       struct nfsrdma_request *request);
	struct work_struct work;
	bool took_newest; /* the worker's */

	spinlock_t lock; /* guards the rest */
	struct list_head waiting; /* oldest first */
	struct list_head withdrawn;
	unsigned int count; /* of both */
	bool is_stopping;
};

void nfsrdma_requests_init(struct nfsrdma_requests *requests,
			   bool (*answer)(struct nfsrdma_requests *requests,
					  struct nfsrdma_request *request));
/* Our own client reads @cause from the reject; others ignore it. */
void nfsrdma_request_reject(struct rdma_cm_id *id, enum nfsrdma_cause cause);
/* For the listener's CM handler, which returns the result. */
int nfsrdma_requests_add(struct nfsrdma_requests *requests,
			 struct rdma_cm_id *id,
			 const struct rdma_conn_param *param);
/* Reject all that are left, once no more can be added. Sleeps. */
void nfsrdma_requests_stop(struct nfsrdma_requests *requests);

#endif /* NFSRDMA_SERVER_REQUEST_H */
