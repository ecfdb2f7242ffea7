/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A queue is one RDMA connection: a cm_id, a queue pair and one completion queue.
 *
 * It fails once, from any context, and keeps that first error. Its owner then
 * closes it from a worker. Closing waits for all references, so code between
 * get() and put() may use every resource of the queue, and no completion or CM
 * event reaches the owner afterwards. Failed work requests are not reported one
 * by one: the owner frees all that it has posted while closing.
 *
 * Where a function needs a reference, the one from nfsrdma_queue_init() serves
 * the worker that will close the queue.
 *
 * Completions run one at a time, in a workqueue, and may sleep.
 */
#ifndef NFSRDMA_CORE_QUEUE_H
#define NFSRDMA_CORE_QUEUE_H

#include <linux/wait_bit.h>

#include "core/control/conn.h"
#include "core/rdma/cq.h"
#include "core/rdma/recvq.h"
#include "core/rdma/sendq.h"
#include "logic/keepalive.h"

/* All but failed(), stopped() and destroyed() are called with a reference. */
struct nfsrdma_queue_ops {
	size_t buffer_size; /* of the owner's struct; nfsrdma_buffer is first */

	/* Optional: a step towards a connection has succeeded. */
	void (*cm_event)(struct nfsrdma_queue *queue,
			 struct rdma_cm_event *event);
	/* @buffer is the owner's until it posts it again. */
	void (*receive)(struct nfsrdma_queue *queue,
			struct nfsrdma_buffer *buffer, const struct ib_wc *wc);
	/* Send-queue slots and send buffers have come free. */
	void (*slots_freed)(struct nfsrdma_queue *queue);
	unsigned int (*in_flight)(struct nfsrdma_queue *queue);
	/* Returns true for another tick within a second, even if it is idle. */
	bool (*tick)(struct nfsrdma_queue *queue);

	/* Arrange for closing. Called once, with interrupts off. */
	void (*failed)(struct nfsrdma_queue *queue);
	/*
	 * Optional, while closing: stopped() after the queue pair has drained,
	 * destroyed() after it and the completion queue have been destroyed.
	 */
	void (*stopped)(struct nfsrdma_queue *queue);
	void (*destroyed)(struct nfsrdma_queue *queue);
};

struct nfsrdma_keepalive {
	struct delayed_work work;
	struct nfsrdma_signalled_request request;
	unsigned long heard; /* when the peer last showed life */
	struct nfsrdma_keepalive_state state; /* only the timer uses this */
	u64 drain_began;
	u64 first_sent; /* by the clock of nfsrdma_error.time */
	unsigned int sent;
	bool started;
	bool idle;
	bool is_in_flight;
	bool is_wanted; /* send a keepalive at the next tick */
	bool draining;
	bool has_received;
	bool has_standby; /* a client could fail over to another path */
};

struct nfsrdma_queue {
	const struct nfsrdma_queue_ops *ops;
	struct nfsrdma_conn *conn;
	struct rdma_cm_id *id;
	struct ib_device *device;
	struct ib_pd *pd;
	struct ib_cq *cq;
	int cq_number;
	struct ib_qp *qp;
	struct nfsrdma_pool *pool; /* NULL if it has receives of its own */

	atomic_t refs; /* users, and one until closing begins */
	bool failed;
	bool connected;

	struct nfsrdma_sendq sendq;
	struct nfsrdma_buffers buffers;
	struct nfsrdma_keepalive keepalive;
	struct nfsrdma_poller poller;

	struct ib_cqe drain_cqe;
	atomic_t drains_left;
	struct completion drained;
	struct completion left_pool; /* it will take no more receives */
	long charged; /* bytes charged to conn, not counting buffers */

	spinlock_t error_lock;
	bool error_final;
	struct nfsrdma_error error;

	struct nfsrdma_queue_params params;
};

void nfsrdma_queue_init(struct nfsrdma_queue *queue, struct nfsrdma_conn *conn,
			const struct nfsrdma_queue_ops *ops);

int nfsrdma_queue_cm_handler(struct rdma_cm_id *id,
			     struct rdma_cm_event *event);

/* The steps of setting up, in order. */
bool nfsrdma_queue_size(struct nfsrdma_queue *queue);
void nfsrdma_queue_join_pool(struct nfsrdma_queue *queue, u32 recv_size);
void nfsrdma_queue_set_ack_timeout(struct nfsrdma_queue *queue);
bool nfsrdma_queue_create_qp(struct nfsrdma_queue *queue);
bool nfsrdma_queue_create_buffers(struct nfsrdma_queue *queue, u32 recv_size,
				  unsigned int receives);

void nfsrdma_queue_open(struct nfsrdma_queue *queue);

const struct nfsrdma_error *
nfsrdma_queue_settle_error(struct nfsrdma_queue *queue);
void nfsrdma_queue_close(struct nfsrdma_queue *queue);

void nfsrdma_queue_fail_with(struct nfsrdma_queue *queue,
			     const struct nfsrdma_error *error);
__printf(3, 4) void nfsrdma_queue_fail(struct nfsrdma_queue *queue,
				       enum nfsrdma_cause cause,
				       const char *format, ...);
void nfsrdma_queue_fail_errno(struct nfsrdma_queue *queue, const char *action,
			      int err);
void nfsrdma_queue_fail_wc(struct nfsrdma_queue *queue, const struct ib_wc *wc,
			   enum nfsrdma_work work);
void nfsrdma_queue_fail_post(struct nfsrdma_queue *queue, int err);

static inline bool nfsrdma_queue_failed(const struct nfsrdma_queue *queue)
{
	return READ_ONCE(queue->failed);
}

static inline bool nfsrdma_has_quirk(const struct nfsrdma_queue *queue,
				     enum nfsrdma_quirk quirk)
{
	return queue->params.adapter.quirks & quirk;
}

/* Whether a DMA mapping has been seen to lose its alignment. */
static inline bool nfsrdma_queue_bounces(const struct nfsrdma_queue *queue)
{
	return atomic_read(&queue->conn->learnt_quirks) &
	       NFSRDMA_QUIRK_BOUNCE_BUFFERS;
}

static inline void nfsrdma_queue_set_bounces(struct nfsrdma_queue *queue)
{
	atomic_or(NFSRDMA_QUIRK_BOUNCE_BUFFERS, &queue->conn->learnt_quirks);
}

/*
 * Take a reference even to a failed queue. Receives use this: they run one at a
 * time, and so cannot hold closing up for ever.
 */
static inline bool nfsrdma_queue_get_unless_closed(struct nfsrdma_queue *queue)
{
	return atomic_inc_not_zero(&queue->refs);
}

static inline bool nfsrdma_queue_get(struct nfsrdma_queue *queue)
{
	return !nfsrdma_queue_failed(queue) &&
	       nfsrdma_queue_get_unless_closed(queue);
}

/* The queue may be freed at once; the wake-up uses only its address. */
static inline void nfsrdma_queue_put(struct nfsrdma_queue *queue)
{
	if (atomic_dec_and_test(&queue->refs))
		wake_up_var(&queue->refs);
}

static inline void nfsrdma_queue_charge(struct nfsrdma_queue *queue, long bytes)
{
	queue->charged += bytes;
	nfsrdma_conn_charge(queue->conn, bytes);
}

/* Take @requests slots of the send queue and buffers for a message, or neither. */
static inline bool nfsrdma_send_take(struct nfsrdma_queue *queue,
				     struct nfsrdma_send *send, u32 requests,
				     u32 header, u32 body)
{
	if (!nfsrdma_sendq_take(queue, requests))
		return false;
	if (nfsrdma_send_alloc(queue, send, header, body))
		return true;
	nfsrdma_sendq_give(queue, requests);
	return false;
}

/* The keepalive timer, which also finds stalls and ends drains. */
void nfsrdma_keepalive_init(struct nfsrdma_queue *queue);
void nfsrdma_keepalive_wake(struct nfsrdma_queue *queue);
unsigned long nfsrdma_keepalive_stall_limit(const struct nfsrdma_queue *queue);
void nfsrdma_keepalive_send(struct nfsrdma_queue *queue);
void nfsrdma_keepalive_drain(struct nfsrdma_queue *queue);

static inline void nfsrdma_keepalive_set_standby(struct nfsrdma_queue *queue,
						 bool has_standby)
{
	WRITE_ONCE(queue->keepalive.has_standby, has_standby);
}

/* Cancel a drain. The timer may already have decided to close the queue. */
static inline void nfsrdma_keepalive_undrain(struct nfsrdma_queue *queue)
{
	WRITE_ONCE(queue->keepalive.draining, false);
}

/* An RPC has begun. */
static inline void nfsrdma_keepalive_busy(struct nfsrdma_queue *queue)
{
	if (unlikely(READ_ONCE(queue->keepalive.idle)))
		nfsrdma_keepalive_wake(queue);
}

static inline bool nfsrdma_queue_draining(const struct nfsrdma_queue *queue)
{
	return READ_ONCE(queue->keepalive.draining);
}

#endif /* NFSRDMA_CORE_QUEUE_H */
