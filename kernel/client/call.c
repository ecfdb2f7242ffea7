// SPDX-License-Identifier: GPL-2.0
/* The life of a call: credits, invalidation, completion and fencing. */

#include <linux/sunrpc/sched.h>

#include "client/call.h"
#include "compat/rpc_private.h"
#include "core/trace.h"

/* How long abandoned calls may keep credits; and half of them, if none is free. */
#define ABANDONED_LIMIT (60 * HZ)
#define STARVED_LIMIT HZ

/* How long a task that has timed out waits for its invalidation. */
#define URGENT_FENCE_LIMIT HZ

/* Each timeout makes the next wait a quarter longer, until ten waits pass without one. */
#define PATIENCE_GROWTH 4
#define PATIENCE_MEMORY 10
#define PATIENCE_MAX (3600 * HZ)

static void invalidation_done(struct nfsrdma_queue *base,
			      struct nfsrdma_signalled_request *signalled);

static void post_receives(struct nfsrdma_client_queue *queue)
{
	lockdep_assert_held(&queue->client->lock);
	if (queue->unposted_count)
		nfsrdma_buffers_post(&queue->base, queue->unposted,
				     queue->unposted_count);
	queue->unposted_count = 0;
}

static struct nfsrdma_client_call *
take_spare(struct nfsrdma_client_queue *queue, bool posts_receives)
{
	struct nfsrdma_client_call *call = NULL;

	spin_lock(&queue->client->lock);
	if (posts_receives)
		post_receives(queue);
	if (queue->spare_count > queue->unposted_count) {
		call = list_first_entry(&queue->spare_calls,
					struct nfsrdma_client_call, node);
		list_del(&call->node);
		queue->spare_count--;
	}
	spin_unlock(&queue->client->lock);
	return call;
}

static struct nfsrdma_client_call *create(struct nfsrdma_client_queue *queue)
{
	gfp_t gfp = queue->call_count ? NFSRDMA_GFP_TRY : GFP_NOIO;
	struct nfsrdma_client_call *call;

	if (queue->call_count >= queue->base.params.sizing.credits)
		return NULL;
	call = kzalloc(sizeof(*call), gfp);
	if (!call || !nfsrdma_buffer_add(&queue->base, gfp)) {
		queue->lacked_memory = true;
		kfree(call);
		return NULL;
	}
	INIT_LIST_HEAD(&call->regions);
	call->invalidation.done = invalidation_done;
	queue->lacked_memory = false;
	queue->call_count++;
	nfsrdma_queue_charge(&queue->base, sizeof(*call));
	return call;
}

/*
 * Allocating is preferred to posting less than a batch of receives, so a queue
 * comes to have up to NFSRDMA_RECEIVE_BATCH - 1 more calls than it uses at once.
 */
struct nfsrdma_client_call *
nfsrdma_call_alloc(struct nfsrdma_client_queue *queue)
{
	struct nfsrdma_client_call *call =
		take_spare(queue, queue->lacked_memory);

	return call ?: create(queue) ?: take_spare(queue, true);
}

static void make_spare(struct nfsrdma_client_queue *queue,
		       struct nfsrdma_client_call *call)
{
	lockdep_assert_held(&queue->client->lock);
	list_splice_init(&call->regions, &queue->spare_regions);
	list_add(&call->node, &queue->spare_calls);
	queue->spare_count++;
}

void nfsrdma_call_discard(struct nfsrdma_client_queue *queue,
			  struct nfsrdma_client_call *call)
{
	nfsrdma_regions_unmap(queue, &call->regions);
	spin_lock(&queue->client->lock);
	make_spare(queue, call);
	spin_unlock(&queue->client->lock);
}

void nfsrdma_calls_destroy(struct nfsrdma_client_queue *queue)
{
	struct nfsrdma_client_call *call, *next;

	list_splice_init(&queue->calls, &queue->spare_calls);
	list_for_each_entry_safe(call, next, &queue->spare_calls, node)
		kfree(call);
}

static struct hlist_head *bucket(struct nfsrdma_client_queue *queue, u32 xid)
{
	/* sunrpc counts XIDs up in host order, whatever that is on the wire. */
	return &queue->calls_by_xid[(xid ^ xid >> 24) % NFSRDMA_CALL_BUCKETS];
}

struct nfsrdma_client_call *
nfsrdma_call_find(struct nfsrdma_client_queue *queue, u32 xid)
{
	struct nfsrdma_client_call *call;

	lockdep_assert_held(&queue->client->lock);
	hlist_for_each_entry(call, bucket(queue, xid), by_xid)
		if (call->xid == xid)
			return call;
	return NULL;
}

void nfsrdma_call_insert(struct nfsrdma_client_queue *queue,
			 struct nfsrdma_client_call *call)
{
	lockdep_assert_held(&queue->client->lock);
	call->reply = NULL;
	call->turn = jiffies;
	call->invalidating = false;
	call->exposed = !list_empty(&call->regions);
	hlist_add_head(&call->by_xid, bucket(queue, call->xid));
	list_add_tail(&call->node, &queue->calls);
	queue->in_flight++;
	queue->has_sent = true;
	queue->last_sent = jiffies;
}

bool nfsrdma_call_invalidate(struct nfsrdma_client_queue *queue,
			     struct nfsrdma_client_call *call,
			     const struct nfsrdma_region *spared)
{
	struct ib_send_wr *chain = NULL;
	struct nfsrdma_region *region;

	lockdep_assert_held(&queue->client->lock);
	if (!call->exposed || !queue->memreg->invalidate)
		return false;
	list_for_each_entry(region, &call->regions, node) {
		if (region == spared)
			continue;
		chain = queue->memreg->invalidate(region, chain);
		call->held_slots--;
		nfsrdma_count(queue->base.conn, LOCAL_INVALIDATIONS, 1);
	}
	if (chain) {
		call->invalidating = true;
		nfsrdma_sendq_post(&queue->base, chain, NULL,
				   &call->invalidation);
	}
	return chain;
}

static void abandon(struct nfsrdma_client_queue *queue,
		    struct nfsrdma_client_call *call)
{
	lockdep_assert_held(&queue->client->lock);
	call->rqst = NULL;
	call->abandoned_at = jiffies;
	queue->abandoned++;
	nfsrdma_count(queue->base.conn, ABANDONED_CALLS, 1);
	trace_nfsrdma_call_abandoned(queue->base.conn->id, call->xid);
}

/* Only completions set call->reply, and they do not overlap. */
static void invalidation_done(struct nfsrdma_queue *base,
			      struct nfsrdma_signalled_request *signalled)
{
	struct nfsrdma_client_call *call = container_of(
		signalled, struct nfsrdma_client_call, invalidation);
	struct nfsrdma_client_queue *queue = nfsrdma_client_queue_of(base);

	if (call->reply) {
		nfsrdma_call_finish(queue, call);
		return;
	}
	nfsrdma_regions_unmap(queue, &call->regions);
	spin_lock(&queue->client->lock);
	call->exposed = false;
	call->invalidating = false;
	abandon(queue, call);
	spin_unlock(&queue->client->lock);
	wake_up_all(&queue->client->fenced);
}

static void retire(struct nfsrdma_client_queue *queue,
		   struct nfsrdma_client_call *call, ktime_t latency)
{
	if (call->held_slots)
		nfsrdma_sendq_give(&queue->base, call->held_slots);

	spin_lock(&queue->client->lock);
	queue->unsplit_calls += !!latency;
	queue->unsplit_us += ktime_to_us(latency);
	hlist_del(&call->by_xid);
	if (!list_is_last(&call->node, &queue->calls))
		list_next_entry(call, node)->turn = jiffies;
	list_del(&call->node);
	queue->in_flight--;
	if (unlikely(call == queue->null_call)) {
		queue->null_call = NULL;
		queue->null_answered = jiffies;
	} else {
		queue->abandoned -= !call->rqst;
		if (unlikely(queue->client->serial_calls))
			queue->client->serial_calls--;
		WRITE_ONCE(queue->client->replied_at, jiffies);
	}
	queue->unposted[queue->unposted_count++] = call->reply;
	if (queue->unposted_count == NFSRDMA_RECEIVE_BATCH)
		post_receives(queue);
	make_spare(queue, call);
	spin_unlock(&queue->client->lock);
}

/*
 * With a reply in hand, call->rqst no longer changes: a task that gives up now
 * waits in nfsrdma_call_fence(), but has already left sunrpc's receive queue.
 */
void nfsrdma_call_finish(struct nfsrdma_client_queue *queue,
			 struct nfsrdma_client_call *call)
{
	struct nfsrdma_client *client = queue->client;
	struct rpc_xprt *xprt = &client->xprt;
	struct rpc_rqst *rqst = NULL;
	int result = 0;

	nfsrdma_regions_unmap(queue, &call->regions);
	if (call->rqst) {
		spin_lock(&xprt->queue_lock);
		rqst = xprt_lookup_rqst(xprt, cpu_to_be32(call->xid));
		if (rqst)
			xprt_pin_rqst(rqst);
		spin_unlock(&xprt->queue_lock);
	}
	if (rqst) {
		result = nfsrdma_reply_deliver(call, rqst);
		nfsrdma_conn_count_latency(&client->conn, rqst->rq_rtt);
		nfsrdma_count(&client->conn, BYTES_RECEIVED, max(result, 0));
	}

	/* Before the task wakes, so that it finds nothing left to fence. */
	retire(queue, call, rqst ? rqst->rq_rtt : 0);
	if (rqst) {
		spin_lock(&xprt->queue_lock);
		if (unlikely(result == -EAGAIN))
			nfsrdma_rqst_unsend(rqst);
		else
			nfsrdma_xprt_complete(rqst, result);
		xprt_unpin_rqst(rqst);
		spin_unlock(&xprt->queue_lock);
	}
	nfsrdma_client_released(client);
	if (wq_has_sleeper(&client->fenced))
		wake_up_all(&client->fenced);
}

struct nfsrdma_client_call *nfsrdma_call_of(struct nfsrdma_client *client,
					    struct rpc_rqst *rqst)
{
	struct nfsrdma_client_call *call = NULL;

	if (client->queue)
		call = nfsrdma_call_find(client->queue,
					 be32_to_cpu(rqst->rq_xid));
	return call && call->rqst == rqst ? call : NULL;
}

/* A reply marks only the next call in the list, which keeps I/O cheap. */
unsigned long nfsrdma_call_turn(struct nfsrdma_client_queue *queue,
				const struct nfsrdma_client_call *call)
{
	const struct nfsrdma_client_call *earlier;
	unsigned long turn = call->turn;

	lockdep_assert_held(&queue->client->lock);
	list_for_each_entry(earlier, &queue->calls, node) {
		if (earlier == call)
			break;
		if (time_after(earlier->turn, turn))
			turn = earlier->turn;
	}
	return turn;
}

/*
 * A reply that comes after a resend is lost, and nfsd caches no READ's. So if
 * every try had only timeo, a call that always takes longer would never end.
 */
unsigned long nfsrdma_call_patience(const struct nfsrdma_client *client)
{
	lockdep_assert_held(&client->lock);
	return jiffies - client->timed_out_at < client->patience_lasts ?
		       client->patience :
		       0;
}

void nfsrdma_call_overdue(struct nfsrdma_client_queue *queue,
			  const struct nfsrdma_client_call *call,
			  unsigned long timeo)
{
	struct nfsrdma_client *client = queue->client;
	unsigned long patience = nfsrdma_call_patience(client);

	if (!nfsrdma_queue_failed(&queue->base))
		patience += (timeo + patience) / PATIENCE_GROWTH;
	client->patience = min_t(unsigned long, patience, PATIENCE_MAX);
	client->patience_lasts = PATIENCE_MEMORY * (timeo + client->patience);
	WRITE_ONCE(client->timed_out_at, jiffies);
	nfsrdma_queue_fail(
		&queue->base, NFSRDMA_CAUSE_RPC_TIMEOUT,
		"no reply to XID 0x%08x in time, and only a new connection can carry it again",
		call->xid);
}

static bool is_fenced(struct nfsrdma_client *client, struct rpc_rqst *rqst)
{
	bool fenced;

	spin_lock(&client->lock);
	fenced = !nfsrdma_call_of(client, rqst);
	spin_unlock(&client->lock);
	return fenced;
}

/* An invalidation queues behind Sends, which a cut path leaves unacknowledged. */
static void fence_by_closing(struct nfsrdma_client *client,
			     struct rpc_rqst *rqst)
{
	spin_lock(&client->lock);
	if (nfsrdma_call_of(client, rqst))
		nfsrdma_queue_fail(
			&client->queue->base, NFSRDMA_CAUSE_RPC_TIMEOUT,
			"closed to take back the memory of an RPC that timed out");
	spin_unlock(&client->lock);
}

/*
 * The wait ends with the invalidation, with the reply, or with the queue,
 * which its keepalive timer fails if the invalidation does not complete. Closing
 * needs nothing from sunrpc, so it cannot be waiting for the caller.
 */
void nfsrdma_call_fence(struct nfsrdma_client *client, struct rpc_rqst *rqst,
			bool urgent)
{
	struct nfsrdma_client_queue *queue;
	struct nfsrdma_client_call *call;

	spin_lock(&client->lock);
	queue = client->queue;
	call = nfsrdma_call_of(client, rqst);
	if (likely(!call)) {
		spin_unlock(&client->lock);
		return;
	}

	if (!call->reply && !call->exposed) {
		abandon(queue, call);
	} else if (!call->reply && !call->invalidating &&
		   nfsrdma_queue_get(&queue->base)) {
		if (!nfsrdma_call_invalidate(queue, call, NULL))
			nfsrdma_queue_fail(
				&queue->base, NFSRDMA_CAUSE_ADMIN,
				"closed to take back the memory of an interrupted RPC");
		nfsrdma_queue_put(&queue->base);
	}
	spin_unlock(&client->lock);

	if (urgent &&
	    !wait_event_timeout(client->fenced, is_fenced(client, rqst),
				URGENT_FENCE_LIMIT))
		fence_by_closing(client, rqst);
	wait_event(client->fenced, is_fenced(client, rqst));
}

void nfsrdma_calls_check(struct nfsrdma_client_queue *queue)
{
	unsigned long limit = ABANDONED_LIMIT;
	struct nfsrdma_client_call *call;

	spin_lock(&queue->client->lock);
	call = queue->null_call;
	if (call &&
	    time_after(jiffies, nfsrdma_call_turn(queue, call) + call->timeo +
					nfsrdma_call_patience(queue->client)))
		nfsrdma_call_overdue(queue, call, call->timeo);

	if (queue->in_flight >= nfsrdma_credits_usable(queue) &&
	    2 * queue->abandoned >= queue->in_flight)
		limit = STARVED_LIMIT;
	list_for_each_entry(call, &queue->calls, node) {
		if (!queue->abandoned)
			break;
		if (call->rqst || call == queue->null_call ||
		    time_before(jiffies, call->abandoned_at + limit))
			continue;
		nfsrdma_queue_fail(
			&queue->base, NFSRDMA_CAUSE_RPC_TIMEOUT,
			"an abandoned call has held its credit for %lu s",
			limit / HZ);
		break;
	}
	spin_unlock(&queue->client->lock);
}
