// SPDX-License-Identifier: GPL-2.0
/* Answering a connection request. */

#include <linux/module.h>
#include <linux/sunrpc/addr.h>

#include "server/request.h"

/*
 * Each end sets this for the other. A pool may have no receive for a message that
 * its client had a credit for, so that client must resend until it has.
 */
#define RNR_RETRIES 6
#define RNR_RETRIES_ENDLESS 7

static bool has_memory(struct nfsrdma_queue *queue)
{
	if (!nfsrdma_conn_pressed(queue->conn, NFSRDMA_PRESSURE_REFUSE))
		return true;
	nfsrdma_queue_fail(
		queue, NFSRDMA_CAUSE_MEMORY_LIMIT,
		"connections already use the %lu KiB allowed; raise memory-limit",
		READ_ONCE(queue->conn->state->server_memory_limit) / SZ_1K);
	return false;
}

static bool negotiate(struct nfsrdma_queue *queue,
		      const struct rdma_conn_param *request)
{
	struct nfsrdma_queue_params *params = &queue->params;

	/* The CM has already turned the client's two depths into this end's. */
	if (!nfsrdma_negotiate(&params->negotiated, &params->sizing,
			       NFSRDMA_ROLE_SERVER, &params->peer_offer,
			       request->initiator_depth,
			       request->responder_resources))
		return true;
	nfsrdma_queue_fail(
		queue, NFSRDMA_CAUSE_NO_READ_RESOURCES,
		"the client offers no responder resources, and a server must be able to RDMA Read");
	return false;
}

static bool create_resources(struct nfsrdma_server_conn *sconn)
{
	struct nfsrdma_queue *queue = &sconn->queue;
	struct nfsrdma_queue_params *params = &queue->params;
	u32 recv_size = params->negotiated.inline_recv;

	/* Now that the size is known, receives need no more entries than this. */
	params->sizing.recv_sge = min_t(u32, params->sizing.recv_sge,
					DIV_ROUND_UP(recv_size, PAGE_SIZE));
	if (params->settings.value[NFSRDMA_KEY_SHARED_RECEIVES])
		nfsrdma_queue_join_pool(queue, recv_size);
	nfsrdma_queue_set_ack_timeout(queue);
	if (!nfsrdma_queue_create_qp(queue))
		return false;
	sconn->grant = min_t(u32, params->sizing.credits, NFSRDMA_FIRST_GRANT);
	sconn->grant_limiter = NFSRDMA_LIMITER_DEMAND;
	return nfsrdma_queue_create_buffers(
		queue, recv_size, sconn->grant + NFSRDMA_SPARE_RECEIVES);
}

static bool send_accept(struct nfsrdma_server_conn *sconn)
{
	struct nfsrdma_queue *queue = &sconn->queue;
	u8 data[NFSRDMA_PRIVATE_DATA_SIZE];
	struct rdma_conn_param param = {
		.private_data = data,
		.responder_resources = queue->params.negotiated.ird,
		.initiator_depth = queue->params.negotiated.ord,
		.rnr_retry_count = queue->pool ? RNR_RETRIES_ENDLESS :
						 RNR_RETRIES,
	};
	struct nfsrdma_offer offer;
	int err;

	nfsrdma_offer_init(&offer, &queue->params.sizing, NFSRDMA_ROLE_SERVER);
	offer.instance = queue->conn->state->instance;
	offer.has_key = sconn->answer.has_key;
	offer.has_proof = sconn->answer.has_proof;
	memcpy(offer.key, sconn->answer.key, sizeof(offer.key));
	offer.proof = sconn->answer.proof;
	param.private_data_len = nfsrdma_offer_encode(&offer, data);
	err = rdma_accept(queue->id, &param);
	if (err)
		nfsrdma_queue_fail_errno(queue, "accept a connection", err);
	return !err;
}

static void set_addresses(struct nfsrdma_server_conn *sconn)
{
	const union nfsrdma_address *local = sconn->answer.has_proof ?
						     &sconn->service :
						     &sconn->queue.params.local;
	union nfsrdma_address peer = sconn->conn.target;

	/*
	 * The reply cache matches a retransmission by address and port, and the
	 * CM gives a client a new port whenever it reconnects.
	 */
	rpc_set_port(&peer.sa, 0);
	svc_xprt_set_remote(&sconn->xprt, &peer.sa,
			    nfsrdma_sockaddr_size(&peer.sa));
	svc_xprt_set_local(&sconn->xprt, &local->sa,
			   nfsrdma_sockaddr_size(&local->sa));
}

/* The id's events wait meanwhile, and then go to the queue. */
struct nfsrdma_server_conn *
nfsrdma_server_conn_accept(struct svc_xprt *listener,
			   struct nfsrdma_request *request, bool backlog_full)
{
	struct rdma_cm_id *id = request->id;
	struct sockaddr *peer = (struct sockaddr *)&id->route.addr.dst_addr;
	struct nfsrdma_server_conn *sconn = NULL;
	struct nfsrdma_queue *queue;
	bool ready;

	rdma_lock_handler(id);
	if (!request->is_withdrawn)
		sconn = nfsrdma_server_conn_alloc(listener, peer);
	if (!sconn) {
		rdma_unlock_handler(id);
		return ERR_PTR(-ECONNABORTED);
	}
	queue = &sconn->queue;
	nfsrdma_address_set(&queue->params.peer, peer);
	nfsrdma_offer_decode(&queue->params.peer_offer,
			     request->param.private_data,
			     request->param.private_data_len);

	/* This reference keeps the worker from closing until we are done. */
	nfsrdma_queue_get_unless_closed(queue);
	queue->id = id;
	id->context = queue;
	id->event_handler = nfsrdma_queue_cm_handler;

	ready = nfsrdma_queue_size(queue);
	if (ready && backlog_full) {
		nfsrdma_queue_fail(
			queue, NFSRDMA_CAUSE_MEMORY_LIMIT,
			"too many connections are waiting for an nfsd thread");
		ready = false;
	}
	ready = ready && has_memory(queue) && nfsrdma_peer_join(sconn) &&
		negotiate(queue, &request->param) && create_resources(sconn) &&
		!nfsrdma_queue_failed(queue);
	set_addresses(sconn);

	if (!ready)
		nfsrdma_request_reject(id, queue->error.cause);
	else
		ready = send_accept(sconn);
	if (ready)
		nfsrdma_queue_open(queue);
	else
		__module_get(THIS_MODULE); /* until the worker has freed it */
	rdma_unlock_handler(id);
	nfsrdma_queue_put(queue);
	return ready ? sconn : NULL;
}
