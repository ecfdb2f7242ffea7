// SPDX-License-Identifier: GPL-2.0
/* Replies on their way to the send queue, and the Writes that are in it. */

#include "server/post.h"
#include "server/transfer.h"

struct held_reply {
	struct list_head node;
	struct nfsrdma_server_call *call;
	struct nfsrdma_batch batch;
	struct nfsrdma_send send;
	ktime_t since;
};

static void count_link_time(struct nfsrdma_server_conn *sconn, ktime_t since)
{
	nfsrdma_count(&sconn->conn, NETWORK_US,
		      ktime_us_delta(ktime_get(), since));
}

static struct nfsrdma_transfer *last_of(const struct nfsrdma_batch *batch)
{
	return list_last_entry(&batch->transfers, struct nfsrdma_transfer,
			       node);
}

static void writes_done(struct nfsrdma_queue *queue,
			struct nfsrdma_signalled_request *signalled)
{
	struct nfsrdma_transfer *last =
		container_of(signalled, struct nfsrdma_transfer, signalled);
	struct nfsrdma_server_conn *sconn = nfsrdma_server_conn_of_queue(queue);
	LIST_HEAD(done);

	count_link_time(sconn, last->posted_at);
	spin_lock(&sconn->lock);
	if (last->paced.bytes)
		nfsrdma_transfer_finish_paced(sconn, &sconn->write_pacing,
					      &last->paced);
	list_cut_position(&done, &sconn->writes, &last->node);
	spin_unlock(&sconn->lock);
	nfsrdma_transfers_free(sconn, &done);
}

/* The slots have been taken. */
static void post_batch(struct nfsrdma_server_conn *sconn,
		       struct nfsrdma_batch *batch, struct nfsrdma_send *send)
{
	struct ib_send_wr *chain = send ? &send->wr : NULL;
	struct nfsrdma_signalled_request *signalled = NULL;

	lockdep_assert_held(&sconn->send_lock);
	if (!list_empty(&batch->transfers)) {
		signalled = &last_of(batch)->signalled;
		signalled->done = writes_done;
		last_of(batch)->posted_at = ktime_get();
		chain = nfsrdma_transfers_chain(sconn, &batch->transfers,
						chain);
		spin_lock(&sconn->lock);
		if (batch->bytes >= NFSRDMA_BULK_BYTES)
			nfsrdma_pacing_start(&sconn->write_pacing,
					     &last_of(batch)->paced,
					     batch->bytes,
					     last_of(batch)->posted_at);
		list_splice_tail_init(&batch->transfers, &sconn->writes);
		spin_unlock(&sconn->lock);
		batch->requests = 0;
		batch->bytes = 0;
	} else if (send && nfsrdma_grant_times_reply(sconn)) {
		signalled = nfsrdma_send_signalled(send);
	}
	nfsrdma_sendq_post(&sconn->queue, chain, send, signalled);
}

static void answer(struct nfsrdma_server_conn *sconn,
		   struct nfsrdma_server_call *call,
		   struct nfsrdma_batch *batch, struct nfsrdma_send *send)
{
	__be32 *credits = nfsrdma_send_header(send) + NFSRDMA_CREDITS_OFFSET;

	*credits = cpu_to_be32(nfsrdma_grant_answer(sconn, call));
	post_batch(sconn, batch, send);
}

/* The first held reply, if the window has room for it. */
static struct held_reply *next_held(struct nfsrdma_server_conn *sconn)
{
	struct held_reply *held;

	spin_lock(&sconn->lock);
	held = list_first_entry_or_null(&sconn->held, struct held_reply, node);
	if (held &&
	    !nfsrdma_pacing_admits(&sconn->write_pacing, ktime_get_ns()))
		held = NULL;
	spin_unlock(&sconn->lock);
	return held;
}

/* Returns false if the reply lacks slots, and so has to wait for a completion. */
static bool post_next_held(struct nfsrdma_server_conn *sconn)
{
	struct held_reply *held = next_held(sconn);

	lockdep_assert_held(&sconn->send_lock);
	if (!held)
		return true;
	if (!nfsrdma_sendq_take(&sconn->queue, held->batch.requests + 1))
		return false;
	spin_lock(&sconn->lock);
	list_del(&held->node);
	WRITE_ONCE(sconn->held_bytes, sconn->held_bytes - held->batch.bytes);
	spin_unlock(&sconn->lock);
	count_link_time(sconn, held->since);
	answer(sconn, held->call, &held->batch, &held->send);
	kfree(held);
	return true;
}

/*
 * A completion must not wait for the send lock, whose holder may be waiting for a
 * completion. So whoever has held that lock comes here afterwards, and sees to
 * what others had to leave.
 */
void nfsrdma_post_held(struct nfsrdma_server_conn *sconn)
{
	bool had_slots = true;
	int returns = 0;

	while (true) {
		/*
		 * Either we find the lock free, or its holder will see the reply
		 * that we held or the room that we made.
		 */
		smp_mb();
		if (likely(!READ_ONCE(sconn->held_bytes)) ||
		    nfsrdma_queue_failed(&sconn->queue) || !next_held(sconn))
			return;
		if (!had_slots && returns == atomic_read(&sconn->slot_returns))
			return;
		if (!mutex_trylock(&sconn->send_lock))
			return;
		returns = atomic_read_acquire(&sconn->slot_returns);
		had_slots = post_next_held(sconn);
		mutex_unlock(&sconn->send_lock);
	}
}

void nfsrdma_post_unlock(struct nfsrdma_server_conn *sconn)
{
	mutex_unlock(&sconn->send_lock);
	nfsrdma_post_held(sconn);
}

/* Returns false if the reply is to go at once. */
static bool hold(struct nfsrdma_server_call *call, struct nfsrdma_batch *batch,
		 const struct nfsrdma_send *send)
{
	struct nfsrdma_server_conn *sconn = call->sconn;
	struct held_reply *held;

	if (!call->has_bulk_reply || batch->bytes < NFSRDMA_BULK_BYTES)
		return false;
	held = kmalloc(sizeof(*held), NFSRDMA_GFP_TRY);
	if (!held)
		return false;
	held->call = call;
	held->since = ktime_get();
	held->batch = *batch;
	list_replace_init(&batch->transfers, &held->batch.transfers);
	held->send = *send;
	held->send.wr.sg_list = held->send.sge;

	spin_lock(&sconn->lock);
	list_add_tail(&held->node, &sconn->held);
	WRITE_ONCE(sconn->held_bytes, sconn->held_bytes + batch->bytes);
	spin_unlock(&sconn->lock);
	return true;
}

bool nfsrdma_post_writes(struct nfsrdma_server_conn *sconn,
			 struct nfsrdma_batch *batch)
{
	bool has_slots;

	mutex_lock(&sconn->send_lock);
	has_slots = nfsrdma_flow_take(sconn, batch->requests);
	if (has_slots)
		post_batch(sconn, batch, NULL);
	nfsrdma_post_unlock(sconn);
	return has_slots;
}

bool nfsrdma_post_reply(struct nfsrdma_server_call *call,
			struct nfsrdma_batch *batch, struct nfsrdma_send *send)
{
	struct nfsrdma_server_conn *sconn = call->sconn;
	bool has_slots;

	if (hold(call, batch, send)) {
		nfsrdma_post_held(sconn);
		return true;
	}
	mutex_lock(&sconn->send_lock);
	has_slots = nfsrdma_flow_take(sconn, batch->requests + 1);
	if (has_slots)
		answer(sconn, call, batch, send);
	nfsrdma_post_unlock(sconn);
	return has_slots;
}

void nfsrdma_posts_free(struct nfsrdma_server_conn *sconn)
{
	struct held_reply *held, *next;

	nfsrdma_transfers_free(sconn, &sconn->writes);
	list_for_each_entry_safe(held, next, &sconn->held, node) {
		nfsrdma_transfers_free(sconn, &held->batch.transfers);
		kfree(held);
	}
}
