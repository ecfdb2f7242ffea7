// SPDX-License-Identifier: GPL-2.0
/* Fitting a queue to its adapter, and creating its RDMA resources. */

#include <nfsrdma/values.h>

#include "core/rdma/pool.h"
#include "core/rdma/queue.h"
#include "core/rdma/quirks.h"

/* An estimate of the driver's memory, which it does not report. */
#define QUEUE_ENTRY_BYTES 64

/* Enough for most calls and replies that carry no data. */
#define INLINE_SEND_MAX 256

/* Room for them enlarges each entry, and mlx5 would refuse a deeper queue of those. */
#define INLINE_SEND_DEPTH_MAX 4096

static u32 at_least_zero(int limit)
{
	return max(limit, 0);
}

static void describe_adapter(struct nfsrdma_queue *queue)
{
	const struct ib_device_attr *attrs = &queue->device->attrs;
	bool has_frwr = attrs->device_cap_flags & IB_DEVICE_MEM_MGT_EXTENSIONS;

	queue->params.adapter = (struct nfsrdma_adapter){
		.page_size = PAGE_SIZE,
		.max_qp_wr = at_least_zero(attrs->max_qp_wr),
		.max_cqe = at_least_zero(attrs->max_cqe),
		.max_send_sge = at_least_zero(attrs->max_send_sge),
		.max_recv_sge = at_least_zero(attrs->max_recv_sge),
		.max_sge_rd = at_least_zero(attrs->max_sge_rd),
		.max_mr = at_least_zero(attrs->max_mr),
		.max_mr_pages = has_frwr ? attrs->max_fast_reg_page_list_len :
					   0,
		.max_ird = at_least_zero(attrs->max_qp_rd_atom),
		.max_ord = at_least_zero(attrs->max_qp_init_rd_atom),
		.reads_need_mr =
			rdma_protocol_iwarp(queue->device, queue->id->port_num),
		.reads_may_use_mr = attrs->max_sgl_rd,
		.may_bounce = !ib_uses_virt_dma(queue->device),
		.is_crowded = queue->params.adapter.is_crowded,
		.quirks = nfsrdma_quirks_of(queue->id),
	};
}

/**
 * nfsrdma_queue_size - fit a queue's settings to its adapter's limits
 * @queue: its cm_id is bound to a device
 *
 * The first step of setting up. Fills in @queue->device, and the device name,
 * local address, adapter and sizing in @queue->params. A server has set
 * adapter.is_crowded there.
 *
 * Context: Does not sleep. Needs a reference to @queue.
 * Return: true, or false after failing @queue.
 */
bool nfsrdma_queue_size(struct nfsrdma_queue *queue)
{
	struct nfsrdma_queue_params *params = &queue->params;
	struct nfsrdma_sizing *sizing = &params->sizing;
	struct nfsrdma_requested requested;
	enum nfsrdma_cause cause;

	queue->device = queue->id->device;
	strscpy(params->device, dev_name(&queue->device->dev),
		sizeof(params->device));
	nfsrdma_address_set(&params->local, &queue->id->route.addr.src_addr);
	describe_adapter(queue);

	nfsrdma_settings_request(&params->settings, queue->conn->role,
				 &requested);
	cause = nfsrdma_size(sizing, &params->adapter, &requested);
	if (cause == NFSRDMA_CAUSE_NO_FRWR)
		nfsrdma_queue_fail(
			queue, cause,
			"the adapter cannot fast-register memory%s",
			requested.role == NFSRDMA_ROLE_CLIENT ?
				"; use memreg=auto or memreg=inline" :
				", which its RDMA Reads need");
	else if (cause == NFSRDMA_CAUSE_UNSAFE_MEMREG)
		nfsrdma_queue_fail(queue, cause,
				   "memreg=physical needs allow-unsafe=yes");
	else if (cause)
		nfsrdma_queue_fail(
			queue, cause,
			"one minimal RPC needs %s %u, and the adapter offers %u",
			sizing->lacking, sizing->needed, sizing->offered);
	return !cause;
}
EXPORT_SYMBOL_GPL(nfsrdma_queue_size);

/**
 * nfsrdma_queue_join_pool - have a server's queue use shared receives, if it can
 * @queue: sized and negotiated, and without a queue pair yet
 * @recv_size: as for nfsrdma_queue_create_buffers()
 *
 * Sets @queue->pool, which nfsrdma_queue_close() lets go of.
 *
 * Context: May sleep (GFP_KERNEL). Needs a reference to @queue.
 */
void nfsrdma_queue_join_pool(struct nfsrdma_queue *queue, u32 recv_size)
{
	if (rdma_protocol_iwarp(queue->device, queue->id->port_num) ||
	    nfsrdma_send_buffer_size(queue) != PAGE_SIZE)
		return;
	nfsrdma_buffers_set_size(queue, recv_size);
	queue->pool =
		nfsrdma_pool_get(queue->conn->state, &queue->buffers.kind);
	if (!queue->pool)
		return;
	queue->params.has_pool = true;
	/* The CM's default would have a client wait 655 ms to try again. */
	rdma_set_min_rnr_timer(queue->id, IB_RNR_TIMER_005_12);
}
EXPORT_SYMBOL_GPL(nfsrdma_queue_join_pool);

/**
 * nfsrdma_queue_set_ack_timeout - give the ack-timeout setting to the CM
 * @queue: has a cm_id, and has not yet connected or accepted
 *
 * If the setting is auto, the CM derives a timeout from the path.
 *
 * Context: May sleep. Needs a reference to @queue.
 */
void nfsrdma_queue_set_ack_timeout(struct nfsrdma_queue *queue)
{
	u32 timeout = queue->params.settings.value[NFSRDMA_KEY_ACK_TIMEOUT];

	if (timeout)
		rdma_set_ack_timeout(queue->id, nfsrdma_ack_exponent(timeout));
}
EXPORT_SYMBOL_GPL(nfsrdma_queue_set_ack_timeout);

/* May run in an interrupt. */
static void queue_pair_event(struct ib_event *event, void *context)
{
	struct nfsrdma_queue *queue = context;
	struct nfsrdma_error error;

	/* The queue pair has stopped, so its completions will fail the queue. */
	if (event->event == IB_EVENT_QP_ACCESS_ERR &&
	    nfsrdma_has_quirk(queue, NFSRDMA_QUIRK_VAGUE_ACCESS_ERRORS))
		return;
	if (nfsrdma_error_from_async(&error, event->event))
		nfsrdma_queue_fail_with(queue, &error);
	else if (event->event == IB_EVENT_COMM_EST)
		rdma_notify(queue->id, event->event);
	else if (event->event == IB_EVENT_QP_LAST_WQE_REACHED)
		complete(&queue->left_pool);
}

static u32 inline_send_bytes(const struct nfsrdma_queue *queue)
{
	return nfsrdma_has_quirk(queue, NFSRDMA_QUIRK_INLINE_SENDS) &&
			       queue->params.sizing.sq_depth <=
				       INLINE_SEND_DEPTH_MAX ?
		       INLINE_SEND_MAX :
		       0;
}

static int create_queue_pair(struct nfsrdma_queue *queue)
{
	const struct nfsrdma_sizing *sizing = &queue->params.sizing;
	struct ib_qp_init_attr attr = {
		.event_handler = queue_pair_event,
		.qp_context = queue,
		.send_cq = queue->cq,
		.recv_cq = queue->cq,
		.cap.max_send_wr = sizing->sq_depth - sizing->rw_extra,
		.cap.max_send_sge = sizing->send_sge,
		.cap.max_inline_data = inline_send_bytes(queue),
		.cap.max_rdma_ctxs = sizing->rw_contexts,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = IB_QPT_RC,
		.port_num = queue->id->port_num,
	};
	int err;

	if (queue->pool) {
		attr.srq = queue->pool->srq;
	} else {
		attr.cap.max_recv_wr = sizing->rq_depth;
		attr.cap.max_recv_sge = sizing->recv_sge;
	}
	err = rdma_create_qp(queue->id, queue->pd, &attr);
	if (err)
		return err;
	queue->qp = queue->id->qp;
	queue->sendq.inline_max = inline_send_bytes(queue);

	/*
	 * rdma_rw splits transfers by these limits, so they must be the ones
	 * that the sizing assumed. The RDMA core can leave max_read_sge at 0,
	 * and rdma_rw divides by it.
	 */
	if (sizing->rw_contexts) {
		queue->qp->max_read_sge = sizing->read_sge;
		queue->qp->max_write_sge = sizing->send_sge;
	}
	return 0;
}

/* After a failure there is neither queue, and @action says which was refused. */
static int create_queues(struct nfsrdma_queue *queue, const char **action)
{
	int err;

	*action = "create a completion queue";
	err = nfsrdma_cq_create(queue);
	if (err)
		return err;

	*action = "create a queue pair";
	err = create_queue_pair(queue);
	if (err)
		nfsrdma_cq_destroy(queue);
	return err;
}

/* The CM has no attributes for a request that its client has withdrawn. */
static bool is_withdrawn(struct nfsrdma_queue *queue)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT };
	int mask;

	return rdma_init_qp_attr(queue->id, &attr, &mask) != 0;
}

/*
 * A device's attributes do not give all its limits: mlx5 bounds the bytes in a
 * send queue, and other drivers need contiguous memory for one.
 */
static bool shrink(struct nfsrdma_queue *queue, int err)
{
	struct nfsrdma_queue_params *params = &queue->params;
	struct nfsrdma_requested requested;

	if (err != -ENOMEM && err != -EINVAL && err != -E2BIG)
		return false;
	if (is_withdrawn(queue))
		return false;
	nfsrdma_settings_request(&params->settings, queue->conn->role,
				 &requested);
	return nfsrdma_size_smaller(&params->sizing, &params->adapter,
				    &requested);
}

static long queue_bytes(const struct nfsrdma_queue *queue)
{
	const struct nfsrdma_sizing *sizing = &queue->params.sizing;
	u32 receives = queue->pool ? 0 : sizing->rq_depth;

	return sizing->sq_depth * (QUEUE_ENTRY_BYTES +
				   sizing->send_sge * NFSRDMA_SGE_BYTES) +
	       receives * sizing->recv_sge * NFSRDMA_SGE_BYTES +
	       sizing->cq_depth * QUEUE_ENTRY_BYTES;
}

/**
 * nfsrdma_queue_create_qp - create a queue's PD, CQ and queue pair
 * @queue: sized by nfsrdma_queue_size()
 *
 * If the driver refuses the queues, smaller ones are tried, which lowers the
 * credits in @queue->params.sizing. nfsrdma_queue_close() frees what was
 * created, even after a failure.
 *
 * Context: May sleep. Needs a reference to @queue. The RDMA core allocates with
 * GFP_KERNEL, so a client calls this under memalloc_nofs_save().
 * Return: true, or false after failing @queue.
 */
bool nfsrdma_queue_create_qp(struct nfsrdma_queue *queue)
{
	const struct nfsrdma_sizing *sizing = &queue->params.sizing;
	bool exposed = sizing->memreg == NFSRDMA_MEMREG_PHYSICAL;
	const char *action;
	struct ib_pd *pd;
	int err;

	pd = queue->pool ? queue->pool->pd :
			   ib_alloc_pd(queue->device,
				       exposed ? IB_PD_UNSAFE_GLOBAL_RKEY : 0);
	if (IS_ERR(pd)) {
		nfsrdma_queue_fail_errno(queue, "allocate a protection domain",
					 PTR_ERR(pd));
		return false;
	}
	queue->pd = pd;

	do {
		err = create_queues(queue, &action);
	} while (err && shrink(queue, err));
	if (err) {
		nfsrdma_queue_fail_errno(queue, action, err);
		return false;
	}
	nfsrdma_queue_charge(queue, queue_bytes(queue));
	return true;
}
EXPORT_SYMBOL_GPL(nfsrdma_queue_create_qp);

/**
 * nfsrdma_queue_create_buffers - allocate the first send and receive buffers
 * @queue: has its queue pair and params.negotiated
 * @recv_size: bytes that each receive buffer must hold, now and later
 * @receives: how many receive buffers to post
 *
 * The queue owns the buffers, even after a failure.
 *
 * Context: May sleep (GFP_NOIO). Needs a reference to @queue.
 * Return: true, or false after failing @queue for lack of memory.
 */
bool nfsrdma_queue_create_buffers(struct nfsrdma_queue *queue, u32 recv_size,
				  unsigned int receives)
{
	bool done = nfsrdma_sendq_create(queue);

	nfsrdma_buffers_set_size(queue, recv_size);
	while (done && receives--)
		done = nfsrdma_buffer_add(queue, GFP_NOIO | __GFP_NOWARN);
	if (!done)
		nfsrdma_queue_fail_errno(queue, "allocate message buffers",
					 -ENOMEM);
	return done;
}
EXPORT_SYMBOL_GPL(nfsrdma_queue_create_buffers);

/**
 * nfsrdma_queue_open - record that a queue carries RPCs, and start its timer
 * @queue: fully set up, and connected or accepted
 *
 * Context: May sleep, in nfsrdma_conn_opened(). Needs a reference to @queue.
 */
void nfsrdma_queue_open(struct nfsrdma_queue *queue)
{
	WRITE_ONCE(queue->connected, true);
	nfsrdma_conn_opened(queue->conn, &queue->params);
	queue->keepalive.heard = jiffies;
	WRITE_ONCE(queue->keepalive.started, true);
	nfsrdma_keepalive_wake(queue);
}
EXPORT_SYMBOL_GPL(nfsrdma_queue_open);
