// SPDX-License-Identifier: GPL-2.0
/* Posting to the send queue and retiring from it. */

#include "core/rdma/queue.h"
#include "core/trace.h"

/* A request is signalled after this many, since only a completion frees slots. */
#define QUIET_REQUESTS 32

/* siw completes a Send or a Write ahead of an earlier Read, so Reads queue apart. */
static struct list_head *signalled_list(struct nfsrdma_sendq *sendq,
					enum nfsrdma_work work)
{
	return work == NFSRDMA_WORK_READ ? &sendq->signalled_reads :
					   &sendq->signalled;
}

static struct nfsrdma_signalled_request *retire(struct nfsrdma_sendq *sendq,
						enum nfsrdma_work work)
{
	struct nfsrdma_send_buffer *buffer, *next;
	struct nfsrdma_signalled_request *signalled;

	lockdep_assert_held(&sendq->lock);
	signalled = list_first_entry_or_null(signalled_list(sendq, work),
					     struct nfsrdma_signalled_request,
					     node);
	if (WARN_ON_ONCE(!signalled))
		return NULL;
	list_del(&signalled->node);
	if (work != NFSRDMA_WORK_INVALIDATE)
		WRITE_ONCE(sendq->round_trip,
			   ktime_sub(ktime_get(), signalled->posted));
	if ((s32)(signalled->seq - sendq->retired) > 0) {
		sendq->free_slots += signalled->seq - sendq->retired;
		sendq->retired = signalled->seq;
	}
	/* A keepalive that overtakes a Read must not hide that the Read has stalled. */
	if (work != NFSRDMA_WORK_KEEPALIVE ||
	    list_empty(&sendq->signalled_reads))
		sendq->completions++;

	list_for_each_entry_safe(buffer, next, &sendq->posted_buffers, node) {
		if ((s32)(buffer->seq - sendq->retired) > 0)
			break;
		list_move(&buffer->node, &sendq->free_buffers);
		sendq->free_count++;
	}
	/*
	 * A request without done() is part of a send buffer, which may be
	 * reused once the lock is dropped, so it is not returned.
	 */
	return signalled->done ? signalled : NULL;
}

static void send_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct nfsrdma_tag *tag =
		container_of(wc->wr_cqe, struct nfsrdma_tag, cqe);
	struct nfsrdma_queue *queue = cq->cq_context;
	struct nfsrdma_signalled_request *signalled;

	if (unlikely(wc->status != IB_WC_SUCCESS)) {
		nfsrdma_queue_fail_wc(queue, wc, tag->work);
		return;
	}
	/* After a failure, successes may no longer match the signalled requests. */
	if (!tag->is_signalled || !nfsrdma_queue_get(queue))
		return;

	spin_lock(&queue->sendq.lock);
	signalled = retire(&queue->sendq, tag->work);
	spin_unlock(&queue->sendq.lock);

	if (queue->sendq.is_lean)
		nfsrdma_sendq_trim(queue);
	/* An invalidation is the one request that the peer has no part in. */
	if (tag->work != NFSRDMA_WORK_INVALIDATE)
		WRITE_ONCE(queue->keepalive.heard, jiffies);
	if (signalled)
		signalled->done(queue, signalled);
	queue->ops->slots_freed(queue);
	nfsrdma_queue_put(queue);
}

void nfsrdma_sendq_init(struct nfsrdma_queue *queue)
{
	struct nfsrdma_sendq *sendq = &queue->sendq;
	int work, signalled;

	spin_lock_init(&sendq->lock);
	INIT_LIST_HEAD(&sendq->signalled);
	INIT_LIST_HEAD(&sendq->signalled_reads);
	INIT_LIST_HEAD(&sendq->free_buffers);
	INIT_LIST_HEAD(&sendq->posted_buffers);
	INIT_LIST_HEAD(&sendq->all_buffers);
	for (work = 0; work < NFSRDMA_WORK_COUNT; work++)
		for (signalled = 0; signalled < 2; signalled++)
			sendq->tags[work][signalled] = (struct nfsrdma_tag){
				.cqe.done = send_done,
				.work = work,
				.is_signalled = signalled,
			};
}

/**
 * nfsrdma_sendq_take - reserve send-queue slots, without waiting
 * @queue: the queue
 * @requests: how many slots; at most params.sizing.max_post
 *
 * The caller uses the slots in nfsrdma_sendq_post(), returns them with
 * nfsrdma_sendq_give(), or fails the queue.
 *
 * Context: Process context; does not sleep. Takes the send queue's lock.
 * Return: true, or false if too few are free; then try again after
 * ops->slots_freed().
 */
bool nfsrdma_sendq_take(struct nfsrdma_queue *queue, u32 requests)
{
	struct nfsrdma_sendq *sendq = &queue->sendq;
	bool enough;

	WARN_ON_ONCE(requests > queue->params.sizing.max_post);
	spin_lock(&sendq->lock);
	enough = requests <= sendq->free_slots;
	if (enough)
		sendq->free_slots -= requests;
	spin_unlock(&sendq->lock);
	return enough;
}
EXPORT_SYMBOL_GPL(nfsrdma_sendq_take);

/**
 * nfsrdma_sendq_give - return reserved send-queue slots that were not used
 * @queue: the queue
 * @requests: how many slots
 *
 * This does not call ops->slots_freed(), so it wakes nobody.
 *
 * Context: Process context; does not sleep. Takes the send queue's lock.
 */
void nfsrdma_sendq_give(struct nfsrdma_queue *queue, u32 requests)
{
	spin_lock(&queue->sendq.lock);
	queue->sendq.free_slots += requests;
	spin_unlock(&queue->sendq.lock);
}
EXPORT_SYMBOL_GPL(nfsrdma_sendq_give);

static enum nfsrdma_work work_of(const struct ib_send_wr *wr)
{
	switch (wr->opcode) {
	case IB_WR_RDMA_WRITE:
		return wr->num_sge ? NFSRDMA_WORK_WRITE :
				     NFSRDMA_WORK_KEEPALIVE;
	case IB_WR_RDMA_READ:
	case IB_WR_RDMA_READ_WITH_INV:
		return NFSRDMA_WORK_READ;
	case IB_WR_REG_MR:
		return NFSRDMA_WORK_REGISTER;
	case IB_WR_LOCAL_INV:
		return NFSRDMA_WORK_INVALIDATE;
	default:
		return NFSRDMA_WORK_SEND;
	}
}

static void mark_signalled(struct nfsrdma_sendq *sendq, struct ib_send_wr *wr,
			   struct nfsrdma_signalled_request *signalled)
{
	wr->send_flags |= IB_SEND_SIGNALED;
	wr->wr_cqe = &sendq->tags[work_of(wr)][true].cqe;
	signalled->seq = sendq->posted;
	signalled->posted = ktime_get();
	list_add_tail(&signalled->node, signalled_list(sendq, work_of(wr)));
	sendq->quiet_requests = 0;
	sendq->quiet_buffers = 0;
	sendq->starved = false;
}

static bool needs_signal(const struct nfsrdma_queue *queue)
{
	const struct nfsrdma_sendq *sendq = &queue->sendq;

	return sendq->free_slots < queue->params.sizing.max_post ||
	       sendq->free_count < sendq->message_buffers ||
	       sendq->quiet_requests >= QUIET_REQUESTS ||
	       sendq->quiet_buffers >= NFSRDMA_QUIET_BYTES >>
		       sendq->buffer_shift ||
	       sendq->starved || sendq->is_lean ||
	       nfsrdma_has_quirk(queue, NFSRDMA_QUIRK_LENDS_SEND_PAGES);
}

static void give_to_adapter(struct nfsrdma_queue *queue,
			    struct nfsrdma_send *send)
{
	int i;

	for (i = 0; i < send->wr.num_sge; i++)
		ib_dma_sync_single_for_device(queue->device, send->sge[i].addr,
					      send->sge[i].length,
					      DMA_TO_DEVICE);
	/* The driver copies an inline Send with the CPU, from a kernel address. */
	if (send->sge[0].length <= queue->sendq.inline_max) {
		send->sge[0].addr = (uintptr_t)nfsrdma_send_header(send);
		send->wr.send_flags |= IB_SEND_INLINE;
	}
}

/**
 * nfsrdma_sendq_post - post a chain of work requests
 * @queue: the queue
 * @chain: the requests, with a slot reserved for each
 * @send: the message whose request ends @chain, or NULL
 * @signalled: has the last request signalled; may be NULL only if @send is not
 *
 * The queue takes over the slots and @send's buffers; @chain and @send need not
 * outlast the call. @signalled must last until its done() is called. If the
 * queue fails, as it does when the post is refused, done() may never be called,
 * and @signalled must last until closing has stopped the queue pair.
 *
 * Context: Process context; does not sleep. Takes the send queue's lock. Needs
 * a reference to @queue.
 * Return: The post's sequence number, for nfsrdma_sendq_has_done().
 */
u32 nfsrdma_sendq_post(struct nfsrdma_queue *queue, struct ib_send_wr *chain,
		       struct nfsrdma_send *send,
		       struct nfsrdma_signalled_request *signalled)
{
	struct nfsrdma_sendq *sendq = &queue->sendq;
	int i, buffers = send ? send->wr.num_sge : 0;
	struct ib_send_wr *wr, *last = chain;
	u32 seq, requests = 0;
	int err;

	for (wr = chain; wr; last = wr, wr = wr->next, requests++) {
		wr->send_flags &= ~IB_SEND_SIGNALED;
		wr->wr_cqe = &sendq->tags[work_of(wr)][false].cqe;
	}
	if (send)
		give_to_adapter(queue, send);

	spin_lock(&sendq->lock);
	sendq->posted += requests;
	seq = sendq->posted;
	sendq->quiet_requests += requests;
	sendq->quiet_buffers += buffers;
	for (i = 0; i < buffers; i++) {
		send->buffers[i]->seq = sendq->posted;
		list_add_tail(&send->buffers[i]->node, &sendq->posted_buffers);
	}
	if (!signalled && needs_signal(queue))
		signalled = nfsrdma_send_signalled(send);
	if (signalled)
		mark_signalled(sendq, last, signalled);
	trace_nfsrdma_post(queue->conn->id, requests, sendq->free_slots,
			   signalled);

	/*
	 * Fail the queue before unlocking, or the completion of a later post
	 * could be taken for that of this one.
	 */
	err = ib_post_send(queue->qp, chain, NULL);
	if (unlikely(err))
		nfsrdma_queue_fail_post(queue, err);
	spin_unlock(&sendq->lock);
	nfsrdma_poller_expect(&queue->poller);
	return seq;
}
EXPORT_SYMBOL_GPL(nfsrdma_sendq_post);

/**
 * nfsrdma_sendq_has_done - check whether a post is known to have completed
 * @queue: the queue
 * @seq: what nfsrdma_sendq_post() returned
 *
 * Context: Any. Takes no lock.
 * Return: true if this post or a later one has had a successful completion.
 */
bool nfsrdma_sendq_has_done(struct nfsrdma_queue *queue, u32 seq)
{
	return (s32)(READ_ONCE(queue->sendq.retired) - seq) >= 0;
}
EXPORT_SYMBOL_GPL(nfsrdma_sendq_has_done);

void nfsrdma_sendq_post_keepalive(struct nfsrdma_queue *queue,
				  struct nfsrdma_signalled_request *signalled)
{
	struct ib_rdma_wr write = {
		.wr.opcode = IB_WR_RDMA_WRITE,
		.rkey = nfsrdma_has_quirk(queue, NFSRDMA_QUIRK_NO_STAG_ZERO),
	};
	int err;

	/* Its slot is set aside, so a keepalive does not advance posted. */
	spin_lock(&queue->sendq.lock);
	mark_signalled(&queue->sendq, &write.wr, signalled);
	err = ib_post_send(queue->qp, &write.wr, NULL);
	if (err)
		nfsrdma_queue_fail_post(queue, err);
	spin_unlock(&queue->sendq.lock);
}

/**
 * nfsrdma_sendq_state - tell what is known of the requests posted so far
 * @queue: the queue
 *
 * Context: Process context; does not sleep. Takes the send queue's lock.
 * Return: NFSRDMA_SENDQ_DONE if all have completed, NFSRDMA_SENDQ_DUE if a
 * completion will say so, or NFSRDMA_SENDQ_UNKNOWN if the last was unsignalled.
 */
enum nfsrdma_sendq_state nfsrdma_sendq_state(struct nfsrdma_queue *queue)
{
	enum nfsrdma_sendq_state state = NFSRDMA_SENDQ_DUE;
	struct nfsrdma_sendq *sendq = &queue->sendq;

	spin_lock(&sendq->lock);
	if (sendq->quiet_requests)
		state = NFSRDMA_SENDQ_UNKNOWN;
	else if (list_empty(&sendq->signalled) &&
		 list_empty(&sendq->signalled_reads))
		state = NFSRDMA_SENDQ_DONE;
	spin_unlock(&sendq->lock);
	return state;
}
EXPORT_SYMBOL_GPL(nfsrdma_sendq_state);

/**
 * nfsrdma_sendq_awaits - check whether a send completion is due
 * @queue: the queue
 * @completions: set to a count of completions, which stands still in a stall
 *
 * Context: Process context; does not sleep. Takes the send queue's lock.
 * Return: true if a signalled request has not completed yet.
 */
bool nfsrdma_sendq_awaits(struct nfsrdma_queue *queue, u32 *completions)
{
	bool awaits;

	spin_lock(&queue->sendq.lock);
	awaits = !list_empty(&queue->sendq.signalled) ||
		 !list_empty(&queue->sendq.signalled_reads);
	*completions = queue->sendq.completions;
	spin_unlock(&queue->sendq.lock);
	return awaits;
}
EXPORT_SYMBOL_GPL(nfsrdma_sendq_awaits);
