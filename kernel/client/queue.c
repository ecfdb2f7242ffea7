// SPDX-License-Identifier: GPL-2.0
/* One attempt to connect, step by step as the CM reports, and what it leaves. */

#include <linux/sched/mm.h>
#include <linux/sunrpc/addr.h>

#include "client/call.h"
#include "client/check.h"
#include "client/discovery.h"
#include "client/port.h"

/* Each end sets this for the other. 7 would have the server resend for ever. */
#define RNR_RETRIES 6

/* Attempts that may be blocked in the provider before their path gets no more. */
#define BLOCKED_MAX 16

struct workqueue_struct *nfsrdma_request_wq;

static bool port_is_active(struct nfsrdma_queue *base)
{
	struct ib_port_attr attr;

	/* If the port cannot be asked, let the connection attempt tell. */
	if (ib_query_port(base->device, base->id->port_num, &attr) ||
	    attr.state == IB_PORT_ACTIVE || attr.state == IB_PORT_ACTIVE_DEFER)
		return true;
	if (attr.state == IB_PORT_INIT &&
	    nfsrdma_has_quirk(base, NFSRDMA_QUIRK_PORT_READS_INIT))
		return true;
	nfsrdma_queue_fail(
		base, NFSRDMA_CAUSE_PORT_DOWN,
		"port %u is not active (state %u); check the cable and the subnet manager",
		base->id->port_num, attr.state);
	return false;
}

static void resolve_route(struct nfsrdma_queue *base)
{
	const u64 *settings = base->params.settings.value;
	struct nfsrdma_error error;
	int err;

	if (!nfsrdma_queue_size(base) || !port_is_active(base))
		return;
	if (settings[NFSRDMA_KEY_TOS])
		rdma_set_service_type(base->id, settings[NFSRDMA_KEY_TOS]);
	nfsrdma_queue_set_ack_timeout(base);
	err = rdma_resolve_route(base->id, NFSRDMA_RESOLVE_TIMEOUT_MS);
	if (err) {
		nfsrdma_error_from_route(&error, base->id, err);
		nfsrdma_queue_fail_with(base, &error);
	}
}

static void send_request(struct nfsrdma_queue *base)
{
	const struct nfsrdma_queue_params *params = &base->params;
	u8 data[NFSRDMA_PRIVATE_DATA_SIZE];
	struct rdma_conn_param param = {
		.private_data = data,
		.responder_resources = params->sizing.ird,
		.initiator_depth = params->sizing.ord,
		.retry_count = params->settings.value[NFSRDMA_KEY_RETRY_COUNT],
		.rnr_retry_count = RNR_RETRIES,
	};
	struct nfsrdma_offer offer;
	int err;

	if (!nfsrdma_queue_create_qp(base))
		return;
	nfsrdma_offer_init(&offer, &params->sizing, NFSRDMA_ROLE_CLIENT);
	nfsrdma_discovery_offer(nfsrdma_client_queue_of(base), &offer);
	param.private_data_len = nfsrdma_offer_encode(&offer, data);
	err = nfsrdma_port_connect(base->id, &param);
	if (err)
		nfsrdma_queue_fail_errno(base, "connect", err);
}

/*
 * Closing an attempt waits for rdma_connect() to return. So one that is given up
 * meanwhile is closed only afterwards, instead of by a worker that waits as long.
 */
static void set_requesting(struct nfsrdma_client_queue *queue,
			   bool is_requesting)
{
	spin_lock(&queue->client->lock);
	queue->is_requesting = is_requesting;
	if (queue->reap_after_request)
		queue_work(nfsrdma_request_wq, &queue->reap_work);
	spin_unlock(&queue->client->lock);
}

/*
 * Reclaim must not wait for NFS here, but it may do other I/O: otherwise it would
 * not compact memory, and some drivers need a contiguous megabyte for a queue.
 */
static void request(struct work_struct *work)
{
	struct nfsrdma_client_queue *queue =
		container_of(work, struct nfsrdma_client_queue, request_work);
	unsigned int flags = memalloc_nofs_save();

	if (nfsrdma_queue_get(&queue->base)) {
		set_requesting(queue, true);
		send_request(&queue->base);
		/* After may_block; pairs with take_news_of_attempt(). */
		smp_store_release(&queue->requested, true);
		nfsrdma_client_kick(queue->client);
		set_requesting(queue, false);
		nfsrdma_queue_put(&queue->base);
	}
	memalloc_nofs_restore(flags);
}

/*
 * On iWARP an unanswered request cannot be withdrawn: siw's TCP connect blocks
 * for minutes, and the CM's disconnect waits for the answer. That must hold up
 * neither the CM's one worker, nor any connection's, nor other adapters' requests.
 */
static void queue_request(struct nfsrdma_client_queue *queue)
{
	bool may_block = queue->base.params.adapter.reads_need_mr;

	WRITE_ONCE(queue->may_block, may_block);
	queue_work(may_block ? nfsrdma_request_wq : nfsrdma_wq,
		   &queue->request_work);
}

void nfsrdma_client_queue_free(struct nfsrdma_client_queue *queue)
{
	cancel_work_sync(&queue->request_work);
	nfsrdma_calls_destroy(queue);
	nfsrdma_lists_assign(&queue->lists, NULL);
	kfree(queue->announcement);
	kfree(queue->check);
	kfree(queue);
}

static void reap(struct work_struct *work)
{
	struct nfsrdma_client_queue *queue =
		container_of(work, struct nfsrdma_client_queue, reap_work);
	struct nfsrdma_client *client = queue->client;
	atomic_t *reaping = &client->reaping;

	nfsrdma_queue_close(&queue->base);
	spin_lock(&client->lock);
	list_del(&queue->in_blocked);
	spin_unlock(&client->lock);
	nfsrdma_client_queue_free(queue);
	if (atomic_dec_and_test(reaping))
		wake_up_var(reaping);
}

void nfsrdma_client_queue_discard(struct nfsrdma_client_queue *queue)
{
	struct nfsrdma_client *client = queue->client;

	nfsrdma_queue_fail(&queue->base, NFSRDMA_CAUSE_ADMIN,
			   "attempt given up");
	atomic_inc(&client->reaping);
	if (!READ_ONCE(queue->may_block) || READ_ONCE(queue->base.connected)) {
		reap(&queue->reap_work);
		return;
	}
	spin_lock(&client->lock);
	list_add(&queue->in_blocked, &client->blocked);
	queue->reap_after_request = queue->is_requesting;
	if (!queue->reap_after_request)
		queue_work(nfsrdma_request_wq, &queue->reap_work);
	spin_unlock(&client->lock);
}

static bool path_is_blocked(const struct nfsrdma_client_queue *queue)
{
	struct nfsrdma_client *client = queue->client;
	const struct nfsrdma_client_queue *other;
	unsigned int count = 0;

	spin_lock(&client->lock);
	list_for_each_entry(other, &client->blocked, in_blocked)
		count += !memcmp(&other->path, &queue->path,
				 sizeof(queue->path));
	spin_unlock(&client->lock);
	return count >= BLOCKED_MAX;
}

static void take_answer(struct nfsrdma_client_queue *queue,
			const struct rdma_conn_param *param)
{
	struct nfsrdma_queue *base = &queue->base;
	struct nfsrdma_queue_params *params = &base->params;
	u32 peer_ord = param->responder_resources;
	u32 peer_ird = param->initiator_depth;

	/* The iWARP CM reports this end's ird as the initiator depth. */
	if (params->adapter.reads_need_mr)
		swap(peer_ird, peer_ord);

	WRITE_ONCE(base->connected, true);
	nfsrdma_address_set(&params->local, &base->id->route.addr.src_addr);
	queue->server_gave_sizes =
		nfsrdma_offer_decode(&params->peer_offer, param->private_data,
				     param->private_data_len);
	if (nfsrdma_negotiate(&params->negotiated, &params->sizing,
			      NFSRDMA_ROLE_CLIENT, &params->peer_offer,
			      peer_ird, peer_ord)) {
		nfsrdma_queue_fail(
			base, NFSRDMA_CAUSE_PAYLOAD_TOO_SMALL,
			"an inline size of %u cannot carry 1 KiB of data without chunks; raise inline at both ends",
			min(params->negotiated.inline_send,
			    params->negotiated.inline_recv));
		return;
	}
	/* The parameters first; pairs with take_news_of_attempt(). */
	smp_store_release(&queue->established, true);
	nfsrdma_client_kick(queue->client);
}

static void queue_cm_event(struct nfsrdma_queue *base,
			   struct rdma_cm_event *event)
{
	if (event->event == RDMA_CM_EVENT_ADDR_RESOLVED)
		resolve_route(base);
	else if (event->event == RDMA_CM_EVENT_ROUTE_RESOLVED)
		queue_request(nfsrdma_client_queue_of(base));
	else if (event->event == RDMA_CM_EVENT_ESTABLISHED)
		take_answer(nfsrdma_client_queue_of(base), &event->param.conn);
}

static void queue_slots_freed(struct nfsrdma_queue *base)
{
	nfsrdma_check_slots_freed(nfsrdma_client_queue_of(base));
	nfsrdma_client_released(nfsrdma_client_queue_of(base)->client);
}

static unsigned int queue_in_flight(struct nfsrdma_queue *base)
{
	return READ_ONCE(nfsrdma_client_queue_of(base)->in_flight);
}

static bool queue_tick(struct nfsrdma_queue *base)
{
	nfsrdma_calls_check(nfsrdma_client_queue_of(base));
	return false;
}

static void queue_failed(struct nfsrdma_queue *base)
{
	nfsrdma_client_kick(nfsrdma_client_queue_of(base)->client);
}

static void queue_destroyed(struct nfsrdma_queue *base)
{
	nfsrdma_regions_destroy(nfsrdma_client_queue_of(base));
}

static const struct nfsrdma_queue_ops queue_ops = {
	.buffer_size = sizeof(struct nfsrdma_buffer),
	.cm_event = queue_cm_event,
	.receive = nfsrdma_reply_receive,
	.slots_freed = queue_slots_freed,
	.in_flight = queue_in_flight,
	.tick = queue_tick,
	.failed = queue_failed,
	.destroyed = queue_destroyed,
};

static void resolve_address(struct nfsrdma_queue *base)
{
	struct nfsrdma_queue_params *params = &base->params;
	union nfsrdma_address local = params->local, peer = params->peer;
	struct nfsrdma_error error;
	struct rdma_cm_id *id;
	int err;

	id = rdma_create_id(base->conn->net, nfsrdma_queue_cm_handler, base,
			    RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(id)) {
		nfsrdma_queue_fail_errno(base, "create a connection id",
					 PTR_ERR(id));
		return;
	}
	base->id = id;
	err = nfsrdma_port_resolve(id, &local, &peer,
				   NFSRDMA_RESOLVE_TIMEOUT_MS);
	if (err) {
		nfsrdma_error_from_address(&error, err);
		nfsrdma_queue_fail_with(base, &error);
	}
}

struct nfsrdma_client_queue *
nfsrdma_client_queue_alloc(struct nfsrdma_client *client)
{
	struct nfsrdma_client_queue *queue = kzalloc(sizeof(*queue), GFP_NOIO);

	if (!queue)
		return NULL;
	nfsrdma_queue_init(&queue->base, &client->conn, &queue_ops);
	queue->base.params.settings = client->next_settings;
	nfsrdma_lists_assign(&queue->lists, &client->next_lists);
	queue->base.params.epoch = client->next_epoch;
	queue->client = client;
	INIT_WORK(&queue->request_work, request);
	INIT_WORK(&queue->reap_work, reap);
	INIT_LIST_HEAD(&queue->in_blocked);
	INIT_LIST_HEAD(&queue->calls);
	INIT_LIST_HEAD(&queue->spare_calls);
	INIT_LIST_HEAD(&queue->spare_regions);
	INIT_LIST_HEAD(&queue->all_regions);
	queue->grant = 1;
	queue->last_sent = jiffies;
	queue->serial = ++client->serial;
	return queue;
}

void nfsrdma_client_queue_aim(struct nfsrdma_client_queue *queue,
			      const struct nfsrdma_queue_state *state)
{
	struct nfsrdma_queue_params *params = &queue->base.params;

	queue->path = state->path;
	queue->claim = state->claim;
	nfsrdma_path_addresses(&queue->path, &params->local, &params->peer);
	rpc_set_port(&params->peer.sa, queue->client->port);
}

void nfsrdma_client_queue_start(struct nfsrdma_client_queue *queue)
{
	if (path_is_blocked(queue))
		nfsrdma_queue_fail(
			&queue->base, NFSRDMA_CAUSE_RDMA_BLOCKED,
			"%u connection requests are still unanswered; is the server up, and does the fabric pass RDMA?",
			BLOCKED_MAX);
	else
		resolve_address(&queue->base);
}

/* Allocate all that one RPC needs, so that memory pressure cannot stop I/O. */
bool nfsrdma_client_queue_prepare(struct nfsrdma_client_queue *queue)
{
	struct nfsrdma_queue *base = &queue->base;
	const struct nfsrdma_queue_params *params = &base->params;
	/*
	 * A Linux server sends what it must when no chunk is offered, fit or
	 * not. One that ignores private data may go by a size of its own.
	 */
	u32 recv_size = params->sizing.memreg == NFSRDMA_MEMREG_INLINE ||
					!queue->server_gave_sizes ?
				params->sizing.inline_size :
				params->negotiated.inline_recv;
	struct nfsrdma_client_call *call;
	int err;

	err = nfsrdma_regions_create(queue);
	if (err) {
		nfsrdma_queue_fail_errno(base, "allocate memory regions", err);
		return false;
	}
	if (!nfsrdma_queue_create_buffers(base, recv_size,
					  NFSRDMA_BACKCHANNEL_CREDITS))
		return false;
	call = nfsrdma_call_alloc(queue);
	if (!call) {
		nfsrdma_queue_fail_errno(base, "allocate message buffers",
					 -ENOMEM);
		return false;
	}
	nfsrdma_call_discard(queue, call);
	return true;
}

struct nfsrdma_client_queue *
nfsrdma_client_queue_get(struct nfsrdma_client *client)
{
	struct nfsrdma_client_queue *queue;

	spin_lock(&client->lock);
	queue = client->queue;
	if (!queue)
		queue = ERR_PTR(-ENOTCONN);
	else if (!nfsrdma_queue_get(&queue->base))
		queue = ERR_PTR(-EAGAIN);
	spin_unlock(&client->lock);
	return queue;
}
